//! Purchases that hold however the scheduler fills them.

use ebbtide_core::model::*;
use ebbtide_core::settings::Expander;

use crate::bench::*;
use crate::build::*;
use crate::growth::buys;

/// Twelve nodes of 4 cores hold these only if each gets one pod of each kind.
fn pairs() -> [(u32, Replica); 2] {
    [(12, replica("small", 1000)), (12, replica("large", 3000))]
}

fn cores(bench: &Bench) -> i64 {
    bench.pools.values().map(|pool| i64::from(pool.reading.target) * pool.shape.capacity.cpu_millis / 1000).sum()
}

#[test]
fn a_packing_that_needs_luck_gets_spare_nodes_if_they_cost_less_than_a_second_boot() {
    let mut bench = Bench::new([pool("a", 4).sized(0, 50)]);
    bench.add_pods(4, &replica("small", 1000));
    bench.add_pods(38, &replica("large", 2000));
    bench.run_to(60);
    assert_eq!(bench.resizes(), ["a 0->21"]);
    assert_eq!(buys(Bench::new([pool("a", 4).sized(0, 50)]), &pairs()), ["a 0->15"]);
}

#[test]
fn spare_nodes_add_at_most_three_tenths() {
    let pods = [(3, replica("small", 1000)), (3, replica("large", 3000))];
    assert_eq!(buys(Bench::new([pool("a", 4)]), &pods), ["a 0->3"]);
}

#[test]
fn the_order_in_which_pods_were_refused_decides_whether_they_need_spares() {
    for (apps, nodes) in
        [([("large", 3000), ("small", 1000)], "a 0->12"), ([("small", 1000), ("large", 3000)], "a 0->15")]
    {
        let (mut bench, mut revisions) = (Bench::new([pool("a", 4).sized(0, 50)]), 1..);
        for (app, millis) in apps {
            for revision in revisions.by_ref().take(12) {
                bench.add_pods(1, &replica(app, millis).with(|it| it.pod.refusal = Revision(revision)));
            }
        }
        assert_eq!(buys(bench, &[]), [nodes]);
    }
}

#[test]
fn pods_that_can_run_anywhere_get_nodes_that_the_others_can_use_too() {
    let ssd = pool("ssd", 4).shaped(|shape| shape.labels.insert("disk", "ssd"));
    let mut bench = Bench::new([pool("any", 4), ssd]);
    let needs_ssd = Selector::of([(Text::from("disk"), Text::from("ssd"))]);
    let db = replica("db", 2000).with(|it| it.needs.node_selector = needs_ssd);
    bench.pool("any").details.hourly_price = Some(1.0);
    bench.pool("ssd").details.hourly_price = Some(1.1);
    bench.settings.grow.expanders = vec![Expander::Price];
    assert_eq!(buys(bench, &[(8, replica("web", 2000)), (8, db)]), ["ssd 0->8"]);
}

#[test]
fn spare_nodes_stay_within_the_maximum() {
    let pods = [(4, replica("small", 1000)), (38, replica("large", 2000))];
    assert_eq!(buys(Bench::new([pool("a", 4).sized(0, 20)]), &pods), ["a 0->20"]);
}

#[test]
fn alike_pods_get_no_spare_node() {
    assert_eq!(buys(Bench::new([pool("a", 4).sized(0, 50)]), &[(48, replica("web", 1000))]), ["a 0->12"]);
}

#[test]
fn large_nodes_are_preferred_to_small_ones_with_spares_unless_the_expander_is_not_about_cost() {
    let pools = || [pool("large", 25).sized(0, 50), pool("small", 4).sized(0, 50)];
    assert_eq!(buys(Bench::new(pools()), &pairs()), ["large 0->2"]);
    let mut bench = Bench::new(pools());
    bench.settings.grow.expanders = vec![Expander::Priority, Expander::LeastWaste];
    let rules = PriorityRules::from([(10, vec!["small".into()]), (1, vec!["large".into()])]);
    bench.put(Kind::PriorityConfig, key("priorities"), Object::PriorityConfig(rules));
    assert!(buys(bench, &pairs()).iter().all(|resize| resize.starts_with("small")));
}

#[test]
fn a_later_plan_keeps_the_packing_of_pods_that_spread_and_pods_that_do_not() {
    let sizes = ["a", "b", "c"]
        .into_iter()
        .flat_map(|zone| [4, 16].map(|cores| pool(&format!("{zone}{cores}"), cores).in_zone(zone).sized(0, 50)));
    let spread = |app, millis| replica(app, millis).spread_over(marks::ZONE_LABEL);
    let pods =
        [(20, replica("large", 3000)), (30, spread("web", 1000)), (15, spread("api", 500)), (9, replica("small", 700))];
    assert!(!buys(Bench::new(sizes), &pods).is_empty());
}

#[test]
fn pods_that_trickle_in_get_larger_nodes_as_they_go_on() {
    let mut bench = Bench::new([1, 4, 16].map(|cores| pool(&format!("c{cores}"), cores).sized(0, 50)));
    for second in 1..=40 {
        bench.add_pod(&format!("web-{second}"), &replica("web", 600));
        bench.run_to(second);
    }
    let nodes: u32 = bench.pools.values().map(|pool| pool.reading.target).sum();
    assert!(nodes <= 20 && (24..40).contains(&cores(&bench)), "{:?}", bench.resizes());
}

#[test]
fn a_trickle_of_other_pods_makes_no_node_larger() {
    let own = |pool: Pool| pool.shaped(|shape| shape.taints.push(taint("own"))).sized(0, 50);
    let mut bench = Bench::new([pool("ci", 1).sized(0, 50), own(pool("snug", 4)), own(pool("vast", 32))]);
    for second in 1..=30 {
        bench.add_pod(&format!("ci-{second}"), &replica("ci", 1000));
        bench.run_to(second);
    }
    bench.add_pods(1, &replica("db", 3000).tolerating_everything());
    bench.run_to(32);
    assert_eq!(["snug", "vast"].map(|id| bench.pool(id).reading.target), [1, 0]);
}

#[test]
fn a_spare_comes_from_no_group_of_lower_priority_and_is_priced_as_the_others_are() {
    let pods = [(4, replica("small", 1000)), (38, replica("large", 2000))];
    let mut bench = Bench::new([pool("high", 40).sized(0, 50), pool("low", 4).sized(0, 50)]);
    bench.settings.grow.expanders = vec![Expander::Priority, Expander::LeastWaste];
    let rules = vec![(10, vec!["high".into()]), (1, vec!["low".into()])];
    bench.put(Kind::PriorityConfig, key("priorities"), Object::PriorityConfig(rules));
    assert_eq!(buys(bench, &pods), ["high 0->2"]);

    let mut bench = Bench::new([pool("dear", 25), pool("spot", 4).sized(0, 50), pool("unpriced", 1)]);
    bench.settings.grow.expanders = vec![Expander::Price];
    bench.pool("dear").details.hourly_price = Some(2.0);
    bench.pool("spot").details.hourly_price = Some(0.05);
    assert_eq!(buys(bench, &pairs()), ["spot 0->15"]);
}

#[test]
fn a_revised_purchase_keeps_like_groups_level() {
    let mut bench = Bench::new(["a", "b", "c"].map(|zone| pool(zone, 4).in_zone(zone)));
    for (zone, price) in [("a", 1.0), ("b", 1.025), ("c", 1.05)] {
        bench.pool(zone).details.hourly_price = Some(price);
    }
    (bench.settings.grow.expanders, bench.settings.grow.balance) = (vec![Expander::Price], true);
    assert_eq!(buys(bench, &pairs()), ["a 0->5", "b 0->5", "c 0->5"]);
}
