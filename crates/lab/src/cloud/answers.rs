//! The cloud's state as protocol messages.

use std::collections::BTreeMap;
use std::time::Duration;

use tonic::Status;

use super::fleet::{Fleet, MachineState};
use super::group::{Group, provider_id};
use super::{Generation, wire};

const RUNNING: i32 = 1;
const CREATING: i32 = 2;
const DELETING: i32 = 3;
const OUT_OF_RESOURCES: i32 = 1;

pub fn group(group: &Group) -> wire::NodeGroup {
    wire::NodeGroup { id: group.name.clone(), min_size: group.min, max_size: group.max, debug: String::new() }
}

pub fn nodes(fleet: &Fleet) -> wire::NodesResponse {
    let instances = fleet.machines.iter().map(|machine| wire::Instance {
        id: provider_id(&machine.name),
        status: fleet.group.lists_states.then(|| status(machine.state)),
    });
    wire::NodesResponse { instances: instances.collect() }
}

pub fn status(state: MachineState) -> wire::InstanceStatus {
    let error = (state == MachineState::OutOfStock).then(|| wire::InstanceError {
        code: "InsufficientCapacity".into(),
        message: "the zone has no machines of this type left".into(),
        class: OUT_OF_RESOURCES,
    });
    let state = match state {
        MachineState::Running => RUNNING,
        MachineState::Creating | MachineState::OutOfStock => CREATING,
        MachineState::Deleting => DELETING,
    };
    wire::InstanceStatus { state, error }
}

pub fn template(group: &Group, generation: Generation) -> Result<wire::TemplateResponse, Status> {
    if !group.has_template {
        return Err(Status::unimplemented("no template"));
    }
    let name = format!("{}-template", group.name);
    let taint = |key: &&str| wire::Taint { key: (*key).into(), value: String::new(), effect: "NoSchedule".into() };
    let resources: BTreeMap<_, _> =
        group.resources().into_iter().map(|(name, text)| (name, wire::Quantity { text })).collect();
    let node = Some(wire::Node {
        metadata: Some(wire::Metadata { labels: group.node_labels(&name), name }),
        spec: Some(wire::NodeSpec { taints: group.taints.iter().map(taint).collect() }),
        status: Some(wire::NodeStatus {
            capacity: resources.clone(),
            allocatable: resources,
            conditions: vec![wire::Condition { kind: "Ready".into(), status: "True".into() }],
        }),
    });
    Ok(match generation {
        Generation::Old => wire::TemplateResponse { old_node: node, new_node: None },
        Generation::New => wire::TemplateResponse { old_node: None, new_node: node },
    })
}

pub fn options(group: &Group, defaults: wire::Options, generation: Generation) -> Result<wire::Options, Status> {
    let own = group.options.ok_or_else(|| Status::unimplemented("no options"))?;
    let times = [own.unneeded_time, own.unready_time, own.max_provision_time];
    let mut options = wire::Options {
        utilization_threshold: own.utilization_threshold,
        gpu_utilization_threshold: own.utilization_threshold,
        ..Default::default()
    };
    match generation {
        // Upstream's example server of that generation crashes on such a request.
        Generation::Old if defaults.old_unneeded_time.is_none() || defaults.old_max_provision_time.is_none() => {
            return Err(Status::internal("nil pointer dereference"));
        }
        Generation::Old => {
            [options.old_unneeded_time, options.old_unready_time, options.old_max_provision_time] = times.map(old);
        }
        Generation::New => {
            [options.new_unneeded_time, options.new_unready_time, options.new_max_provision_time] = times.map(new);
        }
    }
    Ok(options)
}

fn old(time: Duration) -> Option<wire::OldDuration> {
    Some(wire::OldDuration { nanoseconds: time.as_nanos().try_into().ok()? })
}

fn new(time: Duration) -> Option<wire::NewDuration> {
    Some(wire::NewDuration { seconds: time.as_secs().try_into().ok()?, nanos: time.subsec_nanos().try_into().ok()? })
}
