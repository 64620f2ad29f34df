//! A Deployment of an autoscaler, read as the kubelet would start it.

use std::collections::{BTreeMap, BTreeSet};

use ebbtide_core::model::ObjectKey;
use serde_json::Value;

use super::scaler::{Make, items, last_part, name_and_tag, text, words};
use crate::flags::Inheritance;

/// The pod's variables that say where its groups are. Others could send the caller's credentials to another host.
const LOCATORS: [&str; 7] = [
    "AWS_REGION",
    "AWS_DEFAULT_REGION",
    "OCI_REGION",
    "CAPI_GROUP",
    "CAPI_VERSION",
    "CAPI_SCALE_ZERO_DEFAULT_ARCH",
    "CONTROL_NAMESPACE",
];
/// What starts the autoscaler in our image, whose working directory is the root.
const PROGRAMS: [&str; 6] =
    ["./cluster-autoscaler", "/cluster-autoscaler", "ebbtide", "/bin/ebbtide", "bin/ebbtide", "./bin/ebbtide"];
const SHELLS: [&str; 4] = ["sh", "bash", "ash", "dash"];

/// The data of ConfigMaps, by their names.
pub type ConfigMaps = BTreeMap<String, Value>;

#[derive(Debug, Default)]
pub struct Release {
    pub key: ObjectKey,
    pub image: String,
    pub is_ebbtide: bool,
    pub account: String,
    pub start: Start,
    /// Its flags, with variables expanded.
    pub arguments: Vec<String>,
    pub variables: Variables,
    /// What became of those flags.
    pub flags: Inheritance,
}

/// How its container would fare with our image.
#[derive(Debug, Default, PartialEq, Eq)]
pub enum Start {
    #[default]
    Starts,
    /// `command` names a program that is not there.
    NoSuchProgram(String),
    /// `args` begins with the program, which our entry point would take for a command.
    ProgramInArgs(String),
    /// A script, whose flags are not read.
    Shell,
}

/// The values that can be known without reading a Secret.
#[derive(Debug, Default)]
pub struct Variables {
    known: BTreeMap<String, String>,
    unknown: BTreeSet<String>,
}

/// The autoscaler among a Deployment's containers.
pub fn container(deployment: &Value) -> Option<&Value> {
    let containers: Vec<_> = items(&deployment["spec"]["template"]["spec"]["containers"]).collect();
    let recognised = containers.iter().find(|it| Make::of(it).is_some_and(Make::scales_groups));
    let names_a_cloud = || containers.iter().find(|it| words(it).any(|word| word.contains("--cloud-provider")));
    recognised.or_else(names_a_cloud).copied()
}

/// The ConfigMaps that a container takes variables from.
pub fn config_maps(container: &Value) -> BTreeSet<&str> {
    let whole = items(&container["envFrom"]).map(|source| &source["configMapRef"]);
    let keyed = items(&container["env"]).map(|variable| &variable["valueFrom"]["configMapKeyRef"]);
    whole.chain(keyed).filter_map(|reference| reference["name"].as_str()).collect()
}

impl Release {
    pub fn read(key: ObjectKey, deployment: &Value, container: &Value, maps: &ConfigMaps) -> Self {
        let pod = &deployment["spec"]["template"]["spec"];
        let variables = Variables::of(container, &key.namespace, pod, maps);
        let mut arguments: Vec<_> = words(container).map(|word| variables.expand(word)).collect();
        let has_command = items(&container["command"]).next().is_some();
        let start = match arguments.first().cloned() {
            Some(first) if SHELLS.contains(&last_part(&first)) => Start::Shell,
            Some(first) if has_command && !PROGRAMS.contains(&first.as_str()) => Start::NoSuchProgram(first),
            Some(first) if !has_command && !first.starts_with('-') && first != "run" => Start::ProgramInArgs(first),
            _ => Start::Starts,
        };
        match start {
            Start::Shell => arguments.clear(),
            Start::Starts if !has_command => {}
            _ => drop(arguments.remove(0)),
        }
        if arguments.first().is_some_and(|word| word == "run") {
            arguments.remove(0);
        }
        Self {
            key,
            image: text(&container["image"]).into(),
            is_ebbtide: Make::of(container) == Some(Make::Ebbtide),
            account: account(pod).into(),
            start,
            arguments,
            variables,
            flags: Inheritance::default(),
        }
    }

    /// The minor version of upstream, from a tag such as `v1.32.1`.
    pub fn minor(&self) -> Option<u32> {
        let version = name_and_tag(&self.image).1.trim_start_matches('v').strip_prefix("1.")?;
        version.split(['.', '-']).next()?.parse().ok()
    }

    pub fn locators(&self) -> impl Iterator<Item = (String, String)> {
        self.variables.known.clone().into_iter().filter(|(name, _)| LOCATORS.contains(&name.as_str()))
    }

    /// Whether it scales another cluster than the one that it runs in.
    pub fn looks_elsewhere(&self) -> bool {
        const TARGET: &str = "TARGET_KUBECONFIG";
        let Variables { known, unknown } = &self.variables;
        self.flags.has_own_kubeconfig || known.contains_key(TARGET) || unknown.contains(TARGET)
    }
}

fn account(pod: &Value) -> &str {
    pod["serviceAccountName"].as_str().filter(|name| !name.is_empty()).unwrap_or("default")
}

impl Variables {
    pub fn of(container: &Value, namespace: &str, pod: &Value, maps: &ConfigMaps) -> Self {
        let mut all = Self::default();
        let data = |reference: &Value| maps.get(text(&reference["name"]));
        for source in items(&container["envFrom"]) {
            for (name, value) in data(&source["configMapRef"]).and_then(Value::as_object).into_iter().flatten() {
                all.known.insert(format!("{}{name}", text(&source["prefix"])), text(value).into());
            }
        }
        for variable in items(&container["env"]) {
            let (name, from) = (text(&variable["name"]).to_owned(), &variable["valueFrom"]);
            let keyed = &from["configMapKeyRef"];
            let value = match text(&from["fieldRef"]["fieldPath"]) {
                _ if from.is_null() => Some(all.expand(text(&variable["value"]))),
                "metadata.namespace" => Some(namespace.into()),
                "spec.serviceAccountName" => Some(account(pod).into()),
                _ => data(keyed).and_then(|data| data[text(&keyed["key"])].as_str()).map(String::from),
            };
            match value {
                Some(value) => drop(all.known.insert(name, value)),
                None => {
                    all.known.remove(&name);
                    all.unknown.insert(name);
                }
            }
        }
        all
    }

    /// `$(NAME)` becomes its value, and stays if that is not known. `$$` is one `$`.
    pub fn expand(&self, mut word: &str) -> String {
        let mut expanded = String::new();
        while let Some((before, after)) = word.split_once('$') {
            let reference = after.strip_prefix('(').and_then(|rest| rest.split_once(')'));
            let known = reference.and_then(|(name, rest)| Some((self.known.get(name)?.as_str(), rest)));
            let (value, rest) = known.unwrap_or(("$", after.strip_prefix('$').unwrap_or(after)));
            expanded.extend([before, value]);
            word = rest;
        }
        expanded + word
    }
}
