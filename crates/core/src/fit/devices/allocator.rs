//! The scheduler's allocator: a search, depth first, through all of a pod's claims together.
//!
//! A greedy choice would refuse nodes that the scheduler accepts.

use smallvec::SmallVec;

use crate::fit::Misfit;
use crate::model::{
    ClaimSpec, Cluster, DeviceAt, DeviceRequest, Inventory, Matcher, Node, SelectorFault, Share, Shared, Text,
    Unmodelled, untolerated,
};

/// The most devices that one claim may have.
const MAX_DEVICES: usize = 32;
/// How many devices one search may try. That is a few milliseconds; the scheduler gives up after 10 s.
const MAX_STEPS: usize = 100_000;

/// A claim that is still to be allocated.
pub(super) struct Pending {
    spec: Shared<ClaimSpec>,
    /// One for each alternative of each request.
    matchers: Vec<Vec<Matcher>>,
    /// The extended resource that it stands for, which a node may have from a device plugin instead.
    resource: Option<Text>,
}

impl Pending {
    pub fn new(spec: &Shared<ClaimSpec>, resource: Option<Text>, cluster: &Cluster) -> Result<Self, Misfit> {
        let matcher = |it: &DeviceRequest| match cluster.devices.matcher(&it.class, &it.selectors, cluster.objects()) {
            Some(matcher) if matcher.is_unmodelled() && resource.is_none() => {
                Err(Misfit::Unmodelled(Unmodelled::DeviceRule))
            }
            matcher => matcher.ok_or_else(|| Misfit::NoDeviceClass(it.class.clone())),
        };
        let matchers = spec.requests.iter().map(|it| it.iter().map(matcher).collect()).collect::<Result<_, _>>()?;
        Ok(Self { spec: spec.clone(), matchers, resource })
    }

    pub fn applies_to(&self, node: &Node) -> bool {
        self.resource.as_ref().is_none_or(|name| node.allocatable.get(name) == 0)
    }

    pub fn asks(&self) -> (&Shared<ClaimSpec>, &Option<Text>) {
        (&self.spec, &self.resource)
    }

    pub fn matchers(&self) -> impl Iterator<Item = &Matcher> {
        self.matchers.iter().flatten()
    }
}

/// A device that a request has been given.
pub(super) struct Pick {
    pub claim: usize,
    request: usize,
    alternative: usize,
    pub spot: DeviceAt,
    pub share: Share,
    pub is_admin: bool,
}

/// One alternative of one request of one claim, by their places.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Place {
    claim: usize,
    request: usize,
    alternative: usize,
}

/// The devices that a request could have if it were the only one, in order.
struct Candidates {
    place: Place,
    spots: SmallVec<[DeviceAt; 8]>,
    /// Those of them on which a selector fails. That is an error only if the search gets to them.
    faults: Vec<(DeviceAt, SelectorFault)>,
    has_counters: bool,
}

pub(super) struct Allocator<'a, 'i> {
    claims: &'a [Pending],
    inventory: &'a mut Inventory<'i>,
    node: &'a Node,
    picks: Vec<Pick>,
    /// Partitions that a taint or a constraint has ruled out. The scheduler has charged their counters by then, and
    /// gives those back only when the search ends. So it refuses some nodes that have room.
    stranded: Vec<DeviceAt>,
    steps: usize,
    /// The furthest request that could not be met, with its class.
    unmet: Option<((usize, usize), &'a Text)>,
}

impl<'a, 'i> Allocator<'a, 'i> {
    pub fn new(claims: &'a [Pending], inventory: &'a mut Inventory<'i>, node: &'a Node) -> Self {
        Self { claims, inventory, node, picks: Vec::new(), stranded: Vec::new(), steps: 0, unmet: None }
    }

    pub fn is_spent(&self) -> bool {
        self.steps > MAX_STEPS
    }

    /// The first solution, which stays taken in the inventory.
    pub fn run(&mut self) -> Result<Vec<Pick>, Misfit> {
        let all = self.survey()?;
        // A request that has too few devices by itself would be tried again for every choice of those before it.
        let is_hopeless = self.unmet.is_some() && !all.iter().any(|it| self.may_fail(it));
        let is_met = if is_hopeless { Ok(false) } else { self.meet_from(&all, 0, 0) };
        self.stranded.drain(..).for_each(|spot| self.inventory.spend_counters(spot, -1));
        if is_met? {
            return Ok(std::mem::take(&mut self.picks));
        }
        Err(Misfit::NoDevice(self.unmet.map(|(_, class)| class.clone()).unwrap_or_default()))
    }

    /// Finds the candidates of every alternative, and notes the first request that has too few in each.
    fn survey(&mut self) -> Result<SmallVec<[Candidates; 2]>, Misfit> {
        let (mut all, node) = (SmallVec::new(), self.node);
        for (claim, Pending { spec, .. }) in self.claims.iter().enumerate().filter(|(_, it)| it.applies_to(node)) {
            let mut least = 0;
            for (request, alternatives) in spec.requests.iter().enumerate() {
                let (mut has_enough, mut fewest) = (false, usize::MAX);
                for (alternative, wanted) in alternatives.iter().enumerate() {
                    let found = self.candidates(Place { claim, request, alternative })?;
                    let count = wanted.count.map_or(found.spots.len(), |count| count as usize);
                    (has_enough, fewest) = (has_enough || found.spots.len() >= count.max(1), fewest.min(count));
                    all.push(found);
                }
                least = fewest.saturating_add(least);
                if !has_enough {
                    self.unmet = self.unmet.or(alternatives.first().map(|it| ((claim, request), &it.class)));
                }
            }
            if least > MAX_DEVICES {
                return Err(Misfit::AllocationFails(format!("a claim may have {MAX_DEVICES} devices at most").into()));
            }
        }
        Ok(all)
    }

    /// A request for all matching devices has those that are in use among them, and meets every error at once.
    fn candidates(&self, place: Place) -> Result<Candidates, Misfit> {
        let (wanted, inventory) = (self.request(place), &*self.inventory);
        let matcher = &self.claims[place.claim].matchers[place.request][place.alternative];
        let wants_all = wanted.count.is_none();
        if wants_all && inventory.has_incomplete_pool() {
            return Err(Misfit::AllocationFails("it asks for all devices, and a pool is not complete".into()));
        }
        // With nothing else to satisfy, the search ends at the first devices that nothing can rule out.
        let is_alone =
            matches!(self.claims, [Pending { spec, .. }] if spec.requests.len() == 1 && spec.constraints.is_empty());
        let mut missing = wanted.count.filter(|_| is_alone).unwrap_or(u32::MAX);
        let mut found = Candidates { place, spots: SmallVec::new(), faults: Vec::new(), has_counters: false };
        let mut passes = inventory.judge(matcher);
        for spot in inventory.spots().filter(|spot| wants_all || wanted.is_admin || !inventory.is_held(*spot)) {
            match passes(spot) {
                Ok(true) if inventory.share_for(spot, wanted).is_some() => {}
                Ok(_) => continue,
                Err(fault) if wants_all => return Err(fault.into()),
                Err(fault) => found.faults.push((spot, fault)),
            }
            found.spots.push(spot);
            found.has_counters |= !inventory.device(spot).counters.is_empty();
            missing = missing.saturating_sub((!found.has_counters && inventory.device(spot).taints.is_empty()).into());
            if missing == 0 {
                break;
            }
        }
        Ok(found)
    }

    fn may_fail(&self, Candidates { place, faults, .. }: &Candidates) -> bool {
        let (wanted, constraints) = (self.request(*place), &self.claims[place.claim].spec.constraints);
        !faults.is_empty() || (wanted.count.is_none() && constraints.iter().any(|it| it.binds(wanted)))
    }

    fn request(&self, Place { claim, request, alternative }: Place) -> &'a DeviceRequest {
        &self.claims[claim].spec.requests[request][alternative]
    }

    /// Meets this request and every later one.
    fn meet_from(&mut self, all: &[Candidates], claim: usize, request: usize) -> Result<bool, Misfit> {
        let Some(pending) = self.claims.get(claim) else { return Ok(true) };
        if request >= pending.spec.requests.len() || !pending.applies_to(self.node) {
            return self.meet_from(all, claim + 1, 0);
        }
        let room = MAX_DEVICES - self.picks.iter().filter(|pick| pick.claim == claim).count();
        for found in all.iter().filter(|it| (it.place.claim, it.place.request) == (claim, request)) {
            let wanted = self.request(found.place);
            let count = wanted.count.map_or(found.spots.len().max(1), |count| count as usize);
            if count <= room && self.choose(all, found, 0, count)? {
                return Ok(true);
            }
            self.unmet = self.unmet.max(Some(((claim, request), &wanted.class)));
        }
        Ok(false)
    }

    /// Gives the request so many more of its candidates, from `first` on, and then goes on to the next request.
    fn choose(&mut self, all: &[Candidates], of: &Candidates, first: usize, count: usize) -> Result<bool, Misfit> {
        if count == 0 {
            return self.meet_from(all, of.place.claim, of.place.request + 1);
        }
        // The scheduler goes on when too few are left, and what it then tries can fail or strand counters.
        let spare = if of.faults.is_empty() && !of.has_counters { count - 1 } else { 0 };
        let end = if self.request(of.place).count.is_some() { of.spots.len().saturating_sub(spare) } else { first + 1 };
        for (at, spot) in of.spots.iter().copied().enumerate().take(end).skip(first) {
            self.steps += 1;
            if self.is_spent() {
                return Err(Misfit::Unmodelled(Unmodelled::DeviceRule));
            } else if !self.is_free(of.place, spot) {
                continue;
            } else if let Some((_, fault)) = of.faults.iter().find(|(faulty, _)| *faulty == spot) {
                return Err(fault.clone().into());
            } else if !self.take(of.place, spot)? {
                continue;
            } else if self.choose(all, of, at + 1, count - 1)? {
                return Ok(true);
            }
            self.picks.pop().inspect(|pick| self.inventory.count(pick.spot, &pick.share, -1));
        }
        Ok(false)
    }

    fn is_free(&self, place: Place, spot: DeviceAt) -> bool {
        match self.request(place).is_admin {
            true => !self.picks.iter().any(|it| it.claim == place.claim && it.spot == spot && it.share.is_none()),
            false => !self.inventory.is_held(spot),
        }
    }

    fn take(&mut self, place @ Place { claim, request, alternative }: Place, spot: DeviceAt) -> Result<bool, Misfit> {
        let (wanted, device) = (self.request(place), self.inventory.device(spot));
        if !self.inventory.has_counters(spot) {
            return Ok(false);
        }
        let is_tainted = untolerated(&device.taints, &wanted.tolerations).is_some();
        if is_tainted || !self.meets_constraints(place, spot) {
            if !is_tainted && wanted.count.is_none() {
                return Err(Misfit::AllocationFails(
                    "it asks for all devices, and they do not meet its constraint".into(),
                ));
            } else if !device.counters.is_empty() && !device.is_shareable {
                self.inventory.spend_counters(spot, 1);
                self.stranded.push(spot);
            }
            return Ok(false);
        }
        let Some(share) = self.inventory.share_for(spot, wanted) else { return Ok(false) };
        self.inventory.count(spot, &share, 1);
        self.picks.push(Pick { claim, request, alternative, spot, share, is_admin: wanted.is_admin });
        Ok(true)
    }

    fn meets_constraints(&self, place: Place, spot: DeviceAt) -> bool {
        let mut binding = self.claims[place.claim].spec.constraints.iter().filter(|it| it.binds(self.request(place)));
        binding.all(|constraint| {
            let value = |spot| {
                self.inventory.device(spot).attribute(&self.inventory.pool(spot).set.driver, &constraint.attribute)
            };
            let is_bound = |&&Pick { claim, request, alternative, .. }: &&Pick| {
                claim == place.claim && constraint.binds(self.request(Place { claim, request, alternative }))
            };
            let (ours, mut others) = (value(spot), self.picks.iter().filter(is_bound));
            ours.is_some() && others.all(|other| (value(other.spot) == ours) != constraint.is_distinct)
        })
    }
}
