//! Every history of a small world holds every guarantee: two replicas, one group, and one node that goes.

use ebbtide_sim::{Bounds, Scenario, explore};

const BOUNDS: [Bounds; 3] = [
    // Any one outcome of any one call.
    Bounds { crashes: 1, failures: 1, total: 1, at_reads: true },
    // Two crashes, at any two calls.
    Bounds { crashes: 2, failures: 0, total: 2, at_reads: true },
    // Any two outcomes or crashes, at any two writes.
    Bounds { crashes: 2, failures: 2, total: 2, at_reads: false },
];

/// Two crashes and any outcome of a third write. It takes minutes even in a release build.
const DEEP: Bounds = Bounds { crashes: 2, failures: 1, total: 3, at_reads: false };

const LISTS_STATES: &str = "states: promised";
const LISTS_NONE: &str = "states: hidden";
const MARKS: &str = "removal: mark-then-decrement";

/// One of two nodes is drained, with an eviction, and removed.
const SCALE_DOWN: &str = "
settings: {scale-down-unneeded-time: 0s, scale-down-delay-after-failure: 10s, max-bulk-soft-taint-count: 0,
  unremovable-node-recheck-timeout: 10s}
groups: [{name: a, nodes: 2}]
workloads: [{name: busy, cpu: 3, start-on: [a-1]}, {name: web, start-on: [a-2], stop-time: 1s}]";

/// A faulty node gets a replacement, and is then drained and removed.
const REPLACEMENT: &str = "
settings: {scale-down-enabled: false, scale-down-delay-after-failure: 10s, reap-tainted: example.com/faulty,
  reconsider-unreapable-after: 1, initial-node-group-backoff-duration: 10s}
groups: [{name: a, nodes: 1, min: 1}]
workloads: [{name: web, stop-time: 1s}]
timeline: [{do: declare-faulty, node: a-1}]";

fn check(world: &str, cloud: &str, all_bounds: &[Bounds]) {
    let text = format!(
        "version: 1\nreplicas: 2\ncloud: {{{cloud}, repeats-cut-again: true, boot-time: 5s, delete-time: 8s}}{world}"
    );
    let scenario = Scenario::parse("small world", &text).expect("the scenario is valid");
    for bounds in all_bounds.iter().copied() {
        let exploration = explore(scenario.clone(), bounds);
        println!("{cloud}, {bounds:?}: {} histories", exploration.histories);
        assert_eq!(exploration.failure, None);
        assert!(exploration.histories > 100, "only {} histories were played", exploration.histories);
        for end in ["restoring -> restored", "cleaning -> removed"] {
            assert!(exploration.coverage.transitions.contains_key(end), "no history reached {end}");
        }
    }
}

#[test]
fn a_cloud_that_lists_states_survives_every_history() {
    check(SCALE_DOWN, LISTS_STATES, &BOUNDS);
}

#[test]
fn a_cloud_that_lists_no_states_survives_every_history() {
    check(SCALE_DOWN, LISTS_NONE, &BOUNDS);
}

#[test]
fn a_cloud_that_marks_then_decrements_survives_every_history() {
    check(SCALE_DOWN, MARKS, &BOUNDS);
}

#[test]
fn a_replacement_survives_any_one_event_on_every_cloud() {
    [LISTS_STATES, LISTS_NONE, MARKS].into_iter().for_each(|cloud| check(REPLACEMENT, cloud, &BOUNDS[..1]));
}

#[test]
#[ignore = "too slow for CI"]
fn a_replacement_survives_any_two_events_on_every_cloud() {
    [LISTS_STATES, LISTS_NONE, MARKS].into_iter().for_each(|cloud| check(REPLACEMENT, cloud, &BOUNDS[1..]));
}

#[test]
#[ignore = "too slow for CI"]
fn every_cloud_survives_two_crashes_and_a_failure() {
    [LISTS_STATES, LISTS_NONE, MARKS].into_iter().for_each(|cloud| check(SCALE_DOWN, cloud, &[DEEP]));
}
