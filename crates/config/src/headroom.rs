//! The `headroom` section.

use ebbtide_core::model::{Needs, Resources, Toleration};
use ebbtide_core::settings::{HeadroomRule, MAX_RESERVED_PODS};
use serde::Deserialize;
use serde_saphyr::Spanned;

use crate::fields::{List, Pairs, list, name, number, selector, window};
use crate::yaml::{Flaw, Key, at, key};

/// Every plan looks at every entry.
const MAX_ENTRIES: usize = 100;
const MAX_PERCENT: u32 = 1000;

/// The section as it was written.
#[derive(Default, Deserialize)]
#[serde(transparent)]
pub struct Headroom(Vec<Spanned<Entry>>);

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct Entry {
    name: Option<Spanned<String>>,
    #[serde(deserialize_with = "key")]
    requests: Pairs,
    #[serde(deserialize_with = "key")]
    replicas: Key<String>,
    #[serde(deserialize_with = "key")]
    percent: Key<String>,
    #[serde(deserialize_with = "key")]
    labels: Pairs,
    #[serde(deserialize_with = "key")]
    tolerates: List,
    #[serde(deserialize_with = "key")]
    windows: List,
}

impl Headroom {
    /// The entries, unless one makes no sense. One with no name is known by its place in the list.
    pub fn check(&self) -> Result<Vec<HeadroomRule>, Flaw> {
        let mut rules: Vec<HeadroomRule> = Vec::new();
        for entry in &self.0 {
            let rule = rule(entry, rules.len() + 1)?;
            if rules.len() == MAX_ENTRIES {
                return Err(at(entry)(format!("there are more than {MAX_ENTRIES} entries of headroom: join some")));
            } else if rules.iter().any(|other| other.name == rule.name) {
                return Err(at(entry)(format!("two entries of headroom are named {}: rename one", rule.name)));
            }
            rules.push(rule);
        }
        Ok(rules)
    }
}

fn rule(place: &Spanned<Entry>, position: usize) -> Result<HeadroomRule, Flaw> {
    let entry = &place.value;
    let (replicas, percent) = (number(&entry.replicas, MAX_RESERVED_PODS)?, number(&entry.percent, MAX_PERCENT)?);
    if replicas.or(percent).is_none() {
        return Err(at(place)("this headroom has no size: add `replicas`, `percent` or both".into()));
    }
    let needs = Needs {
        requests: requests(place)?,
        node_selector: selector(&entry.labels, "allow every node")?,
        tolerations: list(&entry.tolerates, "tolerates", "keep off tainted nodes", toleration)?,
        ..Needs::default()
    };
    let given = entry.name.as_ref().map(|given| name(given.value.trim()).map_err(at(given))).transpose()?;
    Ok(HeadroomRule {
        name: given.unwrap_or_else(|| position.to_string().into()),
        needs: needs.into(),
        replicas: replicas.unwrap_or(0),
        percent: percent.unwrap_or(0),
        windows: list(&entry.windows, "windows", "keep the room at all times", window)?,
    })
}

fn requests(entry: &Spanned<Entry>) -> Result<Resources, Flaw> {
    let lacking = || "say what one pod asks for, as in `requests: {cpu: 1, memory: 2Gi}`".to_owned();
    let written = entry.value.requests.as_ref().ok_or_else(|| at(entry)(lacking()))?;
    let pairs = || written.value.iter().flatten().map(|(name, amount)| (name.trim(), amount.trim()));
    let is_known = |name: &str| {
        ["cpu", "memory", "ephemeral-storage"].contains(&name) || name.starts_with("hugepages-") || name.contains('/')
    };
    if let Some((name, _)) = pairs().find(|(name, _)| !is_known(name)) {
        return Err(at(written)(format!(
            "{name:?} is not a resource: write cpu, memory, or a name such as nvidia.com/gpu"
        )));
    }
    let mut requests = Resources::parse(pairs()).map_err(|error| at(written)(error.to_string()))?;
    requests.iter().next().ok_or_else(|| at(written)(lacking()))?;
    requests.pods = 1;
    Ok(requests)
}

fn toleration(text: &str) -> Result<Toleration, String> {
    let (key, value) =
        text.split_once('=').map_or((text, None), |(key, value)| (key.trim(), Some(value.trim().into())));
    let is_fit = !key.is_empty() && !text.contains(':');
    is_fit
        .then(|| Toleration { key: Some(key.into()), value, effect: None })
        .ok_or_else(|| format!("{text:?} is not a taint: write KEY or KEY=VALUE, with no effect"))
}
