//! What people, other tools and bad luck do to the cluster and the cloud.

use ebbtide_core::model::{Node, NodeName, Taint, TaintEffect, marks};
use serde_json::{Value, json};

use super::kubelet::{set_cordon, set_taint};
use super::{Event, Fact, Life, MachineKey, World};
use crate::agenda::{NEVER, seconds};
use crate::scenario::{Action, Step};

/// The taint of some other drainer.
pub const FOREIGN_TAINT: &str = "example.com/maintenance";

impl World {
    /// The node that a step names; or else the one that the call is about, one being removed, or any.
    pub fn choose_victim(&mut self, step: &Step, called: Option<MachineKey>) -> Option<MachineKey> {
        if let Some(name) = &step.node {
            return self.store.nodes.get(&NodeName::new(name.as_str())).map(|entry| entry.machine);
        }
        let leaving = self.store.nodes.values().find(|entry| entry.node.has_taint(marks::LEAVING_TAINT));
        let likely = called.filter(|key| self.node_of(*key).is_some()).or(leaving.map(|entry| entry.machine));
        likely.filter(|_| !matches!(step.action, Action::ForgeRecord | Action::RivalTaint | Action::StaleMark)).or_else(
            || {
                let all: Vec<_> = self.store.nodes.values().map(|entry| entry.machine).collect();
                self.dice.pick(&all).copied()
            },
        )
    }

    /// Carries out a step that is about a workload or a group.
    pub fn change(&mut self, step: &Step) {
        let workload = step.workload.as_ref().and_then(|name| self.scenario.workload_named(name));
        let group = step.group.as_ref().and_then(|name| self.scenario.group_named(name.as_str()));
        match (step.action, workload, group, step.to) {
            (Action::Scale, Some(workload), _, Some(to)) => self.scale(workload, to),
            (Action::SickenPod, Some(workload), ..) => self.sicken_pod(workload, step),
            (Action::Pause, ..) => self.instruct(step, None),
            (Action::Partition | Action::Reclaim, ..) => self.strike_many(step),
            (action, ..) if Action::WARNINGS.contains(&action) => self.strike_many(step),
            (action, _, Some(group), _) if Action::OF_IMAGES.contains(&action) => self.change_image(group, action),
            (Action::PauseRollout, Some(workload), ..) => {
                self.pause_rollout(workload, step.lasting.unwrap_or_default())
            }
            (Action::LabelEach, ..) => self.label_each(group, step),
            (Action::Redefine, _, Some(group), _) => self.redefine(group, step),
            (Action::Resize, _, Some(group), Some(to)) if !self.is_pooled(group) => {
                let state = &mut self.groups[group];
                state.excused_picks += state.target.saturating_sub(to);
                state.meddled_at = Some(self.now);
                self.troubles.count(Action::Resize, self.now);
                self.set_target(group, to);
            }
            _ => self.troubles.begin(step, group, self.now),
        }
        self.stir();
    }

    fn sicken_pod(&mut self, workload: usize, step: &Step) {
        let mut pods = self.store.pods.iter().rev();
        let Some((&key, _)) = pods.find(|(_, entry)| entry.workload == workload && entry.ready) else { return };
        self.set_pod_ready(key, false);
        let until = step.lasting.map_or(NEVER, |lasting| self.now + lasting.0);
        self.agenda.add(until, Event::PodStarted(key));
        self.troubles.count(step.action, until);
    }

    /// Carries out a step that is about one node, and says whether it changed anything.
    pub fn meddle(&mut self, step: &Step, key: MachineKey) -> bool {
        let Some(node) = self.node_of(key).map(|entry| entry.node.reference()) else { return false };
        if Action::OF_PEOPLE.contains(&step.action) {
            self.instruct(step, Some(node));
            return true;
        }
        let until = step.lasting.map_or(NEVER, |lasting| self.now + lasting.0);
        let changed = match step.action {
            Action::Terminate | Action::Preempt => self.terminate(key, step.action == Action::Terminate),
            Action::Detach => self.detach(key),
            Action::NotReady => {
                (self.machines[key].ready_at, self.machines[key].health.is_cut_off) = (until, false);
                self.heartbeat(key);
                self.agenda.add(until, Event::Heartbeat(key));
                true
            }
            Action::Reregister => {
                self.delete_node(key);
                self.after(seconds(2), Event::Register(key));
                true
            }
            Action::GarblePod => self.garble_pod(step, key),
            Action::Bind => self.bind_directly(step, &node.name),
            Action::StaleMark => self.leave_stale_mark(key),
            Action::ForgeRecord => self.forge_record(&node.name),
            action if Action::WARNINGS.contains(&action) => {
                self.warn(step, key);
                true
            }
            action if Action::AILMENTS.contains(&action) => {
                self.sicken(step, key, until);
                true
            }
            action => {
                let now = self.now.unix_seconds();
                self.store.edit_node(&node.name, |node| edit(action, node, now))
            }
        };
        if changed {
            self.troubles.count(step.action, if until == NEVER { self.now } else { until });
            self.facts.push(Fact::Meddled { machine: key, action: step.action });
            self.stir();
        }
        changed
    }

    pub(super) fn terminate(&mut self, key: MachineKey, lower_size: bool) -> bool {
        if self.machines[key].life.is_doomed() || self.is_committed(key) {
            return false;
        }
        let group = self.machines[key].group;
        let lower_size = (lower_size || self.is_pooled(group)) && !self.is_detached(key);
        self.doom(key);
        self.groups[group].meddled_at = Some(self.now);
        self.set_target(group, self.groups[group].target.saturating_sub(lower_size.into()));
        true
    }

    /// Takes a running machine out of its group, which shrinks by it or launches another.
    fn detach(&mut self, key: MachineKey) -> bool {
        if self.machines[key].life != Life::Running || self.is_detached(key) || self.machines[key].mark.is_some() {
            return false;
        }
        let (group, lower_size) = (self.machines[key].group, self.dice.percent(50));
        let lower_size = lower_size || self.is_pooled(group);
        self.groups[group].members.retain(|member| *member != key);
        self.groups[group].meddled_at = Some(self.now);
        self.set_target(group, self.groups[group].target.saturating_sub(lower_size.into()));
        true
    }

    fn garble_pod(&mut self, step: &Step, key: MachineKey) -> bool {
        let machine = &self.machines[key];
        let Some(pod) = self.store.pod_keys(|entry| entry.pod.node() == Some(&machine.name)).pop() else {
            return false;
        };
        self.troubles.begin(step, Some(machine.group), self.now);
        self.store.edit_pod(pod, |entry| entry.garbled = true);
        if let Some(lasting) = step.lasting {
            self.after(lasting.0, Event::PodReadable(pod));
        }
        true
    }

    /// Adds a replica as a scheduler would that has not yet seen the node's taints.
    fn bind_directly(&mut self, step: &Step, node: &NodeName) -> bool {
        let workload = step.workload.as_ref().and_then(|name| self.scenario.workload_named(name));
        let Some(workload) = workload.filter(|workload| self.has_room(*workload, node)) else { return false };
        self.controllers[workload].replicas += 1;
        self.run_controllers();
        let pod = self.store.pod_keys(|entry| entry.workload == workload && entry.is_pending()).pop();
        pod.inspect(|pod| self.bind(*pod, node)).is_some()
    }

    /// Copies the last true record onto a node that has none, as its kubelet could, in any phase.
    fn forge_record(&mut self, name: &NodeName) -> bool {
        let copied = self.last_record.as_deref().and_then(|text| serde_json::from_str::<Value>(text).ok());
        let mut record = copied.filter(Value::is_object).unwrap_or_else(|| json!({ "version": 1 }));
        record["phase"] = self.dice.one_of(["draining", "sending", "terminating", "cleaning"]).into();
        self.store.edit_node(name, |node| {
            if node.annotations.get(marks::REMOVAL_RECORD).is_none() {
                record["nodeUid"] = node.uid.as_str().into();
                node.annotations.insert(marks::REMOVAL_RECORD, record.to_string());
            }
        })
    }
}

fn edit(action: Action, node: &mut Node, unix_seconds: i64) {
    match action {
        Action::Cordon => set_cordon(node, true),
        Action::Taint => {
            set_taint(node, FOREIGN_TAINT, true);
            set_cordon(node, true);
        }
        Action::Protect => node.annotations.insert(marks::SCALE_DOWN_DISABLED, "true"),
        Action::RivalTaint if !node.has_taint(marks::LEAVING_TAINT) => {
            node.taints.push(Taint::new(marks::LEAVING_TAINT, unix_seconds.to_string(), TaintEffect::NoSchedule));
            set_cordon(node, true);
        }
        // What upstream does at start-up to every node that it takes for its own.
        Action::StripMarks if node.has_taint(marks::LEAVING_TAINT) => {
            set_taint(node, marks::LEAVING_TAINT, false);
            set_cordon(node, false);
        }
        Action::EraseRecord => node.annotations.retain(|key| key != marks::REMOVAL_RECORD),
        _ => {}
    }
}
