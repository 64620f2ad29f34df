//! The cloud's state, the writes that change it, and the passage of time.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use k8s_openapi::api::core::v1::{Node, Pod};
use kube::ResourceExt;
use tonic::Status;

use super::{Call, Calls, CloudOptions, Entry, Fault, Fleet, Group, Machine, MachineState, Rpc, Sighting};
use crate::faults::Rules;
use crate::{Api, Kubelets, NodeFacts, PodFacts, View, Workdir, lock, status_of};

const TICK: Duration = Duration::from_millis(50);

pub type Fleets = BTreeMap<String, Fleet>;

pub struct Shared {
    pub options: CloudOptions,
    pub fleets: Mutex<Fleets>,
    pub journal: Mutex<Vec<Entry>>,
    /// Each fault comes with the state at its injection, for stale answers.
    pub faults: Rules<Calls, (Fault, Arc<Fleets>)>,
    pub api: Api,
    pub view: View,
    pub kubelets: Kubelets,
    pub workdir: Arc<Workdir>,
}

impl Shared {
    pub fn record(&self, entries: impl IntoIterator<Item = Entry>) {
        for entry in entries {
            self.workdir.log("cloud", format_args!("{entry:?}"));
            lock(&self.journal).push(entry);
        }
    }

    /// Carries out a call, if it is a write. A delete of several machines stops at the first stranger.
    pub async fn apply(&self, call: &Call) -> Result<(), Status> {
        let group = call.group.as_deref().unwrap_or_default();
        match (call.rpc, call.delta) {
            (Rpc::IncreaseSize, 1..) | (Rpc::DecreaseTargetSize, ..0) => {
                self.change(group, |fleet| Ok(vec![fleet.resize(call.delta)?]))
            }
            (Rpc::IncreaseSize | Rpc::DecreaseTargetSize, _) => {
                Err(Status::invalid_argument("delta has the wrong sign"))
            }
            (Rpc::DeleteNodes, _) => {
                for machine in &call.machines {
                    let seen = self.sight(machine).await;
                    self.change(group, |fleet| fleet.delete(machine, seen))?;
                }
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// Changes a group, then lets its machines follow its target.
    pub fn change(
        &self,
        group: &str,
        edit: impl FnOnce(&mut Fleet) -> Result<Vec<Entry>, Status>,
    ) -> Result<(), Status> {
        let mut fleets = lock(&self.fleets);
        let fleet = fleets.get_mut(group).ok_or_else(|| Status::unknown(format!("no group {group:?}")))?;
        self.record(edit(fleet)?);
        let busyness = |name: &str| self.view.pods(|pod| pod.node() == Some(name) && pod.is_workload()).len();
        self.record(fleet.follow_target(busyness));
        Ok(())
    }

    /// Asks the API server, since a watch may still show a pod that has left. The watch serves while the server is down.
    async fn sight(&self, machine: &str) -> Sighting {
        if !self.options.takes_sightings {
            return Sighting::default();
        }
        let node = match kube::Api::<Node>::all(self.api.client()).get_opt(machine).await {
            Ok(node) => node.map(Arc::new),
            Err(_) => self.view.node(machine),
        };
        let mut pods: Vec<Arc<Pod>> = match self.api.pods(&format!("spec.nodeName={machine}")).await {
            Ok(pods) => pods.into_iter().map(Arc::new).collect(),
            Err(_) => self.view.pods(|pod| pod.node() == Some(machine)),
        };
        pods.retain(|pod| pod.is_workload() && node.as_ref().is_some_and(|node| node.is_ready()));
        let workload = pods.iter().map(|pod| pod.name_any()).collect();
        Sighting { node_revision: node.map(|node| node.revision()), workload }
    }

    /// Boots and buries machines for ever. A write to the cluster that fails is tried again on the next tick.
    pub async fn run(self: Arc<Self>) {
        let mut orphaned_nodes = Vec::new();
        loop {
            tokio::time::sleep(TICK).await;
            for (group, machine) in self.due() {
                if machine.state == MachineState::Creating {
                    self.boot(&group, &machine).await;
                } else {
                    self.bury(&group, &machine.name).await;
                    orphaned_nodes.extend(self.options.deletes_nodes.then_some(machine.name));
                }
            }
            for node in std::mem::take(&mut orphaned_nodes) {
                if self.api.delete(&format!("/api/v1/nodes/{node}")).await.is_err() {
                    orphaned_nodes.push(node);
                }
            }
        }
    }

    fn due(&self) -> Vec<(Group, Machine)> {
        let is_due = |(group, machine): &(&Group, &Machine)| match machine.state {
            MachineState::Creating => machine.since.elapsed() >= group.boot_time,
            MachineState::Deleting => machine.since.elapsed() >= group.linger_time,
            MachineState::Running | MachineState::OutOfStock => false,
        };
        let fleets = lock(&self.fleets);
        let all = fleets.values().flat_map(|fleet| fleet.machines.iter().map(|machine| (&fleet.group, machine)));
        all.filter(is_due).map(|(group, machine)| (group.clone(), machine.clone())).collect()
    }

    async fn boot(&self, group: &Group, machine: &Machine) {
        if machine.joins
            && let Err(error) = self.kubelets.register(group.registered_node(&machine.name)).await
            && status_of(&error) != Some(409)
        {
            return self.workdir.log("cloud", format_args!("{} cannot join yet: {error:#}", machine.name));
        }
        let mut fleets = lock(&self.fleets);
        let machine = fleets.get_mut(&group.name).and_then(|fleet| fleet.machine_mut(&machine.name));
        // A delete may have come in the meantime.
        if let Some(machine) = machine.filter(|machine| machine.state == MachineState::Creating) {
            machine.enter(MachineState::Running);
        }
    }

    async fn bury(&self, group: &Group, name: &str) {
        let seen = self.sight(name).await;
        if let Some(fleet) = lock(&self.fleets).get_mut(&group.name) {
            fleet.machines.retain(|machine| machine.name != name);
        }
        self.record([Entry::Gone { machine: name.into(), seen }]);
        // The Node may never have existed, or be gone already.
        let _ = self.kubelets.lose(name).await;
    }
}
