//! The command lines that upstream's chart, Gardener and Claudie render. Each starts in turn on one bare API server.
//!
//! They keep their own timers. Only what a pod would give is added: credentials, an address, and the stand-in's endpoint.

use anyhow::Result;
use ebbtide_lab::cloud::Group;
use ebbtide_lab::stand_in::machines::{ClusterApi, Gardener, Machines, NAMESPACE};
use ebbtide_lab::stand_in::oci::NodePools;
use ebbtide_lab::stand_in::{Access, Aws, Claudie, Gce, StandIn};
use ebbtide_lab::{Autoscaler, Components, ControlPlane, Permission, User};
use serde_json::{Value, json};

use crate::EBBTIDE;
use crate::gardener::shoot::GARDENERS_FLAGS;

const LEASE: &str = "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/cluster-autoscaler";
const CLAUDIES_FLAGS: &str = "--cloud-provider=externalgrpc --cloud-config=FILE --ignore-daemonsets-utilization=true \
    --balance-similar-node-groups=true";
const TAGS: [&str; 2] = ["k8s.io/cluster-autoscaler/enabled", "k8s.io/cluster-autoscaler/shop"];

/// What the chart renders around a provider's own flags.
fn chart(provider: &str, own: &str) -> String {
    format!("--cloud-provider={provider} --namespace=kube-system {own} --logtostderr=true --stderrthreshold=info --v=4")
}

#[tokio::test]
async fn each_leads_and_finds_its_group_under_upstreams_role() -> Result<()> {
    let groups = [Group::new("pool-a")];
    let (plane, aws, gce, oci, claudie, cluster_api, gardener) = tokio::try_join!(
        ControlPlane::start(Components::API_ONLY),
        Aws::start(&groups),
        Gce::start(&groups),
        NodePools::start(&groups),
        Claudie::start(&groups),
        Machines::<ClusterApi>::start(&groups),
        Machines::<Gardener>::start(&groups),
    )?;
    plane.grant(&Permission::upstream_chart()).await?;
    aws.tag("pool-a", &TAGS.map(|key| (key, "true"))).await?;

    let by_cluster = format!("--node-group-auto-discovery=clusterapi:clusterName=shop,namespace={NAMESPACE}");
    let lines = [
        (aws.access(), chart("aws", &format!("--node-group-auto-discovery=asg:tag={}", TAGS.join(",")))),
        (aws.access(), chart("aws", "--nodes=GROUP")),
        (gce.access(), chart("gce", "--node-group-auto-discovery=mig:namePrefix=pool,min=0,max=9 --cloud-config=FILE")),
        (oci.access(), chart("oci", "--nodes=GROUP")),
        (cluster_api.access(), chart("clusterapi", &format!("{by_cluster} --cloud-config=FILE"))),
        // Without a rule for discovery, the chart renders no Deployment unless it is given some group.
        (cluster_api.access(), chart("clusterapi", "--nodes=0:1:any --cloud-config=FILE")),
        (claudie.access(), chart("externalgrpc", "--nodes=0:1:any --cloud-config=FILE")),
        (claudie.access(), CLAUDIES_FLAGS.into()),
        (gardener.access(), format!("--address=:8085 --cloud-provider=mcm {GARDENERS_FLAGS} --nodes=GROUP")),
    ];
    for (number, (access, line)) in (1..).zip(lines) {
        let ebbtide = start_until_healthy(&plane, &format!("line-{number}"), access, &line).await?;
        assert_eq!(ebbtide.terminate().await?.code(), Some(0), "{line}");
        let log = ebbtide.log();
        assert_eq!(log.matches("--nodes has no effect").count(), line.matches(":any").count(), "{log}");
        assert_eq!(log.matches("--stderrthreshold has no").count(), line.matches("--stderrthreshold").count(), "{log}");
    }
    a_bad_edit_of_the_priorities_gives_an_event(&plane, claudie.access()).await
}

async fn a_bad_edit_of_the_priorities_gives_an_event(plane: &ControlPlane, access: Access) -> Result<()> {
    let (maps, name) = ("/api/v1/namespaces/kube-system/configmaps", "cluster-autoscaler-priority-expander");
    let map = plane.api().post(maps, json!({"metadata": {"name": name}, "data": {"priorities": "10: [pool]"}})).await?;
    let line = chart("externalgrpc", "--cloud-config=FILE --expander=priority --scan-interval=1s");
    let ebbtide = start_until_healthy(plane, "priorities", access, &line).await?;
    plane.api().patch(&format!("{maps}/{name}"), json!({"data": {"priorities": "10: [pool]\n20: [spot(]"}})).await?;

    // This is how `kubectl describe` looks for them.
    let uid = map["metadata"]["uid"].as_str().unwrap_or_default();
    let (events, mut event) = (format!("/api/v1/events?fieldSelector=involvedObject.uid={uid}"), Value::Null);
    let is_recorded = async || {
        event = plane.api().get(&events).await.unwrap_or_default()["items"][0].clone();
        event.is_object()
    };
    ebbtide.until("the ConfigMap has an event", is_recorded).await?;
    assert_eq!([&event["type"], &event["reason"]], ["Warning", "PriorityConfigMapInvalid"]);
    assert!(event["message"].to_string().contains("the pattern on line 2"), "{event}");
    assert!(ebbtide.is_healthy().await);
    Ok(())
}

/// `FILE` and `GROUP` stand for the stand-in's cloud-config and its `--nodes`.
async fn start_until_healthy(plane: &ControlPlane, name: &str, access: Access, line: &str) -> Result<Autoscaler> {
    let file = access.cloud_config.unwrap_or_default();
    let fill = |flag: &str| {
        flag.replace("GROUP", access.nodes.first().map_or("", String::as_str)).replace("FILE", &file.to_string_lossy())
    };
    let kubeconfig = format!("--kubeconfig={}", plane.kubeconfig(User::Restricted).display());
    let flags = line.split_whitespace().map(fill).chain([kubeconfig]).collect();
    let ebbtide = Autoscaler::start_with(plane.workdir(), name, EBBTIDE.as_ref(), flags, &access.env)?;

    let is_at_work = async || {
        ebbtide.metric("cluster_autoscaler_node_groups_count").await == Some(1.0)
            && ebbtide.metric("ebbtide_unreadable_groups").await == Some(0.0)
            && ebbtide.get("/health-check").await.is_ok_and(|(_, body)| body == "OK")
    };
    ebbtide.until(&format!("it has read its group, with {line}"), is_at_work).await?;
    let lease = plane.api().get(LEASE).await?;
    let holder = lease["spec"]["holderIdentity"].as_str().unwrap_or_default();
    assert!(!holder.is_empty() && ebbtide.log().contains(holder), "{line}: {lease}");
    Ok(ebbtide)
}
