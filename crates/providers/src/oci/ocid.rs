//! Oracle's ids: `ocid1.TYPE.REALM.REGION.UNIQUE`, where the region may be empty.

use std::fmt;

use ebbtide_core::model::{GroupId, MachineId};
use serde::{Deserialize, Serialize};

/// An id whose every character is safe in a URL's path and in a header.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Ocid(String);

impl Ocid {
    pub fn parse(text: &str) -> Result<Self, String> {
        let is_plain = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte));
        match text.split('.').collect::<Vec<_>>()[..] {
            ["ocid1", kind, realm, _, .., unique] if is_plain && ![kind, realm, unique].contains(&"") => {
                Ok(Self(text.into()))
            }
            _ => Err(format!("{text:?} is not an OCID")),
        }
    }

    /// Parses an id that must be of one of these types.
    pub fn parse_as(kinds: &[&str], text: &str) -> Result<Self, String> {
        let id = Self::parse(text).ok().filter(|id| kinds.contains(&id.kind()));
        id.ok_or_else(|| format!("{text:?} is not an OCID of type {}", kinds.join(" or ")))
    }

    pub fn instance(text: &str) -> Result<Self, String> {
        Self::parse_as(&["instance"], text)
    }

    /// A tenancy is its own root compartment.
    pub fn compartment(text: &str) -> Result<Self, String> {
        Self::parse_as(&["compartment", "tenancy"], text)
    }

    pub fn kind(&self) -> &str {
        self.field(1)
    }

    pub fn realm(&self) -> &str {
        self.field(2)
    }

    pub fn region(&self) -> &str {
        self.field(3)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn to_group(&self) -> GroupId {
        self.as_str().into()
    }

    pub fn to_machine(&self) -> MachineId {
        self.as_str().into()
    }

    fn field(&self, index: usize) -> &str {
        self.0.split('.').nth(index).unwrap_or_default()
    }
}

impl TryFrom<String> for Ocid {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Self::parse(&text)
    }
}

impl fmt::Display for Ocid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
