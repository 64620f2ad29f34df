//! What keeps one machine from being reaped, however few others are.

use super::{Candidate, Exam, Standing, brake_on, fate, is_awaited};
use crate::model::{Class, Cluster, Group, GroupId, Host, MachineId, MachineState, Node, NodeName, marks};
use crate::plan::drains::stopped_by_earlier_passes;
use crate::plan::{
    Fate, Guard, Judge, Strangers, Underway, drain_objection, is_movable, machine_objection, node_objection,
};
use crate::reason::{Keep, Spared};

pub(super) struct Veto<'a> {
    cluster: &'a Cluster,
    exam: Exam<'a>,
    underway: &'a Underway,
    own_node: Option<&'a NodeName>,
    has_successor: bool,
    /// A node that is not Ready, and whose machine may well exist.
    down: Option<&'a NodeName>,
    strangers: Option<Strangers>,
    stopped_groups: Vec<&'a GroupId>,
}

impl<'a> Veto<'a> {
    pub fn new(cluster: &'a Cluster, exam: Exam<'a>, has_successor: bool, underway: &'a Underway) -> Self {
        let reap = &exam.settings.reap;
        let own_pod = reap.own_pod.as_ref().and_then(|key| cluster.pod(key));
        let is_going = |node: &Node| {
            let reading = exam.fleet.group_of(node).and_then(|id| exam.fleet.groups.get(id)?.current());
            node.machine.as_ref().is_some_and(|machine| {
                let has_left = |state| matches!(state, None | Some(&MachineState::Deleting));
                underway.doomed.contains(machine) || reading.is_some_and(|it| has_left(it.members.get(machine)))
            })
        };
        let is_down = |node: &&Node| {
            let is_unready = !node.conditions.ready && !node.conditions.suspended;
            is_unready && exam.fleet.group_of(node).is_some() && !exam.is_booting(node) && !is_going(node)
        };
        Self {
            cluster,
            exam,
            underway,
            own_node: own_pod.and_then(|pod| pod.node()).or(reap.own_node.as_ref()),
            has_successor,
            down: cluster.hosts().map(|(_, host)| &host.node).find(is_down).map(|node| &node.name),
            stopped_groups: match exam.settings.mode.is_a_pass() {
                true => stopped_by_earlier_passes(cluster, exam.fleet, exam.now),
                false => Vec::new(),
            },
            strangers: reap
                .unjoined
                .then(|| Strangers::among(cluster, cluster.hosts().map(|(slot, _)| slot), exam.fleet)),
        }
    }

    pub fn is_own(&self, node: &Node) -> bool {
        self.own_node == Some(&node.name)
    }

    pub fn against(&self, Candidate { leaver, class, host, .. }: &Candidate) -> Option<Keep> {
        let Some(group) = self.exam.fleet.groups.get(&leaver.group).filter(|group| group.current().is_some()) else {
            return Some(Keep::GroupUnreadable);
        };
        let exemption = host.and_then(|host| self.exam.exemption(*class, &host.node, &host.pods));
        let brake = brake_on(&self.exam.vitals.brakes, &leaver.group, host.map(|host| &host.node));
        (exemption.or(brake.cloned().map(Spared::Braked)).map(Keep::Spared))
            .or_else(|| match host {
                Some(host) => self.against_node(*class, host, group),
                None => self.against_absentee(&leaver.machine, group),
            })
            .or_else(|| self.underway.unsettled.contains(&leaver.group).then_some(Keep::GroupUnsettled))
            .or_else(|| {
                let is_full = group.fill.is_some_and(|fill| !fill.has_room);
                (is_full && self.exam.needs_room(group, self.underway)).then_some(Keep::GroupMinimum)
            })
            .or_else(|| {
                let is_resting = *class != Class::Requested && group.is_held(&leaver.machine, self.exam.now);
                is_resting.then_some(Keep::RecentlyRestored)
            })
    }

    fn against_node(&self, class: Class, host: &Host, group: &Group) -> Option<Keep> {
        let (node, &Self { cluster, exam, underway, .. }) = (&host.node, self);
        if node.has_taint(marks::LEAVING_TAINT) || node.annotations.get(marks::REMOVAL_RECORD).is_some() {
            return Some(Keep::ForeignRemoval);
        }
        // A node that is not drained would take this process down in mid-call, and its pod would not be made again.
        let is_stranding = self.is_own(node) && !(self.has_successor && class.is_drained());
        let is_ungrouped = group.current().is_some_and(|reading| reading.hindsight.ungrouped);
        let is_irreplaceable = is_ungrouped && class.is_drained() && node.labels.get(marks::KARPENTER_LABEL).is_none();
        let spared = || {
            (is_stranding.then_some(Spared::NoSuccessor))
                .or(is_irreplaceable.then_some(Spared::Irreplaceable))
                .or_else(|| exam.is_unreapable(class, node).then_some(Spared::Unreapable))
                .or_else(|| self.instability(class, node, group))
        };
        node_objection(node, &group.spec.id, cluster, exam.fleet)
            .or_else(|| spared().map(Keep::Spared))
            .or_else(|| self.against_pods(class, host))
            .or_else(|| class.is_drained().then(|| self.against_drain(class, host, group))?)
            .or_else(|| Guard { cluster, underway }.screen(host, exam.settings.shrink.storage).err().map(Keep::Storage))
    }

    /// A group may be unstable because of its dead node, so that node waits no longer than a machine takes to come.
    fn instability(&self, class: Class, node: &Node, group: &Group) -> Option<Spared> {
        let Exam { now, settings, .. } = self.exam;
        let patience = settings.reap.after + group.options(&settings.group_defaults).max_provision_time;
        let may_wait = class.is_drained() || now.since(node.conditions.since) <= patience;
        let validates = settings.reap.wants_stable_group;
        let is_short = class.is_drained() && self.underway.refills.contains_key(&group.spec.id);
        let is_unstable = validates && may_wait && (is_short || group.fill.is_none_or(|fill| fill.arriving > 0));
        let is_late =
            || self.underway.reaps.iter().any(|it| it.standing == Standing::Parked && it.group == group.spec.id);
        // A spare that never joined would be waited for again and again, with the node fenced each time.
        // A group that is full of what never came could neither get a spare nor make up for the node afterwards.
        let spare_is_lost = group.fill.is_some_and(|fill| (fill.has_left_spare || !fill.has_room) && fill.lost > 0);
        // With no pause, one vain try after another would keep a budget from every other group.
        let has_just_failed = class != Class::Requested
            && group.spare_failed_at.is_some_and(|at| now < at + settings.shrink.delay_after_failure);
        if class.is_drained() && (spare_is_lost || has_just_failed || group.active_backoff(now).is_some()) {
            return Some(Spared::GroupFailing);
        } else if is_unstable || (class.is_drained() && is_late()) {
            return Some(Spared::GroupUnstable);
        }
        self.down.filter(|_| validates && class == Class::Old).cloned().map(Spared::OthersUnready)
    }

    fn against_drain(&self, class: Class, host: &Host, group: &Group) -> Option<Keep> {
        let is_stopped = self.stopped_groups.contains(&&group.spec.id) && host.pods.iter().any(|pod| is_movable(pod));
        let earlier =
            is_stopped.then(|| Keep::DeletesFail("an earlier pass could not delete a node that it had drained".into()));
        let backoff = drain_objection(group, &host.pods, self.exam.now).or(earlier);
        backoff.filter(|keep| class != Class::Requested || keep.binds_people())
    }

    fn against_pods(&self, class: Class, host: &Host) -> Option<Keep> {
        let Exam { now, settings, .. } = self.exam;
        let judge = Judge::new(now, settings);
        let may_wait = class.is_drained() && !settings.protected_patience().is_zero();
        host.pods.iter().find_map(|pod| {
            let blocker = match fate(self.cluster, pod, class, true, self.exam) {
                Fate::Blocks(_) if may_wait && is_awaited(pod, settings) => None,
                Fate::Blocks(blocker) if may_wait => {
                    return Some(Keep::Spared(Spared::HeldBy(pod.workload(), blocker)));
                }
                Fate::Blocks(blocker) => Some(blocker),
                Fate::Moves => judge.availability_objection(self.cluster, pod),
                _ => None,
            };
            Some(Keep::Blocked(pod.key.clone(), blocker?))
        })
    }

    fn against_absentee(&self, machine: &MachineId, group: &Group) -> Option<Keep> {
        let Self { cluster, exam, underway, .. } = *self;
        let is_doubtful = self.strangers.as_ref().is_some_and(|strangers| strangers.may_be(machine))
            || exam.fleet.group_listing(machine).is_none();
        machine_objection(group, machine)
            .or(is_doubtful.then_some(Keep::Spared(Spared::MayHaveJoined)))
            .or((!exam.vitals.may_remove_nodeless).then_some(Keep::Spared(Spared::NoLedger)))
            .or_else(|| {
                Guard { cluster, underway }.screen_absentee(exam.settings.shrink.storage).err().map(Keep::Storage)
            })
    }
}
