//! Evictions that serve nothing, and a minimum that only a size holds.

use super::*;

fn with_web(group: &str, workload: &str) -> Rogue {
    let text =
        format!("version: 1\ngroups: [{{name: a, {group}}}]\nworkloads: [{{name: web, stop-time: 1s, {workload}}}]");
    Rogue::of(Scenario::parse("test", &text).unwrap())
}

#[test]
fn a_pod_that_came_back_must_not_be_evicted_again() {
    let mut rogue = with_web(
        "nodes: 1",
        "tolerates: [ToBeDeletedByClusterAutoscaler, status-taint.cluster-autoscaler.kubernetes.io/ebbtide-terminating]",
    );
    rogue.wait(10).fence("a-1").evict("a-1", "web").wait(10).passes();
    rogue.evict("a-1", "web").breaks(G8, "came back");
}

#[test]
fn a_third_drain_in_vain_must_wait() {
    let third_after = |pause| {
        let mut rogue = with_web("nodes: 1, max: 1", "");
        for pause in [10, 10, pause] {
            rogue.wait(pause).fence("a-1").evict("a-1", "web").reopen("a-1");
        }
        rogue
    };
    third_after(600).breaks(G8, "drains in vain");
    third_after(1800).passes();
}

#[test]
fn capacity_that_never_came_does_not_hold_the_minimum() {
    let mut rogue = with_web("nodes: 2, min: 2", "replicas: 0");
    rogue.someone("{do: stock-out}").resize(2, 4).wait(120).remove("a-1").breaks(G3, "fewer machines");
}
