//! A switch to upstream and back, from every phase of a removal.

use ebbtide_core::model::*;
use ebbtide_core::protocol::*;
use ebbtide_core::reason::Phase;
use ebbtide_core::settings::Mode;

use crate::bench::*;
use crate::build::*;
use crate::draining::with_thin_node;
use crate::layer::OPEN;

/// How far the removal of `a-2` has got when Ebbtide is stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stop {
    Candidate,
    Preparing,
    Draining,
    Restoring,
    DeleteLost,
    DeleteUnanswered,
    Terminating,
    Cleaning,
}

/// What upstream does while it leads, beyond stripping the taints that it finds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Deed {
    Nothing,
    Grows,
    RemovesAnother,
    DrainsTheNode,
    DeletesTheNode,
}

#[derive(Clone, Copy, Debug)]
struct Switch {
    stop: Stop,
    lists_states: bool,
    releases_first: bool,
    deed: Deed,
    /// Upstream deletes the ConfigMap unless it is killed.
    ledger_survives: bool,
    seconds_away: u64,
    returns_as: Mode,
}

impl Bench {
    fn run_for(&mut self, seconds: u64) {
        self.run_to(self.now.since(START).as_secs() + seconds);
    }

    fn run_until(&mut self, is_over: impl Fn(&Self) -> bool, switch: Switch) {
        for _ in 0..150 {
            self.run_for(10);
            if is_over(self) {
                return;
            }
        }
        panic!("{:?} and {:?} for good: {switch:?}", self.phases(), self.stuck());
    }

    fn lists(&self, name: &str) -> bool {
        self.pools["a"].reading.members.contains_key(&name.into())
    }

    fn lose_machine(&mut self, name: &str) {
        self.unlist(name);
        if self.nodes.contains_key(name) {
            self.silence(name, 0);
        }
    }

    fn accept_delete(&mut self, name: &str) {
        self.pool("a").reading.target -= 1;
        if self.capabilities.lists_states {
            self.set_state(name, MachineState::Deleting);
        }
    }

    fn is_fenced(&self, name: &str) -> bool {
        self.nodes.get(name).is_none_or(|node| node.cordoned || node.taints.iter().any(Taint::is_hard))
    }

    fn has_no_mark_of_ours(&self) -> bool {
        self.nodes.iter().all(|(name, node)| {
            let is_stored_as_before = self.record(name).is_none() || self.record_state(name) == OPEN;
            node.taints.is_empty() && node.annotations.get(marks::REMOVAL_RECORD).is_none() && is_stored_as_before
        })
    }
}

fn stopped_at(stop: Stop, lists_states: bool) -> Bench {
    let mut bench = if stop == Stop::Preparing { Bench::with_lone_copy() } else { with_thin_node() };
    bench.add_nodes("a", 1);
    bench.add_pod("other-pin", &replica("pin", 100).bare().on("a-3"));
    bench.capabilities.lists_states = lists_states;
    bench.slow_pods = matches!(stop, Stop::Draining | Stop::Restoring);
    if matches!(stop, Stop::DeleteLost | Stop::DeleteUnanswered) {
        bench.hold(|request| is_step(request, Step::Commit));
    }
    bench.run_to(if stop == Stop::Candidate { 30 } else { 68 });
    let phase = match stop {
        Stop::Candidate => None,
        Stop::Preparing => Some(Phase::Preparing),
        Stop::Draining => Some(Phase::Draining),
        Stop::Restoring => {
            bench.hold(|request| matches!(request, Request::Cluster(ClusterRequest::UpdateNode { .. })));
            bench.edit_node("a-2", |node| node.annotations.insert(marks::SCALE_DOWN_DISABLED, "true"));
            bench.run_for(2);
            Some(Phase::Restoring)
        }
        Stop::DeleteLost | Stop::DeleteUnanswered => Some(Phase::Sending),
        Stop::Terminating => Some(Phase::Terminating),
        Stop::Cleaning => {
            bench.hold(|request| matches!(request, Request::Cluster(ClusterRequest::DeleteNode(_))));
            bench.lose_machine("a-2");
            bench.run_for(60);
            Some(Phase::Cleaning)
        }
    };
    assert_eq!(bench.phases(), Vec::from_iter(phase), "{stop:?}");
    bench.crash();
    bench.stop_meddling();
    bench.delete_pod("web");
    match stop {
        Stop::Preparing => bench.move_copy("v", "a-2", "a-1"),
        Stop::Restoring => bench.edit_node("a-2", |node| node.annotations.insert(marks::SCALE_DOWN_DISABLED, "false")),
        Stop::DeleteUnanswered => bench.accept_delete("a-2"),
        _ => {}
    }
    bench
}

/// Runs until all is over. A doomed machine lingers for a while, and must stay fenced and get no second delete.
fn lead(bench: &mut Bench, mode: Mode, is_doomed: bool, switch: Switch) {
    let (deletes, size) = (bench.deletes().len(), bench.size());
    let is_to_go = !is_doomed && mode == Mode::Daemon && bench.lists("a-2");
    bench.settings.mode = mode;
    for _ in 0..10 {
        bench.run_for(10);
        assert!(!is_doomed || bench.is_fenced("a-2"), "a doomed node is open: {switch:?}");
    }
    bench.run_until(|bench| !is_to_go || bench.deletes().len() > deletes, switch);
    if is_doomed || is_to_go {
        bench.lose_machine("a-2");
    }
    bench.run_until(|it| it.status().pass_is_over || (mode == Mode::Daemon && it.phases().is_empty()), switch);
    // Where only the size can tell what became of a delete, and upstream has changed it, a release gives up first.
    if bench.status().left_behind > 0 {
        let is_unknowable = !switch.lists_states && matches!(switch.deed, Deed::Grows | Deed::RemovesAnother);
        assert!(is_unknowable && bench.is_fenced("a-2"), "{:?}: {switch:?}", bench.told("not_released"));
        bench.crash();
        (bench.settings.mode, bench.settings.shrink.enabled) = (Mode::Daemon, false);
        bench.run_until(|bench| bench.phases().is_empty(), switch);
    }
    let deletes_and_decrements = (bench.deletes().len() - deletes, size - bench.size());
    assert_eq!(deletes_and_decrements, (is_to_go.into(), is_to_go.into()), "{switch:?}");
    assert_eq!(bench.nodes.contains_key("a-2"), bench.lists("a-2"), "{switch:?}");
    assert!(bench.has_no_mark_of_ours(), "{switch:?}: {:?}", bench.nodes);
    bench.crash();
}

/// Returns whether it has doomed `a-2`.
fn let_upstream_lead(bench: &mut Bench, may_remove: bool, switch: Switch) -> bool {
    for (name, _) in bench.nodes.clone().iter().filter(|(_, node)| node.has_taint(marks::LEAVING_TAINT)) {
        bench.edit_node(name, |node| {
            node.taints.retain(|taint| taint.key != marks::LEAVING_TAINT);
            node.cordoned = false;
        });
    }
    bench.now = bench.now + secs(switch.seconds_away);
    if !switch.ledger_survives {
        bench.ledger = StoredLedger::default();
    }
    match switch.deed {
        Deed::Grows => {
            bench.add_nodes("a", 1);
            bench.add_pod("new-pin", &replica("pin", 100).bare().on("a-4"));
        }
        Deed::RemovesAnother => {
            bench.accept_delete("a-3");
            bench.unlist("a-3");
            bench.delete_pod("other-pin");
            bench.delete_node("a-3");
        }
        Deed::DrainsTheNode | Deed::DeletesTheNode if may_remove => {
            bench.edit_node("a-2", |node| {
                node.taints.push(taint(marks::LEAVING_TAINT));
                node.cordoned = true;
            });
            if switch.deed == Deed::DeletesTheNode {
                bench.accept_delete("a-2");
                return true;
            }
        }
        _ => {}
    }
    false
}

fn play(switch: Switch) {
    let mut bench = stopped_at(switch.stop, switch.lists_states);
    let mut is_doomed = matches!(switch.stop, Stop::DeleteUnanswered | Stop::Terminating | Stop::Cleaning);
    if switch.releases_first {
        lead(&mut bench, Mode::Release, std::mem::take(&mut is_doomed), switch);
        assert!(bench.nodes.values().all(|node| !node.cordoned), "{switch:?}");
    }
    let may_remove = !is_doomed && bench.nodes.contains_key("a-2");
    is_doomed |= let_upstream_lead(&mut bench, may_remove, switch);
    assert!(!is_doomed || bench.is_fenced("a-2"), "upstream has reopened a doomed node: {switch:?}");
    lead(&mut bench, switch.returns_as, is_doomed, switch);
    // A cordon that upstream set stays, since a person may have set it.
    let is_cordoned = bench.nodes.get("a-2").map(|node| node.cordoned);
    assert!(is_cordoned.is_none_or(|it| it == (switch.deed == Deed::DrainsTheNode)), "{is_cordoned:?}: {switch:?}");
}

fn play_all(releases_first: bool) {
    use {Deed::*, Stop::*};
    for stop in [Candidate, Preparing, Draining, Restoring, DeleteLost, DeleteUnanswered, Terminating, Cleaning] {
        for deed in [Nothing, Grows, RemovesAnother, DrainsTheNode, DeletesTheNode] {
            for (ledger_survives, seconds_away) in [(true, 30), (true, 7200), (false, 30), (false, 7200)] {
                for (lists_states, returns_as) in
                    [true, false].into_iter().flat_map(|it| [(it, Mode::Daemon), (it, Mode::Release)])
                {
                    play(Switch {
                        stop,
                        lists_states,
                        releases_first,
                        deed,
                        ledger_survives,
                        seconds_away,
                        returns_as,
                    });
                }
            }
        }
    }
}

#[test]
fn after_a_release_upstream_finds_no_mark() {
    play_all(true);
}

#[test]
fn with_no_release_a_doomed_node_stays_fenced_and_the_return_settles_everything() {
    play_all(false);
}
