//! What asks for room, and what limits it.

use super::*;

fn named(spec: Value, status: Value) -> Value {
    json!({"metadata": {"name": "it", "namespace": "shop", "uid": "u", "resourceVersion": "3"}, "spec": spec, "status": status})
}

#[test]
fn a_job_wants_no_more_pods_than_it_has_completions_left() {
    let failed = json!({"conditions": [{"type": "FailureTarget", "status": "True"}]});
    for (spec, status, wanted) in [
        (json!({}), json!({}), 1),
        (json!({"parallelism": 5, "completions": 8}), json!({"succeeded": 6}), 2),
        (json!({"parallelism": 5}), json!({"succeeded": 1}), 0),
        (json!({"parallelism": 5, "suspend": true}), json!({}), 0),
        (json!({"parallelism": 5}), failed, 0),
    ] {
        assert_eq!(decoded!(Job, named(spec.clone(), status), Object::Controller(it) => it.wanted), wanted, "{spec}");
    }
}

#[test]
fn a_resource_quota_leaves_the_least_of_its_limits_unless_it_has_scopes() {
    let usage = json!({
        "hard": {"requests.cpu": "10", "limits.cpu": "12", "memory": "1Gi", "count/pods": "5"},
        "used": {"requests.cpu": "1500m", "limits.cpu": "11", "count/pods": "5"},
    });
    let left = decoded!(ResourceQuota, named(json!({}), usage.clone()), Object::ResourceQuota(it) => it.0);
    assert_eq!(left, [("cpu".into(), 1000), ("memory".into(), 1 << 30), ("pods".into(), 0)].into());
    let scoped = change(Kind::ResourceQuota, &named(json!({"scopes": ["BestEffort"]}), usage));
    assert!(!matches!(scoped, Change::Put(..)), "{scoped:?}");
}

#[test]
fn a_buffer_scales_only_with_kubernetes_own_workloads() {
    for (group, kind, expected) in [
        ("apps", "Deployment", Some(Kind::Deployment)),
        ("", "ReplicationController", Some(Kind::ReplicationController)),
        ("apps.example.com", "Deployment", None),
        ("", "Pod", None),
    ] {
        let spec = json!({"scalableRef": {"apiGroup": group, "kind": kind, "name": "web"}, "limits": {"cpu": 2, "memory": "0"}});
        let buffer = decoded!(CapacityBuffer, named(spec, json!({})), Object::CapacityBuffer(it) => it);
        assert_eq!(buffer.scalable, Some(Scalable { kind: expected, name: "web".into() }));
        assert_eq!(buffer.limits, [("cpu".into(), 2000), ("memory".into(), 0)].into());
    }
}

#[test]
fn a_pod_group_is_read_in_each_of_its_versions() {
    for (spec, expected) in [
        (json!({"schedulingPolicy": {"basic": {}}}), (None, false, false)),
        (json!({"schedulingPolicy": {"gang": {"minCount": 4}}, "disruptionMode": "PodGroup"}), (Some(4), true, false)),
        (
            json!({"disruptionMode": {"all": {}}, "schedulingConstraints": {"topology": [{"key": "rack"}]}}),
            (None, true, true),
        ),
    ] {
        let group = decoded!(PodGroup, named(spec, json!({})), Object::PodGroup(it) => it);
        assert_eq!((group.min_count, group.goes_whole, group.is_unmodelled), expected);
    }
}

#[test]
fn a_pod_names_its_request_by_either_key_and_its_group() {
    for domain in ["autoscaling.x-k8s.io", "cluster-autoscaler.kubernetes.io"] {
        let metadata = json!({"annotations": {format!("{domain}/consume-provisioning-request"): "train"}});
        let policy = pod_with(metadata, json!({"schedulingGroup": {"podGroupName": "all"}}), json!({})).policy;
        assert_eq!((policy.consumes.as_deref(), policy.group.as_deref()), (Some("train"), Some("all")));
    }
}

#[test]
fn a_controller_that_is_being_deleted_wants_no_pods() {
    let mut object = named(json!({"replicas": 3}), json!({}));
    object["metadata"]["deletionTimestamp"] = "2026-01-01T00:00:00Z".into();
    for kind in [Kind::ReplicaSet, Kind::StatefulSet, Kind::Job] {
        assert!(matches!(change(kind, &object), Change::Put(_, Object::Controller(it)) if it.wanted == 0), "{kind:?}");
    }
}
