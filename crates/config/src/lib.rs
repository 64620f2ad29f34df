//! The file that `--config` names. The simulator's scenarios are read the same way, and have the same `budgets`.

mod budgets;
mod commitments;
mod devices;
mod fields;
mod headroom;
pub mod prices;
pub mod scheduler;
pub mod table;
pub mod text;
pub mod yaml;

use std::path::Path;

use ebbtide_core::settings::{Commitment, DeclaredDevices, HeadroomRule, NodeBudget};
use serde::Deserialize;
use serde::de::IgnoredAny;

pub use self::budgets::Budgets;
use self::commitments::Commitments;
use self::devices::Devices;
pub use self::headroom::Headroom;
pub use self::yaml::FileError;
use self::yaml::{Flaw, or_default};

const VERSION: u32 = 1;

/// What the file says.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Config {
    /// How many nodes may be disrupted at once, and when.
    pub budgets: Vec<NodeBudget>,
    /// What is paid for already.
    pub commitments: Vec<Commitment>,
    /// The room that is kept spare.
    pub headroom: Vec<HeadroomRule>,
    /// The devices of groups that have never had a node.
    pub devices: Vec<DeclaredDevices>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct File {
    #[serde(rename = "version")]
    _version: IgnoredAny,
    #[serde(deserialize_with = "or_default")]
    budgets: Budgets,
    #[serde(deserialize_with = "or_default")]
    commitments: Commitments,
    #[serde(deserialize_with = "or_default")]
    headroom: Headroom,
    #[serde(deserialize_with = "or_default")]
    devices: Devices,
}

impl Config {
    /// Reads the file.
    pub fn load(path: &Path) -> Result<Self, FileError> {
        Self::read(&yaml::load(path)?).map_err(|flaw| flaw.in_file(&path.display().to_string()))
    }

    fn read(text: &str) -> Result<Self, Flaw> {
        yaml::has_version(text, VERSION)?;
        let file = serde_saphyr::from_str::<Option<File>>(text)?.unwrap_or_default();
        Ok(Self {
            budgets: file.budgets.check()?,
            commitments: file.commitments.check()?,
            headroom: file.headroom.check()?,
            devices: file.devices.check()?,
        })
    }
}
