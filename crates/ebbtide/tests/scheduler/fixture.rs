//! Small cases with the real scheduler's answer, which run without a control plane.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::case::{Case, Feasible, feasible, namespace};
use crate::oracle::{Oracle, Ruling};

/// Fields that the API server fills in, and that no filter reads.
const NOISE: [&str; 11] = [
    "creationTimestamp",
    "daemonEndpoints",
    "dnsPolicy",
    "enableServiceLinks",
    "imagePullPolicy",
    "managedFields",
    "nodeInfo",
    "preemptionPolicy",
    "securityContext",
    "terminationMessagePath",
    "terminationMessagePolicy",
];

/// One pod in one cluster, as the API server returned them.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fixture {
    /// The nodes that the scheduler allowed, unless it failed.
    feasible: Feasible,
    pod: Value,
    objects: Vec<Value>,
}

impl Fixture {
    /// The ruling on a case's first probe.
    pub fn record(Ruling { stored, feasible }: Ruling) -> Option<Self> {
        let Case { mut objects, probes } = stored;
        let mut pod = probes.into_iter().next()?;
        pod.as_object_mut()?.remove("status");
        let inhabited: Vec<String> = objects.iter().chain([&pod]).map(|object| namespace(object).into()).collect();
        objects.retain(|object| {
            object["kind"] != "Namespace" || inhabited.iter().any(|name| object["metadata"]["name"] == **name)
        });
        objects.iter_mut().chain([&mut pod]).for_each(|object| strip(object, &NOISE));
        Some(Self { feasible: feasible.into_iter().next()?, pod, objects })
    }

    /// YAML, with one object on each line.
    pub fn text(&self) -> String {
        let objects: String = self.objects.iter().map(|object| format!("- {object}\n")).collect();
        format!("feasible: {}\npod: {}\nobjects:\n{objects}", json!(self.feasible), self.pod)
    }

    /// Writes it under the build folder, from where a person can move it among the fixtures.
    pub fn save(&self, name: &str) -> Result<PathBuf> {
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
        fs::write(&path, self.text()).with_context(|| format!("cannot write {}", path.display()))?;
        Ok(path)
    }

    fn case(&self) -> Case {
        Case { objects: self.objects.clone(), probes: vec![self.pod.clone()] }
    }

    /// The case in a form that the API server admits again.
    fn submission(&self) -> Case {
        let mut case = self.case();
        let is_from_a_template =
            |it: &Value| it["kind"] == "ResourceClaim" && it["metadata"]["ownerReferences"].is_array();
        case.objects.retain(|object| object["kind"] != "Namespace" && !is_from_a_template(object));
        for object in case.objects.iter_mut().chain(&mut case.probes) {
            object["metadata"]["uid"].take();
            if !object["metadata"]["resourceVersion"].take().is_null() {
                // Admission has merged these keys into their selectors, and refuses to do it twice.
                strip(object, &["matchLabelKeys", "mismatchLabelKeys"]);
            }
        }
        case
    }
}

/// Removes fields at any depth.
fn strip(value: &mut Value, unwanted: &[&str]) {
    match value {
        Value::Object(fields) => {
            fields.retain(|field, _| !unwanted.contains(&field.as_str()));
            fields.values_mut().for_each(|value| strip(value, unwanted));
        }
        Value::Array(items) => items.iter_mut().for_each(|item| strip(item, unwanted)),
        _ => {}
    }
}

fn fixtures() -> Result<Vec<(String, Fixture)>> {
    let mut fixtures = Vec::new();
    for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/scheduler/fixtures"))? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        let fixture = serde_saphyr::from_str(&fs::read_to_string(entry.path())?).with_context(|| name.clone())?;
        fixtures.push((name, fixture));
    }
    ensure!(!fixtures.is_empty(), "there are no fixtures");
    Ok(fixtures)
}

#[test]
fn our_verdicts_match_the_recorded_ones() -> Result<()> {
    for (name, fixture) in fixtures()? {
        let verdicts = &fixture.case().verdicts()?[0];
        assert_eq!(feasible(verdicts), fixture.feasible, "{name}: {verdicts:?}");
    }
    Ok(())
}

#[tokio::test]
async fn the_real_scheduler_still_gives_the_recorded_verdicts() -> Result<()> {
    let (mut fixtures, mut outdated) = (fixtures()?, Vec::new());
    let has_devices = |(_, fixture): &(String, Fixture)| fixture.case().has_devices();
    fixtures.sort_by_key(has_devices);
    for family in fixtures.chunk_by(|a, b| has_devices(a) == has_devices(b)) {
        let mut oracle = Oracle::start(has_devices(&family[0])).await?;
        for (name, fixture) in family {
            let ruling = oracle.judge(&fixture.submission()).await.with_context(|| name.clone())?;
            let fresh = Fixture::record(ruling).context("no ruling")?;
            if fresh.feasible != fixture.feasible {
                outdated.push(fresh.save(name)?);
            }
        }
    }
    ensure!(outdated.is_empty(), "the scheduler answers otherwise; its answers are recorded in {outdated:#?}");
    Ok(())
}
