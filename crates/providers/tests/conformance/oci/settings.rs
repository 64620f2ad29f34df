//! Flags, variables and files that cannot be right stop the start, and name the cause.

use ebbtide_core::model::Text;
use ebbtide_lab::stand_in::StandIn;
use ebbtide_lab::stand_in::oci::{CLUSTER, COMPARTMENT};
use ebbtide_providers::Setup;

use super::{open, running, setup_with};
use crate::bench::{connect, setup};

#[track_caller]
fn assert_refused(setup: &Setup, words: &str) {
    let error = ebbtide_providers::connect("oci", setup).err().unwrap().0;
    assert!(error.contains(words), "{error:?} lacks {words:?}");
}

#[tokio::test]
async fn a_bad_selection_is_refused() {
    let (cloud, _) = running::<true>(0).await;
    let (nodes, instances) = ("0:1:ocid1.nodepool.oc1.phx.a", "0:1:ocid1.instancepool.oc1.phx.a");
    let search = |rest: &str| format!("clusterId:{CLUSTER},compartmentId:{COMPARTMENT},{rest}");
    let cases: [(&[&str], _, _); 11] = [
        (&[], None, "no pool is selected"),
        (&["0:1:pool"], None, "\"pool\" is not an OCID of type nodepool or instancepool"),
        (&["0:1:ocid1.cluster.oc1.phx.a"], None, "is not an OCID of type"),
        (&["0:1:ocid1.nodepool.oc1.phx.a/../b"], None, "is not an OCID of type"),
        (&[nodes, instances], None, "either node pools or instance pools"),
        (&[nodes], Some("nodepoolTags:a=b,min:0,max:1"), "either --nodes or"),
        (&[], Some("nodepoolTags:a=b,min:0"), "max is missing"),
        (&[], Some("nodepoolTags:a=b,min:-1,max:1"), "min must be a whole number"),
        (&[], Some("nodepoolTags:a=b,min:2,max:1"), "min is above max"),
        (&[], Some("nodepoolTags:,min:0,max:1"), "KEY=VALUE"),
        (&[], Some("nodepoolTags:a=b,min:0,max:1,zone:x"), "zone is not a field"),
    ];
    for (nodes, rest, words) in cases {
        let (nodes, discovery) = (nodes.iter().copied().map(Text::from).collect(), rest.map(search).map(Text::from));
        assert_refused(&Setup { nodes, discovery: discovery.into_iter().collect(), ..setup(&cloud) }, words);
    }
}

#[tokio::test]
async fn a_bad_variable_is_named() {
    let (cloud, _) = running::<true>(0).await;
    for (name, value, words) in [
        ("OCI_REFRESH_INTERVAL", "soon", "OCI_REFRESH_INTERVAL: "),
        ("OCI_COMPARTMENT_ID", "root", "OCI_COMPARTMENT_ID: "),
        ("OCI_USE_INSTANCE_PRINCIPAL", "maybe", "OCI_USE_INSTANCE_PRINCIPAL: "),
        ("OKE_HOST_OVERRIDE", "ftp://127.0.0.1", "OKE_HOST_OVERRIDE must be"),
        ("OCI_USE_WORKLOAD_IDENTITY", "true", "needs OCI_RESOURCE_PRINCIPAL_REGION"),
        ("OCI_CONFIG_FILE", "", "has no credentials"),
        ("OCI_CONFIG_FILE", "/no/such/file", "/no/such/file: "),
    ] {
        assert_refused(&setup_with(&cloud, [(name, value)]), words);
    }
}

#[tokio::test]
async fn a_bad_api_key_is_refused_without_being_quoted() {
    let (cloud, _) = running::<true>(0).await;
    let (config, key) = (cloud.config_file(), cloud.config_file().with_file_name("key.pem"));
    for (file, from, to, words) in [
        (&config, "user=", "owner=", "has no user"),
        (&config, "fingerprint=", "fingerprint=0\",", "the fingerprint must be"),
        (&config, "us-phoenix-1", "example.test/", "is not a region"),
        (&config, "region=", "area=", "set OCI_REGION"),
        (&key, "PRIVATE KEY", "ENCRYPTED PRIVATE KEY", "pass phrase"),
        (&key, "PRIVATE KEY", "PUBLIC KEY", "not a private key"),
        (&key, "-----END", "!\n-----END", "not in PEM form"),
    ] {
        let good = std::fs::read_to_string(file).unwrap();
        std::fs::write(file, good.replace(from, to)).unwrap();
        assert_refused(&setup(&cloud), words);
        assert!(!ebbtide_providers::connect("oci", &setup(&cloud)).err().unwrap().0.contains("MII"));
        std::fs::write(file, good).unwrap();
    }
}

#[tokio::test]
async fn the_cloud_config_names_the_compartment_of_members_unless_the_variable_does() {
    let (cloud, pool) = running::<false>(1).await;
    let file = cloud.config_file().with_file_name("cloud.ini");
    let with_file = |setup| Setup { cloud_config: Some(file.clone()), ..setup };
    let text = "[Global]\ncompartment-id = ocid1.compartment.oc1..other\nuse-non-member-annotation = Yes\n";
    std::fs::write(&file, text).unwrap();
    assert!(open(&with_file(setup(&cloud))).read_group(&pool).await.is_err());
    assert!(cloud.gate().journal().pop().unwrap().request.uri().to_string().contains("oc1..other"));
    let chosen = with_file(setup_with(&cloud, [("OCI_COMPARTMENT_ID", COMPARTMENT)]));
    assert_eq!(open(&chosen).read_group(&pool).await.unwrap().members.len(), 1);

    for (text, words) in [("[Global]\nregoin = x", "did you mean `region`?"), ("region = x", "under [Global]")] {
        std::fs::write(&file, text).unwrap();
        assert_refused(&chosen, words);
    }
}

#[tokio::test]
async fn only_an_instances_ocid_names_a_machine() {
    let (cloud, _) = running::<true>(0).await;
    let (provider, id) = (connect(&cloud), "ocid1.instance.oc1.phx.a");
    assert_eq!(provider.machine_id(id), Some(id.into()));
    assert_eq!(provider.machine_id(&format!("oci://{id}")), Some(id.into()));
    for other in ["", "ocid1.virtualnode.oc1.phx.a", "aws:///a/i-1", "ocid1.instance.oc1.phx.a?isDecrementSize=false"] {
        assert_eq!(provider.machine_id(other), None);
    }
}

#[tokio::test]
async fn a_private_authority_is_trusted_once_it_is_named() {
    let ((cloud, pool), bundle) = (super::running::<true>(0).await, tempfile::NamedTempFile::new().unwrap());
    let port = ebbtide_lab::stand_in::TlsPort::open(cloud.gate().address()).await.unwrap();
    std::fs::write(&bundle, &port.authority).unwrap();
    let url = format!("https://{}", port.address);
    let trusting =
        |file| super::open(&setup_with(&cloud, [("OKE_HOST_OVERRIDE", &*url), ("OCI_DEFAULT_CERTS_PATH", file)]));
    trusting(bundle.path().to_str().unwrap()).read_group(&pool).await.unwrap();
    trusting("").read_group(&pool).await.unwrap_err();
}
