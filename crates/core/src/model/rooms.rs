//! What is free on each host, packed tightly, so that a search passes over full hosts without looking at them.

use std::ops::Range;

use super::{Cluster, Host, Resources, Slot};

const BLOCK: usize = 32;
/// Less than any pod asks for.
const CLOSED: Room = Room([-1; 3]);

/// CPU, memory and pod slots.
#[derive(Clone, Copy)]
struct Room([i64; 3]);

impl Room {
    fn of(amounts: &Resources) -> Self {
        Self([amounts.cpu_millis, amounts.memory_bytes, amounts.pods].map(|amount| amount.max(0)))
    }

    fn holds(self, request: Self) -> bool {
        self.0.iter().zip(request.0).all(|(free, asked)| *free >= asked)
    }

    fn most(self, other: Self) -> Self {
        Self(std::array::from_fn(|at| self.0[at].max(other.0[at])))
    }
}

#[derive(Default)]
pub(crate) struct Rooms {
    by_slot: Vec<Room>,
    /// The most of each resource on any host of a block.
    by_block: Vec<Room>,
}

impl Rooms {
    pub fn new(cluster: &Cluster) -> Self {
        let open = |host: &Option<Host>| host.as_ref().filter(|it| it.is_open()).map(|it| Room::of(&it.free));
        let mut by_slot = Vec::from_iter(cluster.hosts.iter().map(|host| open(host).unwrap_or(CLOSED)));
        by_slot.resize(by_slot.len().next_multiple_of(BLOCK), CLOSED);
        let by_block = by_slot.chunks(BLOCK).map(|block| block.iter().copied().fold(CLOSED, Room::most)).collect();
        Self { by_slot, by_block }
    }

    /// To be called when a host has changed, gone or come back.
    pub fn refresh(&mut self, cluster: &Cluster, slot: Slot) {
        let open = cluster.host(slot).filter(|host| host.is_open());
        let block = slot.0 / BLOCK;
        if block >= self.by_block.len() {
            self.by_block.resize(block + 1, CLOSED);
            self.by_slot.resize((block + 1) * BLOCK, CLOSED);
        }
        self.by_slot[slot.0] = open.map_or(CLOSED, |host| Room::of(&host.free));
        self.by_block[block] = self.by_slot[block * BLOCK..][..BLOCK].iter().copied().fold(CLOSED, Room::most);
    }

    /// Passes over the host from now on, unless it is refreshed.
    pub fn close(&mut self, slot: Slot) {
        self.by_slot.get_mut(slot.0).into_iter().for_each(|room| *room = CLOSED);
    }

    /// The open hosts that have enough of those three, once round from `first`.
    pub fn enough_for(&self, request: &Resources, first: Option<Slot>) -> impl Iterator<Item = Slot> + use<'_> {
        let first = first.unwrap_or_default();
        self.enough_from(request, first).chain(self.enough_before(request, first))
    }

    pub fn enough_from(&self, request: &Resources, first: Slot) -> impl Iterator<Item = Slot> + use<'_> {
        self.enough_within(request, &(first..Slot(usize::MAX)))
    }

    pub fn enough_before(&self, request: &Resources, end: Slot) -> impl Iterator<Item = Slot> + use<'_> {
        self.enough_within(request, &(Slot(0)..end))
    }

    pub fn enough_within(&self, request: &Resources, slots: &Range<Slot>) -> impl Iterator<Item = Slot> + use<'_> {
        let (request, range) = (Room::of(request), slots.start.0..slots.end.0.min(self.by_slot.len()));
        let blocks =
            (range.start / BLOCK..range.end.div_ceil(BLOCK)).filter(move |at| self.by_block[*at].holds(request));
        let slots = blocks.flat_map(move |at| range.start.max(at * BLOCK)..range.end.min((at + 1) * BLOCK));
        slots.filter(move |at| self.by_slot[*at].holds(request)).map(Slot)
    }
}
