//! What is free on each host, packed tightly, so that a search passes over full hosts without looking at them.

use std::ops::Range;

use super::{Cluster, DeviceRoom, Host, Pod, Resources, Slot};

const BLOCK: usize = 32;

/// What a host has free or a pod asks for: CPU, memory and pod slots, and devices.
#[derive(Clone, Copy)]
pub(crate) struct Size([i64; 3], DeviceRoom);

impl Size {
    pub fn of(pod: &Pod, cluster: &Cluster) -> Self {
        Self::new(&pod.needs.requests, DeviceRoom::asked_by(pod, cluster))
    }

    fn on(host: Option<&Host>, cluster: &Cluster) -> Self {
        host.filter(|host| host.is_open())
            .map_or_else(Self::closed, |it| Self::new(&it.free, DeviceRoom::on(it, cluster)))
    }

    fn new(amounts: &Resources, devices: DeviceRoom) -> Self {
        Self([amounts.cpu_millis, amounts.memory_bytes, amounts.pods].map(|amount| amount.max(0)), devices)
    }

    /// Less than any pod asks for.
    fn closed() -> Self {
        Self([-1; 3], DeviceRoom::default())
    }

    fn holds(self, request: Self) -> bool {
        self.0.iter().zip(request.0).all(|(free, asked)| *free >= asked) && self.1.holds(request.1)
    }

    fn most(self, other: Self) -> Self {
        Self(std::array::from_fn(|at| self.0[at].max(other.0[at])), self.1.most(other.1))
    }
}

#[derive(Default)]
pub(crate) struct Rooms {
    by_slot: Vec<Size>,
    /// The most of each resource on any host of a block.
    by_block: Vec<Size>,
}

impl Rooms {
    pub fn new(cluster: &Cluster) -> Self {
        let mut by_slot = Vec::from_iter(cluster.hosts.iter().map(|host| Size::on(host.as_ref(), cluster)));
        by_slot.resize(by_slot.len().next_multiple_of(BLOCK), Size::closed());
        let by_block =
            by_slot.chunks(BLOCK).map(|block| block.iter().copied().fold(Size::closed(), Size::most)).collect();
        Self { by_slot, by_block }
    }

    /// To be called when a host has changed, gone or come back.
    pub fn refresh(&mut self, cluster: &Cluster, slot: Slot) {
        let block = slot.0 / BLOCK;
        if block >= self.by_block.len() {
            self.by_block.resize(block + 1, Size::closed());
            self.by_slot.resize((block + 1) * BLOCK, Size::closed());
        }
        self.by_slot[slot.0] = Size::on(cluster.host(slot), cluster);
        self.by_block[block] = self.by_slot[block * BLOCK..][..BLOCK].iter().copied().fold(Size::closed(), Size::most);
    }

    /// Passes over the host from now on, unless it is refreshed.
    pub fn close(&mut self, slot: Slot) {
        self.by_slot.get_mut(slot.0).into_iter().for_each(|room| *room = Size::closed());
    }

    /// The open hosts that have enough of each, once round from `first`.
    pub fn enough_for(&self, request: Size, first: Option<Slot>) -> impl Iterator<Item = Slot> + use<'_> {
        let first = first.unwrap_or_default();
        self.enough_from(request, first).chain(self.enough_before(request, first))
    }

    pub fn enough_from(&self, request: Size, first: Slot) -> impl Iterator<Item = Slot> + use<'_> {
        self.enough_within(request, &(first..Slot(usize::MAX)))
    }

    pub fn enough_before(&self, request: Size, end: Slot) -> impl Iterator<Item = Slot> + use<'_> {
        self.enough_within(request, &(Slot(0)..end))
    }

    pub fn enough_within(&self, request: Size, slots: &Range<Slot>) -> impl Iterator<Item = Slot> + use<'_> {
        let range = slots.start.0..slots.end.0.min(self.by_slot.len());
        let blocks =
            (range.start / BLOCK..range.end.div_ceil(BLOCK)).filter(move |at| self.by_block[*at].holds(request));
        let slots = blocks.flat_map(move |at| range.start.max(at * BLOCK)..range.end.min((at + 1) * BLOCK));
        slots.filter(move |at| self.by_slot[*at].holds(request)).map(Slot)
    }
}
