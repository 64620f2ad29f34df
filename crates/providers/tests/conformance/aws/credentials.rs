//! Keys that expire, and secrets that must not show.

use std::fs;
use std::time::Duration;

use ebbtide_core::protocol::CloudError;
use ebbtide_core::settings::Settings;
use ebbtide_lab::stand_in::{Aws, Calls, Class, Fault, StandIn};
use ebbtide_lab::until;
use tempfile::NamedTempFile;

use super::{cloud_with, provider, setup_with};

/// Keys are renewed when they have two minutes left.
const SOON_RENEWED: Duration = Duration::from_secs(122);

/// `variables` names the token's file and whatever else selects the source.
async fn outlives_its_token(cloud: &Aws, file: &NamedTempFile, variables: &[(&str, &str)]) {
    let no_keys = [("AWS_ACCESS_KEY_ID", ""), ("AWS_SECRET_ACCESS_KEY", "")];
    let provider = provider(&setup_with(cloud, &[&no_keys, variables].concat()));
    let exchanges = || cloud.gate().count(&Calls::of(Class::Auth));
    cloud.issuer().lifetime = SOON_RENEWED;
    cloud.issuer().valid_token = "first-token".into();
    fs::write(file, "first-token\n").unwrap();
    provider.list_groups().await.unwrap();

    // The token expires before the kubelet has replaced it.
    cloud.issuer().valid_token = "second-token".into();
    let mut outcome = Ok(());
    until("the keys are due for renewal", async || {
        outcome = provider.list_groups().await.map(drop);
        outcome.is_err()
    })
    .await
    .unwrap();
    let Err(CloudError::Busy(error)) = outcome else { panic!("{outcome:?}") };
    assert!(error.contains("Token expired") && !error.contains("first-token"), "{error}");

    fs::write(file, "second-token\n").unwrap();
    cloud.issuer().lifetime = Duration::from_secs(3600);
    provider.list_groups().await.unwrap();
    cloud.issuer().expire_older_keys();
    let before = exchanges();
    provider.resize(&"a".into(), 0, 1).await.unwrap();
    provider.describe_group(&"a".into(), Settings::default().group_defaults, false).await.unwrap();
    assert_eq!((exchanges(), cloud.issuer().keys.len()), (before, 2), "every service shares the renewed keys");
}

#[tokio::test]
async fn web_identity_outlives_its_token() {
    let (cloud, file) = (cloud_with(&["a"]).await, NamedTempFile::new().unwrap());
    let path = ("AWS_WEB_IDENTITY_TOKEN_FILE", file.path().to_str().unwrap());
    outlives_its_token(&cloud, &file, &[path, ("AWS_ROLE_ARN", "arn:aws:iam::123456789012:role/scaler")]).await;
}

#[tokio::test]
async fn pod_identity_outlives_its_token() {
    let (cloud, file) = (cloud_with(&["a"]).await, NamedTempFile::new().unwrap());
    let path = ("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", file.path().to_str().unwrap());
    outlives_its_token(&cloud, &file, &[path, ("AWS_CONTAINER_CREDENTIALS_FULL_URI", &cloud.agent_url())]).await;
}

#[tokio::test]
async fn a_complaint_about_the_signature_does_not_pass_on_the_session_token() {
    let cloud = cloud_with(&["a"]).await;
    let wrong = setup_with(&cloud, &[("AWS_SECRET_ACCESS_KEY", "mistyped"), ("AWS_SESSION_TOKEN", "hush")]);
    let error = provider(&wrong).list_groups().await.unwrap_err().to_string();

    let reply = cloud.gate().journal().remove(0).response.unwrap();
    assert!(String::from_utf8_lossy(reply.body()).contains("hush"));
    assert!(error.ends_with("SignatureDoesNotMatch The request signature we calculated does not match."), "{error}");
}

#[tokio::test]
async fn a_success_that_is_not_from_aws_proves_nothing() {
    let cloud = cloud_with(&["a"]).await;
    let provider = provider(&setup_with(&cloud, &[]));
    let page = || Fault::Answer(http::Response::new("<html><body>Sign in</body></html>".into()));

    cloud.gate().inject(Calls::of(Class::Resize), page());
    assert!(matches!(provider.resize(&"a".into(), 0, 1).await, Err(CloudError::Unknown(_))));
    cloud.gate().inject(Calls::of(Class::Read), page());
    assert!(matches!(provider.list_groups().await, Err(CloudError::Unknown(_))));
}
