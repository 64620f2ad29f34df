//! Which groups are kept level, and that neither balance nor spread overrules the expanders.

use ebbtide_core::model::*;
use ebbtide_core::settings::Expander;

use crate::bench::*;
use crate::build::*;
use crate::growth::{buys, zones};

fn balanced(mut bench: Bench, pods: u32) -> Vec<String> {
    bench.settings.grow.balance = true;
    buys(bench, &[(pods, replica("web", 3000))])
}

fn prefer_spot(bench: &mut Bench) {
    bench.settings.grow.expanders = vec![Expander::Priority];
    let rules = [(50, vec!["spot".to_string()])].into_iter().collect();
    bench.put(Kind::PriorityConfig, key("priorities"), Object::PriorityConfig(rules));
}

#[test]
fn labels_of_one_node_or_one_zone_make_no_group_unlike_another() {
    let cases = [
        ("node.gardener.cloud/machine-name", "machine-", true),
        ("example.com/serial", "0x", true),
        ("example.com/node", "", false),
        ("worker.gardener.cloud/pool", "pool-", false),
        ("topology.cinder.csi.openstack.org/zone", "zone-", false),
    ];
    for (key, prefix, is_declared) in cases {
        let mut bench = zones(&["a", "b", "c"]);
        for id in ["a", "b", "c"] {
            bench.edit_node(&format!("{id}-1"), |node| node.labels.insert(key, format!("{prefix}{id}-1")));
            bench.pool(id).details.template.take_if(|_| !is_declared);
        }
        assert_eq!(balanced(bench, 6), ["a 1->3", "b 1->3", "c 1->3"], "{key}");
    }
}

#[test]
fn a_label_that_a_groups_nodes_share_sets_it_apart_though_it_is_not_declared() {
    let mut bench = zones(&["a", "b"]);
    bench.add_nodes("a", 1);
    bench.add_pods(1, &replica("full", 4000).on("a-2"));
    ["a-1", "a-2"].iter().for_each(|name| bench.edit_node(name, |node| node.labels.insert("team", "x")));
    assert_eq!(balanced(bench, 6).len(), 1);
}

#[test]
fn a_measured_group_is_like_its_empty_twin() {
    for is_declared in [true, false] {
        let mut bench = zones(&["a"]);
        bench.pools.insert("b".into(), pool("b", 4).in_zone("b"));
        bench.pool("a").details.template.take_if(|_| !is_declared);
        bench.edit_node("a-1", |node| {
            (node.capacity.memory_bytes, node.allocatable.memory_bytes) = (15 * GIB, 13 * GIB);
            node.capacity.set("ephemeral-storage", 80 * GIB);
            node.labels.insert("example.com/image", "v7");
        });
        assert_eq!(balanced(bench, 5), ["a 1->3", "b 0->3"], "declared: {is_declared}");
    }
}

#[test]
fn zone_spread_opens_a_zone_with_the_group_that_the_expanders_prefer() {
    let pools = || ["app-a", "app-b", "app-c", "spot-a", "spot-b"].map(|id| pool(id, 4).in_zone(&id[id.len() - 1..]));
    let web = [(4, replica("web", 3000).spread_over(ZONE))];
    let mut bench = Bench::new(pools());
    prefer_spot(&mut bench);
    assert_eq!(buys(bench, &web), ["spot-a 0->2", "spot-b 0->2"]);

    let mut bench = Bench::new(pools());
    bench.settings.grow.expanders = vec![Expander::Price];
    for (id, pool) in &mut bench.pools {
        pool.details.hourly_price = Some(if id.starts_with("spot") { 0.1 } else { 0.3 });
    }
    assert_eq!(buys(bench, &web), ["spot-a 0->2", "spot-b 0->2"]);
}

#[test]
fn balancing_passes_no_node_to_a_group_of_lower_priority() {
    let mut bench = zones(&["app", "spot-a", "spot-b"]);
    prefer_spot(&mut bench);
    assert_eq!(balanced(bench, 6), ["spot-a 1->4", "spot-b 1->4"]);
}
