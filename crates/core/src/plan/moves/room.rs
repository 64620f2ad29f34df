//! Sizes, reduced to four numbers that are quick to compare.

use std::array::from_fn;
use std::cmp::Reverse;
use std::ops::{Add, Mul, Sub};

use crate::model::{Cluster, DeviceRoom, Host, Pod, Resources, Scoring};
use crate::plan::prices::notional_cost;

/// CPU, memory, pod slots, and devices of all kinds together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Room(pub [i64; 4]);

impl Room {
    pub fn asked_by(pod: &Pod, cluster: &Cluster) -> Self {
        Self::of(&pod.needs.requests) + Self([0, 0, 0, DeviceRoom::asked_by(pod, cluster).total()])
    }

    pub fn of(amounts: &Resources) -> Self {
        let devices = amounts.others().filter(|(name, _)| name.contains('/'));
        let devices = devices.fold(0, |sum: i64, (_, amount)| sum.saturating_add(amount.max(0)));
        Self([amounts.cpu_millis, amounts.memory_bytes, amounts.pods, devices].map(|amount| amount.max(0)))
    }

    pub fn holds(self, size: Self) -> bool {
        self.0.iter().zip(size.0).all(|(free, asked)| *free >= asked)
    }

    pub fn is_none(self) -> bool {
        Self::default().holds(self)
    }

    pub fn least(self, other: Self) -> Self {
        Self(from_fn(|at| self.0[at].min(other.0[at])))
    }

    pub fn most(self, other: Self) -> Self {
        Self(from_fn(|at| self.0[at].max(other.0[at])))
    }

    /// Its notional cost, leaving out whatever it is short of.
    pub fn worth(self) -> f64 {
        let [cpu_millis, memory_bytes, _, devices] = self.most(Self::default()).0;
        notional_cost(cpu_millis, memory_bytes, devices)
    }

    /// Its share of each kind of the whole.
    pub fn shares(self, whole: Self) -> [f64; 4] {
        from_fn(|at| self.0[at] as f64 / whole.0[at].max(1) as f64)
    }
}

impl Add for Room {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(from_fn(|at| self.0[at].saturating_add(other.0[at])))
    }
}

impl Sub for Room {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(from_fn(|at| self.0[at].saturating_sub(other.0[at])))
    }
}

impl Mul<usize> for Room {
    type Output = Self;

    fn mul(self, count: usize) -> Self {
        Self(self.0.map(|amount| amount.saturating_mul(count as i64)))
    }
}

/// A node, by its sizes alone.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bin {
    pub free: Room,
    /// One over its allocatable CPU, and memory.
    scale: [f64; 2],
    scoring: Scoring,
}

impl Bin {
    pub fn of(host: &Host, cluster: &Cluster) -> Self {
        let whole = &host.node.allocatable;
        Self {
            free: Room::of(&host.free) + Room([0, 0, 0, DeviceRoom::on(host, cluster).total()]),
            scoring: cluster.scheduler.scoring(),
            scale: [whole.cpu_millis, whole.memory_bytes].map(|it| 1.0 / it.max(1) as f64),
        }
    }

    /// The scheduler picks the node where this is highest.
    pub fn appeal(&self, size: Room) -> f64 {
        self.scoring.of(self.share_left(size, 0), self.share_left(size, 1))
    }

    /// The share that is free of the scarcer of CPU and memory.
    pub fn slack(&self) -> f64 {
        self.share_left(Room::default(), 0).min(self.share_left(Room::default(), 1))
    }

    fn share_left(&self, size: Room, at: usize) -> f64 {
        (self.free.0[at] - size.0[at]) as f64 * self.scale[at]
    }
}

/// A way to say which of two pods is the larger. Devices always count first.
#[derive(Clone, Copy, Debug)]
pub(super) struct Yardstick {
    cpu: i64,
    /// For every 4 GiB, against that for a core.
    memory: i64,
}

impl Yardstick {
    pub const USUAL: Self = Self { cpu: 1, memory: 1 };
    /// Where pods find no place in one order, they may in another.
    pub const ALL: [Self; 3] = [Self::USUAL, Self { cpu: 16, memory: 1 }, Self { cpu: 1, memory: 16 }];

    /// A key by which the largest come first.
    pub fn rank(self, Room([cpu, memory, _, devices]): Room) -> Reverse<(i64, i64)> {
        Reverse((devices, cpu.saturating_mul(self.cpu).saturating_add((memory >> 22) * self.memory)))
    }
}
