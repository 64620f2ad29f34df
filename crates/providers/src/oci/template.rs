//! What a pool's next node will look like, and the pool's own options.

use std::collections::BTreeMap;
use std::sync::Mutex;

use ebbtide_core::model::{GroupDetails, GroupOptions, Taint, TaintEffect, Template, parse_units};
use ebbtide_core::protocol::CloudError;

use super::Oci;
use super::api::{ALL, Call};
use super::ocid::Ocid;
use super::pool::PoolKind;
use super::wire::{Hardware, InstanceConfiguration, Launch, Placement, Shape, Tags};
use crate::shared::{Blueprint, GPU, PLAIN_PRICE_KEY, declared_price, parse_taint, with_options};
use crate::{Answer, lock};

// A tag's key may hold no dot, so labels and taints go into values.
const LABELS_TAG: &str = "cluster-autoscaler/node-labels";
const TAINTS_TAG: &str = "cluster-autoscaler/node-taints";
const STORAGE_TAG: &str = "cluster-autoscaler/node-ephemeral-storage";
const OPTIONS_TAG_PREFIX: &str = "cluster-autoscaler/autoscaling-options/";
const FAULT_DOMAIN_LABEL: &str = "oci.oraclecloud.com/fault-domain";
const GIB: f64 = (1u64 << 30) as f64;

/// Neither an instance configuration nor a shape ever changes.
#[derive(Default)]
pub(super) struct Catalogue {
    launches: Mutex<BTreeMap<Ocid, Launch>>,
    shapes: tokio::sync::Mutex<BTreeMap<String, Hardware>>,
}

/// What a pool of either kind says of its machines.
struct Recipe {
    compartment: Ocid,
    cluster: Option<String>,
    launch: Answer<Launch>,
    placement: Option<Placement>,
    labels: Vec<(String, String)>,
    kubelet_args: String,
    max_pods: Option<u32>,
    tags: Tags,
}

impl Oci {
    pub(super) async fn details(&self, id: &Ocid, defaults: GroupOptions) -> Answer<GroupDetails> {
        let recipe = self.recipe(id).await?;
        let own = recipe.tags.freeform_tags.iter();
        let own = own.filter_map(|(key, value)| Some((key.strip_prefix(OPTIONS_TAG_PREFIX)?, value.as_str())));
        let options = with_options(defaults, own, |name, value| self.ignore(id, &format!("option {name}"), value));
        let template = match self.template(id, &recipe).await {
            // The options may be all that keeps the pool's nodes, so they are not lost with a template.
            Err(why) if matches!(why, CloudError::Refused(_)) || options != defaults => {
                self.warnings.once(&format!("{id} template"), &format!("pool {id} cannot grow from zero: {why}"));
                None
            }
            other => Some(other?),
        };
        let price = recipe.tags.freeform_tags.get(PLAIN_PRICE_KEY).map(String::as_str);
        let is_preemptible = recipe.launch.as_ref().is_ok_and(|launch| launch.preemptible_instance_config.is_some());
        Ok(GroupDetails {
            template,
            options: Some(options).filter(|own| *own != defaults),
            hourly_price: None,
            cluster: recipe.cluster.map(Into::into),
            declared_price: declared_price(&id.to_string(), price, &self.warnings),
            is_mixed: is_preemptible || recipe.placement.is_some_and(|it| it.preemptible_node_config.is_some()),
        })
    }

    async fn recipe(&self, id: &Ocid) -> Answer<Recipe> {
        if self.config.kind == PoolKind::Instance {
            let pool = self.instance_pool(id).await?.value;
            return Ok(Recipe {
                launch: self.launch(pool.instance_configuration_id).await,
                compartment: pool.compartment_id,
                placement: pool.placement_configurations.into_iter().next(),
                labels: Vec::new(),
                kubelet_args: String::new(),
                max_pods: None,
                cluster: None,
                tags: pool.tags,
            });
        }
        let mut pool = self.node_pool(id).await?.value;
        let labels = pool.initial_node_labels.into_iter();
        let network = pool.node_config_details.as_ref().and_then(|it| it.node_pool_pod_network_option_details.as_ref());
        Ok(Recipe {
            cluster: pool.cluster_id,
            max_pods: network.and_then(|network| network.max_pods_per_node),
            launch: Ok(Launch {
                shape: pool.node_shape,
                shape_config: pool.node_shape_config,
                preemptible_instance_config: None,
            }),
            compartment: pool.compartment_id,
            placement: pool.node_config_details.and_then(|config| config.placement_configs.into_iter().next()),
            labels: labels.filter_map(|label| Some((label.key?, label.value.unwrap_or_default()))).collect(),
            kubelet_args: pool.node_metadata.remove("kubelet-extra-args").unwrap_or_default(),
            tags: pool.tags,
        })
    }

    async fn launch(&self, configuration: Option<Ocid>) -> Answer<Launch> {
        let id = configuration.ok_or_else(|| lacks("instance configuration"))?;
        if let Some(launch) = lock(&self.catalogue.launches).get(&id) {
            return Ok(launch.clone());
        }
        let call = Call::compute("GetInstanceConfiguration", format!("/instanceConfigurations/{id}"));
        let details = self.api.get::<InstanceConfiguration>(call).await?.value.instance_details;
        let launch =
            details.and_then(|it| it.launch_details.or(it.options.into_iter().find_map(|it| it.launch_details)));
        let launch = launch.ok_or_else(|| lacks("launch details"))?;
        Ok(lock(&self.catalogue.launches).entry(id).or_insert(launch).clone())
    }

    /// What the pool asks for decides. The catalogue knows fixed shapes, and GPUs.
    async fn hardware(&self, shape: &str, asked: Hardware, compartment: &Ocid) -> Answer<Hardware> {
        let sets_cores = asked.ocpus.or(asked.vcpus).is_some();
        if sets_cores && !shape.contains("GPU") {
            return Ok(asked);
        }
        // Pools that ask together wait for one listing.
        let mut shapes = self.catalogue.shapes.lock().await;
        if !shapes.contains_key(shape) {
            let call = Call::compute("ListShapes", "/shapes").query("compartmentId", compartment);
            shapes.extend(self.api.list::<Shape>(call, ALL).await?.into_iter().map(|it| (it.shape, it.hardware)));
        }
        let listed = shapes.get(shape).ok_or_else(|| CloudError::Refused(format!("OCI lists no shape {shape:?}")))?;
        let cores = if sets_cores { &asked } else { listed };
        Ok(Hardware { memory_gib: asked.memory_gib.or(listed.memory_gib), gpus: listed.gpus, ..*cores })
    }

    async fn template(&self, id: &Ocid, recipe: &Recipe) -> Answer<Template> {
        let Launch { shape, shape_config, .. } = recipe.launch.clone()?;
        let shape = shape.ok_or_else(|| lacks("shape"))?;
        let placement = recipe.placement.as_ref().ok_or_else(|| lacks("availability domain"))?;
        let hardware = self.hardware(&shape, shape_config.unwrap_or_default(), &recipe.compartment).await?;
        let threads_per_ocpu = if shape.contains(".A1.") { 1.0 } else { 2.0 };
        let vcpus = hardware.vcpus.or(hardware.ocpus.map(|ocpus| ocpus * threads_per_ocpu));
        let vcpus = vcpus.ok_or_else(|| lacks("count of cores"))?;
        let domain = &placement.availability_domain;
        let mut template = Blueprint {
            instance_type: &shape,
            region: id.region(),
            // The part before the colon differs between tenancies.
            zone: domain.split_once(':').map_or(domain, |(_, zone)| zone),
            arch: if is_arm(&shape) { "arm64" } else { "amd64" },
            os: "linux",
            cpu_millis: (vcpus * 1000.0) as i64,
            memory_bytes: (hardware.memory_gib.unwrap_or(vcpus / threads_per_ocpu) * GIB) as i64,
            gpus: hardware.gpus.unwrap_or(0),
        }
        .template();
        if let Some(fault_domain) = placement.fault_domains.first() {
            template.labels.insert(FAULT_DOMAIN_LABEL, fault_domain.as_str());
        }
        self.customise(id, recipe, &mut template);
        if template.capacity.get(GPU) > 0 && !template.taints.iter().any(|taint| taint.key == GPU) {
            template.taints.push(Taint::new(GPU, "", TaintEffect::NoSchedule));
        }
        Ok(template)
    }

    /// Adds what the pool's owner has declared, in the kubelet's arguments or in tags.
    fn customise(&self, id: &Ocid, recipe: &Recipe, template: &mut Template) {
        let declared = |flag, tag| {
            let lists = flag_values(&recipe.kubelet_args, flag).into_iter().chain(recipe.tags.freeform(tag));
            lists.flat_map(|list| list.split(',')).map(str::trim).filter(|item| !item.is_empty())
        };
        for (key, value) in &recipe.labels {
            template.labels.insert(key, value.as_str());
        }
        for label in declared("node-labels", LABELS_TAG) {
            match label.split_once('=') {
                Some((key, value)) if !key.is_empty() => template.labels.insert(key, value),
                _ => self.ignore(id, "label", label),
            }
        }
        for text in declared("register-with-taints", TAINTS_TAG) {
            match parse_taint(text) {
                Some(taint) => template.taints.push(taint),
                None => self.ignore(id, "taint", text),
            }
        }
        let limit = |text: &str| text.parse::<u32>().inspect_err(|_| self.ignore(id, "--max-pods", text)).ok();
        let kubelets = flag_values(&recipe.kubelet_args, "max-pods").into_iter().filter_map(limit).next_back();
        if let Some(pods) = kubelets.or(recipe.max_pods) {
            (template.capacity.pods, template.allocatable.pods) = (pods.into(), pods.into());
        }
        if let Some(text) = recipe.tags.freeform(STORAGE_TAG) {
            match parse_units(&text.replace(' ', "")) {
                Ok(bytes) if bytes >= 0 => {
                    template.capacity.set("ephemeral-storage", bytes);
                    template.allocatable.set("ephemeral-storage", bytes);
                }
                _ => self.ignore(id, "ephemeral storage", text),
            }
        }
    }

    fn ignore(&self, pool: &Ocid, what: &str, value: &str) {
        let warning = format!("pool {pool}: its {what} {value:?} cannot be read, and is ignored");
        self.warnings.once(&warning, &warning);
    }
}

fn lacks(what: &str) -> CloudError {
    CloudError::Refused(format!("it has no {what}"))
}

/// Ampere's series are `A1`, `A2` and so on, but in a GPU shape `A10` names the card. Grace machines are `GB`.
fn is_arm(shape: &str) -> bool {
    let series = if shape.contains("GPU") { "GB" } else { "A" };
    shape.split('.').any(|part| part.strip_prefix(series).is_some_and(|number| number.parse::<u32>().is_ok()))
}

/// The values of `--NAME=VALUE` and `--NAME VALUE` in a command line.
fn flag_values<'a>(args: &'a str, name: &str) -> Vec<&'a str> {
    let (mut words, mut values) = (args.split_whitespace(), Vec::new());
    while let Some(word) = words.next() {
        match word.strip_prefix('-').and_then(|flag| flag.trim_start_matches('-').strip_prefix(name)) {
            Some("") => values.extend(words.next()),
            Some(rest) => values.extend(rest.strip_prefix('=')),
            None => {}
        }
    }
    values.into_iter().map(|value| value.trim_matches(['"', '\''])).collect()
}
