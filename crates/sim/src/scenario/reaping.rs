//! Has some random runs reap, within budgets, and gives them nodes that are worth reaping.

use ebbtide_core::model::Timestamp;
use ebbtide_core::settings::{BudgetCause, ConditionRule, NodeBudget, Quota, ReapSettings, TaintRule, Window};

use super::{Action, Call, Cloud, Cpu, Name, Scenario, Step, Time, Workload};
use crate::agenda::{Dice, seconds};
use crate::world::{DEADLOCK, FAULTY_TAINT};

/// The share of random runs that reap, as a percentage.
const SHARE: u32 = 33;
/// Of the dice.
const STREAM: u64 = 11;
/// Longer than a run lasts, so that no replacement grows old.
const OLD_HOURS: u64 = 80;

const LABELS: [&str; 6] = [
    "governor.keikoproj.io/node-reaper-disabled",
    "governor.keikoproj.io/reap-unready-disabled",
    "governor.keikoproj.io/reap-unknown-disabled",
    "governor.keikoproj.io/reap-flappy-disabled",
    "governor.keikoproj.io/reap-old-disabled",
    "node-role.kubernetes.io/control-plane",
];

/// Changes of the clocks in 2027: the zone, the Unix time, and the minutes of Sunday that they go from and to.
const CLOCK_CHANGES: [(&str, i64, i32, i32); 6] = [
    ("Europe/Berlin", 1_806_195_600, 120, 180),
    ("Europe/Berlin", 1_824_944_400, 180, 120),
    ("America/New_York", 1_805_007_600, 120, 180),
    ("America/Santiago", 1_806_807_600, 0, -60),
    ("America/Santiago", 1_820_116_800, 0, 60),
    ("Australia/Lord_Howe", 1_806_764_400, 120, 90),
];

impl Scenario {
    pub(crate) fn maybe_add_reaping(&mut self, seed: u64) {
        let dice = &mut Dice::new(seed, STREAM);
        if !dice.percent(SHARE) {
            return;
        }
        self.settings.reap = reap_settings(dice);
        self.about.push_str("; it reaps");
        self.keep_nodes(dice);
        for _ in 0..dice.number(2..=6) {
            self.timeline.push(self.ailment(dice));
        }
        if dice.percent(50) {
            self.add_budgets(dice);
        }
        if dice.percent(20) {
            self.use_passes(dice);
        }
    }

    /// A pass needs a cloud that recalls its machines by id, runs alone, and knows its marks only by their record.
    fn use_passes(&mut self, dice: &mut Dice) {
        let Cloud { can_replace, deletes_nodes, boot_time, delete_time, .. } = self.cloud;
        let cloud = Cloud { lists_all: true, reads_existence: true, ..Cloud::default() };
        self.cloud = Cloud { can_replace, deletes_nodes, boot_time, delete_time, ..cloud };
        self.timeline
            .retain(|step| !matches!(step.action, Action::SecondLeader | Action::Detach | Action::EraseRecord));
        self.run_in_passes(seconds(dice.one_of([20, 120])));
        self.about.push_str("; in single passes");
    }

    /// Makes groups large enough for a mass failure, and keeps scale-down from emptying them first.
    fn keep_nodes(&mut self, dice: &mut Dice) {
        for group in self.groups.iter_mut().filter(|group| group.managed) {
            group.nodes += dice.number(0..=3);
            group.max = group.nodes + dice.one_of([0, 1, 3, 3]);
            group.min = dice.one_of([group.min, group.nodes - 1, group.nodes]);
            group.zone = dice.one_of([None, None, Some("a")]).map_or(group.zone.clone(), |zone| Name(zone.into()));
            group.age = Time(seconds(3600 * dice.one_of([2, 2, OLD_HOURS * 21 / 20, OLD_HOURS * 2])));
        }
        self.settings.shrink.enabled = dice.percent(70);
        if dice.percent(50) {
            let replicas = self.groups.iter().map(|group| group.nodes).sum::<u32>() - dice.number(0..=1);
            let name = Name("anchor".into());
            self.workloads.push(Workload { name, replicas, cpu: Cpu(100), one_per_node: true, ..Workload::default() });
        }
    }

    fn ailment(&self, dice: &mut Dice) -> Step {
        use Action::*;
        let common = [NotReady, NotReady, Silence, Partition, Partition, Preempt, Reclaim, LaunchSick, LaunchDuds];
        let action = if dice.percent(50) { dice.one_of(common) } else { dice.one_of(Action::AILMENTS) };
        let mut step = Step { at: Time(dice.seconds(0..=200)), action, ..Step::default() };
        if dice.percent(25) {
            let call = dice.one_of([Call::Fence, Call::Resize, Call::Evict, Call::ListPods, Call::Commit]);
            (step.at, step.after, step.skip) = (Time::default(), Some(call), dice.number(0..=1));
        }
        let group = dice.pick(&self.groups).cloned().unwrap_or_default();
        let takes = |key| action.keys().1.contains(&key);
        if takes("node") && step.after.is_none() {
            step.node = Some(Name(format!("{}-{}", group.name, dice.number(1..=group.nodes)).into()));
        }
        if takes("for") && dice.percent(60) {
            step.lasting = Some(Time(seconds(dice.one_of([30, 65, 75, 100, 200, 400]))));
        }
        match (action, dice.number(1..=3)) {
            (Label, _) => step.label = Some(dice.one_of(LABELS).into()),
            (Flap, _) => step.times = Some(dice.number(1..=5)),
            (LaunchSick | LaunchDuds, times) => (step.at, step.times) = (Time::default(), Some(times)),
            (Partition | Reclaim, 1) => step.group = Some(group.name),
            (Partition | Reclaim, 2) => step.zone = Some(group.zone),
            (Partition | Reclaim, _) => step.nodes = Some(dice.number(2..=6)),
            _ => {}
        }
        step
    }

    /// The run starts just before the clocks change, and the windows open and close at about that time.
    fn add_budgets(&mut self, dice: &mut Dice) {
        let (zone, change, before, after) = dice.one_of(CLOCK_CHANGES);
        self.start = Timestamp::from_unix_seconds(change - i64::from(dice.number(20..=240)));
        self.duration = seconds(480);
        self.about.push_str(&format!(", within budgets, as the clocks of {zone} change"));
        for place in 1..=dice.number(1..=2) {
            let quota = |dice: &mut Dice| {
                let (count, percent) = (Quota::Count, Quota::Percent);
                Some(dice.one_of([
                    count(0),
                    count(1),
                    count(1),
                    count(1),
                    count(2),
                    percent(10),
                    percent(34),
                    percent(100),
                ]))
            };
            let mut budget = NodeBudget { name: place.to_string().into(), ..NodeBudget::default() };
            *(if dice.percent(60) { &mut budget.nodes } else { &mut budget.nodes_per_group }) = quota(dice);
            if dice.percent(30) {
                budget.groups =
                    self.groups.iter().take(dice.number(1..=2) as usize).map(|it| it.name.as_str().into()).collect();
            }
            if dice.percent(40) {
                let causes =
                    BudgetCause::ALL.iter().map(|(_, cause)| *cause).filter(|it| *it != BudgetCause::Requested);
                budget.causes = causes.filter(|_| dice.percent(50)).collect();
            }
            budget.windows = (0..dice.number(0..=2)).filter_map(|_| window(dice, zone, before, after)).collect();
            self.settings.budgets.push(budget);
        }
    }
}

/// `None` if it would close as it opens.
fn window(dice: &mut Dice, zone: &str, before: i32, after: i32) -> Option<Window> {
    let edges = [before - 200, before - 1, before, (before + after) / 2, after, after + 2, after + 200];
    let [from, to] = [(); 2].map(|()| dice.one_of(edges).rem_euclid(24 * 60));
    let day = dice.one_of(["", "", "Sat", "Sun", "Sat Sun"]);
    format!("{day} {}:{:02}-{}:{:02} {zone}", from / 60, from % 60, to / 60, to % 60).parse().ok()
}

fn reap_settings(dice: &mut Dice) -> ReapSettings {
    let taint = TaintRule { key: FAULTY_TAINT.into(), value: None, effect: None };
    let condition = ConditionRule { name: DEADLOCK.into(), status: "True".into(), after: seconds(40) };
    ReapSettings {
        unready: dice.percent(85),
        unknown: dice.percent(85),
        after: seconds(60),
        soft: dice.percent(70),
        flappy: dice.percent(70),
        flap_count: 3,
        old: dice.percent(50),
        old_age: seconds(OLD_HOURS * 3600),
        ghost: dice.percent(70),
        unjoined: dice.percent(50),
        unjoined_age: seconds(dice.one_of([120, 180])),
        taints: dice.percent(80).then_some(taint).into_iter().collect(),
        conditions: dice.percent(80).then_some(condition).into_iter().collect(),
        wants_stable_group: dice.percent(70),
        max_kills: dice.one_of([1, 1, 2, 5]),
        throttle: seconds(dice.one_of([0, 0, 30, 150])),
        old_throttle: seconds(dice.one_of([0, 0, 60, 200])),
        drain_timeout: seconds(90),
        reconsider_after: seconds(120),
        protected_patience: seconds(dice.one_of([0, 60])),
        force: dice.percent(30),
        ..ReapSettings::default()
    }
}
