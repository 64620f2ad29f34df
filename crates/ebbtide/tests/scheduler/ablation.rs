//! Which device rules decide verdicts. Most refusals read alike, so each rule is taken out of the objects in turn.

use std::fmt;

use anyhow::{Result, ensure};
use serde_json::{Map, Value, json};

use crate::case::{Case, Verdicts, feasible};

type Fields = Map<String, Value>;

/// A rule, the kind of object that has it, and how to take it out of any part of such an object.
type Rule = (&'static str, &'static str, fn(&mut Fields));

const RULES: [Rule; 21] = [
    ("a class's selectors", "DeviceClass", |it| _ = it.remove("selectors")),
    ("a request's selectors", "ResourceClaim", |it| _ = it.remove("selectors")),
    ("count", "ResourceClaim", |it| replace(it, "count", 1.into())),
    ("All", "ResourceClaim", |it| {
        if it.get("allocationMode").is_some_and(|mode| mode == "All") {
            it.extend([("allocationMode".into(), "ExactCount".into()), ("count".into(), 1.into())]);
        }
    }),
    ("firstAvailable", "ResourceClaim", |it| retain(it, "firstAvailable", |it| it["name"] == "s0")),
    ("matchAttribute", "ResourceClaim", |it| retain(it, "constraints", |it| it["matchAttribute"].is_null())),
    ("distinctAttribute", "ResourceClaim", |it| retain(it, "constraints", |it| it["distinctAttribute"].is_null())),
    ("a constraint's requests", "ResourceClaim", |it| retain(it, "requests", |it| !it.is_string())),
    ("admin access", "ResourceClaim", |it| _ = it.remove("adminAccess")),
    ("devices in use", "ResourceClaim", |it| retain(it, "results", |_| false)),
    ("an allocated claim's nodes", "ResourceClaim", |it| _ = it.remove("nodeSelector")),
    ("tolerations", "ResourceClaim", |it| _ = it.remove("tolerations")),
    ("capacity requests", "ResourceClaim", |it| _ = it.remove("capacity")),
    ("consumed capacity", "ResourceClaim", |it| replace(it, "consumedCapacity", json!({"queues": "0"}))),
    ("request policies", "ResourceSlice", |it| _ = it.remove("requestPolicy")),
    ("counters", "ResourceSlice", |it| _ = it.remove("consumesCounters")),
    ("device taints", "ResourceSlice", |it| _ = it.remove("taints")),
    ("generations", "ResourceSlice", |it| {
        if it.get("generation").is_some_and(|generation| generation == 1) && it.contains_key("resourceSliceCount") {
            replace(it, "name", format!("old-{}", it["name"].as_str().unwrap_or_default()).into());
        }
    }),
    ("the nodes of a network pool", "ResourceSlice", |it| {
        if it.remove("nodeSelector").is_some() {
            it.insert("allNodes".into(), true.into());
        }
    }),
    ("taint rules", "DeviceTaintRule", |it| replace(it, "deviceSelector", json!({"driver": "none"}))),
    ("extended resources", "DeviceClass", |it| _ = it.remove("extendedResourceName")),
];

fn replace(fields: &mut Fields, name: &str, value: Value) {
    if let Some(held) = fields.get_mut(name) {
        *held = value;
    }
}

fn retain(fields: &mut Fields, list: &str, keeps: fn(&Value) -> bool) {
    fields.get_mut(list).and_then(Value::as_array_mut).into_iter().for_each(|items| items.retain(keeps));
}

fn edit_throughout(value: &mut Value, edit: fn(&mut Fields)) {
    match value {
        Value::Object(fields) => {
            edit(fields);
            fields.values_mut().for_each(|value| edit_throughout(value, edit));
        }
        Value::Array(items) => items.iter_mut().for_each(|item| edit_throughout(item, edit)),
        _ => {}
    }
}

/// For each rule, how many verdicts are different without it.
#[derive(Default)]
pub struct Flips([usize; RULES.len()]);

impl Flips {
    pub fn count(&mut self, case: &Case) -> Result<()> {
        let (with, mut edited) = (case.verdicts()?, case.clone());
        for ((_, kind, edit), count) in RULES.iter().zip(&mut self.0) {
            let places = Vec::from_iter((0..case.objects.len()).filter(|at| case.objects[*at]["kind"] == *kind));
            places.iter().for_each(|at| edit_throughout(&mut edited.objects[*at], *edit));
            let flipped = |(with, without): (&Verdicts, Verdicts)| match feasible(with) {
                Some(_) => with.values().zip(without.values()).filter(|(a, b)| a.is_ok() != b.is_ok()).count(),
                None => 0,
            };
            *count += with.iter().zip(edited.verdicts()?).map(flipped).sum::<usize>();
            places.iter().for_each(|at| edited.objects[*at].clone_from(&case.objects[*at]));
        }
        Ok(())
    }

    pub fn ensure_each_rule_decides(&self) -> Result<()> {
        let idle = Vec::from_iter(RULES.iter().zip(self.0).filter(|(_, count)| *count == 0).map(|(rule, _)| rule.0));
        ensure!(idle.is_empty(), "these never decided a verdict: {idle:?}");
        Ok(())
    }
}

impl fmt::Display for Flips {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        RULES.iter().zip(self.0).try_for_each(|((rule, ..), count)| writeln!(f, "{count:>9}  {rule}"))
    }
}
