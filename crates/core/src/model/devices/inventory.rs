//! The devices that one node can reach, with what is taken of them.

use smallvec::SmallVec;

use super::{Device, DevicePool, DeviceRequest, Grant, Matcher, SelectorFault};
use crate::model::{Cluster, Host, Node, Quantity};

/// A device, by the place of its pool in an inventory and its own place there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct DeviceAt(usize, usize);

/// What one claim has of each capacity of a device that is shared. `None` is the whole device.
pub(crate) type Share = Option<Vec<Quantity>>;

#[derive(Clone, Default)]
struct Use {
    holders: i32,
    sharers: i32,
    /// Of each capacity. It is empty until the device is first shared.
    consumed: Vec<i128>,
}

struct Stock<'a> {
    pool: &'a DevicePool,
    uses: SmallVec<[Use; 8]>,
    counters_left: Vec<i128>,
}

pub(crate) struct Inventory<'a> {
    node: &'a Node,
    stocks: SmallVec<[Stock<'a>; 2]>,
}

impl<'a> Inventory<'a> {
    /// With what claims have, and what a what-if has given to the pods that it has placed.
    pub fn of(host: &'a Host, cluster: &'a Cluster) -> Self {
        let mut inventory = Self::unused(&host.node, cluster.devices.pools_of(host));
        let on_trial = || host.devices.iter().flat_map(|devices| devices.grants());
        for stock in &mut inventory.stocks {
            let key = &stock.pool.key;
            let grants = cluster.devices.grants_of(key).iter().chain(on_trial().filter(|grant| grant.pool == *key));
            grants.for_each(|grant| stock.count_grant(grant));
        }
        inventory
    }

    pub fn unused(node: &'a Node, pools: impl Iterator<Item = &'a DevicePool>) -> Self {
        let stock = |pool: &'a DevicePool| Stock {
            pool,
            uses: smallvec::smallvec![Use::default(); pool.set.devices.len()],
            counters_left: pool.set.counters.iter().map(|counter| counter.amount.0).collect(),
        };
        Self { node, stocks: pools.map(stock).collect() }
    }

    pub fn count_grant(&mut self, grant: &Grant) {
        self.stocks.iter_mut().filter(|stock| stock.pool.key == grant.pool).for_each(|stock| stock.count_grant(grant));
    }

    pub fn has_incomplete_pool(&self) -> bool {
        self.stocks.iter().any(|stock| !stock.pool.is_complete)
    }

    /// The devices that may be allocated at all, in the order in which the scheduler tries them.
    pub fn spots(&self) -> impl Iterator<Item = DeviceAt> {
        let complete = self.stocks.iter().enumerate().filter(|(_, stock)| stock.pool.is_complete);
        complete.flat_map(move |(at, Stock { pool, uses, .. })| {
            let is_in_reach = |device: &usize| pool.reach(*device).is_none_or(|reach| reach.includes(self.node));
            (0..uses.len()).filter(is_in_reach).map(move |device| DeviceAt(at, device))
        })
    }

    pub fn pool(&self, DeviceAt(stock, _): DeviceAt) -> &'a DevicePool {
        self.stocks[stock].pool
    }

    /// Tells whether a device passes the matcher.
    pub fn judge(&self, matcher: &Matcher) -> impl FnMut(DeviceAt) -> Result<bool, SelectorFault> {
        let mut last = None;
        move |DeviceAt(stock, device)| {
            last.take_if(|(of, _)| *of != stock);
            last.get_or_insert_with(|| (stock, self.stocks[stock].pool.judge(matcher))).1(device)
        }
    }

    pub fn device(&self, spot: DeviceAt) -> &'a Device {
        &self.pool(spot).set.devices[spot.1]
    }

    pub fn reach(&self, spot: DeviceAt) -> Option<&'a super::Reach> {
        self.pool(spot).reach(spot.1)
    }

    /// Whether a claim has the device to itself.
    pub fn is_held(&self, DeviceAt(stock, device): DeviceAt) -> bool {
        self.stocks[stock].uses[device].holders > 0
    }

    /// Whether the counters of its pool allow the device, beside those that are in use.
    pub fn has_counters(&self, DeviceAt(stock, device): DeviceAt) -> bool {
        let Stock { pool, uses, counters_left } = &self.stocks[stock];
        let cost = &pool.costs[device];
        cost.is_empty()
            || uses[device].sharers > 0
            || (cost.iter().all(|(at, amount)| counters_left[*at] >= amount.0)
                && counters_left.iter().all(|it| *it >= 0))
    }

    /// What the request would take of the device, unless that has too little left.
    pub fn share_for(&self, spot: DeviceAt, request: &DeviceRequest) -> Option<Share> {
        let (device, consumed) = (self.device(spot), &self.stocks[spot.0].uses[spot.1].consumed);
        if !device.is_shareable && request.capacity.is_empty() {
            return Some(None);
        }
        request.capacity.iter().all(|(name, _)| device.capacity.iter().any(|(held, _)| held == name)).then_some(())?;
        let each = device.capacity.iter().enumerate().map(|(at, (name, capacity))| {
            let asked = request.capacity.iter().find(|(wanted, _)| wanted == name).map(|(_, amount)| *amount);
            capacity.taken_by(asked).filter(|taken| consumed.get(at).unwrap_or(&0) + taken.0 <= capacity.value.0)
        });
        each.collect::<Option<_>>().map(|share| device.is_shareable.then_some(share))
    }

    /// Takes the device with `sign` 1, and gives it back with -1.
    pub fn count(&mut self, DeviceAt(stock, device): DeviceAt, share: &Share, sign: i32) {
        self.stocks[stock].count(device, share, sign);
    }

    /// Uses up the device's counters with `sign` 1, and gives them back with -1. The device stays free.
    pub fn spend_counters(&mut self, DeviceAt(stock, device): DeviceAt, sign: i32) {
        self.stocks[stock].spend_counters(device, sign);
    }

    pub fn grant(&self, spot: DeviceAt, share: Share) -> Grant {
        let device = self.device(spot);
        let share = share.map(|amounts| device.capacity.iter().map(|(name, _)| name.clone()).zip(amounts).collect());
        Grant { pool: self.pool(spot).key.clone(), device: device.name.clone(), share }
    }

    /// Each pool, with the share of it that is in use.
    pub fn shares_in_use(&self) -> impl Iterator<Item = (&'a DevicePool, f64)> {
        self.stocks.iter().map(|stock| (stock.pool, stock.share_in_use()))
    }
}

impl Stock<'_> {
    fn count_grant(&mut self, grant: &Grant) {
        let Some(device) = self.pool.place_of(&grant.device) else { return };
        let share = grant.share.as_ref().map(|amounts| {
            let of = |name| amounts.iter().find(|(held, _)| held == name).map(|(_, amount)| *amount);
            self.pool.set.devices[device].capacity.iter().map(|(name, _)| of(name).unwrap_or_default()).collect()
        });
        self.count(device, &share, 1);
    }

    fn count(&mut self, device: usize, share: &Share, sign: i32) {
        let Use { holders, sharers, consumed } = &mut self.uses[device];
        let is_first_or_last = share.is_none() || *sharers == 0 || *sharers + sign == 0;
        *(if share.is_some() { sharers } else { holders }) += sign;
        if let Some(amounts) = share {
            consumed.resize(amounts.len(), 0);
            consumed.iter_mut().zip(amounts).for_each(|(sum, amount)| *sum += i128::from(sign) * amount.0);
        }
        if is_first_or_last {
            self.spend_counters(device, sign);
        }
    }

    fn spend_counters(&mut self, device: usize, sign: i32) {
        for (at, amount) in &self.pool.costs[device] {
            self.counters_left[*at] -= i128::from(sign) * amount.0;
        }
    }

    /// The mean over its physical devices: each set of counters by its fullest, and a shared one by its fullest capacity.
    fn share_in_use(&self) -> f64 {
        let ratio = |used: i128, whole: Quantity| used as f64 / whole.0.max(1) as f64;
        let whole = self.pool.set.devices.iter().zip(&self.uses).filter(|(device, _)| device.counters.is_empty());
        let mut shares = Vec::from_iter(whole.map(|(device, Use { holders, sharers, consumed })| {
            let capacities = consumed.iter().zip(&device.capacity).map(|(used, (_, it))| ratio(*used, it.value));
            let is_taken = *holders > 0 || (*sharers > 0 && device.capacity.is_empty());
            capacities.fold(f64::from(u8::from(is_taken)), f64::max)
        }));
        let counters = Vec::from_iter(self.pool.set.counters.iter().zip(&self.counters_left));
        for set in counters.chunk_by(|a, b| a.0.set == b.0.set) {
            shares.push(set.iter().map(|(it, left)| ratio(it.amount.0 - **left, it.amount)).fold(0.0, f64::max));
        }
        shares.iter().sum::<f64>() / shares.len().max(1) as f64
    }
}
