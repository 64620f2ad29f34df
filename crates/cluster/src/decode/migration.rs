//! Volume sources, and the CSI drivers that have taken over from the in-tree plugins.

use ebbtide_core::model::{Attachable, Driver, InlineDisk, Labels, Selector, Text};

use super::meta::Skip;
use super::mirror;
use super::selector::NodeSelector;

const EBS: &str = "kubernetes.io/aws-ebs";
const GCE_PD: &str = "kubernetes.io/gce-pd";
const AZURE_DISK: &str = "kubernetes.io/azure-disk";
const CINDER: &str = "kubernetes.io/cinder";
const PORTWORX: &str = "kubernetes.io/portworx-volume";

/// The plugins whose volumes the scheduler counts against their drivers' attach limits.
const MIGRATED: [(&str, &str); 5] = [
    (EBS, "ebs.csi.aws.com"),
    (GCE_PD, "pd.csi.storage.gke.io"),
    (AZURE_DISK, "disk.csi.azure.com"),
    (CINDER, "cinder.csi.openstack.org"),
    (PORTWORX, "pxd.portworx.com"),
];

/// The plugins whose volumes' zones are translated, each with the label that its driver uses.
const DRIVER_ZONES: [(&str, &str); 3] = [
    (EBS, "topology.ebs.csi.aws.com/zone"),
    (GCE_PD, "topology.gke.io/zone"),
    (CINDER, "topology.cinder.csi.openstack.org/zone"),
];
const ZONE: &str = "topology.kubernetes.io/zone";
const REGION: &str = "topology.kubernetes.io/region";
const BETA_ZONE: &str = "failure-domain.beta.kubernetes.io/zone";
const BETA_REGION: &str = "failure-domain.beta.kubernetes.io/region";

mirror! {
    /// A volume of a pod, or the source fields in a PersistentVolume's spec.
    pub(super) struct Source {
        pub name: Text,
        pub host_path: Option<Skip>,
        pub empty_dir: Option<EmptyDir>,
        pub persistent_volume_claim: Option<ClaimSource>,
        pub ephemeral: Option<Skip>,
        csi: Option<Box<Disk>>,
        aws_elastic_block_store: Option<Box<Disk>>,
        gce_persistent_disk: Option<Box<Disk>>,
        azure_disk: Option<Box<Disk>>,
        cinder: Option<Box<Disk>>,
        portworx_volume: Option<Box<Disk>>,
        iscsi: Option<Box<Disk>>,
        rbd: Option<Box<Disk>>,
    }

    pub(super) struct EmptyDir {
        pub medium: Text,
    }

    pub(super) struct ClaimSource {
        pub claim_name: Text,
    }

    /// Any kind of disk. Each kind has its own name for the id.
    struct Disk {
        #[serde(alias = "volumeHandle", alias = "volumeID", alias = "pdName", alias = "diskURI")]
        #[serde(alias = "iqn", alias = "image")]
        id: Text,
        read_only: bool,
        driver: Text,
        pool: Text,
        monitors: Option<Vec<Text>>,
    }
}

/// The driver behind a storage class's provisioner, or behind an in-tree plugin.
pub(super) fn driver(provisioner: &str) -> Driver {
    match MIGRATED.iter().find(|(plugin, _)| *plugin == provisioner) {
        Some((plugin, name)) => Driver { name: (*name).into(), migrated_from: Some((*plugin).into()) },
        None => Driver { name: provisioner.into(), migrated_from: None },
    }
}

impl Source {
    /// What a PersistentVolume with these labels counts as against attach limits.
    pub fn attachable(&self, labels: &Labels) -> Option<Attachable> {
        match &self.csi {
            Some(csi) => Some(Attachable {
                driver: Driver { name: csi.driver.clone(), migrated_from: None },
                handle: csi.id.clone(),
            }),
            None => self.in_tree().map(|(plugin, disk)| migrate(plugin, disk, labels)),
        }
    }

    /// A PersistentVolume's node affinity in its driver's labels. `None` if migration leaves it as it is.
    pub fn migrated_affinity(&self, affinity: Option<NodeSelector>, labels: &Labels) -> Option<Vec<Selector>> {
        let (plugin, _) = self.in_tree()?;
        let (_, driver_zone) = DRIVER_ZONES.iter().find(|(known, _)| *known == plugin)?;
        let (mut affinity, zone_keys) = (affinity.unwrap_or_default(), [ZONE, BETA_ZONE].into_iter());
        let in_affinity = zone_keys.clone().find(|key| affinity.mentions(key));
        let zone = in_affinity.or_else(|| zone_keys.clone().find(|key| labels.get(key).is_some()))?;
        if !affinity.rename(zone, driver_zone)
            && let Some(zones) = labels.get(zone)
        {
            affinity.require(driver_zone, &zones.split("__").map(Text::from).collect::<Vec<_>>());
        }
        if zone == BETA_ZONE {
            affinity.rename(BETA_REGION, REGION);
        }
        Some(affinity.on_labels())
    }

    pub fn inline_disks(&self) -> Vec<InlineDisk> {
        let unattached =
            |id: String, disk: &Disk| InlineDisk { id: id.into(), shareable: disk.read_only, attachable: None };
        if let Some((plugin, disk)) = self.in_tree() {
            // The scheduler knows of conflicts for these two plugins only.
            let shareable = plugin != EBS && (plugin != GCE_PD || disk.read_only);
            let attachable = Some(migrate(plugin, disk, &Labels::default()));
            vec![InlineDisk { id: format!("{plugin}/{}", disk.id).into(), shareable, attachable }]
        } else if let Some(disk) = &self.iscsi {
            vec![unattached(format!("iscsi/{}", disk.id), disk)]
        } else if let Some(disk) = &self.rbd {
            let on = |monitor| unattached(format!("rbd/{monitor}/{}/{}", disk.pool, disk.id), disk);
            disk.monitors.iter().flatten().map(on).collect()
        } else {
            Vec::new()
        }
    }

    fn in_tree(&self) -> Option<(&'static str, &Disk)> {
        let sources = [
            (EBS, &self.aws_elastic_block_store),
            (GCE_PD, &self.gce_persistent_disk),
            (AZURE_DISK, &self.azure_disk),
            (CINDER, &self.cinder),
            (PORTWORX, &self.portworx_volume),
        ];
        sources.into_iter().find_map(|(plugin, disk)| Some((plugin, disk.as_deref()?)))
    }
}

fn migrate(plugin: &str, disk: &Disk, labels: &Labels) -> Attachable {
    let handle = match plugin {
        // `aws://us-east-1a/vol-1` and `vol-1` are one volume.
        EBS => disk.id.rsplit('/').next().unwrap_or_default().into(),
        GCE_PD => format!("projects/UNSPECIFIED/{}/disks/{}", gce_location(labels), disk.id).into(),
        _ => disk.id.clone(),
    };
    Attachable { driver: driver(plugin), handle }
}

fn gce_location(labels: &Labels) -> String {
    let zones = labels.get(BETA_ZONE).or_else(|| labels.get(ZONE));
    let zones = zones.map_or("UNSPECIFIED", Text::as_str);
    match zones.split_once("__").and_then(|(first, _)| first.rsplit_once('-')) {
        Some((region, _)) => format!("regions/{region}"),
        None => format!("zones/{zones}"),
    }
}
