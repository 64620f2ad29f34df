//! What a copy of a live node must keep, and when it must give way.

use ebbtide_core::model::*;

use crate::bench::*;
use crate::build::*;
use crate::growth::{buys, zones};

const DISK_ZONE: &str = "topology.disk.example.com/zone";

fn selecting(key: &str) -> Replica {
    replica("web", 1000).with(|it| it.needs.node_selector = Selector::of([(key, "yes")]))
}

/// Every group is empty, and remembers a node with the CSI driver's label.
fn with_remembered_nodes(ids: &[&str]) -> Bench {
    let mut bench = Bench::new(ids.iter().map(|id| pool(id, 4)));
    for id in ids {
        bench.add_nodes(id, 1);
        bench.edit_node(&format!("{id}-1"), |node| node.labels.insert(DISK_ZONE, "yes"));
    }
    bench.run_to(5);
    for id in ids {
        bench.delete_node(&format!("{id}-1"));
        bench.pool(id).reading = GroupReading::default();
    }
    bench.run_to(20);
    bench
}

#[test]
fn a_port_that_a_static_pod_holds_is_taken_on_new_nodes_too() {
    let on_port = |replica: Replica, port| {
        replica.with(|it| it.needs.host_ports.push(HostPort { port, protocol: "TCP".into(), address: None }))
    };
    for (port, bought) in [(80, &[][..]), (81, &["a 1->2"])] {
        let mut bench = zones(&["a"]);
        bench.add_pod("proxy", &on_port(replica("proxy", 0).daemon().on("a-1"), 80));
        assert_eq!(buys(bench, &[(1, on_port(replica("web", 1000), port))]), bought);
    }
}

#[test]
fn a_node_that_is_ready_before_its_csi_driver_still_counts_as_arriving() {
    let mut bench = with_remembered_nodes(&["a", "b"]);
    bench.add_pod("web", &selecting(DISK_ZONE));
    bench.run_to(25);
    ["a", "b"].into_iter().for_each(|id| bench.join_all(id));
    bench.run_to(80);
    assert_eq!((bench.resizes().len(), bench.told("pod_cannot_be_helped").len()), (1, 0));
}

#[test]
fn a_newly_declared_label_wakes_an_empty_group() {
    let mut bench = with_remembered_nodes(&["a"]);
    bench.add_pod("web", &selecting("fast"));
    bench.run_to(30);
    assert_eq!(bench.resizes(), NONE);
    *bench.pool("a") = bench.pool("a").clone().shaped(|shape| shape.labels.insert("fast", "yes"));
    bench.run_to(100);
    assert_eq!(bench.resizes(), ["a 0->1"]);
}
