//! Pools, classes and claims, looked up as the allocator needs them. Each event keeps it current.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::memo::Memo;
use super::selector::DeviceSelector;
use super::{ClaimSpec, DeviceClaim, DevicePool, Grant, Matcher, PodClaim, PoolKey, Reach, SelectorFault};
use crate::model::{Host, Kind, Needs, NodeName, Object, ObjectKey, Objects, Pod, PodUid, Pool, Shared, Slot, Text};

/// Where a claim that a what-if has allocated can be used.
#[derive(Clone, Debug)]
pub(crate) enum Pin {
    Host(Slot),
    /// On the nodes that all of these include.
    Nodes(Vec<Reach>),
}

/// A named claim, as a what-if has given it to pods.
#[derive(Clone, Debug)]
pub(crate) struct TrialClaim {
    pub pin: Pin,
    pub reservations: usize,
}

/// The nodes whose devices a change bears on.
pub(in crate::model) enum Affected {
    Nodes(SmallVec<[NodeName; 2]>),
    All,
}

/// Each pool on a device of which a selector fails, by its node if it has one.
type Faults = Arc<[(Option<NodeName>, SelectorFault)]>;

#[derive(Clone, Debug, Default)]
pub(crate) struct DeviceIndex {
    /// The slices of each pool, and what they come to.
    pools: HashMap<PoolKey, (BTreeSet<ObjectKey>, Option<Arc<DevicePool>>)>,
    local: HashMap<NodeName, Vec<Arc<DevicePool>>>,
    /// The pools that several nodes can reach.
    remote: Vec<Arc<DevicePool>>,
    /// What claims have of each pool, and what a what-if has given away of a remote one.
    grants: HashMap<PoolKey, Vec<Grant>>,
    made_for: HashMap<PodUid, SmallVec<[ObjectKey; 1]>>,
    /// What each template was last seen to make, since upstream's role may not read templates.
    made_from: HashMap<ObjectKey, Shared<ClaimSpec>>,
    specs: Pool<ClaimSpec>,
    /// The classes that claims have asked for, in that order.
    pub(super) classes_asked: Vec<Text>,
    /// The extended resources that pods have asked for.
    pub(super) resources_asked: BTreeSet<Text>,
    /// Those of them that a class serves, each with that class.
    pub served: Vec<(Text, Text)>,
    pub trial: BTreeMap<ObjectKey, TrialClaim>,
    selectors: Memo<Text, Arc<DeviceSelector>>,
    faults: Memo<Shared<ClaimSpec>, Faults>,
}

/// Following the watches.
impl DeviceIndex {
    /// Has alike claims share one copy of what they ask for.
    pub(in crate::model) fn intern(&mut self, object: &mut Object) {
        let spec = match object {
            Object::DeviceClaim(claim) => &mut claim.spec,
            Object::ClaimTemplate(spec) => spec,
            _ => return,
        };
        self.specs.intern(spec);
        for request in spec.firm_requests() {
            if self.classes_asked.len() < super::room::CLASSES && !self.classes_asked.contains(&request.class) {
                self.classes_asked.push(request.class.clone());
            }
        }
    }

    /// Follows the replacement of `old` by whatever `objects` now has under that key.
    pub(in crate::model) fn follow(
        &mut self,
        kind: Kind,
        key: &ObjectKey,
        old: Option<&Object>,
        objects: &Objects,
    ) -> Affected {
        let mut pools = BTreeMap::new();
        for (object, is_there) in [(old, false), (objects.get(kind, key), true)] {
            match object {
                Some(Object::DeviceClaim(claim)) => self.count_claim(key, claim, is_there),
                Some(Object::ResourceSlice(slice)) => {
                    let (slices, _) = self.pools.entry(slice.pool.clone()).or_default();
                    _ = if is_there { slices.insert(key.clone()) } else { slices.remove(key) };
                    pools.insert(&*slice.pool, slice.pool.clone());
                }
                _ => {}
            }
        }
        let pools = match kind {
            Kind::ResourceClaim | Kind::ResourceClaimTemplate => return Affected::Nodes(SmallVec::new()),
            Kind::DeviceTaintRule => Vec::from_iter(self.pools.keys().cloned()),
            _ => pools.into_values().collect(),
        };
        self.faults = Memo::default();
        let ends = Vec::from_iter(pools.iter().flat_map(|pool| self.rebuild(pool, objects)).flatten());
        let nodes = ends.iter().filter(|pool| !pool.set.devices.is_empty()).map(|pool| pool.node.clone());
        nodes.collect::<Option<_>>().filter(|_| kind != Kind::DeviceClass).map_or(Affected::All, Affected::Nodes)
    }

    fn count_claim(&mut self, key: &ObjectKey, claim: &DeviceClaim, is_there: bool) {
        for grant in claim.allocation.iter().flat_map(|allocation| &allocation.grants) {
            if is_there { self.grant(grant.clone()) } else { self.revoke(grant) }
        }
        if let Some((pod, _)) = &claim.made_for {
            let claims = self.made_for.entry(pod.uid.clone()).or_default();
            claims.retain(|held| held != key);
            claims.extend(is_there.then(|| key.clone()));
            if claims.is_empty() {
                self.made_for.remove(&pod.uid);
            }
        }
    }

    /// Returns the pool as it was, and as it is.
    fn rebuild(&mut self, key: &PoolKey, objects: &Objects) -> [Option<Arc<DevicePool>>; 2] {
        let (names, old) = self.pools.remove(key).unwrap_or_default();
        let slices = Vec::from_iter(names.iter().filter_map(|name| objects.resource_slice(name)));
        let new = DevicePool::of_slices(&slices, &Vec::from_iter(objects.device_taint_rules())).map(Arc::new);
        for (pool, is_there) in [(&old, false), (&new, true)] {
            let Some(pool) = pool.as_ref().filter(|pool| !pool.set.devices.is_empty()) else { continue };
            let list = pool.node.as_ref().map_or(&mut self.remote, |node| self.local.entry(node.clone()).or_default());
            match list.binary_search_by(|held| held.key.cmp(key)) {
                Ok(at) if !is_there => drop(list.remove(at)),
                Err(at) if is_there => list.insert(at, pool.clone()),
                _ => {}
            }
            if let Some(node) = pool.node.as_ref().filter(|_| list.is_empty()) {
                self.local.remove(node);
            }
        }
        self.pools.extend(new.is_some().then(|| (key.clone(), (names, new.clone()))));
        [old, new]
    }

    pub(in crate::model) fn grant(&mut self, grant: Grant) {
        self.grants.entry(grant.pool.clone()).or_default().push(grant);
    }

    pub(in crate::model) fn revoke(&mut self, grant: &Grant) {
        let Some(grants) = self.grants.get_mut(&grant.pool) else { return };
        grants.iter().rposition(|held| held == grant).map(|at| grants.swap_remove(at));
        if grants.is_empty() {
            self.grants.remove(&grant.pool);
        }
    }

    /// The pod's needs with what its own claims ask for, if that is more than it has.
    pub(in crate::model) fn resolve(&mut self, pod: &Pod, objects: &Objects) -> Option<Needs> {
        let mut resolved: Option<Needs> = None;
        for (at, claim) in pod.needs.device_claims.iter().enumerate() {
            let PodClaim::Own { entry, template, spec } = claim else { continue };
            let is_it = |claim: &&DeviceClaim| claim.made_for.as_ref().is_some_and(|(_, name)| name == entry);
            let Some(made) = self.own_claims(pod, objects).find(is_it).map(|claim| claim.spec.clone()) else {
                continue;
            };
            if spec.as_ref() != Some(&made) {
                self.made_from.insert(ObjectKey::new(pod.key.namespace.clone(), template.clone()), made.clone());
                resolved.get_or_insert_with(|| Needs::clone(&pod.needs)).device_claims[at] =
                    PodClaim::Own { entry: entry.clone(), template: template.clone(), spec: Some(made) };
            }
        }
        resolved
    }

    /// A namespace that has gone takes its templates with it.
    pub(in crate::model) fn forget_namespace(&mut self, namespace: &str) {
        self.made_from.retain(|template, _| template.namespace != namespace);
    }
}

/// Looking things up.
impl DeviceIndex {
    pub fn has_pools(&self) -> bool {
        !self.pools.is_empty()
    }

    pub fn local_pools(&self, node: &NodeName) -> impl Iterator<Item = &DevicePool> + Clone + use<'_> {
        self.local.get(node).into_iter().flatten().map(Arc::as_ref)
    }

    /// The pools of which the host can reach some device.
    pub fn pools_of<'a>(&'a self, host: &'a Host) -> impl Iterator<Item = &'a DevicePool> {
        let planned = host.devices.as_ref().and_then(|devices| devices.planned.as_deref());
        let own = planned.is_none().then(|| self.local_pools(&host.node.name)).into_iter().flatten();
        let remote = self.remote.iter().map(Arc::as_ref).filter(|pool| pool.reaches(&host.node));
        planned.into_iter().flatten().chain(own).chain(remote)
    }

    pub(super) fn grants_of(&self, pool: &PoolKey) -> &[Grant] {
        self.grants.get(pool).map_or(&[], Vec::as_slice)
    }

    /// The claims that were made for the pod: from its templates, and for its extended resources.
    pub fn own_claims<'a>(
        &'a self,
        pod: &Pod,
        objects: &'a Objects,
    ) -> impl Iterator<Item = &'a DeviceClaim> + use<'a> {
        self.made_for.get(&pod.uid).into_iter().flatten().filter_map(|key| objects.device_claim(key))
    }

    /// What the claim asks for, if that is known.
    pub fn spec_of<'a>(
        &'a self,
        claim: &'a PodClaim,
        namespace: &Text,
        objects: &'a Objects,
    ) -> Option<&'a Shared<ClaimSpec>> {
        let key = |name: &Text| ObjectKey::new(namespace.clone(), name.clone());
        match claim {
            PodClaim::Named(name) => objects.device_claim(&key(name)).map(|claim| &claim.spec),
            PodClaim::Own { spec: Some(spec), .. } => Some(spec),
            PodClaim::Own { template, .. } => {
                objects.claim_template(&key(template)).or(self.made_from.get(&key(template)))
            }
        }
    }

    /// The class's selectors and then these, unless there is no such class.
    pub fn matcher(&self, class: &str, selectors: &[Text], objects: &Objects) -> Option<Matcher> {
        let sources = objects.device_class(class)?.selectors.iter().chain(selectors);
        Some(Matcher(sources.map(|source| self.selectors.get(source, || DeviceSelector::new(source).into())).collect()))
    }

    /// Where the claim's selectors fail, among all the devices that are published.
    pub fn faults_of(&self, spec: &Shared<ClaimSpec>, objects: &Objects) -> Faults {
        self.faults.get(spec, || {
            let requests = spec.requests.iter().flatten();
            let matchers = Vec::from_iter(requests.filter_map(|it| self.matcher(&it.class, &it.selectors, objects)));
            let fault = |pool: &Arc<DevicePool>| {
                Some((pool.node.clone(), matchers.iter().find_map(|matcher| matcher.first_fault(&pool.set))?))
            };
            self.local.values().flatten().chain(&self.remote).filter_map(fault).collect()
        })
    }
}
