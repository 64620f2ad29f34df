//! CSI attach limits.

use hashbrown::HashSet;

use super::Misfit;
use crate::model::{Attachable, Cluster, DriverMounts, Host, Mounts, ObjectKey, Objects, Pod, Text};

const PORTWORX: &str = "kubernetes.io/portworx-volume";

/// The volumes that a pod needs attached.
pub(super) struct Wanted(Vec<Attachable>);

impl Wanted {
    pub fn of(objects: &Objects, pod: &Pod) -> Self {
        let mut seen = HashSet::new();
        Self(attachables(objects, pod).filter(|it| seen.insert((it.driver.name.clone(), it.handle.clone()))).collect())
    }

    pub fn check(&self, cluster: &Cluster, host: &Host) -> Result<(), Misfit> {
        if self.0.is_empty() {
            return Ok(());
        }
        let mounts = cluster.mounts(host, || count_mounts(cluster, host));
        for driver in self.0.iter().map(|volume| &volume.driver.name) {
            let Some(mounts) = mounts.iter().find(|mounts| mounts.driver == *driver) else { continue };
            let is_new = |volume: &&Attachable| counts(volume, mounts) && !mounts.handles.contains(&volume.handle);
            if self.0.iter().filter(is_new).count() > mounts.left {
                return Err(Misfit::AttachLimit(driver.clone()));
            }
        }
        Ok(())
    }
}

fn count_mounts(cluster: &Cluster, host: &Host) -> Mounts {
    let (Some(limits), objects) = (cluster.attach_limits(host), cluster.objects()) else { return Mounts::new() };
    let mounted = Vec::from_iter(host.pods.iter().flat_map(|pod| attachables(objects, pod)));
    let has_migrated_portworx = limits.migrated.iter().any(|plugin| plugin == PORTWORX);
    let of_driver = |(driver, limit): (&Text, &u32)| {
        let mut mounts =
            DriverMounts { driver: driver.clone(), handles: HashSet::new(), left: 0, has_migrated_portworx };
        mounts.handles = mounted.iter().filter(|it| counts(it, &mounts)).map(|it| it.handle.clone()).collect();
        // Volumes still attached after their pods have gone count too, even one that the next pod wants.
        let lingering = objects
            .attachments(&host.node.name)
            .filter(|attachment| attachment.driver == *driver)
            .filter_map(|attachment| objects.volume(attachment.volume.as_ref()?)?.attachable.as_ref())
            .filter(|volume| volume.driver.migrated_from.is_none() && !mounts.handles.contains(&volume.handle));
        let lingering = lingering.map(|volume| &volume.handle).collect::<HashSet<_>>().len();
        mounts.left = (*limit as usize).saturating_sub(mounts.handles.len() + lingering);
        mounts
    };
    limits.limits.iter().map(of_driver).collect()
}

/// An in-tree volume counts against its CSI driver. Of Portworx alone the scheduler asks if the node has migrated it.
fn counts(Attachable { driver, .. }: &Attachable, mounts: &DriverMounts) -> bool {
    driver.name == mounts.driver
        && driver.migrated_from.as_ref().is_none_or(|plugin| plugin != PORTWORX || mounts.has_migrated_portworx)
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
