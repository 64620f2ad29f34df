//! The open hosts, in the order in which the scheduler would favour them.

use hashbrown::HashMap;

use super::room::{Bin, Room};
use crate::fit::Eligibility;
use crate::model::{Cluster, Slot, Text};

/// Once so many hosts have been looked at for all lists together, the lists are made again when they are needed.
const MAX_LOOKS: usize = 4 << 20;

/// The places of the hosts that one kind of pod is eligible for, as far as they have been looked at.
#[derive(Default)]
struct Eligible {
    places: Vec<u32>,
    unseen: usize,
}

pub(super) struct RankedHosts {
    /// The most favoured first.
    pub slots: Vec<Slot>,
    /// What each had free then.
    pub bins: Vec<Bin>,
    /// The drivers of each that could attach no more.
    full_drivers: Vec<Vec<Text>>,
    places: HashMap<Slot, usize>,
    eligible: HashMap<Eligibility, Eligible>,
    looks: usize,
}

impl RankedHosts {
    pub fn new(cluster: &Cluster) -> Self {
        let open = cluster.hosts().filter(|(_, host)| host.is_open());
        let mut ranked = Vec::from_iter(open.map(|(slot, host)| (slot, Bin::of(host, cluster), host)));
        ranked.sort_by(|a, b| b.1.appeal(Room::default()).total_cmp(&a.1.appeal(Room::default())));
        Self {
            slots: ranked.iter().map(|(slot, ..)| *slot).collect(),
            bins: ranked.iter().map(|(_, bin, _)| *bin).collect(),
            full_drivers: ranked.iter().map(|(.., host)| cluster.mounts(host).full_drivers()).collect(),
            places: ranked.iter().map(|(slot, ..)| *slot).zip(0..).collect(),
            eligible: HashMap::new(),
            looks: 0,
        }
    }

    pub fn place_of(&self, slot: Slot) -> Option<usize> {
        self.places.get(&slot).copied()
    }

    /// The hosts from the place `first` on that such a pod is eligible for, and that had room for it.
    pub fn candidates<'a>(
        &'a mut self,
        (eligibility, size): (&'a Eligibility, Room),
        first: usize,
        cluster: &'a Cluster,
        effort: &'a mut u64,
    ) -> impl Iterator<Item = (usize, Slot)> + 'a {
        if self.looks > MAX_LOOKS {
            (self.eligible, self.looks) = Default::default();
        }
        let Self { slots, bins, full_drivers, eligible, looks, .. } = self;
        let Eligible { places, unseen } = eligible.entry_ref(eligibility).or_default();
        let mut next = places.partition_point(|at| (*at as usize) < first);
        let all = std::iter::from_fn(move || {
            while next == places.len() && *unseen < slots.len() {
                let (at, slot) = (*unseen, slots[*unseen]);
                // A host that is hidden for one trial comes back.
                let is_selected = eligibility.nodes.has(slot, cluster) || cluster.host(slot).is_none();
                if is_selected && !full_drivers[at].iter().any(|driver| eligibility.drivers.contains(driver)) {
                    places.push(at as u32);
                }
                (*unseen, *looks, *effort) = (at + 1, *looks + 1, *effort + 1);
            }
            let at = *places.get(next)? as usize;
            (next, *effort) = (next + 1, *effort + (next % 2) as u64);
            Some((at, slots[at]))
        });
        all.filter(move |(at, _)| *at >= first && bins[*at].free.holds(size))
    }
}
