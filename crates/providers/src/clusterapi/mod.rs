//! Cluster API: MachineDeployments, MachineSets that stand alone, and MachinePools, which only grow.

mod config;
mod describe;
mod names;
mod pauses;
mod rivals;
mod rolls;
mod selection;
mod served;
mod status;
mod survey;
mod template;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use ebbtide_core::model::{
    ExpectedNode, GroupDetails, GroupId, GroupOptions, GroupReading, GroupSpec, MachineId, RemovalId, Text,
};
use ebbtide_core::protocol::{CloudError, RemovalTarget};
use tokio::time::Instant;

use self::config::{Config, management_cluster};
use self::describe::Shelves;
use self::names::{GroupKind, Keys};
use self::pauses::Clusters;
use self::rivals::{OUR_MARK, Ties, displaced_deletion};
use self::selection::Scope;
use self::served::Served;
use self::survey::Seen;
use crate::machines::{Claim, Client, Dialect, Family, Machines, Member, Object, Ownership, Place, served_cluster};
use crate::shared::{Stragglers, Warnings};
use crate::{Answer, Provider, Setup, SetupError};

const REVISION: &str = "machinedeployment.clusters.x-k8s.io/revision";
/// A set with this annotation hands its surplus to another set, and deletes none of it.
const MOVES_MACHINES: &str = "in-place-updates.internal.cluster.x-k8s.io/move-machines-to-machineset";
/// Its set does not count such a Machine yet.
const IS_BEING_MOVED: &str = "in-place-updates.internal.cluster.x-k8s.io/pending-acknowledge-move";

pub(crate) fn connect(setup: &Setup) -> Result<Arc<dyn Provider>, SetupError> {
    let config = Config::read(setup)?;
    let (connection, flag) = management_cluster(setup);
    let (served, seen, slow_scopes, clusters, shelves, warnings) = Default::default();
    let management = Client::connect(&connection, flag, setup)?;
    let ownership = Ownership::new(Client::connect(&served_cluster(setup), "--kubeconfig", setup)?);
    let keys = Keys::under(&config.api_group);
    let dialect = ClusterApi { keys, config, ownership, served, seen, slow_scopes, clusters, shelves, warnings };
    Ok(Machines::provider(management, dialect, setup))
}

struct ClusterApi {
    config: Config,
    keys: Keys,
    ownership: Ownership,
    served: Mutex<Option<(Arc<Served>, Instant)>>,
    seen: Mutex<BTreeMap<Scope, Seen>>,
    slow_scopes: Stragglers,
    clusters: Mutex<Clusters>,
    shelves: Shelves,
    warnings: Warnings,
}

#[async_trait]
impl Dialect for ClusterApi {
    const MAY_DELETE: bool = false;
    const GPU_LABEL: &'static str = "cluster-api/accelerator";

    fn machine_id(&self, provider_id: &str) -> Option<MachineId> {
        machine_id(provider_id)
    }

    async fn survey(&self, client: &Client) -> Answer<Vec<(GroupSpec, Answer<GroupReading>)>> {
        self.scan(client).await
    }

    async fn describe(&self, client: &Client, group: &GroupId, defaults: GroupOptions) -> Answer<GroupDetails> {
        self.details(client, group, defaults).await
    }

    async fn locate(&self, client: &Client, group: &GroupId) -> Answer<Place> {
        let malformed = || CloudError::Refused(format!("{group} is not KIND/NAMESPACE/NAME"));
        let (kind, namespace, name) = GroupKind::split(group).ok_or_else(malformed)?;
        let served = self.served(client).await?;
        Ok(Place {
            namespace: namespace.into(),
            name: name.into(),
            group: served.kind(kind.plural()),
            sets: (kind == GroupKind::Deployment).then(|| served.kind(GroupKind::Set.plural())),
            machines: served.kind("machines"),
        })
    }

    fn member(&self, family: &Family, machine: &Object) -> Member {
        let set = family.sets.iter().filter(|set| machine.controller() == Some(set.uid()));
        let paused = [&family.group].into_iter().chain(set).chain([machine]).find_map(|it| self.standstill(it));
        let is_control_plane = machine.label(&self.keys.control_plane).is_some();
        Member {
            id: machine.text("/spec/providerID").and_then(machine_id),
            state: status::state(machine),
            node: self.expected_node(machine),
            kept: is_control_plane.then(|| "it is part of the control plane".into()).or(paused).map(Text::from),
            has_failed: status::is_unhealthy(machine),
        }
    }

    fn rollout(&self, family: &Family) -> Option<Text> {
        let moves = |set: &Object| set.annotation(MOVES_MACHINES).is_some_and(|target| !target.is_empty());
        if family.active_sets().any(moves) || family.machines.iter().any(|it| it.annotation(IS_BEING_MOVED).is_some()) {
            return Some("an update in place".into());
        }
        // An old set may be the only one with Machines, and yet lose the next decrement to the new one or to its own retirement.
        let revision = |set: &Object| set.annotation(REVISION).and_then(|text| text.parse::<u64>().ok());
        let newest = family.sets.iter().max_by_key(|set| revision(set))?;
        let is_rolling = family.active_sets().any(|set| revision(set) < revision(newest));
        is_rolling.then(|| format!("a rollout to MachineSet {}", newest.name()).into())
    }

    fn deletes_wait(&self, family: &Family) -> Option<String> {
        let mut living = family.machines.iter().filter(|machine| !machine.is_deleting());
        living.find_map(|machine| displaced_deletion(family, machine))
    }

    fn growth_obstacle(&self, group: &Object) -> Option<String> {
        let key = &self.keys.replicas_managed_by;
        if group.is_deleting() {
            Some(format!("{} is being deleted", group.name()))
        } else if group.annotation(key).is_some_and(|manager| manager != "false") {
            Some(format!("{} has the annotation {key}, so another autoscaler sets its size", group.name()))
        } else {
            self.standstill(group)
        }
    }

    async fn obstacle(
        &self,
        client: &Client,
        family: &Family,
        victim: &Object,
        target: &RemovalTarget,
    ) -> Answer<Option<String>> {
        let paused = self.cluster_pause(client, &family.group).await?;
        let rival = || Ties::among(family).against(victim).or_else(|| displaced_deletion(family, victim));
        Ok(node_elsewhere(victim, target).or(paused).or_else(rival))
    }

    fn mark(&self, removal: &RemovalId) -> (String, String) {
        (self.keys.delete_machine.clone(), format!("{OUR_MARK}{removal}"))
    }

    fn claim(&self, _family: &Family, sibling: &Object) -> Claim {
        self.claim_of(sibling)
    }

    fn clear(&self, sibling: &mut Object) {
        sibling.annotate(&self.keys.delete_machine, None);
    }
}

impl ClusterApi {
    /// One management cluster serves many, whose provider ids and Node names may be the same as ours.
    fn expected_node(&self, machine: &Object) -> ExpectedNode {
        let keys = &self.keys;
        let marks = [
            (&keys.machine, machine.name()),
            (&keys.cluster_namespace, machine.namespace()),
            (&keys.cluster_name, keys.cluster_of(machine)),
        ];
        let marks = marks.map(|(key, value)| (key.into(), value.into())).into();
        ExpectedNode { name: status::node_name(machine).map(Text::from), marks }
    }
}

/// Why a Machine that seems never to have joined may be at work all the same.
fn node_elsewhere(machine: &Object, target: &RemovalTarget) -> Option<String> {
    let node = status::node_name(machine).filter(|_| target.node.is_none() && !status::has_lost_its_node(machine))?;
    Some(format!("Machine {} has the Node {node}, which may be in another cluster", machine.name()))
}

/// Cluster API itself matches a Machine with its Node by the whole provider id.
fn machine_id(provider_id: &str) -> Option<MachineId> {
    (!provider_id.is_empty()).then(|| MachineId::new(provider_id))
}
