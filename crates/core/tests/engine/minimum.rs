//! The minimum is one of machines, whatever size was asked for.

use ebbtide_core::model::*;
use ebbtide_core::reason::{Exempt, Keep, Undone};

use crate::bench::*;
use crate::build::*;

/// Three machines and a minimum of three, in a group that is asked for six and cannot be asked for fewer.
fn out_of_stock(mut bench: Bench) -> Bench {
    bench.capabilities.cancels_safely = false;
    let pool = bench.pool("a");
    (pool.spec.min, pool.spec.max, pool.reading.target) = (3, 6, 6);
    bench
}

#[test]
fn neither_scale_down_nor_a_request_counts_capacity_that_has_not_come() {
    for never_joins in [false, true] {
        let mut bench = Bench::new([pool("a", 4)]);
        bench.add_nodes("a", 3);
        let mut bench = out_of_stock(bench);
        never_joins.then(|| bench.launch("a", MachineState::Running));
        bench.ask_to_remove("a-1", false);
        bench.run_to(600);
        assert_eq!((bench.deletes(), bench.kept("a-2")), (vec![], Some(Keep::GroupMinimum)));
    }
}

#[test]
fn a_machine_that_is_lost_during_a_removal_is_not_counted_either() {
    for (lost_at, evictions) in [(62, 0), (66, 1)] {
        let mut bench = crate::draining::with_thin_node();
        bench.add_nodes("a", 1);
        bench.add_pod("pin-3", &replica("pin", 100).bare().on("a-3"));
        (bench.pool("a").spec.min, bench.slow_pods) = (2, true);
        bench.run_to(lost_at - 3);
        bench.unlist("a-3");
        bench.run_to(lost_at);
        bench.delete_node("a-3");
        bench.run_to(lost_at + 10);
        bench.delete_pod("web");
        bench.run_to(200);
        let outcome = (bench.evictions().len(), bench.deletes(), bench.undone());
        assert_eq!(outcome, (evictions, vec![], vec![Undone::Needed(Keep::GroupMinimum)]));
    }
}

#[test]
fn a_working_node_is_not_reaped_from_a_group_that_is_full_only_of_what_never_came() {
    let mut bench = out_of_stock(Bench::reaping(3));
    bench.wear("a-2");
    bench.run_to(4000);
    assert_eq!((bench.reaped(), bench.spared("a-2")), (vec![], Some(Exempt::GroupFailing)));
}

#[test]
fn a_ready_node_that_a_listing_leaves_out_counts_only_if_that_listing_is_short_of_the_size() {
    for is_replaced in [false, true] {
        let mut bench = Bench::with_idle_node();
        bench.add_nodes("a", 1);
        bench.add_pod("other-pin", &replica("pin", 100).bare().on("a-3"));
        bench.pool("a").spec.min = 2;
        bench.run_to(62);
        bench.unlist("a-3");
        is_replaced.then(|| bench.launch("a", MachineState::Creating));
        bench.run_to(80);
        assert_eq!(bench.deletes().len(), usize::from(!is_replaced));
    }
}
