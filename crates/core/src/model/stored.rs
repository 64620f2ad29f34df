//! Versioned JSON, the form of everything that is stored in the cluster.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// Why stored text was not read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Illegible {
    /// A later release wrote it, in this version. It must be left alone.
    #[error("it is of a later version ({0})")]
    Later(u64),
    #[error("{0}")]
    Garbled(String),
}

/// Reads any version up to `latest`.
pub(crate) fn parse<T: DeserializeOwned>(text: &str, latest: u32) -> Result<T, Illegible> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u64,
    }
    let garbled = |error: serde_json::Error| Illegible::Garbled(error.to_string());
    match serde_json::from_str::<Versioned>(text).map_err(garbled)?.version {
        version if version > latest.into() => Err(Illegible::Later(version)),
        _ => serde_json::from_str(text).map_err(garbled),
    }
}

pub(crate) fn print(value: &impl Serialize) -> String {
    // Stored types hold only strings, numbers and maps with string keys, none of which can fail.
    serde_json::to_string(value).unwrap_or_default()
}
