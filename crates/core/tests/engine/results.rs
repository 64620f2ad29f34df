//! Growth checks its results: pods that the scheduler does not place, and nodes that do not help.

use ebbtide_core::model::*;

use crate::bench::*;
use crate::build::*;
use crate::growth::{buys, zones};

/// Group `a`, whose one node has nothing but an expendable pod, which fills it.
fn filled_by_an_expendable_pod() -> Bench {
    let mut bench = Bench::new([pool("a", 4)]);
    bench.add_nodes("a", 1);
    bench.add_pod("filler", &replica("filler", 3500).with(|it| it.policy.priority = Some(-100)).on("a-1"));
    bench
}

fn patient() -> Replica {
    replica("web", 1000).with(|it| it.needs.never_preempts = true)
}

/// Group `a`, whose one node must stay and seems to have room for `web`.
fn with_room_that_is_not_used(pods: u32) -> Bench {
    let mut bench = Bench::new([pool("a", 4)]);
    bench.add_nodes("a", 1);
    bench.add_pod("pin", &replica("pin", 100).bare().on("a-1"));
    (1..=pods).for_each(|at| bench.add_pod(&format!("web-{at}"), &replica("web", 3000)));
    bench
}

/// Machines join as soon as they are asked for, and go as soon as they are deleted.
fn run_with_prompt_cloud(bench: &mut Bench, from: u64, to: u64) {
    for second in (from..=to).step_by(5) {
        bench.run_to(second);
        for id in Vec::from_iter(bench.pools.keys().cloned()) {
            bench.pool(&id).reading.members.retain(|_, state| *state != MachineState::Deleting);
            bench.join_all(&id);
        }
    }
}

#[test]
fn a_pod_that_may_not_preempt_does_not_count_on_the_room_of_expendable_pods() {
    assert_eq!(buys(filled_by_an_expendable_pod(), &[(1, patient())]), ["a 1->2"]);
    assert_eq!(buys(filled_by_an_expendable_pod(), &[(1, replica("web", 1000))]), NONE);
}

#[test]
fn scale_down_does_not_count_on_that_room_either() {
    let mut bench = filled_by_an_expendable_pod();
    bench.add_pod("pin", &replica("pin", 100).bare().on("a-1"));
    bench.add_nodes("a", 1);
    bench.add_pod("web", &patient().on("a-2"));
    bench.run_to(100);
    assert_eq!(bench.evictions(), NONE);
}

#[test]
fn a_nomination_counts_for_nothing_once_its_node_cannot_take_the_pod() {
    let losses: [fn(&mut Bench); 3] = [
        |bench| bench.delete_node("a-1"),
        |bench| bench.edit_node("a-1", |node| node.cordoned = true),
        |bench| bench.edit_node("a-1", |node| node.taints.push(taint("maintenance"))),
    ];
    for lose in losses {
        let mut bench = zones(&["a", "b"]);
        bench.add_pod("web", &replica("web", 1000).with(|it| it.pod.placement = Placement::Nominated("a-1".into())));
        bench.run_to(5);
        assert_eq!(bench.resizes(), NONE);
        lose(&mut bench);
        bench.run_to(11);
        assert_eq!(bench.status().unschedulable_pods, 1);
    }
}

#[test]
fn a_nomination_that_comes_to_nothing_is_given_up_and_stays_so() {
    let mut bench = zones(&["a"]);
    let web = replica("web", 1000).with(|it| it.pod.placement = Placement::Nominated("a-1".into()));
    bench.add_pod("web", &web);
    bench.run_to(55);
    assert_eq!(bench.resizes(), NONE);
    bench.run_to(75);
    bench.add_pod("web", &web);
    bench.run_to(85);
    assert_eq!((bench.resizes(), bench.status().unschedulable_pods), (vec!["a 1->2".into()], 1));
}

#[test]
fn a_pod_that_stays_pending_beside_room_gets_one_node_and_no_second() {
    let mut bench = with_room_that_is_not_used(1);
    bench.run_to(55);
    assert_eq!(bench.resizes(), NONE);
    run_with_prompt_cloud(&mut bench, 60, 3600);
    assert_eq!(bench.resizes(), ["a 1->2"]);
    assert_eq!(Vec::from_iter(bench.nodes.keys()), ["a-1"], "the node that did not help goes");
    assert!(bench.told("pod_cannot_be_helped")[0].contains("did not help"));
}

#[test]
fn replicas_that_stay_pending_get_one_node_first_and_the_rest_once_that_has_helped() {
    let mut bench = with_room_that_is_not_used(3);
    bench.add_nodes("a", 2);
    bench.settings.shrink.enabled = false;
    run_with_prompt_cloud(&mut bench, 0, 80);
    assert_eq!(bench.resizes(), ["a 3->4"]);
    bench.add_pod("web-1", &replica("web", 3000).on("a-4"));
    bench.run_to(170);
    assert_eq!(bench.resizes(), ["a 3->4", "a 4->6"]);
}

#[test]
fn a_scheduler_that_is_working_through_its_queue_is_not_doubted() {
    let mut bench = with_room_that_is_not_used(0);
    (0..10).for_each(|at| bench.add_pod(&format!("job-{at}"), &replica(&format!("job-{at}"), 100)));
    for at in 0..10 {
        bench.run_to(at * 30 + 30);
        bench.add_pod(&format!("job-{at}"), &replica(&format!("job-{at}"), 100).on("a-1"));
    }
    assert_eq!(bench.resizes(), NONE);
}

#[test]
fn pods_that_come_and_go_do_not_hide_one_that_is_stuck() {
    let mut bench = with_room_that_is_not_used(1);
    for at in 1..=8 {
        bench.run_to(at * 12);
        bench.delete_pod(&format!("job-{}", at - 1));
        bench.add_pod(&format!("job-{at}"), &replica(&format!("job-{at}"), 100));
    }
    assert_eq!(bench.resizes(), ["a 1->2"]);
}

#[test]
fn a_group_whose_node_is_not_as_promised_is_not_asked_again_and_the_next_is() {
    let fast = |id, cores| pool(id, cores).shaped(|shape| shape.labels.insert("disk", "ssd"));
    let mut bench = Bench::new([fast("a", 4), fast("b", 8).sized(0, 0)]);
    bench.add_nodes("a", 1);
    bench.add_pod("full", &replica("full", 4000).on("a-1"));
    bench.pool("a").shape.labels = Labels::default();
    bench.add_pod("db", &replica("db", 3000).with(|it| it.needs.node_selector = Selector::of([("disk", "ssd")])));
    run_with_prompt_cloud(&mut bench, 0, 1800);
    assert_eq!(bench.resizes(), ["a 1->2"]);
    bench.pool("b").spec.max = 5;
    bench.run_to(1820);
    assert_eq!(bench.resizes(), ["a 1->2", "b 0->1"]);
}

#[test]
fn a_node_whose_room_other_pods_took_is_bought_again() {
    let mut bench = zones(&["a"]);
    bench.add_pod("web", &replica("web", 3000));
    run_with_prompt_cloud(&mut bench, 0, 5);
    bench.add_pod("urgent", &replica("urgent", 3000).on("a-2"));
    bench.run_to(30);
    assert_eq!(bench.resizes(), ["a 1->2", "a 2->3"]);
}

#[test]
fn workloads_that_the_scheduler_declines_one_after_another_get_one_node_between_them() {
    for lifetime in [100, 300] {
        let mut bench = with_room_that_is_not_used(0);
        for at in 0..8 {
            let name = format!("job-{at}");
            bench.add_pod(&name, &replica(&name, 3000 + at as i64));
            run_with_prompt_cloud(&mut bench, at * lifetime, (at + 1) * lifetime);
            bench.delete_pod(&name);
        }
        assert_eq!(bench.resizes(), ["a 1->2"], "{lifetime}");
    }
}

#[test]
fn a_pod_is_not_evicted_towards_the_room_that_the_scheduler_declined_for_it() {
    let mut bench = with_room_that_is_not_used(0);
    bench.add_pod("web", &replica("web", 500));
    run_with_prompt_cloud(&mut bench, 0, 80);
    bench.add_pod("web", &replica("web", 500).on("a-2"));
    bench.run_to(3600);
    assert_eq!((bench.resizes(), bench.evictions()), (vec!["a 1->2".into()], vec![]));
    bench.run_to(4 * 3600);
    assert_eq!(bench.evictions().len(), 1, "the room is tried again after some hours");
}
