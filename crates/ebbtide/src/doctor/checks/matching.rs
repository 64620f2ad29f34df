//! Whether each Node is one machine of one group.

use std::collections::BTreeMap;

use ebbtide_core::model::{MachineId, MachineState, Node, Span, marks};

use crate::doctor::facts::{Cloud, Facts, Known};
use crate::doctor::finding::{Code, Findings};
use crate::show::units::count;

type NamesByMachine<'a> = BTreeMap<&'a MachineId, Vec<&'a str>>;

pub fn check(facts: &Facts, found: &mut Findings) -> Known<String> {
    let nodes: Vec<&Node> = facts.hosts()?.into_iter().map(|host| &host.node).collect();
    let named = check_ids(facts, &nodes, found);
    let cloud = facts.groups()?;
    let mut listed = NamesByMachine::new();
    for (spec, reading) in cloud.readings() {
        reading.members.keys().for_each(|machine| listed.entry(machine).or_default().push(spec.id.as_str()));
    }
    for (machine, groups) in listed.iter().filter(|(_, groups)| groups.len() > 1) {
        let text = "These machines are listed by several groups, so they belong to none and are never removed";
        let fix = "Select each group once, and no group that contains another";
        found.about(format_args!("{machine}: {}", groups.join(", ")), Code::TwoGroups, text, fix);
    }
    let is_member = |node: &Node| node.machine.as_ref().is_some_and(|machine| listed.contains_key(machine));
    let members = nodes.iter().filter(|node| is_member(node)).count();
    let is_another_cluster = check_machines(facts, cloud, &named, members == 0, found);
    // A group that could not be read may list any of the others.
    if cloud.is_whole() && !is_another_cluster {
        let is_stray =
            |node: &Node| node.machine.is_some() && !is_member(node) && !marks::is_control_plane(&node.labels);
        for node in nodes.iter().filter(|node| is_stray(node)) {
            let text = "These nodes are in no selected group, so they are never removed";
            found.about(&node.name, Code::NoGroup, text, "If they should be scaled, select their group");
        }
    }
    Ok(format!("{members} of {} matched to a machine of one group", count(nodes.len(), "node")))
}

/// Gives the Nodes that name each machine.
fn check_ids<'a>(facts: &Facts, nodes: &[&'a Node], found: &mut Findings) -> NamesByMachine<'a> {
    let mut named = NamesByMachine::new();
    for node in nodes {
        let is_starting = facts.now.since(node.created) < facts.options.settings.health.max_startup_time;
        match &node.machine {
            Some(machine) => named.entry(machine).or_default().push(node.name.as_str()),
            None if node.provider_id.is_empty() && is_starting => {}
            None if node.provider_id.is_empty() => found.about(
                &node.name,
                Code::NoProviderId,
                "These nodes have no provider id. They are never removed, and while one is Ready, nor is any machine that failed to join",
                "Run the cloud's controller manager, or start their kubelets with --provider-id",
            ),
            None => found.about(
                format_args!("{}: {}", node.name, node.provider_id),
                Code::ForeignProviderId,
                format_args!("These nodes have ids that are not {}'s, so they are never removed", facts.options.cloud_provider),
                "None is needed for virtual nodes, or those of another cloud; otherwise check --cloud-provider",
            ),
        }
    }
    for (machine, names) in named.iter().filter(|(_, names)| names.len() > 1) {
        let text = "Several Nodes name one machine, so it is never removed";
        let fix = "Delete the Node that is stale with `kubectl delete node`, or correct its kubelet's --provider-id";
        found.about(format_args!("{machine}: {}", names.join(", ")), Code::SharedProviderId, text, fix);
    }
    named
}

/// Returns whether the groups seem to be those of another cluster.
fn check_machines(
    facts: &Facts,
    cloud: &Cloud,
    named: &NamesByMachine,
    has_no_members: bool,
    found: &mut Findings,
) -> bool {
    let patience = Span(facts.options.settings.group_defaults.max_provision_time);
    let mut has_unregistered = false;
    for (spec, reading) in cloud.readings() {
        let running = reading.members.iter().filter(|(_, state)| **state == MachineState::Running);
        for (machine, _) in running.filter(|(machine, _)| !named.contains_key(machine)) {
            has_unregistered = true;
            let (code, text, fix) = match has_no_members {
                true => (
                    Code::NothingMatches,
                    format!(
                        "No running machine of any group has a Node here. Ebbtide would remove them after {patience}"
                    ),
                    "Do not start it until --context, the region and the selection of groups all mean one cluster",
                ),
                false => (
                    Code::NoNode,
                    format!("These machines run and have no Node. Ebbtide removes such a machine after {patience}"),
                    "If they have just started, look again in a few minutes; otherwise read their kubelet's log",
                ),
            };
            found.about(format_args!("{machine} in {}", spec.id), code, text, fix);
        }
    }
    has_no_members && has_unregistered
}
