//! What a person's word that a machine lives does to its group's size.

use ebbtide_core::model::*;
use ebbtide_core::reason::{GrowCause, Undone};

use crate::bench::*;
use crate::build::*;
use crate::settling::listing_states;

/// The delete of `a-2` was accepted at 65 s, and the machine is listed as running ever since.
fn ruled_alive(edit: fn(&mut Bench)) -> Bench {
    let mut bench = listing_states(false);
    bench.capabilities.delete_is_final = true;
    bench.run_to(100);
    edit(&mut bench);
    bench.run_to(1000);
    bench.rule("a-2", Ruling::Alive);
    bench.run_to(1020);
    assert_eq!(bench.undone(), [Undone::RuledAlive]);
    bench
}

#[test]
fn the_size_is_put_back_for_a_machine_that_has_no_place() {
    assert_eq!(ruled_alive(|_| {}).growth_causes(), [GrowCause::Survivor]);
}

#[test]
fn it_is_not_if_another_machine_has_left_its_place() {
    let bench = ruled_alive(|it| {
        it.delete_pod("pin");
        it.delete_node("a-1");
        it.unlist("a-1");
    });
    assert_eq!(bench.resizes(), NONE);
}

#[test]
fn it_is_not_if_the_size_is_as_it_was_before_the_delete() {
    let bench = ruled_alive(|it| {
        it.add_nodes("a", 1);
        it.add_pod("other-pin", &replica("pin", 100).bare().on("a-3"));
    });
    assert_eq!(bench.resizes(), NONE);
}

#[test]
fn it_is_not_for_a_delete_that_only_a_record_tells_of() {
    let mut bench = listing_states(false);
    bench.run_to(100);
    crate::recovery::lose_ledger(&mut bench);
    bench.run_to(1200);
    bench.rule("a-2", Ruling::Alive);
    bench.run_to(1220);
    assert_eq!((bench.undone(), bench.resizes()), (vec![Undone::RuledAlive], vec![]));
}

#[test]
fn a_reap_in_another_group_goes_on() {
    let bench = ruled_alive(|it| {
        it.settings.reap = Bench::reaping(0).settings.reap;
        it.settings.reap.wants_stable_group = false;
        it.pools.insert("b".into(), pool("b", 4));
        it.add_nodes("b", 1);
        it.add_pod("web", &replica("web", 3000).on("b-1"));
        it.crash();
        it.run_to(900);
        it.wear("b-1");
    });
    assert_eq!(bench.resizes(), ["b 1->2", "a 1->2"]);
}

#[test]
fn the_wait_for_a_machine_that_has_not_joined_does_not_start_again() {
    let mut bench = listing_states(false);
    (bench.capabilities.delete_is_final, bench.settings.group_defaults.max_provision_time) = (true, secs(1200));
    bench.pool("a").reading.target += 1;
    bench.launch("a", MachineState::Running);
    bench.run_to(1000);
    bench.rule("a-2", Ruling::Alive);
    bench.run_to(1250);
    assert_eq!(bench.growth_causes(), [GrowCause::Survivor]);
    assert!(bench.told("growth_failed")[0].contains("a-3 did not join"));
}
