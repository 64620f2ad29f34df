//! Classes, claims, volumes, the CSI objects, and the volumes of pods.

use serde_json::{Value, json};

use super::placement::node_selector;
use super::{BETA_REGION, BETA_ZONE, EBS_ZONE, Mix, NODES, RACKS, REGION, REGIONS, ZONE, ZONES, any_node};
use crate::dice::Dice;

/// How many claims are bound. They have the lowest numbers.
const BOUND: u32 = 14;
const UNBOUND: u32 = 12;
const FREE_VOLUMES: u32 = 10;

const EBS: &str = "ebs.csi.aws.com";
const GCE_PD: &str = "pd.csi.storage.gke.io";
const LVM: &str = "lvm.example.com";
const PORTWORX: &str = "pxd.portworx.com";
const IN_TREE: [&str; 3] = ["kubernetes.io/aws-ebs", "kubernetes.io/gce-pd", "kubernetes.io/portworx-volume"];
/// Classes with their provisioners.
const CLASSES: [(&str, &str); 5] =
    [("ebs", EBS), ("gp2", IN_TREE[0]), ("lvm", LVM), ("static", "kubernetes.io/no-provisioner"), ("at-once", EBS)];

pub fn objects(dice: &Dice) -> Vec<Value> {
    let mut objects: Vec<Value> = CLASSES.iter().map(|(name, provisioner)| class(dice, name, provisioner)).collect();
    objects
        .push(json!({"kind": "CSIDriver", "metadata": {"name": LVM}, "spec": {"storageCapacity": dice.percent(85)}}));
    objects.extend((0..4).map(|at| capacity(dice, at)));
    objects.extend((0..BOUND).flat_map(|at| bound_pair(dice, at)));
    objects.extend((BOUND..BOUND + UNBOUND).map(|at| unbound_claim(dice, at)));
    objects.extend((0..FREE_VOLUMES).map(|at| free_volume(dice, at)));
    for node in (0..NODES).filter(|_| dice.percent(50)).map(|at| format!("n{at}")) {
        objects.push(csi_node(dice, &node));
        objects.extend(dice.maybe(40, || attachment(dice, &node)));
    }
    objects
}

fn class(dice: &Dice, name: &str, provisioner: &str) -> Value {
    let topology = |(key, values): (&str, &[&str])| {
        let generations = dice.maybe(20, || json!({"key": "generation", "values": ["1", "2", "3"]}));
        json!({"matchLabelExpressions": [{"key": key, "values": dice.few(values)}, generations]})
    };
    let topologies = || dice.few(&[(ZONE, &ZONES[..]), (EBS_ZONE, &ZONES), ("rack", &RACKS)]).into_iter().map(topology);
    json!({
        "kind": "StorageClass",
        "metadata": {"name": name},
        "provisioner": provisioner,
        "volumeBindingMode": if name == "at-once" { "Immediate" } else { "WaitForFirstConsumer" },
        "allowedTopologies": dice.maybe(40, || topologies().collect::<Value>()),
    })
}

fn size(dice: &Dice) -> String {
    format!("{}Gi", dice.roll(BOUND..=BOUND + UNBOUND + 6))
}

fn capacity(dice: &Dice, at: u32) -> Value {
    let nodes = if dice.percent(10) { json!({}) } else { json!({"matchLabels": {ZONE: dice.pick(&ZONES)}}) };
    json!({
        "kind": "CSIStorageCapacity",
        "metadata": {"name": format!("capacity-{at}"), "namespace": "blue"},
        "storageClassName": dice.pick(&["lvm", "lvm", "lvm", "ebs"]),
        "nodeTopology": dice.maybe(90, || nodes),
        "capacity": dice.maybe(90, || size(dice)),
        "maximumVolumeSize": dice.maybe(30, || size(dice)),
    })
}

fn home_of_claim(at: u32) -> &'static str {
    if at % 6 == 5 { "green" } else { "red" }
}

/// Sizes differ, because the scheduler takes claims in order of size and leaves the order of equals open.
fn claim(at: u32, mode: &str) -> Value {
    json!({
        "kind": "PersistentVolumeClaim",
        "metadata": {"name": format!("claim-{at}"), "namespace": home_of_claim(at)},
        "spec": {"accessModes": [mode], "resources": {"requests": {"storage": format!("{}Gi", at + 1)}}},
    })
}

fn bound_pair(dice: &Dice, at: u32) -> [Value; 2] {
    let (name, mode) = (format!("bound-{at}"), if dice.percent(15) { "ReadWriteOncePod" } else { "ReadWriteOnce" });
    let mut claim = claim(at, mode);
    claim["spec"]["volumeName"] = if dice.percent(97) { name.as_str() } else { "missing" }.into();
    claim["metadata"]["annotations"] = json!({"pv.kubernetes.io/bind-completed": dice.maybe(97, || "yes")});
    claim["status"] = json!(dice.maybe(2, || json!({"phase": "Lost"})));

    let mut spec = match dice.roll(1..=8) {
        1 | 2 => json!({"awsElasticBlockStore": ebs_disk(dice)}),
        3 => json!({"gcePersistentDisk": {"pdName": disk_id(dice)}}),
        4 => json!({"nfs": {"server": "127.0.0.1", "path": "/"}}),
        _ => json!({"csi": {"driver": dice.pick(&[EBS, EBS, LVM]), "volumeHandle": disk_id(dice)}}),
    };
    spec["capacity"] = json!({"storage": "100Gi"});
    spec["accessModes"] = json!(["ReadWriteOnce"]);
    spec["nodeAffinity"] = json!(dice.maybe(40, || volume_affinity(dice)));
    let zones = || dice.few(&ZONES).join("__");
    let labels = json!({
        ZONE: dice.maybe(20, zones),
        BETA_ZONE: dice.maybe(12, zones),
        REGION: dice.maybe(6, || dice.pick(&REGIONS)),
        BETA_REGION: dice.maybe(6, || dice.pick(&REGIONS)),
    });
    [claim, json!({"kind": "PersistentVolume", "metadata": {"name": name, "labels": labels}, "spec": spec})]
}

fn volume_affinity(dice: &Dice) -> Value {
    if dice.percent(30) {
        return json!({"required": node_selector(dice)});
    }
    let within = |key, places: &[&str]| json!({"key": key, "operator": "In", "values": dice.few(places)});
    let zone = within(dice.pick(&[ZONE, ZONE, BETA_ZONE, EBS_ZONE]), &ZONES);
    let region = dice.maybe(30, || within(dice.pick(&[REGION, BETA_REGION]), &REGIONS));
    json!({"required": {"nodeSelectorTerms": [{"matchExpressions": [zone, region]}]}})
}

fn unbound_claim(dice: &Dice, at: u32) -> Value {
    let mut claim = claim(at, dice.pick(&["ReadWriteOnce", "ReadWriteOnce", "ReadWriteOnce", "ReadWriteMany"]));
    let class = dice.maybe(92, || dice.pick(&["ebs", "gp2", "lvm", "lvm", "static", "static", "static"]));
    let (class, in_annotation) = (class.unwrap_or_else(|| dice.pick(&["at-once", "missing", ""])), dice.percent(10));
    claim["spec"]["storageClassName"] = json!((!in_annotation).then_some(class));
    claim["spec"]["volumeMode"] = json!(dice.maybe(8, || "Block"));
    claim["spec"]["selector"] = json!(dice.maybe(15, || json!({"matchLabels": {"speed": "fast"}})));
    claim["metadata"]["annotations"] = json!({
        "volume.beta.kubernetes.io/storage-class": in_annotation.then_some(class),
        "volume.kubernetes.io/selected-node": dice.maybe(6, || any_node(dice)),
    });
    claim
}

/// Sizes differ here too: of two equal volumes the scheduler may take either.
fn free_volume(dice: &Dice, at: u32) -> Value {
    let reservation = || {
        let claim = dice.roll(BOUND..=BOUND + UNBOUND - 1);
        json!({"namespace": home_of_claim(claim), "name": format!("claim-{claim}"), "uid": dice.maybe(30, || "earlier")})
    };
    json!({
        "kind": "PersistentVolume",
        "metadata": {"name": format!("free-{at}"), "labels": {"speed": dice.pick(&["fast", "slow"])}},
        "spec": {
            "storageClassName": dice.pick(&["static", "static", "static", "lvm"]),
            "capacity": {"storage": format!("{}Gi", BOUND + 2 * at + 2)},
            "accessModes": ["ReadWriteOnce", dice.maybe(40, || "ReadWriteMany")],
            "volumeMode": dice.maybe(10, || "Block"),
            "csi": {"driver": LVM, "volumeHandle": format!("free-{at}")},
            "nodeAffinity": dice.maybe(90, || volume_affinity(dice)),
            // Only one, since the scheduler may take either of two that are reserved for one claim.
            "claimRef": (at == FREE_VOLUMES - 2).then(reservation),
        },
        "status": dice.maybe(88, || json!({"phase": "Available"})),
    })
}

fn csi_node(dice: &Dice, node: &str) -> Value {
    let driver = |name| {
        let allocatable = dice.maybe(90, || json!({"count": dice.pick(&[0, 1, 1, 1, 2, 2, 3])}));
        dice.maybe(80, || json!({"name": name, "nodeID": node, "allocatable": allocatable}))
    };
    let migrated = dice.maybe(70, || dice.few(&IN_TREE).join(","));
    json!({
        "kind": "CSINode",
        "metadata": {"name": node, "annotations": {"storage.alpha.kubernetes.io/migrated-plugins": migrated}},
        "spec": {"drivers": ([EBS, GCE_PD, LVM, PORTWORX].map(driver))},
    })
}

fn attachment(dice: &Dice, node: &str) -> Value {
    let source = json!({"persistentVolumeName": format!("bound-{}", dice.roll(0..=BOUND))});
    json!({
        "kind": "VolumeAttachment",
        "metadata": {"name": node},
        "spec": {"attacher": dice.pick(&[EBS, EBS, LVM]), "nodeName": node, "source": source},
    })
}

fn disk_id(dice: &Dice) -> String {
    format!("vol-{}", dice.roll(1..=5))
}

fn ebs_disk(dice: &Dice) -> Value {
    let prefix = dice.pick(&["", "", "aws://eu-west-a/"]);
    json!({"volumeID": format!("{prefix}{}", disk_id(dice)), "readOnly": dice.percent(40)})
}

fn inline_disk(dice: &Dice) -> Value {
    let (id, read_only) = (format!("vol-{}", dice.roll(1..=2)), dice.percent(50));
    match dice.roll(0..=5) {
        0 => json!({"portworxVolume": {"volumeID": id}}),
        1 | 2 => json!({"awsElasticBlockStore": ebs_disk(dice)}),
        3 => json!({"gcePersistentDisk": {"pdName": id, "readOnly": read_only}}),
        4 => {
            let iqn = format!("iqn.2020-01.com.example:{id}");
            json!({"iscsi": {"targetPortal": "127.0.0.1", "iqn": iqn, "lun": dice.roll(0..=1), "readOnly": read_only}})
        }
        _ => {
            let (monitors, pool) = (dice.few(&["127.0.0.1", "127.0.0.2"]), dice.maybe(30, || "fast"));
            json!({"rbd": {"monitors": monitors, "pool": pool, "image": id, "readOnly": read_only}})
        }
    }
}

pub fn pod_volumes(dice: &Dice, mix: &Mix, namespace: &str) -> Value {
    // The last number has no claim, and a few pods name the claims of another namespace.
    let within_reach = (0..=BOUND + UNBOUND).filter(|at| home_of_claim(*at) == namespace || dice.percent(1));
    let within_reach: Vec<u32> = within_reach.collect();
    let claims = (!within_reach.is_empty() && dice.percent(mix.claims)).then(|| dice.few(&within_reach));
    let claims = claims.into_iter().flatten();
    let claims = claims.map(|at| json!({"persistentVolumeClaim": {"claimName": format!("claim-{at}")}}));
    let volumes = claims.chain(dice.maybe(mix.disks, || inline_disk(dice))).enumerate();
    let named = |(at, mut volume): (usize, Value)| {
        volume["name"] = format!("v{at}").into();
        volume
    };
    volumes.map(named).collect()
}
