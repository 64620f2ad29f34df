//! All that was read, and why the rest was not.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use ebbtide_core::model::{
    Capabilities, Cluster, GroupDetails, GroupId, GroupReading, GroupSpec, Host, Kind, MachineId, MachineState, Node,
    NodePool, ObjectKey, Timestamp,
};
use ebbtide_core::view::LedgerView;

use super::needs::Need;
use super::release::Release;
use super::scaler::Scaler;
use crate::flags::Options;

/// Allows for a clock here that differs from the cluster's.
const CLOCK_SKEW: Duration = Duration::from_secs(60);
/// Ebbtide writes its status at least once a minute, and upstream at every scan.
const STATUS_LIFETIME: Duration = Duration::from_secs(180);

/// Why something is not known, and what would make it so.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gap {
    pub why: String,
    pub fix: String,
}

impl Gap {
    pub fn new(why: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { why: why.into(), fix: fix.into() }
    }
}

pub type Known<T> = Result<T, Gap>;

pub struct Facts {
    pub now: Timestamp,
    /// As `run` would have them.
    pub options: Options,
    pub release: Option<Release>,
    /// The API server gave no answer at all.
    pub is_cut_off: bool,
    pub access: Known<Access>,
    pub cloud: Result<Cloud, CloudFault>,
    /// What the provider would have logged as warnings.
    pub provider_warnings: Vec<String>,
    pub capabilities: Capabilities,
    /// Its Nodes, pods, claims and volumes. Kinds that the role under examination hides are unavailable.
    pub cluster: Known<Cluster>,
    /// Why the cluster has no pods in it.
    pub pod_gap: Option<Gap>,
    pub neighbours: Neighbours,
}

/// What the role under examination may do.
pub struct Access {
    /// Such as "you".
    pub holder: String,
    /// Each with those of its verbs that are denied.
    pub needs: Vec<(Need, Vec<&'static str>)>,
    pub lacks_longhorn: bool,
    pub crds: Vec<(Kind, Crd)>,
}

/// How a kind that a flag turns on stands in the cluster.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Crd {
    Absent,
    InUse,
}

#[derive(Clone, Debug)]
pub enum CloudFault {
    Misconfigured(String),
    Unreachable(String),
    /// It was not asked, or the fault may be that of the machine which asked.
    Unknown(Gap),
}

#[derive(Default)]
pub struct Cloud {
    /// Those of pools among them.
    pub groups: Vec<Group>,
    pub pools: Vec<Arc<NodePool>>,
}

pub struct Group {
    pub spec: GroupSpec,
    pub reading: Result<GroupReading, String>,
    pub details: Result<GroupDetails, String>,
}

/// The signs of autoscalers, ours included.
#[derive(Default)]
pub struct Neighbours {
    pub scalers: Vec<Scaler>,
    pub leases: BTreeMap<ObjectKey, Lease>,
    pub status_maps: BTreeMap<ObjectKey, StatusMap>,
    /// Workloads that could not be listed.
    pub workload_gaps: Vec<Gap>,
    /// Leases and ConfigMaps that could not be read.
    pub object_gaps: Vec<(ObjectKey, Gap)>,
}

pub struct Lease {
    pub holder: String,
    pub expires: Timestamp,
}

#[derive(Default)]
pub struct StatusMap {
    pub updated: Timestamp,
    pub groups: Vec<String>,
    pub ledger: Option<LedgerView>,
}

impl Lease {
    /// Ebbtide adds 16 hexadecimal digits to its pod's name.
    pub fn is_ebbtides(&self) -> bool {
        let suffix = self.holder.rsplit_once('_').map_or("", |(_, suffix)| suffix);
        suffix.len() == 16 && suffix.chars().all(|c| c.is_ascii_hexdigit())
    }
}

impl Cloud {
    pub fn readings(&self) -> impl Iterator<Item = (&GroupSpec, &GroupReading)> {
        self.groups.iter().filter_map(|group| Some((&group.spec, group.reading.as_ref().ok()?)))
    }

    pub fn is_offering(&self, id: &GroupId) -> bool {
        self.pools.iter().flat_map(|pool| pool.offerings.iter()).any(|offering| offering.group == *id)
    }

    pub fn is_whole(&self) -> bool {
        self.groups.iter().all(|group| group.reading.is_ok())
    }

    /// The state of the Node's machine, if a group lists it.
    pub fn state_of(&self, node: &Node) -> Option<&MachineState> {
        let machine: &MachineId = node.machine.as_ref()?;
        self.readings().find_map(|(_, reading)| reading.members.get(machine))
    }
}

impl Facts {
    /// In the order of their names.
    pub fn hosts(&self) -> Known<Vec<&Host>> {
        let mut hosts: Vec<_> = self.cluster.as_ref().map_err(Gap::clone)?.hosts().map(|(_, host)| host).collect();
        hosts.sort_by_key(|host| &host.node.name);
        Ok(hosts)
    }

    pub fn groups(&self) -> Known<&Cloud> {
        self.cloud.as_ref().map_err(|fault| match fault {
            CloudFault::Unknown(gap) => gap.clone(),
            _ => Gap::new("The provider gave no groups", "Mend the provider's problem first"),
        })
    }

    pub fn live_leases(&self) -> impl Iterator<Item = (&ObjectKey, &Lease)> {
        let is_live = |lease: &Lease| !lease.holder.is_empty() && self.now < lease.expires + CLOCK_SKEW;
        self.neighbours.leases.iter().filter(move |(_, lease)| is_live(lease))
    }

    pub fn live_status_maps(&self) -> impl Iterator<Item = (&ObjectKey, &StatusMap)> {
        self.neighbours.status_maps.iter().filter(|(_, map)| self.is_recent(map.updated))
    }

    /// The ledger, if an Ebbtide keeps it now. Upstream leaves an old one in place.
    pub fn live_ledger<'a>(&self, map: &'a StatusMap) -> Option<&'a LedgerView> {
        map.ledger.as_ref().filter(|ledger| self.is_recent(ledger.saved_at.0))
    }

    fn is_recent(&self, time: Timestamp) -> bool {
        self.now.since(time) < STATUS_LIFETIME
    }
}
