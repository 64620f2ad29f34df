//! A server that promises no more than the protocol does: a repeated delete cuts again.

use prost::Message;
use tonic::Status;

use super::{Behaviour, Grpc, decode};
use crate::cloud::{Generation, Group, MachineState, answers, wire};
use crate::stand_in::{Cut, Life, Rebuff, Request, Truth};

/// The stand-in for any externalgrpc server.
pub type ExternalGrpc = Grpc<Plain>;

/// Its behaviour.
pub struct Plain(Truth);

impl Behaviour for Plain {
    fn new(groups: &[Group]) -> Self {
        Self(Truth::new(groups, |name, serial| format!("lab://{name}/{serial}")))
    }

    fn truth(&mut self) -> &mut Truth {
        &mut self.0
    }

    fn settle(&mut self) {
        self.0.settle();
    }

    fn call(&mut self, method: &str, group: &Group, request: &Request) -> Result<Vec<u8>, Status> {
        let (truth, id) = (&mut self.0, &group.name);
        Ok(match method {
            "NodeGroupTargetSize" => wire::SizeResponse { target: truth.sizes[id] as i32 }.encode_to_vec(),
            "NodeGroupNodes" => nodes(truth, group).encode_to_vec(),
            "NodeGroupTemplateNodeInfo" => answers::template(group, Generation::New)?.encode_to_vec(),
            "NodeGroupIncreaseSize" | "NodeGroupDecreaseTargetSize" => {
                truth.resize(id, truth.sizes[id].saturating_add_signed(decode::<wire::ResizeRequest>(request)?.delta));
                Vec::new()
            }
            "NodeGroupDeleteNodes" => {
                for node in decode::<wire::DeleteRequest>(request)?.nodes {
                    let member = truth.members(id).find(|machine| machine.provider_id == node.provider_id);
                    let name = member.ok_or_else(|| Status::unknown("not a member"))?.name.clone();
                    truth.doom(&name, Cut::Yes).map_err(|error| Status::internal(error.to_string()))?;
                }
                Vec::new()
            }
            other => return Err(Status::unimplemented(other)),
        })
    }

    fn rebuff(how: Rebuff) -> Status {
        match how {
            Rebuff::Refuse => Status::failed_precondition("not in this state"),
            Rebuff::Throttle => Status::resource_exhausted("too many requests"),
            Rebuff::Deny => Status::permission_denied("not allowed"),
        }
    }
}

fn nodes(truth: &Truth, group: &Group) -> wire::NodesResponse {
    let instances = truth.members(&group.name).map(|machine| {
        let state = match machine.life {
            Life::Booting => MachineState::Creating,
            Life::Failed => MachineState::OutOfStock,
            Life::Running => MachineState::Running,
            Life::Dying | Life::Gone => MachineState::Deleting,
        };
        wire::Instance { id: machine.provider_id.clone(), status: group.lists_states.then(|| answers::status(state)) }
    });
    wire::NodesResponse { instances: instances.collect() }
}
