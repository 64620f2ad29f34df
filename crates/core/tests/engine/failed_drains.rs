//! Evictions that came to nothing are not repeated without end.

use ebbtide_core::model::*;
use ebbtide_core::protocol::*;
use ebbtide_core::reason::{Keep, Undone};
use ebbtide_core::view::Chronicle;

use crate::bench::*;
use crate::build::*;
use crate::draining::with_thin_node;

/// Ten thin nodes, each with a workload of its own.
fn with_thin_nodes() -> Bench {
    let mut bench = Bench::with_idle_node();
    bench.add_nodes("a", 9);
    (2..=11).for_each(|number| add_tenant(&mut bench, &format!("a-{number}")));
    bench
}

fn add_tenant(bench: &mut Bench, node: &str) {
    bench.put(Kind::ReplicaSet, key(node), Object::Controller(Controller::default()));
    bench.add_pod(node, &replica(node, 100).on(node).owned_by(OwnerKind::ReplicaSet, node));
}

fn troubles(bench: &mut Bench) -> Vec<String> {
    let overview = bench.engine.as_mut().unwrap().overview(&Chronicle::default());
    overview.groups.iter().flat_map(|group| &group.troubles).map(|it| it.text.clone()).collect()
}

#[test]
fn deletes_that_fail_in_any_way_stop_their_groups_drains_loudly_and_across_a_restart() {
    for error in [CloudError::Refused, CloudError::Busy, CloudError::Unknown] {
        let mut bench = with_thin_nodes();
        bench.answer_step(Step::Commit, Err(error("not authorized".into())));
        bench.run_to(1200);
        bench.crash();
        bench.run_to(1800);
        assert!((1..=2).contains(&bench.evictions().len()), "{:?}", bench.evictions());
        // A delete that is put off again and again holds the drains for as long as it is tried.
        let kept = bench.kept("a-9");
        assert!(matches!(kept, Some(Keep::DeletesFail(_) | Keep::Parallelism)), "{kept:?}");
        assert!(troubles(&mut bench).concat().contains("not authorized") && !bench.told("drains_stopped").is_empty());
    }
}

#[test]
fn a_delete_that_evicts_nothing_shows_that_the_denial_is_over() {
    let mut bench = with_thin_nodes();
    bench.answer_step(Step::Commit, Err(CloudError::Refused("not authorized".into())));
    bench.run_to(600);
    bench.stop_meddling();
    bench.run_to(1500);
    assert_eq!((bench.pool("a").reading.target, troubles(&mut bench)), (1, vec![]));
}

#[test]
fn a_denial_holds_requests_and_reaps_too_and_no_other_group() {
    let mut bench = with_thin_nodes();
    bench.pools.insert("b".into(), pool("b", 4));
    bench.settings.reap = Bench::reaping(0).settings.reap;
    bench.meddle(|request| {
        let is_denied = matches!(request, Request::Cloud(CloudRequest::Remove { step: Step::Commit, target, .. })
            if target.group.as_str() == "a");
        is_denied.then(|| Meddle::Answer(Reply::Step(Err(CloudError::Refused("not authorized".into())))))
    });
    bench.run_to(600);
    let before = bench.evictions().len();
    bench.ask_to_remove("a-10", false);
    bench.wear("a-11");
    bench.add_nodes("b", 1);
    add_tenant(&mut bench, "b-1");
    bench.run_to(900);
    assert_eq!((bench.evictions().len() - before, bench.pool("b").reading.target, bench.resizes()), (1, 0, vec![]));
}

#[test]
fn a_single_pass_learns_of_a_denial_from_the_node_that_was_drained_in_vain() {
    let mut bench = Bench::reaping(4).in_one_pass();
    for node in ["a-1", "a-2", "a-3"] {
        add_tenant(&mut bench, node);
        bench.wear(node);
    }
    bench.answer_step(Step::Commit, Err(CloudError::Refused("not authorized".into())));
    for (pass_ends, drained) in [(600, 1), (1200, 1), (1800, 1), (2400, 1), (3000, 2)] {
        bench.run_with_cloud_to(pass_ends);
        bench.crash();
        assert_eq!(bench.evictions().len(), drained, "by {pass_ends} s");
    }
}

#[test]
fn a_workload_that_is_evicted_in_vain_is_left_alone_for_ever_longer() {
    let mut bench = with_thin_node();
    bench.slow_pods = true;
    let stuck = replica("web", 100).on("a-2");
    for second in (0..86_400).step_by(30) {
        // It outlasts each drain, and then its successor finds the node open again.
        if bench.pods["web"].is_terminating() && bench.marks("a-2").is_empty() {
            bench.add_pod("web", &stuck);
        }
        bench.run_to(second);
    }
    assert_eq!(bench.evictions().len(), 7, "{:?}", bench.evictions());
    assert!(matches!(bench.kept("a-2"), Some(Keep::EvictedInVain(..))));
    bench.ask_to_remove("a-2", false);
    bench.run_to(86_500);
    assert_eq!(bench.evictions().len(), 8, "a person has one try");
}

/// A person asks at 62 s for `a-3`, which has a pod, while the delete of `a-2` is being spoilt.
fn second_of_eviction(spoil: fn(&mut Bench)) -> Option<u64> {
    let mut bench = crate::settling::listing_states(false);
    bench.add_nodes("a", 1);
    bench.add_pod("web", &replica("web", 2500).on("a-3"));
    spoil(&mut bench);
    bench.run_to(62);
    bench.ask_to_remove("a-3", false);
    bench.run_to(95);
    assert_eq!(bench.undone(), []);
    bench.evictions().first().map(|it| it.trim_start_matches("web@").parse().unwrap())
}

#[test]
fn a_drain_waits_for_a_delete_that_is_in_doubt_or_tried_again_and_not_for_a_first_try() {
    assert!(second_of_eviction(Bench::lose_delete_replies) >= Some(85));
    assert_eq!(second_of_eviction(|it| it.meddle(|it| is_step(it, Step::Commit).then_some(Meddle::Hold))), Some(67));
    let slow_last_look = |bench: &mut Bench| {
        bench.meddle(|it| {
            matches!(it, Request::Cluster(ClusterRequest::ListPods(_, Freshness::Latest))).then_some(Meddle::Hold)
        });
    };
    assert_eq!(second_of_eviction(slow_last_look), Some(67));
    let busy_then_slow = |bench: &mut Bench| {
        let mut first = Some(Meddle::Answer(Reply::Step(Err(CloudError::Busy("later".into())))));
        bench.meddle(move |it| is_step(it, Step::Commit).then(|| first.take().unwrap_or(Meddle::Hold)));
    };
    assert_eq!(second_of_eviction(busy_then_slow), None);
}

#[test]
fn the_first_denial_stops_drains_though_it_cost_no_pod() {
    let mut bench = Bench::with_idle_node();
    bench.answer_step(Step::Commit, Err(CloudError::Refused("not authorized".into())));
    bench.run_to(80);
    assert_eq!(bench.told("drains_stopped").len(), 1);
}

#[test]
fn a_daemon_leaves_no_stamp_on_a_node_that_it_drained_in_vain() {
    let mut bench = with_thin_node();
    bench.answer_step(Step::Commit, Err(CloudError::Refused("not authorized".into())));
    bench.run_to(80);
    assert_eq!((bench.undone().len(), bench.note("a-2", marks::DELETE_FAILED)), (1, None));
}

#[test]
fn a_drain_on_which_new_pods_keep_landing_is_given_up() {
    let mut bench = with_thin_node();
    for second in 63..200 {
        bench.run_to(second);
        let name = format!("arrival-{second}");
        bench.put(Kind::ReplicaSet, key(&name), Object::Controller(Controller::default()));
        bench.add_pod(&name, &replica(&name, 1).on("a-2").owned_by(OwnerKind::ReplicaSet, &name));
    }
    assert!(matches!(bench.undone()[..], [Undone::PodArrived(_)]), "{:?}", bench.undone());
}

#[test]
fn a_node_that_cannot_be_reopened_does_not_count_as_leaving() {
    let mut bench = with_thin_node();
    bench.run_to(62);
    let refusal = Reply::Node(Err(ApiError::Forbidden("no".into())));
    bench.answer_api(|request| matches!(request, ClusterRequest::UpdateNode { .. }), refusal);
    bench.cancel("a-2");
    bench.run_to(150);
    assert_eq!((bench.stuck().is_some(), bench.status().nodes.leaving), (true, 0));
}

#[test]
fn a_drain_goes_on_though_an_evictions_answer_came_while_the_cluster_could_not_be_seen() {
    let mut bench = with_thin_node();
    bench.meddle(|it| matches!(it, Request::Cluster(ClusterRequest::Evict { .. })).then_some(Meddle::Hold));
    bench.run_to(66);
    bench.observe(Kind::Node, Change::Lost);
    bench.release();
    bench.run_to(68);
    bench.observe(Kind::Node, Change::Synced);
    bench.run_to(100);
    assert_eq!(bench.reaped(), ["a-2"]);
}

#[test]
fn a_drain_waits_while_a_second_try_is_written_down_and_not_for_the_pick_of_an_accepted_delete() {
    let busy_then_slow_last_look = |bench: &mut Bench| {
        let mut first = Some(Meddle::Answer(Reply::Step(Err(CloudError::Busy("later".into())))));
        bench.meddle(move |request| match request {
            Request::Cluster(ClusterRequest::ListPods(_, Freshness::Latest)) if first.is_none() => Some(Meddle::Hold),
            _ => first.take_if(|_| is_step(request, Step::Commit)),
        });
    };
    assert_eq!(second_of_eviction(busy_then_slow_last_look), None);
    assert_eq!(second_of_eviction(|it| it.capabilities.leaves_no_marks = false), Some(67));
}

#[test]
fn a_denial_that_comes_after_a_requested_node_is_fenced_spares_its_pods() {
    let mut bench = Bench::with_idle_node();
    bench.add_nodes("a", 1);
    bench.add_pod("web", &replica("web", 2500).on("a-3"));
    bench.answer_step(Step::Commit, Err(CloudError::Refused("not authorized".into())));
    bench.run_to(62);
    bench.ask_to_remove("a-3", false);
    bench.run_to(80);
    assert!(matches!(bench.undone()[..], [_, Undone::Needed(Keep::DeletesFail(_))]) && bench.evictions().is_empty());
}

#[test]
fn a_drain_that_is_called_off_soon_after_a_denial_is_not_taken_for_a_second() {
    let mut bench = with_thin_node();
    bench.answer_step(Step::Commit, Err(CloudError::Refused("not authorized".into())));
    bench.run_to(80);
    bench.add_pod("other-pin", &replica("pin", 100).bare().on("a-2"));
    bench.run_to(500);
    bench.notices.clear();
    bench.add_nodes("a", 1);
    add_tenant(&mut bench, "a-3");
    bench.slow_pods = true;
    bench.run_to(590);
    bench.cancel("a-3");
    bench.run_to(620);
    assert_eq!((bench.evictions().len(), bench.undone().len(), bench.told("drains_stopped").len()), (2, 1, 0));
}
