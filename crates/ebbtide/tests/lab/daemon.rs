//! In upstream's place: its role, its chart's flags, and what dashboards and probes read.

use anyhow::Result;
use ebbtide_lab::cloud::Group;
use ebbtide_lab::{Autoscaler, Lab, Permission, User};

use crate::{EBBTIDE, STATUS_MAP, growable_lab, web};

const CHART_FLAGS: [&str; 6] =
    ["--leader-elect", "--namespace", "kube-system", "--logtostderr=true", "--stderrthreshold=info", "--v=4"];

#[tokio::test]
async fn under_upstreams_role_it_scales_reports_and_stops_cleanly() -> Result<()> {
    let lab = growable_lab([Group::new("a")]).await?;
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
        ("cluster_autoscaler_nodes_count", 1.0),
        ("cluster_autoscaler_unschedulable_pods_count", 0.0),
        ("cluster_autoscaler_cluster_safe_to_autoscale", 1.0),
        ("ebbtide_leader", 1.0),
        ("ebbtide_cluster_reachable", 1.0),
        ("ebbtide_provider_reachable", 1.0),
    ] {
        ebbtide.until(&format!("{name} is {value}"), async || ebbtide.metric(name).await == Some(value)).await?;
    }
    for name in ["cluster_autoscaler_last_activity", "cluster_autoscaler_function_duration_seconds_bucket"] {
        assert!(ebbtide.metric(name).await > Some(0.0), "{name} is missing or zero");
    }
    Ok(())
}

async fn check_events(lab: &Lab, ebbtide: &Autoscaler) -> Result<()> {
    for (kind, reason) in [("Pod", "TriggeredScaleUp"), ("ConfigMap", "ScaledUpGroup"), ("Node", "ScaleDown")] {
        let path = format!("/api/v1/events?fieldSelector=involvedObject.kind={kind},reason={reason}");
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
