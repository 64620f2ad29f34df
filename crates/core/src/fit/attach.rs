//! CSI attach limits.

use hashbrown::HashSet;

use super::Misfit;
use crate::model::{AttachLimits, Attachable, Cluster, Driver, Host, ObjectKey, Objects, Pod};

const PORTWORX: &str = "kubernetes.io/portworx-volume";

/// The volumes that a pod needs attached.
pub(super) struct Wanted(Vec<Attachable>);

impl Wanted {
    pub fn of(objects: &Objects, pod: &Pod) -> Self {
        Self(attachables(objects, pod).collect())
    }

    pub fn check(&self, cluster: &Cluster, host: &Host) -> Result<(), Misfit> {
        if self.0.is_empty() {
            return Ok(());
        }
        let Some(limits) = cluster.attach_limits(host) else { return Ok(()) };
        let objects = cluster.objects();
        for driver in self.0.iter().map(|volume| &volume.driver.name) {
            let Some(&limit) = limits.limits.get(driver) else { continue };
            let counts = |volume: &Attachable| volume.driver.name == *driver && is_served(&volume.driver, limits);
            let mounted = host.pods.iter().flat_map(|pod| attachables(objects, pod)).filter(counts);
            let mounted: HashSet<_> = mounted.map(|volume| volume.handle).collect();
            let wanted = self.0.iter().filter(|volume| counts(volume) && !mounted.contains(&volume.handle));
            let new = wanted.map(|volume| &volume.handle).collect::<HashSet<_>>().len();
            // Volumes still attached after their pods have gone count too, even one that this pod wants.
            let lingering = objects
                .attachments(&host.node.name)
                .filter(|attachment| attachment.driver == *driver)
                .filter_map(|attachment| objects.volume(attachment.volume.as_ref()?)?.attachable.as_ref())
                .filter(|volume| volume.driver.migrated_from.is_none() && !mounted.contains(&volume.handle));
            let lingering = lingering.map(|volume| &volume.handle).collect::<HashSet<_>>().len();
            if new > 0 && mounted.len() + lingering + new > limit as usize {
                return Err(Misfit::AttachLimit(driver.clone()));
            }
        }
        Ok(())
    }
}

/// An in-tree volume counts against its CSI driver. Of Portworx alone the scheduler asks if the node has migrated it.
fn is_served(driver: &Driver, limits: &AttachLimits) -> bool {
    driver.migrated_from.as_ref().is_none_or(|plugin| plugin != PORTWORX || limits.migrated.contains(plugin))
}

pub(super) fn attachables<'a>(objects: &'a Objects, pod: &'a Pod) -> impl Iterator<Item = Attachable> + 'a {
    let claimed = pod.claims.iter().filter_map(|name| {
        let key = ObjectKey::new(pod.key.namespace.clone(), name.clone());
        let claim = objects.claim(&key)?;
        match claim.volume.as_ref().and_then(|volume| objects.volume(volume)) {
            Some(volume) => volume.attachable.clone(),
            None => {
                let driver = objects.storage_class(&claim.spec.class)?.driver.clone()?;
                Some(Attachable { driver, handle: format!("claim {key}").into() })
            }
        }
    });
    claimed.chain(pod.needs.disks.iter().filter_map(|disk| disk.attachable.clone()))
}
