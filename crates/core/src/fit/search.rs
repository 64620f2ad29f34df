//! First fit for the replicas of one pod.

use std::sync::Arc;

use super::{Misfit, Probe};
use crate::model::{Cluster, Host, Pod, Slot, WhatIf};

/// Places alike pods one after another, and looks at no host again that has refused them for good.
///
/// While it lives, it alone may change the what-if.
pub(crate) struct Search<I> {
    probe: Probe,
    unseen: I,
    /// Hosts that were seen and may yet take a pod.
    promising: Vec<Slot>,
}

impl<I: Iterator<Item = Slot>> Search<I> {
    /// Will try `hosts` in order, skipping those that are hidden or not open.
    pub fn new(cluster: &Cluster, pod: &Arc<Pod>, hosts: I) -> Self {
        Self { probe: Probe::new(cluster, pod), unseen: hosts, promising: Vec::new() }
    }

    pub fn probe(&self) -> &Probe {
        &self.probe
    }

    /// Puts the pod on the first host that takes it.
    pub fn place(&mut self, world: &mut WhatIf, pod: &Arc<Pod>) -> Option<Slot> {
        let slot = self.find(world)?;
        let bindings = self.probe.volumes.as_ref().ok().zip(world.host(slot));
        let bindings = bindings.and_then(|(claims, host)| claims.bind(world, &host.node).ok());
        bindings.into_iter().flatten().for_each(|(volume, claim)| world.promise(volume, claim));
        world.place(pod, slot);
        world.host(slot).inspect(|host| self.probe.count_pod(world, host, pod, 1));
        if let Some(misfit) = self.probe.volumes.as_ref().ok().and_then(|claims| claims.after_first_pod()) {
            self.probe.volumes = Err(misfit);
        }
        Some(slot)
    }

    fn find(&mut self, cluster: &Cluster) -> Option<Slot> {
        if self.probe.hopeless().is_some() {
            return None;
        }
        let mut at = 0;
        loop {
            if at == self.promising.len() {
                self.promising.push(self.unseen.next()?);
            }
            let slot = self.promising[at];
            match cluster.host(slot).filter(|host| host.is_open()).map(|host| self.probe.check(cluster, host)) {
                Some(Ok(())) => return Some(slot),
                Some(Err(misfit)) if misfit.may_lift() => at += 1,
                Some(Err(_)) | None => drop(self.promising.remove(at)),
            }
        }
    }

    /// Whether the pod could go on this host if it were added, with its daemons, as a new topology domain.
    pub fn would_take(&mut self, cluster: &Cluster, host: &Host) -> Result<(), Misfit> {
        self.probe.count_host(cluster, host, 1);
        let verdict = self.probe.check(cluster, host);
        self.probe.count_host(cluster, host, -1);
        verdict
    }

    /// Adds a planned node, and tries it before all others.
    pub fn open(&mut self, world: &mut WhatIf, host: Host) -> Slot {
        self.probe.count_host(world, &host, 1);
        let slot = world.open(host);
        self.promising.insert(0, slot);
        slot
    }
}
