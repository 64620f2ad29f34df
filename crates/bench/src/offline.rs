//! `plan --from`, by the real binary, on files of each form.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};
use serde::Serialize;
use serde_json::ser::PrettyFormatter;
use serde_json::{Serializer, Value};

use crate::Setup;
use crate::figures::Figures;
use crate::objects::{self, GROUPS, PODS_PER_NODE};
use crate::population::{Layout, Population};
use crate::stencil::{Format, Replica, Stencils};
use crate::usage::time_and_peak;

/// Every node is then under the threshold, so the pods of each are tried elsewhere.
const THIN_MILLIS: u32 = 160;

pub fn plan(setup: &Setup, figures: &mut Figures) -> Result<()> {
    let (folder, ebbtide) = (tempfile::tempdir()?, || Command::new(&setup.contenders[0].path));
    let [json, snapshot, yaml, answer] =
        ["a.json", "snapshot.json", "a.yaml", "plan.json"].map(|name| folder.path().join(name));
    write_lists(&Population::plain(setup.nodes, THIN_MILLIS), &json, &yaml)?;
    time_and_peak(ebbtide().arg("snapshot").arg(&snapshot).arg("--from").arg(&json).stdout(Stdio::null()))?;
    let mut savings = Vec::new();
    for (form, file) in [("kubectl's JSON", json), ("A snapshot", snapshot), ("kubectl's YAML", yaml)] {
        let (seconds, peak) =
            time_and_peak(ebbtide().args(["plan", "-o=json", "--from"]).arg(&file).stdout(File::create(&answer)?))?;
        figures.add(&format!("{form}, MiB of file"), fs::metadata(file)?.len() as f64 / f64::from(1 << 20));
        figures.add(&format!("{form}, s"), seconds);
        figures.add(&format!("{form}, peak MiB"), peak);
        let plan: Value = serde_json::from_slice(&fs::read(&answer)?)?;
        let pods: u64 = plan["nodes"].as_array().into_iter().flatten().filter_map(|node| node["pods"].as_u64()).sum();
        ensure!(pods == (setup.nodes * PODS_PER_NODE) as u64, "{form} gave only {pods} pods");
        savings.push(plan["saving"]["nodes"].as_u64().unwrap_or(0) as usize);
    }
    ensure!(savings.iter().all(|saving| *saving == savings[0]), "the forms give different savings: {savings:?}");
    figures.add("Nodes found unneeded", savings[0]);
    Ok(())
}

/// CPU and memory for each layout alone and for all together, at a tenth of the size and at the whole.
pub fn shapes(setup: &Setup, figures: &mut Figures) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("cluster.json");
    let alone = Layout::ALL.map(|layout| (format!("{layout:?}"), vec![layout]));
    for (name, layouts) in alone.into_iter().chain([("All of them".into(), Layout::ALL.into())]) {
        let mut runs = Vec::new();
        for nodes in [setup.nodes / 10, setup.nodes] {
            let population = Population::mixed(&layouts, nodes, PODS_PER_NODE, THIN_MILLIS, setup.seed);
            let mut writer = BufWriter::new(File::create(&file)?);
            for (index, item) in items(&population, Format::Bare).enumerate() {
                write!(writer, "{}{}", if index == 0 { "[" } else { "," }, item?)?;
            }
            write!(writer, "]").and_then(|()| writer.flush())?;
            let mut plan = Command::new(&setup.contenders[0].path);
            runs.push(time_and_peak(plan.args(["plan", "--from"]).arg(&file).stdout(Stdio::null()))?);
        }
        figures.add_growth(&format!("{name}, s"), [runs[0].0, runs[1].0]);
        figures.add(&format!("{name}, peak MiB"), runs[1].1);
    }
    Ok(())
}

fn items(population: &Population, format: Format) -> impl Iterator<Item = Result<Value>> {
    let node = move |index| {
        let mut node = objects::node(index, &format!("cloud:///zone/i-{index:017}"));
        node["metadata"]["labels"]["eks.amazonaws.com/nodegroup"] = format!("group-{}", index % GROUPS).into();
        node["status"].as_object_mut().filter(|_| format == Format::Bare).and_then(|status| status.remove("images"));
        Ok(("v1", "Node", node))
    };
    let mut stencils = Stencils::default();
    let pod = move |replica: &Replica| Ok(("v1", "Pod", serde_json::from_slice(&stencils.print(*replica, format))?));
    let all = ((0..population.nodes).map(node).chain(population.pods.iter().map(pod)))
        .chain(population.companions().map(|([_, api_version, kind], object)| Ok((api_version, kind, object))));
    all.map(|item: Result<(&str, &str, Value)>| {
        let (api_version, kind, mut object) = item?;
        (object["apiVersion"], object["kind"]) = (api_version.into(), kind.into());
        // kubectl leaves them out, and sorts the keys.
        object["metadata"].as_object_mut().and_then(|metadata| metadata.remove("managedFields"));
        object.sort_all_objects();
        Ok(object)
    })
}

/// With kubectl's indentation, which is most of the bytes.
fn write_lists(population: &Population, json: &Path, yaml: &Path) -> Result<()> {
    let (mut json, mut yaml) = (BufWriter::new(File::create(json)?), BufWriter::new(File::create(yaml)?));
    write!(json, "{{\n    \"apiVersion\": \"v1\",\n    \"items\": [")?;
    writeln!(yaml, "apiVersion: v1\nitems:")?;
    for (index, item) in items(population, Format::Json).enumerate() {
        let (item, mut text) = (item?, Vec::new());
        item.serialize(&mut Serializer::with_formatter(&mut text, PrettyFormatter::with_indent(b"    ")))?;
        write!(
            json,
            "{}\n        {}",
            if index > 0 { "," } else { "" },
            String::from_utf8(text)?.replace('\n', "\n        ")
        )?;
        write!(yaml, "{}", serde_saphyr::to_string(&[item])?)?;
    }
    writeln!(json, "\n    ],\n    \"kind\": \"List\"\n}}")?;
    writeln!(yaml, "kind: List")?;
    Ok(json.flush().and(yaml.flush())?)
}
