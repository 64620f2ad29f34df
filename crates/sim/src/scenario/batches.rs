//! Makes up a run with requests, gangs, spare room and quotas, on a cloud that often delivers only a part.

use super::{
    Action, Call, Cpu, Group, Name, Provisioning, Quota, RequestClass, Scenario, Scheduler, Step, Time, Watch, Workload,
};
use crate::agenda::{Dice, seconds};

/// Of the dice.
const STREAM: u64 = 90;
/// Jobs are submitted within this many seconds.
const SUBMISSIONS: u32 = 150;

type Addition = fn(&mut Scenario, &mut Dice);

impl Scenario {
    /// The cluster and the faults of that seed, with or without moves and pools, and something that reserves room.
    pub fn random_with_batches(seed: u64) -> Self {
        let (mut scenario, dice) = (Self::random_daemon(seed), &mut Dice::new(seed, STREAM));
        let kind = dice.number(0..=9);
        if kind < 4 {
            scenario.add_moves(seed);
        }
        if kind < 2 {
            scenario.add_pools(seed);
            scenario.settings.moves.enabled = kind == 0;
        }
        for group in &mut scenario.groups {
            (group.nodes, group.max) = (group.nodes.min(2), group.max.min(4));
        }
        while !scenario.has_reservations() {
            let all: [(u32, Addition); 4] =
                [(55, Self::add_request), (15, Self::add_request), (30, Self::add_gang), (35, Self::add_spare_room)];
            for (share, add) in all {
                if dice.percent(share) {
                    add(&mut scenario, dice);
                }
            }
        }
        if dice.percent(25) {
            scenario.add_quota(dice);
        }
        scenario.add_shortages(dice);
        let rules = &mut scenario.settings.reservations;
        (rules.first_backoff, rules.longest_backoff) = (seconds(dice.one_of([20, 60])), seconds(240));
        if dice.percent(8) {
            scenario.add_interruptions(dice);
        } else if dice.percent(8) && scenario.quotas.is_empty() && scenario.workloads.iter().all(|it| it.gang.is_none())
        {
            scenario.add_drift(dice);
        }
        scenario.note_reservations();
        scenario
    }

    fn some_group(&self, dice: &mut Dice) -> Option<Name> {
        dice.pick(&Vec::from_iter(self.groups.iter().filter(|it| it.managed))).map(|group| group.name.clone())
    }

    fn shape(&self, name: &str, dice: &mut Dice) -> Workload {
        let pinned = self.some_group(dice).filter(|_| dice.percent(25));
        Workload {
            name: Name(format!("{name}{}", self.workloads.len()).into()),
            replicas: 0,
            cpu: Cpu(dice.one_of([900, 1800, 1800, 1800, 3500, 3500])),
            selector: pinned.map(|group| ("group".into(), group.0)).into_iter().collect(),
            ..Workload::default()
        }
    }

    /// Often so many that most groups must deliver, and sometimes more than all of them can.
    fn size(&self, job: &Workload, dice: &mut Dice) -> u32 {
        let suits = |group: &&Group| group.managed && job.selector.values().all(|name| *name == group.name.0);
        let each = |group: &Group| ((group.cpu.0 / job.cpu.0) as u32).min(if job.one_per_node { 1 } else { u32::MAX });
        let most: u32 = self.groups.iter().filter(suits).map(|group| group.max * each(group)).sum();
        (most * dice.one_of([0, 20, 40, 55, 70, 80, 120]) / 100).clamp(2, 24)
    }

    /// It starts with so many pods, and may end or be submitted again.
    fn add_job(&mut self, job: Workload, pods: u32, dice: &mut Dice) {
        let (mut at, later) =
            (dice.seconds(0..=SUBMISSIONS), dice.one_of([None, None, Some(0), Some(0), Some(pods + 1)]));
        for to in [Some(pods), later].into_iter().flatten() {
            self.timeline.push(Step {
                at: Time(at),
                workload: Some(job.name.clone()),
                to: Some(to),
                ..Step::default()
            });
            at += dice.seconds(1..=SUBMISSIONS);
        }
        self.workloads.push(job);
    }

    fn add_request(&mut self, dice: &mut Dice) {
        let class = if dice.percent(80) { RequestClass::Atomic } else { RequestClass::CheckCapacity };
        // A few are admitted too late for their booking.
        let admit_time = Time(seconds(if dice.percent(2) { 620 } else { dice.one_of([0, 0, 5, 70]) }));
        let valid_for = dice.percent(8).then(|| Time(dice.seconds(20..=90)));
        let job = Workload { one_per_node: dice.percent(15), ..self.shape("job", dice) };
        let (pods, request) = (self.size(&job, dice), Some(Provisioning { class, admit_time, valid_for }));
        self.add_job(Workload { request, gang: dice.percent(15).then_some(pods), ..job }, pods, dice);
        self.add_mishap(Call::WriteStatus, dice);
        let action = dice.one_of([Action::BreakWatch, Action::SilenceWatch, Action::Crash]);
        let (at, watch) = (Time(dice.seconds(0..=SUBMISSIONS)), (action != Action::Crash).then_some(Watch::Requests));
        let step = Step { at, action, watch, lasting: Some(Time(dice.seconds(1..=45))), ..Step::default() };
        self.timeline.extend(dice.percent(25).then_some(step));
        self.about += "; a queue makes requests";
    }

    fn add_gang(&mut self, dice: &mut Dice) {
        let job = Workload { one_per_node: dice.percent(15), ..self.shape("gang", dice) };
        let pods = self.size(&job, dice);
        self.add_job(Workload { gang: Some(pods - dice.one_of([0, 0, 1])), ..job }, pods, dice);
        self.about += "; there is a gang";
    }

    fn add_spare_room(&mut self, dice: &mut Dice) {
        let (count, shape) = (dice.number(1..=4), self.shape("spare", dice));
        let (buffer, headroom) = if dice.percent(50) { (count, 0) } else { (0, count) };
        self.add_job(Workload { buffer, headroom, ..shape }, dice.number(0..=3), dice);
        self.scheduler = dice.one_of([self.scheduler, Scheduler::Default]);
        self.about += "; room is kept spare";
    }

    fn add_quota(&mut self, dice: &mut Dice) {
        let group = self.some_group(dice).filter(|_| dice.percent(40));
        let counted = || self.groups.iter().filter(|it| group.as_ref().is_none_or(|name| it.name == *name));
        let (nodes, cpu) =
            counted().fold((0, 0), |(nodes, cpu), it| (nodes + it.nodes, cpu + it.cpu.0 * i64::from(it.nodes)));
        let (more, counts_nodes) = (dice.number(0..=3), dice.percent(50));
        self.quotas.push(Quota {
            name: Name("cap".into()),
            selector: group.map(|group| ("group".into(), group.0)).into_iter().collect(),
            nodes: counts_nodes.then_some(nodes + more),
            cpu: (!counts_nodes).then_some(Cpu(cpu + i64::from(more) * 3000)),
        });
        self.about += "; a quota caps it";
    }

    fn add_shortages(&mut self, dice: &mut Dice) {
        for _ in 0..dice.one_of([0, 1, 1, 2]) {
            let action = dice.one_of([Action::StockOut, Action::StockOut, Action::FailLaunches, Action::LaunchDuds]);
            let mut step = Step { action, group: self.some_group(dice), ..Step::default() };
            match dice.number(0..=9) {
                0 | 1 => {}
                2..=4 => step.times = Some(dice.number(1..=2)),
                _ => step.lasting = Some(Time(dice.seconds(120..=450))),
            }
            self.timeline.push(step);
        }
    }
}
