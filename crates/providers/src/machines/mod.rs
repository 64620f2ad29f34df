//! Platforms whose groups and machines are Kubernetes objects, and whose controller carries a removal out.
//!
//! [`Machines`] is the provider for all of them. A [`Dialect`] supplies what differs.

mod checks;
mod client;
mod dialect;
mod evidence;
mod family;
mod object;
mod ownership;
mod record;
mod removal;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use ebbtide_core::model::{Capabilities, GroupDetails, GroupId, GroupList, GroupOptions, GroupReading, MachineId};
use ebbtide_core::protocol::{CloudError, RemovalTarget, StepReport};

pub use self::client::Client;
pub(crate) use self::client::served_cluster;
pub use self::dialect::{Claim, Dialect, Member, Place};
pub use self::family::Family;
use self::family::missing;
pub use self::object::{Kind, Object};
pub use self::ownership::{Origin, Ownership, Roll};
use self::removal::Removal;
use crate::{Answer, Provider, Setup, lock};

/// The longest that the calls of one step may take together.
const CALLS_DEADLINE: Duration = Duration::from_secs(10);

pub struct Machines<D> {
    dialect: D,
    reads: Client,
    writes: Client,
    mark_delay: Duration,
    /// From the last survey.
    readings: Mutex<BTreeMap<GroupId, Answer<GroupReading>>>,
}

impl<D: Dialect> Machines<D> {
    pub fn provider(client: Client, dialect: D, setup: &Setup) -> Arc<dyn Provider> {
        let (writes, mark_delay) = (client.urgent(), setup.mark_delay);
        Arc::new(Self { dialect, reads: client, writes, mark_delay, readings: Mutex::default() })
    }

    async fn removal<'a>(&'a self, client: &'a Client, target: &'a RemovalTarget) -> Answer<Removal<'a, D>> {
        let place = self.dialect.locate(client, &target.group).await.map_err(not_sent)?;
        Ok(Removal { client, dialect: &self.dialect, place, target })
    }
}

#[async_trait]
impl<D: Dialect> Provider for Machines<D> {
    fn capabilities(&self) -> Capabilities {
        Capabilities {
            lists_states: true,
            repeat_is_safe: true,
            lists_all: true,
            can_replace: D::MAY_DELETE,
            ..Capabilities::default()
        }
    }

    fn call_deadline(&self) -> Duration {
        CALLS_DEADLINE.saturating_add(self.mark_delay)
    }

    fn machine_id(&self, provider_id: &str) -> Option<MachineId> {
        self.dialect.machine_id(provider_id)
    }

    async fn list_groups(&self) -> Answer<GroupList> {
        let survey = self.dialect.survey(&self.reads).await?;
        let groups = survey.iter().map(|(spec, _)| spec.clone()).collect();
        *lock(&self.readings) = survey.into_iter().map(|(spec, reading)| (spec.id, reading)).collect();
        Ok(GroupList { groups, gpu_label: Some(D::GPU_LABEL.into()) })
    }

    async fn read_group(&self, group: &GroupId) -> Answer<GroupReading> {
        let reading = lock(&self.readings).get(group).cloned();
        reading.unwrap_or_else(|| Err(CloudError::Refused(format!("{group} is not selected"))))
    }

    async fn describe_group(&self, group: &GroupId, defaults: GroupOptions, _with_price: bool) -> Answer<GroupDetails> {
        self.dialect.describe(&self.reads, group, defaults).await
    }

    async fn resize(&self, group: &GroupId, from: u32, to: u32) -> Answer<()> {
        let place = self.dialect.locate(&self.writes, group).await.map_err(not_sent)?;
        let found = self.writes.find(&place.group, &place.namespace, &place.name).await.map_err(not_sent)?;
        let mut group = found.ok_or_else(|| missing(&place))?;
        let size = group.replicas()?;
        if size != from {
            return Err(CloudError::Busy(format!("its size has changed from {from} to {size}")));
        } else if to < from {
            let family = Family::read(&self.writes, &place, group.clone()).await.map_err(not_sent)?;
            if !family.is_empty() {
                return Err(CloudError::Refused("a lower size would let the controller choose a Machine".into()));
            }
        } else if let Some(why) = self.dialect.growth_obstacle(&group) {
            return Err(CloudError::Refused(why));
        }
        group.set_replicas(to);
        self.writes.update(&group).await
    }

    async fn prepare(&self, target: &RemovalTarget) -> Answer<StepReport> {
        self.removal(&self.writes, target).await?.prepare(self.mark_delay).await
    }

    async fn commit(&self, target: &RemovalTarget) -> Answer<StepReport> {
        self.removal(&self.writes, target).await?.commit().await.map(|()| StepReport::default())
    }

    async fn observe(&self, target: &RemovalTarget) -> Answer<StepReport> {
        self.removal(&self.reads, target).await?.observe().await
    }

    async fn finish(&self, target: &RemovalTarget) -> Answer<StepReport> {
        self.removal(&self.writes, target).await?.finish().await.map(|()| StepReport::default())
    }

    async fn undo(&self, target: &RemovalTarget) -> Answer<StepReport> {
        self.removal(&self.writes, target).await?.undo().await.map(|()| StepReport::default())
    }
}

/// The failure of a read that a write was waiting for.
fn not_sent(error: CloudError) -> CloudError {
    CloudError::Busy(format!("not sent: {error}"))
}
