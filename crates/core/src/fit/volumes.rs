//! Where a pod's claims can be served: bound volumes and their zones, free volumes, and provisioning.

use super::Misfit;
use super::node::failing_key;
use crate::model::{Claim, Cluster, Host, Labels, Node, NodeName, ObjectKey, Pod, Selector, Text, Volume, marks};

/// Each place label, and the label of a node that stands in for it.
const PLACE_LABELS: [(&str, &str); 4] = [
    ("topology.kubernetes.io/zone", "topology.kubernetes.io/zone"),
    ("topology.kubernetes.io/region", "topology.kubernetes.io/region"),
    ("failure-domain.beta.kubernetes.io/zone", "topology.kubernetes.io/zone"),
    ("failure-domain.beta.kubernetes.io/region", "topology.kubernetes.io/region"),
];

/// A pod's claims, looked up once.
#[derive(Default)]
pub(super) struct Claims {
    bound: Vec<Volume>,
    /// Smallest first, the order in which the scheduler hands out free volumes.
    unbound: Vec<Unbound>,
    /// A `ReadWriteOncePod` claim among them.
    exclusive: Option<Text>,
}

/// A claim that waits for its first pod.
struct Unbound {
    key: ObjectKey,
    selected_node: Option<NodeName>,
    /// The volumes that could be bound to it, smallest first.
    candidates: Vec<(Text, Option<Vec<Selector>>)>,
    /// `None` if no volume can be made for it.
    provisioning: Option<Provisioning>,
}

/// Where a new volume could be made. `None` is anywhere.
struct Provisioning {
    topologies: Option<Vec<Selector>>,
    /// The nodes for which the driver has published enough capacity.
    capacities: Option<Vec<Selector>>,
}

impl Provisioning {
    fn reaches(&self, labels: &Labels) -> bool {
        // A driver that publishes capacity node by node is taken to find as much on a new one.
        let is_unknown = |key: &Text| labels.get(key).is_some_and(|value| marks::is_per_node(value));
        let has_capacity = |nodes: &Selector| nodes.0.iter().all(|it| it.matches(labels) || is_unknown(&it.key));
        reaches(self.topologies.as_deref(), labels)
            && self.capacities.as_ref().is_none_or(|capacities| capacities.iter().any(has_capacity))
    }
}

impl Claims {
    pub fn resolve(cluster: &Cluster, pod: &Pod) -> Result<Self, Misfit> {
        let mut claims = Self::default();
        let mut unbound = Vec::new();
        for name in &pod.claims {
            let not_ready = || Misfit::ClaimNotReady(name.clone());
            let key = ObjectKey::new(pod.key.namespace.clone(), name.clone());
            let claim = cluster.objects().claim(&key).filter(|claim| !claim.unusable).ok_or_else(not_ready)?;
            if claim.spec.modes.is_single_pod() {
                if cluster.index.is_mounted(&key) {
                    return Err(Misfit::ClaimInUse(name.clone()));
                }
                claims.exclusive = Some(name.clone());
            }
            match &claim.volume {
                Some(volume) => {
                    let volume = cluster.objects().volume(volume).filter(|_| claim.bind_completed);
                    claims.bound.push(volume.ok_or_else(not_ready)?.clone());
                }
                None => unbound.push((claim.spec.bytes, Unbound::new(cluster, key, claim).ok_or_else(not_ready)?)),
            }
        }
        unbound.sort_by_key(|(bytes, _)| *bytes);
        claims.unbound = unbound.into_iter().map(|(_, claim)| claim).collect();
        Ok(claims)
    }

    /// The node affinities of the bound volumes, but for those that differ from node to node.
    pub fn affinities(&self) -> impl Iterator<Item = &[Selector]> {
        self.bound.iter().filter(|it| it.migrated_affinity.is_none()).filter_map(|it| it.node_affinity.as_deref())
    }

    /// What stops a second pod with the same claims, once one is placed.
    pub fn after_first_pod(&self) -> Option<Misfit> {
        self.exclusive.clone().map(Misfit::ClaimInUse)
    }

    pub fn check(&self, cluster: &Cluster, host: &Host) -> Result<(), Misfit> {
        let node = &host.node;
        for volume in &self.bound {
            let affinity = affinity_on(cluster, host, volume);
            if !reaches(affinity, &node.labels) {
                let key = affinity.into_iter().flatten().find_map(|term| failing_key(term, &node.labels));
                return Err(Misfit::VolumeAffinity(key.unwrap_or_default()));
            }
            in_same_place(volume, node)?;
        }
        self.bind(cluster, node).map(drop)
    }

    /// The free volumes that the unbound claims would get on this node. The other claims would have theirs made.
    pub fn bind(&self, cluster: &Cluster, node: &Node) -> Result<Vec<(Text, ObjectKey)>, Misfit> {
        let mut chosen: Vec<(Text, ObjectKey)> = Vec::new();
        for claim in &self.unbound {
            let free = claim.candidates.iter().find(|(name, affinity)| {
                cluster.promised.get(name).is_none_or(|to| *to == claim.key)
                    && chosen.iter().all(|(taken, to)| taken != name || *to == claim.key)
                    && reaches(affinity.as_deref(), &node.labels)
            });
            let can_provision = || {
                let selected = claim.selected_node.as_ref().is_none_or(|selected| *selected == node.name);
                selected && claim.provisioning.as_ref().is_some_and(|it| it.reaches(&node.labels))
            };
            match free {
                Some((name, _)) => chosen.push((name.clone(), claim.key.clone())),
                None if can_provision() => {}
                None => return Err(Misfit::NoVolume(claim.key.name.clone())),
            }
        }
        Ok(chosen)
    }
}

impl Unbound {
    /// `None` for a claim that binds at once: until it has, the scheduler places its pod nowhere.
    fn new(cluster: &Cluster, key: ObjectKey, claim: &Claim) -> Option<Self> {
        let objects = cluster.objects();
        let class = objects.storage_class(&claim.spec.class).filter(|class| class.waits_for_consumer)?;
        let provisioning = class.driver.as_ref().map(|driver| {
            let roomy = objects.storage_capacities().filter(|capacity| {
                capacity.class == claim.spec.class && capacity.largest_bytes >= Some(claim.spec.bytes)
            });
            let tracks_capacity = driver.migrated_from.is_none() && objects.csi_driver(&driver.name).tracks_capacity;
            Provisioning {
                topologies: (!class.topologies.is_empty()).then(|| class.topologies.clone()),
                capacities: tracks_capacity.then(|| roomy.map(|capacity| capacity.nodes.clone()).collect()),
            }
        });
        // Once a node is selected, provisioning has begun and free volumes are no longer looked at.
        let candidates = if claim.selected_node.is_some() { Vec::new() } else { candidates(cluster, &key, claim) };
        Some(Self { key, selected_node: claim.selected_node.clone(), candidates, provisioning })
    }
}

fn candidates(cluster: &Cluster, key: &ObjectKey, claim: &Claim) -> Vec<(Text, Option<Vec<Selector>>)> {
    let wanted = &claim.spec;
    let alike = cluster.objects().volumes_for(key, &wanted.class).filter(|(_, Volume { spec, deleting, .. })| {
        (&spec.class, spec.block, &spec.attributes_class) == (&wanted.class, wanted.block, &wanted.attributes_class)
            && spec.bytes >= wanted.bytes
            && !deleting
    });
    let (claimed, free): (Vec<_>, Vec<_>) = alike.partition(|(_, volume)| volume.claimed_by.is_some());
    let is_reserved = |volume: &Volume| {
        volume.claimed_by.as_ref().is_some_and(|(by, uid)| by == key && (uid.is_empty() || *uid == claim.uid))
    };
    let serves = |volume: &Volume| {
        volume.available && volume.spec.modes.includes(wanted.modes) && claim.selector.matches(&volume.labels)
    };
    // A volume that is reserved for the claim is the only one that it can get.
    let mut found: Vec<_> = match claimed.into_iter().find(|(_, volume)| is_reserved(volume)) {
        Some(reserved) => vec![reserved],
        None => free.into_iter().filter(|(_, volume)| serves(volume)).collect(),
    };
    found.sort_by_key(|(_, volume)| volume.spec.bytes);
    found.into_iter().map(|(name, volume)| (name.clone(), volume.node_affinity.clone())).collect()
}

/// A node that has migrated an in-tree plugin is held to the labels of the plugin's CSI driver.
fn affinity_on<'a>(cluster: &Cluster, host: &Host, volume: &'a Volume) -> Option<&'a [Selector]> {
    let plugin = volume.attachable.as_ref().and_then(|attachable| attachable.driver.migrated_from.as_ref());
    let has_migrated = |plugin| cluster.attach_limits(host).is_some_and(|limits| limits.migrated.contains(plugin));
    let migrated = volume.migrated_affinity.as_deref().filter(|_| plugin.is_some_and(has_migrated));
    migrated.or(volume.node_affinity.as_deref())
}

fn reaches(alternatives: Option<&[Selector]>, labels: &Labels) -> bool {
    alternatives.is_none_or(|selectors| selectors.iter().any(|selector| selector.matches(labels)))
}

fn in_same_place(volume: &Volume, node: &Node) -> Result<(), Misfit> {
    for (key, stand_in) in PLACE_LABELS {
        let Some(places) = volume.labels.get(key) else { continue };
        let here = node.labels.get(key).or_else(|| node.labels.get(stand_in));
        // The scheduler skips a malformed list, and lets a node with no place labels at all take any volume.
        let binding = places.split("__").all(|place| !place.is_empty())
            && PLACE_LABELS.iter().any(|(key, _)| node.labels.get(key).is_some());
        if binding && !here.is_some_and(|here| places.split("__").any(|place| place == here)) {
            return Err(Misfit::VolumeZone(key.into()));
        }
    }
    Ok(())
}
