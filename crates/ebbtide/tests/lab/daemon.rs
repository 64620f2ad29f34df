//! In upstream's place: its role, its chart's flags, and what dashboards and probes read.

use anyhow::Result;
use ebbtide_lab::cloud::Group;
use ebbtide_lab::{Autoscaler, Lab, Permission, User};

use crate::{EBBTIDE, STATUS_MAP, growable_lab, web};

const CHART_FLAGS: [&str; 6] =
    ["--leader-elect", "--namespace", "kube-system", "--logtostderr=true", "--stderrthreshold=info", "--v=4"];
const FUNCTIONS: &str = "main loopWait cloudProviderRefresh updateClusterState filterOutSchedulable scaleUp \
    findUnneeded scaleDown scaleDown:softTaintUnneeded";
const GAUGES: &str = "cluster_safe_to_autoscale scale_down_in_cooldown nodes_count node_groups_count \
    unschedulable_pods_count max_nodes_count cluster_cpu_current_cores cluster_memory_current_bytes \
    unneeded_nodes_count pending_node_deletions overflowing_controllers_count cpu_limits_cores memory_limits_bytes \
    unremovable_nodes_count node_taints_count last_activity";
const COUNTERS: &str = "errors_total scaled_up_nodes_total scaled_down_nodes_total failed_scale_ups_total \
    failed_node_creations_total evicted_pods_total skipped_scale_events_count old_unregistered_nodes_removed_count";

#[tokio::test]
async fn under_upstreams_role_it_scales_reports_and_stops_cleanly() -> Result<()> {
    let lab = growable_lab([Group::new("a")]).await?;
    lab.add_foreign_node("tainted", &[("dedicated", "NoSchedule")]).await?;
    lab.plane.grant(&Permission::upstream_chart()).await?;
    let ebbtide = lab.run_with(EBBTIDE, &lab.plane.kubeconfig(User::Restricted), &CHART_FLAGS)?;

    lab.deploy(&web(), 4).await?;
    ebbtide.until("the pods run", async || lab.view.running("web") == 4).await?;
    lab.scale("web", 0).await?;
    ebbtide.until("the new node is gone", async || lab.view.is_gone("a-1")).await?;

    assert!(ebbtide.is_healthy().await);
    // This role is refused Longhorn's kinds whether or not they exist.
    assert!(!ebbtide.log().contains("longhorn"), "{}", ebbtide.log());
    check_metrics(&ebbtide).await?;
    check_events(&lab, &ebbtide).await?;
    check_status(&lab).await?;
    assert_eq!(ebbtide.terminate().await?.code(), Some(0));
    lab.audit().await
}

async fn check_metrics(ebbtide: &Autoscaler) -> Result<()> {
    for (name, value) in [
        ("cluster_autoscaler_scaled_up_nodes_total", 1.0),
        ("cluster_autoscaler_scaled_down_nodes_total", 1.0),
        ("cluster_autoscaler_nodes_count", 2.0),
        ("cluster_autoscaler_unschedulable_pods_count", 0.0),
        ("cluster_autoscaler_cluster_safe_to_autoscale", 1.0),
        ("ebbtide_leader", 1.0),
        ("ebbtide_cluster_reachable", 1.0),
        ("ebbtide_provider_reachable", 1.0),
    ] {
        ebbtide.until(&format!("{name} is {value}"), async || ebbtide.metric(name).await == Some(value)).await?;
    }
    for name in ["cluster_autoscaler_last_activity", "ebbtide_pending_to_request_seconds_sum"] {
        assert!(ebbtide.metric(name).await > Some(0.0), "{name} is missing or zero");
    }
    let (_, text) = ebbtide.get("/metrics").await?;
    for function in FUNCTIONS.split_whitespace() {
        let series = format!("cluster_autoscaler_function_duration_seconds_bucket{{function=\"{function}\",le=");
        assert!(text.contains(&series), "{function} is not timed");
    }
    for (kind, names) in [("gauge", GAUGES), ("counter", COUNTERS), ("summary", "function_duration_quantile_seconds")] {
        for name in names.split_whitespace() {
            assert!(text.contains(&format!("# TYPE cluster_autoscaler_{name} {kind}\n")), "no {kind} {name}");
        }
    }
    Ok(())
}

async fn check_events(lab: &Lab, ebbtide: &Autoscaler) -> Result<()> {
    for (kind, reason) in [("Pod", "TriggeredScaleUp"), ("ConfigMap", "ScaledUpGroup"), ("Node", "ScaleDown")] {
        let path =
            format!("/api/v1/events?fieldSelector=involvedObject.kind={kind},reason={reason},involvedObject.uid!=");
        let is_recorded = async || lab.api().get(&path).await.is_ok_and(|list| list["items"][0].is_object());
        ebbtide.until(&format!("a {kind} has the event {reason}"), is_recorded).await?;
    }
    Ok(())
}

async fn check_status(lab: &Lab) -> Result<()> {
    let map = lab.api().get(STATUS_MAP).await?;
    let status = map["data"]["status"].as_str().unwrap_or_default();
    for line in ["autoscalerStatus: Running", "name: system", "cloudProviderTarget: 1"] {
        assert!(status.contains(line), "no {line:?} in:\n{status}");
    }
    assert!(map["data"]["ledger"].is_string(), "no ledger in {map}");
    Ok(())
}
