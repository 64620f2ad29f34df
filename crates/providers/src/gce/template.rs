//! What a new node will look like, from its instance template and machine type.

use ebbtide_core::model::{Resources, Template, parse_units};

use super::kube_env::KubeEnv;
use super::names::{Zone, leaf};
use super::system::{Image, System, local_ssd_bytes};
use super::wire::{Accelerator, MachineType, Properties};
use crate::shared::{Blueprint, parse_taint};

const STORAGE: &str = "ephemeral-storage";
/// A label with this prefix declares an extended resource.
const RESOURCE_LABEL: &str = "clusterautoscaler-nodetemplate-resources.";
const MAX_PODS_LABEL: &str = "cloud.google.com/gke-max-pods-per-node";

/// The size of a machine type named `[FAMILY-]custom-CPUS-MIB[-ext]`.
pub fn custom_type(name: &str) -> Option<MachineType> {
    let mut parts = name.split('-').skip_while(|part| *part != "custom").skip(1);
    let guest_cpus = match parts.next()? {
        "micro" | "small" | "medium" => 2,
        count => count.parse().ok()?,
    };
    Some(MachineType { guest_cpus, memory_mb: parts.next()?.parse().ok()?, ..MachineType::default() })
}

pub fn build(zone: &Zone, properties: &Properties, machine: &MachineType, env: &KubeEnv) -> Result<Template, String> {
    let os = env.get("os").unwrap_or("linux");
    let arch = env.get("arch").unwrap_or(if machine.architecture == "ARM64" { "arm64" } else { "amd64" });
    let image = match (os, env.get("os_distribution").unwrap_or("cos")) {
        ("windows", _) => Image::Windows,
        ("linux", "cos" | "cos_containerd") => Image::Cos,
        ("linux", "ubuntu" | "ubuntu_containerd") => Image::Ubuntu,
        ("linux", _) => Image::OtherLinux,
        _ => return Err(format!("kube-env: os is {os:?}, and not linux or windows")),
    };
    let system = System { image, is_arm: arch == "arm64" };
    let blueprint = Blueprint {
        instance_type: leaf(&properties.machine_type),
        region: zone.region(),
        zone: zone.name(),
        arch,
        os,
        cpu_millis: i64::from(machine.guest_cpus) * 1000,
        memory_bytes: system.memory_bytes(machine.memory_mb),
        // Some machine types come with GPUs, which a template may or may not repeat.
        gpus: gpus(&properties.guest_accelerators).max(gpus(&machine.accelerators)),
    };
    let mut template = blueprint.template();
    template.labels.insert("topology.gke.io/zone", zone.name());
    template.capacity.set(STORAGE, storage_bytes(properties, system, env)?);

    let labels = env.pairs("node_labels");
    let declared = labels.iter().filter_map(|(key, amount)| Some((key.strip_prefix(RESOURCE_LABEL)?, *amount)));
    let extended = env.pairs("extended_resources").into_iter().chain(declared);
    for (name, amount) in amounts(env, "extended_resources", extended) {
        template.capacity.set(name, amount);
    }
    labels.into_iter().for_each(|(key, value)| template.labels.insert(key, value));
    let max_pods = env.get("max_pods").or(template.labels.get(MAX_PODS_LABEL).map(|value| value.as_str()));
    if let Some(pods) = max_pods.and_then(|text| env.checked("the limit on pods", text, text.parse::<u32>().ok())) {
        template.capacity.pods = pods.into();
    }
    template.taints.extend(env.items("node_taints").filter_map(|it| env.checked("node_taints", it, parse_taint(it))));
    template.allocatable = allocatable(&template.capacity, env);
    Ok(template)
}

fn gpus(accelerators: &[Accelerator]) -> i64 {
    let nvidia = accelerators.iter().filter(|it| leaf(&it.accelerator_type).starts_with("nvidia-"));
    nvidia.map(|it| i64::from(it.accelerator_count)).sum()
}

fn amounts<'a>(env: &KubeEnv, entry: &str, pairs: impl IntoIterator<Item = (&'a str, &'a str)>) -> Vec<(&'a str, i64)> {
    let amount = |(name, text): (&'a str, &str)| {
        let amount = Resources::parse([(name, text)]).ok().map(|it| it.get(name)).filter(|amount| *amount >= 0);
        Some((name, env.checked(entry, text, amount)?))
    };
    pairs.into_iter().filter_map(amount).collect()
}

fn storage_bytes(properties: &Properties, system: System, env: &KubeEnv) -> Result<i64, String> {
    const SSD_COUNT: &str = "ephemeral_storage_local_ssd_count";
    let wanted = env.get(SSD_COUNT).and_then(|it| env.checked(SSD_COUNT, it, it.parse::<u32>().ok())).unwrap_or(0);
    let disks = || properties.disks.iter();
    let attached =
        disks().filter(|it| it.r#type == "SCRATCH" && leaf(&it.initialize_params.disk_type) == "local-ssd").count();
    if wanted as usize > attached {
        Err(format!("kube-env: {SSD_COUNT} is {wanted}, and the template has {attached} local SSDs"))
    } else if wanted > 0 {
        Ok(local_ssd_bytes(wanted))
    } else if env.get("BLOCK_EPH_STORAGE_BOOT_DISK") == Some("true") {
        Ok(0)
    } else {
        // A boot disk with no size takes its image's, which is not known here.
        let size = disks().find(|disk| disk.boot).and_then(|disk| disk.initialize_params.disk_size_gb.parse().ok());
        Ok(size.map_or(0, |gib| system.boot_disk_bytes(gib)))
    }
}

fn allocatable(capacity: &Resources, env: &KubeEnv) -> Resources {
    let mut left = capacity.clone();
    if env.get("kube_reserved").is_none() {
        return left;
    }
    let mut withhold = |name: &str, amount: i64| left.set(name, left.get(name).saturating_sub(amount).max(0));
    for (name, amount) in amounts(env, "kube_reserved", env.pairs("kube_reserved")) {
        withhold(name, amount);
    }
    let thresholds = env.pairs("evictionHard");
    for (name, signal, default) in [("memory", "memory.available", "100Mi"), (STORAGE, "nodefs.available", "10%")] {
        let amount = |text: &str| threshold(text, capacity.get(name));
        let own = thresholds.iter().find(|(key, _)| *key == signal);
        let own = own.and_then(|(_, text)| env.checked("evictionHard", text, amount(text)));
        withhold(name, own.or_else(|| amount(default)).unwrap_or(0));
    }
    left
}

/// An amount, or a percentage of the whole.
fn threshold(text: &str, whole: i64) -> Option<i64> {
    let Some(percent) = text.strip_suffix('%') else { return parse_units(text).ok() };
    let percent = percent.parse::<f64>().ok().filter(|percent| (0.0..=100.0).contains(percent))?;
    Some((whole as f64 * percent / 100.0) as i64)
}
