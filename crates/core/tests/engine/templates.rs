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

fn needing(key: &str, value: &str) -> Replica {
    replica("web", 1000).with(|it| it.needs.node_selector = Selector::of([(key, value)]))
}

/// Group `a`, with so many full nodes.
fn full_nodes(count: u32) -> Bench {
    let mut bench = Bench::new([pool("a", 4)]);
    bench.add_nodes("a", count);
    (1..=count).for_each(|at| bench.add_pod(&format!("full-{at}"), &replica("full", 4000).on(&format!("a-{at}"))));
    bench
}

fn label(bench: &mut Bench, key: &str, values: &[&str]) {
    for (value, at) in values.iter().zip(1..) {
        bench.edit_node(&format!("a-{at}"), |node| node.labels.insert(key, *value));
    }
}

fn redefine(bench: &mut Bench, new: Pool) {
    (bench.pool("a").details, bench.pool("a").shape) = (new.details, new.shape);
}

#[test]
fn a_label_of_one_node_is_not_promised_for_the_next() {
    let cases: [(u32, &[&str], &[&str]); 5] = [
        (1, &["a-1"], &[]),
        (3, &["f00d", "beef", "cafe"], &[]),
        (3, &["by-hand"], &[]),
        (1, &["ssd"], &["a 1->2"]),
        (3, &["ssd", "ssd"], &["a 3->4"]),
    ];
    for (nodes, values, bought) in cases {
        let mut bench = full_nodes(nodes);
        label(&mut bench, "example.com/x", values);
        assert_eq!(buys(bench, &[(1, needing("example.com/x", values[0]))]), bought, "{values:?}");
    }
}

#[test]
fn a_label_that_was_seen_to_be_one_nodes_stays_out_when_that_node_is_the_last() {
    for values in [&["f00d", "beef", "cafe"][..], &["f00d"]] {
        let mut bench = full_nodes(3);
        label(&mut bench, "example.com/x", values);
        bench.run_to(15);
        for node in ["a-2", "a-3"] {
            bench.delete_node(node);
            bench.unlist(node);
        }
        bench.pool("a").reading.target = 1;
        bench.crash();
        bench.add_pod("web", &needing("example.com/x", "f00d"));
        bench.run_to(60);
        assert_eq!(bench.resizes(), NONE, "{values:?}");
    }
}

#[test]
fn each_new_node_is_its_own_domain_of_a_label_that_each_node_has_to_itself() {
    let mut bench = full_nodes(1);
    label(&mut bench, "example.com/node", &["a-1"]);
    let web = replica("web", 100).with(|it| it.needs.anti_affinity.push(it.term("example.com/node")));
    assert_eq!(buys(bench, &[(3, web)]), ["a 1->4"]);
}

#[test]
fn a_redefined_group_is_not_learned_again_from_its_old_node() {
    for (cores, pod, bought) in [(16, 12_000, &["a 1->2"][..]), (2, 3000, &[])] {
        let mut bench = full_nodes(1);
        bench.run_to(5);
        redefine(&mut bench, pool("a", cores));
        bench.run_to(80);
        bench.crash();
        bench.add_pod("web", &replica("web", pod));
        bench.run_to(100);
        assert_eq!(bench.resizes(), bought);
    }
}

#[test]
fn a_machine_that_was_booting_at_the_redefinition_is_of_the_old_one() {
    let mut bench = full_nodes(1);
    bench.pool("a").reading.target = 2;
    bench.launch("a", MachineState::Creating);
    bench.run_to(5);
    bench.pool("a").details = pool("a", 16).details;
    bench.run_to(80);
    bench.join("a", "a-2", |_| {});
    bench.add_pod("web", &replica("web", 12_000));
    bench.run_to(100);
    assert_eq!(bench.resizes(), ["a 2->3"]);
}

#[test]
fn a_redefinition_changes_what_it_names_and_leaves_the_rest() {
    let tier = |name| pool("a", 4).shaped(move |shape| shape.labels.insert(name, "yes"));
    for (wanted, bought) in [("old", 0), ("new", 1), (DISK_ZONE, 1)] {
        let mut bench = full_nodes(1);
        redefine(&mut bench, tier("old"));
        ["old", DISK_ZONE].iter().for_each(|key| label(&mut bench, key, &["yes"]));
        bench.run_to(5);
        redefine(&mut bench, tier("new"));
        bench.run_to(80);
        bench.add_pod("web", &selecting(wanted));
        bench.run_to(100);
        assert_eq!(bench.resizes().len(), bought, "{wanted}");
    }
}

#[test]
fn a_group_that_was_redefined_before_the_first_look_is_believed_until_a_new_node_says_otherwise() {
    let mut bench = full_nodes(1);
    bench.pool("a").details = pool("a", 16).details;
    bench.add_pod("web", &replica("web", 12_000));
    bench.run_to(5);
    assert_eq!(bench.resizes(), ["a 1->2"]);
    bench.join_all("a");
    bench.run_to(15);
    bench.add_pod("other", &replica("other", 12_000));
    bench.run_to(100);
    assert_eq!(bench.resizes(), ["a 1->2"]);
}

#[test]
fn with_nothing_declared_an_older_node_of_another_size_does_not_bring_the_old_shape_back() {
    let mut bench = full_nodes(1);
    redefine(&mut bench, pool("a", 16));
    bench.pool("a").details.template = None;
    bench.pool("a").reading.target = 2;
    bench.join_all("a");
    bench.run_to(70);
    bench.delete_node("a-2");
    bench.unlist("a-2");
    bench.pool("a").reading.target = 1;
    bench.run_to(120);
    bench.add_pod("web", &replica("web", 12_000));
    bench.run_to(125);
    assert_eq!(bench.resizes(), ["a 1->2"]);
}

#[test]
fn taints_in_another_order_are_the_same_definition() {
    let tainted = |keys: [&'static str; 2]| pool("a", 4).shaped(move |shape| shape.taints = keys.map(taint).into());
    let mut bench = Bench::new([tainted(["x", "y"])]);
    bench.add_nodes("a", 1);
    bench.edit_node("a-1", |node| node.labels.insert(DISK_ZONE, "yes"));
    bench.run_to(5);
    bench.delete_node("a-1");
    bench.pool("a").reading = GroupReading::default();
    redefine(&mut bench, tainted(["y", "x"]));
    bench.run_to(80);
    bench.add_pod("web", &selecting(DISK_ZONE).with(|it| it.needs.tolerations.push(Toleration::default())));
    bench.run_to(85);
    assert_eq!(bench.resizes(), ["a 0->1"]);
}

#[test]
fn a_daemon_set_that_could_never_fit_is_charged_only_when_forced() {
    for (is_forced, bought) in [(false, &["a 0->1"][..]), (true, &[])] {
        let mut bench = Bench::new([pool("a", 4)]);
        bench.settings.grow.force_daemon_sets = is_forced;
        let Replica { pod, needs, .. } = replica("agent", 6000);
        bench.put(
            Kind::DaemonSet,
            pod.key,
            Object::DaemonSet(DaemonSet { identity: pod.identity, needs: needs.into() }),
        );
        assert_eq!(buys(bench, &[(1, replica("web", 1000))]), bought);
    }
}

#[test]
fn a_planned_node_has_upstreams_label() {
    let web = needing("cluster-autoscaler.kubernetes.io/template-node", "true");
    assert_eq!(buys(full_nodes(1), &[(1, web)]), ["a 1->2"]);
}

#[test]
fn a_taint_that_the_only_node_got_in_service_is_not_the_groups() {
    let mut bench = Bench::new([pool("a", 4).sized(1, 5)]);
    bench.add_nodes("a", 1);
    bench.run_to(5);
    bench.edit_node("a-1", |node| node.taints.push(taint("maintenance")));
    bench.add_pod("web", &replica("web", 1000));
    bench.run_to(15);
    assert_eq!(bench.resizes(), ["a 1->2"]);
}

#[test]
fn a_group_that_never_had_a_node_gets_the_zone_labels_that_drivers_give_other_nodes() {
    for (zone, bought) in [("b", &["b 0->1"][..]), ("c", &[])] {
        let mut bench = zones(&["a"]);
        bench.pools.insert("b".into(), pool("b", 4).in_zone("b"));
        bench.edit_node("a-1", |node| node.labels.insert(DISK_ZONE, "a"));
        assert_eq!(buys(bench, &[(1, needing(DISK_ZONE, zone))]), bought);
    }
}

#[test]
fn a_node_that_is_labelled_anew_does_not_take_the_label_from_its_group() {
    for values in [["ssd", "broken"], ["broken", "ssd"]] {
        let mut bench = full_nodes(2);
        label(&mut bench, "example.com/x", &["ssd", "ssd"]);
        bench.run_to(15);
        label(&mut bench, "example.com/x", &values);
        bench.run_to(30);
        bench.add_pod("web", &needing("example.com/x", "ssd"));
        bench.run_to(40);
        assert_eq!(bench.resizes(), ["a 2->3"], "{values:?}");
    }
}
