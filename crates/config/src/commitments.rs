//! The `commitments` section.

use ebbtide_core::model::Price;
use ebbtide_core::settings::{Commitment, Committed};
use serde::Deserialize;
use serde_saphyr::Spanned;

use crate::fields::{Pairs, selector};
use crate::yaml::{Flaw, Key, at, key};

/// Every trial of a move asks every commitment.
const MAX_COMMITMENTS: usize = 200;

/// The section as it was written.
#[derive(Default, Deserialize)]
#[serde(transparent)]
pub struct Commitments(Vec<Spanned<Entry>>);

#[derive(Default, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields, default)]
struct Entry {
    #[serde(deserialize_with = "key")]
    labels: Pairs,
    #[serde(deserialize_with = "key")]
    nodes: Key<String>,
    #[serde(deserialize_with = "key")]
    cpu: Key<String>,
    #[serde(deserialize_with = "key")]
    hourly_price: Key<String>,
}

impl Commitments {
    /// The commitments, unless one makes no sense.
    pub fn check(&self) -> Result<Vec<Commitment>, Flaw> {
        if let Some(extra) = self.0.get(MAX_COMMITMENTS) {
            return Err(at(extra)(format!(
                "there are more than {MAX_COMMITMENTS} commitments: add up those that are alike"
            )));
        }
        self.0.iter().map(commitment).collect()
    }
}

fn commitment(entry: &Spanned<Entry>) -> Result<Commitment, Flaw> {
    let Entry { labels, nodes, cpu, hourly_price } = &entry.value;
    let read = |key: &Key<String>, parse: fn(&str) -> Option<Committed>, wanted: &str| {
        let key = key.as_ref()?;
        let text = key.value.as_deref().unwrap_or_default().trim();
        Some(parse(text).ok_or_else(|| at(key)(format!("{text:?} is not an amount: write {wanted}"))))
    };
    let mut amounts = [
        read(nodes, |text| text.parse().ok().map(Committed::Nodes), "a whole number of machines"),
        read(cpu, |text| text.parse().ok().map(Committed::Cores), "a whole number of cores"),
        read(hourly_price, |text| Price::parse(text).map(Committed::Hourly), "a price above zero, such as 12.50"),
    ]
    .into_iter()
    .flatten();
    let (Some(amount), None) = (amounts.next(), amounts.next()) else {
        return Err(at(entry)("give this commitment exactly one of `nodes`, `cpu` and `hourly-price`".into()));
    };
    Ok(Commitment { amount: amount?, machines: selector(labels, "cover every on-demand machine")? })
}
