//! The `devices` section.

use std::collections::BTreeMap;

use ebbtide_core::model::{Attribute, Device, DeviceCapacity, DeviceSet, Text};
use ebbtide_core::settings::DeclaredDevices;
use serde::Deserialize;
use serde_saphyr::Spanned;

use crate::fields::{List, Pairs, group, list, number, selector};
use crate::yaml::{Flaw, Key, at, key};

const MAX_ENTRIES: usize = 500;
/// What one ResourceSlice holds.
const MAX_DEVICES: u32 = 128;

/// The section as it was written.
#[derive(Default, Deserialize)]
#[serde(transparent)]
pub struct Devices(Vec<Spanned<Entry>>);

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct Entry {
    #[serde(deserialize_with = "key")]
    groups: List,
    #[serde(deserialize_with = "key")]
    labels: Pairs,
    driver: String,
    #[serde(deserialize_with = "key")]
    count: Key<String>,
    attributes: BTreeMap<String, Spanned<Typed>>,
    capacity: BTreeMap<String, Spanned<Amount>>,
}

/// As a ResourceSlice has it, so that a device can be copied from one.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct Typed {
    int: Option<i64>,
    bool: Option<bool>,
    string: Option<String>,
    version: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Amount {
    value: String,
}

impl Devices {
    /// The entries, unless one makes no sense.
    pub fn check(&self) -> Result<Vec<DeclaredDevices>, Flaw> {
        if let Some(extra) = self.0.get(MAX_ENTRIES) {
            return Err(at(extra)(format!(
                "there are more than {MAX_ENTRIES} entries of devices: give one several groups"
            )));
        }
        self.0.iter().map(declared).collect()
    }
}

fn declared(place: &Spanned<Entry>) -> Result<DeclaredDevices, Flaw> {
    let Entry { groups, labels, driver, count, attributes, capacity } = &place.value;
    let Some(count) = number(count, MAX_DEVICES)?.filter(|count| *count > 0 && !driver.trim().is_empty()) else {
        return Err(at(place)("give these devices a `driver`, and a `count` of at least 1".into()));
    };
    if groups.is_none() && labels.is_none() {
        return Err(at(place)("say which nodes have these devices: add `groups` or `labels`".into()));
    }
    let amount = |(name, amount): (&String, &Spanned<Amount>)| {
        let value = amount.value.value.trim().parse().map_err(|error| at(amount)(format!("{error}")))?;
        Ok((Text::from(name.trim()), DeviceCapacity { value, policy: None }))
    };
    let device = Device {
        attributes: attributes.iter().map(attribute).collect::<Result<_, _>>()?,
        capacity: capacity.iter().map(amount).collect::<Result<_, Flaw>>()?,
        ..Device::default()
    };
    Ok(DeclaredDevices {
        groups: list(groups, "groups", "go by `labels` alone", group)?,
        selector: selector(labels, "go by `groups` alone")?,
        set: DeviceSet::of_alike(driver.trim(), &device, count).into(),
    })
}

fn attribute((name, typed): (&String, &Spanned<Typed>)) -> Result<(Text, Attribute), Flaw> {
    let Typed { int, bool, string, version } = &typed.value;
    let text = |text: &Option<String>| text.as_deref().map(|text| Text::from(text.trim()));
    let all = [
        int.map(Attribute::Int),
        bool.map(Attribute::Bool),
        text(string).map(Attribute::String),
        text(version).map(Attribute::Version),
    ];
    match &Vec::from_iter(all.into_iter().flatten())[..] {
        [value] if value.is_valid() => Ok((name.trim().into(), value.clone())),
        [_] => Err(at(typed)(format!("attribute {name:?} is not a version: write three numbers, as in 9.0.0"))),
        _ => Err(at(typed)(format!("give attribute {name:?} exactly one of `string`, `int`, `bool` and `version`"))),
    }
}
