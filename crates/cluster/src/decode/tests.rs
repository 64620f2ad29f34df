use std::time::Duration;

use ebbtide_core::model::*;
use serde_json::{Value, json};

use super::*;

/// Every case also shows that a snapshot keeps what it needs.
fn change(kind: Kind, json: &Value) -> Change {
    let machine_ids: MachineIds = Arc::new(|id| id.strip_prefix("cloud://").map(MachineId::from));
    let whole = json.to_string().into_bytes();
    let change = decode(kind, &whole, &machine_ids);
    // Their errors give a column, and a Node holds annotations that only its removal reads.
    if !matches!(change, Change::Put(_, Object::Unreadable(_) | Object::Node(_)))
        && let Some(sifted) = sift(kind, &whole)
    {
        assert_eq!(decode(kind, &sifted, &machine_ids), change);
    }
    change
}

/// Decodes an object, and gives what the pattern binds.
macro_rules! decoded {
    ($kind:ident, $json:expr, $pattern:pat => $value:expr) => {
        match change(Kind::$kind, &$json) {
            Change::Put(_, $pattern) => $value,
            other => panic!("{other:?}"),
        }
    };
}

fn pod_with(mut metadata: Value, spec: Value, status: Value) -> Box<Pod> {
    (metadata["name"], metadata["namespace"]) = (json!("web"), json!("shop"));
    decoded!(Pod, json!({"metadata": metadata, "spec": spec, "status": status}), Object::Pod(pod) => pod)
}

fn needs(spec: Value) -> Shared<Needs> {
    pod_with(json!({"labels": {"app": "web", "hash": "7"}}), spec, json!({})).needs
}

fn container(name: &str, cpu: &str) -> Value {
    json!({"name": name, "resources": {"requests": {"cpu": cpu}}})
}

fn sidecar(name: &str, cpu: &str) -> Value {
    json!({"name": name, "restartPolicy": "Always", "resources": {"requests": {"cpu": cpu}}})
}

#[test]
fn an_init_container_runs_beside_only_the_sidecars_before_it() {
    let cpu = |init: Value| {
        let spec = json!({"containers": [container("a", "1")], "initContainers": init, "overhead": {"cpu": "10m"}});
        needs(spec).requests.cpu_millis
    };
    assert_eq!(cpu(json!([sidecar("s", "500m"), container("i", "2")])), 2510);
    assert_eq!(cpu(json!([container("i", "2"), sidecar("s", "500m")])), 2010);
    assert_eq!(cpu(json!([container("i", "1"), sidecar("s", "500m")])), 1510);
}

#[test]
fn pod_level_requests_replace_only_the_resources_that_they_name() {
    let asks = json!({"resources": {"requests": {"cpu": "1", "memory": "1Ki", "example.com/gpu": "2"}}});
    let requests = needs(json!({"containers": [asks], "resources": {"requests": {"cpu": "3"}}})).requests.clone();
    assert_eq!(
        requests.iter().collect::<Vec<_>>(),
        [("cpu", 3000), ("memory", 1024), ("pods", 1), ("example.com/gpu", 2)]
    );
}

#[test]
fn quantities_are_rounded_after_they_are_summed() {
    let asks = |memory| json!({"resources": {"requests": {"memory": memory}}});
    assert_eq!(needs(json!({"containers": [asks("1500m"), asks("1500m")]})).requests.memory_bytes, 3);
    assert_eq!(needs(json!({"containers": [asks("24Ti")]})).requests.memory_bytes, 24 << 40);
}

#[test]
fn a_resize_holds_the_largest_size_unless_it_is_infeasible() {
    let cpu = |wanted, allocated, actual, reason| {
        let status = json!({
            "conditions": [{"type": "PodResizePending", "status": "True", "reason": reason}],
            "containerStatuses": [{"name": "a", "allocatedResources": {"cpu": allocated}, "resources": {"requests": {"cpu": actual}}}],
        });
        pod_with(json!({}), json!({"containers": [container("a", wanted)]}), status).needs.requests.cpu_millis
    };
    assert_eq!(cpu("8", "2", "1", "Deferred"), 8000);
    assert_eq!(cpu("8", "2", "1", "Infeasible"), 2000);
    assert_eq!(cpu("1", "1", "3", "Deferred"), 3000);
}

#[test]
fn host_ports_come_from_containers_and_sidecars_only() {
    let spec = json!({
        "containers": [{"ports": [{"containerPort": 1}, {"hostPort": 80, "hostIP": "0.0.0.0"}]}],
        "initContainers": [
            {"ports": [{"hostPort": 81}]},
            {"restartPolicy": "Always", "ports": [{"hostPort": 53, "protocol": "UDP", "hostIP": "10.0.0.1"}]},
        ],
    });
    let expected = [
        HostPort { port: 53, protocol: "UDP".into(), address: Some("10.0.0.1".into()) },
        HostPort { port: 80, protocol: "TCP".into(), address: None },
    ];
    assert_eq!(needs(spec).host_ports, expected);
}

#[test]
fn an_affinity_term_defaults_to_the_pods_own_namespace() {
    let terms = json!([{"topologyKey": "zone"}, {"topologyKey": "zone", "labelSelector": {}, "namespaceSelector": {}}]);
    let needs =
        needs(json!({"affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}}}));
    let [own, all] = &needs.anti_affinity[..] else { panic!("{needs:?}") };
    assert_eq!((&own.namespaces[..], &own.selector), (&["shop".into()][..], &Selector::nothing()));
    assert_eq!((all.namespaces.len(), &all.namespace_selector), (0, &Some(Selector::default())));
}

#[test]
fn spread_takes_hard_constraints_with_their_label_keys() {
    let constraint = |when| {
        json!({"maxSkew": 2, "topologyKey": "zone", "whenUnsatisfiable": when,
               "labelSelector": {"matchLabels": {"app": "web"}}, "matchLabelKeys": ["hash", "absent"]})
    };
    let needs =
        needs(json!({"topologySpreadConstraints": [constraint("ScheduleAnyway"), constraint("DoNotSchedule")]}));
    let expected = Spread {
        selector: Selector::of([("app", "web"), ("hash", "7")]),
        topology_key: "zone".into(),
        max_skew: 2,
        min_domains: 1,
        honours_node_affinity: true,
        honours_taints: false,
    };
    assert_eq!(needs.spread, [expected]);
}

#[test]
fn rules_from_a_later_kubernetes_are_flagged_and_not_guessed_at() {
    let toleration = json!({"tolerations": [{"key": "sla", "operator": "Gt", "value": "9"}]});
    assert_eq!(needs(toleration).unmodelled, Some(Unmodelled::UnknownOperator));
    assert_eq!(needs(json!({"tolerations": [{"operator": "Exists"}]})).unmodelled, None);
}

#[test]
fn a_daemon_keeps_its_pin_only_until_it_is_bound() {
    let daemon = |node: &str, bound: bool| {
        let pin = json!({"nodeSelectorTerms": [{"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node]}]}]});
        let spec = json!({"nodeName": if bound { node } else { "" },
                          "affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": pin}}});
        let owner = json!({"apiVersion": "apps/v1", "kind": "DaemonSet", "name": "agent", "controller": true});
        pod_with(json!({"ownerReferences": [owner]}), spec, json!({}))
    };
    assert_eq!(daemon("a", true).needs, daemon("b", true).needs);
    let pending = daemon("a", false);
    let term = &pending.needs.node_affinity.as_ref().unwrap()[0];
    assert!(term.matches("a", &Labels::default()) && !term.matches("b", &Labels::default()));
    assert_eq!(pending.policy.role, Role::Daemon);
}

#[test]
fn placement_follows_the_schedulers_verdict() {
    let placement = |status| pod_with(json!({}), json!({}), status).placement;
    let refused = |reason| json!({"conditions": [{"type": "PodScheduled", "status": "False", "reason": reason}]});
    assert_eq!(placement(json!({})), Placement::Unjudged);
    assert_eq!(placement(refused("Unschedulable")), Placement::Unschedulable);
    assert_eq!(placement(refused("SchedulingGated")), Placement::Held);
    assert_eq!(placement(json!({"nominatedNodeName": "a"})), Placement::Nominated("a".into()));
    let finished = json!({"metadata": {"namespace": "shop", "name": "web"}, "status": {"phase": "Failed"}});
    assert_eq!(change(Kind::Pod, &finished), Change::Removed(ObjectKey::new("shop", "web")));
}

#[test]
fn only_the_policy_never_forbids_preemption() {
    let never_preempts = |spec| pod_with(json!({}), spec, json!({})).needs.never_preempts;
    assert!(never_preempts(json!({"preemptionPolicy": "Never"})));
    assert!(!never_preempts(json!({"preemptionPolicy": "PreemptLowerPriority"})));
}

#[test]
fn volumes_give_claims_disks_and_local_storage() {
    let volumes = json!([
        {"name": "a", "persistentVolumeClaim": {"claimName": "data"}},
        {"name": "b", "ephemeral": {"volumeClaimTemplate": {}}},
        {"name": "c", "awsElasticBlockStore": {"volumeID": "aws://zone/vol-1", "readOnly": true}},
        {"name": "d", "rbd": {"monitors": ["m1", "m2"], "pool": "p", "image": "i", "readOnly": true}},
        {"name": "e", "emptyDir": {"medium": "Memory"}},
        {"name": "f", "emptyDir": {}},
        {"name": "g", "hostPath": {"path": "/"}},
    ]);
    let exempting = |names| {
        let notes = json!({"annotations": {"cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes": names}});
        pod_with(notes, json!({"volumes": volumes}), json!({}))
    };
    assert!(exempting("f, g").policy.local_storage);
    let pod = exempting("f,g");
    assert_eq!((pod.policy.local_storage, pod.policy.grace), (false, Duration::from_secs(30)));
    assert_eq!(*pod.claims, ["data", "web-b"]);
    assert_eq!(pod.needs.disks.iter().map(|disk| disk.shareable).collect::<Vec<_>>(), [false, true, true]);
    let ebs = pod.needs.disks[0].attachable.as_ref().unwrap();
    assert_eq!((ebs.driver.name.as_str(), ebs.handle.as_str()), ("ebs.csi.aws.com", "vol-1"));
}

#[test]
fn a_daemon_set_gets_what_its_pods_will_get_at_admission() {
    let agent = json!({"resources": {"requests": {"cpu": "0"}, "limits": {"cpu": "1", "memory": "1Ki"}}, "ports": [{"containerPort": 9100}]});
    let template =
        json!({"metadata": {"creationTimestamp": null}, "spec": {"hostNetwork": true, "containers": [agent]}});
    let needs = decoded!(DaemonSet, json!({"spec": {"template": template}}), Object::DaemonSet(set) => set.needs);
    assert_eq!((&needs.requests, needs.host_ports[0].port), (&Resources::new(0, 1024, 1), 9100));
    assert!(needs.tolerates(&Taint::new(marks::UNSCHEDULABLE_TAINT, "", TaintEffect::NoSchedule)));
}

#[test]
fn a_node_keeps_its_marks_and_gets_its_machine_from_the_provider() {
    let json = json!({
        "metadata": {"name": "a", "uid": "u", "resourceVersion": "12", "creationTimestamp": "1970-01-01T00:01:00Z",
                     "annotations": {"kubectl.kubernetes.io/last-applied-configuration": "{}", "note": "a \"b\""}},
        "spec": {"providerID": "cloud://i-1", "taints": [{"key": "k", "effect": "NoExecute"}]},
        "status": {"allocatable": {"cpu": "3900m", "pods": "110"}, "conditions": [
            {"type": "Ready", "status": "True"},
            {"type": "DiskPressure", "status": "False", "lastTransitionTime": "1970-01-01T00:02:00Z"}]},
    });
    let node = decoded!(Node, json, Object::Node(node) => node);
    assert_eq!((node.revision, node.created, node.machine), (Revision(12), Timestamp(60_000), Some("i-1".into())));
    assert_eq!(node.annotations, [("note", "a \"b\"")].into_iter().collect());
    assert_eq!(node.taints, [Taint::new("k", "", TaintEffect::NoExecute)]);
    assert_eq!(node.conditions, Conditions { ready: true, since: node.created, ..Conditions::default() });
    assert_eq!(
        node.reported[1],
        Condition { name: "DiskPressure".into(), status: "False".into(), since: Timestamp(120_000) }
    );
    assert_eq!(node.allocatable, Resources::new(3900, 0, 110));
}

#[test]
fn a_malformed_pod_names_its_node_and_quotes_nothing() {
    for spec in [
        json!({"nodeName": "a", "priority": "hunter2"}),
        json!({"nodeName": "a", "overhead": {"cpu": "hunter2"}}),
        json!({"nodeName": "a", "tolerations": [{"effect": "x, expected hunter2"}]}),
    ] {
        let found = change(Kind::Pod, &json!({"metadata": {"namespace": "shop", "name": "web"}, "spec": spec}));
        let Change::Put(key, Object::Unreadable(unreadable)) = found else { panic!("{found:?}") };
        assert_eq!((key, unreadable.node), (ObjectKey::new("shop", "web"), Some("a".into())));
        assert!(
            unreadable.error.starts_with("expected") && !unreadable.error.contains("hunter2"),
            "{}",
            unreadable.error
        );
    }
}

#[test]
fn a_budget_allows_nothing_while_its_status_is_behind() {
    let allowed = |observed| {
        let json =
            json!({"metadata": {"generation": 2}, "status": {"observedGeneration": observed, "disruptionsAllowed": 3}});
        decoded!(PodDisruptionBudget, json, Object::Budget(budget) => budget.disruptions_allowed)
    };
    assert_eq!((allowed(1), allowed(2)), (0, 3));
}

#[test]
fn a_job_bears_as_many_evictions_as_its_limits_and_failure_policy_leave() {
    let retries = |spec: Value, status: Value| {
        let retries = decoded!(Job, json!({"spec": spec, "status": status}), Object::Controller(job) => job.retries);
        retries.map(|it| (it.left, it.per_index))
    };
    assert_eq!(retries(json!({}), json!({})), Some((6, None)));
    let status = json!({"failed": 1, "terminating": 1, "uncountedTerminatedPods": {"failed": ["u"]}});
    assert_eq!(retries(json!({"backoffLimit": 3}), status.clone()), Some((1, None)));
    assert_eq!(retries(json!({"backoffLimit": 3, "podReplacementPolicy": "Failed"}), status), Some((0, None)));
    assert_eq!(retries(json!({"backoffLimitPerIndex": 1}), json!({})), Some((u32::MAX, Some(1))));

    let under = |rules: Value| retries(json!({"backoffLimit": 2, "podFailurePolicy": {"rules": rules}}), json!({}));
    let disrupted =
        |action| json!({"action": action, "onPodConditions": [{"type": "DisruptionTarget", "status": "True"}]});
    let exited = |action, operator, values: &[i32]| json!({"action": action, "onExitCodes": {"operator": operator, "values": values}});
    assert_eq!(under(json!([exited("FailJob", "In", &[42]), disrupted("Ignore")])), None);
    assert_eq!(under(json!([exited("FailJob", "NotIn", &[42]), disrupted("Ignore")])), Some((0, None)));
    assert_eq!(under(json!([disrupted("FailJob")])), Some((0, None)));
    assert_eq!(under(json!([exited("Ignore", "In", &[137])])), Some((2, None)));
    assert_eq!(under(json!([exited("Ignore", "In", &[137, 143])])), None);
}

#[test]
fn a_failure_rule_about_a_container_that_has_finished_says_nothing_of_an_eviction() {
    for (container, left) in [("main", None), ("proxy", None), ("fetch", Some(2))] {
        let codes = json!({"containerName": container, "operator": "In", "values": [137, 143]});
        let first = json!([{"name": "fetch"}, {"name": "proxy", "restartPolicy": "Always"}]);
        let spec = json!({
            "backoffLimit": 2, "template": {"spec": {"initContainers": first}},
            "podFailurePolicy": {"rules": [{"action": "Ignore", "onExitCodes": codes}]},
        });
        let retries = decoded!(Job, json!({"spec": spec}), Object::Controller(job) => job.retries);
        assert_eq!(retries.map(|it| it.left), left, "{container}");
    }
}

#[test]
fn a_stateful_set_makes_its_pods_in_order_unless_it_says_otherwise() {
    let from = |spec: Value| decoded!(StatefulSet, json!({"spec": spec}), Object::Controller(set) => set.ordered_from);
    assert_eq!(from(json!({})), Some(0));
    assert_eq!(from(json!({"podManagementPolicy": "OrderedReady", "ordinals": {"start": 3}})), Some(3));
    assert_eq!(from(json!({"podManagementPolicy": "Parallel"})), None);
}

#[test]
fn the_kind_of_an_owner_gives_its_role_in_any_api_group() {
    let owned_by = |kind| {
        let owner = json!({"apiVersion": "apps.kruise.io/v1beta1", "kind": kind, "name": "x", "controller": true});
        pod_with(json!({"ownerReferences": [owner]}), json!({}), json!({})).policy
    };
    assert_eq!(owned_by("DaemonSet").role, Role::Daemon);
    assert!(owned_by("StatefulSet").owner.as_ref().is_some_and(|owner| owner.kind.is_stateful_set()));
}

#[test]
fn only_preferences_about_a_pods_own_kind_keep_it_apart() {
    let term = |key, app| json!({"topologyKey": key, "labelSelector": {"matchLabels": {"app": app}}});
    let preferred = [term("host", "web"), term("rack", "db")].map(|term| json!({"podAffinityTerm": term}));
    let needs = needs(json!({
        "affinity": {"podAntiAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": preferred}},
        "topologySpreadConstraints": [term("zone", "web"), term("row", "db")],
    }));
    assert_eq!(Vec::from_iter(needs.apart.iter().map(|term| term.topology_key.as_str())), ["host", "zone"]);
}

#[test]
fn in_tree_volumes_and_classes_reach_their_csi_drivers() {
    let json = json!({
        "metadata": {"labels": {"topology.kubernetes.io/zone": "eu-west1-a__eu-west1-b"},
                     "annotations": {"volume.beta.kubernetes.io/storage-class": "old"}},
        "spec": {"storageClassName": "new", "capacity": {"storage": "1Ki"}, "gcePersistentDisk": {"pdName": "d"}},
    });
    let volume = decoded!(PersistentVolume, json, Object::Volume(volume) => volume);
    assert_eq!((volume.spec.class.as_str(), volume.spec.bytes), ("old", 1024));
    let attachable = volume.attachable.unwrap();
    assert_eq!(attachable.handle, "projects/UNSPECIFIED/regions/eu-west1/disks/d");
    let driver =
        |name| decoded!(StorageClass, json!({"provisioner": name}), Object::StorageClass(class) => class.driver);
    assert_eq!(driver("kubernetes.io/gce-pd"), Some(attachable.driver));
    assert_eq!(driver("kubernetes.io/no-provisioner"), None);
}

#[test]
fn a_csi_node_lists_only_the_limits_that_are_stated() {
    let limits =
        |drivers| decoded!(CsiNode, json!({"spec": {"drivers": drivers}}), Object::CsiNode(node) => node.limits);
    assert_eq!(limits(json!([{"name": "a", "allocatable": {"count": 2}}, {"name": "b"}])), [("a".into(), 2)].into());
    assert!(limits(Value::Null).is_empty());
}

#[test]
fn priorities_are_read_from_yaml_or_reported_with_their_line() {
    let map = |text| json!({"data": {"priorities": text}});
    let rules = decoded!(PriorityConfig, map("50:\n  - spot\n10: ['.*']\n"), Object::PriorityConfig(rules) => rules);
    assert_eq!(rules, [(10, vec![".*".to_owned()]), (50, vec!["spot".to_owned()])]);
    let error = decoded!(PriorityConfig, map("10: [a]\nhigh: [b]\n"), Object::Unreadable(object) => object.error);
    assert!(error.ends_with("line 2"), "{error}");
}

mod reservations;
