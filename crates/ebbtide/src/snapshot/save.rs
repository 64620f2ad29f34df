//! `ebbtide snapshot`.

use std::io::{self, Write};

use anyhow::{Context, Result};
use ebbtide_cluster::{decode, kind_name};
use ebbtide_core::model::{Change, Kind, Moment};
use serde::Serialize;

use super::format::{self, Facts, Presence};
use super::{as_written, gather};
use crate::flags::Options;
use crate::show::{Exit, Page, Tone, units};

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Receipt {
    file: String,
    taken_at: Moment,
    nodes: usize,
    pods: usize,
    /// `None` if no cloud was asked.
    groups: Option<usize>,
    /// What could not be read.
    troubles: Vec<String>,
}

/// The file is written only once everything has been read, so a failure leaves an earlier snapshot as it was.
pub async fn save(options: &Options) -> Result<Exit> {
    let mut text = format!(r#"{{"kind":"{}","version":{},"items":["#, format::KIND, format::VERSION).into_bytes();
    let (mut receipt, machine_ids) = (Receipt::default(), as_written());
    let mut keep = |kind: Kind, json: &[u8]| {
        // That leaves out finished pods, and all of Longhorn's settings but a few.
        if matches!(decode(kind, json, &machine_ids), Change::Put(..)) {
            [b"\n", json, b","].into_iter().for_each(|part| text.extend(part));
            receipt.nodes += usize::from(kind == Kind::Node);
            receipt.pods += usize::from(kind == Kind::Pod);
        }
    };
    let (_, facts) = gather(options, &mut keep).await?;
    text.pop_if(|last| *last == b',');
    // The facts go on where the items end, in the same object.
    writeln!(text, "\n],{}", serde_json::to_string_pretty(&facts)?.trim_start_matches('{'))?;

    let target = &options.look.target;
    receipt.file = target.display().to_string();
    (receipt.taken_at, receipt.troubles) = (facts.taken_at, troubles(&facts));
    receipt.groups = facts.cloud.map(|cloud| cloud.groups.len());
    if receipt.file == "-" {
        io::stdout().write_all(&text).context("cannot write the snapshot")?;
        receipt.troubles.iter().for_each(|trouble| tracing::warn!("{trouble}"));
    } else {
        std::fs::write(target, text).with_context(|| format!("cannot write {}", receipt.file))?;
        options.look.output.print(&receipt, |page| draw(page, &receipt))?;
    }
    Ok(if receipt.troubles.is_empty() { Exit::Fine } else { Exit::Attention })
}

fn troubles(facts: &Facts) -> Vec<String> {
    // Few roles may read our two ConfigMaps, and a plan says so where that matters.
    let kinds = Kind::ALL.into_iter().filter(|kind| !matches!(kind, Kind::PriorityConfig | Kind::Control));
    let forbidden = kinds.filter(|kind| facts.presence(*kind) == Presence::Forbidden);
    let groups = facts.cloud.iter().flat_map(|cloud| &cloud.groups).filter_map(|group| {
        Some(format!("group {} cannot be read: {}", group.id, group.error.as_ref().or(group.details_error.as_ref())?))
    });
    forbidden.map(|kind| format!("the role may not list {}", kind_name(kind))).chain(groups).collect()
}

fn draw(page: &mut Page, receipt: &Receipt) {
    let (nodes, pods) = (units::count(receipt.nodes, "node"), units::count(receipt.pods, "pod"));
    page.line(match receipt.groups {
        Some(groups) => format!("Saved {nodes}, {pods} and {} to {}.", units::count(groups, "group"), receipt.file),
        None => format!(
            "Saved {nodes} and {pods} to {}. No cloud was asked, so a node label will give the groups.",
            receipt.file
        ),
    });
    receipt.troubles.iter().for_each(|trouble| page.line(Tone::Warning.on(format_args!("- {trouble}"))));
}
