//! Telling an autoscaler by its container, since labels differ from chart to chart.

use ebbtide_core::model::ObjectKey;
use serde_json::Value;

use crate::flags;

pub const KARPENTER_LEASE: &str = "karpenter-leader-election";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Make {
    Upstream,
    Ebbtide,
    Karpenter,
    /// Governor's node-reaper, or our single pass in its place.
    Reaper,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Deployment,
    CronJob,
    Pod,
}

/// A workload that adds or removes nodes.
#[derive(Clone, Debug)]
pub struct Scaler {
    pub make: Make,
    pub form: Form,
    pub key: ObjectKey,
    /// What its flags name, if it takes upstream's.
    pub lease: Option<ObjectKey>,
    pub status_map: Option<ObjectKey>,
}

pub fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn last_part(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// An image's name without its registry, and its tag.
pub fn name_and_tag(image: &str) -> (&str, &str) {
    let named = last_part(image.split('@').next().unwrap_or(image));
    named.split_once(':').unwrap_or((named, ""))
}

/// A container's command, and then its arguments.
pub fn words(container: &Value) -> impl Iterator<Item = &str> {
    items(&container["command"]).chain(items(&container["args"])).map(text)
}

impl Make {
    pub fn of(container: &Value) -> Option<Self> {
        let (image, words): (_, Vec<_>) = (text(&container["image"]), words(container).collect());
        let (name, program) = (name_and_tag(image).0, words.first().map_or("", |word| last_part(word)));
        let bare_name = ["-amd64", "-arm64", "-s390x"].iter().fold(name, |name, arch| name.trim_end_matches(arch));
        let is_ours = name.contains("ebbtide") || program == "ebbtide";
        let has_its_flags =
            words.iter().any(|word| word.starts_with("--scale-down-unneeded") || word.starts_with("--expander"));
        let is_a_question = ["doctor", "plan", "snapshot", "status", "--dry-run", "--dry-run=true"];
        if words.iter().any(|word| is_a_question.contains(word)) {
            None
        } else if words.windows(2).any(|pair| pair == ["reap", "node"]) {
            Some(Self::Reaper)
        } else if is_ours {
            Some(Self::Ebbtide)
        } else if bare_name.ends_with("cluster-autoscaler") || program == "cluster-autoscaler" || has_its_flags {
            Some(Self::Upstream)
        } else {
            (name == "karpenter" || (name == "controller" && image.contains("karpenter"))).then_some(Self::Karpenter)
        }
    }

    pub fn scales_groups(self) -> bool {
        matches!(self, Self::Upstream | Self::Ebbtide)
    }
}

impl Scaler {
    /// The autoscaler that an object runs, unless it runs none, or is scaled to zero, suspended or over.
    pub fn of(form: Form, object: &Value) -> Option<Self> {
        let spec = &object["spec"];
        let (is_on, pod) = match form {
            Form::Deployment => (spec["replicas"] != 0, &spec["template"]["spec"]),
            Form::CronJob => (spec["suspend"] != true, &spec["jobTemplate"]["spec"]["template"]["spec"]),
            Form::Pod => (object["status"]["phase"] == "Running", spec),
        };
        let (make, container) = items(&pod["containers"]).find_map(|it| Some((Make::of(it)?, it))).filter(|_| is_on)?;
        let key = ObjectKey::new(text(&object["metadata"]["namespace"]), text(&object["metadata"]["name"]));
        let variables = super::release::Variables::of(container, &key.namespace, pod, &Default::default());
        let words: Vec<_> = words(container).map(|word| variables.expand(word)).collect();
        let (lease, status_map) = if make.scales_groups() { flags::homes(&words) } else { (None, None) };
        Some(Self { make, form, key, lease, status_map })
    }

    /// As far as names tell.
    pub fn is_a_pod_of(&self, workload: &ObjectKey) -> bool {
        let is_named_after = self.key.name.strip_prefix(workload.name.as_str()).is_some_and(|it| it.starts_with('-'));
        self.form == Form::Pod && self.key.namespace == workload.namespace && is_named_after
    }
}

impl std::fmt::Display for Scaler {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:?} {}", self.form, self.key)
    }
}
