//! The ConfigMap in which people give instructions.

use std::collections::BTreeMap;
use std::sync::Arc;

use ebbtide_core::model::{Controls, ObjectKey};

use super::meta::Meta;
use super::{Malformed, mirror};

mirror! {
    struct ControlMap {
        metadata: Meta,
        data: BTreeMap<String, String>,
    }
}

pub(crate) fn controls(json: &[u8]) -> Result<(ObjectKey, Arc<Controls>), Malformed> {
    let map: ControlMap = serde_json::from_slice(json)?;
    Ok((map.metadata.key(), Controls::parse(map.data).into()))
}
