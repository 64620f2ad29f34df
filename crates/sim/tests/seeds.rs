//! Random runs hold every guarantee, reach every case, and replay exactly.

use ebbtide_sim::{Coverage, Detail, Outcome, Scenario, play};

/// Every change of phase in the removal path's design.
const TRANSITIONS: [&str; 11] = [
    "preparing -> draining",
    "preparing -> restoring",
    "draining -> sending",
    "draining -> terminating",
    "draining -> restoring",
    "sending -> terminating",
    "sending -> restoring",
    "terminating -> cleaning",
    "terminating -> restoring",
    "cleaning -> removed",
    "restoring -> restored",
];

/// Every class of the reaper, and all that can hold a removal back.
const REAPING: &str = "reapGhost, reapUnready, reapUnknown, reapUnjoined, reapCondition, reapFlappy, reapTainted, reapOld, \
    cluster brake, zone brake, group brake, replacement brake, closed window, spent budget";

#[test]
fn a_thousand_seeds_pass_and_reach_every_fault_and_transition() {
    let mut coverage = Coverage::default();
    for seed in 0..1000 {
        let report = play(Scenario::random(seed), seed, Detail::Silent);
        assert_eq!(report.outcome, Outcome::Passed, "replay with: ebbtide simulate --random --seed {seed}");
        coverage.add(report.coverage);
    }
    let missed: Vec<_> = coverage.faults.iter().filter(|(_, count)| **count == 0).collect();
    assert!(missed.is_empty(), "these faults never struck: {missed:?}");
    let missed: Vec<_> = TRANSITIONS.iter().filter(|name| !coverage.transitions.contains_key(**name)).collect();
    assert!(missed.is_empty(), "these transitions were never reached: {missed:?}");
    let missed: Vec<_> = REAPING.split(", ").filter(|name| !coverage.reaping.contains_key(*name)).collect();
    assert!(missed.is_empty(), "these cases of reaping were never reached: {missed:?}");
}

/// In these, a rebuild takes longer than its timeout, and idle nodes hold copies of the same volumes.
#[test]
fn slow_rebuilds_do_not_keep_idle_nodes_for_ever() {
    for seed in [8978, 23628, 30751, 36591] {
        let report = play(Scenario::random_storm(seed).without_people(), seed, Detail::Silent);
        assert!(!report.about.contains("it reaps"), "seed {seed} has lost its meaning");
        assert_eq!(report.outcome, Outcome::Passed, "seed {seed}");
    }
}

/// In these, reaps of one group overlap, lose their Node, get a spare that never joins, or fail in pass after pass.
#[test]
fn overlapping_and_failing_reaps_keep_their_groups_size() {
    for seed in [1079, 2781, 3751, 4768, 5130, 5338, 5357, 5714, 7878, 10093, 11266, 14748, 19161, 22924, 28392] {
        let report = play(Scenario::random_storm(seed).without_people(), seed, Detail::Silent);
        assert!(report.about.contains("it reaps"), "seed {seed} has lost its meaning");
        assert_eq!(report.outcome, Outcome::Passed, "seed {seed}");
    }
}

/// The Node is cut off, its delete is swallowed, and then listings leave its machine out.
#[test]
fn a_living_machine_that_is_silent_and_unlisted_keeps_its_node() {
    assert_eq!(play(Scenario::random_storm(74255), 74255, Detail::Silent).outcome, Outcome::Passed);
}

#[test]
fn a_seed_replays_call_for_call() {
    let run = |scenario, seed| play(Scenario::random(scenario), seed, Detail::Calls);
    for seed in 0..20 {
        assert!(run(seed, seed) == run(seed, seed), "seed {seed} ran differently the second time");
    }
    assert!(run(1, 1).timeline != run(1, 2).timeline);
}

#[test]
fn watching_a_run_does_not_change_it() {
    for seed in 0..20 {
        let summary = |detail| play(Scenario::random(seed), seed, detail).summary;
        assert_eq!(summary(Detail::Silent), summary(Detail::Calls));
    }
}

#[test]
fn with_consolidation_seeds_pass_and_reach_every_kind_of_move() {
    let mut coverage = Coverage::default();
    for seed in 0..500 {
        let report = play(Scenario::random_with_moves(seed), seed, Detail::Silent);
        assert_eq!(
            report.outcome,
            Outcome::Passed,
            "replay with: ebbtide simulate --random --consolidate --seed {seed}"
        );
        coverage.add(report.coverage);
    }
    let cases =
        "one to none, one to one, one to several, several to one, higher priority, notDelivered, needed, removalUndone";
    let missed: Vec<_> = cases.split(", ").filter(|case| !coverage.moves.keys().any(|it| it.ends_with(case))).collect();
    assert!(missed.is_empty(), "these cases of moves were never reached: {missed:?}");
}

#[test]
fn hardships_that_meet_leave_nothing_behind() {
    let stories = [
        ("a reap in flight is found in a ledger that is read late", &[206, 6451, 6458][..]),
        ("a webhook keeps the taints of a node that a single pass restores", &[6337, 7458, 11731]),
        ("a webhook drops the taint, and the answer or the leader is lost", &[1355, 5172]),
        ("a drain is undone while its evictions are unanswered", &[8996, 10924]),
        ("a mass failure strikes a group that cannot be read", &[3621, 13181]),
        ("an old node of a redefined group returns to service or to its listing", &[3151, 8524]),
        ("rival leaders rewrite one record", &[1513]),
    ];
    for (story, seed) in stories.into_iter().flat_map(|(story, seeds)| seeds.iter().map(move |seed| (story, *seed))) {
        assert_eq!(play(Scenario::random(seed), seed, Detail::Silent).outcome, Outcome::Passed, "{story}: seed {seed}");
    }
}
