//! Gardener: each group is a MachineDeployment of machine-controller-manager.

mod config;
mod order;
mod states;
mod template;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use ebbtide_core::model::{
    GroupDetails, GroupId, GroupOptions, GroupReading, GroupSpec, MachineId, RemovalId, Template, Text,
};
use ebbtide_core::protocol::{CloudError, RemovalTarget};
use tokio::sync::OnceCell;

use self::template::{NODE_LABELS, POOL_LABEL};
use crate::machines::{Claim, Client, Dialect, Family, Kind, Machines, Member, Object, Origin, Ownership, Place, Roll};
use crate::shared::Warnings;
use crate::shared::{PRICE_KEY, declared_price};
use crate::{Answer, Provider, Setup, SetupError, lock};

const API_VERSION: &str = "machine.sapcloud.io/v1alpha1";
const MANAGER: &str = "machine-controller-manager";

pub(crate) fn connect(setup: &Setup) -> Result<Arc<dyn Provider>, SetupError> {
    let namespace = config::namespace(setup)?;
    let groups = config::groups(setup, &namespace)?;
    let (control, ownership) = (config::control_cluster(setup)?, Ownership::new(config::target_cluster(setup)?));
    let (scan, warnings) = Default::default();
    Ok(Machines::provider(control, Gardener { namespace, groups, ownership, scan, warnings }, setup))
}

struct Gardener {
    namespace: String,
    groups: Vec<GroupSpec>,
    ownership: Ownership,
    scan: Mutex<Arc<Scan>>,
    warnings: Warnings,
}

/// What groups are described from. Each list is read when the first group needs it, and then serves the others.
#[derive(Default)]
struct Scan {
    deployments: BTreeMap<GroupId, Object>,
    classes: OnceCell<Answer<Vec<Object>>>,
    nodes: OnceCell<Vec<Object>>,
}

fn kind(plural: &str) -> Kind {
    Kind::new(API_VERSION, plural)
}

fn pool_of(deployment: &Object) -> Option<&str> {
    deployment.at(NODE_LABELS)[POOL_LABEL].as_str()
}

impl Gardener {
    async fn list(&self, client: &Client, plural: &str) -> Answer<Vec<Object>> {
        client.list(&kind(plural), Some(&self.namespace)).await
    }

    fn not_found(&self, group: &GroupId) -> CloudError {
        CloudError::Refused(format!("there is no MachineDeployment {group} in {}", self.namespace))
    }

    /// Says so if the controller is known to be down. Its Deployment may have another name, or be hidden from us.
    async fn outage(&self, client: &Client) -> Answer<Option<String>> {
        let unknown = match client.find(&Kind::new("apps/v1", "deployments"), &self.namespace, MANAGER).await {
            Ok(Some(deployment)) => {
                let is_down = deployment.at("/status/availableReplicas").as_u64().unwrap_or(0) == 0;
                return Ok(is_down.then(|| format!("Deployment {MANAGER} has no available replica")));
            }
            Ok(None) => format!("there is none in {}", self.namespace),
            Err(CloudError::Refused(error)) => error,
            Err(error) => return Err(error),
        };
        self.warnings.once(MANAGER, &format!("scaling goes on without a look at Deployment {MANAGER}: {unknown}"));
        Ok(None)
    }

    /// Fails if the Machines' Nodes are in another cluster than the one that we watch.
    async fn check_target(&self, machines: &[Object]) -> Answer<()> {
        let id = |object: &Object| object.text("/spec/providerID").and_then(states::machine_id);
        let joined = machines.iter().filter(|machine| states::has_node(machine)).count();
        let roll = Roll { is_selected: true, machines: machines.iter().filter_map(id).collect(), joined };
        let rolls = [(self.namespace.clone(), roll)].into();
        if self.ownership.ours(&rolls, |node| Origin { machine: id(node), cluster: None }).await?.is_empty() {
            let advice = "--kubeconfig or TARGET_KUBECONFIG must lead to their shoot";
            return Err(CloudError::Refused(format!("the Machines of {} have no Node here: {advice}", self.namespace)));
        }
        Ok(())
    }

    async fn template(&self, client: &Client, scan: &Scan, deployment: &Object) -> Answer<Option<Template>> {
        let classes = scan.classes.get_or_init(|| self.list(client, "machineclasses")).await;
        let name = deployment.text("/spec/template/spec/class/name").unwrap_or_default();
        let class = match classes {
            Ok(classes) => classes.iter().find(|class| class.name() == name).ok_or("it does not exist".into()),
            Err(CloudError::Refused(error)) => Err(error.clone()),
            Err(error) => return Err(error.clone()),
        };
        let mut template = match class.and_then(|class| template::template(deployment, class)) {
            Ok(template) => template,
            Err(problem) => {
                let message = format!("{} has no template from MachineClass {name:?}: {problem}", deployment.name());
                self.warnings.once(&message, &message);
                return Ok(None);
            }
        };
        if deployment.replicas() == Ok(0) {
            template::borrow_allocatable(&mut template, scan.nodes.get_or_init(|| self.models(scan)).await);
        }
        Ok(Some(template))
    }

    /// The Nodes of the pools that are empty in one zone and not in another.
    async fn models(&self, scan: &Scan) -> Vec<Object> {
        let pools = |is_empty: bool| -> BTreeSet<&str> {
            scan.deployments.values().filter(|it| (it.replicas() == Ok(0)) == is_empty).filter_map(pool_of).collect()
        };
        let is_label_value = |pool: &&str| pool.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
        let wanted: Vec<&str> = (&pools(true) & &pools(false)).into_iter().filter(is_label_value).collect();
        if wanted.is_empty() {
            return Vec::new();
        }
        let labels = format!("{POOL_LABEL} in ({})", wanted.join(","));
        self.ownership.served().select(&Kind::new("v1", "nodes"), None, &labels).await.unwrap_or_else(|error| {
            self.warnings.once("nodes", &format!("empty groups are sized by their MachineClasses alone: {error}"));
            Vec::new()
        })
    }
}

#[async_trait]
impl Dialect for Gardener {
    const MAY_DELETE: bool = true;
    const GPU_LABEL: &'static str = "gardener.cloud/accelerator";

    fn machine_id(&self, provider_id: &str) -> Option<MachineId> {
        states::machine_id(provider_id)
    }

    async fn survey(&self, client: &Client) -> Answer<Vec<(GroupSpec, Answer<GroupReading>)>> {
        // Sizes come first, so that a decrement never shows before the Machines that it concerns.
        let deployments = self.list(client, "machinedeployments").await?;
        // A failed scan stops the timers, so no machine is given up for a delay that is the controller's.
        if let Some(outage) = self.outage(client).await? {
            return Err(CloudError::Busy(outage));
        }
        let (sets, machines) = (self.list(client, "machinesets").await?, self.list(client, "machines").await?);
        self.check_target(&machines).await?;
        let families = Family::gather(deployments, sets, machines).into_iter();
        let families: BTreeMap<GroupId, Family> = families.map(|it| (it.group.name().into(), it)).collect();
        let read = |id: &GroupId| families.get(id).ok_or_else(|| self.not_found(id))?.reading(self);
        let readings = self.groups.iter().map(|spec| (spec.clone(), read(&spec.id))).collect();
        let deployments = families.into_iter().map(|(id, family)| (id, family.group)).collect();
        *lock(&self.scan) = Arc::new(Scan { deployments, ..Scan::default() });
        Ok(readings)
    }

    async fn describe(&self, client: &Client, group: &GroupId, defaults: GroupOptions) -> Answer<GroupDetails> {
        let scan = lock(&self.scan).clone();
        let deployment = scan.deployments.get(group).ok_or_else(|| self.not_found(group))?;
        let options = template::options(deployment, defaults, |key, value| {
            let message = format!("MachineDeployment {group}: {key}={value:?} cannot be read, and is ignored");
            self.warnings.once(&message, &message);
        });
        let template = self.template(client, &scan, deployment).await?;
        let declared_price = declared_price(group.as_str(), deployment.annotation(PRICE_KEY), &self.warnings);
        Ok(GroupDetails { template, options: Some(options), declared_price, ..GroupDetails::default() })
    }

    async fn locate(&self, _client: &Client, group: &GroupId) -> Answer<Place> {
        Ok(Place {
            namespace: self.namespace.clone(),
            name: group.to_string(),
            group: kind("machinedeployments"),
            sets: Some(kind("machinesets")),
            machines: kind("machines"),
        })
    }

    fn member(&self, family: &Family, machine: &Object) -> Member {
        states::member(family, machine)
    }

    fn rollout(&self, family: &Family) -> Option<Text> {
        states::rollout(family)
    }

    fn growth_obstacle(&self, group: &Object) -> Option<String> {
        let is_frozen = group.label("freeze") == Some("True");
        is_frozen.then(|| format!("{MANAGER} has frozen it")).or_else(|| states::rejected_credentials(group))
    }

    async fn obstacle(
        &self,
        client: &Client,
        _family: &Family,
        victim: &Object,
        target: &RemovalTarget,
    ) -> Answer<Option<String>> {
        if target.node.is_none() && states::has_node(victim) {
            return Ok(Some(format!("Machine {} has a Node, which may be in another cluster", victim.name())));
        }
        self.outage(client).await
    }

    fn mark(&self, _removal: &RemovalId) -> (String, String) {
        (order::PRIORITY.into(), order::OUR_PRIORITY.to_string())
    }

    fn claim(&self, family: &Family, sibling: &Object) -> Claim {
        order::claim(family, sibling)
    }

    fn clear(&self, sibling: &mut Object) {
        order::clear(sibling);
    }
}
