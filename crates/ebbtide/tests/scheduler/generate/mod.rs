//! Seeded clusters that mix every rule. Names and amounts come from short lists, so that rules often collide.

pub mod devices;
mod placement;
mod resources;
mod storage;

use serde_json::{Value, json};

use crate::case::Case;
use crate::dice::Dice;

const NODES: u32 = 50;
const RESIDENTS: u32 = 80;
const PROBES: u32 = 100;

pub const NAMESPACES: [&str; 3] = ["red", "green", "blue"];
const HOST: &str = "kubernetes.io/hostname";
const ZONE: &str = "topology.kubernetes.io/zone";
const REGION: &str = "topology.kubernetes.io/region";
const BETA_ZONE: &str = "failure-domain.beta.kubernetes.io/zone";
const BETA_REGION: &str = "failure-domain.beta.kubernetes.io/region";
const EBS_ZONE: &str = "topology.ebs.csi.aws.com/zone";
const GKE_ZONE: &str = "topology.gke.io/zone";
const ZONES: [&str; 3] = ["eu-west-a", "eu-west-b", "eu-west-c"];
const REGIONS: [&str; 2] = ["eu-west", "eu-east"];
const RACKS: [&str; 5] = ["r1", "r2", "r3", "r4", ""];
const GENERATIONS: [&str; 6] = ["1", "2", "3", "04", "10", "new"];
const TAINT_KEYS: [&str; 2] = ["dedicated", "spot"];
const TAINT_VALUES: [&str; 3] = ["a", "b", ""];
const EFFECTS: [&str; 3] = ["NoSchedule", "NoExecute", "PreferNoSchedule"];
const APPS: [&str; 5] = ["web", "api", "db", "cache", "queue"];
/// No resident has this, so a pod that seeks it can only be the first of its kind.
const NEW_APP: &str = "new";
const TIERS: [&str; 2] = ["front", "back"];

/// What every cluster shares, each with the path of its collection.
pub fn permanent_objects() -> Vec<(&'static str, Value)> {
    let first = json!({"team": "a", "live": "yes", "resource.kubernetes.io/admin-access": "true"});
    let labels = [first, json!({"team": "b", "live": "yes"}), json!({})];
    let namespace = |(name, labels)| ("/api/v1/namespaces", json!({"metadata": {"name": name, "labels": labels}}));
    let overhead = json!({"podFixed": {"cpu": "250m", "memory": "512Mi"}});
    let sandbox = json!({"metadata": {"name": resources::SANDBOX}, "handler": "sandbox", "overhead": overhead});
    let namespaces = NAMESPACES.into_iter().zip(labels).map(namespace);
    namespaces.chain([("/apis/node.k8s.io/v1/runtimeclasses", sandbox)]).collect()
}

/// The chance, in percent, that a pod uses each family of rules. Each cluster has its own mix.
struct Mix {
    node_affinity: u32,
    ports: u32,
    pod_affinity: u32,
    spread: u32,
    claims: u32,
    disks: u32,
}

pub fn cluster(seed: u64) -> Case {
    let dice = &Dice::new(seed);
    let chance = || dice.pick(&[8, 20, 45]);
    let mix = &Mix {
        node_affinity: chance(),
        ports: chance(),
        pod_affinity: chance(),
        spread: chance(),
        claims: chance() + 15,
        disks: chance() / 2,
    };
    let mut objects: Vec<Value> = (0..NODES).map(|at| node(dice, &format!("n{at}"))).collect();
    objects.extend((0..RESIDENTS).map(|at| resident(dice, mix, &format!("resident-{at}"))));
    objects.extend(storage::objects(dice));
    let probes = (0..PROBES).map(|at| probe(dice, mix, &format!("probe-{at}"))).collect();
    Case { objects: objects.into_iter().map(without_nulls).collect(), probes }
}

/// Go would read a null label or amount as an empty one.
fn without_nulls(value: Value) -> Value {
    match value {
        Value::Object(fields) => fields
            .into_iter()
            .filter(|(_, value)| !value.is_null())
            .map(|(key, value)| (key, without_nulls(value)))
            .collect(),
        Value::Array(items) => items.into_iter().filter(|item| !item.is_null()).map(without_nulls).collect(),
        other => other,
    }
}

fn any_node(dice: &Dice) -> String {
    format!("n{}", dice.roll(0..=NODES - 1))
}

fn node(dice: &Dice, name: &str) -> Value {
    let (zone, region) = (dice.maybe(92, || dice.pick(&ZONES)), dice.maybe(70, || dice.pick(&REGIONS)));
    let labels = json!({
        HOST: dice.maybe(96, || name),
        ZONE: zone,
        REGION: zone.and(region),
        BETA_ZONE: dice.maybe(25, || zone.unwrap_or(ZONES[0])),
        BETA_REGION: dice.maybe(20, || region),
        EBS_ZONE: dice.maybe(70, || zone),
        GKE_ZONE: dice.maybe(70, || zone),
        "rack": dice.maybe(85, || dice.pick(&RACKS)),
        "generation": dice.maybe(85, || dice.pick(&GENERATIONS)),
    });
    let taint = |key| json!({"key": key, "value": dice.pick(&TAINT_VALUES), "effect": dice.pick(&EFFECTS)});
    let taints = TAINT_KEYS.map(|key| dice.maybe(9, || taint(key)));
    json!({
        "kind": "Node",
        "metadata": {"name": name, "labels": labels},
        "spec": {"taints": taints, "unschedulable": dice.percent(4)},
        "status": {"allocatable": resources::allocatable(dice)},
    })
}

fn pod(dice: &Dice, mix: &Mix, name: &str, app: &str) -> Value {
    let namespace = dice.pick(&["red", "red", "red", "red", "green", "blue"]);
    let labels = json!({
        "app": app,
        "tier": dice.maybe(70, || dice.pick(&TIERS)),
        "revision": dice.maybe(70, || dice.pick(&["1", "2"])),
    });
    let mut spec = resources::spec(dice, mix.ports);
    spec["volumes"] = storage::pod_volumes(dice, mix, namespace);
    json!({"kind": "Pod", "metadata": {"name": name, "namespace": namespace, "labels": labels}, "spec": spec})
}

fn resident(dice: &Dice, mix: &Mix, name: &str) -> Value {
    let mut pod = pod(dice, mix, name, dice.pick(&APPS));
    // A few are bound to a node that does not exist.
    pod["spec"]["nodeName"] = dice.maybe(97, || any_node(dice)).unwrap_or_else(|| "gone".into()).into();
    pod["spec"]["affinity"] = placement::resident_affinity(dice, mix);
    match dice.roll(1..=100) {
        1..=12 => pod["metadata"]["deletionTimestamp"] = "2030-01-01T00:00:00Z".into(),
        13..=16 => pod["status"] = json!({"phase": dice.pick(&["Succeeded", "Failed"])}),
        17..=32 => pod["status"] = resources::resizing(dice, &pod["spec"]),
        _ => {}
    }
    pod
}

fn probe(dice: &Dice, mix: &Mix, name: &str) -> Value {
    let app = if dice.percent(15) { NEW_APP } else { dice.pick(&APPS) };
    let mut pod = pod(dice, mix, name, app);
    placement::add_rules(dice, mix, app, &mut pod["spec"]);
    without_nulls(pod)
}
