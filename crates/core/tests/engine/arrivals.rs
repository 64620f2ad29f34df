//! Machines on their way are counted once, and those that never come are dealt with.

use ebbtide_core::model::*;
use ebbtide_core::protocol::*;
use ebbtide_core::reason::Undone;

use crate::bench::*;
use crate::build::*;

/// One pod waits, for which `a` is the best group, then `b`, then `c`.
fn one_pod_waits() -> Bench {
    let mut bench = Bench::new([pool("a", 4), pool("b", 8), pool("c", 16)]);
    bench.add_pod("web", &replica("web", 4000));
    bench
}

fn stockout() -> MachineState {
    MachineState::Failed(LaunchError { code: "STOCKOUT".into(), message: "no capacity".into() })
}

fn answer_resizes(bench: &mut Bench, id: &'static str, meddle: fn(Reply) -> Meddle, error: CloudError) {
    bench.meddle(move |request| {
        let hit = matches!(request, Request::Cloud(CloudRequest::Resize { group, .. }) if group.as_str() == id);
        hit.then(|| meddle(Reply::Resized(Err(error.clone()))))
    });
}

/// A machine of group `a` that is running and never joins.
fn with_unregistered(min: u32, max: u32) -> Bench {
    let mut bench = Bench::new([pool("a", 4).sized(min, max)]);
    bench.pool("a").reading.target = 1;
    bench.launch("a", MachineState::Running);
    bench
}

#[test]
fn a_machine_counts_from_the_request_until_pods_can_use_it_across_restarts() {
    let mut bench = Bench::new([pool("a", 4).with_gpus(1), pool("b", 8).with_gpus(1)]);
    bench.add_pods(1, &replica("train", 4000).with(|it| it.needs.requests.set("nvidia.com/gpu", 1)));
    let stages: [fn(&mut Bench); 5] = [
        |_| {},
        |bench| drop(bench.launch("a", MachineState::Creating)),
        |bench| {
            bench.join("a", "a-1", |node| (node.conditions.ready, node.allocatable) = (false, node.capacity.clone()))
        },
        |bench| bench.edit_node("a-1", |node| node.conditions.ready = true),
        |bench| {
            bench.edit_node("a-1", |node| {
                node.allocatable.set("nvidia.com/gpu", 1);
                node.taints.push(taint("agent-not-ready"));
            })
        },
    ];
    for (stage, at) in stages.into_iter().zip(0..) {
        stage(&mut bench);
        bench.run_to(at * 100 + 50);
        bench.crash();
        bench.run_to(at * 100 + 100);
        assert_eq!(bench.resizes(), ["a 0->1"], "in stage {at}");
    }
    bench.run_to(1200);
    assert_eq!(bench.resizes().len(), 2, "a taint that is never lifted is waited for without end");
}

#[test]
fn a_lost_answer_buys_once() {
    let mut bench = one_pod_waits();
    answer_resizes(&mut bench, "a", Meddle::Mislead, unknown());
    bench.run_to(300);
    assert_eq!(bench.resizes(), ["a 0->1"]);
}

#[test]
fn an_unclear_failure_falls_over_after_the_window_and_a_refusal_at_once() {
    for (error, second) in
        [(unknown(), 20), (CloudError::Refused("quota".into()), 0), (CloudError::Busy("later".into()), 0)]
    {
        let mut bench = one_pod_waits();
        answer_resizes(&mut bench, "a", Meddle::Answer, error);
        bench.run_to(second);
        assert_eq!(bench.resizes(), ["a 0->1"]);
        bench.run_to(second + 1);
        assert_eq!(bench.resizes(), ["a 0->1", "b 0->1"]);
    }
}

#[test]
fn a_stale_size_is_never_written_from() {
    let mut bench = one_pod_waits();
    bench.run_to(1);
    bench.pool("a").reading.target = 0;
    bench.add_pods(1, &replica("web", 4000));
    bench.run_to(15);
    assert_eq!(bench.resizes(), ["a 0->1"]);
    bench.pool("a").reading.target = 1;
    bench.run_to(17);
    assert_eq!(bench.resizes(), ["a 0->1", "a 1->2"]);
}

#[test]
fn a_purchase_that_someone_cancels_is_made_again_as_the_window_ends_and_not_a_scan_later() {
    for restarts in [false, true] {
        let mut bench = Bench::new([pool("a", 4), pool("b", 8)]);
        bench.run_to(3);
        bench.add_pod("web", &replica("web", 4000));
        bench.run_to(5);
        bench.pool("a").reading.target = 0;
        if restarts {
            bench.crash();
        }
        bench.run_to(23);
        assert_eq!(bench.resizes(), ["a 0->1"], "until then the size may be stale");
        bench.run_to(24);
        assert_eq!(bench.resizes().len(), 2);
    }
}

#[test]
fn a_failed_launch_is_removed_and_the_next_group_is_tried() {
    let mut bench = one_pod_waits();
    bench.run_to(1);
    bench.launch("a", stockout());
    bench.run_to(11);
    assert_eq!(bench.resizes(), ["a 0->1", "b 0->1"]);
    assert_eq!(bench.deletes(), ["a-1@10"]);
    assert_eq!(bench.told("growth_failed"), ["group a failed to deliver and rests for 5m: STOCKOUT: no capacity"]);
}

#[test]
fn every_other_group_is_tried_before_one_that_failed_and_the_backoff_doubles() {
    let mut bench = one_pod_waits();
    bench.run_to(3800);
    let growth: Vec<_> = bench.resizes().into_iter().filter(|resize| resize.ends_with("0->1")).collect();
    assert_eq!(growth, ["a 0->1", "b 0->1", "c 0->1", "a 0->1", "b 0->1"]);
    assert!(bench.resizes().contains(&"a 1->0".into()), "capacity that never came is given back");
    assert!(bench.told("growth_failed")[3].starts_with("group a failed to deliver and rests for 10m: timeout"));
}

#[test]
fn a_listing_that_omits_ready_nodes_lowers_no_size() {
    let mut bench = Bench::with_idle_node();
    bench.run_to(1);
    bench.pool("a").reading.members.clear();
    bench.run_to(3000);
    assert_eq!((bench.resizes().len(), bench.deletes().len(), bench.nodes.len()), (0, 0, 2));
}

#[test]
fn a_machine_that_never_joins_is_removed_once() {
    let mut bench = with_unregistered(0, 5);
    bench.capabilities.lists_states = false;
    bench.run_to(920);
    bench.crash();
    bench.run_to(3000);
    assert_eq!(bench.deletes(), ["a-1@910"]);
}

#[test]
fn a_node_that_may_be_the_machine_vetoes_its_removal() {
    let doubts: [fn(&mut Node); 2] = [
        |node| (node.machine, node.provider_id) = (None, "".into()),
        |node| (node.machine, node.provider_id) = (Some("cloud:///A-1".into()), "cloud:///A-1".into()),
    ];
    for doubt in doubts {
        let mut bench = with_unregistered(0, 5);
        bench.join("a", "stranger", doubt);
        bench.run_to(1000);
        assert_eq!((bench.deletes().len(), bench.told("dud_in_doubt").len()), (0, 1));
    }
}

#[test]
fn a_machine_that_joins_ahead_of_the_watch_is_spared() {
    let mut bench = with_unregistered(0, 5);
    bench.run_to(900);
    bench.nodes.insert("a-1".into(), Node { machine: Some("a-1".into()), ..Node::default() });
    bench.run_to(920);
    assert_eq!((bench.deletes().len(), bench.undone()), (0, vec![Undone::Joined]));
}

#[test]
fn a_failed_launch_that_recovers_is_spared() {
    let mut bench = with_unregistered(0, 5);
    bench.run_to(30);
    bench.set_state("a-1", stockout());
    bench.meddle(|request| is_step(request, Step::Prepare).then_some(Meddle::Hold));
    bench.run_to(42);
    bench.set_state("a-1", MachineState::Creating);
    bench.release();
    bench.run_to(50);
    assert_eq!((bench.deletes().len(), bench.undone()), (0, vec![Undone::Joined]));
}

#[test]
fn an_unregistered_machine_at_the_minimum_is_reported() {
    let mut bench = with_unregistered(1, 5);
    bench.run_to(1000);
    assert_eq!((bench.deletes().len(), bench.told("dud_at_minimum").len()), (0, 1));
}

#[test]
fn when_forced_an_unregistered_machine_at_the_minimum_is_replaced_before_it_goes_if_there_is_room() {
    for (max, resize) in [(5, "a 1->2"), (1, "a 0->1")] {
        let mut bench = with_unregistered(1, max);
        bench.settings.grow.replace_unjoined_at_minimum = true;
        bench.run_to(950);
        bench.unlist("a-1");
        bench.run_to(1000);
        assert_eq!((bench.resizes(), bench.deletes().len()), (vec![resize.into()], 1));
        assert_eq!(bench.pool("a").reading.target, 1);
    }
}

#[test]
fn a_group_that_cannot_be_read_gets_no_write_and_holds_up_no_other() {
    let mut bench = one_pod_waits();
    bench.break_group("a");
    bench.run_to(1);
    assert_eq!(bench.resizes(), ["b 0->1"]);
    assert_eq!(bench.told("provider_failing"), ["cannot read group a: connection reset"]);
}

#[test]
fn a_machine_on_its_way_still_counts_when_its_group_is_briefly_out_of_sight() {
    let outages: [fn(&mut Bench); 2] = [
        |bench| (bench.crash(), bench.break_group("a")).1,
        |bench| {
            let others = GroupList { groups: vec![pool("b", 8).spec], gpu_label: None };
            bench.meddle(move |request| {
                (*request == Request::Cloud(CloudRequest::ListGroups))
                    .then(|| Meddle::Answer(Reply::Groups(Ok(others.clone()))))
            });
        },
    ];
    for outage in outages {
        let mut bench = one_pod_waits();
        bench.run_to(1);
        bench.launch("a", MachineState::Running);
        bench.join("a", "a-1", |node| node.cordoned = true);
        bench.run_to(25);
        let before = bench.resizes();
        assert_eq!(before, ["a 0->1", "a 1->2"]);
        outage(&mut bench);
        bench.run_to(70);
        assert_eq!(bench.resizes(), before);
    }
}

#[test]
fn a_wrong_list_of_groups_does_not_end_a_call_that_is_in_doubt() {
    let mut bench = with_unregistered(0, 5);
    bench.answer_step(Step::Commit, Err(unknown()));
    bench.run_to(911);
    let pools = std::mem::take(&mut bench.pools);
    bench.crash();
    bench.run_to(925);
    bench.pools = pools;
    bench.run_to(935);
    assert_eq!((bench.deletes().len(), bench.told("removed").len()), (1, 0));
}

#[test]
fn an_increase_that_is_accepted_and_forgotten_causes_a_backoff() {
    let mut bench = one_pod_waits();
    bench.run_to(100);
    bench.pool("a").reading.target = 0;
    bench.run_to(120);
    assert_eq!(bench.resizes(), ["a 0->1", "b 0->1"]);
}

#[test]
fn a_node_that_never_becomes_usable_causes_a_backoff() {
    let flaws: [fn(&mut Node); 2] = [|node| node.conditions.ready = false, |node| node.taints.push(taint("agent"))];
    for flaw in flaws {
        let mut bench = one_pod_waits();
        bench.settings.group_defaults.max_provision_time = secs(100);
        bench.run_to(1);
        bench.launch("a", MachineState::Running);
        bench.join("a", "a-1", flaw);
        bench.run_to(120);
        assert_eq!(bench.resizes(), ["a 0->1", "b 0->1"]);
        assert!(bench.told("growth_failed")[0].ends_with("node a-1 joined and did not become usable"));
    }
}

#[test]
fn a_young_node_whose_kubelet_has_fallen_silent_is_not_arriving() {
    let mut bench = one_pod_waits();
    bench.pool("a").reading.target = 1;
    bench.launch("a", MachineState::Running);
    bench.join("a", "a-1", |node| node.conditions = Conditions { silent: true, ..Conditions::default() });
    bench.run_to(1);
    assert_eq!(bench.resizes(), ["a 1->2"]);
}

#[test]
fn a_machine_whose_delete_changed_nothing_is_not_awaited_as_new_capacity() {
    let mut bench = Bench::with_idle_node();
    bench.answer_step(Step::Commit, Ok(StepReport::default()));
    bench.run_to(100);
    bench.add_pod("web", &replica("web", 4000));
    bench.run_to(101);
    assert_eq!(bench.resizes(), ["a 2->3"]);
}

#[test]
fn growth_that_waits_behind_a_delete_is_dropped_when_its_pod_goes() {
    let mut bench = Bench::with_idle_node();
    bench.answer_step(Step::Commit, Err(unknown()));
    bench.run_to(66);
    bench.add_pod("web", &replica("web", 4000));
    bench.run_to(68);
    bench.delete_pod("web");
    bench.run_to(120);
    assert_eq!(bench.resizes(), NONE);
}

#[test]
fn growth_resumes_within_a_scan_of_the_providers_return() {
    let mut bench = one_pod_waits();
    bench.meddle(|request| matches!(request, Request::Cloud(_)).then(|| Meddle::Answer(Reply::Groups(Err(unknown())))));
    bench.run_to(595);
    assert!(!bench.status().provider_reachable);
    bench.stop_meddling();
    bench.run_to(601);
    assert_eq!(bench.resizes(), ["a 0->1"]);
}

/// Two nodes have come for two large and two small pods, and the scheduler has put both small ones on the first.
fn packed_otherwise() -> Bench {
    let mut bench = Bench::new([pool("a", 4)]);
    let (large, small) = (replica("large", 3000), replica("small", 1000));
    ["large-1", "large-2"].iter().for_each(|name| bench.add_pod(name, &large));
    ["small-1", "small-2"].iter().for_each(|name| bench.add_pod(name, &small));
    bench.run_to(30);
    for _ in 0..2 {
        let name = bench.launch("a", MachineState::Running);
        bench.join("a", &name, |_| ());
    }
    let small = small.on("a-1");
    ["small-1", "small-2"].iter().for_each(|name| bench.add_pod(name, &small));
    bench
}

#[test]
fn a_second_round_waits_until_the_scheduler_has_filled_the_first() {
    let mut bench = packed_otherwise();
    bench.run_to(38);
    assert_eq!(bench.resizes(), ["a 0->2"]);
    bench.add_pod("large-1", &replica("large", 3000).on("a-2"));
    bench.run_to(51);
    assert_eq!(bench.resizes(), ["a 0->2", "a 2->3"]);
}

#[test]
fn a_scheduler_that_never_uses_the_room_delays_a_second_round_only_briefly() {
    let mut bench = packed_otherwise();
    bench.run_to(55);
    assert_eq!(bench.resizes(), ["a 0->2", "a 2->3"]);
}
