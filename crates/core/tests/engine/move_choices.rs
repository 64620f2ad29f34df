//! Which moves are found, and by which prices.

use ebbtide_core::model::*;
use ebbtide_core::settings::{Expander, MinSaving};

use crate::bench::*;
use crate::build::*;
use crate::movable::*;

const NONE: [&str; 0] = [];

fn found(pools: impl IntoIterator<Item = Pool>, id: &str, nodes: &[&[i64]]) -> Vec<String> {
    let mut bench = consolidating(pools);
    fill(&mut bench, id, nodes);
    bench.found()
}

#[test]
fn moves_have_every_shape() {
    assert_eq!(oversized().found(), ["replace node large-1 with 1 of group small: saves 0.70 an hour (88%)"]);
    assert_eq!(
        found([priced("a", 4, 0.2)], "a", &[&[2100], &[1900, 200], &[2100]]),
        ["remove node a-2: saves 0.20 an hour (100%)"],
        "every node is too well used for scale-down"
    );
    assert_eq!(
        found([priced("a", 16, 0.8), priced("b", 8, 0.4), priced("c", 2, 0.1)], "a", &[&[8000, 2000]]),
        ["replace node a-1 with 1 of group b and 1 of group c: saves 0.30 an hour (38%)"]
    );
    assert_eq!(
        found([priced("a", 4, 0.2), priced("b", 6, 0.3)], "a", &[&[3000], &[3000]]),
        ["replace nodes a-1, a-2 with 1 of group b: saves 0.10 an hour (25%)"]
    );
}

#[test]
fn the_most_saving_for_each_eviction_comes_first() {
    let pools = [priced("a", 4, 0.4), priced("b", 4, 0.2).sized(0, 2)];
    let moves = found(pools, "a", &[&[1000, 1000, 1000, 1000], &[4000], &[2000, 2000]]);
    let nodes = Vec::from_iter(moves.iter().map(|it| it.split(" with").next().unwrap()));
    assert_eq!(nodes, ["replace node a-2", "replace node a-3"], "and the third would pass the maximum");
}

#[test]
fn a_move_must_save_the_minimum() {
    let count = |least: &str, price| {
        let mut bench = consolidating([priced("a", 4, 1.0), priced("b", 4, price)]);
        bench.settings.moves.min_saving = least.parse::<MinSaving>().unwrap();
        fill(&mut bench, "a", &[&[4000]]);
        bench.found().len()
    };
    assert_eq!([count("10", 0.9), count("10", 0.901), count("0", 0.999), count("0", 1.0)], [1, 0, 1, 0]);
    assert_eq!([count("0.25/h", 0.75), count("0.25/h", 0.76)], [1, 0]);
}

#[test]
fn with_no_prices_a_notional_cost_is_used_and_never_shown_as_money() {
    let unpriced = |least: &str| {
        let mut bench = consolidating([pool("large", 16), pool("small", 2), pool("gpu", 1).with_gpus(1)]);
        bench.settings.moves.min_saving = least.parse().unwrap();
        fill(&mut bench, "large", &[&[1000]]);
        bench.run_to(1);
        bench
    };
    let [it] = &unpriced("10").moves()[..] else { panic!("one move was expected") };
    assert_eq!((it.effect.as_str(), it.hourly_saving), ("saves 87% in cores, memory and GPUs", None));
    assert_eq!(it.purchases, [("small".into(), 1)].into());
    let mut by_amount = unpriced("0.01/h");
    assert_eq!((by_amount.moves().len(), by_amount.told("saving_needs_prices").len()), (0, 1));
}

#[test]
fn each_group_has_the_price_of_its_most_particular_source_or_is_left_out() {
    let typed = |id: &str, quoted| {
        let mut pool = pool(id, 4).shaped(|shape| shape.labels.insert(marks::INSTANCE_TYPE_LABEL, "m5"));
        pool.details.hourly_price = quoted;
        pool
    };
    let spot = |pool: Pool| pool.shaped(|shape| shape.labels.insert("eks.amazonaws.com/capacityType", "SPOT"));
    let mut pools = [
        typed("listed", Some(9.0)),
        typed("listed-10", Some(9.0)),
        typed("mixed", Some(9.0)),
        typed("mixed-tagged", None),
        pool("nothing", 4),
        pool("quoted", 4),
        spot(typed("spot", None)),
    ];
    (pools[0].details.declared_price, pools[3].details.declared_price) = (Some(8.0.into()), Some(3.0.into()));
    (pools[2].details.is_mixed, pools[3].details.is_mixed, pools[5].details.hourly_price) = (true, true, Some(4.0));
    let mut bench = consolidating(pools);
    bench.settings.prices = [("listed".into(), 1.0.into()), ("m5".into(), 2.0.into())].into();
    fill(&mut bench, "nothing", &[&[3000]]);
    bench.run_to(1);
    let prices = Vec::from_iter(bench.status().groups.iter().map(|group| group.price.map(f64::from)));
    assert_eq!(prices, [Some(1.0), Some(2.0), None, Some(3.0), None, Some(4.0), None]);
    let told = bench.told("group_unpriced");
    assert!(told.len() == 3 && told[0].contains("mixed is left out of moves, since it mixes"), "{told:?}");
    assert_eq!(bench.moves(), []);
}

#[test]
fn growth_goes_by_the_same_prices() {
    let mut bench = Bench::new([priced("a", 4, 0.2), pool("b", 4), pool("c", 4)]);
    bench.settings.prices = [("b".into(), 0.1.into())].into();
    bench.settings.grow.expanders = vec![Expander::Price];
    bench.add_pods(1, &replica("web", 3000));
    bench.run_to(5);
    assert_eq!(bench.resizes(), ["b 0->1"]);
}

#[test]
fn protections_minimums_and_the_schedulers_rules_hold() {
    let with = |edit: fn(&mut Bench)| {
        let mut bench = oversized();
        edit(&mut bench);
        bench.found()
    };
    assert_eq!(with(|it| it.add_pod("bare", &replica("bare", 100).bare().on("large-1"))), NONE);
    assert_eq!(with(|it| it.pool("large").spec.min = 1), NONE);
    assert_eq!(with(|it| it.pool("small").spec.max = 0), NONE);
    assert_eq!(with(|it| it.settings.limits.max_nodes = Some(1)), NONE);
    assert_eq!(
        with(|it| it.edit_node("large-1", |node| node.annotations.insert(marks::SCALE_DOWN_DISABLED, "true"))),
        NONE
    );
    assert_eq!(with(|it| it.pool("small").details.template.as_mut().unwrap().taints.push(taint("other"))), NONE);
    assert_eq!(with(|it| it.settings.write_ledger = false), NONE);
    assert_eq!(with(|it| it.settings.moves.enabled = false), NONE);

    let mut apart = consolidating([priced("large", 16, 0.8), priced("small", 2, 0.1)]);
    apart.add_nodes("large", 2);
    ["large-1", "large-2"].into_iter().for_each(|node| apart.add_pod(node, &replica("db", 500).apart().on(node)));
    assert!(apart.found().iter().map(|it| it.contains("with 1 of group small")).eq([true; 2]));
}

#[test]
fn with_balancing_no_zone_is_emptied_and_alike_groups_stay_level() {
    let found = |balance| {
        let zone = |zone: &str, price| {
            [
                priced(&format!("large-{zone}"), 8, 0.8).in_zone(zone),
                priced(&format!("small-{zone}"), 5, price).in_zone(zone),
            ]
        };
        let mut bench = consolidating(zone("x", 0.1).into_iter().chain(zone("y", 0.3)));
        bench.settings.grow.balance = balance;
        ["large-x", "large-y"].into_iter().for_each(|id| fill(&mut bench, id, &[&[5000]]));
        bench.run_to(1);
        Vec::from_iter(bench.moves().into_iter().flat_map(|it| it.purchases).map(|(id, count)| format!("{count} {id}")))
    };
    assert_eq!(found(false), ["1 small-x", "1 small-x"]);
    assert_eq!(found(true), ["1 small-x", "1 small-y"]);
}

#[test]
fn a_move_goes_up_in_priority_at_any_price_and_never_down() {
    let found = |id| {
        let mut bench = consolidating([priced("preferred", 4, 0.3), priced("fallback", 4, 0.2)]);
        bench.settings.grow.expanders = vec![Expander::Priority];
        let rules = vec![(2, vec!["preferred".into()]), (1, vec!["fallback".into()])];
        bench.put(Kind::PriorityConfig, key("priorities"), Object::PriorityConfig(rules));
        fill(&mut bench, id, &[&[3000]]);
        bench.found()
    };
    let back = "replace node fallback-1 with 1 of group preferred, of higher priority: costs 0.10 more an hour (50%)";
    assert_eq!((found("fallback"), found("preferred")), (vec![back.into()], vec![]));
}

/// The only node that is worth replacing is full, and so comes last.
#[test]
fn a_search_that_does_not_fit_one_scan_resumes_and_lets_growth_go_first() {
    let pools =
        [priced("a", 4, 0.2).sized(0, 800), priced("dear", 2, 0.19), priced("cheap", 2, 0.11), priced("z", 8, 9.0)];
    let mut bench = consolidating(pools);
    bench.add_nodes("a", 700);
    (1..=700).for_each(|at| bench.add_pod(&format!("db-{at}"), &replica("db", 2100).apart().on(&format!("a-{at}"))));
    fill(&mut bench, "dear", &[&[2000]]);
    bench.run_to(1);
    let left = bench.status().nodes_to_search;
    assert!((1..700).contains(&left), "{left}");

    bench.add_pod("huge", &replica("huge", 8000));
    bench.run_to(2);
    assert_eq!((bench.resizes(), bench.status().nodes_to_search), (vec!["z 0->1".into()], left));
    bench.run_to(400);
    assert_eq!(bench.resizes(), ["z 0->1", "cheap 0->1"]);
}

#[test]
fn pods_with_host_ports_that_differ_may_share_the_new_node() {
    let mut bench = consolidating([priced("large", 16, 0.3), priced("small", 4, 0.1)]);
    bench.add_nodes("large", 1);
    for port in 8000..8005 {
        let (name, port) = (format!("app{port}"), HostPort { port, protocol: "TCP".into(), address: None });
        bench.add_pod(&name, &replica(&name, 500).with(|it| it.needs.host_ports.push(port)).on("large-1"));
    }
    bench.add_pod("reader", &replica("reader", 100).apart().on("large-1"));
    bench.run_to(65);
    assert_eq!(bench.resizes(), ["small 0->1"]);
}
