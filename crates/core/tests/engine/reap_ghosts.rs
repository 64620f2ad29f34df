//! Nodes whose machine has gone by itself.

use ebbtide_core::model::*;
use ebbtide_core::protocol::*;
use ebbtide_core::reason::{Exempt, Undone};
use ebbtide_core::settings::ReapSettings;

use crate::bench::*;
use crate::reapable::*;

/// On a provider whose listings are all there is to go by.
pub fn haunted() -> Bench {
    let mut bench = Bench::reaping(4);
    bench.capabilities = Capabilities { leaves_no_marks: true, ..Capabilities::default() };
    bench.settings.reap = ReapSettings { ghost: true, ..ReapSettings::default() };
    bench.run_to(5);
    bench.unlist("a-2");
    bench.pool("a").reading.target -= 1;
    bench.silence("a-2", 0);
    bench
}

fn is_cleared(bench: &Bench) -> bool {
    !bench.nodes.contains_key("a-2")
}

#[test]
fn its_node_goes_within_a_minute_and_no_machine_is_touched() {
    let mut bench = haunted();
    bench.run_to(25);
    assert_eq!(bench.marks("a-2"), "", "one window has not passed");
    bench.run_to(45);
    assert!(is_cleared(&bench));
    assert_eq!((bench.deletes().len(), bench.resizes().len(), bench.nodes.len(), bench.phases()), (0, 0, 3, vec![]));
}

#[test]
fn short_of_proof_it_is_never_written() {
    type Doubt = fn(&mut Bench);
    let doubts: [Doubt; 8] = [
        |bench| bench.heal("a-2"),
        |bench| bench.break_group("a"),
        |bench| bench.pool("a").reading.target += 1,
        |bench| (bench.unlist("a-3"), bench.pool("a").reading.target -= 1).0,
        |bench| bench.answer_step(Step::Observe, Ok(StepReport { exists: Some(true), ..Default::default() })),
        |bench| bench.answer_step(Step::Observe, Err(unknown())),
        |bench| bench.edit_node("a-2", |node| node.labels.insert(DISABLED, "true")),
        |bench| bench.join("a", "twin", |node| node.machine = Some("a-2".into())),
    ];
    for (number, doubt) in doubts.into_iter().enumerate() {
        let mut bench = haunted();
        doubt(&mut bench);
        let before = bench.nodes["a-2"].revision;
        bench.run_to(600);
        assert_eq!(bench.nodes.get("a-2").map(|node| node.revision), Some(before), "doubt {number}");
    }
}

#[test]
fn where_machines_can_leave_a_group_only_the_clouds_word_proves_it() {
    let mut bench = haunted();
    bench.crash();
    bench.capabilities.lists_all = true;
    bench.run_to(300);
    assert_eq!(bench.spared("a-2"), Some(Exempt::NotProvenGone));
    bench.answer_step(Step::Observe, Ok(StepReport { exists: Some(false), ..Default::default() }));
    bench.run_to(335);
    assert!(is_cleared(&bench));
}

#[test]
fn the_ledger_remembers_who_was_a_member_and_nothing_else_makes_a_node_ours() {
    for keeps_ledger in [true, false] {
        let mut bench = haunted();
        bench.crash();
        bench.settings.write_ledger = keeps_ledger;
        bench.run_to(200);
        assert_eq!(is_cleared(&bench), keeps_ledger);
    }
}

#[test]
fn a_node_that_only_a_stale_watch_shows_as_down_stays() {
    let mut bench = haunted();
    bench.serial += 1;
    let node = bench.nodes.get_mut("a-2").unwrap();
    (node.conditions.ready, node.revision) = (true, Revision(bench.serial));
    bench.run_to(200);
    assert_eq!((bench.undone(), bench.marks("a-2")), (vec![Undone::Recovered], String::new()));
}

#[test]
fn it_waits_for_neither_the_brake_nor_the_kill_limit() {
    let mut bench = haunted();
    bench.add_nodes("b", 6);
    (1..=6).for_each(|number| bench.kill(&format!("b-{number}")));
    bench.run_to(60);
    assert!(is_cleared(&bench) && !bench.status().brakes.is_empty() && !bench.status().healthy);
}

#[test]
fn a_class_that_its_label_turns_off_does_not_clear_it() {
    for is_labelled in [false, true] {
        let mut bench = haunted();
        bench.crash();
        bench.settings.reap = ReapSettings { unknown: true, ..ReapSettings::default() };
        let label = "governor.keikoproj.io/reap-unknown-disabled";
        bench.edit_node("a-2", |node| node.labels.insert(label, is_labelled.to_string()));
        bench.run_to(700);
        assert_eq!(is_cleared(&bench), !is_labelled);
    }
}

#[test]
fn a_ghost_has_no_receipt_to_clear() {
    let mut bench = Bench::reaping(3);
    bench.run_to(5);
    bench.kill("a-1");
    bench.unlist("a-1");
    bench.answer_step(Step::Observe, Ok(StepReport { exists: Some(false), ..StepReport::default() }));
    bench.run_to(60);
    assert_eq!((bench.told("removed").len(), bench.steps(Step::Finish).len()), (1, 0));
}
