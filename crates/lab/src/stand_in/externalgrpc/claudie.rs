//! Claudie's autoscaler adapter, and the part of Claudie that deletes Nodes.

use std::collections::BTreeSet;

use anyhow::Result;
use prost::Message;
use tonic::Status;

use super::{Behaviour, Grpc, decode};
use crate::cloud::{Generation, Group, answers, wire};
use crate::stand_in::{Cut, Life, Rebuff, Request, StandIn, Truth};
use crate::{Api, lock};

const ID_PREFIX: &str = "claudie://";

/// The stand-in for Claudie.
pub type Claudie = Grpc<Adapter>;

/// Its behaviour: the old wire form, no states, reused names, and reads from a cache.
pub struct Adapter {
    truth: Truth,
    /// As of the last `Refresh`, with the adapter's own changes of size.
    cached: Truth,
    /// A build that is about something other than these pools is under way.
    is_building: bool,
    /// The serials of the machines whose deletion has dealt with a Node.
    tasks_done: BTreeSet<u64>,
}

/// How a deletion finds the Node of its machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeLookup {
    /// By the whole name.
    Exact,
    /// It takes the first Node whose name is part of the machine's, as releases before 0.8 do.
    Substring,
}

impl Behaviour for Adapter {
    const IS_TERSE: bool = true;
    const DELETES_NODES: bool = true;

    fn new(groups: &[Group]) -> Self {
        let mut truth = Truth::new(groups, |name, _| format!("{ID_PREFIX}{name}"));
        truth.reuses_names = true;
        Self { cached: truth.clone(), truth, is_building: false, tasks_done: BTreeSet::new() }
    }

    fn truth(&mut self) -> &mut Truth {
        &mut self.truth
    }

    /// A failed build is rolled back, and the size with it.
    fn settle(&mut self) {
        self.truth.settle();
        for machine in self.truth.machines.iter_mut().filter(|machine| machine.life == Life::Failed) {
            machine.life = Life::Gone;
            self.truth.sizes.entry(machine.group.clone()).and_modify(|size| *size -= 1);
        }
    }

    fn refresh(&mut self) {
        self.cached = self.truth.clone();
    }

    fn call(&mut self, method: &str, group: &Group, request: &Request) -> Result<Vec<u8>, Status> {
        let id = &group.name;
        Ok(match method {
            "NodeGroupTargetSize" => wire::SizeResponse { target: self.cached.sizes[id] as i32 }.encode_to_vec(),
            "NodeGroupNodes" => {
                let built = self.cached.members(id).filter(|it| matches!(it.life, Life::Running | Life::Dying));
                let instances = built.map(|machine| wire::Instance { id: machine.provider_id.clone(), status: None });
                wire::NodesResponse { instances: instances.collect() }.encode_to_vec()
            }
            "NodeGroupTemplateNodeInfo" => answers::template(group, Generation::Old)?.encode_to_vec(),
            "NodeGroupGetOptions" => {
                // The old form has no room for the new fields, so they do not come back.
                let options = decode::<wire::OptionsRequest>(request)?.defaults.map(|sent| wire::Options {
                    new_unneeded_time: None,
                    new_unready_time: None,
                    new_max_provision_time: None,
                    ..sent
                });
                wire::OptionsResponse { options }.encode_to_vec()
            }
            "NodeGroupIncreaseSize" | "NodeGroupDecreaseTargetSize" => {
                let size = self.cached.sizes[id].saturating_add_signed(decode::<wire::ResizeRequest>(request)?.delta);
                self.refuse_during_a_build()?;
                self.truth.resize(id, size);
                self.cached.sizes.insert(id.clone(), size);
                Vec::new()
            }
            "NodeGroupDeleteNodes" => {
                decode::<wire::DeleteRequest>(request)?.nodes.iter().try_for_each(|node| self.mark(id, &node.name))?;
                Vec::new()
            }
            other => return Err(Status::unimplemented(other)),
        })
    }

    fn rebuff(how: Rebuff) -> Status {
        Status::internal(if how == Rebuff::Throttle { "dirty write" } else { "the manager failed the request" })
    }
}

impl Adapter {
    /// A machine that is only marked starts no build at once, which is when a repeated delete cuts again.
    fn refuse_during_a_build(&self) -> Result<(), Status> {
        let is_adding = self.truth.machines.iter().any(|it| matches!(it.life, Life::Booting | Life::Failed));
        if self.is_building || is_adding { Err(Status::internal("cluster has on going changes")) } else { Ok(()) }
    }

    fn mark(&mut self, group: &str, node: &str) -> Result<(), Status> {
        self.refuse_during_a_build()?;
        let name = node.strip_prefix(ID_PREFIX).unwrap_or(node);
        let failure = || Status::internal(format!("failed to mark node {name:?} for deletion"));
        if self.truth.members(group).all(|machine| machine.name != name) {
            return Err(failure());
        }
        self.truth.doom(name, Cut::Yes).map_err(|_| failure())?;
        // The mark and the decrement are stored by now, whatever the answer.
        if self.truth.sizes[group] + 1 != self.cached.sizes[group] {
            return Err(failure());
        }
        self.cached.sizes.insert(group.into(), self.truth.sizes[group]);
        Ok(())
    }
}

impl Claudie {
    /// Begins or ends a build, during which every write is turned down.
    pub fn set_building(&self, is_building: bool) {
        lock(&self.server.behaviour).is_building = is_building;
    }

    /// Deletes a Node for each newly marked machine, which is what Claudie does before it destroys one. Gives their names.
    pub async fn delete_nodes(&self, api: &Api, lookup: NodeLookup) -> Result<Vec<String>> {
        let mut deleted = Vec::new();
        for machine in self.truth().await?.machines.iter().filter(|machine| machine.life == Life::Dying) {
            if !lock(&self.server.behaviour).tasks_done.insert(machine.serial) {
                continue;
            }
            let nodes = api.get("/api/v1/nodes").await?;
            let mut names =
                nodes["items"].as_array().into_iter().flatten().filter_map(|it| it["metadata"]["name"].as_str());
            if let Some(name) = names.find(|name| match lookup {
                NodeLookup::Exact => machine.name == *name,
                NodeLookup::Substring => machine.name.contains(name),
            }) {
                api.delete(&format!("/api/v1/nodes/{name}")).await?;
                deleted.push(name.to_owned());
            }
        }
        Ok(deleted)
    }
}
