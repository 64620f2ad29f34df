//! Notices an EKS update or an instance refresh that is replacing a group's instances.

use std::collections::{BTreeSet, HashMap};
use std::sync::Mutex;
use std::time::Duration;

use ebbtide_core::model::{GroupId, MachineId, Text};
use serde::Deserialize;
use tokio::time::Instant;

use super::call::{Call, Service};
use super::client::Client;
use super::eks::NodegroupRef;
use super::failure::Failure;
use super::group::Asg;
use super::promptly;
use crate::lock;

/// No call lists the rollouts of several groups, so a group at rest is asked only this often.
const RECHECK: Duration = Duration::from_secs(60);
/// Upstream's policy denies the read of refreshes, and each denial is a line in the account's audit log.
const DENIAL_MEMORY: Duration = Duration::from_secs(30 * 60);
/// The most readings of a group that go by before a read that failed is made again.
const LONGEST_REST: u32 = 6;
const REFRESH_ENDINGS: [&str; 5] = ["Successful", "Failed", "Cancelled", "RollbackFailed", "RollbackSuccessful"];

#[derive(Debug, Default)]
pub struct Rollouts {
    checks: Mutex<HashMap<GroupId, Check>>,
    refreshes_denied_at: Mutex<Option<Instant>>,
}

#[derive(Debug)]
struct Check {
    at: Instant,
    instances: BTreeSet<MachineId>,
    rollout: Option<Text>,
    outage: Option<Outage>,
}

/// Reads that have failed in a row.
#[derive(Debug)]
struct Outage {
    error: String,
    failures: u32,
    /// The readings of the group that have gone by since the last.
    rested: u32,
}

impl Check {
    fn unseen() -> Self {
        Self { at: Instant::now(), instances: BTreeSet::new(), rollout: None, outage: None }
    }

    /// Counts one reading of the group, which has these instances.
    fn is_due(&mut self, instances: &BTreeSet<MachineId>) -> bool {
        if let Some(Outage { failures, rested, .. }) = &mut self.outage {
            *rested = rested.saturating_add(1);
            return *rested >= 2u32.saturating_pow(*failures - 1).min(LONGEST_REST);
        }
        let is_current = self.instances == *instances && self.at.elapsed() < RECHECK;
        self.rollout.is_some() || !(is_current || instances.is_empty())
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Refresh {
    instance_refresh_id: String,
    status: String,
}

impl Rollouts {
    pub fn keep_only(&self, is_selected: impl Fn(&GroupId) -> bool) {
        lock(&self.checks).retain(|group, _| is_selected(group));
    }

    /// What the last read showed.
    pub fn known(&self, group: &GroupId) -> Option<Text> {
        lock(&self.checks).get(group)?.rollout.clone()
    }

    /// Why it is not known whether a rollout is under way, if the last read failed.
    pub fn doubt(&self, group: &GroupId) -> Option<Text> {
        Some(format!("a rollout may be under way: {}", lock(&self.checks).get(group)?.outage.as_ref()?.error).into())
    }

    /// Reads again if a rollout is under way, the instances have changed, or the last read is old or has failed.
    pub async fn check_if_due(&self, client: &Client, asg: &Asg) -> Result<(), Failure> {
        let instances = asg.instances().iter().map(|instance| instance.instance_id.clone()).collect();
        {
            let mut checks = lock(&self.checks);
            let check = checks.entry(asg.name.clone()).or_insert_with(Check::unseen);
            if !check.is_due(&instances) {
                return Ok(());
            }
            (check.at, check.instances) = (Instant::now(), instances);
        }
        let is_denied = lock(&self.refreshes_denied_at).is_some_and(|at| at.elapsed() < DENIAL_MEMORY);
        self.read(client, asg, !is_denied).await.map(drop)
    }

    /// Reads afresh.
    pub async fn check(&self, client: &Client, asg: &Asg) -> Result<Option<Text>, Failure> {
        self.read(client, asg, true).await
    }

    async fn read(&self, client: &Client, asg: &Asg, with_refreshes: bool) -> Result<Option<Text>, Failure> {
        let refresh = async { if with_refreshes { self.refresh(client, asg).await } else { Ok(None) } };
        let update = promptly("eks:DescribeNodegroup", update(client, asg));
        let found = match tokio::join!(update, promptly("autoscaling:DescribeInstanceRefreshes", refresh)) {
            (Ok(Some(rollout)), _) | (_, Ok(Some(rollout))) => Ok(Some(rollout)),
            (update, refresh) => update.and(refresh),
        };
        let mut checks = lock(&self.checks);
        let check = checks.entry(asg.name.clone()).or_insert_with(Check::unseen);
        let failures = check.outage.take().map_or(0, |outage| outage.failures).saturating_add(1);
        match &found {
            Ok(rollout) => check.rollout.clone_from(rollout),
            Err(failure) => check.outage = Some(Outage { error: failure.to_string(), failures, rested: 0 }),
        }
        found
    }

    async fn refresh(&self, client: &Client, asg: &Asg) -> Result<Option<Text>, Failure> {
        let call = Call::new(Service::AutoScaling, "DescribeInstanceRefreshes").with("AutoScalingGroupName", &asg.name);
        // A group runs one refresh at a time, and the newest is listed first.
        let refreshes = client.list_until(call, |_: &Refresh| true).await;
        let refreshes = client.unless_denied(refreshes, "removals do not wait for instance refreshes")?;
        *lock(&self.refreshes_denied_at) = refreshes.is_none().then(Instant::now);
        let running = refreshes.into_iter().flatten().find(|it| !REFRESH_ENDINGS.contains(&it.status.as_str()));
        Ok(running.map(|refresh| format!("instance refresh {}", refresh.instance_refresh_id).into()))
    }
}

async fn update(client: &Client, asg: &Asg) -> Result<Option<Text>, Failure> {
    let Some(reference) = NodegroupRef::of(asg) else { return Ok(None) };
    let is_updating = reference.fetch(client).await?.is_some_and(|nodegroup| nodegroup.is_updating());
    Ok(is_updating.then(|| format!("the update of EKS node group {}", reference.name).into()))
}
