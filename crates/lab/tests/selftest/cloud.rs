use std::time::Duration;

use anyhow::Result;
use ebbtide_lab::cloud::{
    Calls, CloudOptions, Entry, Fault, Generation, Group, GroupOptions, Rpc, Supply, provider_id, wire,
};
use ebbtide_lab::{Check, Code, Components, Lab, until};
use tonic::transport::{Certificate, ClientTlsConfig, Endpoint, Identity};

use crate::{Caller, small_lab};

#[tokio::test]
async fn a_target_below_the_count_costs_the_busiest_machine() -> Result<()> {
    let (lab, caller) = small_lab([Group { linger_time: Duration::MAX, ..Group::new("a") }]).await?;
    let [named, busy, _idle] = lab.cloud.add("a").await?;
    lab.pin(&busy, 100).await?;
    lab.cordon(&named).await?;

    let lost = lab.cloud.inject(Calls::to(Rpc::DeleteNodes).first(1), Fault::LoseReply);
    assert_eq!(caller.delete("a", &named).await.unwrap_err().code(), Code::Unavailable);
    assert_eq!((lost.hits(), lab.cloud.target("a")), (1, Some(2)));
    caller.delete("a", &named).await?;

    assert_eq!(lab.cloud.target("a"), Some(1));
    assert!(lab.cloud.journal().0.contains(&Entry::Sacrificed { machine: busy }));
    assert!(lab.violations(Duration::ZERO).await?.iter().any(|violation| violation.check == Check::DecrementOnce));
    lab.plane.workdir().keep(false);
    Ok(())
}

#[tokio::test]
async fn supply_and_listings_can_disappoint() -> Result<()> {
    let (lab, caller) = small_lab([
        Group::new("a"),
        Group { supply: Supply::StockOut, ..Group::new("sold-out") },
        Group { supply: Supply::NeverJoins, lists_states: false, ..Group::new("dud") },
    ])
    .await?;
    let stale = lab.cloud.inject(Calls::group_reads().group("a"), Fault::Stale);
    for group in ["dud", "sold-out", "a"] {
        caller.resize(group, 2).await?;
    }
    until("only group a joins", async || lab.view.node_names() == ["a-1", "a-2"]).await?;

    assert_eq!(caller.list("a").await?, []);
    stale.lift();
    lab.cloud.inject(Calls::to(Rpc::Nodes).first(1), Fault::Omit(vec!["a-1".into()]));
    assert_eq!(caller.list("a").await?[0].id, provider_id("a-2"));
    assert_eq!(caller.list("a").await?.len(), 2);
    assert_eq!(caller.list("dud").await?[0].status, None);
    let status = caller.list("sold-out").await?.remove(0).status.unwrap();
    assert_eq!((status.state, status.error.unwrap().class), (2, 1));

    lab.cloud.inject(Calls::group_reads(), Fault::Refuse(Code::ResourceExhausted, "slow down"));
    assert_eq!(caller.list("a").await.unwrap_err().message(), "slow down");
    let held = lab.cloud.inject(Calls::to(Rpc::IncreaseSize), Fault::Hold);
    tokio::select! {
        answer = caller.resize("a", 1) => panic!("a held call was answered: {answer:?}"),
        arrived = until("the call arrives", async || held.has_struck()) => arrived?,
    }
    assert_eq!(lab.cloud.target("a"), Some(2));
    held.lift();
    until("the abandoned call lands", async || lab.cloud.target("a") == Some(3)).await?;

    lab.cloud.stop_serving().await?;
    assert!(caller.call::<()>("Refresh", ()).await.is_err());
    lab.cloud.serve()?;
    until("the cloud is back", async || caller.call::<()>("Refresh", ()).await.is_ok()).await?;
    lab.audit().await
}

#[tokio::test]
async fn an_old_server_with_mutual_tls_needs_a_certificate_and_the_old_fields() -> Result<()> {
    let time = Duration::from_secs(3);
    let own =
        GroupOptions { utilization_threshold: 0.3, unneeded_time: time, unready_time: time, max_provision_time: time };
    let options = CloudOptions { generation: Generation::Old, mutual_tls: true, ..CloudOptions::default() };
    let lab = Lab::start_with([Group { options: Some(own), ..Group::new("a") }], options, Components::API_ONLY).await?;
    let pem = |name: &str| std::fs::read(lab.plane.workdir().path().join(format!("cloud-{name}.pem")));
    let endpoint = Endpoint::from_shared(format!("https://{}", lab.cloud.address()))?;
    let anonymous = ClientTlsConfig::new().ca_certificate(Certificate::from_pem(pem("cacert")?));
    let known = anonymous.clone().identity(Identity::from_pem(pem("cert")?, pem("key")?));

    let stranger = Caller(endpoint.clone().tls_config(anonymous)?.connect_lazy());
    assert!(stranger.list("a").await.is_err());
    let caller = Caller(endpoint.tls_config(known)?.connect_lazy());
    let group = wire::GroupRequest { id: "a".into() };
    let template: wire::TemplateResponse = caller.call("NodeGroupTemplateNodeInfo", group).await?;
    assert!(template.old_node.is_some() && template.new_node.is_none());

    let ask = async |defaults| {
        let request = wire::OptionsRequest { id: "a".into(), defaults: Some(defaults) };
        caller.call::<wire::OptionsResponse>("NodeGroupGetOptions", request).await
    };
    assert_eq!(ask(wire::Options::default()).await.unwrap_err().code(), Code::Internal);
    let old = Some(wire::OldDuration { nanoseconds: 1 });
    let defaults = wire::Options { old_unneeded_time: old.clone(), old_max_provision_time: old, ..Default::default() };
    let answer = ask(defaults).await?.options.unwrap();
    assert_eq!((answer.old_unneeded_time.unwrap().nanoseconds, answer.new_unneeded_time), (3_000_000_000, None));
    lab.audit().await
}
