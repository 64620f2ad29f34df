//! Upstream's essential settings act: each case ends one way by default, and another way with the setting changed.

use ebbtide_core::model::*;
use ebbtide_core::reason::{Blocker, Keep};
use ebbtide_core::settings::Settings;

use crate::bench::*;
use crate::build::*;
use crate::draining::with_thin_node;
use crate::growth::buys;

/// The outcome without the change, and with it.
fn both<T>(bench: impl Fn() -> Bench, change: fn(&mut Settings), outcome: impl Fn(Bench) -> T) -> [T; 2] {
    let mut changed = bench();
    change(&mut changed.settings);
    [outcome(bench()), outcome(changed)]
}

fn hosting(pod: Replica) -> impl Fn() -> Bench {
    move || {
        let mut bench = Bench::with_idle_node();
        bench.add_pod("web", &pod.clone().on("a-2"));
        bench
    }
}

/// Why `a-2` stays, unless it only waits for its timer.
fn objection(mut bench: Bench) -> Option<Keep> {
    bench.run_to(1);
    bench.kept("a-2").filter(|keep| !matches!(keep, Keep::Waiting { .. }))
}

#[test]
fn a_pod_stops_holding_its_node() {
    let local = hosting(replica("web", 100).with(|it| it.policy.local_storage = true));
    let held = Some(Keep::Blocked(key("web"), Blocker::LocalStorage));
    assert_eq!(both(local, |it| it.shrink.local_storage_blocks = false, objection), [held, None]);

    let system = || {
        let mut bench = hosting(replica("web", 100).with(|it| it.pod.key.namespace = "kube-system".into()))();
        bench.settings.shrink.custom_controllers_block = false;
        bench
    };
    let held = Some(Keep::Blocked(ObjectKey::new("kube-system", "web"), Blocker::SystemPod));
    assert_eq!(both(system, |it| it.shrink.system_pods_block = false, objection), [held.clone(), None]);
    assert_eq!(both(system, |it| it.shrink.system_pod_age = secs(0), objection), [held, None]);

    let mirror = hosting(replica("web", 3000).with(|it| it.policy.role = Role::Mirror));
    let lowly = hosting(replica("web", 3000).with(|it| it.policy.priority = Some(0)));
    let held = [Some(Keep::Utilized(75)), None];
    assert_eq!(both(mirror, |it| it.shrink.ignore_mirror_utilization = true, objection), held);
    assert_eq!(both(lowly, |it| it.expendable_cutoff = 1, objection), held);
}

#[test]
fn unready_nodes_stay_or_stop_all_scaling() {
    let with_unready = |count| {
        move || {
            let mut bench = Bench::with_idle_node();
            bench.add_nodes("a", 4);
            (2..2 + count).for_each(|at| bench.edit_node(&format!("a-{at}"), |node| node.conditions.ready = false));
            bench
        }
    };
    let kept = both(with_unready(1), |it| it.shrink.unready_enabled = false, objection);
    assert_eq!(kept, [None, Some(Keep::UnreadyShrinkingOff)]);

    let is_healthy = |mut bench: Bench| {
        bench.run_to(1);
        bench.status().healthy
    };
    assert_eq!(both(with_unready(4), |it| it.health.ok_unready_count = 4, is_healthy), [false, true]);
    assert_eq!(both(with_unready(4), |it| it.health.max_unready_percent = 70.0, is_healthy), [false, true]);
}

#[test]
fn a_drain_spares_daemons_or_has_company() {
    let evictions = |mut bench: Bench| {
        bench.run_to(80);
        bench.evictions().len()
    };
    let with_daemon = || {
        let mut bench = with_thin_node();
        bench.add_pod("agent", &replica("agent", 100).daemon().on("a-2"));
        bench
    };
    assert_eq!(both(with_daemon, |it| it.drain.evict_daemons_when_occupied = false, evictions), [2, 1]);

    let two_thin_nodes = || {
        let mut bench = with_thin_node();
        bench.slow_pods = true;
        bench.add_nodes("a", 1);
        bench.add_pod("other", &replica("other", 100).on("a-3"));
        bench
    };
    assert_eq!(both(two_thin_nodes, |it| it.shrink.max_drains = 2, evictions), [1, 2]);
}

#[test]
fn labels_decide_which_groups_are_kept_level() {
    let teams = || {
        let team = |id: &'static str| {
            pool(id, 4).shaped(|shape| shape.labels = [("team", id), ("tier", "web")].into_iter().collect())
        };
        let mut bench = Bench::new([team("a"), team("b")]);
        bench.settings.grow.balance = true;
        bench
    };
    let groups_grown = |bench| buys(bench, &[(4, replica("web", 4000))]).len();
    assert_eq!(both(teams, |it| it.grow.similarity.ignored_labels = vec!["team".into()], groups_grown), [1, 2]);
    assert_eq!(both(teams, |it| it.grow.similarity.only_labels = vec!["tier".into()], groups_grown), [1, 2]);
}
