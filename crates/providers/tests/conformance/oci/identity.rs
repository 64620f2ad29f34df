//! The three ways to sign in. The stand-in checks every signature.

use std::time::Duration;

use ebbtide_core::protocol::{CloudError, RemovalTarget};
use ebbtide_lab::stand_in::oci::NodePools;
use ebbtide_lab::stand_in::{Calls, Class, Fault, StandIn};
use ebbtide_lab::try_until;
use ebbtide_providers::Setup;
use futures::future::join_all;

use super::{error, open, running, setup_with, target};

type Variables = fn(&NodePools) -> Vec<(String, String)>;
const SESSIONS: [(Variables, &str); 2] =
    [(NodePools::instance_principal, "Federate"), (NodePools::workload_identity, "ExchangePodToken")];

fn rejections(cloud: &NodePools) -> usize {
    cloud.gate().journal().into_iter().filter_map(|call| call.response).filter(|reply| reply.status() == 401).count()
}

#[tokio::test]
async fn callers_share_one_session() {
    for (variables, sign_in) in SESSIONS {
        let (cloud, pool) = running::<true>(1).await;
        let provider = open(&setup_with(&cloud, variables(&cloud)));
        for reading in join_all((0..8).map(|_| provider.read_group(&pool))).await {
            assert_eq!(reading.unwrap().target, 1);
        }
        assert_eq!(cloud.gate().count(&Calls::named(sign_in)), 1);
    }
}

#[tokio::test]
async fn callers_share_a_failed_sign_in() {
    let (cloud, _) = running::<true>(1).await;
    let (provider, target) = (open(&setup_with(&cloud, cloud.workload_identity())), target(&cloud, "a-1").await);
    let target = RemovalTarget { state: Some(r#"{"etag": "1"}"#.into()), ..target };
    let denial = cloud.gate().inject(Calls::of(Class::Auth), error(403, "Forbidden"));
    for outcome in join_all((0..8).map(|_| provider.commit(&target))).await {
        assert!(matches!(&outcome, Err(CloudError::Busy(why)) if why.contains("enhanced cluster")), "{outcome:?}");
    }
    assert_eq!(denial.hits(), 1);
}

#[tokio::test]
async fn calls_go_on_through_two_expiries() {
    join_all(SESSIONS.map(async |(variables, sign_in)| {
        let (cloud, pool) = running::<true>(1).await;
        cloud.set_token_life(Duration::from_secs(4));
        let provider = open(&setup_with(&cloud, variables(&cloud)));
        let renewed =
            async || Ok(provider.read_group(&pool).await.map(|_| cloud.gate().count(&Calls::named(sign_in)))? > 2);
        try_until("the session is renewed twice", renewed).await.unwrap();
        // A starved process may send one call late.
        assert!(rejections(&cloud) <= 1);
    }))
    .await;
}

#[tokio::test]
async fn a_session_outlives_a_failed_renewal_but_not_its_expiry() {
    let (cloud, pool) = running::<true>(1).await;
    cloud.set_token_life(Duration::from_secs(5));
    let provider = open(&setup_with(&cloud, cloud.instance_principal()));
    provider.read_group(&pool).await.unwrap();
    let outage = cloud.gate().inject(Calls::of(Class::Auth), error(500, "InternalServerError"));
    let mut was_served_in_outage = false;
    let expired = async || {
        let reading = provider.read_group(&pool).await;
        was_served_in_outage |= reading.is_ok() && outage.has_struck();
        Ok(reading.is_err())
    };
    try_until("the session expires", expired).await.unwrap();
    assert!(was_served_in_outage);

    let unsent = provider.commit(&target(&cloud, "a-1").await).await;
    assert!(matches!(&unsent, Err(CloudError::Busy(why)) if why.contains("the instance principal")), "{unsent:?}");
    outage.lift();
    provider.read_group(&pool).await.unwrap();
}

#[tokio::test]
async fn rotated_secrets_are_taken_up_at_the_first_401() {
    let api_key: Variables = |_| Vec::new();
    for variables in SESSIONS.map(|(variables, _)| variables).into_iter().chain([api_key]) {
        let (cloud, pool) = running::<true>(1).await;
        let provider = open(&setup_with(&cloud, variables(&cloud)));
        provider.read_group(&pool).await.unwrap();
        cloud.rotate_secrets().unwrap();
        provider.read_group(&pool).await.unwrap();
        assert_eq!(rejections(&cloud), 1);
    }
}

#[tokio::test]
async fn a_standing_401_is_a_refusal_and_no_flood_of_sign_ins() {
    let (cloud, _) = running::<true>(1).await;
    let (provider, target) = (open(&setup_with(&cloud, cloud.instance_principal())), target(&cloud, "a-1").await);
    cloud.gate().inject(Calls::of(Class::Destroy), error(401, "NotAuthenticated"));
    assert!(matches!(provider.commit(&target).await, Err(CloudError::Busy(_))));
    for _ in 0..3 {
        assert!(matches!(provider.commit(&target).await, Err(CloudError::Refused(_))));
    }
    assert_eq!(cloud.gate().count(&Calls::named("Federate")), 2);
}

#[tokio::test]
async fn a_spoilt_grant_is_not_quoted() {
    for (variables, sign_in) in SESSIONS {
        let (cloud, pool) = running::<true>(0).await;
        let reply = http::Response::new(r#"{"token": "ST$hush"}"#.into());
        cloud.gate().inject(Calls::named(sign_in), Fault::Answer(reply));
        let error = open(&setup_with(&cloud, variables(&cloud))).read_group(&pool).await.unwrap_err().to_string();
        assert!(!error.contains("hush") && cloud.gate().count(&Calls::of(Class::Read)) == 0, "{error}");
    }
}

#[tokio::test]
async fn the_pods_token_goes_only_to_a_server_that_the_cluster_vouches_for() {
    let ((cloud, pool), (other, _)) = (running::<true>(0).await, running::<true>(0).await);
    let foreign = other.workload_identity().into_iter().filter(|(name, _)| name.ends_with("CERT_PATH"));
    let provider = open(&setup_with(&cloud, cloud.workload_identity().into_iter().chain(foreign)));
    let error = provider.read_group(&pool).await.unwrap_err().to_string();
    assert!(error.contains("certificate") && cloud.gate().journal().is_empty(), "{error}");
}

#[tokio::test]
async fn a_rotated_certificate_of_the_cluster_is_picked_up() {
    let ((cloud, pool), (other, _)) = (running::<true>(0).await, running::<true>(0).await);
    let certificate = |cloud: &NodePools| cloud.workload_identity().into_iter().find(|it| it.0.ends_with("CERT_PATH"));
    let (present, former) = (certificate(&cloud).unwrap(), certificate(&other).unwrap());
    let provider = open(&setup_with(&cloud, cloud.workload_identity().into_iter().chain([former.clone()])));
    std::fs::copy(present.1, former.1).unwrap();
    provider.read_group(&pool).await.unwrap();
}

#[tokio::test]
async fn credentials_are_chosen_in_upstreams_order() {
    let (cloud, pool) = running::<true>(0).await;
    let sign_ins = || SESSIONS.map(|(_, sign_in)| cloud.gate().count(&Calls::named(sign_in)));
    let both = cloud.instance_principal().into_iter().chain(cloud.workload_identity());
    open(&setup_with(&cloud, both)).read_group(&pool).await.unwrap();
    assert_eq!(sign_ins(), [0, 1]);

    let file = cloud.config_file().with_file_name("cloud.ini");
    std::fs::write(&file, "[Global]\nuse-instance-principals = true\n").unwrap();
    let by_file = |more: &[(&str, &str)]| {
        let off = [("OCI_USE_INSTANCE_PRINCIPAL", "")].iter().chain(more).map(|&(name, it)| (name.into(), it.into()));
        let setup = setup_with(&cloud, cloud.instance_principal().into_iter().chain(off));
        open(&Setup { cloud_config: Some(file.clone()), ..setup })
    };
    by_file(&[]).read_group(&pool).await.unwrap();
    assert_eq!(sign_ins(), [0, 1]);
    by_file(&[("OCI_CONFIG_FILE", "")]).read_group(&pool).await.unwrap();
    by_file(&[("OKE_USE_INSTANCE_PRINCIPAL", "true")]).read_group(&pool).await.unwrap();
    assert_eq!(sign_ins(), [2, 1]);
}

#[tokio::test]
async fn an_api_key_is_found_at_home_or_in_terraforms_variables() {
    let (cloud, pool) = running::<true>(0).await;
    let (config, home) = (std::fs::read_to_string(cloud.config_file()).unwrap(), tempfile::tempdir().unwrap());
    let setting = |name: &str| config.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix('=')).unwrap();
    let terraform = [
        ("OCI_CONFIG_FILE", ""),
        ("OCI_REGION", "ord"),
        ("TF_VAR_tenancy_ocid", setting("tenancy")),
        ("TF_VAR_user_ocid", setting("user")),
        ("TF_VAR_fingerprint", setting("fingerprint")),
        ("TF_VAR_private_key_path", setting("key_file")),
    ];
    open(&setup_with(&cloud, terraform)).read_group(&pool).await.unwrap();

    std::fs::create_dir(home.path().join(".oci")).unwrap();
    std::fs::copy(setting("key_file"), home.path().join("key")).unwrap();
    std::fs::write(home.path().join(".oci/config"), config.replace(setting("key_file"), "~/key")).unwrap();
    let at_home = [("HOME", home.path().to_str().unwrap()), ("OCI_CONFIG_FILE", "/no/such/file")];
    open(&setup_with(&cloud, at_home)).read_group(&pool).await.unwrap();
}
