//! A group's template and options. Instance templates and machine types never change, so each is read once.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use ebbtide_core::model::{GroupDetails, GroupOptions, Template};
use ebbtide_core::protocol::CloudError;

use super::kube_env::KubeEnv;
use super::names::{Mig, Zone, leaf, template_path};
use super::wire::{MachineType, Manager, Properties};
use super::{Gce, template};
use crate::shared::{PLAIN_PRICE_KEY, declared_price, with_options};
use crate::{Answer, lock};

const KUBE_ENV: &str = "kube-env";
const CLUSTER_NAME: &str = "cluster-name";

#[derive(Default)]
pub struct Designs {
    /// Each group's template, with its path.
    templates: Mutex<BTreeMap<Mig, (String, Arc<Properties>)>>,
    machine_types: Mutex<BTreeMap<String, MachineType>>,
}

impl Gce {
    pub(super) async fn describe(&self, mig: &Mig, defaults: GroupOptions) -> Answer<GroupDetails> {
        let manager = self.catalog.manager(mig).await?;
        let properties = self.properties(mig, &manager).await?;
        let metadata = |key: &str| {
            let in_template = properties.metadata.items.iter().find(|item| item.key == key).map(|item| &item.value);
            manager.all_instances_config.properties.metadata.get(key).or(in_template).map(String::as_str)
        };
        let (yaml, cluster) = (metadata(KUBE_ENV), metadata(CLUSTER_NAME).map(Into::into));
        let warn = |topic: &str, text: &str| {
            self.warnings.once(&format!("{} {topic}", mig.path()), &format!("group {}: {text}", mig.name()));
        };
        if yaml.is_none() {
            warn(KUBE_ENV, "its template has no kube-env, so its labels and taints are unknown until it has a node");
        }
        let env = yaml.map(KubeEnv::parse).transpose().map_err(CloudError::Unknown)?.unwrap_or_default();

        let own = env.pairs("autoscaling_options");
        let reject = |name: &str, value: &str| {
            warn(name, &format!("its option {name:?} = {value:?} is not valid, and is ignored"))
        };
        let options = (!own.is_empty()).then(|| with_options(defaults, own, reject));
        let template = if manager.instance_flexibility_policy.instance_selections.is_empty() {
            self.template(&mig.zone, &properties, &env).await.map(Some)
        } else {
            warn("flexibility", "it chooses among machine types, so it grows only once it has had a node to copy");
            Ok(None)
        };
        env.flaws().iter().for_each(|flaw| warn(flaw, flaw));
        let template = match template {
            // Its options or its cluster may be all that keeps its machines, so they must not be lost with the template.
            Err(error) if options.is_some() || cluster.is_some() => {
                warn("template", &format!("its template cannot be read: {error}"));
                None
            }
            template => template?,
        };
        let declared_price = declared_price(mig.name(), metadata(PLAIN_PRICE_KEY), &self.warnings);
        let is_spot = properties.scheduling.preemptible || properties.scheduling.provisioning_model == "SPOT";
        let is_mixed = is_spot || !manager.instance_flexibility_policy.instance_selections.is_empty();
        Ok(GroupDetails { template, options, hourly_price: None, declared_price, is_mixed, cluster })
    }

    async fn properties(&self, mig: &Mig, manager: &Manager) -> Answer<Arc<Properties>> {
        // During a canary, the version with no share of its own gets all the other VMs.
        let main = manager
            .versions
            .iter()
            .find(|it| it.target_size.as_ref().is_none_or(|it| it.fixed.or(it.percent).is_none()));
        let url = main.map_or(&manager.instance_template, |version| &version.instance_template);
        let path =
            template_path(url).ok_or_else(|| CloudError::Unknown(format!("{url:?} names no instance template")))?;
        let known = lock(&self.designs.templates).get(mig).filter(|(known, _)| *known == path).cloned();
        if let Some((_, properties)) = known {
            return Ok(properties);
        }
        let mut properties = self.api.template(&path).await?.properties;
        properties.metadata.items.retain(|item| [KUBE_ENV, CLUSTER_NAME, PLAIN_PRICE_KEY].contains(&item.key.as_str()));
        let properties = Arc::new(properties);
        lock(&self.designs.templates).insert(mig.clone(), (path, properties.clone()));
        Ok(properties)
    }

    async fn template(&self, zone: &Zone, properties: &Properties, env: &KubeEnv) -> Answer<Template> {
        let name = leaf(&properties.machine_type);
        let known = template::custom_type(name).or_else(|| lock(&self.designs.machine_types).get(name).cloned());
        let machine = match known {
            Some(machine) => machine,
            None => {
                let machine = self.api.machine_type(zone, name).await?;
                lock(&self.designs.machine_types).insert(name.into(), machine.clone());
                machine
            }
        };
        template::build(zone, properties, &machine, env).map_err(CloudError::Unknown)
    }
}
