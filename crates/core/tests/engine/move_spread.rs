//! A move leaves no replicas that prefer to be apart on one node or in one zone.

use ebbtide_core::model::*;

use crate::bench::*;
use crate::build::*;
use crate::movable::*;

/// One replica on each of three nodes in three zones. A `big` node would hold them all for less.
fn spread_out(topology_key: &str, big_price: f64) -> Bench {
    let zonal = ["a", "b", "c"].map(|zone| priced(zone, 2, 0.2).in_zone(zone));
    let mut bench = consolidating(zonal.into_iter().chain([priced("big", 8, big_price).in_zone("a")]));
    for zone in ["a", "b", "c"] {
        bench.add_nodes(zone, 1);
        let web = replica("web", 1500).on(&format!("{zone}-1"));
        bench.add_pod(zone, &web.with(|it| it.needs.apart.push(it.term(topology_key))));
    }
    bench
}

#[test]
fn replicas_are_gathered_only_if_the_flag_waives_their_preference() {
    for topology_key in [marks::HOSTNAME_LABEL, ZONE] {
        assert_eq!(spread_out(topology_key, 0.4).found(), NONE);
        let mut bench = spread_out(topology_key, 0.4);
        bench.settings.moves.ignores_preferences = true;
        assert_eq!(bench.found().len(), 1);
    }
}

#[test]
fn a_move_may_leave_them_on_fewer_nodes_while_those_are_several() {
    let found = spread_out(marks::HOSTNAME_LABEL, 0.3).found();
    assert!(found.len() == 1 && found[0].matches("-1").count() == 2, "{found:?}");
}
