//! Evidence that Ebbtide agrees with the real control plane: on single verdicts, on what a burst needs, and on evictions.

mod ablation;
mod bursts;
mod case;
mod dice;
mod differential;
mod evictions;
mod fixture;
mod generate;
mod growth;
mod oracle;
mod sentinels;
mod shrink;
mod volumes;

use std::ops::Range;

use anyhow::{Context, Result, ensure};
use ebbtide_lab::Lab;
use ebbtide_lab::cloud::Group;

const EBBTIDE: &str = env!("CARGO_BIN_EXE_ebbtide");
const NO_SHRINKING: &str = "--scale-down-enabled=false";

/// The seeds that a variable names, as `FROM..TO`.
fn seeds(variable: &str, default: Range<u64>) -> Result<Range<u64>> {
    let Ok(text) = std::env::var(variable) else { return Ok(default) };
    let range = text.split_once("..").and_then(|(from, to)| Some(from.parse().ok()?..to.parse().ok()?));
    let range: Range<u64> = range.with_context(|| format!("{variable} is {text:?}; write a range such as 0..200"))?;
    ensure!(!range.is_empty(), "{variable} names no seed; the end of the range is left out");
    Ok(range)
}

/// The given groups, empty, beside one full node that cannot go.
async fn growable_lab(groups: impl IntoIterator<Item = Group>) -> Result<Lab> {
    let lab = Lab::start(groups.into_iter().chain([Group { min: 1, max: 1, ..Group::new("system") }])).await?;
    let [node] = lab.cloud.add("system").await?;
    lab.pin(&node, 4000).await?;
    Ok(lab)
}

/// Whether a pod in namespace `default` has an event with this reason, whose message has these words.
async fn has_event(lab: &Lab, pod: &str, reason: &str, words: &str) -> bool {
    let path = format!("/api/v1/namespaces/default/events?fieldSelector=involvedObject.name={pod},reason={reason}");
    let events = lab.api().get(&path).await.unwrap_or_default();
    let mut messages = events["items"].as_array().into_iter().flatten().filter_map(|event| event["message"].as_str());
    messages.any(|message| message.contains(words))
}
