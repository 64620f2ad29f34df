//! Where tokens come from, and how they are renewed.

use std::path::Path;

use ebbtide_lab::stand_in::{Calls, Class, Fault, Gce, Rebuff, StandIn};
use ebbtide_providers::Setup;
use serde_json::json;

use super::{connect_with, one_group, scan};
use crate::bench::{connect, setup};

/// The token on the last call to Compute.
fn last_token(cloud: &Gce) -> String {
    let call = cloud.gate().journal().into_iter().rfind(|call| call.class != Class::Auth).unwrap();
    call.request.headers()["authorization"].to_str().unwrap().strip_prefix("Bearer ").unwrap().into()
}

fn with_key_file(cloud: &Gce, path: &Path) -> Setup {
    let key = ("GOOGLE_APPLICATION_CREDENTIALS".into(), path.display().to_string());
    Setup { env: cloud.access().env.into_iter().chain([key]).collect(), ..setup(cloud) }
}

#[tokio::test]
async fn a_token_is_kept_until_it_nears_its_end_or_is_turned_down() {
    let cloud = one_group().await;
    let provider = connect(&cloud);
    let token_after_scan = async || scan(&provider).await.map(|_| last_token(&cloud)).unwrap();
    cloud.set_token_seconds(100);
    assert_eq!(token_after_scan().await, "metadata-secret-1");

    let outage = cloud.gate().inject(Calls::of(Class::Auth), Fault::LoseRequest);
    assert_eq!(token_after_scan().await, "metadata-secret-1", "it has not ended yet");
    assert!(outage.has_struck());
    outage.lift();

    cloud.set_token_seconds(3599);
    assert_eq!([token_after_scan().await, token_after_scan().await], ["metadata-secret-2"; 2]);
    cloud.revoke_tokens();
    assert_eq!(token_after_scan().await, "metadata-secret-3");
}

#[tokio::test]
async fn a_service_accounts_key_signs_for_its_token_and_may_be_rotated() {
    let cloud = one_group().await;
    let provider = connect_with(&with_key_file(&cloud, &cloud.rotate_key().unwrap()));
    scan(&provider).await.unwrap();
    assert_eq!(last_token(&cloud), "oauth-secret-1");

    cloud.rotate_key().unwrap();
    cloud.revoke_tokens();
    scan(&provider).await.unwrap();
    assert_eq!(last_token(&cloud), "oauth-secret-2");

    cloud.revoke_tokens();
    cloud.gate().inject(Calls::named("/token"), Fault::Rebuff(Rebuff::Deny));
    let error = scan(&provider).await.unwrap_err().to_string();
    assert!(error.contains("no access token: GOOGLE_APPLICATION_CREDENTIALS"), "{error}");
    assert_eq!(
        cloud.gate().count(&Calls::of(Class::Auth)),
        cloud.gate().count(&Calls::named("/token")),
        "it fell back"
    );
}

#[tokio::test]
async fn an_external_account_trades_its_own_token() {
    let (cloud, folder) = (one_group().await, tempfile::tempdir().unwrap());
    let (subject, key) = (folder.path().join("subject"), folder.path().join("key.json"));
    let account = json!({
        "type": "external_account",
        "audience": "//iam.googleapis.com/projects/42/locations/global/workloadIdentityPools/p/providers/k",
        "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
        "token_url": format!("{}/federation", cloud.gate().url()),
        "credential_source": {"file": subject},
    });
    std::fs::write(&subject, "projected").and_then(|()| std::fs::write(&key, account.to_string())).unwrap();
    scan(&connect_with(&with_key_file(&cloud, &key))).await.unwrap();
    assert_eq!(last_token(&cloud), "federation-secret-1");
}

#[tokio::test]
async fn a_token_url_gets_the_token_body_and_nil_means_none() {
    let cloud = one_group().await;
    let lines = format!("token-url = {}/broker\ntoken-body = \"{{\\\"projectNumber\\\":42}}\"", cloud.gate().url());
    for (lines, token) in [(lines.as_str(), "broker-secret-2"), ("Token-URL = nil", "metadata-secret-3")] {
        scan(&connect_with(&Setup { cloud_config: cloud.config_with(lines).ok(), ..setup(&cloud) })).await.unwrap();
        assert_eq!(last_token(&cloud), token);
    }
    let trade = cloud.gate().journal().into_iter().find(|call| call.name == "/broker").unwrap();
    assert_eq!(trade.request.body(), r#"{"projectNumber":42}"#);
}

#[tokio::test]
async fn a_damaged_key_file_is_named_and_not_quoted() {
    let (cloud, file) = (one_group().await, tempfile::NamedTempFile::new().unwrap());
    for text in [r#"{"type": "service_account", "private_key": ["hunter2"]}"#, r#""hunter2""#, r#"{"type": "hunter2"}"#]
    {
        std::fs::write(&file, text).unwrap();
        let error = ebbtide_providers::connect("gce", &with_key_file(&cloud, file.path())).err().unwrap().0;
        assert!(error.starts_with("GOOGLE_APPLICATION_CREDENTIALS=") && !error.contains("hunter2"), "{error}");
    }
}
