//! Providers that leave the removal to another controller: what they withhold, tidy, and take by mistake.

use ebbtide_core::model::*;
use ebbtide_core::protocol::*;
use ebbtide_core::reason::{Keep, Undone};

use crate::bench::*;
use crate::build::*;

/// Eleven nodes on a provider that lists no states. All must stay but `a-10`, whose delete is sent at 65 s.
fn with_idle_tenth() -> Bench {
    let mut bench = Bench::new([pool("a", 4).sized(0, 20)]);
    (bench.capabilities.lists_states, bench.capabilities.may_confuse_names) = (false, true);
    bench.add_nodes("a", 11);
    for number in (1..=11).filter(|number| *number != 10) {
        bench.add_pod(&format!("pin-{number}"), &replica("pin", 100).bare().on(&format!("a-{number}")));
    }
    bench
}

fn answer_halt(bench: &mut Bench, removal: &str) {
    bench.instruct(Directive::LiftHalt { removal: removal.into() });
}

#[test]
fn a_decrement_that_takes_a_sibling_halts_its_group_until_a_person_answers() {
    let mut bench = Bench::new([pool("a", 4), pool("b", 4)]);
    bench.add_nodes("a", 3);
    bench.add_nodes("b", 1);
    for node in ["a-1", "a-3", "b-1"] {
        bench.add_pod(node, &replica("pin", 100).bare().on(node));
    }
    bench.run_to(66);
    bench.meddle(|request| {
        let is_asked = matches!(request, Request::Cloud(CloudRequest::Remove { step: Step::Observe, target, .. })
            if target.machine.as_str() == "a-2");
        let report = StepReport { bystander: Some("a-1".into()), ..Default::default() };
        is_asked.then_some(Meddle::Answer(Reply::Step(Ok(report))))
    });
    bench.run_to(80);
    let removal = bench.targets(Step::Commit)[0].id.clone();
    assert!(bench.told("removals_halted")[0].ends_with("run `ebbtide resume --group a`"));

    bench.delete_pod("a-3");
    bench.delete_pod("b-1");
    answer_halt(&mut bench, "an earlier removal");
    // A kubelet can write any annotation of its Node, and read the removal's id there.
    bench.edit_node("a-3", |node| node.annotations.insert("ebbtide.dev/resume-removals", removal.as_str()));
    bench.run_to(400);
    assert_eq!((bench.deletes().len(), bench.kept("a-3")), (2, Some(Keep::GroupHalted)), "only b-1 follows");
    assert_eq!(bench.status().groups.iter().map(|group| group.halted).collect::<Vec<_>>(), [true, false]);

    answer_halt(&mut bench, removal.as_str());
    bench.run_to(500);
    assert_eq!((bench.deletes().len(), bench.told("removals_resumed").len()), (3, 1));
}

#[test]
fn a_halt_outlives_the_process_and_a_long_absence_and_spares_the_sibling() {
    let mut bench = with_idle_tenth();
    bench.run_to(66);
    bench.crash();
    bench.delete_node("a-1");
    bench.run_to(80);
    assert!(bench.told("removals_halted")[0].starts_with("the removal of machine a-10 seems to have hit machine a-1,"));
    bench.unlist("a-10");
    bench.run_to(200);
    bench.crash();
    bench.now = START + secs(5000);
    bench.run_to(7000);
    assert_eq!(bench.deletes(), ["a-10@65"], "a-1 has no Node, and would be taken for one that never joined");
    assert!(bench.status().groups[0].halted);
}

#[test]
fn only_a_lookalike_that_runs_on_without_its_node_raises_the_alarm() {
    type Change = fn(&mut Bench);
    let harmless: [(Change, Change); 4] = [
        (|_| {}, |bench| bench.delete_node("a-2")),
        (|bench| bench.capabilities.may_confuse_names = false, |bench| bench.delete_node("a-1")),
        (|bench| bench.edit_node("a-1", |node| node.conditions.ready = false), |bench| bench.delete_node("a-1")),
        (
            |_| {},
            |bench| {
                bench.unlist("a-1");
                bench.run_to(80);
                bench.delete_node("a-1");
                bench.set_state("a-1", MachineState::Running);
            },
        ),
    ];
    for (before, after) in harmless {
        let mut bench = with_idle_tenth();
        before(&mut bench);
        bench.run_to(66);
        after(&mut bench);
        bench.run_to(120);
        assert_eq!((bench.deletes().len(), bench.told("removals_halted").len()), (1, 0));
    }
}

#[test]
fn a_machine_that_the_provider_keeps_stays_and_the_reason_is_told() {
    for (begins_at, undone) in [(5, 0), (62, 1)] {
        let mut bench = Bench::with_idle_node();
        bench.add_pod("load", &replica("load", 3500).on("a-1"));
        bench.run_to(begins_at);
        bench.pool("a").reading.kept =
            [("a-1".into(), "it is busy".into()), ("a-2".into(), "it is paused".into())].into();
        bench.run_to(200);
        let keep = Keep::Provider("it is paused".into());
        assert_eq!((bench.deletes().len(), bench.undone()), (0, vec![Undone::Needed(keep.clone()); undone]));
        assert_eq!(bench.kept("a-2"), Some(keep));
        assert_eq!(bench.told("removals_wait"), ["a machine of group a stays: it is paused"]);
        bench.pool("a").reading.kept.clear();
        bench.run_to(300);
        assert_eq!(bench.deletes().len(), 1);
    }
}

#[test]
fn a_stale_mark_that_the_provider_clears_is_told() {
    let mut bench = Bench::with_idle_node();
    bench.answer_step(Step::Prepare, Ok(StepReport { tidied: vec!["priority 1 on a-1".into()], ..Default::default() }));
    bench.run_to(66);
    assert_eq!(bench.told("stale_mark_cleared"), ["cleared a stale mark in group a: priority 1 on a-1"]);
}

#[test]
fn a_node_under_an_upgrade_lock_stays() {
    let mut bench = Bench::with_idle_node();
    bench.edit_node("a-2", |node| node.labels.insert(marks::UPGRADE_LOCK, ""));
    bench.run_to(200);
    let keep = Keep::Provider("it has the label claudie.io/upgrade-lock".into());
    assert_eq!((bench.deletes().len(), bench.kept("a-2")), (0, Some(keep)));
}

#[test]
fn as_many_as_sixteen_lookalikes_are_watched() {
    let mut bench = Bench::new([pool("a", 4).sized(0, 200)]);
    (bench.capabilities.may_confuse_names, bench.settings.shrink.enabled) = (true, false);
    bench.add_nodes("a", 105);
    bench.ask_to_remove("a-1", false);
    bench.run_to(8);
    bench.delete_node("a-105");
    bench.run_to(20);
    assert_eq!(bench.told("removals_halted").len(), 1);
}
