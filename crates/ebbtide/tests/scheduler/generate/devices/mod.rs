//! Seeded clusters whose pods claim devices. They avoid the flaws of 1.34 that docs/scheduling.md lists.

mod claims;
mod slices;

use ebbtide_lab::devices::{GPU, MIG, allocation, asking, class};
use serde_json::{Value, json};

use super::{HOST, NAMESPACES, ZONE, ZONES, without_nulls};
use crate::case::{Case, name};
use crate::dice::Dice;

const NODES: u32 = 60;
const PROBES: u32 = 100;
const NAMESPACE: &str = NAMESPACES[0];

/// The extended resource that the class of whole GPUs serves.
const EXTENDED: &str = "nvidia.com/gpu";
/// A label that says whether a device plugin serves it on this node.
const HAS_PLUGIN: &str = "plugin";
/// Whole GPUs and MIG instances.
const ANY_GPU: &str = "any.nvidia.com";
/// These are drivers, each with a class of the same name.
const DOMAIN: &str = "compute-domain.nvidia.com";
const NIC: &str = "nic.example.com";
const FPGA: &str = "fpga.example.com";
const TAINT_KEYS: [&str; 2] = ["example.com/unhealthy", "example.com/reserved"];

pub fn cluster(seed: u64) -> Case {
    let dice = &Dice::new(seed);
    let mut gpus = class(GPU, GPU, Some("gpu"));
    gpus["spec"]["extendedResourceName"] = EXTENDED.into();
    let mut objects = vec![gpus, class(MIG, GPU, Some("mig")), class(DOMAIN, DOMAIN, Some("channel"))];
    objects.extend([(ANY_GPU, GPU), (NIC, NIC), (FPGA, FPGA)].map(|(name, driver)| class(name, driver, None)));
    let mut slices = slices::on_the_network(dice);
    for name in (0..NODES).map(|at| format!("n{at}")) {
        objects.push(node(dice, &name));
        slices.extend(slices::of_node(dice, &name));
    }
    let busy = dice.pick(&[25, 45, 70]);
    let held = Vec::from_iter(slices.iter().filter(|_| dice.percent(busy)).map(|slice| holding(dice, slice)));
    objects.extend(held.iter().filter_map(|claim| resident(dice, claim)));
    objects.extend((0..dice.roll(2..=5)).map(|at| taint_rule(dice, at)));
    let mut probes = Vec::new();
    for name in (0..PROBES).map(|at| format!("probe-{at}")) {
        let mut pod = probe(dice, &name);
        objects.extend(add_claims(dice, &mut pod, &held));
        probes.push(without_nulls(pod));
    }
    Case { objects: [objects, slices, held].concat().into_iter().map(without_nulls).collect(), probes }
}

fn any_node(dice: &Dice) -> String {
    format!("n{}", dice.roll(0..=NODES - 1))
}

fn taint(dice: &Dice) -> Value {
    json!({"key": dice.pick(&TAINT_KEYS), "value": dice.pick(&["a", "b"]), "effect": dice.pick(&["NoSchedule", "NoExecute"])})
}

fn node(dice: &Dice, name: &str) -> Value {
    let plugin = dice.maybe(12, || dice.pick(&["1", "2", "4"]));
    json!({
        "kind": "Node",
        "metadata": {"name": name, "labels": {HOST: name, HAS_PLUGIN: plugin.is_some().to_string(), ZONE: dice.maybe(95, || dice.pick(&ZONES))}},
        "spec": {"taints": [dice.maybe(5, || json!({"key": "dedicated", "effect": "NoSchedule"}))]},
        "status": {"allocatable": {"cpu": dice.pick(&["2", "8", "8", "16"]), "pods": "110", EXTENDED: plugin}},
    })
}

/// A claim that has some of the slice's devices.
fn holding(dice: &Dice, slice: &Value) -> Value {
    let all = slice["spec"]["devices"].as_array().cloned().unwrap_or_default();
    let devices = if all[0]["consumesCounters"].is_null() { dice.few(&all) } else { vec![dice.pick(&all)] };
    let (mut spec, mut allocation) = (asking(ANY_GPU, devices.len() as u32), allocation(slice, &devices));
    let is_admin = dice.percent(10);
    spec["devices"]["requests"][0]["exactly"]["adminAccess"] = json!(is_admin.then_some(true));
    for (at, device) in devices.iter().enumerate() {
        let result = &mut allocation["devices"]["results"][at];
        result["adminAccess"] = json!(is_admin.then_some(true));
        if device["allowMultipleAllocations"] == true {
            result["shareID"] = format!("00000000-0000-4000-8000-{:012}", dice.roll(0..=u32::MAX)).into();
            result["consumedCapacity"] = json!({"bandwidth": dice.pick(&["10G", "50G", "90G"]), "queues": "1"});
        }
    }
    json!({"kind": "ResourceClaim", "metadata": {"name": format!("held-{}", name(slice)), "namespace": NAMESPACE},
        "spec": spec, "status": {"allocation": allocation}})
}

/// Some claims have a pod that runs.
fn resident(dice: &Dice, claim: &Value) -> Option<Value> {
    let node = claim.pointer("/status/allocation/nodeSelector/nodeSelectorTerms/0/matchFields/0/values/0")?;
    let mut pod = dice.maybe(25, || pod(dice, &format!("user-of-{}", name(claim))))?;
    pod["spec"]["nodeName"] = node.clone();
    pod["spec"]["resourceClaims"] = json!([{"name": "c", "resourceClaimName": name(claim)}]);
    Some(pod)
}

fn taint_rule(dice: &Dice, at: u32) -> Value {
    let selector = match dice.roll(1..=4) {
        1 => json!({"driver": GPU, "device": format!("gpu-{}", dice.roll(0..=3))}),
        2 => json!({"pool": any_node(dice)}),
        3 => json!({"driver": dice.pick(&[GPU, NIC]), "pool": any_node(dice)}),
        _ => json!({"device": dice.pick(&["gpu-1", "nic-1", "fpga-0"])}),
    };
    json!({"kind": "DeviceTaintRule", "metadata": {"name": format!("rule-{at}")},
        "spec": {"deviceSelector": selector, "taint": taint(dice)}})
}

/// It asks for some CPU, which keeps it off the sentinels.
fn pod(dice: &Dice, name: &str) -> Value {
    let requests = json!({"cpu": dice.pick(&["100m", "500m", "1", "3"])});
    json!({"kind": "Pod", "metadata": {"name": name, "namespace": NAMESPACE, "labels": {"app": "train"}},
        "spec": {"containers": [{"name": "main", "image": "none", "resources": {"requests": requests}}]}})
}

fn probe(dice: &Dice, name: &str) -> Value {
    let mut pod = pod(dice, name);
    let apart = json!([{"labelSelector": {"matchLabels": {"app": "train"}}, "topologyKey": HOST}]);
    let spec = &mut pod["spec"];
    spec["nodeSelector"] = json!(dice.maybe(8, || json!({ZONE: dice.pick(&ZONES)})));
    spec["tolerations"] = json!([dice.maybe(30, || json!({"operator": "Exists"}))]);
    spec["affinity"] =
        json!(dice.maybe(8, || json!({"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": apart}})));
    pod
}

/// Gives the pod claims, or GPUs as an extended resource, or both. Returns the claims and templates that it needs.
fn add_claims(dice: &Dice, pod: &mut Value, held: &[Value]) -> Vec<Value> {
    let (mut entries, mut objects) = (Vec::new(), Vec::new());
    let extended = || json!({EXTENDED: dice.pick(&["1", "1", "2", "4"])});
    let specs = match dice.roll(1..=100) {
        1..=12 => {
            pod["spec"]["containers"][0]["resources"]["limits"] = extended();
            let second = || json!({"name": "second", "image": "none", "resources": {"limits": extended()}});
            pod["spec"]["containers"] = json!([pod["spec"]["containers"][0], dice.maybe(20, second)]);
            let claims = dice.many(0..=1, || asking(dice.pick(&[GPU, NIC, ANY_GPU]), 1));
            if !claims.is_empty() {
                pod["spec"]["nodeSelector"][HAS_PLUGIN] = "false".into();
            }
            claims
        }
        13..=18 => {
            entries.push(json!({"name": "shared", "resourceClaimName": name(&dice.pick(held))}));
            dice.many(0..=1, || asking(dice.pick(&[GPU, FPGA]), 1))
        }
        19..=25 => {
            // Most selectors that fail do so on some node of a large cluster.
            if dice.percent(70) {
                pod["spec"]["nodeSelector"] = json!({HOST: any_node(dice)});
            }
            vec![claims::risky(dice)]
        }
        26..=38 => {
            // Which counters a constraint strands differs between releases, and a second claim for GPUs would show it.
            let first = claims::spec(dice);
            let classes = if first["devices"]["constraints"][0].is_null() { &[GPU, ANY_GPU, NIC][..] } else { &[NIC] };
            vec![first, claims::simple(dice, dice.pick(classes))]
        }
        _ => vec![claims::spec(dice)],
    };
    for (at, spec) in specs.into_iter().enumerate() {
        let (entry, claim) = (format!("c{at}"), format!("{}-claim-{at}", name(pod)));
        let (kind, field, spec) = match dice.percent(15) {
            true => ("ResourceClaimTemplate", "resourceClaimTemplateName", json!({"spec": spec})),
            false => ("ResourceClaim", "resourceClaimName", spec),
        };
        entries.push(json!({"name": entry, field: claim}));
        objects.push(json!({"kind": kind, "metadata": {"name": claim, "namespace": NAMESPACE}, "spec": spec}));
    }
    pod["spec"]["resourceClaims"] = entries.into();
    objects
}
