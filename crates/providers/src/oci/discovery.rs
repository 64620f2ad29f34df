//! Finds pools by their tags.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use ebbtide_core::model::GroupSpec;

use super::Oci;
use super::api::{ALL, Call};
use super::ocid::Ocid;
use super::pool::PoolKind;
use super::wire::{PoolSummary, Tags};
use crate::{Answer, lock};

/// One `--node-group-auto-discovery`.
#[derive(Debug)]
pub(super) struct Search {
    pub compartment: Ocid,
    /// Node pools are sought in one cluster. Instance pools have none.
    cluster: Option<Ocid>,
    tags: Vec<(String, String)>,
    min: u32,
    max: u32,
}

/// What a search last found.
#[derive(Clone, Debug)]
pub(super) struct Found {
    at: Instant,
    groups: Vec<GroupSpec>,
}

impl Search {
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut fields = BTreeMap::new();
        for field in text.split(',') {
            let (name, value) = field.split_once(':').ok_or(format!("write {field:?} as NAME:VALUE"))?;
            if fields.insert(name.trim(), value.trim()).is_some() {
                return Err(format!("{name} is given twice"));
            }
        }
        let seeks_instance_pools = fields.contains_key("instancepoolTags");
        let mut take = |name: &str| fields.remove(name).ok_or(format!("{name} is missing"));
        let (cluster, tags) = if seeks_instance_pools {
            (None, take("instancepoolTags")?)
        } else {
            (Some(Ocid::parse_as(&["cluster"], take("clusterId")?)?), take("nodepoolTags")?)
        };
        let compartment = Ocid::compartment(take("compartmentId")?)?;
        let mut bound = |name| take(name)?.parse().map_err(|_| format!("{name} must be a whole number, 0 or more"));
        let (min, max) = (bound("min")?, bound("max")?);
        let tags = tags.split('&').map(|tag| match tag.split_once('=') {
            Some((key, value)) if !key.is_empty() => Ok((key.to_owned(), value.to_owned())),
            _ => Err(format!("write the tag {tag:?} as KEY=VALUE")),
        });
        match fields.keys().next() {
            Some(name) => Err(format!("{name} is not a field of this kind of search")),
            None if min > max => Err("min is above max".into()),
            None => Ok(Self { compartment, cluster, tags: tags.collect::<Result<_, _>>()?, min, max }),
        }
    }

    pub fn kind(&self) -> PoolKind {
        if self.cluster.is_some() { PoolKind::Node } else { PoolKind::Instance }
    }

    fn matches(&self, tags: &Tags) -> bool {
        self.tags.iter().all(|(key, wanted)| {
            let value = match key.split('.').collect::<Vec<_>>()[..] {
                [namespace, name] => tags.defined(namespace, name),
                _ => tags.freeform(key),
            };
            value == Some(wanted)
        })
    }

    /// The bounds are the search's, unless the pool's tags have others.
    fn group(&self, pool: &PoolSummary) -> Result<GroupSpec, String> {
        let bound = |tag, default| match pool.tags.freeform(tag) {
            Some(text) => text.trim().parse().map_err(|_| format!("its tag {tag}={text:?} is not a whole number")),
            None => Ok(default),
        };
        let (min, max) = (bound("minSize", self.min)?, bound("maxSize", self.max)?);
        if min > max {
            return Err(format!("its minimum of {min} is above its maximum of {max}"));
        }
        Ok(GroupSpec { id: pool.id.to_group(), min, max })
    }
}

impl Oci {
    /// A search that fails keeps what it last found, and costs the others nothing. The first to find a pool has it.
    pub(super) async fn discover(&self) -> Answer<Vec<GroupSpec>> {
        let searches = self.config.searches.iter().enumerate();
        let outcomes = self.slow_searches.join(searches.map(|(index, search)| self.refresh(index, search))).await;
        let found = lock(&self.found);
        for error in outcomes.into_iter().filter_map(Result::err) {
            if found.is_empty() {
                return Err(error);
            }
            tracing::warn!(%error, "a search for pools failed, and keeps what it last found");
        }
        let last_first = found.values().rev().flat_map(|found| &found.groups);
        let by_id: BTreeMap<_, _> = last_first.map(|group| (&group.id, group.clone())).collect();
        Ok(by_id.into_values().collect())
    }

    async fn refresh(&self, index: usize, search: &Search) -> Answer<()> {
        let age: Option<Duration> = lock(&self.found).get(&index).map(|found| found.at.elapsed());
        if age.is_some_and(|age| age < self.config.refresh_interval) {
            return Ok(());
        }
        let mut call = match search.kind() {
            PoolKind::Node => Call::oke("ListNodePools", "/nodePools"),
            PoolKind::Instance => Call::compute("ListInstancePools", "/instancePools"),
        };
        call = call.query("compartmentId", &search.compartment);
        if let Some(cluster) = &search.cluster {
            call = call.query("clusterId", cluster);
        }
        let pools: Vec<PoolSummary> = self.api.list(call, ALL).await?;
        let matching = pools.iter().filter(|pool| !pool.lifecycle_state.is_gone() && search.matches(&pool.tags));
        let groups = matching.filter_map(|pool| {
            let group = search.group(pool).map_err(|why| format!("pool {} is left alone: {why}", pool.id));
            group.inspect_err(|warning| self.warnings.once(warning, warning)).ok()
        });
        let found = Found { at: Instant::now(), groups: groups.collect() };
        lock(&self.found).insert(index, found);
        Ok(())
    }
}
