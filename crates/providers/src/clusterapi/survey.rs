//! One scan: a listing of each kind in each scope, whatever the number of groups.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use ebbtide_core::model::{GroupId, GroupReading, GroupSpec, MachineId, MachineState, Text};
use ebbtide_core::protocol::CloudError;
use tokio::time::Instant;

use super::ClusterApi;
use super::names::GroupKind;
use super::rivals::Ties;
use super::selection::Scope;
use super::served::Served;
use crate::machines::{Client, Family, Object, Roll};
use crate::{Answer, lock};

/// An upgrade may bring a version or a kind, and no failed call would show it.
const DISCOVERY_LIFE: Duration = Duration::from_secs(600);
const POOLS_STAY: &str = "a MachinePool's infrastructure provider chooses which machine goes, so pools only grow";

type Finding = (GroupSpec, Answer<GroupReading>);

/// A scope as of the last scan that could read it.
pub struct Seen {
    /// Those that are selected.
    groups: BTreeMap<GroupId, (GroupSpec, Object)>,
    rolls: BTreeMap<String, Roll>,
}

impl ClusterApi {
    pub(super) async fn served(&self, client: &Client) -> Answer<Arc<Served>> {
        if let Some((served, _)) = lock(&self.served).as_ref().filter(|(_, at)| at.elapsed() < DISCOVERY_LIFE) {
            return Ok(served.clone());
        }
        let served = Arc::new(Served::discover(client, &self.config).await?);
        *lock(&self.served) = Some((served.clone(), Instant::now()));
        Ok(served)
    }

    pub(super) fn last_seen(&self, id: &GroupId) -> Option<Object> {
        lock(&self.seen).values().find_map(|seen| seen.groups.get(id)).map(|(_, group)| group.clone())
    }

    /// The groups of a scope that fails stay selected, and cannot be read.
    pub(super) async fn scan(&self, client: &Client) -> Answer<Vec<Finding>> {
        self.shelves.begin_scan();
        let (served, scopes) = (self.served(client).await?, self.config.selection.scopes());
        let results = self.slow_scopes.join(scopes.iter().map(|scope| self.scan_scope(client, &served, scope))).await;
        let failures: Vec<_> = results.iter().filter_map(|result| result.as_ref().err()).collect();
        if let Some(&error) = failures.first() {
            *lock(&self.served) = None;
            if failures.len() == scopes.len() {
                return Err(error.clone());
            }
        }
        let findings = scopes.iter().zip(results).flat_map(|(scope, result)| {
            result.unwrap_or_else(|error| {
                let topic = format!("cannot read namespace {}", scope.namespace.as_deref().unwrap_or_default());
                self.warnings.once(&topic, &format!("{topic}: {error}"));
                let seen = lock(&self.seen);
                let groups = seen.get(scope).into_iter().flat_map(|seen| seen.groups.values());
                groups.map(|(spec, _)| (spec.clone(), Err(error.clone()))).collect()
            })
        });
        self.keep_ours(findings.collect(), &scopes).await
    }

    /// Leaves out the groups of other clusters. While none is known to be ours, all are reported as unreadable.
    async fn keep_ours(&self, findings: Vec<Finding>, scopes: &BTreeSet<Scope>) -> Answer<Vec<Finding>> {
        let (mut rolls, mut cluster_of) = (BTreeMap::new(), BTreeMap::new());
        for scope in scopes {
            match lock(&self.seen).get(scope) {
                Some(seen) => {
                    rolls.extend(seen.rolls.clone());
                    cluster_of.extend(seen.groups.iter().map(|(id, (_, group))| (id.clone(), self.cluster_id(group))));
                }
                // A namespace that has never been read may hold the cluster that is meant.
                None => drop(rolls.insert(String::new(), Roll { is_selected: true, ..Roll::default() })),
            }
        }
        cluster_of.values().for_each(|cluster| rolls.entry(cluster.clone()).or_default().is_selected = true);
        let ours = self.ownership.ours(&rolls, |node| self.origin(node)).await?;
        let selects_ours = cluster_of.values().any(|cluster| ours.contains(cluster));
        let judge = |(spec, reading): Finding| {
            let Some(cluster) = cluster_of.get(&spec.id).filter(|it| !ours.contains(*it)) else {
                return Some((spec, reading));
            };
            let why = format!("Cluster {cluster} has no Node here, so its groups are left alone");
            if selects_ours {
                self.warnings.once(&why, &why);
                return None;
            }
            let advice = "check --kubeconfig, and give namespace and clusterName in --node-group-auto-discovery";
            Some((spec, Err(CloudError::Refused(format!("{why}: {advice}")))))
        };
        Ok(findings.into_iter().filter_map(judge).collect())
    }

    async fn scan_scope(&self, client: &Client, served: &Served, scope: &Scope) -> Answer<Vec<Finding>> {
        let namespace = scope.namespace.as_deref();
        let list = async |kind: GroupKind| match served.has(kind.plural()) {
            true => client.list(&served.kind(kind.plural()), namespace).await,
            false => Ok(Vec::new()),
        };
        // Sizes are read before Machines, so a removal between the two never shows as a decrement that no Machine explains.
        let (deployments, sets, pools, ()) = tokio::join!(
            list(GroupKind::Deployment),
            list(GroupKind::Set),
            list(GroupKind::Pool),
            self.scan_clusters(client, served, &scope.namespace)
        );
        let (deployments, sets, pools) = (deployments?, sets?, self.if_allowed(pools)?);
        let clusters = scope.clusters.as_ref().map(|names| Vec::from_iter(names.iter().cloned()).join(","));
        let labels = clusters.map(|names| format!("{} in ({names})", self.keys.cluster_name)).unwrap_or_default();
        let machines = client.select(&served.kind("machines"), namespace, &labels).await?;

        let rolls = self.rolls(&machines, &pools);
        let lone_sets = sets.iter().filter(|set| self.stands_alone(set, &deployments)).cloned().collect();
        let groups = [(GroupKind::Deployment, deployments), (GroupKind::Set, lone_sets), (GroupKind::Pool, pools)];
        let groups = groups.into_iter().flat_map(|(kind, groups)| groups.into_iter().map(move |group| (kind, group)));
        let (specs, groups): (Vec<_>, Vec<_>) =
            groups.filter_map(|(kind, group)| Some(((kind, self.select(kind, &group)?), group))).unzip();

        let (mut findings, mut seen) = (Vec::new(), BTreeMap::new());
        for ((kind, (spec, bounds)), family) in specs.into_iter().zip(Family::gather(groups, sets, machines)) {
            let read = |()| if kind == GroupKind::Pool { self.read_pool(&family.group) } else { self.read(&family) };
            findings.push((spec.clone(), bounds.and_then(read)));
            seen.insert(spec.id.clone(), (spec, family.group));
        }
        lock(&self.seen).insert(scope.clone(), Seen { groups: seen, rolls });
        Ok(findings)
    }

    /// Roles that are older than upstream's support for pools do not name them.
    fn if_allowed(&self, pools: Answer<Vec<Object>>) -> Answer<Vec<Object>> {
        let Err(CloudError::Refused(error)) = &pools else { return pools };
        let loss = "cannot list machinepools, so none is scaled";
        self.warnings.once(loss, &format!("{loss}: {error}"));
        Ok(Vec::new())
    }

    /// A set inherits its deployment's bounds, and after a restore from backup it has no owner for a while.
    fn stands_alone(&self, set: &Object, deployments: &[Object]) -> bool {
        let is_named =
            |it: &Object| it.namespace() == set.namespace() && set.label(&self.keys.deployment_name) == Some(it.name());
        set.items("/metadata/ownerReferences").iter().all(|owner| owner["kind"] != GroupKind::Deployment.name())
            && !deployments.iter().any(is_named)
    }

    /// `None` if it is not ours. A group with bad bounds is selected, so that its fault is reported.
    fn select(&self, kind: GroupKind, group: &Object) -> Option<(GroupSpec, Answer<()>)> {
        if !self.config.selection.includes(group, self.keys.cluster_of(group)) {
            return None;
        }
        let bound = |key: &str| {
            let text = group.annotation(key).unwrap_or("0");
            text.parse::<u32>().map_err(|_| format!("{key} is {text:?}: write a whole number, 0 or more"))
        };
        let (min_key, max_key, id) = (&self.keys.min_size, &self.keys.max_size, kind.id(group));
        let problem = match (bound(min_key), bound(max_key)) {
            (_, Ok(0)) => return None,
            (Ok(min), Ok(max)) if min <= max => return Some((GroupSpec { id, min, max }, Ok(()))),
            (Ok(_), Ok(_)) => format!("{min_key} is above {max_key}"),
            (Err(problem), _) | (_, Err(problem)) => problem,
        };
        Some((GroupSpec { id, min: 0, max: 0 }, Err(CloudError::Refused(problem))))
    }

    fn read(&self, family: &Family) -> Answer<GroupReading> {
        let mut reading = family.reading(self)?;
        // Known now, these spare a node a drain that would only be undone.
        let ties = Ties::among(family);
        for machine in &family.machines {
            if let Some(why) = ties.against(machine) {
                reading.kept.entry(family.id_of(self, machine)).or_insert(why.into());
            }
        }
        Ok(reading)
    }

    fn read_pool(&self, pool: &Object) -> Answer<GroupReading> {
        let ids = pool.items("/spec/providerIDList").iter().filter_map(|id| super::machine_id(id.as_str()?));
        let ids: Vec<MachineId> = ids.collect();
        Ok(GroupReading {
            target: pool.replicas()?,
            members: ids.iter().map(|id| (id.clone(), MachineState::Running)).collect(),
            kept: ids.into_iter().map(|id| (id, Text::const_new(POOLS_STAY))).collect(),
            ..GroupReading::default()
        })
    }
}
