//! A record that another process writes while this one acts.

use ebbtide_core::model::*;
use ebbtide_core::protocol::*;
use ebbtide_core::reason::{Phase, Undone};

use crate::bench::*;

/// At 33 s, `a-2` gets the record that a leader has at that second, while no write of the ledger returns.
fn with_record_as_of(second: u64) -> Bench {
    let mut other = Bench::with_idle_node();
    other.serial += 100;
    other.meddle(|request| is_step(request, Step::Commit).then_some(Meddle::Hold));
    other.run_to(second);
    let record = other.note("a-2", marks::REMOVAL_RECORD).unwrap();

    let mut bench = Bench::with_idle_node();
    bench.settings.shrink.enabled = false;
    bench.run_to(33);
    bench.meddle(|it| matches!(it, Request::Cluster(ClusterRequest::WriteLedger { .. })).then_some(Meddle::Hold));
    bench.edit_node("a-2", |node| node.annotations.insert(marks::REMOVAL_RECORD, record));
    bench.run_to(35);
    bench
}

#[test]
fn it_waits_until_the_ledger_has_shown_that_this_process_still_leads() {
    let mut bench = with_record_as_of(62);
    assert_eq!(bench.phases(), []);
    bench.release();
    bench.run_to(36);
    assert_eq!(bench.undone(), [Undone::Unvouched]);
}

#[test]
fn it_does_not_if_it_tells_of_a_delete() {
    let bench = with_record_as_of(66);
    assert_eq!((bench.phases(), bench.marks("a-2")), (vec![Phase::Sending], DOOMED.into()));
}
