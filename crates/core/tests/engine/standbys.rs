//! The machine that was added for a reap which is undone.

use ebbtide_core::model::*;
use ebbtide_core::protocol::*;
use ebbtide_core::reason::{Exempt, Undone};

use crate::bench::*;
use crate::build::*;

/// Where a standby is remembered.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Home {
    Ledger,
    Note,
    NoteOfVersion1,
}

const HOMES: [Home; 3] = [Home::Ledger, Home::Note, Home::NoteOfVersion1];
/// When [`with_standby`] returns.
const THEN: u64 = 100;

/// Group `a` has ten nodes, and `a-11`, which came for a reap of `a-1` that a brake undid. A new process starts next.
fn with_standby(home: Home) -> Bench {
    let mut bench = Bench::reaping(10).unpaced(1);
    bench.settings.write_ledger = home == Home::Ledger;
    bench.wear("a-1");
    bench.run_to(20);
    let others = ["a-5", "a-6", "a-7", "a-8"];
    others.into_iter().for_each(|node| bench.silence(node, 1));
    bench.run_to(40);
    bench.edit_node("a-1", |node| node.taints.clear());
    others.into_iter().for_each(|node| bench.heal(node));
    bench.run_with_cloud_to(THEN);
    assert_eq!((bench.size(), bench.note("a-1", marks::STANDBY).is_some()), (11, home != Home::Ledger));
    bench.crash();
    if home == Home::NoteOfVersion1 {
        bench.edit_node("a-1", |node| node.annotations = [(marks::STANDBY_V1, "11")].into_iter().collect());
    }
    bench.requests.clear();
    bench.notices.clear();
    bench
}

fn has_note(bench: &Bench) -> bool {
    [marks::STANDBY, marks::STANDBY_V1].iter().any(|key| bench.note("a-1", key).is_some())
}

#[test]
fn a_standby_serves_one_reap_though_the_group_has_grown() {
    for home in HOMES {
        let mut bench = with_standby(home);
        bench.add_nodes("a", 1);
        ["a-2", "a-3"].into_iter().for_each(|node| bench.wear(node));
        bench.run_with_cloud_to(THEN + 300);
        let seen = (bench.reaped().len(), bench.resizes(), bench.size(), has_note(&bench));
        assert_eq!(seen, (2, vec!["a 11->12".into()], 11, false), "{home:?}");
    }
}

#[test]
fn it_serves_a_dead_node_too() {
    for home in HOMES {
        let mut bench = with_standby(home);
        bench.kill("a-1");
        bench.run_with_cloud_to(THEN + 100);
        assert_eq!((bench.reaped(), bench.size()), (vec!["a-1".into()], 10), "{home:?}");
    }
}

#[test]
fn it_serves_nothing_once_something_else_has_made_the_group_smaller() {
    for home in HOMES {
        let mut bench = with_standby(home);
        bench.delete_node("a-9");
        bench.unlist("a-9");
        bench.pool("a").reading.target = 10;
        bench.wear("a-2");
        bench.run_with_cloud_to(THEN + 100);
        assert_eq!((bench.resizes(), bench.size(), has_note(&bench)), (vec!["a 10->11".into()], 10, false), "{home:?}");
    }
}

#[test]
fn no_pod_is_evicted_towards_one_that_is_sick_however_old_it_is() {
    for (home, wait) in HOMES.into_iter().flat_map(|home| [(home, 0), (home, 7200)]) {
        let mut bench = with_standby(home);
        bench.run_to(THEN + wait);
        bench.edit_node("a-11", |node| node.cordoned = true);
        bench.wear("a-1");
        bench.run_to(THEN + wait + 200);
        assert_eq!((bench.marks("a-1"), bench.deletes().len()), (DRAINING.into(), 0), "{home:?}");
        assert_eq!(bench.resizes().len(), usize::from(wait > 0), "a young one may yet mend");
    }
}

#[test]
fn its_note_outlasts_a_removal_that_is_undone() {
    let mut bench = with_standby(Home::Note);
    bench.edit_node("a-2", |node| node.taints.push(taint(marks::LEAVING_TAINT)));
    bench.run_to(THEN + 100);
    assert_eq!((bench.undone().len(), has_note(&bench)), (1, true));
}

#[test]
fn its_note_stays_until_the_reap_that_takes_it_is_on_record() {
    let mut bench = with_standby(Home::Note);
    bench.wear("a-2");
    bench.run_to(THEN + 1);
    bench.meddle(|request| match request {
        Request::Cluster(ClusterRequest::UpdateNode { node, .. }) if node.name.as_str() == "a-2" => Some(Meddle::Hold),
        _ => None,
    });
    bench.run_to(THEN + 25);
    assert_eq!((bench.phases().len(), has_note(&bench)), (1, true));
}

#[test]
fn a_note_alone_removes_no_node() {
    let mut bench = with_standby(Home::Note);
    bench.run_with_cloud_to(THEN + 3000);
    assert_eq!(bench.deletes(), NONE);
}

#[test]
fn the_ledger_remembers_one_whose_old_machine_never_had_a_node() {
    let mut bench = Bench::reaping(5);
    (bench.settings.reap.unjoined, bench.settings.reap.unjoined_age) = (true, secs(60));
    (bench.capabilities.can_replace, bench.pool("a").spec.min, bench.pool("a").reading.target) = (false, 6, 6);
    bench.launch("a", MachineState::Running);
    bench.answer_step(Step::Commit, Err(CloudError::Refused("denied".into())));
    bench.run_with_cloud_to(100);
    bench.stop_meddling();
    bench.crash();
    bench.run_with_cloud_to(800);
    assert_eq!((bench.undone().len(), bench.resizes(), bench.size()), (1, vec!["a 6->7".into()], 6));
}

#[test]
fn two_reaps_that_are_undone_together_leave_two() {
    let mut bench = Bench::reaping(10).unpaced(2);
    (bench.pool("a").spec.max, bench.settings.reap.wants_stable_group) = (20, false);
    ["a-1", "a-2"].into_iter().for_each(|node| bench.wear(node));
    bench.run_to(60);
    let others = ["a-5", "a-6", "a-7", "a-8"];
    others.into_iter().for_each(|node| bench.silence(node, 1));
    bench.run_to(80);
    assert_eq!((bench.undone().len(), bench.size()), (2, 12));
    others.into_iter().for_each(|node| bench.heal(node));
    bench.run_with_cloud_to(400);
    assert_eq!((bench.reaped().len(), bench.resizes().len(), bench.size()), (2, 2, 10));
}

#[test]
fn a_group_whose_new_node_was_unfit_pauses_before_the_next_try() {
    let mut bench = Bench::reaping(10).unpaced(1);
    ["a-1", "a-2"].into_iter().for_each(|node| bench.wear(node));
    bench.run_to(20);
    let name = bench.launch("a", MachineState::Running);
    bench.join("a", &name, |node| node.cordoned = true);
    bench.run_to(1850);
    assert_eq!((bench.undone(), bench.spared("a-2")), (vec![Undone::NoReplacement], Some(Exempt::GroupFailing)));
    bench.run_to(2050);
    assert_eq!(bench.spared("a-2"), None);
}

#[test]
fn a_machine_that_is_still_to_come_for_a_node_that_recovered_serves_the_next_reap() {
    let mut bench = Bench::reaping(5).unpaced(1);
    bench.settings.reap.wants_stable_group = false;
    ["a-1", "a-2"].into_iter().for_each(|node| bench.wear(node));
    bench.run_to(20);
    bench.edit_node("a-1", |node| node.taints.retain(|taint| taint.key != crate::reapable::WORN));
    bench.run_to(60);
    bench.run_with_cloud_to(200);
    assert_eq!((bench.reaped(), bench.resizes().len(), bench.size()), (vec!["a-2".into()], 1, 5));
}

#[test]
fn the_replacement_of_a_standby_is_a_standby() {
    let mut bench = with_standby(Home::Ledger);
    bench.wear("a-11");
    bench.run_with_cloud_to(THEN + 100);
    bench.wear("a-2");
    bench.run_with_cloud_to(THEN + 200);
    assert_eq!((bench.reaped().len(), bench.resizes().len(), bench.size()), (2, 1, 10));
}

#[test]
fn its_note_goes_once_the_reap_that_takes_it_is_on_record() {
    let mut bench = with_standby(Home::Note);
    bench.slow_pods = true;
    bench.add_pod("web", &replica("web", 100).on("a-2"));
    bench.wear("a-2");
    bench.run_to(THEN + 30);
    assert_eq!((bench.marks("a-2"), has_note(&bench)), (DRAINING.into(), false));
}

#[test]
fn a_single_pass_stays_for_one_try_at_clearing_a_spent_note() {
    for (is_answered, has_ended) in [(false, false), (true, true)] {
        let mut bench = with_standby(Home::Note).in_one_pass();
        bench.delete_node("a-11");
        bench.unlist("a-11");
        bench.pool("a").reading.target = 10;
        let refusal = || Meddle::Answer(Reply::Node(Err(ApiError::Forbidden("no".into()))));
        bench.meddle(move |request| {
            let is_write = matches!(request, Request::Cluster(ClusterRequest::UpdateNode { .. }));
            is_write.then(|| if is_answered { refusal() } else { Meddle::Hold })
        });
        bench.run_to(THEN + 60);
        assert_eq!(bench.status().pass_is_over, has_ended);
    }
}

#[test]
fn a_reap_waits_for_two_minutes_to_see_whether_a_scale_down_uses_it_up() {
    for is_called_off in [true, false] {
        let mut bench = with_standby(Home::Ledger);
        bench.slow_pods = true;
        bench.add_pod("web", &replica("web", 100).on("a-3"));
        bench.ask_to_remove("a-3", false);
        bench.run_to(THEN + 10);
        bench.wear("a-2");
        bench.run_to(THEN + 100);
        assert_eq!((bench.resizes().len(), bench.reaped().len()), (0, 0));
        is_called_off.then(|| bench.withdraw_all());
        bench.run_with_cloud_to(THEN + 200);
        assert_eq!((bench.resizes().len(), bench.reaped()), (usize::from(!is_called_off), vec!["a-2".into()]));
    }
}

/// At 20 s a machine has been asked for in place of `a-1`, which is worn, and a second reap may begin.
fn with_one_reap_waiting() -> Bench {
    let mut bench = Bench::reaping(10).unpaced(2);
    (bench.capabilities.can_replace, bench.settings.reap.wants_stable_group) = (false, false);
    bench.wear("a-1");
    bench.run_to(20);
    bench
}

#[test]
fn a_reap_whose_own_launch_has_been_sent_leaves_it_to_the_next() {
    for condemn in [Bench::wear, Bench::kill] {
        let mut bench = with_one_reap_waiting();
        bench.hold(is_any_resize);
        condemn(&mut bench, "a-2");
        bench.run_to(45);
        bench.pool("a").reading.members.retain(|_, state| *state != MachineState::Deleting);
        bench.run_to(60);
        bench.mend("a-1");
        bench.run_to(75);
        bench.release();
        bench.run_with_cloud_to(200);
        bench.wear("a-3");
        bench.run_with_cloud_to(300);
        assert_eq!((bench.reaped().len(), bench.resizes().len(), bench.size()), (2, 2, 10));
    }
}

#[test]
fn it_takes_the_place_of_a_refill_that_is_only_being_written_down() {
    let mut bench = with_one_reap_waiting();
    bench.kill("a-2");
    bench.run_to(45);
    bench.unlist("a-2");
    bench.hold(is_ledger_write);
    bench.run_to(52);
    bench.mend("a-1");
    bench.run_to(54);
    bench.release();
    bench.run_with_cloud_to(100);
    assert_eq!((bench.reaped(), bench.resizes().len(), bench.size()), (vec!["a-2".into()], 1, 10));
}

#[test]
fn an_old_one_that_a_scale_down_has_spared_serves_a_reap_whose_launch_is_put_off() {
    let mut bench = with_standby(Home::Ledger);
    bench.run_to(2000);
    bench.slow_pods = true;
    bench.add_pod("web", &replica("web", 100).on("a-3"));
    bench.ask_to_remove("a-3", false);
    bench.run_to(2010);
    bench.wear("a-2");
    bench.answer_resizes(CloudError::Busy("later".into()));
    bench.run_to(2200);
    bench.withdraw_all();
    bench.run_to(2260);
    assert_eq!((bench.reaped(), bench.size()), (vec!["a-2".into()], 10));
}

#[test]
fn a_reap_that_took_it_goes_on_though_the_ledger_has_missed_that() {
    let mut bench = with_standby(Home::Ledger);
    let earlier = bench.ledger.text.clone().unwrap();
    bench.slow_pods = true;
    bench.add_pod("web", &replica("web", 100).on("a-2"));
    bench.wear("a-2");
    bench.run_to(THEN + 30);
    bench.crash();
    bench.write_ledger(earlier);
    bench.delete_pod("web");
    bench.run_to(THEN + 60);
    assert_eq!((bench.reaped(), bench.undone(), bench.size()), (vec!["a-2".into()], vec![], 10));
}

#[test]
fn a_note_that_lands_after_its_machine_has_been_used_serves_no_second_reap() {
    let mut bench = Bench::reaping(10).unpaced(2);
    (bench.settings.write_ledger, bench.settings.reap.wants_stable_group) = (false, false);
    bench.wear("a-1");
    bench.run_to(20);
    bench.meddle(|request| match request {
        Request::Cluster(ClusterRequest::UpdateNode { node, .. }) if node.name.as_str() == "a-1" => Some(Meddle::Hold),
        _ => None,
    });
    bench.mend("a-1");
    bench.wear("a-2");
    bench.run_to(40);
    bench.run_with_cloud_to(120);
    bench.add_nodes("a", 1);
    bench.run_to(140);
    bench.release();
    bench.wear("a-3");
    bench.run_with_cloud_to(240);
    assert_eq!((bench.reaped().len(), bench.size()), (2, 11));
}

#[test]
fn no_note_is_cleared_while_its_group_cannot_be_read() {
    let mut bench = Bench::reaping(3);
    bench.run_to(5);
    bench.break_group("a");
    bench.run_to(15);
    bench.edit_node("a-1", |node| node.annotations.insert(marks::STANDBY, "garbled"));
    bench.run_to(60);
    assert!(has_note(&bench));
    bench.stop_meddling();
    bench.run_to(90);
    assert!(!has_note(&bench));
}

#[test]
fn a_single_pass_does_not_stay_for_a_second_try_at_clearing_a_note() {
    let mut bench = Bench::reaping(3).in_one_pass();
    bench.edit_node("a-1", |node| node.annotations.insert(marks::STANDBY, "garbled"));
    let mut first = Some(Meddle::Answer(Reply::Node(Err(ApiError::Forbidden("no".into())))));
    bench.meddle(move |request| is_node_write(request).then(|| first.take().unwrap_or(Meddle::Hold)));
    bench.run_to(60);
    assert!(bench.status().pass_is_over);
}
