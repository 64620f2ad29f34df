//! Plans that take long, and a process that was stopped.

use ebbtide_core::protocol::*;

use crate::bench::*;
use crate::build::*;

#[test]
fn orders_and_deletes_go_out_however_long_a_plan_takes() {
    for seconds in [6, 12, 70] {
        let mut bench = Bench::with_idle_node();
        bench.pools.insert("b".into(), pool("b", 16));
        bench.add_pods(1, &replica("web", 16_000));
        bench.plan_time = secs(seconds);
        bench.run_to(2 * seconds + 2);
        assert_eq!(bench.pool("b").reading.target, 1, "{seconds} s");
        bench.run_to(100 + 8 * seconds);
        assert_eq!(bench.size(), 1, "{seconds} s");
    }
}

#[test]
fn a_leader_that_wakes_from_a_stall_writes_only_its_ledger_until_that_shows_that_it_still_leads() {
    for is_deposed in [false, true] {
        let mut bench = Bench::with_idle_node();
        bench.add_pod("web", &replica("web", 100).on("a-2"));
        bench.run_to(62);
        if is_deposed {
            let text = bench.ledger.text.clone().unwrap().replace(r#""holder":"run"#, r#""holder":"successor"#);
            bench.write_ledger(text);
        }
        bench.now = START + secs(100);
        bench.requests.clear();
        bench.run_to(110);
        let is_ledgers = |it: &Request| matches!(it, Request::Cluster(ClusterRequest::WriteLedger { .. }));
        let first = bench.requests.iter().find(|(_, it)| it.is_write() && !is_ledgers(it)).map(|(second, _)| *second);
        assert_eq!((bench.deposed, first), (is_deposed, (!is_deposed).then_some(103)));
    }
}

#[test]
fn slow_plans_for_growth_do_not_put_off_the_scan_for_ever() {
    let mut bench = Bench::with_idle_node();
    bench.plan_time = secs(6);
    for round in 0..60 {
        bench.add_pod(&format!("huge-{round}"), &replica("huge", 900_000));
        bench.run_to(bench.now.since(START).as_secs() + 2);
    }
    assert_eq!(bench.size(), 1);
}

#[test]
fn a_step_that_takes_minutes_is_a_stall() {
    let mut bench = Bench::with_idle_node();
    bench.run_to(30);
    bench.now = START + secs(630);
    bench.engine.as_mut().unwrap().worked_until(bench.now);
    let is_fence = |(_, it): &&(u64, Request)| matches!(it, Request::Cluster(ClusterRequest::UpdateNode { .. }));
    bench.requests.clear();
    bench.run_to(632);
    assert_eq!(bench.requests.iter().find(is_fence).map(|(second, _)| *second), None);
    bench.run_to(700);
    assert_eq!(bench.size(), 1);
}
