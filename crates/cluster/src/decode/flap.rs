//! `NodeReady` events.

use ebbtide_core::model::{Flap, NodeName, Text};

use super::meta::{Meta, Time};
use super::{Malformed, mirror};

mirror! {
    struct Event {
        metadata: Meta,
        involved_object: Subject,
        count: u32,
        last_timestamp: Option<Time>,
        series: Series,
    }

    struct Subject {
        name: Text,
        uid: Text,
    }

    struct Series {
        count: u32,
        last_observed_time: Option<Time>,
    }
}

pub(crate) fn flap(json: &[u8]) -> Result<Flap, Malformed> {
    let Event { metadata, involved_object: Subject { name, uid }, count, last_timestamp, series } =
        serde_json::from_slice(json)?;
    let at = series.last_observed_time.or(last_timestamp).map_or(metadata.created(), |time| time.0);
    Ok(Flap { node: NodeName::new(name), uid, count: count.max(series.count).max(1), at })
}
