//! One node or one pod, for a person who asks why. Nothing here bears on a decision.

use std::collections::BTreeMap;
use std::mem::discriminant;
use std::sync::Arc;

use hashbrown::HashMap;

use super::Engine;
use crate::fit::unmodelled;
use crate::model::{Directive, GroupId, Moment, NodeName, NodeRef, ObjectKey, Placement, Pod, PodUid, Unmodelled};
use crate::plan::{self, Judge, Situation, Underway};
use crate::reason::{Keep, Skip, Wait};
use crate::view::{Amount, Chronicle, NodeExplanation, PodExplanation, Reason, RuledOut, WaitingPods};

/// The kinds of waiting pods that an overview names, the most numerous first.
const MAX_WAITING_KINDS: usize = 500;

type Rulings = [(GroupId, Skip)];

impl Engine {
    /// `None` if no Node has the name, or is remembered to have had it.
    pub fn explain_node(&mut self, name: &NodeName, chronicle: &Chronicle) -> Option<NodeExplanation> {
        let (surge_would_free, underway) = (self.surge_gain(|it| it == name), self.underway());
        let reference = self.cluster.host_named(name).map(|host| host.node.reference());
        let is_this = |node: &NodeRef| reference.as_ref().map_or(node.name == *name, |ours| ours == node);
        let removal = self.removals.views(&self.fleet).into_iter().find(|it| it.node.as_ref().is_some_and(is_this));
        let keeps = reference.as_ref().filter(|_| removal.is_none()).map(|node| self.keeps(node, &underway));
        let (host, history) = (self.cluster.host_named(name), chronicle.about(name));
        let instruction = self.instructions().rfind(|it| match &it.directive {
            Directive::Remove { node, .. } | Directive::Cancel { node } => is_this(node),
            _ => false,
        });
        let departure = self.leavers(&underway).find(|leaver| leaver.node.as_ref().is_some_and(is_this));
        (host.is_some() || removal.is_some() || !history.is_empty()).then(|| NodeExplanation {
            at: Moment(self.out.now),
            dry_run: self.settings.mode.is_dry(),
            name: name.clone(),
            node: host.map(|host| self.node_view(host, self.spared_nodes().get(&host.node.uid).copied(), &underway)),
            machine: host.and_then(|host| host.node.machine.clone()),
            blockers: keeps.iter().flatten().filter_map(|keep| Some(self.dated(keep, host?))).collect(),
            surge_would_free,
            departure: departure.map(|leaver| self.departure(leaver)),
            its_move: self
                .move_views(&underway)
                .into_iter()
                .find(|it| it.nodes.contains(name) || it.newcomers.contains(name)),
            removal,
            instruction: instruction.map(|it| self.instruction_view(it, &underway)),
            history,
        })
    }

    /// A plan stops at a node's first reason. This finds the others.
    fn keeps(&mut self, node: &NodeRef, underway: &Underway) -> Vec<Keep> {
        let spared = self.spared_nodes().get(&node.uid).copied().cloned();
        let Some((_, host)) = self.cluster.find(node) else { return Vec::new() };
        if self.outlook.due.iter().any(|leaver| leaver.node.as_ref() == Some(node)) {
            return Vec::new();
        } else if self.fleet.requests.asks_for(&host.node, true) && self.group_of(host).is_some() {
            return spared.into_iter().collect();
        }
        let situation = Situation { now: self.out.now, settings: &self.settings, underway };
        let mut keeps: Vec<_> =
            spared.into_iter().chain((!self.status.healthy).then_some(Keep::ClusterUnhealthy)).collect();
        let found = plan::obstacles(node, &mut self.cluster, &self.fleet, &self.status.capacity, situation);
        // The plan's own verdict also allows for the nodes that go before this one.
        let planned = self.status.kept.get(&node.name).cloned();
        for keep in found.into_iter().chain(planned) {
            let is_told = |told: &Keep| match keep {
                Keep::Blocked(..) | Keep::NoRoom(_) | Keep::Budget(..) => *told == keep,
                _ => discriminant(told) == discriminant(&keep),
            };
            if !keeps.iter().any(is_told) {
                keeps.push(keep);
            }
        }
        keeps
    }

    /// `None` if there is no such pod, or it has finished.
    pub fn explain_pod(&mut self, key: &ObjectKey) -> Option<PodExplanation> {
        let pod = self.cluster.pod(key)?.clone();
        let mut explanation = PodExplanation {
            at: Moment(self.out.now),
            dry_run: self.settings.mode.is_dry(),
            pod: key.clone(),
            since: Moment(pod.created),
            requests: Amount::from(&pod.needs.requests),
            ..PodExplanation::default()
        };
        if let Placement::Bound(node) = &pod.placement {
            let blocker = Judge::new(self.out.now, &self.settings).objection(&self.cluster, &pod);
            explanation.node = Some(node.clone());
            explanation.keeps_node = blocker.map(|blocker| Reason::of(&Keep::Blocked(key.clone(), blocker)));
            return Some(explanation);
        }
        let rulings = self.outlook.rulings(&pod);
        let wait = self.planned_wait(&pod, rulings.is_some());
        explanation.ruled_out = rulings.filter(|_| wait == Wait::NoGroup).map(ruled_out).unwrap_or_default();
        if let Wait::Arriving(group) | Wait::WouldGrow(group) = &wait {
            explanation.group = self.status.groups.iter().find(|it| it.id == *group).and_then(|it| self.group_view(it));
        }
        explanation.waits = Some(self.word(wait, &pod));
        Some(explanation)
    }

    pub(super) fn waiting_pods(&mut self) -> Vec<WaitingPods> {
        let unhelped = self.outlook.unhelped.iter().flat_map(|it| it.pods.iter().map(|pod| (&pod.uid, &it.groups[..])));
        let rulings: HashMap<&PodUid, &Rulings> = unhelped.collect();
        let mut kinds: HashMap<_, (&Arc<Pod>, u32)> = HashMap::new();
        for pod in self.cluster.waiting() {
            let wait = self.planned_wait(pod, rulings.contains_key(&pod.uid));
            let owner = pod.policy.owner.as_ref().map_or(&pod.key.name, |owner| &owner.name);
            let until_any = if let Wait::TooYoung(_) = wait { None } else { Some(wait) };
            let (oldest, count) = kinds.entry((&pod.key.namespace, owner, &pod.needs, until_any)).or_insert((pod, 0));
            (*oldest, *count) = (std::cmp::min_by_key(*oldest, pod, |pod| pod.created), *count + 1);
        }
        let mut kinds: Vec<_> = kinds.into_values().collect();
        kinds.sort_by_key(|(pod, count)| (std::cmp::Reverse(*count), &pod.key));
        let describe = |(pod, count): (&Arc<Pod>, u32)| {
            let rulings = rulings.get(&pod.uid);
            let wait = self.planned_wait(pod, rulings.is_some());
            let ruled_out = rulings.filter(|_| wait == Wait::NoGroup).map(|it| ruled_out(it)).unwrap_or_default();
            (pod.clone(), count, wait, ruled_out)
        };
        let kinds: Vec<_> = kinds.into_iter().take(MAX_WAITING_KINDS).map(describe).collect();
        drop(rulings);
        let view = |(pod, count, wait, ruled_out): (Arc<Pod>, _, _, _)| WaitingPods {
            example: pod.key.clone(),
            since: Moment(pod.created),
            count,
            requests: Amount::from(&pod.needs.requests),
            reason: self.word(wait, &pod),
            ruled_out,
        };
        kinds.into_iter().map(view).collect()
    }

    /// As far as the pod itself and the last plan tell.
    fn planned_wait(&self, pod: &Pod, is_unhelped: bool) -> Wait {
        let counts_from = plan::counts_from(pod, &self.settings.grow).filter(|from| *from > self.out.now);
        match (&pod.placement, self.growth.hints.group(pod)) {
            (Placement::Nominated(node), _) => Wait::Nominated(node.clone()),
            (Placement::Held, _) => match unmodelled(&self.cluster, pod) {
                Some(rule @ Unmodelled::FailingSelector) => Wait::Unmodelled(rule),
                _ => Wait::Held,
            },
            _ if let Some(source) = self.cluster.reserved.withheld.get(&pod.uid) => Wait::Batch(source.clone()),
            _ if self.cluster.is_expendable(pod) => Wait::Expendable,
            _ if !plan::is_movable(pod) => Wait::Immovable,
            _ if !plan::is_stranded(pod, &self.settings.grow) => Wait::Unjudged,
            _ if let Some(from) = counts_from => Wait::TooYoung(from),
            _ if let Some(rule) = unmodelled(&self.cluster, pod) => Wait::Unmodelled(rule),
            _ if self.status.scanned_at.is_some() && !self.status.healthy => Wait::ClusterUnhealthy,
            (_, Some(group)) if self.outlook.advised_for(group) > 0 => Wait::WouldGrow(group.clone()),
            (_, Some(group)) => Wait::Arriving(group.clone()),
            _ if is_unhelped => Wait::NoGroup,
            _ => Wait::Unplanned,
        }
    }

    /// A plan keeps no note of the pods that it found room for on existing nodes, so that room is looked for here.
    fn word(&mut self, wait: Wait, pod: &Arc<Pod>) -> Reason {
        match wait {
            Wait::TooYoung(from) => Reason::of(&wait).until(Some(from)),
            Wait::Unplanned => Reason::of(&plan::room_for(pod, &mut self.cluster).map_or(wait, Wait::HasRoom)),
            _ => Reason::of(&wait),
        }
    }
}

fn ruled_out(rulings: &Rulings) -> Vec<RuledOut> {
    let mut by_reason: BTreeMap<&Skip, Vec<GroupId>> = BTreeMap::new();
    rulings.iter().for_each(|(group, skip)| by_reason.entry(skip).or_default().push(group.clone()));
    by_reason.into_iter().map(|(skip, groups)| RuledOut { reason: Reason::of(skip), groups }).collect()
}
