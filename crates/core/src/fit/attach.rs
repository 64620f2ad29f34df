//! CSI attach limits, and the drivers that a node must have.

use hashbrown::HashSet;

use super::Misfit;
use crate::model::{AttachLimits, Attachable, Cluster, Host, Objects, Pod, Text, attachables};

/// The volumes that a pod needs attached, and those of their drivers that its node must have.
pub(super) struct Wanted(Vec<Attachable>, Vec<Text>);

impl Wanted {
    pub fn of(objects: &Objects, pod: &Pod) -> Self {
        let mut seen = HashSet::new();
        let volumes = attachables(objects, pod).filter(|it| seen.insert((it.driver.name.clone(), it.handle.clone())));
        let volumes = Vec::from_iter(volumes);
        let required = volumes.iter().map(|it| &it.driver.name).filter(|name| objects.csi_driver(name).is_required);
        let required = required.cloned().collect();
        Self(volumes, required)
    }

    pub fn drivers(&self) -> impl Iterator<Item = Text> {
        self.0.iter().map(|volume| volume.driver.name.clone())
    }

    pub fn check(&self, cluster: &Cluster, host: &Host) -> Result<(), Misfit> {
        if self.0.is_empty() {
            return Ok(());
        }
        // A group that has never had a node has no word on its drivers, which DaemonSets will bring.
        let is_known = host.planned_limits.as_deref() != Some(&AttachLimits::default());
        let is_missing = |name: &&Text| is_known && cluster.attach_limits(host).is_none_or(|it| !it.has_driver(name));
        if let Some(driver) = self.1.iter().find(is_missing) {
            return Err(Misfit::NoCsiDriver(driver.clone()));
        }
        cluster.mounts(host).exceeded_by(&self.0).map_or(Ok(()), |driver| Err(Misfit::AttachLimit(driver.clone())))
    }
}
