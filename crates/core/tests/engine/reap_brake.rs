//! The mass-failure brake.

use ebbtide_core::model::*;
use ebbtide_core::protocol::Step;
use ebbtide_core::reason::{Brake, Exempt, Undone};
use ebbtide_core::settings::ConditionRule;

use crate::bench::*;
use crate::build::*;

fn names(count: u32) -> impl Iterator<Item = String> {
    (1..=count).map(|number| format!("a-{number}"))
}

#[test]
fn it_takes_more_than_a_fifth_of_the_nodes_and_more_than_three() {
    for (total, dead, is_on) in [(5, 3, false), (20, 4, false), (19, 4, true), (25, 5, false), (24, 5, true)] {
        let mut bench = Bench::reaping(total).unpaced(10);
        names(dead).for_each(|node| bench.kill(&node));
        bench.run_to(60);
        let brake = Brake::Cluster { unhealthy: dead, total };
        assert_eq!(bench.status().brakes, Vec::from_iter(is_on.then_some(brake)));
        assert_eq!((bench.reaped().is_empty(), bench.told("brake_on").len()), (is_on, usize::from(is_on)));
    }
}

#[test]
fn dead_nodes_outside_every_group_put_no_brake_on() {
    let mut bench = Bench::reaping(5).unpaced(10);
    (1..=4).for_each(|at| bench.add_dead_stranger(&format!("edge-{at}")));
    bench.kill("a-1");
    bench.run_to(60);
    assert_eq!((bench.status().brakes.len(), bench.reaped()), (0, vec!["a-1".into()]));
}

#[test]
fn a_partition_kills_nothing_and_reaping_goes_on_once_it_heals() {
    let mut bench = Bench::reaping(10).unpaced(10);
    names(8).for_each(|node| bench.kill(&node));
    bench.run_with_cloud_to(3000);
    assert_eq!(bench.told("removal_began"), NONE);
    names(7).for_each(|node| bench.heal(&node));
    bench.run_with_cloud_to(3100);
    assert_eq!((bench.reaped(), bench.told("brake_off").len()), (vec!["a-8".into()], 1));
}

#[test]
fn a_lost_zone_or_group_stops_reaping_there_alone() {
    for (is_zone, size) in [(true, 3), (false, 3), (true, 2), (false, 2)] {
        let mut bench = Bench::reaping(30).unpaced(10);
        bench.add_nodes("b", if is_zone { 5 } else { size });
        for node in (1..=size).map(|number| format!("b-{number}")) {
            bench.edit_node(&node, |node| node.labels.insert(if is_zone { ZONE } else { "rack" }, "east"));
            bench.kill(&node);
        }
        bench.kill("a-1");
        bench.run_to(60);
        let brake = if is_zone { Brake::Zone("east".into()) } else { Brake::Group("b".into()) };
        let expected = if size == 3 { (1, Some(Exempt::Braked(brake))) } else { (3, None) };
        assert_eq!((bench.reaped().len(), bench.spared("b-1")), expected);
    }
}

#[test]
fn a_failure_that_spreads_after_the_decision_stops_the_delete() {
    let mut bench = Bench::reaping(10);
    bench.kill("a-10");
    bench.meddle(|request| is_step(request, Step::Prepare).then_some(Meddle::Hold));
    bench.run_to(6);
    names(3).for_each(|node| bench.silence(&node, 0));
    bench.release();
    bench.run_to(7);
    let why = Undone::from(Exempt::Braked(Brake::Cluster { unhealthy: 4, total: 10 }));
    assert_eq!((bench.reaped().len(), bench.undone(), bench.marks("a-10")), (0, vec![why], String::new()));
}

#[test]
fn a_condition_on_many_nodes_is_a_mass_failure_and_a_taint_or_a_burst_is_not() {
    let mut bench = Bench::reaping(10);
    bench.settings.reap.conditions = vec![ConditionRule { name: "Bad".into(), status: "True".into(), after: secs(0) }];
    names(5).for_each(|node| bench.wear(&node));
    bench.pool("b").reading.target = 9;
    bench.join_all("b");
    for node in (1..=9).map(|number| format!("b-{number}")) {
        bench.edit_node(&node, |node| node.conditions = Conditions { since: START, ..Conditions::default() });
    }
    bench.run_to(1);
    assert_eq!(bench.status().brakes, []);
    let bad = Condition { name: "Bad".into(), status: "True".into(), since: START };
    names(4).for_each(|node| bench.edit_node(&node, |node| node.reported.push(bad.clone())));
    bench.run_to(11);
    assert_eq!(bench.status().brakes, [Brake::Cluster { unhealthy: 4, total: 19 }]);
}

#[test]
fn a_spot_reclaim_neither_counts_nor_waits() {
    let mut bench = Bench::reaping(10);
    bench.run_to(5);
    for node in names(7) {
        bench.unlist(&node);
        bench.kill(&node);
    }
    bench.pool("a").reading.target = 3;
    bench.kill("a-8");
    bench.run_to(60);
    assert_eq!((bench.status().brakes.len(), bench.reaped()), (0, vec!["a-8".into()]));
}

#[test]
fn a_listing_that_omits_a_ready_node_excuses_no_dead_one() {
    let mut bench = Bench::reaping(10);
    bench.capabilities.lists_all = false;
    bench.run_to(5);
    names(5).for_each(|node| bench.unlist(&node));
    names(4).for_each(|node| bench.kill(&node));
    bench.run_to(30);
    assert_eq!(bench.status().brakes, [Brake::Cluster { unhealthy: 4, total: 10 }]);
}

#[test]
fn a_listing_that_falls_short_of_the_size_lifts_no_brake() {
    for (size, is_on) in [(10, true), (7, false)] {
        let mut bench = Bench::reaping(10);
        bench.capabilities.lists_all = false;
        bench.run_to(5);
        names(3).for_each(|node| bench.unlist(&node));
        names(5).for_each(|node| bench.kill(&node));
        bench.pool("a").reading.target = size;
        bench.run_to(30);
        assert_eq!((bench.status().brakes.len(), bench.reaped().is_empty()), (usize::from(is_on), is_on));
    }
}

#[test]
fn a_sick_replacement_stops_its_group_for_an_hour() {
    let mut bench = Bench::reaping(10).unpaced(1);
    bench.add_nodes("b", 5);
    bench.kill("a-1");
    bench.run_with_cloud_to(15);
    bench.silence("a-11", 0);
    bench.run_with_cloud_to(700);
    bench.kill("a-2");
    bench.kill("b-1");
    bench.crash();
    bench.run_with_cloud_to(3600);
    assert_eq!(bench.reaped(), ["a-1", "b-1"]);
    assert_eq!(bench.spared("a-11"), Some(Exempt::Braked(Brake::SickReplacement("a".into()))));
    bench.run_with_cloud_to(3625);
    assert_eq!(bench.reaped().len(), 3);
}

#[test]
fn a_replacement_that_never_joins_stops_it_too() {
    let mut bench = Bench::reaping(10).unpaced(1);
    bench.kill("a-1");
    bench.run_to(10);
    bench.unlist("a-1");
    bench.run_to(1000);
    bench.kill("a-2");
    bench.run_to(1100);
    assert_eq!(bench.spared("a-2"), Some(Exempt::Braked(Brake::SickReplacement("a".into()))));
}

#[test]
fn young_nodes_that_were_ready_or_failed_before_they_registered_are_not_booting() {
    for was_seen_ready in [true, false] {
        let mut bench = Bench::reaping(6);
        bench.pool("a").reading.target = 10;
        bench.join_all("a");
        if was_seen_ready {
            bench.run_to(20);
        }
        let since = if was_seen_ready { bench.now } else { Timestamp(START.0 - 300_000) };
        for node in names(10).skip(6) {
            bench.edit_node(&node, |node| node.conditions = Conditions { since, ..Conditions::default() });
        }
        bench.kill("a-1");
        bench.run_to(60);
        assert_eq!(bench.status().brakes, [Brake::Cluster { unhealthy: 5, total: 10 }], "{was_seen_ready}");
    }
}

#[test]
fn no_brake_is_reported_while_nothing_is_reaped() {
    let mut bench = Bench::reaping(6);
    bench.settings.reap = Default::default();
    ["a-1", "a-2", "a-3", "a-4"].into_iter().for_each(|node| bench.kill(node));
    bench.run_to(30);
    assert_eq!(bench.status().brakes, []);
}
