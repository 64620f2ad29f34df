//! AWS for a single pass, which selects no groups: ours is any instance of the region that a Node names.

mod census;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use ebbtide_core::model::{
    Capabilities, GroupDetails, GroupId, GroupList, GroupOptions, GroupReading, GroupSpec, MachineId,
};
use ebbtide_core::protocol::{CloudError, RemovalTarget, StepReport};
use tokio::sync::watch;

use self::census::{Census, Entry};
use super::endpoints::is_region;
use super::removal::{self, Reach};
use super::{Aws, missing, parse_provider_id, template};
use crate::{Answer, Pass, Provider, Setup, SetupError, lock};

/// Stands for the instances that are in no Auto Scaling group. No real group's name may have a colon.
pub const UNGROUPED: &str = ":ungrouped";
/// Shorter than the deadline of a read, so that the error says what was waited for.
const NODES_PATIENCE: Duration = Duration::from_secs(30);

pub fn connect(setup: &Setup, Pass { region, tag }: &Pass) -> Result<Arc<dyn Provider>, SetupError> {
    if !setup.nodes.is_empty() || !setup.discovery.is_empty() {
        let problem =
            "on AWS, reap node finds the groups from the Nodes: remove --nodes and --node-group-auto-discovery";
        return Err(SetupError(problem.into()));
    }
    if !is_region(region) {
        return Err(SetupError(format!("--region: {region:?} is not a region, such as us-east-1")));
    }
    let env = setup.env.all().clone().into_iter().chain([("AWS_REGION".into(), region.clone())]).collect();
    Ok(Arc::new(AwsPass {
        aws: Aws::new(&Setup { env, ..setup.clone() }, Default::default(), Reach::Region)?,
        region: region.clone(),
        named: watch::Sender::new(None),
        census: Census::new(tag.clone()).into(),
        entries: Mutex::default(),
    }))
}

struct AwsPass {
    aws: Aws,
    region: String,
    /// The instances that Nodes name, once the Nodes have been listed.
    named: watch::Sender<Option<Arc<BTreeSet<MachineId>>>>,
    census: tokio::sync::Mutex<Census>,
    /// What the last listing showed of each group.
    entries: Mutex<BTreeMap<GroupId, Entry>>,
}

impl AwsPass {
    async fn named(&self) -> Answer<Arc<BTreeSet<MachineId>>> {
        let mut named = self.named.subscribe();
        let _ = tokio::time::timeout(NODES_PATIENCE, named.wait_for(Option::is_some)).await.map(drop);
        self.named.borrow().clone().ok_or_else(|| CloudError::Busy("the Nodes have not been listed yet".into()))
    }

    fn refuse_resize_of(&self, group: &GroupId) -> Answer<()> {
        match lock(&self.entries).get(group).is_some_and(|entry| entry.is_fixed) {
            true => Err(CloudError::Refused(format!("the size of group {group} is not a count that can be set"))),
            false => Ok(()),
        }
    }
}

/// A zone's name is its region's, and then a letter or a dash. Old provider ids name no zone.
fn lies_in(zone: &str, region: &str) -> bool {
    zone.is_empty() || zone.strip_prefix(region).is_some_and(|rest| !rest.starts_with(|c: char| c.is_ascii_digit()))
}

#[async_trait]
impl Provider for AwsPass {
    fn capabilities(&self) -> Capabilities {
        self.aws.capabilities()
    }

    fn call_deadline(&self) -> Duration {
        self.aws.call_deadline()
    }

    fn machine_id(&self, provider_id: &str) -> Option<MachineId> {
        parse_provider_id(provider_id).filter(|(zone, _)| lies_in(zone, &self.region)).map(|(_, machine)| machine)
    }

    fn note_named(&self, machines: BTreeSet<MachineId>) {
        self.named.send_replace(Some(Arc::new(machines)));
    }

    async fn list_groups(&self) -> Answer<GroupList> {
        let (named, mut census) = (self.named().await?, self.census.lock().await);
        let asked_at = jiff::Timestamp::now();
        let found = census.take(&self.aws.client, &named).await?;
        let entries = census.entries(&found, &named);
        let spec = |(id, entry): (&GroupId, &Entry)| GroupSpec { id: id.clone(), min: entry.min, max: entry.max };
        let groups = entries.iter().map(spec).collect();
        self.aws.take_listing(found, asked_at);
        *lock(&self.entries) = entries;
        Ok(GroupList { groups, gpu_label: Some(super::GPU_LABEL.into()) })
    }

    async fn read_group(&self, group: &GroupId) -> Answer<GroupReading> {
        let reading = lock(&self.entries).get(group).ok_or_else(missing)?.reading.clone()?;
        Ok(match self.aws.listing().get(group) {
            Some(asg) => self.aws.with_signals(asg, reading).await,
            None => reading,
        })
    }

    /// A pass buys nothing, so it needs no template.
    async fn describe_group(&self, group: &GroupId, defaults: GroupOptions, _with_price: bool) -> Answer<GroupDetails> {
        let listing = self.aws.listing();
        let options = listing.get(group).and_then(|asg| template::options(asg, defaults, &self.aws.client.warnings));
        Ok(GroupDetails { options, ..GroupDetails::default() })
    }

    async fn resize(&self, group: &GroupId, from: u32, to: u32) -> Answer<()> {
        self.refuse_resize_of(group)?;
        self.aws.resize(group, from, to).await
    }

    async fn prepare(&self, target: &RemovalTarget) -> Answer<StepReport> {
        self.aws.prepare(target).await
    }

    async fn commit(&self, target: &RemovalTarget) -> Answer<StepReport> {
        if target.group.as_str() == UNGROUPED { self.destroy(target).await } else { self.aws.commit(target).await }
    }

    /// A group may go on listing an instance that EC2 shows as terminated, so the census has the last word on members.
    async fn observe(&self, target: &RemovalTarget) -> Answer<StepReport> {
        let lists_it = |entry: &Entry| entry.reading.as_ref().is_ok_and(|it| it.members.contains_key(&target.machine));
        let is_listed = lock(&self.entries).get(&target.group).is_some_and(lists_it);
        match is_listed {
            true if target.group.as_str() == UNGROUPED => Ok(StepReport::default()),
            true => self.aws.observe(target).await,
            false => removal::observe(&self.aws.client, None, target, Reach::Region).await,
        }
    }

    async fn destroy(&self, target: &RemovalTarget) -> Answer<StepReport> {
        self.aws.destroy(target).await
    }
}
