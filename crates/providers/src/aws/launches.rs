//! Notices failed launches. A group does not list them, so its scaling activities must tell.

use std::collections::HashMap;
use std::sync::Mutex;

use ebbtide_core::model::{GroupId, LaunchError};
use jiff::Timestamp;
use serde::Deserialize;

use super::call::{Call, Service};
use super::client::Client;
use super::failure::Failure;
use super::group::Asg;
use crate::lock;

/// Upstream's code for a failed launch.
const CODE: &str = "placeholder-cannot-be-fulfilled";
/// How the descriptions of activities that launch nothing begin.
const NOT_LAUNCHES: [&str; 3] = ["Terminating", "Detaching", "Moving"];

#[derive(Debug, Default)]
pub struct Launches(Mutex<HashMap<GroupId, Watch>>);

#[derive(Clone, Debug)]
struct Watch {
    size: u32,
    listed_at: Timestamp,
    /// An earlier failure says nothing of the capacity that is missing now.
    since: Timestamp,
    /// A failure since then, which need not be looked for again.
    error: Option<LaunchError>,
}

impl Watch {
    fn restart(&mut self, since: Timestamp) {
        (self.since, self.error) = (self.since.max(since), None);
    }
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Activity {
    start_time: String,
    status_code: String,
    #[serde(default)]
    status_message: String,
    #[serde(default)]
    description: String,
}

impl Activity {
    fn began_before(&self, moment: Timestamp) -> bool {
        self.start_time.parse().ok().is_none_or(|start: Timestamp| start < moment)
    }

    fn is_failed_launch(&self) -> bool {
        matches!(self.status_code.as_str(), "Failed" | "Cancelled")
            && !NOT_LAUNCHES.iter().any(|verb| self.description.starts_with(verb))
            && !self.description.to_lowercase().contains("into warm pool")
    }

    /// Those that are under way are listed first, whatever their age.
    fn is_over(&self) -> bool {
        matches!(self.status_code.as_str(), "Failed" | "Cancelled" | "Successful")
    }
}

impl Launches {
    /// Takes in a listing that was asked for at that moment. AWS tries again and again, so a failure from before the
    /// first listing shows anew.
    pub fn note_listing<'a>(&self, groups: impl Iterator<Item = &'a Asg>, listed_at: Timestamp) {
        let mut watches = lock(&self.0);
        let mut known = std::mem::take(&mut *watches);
        for asg in groups {
            let size = asg.desired_capacity;
            let mut watch = known.remove(&asg.name).unwrap_or(Watch { size, listed_at, since: listed_at, error: None });
            if !asg.is_short() {
                watch.restart(listed_at);
            } else if size > watch.size {
                watch.restart(watch.listed_at);
            }
            watches.insert(asg.name.clone(), Watch { size, listed_at, ..watch });
        }
    }

    /// Notes that the group's size is about to be raised.
    pub fn note_increase(&self, group: &GroupId) {
        if let Some(watch) = lock(&self.0).get_mut(group) {
            watch.restart(Timestamp::now());
        }
    }

    /// Why the group is short, if a launch has failed since it was last raised or full.
    pub async fn error(&self, client: &Client, asg: &Asg) -> Result<Option<LaunchError>, Failure> {
        if let Some(why) = asg.launch_obstacle().filter(|_| asg.is_short()) {
            return Ok(Some(LaunchError { code: CODE.into(), message: why.into() }));
        }
        let watch = lock(&self.0).get(&asg.name).filter(|_| asg.is_short()).cloned();
        let since = match watch {
            Some(Watch { since, error: None, .. }) => since,
            known => return Ok(known.and_then(|watch| watch.error)),
        };
        let call = Call::new(Service::AutoScaling, "DescribeScalingActivities").with("AutoScalingGroupName", &asg.name);
        let activities = client.list_until(call, |it: &Activity| it.is_over() && it.began_before(since)).await;
        let activities = client.unless_denied(activities, "failed launches are noticed only by their timeout")?;
        let failed = activities.into_iter().flatten().find(|it| it.is_failed_launch() && !it.began_before(since));
        let mut watches = lock(&self.0);
        // The size may have been raised while the call was out.
        let Some(watch) = watches.get_mut(&asg.name).filter(|watch| watch.since == since) else { return Ok(None) };
        watch.error = failed.map(|activity| LaunchError { code: CODE.into(), message: activity.status_message });
        Ok(watch.error.clone())
    }
}
