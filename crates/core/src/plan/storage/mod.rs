//! What the storage layer has to say about a removal. The planner asks the watches; the last look asks the server.

mod images;
mod rebuild;
mod turn;

pub(super) use self::turn::{Stake, Turns};
use super::Underway;
use super::demand::is_movable;
use crate::model::{
    Cluster, CopyState, Host, Kind, Node, NodeName, ObjectKey, Sight, StorageNode, StorageRule, VolumeCopy, marks,
};
use crate::reason::StorageHold;
use crate::settings::StorageMode;

/// Whether the layer's own pods, and their budgets, are left out of plans.
pub(super) fn sets_agents_aside(cluster: &Cluster, mode: StorageMode) -> bool {
    let mut rules = cluster.objects().storage_rules().peekable();
    match cluster.views.storage_sight() {
        _ if mode == StorageMode::Required => true,
        Sight::Absent | Sight::Denied(_) => false,
        // No removal begins yet, and a restart must not cost the timers or undo a drain.
        Sight::Behind if rules.peek().is_none() => true,
        Sight::Behind | Sight::Current => rules.any(|rule| rule == StorageRule::ExpectsAutoscaler(true)),
    }
}

/// Judges one view of the cluster.
#[derive(Clone, Copy)]
pub(crate) struct Guard<'a> {
    pub cluster: &'a Cluster,
    pub underway: &'a Underway,
}

impl<'a> Guard<'a> {
    /// Why the node should not be chosen.
    pub fn screen(self, host: &Host, mode: StorageMode) -> Result<(), StorageHold> {
        if !self.cluster.views.has_storage_layer() {
            let has_driver = host
                .node
                .annotations
                .get(marks::CSI_NODE_IDS)
                .is_some_and(|it| it.contains(marks::STORAGE_LAYER_DRIVER));
            let has_agent = || host.pods.iter().any(|pod| pod.policy.serves_storage && !pod.is_terminating());
            // With no agent to evict, the layer's budgets would never be asked.
            let is_unguarded =
                matches!(self.cluster.views.storage_sight(), Sight::Denied(_)) && has_driver && !has_agent();
            return if is_unguarded { Err(StorageHold::Unreadable) } else { self.unseen(Some(&host.node), mode) };
        }
        if self.cluster.objects().storage_node(&host.node.name).is_some_and(|record| record.mark.is_some()) {
            return Err(StorageHold::Claimed);
        }
        self.prospects(&host.node)?;
        self.held_open(host).map_or(Ok(()), |volume| Err(StorageHold::Attached(volume.clone())))
    }

    /// Why a machine with no Node should not be chosen.
    pub fn screen_unregistered(self, mode: StorageMode) -> Result<(), StorageHold> {
        match self.cluster.views.storage_sight() {
            Sight::Current => self.gate(None),
            Sight::Behind => Err(StorageHold::Behind),
            Sight::Absent | Sight::Denied(_) => self.unseen(None, mode),
        }
    }

    /// Why the machine must stay, where the layer cannot be read. Its budgets speak only for a live node.
    pub fn unseen(self, node: Option<&Node>, mode: StorageMode) -> Result<(), StorageHold> {
        let is_installed = self.cluster.views.storage_sight() != Sight::Absent;
        let is_alive = node.is_some_and(|node| node.conditions.ready);
        if mode == StorageMode::Required || (is_installed && !is_alive) { Err(StorageHold::Unreadable) } else { Ok(()) }
    }

    /// Why the node would not pass [`Self::gate`] however long its copies had to move off.
    pub fn prospects(self, node: &Node) -> Result<(), StorageHold> {
        let objects = self.cluster.objects();
        self.image_prospects(node)?;
        let Some(first) = self.copies_to_move(&node.name).next() else { return self.gate_volumes(Some(&node.name)) };
        self.all_is_decoded(Some(&node.name))?;
        let is_rebuilt = |copy: &&VolumeCopy| {
            objects.copies_of(&copy.volume).any(|twin| twin.node == node.name && twin.state == CopyState::Healthy)
        };
        self.spares(objects.copies_on(&node.name).filter(|copy| !is_rebuilt(copy)))?;
        if !self.cluster.missing_rights.may_edit() {
            return Err(StorageHold::ReadOnly(first.volume.clone()));
        }
        if !objects.storage_node(&node.name).is_some_and(|record| record.ready) {
            return Err(StorageHold::Offline(first.volume.clone()));
        }
        rebuild::find_places(self, &node.name)
    }

    /// Why the machine must not be destroyed now. One with no Node may be any storage node that no machine accounts for.
    pub fn gate(self, node: Option<&NodeName>) -> Result<(), StorageHold> {
        self.gate_volumes(node)?;
        let image = match node {
            Some(node) => self.sole_images(node).next(),
            None => {
                let records = self.cluster.objects().storage_nodes();
                records.filter(|it| self.is_unaccounted(&it.name())).find_map(|it| self.sole_images_of(it).next())
            }
        };
        image.map_or(Ok(()), |image| Err(StorageHold::LastImage(image.clone())))
    }

    fn is_unaccounted(self, node: &NodeName) -> bool {
        self.cluster.host_named(node).is_none_or(|host| host.node.provider_id.is_empty())
    }

    fn gate_volumes(self, node: Option<&NodeName>) -> Result<(), StorageHold> {
        self.all_is_decoded(node)?;
        let objects = self.cluster.objects();
        let Some(node) = node else {
            return self.spares(objects.copies().filter(|copy| self.is_unaccounted(&copy.node)));
        };
        self.spares(objects.copies_on(node))?;
        self.copies_to_move(node).next().map_or(Ok(()), |copy| Err(StorageHold::CopyRemains(copy.volume.clone())))
    }

    /// The copies that must leave before the node does. Nothing can be moved off a dead node.
    pub fn copies_to_move(self, node: &NodeName) -> impl Iterator<Item = &'a VolumeCopy> + use<'a> {
        let is_alive = self.cluster.host_named(node).is_some_and(|host| host.node.conditions.ready);
        self.cluster.objects().copies_on(node).filter(move |copy| is_alive && copy.state != CopyState::Stale)
    }

    /// Requires of each copy with data that its volume has a healthy one elsewhere, on a sound disk of a node that stays.
    fn spares(self, copies: impl Iterator<Item = &'a VolumeCopy>) -> Result<(), StorageHold> {
        let has_twin = |copy: &VolumeCopy| {
            let is_sound = |twin: &VolumeCopy| twin.state == CopyState::Healthy && !twin.leaving;
            let mut others = self.cluster.objects().copies_of(&copy.volume).filter(|twin| twin.node != copy.node);
            others.any(|twin| {
                is_sound(twin) && self.haven(&twin.node).is_some_and(|it| it.sound_disks.contains(&twin.disk))
            })
        };
        let last = copies.filter(|copy| copy.state != CopyState::Building).find(|copy| !has_twin(copy));
        last.map_or(Ok(()), |copy| Err(StorageHold::LastCopy(copy.volume.clone())))
    }

    /// The node's record, if data there is safe: the node is well, and nobody is emptying or removing it.
    fn haven(self, name: &NodeName) -> Option<&'a StorageNode> {
        let node = &self.cluster.host_named(name)?.node;
        let is_leaving = node.has_taint(marks::LEAVING_TAINT)
            || node.has_taint(marks::TERMINATING_TAINT)
            || node.machine.as_ref().is_some_and(|machine| self.underway.may_take(machine));
        let stays = node.conditions.ready && !node.cordoned && !is_leaving;
        self.cluster.objects().storage_node(name).filter(|record| stays && record.ready && !record.evacuating)
    }

    fn all_is_decoded(self, node: Option<&NodeName>) -> Result<(), StorageHold> {
        let may_be_here = |held: Option<&NodeName>| match (node, held) {
            (Some(node), Some(held)) => node == held,
            (Some(node), None) => self.cluster.objects().storage_node(node).is_some(),
            (None, held) => held.is_none_or(|held| self.cluster.host_named(held).is_none()),
        };
        let mut undecoded =
            self.cluster.unreadable().filter(|(kind, ..)| Kind::STORAGE.contains(kind) && *kind != Kind::StorageRule);
        let found = undecoded.find(|(.., problem)| may_be_here(problem.node.as_ref()));
        found.map_or(Ok(()), |(_, key, _)| Err(StorageHold::Undecoded(key.clone())))
    }

    /// A volume that would stay attached after a drain, so that the layer would never let the node go.
    fn held_open(self, host: &Host) -> Option<&'a ObjectKey> {
        let objects = self.cluster.objects();
        let is_for_a_workload = |volume: &ObjectKey| {
            let pods = host.pods.iter().filter(|pod| is_movable(pod));
            let claims = pods
                .flat_map(|pod| pod.claims.iter().map(|name| ObjectKey::new(pod.key.namespace.clone(), name.clone())));
            let mut used = claims.filter_map(|key| objects.volume(objects.claim(&key)?.volume.as_ref()?));
            used.any(|used| used.attachable.as_ref().is_some_and(|attachable| attachable.handle == volume.name))
        };
        let attached = objects.volumes_served_by(&host.node.name);
        attached.filter(|_| host.node.conditions.ready).find(|volume| !is_for_a_workload(volume))
    }
}
