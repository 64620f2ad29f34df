//! What drivers publish.

use std::ops::Range;

use ebbtide_lab::devices::{GPU, Model, slice};
use serde_json::{Value, json};

use super::{DOMAIN, FPGA, NIC, ZONE, ZONES, any_node, taint};
use crate::case::name;
use crate::dice::Dice;

/// Ways to cut a GPU, each instance as its start and its size.
const LAYOUTS: [&[(u32, u32)]; 4] = [
    &[(0, 3), (4, 3)],
    &[(0, 1), (1, 1), (2, 2), (4, 3)],
    &[(0, 2), (2, 2), (4, 1)],
    &[(0, 1), (1, 1), (2, 1), (3, 1)],
];
/// The instances that can be made on demand. They overlap.
const PLACEMENTS: [(u32, u32); 7] = [(0, 1), (1, 1), (4, 1), (0, 2), (2, 2), (0, 3), (4, 3)];

pub fn of_node(dice: &Dice, node: &str) -> Vec<Value> {
    let mut slices = match dice.roll(1..=100) {
        1..=8 => Vec::new(),
        9..=55 => whole_gpus(dice, node),
        56..=78 => vec![fixed_instances(dice, node)],
        _ => vec![dynamic_instances(dice, node)],
    };
    let member =
        |kind| json!({"name": format!("{kind}-0"), "attributes": {"type": {"string": kind}, "id": {"int": 0}}});
    slices.extend(dice.maybe(35, || slice(DOMAIN, node, ["channel", "daemon"].map(member))));
    slices.extend(nics(dice, node));
    for device in slices.iter_mut().filter_map(|slice| slice["spec"]["devices"].as_array_mut()).flatten() {
        device["taints"] = json!(dice.maybe(7, || [taint(dice)]));
    }
    slices
}

fn whole_gpus(dice: &Dice, node: &str) -> Vec<Value> {
    let (model, count) = (dice.pick(&[Model::A100, Model::H100, Model::L4]), dice.pick(&[1, 2, 4, 4, 8]));
    let version = dice.pick(&["535.183.6", "570.86.15", "580.65.6", "580.65.6-rc.1"]);
    let part = |suffix: &str, minors: Range<u32>, generation: u32| {
        let gpu = |minor| {
            let mut gpu = model.gpu(node, minor);
            gpu["attributes"]["driverVersion"]["version"] = version.into();
            gpu["attributes"]["numa"] = json!((count > 2).then(|| json!({"int": minor * 2 / count})));
            gpu
        };
        let mut slice = slice(GPU, node, minors.map(gpu));
        slice["metadata"]["name"] = format!("{}-{suffix}", name(&slice)).into();
        slice["spec"]["pool"]["generation"] = generation.into();
        slice
    };
    let outdated = dice.maybe(15, || part(dice.pick(&["a", "z"]), 4..8, 1));
    outdated.into_iter().chain([part("new", 0..count, 2)]).collect()
}

fn fixed_instances(dice: &Dice, node: &str) -> Value {
    let model = dice.pick(&[Model::A100, Model::A100, Model::H100]);
    let devices = |minor| match dice.maybe(75, || dice.pick(&LAYOUTS)) {
        Some(layout) => layout.iter().map(|place| model.instance(node, minor, *place)).collect(),
        None => vec![model.gpu(node, minor)],
    };
    slice(GPU, node, (0..dice.roll(1..=3)).flat_map(devices))
}

/// In 1.34 the counters are in the slice of their devices.
fn dynamic_instances(dice: &Dice, node: &str) -> Value {
    let (model, gpus) = (dice.pick(&[Model::A100, Model::A100, Model::H100]), 0..dice.roll(1..=2));
    let counters = |(start, parts): (u32, u32)| {
        let memory = (start..start + parts.next_power_of_two()).map(|at| (format!("memory-slice-{at}"), 1));
        let all = memory.chain([("multiprocessors".into(), 14 * parts)]);
        Value::from_iter(all.map(|(name, amount)| (name, json!({"value": amount.to_string()}))))
    };
    let devices = |minor| {
        let instances = PLACEMENTS.map(|place| (model.instance(node, minor, place), place));
        [(model.gpu(node, minor), (0, 7))].into_iter().chain(instances).map(move |(mut device, place)| {
            device["consumesCounters"] = json!([{"counterSet": format!("gpu-{minor}"), "counters": counters(place)}]);
            device
        })
    };
    let mut slice = slice(GPU, node, gpus.clone().flat_map(devices));
    slice["spec"]["sharedCounters"] =
        gpus.map(|minor| json!({"name": format!("gpu-{minor}"), "counters": counters((0, 7))})).collect();
    slice
}

/// A pool with a slice for each device.
fn nics(dice: &Dice, node: &str) -> Vec<Value> {
    let count = dice.pick(&[0, 0, 1, 2, 2]);
    let part = |at| {
        let mut slice = slice(NIC, node, [nic(dice, at)]);
        slice["metadata"]["name"] = format!("{}-{at}", name(&slice)).into();
        slice["spec"]["pool"]["resourceSliceCount"] = count.into();
        slice
    };
    (0..count).map(part).collect()
}

fn nic(dice: &Dice, at: u32) -> Value {
    let is_shareable = dice.percent(85);
    let policy = dice.pick(&[
        Value::Null,
        json!({"default": "10G", "validValues": ["10G", "25G", "60G"]}),
        json!({"default": "20G", "validRange": {"min": "20G", "max": "80G", "step": "20G"}}),
        json!({"default": "15G", "validRange": {"min": "15G"}}),
    ]);
    let only_if_shared = |policy| is_shareable.then_some(policy);
    json!({
        "name": format!("nic-{at}"),
        "allowMultipleAllocations": is_shareable.then_some(true),
        "attributes": {
            "mac": dice.maybe(90, || json!({"string": format!("02:00:00:00:00:0{at}")})),
            "rdma": {"bool": dice.percent(60)},
            "resource.kubernetes.io/pcieRoot": {"string": format!("pci0000:{:02x}", dice.roll(0..=1))},
        },
        "capacity": {
            "bandwidth": {"value": "100G", "requestPolicy": only_if_shared(policy)},
            "queues": {"value": dice.pick(&["2", "8"]), "requestPolicy": only_if_shared(json!({"default": "1"}))},
        },
    })
}

/// Pools that a zone reaches, that every node does, and whose devices each say who does.
pub fn on_the_network(dice: &Dice) -> Vec<Value> {
    let in_a_zone = || {
        let rule = json!({"key": ZONE, "operator": dice.pick(&["In", "In", "NotIn"]), "values": [dice.pick(&ZONES)]});
        ("nodeSelector", json!({"nodeSelectorTerms": [{"matchExpressions": [rule]}]}))
    };
    let pool = |(at, (field, reach)): (usize, (&str, Value))| {
        let device = |number| {
            let mut device =
                json!({"name": format!("fpga-{number}"), "attributes": {"cells": {"int": dice.roll(1..=3)}}});
            if field == "perDeviceNodeSelection" {
                let (field, reach) = if dice.percent(50) { in_a_zone() } else { ("nodeName", any_node(dice).into()) };
                device[field] = reach;
            }
            device
        };
        let mut slice = slice(FPGA, &format!("rack-{at}"), (0..dice.roll(1..=3)).map(device));
        (slice["spec"]["nodeName"], slice["spec"][field]) = (Value::Null, reach);
        slice
    };
    let everywhere = dice.maybe(50, || ("allNodes", true.into()));
    let reaches = [in_a_zone(), in_a_zone(), ("perDeviceNodeSelection", true.into())].into_iter().chain(everywhere);
    reaches.enumerate().map(pool).collect()
}
