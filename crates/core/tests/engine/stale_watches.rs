//! Watches that miss an instruction, or stay broken.

use ebbtide_core::model::*;
use ebbtide_core::protocol::*;
use ebbtide_core::reason::{Keep, Undone};

use crate::bench::*;
use crate::build::*;

#[test]
fn an_instruction_that_the_watch_missed_stops_the_delete() {
    let instructions: [fn(&mut Bench); 2] = [|it| it.pause(None, true), |it| it.cancel("a-2")];
    for instruct in instructions {
        let mut bench = Bench::with_idle_node();
        bench.meddle(|request| is_step(request, Step::Prepare).then_some(Meddle::Hold));
        bench.run_to(66);
        bench.unseen(instruct);
        bench.release();
        bench.run_to(300);
        assert_eq!((bench.deletes().len(), bench.undone().len(), bench.marks("a-2")), (0, 1, String::new()));
    }
}

#[test]
fn a_pause_that_the_watch_missed_stops_the_first_eviction() {
    let mut bench = Bench::with_idle_node();
    bench.add_pod("web", &replica("web", 100).on("a-2"));
    bench.run_to(64);
    bench.unseen(|it| it.pause(None, true));
    bench.run_to(300);
    assert_eq!((bench.evictions().len(), bench.undone()), (0, vec![Undone::Needed(Keep::Paused)]));
}

#[test]
fn a_pause_that_the_watch_missed_keeps_a_machine_with_no_node() {
    let mut bench = Bench::with_idle_node();
    bench.settings.group_defaults.max_provision_time = secs(30);
    bench.delete_node("a-2");
    bench.run_to(20);
    bench.unseen(|it| it.pause(None, true));
    bench.run_to(300);
    assert_eq!((bench.deletes().len(), bench.undone()), (0, vec![Undone::Needed(Keep::Paused)]));
}

#[test]
fn a_pause_that_the_watch_missed_keeps_the_node_of_a_ghost() {
    let mut bench = crate::reap_ghosts::haunted();
    bench.run_to(25);
    bench.unseen(|it| it.pause(None, true));
    bench.run_to(300);
    assert_eq!(bench.nodes.contains_key("a-2").then(|| bench.marks("a-2")), Some(String::new()));
}

#[test]
fn a_pause_that_the_watch_missed_keeps_a_size_from_being_lowered() {
    for is_paused in [false, true] {
        let mut bench = Bench::new([pool("a", 4)]);
        bench.settings.group_defaults.max_provision_time = secs(30);
        bench.pool("a").reading.target = 1;
        bench.run_to(20);
        if is_paused {
            bench.unseen(|it| it.pause(None, false));
        }
        bench.run_to(300);
        assert_eq!(bench.resizes().is_empty(), is_paused);
    }
}

#[test]
fn a_verdict_that_was_withdrawn_unseen_deletes_no_node() {
    let mut bench = crate::controls::unknowable();
    bench.rule("a-2", Ruling::Gone);
    bench.run_to(160);
    bench.unseen(Bench::withdraw_all);
    bench.kill("a-2");
    bench.run_to(200);
    assert_eq!((bench.nodes.contains_key("a-2"), bench.told("resolved").len()), (true, 0));
}

#[test]
fn a_watch_that_stays_broken_holds_only_what_depends_on_its_kind() {
    for (kind, deletes) in [
        (Kind::CsiStorageCapacity, &["a-2", "a-3"][..]),
        (Kind::StatefulSet, &["a-2", "a-3"]),
        (Kind::Control, &["a-2", "a-3"]),
        (Kind::PodDisruptionBudget, &["a-2"]),
        (Kind::ReplicaSet, &["a-2"]),
    ] {
        let mut bench = Bench::with_idle_node();
        bench.pools.insert("b".into(), pool("b", 16));
        bench.add_nodes("a", 1);
        bench.add_pod("web", &replica("web", 100).on("a-3"));
        bench.run_to(5);
        bench.observe(kind, Change::Lost);
        bench.run_to(200);
        assert_eq!(bench.reaped(), deletes, "{kind:?}");
        assert_eq!((bench.evictions().len(), bench.undone().len()), (deletes.len() - 1, 0), "{kind:?}");
        assert!(!bench.overview().troubles.is_empty(), "{kind:?}");

        bench.add_pods(1, &replica("big", 16_000));
        bench.run_to(210);
        assert_eq!(bench.resizes(), ["b 0->1"], "{kind:?}");

        bench.observe(kind, Change::Synced);
        bench.run_to(700);
        assert!(bench.reaped().contains(&"a-3".into()), "{kind:?}");
    }
}
