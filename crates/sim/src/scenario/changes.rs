//! Adds drift, interruptions and surges to a random run.

use ebbtide_core::settings::{BudgetCause, SurgeMode};

use super::{Action, Call, Cpu, Name, Scenario, Step, Time, Workload};
use crate::agenda::{Dice, seconds};

/// Of the dice.
const STREAM: u64 = 80;
/// The share of runs with each of the three, as a percentage.
const SHARE: u32 = 55;

impl Scenario {
    /// The scenario of that seed, with or without moves and pools. One that single passes play has none of the three.
    pub fn random_with_changes(seed: u64) -> Self {
        let dice = &mut Dice::new(seed, STREAM);
        let mut scenario = dice.one_of([Self::random, Self::random_with_moves, Self::random_with_pools])(seed);
        for add in [Self::add_drift, Self::add_interruptions, Self::add_surges] {
            if scenario.pass_interval.is_none() && dice.percent(SHARE) {
                add(&mut scenario, dice);
            }
        }
        scenario
    }

    pub(crate) fn has_images(&self) -> bool {
        self.timeline.iter().any(|step| Action::OF_IMAGES.contains(&step.action))
    }

    /// Whether decisions in it wait for new pods to be Ready. In other runs a pod passes for Ready from the start, which saves events.
    pub(crate) fn turns_on_readiness(&self) -> bool {
        self.settings.surge.is_on() || self.has_images()
    }

    pub(super) fn add_drift(&mut self, dice: &mut Dice) {
        let group = dice.pick(&self.groups).map(|group| group.name.clone());
        let first = dice.one_of([Action::NewImage, Action::NewImage, Action::BadImage]);
        let later = dice.percent(40).then(|| dice.one_of(Action::OF_IMAGES));
        let mut at = seconds(0);
        for action in [first].into_iter().chain(later) {
            at += dice.seconds(0..=200);
            self.timeline.push(Step { at: Time(at), action, group: group.clone(), ..Step::default() });
        }
        let by_cause = self.settings.budgets.iter_mut().filter(|budget| !budget.causes.is_empty() && dice.percent(50));
        by_cause.for_each(|budget| budget.causes.push(BudgetCause::Drifted));
        self.settings.reap.drifted = true;
        // Only a pod that never finishes can show that a new node is bad.
        self.workloads.iter_mut().filter(|it| it.safe_to_evict).for_each(|it| it.can_finish = false);
        self.about += "; a group drifts";
    }

    pub(super) fn add_interruptions(&mut self, dice: &mut Dice) {
        self.settings.reap.has_queue = dice.percent(50);
        for _ in 0..dice.number(1..=3) {
            let (action, nodes) = (dice.one_of(Action::WARNINGS), Some(dice.one_of([1, 1, 2, 5])));
            let mut step = Step { at: Time(dice.seconds(0..=240)), action, nodes, ..Step::default() };
            if dice.percent(30) {
                (step.nodes, step.after) = (None, Some(dice.one_of([Call::Fence, Call::Evict, Call::ListPods])));
            }
            self.timeline.push(step);
        }
        self.add_mishap(Call::ReadQueue, dice);
        self.about += "; the cloud gives warnings";
    }

    fn add_surges(&mut self, dice: &mut Dice) {
        self.settings.surge.mode = dice.one_of([SurgeMode::Annotated, SurgeMode::All]);
        self.settings.surge.timeout = seconds(dice.one_of([30, 120]));
        let (name, max_unavailable) = (Name("single".into()), dice.percent(60).then_some(0));
        let single =
            Workload { name: name.clone(), cpu: Cpu(200), surge: Some(true), max_unavailable, ..Workload::default() };
        self.workloads.push(Workload { replicas: dice.one_of([1, 1, 2]), ..single });
        let on_a_surge = Step { workload: Some(name), after: Some(Call::Surge), ..Step::default() };
        self.timeline.extend(match dice.number(0..=5) {
            0 => Some(Step { action: Action::Scale, to: Some(dice.number(0..=3)), ..on_a_surge }),
            1 => Some(Step { action: Action::PauseRollout, lasting: Some(Time(dice.seconds(5..=90))), ..on_a_surge }),
            2 => Some(Step { action: Action::Crash, workload: None, skip: dice.number(0..=1), ..on_a_surge }),
            _ => None,
        });
        self.add_mishap(Call::Surge, dice);
        self.about += "; pods are surged";
    }

    pub(super) fn add_mishap(&mut self, call: Call, dice: &mut Dice) {
        let action = dice.one_of([Action::LoseReply, Action::LoseRequest, Action::Delay, Action::Repeat]);
        let step = Step { action, call: Some(call), times: Some(dice.number(1..=3)), ..Step::default() };
        self.timeline.extend(dice.percent(40).then_some(step));
    }
}
