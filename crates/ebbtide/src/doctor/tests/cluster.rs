//! Permissions, the provider, matching, templates and pods.

use ebbtide_core::model::{
    Change, GroupDetails, Kind, LaunchError, MachineState, Needs, Object, ObjectKey, Placement, PodPolicy, Resources,
    Role, Selector, Taint, TaintEffect, Unmodelled, Unreadable,
};

use super::Case;
use super::patient::{NOW, Patient};
use crate::doctor::facts::{CloudFault, Crd};
use crate::doctor::finding::Code::*;

fn dedicated() -> Taint {
    Taint::new("dedicated", "db", TaintEffect::NoSchedule)
}

fn lacks(patient: &mut Patient, flags: &[&'static str], verb: &'static str, resource: &'static str) {
    (patient.flags, patient.denied) = (flags.into(), vec![(verb, resource)]);
}

fn with_gpus(patient: &mut Patient) {
    patient.nodes.iter_mut().for_each(|node| node.allocatable.set("example.com/gpu", 2));
}

#[rustfmt::skip]
pub const CASES: &[Case] = &[
    (|it| lacks(it, &[], "create", "pods/eviction"), &[PermissionNeeded], "No node with pods can be drained"),
    (|it| lacks(it, &["--scale-down-enabled=false"], "create", "pods/eviction"), &[PermissionOptional], "pods/eviction"),
    (|it| lacks(it, &["--dry-run"], "update", "nodes"), &[], "All 44 "),
    (|it| lacks(it, &[], "update", "leases"), &[PermissionNeeded], "resourceNames: [cluster-autoscaler], verbs: [update]} in a Role in kube-system"),
    (|it| lacks(it, &["--leader-elect=false"], "update", "leases"), &[], "No Lease is taken"),
    (|it| lacks(it, &[], "watch", "configmaps"), &[PermissionOptional], "[cluster-autoscaler-status-control]"),
    (|it| lacks(it, &["--expander=priority"], "watch", "configmaps"), &[PermissionOptional; 2], "prefers no group"),
    (|it| lacks(it, &[], "list", "events"), &[], ""),
    (|it| lacks(it, &["--reap-flappy"], "list", "events"), &[PermissionNeeded], "--reap-flappy finds no node"),
    (|it| lacks(it, &[], "list", "replicas"), &[], ""),
    (|it| { it.longhorn = Some("lh"); lacks(it, &[], "list", "replicas") }, &[PermissionOptional], "protect its data"),
    (|it| { it.longhorn = Some("lh"); lacks(it, &["--longhorn=true"], "list", "replicas") }, &[PermissionNeeded], "longhorn.io"),
    (|it| { it.longhorn = Some("lh"); lacks(it, &["--longhorn=false"], "list", "replicas") }, &[], ""),
    (|it| { it.longhorn = Some("lh"); lacks(it, &[], "delete", "replicas") }, &[PermissionOptional], "a Role in lh"),
    (|it| it.flags = vec!["--longhorn=true"], &[LonghornAbsent], ""),
    (|it| it.crds = vec![(Kind::CapacityQuota, Crd::Absent)], &[], ""),
    (|it| (it.crds, it.flags) = (vec![(Kind::CapacityQuota, Crd::Absent)], vec!["--capacity-quotas-enabled"]), &[CrdAbsent], "CapacityQuota"),
    (|it| it.crds = vec![(Kind::ProvisioningRequest, Crd::InUse)], &[CrdUnread], "Set --enable-provisioning-requests"),
    (|it| lacks(it, &["--enable-provisioning-requests"], "update", "provisioningrequests/status"), &[PermissionNeeded], "No request is answered"),
    (|it| lacks(it, &["--cloud-provider=clusterapi", "--node-group-auto-discovery=clusterapi:namespace=fleet"], "update", "machines"),
        &[PermissionNeeded], "[\"cluster.x-k8s.io\"], resources: [machines], verbs: [update]} in a Role in fleet"),
    (|it| lacks(it, &["--cloud-provider=clusterapi", "--cloud-config=other"], "update", "machines"), &[], ""),

    (|it| it.fault = Some(CloudFault::Misconfigured("--nodes: bad".into())), &[ProviderMisconfigured, Unchecked], "[matching, templates]"),
    (|it| it.fault = Some(CloudFault::Unreachable("denied".into())), &[ProviderUnreachable, Unchecked], "- denied"),
    (|it| it.warnings = vec!["cannot read launches".into()], &[ProviderWarns], "- cannot read launches"),
    (|it| it.groups.clear(), &[NoGroups, NoGroup], ""),
    (|it| it.groups[0].reading = Err("throttled".into()), &[GroupUnreadable], "- a: throttled"),
    (|it| it.groups[0].details = Err("denied".into()), &[GroupUndescribed], "- a: denied"),
    (|it| it.reading().launch_error = Some(LaunchError { code: "Quota".into(), message: "full".into() }), &[LaunchFails], "- a: Quota full"),
    (|it| it.groups[0].spec.min = 3, &[OutOfBounds], "- a: 2, with bounds of 3 and 9"),

    (|it| { it.add_node("twin").machine = Some("a-1".into()) }, &[SharedProviderId], "- a-1: a-1, twin"),
    (|it| { let node = it.add_node("bare"); (node.machine, node.provider_id) = (None, "".into()) }, &[NoProviderId], "- bare"),
    (|it| { let node = it.add_node("new"); (node.machine, node.provider_id, node.created) = (None, "".into(), NOW) }, &[], "2 of 3"),
    (|it| it.add_node("virtual").machine = None, &[ForeignProviderId], "not aws's"),
    (|it| { it.add_node("other"); }, &[NoGroup], "- other"),
    (|it| it.add_node("master").labels.insert("node-role.kubernetes.io/control-plane", ""), &[], ""),
    (|it| { it.add_group("b", &["a-2"]); }, &[TwoGroups], "- a-2: a, b"),
    (|it| { it.nodes.pop(); }, &[NoNode], "- a-2 in a"),
    (|it| { it.reading().members.insert("a-3".into(), MachineState::Creating); }, &[], ""),
    (|it| { it.groups.clear(); it.add_group("theirs", &["t-1"]); }, &[NothingMatches], "would remove them after 15m"),

    (|it| it.add_group("b", &[]).details = Ok(GroupDetails::default()), &[TemplateMissing], "- b"),
    (|it| it.groups[0].details = Ok(GroupDetails::default()), &[], "0 declared templates"),
    (|it| it.template().capacity.cpu_millis = 8000, &[TemplateResources], "- a: total cpu is declared as 8, and is 4"),
    (|it| it.template().allocatable = Resources::new(4000, 8 << 30, 110), &[TemplateResources], "allocatable memory is declared as 8.0 GiB, and is 15.0 GiB"),
    (|it| it.nodes[0].allocatable.cpu_millis = 16_000, &[], ""),
    (with_gpus, &[], ""),
    (|it| { with_gpus(it); it.needs(Needs { requests: Resources::parse([("example.com/gpu", "1")]).unwrap(), ..Needs::default() }) },
        &[TemplateResources], "example.com/gpu is declared as 0, and is 2"),
    (|it| it.template().labels.insert("pool", "b"), &[TemplateLabels], "- a: pool is declared as b, and is a"),
    (|it| it.template().labels.insert("disk", "ssd"), &[TemplateLabels], "disk=ssd is declared, and no node has it"),
    (|it| it.template().labels = Default::default(), &[], ""),
    (|it| { it.template().labels = Default::default(); it.needs(Needs { node_selector: Selector::of([("pool", "a")]), ..Needs::default() }) },
        &[TemplateLabels], "pool is not declared, and pods on its nodes select it"),
    (|it| {
        it.nodes.iter_mut().for_each(|node| node.labels.insert("serial", node.name.as_str()));
        it.needs(Needs { node_selector: Selector::of([("serial", "a-1")]), ..Needs::default() })
    }, &[], ""),
    (|it| it.template().taints.push(dedicated()), &[TemplateTaints], "dedicated=db:NoSchedule is declared, and no node has it"),
    (|it| it.nodes[0].taints.push(dedicated()), &[], ""),
    (|it| it.nodes.iter_mut().for_each(|node| node.taints.push(dedicated())), &[TemplateTaints], "is on every node"),
    (|it| { it.template().taints.push(dedicated()); it.flags = vec!["--startup-taint=dedicated"] }, &[], ""),

    (|it| it.needs(Needs { unmodelled: Some(Unmodelled::DeviceRule), ..Needs::default() }), &[ResourceClaims], "- shop/web, 1 pod"),
    (|it| it.needs(Needs { unmodelled: Some(Unmodelled::GroupRule), ..Needs::default() }), &[GroupRule], "- shop/web, 1 pod"),
    (|it| { it.pod.placement = Placement::Unschedulable; it.needs(Needs { unmodelled: Some(Unmodelled::UnknownOperator), ..Needs::default() }) },
        &[UnknownOperator], "- shop/web"),
    (|it| { it.pod.claims = ["data".into()].into(); it.changes.push((Kind::PersistentVolume, Change::Unavailable)) }, &[HiddenObjects], "- shop/web"),
    (|it| it.pod.policy = PodPolicy { scheduler: "volcano".into(), ..PodPolicy::default() }.into(), &[OtherScheduler], "1 pod: volcano"),
    (|it| it.pod.policy = PodPolicy { scheduler: "volcano".into(), role: Role::Daemon, ..PodPolicy::default() }.into(), &[], ""),
    (|it| it.changes.push((Kind::Pod, Change::Put(ObjectKey::new("a", "b"), Object::Unreadable(Unreadable { node: None, error: "odd".into() })))),
        &[Undecodable], "- Pod a/b: odd"),
];
