//! Makes up a small cluster, a cloud and a storm of faults from a seed.

use ebbtide_core::model::Span;
use ebbtide_core::settings::Settings;

use crate::agenda::{Dice, START, seconds};
use crate::scenario::{
    Action, Call, Cloud, Cpu, Group, Name, Removal, Scenario, States, Step, Time, Topology, Watch, Workload,
    WorkloadKind,
};

/// Faults begin within this many seconds.
const STORM: u32 = 240;
/// By now the backoffs that the storm caused have mostly run out, so a delay is the lasting fault's doing.
const PROBE_AT: u64 = 720;

fn name(text: &str) -> Name {
    Name(text.into())
}

impl Scenario {
    /// The scenario that a seed stands for.
    pub fn random(seed: u64) -> Self {
        let mut scenario = Self::random_storm(seed, true);
        scenario.maybe_add_reaping(seed);
        scenario.maybe_add_people(seed);
        scenario.maybe_add_storage(seed);
        scenario.maybe_use_a_real_provider(seed);
        scenario.maybe_add_groups(seed);
        scenario.maybe_make_untidy(seed);
        scenario.maybe_add_blind_spells(seed);
        scenario.maybe_add_obstacles(seed);
        scenario.about = describe(&scenario) + &scenario.about;
        scenario
    }

    /// The same cluster and passing faults, with nothing that makes a run long.
    pub(crate) fn random_daemon(seed: u64) -> Self {
        let mut scenario = Self::random_storm(seed, false);
        scenario.maybe_use_a_real_provider(seed);
        scenario.about = describe(&scenario) + &scenario.about;
        scenario
    }

    /// Its cluster and its storm, without the hardships that some seeds add to those.
    fn random_storm(seed: u64, may_last: bool) -> Self {
        let mut dice = Dice::new(seed, 0);
        let groups = groups(&mut dice);
        let mut scenario = Self {
            about: String::new(),
            seed: 0,
            start: START,
            duration: seconds(0),
            replicas: dice.number(1..=2),
            pass_interval: None,
            settings: settings(&mut dice),
            cloud: cloud(&mut dice),
            workloads: workloads(&mut dice, &groups),
            scheduler: Default::default(),
            is_traced: false,
            storage: None,
            groups,
            quotas: Vec::new(),
            timeline: Vec::new(),
            expect: Vec::new(),
        };
        let mut storm = Storm { dice, scenario: &scenario, steps: Vec::new() };
        storm.brew(may_last);
        scenario.timeline = storm.steps;
        scenario
    }
}

fn describe(scenario: &Scenario) -> String {
    let Cloud { removal, states, boot_time, delete_time, .. } = &scenario.cloud;
    let habits = [
        (scenario.cloud.repeats_cut_again, ", repeats cut again"),
        (scenario.cloud.reuses_names, ", names are reused"),
        (scenario.cloud.lists_all, ", lists all"),
        (scenario.cloud.lists_serials, ", lists serials"),
        (scenario.cloud.reads_existence, ", reads existence"),
        (scenario.cloud.can_replace, ", can replace"),
        (scenario.cloud.cancels_safely, ", cancels safely"),
        (scenario.cloud.deletes_nodes, ", deletes Nodes"),
        (scenario.cloud.builds, ", works in builds"),
        (!scenario.settings.write_ledger, "; no ledger"),
    ];
    let habits: String = habits.into_iter().filter_map(|(held, words)| held.then_some(words)).collect();
    let group = |group: &Group| format!("{} ({} of {}..{})", group.name, group.nodes, group.min, group.max);
    let groups: Vec<_> = scenario.groups.iter().map(group).collect();
    format!(
        "A random run: {} replicas; groups {}; removal {removal:?}, states {states:?}, boots in {}, deletes in {}{habits}",
        scenario.replicas,
        groups.join(", "),
        Span(boot_time.0),
        Span(delete_time.0)
    )
}

/// Short timers, so that a run holds many removals.
pub(crate) fn brisk_settings() -> Settings {
    let mut settings = Settings::default();
    settings.group_defaults.unneeded_time = seconds(20);
    settings.group_defaults.unready_time = seconds(60);
    settings.group_defaults.max_provision_time = seconds(120);
    settings.health.max_startup_time = seconds(120);
    (settings.grow.first_backoff, settings.grow.longest_backoff) = (seconds(30), seconds(60));
    settings.shrink.delay_after_add = seconds(20);
    settings.shrink.delay_after_failure = seconds(20);
    settings.shrink.recheck_timeout = seconds(30);
    settings.drain.max_eviction_time = seconds(40);
    settings
}

fn settings(dice: &mut Dice) -> Settings {
    let mut settings = brisk_settings();
    settings.write_ledger = dice.percent(92);
    settings.grow.balance = dice.percent(30);
    settings.grow.replace_unjoined_at_minimum = dice.percent(30);
    settings.shrink.delays_are_local = dice.percent(50);
    settings.shrink.max_removals = dice.one_of([1, 2, 10, 10]);
    settings.shrink.max_drains = dice.number(1..=settings.shrink.max_removals.min(2));
    settings.shrink.max_soft_taints = dice.one_of([0, 10]);
    settings.drain.cordon = dice.percent(80);
    settings.drain.evict_daemons_when_empty = dice.percent(30);
    settings
}

fn cloud(dice: &mut Dice) -> Cloud {
    let removal = dice.one_of([Removal::ByName, Removal::ByName, Removal::MarkThenDecrement]);
    // A cloud whose controller picks the machine always shows which one it picked.
    let by_name = removal == Removal::ByName;
    let states =
        if by_name { dice.one_of([States::Promised, States::Shown, States::Hidden]) } else { States::Promised };
    // Only a cloud's own API offers these, and it always shows states.
    let is_native = by_name && states == States::Promised;
    let builds = states == States::Hidden && dice.percent(50);
    Cloud {
        removal,
        states,
        builds,
        lists_all: states == States::Promised && dice.percent(50),
        lists_serials: !by_name || (is_native && dice.percent(50)),
        reads_existence: is_native && dice.percent(70),
        can_replace: states == States::Promised && dice.percent(70),
        repeats_cut_again: builds || dice.percent(50),
        reuses_names: builds || dice.percent(40),
        cancels_safely: dice.percent(40),
        deletes_nodes: dice.percent(50),
        boot_time: Time(dice.seconds(10..=60)),
        delete_time: Time(seconds(dice.one_of([2, 10, 30, 90]))),
        ..Cloud::default()
    }
}

fn groups(dice: &mut Dice) -> Vec<Group> {
    let count = dice.one_of([1, 2, 2, 3]);
    let mut groups: Vec<_> = ["a", "b", "c"][..count]
        .iter()
        .map(|letter| Group {
            name: name(letter),
            zone: name(letter),
            min: dice.one_of([0, 0, 1]),
            max: dice.number(4..=6),
            nodes: dice.number(1..=4),
            cpu: Cpu(dice.one_of([2000, 4000, 4000])),
            ..Group::default()
        })
        .collect();
    if dice.percent(25) {
        groups.push(Group { name: name("other"), nodes: 1, managed: false, ..Group::default() });
    }
    groups
}

fn workloads(dice: &mut Dice, groups: &[Group]) -> Vec<Workload> {
    let plain = |text| Workload { name: name(text), ..Workload::default() };
    let pinned =
        |group: Option<&Group>| group.map(|group| ("group".into(), group.name.0.clone())).into_iter().collect();
    let mut workloads = vec![
        Workload {
            replicas: dice.number(0..=6),
            cpu: Cpu(dice.one_of([500, 900, 1500])),
            one_per_node: dice.percent(15),
            spread: dice.percent(20).then_some(Topology::Zone).into_iter().collect(),
            max_unavailable: dice.percent(50).then_some(1),
            stop_time: Time(seconds(dice.one_of([1, 5, 25]))),
            ..plain("web")
        },
        Workload { replicas: dice.number(0..=3), cpu: Cpu(1500), selector: pinned(groups.first()), ..plain("batch") },
        Workload { replicas: dice.one_of([0, 0, 1]), cpu: Cpu(100), safe_to_evict: false, ..plain("keep") },
        Workload { replicas: 0, cpu: Cpu(1500), one_per_node: true, selector: pinned(groups.get(1)), ..plain("probe") },
    ];
    if dice.percent(40) {
        let detach_time = Time(seconds(dice.one_of([5, 30, 30, 400])));
        workloads.push(Workload { kind: WorkloadKind::StatefulSet, replicas: 2, detach_time, ..plain("db") });
    }
    if dice.percent(50) {
        workloads.insert(0, Workload { kind: WorkloadKind::DaemonSet, cpu: Cpu(100), ..plain("agent") });
    }
    workloads
}

struct Storm<'a> {
    dice: Dice,
    scenario: &'a Scenario,
    steps: Vec<Step>,
}

impl Storm<'_> {
    fn brew(&mut self, may_last: bool) {
        for _ in 0..self.dice.number(1..=4) {
            let (workload, most) = self.dice.one_of([("web", 9), ("web", 2), ("batch", 5), ("batch", 0)]);
            let step = scale(workload, self.dice.number(0..=most), self.moment());
            self.steps.push(step);
        }
        // Each seed draws from a few kinds of fault, so that those meet each other again and again.
        let all: Vec<_> =
            Action::faults().chain([Action::Crash; 4]).chain([Action::LoseReply, Action::Delay]).collect();
        let mut kinds: Vec<_> = (0..self.dice.number(1..=5)).filter_map(|_| self.dice.pick(&all).copied()).collect();
        if self.scenario.cloud.removal == Removal::MarkThenDecrement && self.dice.percent(25) {
            kinds.push(Action::StaleMark);
        }
        for _ in 0..self.dice.number(1..=9) {
            if let Some(action) = self.dice.pick(&kinds).copied() {
                self.add_fault(action);
            }
        }
        if may_last && self.scenario.groups.get(1).is_some_and(|group| group.managed) && self.dice.percent(20) {
            self.add_lasting_fault();
        }
    }

    fn moment(&mut self) -> Time {
        Time(self.dice.millis(0..=STORM * 1000))
    }

    fn add_fault(&mut self, action: Action) {
        // Only the ledger can stop a leader that never learns that it has lost the Lease.
        if action == Action::SecondLeader && !self.scenario.settings.write_ledger {
            return;
        }
        // Where only the listing can be read, a machine that has left its group looks just like one that is gone.
        if action == Action::Detach && !self.scenario.cloud.reads_existence {
            return;
        }
        let mut step = Step { at: self.moment(), action, ..Step::default() };
        if self.dice.percent(65) {
            self.aim_at_a_call(&mut step);
        }
        let (needed, optional) = action.keys();
        let takes = |key| needed.contains(&key) || optional.contains(&key);
        let dice = &mut self.dice;
        if takes("for") && (action != Action::Crash || dice.percent(20)) {
            step.lasting = Some(Time(seconds(dice.one_of([3, 12, 25, 45, 90, 150]))));
        }
        if needed.contains(&"group") || (takes("group") && dice.percent(40)) {
            step.group = dice.pick(&self.scenario.groups).map(|group| group.name.clone());
        }
        if takes("watch") && dice.percent(70) {
            step.watch =
                Some(dice.one_of([Watch::Nodes, Watch::Nodes, Watch::Pods, Watch::Budgets, Watch::Attachments]));
        }
        match action {
            Action::Bind => step.workload = Some(name(dice.one_of(["keep", "web"]))),
            Action::SickenPod => step.workload = Some(name("web")),
            Action::Resize => step.to = Some(dice.number(1..=4)),
            Action::LagWatch => step.by = Some(Time(dice.seconds(1..=40))),
            Action::ClockAhead | Action::ClockBehind => {
                step.by = Some(Time(seconds(dice.one_of([5, 30, 120, 3600]))));
                self.add_fault(Action::Crash);
            }
            _ if takes("call") => self.choose_calls(&mut step),
            _ => {}
        }
        self.steps.push(step);
    }

    fn aim_at_a_call(&mut self, step: &mut Step) {
        use Call::*;
        let call = self.dice.one_of([
            Any,
            Write,
            Write,
            Write,
            Fence,
            UpdateNode,
            Evict,
            ListPods,
            WriteLedger,
            Resize,
            Prepare,
            Commit,
            Commit,
            Commit,
            DeleteNode,
            Undo,
        ]);
        step.at = Time(step.at.0 / self.dice.one_of([1, 10]));
        step.skip = self.dice.number(0..=if matches!(call, Any | Write | UpdateNode | WriteLedger) { 12 } else { 1 });
        *(if self.dice.percent(50) { &mut step.before } else { &mut step.after }) = Some(call);
    }

    fn choose_calls(&mut self, step: &mut Step) {
        use Call::*;
        let call = match step.action {
            // A commit that leaves a receipt in the same write cannot be accepted and leave no trace.
            Action::Swallow if self.scenario.cloud.removal == Removal::MarkThenDecrement => Resize,
            Action::DelayPastWindow | Action::Swallow => self.dice.one_of([Commit, Commit, Commit, Resize]),
            // The API server's refusal is a missing permission, which is no passing fault.
            Action::Refuse => self.dice.one_of([Cloud, Commit, Commit, Prepare, Resize, ReadGroup, Undo]),
            _ => self.dice.one_of([
                Any,
                Write,
                Write,
                Api,
                Cloud,
                UpdateNode,
                WriteLedger,
                Evict,
                ListPods,
                DeleteNode,
                ReadGroup,
                Resize,
                Prepare,
                Commit,
                Commit,
                Commit,
                Commit,
                Observe,
                Finish,
                Undo,
            ]),
        };
        step.call = Some(call);
        if self.dice.percent(60) {
            (step.times, step.lasting) = (Some(self.dice.number(1..=3)), None);
            step.at = Time(step.at.0 / 10);
        }
    }

    /// Afflicts the first group for good, and later asks the second one to grow and to shrink.
    fn add_lasting_fault(&mut self) {
        let (action, call) = self.dice.one_of([
            (Action::LoseRequest, Some(Call::ReadGroup)),
            (Action::LoseRequest, Some(Call::Commit)),
            (Action::Refuse, Some(Call::Commit)),
            (Action::Busy, Some(Call::Prepare)),
            (Action::Busy, Some(Call::UpdateNode)),
            (Action::Refuse, Some(Call::Resize)),
            (Action::StockOut, None),
            (Action::LaunchDuds, None),
            (Action::HoldDeletes, None),
            (Action::HangPods, None),
        ]);
        let at = Time(self.moment().0 / 4);
        self.steps.push(Step { at, action, call, group: Some(name("a")), ..Step::default() });
        self.steps.push(scale("probe", 3, Time(seconds(PROBE_AT))));
        self.steps.push(scale("probe", 0, Time(seconds(PROBE_AT + 150))));
    }
}

fn scale(workload: &str, to: u32, at: Time) -> Step {
    Step { at, action: Action::Scale, workload: Some(name(workload)), to: Some(to), ..Step::default() }
}
