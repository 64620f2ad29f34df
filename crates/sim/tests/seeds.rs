//! Random runs hold every guarantee, reach every case, and replay exactly.

use ebbtide_sim::{Coverage, Detail, Guarantee, Outcome, Scenario, play};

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

#[test]
fn a_saved_run_plays_as_its_seed_does() {
    for seed in 0..185 {
        let kinds = [
            Scenario::random_with_moves,
            Scenario::random,
            Scenario::random_with_changes,
            Scenario::random_with_pools,
            Scenario::random_with_batches,
        ];
        let scenario = kinds[seed as usize % kinds.len()](seed);
        let saved =
            Scenario::parse("saved.yaml", &scenario.export(seed)).unwrap_or_else(|it| panic!("seed {seed}: {it}"));
        assert!(play(saved, 0, Detail::Full).timeline == play(scenario, seed, Detail::Full).timeline, "seed {seed}");
    }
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
fn with_node_pools_seeds_pass_and_launch_by_token() {
    let mut launches = 0;
    for seed in 0..400 {
        let report = play(Scenario::random_with_pools(seed), seed, Detail::Silent);
        assert_eq!(report.outcome, Outcome::Passed, "replay with: ebbtide simulate --random --pools --seed {seed}");
        launches += report.summary.checks.get(&Guarantee::G9).unwrap_or(&0);
    }
    assert!(launches > 400, "only {launches} calls launched machines");
}

#[test]
fn with_drift_interruptions_and_surges_seeds_pass() {
    let mut coverage = Coverage::default();
    for seed in 0..400 {
        let report = play(Scenario::random_with_changes(seed), seed, Detail::Silent);
        assert_eq!(report.outcome, Outcome::Passed, "replay with: ebbtide simulate --random --changes --seed {seed}");
        coverage.add(report.coverage);
    }
    for class in ["reapDrifted", "reapRebalance", "reapMaintenance"] {
        assert!(coverage.reaping.contains_key(class), "{class} was never reached");
    }
}

#[test]
fn with_requests_gangs_spare_room_and_quotas_seeds_pass() {
    let mut coverage = Coverage::default();
    for seed in 0..600 {
        let report = play(Scenario::random_with_batches(seed), seed, Detail::Silent);
        assert_eq!(report.outcome, Outcome::Passed, "replay with: ebbtide simulate --random --batches --seed {seed}");
        coverage.add(report.coverage);
    }
    let cases = "bought for a batch, bought spare room, provisioned a request, refused by a quota, refused otherwise, \
        gave back for a gang, gave back for a request";
    let missed: Vec<_> = cases.split(", ").filter(|case| !coverage.reservations.contains_key(case)).collect();
    assert!(missed.is_empty(), "these cases of reservations were never reached: {missed:?}");
}
