//! The ConfigMap in which people give instructions.

use std::collections::BTreeMap;

use ebbtide_core::model::{Controls, Object};

use super::meta::Meta;
use super::{Decoded, mirror};

mirror! {
    struct ControlMap {
        metadata: Meta,
        data: BTreeMap<String, String>,
    }
}

pub(super) fn config(json: &[u8]) -> Decoded {
    let map: ControlMap = serde_json::from_slice(json)?;
    Ok((map.metadata.key(), Object::Control(Controls::parse(map.data).into())))
}
