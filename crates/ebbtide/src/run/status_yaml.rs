//! The `status` key of the status ConfigMap, in upstream's shape.

use std::collections::HashMap;

use ebbtide_cluster::StatusText;
use ebbtide_core::model::{GroupId, Timestamp};
use ebbtide_core::status::{GroupStatus, NodeCounts, Status};
use serde_json::{Value, json};

const LONGEST_ERROR_MESSAGE: usize = 500;

/// Since when each condition of the cluster (`None`) and of each group has had its value.
type Transitions = HashMap<(Option<GroupId>, &'static str), (&'static str, Timestamp)>;

#[derive(Default)]
pub struct StatusYaml {
    transitions: Transitions,
}

impl StatusYaml {
    pub fn render(&mut self, status: &Status, now: Timestamp) -> StatusText {
        // Upstream prints a Go time here, not RFC 3339.
        let time = calendar(now).strftime("%Y-%m-%d %H:%M:%S%.f +0000 UTC").to_string();
        let mut page = json!({"time": time, "autoscalerStatus": "Initializing"});
        if let Some(probed) = status.scanned_at {
            let mut scan = Scan { probed, before: std::mem::take(&mut self.transitions), after: &mut self.transitions };
            page["autoscalerStatus"] = "Running".into();
            page["clusterWide"] = scan.cluster(status);
            if !status.groups.is_empty() {
                page["nodeGroups"] = status.groups.iter().map(|group| scan.group(group)).collect();
            }
        }
        // YAML is a superset of JSON.
        StatusText { yaml: serde_saphyr::to_string(&page).unwrap_or_else(|_| page.to_string()), time }
    }
}

fn calendar(at: Timestamp) -> jiff::Timestamp {
    jiff::Timestamp::from_millisecond(at.0).unwrap_or_default()
}

struct Scan<'a> {
    probed: Timestamp,
    before: Transitions,
    after: &'a mut Transitions,
}

impl Scan<'_> {
    fn cluster(&mut self, status: &Status) -> Value {
        let is_growing = status.groups.iter().any(|group| group.arriving > 0);
        let unneeded = status.groups.iter().map(|group| group.unneeded).sum();
        self.conditions(
            None,
            status.healthy,
            &status.nodes,
            if is_growing { "InProgress" } else { "NoActivity" },
            unneeded,
        )
    }

    fn group(&mut self, group: &GroupStatus) -> Value {
        let is_healthy = group.healthy && group.fault.is_none();
        let growth = match group {
            GroupStatus { arriving: 1.., .. } => "InProgress",
            _ if !is_healthy => "Unhealthy",
            GroupStatus { backoff: Some(_), .. } => "Backoff",
            _ => "NoActivity",
        };
        let mut entry = self.conditions(Some(&group.id), is_healthy, &group.nodes, growth, group.unneeded);
        entry["name"] = group.id.as_str().into();
        for (key, size) in [("cloudProviderTarget", group.target), ("minSize", group.min), ("maxSize", group.max)] {
            entry["health"][key] = size.into();
        }
        entry["scaleUp"]["backoffInfo"] = json!({});
        if let Some(backoff) = group.backoff.as_ref().filter(|_| growth == "Backoff") {
            let message = &backoff.message[..backoff.message.floor_char_boundary(LONGEST_ERROR_MESSAGE)];
            entry["scaleUp"]["backoffInfo"] = json!({"errorCode": backoff.code, "errorMessage": message});
        }
        entry
    }

    fn conditions(
        &mut self,
        group: Option<&GroupId>,
        is_healthy: bool,
        nodes: &NodeCounts,
        growth: &'static str,
        unneeded: u32,
    ) -> Value {
        let mut entry = json!({});
        for (condition, value) in [
            ("health", if is_healthy { "Healthy" } else { "Unhealthy" }),
            ("scaleUp", growth),
            ("scaleDown", if unneeded > 0 { "CandidatesPresent" } else { "NoCandidates" }),
        ] {
            let key = (group.cloned(), condition);
            let since = self.before.get(&key).filter(|(was, _)| *was == value).map_or(self.probed, |(_, since)| *since);
            self.after.insert(key, (value, since));
            let [probed, since] = [self.probed, since].map(|at| format!("{:.0}", calendar(at)));
            entry[condition] = json!({"status": value, "lastProbeTime": probed, "lastTransitionTime": since});
        }
        entry["health"]["nodeCounts"] = node_counts(nodes);
        if unneeded > 0 {
            entry["scaleDown"]["candidates"] = unneeded.into();
        }
        entry
    }
}

fn node_counts(nodes: &NodeCounts) -> Value {
    let mut registered = json!({
        "total": nodes.registered(),
        "ready": nodes.ready,
        "notStarted": nodes.starting,
        "suspended": nodes.suspended,
        "unready": {"total": nodes.unready, "resourceUnready": nodes.resource_unready},
    });
    if nodes.leaving > 0 {
        registered["beingDeleted"] = nodes.leaving.into();
    }
    json!({"registered": registered, "unregistered": nodes.unregistered, "longUnregistered": nodes.long_unregistered})
}

#[cfg(test)]
mod tests {
    use ebbtide_core::status::BackoffStatus;

    use super::*;

    #[test]
    fn a_group_has_every_field_of_upstreams_and_no_other() {
        let at = Timestamp::from_unix_seconds(0);
        let nodes = NodeCounts {
            ready: 1,
            starting: 2,
            unready: 4,
            resource_unready: 3,
            suspended: 5,
            leaving: 6,
            unregistered: 7,
            long_unregistered: 8,
        };
        let backoff = Some(BackoffStatus { code: "timeout".into(), message: "late".into(), until: at });
        let group = GroupStatus { min: 1, target: 2, max: 3, nodes, healthy: true, backoff, ..GroupStatus::default() };
        let groups =
            [("no", 0), ("007", 1)].map(|(id, arriving)| GroupStatus { id: id.into(), arriving, ..group.clone() });
        let status = Status { scanned_at: Some(at), groups: groups.into(), ..Status::default() };
        let page: Value = serde_saphyr::from_str(&StatusYaml::default().render(&status, at).yaml).unwrap();

        let timed = |mut condition: Value| {
            for key in ["lastProbeTime", "lastTransitionTime"] {
                condition[key] = "1970-01-01T00:00:00Z".into();
            }
            condition
        };
        let registered = json!({
            "total": 18, "ready": 1, "notStarted": 2, "suspended": 5, "beingDeleted": 6,
            "unready": {"total": 4, "resourceUnready": 3},
        });
        let counts = json!({"registered": registered, "unregistered": 7, "longUnregistered": 8});
        let health =
            json!({"status": "Healthy", "nodeCounts": counts, "minSize": 1, "cloudProviderTarget": 2, "maxSize": 3});
        let growth = json!({"status": "Backoff", "backoffInfo": {"errorCode": "timeout", "errorMessage": "late"}});
        let [health, growth, shrinking] = [health, growth, json!({"status": "NoCandidates"})].map(timed);
        let groups = &page["nodeGroups"];
        assert_eq!(groups[0], json!({"name": "no", "health": health, "scaleUp": growth, "scaleDown": shrinking}));
        assert_eq!(groups[1]["name"], "007");
        assert_eq!(groups[1]["scaleUp"], timed(json!({"status": "InProgress", "backoffInfo": {}})));
    }

    fn scan(yaml: &mut StatusYaml, seconds: i64, unneeded: u32) -> Value {
        let at = Timestamp::from_unix_seconds(seconds);
        let group =
            GroupStatus { id: "a: b\n- #".into(), target: 3, healthy: true, unneeded, ..GroupStatus::default() };
        let status = Status { scanned_at: Some(at), groups: vec![group], ..Status::default() };
        serde_saphyr::from_str(&yaml.render(&status, at).yaml).unwrap()
    }

    #[test]
    fn a_transition_time_moves_only_when_its_condition_changes() {
        let mut yaml = StatusYaml::default();
        scan(&mut yaml, 10, 0);
        let page = scan(&mut yaml, 20, 2);
        let group = &page["nodeGroups"][0];
        assert_eq!((&page["time"], &group["name"]), (&json!("1970-01-01 00:00:20 +0000 UTC"), &json!("a: b\n- #")));
        assert_eq!(group["health"]["lastTransitionTime"], "1970-01-01T00:00:10Z");
        let now = "1970-01-01T00:00:20Z";
        let expected =
            json!({"status": "CandidatesPresent", "candidates": 2, "lastProbeTime": now, "lastTransitionTime": now});
        assert_eq!(group["scaleDown"], expected);
    }
}
