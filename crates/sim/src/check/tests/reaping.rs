//! Reaps that break a rule.

use ebbtide_core::model::{Aftermath, ReapClass, SizeChange};
use ebbtide_core::notice::Leaver;
use ebbtide_core::reason::{Cause, GrowCause, Phase};

use super::*;

const ALL_ON: &str = "reap-unready: true, reap-unknown: true, reap-after: 1, reap-flappy: true, flap-count: 3, \
    reap-old: true, reap-old-threshold-minutes: 6000, reap-ghost: true, reap-unjoined: true, \
    reap-tainted: example.com/faulty, reap-condition: 'KernelDeadlock=True:1m', scale-down-enabled: false";

/// Group `a` has five nodes, which are old if `age` is 100h. Groups `b` and `c` share a zone.
fn reaper_with(settings: &str, age: &str) -> Rogue {
    let text = format!(
        "version: 1
settings: {{{ALL_ON}, {settings}}}
cloud: {{can-replace: true, reads-existence: true}}
groups:
  - {{name: a, nodes: 5, age: {age}}}
  - {{name: b, nodes: 1, zone: east}}
  - {{name: c, nodes: 2, zone: east}}
  - {{name: d, nodes: 3}}
workloads:
  - {{name: web, start-on: [a-1]}}
  - {{name: keep, safe-to-evict: false, start-on: [a-2]}}"
    );
    Rogue::of(Scenario::parse("test", &text).unwrap())
}

fn reaper() -> Rogue {
    reaper_with("", "2h")
}

fn rotator(settings: &str) -> Rogue {
    reaper_with(settings, "100h")
}

impl Rogue {
    pub(super) fn tell(&mut self, notice: Notice) -> &mut Self {
        self.checker.hear(&self.world, self.origin.process, &notice);
        self
    }

    pub(super) fn leaver(&self, name: &str, cause: Cause) -> Leaver {
        let machine = self.world.machines.iter().find(|machine| machine.name.as_str() == name).unwrap();
        let node = self.world.store.nodes.get(&machine.name).map(|entry| entry.node.reference());
        let group = self.world.scenario.groups[machine.group].name.as_str().into();
        Leaver { group, machine: machine.id.clone(), node, cause }
    }

    pub(super) fn begin(&mut self, name: &str, cause: Cause) -> &mut Self {
        self.tell(Notice::RemovalBegan { leaver: self.leaver(name, cause), phase: Phase::Preparing, resumed: false })
    }

    fn choose(&mut self, name: &str, class: ReapClass) -> &mut Self {
        self.begin(name, Cause::Reaped(class))
    }

    /// Deletes the machine, and keeps its group's size.
    fn replace(&mut self, name: &str) -> &mut Self {
        let mut request = self.commit_request(name, Some(name));
        if let Request::Cloud(CloudRequest::Remove { target, .. }) = &mut request {
            (target.id, target.aftermath) = (name.into(), Aftermath::Replace);
            target.group = self.leaver(name, Cause::Empty).group;
        }
        self.fence(name).list(name).call(request)
    }

    fn reap(&mut self, name: &str, class: ReapClass) -> &mut Self {
        self.choose(name, class).replace(name)
    }

    fn raise(&mut self) -> &mut Self {
        let from = self.world.groups[0].target;
        let change = SizeChange { group: "a".into(), from, to: from + 1, max: 10 };
        self.tell(Notice::Growing { change, cause: GrowCause::Reap }).resize(from, from + 1)
    }

    #[track_caller]
    pub(super) fn passes(&self) {
        assert_eq!(self.checker.violation, None);
    }
}

#[test]
fn proper_reaps_pass_and_come_to_rest() {
    let mut dead = reaper();
    dead.someone("{do: silence, node: a-1}")
        .wait(70)
        .reap("a-1", ReapClass::Unknown)
        .wait(60)
        .delete_node("a-1")
        .wait(120);
    assert!(dead.checker.audit(&dead.world));
    dead.passes();
    let mut working = reaper();
    working.someone("{do: declare-faulty, node: a-1}").choose("a-1", ReapClass::Tainted).fence("a-1").raise().wait(90);
    working.evict("a-1", "web").wait(30).list("a-1").commit("a-1").wait(60).delete_node("a-1").wait(60);
    assert!(working.checker.audit(&working.world));
    working.passes();
}

#[test]
fn a_node_must_fit_its_class() {
    for class in [
        ReapClass::Unready,
        ReapClass::Unknown,
        ReapClass::Condition,
        ReapClass::Flappy,
        ReapClass::Tainted,
        ReapClass::Old,
    ] {
        reaper().wait(10).choose("a-3", class).breaks(Reaping, "does not fit");
    }
    let silent = "{do: silence, node: a-3}";
    reaper().someone(silent).wait(50).choose("a-3", ReapClass::Unknown).breaks(Reaping, "does not fit");
    reaper().someone(silent).wait(70).choose("a-3", ReapClass::Unready).breaks(Reaping, "does not fit");
    reaper()
        .someone("{do: deadlock, node: a-3}")
        .wait(50)
        .choose("a-3", ReapClass::Condition)
        .breaks(Reaping, "not fit");
    let mut never_joins = reaper();
    never_joins
        .someone("{do: launch-duds}")
        .resize(5, 6)
        .wait(600)
        .choose("a-6", ReapClass::Unjoined)
        .breaks(Reaping, "to join");
}

#[test]
fn it_must_still_fit_when_it_is_deleted() {
    let mut rogue = reaper();
    rogue.someone("{do: silence, node: a-3, for: 80s}").wait(70).choose("a-3", ReapClass::Unknown).passes();
    rogue.wait(20).replace("a-3").breaks(Reaping, "does not fit");
}

#[test]
fn spared_nodes_are_not_touched() {
    let governor = |name| format!("governor.keikoproj.io/{name}-disabled");
    for label in [governor("node-reaper"), governor("reap-old"), "node-role.kubernetes.io/control-plane".into()] {
        let step = format!("{{do: label, node: a-3, label: {label}}}");
        rotator("").someone(&step).wait(10).choose("a-3", ReapClass::Old).breaks(Reaping, "is spared");
    }
    reaper()
        .someone("{do: degrade, node: a-1}")
        .wait(70)
        .choose("a-1", ReapClass::Unready)
        .breaks(Reaping, "is spared");
}

#[test]
fn nothing_is_reaped_in_a_mass_failure() {
    let cut_off = |step: &str, victim| {
        let mut rogue = reaper();
        rogue.someone(step).wait(70).reap(victim, ReapClass::Unknown);
        rogue
    };
    cut_off("{do: partition, group: c}", "c-1").passes();
    cut_off("{do: partition, group: d}", "d-1").breaks(Reaping, "mass failure");
    cut_off("{do: partition, zone: east}", "c-1").breaks(Reaping, "mass failure");
    let mut rogue = rotator("");
    rogue.someone("{do: partition, group: c}").someone("{do: partition, group: d, nodes: 2}").wait(70);
    rogue.reap("a-3", ReapClass::Old).breaks(Reaping, "mass failure");
}

#[test]
fn nor_once_a_replacement_has_come_up_sick() {
    let mut rogue = rotator("reap-old-throttle: 0");
    rogue.reap("a-3", ReapClass::Old).wait(90).delete_node("a-3").someone("{do: silence, node: a-6}").wait(30);
    rogue.reap("a-4", ReapClass::Old).breaks(Reaping, "come up sick");
}

#[test]
fn the_kill_limit_and_the_throttles_hold() {
    let old = ReapClass::Old;
    rotator("reap-old-throttle: 0").reap("a-3", old).reap("a-4", old).breaks(Reaping, "kill limit");
    rotator("reap-old-throttle: 0, max-kill-nodes: 2").reap("a-3", old).reap("a-4", old).passes();
    let second = |pause: u64, class| {
        let mut rogue = rotator("reap-old-throttle: 600");
        rogue.someone("{do: declare-faulty, node: a-4}").reap("a-3", old).wait(60).delete_node("a-3");
        rogue.wait(pause - 60).reap("a-4", class);
        rogue
    };
    second(590, old).breaks(Reaping, "throttle");
    second(290, ReapClass::Tainted).breaks(Reaping, "throttle");
    second(300, ReapClass::Tainted).passes();
}

#[test]
fn a_dead_node_is_not_drained_and_outlasts_its_machine() {
    let dead = || {
        let mut rogue = reaper();
        rogue.someone("{do: silence, node: a-1}").wait(70);
        rogue
    };
    dead().choose("a-1", ReapClass::Unknown).fence("a-1").evict("a-1", "web").breaks(Reaping, "which is dead");
    dead().reap("a-1", ReapClass::Unknown).delete_node("a-1").breaks(G4, "not gone");
    dead().reap("a-1", ReapClass::Ghost).breaks(Reaping, "taken for a ghost");
}

#[test]
fn a_node_that_works_is_replaced_first_and_keeps_its_protections() {
    let fenced = |settings, name| {
        let mut rogue = rotator(settings);
        rogue.choose(name, ReapClass::Old).fence(name);
        rogue
    };
    fenced("", "a-1").evict("a-1", "web").breaks(Reaping, "before a replacement");
    fenced("", "a-1").raise().wait(30).evict("a-1", "web").breaks(Reaping, "before a replacement");
    fenced("", "a-2").raise().wait(90).evict("a-2", "keep").breaks(G8, "protected");
    let forced = "reap-force: true, reap-protected-timeout: 2m";
    fenced(forced, "a-2").raise().wait(90).evict("a-2", "keep").breaks(G8, "forced out early");
    fenced(forced, "a-2").raise().wait(120).evict("a-2", "keep").passes();
    reaper().someone("{do: silence, node: a-2}").wait(70).reap("a-2", ReapClass::Unknown).breaks(G8, "keep");
}

#[test]
fn a_group_is_raised_once_and_ends_at_its_former_size() {
    rotator("").choose("a-3", ReapClass::Old).raise().raise().breaks(Reaping, "raised more often");
    rotator("").choose("a-3", ReapClass::Old).raise().replace("a-3").breaks(Reaping, "raised more often");
    let cut = || {
        let mut rogue = reaper();
        rogue.someone("{do: silence, node: a-3}").wait(70).choose("a-3", ReapClass::Unknown).remove("a-3");
        rogue.wait(60).delete_node("a-3");
        rogue
    };
    cut().raise().raise().breaks(Reaping, "raised more often");
    cut().wait(48 * 3600).breaks(Reaping, "left a short");
}

#[test]
fn what_should_be_reaped_must_go() {
    reaper().someone("{do: silence, node: a-3}").wait(48 * 3600).breaks(Progress, "a-3 should be reaped");
    reaper().wait(70).someone("{do: reclaim, group: b}").wait(200).breaks(Reaping, "b-1 is a ghost");
}

#[test]
fn reaping_must_come_to_rest() {
    let mut rogue = reaper();
    rogue.someone("{do: declare-faulty, node: a-3}");
    while rogue.checker.violation.is_none() && rogue.world.elapsed() < seconds(200 * 3600) {
        rogue.choose("a-3", ReapClass::Tainted).fence("a-3").wait(10).reopen("a-3").wait(3600);
    }
    rogue.breaks(Progress, "a-3 should be reaped");
}
