//! Follows what asks for room ahead of pods: it hands that to plans, and tells each object what has come of it.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::Engine;
use super::agenda::Scope;
use super::statuses::Statuses;
use crate::capacity::batches;
use crate::model::{
    Backoff, Change, Cluster, Kind, Object, ObjectKey, Replacement, ReplacementStage, Reservation, Source, SourceKind,
    Timestamp,
};
use crate::notice::Notice;
use crate::outbox::RetriedRequest;
use crate::plan::reservations::{self, Answer, Asked, Memory};
use crate::plan::{Outcome, Underway};
use crate::protocol::ClusterRequest;
use crate::reason::Cause;
use crate::status::{ReservationState, ReservationStatus};

/// How often the template of a workload that has no pods is read again.
const TEMPLATE_REFRESH: Duration = Duration::from_secs(300);
/// Nodes that start together share a plan.
const NODE_PAUSE: Duration = Duration::from_millis(500);
/// How long spare room waits for a replacement to order its machine.
const RIGHT_OF_WAY: Duration = Duration::from_secs(60);
/// Spare room that is bought this soon after a drain is taken to have been lost by it.
const AFTERMATH: Duration = Duration::from_secs(120);
/// For how long drains must then leave a margin: at first, and at most.
const MARGIN_TIMES: (Duration, Duration) = (Duration::from_secs(3600), Duration::from_secs(24 * 3600));

#[derive(Clone, Debug, Default)]
pub(super) struct Reservations {
    memory: Memory,
    /// What the present plan is to find room for.
    pub asked: Asked,
    pub statuses: Statuses,
    template_reads: BTreeMap<(Kind, ObjectKey), RetriedRequest>,
    /// When a plan last saw a node being drained to save money.
    drained_at: Option<Timestamp>,
    margin: Option<Backoff>,
}

impl Engine {
    /// Asks for a plan if the change may bear on a reservation.
    pub(super) fn wake_reservations(&mut self, kind: Kind, change: &Change, now: Timestamp) {
        let is_buying = || self.fleet.batches.values().any(|batch| batch.buying_since.is_some());
        match change {
            Change::Put(..) | Change::Removed(_) if Kind::RESERVATIONS.contains(&kind) || kind == Kind::PodGroup => {
                self.agenda.plan_soon(Scope::Growth, now);
            }
            Change::Put(_, object) if is_buying() && may_become_usable(object, &self.cluster) => {
                self.agenda.plan_at(Scope::Growth, now + NODE_PAUSE);
            }
            _ => {}
        }
    }

    pub(super) fn tend_reservations(&mut self) {
        let (Reservations { memory, statuses, template_reads, .. }, out) = (&mut self.reservations, &mut self.out);
        statuses.advance(out);
        template_reads.retain(|id, _| memory.templates.contains_key(id));
        for (id @ (kind, key), template) in &mut memory.templates {
            let read = template_reads.entry(id.clone()).or_default();
            match read.run(out, || ClusterRequest::ReadTemplate(*kind, key.clone())).map(|reply| reply.template()) {
                Some(Ok(found)) => {
                    *template = Some(*found);
                    read.rest(out, TEMPLATE_REFRESH);
                    self.agenda.plan_soon(Scope::Growth, out.now);
                }
                Some(Err(_)) => read.failed(out),
                None => {}
            }
        }
    }

    /// Finds what is asked for, and holds the room of whatever has been given some.
    pub(super) fn gather_reservations(&mut self) {
        let now = self.out.now;
        let mut asked =
            reservations::gather(&mut self.cluster, &self.fleet, &mut self.reservations.memory, &self.settings, now);
        let open = BTreeSet::from_iter(asked.reservations.iter().filter_map(|it| Some(&it.batch.as_ref()?.id)));
        let is_blind =
            Kind::RESERVATIONS.into_iter().chain([Kind::PodGroup]).any(|it| self.cluster.views.is_overdue(it));
        batches::review(|id| is_blind || open.contains(id), &self.cluster, &mut self.fleet, &self.out);
        let state = |it: &Reservation| self.fleet.batches.get(&it.batch.as_ref()?.id);
        for reservation in &mut asked.reservations {
            reservation.may_buy &= state(reservation).is_none_or(|it| it.resting(now).is_none());
        }
        // A replacement brings back the room of its old node, and must not find the group's last place taken.
        let is_about_to_launch =
            |it: &Replacement| it.stage == ReplacementStage::Pending && now < it.since + RIGHT_OF_WAY;
        if self.fleet.replacements.0.iter().any(is_about_to_launch) {
            asked.reservations.iter_mut().for_each(|it| it.may_buy &= it.batch.is_some());
        }
        // A purchase that has begun comes before one that has not.
        let is_buying = |it: &Reservation| state(it).is_some_and(|state| state.buying_since.is_some());
        for batches in asked.reservations.chunk_by_mut(|a, b| a.batch.is_some() == b.batch.is_some()) {
            batches.sort_by_key(|it| !is_buying(it));
        }
        self.cluster.reserved.withheld = std::mem::take(&mut asked.withheld);
        self.cluster.reserved.held =
            asked.reservations.iter().filter(|it| it.batch.is_none() || is_buying(it)).cloned().collect();
        self.cluster.reserved.wants_margin = self.reservations.margin.as_ref().is_some_and(|it| now < it.until);
        self.reservations.asked = asked;
    }

    /// Keeps a drain that costs spare room, and the purchase that makes up for it, from following each other for ever.
    pub(super) fn watch_for_buy_backs(&mut self, buys_spare_room: bool, underway: &Underway) {
        let (Reservations { drained_at, margin, .. }, now) = (&mut self.reservations, self.out.now);
        if underway.iter().any(|it| matches!(it.leaver.cause, Cause::Underused | Cause::Consolidated)) {
            *drained_at = Some(now);
        }
        if buys_spare_room && drained_at.is_some_and(|at| now < at + AFTERMATH) && !self.cluster.reserved.wants_margin {
            let (first, longest) = MARGIN_TIMES;
            let earlier = margin.as_ref().filter(|it| now < it.until + longest);
            (*margin, self.cluster.reserved.wants_margin) = (Some(Backoff::after(earlier, now, first, longest)), true);
        }
    }

    /// `outcomes` are those of the reservations, or none if no growth was planned.
    pub(super) fn settle_reservations(&mut self, outcomes: Vec<Outcome>) {
        let Asked { reservations, mut edits, unserved, .. } = std::mem::take(&mut self.reservations.asked);
        let (mut held, mut statuses, is_planned) = (Vec::new(), Vec::new(), outcomes.len() == reservations.len());
        for (reservation, outcome) in reservations.into_iter().zip(outcomes) {
            let (source, refusal) = (&reservation.source, self.refusal(&reservation, &outcome));
            let (state, why, answer) = match (refusal, &outcome) {
                (Some(why), _) => (ReservationState::Short, Some(why.clone()), Some(Answer::Refused(why))),
                (None, Outcome::Usable) => (ReservationState::Held, None, Some(Answer::Provisioned)),
                (None, Outcome::Arriving) => (ReservationState::Arriving, None, Some(Answer::Arriving)),
                (None, Outcome::Short(shortage)) => (ReservationState::Short, Some(shortage.to_string()), None),
            };
            let is_refused = matches!(answer, Some(Answer::Refused(_)));
            if let Some(why) = why.clone().filter(|_| is_refused) {
                self.out.remind(Notice::ReservationShort { source: source.clone(), why });
            }
            if let Some(answer) = answer.filter(|_| source.kind == SourceKind::Request && reservation.batch.is_some()) {
                if state == ReservationState::Held {
                    self.out.remind(Notice::Provisioned(source.clone()));
                }
                edits.extend(reservations::answer(&source.key, answer, &self.cluster, self.out.now));
            }
            statuses.push(status(source, reservation.pods.len(), state, why));
            held.extend((reservation.batch.is_none() || !is_refused).then_some(reservation));
        }
        for (source, why) in unserved {
            statuses.push(status(&source, 0, ReservationState::Short, Some(why.clone())));
            self.out.remind(Notice::ReservationShort { source, why });
        }
        if is_planned {
            (self.cluster.reserved.held, self.status.reservations) = (held, statuses);
        }
        if !self.settings.mode.is_dry() {
            self.reservations.statuses.want(edits, &mut self.out);
            self.tend_reservations();
        }
    }

    /// Why the reservation is refused, once that is more than a passing shortage.
    fn refusal(
        &mut self,
        Reservation { source, batch, may_buy, .. }: &Reservation,
        outcome: &Outcome,
    ) -> Option<String> {
        let shortage = if let Outcome::Short(shortage) = outcome { Some(shortage) } else { None };
        match batch.as_ref().filter(|_| !self.settings.mode.is_dry()) {
            Some(batch) => match self.fleet.batches.get(&batch.id).and_then(|it| it.resting(self.out.now)) {
                Some(rest) => shortage.map(|_| rest.message.clone()),
                None => batches::follow(&batch.id, source, outcome, &mut self.fleet, &self.settings, &mut self.out),
            },
            None => shortage.filter(|it| (*may_buy || batch.is_some()) && !it.may_pass()).map(ToString::to_string),
        }
    }
}

fn may_become_usable(object: &Object, cluster: &Cluster) -> bool {
    let Object::Node(node) = object else { return matches!(object, Object::ResourceSlice(_) | Object::CsiNode(_)) };
    cluster.host_named(&node.name).is_none_or(|host| {
        (host.node.conditions.ready, &host.node.taints, &host.node.allocatable)
            != (node.conditions.ready, &node.taints, &node.allocatable)
    })
}

fn status(source: &Source, pods: usize, state: ReservationState, why: Option<String>) -> ReservationStatus {
    ReservationStatus { kind: source.kind, name: source.key.to_string(), pods: pods as u32, state, why }
}
