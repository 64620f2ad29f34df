//! A single pass keeps no ledger, so each reap's event carries what the next pass must know of it.

use ebbtide_core::model::{GroupId, ReapClass, Timestamp};
use ebbtide_core::protocol::ApiError;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::api::Api;
use crate::limit::Lane;
use crate::list::Collection;

pub(crate) const ANNOTATION: &str = "ebbtide.dev/reap";

/// A reap whose delete was accepted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Reap {
    /// The machine's group.
    pub group: GroupId,
    /// What was wrong with it.
    pub class: ReapClass,
    /// When its removal began.
    pub began_at: Timestamp,
    /// When its delete was accepted.
    pub killed_at: Timestamp,
}

/// The reaps whose events the server still holds, oldest first.
pub async fn past_reaps(api: &Api) -> Result<Vec<Reap>, ApiError> {
    let events = Collection { path: "/api/v1/namespaces/default/events".into(), fields: "reason=MachineReaped".into() };
    let mut reaps = events.collect(api, Lane::Urgent, |json| Ok(read(json))).await?;
    reaps.sort_by_key(|reap| reap.killed_at);
    Ok(reaps)
}

/// No time counts as later than the event itself, or one wrong clock would stop reaping for as long as it is ahead.
fn read(json: &[u8]) -> Option<Reap> {
    let event: Value = serde_json::from_slice(json).ok()?;
    let reap: Reap = serde_json::from_str(event["metadata"]["annotations"][ANNOTATION].as_str()?).ok()?;
    let created: k8s_openapi::jiff::Timestamp = event["metadata"]["creationTimestamp"].as_str()?.parse().ok()?;
    let killed_at = reap.killed_at.min(Timestamp(created.as_millisecond()));
    Some(Reap { began_at: reap.began_at.min(killed_at), killed_at, ..reap })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_reap_is_no_later_than_its_event_and_a_garbled_one_is_left_out() {
        let event = |text: &str| {
            let metadata = json!({"creationTimestamp": "1970-01-01T00:00:05Z", "annotations": {ANNOTATION: text}});
            read(json!({"metadata": metadata}).to_string().as_bytes())
        };
        let reap =
            Reap { group: "a".into(), class: ReapClass::Old, began_at: Timestamp(1000), killed_at: Timestamp(5000) };
        assert_eq!(event(r#"{"group": "a", "class": "reapOld", "beganAt": 1000, "killedAt": 9000}"#), Some(reap));
        assert_eq!(event(r#"{"group": "a"}"#), None);
    }
}
