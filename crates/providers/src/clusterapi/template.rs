//! What a new node will look like, from a group's annotations and its infrastructure template.

use std::collections::BTreeMap;

use ebbtide_core::model::{Attribute, Device, DeviceSet, Resources, Taint, Template};
use serde::Deserialize;
use serde_json::Value;

use crate::machines::Object;
use crate::shared::{Blueprint, parse_taint};

const PREFIX: &str = "capacity.cluster-autoscaler.kubernetes.io/";
/// Cluster API copies a Machine's labels to its Node only from these domains, their subdomains, and [`ROLES`].
const SYNCED_DOMAINS: [&str; 2] = ["node-restriction.kubernetes.io", "node.cluster.x-k8s.io"];
const ROLES: &str = "node-role.kubernetes.io";

/// `None` unless both CPU and memory are known.
pub fn build(group: &Object, infrastructure: Option<&Object>, default_arch: &str) -> Result<Option<Template>, String> {
    let amounts = capacity(group, infrastructure)?;
    if amounts.cpu_millis == 0 || amounts.memory_bytes == 0 {
        return Ok(None);
    }
    let fact = |name: &str| infrastructure?.text(&format!("/status/nodeInfo/{name}"));
    let (arch, os) = (fact("architecture").unwrap_or(default_arch), fact("operatingSystem").unwrap_or("linux"));
    let mut template = Blueprint { arch, os, ..Blueprint::default() }.template();
    template.labels = template.labels.iter().filter(|(_, value)| !value.is_empty()).map(owned).collect();
    amounts.iter().for_each(|(name, amount)| template.capacity.set(name, amount));
    template.allocatable = template.capacity.clone();

    let synced = group.pairs("/spec/template/metadata/labels").filter(|(key, _)| is_synced(key));
    let declared = list(group, "labels", "KEY=VALUE", |item| item.split_once('='))?;
    synced.chain(declared).for_each(|(key, value)| template.labels.insert(key, value));

    template.taints = group.items("/spec/template/spec/taints").iter().flat_map(Taint::deserialize).collect();
    for taint in list(group, "taints", "KEY=VALUE:EFFECT", parse_taint)? {
        template.taints.retain(|other| (&other.key, other.effect) != (&taint.key, taint.effect));
        template.taints.push(taint);
    }
    let limits = list(group, "csi-driver", "DRIVER=LIMIT", |item| {
        item.split_once('=').and_then(|(driver, limit)| Some((driver.trim().into(), limit.trim().parse().ok()?)))
    })?;
    // As upstream, a limit of 0 is no limit.
    template.attach_limits.limits = limits.into_iter().filter(|(_, limit)| *limit > 0).collect();
    template.devices.extend(devices(group)?.map(Into::into));
    Ok(Some(template))
}

/// All that the annotations say of such a device is that it is a GPU.
fn devices(group: &Object) -> Result<Option<DeviceSet>, String> {
    let Some((driver, count)) = annotation(group, "dra-driver").zip(annotation(group, "gpu-count")) else {
        return Ok(None);
    };
    let count =
        count.parse::<u8>().map_err(|_| format!("{PREFIX}gpu-count is {count:?}, which is not a number of devices"))?;
    let gpu = Device { attributes: vec![("type".into(), Attribute::String("gpu".into()))], ..Device::default() };
    Ok((count > 0).then(|| DeviceSet::of_alike(driver, &gpu, count.into())))
}

fn capacity(group: &Object, infrastructure: Option<&Object>) -> Result<Resources, String> {
    let reported = infrastructure.and_then(|it| it.at("/status/capacity").as_object()).into_iter().flatten();
    let as_text = |amount: &Value| amount.as_str().map_or_else(|| amount.to_string(), String::from);
    let mut amounts: BTreeMap<&str, (String, String)> = reported
        .map(|(name, amount)| (name.as_str(), (as_text(amount), format!("its template's status.capacity.{name}"))))
        .collect();
    let plain = [("cpu", "cpu"), ("memory", "memory"), ("ephemeral-disk", "ephemeral-storage"), ("maxPods", "pods")];
    for (key, name) in plain.into_iter().chain(annotation(group, "gpu-type").map(|name| ("gpu-count", name))) {
        if let Some(amount) = annotation(group, key) {
            amounts.insert(name, (amount.into(), format!("{PREFIX}{key}")));
        }
    }
    amounts.into_iter().try_fold(Resources::default(), |mut sum, (name, (amount, source))| {
        sum.add(&Resources::parse([(name, amount)]).map_err(|error| format!("{source}: {error}"))?);
        Ok(sum)
    })
}

fn annotation<'a>(group: &'a Object, key: &str) -> Option<&'a str> {
    group.annotation(&format!("{PREFIX}{key}")).filter(|text| !text.is_empty())
}

fn list<'a, T>(group: &'a Object, key: &str, form: &str, parse: fn(&'a str) -> Option<T>) -> Result<Vec<T>, String> {
    let items = annotation(group, key).unwrap_or_default().split(',').map(str::trim).filter(|item| !item.is_empty());
    items.map(|item| parse(item).ok_or_else(|| format!("{PREFIX}{key} has {item:?}, which is not {form}"))).collect()
}

fn is_synced(key: &str) -> bool {
    let domain = key.split('/').next().unwrap_or(key);
    let is_under = |parent: &&str| domain.strip_suffix(parent).is_some_and(|sub| sub.is_empty() || sub.ends_with('.'));
    domain == ROLES || SYNCED_DOMAINS.iter().any(is_under)
}

fn owned<T: Clone>((key, value): (&T, &T)) -> (T, T) {
    (key.clone(), value.clone())
}
