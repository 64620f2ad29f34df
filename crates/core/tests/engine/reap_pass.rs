//! A single pass: it has no ledger, owns no group, and ends.

use ebbtide_core::model::*;
use ebbtide_core::protocol::*;
use ebbtide_core::reason::{Blocker, Exempt, Keep, Phase};
use ebbtide_core::settings::{BudgetCause, Mode, NodeBudget, Quota};

use crate::bench::*;
use crate::build::*;
use crate::reapable::*;

fn writes(bench: &Bench) -> usize {
    bench.requests.iter().filter(|(_, request)| request.is_write()).count()
}

#[test]
fn it_neither_scales_nor_touches_anothers_marks() {
    let mut bench = Bench::reaping(4).in_one_pass();
    bench.settings.shrink.enabled = true;
    bench.add_pods(9, &replica("web", 3000));
    bench.edit_node("a-1", |node| node.taints.push(taint(marks::LEAVING_TAINT)));
    bench.edit_node("a-2", |node| node.taints.push(taint(marks::CANDIDATE_TAINT)));
    bench.set_state("a-3", MachineState::Deleting);
    bench.run_to(0);
    assert!(bench.status().pass_is_over);
    bench.run_to(2000);
    assert_eq!((writes(&bench), bench.notices.len()), (0, 0));
}

#[test]
fn the_limit_counts_the_whole_pass_and_no_throttle_follows_the_last_kill() {
    let mut bench = Bench::reaping(20).in_one_pass();
    bench.settings.reap.max_kills = 2;
    ["a-1", "a-2", "a-3"].into_iter().for_each(|node| bench.kill(node));
    bench.run_with_cloud_to(300);
    assert!(!bench.status().pass_is_over);
    bench.run_with_cloud_to(350);
    assert_eq!((bench.deletes(), bench.status().pass_is_over), (vec!["a-1@5".into(), "a-2@310".into()], true));
}

#[test]
fn an_earlier_passs_throttle_ends_it_at_once() {
    let mut bench = Bench::reaping(5).in_one_pass();
    bench.kill("a-1");
    bench.start();
    let at = Timestamp(START.0 - 100_000);
    bench.engine.as_mut().unwrap().recall_reap("b".into(), ReapClass::Unknown, at, at);
    bench.run_to(1);
    assert_eq!((bench.spared("a-1"), bench.status().pass_is_over), (Some(Exempt::Throttled(secs(300))), true));
}

#[test]
fn a_candidate_that_fails_spends_no_kill_unless_its_delete_may_have_landed() {
    for (error, reaped) in [(CloudError::Refused("denied".into()), 2), (unknown(), 1)] {
        let mut bench = Bench::reaping(20).in_one_pass();
        ["a-1", "a-2", "a-3"].into_iter().for_each(|node| bench.kill(node));
        bench.meddle(move |request| match request {
            Request::Cloud(CloudRequest::Remove { step: Step::Commit | Step::Observe, target, .. })
                if target.machine.as_str() == "a-1" =>
            {
                Some(Meddle::Answer(Reply::Step(Err(error.clone()))))
            }
            _ => None,
        });
        bench.run_with_cloud_to(120);
        assert_eq!((bench.reaped().len(), bench.status().pass_is_over), (reaped, true));
    }
}

#[test]
fn what_the_cloud_is_slow_to_do_is_handed_on_and_resumed_from_the_node() {
    let mut bench = Bench::reaping(5).in_one_pass();
    bench.wear("a-1");
    bench.add_pod("web", &replica("web", 100).on("a-1"));
    for (begins_at, phase) in [(0, Phase::Preparing), (600, Phase::Terminating)] {
        bench.now = START + secs(begins_at);
        bench.run_to(begins_at + 170);
        assert!(!bench.status().pass_is_over);
        bench.run_to(begins_at + 220);
        assert_eq!((bench.phases(), bench.status().pass_is_over), (vec![phase], true));
        bench.crash();
        bench.join_all("a");
    }
    bench.unlist("a-1");
    bench.pool("b").reading.hindsight.gone.insert("a-1".into(), Absence::Destroyed);
    bench.run_to(900);
    assert_eq!((bench.resizes().len(), bench.reaped().len(), bench.size()), (1, 1, 5));
    assert_eq!((bench.told("handed_on").len(), bench.undone().len(), bench.nodes.contains_key("a-1")), (2, 0, false));
}

#[test]
fn a_record_with_no_taint_behind_it_is_only_cleared() {
    let mut bench = Bench::reaping(5).in_one_pass();
    bench.wear("a-1");
    bench.run_to(20);
    bench.crash();
    bench.edit_node("a-1", |node| (node.taints, node.cordoned) = (Vec::new(), false));
    bench.run_with_cloud_to(100);
    assert_eq!((bench.reaped().len(), bench.marks("a-1"), bench.note("a-1", marks::STANDBY)), (0, String::new(), None));
}

#[test]
fn bare_pods_and_local_data_are_evicted_and_a_protected_pod_keeps_its_node_open() {
    let mut bench = Bench::reaping(5).in_one_pass().unpaced(2);
    ["a-1", "a-2"].into_iter().for_each(|node| bench.wear(node));
    bench.add_pod("bare", &replica("bare", 100).bare().on("a-1").with(|it| it.policy.local_storage = true));
    bench.add_pod("job", &protected("a-2"));
    bench.run_with_cloud_to(100);
    assert_eq!((bench.reaped(), bench.evictions().len(), bench.marks("a-2")), (vec!["a-1".into()], 1, String::new()));
    assert_eq!(bench.waits_for("a-2"), Some(Keep::Blocked(key("job"), Blocker::Protected)));
}

#[test]
fn not_found_proves_a_machine_gone_only_once_its_node_has_long_been_down() {
    for (absence, down_for, is_cleared) in
        [(Absence::Destroyed, 1, true), (Absence::NotFound, 599, false), (Absence::NotFound, 601, true)]
    {
        let mut bench = Bench::reaping(5).in_one_pass();
        bench.join("a", "ghost", |_| {});
        bench.silence("ghost", down_for);
        bench.pool("b").reading.hindsight.gone.insert("ghost".into(), absence);
        bench.kill("a-1");
        bench.settings.reap.max_kills = 1;
        bench.run_to(0);
        assert_eq!(!bench.nodes.contains_key("ghost"), is_cleared);
        bench.run_with_cloud_to(60);
        assert_eq!(bench.reaped(), ["a-1"], "a ghost spends no kill");
    }
}

#[test]
fn a_machine_that_goes_after_its_reap_was_undone_is_cleared_in_the_same_pass() {
    let mut bench = Bench::reaping(10).in_one_pass().unpaced(2);
    bench.settings.reap.wants_stable_group = false;
    ["a-1", "a-2"].into_iter().for_each(|node| bench.wear(node));
    bench.run_to(2);
    bench.edit_node("a-1", |node| node.taints.retain(|taint| taint.key != WORN));
    bench.run_to(30);
    assert_eq!(bench.undone().len(), 1);
    bench.unlist("a-1");
    bench.silence("a-1", 1);
    bench.pool("a").reading.hindsight.gone.insert("a-1".into(), Absence::Destroyed);
    bench.run_to(60);
    assert!(!bench.nodes.contains_key("a-1"));
}

#[test]
fn a_node_that_may_not_be_deleted_is_left_fenced_with_a_warning() {
    let mut bench = Bench::reaping(5).in_one_pass();
    bench.kill("a-1");
    bench.answer_api(
        |it| matches!(it, ClusterRequest::DeleteNode(_)),
        Reply::Done(Err(ApiError::Forbidden("no".into()))),
    );
    bench.run_with_cloud_to(60);
    assert_eq!((bench.told("node_left").len(), bench.marks("a-1")), (1, DOOMED.into()));
    assert!(bench.status().pass_is_over && bench.phases().is_empty());
}

#[test]
fn an_unjoined_machine_needs_the_tag_and_its_age() {
    let mut bench = Bench::reaping(20).in_one_pass().unpaced(5);
    bench.settings.reap.unjoined = true;
    for (is_tagged, minutes) in [(true, 16), (false, 16), (true, 14)] {
        let machine: MachineId = bench.launch("a", MachineState::Running).as_str().into();
        let reading = &mut bench.pool("a").reading;
        reading.target += 1;
        reading.hindsight.launched.insert(machine.clone(), Timestamp(START.0 - minutes * 60_000));
        reading.hindsight.tagged.extend(is_tagged.then_some(machine));
    }
    bench.run_with_cloud_to(50);
    assert_eq!((bench.reaped(), bench.size()), (vec!["a-21".into()], 23));
}

#[test]
fn machines_in_no_group_are_no_lost_group_and_one_that_works_goes_only_if_karpenter_replaces_it() {
    let mut bench = Bench::reaping(20).in_one_pass().unpaced(5);
    bench.add_nodes("b", 3);
    (bench.pool("b").spec.max, bench.pool("b").reading.hindsight.ungrouped) = (3, true);
    ["b-1", "b-2", "b-3"].into_iter().for_each(|node| bench.kill(node));
    bench.run_to(0);
    assert_eq!((bench.status().brakes.len(), bench.phases().len()), (0, 3));

    let mut bench = Bench::reaping(2).in_one_pass().unpaced(5);
    (bench.pool("a").spec.max, bench.pool("a").reading.hindsight.ungrouped) = (2, true);
    ["a-1", "a-2"].into_iter().for_each(|node| bench.wear(node));
    bench.edit_node("a-2", |node| node.labels.insert(marks::KARPENTER_LABEL, "true"));
    bench.run_to(30);
    assert_eq!((bench.reaped(), bench.spared("a-1")), (vec!["a-2".into()], Some(Exempt::Irreplaceable)));
}

#[test]
fn a_dry_pass_names_every_candidate_and_writes_nothing() {
    let mut bench = Bench::reaping(20).in_one_pass();
    bench.settings.mode = Mode::DryPass;
    ["a-1", "a-2"].into_iter().for_each(|node| bench.kill(node));
    bench.wear("a-3");
    bench.edit_node("a-4", |node| node.annotations.insert(marks::STANDBY_V1, "99"));
    bench.run_to(1);
    assert_eq!((bench.told("would_reap").len(), writes(&bench), bench.status().pass_is_over), (3, 0, true));
}

#[test]
fn a_reap_whose_spare_does_not_come_leaves_its_kill_to_another_group() {
    let mut bench = Bench::reaping(5).in_one_pass();
    bench.settings.reap.wants_stable_group = false;
    bench.add_nodes("b", 2);
    bench.pool("b").spec.max = 2;
    ["a-1", "a-2", "b-1"].into_iter().for_each(|node| bench.wear(node));
    bench.run_to(200);
    assert_eq!((bench.reaped(), bench.resizes()), (vec!["b-1".into()], vec!["a 5->6".into()]));
    bench.run_with_cloud_to(260);
    assert_eq!((bench.reaped().len(), bench.phases(), bench.status().pass_is_over), (1, vec![Phase::Preparing], true));
}

#[test]
fn an_earlier_passs_delete_that_cannot_be_settled_spends_no_kill_of_this_one() {
    let mut bench = Bench::reaping(10).in_one_pass();
    bench.add_nodes("b", 2);
    bench.kill("a-1");
    bench.run_to(6);
    bench.crash();
    bench.break_group("a");
    bench.kill("b-1");
    bench.run_to(200);
    assert_eq!(bench.reaped(), ["a-1", "b-1"]);
}

#[test]
fn it_stays_for_no_throttle_if_a_budget_bars_the_next_reap() {
    let mut bench = Bench::reaping(10).in_one_pass();
    bench.settings.reap.max_kills = 2;
    let (nodes, causes) = (Some(Quota::Count(0)), vec![BudgetCause::Tainted]);
    bench.settings.budgets = vec![NodeBudget { nodes, causes, ..NodeBudget::default() }];
    bench.kill("a-1");
    bench.wear("a-2");
    bench.run_with_cloud_to(60);
    assert_eq!((bench.reaped(), bench.status().pass_is_over), (vec!["a-1".into()], true));
}

#[test]
fn a_delete_that_the_pass_before_has_only_just_sent_is_no_kill_of_this_one() {
    let mut bench = Bench::reaping(10).in_one_pass();
    bench.settings.reap.max_kills = 3;
    bench.kill("a-1");
    bench.run_to(6);
    bench.crash();
    bench.kill("a-2");
    bench.meddle(|it| matches!(it, Request::Cloud(CloudRequest::Remove { .. })).then_some(Meddle::Hold));
    bench.run_to(7);
    bench.stop_meddling();
    bench.release();
    bench.run_with_cloud_to(100);
    assert_eq!((bench.deletes(), bench.status().pass_is_over), (vec!["a-1@5".into()], true));
}

#[test]
fn with_no_states_a_delete_that_the_size_cannot_settle_is_handed_on_fenced() {
    let mut bench = Bench::reaping(10).in_one_pass();
    (bench.capabilities.can_replace, bench.capabilities.lists_states) = (false, false);
    bench.kill("a-1");
    bench.answer_step(Step::Commit, Err(unknown()));
    bench.run_to(6);
    bench.add_nodes("a", 1);
    bench.run_to(200);
    assert_eq!((bench.marks("a-1"), bench.status().pass_is_over), (DOOMED.into(), true));
}
