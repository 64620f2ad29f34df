//! Bad histories, played by hand against the world, that the checker must reject.

mod budgets;
mod changes;
mod evictions;
mod moves;
mod people;
mod reaping;
mod reservations;
mod storage;

use std::sync::Arc;

use ebbtide_core::model::{Halt, NodeName, Taint, TaintEffect, marks};
use ebbtide_core::notice::Notice;
use ebbtide_core::protocol::{
    self, CloudRequest, ClusterRequest, Freshness, NodeEdit, RecordEdit, RemovalTarget, Request, TargetNode,
};

use super::Guarantee::*;
use super::{Checker, Guarantee};
use crate::agenda::{NEVER, seconds};
use crate::scenario::{Scenario, Storage};
use crate::world::{NodeEntry, Origin, World};

/// Stands in for an autoscaler that does exactly as it is told.
struct Rogue {
    world: World,
    checker: Checker,
    origin: Origin,
}

impl Rogue {
    fn new(cloud: &str) -> Self {
        Self::with_storage(cloud, None)
    }

    fn with_storage(cloud: &str, storage: Option<Storage>) -> Self {
        let text = format!(
            "version: 1
cloud: {{{cloud}}}
groups: [{{name: a, nodes: 3}}, {{name: b}}, {{name: theirs, nodes: 1, managed: false}}]
workloads:
  - {{name: agent, kind: DaemonSet, cpu: 100m}}
  - {{name: db, kind: StatefulSet, detach-time: 1h, start-on: [a-1]}}
  - {{name: keep, safe-to-evict: false, start-on: [a-2]}}
  - {{name: late, replicas: 0, selector: {{group: b}}}}"
        );
        Self::of(Scenario { storage, ..Scenario::parse("test", &text).unwrap() })
    }

    fn of(scenario: Scenario) -> Self {
        let (mut checker, start) = (Checker::default(), scenario.start);
        checker.process_starts(0, start, 0);
        Self { world: World::new(Arc::new(scenario), 0), checker, origin: Origin::default() }
    }

    fn entry(&self, name: &str) -> &NodeEntry {
        &self.world.store.nodes[&NodeName::new(name)]
    }

    fn take_facts(&mut self) -> &mut Self {
        for fact in std::mem::take(&mut self.world.facts) {
            self.checker.observe(&self.world, &fact);
        }
        self.checker.follow_reservations(&self.world);
        self
    }

    fn call(&mut self, request: Request) -> &mut Self {
        self.checker.judge_request(&self.world, self.origin.process, &request);
        self.world.serve(&request, self.origin);
        self.take_facts()
    }

    fn wait(&mut self, count: u64) -> &mut Self {
        for _ in 0..count / 10 {
            let until = self.world.now + seconds(10);
            while self.world.next_at() <= until {
                self.world.advance();
                self.take_facts();
            }
            self.world.now = until;
            self.checker.audit(&self.world);
        }
        self
    }

    fn someone(&mut self, step: &str) -> &mut Self {
        let step = serde_saphyr::from_str(step).unwrap();
        match self.world.choose_victim(&step, None).filter(|_| step.node.is_some()) {
            Some(machine) => assert!(self.world.meddle(&step, machine)),
            None => self.world.change(&step),
        }
        self.take_facts()
    }

    fn edit(&mut self, name: &str, edit: NodeEdit) -> &mut Self {
        let node = &self.entry(name).node;
        self.call(Request::Cluster(ClusterRequest::UpdateNode {
            node: node.reference(),
            revision: node.revision,
            edit,
        }))
    }

    fn fence(&mut self, name: &str) -> &mut Self {
        let taints = [marks::LEAVING_TAINT, marks::TERMINATING_TAINT];
        let add_taints = taints.map(|key| Taint::new(key, "", TaintEffect::NoSchedule)).into();
        self.edit(name, NodeEdit { add_taints, record: RecordEdit::Set("{}".into()), ..NodeEdit::default() })
    }

    fn reopen(&mut self, name: &str) -> &mut Self {
        let remove_taints = vec![marks::LEAVING_TAINT, marks::TERMINATING_TAINT];
        self.edit(
            name,
            NodeEdit { remove_taints, cordon: Some(false), record: RecordEdit::Clear, ..NodeEdit::default() },
        )
    }

    fn list(&mut self, name: &str) -> &mut Self {
        self.call(Request::Cluster(ClusterRequest::ListPods(self.entry(name).node.reference(), Freshness::Latest)))
    }

    fn evict(&mut self, name: &str, workload: &str) -> &mut Self {
        let name = NodeName::new(name);
        let entry = self.world.store.pods_on(&name).find(|entry| entry.pod.key.name.starts_with(workload));
        let pod = entry.unwrap().pod.reference();
        self.call(Request::Cluster(ClusterRequest::Evict { pod, grace: seconds(30) }))
    }

    fn commit_request(&self, machine_of: &str, node: Option<&str>) -> Request {
        self.step_request(protocol::Step::Commit, machine_of, node)
    }

    fn step_request(&self, step: protocol::Step, machine_of: &str, node: Option<&str>) -> Request {
        let node = node.map(|name| TargetNode {
            reference: self.entry(name).node.reference(),
            provider_id: Default::default(),
            labels: Default::default(),
            annotations: Default::default(),
        });
        let machine = self.world.machines[self.entry(machine_of).machine].id.clone();
        let target = RemovalTarget { id: "r".into(), group: "a".into(), machine, node, ..RemovalTarget::default() };
        Request::Cloud(CloudRequest::Remove { step, target: Box::new(target), start_by: NEVER })
    }

    fn commit(&mut self, name: &str) -> &mut Self {
        self.call(self.commit_request(name, Some(name)))
    }

    fn remove(&mut self, name: &str) -> &mut Self {
        self.fence(name).list(name).commit(name)
    }

    fn announce_halt(&mut self) -> &mut Self {
        let halt = Halt { removal: "r".into(), meant: "meant".into(), taken: "taken".into() };
        self.checker.hear(&self.world, 0, &Notice::RemovalsHalted { group: "a".into(), halt });
        self
    }

    fn delete_node(&mut self, name: &str) -> &mut Self {
        self.call(Request::Cluster(ClusterRequest::DeleteNode(self.entry(name).node.reference())))
    }

    fn resize(&mut self, from: u32, to: u32) -> &mut Self {
        self.call(Request::Cloud(CloudRequest::Resize { group: "a".into(), from, to, start_by: NEVER }))
    }

    #[track_caller]
    fn breaks(&self, guarantee: Guarantee, words: &str) {
        let violation = self.checker.violation.as_ref().expect("the checker found nothing wrong");
        assert!(violation.guarantee == guarantee && violation.what.contains(words), "{violation}");
    }
}

fn rogue() -> Rogue {
    Rogue::new("")
}

#[test]
fn a_proper_removal_passes_and_comes_to_rest() {
    let mut rogue = rogue();
    rogue.remove("a-3").wait(60).delete_node("a-3").wait(60);
    assert!(rogue.checker.audit(&rogue.world));
    assert_eq!(rogue.checker.violation, None);
}

#[test]
fn a_machine_must_be_the_one_behind_the_drained_node() {
    let mut rogue = rogue();
    let request = rogue.commit_request("a-1", Some("a-3"));
    rogue.fence("a-3").list("a-3").call(request).breaks(G1, "another machine's Node");
}

#[test]
fn a_machine_with_a_node_is_not_one_that_never_joined() {
    let mut rogue = rogue();
    rogue.call(rogue.commit_request("a-1", None)).breaks(G1, "undrained");
}

#[test]
fn a_forged_record_authorises_nothing() {
    rogue().someone("{do: forge-record, node: a-3}").remove("a-3").breaks(G1, "forged");
}

#[test]
fn other_parties_nodes_and_marks_are_untouchable() {
    rogue().fence("theirs-1").breaks(G2, "not ours");
    rogue().someone("{do: cordon, node: a-3}").fence("a-3").reopen("a-3").breaks(G2, "someone else's cordon");
    let strip = NodeEdit { remove_taints: vec![crate::world::FOREIGN_TAINT], ..NodeEdit::default() };
    rogue().someone("{do: taint, node: a-3}").edit("a-3", strip).breaks(G2, "someone else's taint");
    let cordon = NodeEdit { cordon: Some(true), ..NodeEdit::default() };
    rogue().edit("a-3", cordon).someone("{do: taint, node: a-3}").reopen("a-3").breaks(G2, "another drainer");
}

#[test]
fn a_size_is_lowered_once_and_never_for_the_cloud_to_choose() {
    Rogue::new("repeats-cut-again: true").remove("a-3").commit("a-3").breaks(G3, "twice");
    Rogue::new("removal: mark-then-decrement").remove("a-3").wait(10).breaks(G3, "pick a victim");
    rogue().resize(3, 2).wait(10).breaks(G3, "pick a victim");
    rogue().resize(3, 4).resize(3, 5).breaks(G3, "as if its size were 3");
}

#[test]
fn a_group_is_halted_exactly_when_a_decrement_takes_the_wrong_machine() {
    let misdirected = || {
        let mut rogue = Rogue::new("removal: mark-then-decrement, delete-time: 1h");
        rogue.call(rogue.step_request(protocol::Step::Prepare, "a-3", Some("a-3")));
        rogue.remove("a-3").someone("{do: stale-mark, node: a-1}").wait(10).fence("a-1");
        rogue
    };
    misdirected().wait(120).breaks(G3, "is not halted");
    misdirected().announce_halt().commit("a-2").breaks(G3, "a group that is halted");
    rogue().announce_halt().breaks(Progress, "for no reason");
}

#[test]
fn a_machine_that_is_seen_dying_is_not_deleted_again() {
    let mut rogue = Rogue::new("repeats-cut-again: true, delete-time: 5m");
    rogue.someone("{do: terminate, node: a-3}").wait(30).remove("a-3").breaks(G3, "another decrement");
}

#[test]
fn an_accepted_delete_is_no_proof_that_the_machine_is_gone() {
    rogue().remove("a-3").delete_node("a-3").breaks(G4, "not gone");
}

#[test]
fn a_doomed_node_is_fenced_first_and_stays_fenced() {
    rogue().commit("a-3").breaks(G5, "before the node was fenced");
    rogue().remove("a-3").reopen("a-3").breaks(G5, "reopened");
    Rogue::new("delete-time: 5m").someone("{do: terminate, node: a-3}").wait(120).breaks(G5, "still takes pods");
}

#[test]
fn a_node_is_not_reopened_while_its_delete_may_yet_land() {
    let mut rogue = rogue();
    let request = rogue.commit_request("a-3", Some("a-3"));
    rogue.fence("a-3").reopen("a-3").world.serve(&request, Origin::default());
    rogue.take_facts().breaks(G5, "landed on an open node");
}

#[test]
fn a_delete_past_the_window_must_be_reported() {
    let mut rogue = Rogue::new("delete-time: 5m");
    let request = rogue.commit_request("a-3", Some("a-3"));
    rogue.world.serve(&request, Origin { past_window: true, ..Origin::default() });
    rogue.take_facts().fence("a-3").wait(120).breaks(G5, "not reported");
}

#[test]
fn a_removal_must_end() {
    rogue().fence("a-3").wait(1800).breaks(G6, "neither removed nor restored");
    rogue().remove("a-3").wait(1800).breaks(G6, "neither removed nor restored");
}

#[test]
fn one_groups_lasting_fault_is_no_reason_to_keep_another_waiting() {
    let mut rogue = rogue();
    rogue.someone("{do: stock-out, group: a}").someone("{do: scale, workload: late, to: 1}");
    rogue.wait(3600).breaks(G7, "no node is on its way for late");
}

#[test]
fn workloads_are_not_killed_with_their_node() {
    rogue().fence("a-2").evict("a-2", "keep").breaks(G8, "protected");
    rogue().evict("a-1", "db").breaks(G8, "not fenced");
    rogue().fence("a-1").list("a-1").evict("a-1", "agent").breaks(G8, "before the workloads");
    rogue().list("a-3").fence("a-3").commit("a-3").breaks(G8, "no fresh list");
    rogue().remove("a-1").breaks(G8, "with db-0 on it");
    rogue().someone("{do: protect, node: a-3}").remove("a-3").breaks(G8, "protected");
    rogue().fence("a-1").evict("a-1", "db").wait(30).list("a-1").commit("a-1").breaks(G8, "volumes");
}

#[test]
fn an_idle_node_must_go() {
    rogue().wait(8 * 3600).breaks(Progress, "a-3 is of no use");
}
