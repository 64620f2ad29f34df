//! Follows a group through changes of its definition, which its older machines do not show.

use crate::model::{Cluster, Definition, Group, Learned, MachineId, Node, Outdated, Template, marks};
use crate::plan::devices::gpu_count;

/// Memory that is declared as this many times a node's is more than the kernel's share explains.
const MEMORY_MARGIN: f64 = 1.3;

/// If the provider declares something new, brings the remembered template up to date and notes the machines it outdates.
pub(super) fn follow(learned: &mut Learned, group: &Group, declared: &Template, nodes: &[&Node], cluster: &Cluster) {
    let present = Definition::of(declared);
    if let Some(former) = learned.declared.take_if(|former| *former != present) {
        update(&mut learned.template, &former, declared);
        let launched_from = learned.outdated.take().and_then(|it| it.definition).unwrap_or(former);
        (learned.declared, learned.outdated) = (Some(present), Some(outdate(group, launched_from, cluster)));
    }
    if let Some((outdated, reading)) = learned.outdated.as_mut().zip(group.current()) {
        outdated.machines.retain(|machine| reading.members.contains_key(machine) || cluster.has_node_of(machine));
        let is_new = |machine: &&MachineId| {
            !outdated.machines.contains(*machine) && !cluster.nodes_of(machine).any(|node| outdated.includes(node))
        };
        let late = Vec::from_iter(reading.members.keys().filter(is_new).take(outdated.unlisted as usize).cloned());
        outdated.unlisted = (outdated.unlisted - late.len() as u32).min(unfilled_places(group));
        outdated.machines.extend(late);
    }
    let is_whole = group.current().is_some_and(|reading| reading.gap(|_| false) <= 0);
    learned.outdated.take_if(|it| is_whole && it.machines.is_empty() && !nodes.iter().any(|node| it.includes(node)));
}

/// The group's machines, if it was redefined before its definition was first seen. Its typical node shows that.
///
/// A declaration may also be wrong. Without types to compare, it is believed only if it promises more: the next node
/// corrects that, whereas too small a template might never get one.
pub(super) fn outdated_at_first_sight(
    group: &Group,
    declared: &Template,
    typical: &Node,
    cluster: &Cluster,
) -> Option<Outdated> {
    let is_first_sight = group.memory.learned.as_ref().is_none_or(|Learned { declared, .. }| declared.is_none());
    let is_our_purchase = group.increased_at().is_some_and(|at| typical.created >= at);
    if !is_first_sight || is_our_purchase || group.details.as_ref().is_some_and(|it| it.is_mixed) {
        return None;
    }
    let Definition(promised, taints, mut labels) = Definition::of(declared);
    let declared_type = declared.labels.get(marks::INSTANCE_TYPE_LABEL).filter(|name| !name.is_empty());
    let differs = match declared_type.zip(typical.labels.get(marks::INSTANCE_TYPE_LABEL)) {
        Some((declared, found)) => declared != found,
        None => {
            promised.cpu_millis > typical.capacity.cpu_millis
                || promised.memory_bytes as f64 > typical.capacity.memory_bytes as f64 * MEMORY_MARGIN
        }
    };
    labels.retain(|key| !key.ends_with("kubernetes.io/instance-type") && !key.ends_with("kubernetes.io/arch"));
    differs.then(|| outdate(group, Definition(typical.capacity.clone(), taints, labels), cluster))
}

fn outdate(group: &Group, launched_from: Definition, cluster: &Cluster) -> Outdated {
    let members = group.reading.iter().flat_map(|reading| reading.members.keys());
    Outdated {
        // A short listing may have left any Node out of the group.
        newest: cluster.hosts().map(|(_, host)| host.node.created).max(),
        machines: members.cloned().collect(),
        unlisted: unfilled_places(group),
        definition: Some(launched_from),
    }
}

fn unfilled_places(group: &Group) -> u32 {
    group.reading.as_ref().and_then(|reading| reading.gap(|_| false).try_into().ok()).unwrap_or(0)
}

/// Makes the changes between two definitions to a template that was measured under the first.
///
/// What neither speaks of stays, such as a CSI driver's labels. Pods that need those could not wake the group otherwise.
pub(super) fn update(template: &mut Template, former: &Definition, declared: &Template) {
    let (Definition(old_capacity, old_taints, old_labels), Definition(capacity, taints, labels)) =
        (former, Definition::of(declared));
    if capacity != *old_capacity {
        let disk = "ephemeral-storage";
        let sizes = [(&mut template.capacity, &declared.capacity), (&mut template.allocatable, &declared.allocatable)];
        for (measured, declared) in sizes {
            let disk_bytes = Some(declared.get(disk)).filter(|bytes| *bytes > 0).unwrap_or(measured.get(disk));
            measured.clone_from(declared);
            measured.set(disk, disk_bytes);
        }
        // Another size of GPU machine is likelier to have such devices than none, and its first node will tell.
        let has_gpus = gpu_count(&declared.allocatable) > 0;
        template.devices.retain(|set| declared.devices.is_empty() && (has_gpus || set.accelerators() == 0));
        template.devices.extend(declared.devices.iter().cloned());
    }
    template.taints.retain(|taint| old_taints.contains(taint) == taints.contains(taint));
    template.taints.extend(taints.difference(old_taints).cloned());

    template.labels.retain(|key| old_labels.get(key).is_none() || labels.get(key).is_some());
    if let Some((from, to)) = old_labels.get(marks::ZONE_LABEL).zip(labels.get(marks::ZONE_LABEL))
        && from != to
    {
        let measured = std::mem::take(&mut template.labels);
        let moved = measured.iter().filter_map(|(key, value)| match key.contains("zone") {
            true => (value == from).then(|| (key.clone(), to.clone())),
            false => Some((key.clone(), value.clone())),
        });
        template.labels = moved.collect();
    }
    for (key, value) in labels.iter().filter(|(key, value)| old_labels.get(key) != Some(value)) {
        template.labels.insert(key, value.clone());
    }
}
