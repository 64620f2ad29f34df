//! The rules by which a pod chooses among nodes and neighbours.

use serde_json::{Value, json};

use super::{
    APPS, EFFECTS, GENERATIONS, HOST, Mix, NAMESPACES, RACKS, TAINT_KEYS, TAINT_VALUES, TIERS, ZONE, ZONES, any_node,
};
use crate::dice::Dice;

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";

pub fn add_rules(dice: &Dice, mix: &Mix, app: &str, spec: &mut Value) {
    let terms = || dice.many(1..=dice.pick(&[1, 2]), || pod_term(dice, app, dice.pick(&[HOST, HOST, ZONE, "rack"])));
    let pod_rules = || match dice.percent(90) {
        true => json!({REQUIRED: terms()}),
        false => json!({PREFERRED: [{"weight": 1, "podAffinityTerm": pod_term(dice, app, ZONE)}]}),
    };
    spec["affinity"] = json!({
        "nodeAffinity": dice.maybe(mix.node_affinity, || json!({REQUIRED: node_selector(dice)})),
        "podAffinity": dice.maybe(mix.pod_affinity, pod_rules),
        "podAntiAffinity": dice.maybe(mix.pod_affinity, pod_rules),
    });
    spec["nodeSelector"] = json!({
        ZONE: dice.maybe(mix.node_affinity / 4, || dice.pick(&ZONES)),
        "rack": dice.maybe(2, || dice.pick(&RACKS)),
    });
    spec["tolerations"] = dice.many(0..=2, || toleration(dice)).into();
    if dice.percent(mix.spread) {
        let keys = dice.few(&[HOST, ZONE, ZONE, "rack"]);
        spec["topologySpreadConstraints"] = keys.into_iter().map(|key| spread(dice, app, key)).collect();
    }
}

/// A resident's anti-affinity binds later pods, and its affinity must not.
pub fn resident_affinity(dice: &Dice, mix: &Mix) -> Value {
    let rules = || {
        let key = dice.pick(&[HOST, HOST, HOST, HOST, HOST, HOST, "rack", ZONE]);
        json!({REQUIRED: [pod_term(dice, dice.pick(&APPS), key)]})
    };
    json!({"podAntiAffinity": dice.maybe(mix.pod_affinity / 2, rules), "podAffinity": dice.maybe(5, rules)})
}

fn toleration(dice: &Dice) -> Value {
    let (key, effect) = (dice.pick(&TAINT_KEYS), dice.maybe(50, || dice.pick(&EFFECTS)));
    match dice.roll(1..=8) {
        1 => json!({"operator": "Exists", "effect": effect}),
        2 => json!({"key": "node.kubernetes.io/unschedulable", "operator": "Exists", "effect": effect}),
        3..=5 => json!({"key": key, "operator": "Exists", "effect": effect}),
        _ => {
            json!({"key": key, "operator": dice.maybe(50, || "Equal"), "value": dice.pick(&TAINT_VALUES), "effect": effect})
        }
    }
}

fn expression(dice: &Dice, key: &str, values: &[&str]) -> Value {
    match dice.pick(&["In", "In", "In", "NotIn", "NotIn", "Exists", "DoesNotExist"]) {
        operator @ ("In" | "NotIn") => json!({"key": key, "operator": operator, "values": dice.few(values)}),
        operator => json!({"key": key, "operator": operator}),
    }
}

/// Alternatives over labels and names. A few are empty, or compare with something that is no number.
pub fn node_selector(dice: &Dice) -> Value {
    let on_labels = || match dice.roll(1..=4) {
        1 => expression(dice, ZONE, &ZONES),
        2 => expression(dice, "rack", &RACKS),
        3 => expression(dice, "generation", &GENERATIONS),
        _ => json!({"key": "generation", "operator": dice.pick(&["Gt", "Lt"]), "values": [dice.pick(&GENERATIONS)]}),
    };
    let on_name =
        || json!({"key": "metadata.name", "operator": dice.pick(&["In", "NotIn"]), "values": [any_node(dice)]});
    let term = || {
        json!({
            "matchExpressions": dice.maybe(85, || dice.many(1..=2, on_labels)),
            "matchFields": dice.maybe(25, || dice.many(1..=2, on_name)),
        })
    };
    json!({"nodeSelectorTerms": dice.many(1..=3, term)})
}

/// Mostly the pod's own app. A few are empty, and a few null.
fn pod_selector(dice: &Dice, app: &str) -> Value {
    match dice.roll(1..=20) {
        1 => Value::Null,
        2 => json!({}),
        3..=5 => json!({"matchExpressions": [expression(dice, "app", &APPS)]}),
        6..=7 => json!({"matchLabels": {"app": app}, "matchExpressions": [expression(dice, "tier", &TIERS)]}),
        8..=11 => json!({"matchLabels": {"app": dice.pick(&APPS)}}),
        _ => json!({"matchLabels": {"app": app}}),
    }
}

fn pod_term(dice: &Dice, app: &str, key: &str) -> Value {
    let namespace_selector = || match dice.roll(1..=3) {
        1 => json!({}),
        2 => json!({"matchLabels": {"live": "yes"}}),
        _ => json!({"matchExpressions": [expression(dice, "team", &["a", "b"])]}),
    };
    let mut term = json!({
        "labelSelector": pod_selector(dice, app),
        "topologyKey": key,
        "namespaces": dice.maybe(25, || dice.few(&NAMESPACES)),
        "namespaceSelector": dice.maybe(30, namespace_selector),
    });
    if !term["labelSelector"].is_null() && dice.percent(20) {
        term[dice.pick(&["matchLabelKeys", "mismatchLabelKeys"])] = json!(["revision"]);
    }
    term
}

fn spread(dice: &Dice, app: &str, key: &str) -> Value {
    let (selector, hard) = (pod_selector(dice, app), dice.percent(90));
    let policy = || dice.maybe(60, || dice.pick(&["Honor", "Ignore"]));
    json!({
        "topologyKey": key,
        "maxSkew": dice.pick(&[1, 1, 1, 2, 3]),
        "whenUnsatisfiable": if hard { "DoNotSchedule" } else { "ScheduleAnyway" },
        "minDomains": (hard && dice.percent(35)).then(|| dice.roll(1..=6)),
        "nodeAffinityPolicy": policy(),
        "nodeTaintsPolicy": policy(),
        "matchLabelKeys": (!selector.is_null() && dice.percent(25)).then_some(["revision"]),
        "labelSelector": selector,
    })
}
