//! Nodes for the reaper, and a cloud that does what it is asked.

use ebbtide_core::model::*;
use ebbtide_core::protocol::Step;
use ebbtide_core::reason::{Exempt, Keep};
use ebbtide_core::settings::{Mode, ReapSettings, TaintRule};

use crate::bench::*;
use crate::build::*;

pub const WORN: &str = "example.com/worn";
pub const DISABLED: &str = "governor.keikoproj.io/node-reaper-disabled";

impl Bench {
    /// Group `a` on a cloud that can replace a machine, with the dead and `WORN` nodes reaped and scale-down off.
    pub fn reaping(nodes: u32) -> Self {
        let mut bench = Self::new([pool("a", 4), pool("b", 4)]);
        bench.add_nodes("a", nodes);
        bench.settings.shrink.enabled = false;
        let taints = vec![TaintRule { key: WORN.into(), value: None, effect: None }];
        bench.settings.reap = ReapSettings { unready: true, unknown: true, ghost: true, taints, ..Default::default() };
        (bench.capabilities.can_replace, bench.capabilities.lists_all, bench.capabilities.ids_are_unique) =
            (true, true, true);
        bench
    }

    pub fn in_one_pass(mut self) -> Self {
        (self.settings.mode, self.settings.write_ledger) = (Mode::OnePass, false);
        self
    }

    pub fn unpaced(mut self, max_kills: u32) -> Self {
        let reap = &mut self.settings.reap;
        (reap.max_kills, reap.throttle, reap.old_throttle) = (max_kills, secs(0), secs(0));
        self
    }

    /// The node fell silent that many seconds ago.
    pub fn silence(&mut self, name: &str, ago: i64) {
        let since = Timestamp(self.now.0 - ago * 1000);
        self.edit_node(name, |node| node.conditions = Conditions { silent: true, since, ..Conditions::default() });
    }

    pub fn kill(&mut self, name: &str) {
        self.silence(name, 3600);
    }

    pub fn heal(&mut self, name: &str) {
        let since = self.now;
        self.edit_node(name, |node| node.conditions = Conditions { ready: true, since, ..Conditions::default() });
    }

    pub fn wear(&mut self, name: &str) {
        self.edit_node(name, |node| node.taints.push(taint(WORN)));
    }

    pub fn mend(&mut self, name: &str) {
        self.edit_node(name, |node| node.taints.retain(|taint| taint.key != WORN));
    }

    /// As [`Self::run_to`], while every ten seconds machines that are being deleted go, and missing ones join.
    pub fn run_with_cloud_to(&mut self, second: u64) {
        for at in (self.now.since(START).as_secs() + 10..second).step_by(10) {
            self.run_to(at);
            for id in ["a", "b"] {
                self.pool(id).reading.members.retain(|_, state| *state != MachineState::Deleting);
                self.join_all(id);
            }
        }
        self.run_to(second);
    }

    /// The machines that a delete was sent for.
    pub fn reaped(&self) -> Vec<String> {
        self.targets(Step::Commit).iter().map(|target| target.machine.to_string()).collect()
    }

    pub fn size(&self) -> u32 {
        self.pools["a"].reading.target
    }

    pub fn waits_for(&self, machine: &str) -> Option<Keep> {
        let mut spared = self.status().spared.iter();
        spared.find(|(leaver, _)| leaver.machine.as_str() == machine).map(|(_, keep)| keep.clone())
    }

    pub fn spared(&self, machine: &str) -> Option<Exempt> {
        self.waits_for(machine).map(|keep| match keep {
            Keep::Exempt(why) => why,
            other => panic!("{machine} waits since {other}"),
        })
    }

    pub fn note(&self, node: &str, key: &str) -> Option<String> {
        self.nodes[node].annotations.get(key).map(ToString::to_string)
    }
}

pub fn protected(node: &str) -> Replica {
    replica("job", 100).on(node).with(|it| it.policy.safe_to_evict = SafeToEvict::No).finishing()
}
