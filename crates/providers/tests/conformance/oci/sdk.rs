//! Oracle's Python SDK judges the provider's requests and signatures, and the stand-in's replies.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;

use ebbtide_core::protocol::RemovalTarget;
use ebbtide_core::settings::Settings;
use ebbtide_lab::stand_in::oci::{Deletes, Oci};
use ebbtide_lab::stand_in::{Class, Exchange, Outside, StandIn};
use http::HeaderMap;
use serde_json::{Value, json};

use super::discovery::search;
use super::{discovering, running, target};
use crate::bench::connect;

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/conformance/oci/oci_sdk.py");
/// Seven of OKE's, and thirteen of Compute's.
const OPERATIONS: usize = 20;

/// Makes every call that the provider has, and meets every state that the stand-in has.
async fn exercise<const IS_OKE: bool>() -> Oci<IS_OKE> {
    let (cloud, pool) = running::<IS_OKE>(0).await;
    let provider = connect(&cloud);
    cloud.set_page_size(2);
    cloud.name_deleted_instances();
    discovering(&cloud, &[search(IS_OKE, "a=b")]).list_groups().await.unwrap();
    provider.resize(&pool, 0, 4).await.unwrap();
    provider.read_group(&pool).await.unwrap();
    cloud.settle().await.unwrap();
    for (name, deletes) in [("a-1", Deletes::Queue), ("a-2", Deletes::Strand), ("a-3", Deletes::Fail)] {
        cloud.set_deletes(deletes);
        let target = target(&cloud, name).await;
        let target = RemovalTarget { state: provider.commit(&target).await.unwrap().state, ..target };
        provider.observe(&target).await.unwrap();
        assert_eq!(provider.destroy(&target).await.is_ok(), deletes == Deletes::Strand);
        cloud.set_deletes(Deletes::Work);
        provider.read_group(&pool).await.unwrap();
        cloud.settle().await.unwrap();
        provider.observe(&target).await.unwrap();
    }
    cloud.meddle(Outside::RunOut("a".into())).await.unwrap();
    provider.resize(&pool, 2, 3).await.unwrap();
    provider.read_group(&pool).await.unwrap().launch_error.unwrap();
    cloud.overlay("a", json!({"nodeShape": "VM.GPU.A10.2"}));
    provider.describe_group(&pool, Settings::default().group_defaults, false).await.unwrap();
    cloud
}

fn recorded(Exchange { name, request, response, .. }: Exchange) -> Value {
    let headers = |headers: &HeaderMap| -> Value {
        headers.iter().map(|(name, value)| (name.as_str(), value.to_str().unwrap())).collect()
    };
    let (text, reply) = (|bytes| str::from_utf8(bytes).unwrap(), response.unwrap());
    json!({
        "name": name, "method": request.method().as_str(), "target": request.uri().to_string(),
        "headers": headers(request.headers()), "body": text(request.body()),
        "status": reply.status().as_u16(), "reply_headers": headers(reply.headers()), "reply": text(reply.body()),
    })
}

#[tokio::test(flavor = "multi_thread")]
async fn the_sdk_agrees_with_every_call_and_signs_in_to_the_stand_in() {
    let (oke, compute) = (exercise::<true>().await, exercise::<false>().await);
    let journal: Vec<_> = [oke.gate().journal(), compute.gate().journal()].concat();
    let operations: BTreeSet<_> = journal.iter().map(|it| (&it.request.uri().path()[..9], &it.name)).collect();
    assert_eq!(operations.len(), OPERATIONS, "{operations:#?}");
    let mut calls: Vec<_> = journal.into_iter().map(recorded).collect();

    // The judge must be able to say no.
    let mut expected = BTreeMap::new();
    for (name, field, from, to, fault) in [
        ("DeleteNode", "target", "isDecrementSize", "decrement", "request"),
        ("DeleteNode", "target", "/node/", "/nodes/", "request"),
        ("DetachInstancePoolInstance", "body", "isAutoTerminate", "autoTerminate", "request"),
        ("UpdateNodePool", "body", "4", "5", "signature"),
        ("GetNodePool", "reply", "memoryInGBs", "memoryInGbs", "reply"),
        ("GetInstance", "reply", "RUNNING", "Running", "reply"),
    ] {
        let mut call = calls.iter().find(|call| call["name"] == name).unwrap().clone();
        call[field] = call[field].as_str().unwrap().replace(from, to).into();
        expected.insert(calls.len(), fault.to_owned());
        calls.push(call);
    }

    let variables = [oke.access().env, oke.instance_principal(), oke.workload_identity()].concat();
    let input = oke.config_file().with_file_name("calls.json");
    let case = json!({"env": variables.into_iter().collect::<Value>(), "pool": oke.pool_id("a"), "calls": calls});
    std::fs::write(&input, case.to_string()).unwrap();
    let run = || Command::new(ebbtide_lab::python::interpreter().unwrap()).env_clear().arg(SCRIPT).arg(input).output();
    let output = tokio::task::spawn_blocking(run).await.unwrap().unwrap();
    let log = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{log}");
    assert_eq!(serde_json::from_slice::<BTreeMap<usize, String>>(&output.stdout).unwrap(), expected, "{log}");

    let sign_ins = oke.gate().journal().into_iter().filter(|call| call.class == Class::Auth).map(|call| call.name);
    assert_eq!(
        sign_ins.collect::<BTreeSet<_>>(),
        ["ExchangePodToken", "Federate", "Metadata"].map(String::from).into()
    );
}
