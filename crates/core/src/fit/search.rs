//! First fit for the replicas of one pod.

use std::iter::Peekable;
use std::sync::Arc;

use super::devices::Wanted;
use super::{Eligibility, Misfit, Probe};
use crate::model::{Cluster, Host, Pod, Site, Slot, WhatIf};

/// When a host will take the pod.
#[derive(PartialEq, Eq)]
enum Verdict {
    Now,
    Later,
    Never,
}

/// Places alike pods one after another, and looks at no host again that has refused them for good.
///
/// While it lives, it alone may change the what-if.
pub(crate) struct Search<I> {
    probe: Probe,
    eligibility: Eligibility,
    unseen: I,
    /// Hosts that were seen and may yet take a pod.
    promising: Vec<Slot>,
}

impl<I: Iterator<Item = Slot>> Search<I> {
    /// Will try `hosts` in order, skipping those that are hidden or not open.
    pub fn new(world: &WhatIf, pod: &Arc<Pod>, hosts: I) -> Self {
        let probe = Probe::with_topology_index(world, world.topology_index(), pod);
        Self { eligibility: probe.eligibility(world), probe, unseen: hosts, promising: Vec::new() }
    }

    pub fn eligibility(&self) -> &Eligibility {
        &self.eligibility
    }

    pub fn probe(&self) -> &Probe {
        &self.probe
    }

    /// Puts the pod on the first host that takes it.
    pub fn place(&mut self, world: &mut WhatIf, pod: &Arc<Pod>) -> Option<Slot> {
        let slot = self.find(world)?;
        self.seat(world, pod, slot);
        Some(slot)
    }

    /// Puts the pod on the first of these hosts that takes it, and uses up those before that one.
    pub fn place_among(
        &mut self,
        world: &mut WhatIf,
        pod: &Arc<Pod>,
        hosts: &mut Peekable<impl Iterator<Item = Slot>>,
    ) -> Option<Slot> {
        while hosts.next_if(|slot| !self.takes(world, *slot)).is_some() {}
        hosts.peek().copied().inspect(|slot| self.seat(world, pod, *slot))
    }

    /// Whether this host would take the next pod.
    pub fn takes(&self, cluster: &Cluster, slot: Slot) -> bool {
        let takes = |host: &Host| host.is_open() && self.probe.check_in(cluster, Some(slot), host).is_ok();
        self.eligibility.nodes.has(slot, cluster) && cluster.host(slot).is_some_and(takes)
    }

    /// Puts the pod on a host that takes it.
    pub fn seat(&mut self, world: &mut WhatIf, pod: &Arc<Pod>, slot: Slot) {
        let bindings = self.probe.volumes.as_ref().ok().zip(world.host(slot));
        let bindings = bindings.and_then(|(claims, host)| claims.bind(world, &host.node).ok());
        bindings.into_iter().flatten().for_each(|(volume, claim)| world.promise(volume, claim));
        world.place(pod, slot);
        if self.probe.devices().is_some_and(|wanted| wanted.seat(world, pod, slot)) {
            self.probe.devices = Wanted::resolve(world, pod);
        }
        world
            .host(slot)
            .inspect(|host| self.probe.count_pod(world, Site { slot: Some(slot), node: &host.node }, pod, 1));
        if let Some(misfit) = self.probe.volumes.as_ref().ok().and_then(|claims| claims.after_first_pod()) {
            self.probe.volumes = Err(misfit);
        }
    }

    fn find(&mut self, cluster: &Cluster) -> Option<Slot> {
        if self.probe.hopeless().is_some() {
            return None;
        }
        let (probe, mut found) = (&self.probe, None);
        let is_skewed = |slot| probe.spread.iter().any(|tally| tally.rules_out(slot));
        // These tests only spare the full check the hosts that it would refuse.
        let has_room = |host: &&Host| host.free.shortage(&probe.pod.needs.requests).is_none() && host.is_open();
        let judge = |slot| match cluster.host(slot).filter(has_room) {
            None => Verdict::Never,
            Some(_) if is_skewed(slot) => Verdict::Later,
            Some(host) => match probe.check_in(cluster, Some(slot), host) {
                Ok(()) => Verdict::Now,
                Err(misfit) if misfit.may_lift() => Verdict::Later,
                Err(_) => Verdict::Never,
            },
        };
        self.promising.retain(|slot| {
            found.is_some() || {
                let verdict = judge(*slot);
                found = (verdict == Verdict::Now).then_some(*slot);
                verdict != Verdict::Never
            }
        });
        found.or_else(|| {
            self.unseen.find(|slot| {
                let verdict = match self.eligibility.nodes.has(*slot, cluster) {
                    false => Verdict::Never,
                    true if is_skewed(*slot) => Verdict::Later,
                    true => judge(*slot),
                };
                self.promising.extend((verdict != Verdict::Never).then_some(*slot));
                verdict == Verdict::Now
            })
        })
    }

    /// Whether the pod could go on this host if it were added, with its daemons, as a new topology domain.
    pub fn would_take(&mut self, world: &WhatIf, host: &Host) -> Result<(), Misfit> {
        self.probe.count_host(world, host, 1);
        let verdict = self.probe.check(world, host);
        self.probe.count_host(world, host, -1);
        self.probe.devices().map_or(Ok(()), |wanted| wanted.check_selectors(world, host)).and(verdict)
    }

    /// Adds a planned node, and tries it before all others.
    pub fn open(&mut self, world: &mut WhatIf, host: Host) -> Slot {
        self.probe.count_host(world, &host, 1);
        let slot = world.open(host);
        self.promising.insert(0, slot);
        slot
    }
}
