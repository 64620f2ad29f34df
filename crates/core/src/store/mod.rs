//! The formats of everything that outlives the process, apart from the live state that they are made from.

mod group;
mod launches;
pub(crate) mod ledger;
pub(crate) mod note;
pub(crate) mod record;
mod v1;

use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::Value;

pub(crate) use crate::model::stored::{Illegible, print};

/// The version of the record and of the ledger that this release writes.
const VERSION: u32 = 2;

/// What nobody has written for this long vouches for nothing: something else has run the cluster meanwhile.
pub(crate) const SHELF_LIFE: Duration = Duration::from_secs(3600);

/// Reads a record or a ledger of any version so far, as JSON of the present one.
fn upgraded(text: &str, migrate: fn(&mut Value)) -> Result<Value, Illegible> {
    let mut value: Value = crate::model::stored::parse(text, VERSION)?;
    if value["version"] != VERSION {
        migrate(&mut value);
    }
    Ok(value)
}

fn from_value<T: DeserializeOwned>(value: Value) -> Result<T, Illegible> {
    serde_json::from_value(value).map_err(|error| Illegible::Garbled(error.to_string()))
}
