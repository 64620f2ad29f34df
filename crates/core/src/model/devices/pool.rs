//! The slices of one pool, put together for the allocator.

use std::sync::{Arc, OnceLock};

use hashbrown::HashMap;

use super::memo::Memo;
use super::{Attribute, Device, DeviceSet, DeviceTaintRule, Matcher, PoolKey, Reach, ResourceSlice, SelectorFault};
use crate::model::{Node, NodeName, Quantity, Text, marks};

/// An attribute whose name ends so tells one device from every other.
const SERIAL_SUFFIXES: [&str; 3] = ["uuid", "serial", "serialnumber"];

#[derive(Debug)]
pub(crate) struct DevicePool {
    pub key: PoolKey,
    pub set: Arc<DeviceSet>,
    /// The reach of each device. It is empty if one node has them all.
    reaches: Vec<Reach>,
    /// That node, unless it is only planned.
    pub node: Option<NodeName>,
    /// Every slice of its newest generation has been seen, and no two of its devices have one name.
    pub is_complete: bool,
    places: HashMap<Text, usize>,
    /// What each device uses of the counters, by their places.
    pub(super) costs: Vec<Vec<(usize, Quantity)>>,
    copy: OnceLock<Arc<DeviceSet>>,
    faults: Memo<Matcher, Option<SelectorFault>>,
    /// For the latest few matchers, the verdict on each device that they were tried on.
    verdicts: Memo<Matcher, Arc<[OnceLock<bool>]>, 4>,
}

impl DevicePool {
    /// `slices` are in the order of their names, in which the scheduler tries them.
    pub(super) fn of_slices(slices: &[&ResourceSlice], rules: &[&DeviceTaintRule]) -> Option<Self> {
        let newest = slices.iter().max_by_key(|slice| slice.generation)?;
        let current = || slices.iter().filter(|slice| slice.generation == newest.generation);
        let tainted = |device: &Arc<Device>| {
            let mut device = device.clone();
            for rule in rules {
                if rule.covers(&newest.pool, &device) {
                    Arc::make_mut(&mut device).taints.push(rule.taint.clone());
                }
            }
            device
        };
        let (devices, reaches): (Vec<_>, Vec<_>) =
            current().flat_map(|slice| &slice.devices).map(|(device, reach)| (tainted(device), reach.clone())).unzip();
        let counters = current().flat_map(|slice| slice.counters.iter().cloned()).collect();
        let mut pool =
            Self::new(newest.pool.clone(), DeviceSet { driver: newest.pool.0.clone(), devices, counters }.into());
        pool.is_complete &= current().count() == newest.slice_count;
        match reaches.first() {
            Some(first @ Reach::Node(node)) if reaches.iter().all(|reach| reach == first) => {
                pool.node = Some(node.clone())
            }
            _ => pool.reaches = reaches,
        }
        Some(pool)
    }

    /// The pools of a planned node. No driver's pool has their names, so no claim has any of their devices.
    pub fn planned(sets: &[Arc<DeviceSet>]) -> Arc<[Self]> {
        let key = |at: usize, set: &DeviceSet| PoolKey::new((set.driver.clone(), format!("new {at}").into()));
        sets.iter().enumerate().map(|(at, set)| Self::new(key(at, set), set.clone())).collect()
    }

    fn new(key: PoolKey, set: Arc<DeviceSet>) -> Self {
        let places = HashMap::from_iter(set.devices.iter().map(|device| device.name.clone()).zip(0..));
        let counters = HashMap::<_, usize>::from_iter(set.counters.iter().map(|it| (&it.set, &it.name)).zip(0..));
        let cost = |device: &Arc<Device>| {
            let each = device.counters.iter().map(|it| Some((*counters.get(&(&it.set, &it.name))?, it.amount)));
            each.collect::<Option<Vec<_>>>()
        };
        let costs: Option<Vec<_>> = set.devices.iter().map(cost).collect();
        drop(counters);
        Self {
            key,
            reaches: Vec::new(),
            node: None,
            is_complete: places.len() == set.devices.len() && costs.is_some(),
            places,
            costs: costs.unwrap_or_else(|| vec![Vec::new(); set.devices.len()]),
            copy: OnceLock::new(),
            faults: Memo::default(),
            verdicts: Memo::default(),
            set,
        }
    }

    /// Whether its devices come and go with one node.
    pub fn is_local(&self) -> bool {
        self.reaches.is_empty()
    }

    /// `None` in a local pool.
    pub fn reach(&self, device: usize) -> Option<&Reach> {
        self.reaches.get(device)
    }

    pub fn reaches(&self, node: &Node) -> bool {
        self.is_local() || self.reaches.iter().any(|reach| reach.includes(node))
    }

    /// Why these selectors give no verdict on one of its devices. Every class of pods asks that of a planned node.
    pub fn first_fault(&self, matcher: &Matcher) -> Option<SelectorFault> {
        self.faults.get(matcher, || matcher.first_fault(&self.set))
    }

    /// Tells whether the device at a place passes the matcher.
    pub(super) fn judge(&self, matcher: &Matcher) -> impl Fn(usize) -> Result<bool, SelectorFault> {
        let known = self.verdicts.get(matcher, || self.set.devices.iter().map(|_| OnceLock::new()).collect());
        move |at| match known[at].get() {
            Some(verdict) => Ok(*verdict),
            None => matcher.matches(&self.set.driver, &self.set.devices[at]).map(|it| *known[at].get_or_init(|| it)),
        }
    }

    pub(super) fn place_of(&self, device: &str) -> Option<usize> {
        self.places.get(device).copied()
    }

    /// Its devices as a like node would have them: healthy, and with ids of their own that agree where these do.
    pub fn copy(&self) -> Arc<DeviceSet> {
        let copy = || {
            let mut ids: HashMap<Text, usize> = HashMap::new();
            let mut renew = |device: &Arc<Device>| {
                let mut device = Device { taints: Vec::new(), ..Device::clone(device) };
                for (name, value) in &mut device.attributes {
                    let (Attribute::String(value), name) = (value, name.to_ascii_lowercase()) else { continue };
                    let names_the_node = self.node.as_ref().is_some_and(|node| value == node.as_str());
                    if names_the_node || SERIAL_SUFFIXES.iter().any(|suffix| name.ends_with(suffix)) {
                        let next = ids.len();
                        *value =
                            format!("{} {}", marks::PER_NODE_VALUE, ids.entry(value.clone()).or_insert(next)).into();
                    }
                }
                Arc::new(device)
            };
            Arc::new(DeviceSet {
                devices: self.set.devices.iter().map(&mut renew).collect(),
                ..DeviceSet::clone(&self.set)
            })
        };
        self.copy.get_or_init(copy).clone()
    }
}
