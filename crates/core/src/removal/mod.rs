//! The one path by which a machine is removed, whatever the cause.
//!
//! ```text
//! phase:  preparing ─▶ draining ─────────────────────────▶ sending ───────────────▶ terminating ─▶ cleaning
//! stage:  Preparing ─▶ Draining ─▶ Quiescing ─▶ Queued ─▶ Entering ─▶ Calling ─▶ Watching ───────▶ Cleaning
//!                                                  ▲──────────┴──────────┘ busy
//!         A reap begins in Renewing, ahead of Preparing, and a ghost in Cleaning.
//!         Every stage before Cleaning can lead to Restoring; from Calling on, only on proof.
//! ```
//!
//! Phases are stored and shown. Stages live in memory, and a successor works them out again from the phase.
//! Each stage looks at the world as it is and asks for whatever is missing, so a lost write is simply made again.
//! The delete alone is sent once.

mod adopt;
mod bystander;
mod case;
mod cut;
mod detach;
mod drain;
mod end;
mod evictions;
mod marks;
mod muster;
mod node_writer;
mod prepare;
mod quiesce;
mod raise;
mod reap;
pub(crate) mod record;
mod renew;
mod ruling;
mod send;
mod shown;
mod storage;
mod underway;
mod verdict;
mod vigil;
mod waves;

use std::collections::{BTreeMap, BTreeSet};

use hashbrown::{HashMap, HashSet};

use self::case::Case;
use self::record::{Entry, Progress};
pub(crate) use self::storage::mark as storage_mark;
use crate::Identity;
use crate::instructions::Instructions;
use crate::ledger::Ledger;
use crate::model::{
    Aftermath, Cluster, Fleet, GroupId, MachineId, MachineState, Manners, NodeUid, RemovalId, StorageNode, Text,
    Timestamp,
};
use crate::notice::{Leaver, Notice};
use crate::outbox::Outbox;
use crate::plan::Underway;
use crate::plan::reap::Vitals;
use crate::reason::{Phase, Undone};
use crate::settings::Settings;
use crate::status::RemovalStatus;

/// Everything that a removal may look at or use.
pub(crate) struct Context<'a> {
    pub now: Timestamp,
    pub settings: &'a Settings,
    pub identity: &'a Identity,
    pub manners: Manners,
    pub cluster: &'a mut Cluster,
    pub fleet: &'a mut Fleet,
    pub ledger: &'a mut Ledger,
    pub instructions: &'a mut Instructions,
    pub out: &'a mut Outbox,
    pub underway: &'a Underway,
    /// No other removal of the group has a call unsettled, or marks with the provider.
    pub turn_is_free: bool,
    pub vitals: &'a Vitals,
    /// A reap that waited has been let through, or given a spare that was left over, in this round.
    pub has_admitted: bool,
}

impl Context<'_> {
    /// How many of the group's Ready Nodes a listing that may be short leaves out, apart from those that may be gone.
    fn omitted_nodes(&self, id: &GroupId, leaving: &HashSet<MachineId>) -> i64 {
        let reading = self.fleet.groups.get(id).and_then(|group| group.current());
        let Some(reading) = reading.filter(|_| !self.manners.lists_all) else { return 0 };
        let is_unlisted = |machine| !reading.members.contains_key(machine) && !leaving.contains(machine);
        let ready = self.cluster.hosts().map(|(_, host)| &host.node).filter(|node| node.conditions.ready);
        let unlisted = ready.filter(|node| node.machine.as_ref().is_some_and(is_unlisted));
        unlisted.filter(|node| self.fleet.group_of(node) == Some(id)).count() as i64
    }
}

#[derive(Clone, Debug)]
enum Stage {
    Renewing(renew::Renewal),
    Preparing(prepare::Preparation),
    Draining(drain::Drain),
    Quiescing(quiesce::Quiesce),
    Queued(send::Queue),
    Entering(send::Entering),
    Calling(send::Calling),
    Watching(vigil::Vigil),
    Cleaning(end::Cleaning),
    Restoring(end::Restoring),
}

enum Next {
    Stay,
    Go(Stage),
    Undo(Undone),
    End,
}

#[derive(Clone, Debug)]
struct Removal {
    case: Case,
    stage: Stage,
}

impl Removal {
    fn advance(&mut self, cx: &mut Context) -> Next {
        // The answer to a call must be heard even when the cluster cannot be seen.
        self.case.follow_raise(cx);
        if !cx.cluster.is_synced() && !matches!(self.stage, Stage::Calling(_)) {
            return Next::Stay;
        }
        self.case.look_at_node(cx);
        self.case.look_at_storage(cx);
        if let Some(stage) = self.overtaken(cx) {
            return Next::Go(stage);
        }
        // Evictions go on for minutes, so a pause is also looked for meanwhile.
        if self.case.has_evicted && self.case.progress.phase == Phase::Draining {
            cx.instructions.are_recent(cx.now, cx.cluster);
        }
        let case = &mut self.case;
        match &mut self.stage {
            Stage::Renewing(stage) => stage.advance(case, cx),
            Stage::Preparing(stage) => stage.advance(case, cx),
            Stage::Draining(stage) => stage.advance(case, cx),
            Stage::Quiescing(stage) => stage.advance(case, cx),
            Stage::Queued(stage) => stage.advance(case, cx),
            Stage::Entering(stage) => stage.advance(case, cx),
            Stage::Calling(stage) => stage.advance(case, cx),
            Stage::Watching(stage) => ruling::follow(case, cx).unwrap_or_else(|| stage.advance(case, cx)),
            Stage::Cleaning(stage) => stage.advance(case, cx),
            Stage::Restoring(stage) => stage.advance(case, cx),
        }
    }

    /// A delete from elsewhere, real or possible, outranks whatever the removal was doing.
    fn overtaken(&mut self, cx: &mut Context) -> Option<Stage> {
        let case = &mut self.case;
        let window_ends = cx.now + cx.settings.inherited_window();
        if case.rival_call.is_some() {
            case.suspect_marks(cx);
        }
        match &mut self.stage {
            Stage::Calling(_) | Stage::Cleaning(_) => return None,
            Stage::Watching(vigil) => {
                if case.rival_call.take().is_some() && case.progress.phase == Phase::Sending {
                    vigil.extend_window(window_ends);
                }
                return None;
            }
            _ => {}
        }
        let reading = cx.fleet.groups.get(&case.progress.group).and_then(|group| group.current());
        if reading.and_then(|reading| reading.members.get(&case.progress.machine)) == Some(&MachineState::Deleting) {
            return Some(adopt::found_terminating(case, cx));
        }
        case.progress.call = Some(case.rival_call.take()?);
        case.vouched = false;
        case.enter(Phase::Sending, cx);
        Some(Stage::Watching(vigil::Vigil::new(cx.now, window_ends, None)))
    }

    /// Whether a resize of the group now could be mistaken for this removal's cut, or hide it.
    fn holds_size(&self) -> bool {
        match &self.stage {
            _ if self.case.is_raising() => true,
            Stage::Entering(_) | Stage::Calling(_) => true,
            Stage::Watching(vigil) => vigil.holds_group(&self.case),
            _ => false,
        }
    }

    /// Whether the group's other removals must wait. A provider's marks could draw another removal's cut to this machine.
    fn holds_turn(&self) -> bool {
        self.holds_size() || (self.case.undo_owed && !matches!(self.stage, Stage::Watching(_) | Stage::Cleaning(_)))
    }

    /// Whether a call of its own is on its way or within its window.
    fn is_awaiting_own_call(&self, now: Timestamp) -> bool {
        match &self.stage {
            Stage::Calling(_) => true,
            Stage::Watching(vigil) => self.case.vouched && vigil.is_within_window(now),
            _ => false,
        }
    }
}

/// Every removal under way, oldest first.
#[derive(Clone, Debug, Default)]
pub(crate) struct Removals {
    all: Vec<Removal>,
    begun: u64,
    /// The value of each leaving taint that has been there since this process first looked.
    leftovers: Option<BTreeMap<NodeUid, Text>>,
    /// The groups that have been searched for a predecessor's marks with the provider.
    searched: BTreeSet<GroupId>,
    /// The Nodes that a single pass is done with, whatever marks they keep.
    done_with: BTreeSet<NodeUid>,
}

impl Removals {
    /// Begins a removal that the planner has decided.
    pub fn begin(&mut self, leaver: Leaver, aftermath: Aftermath, cx: &mut Context) {
        let progress = Progress { aftermath, ..self.progress(&leaver, Phase::Preparing, cx) };
        let mut case = Case::new(progress, leaver.node.clone(), true, cx.now);
        cx.out.tell(Notice::RemovalBegan { leaver, phase: Phase::Preparing, resumed: false });
        case.look_at_storage(cx);
        let stage = prepare::next_stage(&mut case, cx);
        self.add(case, stage, cx);
    }

    fn progress(&mut self, leaver: &Leaver, phase: Phase, cx: &Context) -> Progress {
        self.begun += 1;
        let node = leaver.node.as_ref().and_then(|node| cx.cluster.find(node));
        Progress {
            id: RemovalId::new(format!("{}-{}", cx.identity.instance, self.begun)),
            group: leaver.group.clone(),
            machine: leaver.machine.clone(),
            serial: cx.fleet.serial_of(&leaver.group, &leaver.machine),
            aftermath: Aftermath::Shrink,
            cause: leaver.cause,
            recorded_class: None,
            phase,
            started_at: cx.now,
            taint: cx.now.unix_seconds().to_string().into(),
            cordoned: false,
            other_marks: node.iter().flat_map(|(_, host)| marks::others(&host.node)).collect(),
            call: None,
            provider_state: None,
            storage_node: None,
            lookalikes: Vec::new(),
            spare: None,
        }
    }

    fn add(&mut self, case: Case, stage: Stage, cx: &mut Context) {
        cx.ledger.enter();
        self.all.push(Removal { case, stage });
    }

    /// Lets each removal take its next step. Returns whether any moved, so that others may be able to as well.
    pub fn advance(&mut self, cx: &mut Context) -> bool {
        let mut holders: HashMap<GroupId, u32> = HashMap::new();
        for removal in self.all.iter().filter(|removal| removal.holds_turn()) {
            *holders.entry(removal.case.progress.group.clone()).or_default() += 1;
        }
        let (mut moved, mut uncut) = (false, cx.underway.uncut.clone());
        self.all.retain_mut(|removal| {
            let held = removal.holds_turn();
            let holders = holders.entry_ref(&removal.case.progress.group).or_default();
            *holders -= u32::from(held);
            cx.turn_is_free = *holders == 0;
            let next = removal.advance(cx);
            moved |= !matches!(next, Next::Stay);
            match next {
                Next::Stay => {}
                Next::Go(stage) => removal.stage = stage,
                Next::Undo(why) => {
                    let uncut = uncut.entry_ref(&removal.case.progress.group).or_default();
                    *uncut = uncut.saturating_sub(removal.case.has_yet_to_cut().into());
                    removal.case.restate_spare(*uncut, cx);
                    removal.stage = Stage::Restoring(end::Restoring::begin(why, &mut removal.case, cx));
                }
                Next::End => {
                    let node = removal.case.node.take().filter(|_| cx.settings.mode.is_a_pass());
                    self.done_with.extend(node.map(|node| node.uid));
                    cx.ledger.touch();
                    return false;
                }
            }
            *holders += u32::from(removal.holds_turn());
            moved |= held && !removal.holds_turn();
            true
        });
        self.discount_new_cuts(cx);
        moved
    }

    /// Keeps the cut of a delete that is on its way from passing for that of an earlier one, which has shown none.
    fn discount_new_cuts(&mut self, cx: &mut Context) {
        let sending = self.all.iter().filter(|removal| matches!(removal.stage, Stage::Calling(_)));
        let sizes: HashMap<GroupId, u32> = sending
            .map(|removal| &removal.case.progress)
            .filter_map(|progress| Some((progress.group.clone(), progress.size_after()?)))
            .collect();
        for Progress { group, phase, call, .. } in self.all.iter_mut().map(|removal| &mut removal.case.progress) {
            if let (Phase::Terminating, Some(call), Some(size)) = (*phase, call, sizes.get(group))
                && !call.cut_seen
                && call.size_before > Some(*size)
            {
                call.size_before = Some(*size);
                cx.ledger.touch();
            }
        }
    }

    /// Whether a resize of the group must wait.
    pub fn hold_size_of(&self, group: &GroupId) -> bool {
        self.all.iter().any(|removal| removal.case.progress.group == *group && removal.holds_size())
    }

    /// Whether the removal waits to learn what became of its delete.
    pub fn is_watching(&self, id: &RemovalId) -> bool {
        self.all.iter().any(|it| it.case.progress.id == *id && matches!(it.stage, Stage::Watching(_)))
    }

    /// Whether a removal answers for the storage record.
    pub fn follow(&self, record: &StorageNode) -> bool {
        self.all.iter().any(|removal| removal.case.progress.storage_node.as_ref() == Some(&record.reference))
    }

    pub fn entries(&self) -> Vec<Entry> {
        self.all.iter().map(Removal::entry).collect()
    }

    pub fn statuses(&self) -> Vec<RemovalStatus> {
        let status = |Removal { case, .. }: &Removal| RemovalStatus {
            leaver: case.leaver(),
            phase: case.progress.phase,
            started_at: case.progress.started_at,
            stuck: case.stuck.clone(),
        };
        self.all.iter().map(status).collect()
    }
}
