//! Devices of any name, for readiness, for use and in templates.

use ebbtide_core::model::*;
use ebbtide_core::reason::Keep;

use crate::bench::*;
use crate::build::*;
use crate::growth::buys;

const GPU: &str = "nvidia.com/gpu";
const SLICE: &str = "nvidia.com/mig-1g.5gb";

fn labelled() -> Pool {
    pool("gpu", 8).shaped(|shape| shape.labels.insert("accelerator", "a100"))
}

fn asking(device: &str, count: i64) -> Replica {
    replica("train", 100).with(|it| it.needs.requests.set(device, count))
}

#[test]
fn an_accelerator_node_is_ready_with_any_device_or_with_a_dra_driver() {
    type Edit = fn(&mut Node);
    let cases: [(Edit, u32); 5] = [
        (|node| node.allocatable.set(SLICE, 7), 1),
        (|node| node.allocatable.set("example.com/npu", 1), 1),
        (|node| node.labels.insert("cloud.google.com/gke-gpu-dra-driver", "true"), 1),
        (|node| node.allocatable.set("vpc.amazonaws.com/pod-eni", 9), 0),
        (|_| {}, 0),
    ];
    for (at, (edit, ready)) in cases.into_iter().enumerate() {
        let mut bench = Bench::new([labelled()]);
        bench.add_nodes("gpu", 1);
        bench.edit_node("gpu-1", edit);
        bench.run_to(1);
        assert_eq!(bench.status().nodes.ready, ready, "case {at}");
    }
}

#[test]
fn nodes_that_lack_only_their_devices_stop_no_other_group() {
    let mut bench = Bench::new([pool("a", 4), labelled()]);
    bench.add_nodes("gpu", 4);
    (1..=4).for_each(|at| bench.edit_node(&format!("gpu-{at}"), |node| node.taints.push(taint("gpu"))));
    assert_eq!(buys(bench, &[(1, replica("web", 1000))]), ["a 0->1"]);
}

#[test]
fn a_busy_device_of_any_name_keeps_its_node() {
    for device in [SLICE, "example.com/fpga"] {
        let mut bench = Bench::new([pool("a", 4).shaped(|shape| shape.allocatable.set(device, 4))]);
        bench.add_nodes("a", 2);
        bench.add_pod("train", &asking(device, 3).on("a-1"));
        bench.run_to(1);
        assert_eq!(bench.kept("a-1"), Some(Keep::Utilized(75)), "{device}");
    }
}

#[test]
fn an_idle_device_that_is_no_accelerator_does_not_hide_busy_cores() {
    for device in ["example.com/fuse", "gpu.intel.com/i915"] {
        let mut bench = Bench::new([pool("a", 4).shaped(|shape| shape.allocatable.set(device, 20))]);
        bench.add_nodes("a", 2);
        bench.add_pod("web", &replica("web", 3000).on("a-1"));
        bench.run_to(1);
        assert_eq!(bench.kept("a-1"), Some(Keep::Utilized(75)), "{device}");
    }
}

#[test]
fn a_device_that_only_a_daemon_uses_keeps_no_node() {
    let mut bench = Bench::new([pool("a", 4).shaped(|shape| shape.allocatable.set("example.com/fuse", 1))]);
    bench.add_nodes("a", 1);
    bench.add_pod("mounter", &asking("example.com/fuse", 1).daemon().on("a-1"));
    bench.run_to(70);
    assert_eq!(bench.deletes(), ["a-1@65"]);
}

#[test]
fn a_device_that_is_plugged_into_one_node_is_not_the_groups() {
    for (holders, bought) in [(1, &[][..]), (2, &["a 3->4"])] {
        let mut bench = Bench::new([pool("a", 4)]);
        bench.add_nodes("a", 3);
        for node in (1..=holders).map(|at| format!("a-{at}")) {
            bench.edit_node(&node, |node| node.allocatable.set("example.com/dongle", 1));
            bench.add_pod(&node, &asking("example.com/dongle", 1).on(&node));
        }
        assert_eq!(buys(bench, &[(1, asking("example.com/dongle", 1))]), bought);
    }
}

#[test]
fn a_settled_node_is_believed_over_the_declared_gpus() {
    let mut bench = Bench::new([pool("a", 4).with_gpus(1)]);
    bench.add_nodes("a", 1);
    bench.edit_node("a-1", |node| node.allocatable.set(GPU, 0));
    assert_eq!(buys(bench, &[(1, asking(GPU, 1))]), NONE);
}

#[test]
fn a_new_node_with_slices_in_place_of_the_declared_gpu_has_started() {
    let mut bench = Bench::new([pool("a", 4).with_gpus(1)]);
    bench.pool("a").reading.target = 1;
    bench.launch("a", MachineState::Running);
    bench.join("a", "a-1", |node| [(GPU, 0), (SLICE, 7)].iter().for_each(|it| node.allocatable.set(it.0, it.1)));
    bench.run_to(1);
    assert_eq!((bench.status().nodes.ready, bench.status().nodes.starting), (1, 0));
}

#[test]
fn a_node_that_has_lost_some_of_its_gpus_is_not_the_one_to_copy() {
    let mut bench = Bench::new([pool("a", 4).with_gpus(8)]);
    bench.add_nodes("a", 2);
    bench.edit_node("a-1", |node| node.allocatable.set(GPU, 7));
    bench.add_pod("busy", &asking(GPU, 8).on("a-2"));
    assert_eq!(buys(bench, &[(1, asking(GPU, 8))]), ["a 2->3"]);
}
