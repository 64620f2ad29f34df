//! Finds the Nodes whose machine is gone. Nothing is written until that is proven.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::model::{Capabilities, Cluster, Fleet, Node, NodeUid, ReapClass, Timestamp, marks};
use crate::notice::Leaver;
use crate::outbox::{Outbox, RetriedRequest};
use crate::plan::Underway;
use crate::plan::reap::{ReapContext, short_listings};
use crate::protocol::{CloudRequest, RemovalTarget, Step};
use crate::reason::{Cause, Exempt, Keep};
use crate::removal::{NodeIs, Unlisted};
use crate::settings::START_GRACE;

/// The pause between inquiries about a machine that is not shown to be gone.
const RECHECK: Duration = Duration::from_secs(20);

#[derive(Clone, Debug, Default)]
struct Suspect {
    inquiry: RetriedRequest,
    /// What the provider last said of the machine's existence, if it has answered.
    exists: Option<Option<bool>>,
    /// Since when whole listings have left it out, with a size that agrees.
    unlisted_since: Option<Timestamp>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Ghosts(BTreeMap<NodeUid, Suspect>);

impl Ghosts {
    /// Takes in replies. Returns whether one shows a machine to be gone.
    pub fn collect(&mut self, out: &mut Outbox) -> bool {
        let mut is_news = false;
        for suspect in self.0.values_mut() {
            let Some(report) = suspect.inquiry.collect(out).map(|reply| reply.step()) else { continue };
            suspect.inquiry.rest(out, RECHECK);
            suspect.exists = report.ok().map(|report| report.exists);
            is_news |= suspect.exists == Some(Some(false));
        }
        is_news
    }

    /// The Nodes that may be ghosts, each with why it stays unless it goes now.
    pub fn find(
        &mut self,
        cluster: &Cluster,
        reap_cx: ReapContext,
        capabilities: Capabilities,
        underway: &Underway,
        out: &mut Outbox,
    ) -> Vec<(Leaver, Option<Keep>)> {
        let mut known = std::mem::take(&mut self.0);
        let short = short_listings(cluster, reap_cx, capabilities, underway);
        let mut found = Vec::new();
        for node in cluster.hosts().map(|(_, host)| &host.node).filter(|node| !node.conditions.ready) {
            let Some(leaver) = unlisted(node, reap_cx, underway) else { continue };
            if let Some(keep) = objection(node, &leaver, cluster, reap_cx) {
                found.push((leaver, Some(keep)));
            } else if reap_cx.settings.mode.is_a_pass() {
                let is_gone = is_gone(reap_cx.is_told_gone(node).then_some(false), false);
                found.push((leaver, (!is_gone).then_some(Keep::Exempt(Exempt::NotProvenGone))));
            } else {
                let mut suspect = known.remove(&node.uid).unwrap_or_default();
                let is_whole = !capabilities.lists_all && !short.contains(&leaver.group);
                if suspect.is_proven(&leaver, is_whole, reap_cx, underway) {
                    found.push((leaver, None));
                    continue;
                }
                suspect.inquire(&leaver, &node.uid, reap_cx.fleet, out);
                let is_in_doubt = suspect.exists.is_some() && suspect.unlisted_since.is_none();
                found.extend(is_in_doubt.then_some((leaver, Some(Keep::Exempt(Exempt::NotProvenGone)))));
                self.0.insert(node.uid.clone(), suspect);
            }
        }
        found
    }
}

fn is_gone(exists: Option<bool>, is_borne_out: bool) -> bool {
    Unlisted { exists, is_borne_out, was_deleted: false, node: NodeIs::NotReady }.is_gone()
}

/// The node as a ghost, if it is ours, is not being removed, and a good read of its group leaves its machine out.
fn unlisted(node: &Node, reap_cx: ReapContext, underway: &Underway) -> Option<Leaver> {
    let (group, machine) = (reap_cx.fleet.group_of(node)?, node.machine.as_ref()?);
    let is_due = |class| reap_cx.fits(class, node) && reap_cx.exemption(class, node, &[]).is_none();
    let is_dead = is_due(ReapClass::Unready) || is_due(ReapClass::Unknown);
    let is_seen_to = reap_cx.node_health.tried.get(machine) == Some(&Cause::Reaped(ReapClass::Ghost))
        || node.has_taint(marks::TERMINATING_TAINT);
    let is_wanted = (reap_cx.settings.reap.ghost || is_dead) && !is_seen_to;
    let is_read = reap_cx.fleet.groups.get(group)?.current().is_some();
    (is_wanted && is_read && !reap_cx.fleet.is_listed(machine) && !underway.has(machine)).then(|| Leaver {
        group: group.clone(),
        machine: machine.clone(),
        node: Some(node.reference()),
        cause: Cause::Reaped(ReapClass::Ghost),
    })
}

fn objection(node: &Node, leaver: &Leaver, cluster: &Cluster, reap_cx: ReapContext) -> Option<Keep> {
    let is_claimed = node.has_taint(marks::LEAVING_TAINT) || node.annotations.get(marks::REMOVAL_RECORD).is_some();
    let is_paused = reap_cx.fleet.groups.get(&leaver.group).is_some_and(|group| group.memory.pause.is_some());
    (reap_cx.exemption(ReapClass::Ghost, node, &[]).map(Keep::Exempt))
        .or(is_paused.then_some(Keep::Paused))
        .or(reap_cx.fleet.requests.cancelled.get(&node.uid).copied().map(Keep::Cancelled))
        .or(is_claimed.then_some(Keep::ForeignRemoval))
        .or((cluster.nodes_of(&leaver.machine).count() > 1).then_some(Keep::IdentityInDoubt))
}

impl Suspect {
    /// Listings are proof only where nothing else could be: a provider that lists every member also lets them leave.
    fn is_proven(
        &mut self,
        leaver: &Leaver,
        listings_may_prove: bool,
        reap_cx: ReapContext,
        underway: &Underway,
    ) -> bool {
        let group = reap_cx.fleet.groups.get(&leaver.group).filter(|group| !group.reading_is_suspect(false));
        let group = group.filter(|group| !group.was_short_lately(reap_cx.now));
        let reading = group.and_then(|group| group.current()).filter(|_| listings_may_prove);
        let agreeing = reading.filter(|reading| reading.gap(|machine| underway.is_decremented(machine)) <= 0);
        self.unlisted_since = agreeing.map(|reading| self.unlisted_since.unwrap_or(reading.as_of));
        let span = agreeing.zip(self.unlisted_since).map(|(reading, since)| reading.as_of.since(since));
        self.exists.is_some_and(|exists| is_gone(exists, span >= Some(reap_cx.settings.settling_window)))
    }

    fn inquire(&mut self, Leaver { group, machine, .. }: &Leaver, uid: &NodeUid, fleet: &Fleet, out: &mut Outbox) {
        if self.inquiry.is_due(out) {
            let serial = fleet.members.get(uid).and_then(|member| member.serial.clone());
            let target = RemovalTarget { group: group.clone(), machine: machine.clone(), serial, ..Default::default() };
            let start_by = out.now + START_GRACE;
            self.inquiry.send(out, CloudRequest::Remove { step: Step::Observe, target: Box::new(target), start_by });
        }
    }
}
