//! Which Auto Scaling groups are ours, and their bounds.

use std::collections::BTreeMap;

use ebbtide_core::model::{GroupId, GroupSpec};

use super::call::{Call, Service};
use super::client::Client;
use super::failure::Failure;
use super::group::Asg;
use crate::shared::static_groups;
use crate::{Setup, SetupError};

/// The most names that one call may give.
pub const NAMES_PER_CALL: usize = 50;

#[derive(Debug, Default)]
pub struct Selection {
    named: Vec<GroupSpec>,
    /// Tags that a discovered group must all have, with their values where those matter.
    tags: BTreeMap<String, Option<String>>,
}

impl Selection {
    pub fn new(setup: &Setup) -> Result<Self, SetupError> {
        let named = static_groups(setup, |name| Ok(name.to_owned()))?;
        let mut tags = BTreeMap::new();
        for text in &setup.discovery {
            let bad = |problem: &str| SetupError(format!("--node-group-auto-discovery={text:?}: {problem}"));
            let list = text.strip_prefix("asg:tag=").ok_or_else(|| bad("write it as asg:tag=KEY,KEY=VALUE"))?;
            for tag in list.split(',') {
                let (key, value) = tag.split_once('=').unwrap_or((tag, ""));
                if key.is_empty() {
                    return Err(bad("a tag has no key"));
                }
                let value = (!value.is_empty()).then(|| value.to_owned());
                if tags.insert(key.to_owned(), value.clone()).is_some_and(|earlier| earlier != value) {
                    return Err(bad(&format!("tag {key:?} is given twice, and a group must match every tag")));
                }
            }
        }
        if named.is_empty() && tags.is_empty() {
            return Err(SetupError("no group is selected: pass --nodes or --node-group-auto-discovery".into()));
        }
        Ok(Self { named, tags })
    }

    /// Reads every selected group that exists.
    pub async fn fetch(&self, client: &Client) -> Result<BTreeMap<GroupId, Asg>, Failure> {
        let mut found: Vec<Asg> = Vec::new();
        if !self.tags.is_empty() {
            let mut call = describe_groups();
            for (number, (key, value)) in (1..).zip(&self.tags) {
                let (name, value) =
                    value.as_ref().map_or(("tag-key".into(), key), |value| (format!("tag:{key}"), value));
                call = call.with(format!("Filters.member.{number}.Name"), name);
                call = call.with(format!("Filters.member.{number}.Values.member.1"), value);
            }
            found = client.list(call).await?;
            // An endpoint that ignores filters must not hand us another cluster's groups.
            found.retain(|asg| self.discovers(asg));
        }
        found.extend(fetch_named(client, &self.named.iter().map(|spec| spec.id.as_str()).collect::<Vec<_>>()).await?);
        Ok(found.into_iter().map(|asg| (asg.name.clone(), asg)).collect())
    }

    fn discovers(&self, asg: &Asg) -> bool {
        let matches =
            |key, wanted: Option<&str>| asg.tags.get(key).is_some_and(|value| wanted.is_none_or(|it| it == value));
        self.tags.iter().all(|(key, wanted)| matches(key, wanted.as_deref()))
    }

    /// The groups' bounds. A named group that was not found stays selected, so that its absence is reported.
    pub fn specs<'a>(&self, found: impl Iterator<Item = &'a Asg>) -> Vec<GroupSpec> {
        let mut specs: BTreeMap<_, _> = self.named.iter().map(|spec| (spec.id.clone(), spec.clone())).collect();
        for Asg { name, min_size, max_size, .. } in found {
            let own = || GroupSpec { id: name.clone(), min: *min_size, max: *max_size };
            let spec = specs.entry(name.clone()).or_insert_with(own);
            // AWS enforces its own bounds, so going by the flag's alone would drain a node that cannot be removed.
            let allowed = |size: u32| size.max(*min_size).min(*max_size);
            (spec.min, spec.max) = (allowed(spec.min), allowed(spec.max));
        }
        specs.into_values().collect()
    }
}

/// Reads the groups of these names that exist.
pub async fn fetch_named(client: &Client, names: &[&str]) -> Result<Vec<Asg>, Failure> {
    let mut found: Vec<Asg> = Vec::new();
    for names in names.chunks(NAMES_PER_CALL) {
        found.extend(client.list::<Asg>(describe_groups().with_members("AutoScalingGroupNames", names)).await?);
    }
    found.retain(|asg| names.contains(&asg.name.as_str()));
    Ok(found)
}

/// Reads every group of the region.
pub async fn fetch_all(client: &Client) -> Result<Vec<Asg>, Failure> {
    client.list(describe_groups()).await
}

fn describe_groups() -> Call {
    Call::new(Service::AutoScaling, "DescribeAutoScalingGroups").with("MaxRecords", 100)
}
