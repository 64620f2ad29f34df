//! The parts of a group's template and options that every cloud derives alike.

use ebbtide_core::model::{GroupOptions, Resources, Taint, TaintEffect, Template, parse_duration};

/// The resource that NVIDIA's device plugin advertises.
pub const GPU: &str = "nvidia.com/gpu";
/// The kubelet's default.
const MAX_PODS: i64 = 110;
/// What upstream assumes that kube-proxy requests.
const KUBE_PROXY_MILLIS: i64 = 100;

/// What a cloud knows of a machine that it has yet to launch.
#[derive(Clone, Debug, Default)]
pub struct Blueprint<'a> {
    /// Its type or shape.
    pub instance_type: &'a str,
    /// Its region.
    pub region: &'a str,
    /// Its zone.
    pub zone: &'a str,
    /// `amd64` or `arm64`.
    pub arch: &'a str,
    /// `linux` or `windows`.
    pub os: &'a str,
    /// Its cores, in thousandths.
    pub cpu_millis: i64,
    /// Its memory.
    pub memory_bytes: i64,
    /// Its NVIDIA GPUs.
    pub gpus: i64,
}

impl Blueprint<'_> {
    /// A template with the well-known labels, in which pods may use all that the machine has.
    pub fn template(&self) -> Template {
        let labels = [
            ("node.kubernetes.io/instance-type", self.instance_type),
            ("topology.kubernetes.io/region", self.region),
            ("topology.kubernetes.io/zone", self.zone),
            ("kubernetes.io/arch", self.arch),
            ("kubernetes.io/os", self.os),
        ];
        let mut capacity = Resources::new(self.cpu_millis, self.memory_bytes, MAX_PODS);
        capacity.set(GPU, self.gpus);
        Template {
            labels: labels.into_iter().collect(),
            allocatable: capacity.clone(),
            capacity,
            overhead: Resources::new(KUBE_PROXY_MILLIS, 0, 1),
            ..Template::default()
        }
    }
}

/// Reads `KEY=VALUE:EFFECT` or `KEY:EFFECT`, as the kubelet does.
pub fn parse_taint(text: &str) -> Option<Taint> {
    let (pair, effect) = text.rsplit_once(':')?;
    let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
    let effect = match effect {
        "NoSchedule" => TaintEffect::NoSchedule,
        "PreferNoSchedule" => TaintEffect::PreferNoSchedule,
        "NoExecute" => TaintEffect::NoExecute,
        _ => return None,
    };
    (!key.is_empty()).then(|| Taint::new(key, value, effect))
}

/// The defaults with a group's own options, by upstream's lower-case names. One that cannot be read keeps its default,
/// and is passed to `reject`.
pub fn with_options<'a>(
    mut options: GroupOptions,
    own: impl IntoIterator<Item = (&'a str, &'a str)>,
    mut reject: impl FnMut(&str, &str),
) -> GroupOptions {
    for (name, value) in own {
        let share = || value.parse().ok().filter(|share: &f64| share.is_finite() && *share >= 0.0);
        let time = || parse_duration(value).ok();
        let taken = match name {
            "scaledownutilizationthreshold" => share().map(|share| options.utilization_threshold = share),
            "scaledowngpuutilizationthreshold" => share().map(|share| options.gpu_utilization_threshold = share),
            "scaledownunneededtime" => time().map(|time| options.unneeded_time = time),
            "scaledownunreadytime" => time().map(|time| options.unready_time = time),
            "maxnodeprovisiontime" => time().map(|time| options.max_provision_time = time),
            "maxnodestartuptime" => time().map(|time| options.max_startup_time = Some(time)),
            "ignoredaemonsetsutilization" => {
                value.to_lowercase().parse().ok().map(|ignore| options.ignore_daemon_utilization = ignore)
            }
            _ => None,
        };
        if taken.is_none() {
            reject(name, value);
        }
    }
    options
}
