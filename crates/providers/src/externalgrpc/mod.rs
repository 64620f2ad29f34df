//! Upstream's `externalgrpc` protocol: the cloud is whatever answers at one address.

mod config;
mod convert;
mod link;
mod wire;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use async_trait::async_trait;
use ebbtide_core::model::{
    Capabilities, GroupDetails, GroupId, GroupList, GroupOptions, GroupReading, GroupSpec, MachineId, Template, Text,
};
use ebbtide_core::protocol::{CloudError, RemovalTarget, StepReport};
use tokio::sync::OnceCell;
use tonic::Code;

pub use self::config::ConfigError;
use self::link::{Failure, Link};
use crate::{Answer, Provider, ServerPort, Setup, SetupError, lock};

/// How Claudie words a write that it turned down before changing anything. It has no status code for that.
const CLAUDIE_REFUSALS: [&str; 4] =
    ["cluster has on going changes", "changes are currently ongoing", "in the build stage", "dirty write"];

pub(crate) fn connect(setup: &Setup) -> Result<Arc<dyn Provider>, SetupError> {
    let missing = "--cloud-config is missing: externalgrpc needs a YAML file with `address: \"HOST:PORT\"`";
    let path = setup.cloud_config.as_deref().ok_or(SetupError(missing.into()))?;
    Ok(Arc::new(ExternalGrpc::from_config(path).map_err(|error| SetupError(error.to_string()))?))
}

/// A client of one externalgrpc server.
pub struct ExternalGrpc {
    link: Link,
    gpu_label: OnceCell<Option<Text>>,
    /// What was wrong with the groups in the last listing, so that each fault is logged once.
    group_faults: Mutex<BTreeSet<String>>,
    /// Each group's last description, which stands in for a part that cannot be read.
    last_details: Mutex<BTreeMap<GroupId, GroupDetails>>,
}

impl ExternalGrpc {
    /// Reads a cloud-config file. It connects at the first call, and needs a Tokio runtime.
    pub fn from_config(path: &Path) -> Result<Self, ConfigError> {
        let config = config::read(path)?;
        tracing::info!(server = %config.address, deadline = ?config.deadline, "using externalgrpc");
        Ok(Self {
            link: Link::new(path, config),
            gpu_label: OnceCell::new(),
            group_faults: Mutex::default(),
            last_details: Mutex::default(),
        })
    }

    /// Asked until it is answered once. Until then, groups are listed without it.
    async fn gpu_label(&self) -> Option<Text> {
        let ask = || async {
            let reply: Option<wire::GpuLabel> = self.link.call_optional("GPULabel", ()).await?;
            Ok::<_, Failure>(reply.map(|reply| reply.label.into()).filter(|label: &Text| !label.is_empty()))
        };
        self.gpu_label.get_or_try_init(ask).await.ok()?.clone()
    }

    fn valid_groups(&self, listed: Vec<wire::NodeGroup>) -> Vec<GroupSpec> {
        let (mut groups, mut faults) = (Vec::new(), BTreeSet::new());
        for group in listed {
            match convert::group(group) {
                Ok(group) => groups.push(group),
                Err(fault) => drop(faults.insert(fault.to_string())),
            }
        }
        let mut known = lock(&self.group_faults);
        for fault in faults.difference(&known) {
            tracing::warn!(fault, "a group is left alone until the server describes it properly");
        }
        *known = faults;
        groups
    }

    async fn template(&self, group: &GroupId) -> Answer<Option<Template>> {
        let reply: Option<wire::TemplateNodeInfo> =
            self.link.call_optional("NodeGroupTemplateNodeInfo", convert::id(group)).await?;
        reply.and_then(|reply| reply.node_bytes.or(reply.node_info)).map(convert::template).transpose()
    }

    async fn options(&self, group: &GroupId, defaults: GroupOptions) -> Answer<Option<GroupOptions>> {
        let asked = wire::OptionsRequest { id: group.to_string(), defaults: Some(convert::wire_options(defaults)) };
        let reply: Option<wire::OptionsResponse> = self.link.call_optional("NodeGroupGetOptions", asked).await?;
        reply.and_then(|reply| reply.options).map(|own| convert::options(own, defaults)).transpose()
    }

    /// A price that cannot be read does not fail the description. The last one stands.
    async fn hourly_price(&self, group: &GroupId, template: &Template) -> Result<Option<f64>, ()> {
        let request = convert::price_request(group, template, SystemTime::now());
        let reply = self.link.call_optional::<_, wire::Price>("PricingNodePrice", request).await;
        let reply = reply.map_err(|failure| tracing::warn!(%group, %failure, "the group's price cannot be read"))?;
        Ok(reply.map(|reply| reply.price).filter(|price| price.is_finite() && *price >= 0.0))
    }

    async fn write(&self, method: &'static str, request: impl prost::Message + 'static) -> Answer<()> {
        self.link.call(method, request).await.map_err(|failure| {
            let is_refusal = matches!(failure.status.code(), Code::Internal | Code::Unknown)
                && CLAUDIE_REFUSALS.iter().any(|text| failure.status.message().contains(text));
            if is_refusal { CloudError::Busy(failure.to_string()) } else { failure.into() }
        })
    }
}

#[async_trait]
impl Provider for ExternalGrpc {
    fn capabilities(&self) -> Capabilities {
        // The protocol promises little, but it does forbid DecreaseTargetSize to delete a node.
        // Old releases of Claudie look the Node up by substring, and nothing tells them from other servers.
        Capabilities { cancels_safely: true, leaves_no_marks: true, may_confuse_names: true, ..Capabilities::default() }
    }

    fn call_deadline(&self) -> Duration {
        self.link.deadline()
    }

    fn server_port(&self) -> Option<ServerPort> {
        self.link.port()
    }

    fn machine_id(&self, provider_id: &str) -> Option<MachineId> {
        (!provider_id.is_empty()).then(|| provider_id.into())
    }

    async fn list_groups(&self) -> Answer<GroupList> {
        // This call concerns no one group, so its failure may well be the connection's.
        self.link.call::<_, ()>("Refresh", ()).await.inspect_err(|_| self.link.reconnect())?;
        let (listed, gpu_label) =
            tokio::join!(self.link.call::<_, wire::NodeGroups>("NodeGroups", ()), self.gpu_label());
        Ok(GroupList { groups: self.valid_groups(listed?.node_groups), gpu_label })
    }

    async fn read_group(&self, group: &GroupId) -> Answer<GroupReading> {
        // The size comes first. Were a delete to land between the two calls, the other order would show a lower size
        // beside a machine that still runs, which reads as if another machine had taken the decrement.
        let size: wire::TargetSize = self.link.call("NodeGroupTargetSize", convert::id(group)).await?;
        let members: wire::Instances = self.link.call("NodeGroupNodes", convert::id(group)).await?;
        convert::reading(size, members)
    }

    async fn describe_group(&self, group: &GroupId, defaults: GroupOptions, with_price: bool) -> Answer<GroupDetails> {
        let (template, options) = tokio::join!(self.template(group), self.options(group, defaults));
        let last = lock(&self.last_details).get(group).cloned().unwrap_or_default();
        // The protocol says that an error here means the defaults. Options that were read before are safer than those.
        let options = options.unwrap_or_else(|error| {
            tracing::warn!(%group, %error, "the group keeps its last options, or the flags' values");
            last.options
        });
        let template = match template {
            // The group's own options may be all that keeps its nodes, so they must not be lost with the template.
            Err(error) if options != last.options => {
                tracing::warn!(%group, %error, "the group's template cannot be read");
                last.template
            }
            other => other?,
        };
        let hourly_price = match &template {
            Some(template) if with_price => self.hourly_price(group, template).await.unwrap_or(last.hourly_price),
            _ => None,
        };
        let details = GroupDetails { template, options, hourly_price, ..GroupDetails::default() };
        lock(&self.last_details).insert(group.clone(), details.clone());
        Ok(details)
    }

    async fn resize(&self, group: &GroupId, from: u32, to: u32) -> Answer<()> {
        let delta = i32::try_from(i64::from(to) - i64::from(from))
            .map_err(|_| CloudError::Refused(format!("a change from {from} to {to} does not fit the protocol")))?;
        let method = match delta {
            0 => return Ok(()),
            1.. => "NodeGroupIncreaseSize",
            _ => "NodeGroupDecreaseTargetSize",
        };
        self.write(method, wire::Resize { delta, id: group.to_string() }).await
    }

    async fn commit(&self, target: &RemovalTarget) -> Answer<StepReport> {
        let request = wire::DeleteNodes { nodes: vec![convert::doomed_node(target)], id: target.group.to_string() };
        self.write("NodeGroupDeleteNodes", request).await.map(|()| StepReport::default())
    }
}
