//! Purchases for pods whose spread depends on which domains have nodes.

use ebbtide_core::model::*;

use crate::bench::*;
use crate::build::*;
use crate::growth::{buys, zones};

fn spread_web() -> Replica {
    replica("web", 3000).spread_over(ZONE)
}

#[test]
fn zones_with_no_node_yet_get_their_share_if_their_nodes_are_the_same_size() {
    for (cores, bought) in [(4, &["a 0->10", "b 0->10"][..]), (5, &["a 0->20"])] {
        let bench = Bench::new([pool("a", 4).in_zone("a"), pool("b", cores).in_zone("b")]);
        assert_eq!(buys(bench, &[(20, spread_web())]), bought);
    }
}

#[test]
fn a_zone_that_another_pod_opens_is_counted_from_the_start() {
    let bench = Bench::new([pool("a", 4).in_zone("a"), pool("b", 5).in_zone("b")]);
    let pinned = replica("db", 2000).with(|it| it.needs.node_selector = Selector::of([(ZONE, "b")]));
    assert_eq!(buys(bench, &[(20, spread_web()), (1, pinned)]), ["a 0->10", "b 0->10"]);
}

#[test]
fn a_host_that_the_pod_cannot_use_still_counts_against_its_spread() {
    let reserved = pool("t", 4).in_zone("t").shaped(|shape| shape.taints.push(taint("reserved")));
    let other = replica("other", 500).with(|it| {
        it.needs.node_selector = Selector::of([(ZONE, "t")]);
        it.needs.tolerations.push(Toleration::default());
    });
    let web = replica("web", 1000).spread_over(marks::HOSTNAME_LABEL);
    assert_eq!(buys(Bench::new([pool("a", 4), reserved]), &[(12, web), (1, other)]), ["a 0->12", "t 0->1"]);
}

#[test]
fn trying_a_failed_zone_again_buys_nothing_elsewhere_until_it_delivers() {
    let mut bench = zones(&["a", "b"]);
    bench.settings.shrink.enabled = false;
    bench.pool("a").spec.max = 1;
    bench.add_pods(7, &spread_web());
    bench.add_pod("first", &spread_web());
    bench.run_to(5);
    bench.join_all("b");
    bench.add_pod("first", &spread_web().on("b-2"));
    bench.pool("a").spec.max = 100;
    bench.pool("b").spec.max = 2;
    bench.run_to(25);
    bench.pool("a").reading.launch_error = Some(LaunchError { code: "SoldOut".into(), message: "none".into() });
    bench.run_to(60);
    (bench.pool("a").reading.launch_error, bench.pool("b").spec.max) = (None, 100);
    let before = bench.resizes().len();
    bench.run_to(400);
    assert_eq!(bench.resizes()[before..], ["a 1->3"]);
    bench.join_all("a");
    bench.run_to(430);
    assert_eq!((bench.pool("a").reading.target, bench.pool("b").reading.target), (5, 5));
}
