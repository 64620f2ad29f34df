//! Keys that expire, and secrets that must not show.

use std::fs;
use std::time::Duration;

use ebbtide_core::protocol::CloudError;
use ebbtide_core::settings::Settings;
use ebbtide_lab::stand_in::{Aws, Calls, Class, Fault, StandIn, TlsPort};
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
async fn a_named_profile_gives_keys_and_region_and_a_mistyped_one_falls_on_no_other_role() {
    let cloud = cloud_with(&["a"]).await;
    let (access, agent) = (cloud.access(), cloud.agent_url());
    let value = |wanted: &str| access.env.iter().find(|(name, _)| name == wanted).unwrap().1.clone();
    let (key, secret) = (value("AWS_ACCESS_KEY_ID"), value("AWS_SECRET_ACCESS_KEY"));
    let (keys, config) = (NamedTempFile::new().unwrap(), NamedTempFile::new().unwrap());
    fs::write(&keys, format!("[scaler]\naws_access_key_id = {key}\naws_secret_access_key = {secret}\n")).unwrap();
    fs::write(&config, "[profile scaler]\nregion = us-east-1\n").unwrap();
    let with_profile = |name, region| {
        let variables = [
            ("AWS_ACCESS_KEY_ID", ""),
            ("AWS_SECRET_ACCESS_KEY", ""),
            ("AWS_REGION", region),
            ("AWS_PROFILE", name),
            ("AWS_SHARED_CREDENTIALS_FILE", keys.path().to_str().unwrap()),
            ("AWS_CONFIG_FILE", config.path().to_str().unwrap()),
            ("AWS_CONTAINER_CREDENTIALS_FULL_URI", &agent),
        ];
        provider(&setup_with(&cloud, &variables))
    };

    with_profile("scaler", "").resize(&"a".into(), 0, 1).await.unwrap();
    let error = with_profile("scalar", "us-east-1").list_groups().await.unwrap_err().to_string();
    assert!(error.contains("AWS_PROFILE"), "{error}");
    assert_eq!(cloud.gate().count(&Calls::of(Class::Auth)), 0);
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
async fn a_complaint_from_sts_does_not_pass_on_its_quote_of_the_request() {
    let (cloud, file) = (cloud_with(&["a"]).await, NamedTempFile::new().unwrap());
    fs::write(&file, "a-token").unwrap();
    let body = "<ErrorResponse><Error><Code>SignatureDoesNotMatch</Code>\
        <Message>No match.\nx-amz-security-token:hush</Message></Error></ErrorResponse>";
    let reply = http::Response::builder().status(403).body(body.into()).unwrap();
    cloud.gate().inject(Calls::of(Class::Auth), Fault::Answer(reply));
    let variables = [
        ("AWS_ACCESS_KEY_ID", ""),
        ("AWS_WEB_IDENTITY_TOKEN_FILE", file.path().to_str().unwrap()),
        ("AWS_ROLE_ARN", "arn:aws:iam::123456789012:role/scaler"),
    ];

    let error = provider(&setup_with(&cloud, &variables)).list_groups().await.unwrap_err().to_string();
    assert!(error.ends_with("SignatureDoesNotMatch: No match."), "{error}");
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

#[tokio::test]
async fn a_profiles_process_gives_keys_or_the_reason_why_not() {
    let (cloud, keys, config) =
        (cloud_with(&["a"]).await, NamedTempFile::new().unwrap(), NamedTempFile::new().unwrap());
    let value = |wanted: &str| cloud.access().env.into_iter().find(|(name, _)| name == wanted).unwrap().1;
    let (key, secret) = (value("AWS_ACCESS_KEY_ID"), value("AWS_SECRET_ACCESS_KEY"));
    fs::write(&keys, serde_json::json!({"Version": 1, "AccessKeyId": key, "SecretAccessKey": secret}).to_string())
        .unwrap();
    for (section, name) in [("default", ""), ("profile scaler", "scaler")] {
        let variables =
            [("AWS_ACCESS_KEY_ID", ""), ("AWS_PROFILE", name), ("AWS_CONFIG_FILE", config.path().to_str().unwrap())];
        let list_with = async |file: &str| {
            fs::write(&config, format!("[{section}]\ncredential_process = /bin/cat {file}\n")).unwrap();
            provider(&setup_with(&cloud, &variables)).list_groups().await
        };
        assert_eq!(list_with(keys.path().to_str().unwrap()).await.unwrap().groups.len(), 1);
        let error = list_with("/no/such/keys").await.unwrap_err().to_string();
        assert!(error.contains("/no/such/keys"), "{error}");
    }
}

#[tokio::test]
async fn an_instance_role_that_gives_no_keys_says_why() {
    let cloud = cloud_with(&["a"]).await;
    let error = provider(&setup_with(&cloud, &[("AWS_ACCESS_KEY_ID", "")])).list_groups().await.unwrap_err();
    assert!(error.to_string().contains("AWS_EC2_METADATA_DISABLED"), "{error}");
}

#[tokio::test]
async fn a_private_authority_is_trusted_once_it_is_named() {
    let (cloud, bundle) = (cloud_with(&["a"]).await, NamedTempFile::new().unwrap());
    let port = TlsPort::open(cloud.gate().address()).await.unwrap();
    let url = format!("https://{}", port.address);
    let trusting = |file| setup_with(&cloud, &[("AWS_ENDPOINT_URL", &url), ("AWS_CA_BUNDLE", file)]);
    let named = trusting(bundle.path().to_str().unwrap());
    fs::write(&bundle, &port.authority).unwrap();
    provider(&named).list_groups().await.unwrap();
    provider(&trusting("")).list_groups().await.unwrap_err();

    fs::write(&bundle, "").unwrap();
    assert!(ebbtide_providers::connect("aws", &named).err().unwrap().0.starts_with("AWS_CA_BUNDLE"));
}
