//! What people ask for: pauses, removals, cancellations and verdicts.

use std::sync::Arc;

use ebbtide_core::model::*;
use ebbtide_core::protocol::*;
use ebbtide_core::reason::{Blocker, BudgetHold, Keep, Phase, Stuck, Undone};
use ebbtide_core::settings::{BudgetCause, NodeBudget, Quota, ReapSettings};
use ebbtide_core::view::{LedgerView, Progress};

use crate::bench::*;
use crate::build::*;
use crate::reapable::*;
use crate::settling::with_dropped_delete;

impl Bench {
    pub fn controls(&self) -> Controls {
        match self.objects.get(&(Kind::Control, key("control"))) {
            Some(Object::Control(held)) => (**held).clone(),
            _ => Controls::default(),
        }
    }

    fn edit_controls(&mut self, edit: impl FnOnce(&mut Controls)) {
        let mut controls = self.controls();
        edit(&mut controls);
        self.put(Kind::Control, key("control"), Object::Control(Arc::new(controls)));
    }

    pub fn instruct(&mut self, directive: Directive) {
        let instruction = Instruction::new(directive, self.now);
        self.edit_controls(|controls| {
            controls.instructions.retain(|held| held.directive.key() != instruction.directive.key());
            controls.instructions.push(instruction);
        });
    }

    pub fn withdraw_all(&mut self) {
        self.remove(Kind::Control, key("control"));
    }

    pub fn pause(&mut self, group: Option<&str>, removals_only: bool) {
        self.instruct(Directive::Pause { group: group.map(Into::into), removals_only });
    }

    pub fn ask_to_remove(&mut self, node: &str, replace: bool) {
        self.instruct(Directive::Remove { node: self.nodes[node].reference(), replace });
    }

    pub fn cancel(&mut self, node: &str) {
        self.instruct(Directive::Cancel { node: self.nodes[node].reference() });
    }

    pub fn rule(&mut self, node: &str, verdict: Ruling) {
        let removal = self.targets(Step::Commit)[0].id.clone();
        self.instruct(Directive::Resolve { removal, node: Some(self.nodes[node].reference()), verdict });
    }

    fn progress(&mut self) -> Vec<Progress> {
        self.overview().instructions.iter().map(|it| it.progress).collect()
    }
}

/// Three nodes that are too busy to go by themselves. `web` on `a-2` fits on the others.
fn busy() -> Bench {
    let mut bench = Bench::new([pool("a", 4), pool("b", 4)]);
    bench.add_nodes("a", 3);
    for (pod, node, millis) in
        [("one", "a-1", 2100), ("web", "a-2", 1100), ("api", "a-2", 1100), ("three", "a-3", 2100)]
    {
        bench.add_pod(pod, &replica(pod, millis).on(node));
    }
    bench.run_to(5);
    bench
}

#[test]
fn a_pause_stops_growth_and_removals_in_its_group_alone_and_outlives_a_restart() {
    let mut bench = Bench::new([pool("a", 4).in_zone("x"), pool("b", 4).in_zone("y")]);
    bench.add_nodes("a", 1);
    bench.add_nodes("b", 1);
    bench.pause(Some("a"), false);
    bench.run_to(80);
    bench.add_pods(2, &replica("web", 3000).with(|it| it.needs.node_selector = Selector::of([(ZONE, "x")])));
    bench.crash();
    bench.run_to(300);
    assert_eq!(
        (bench.deletes(), bench.resizes(), bench.kept("a-1")),
        (vec!["b-1@65".into()], vec![], Some(Keep::Paused))
    );
    assert!(bench.told("pod_cannot_be_helped")[0].contains("1 the group is paused"));
    bench.withdraw_all();
    bench.run_to(301);
    assert_eq!((bench.resizes(), bench.told("resumed").len()), (vec!["a 1->2".into()], 1));
}

#[test]
fn a_pause_of_removals_lets_the_group_grow_and_a_full_one_stops_repairs_too() {
    for (removals_only, resizes) in [(true, vec!["a 0->2".to_owned()]), (false, vec![])] {
        let mut bench = Bench::new([pool("a", 4).sized(2, 9)]);
        bench.settings.grow.enforce_minimum = true;
        bench.pause(None, removals_only);
        bench.run_to(30);
        assert_eq!(bench.resizes(), resizes);
    }
}

#[test]
fn a_pause_or_a_cancel_undoes_a_removal_until_its_delete_is_sent_and_never_after() {
    let stops: [fn(&mut Bench); 2] = [|bench| bench.pause(None, true), |bench| bench.cancel("a-2")];
    for (stop, second) in stops.into_iter().flat_map(|stop| [59, 61, 64, 66].map(|second| (stop, second))) {
        let mut bench = Bench::with_idle_node();
        bench.run_to(second);
        stop(&mut bench);
        bench.run_to(100);
        let is_too_late = second > 65;
        assert_eq!(
            (bench.marks("a-2"), bench.deletes().len()),
            (if is_too_late { DOOMED } else { "" }.into(), is_too_late.into())
        );
        if is_too_late {
            bench.unlist("a-2");
        }
        bench.run_to(900);
        assert_eq!((bench.nodes.contains_key("a-2"), bench.deletes().len()), (!is_too_late, is_too_late.into()));
    }
}

#[test]
fn a_cancel_that_comes_during_the_last_look_stops_the_delete() {
    let mut bench = Bench::with_idle_node();
    bench.run_to(64);
    let mut lists = 0;
    bench.meddle(move |request| {
        lists += u32::from(matches!(request, Request::Cluster(ClusterRequest::ListPods(..))));
        (lists == 2 && matches!(request, Request::Cluster(ClusterRequest::ListPods(..)))).then_some(Meddle::Hold)
    });
    bench.run_to(66);
    assert_eq!(bench.phases(), [Phase::Sending]);
    bench.cancel("a-2");
    bench.release();
    bench.run_to(100);
    assert_eq!((bench.deletes().len(), bench.marks("a-2")), (0, String::new()));
}

#[test]
fn a_cancel_keeps_its_node_for_an_hour() {
    let mut bench = Bench::with_idle_node();
    bench.run_to(62);
    bench.cancel("a-2");
    bench.run_to(3660);
    assert_eq!((bench.deletes().len(), bench.kept("a-2")), (0, Some(Keep::Cancelled(START + secs(3662)))));
    bench.run_to(3800);
    assert_eq!(bench.deletes().len(), 1);
}

#[test]
fn a_pause_holds_while_the_control_map_cannot_be_read_even_for_a_successor() {
    let mut bench = Bench::with_idle_node();
    bench.pause(None, false);
    bench.run_to(20);
    bench.observe(Kind::Control, Change::Unavailable);
    bench.run_to(200);
    bench.crash();
    bench.now = START + secs(7200);
    bench.start();
    bench.observe(Kind::Control, Change::Unavailable);
    bench.run_to(7400);
    assert_eq!((bench.deletes().len(), bench.kept("a-2")), (0, Some(Keep::Paused)));
    assert!(bench.overview().troubles[0].contains("control ConfigMap"));
}

#[test]
fn a_pause_that_cannot_be_read_stops_removals_and_says_so() {
    let mut bench = Bench::with_idle_node();
    bench.edit_controls(|controls| *controls = Controls::parse([("pause.all", "yes")]));
    bench.run_to(200);
    assert_eq!((bench.deletes().len(), bench.told("bad_instruction").len()), (0, 1));
}

#[test]
fn a_pause_keeps_dead_nodes_ghosts_and_machines_that_never_joined() {
    let mut bench = Bench::reaping(20).unpaced(9);
    bench.settings.reap.wants_stable_group = false;
    bench.pause(Some("a"), true);
    bench.run_to(5);
    bench.kill("a-1");
    bench.kill("a-2");
    bench.unlist("a-2");
    bench.launch("a", MachineState::Running);
    bench.answer_step(Step::Observe, Ok(StepReport { exists: Some(false), ..StepReport::default() }));
    bench.run_to(1200);
    assert_eq!((bench.reaped().len(), bench.nodes.len()), (0, 20));
    bench.withdraw_all();
    bench.run_to(1300);
    assert_eq!((bench.reaped().len(), bench.nodes.len()), (2, 18));
}

#[test]
fn a_requested_removal_ignores_use_timers_and_cooldowns_and_goes_the_usual_way() {
    let mut bench = busy();
    bench.settings.shrink.enabled = false;
    bench.crash();
    bench.ask_to_remove("a-2", false);
    bench.run_to(6);
    assert_eq!((bench.marks("a-2"), bench.progress()), (DRAINING.into(), vec![Progress::InForce]));
    bench.crash();
    bench.run_with_cloud_to(200);
    assert_eq!((bench.evictions().len(), bench.reaped(), bench.size()), (2, vec!["a-2".into()], 2));
    assert_eq!(bench.progress(), [Progress::Done]);
}

#[test]
fn a_request_waits_for_every_protection() {
    type Case = (fn(&mut Bench), fn(&Keep) -> bool);
    let cases: [Case; 6] = [
        (|it| it.add_pod("job", &protected("a-2")), |it| matches!(it, Keep::Blocked(_, Blocker::Protected))),
        (|it| it.add_pod("big", &replica("big", 1700).on("a-2")), |it| matches!(it, Keep::NoRoom(_))),
        (|it| it.pool("a").spec.min = 3, |it| *it == Keep::GroupMinimum),
        (|it| it.pause(None, true), |it| *it == Keep::Paused),
        (
            |it| it.edit_node("a-2", |node| node.annotations.insert(marks::SCALE_DOWN_DISABLED, "true")),
            |it| *it == Keep::Annotated,
        ),
        (
            |it| {
                let causes = vec![BudgetCause::Requested];
                it.settings.budgets =
                    vec![NodeBudget { nodes: Some(Quota::Count(0)), causes, ..NodeBudget::default() }];
            },
            |it| matches!(it, Keep::Budget(_, BudgetHold::Forbidden)),
        ),
    ];
    for (protect, is_the_reason) in cases {
        let mut bench = busy();
        protect(&mut bench);
        bench.crash();
        bench.ask_to_remove("a-2", false);
        bench.run_to(100);
        assert!(is_the_reason(&bench.kept("a-2").unwrap()), "{:?}", bench.kept("a-2"));
        assert_eq!((bench.marks("a-2"), bench.evictions().len()), (String::new(), 0));
        assert!(bench.progress().contains(&Progress::Waiting));
    }
}

#[test]
fn a_request_is_for_one_node_and_one_hour() {
    for replace in [false, true] {
        let mut bench = busy();
        bench.ask_to_remove("a-2", replace);
        bench.join("a", "a-2", |node| node.created = Timestamp(0));
        bench.run_to(100);
        assert_eq!((bench.phases(), bench.progress()), (vec![], vec![Progress::Done]), "a namesake is not meant");

        bench.pause(None, true);
        bench.ask_to_remove("a-2", replace);
        bench.run_to(3710);
        bench.edit_controls(|controls| {
            controls.instructions.retain(|it| !matches!(it.directive, Directive::Pause { .. }))
        });
        bench.run_to(3800);
        assert_eq!((bench.told("removal_began").len(), bench.progress().pop()), (0, Some(Progress::Lapsed)));
    }
}

#[test]
fn a_request_that_fails_is_not_tried_again_until_a_person_asks_again() {
    for replace in [false, true] {
        let mut bench = busy();
        let refusal = Reply::Done(Err(ApiError::BudgetSpent("no".into())));
        bench.answer_api(|request| matches!(request, ClusterRequest::Evict { .. }), refusal);
        bench.ask_to_remove("a-2", replace);
        bench.run_with_cloud_to(900);
        bench.crash();
        bench.stop_meddling();
        bench.run_with_cloud_to(2000);
        let tries = bench.told("removal_began").iter().filter(|text| text.contains("a-2")).count();
        assert_eq!((tries, bench.marks("a-2"), bench.progress()), (1, String::new(), vec![Progress::Failed]));
        bench.ask_to_remove("a-2", replace);
        bench.run_with_cloud_to(2200);
        assert!(!bench.nodes.contains_key("a-2"));
    }
}

#[test]
fn a_request_that_is_withdrawn_is_undone() {
    let mut bench = busy();
    bench.ask_to_remove("a-2", false);
    bench.run_to(7);
    bench.withdraw_all();
    bench.run_to(100);
    assert_eq!(
        (bench.undone(), bench.marks("a-2"), bench.evictions().len()),
        (vec![Undone::Withdrawn], String::new(), 0)
    );
}

#[test]
fn a_replacement_comes_first_with_every_class_off_and_keeps_the_size() {
    let mut bench = busy();
    assert_eq!(bench.settings.reap, ReapSettings::default());
    bench.pool("a").spec.min = 3;
    bench.ask_to_remove("a-2", true);
    bench.run_to(100);
    assert_eq!((bench.resizes(), bench.evictions().len()), (vec!["a 3->4".into()], 0));
    bench.crash();
    bench.run_with_cloud_to(300);
    assert_eq!(
        (bench.reaped(), bench.resizes().len(), bench.size(), bench.phases()),
        (vec!["a-2".into()], 1, 3, vec![])
    );

    bench.ask_to_remove("a-3", true);
    bench.run_to(301);
    assert_eq!(bench.marks("a-3"), DRAINING, "the reaper's throttle does not hold a person back");
}

#[test]
fn a_cancelled_replacement_leaves_no_spare() {
    let mut bench = busy();
    bench.settings.shrink.enabled = false;
    bench.crash();
    bench.ask_to_remove("a-2", true);
    bench.run_to(30);
    bench.cancel("a-2");
    bench.run_with_cloud_to(300);
    assert_eq!((bench.reaped(), bench.size(), bench.marks("a-2")), (vec!["a-4".into()], 3, String::new()));
    assert_eq!(bench.note("a-2", marks::STANDBY), None);
}

/// The delete of `a-2` was dropped, and someone has resized its group, so that nothing tells what became of it.
pub fn unknowable() -> Bench {
    let mut bench = with_dropped_delete(false);
    bench.pool("a").reading.target = 4;
    bench
}

#[test]
fn a_verdict_ends_a_stuck_removal_and_no_delete_follows() {
    for verdict in [Ruling::Gone, Ruling::Alive] {
        let mut bench = unknowable();
        bench.rule("a-2", verdict);
        bench.run_to(140);
        assert_eq!(bench.marks("a-2"), DOOMED, "evidence may still come");
        assert_eq!((bench.progress(), bench.overview().removals[0].can_be_undone()), (vec![Progress::Waiting], false));
        bench.run_to(160);
        if verdict == Ruling::Gone {
            assert_eq!(bench.marks("a-2"), DOOMED, "its kubelet still reports");
            bench.kill("a-2");
            bench.run_to(180);
            bench.unlist("a-2");
            bench.run_to(220);
            bench.set_state("a-2", MachineState::Running);
        }
        assert_eq!((bench.phases(), bench.nodes.contains_key("a-2")), (vec![], verdict == Ruling::Alive));
        assert_eq!(bench.progress(), [Progress::Done]);
        bench.pool("a").reading.target = 2;
        bench.crash();
        bench.run_to(3500);
        assert_eq!((bench.deletes().len(), bench.steps(Step::Destroy).len(), bench.told("resolved").len()), (1, 0, 1));
        assert_eq!(bench.told("resolved")[0].ends_with("is gone"), verdict == Ruling::Gone);
    }
}

#[test]
fn a_verdict_of_alive_puts_back_a_size_that_our_delete_lowered() {
    let mut bench = with_dropped_delete(false);
    bench.pool("a").reading.target = 1;
    bench.rule("a-2", Ruling::Alive);
    bench.run_to(1500);
    assert_eq!((bench.told("resolved").len(), bench.marks("a-2"), bench.phases().len()), (1, String::new(), 0));
    assert_eq!((bench.pool("a").reading.target, bench.deletes().len()), (2, 1));
}

#[test]
fn an_early_verdict_of_alive_does_not_reopen_a_node_whose_delete_then_landed() {
    let mut bench = with_dropped_delete(true);
    bench.rule("a-2", Ruling::Alive);
    bench.set_state("a-2", MachineState::Deleting);
    bench.run_to(80);
    bench.break_group("a");
    bench.run_to(3000);
    assert!(bench.overview().removals[0].awaits_verdict);
    assert_eq!((bench.marks("a-2"), bench.told("resolved").len()), (DOOMED.into(), 0));
}

#[test]
fn a_verdict_on_another_removal_or_node_changes_nothing() {
    let mut bench = unknowable();
    let (removal, node) = (bench.targets(Step::Commit)[0].id.clone(), bench.nodes["a-2"].reference());
    let namesake = NodeRef { uid: "earlier".into(), ..node.clone() };
    for (removal, node) in [("earlier".into(), Some(node)), (removal.clone(), Some(namesake)), (removal, None)] {
        bench.instruct(Directive::Resolve { removal, node, verdict: Ruling::Gone });
        bench.run_to(bench.now.since(START).as_secs() + 100);
        assert!(matches!(bench.stuck(), Some(Stuck::Unknowable { .. })));
    }
}

#[test]
fn the_stored_records_tell_of_a_stuck_removal_with_no_leader() {
    let mut bench = unknowable();
    bench.run_to(170);
    let live = bench.overview().removals;
    let stored = LedgerView::parse(bench.ledger.text.as_ref().unwrap()).unwrap();
    assert_eq!(stored.removals, live);
    assert_eq!((live[0].last_error.as_deref(), live[0].awaits_verdict), (Some("connection reset"), true));

    let (node, record) = (bench.nodes["a-2"].reference(), bench.note("a-2", marks::REMOVAL_RECORD).unwrap());
    let (owner, on_node) = ebbtide_core::view::RemovalView::from_record(&node, &record).unwrap();
    assert_eq!((owner, &on_node.id, on_node.can_be_undone()), (stored.owner, &live[0].id, false));
}

#[test]
fn a_halt_is_lifted_by_naming_the_removal_that_caused_it() {
    let mut bench = Bench::with_idle_node();
    bench.run_to(66);
    bench.answer_step(Step::Observe, Ok(StepReport { bystander: Some("a-1".into()), ..StepReport::default() }));
    bench.run_to(80);
    let removal = bench.overview().groups[0].halted_by.clone().unwrap();
    for (named, is_halted) in [("earlier".into(), true), (removal, false)] {
        bench.instruct(Directive::LiftHalt { removal: named });
        bench.run_to(bench.now.since(START).as_secs() + 20);
        assert_eq!(bench.status().groups[0].halted, is_halted);
    }
}

#[test]
fn a_pause_that_no_watch_shows_is_heard_between_the_evictions_of_one_drain() {
    let mut bench = busy();
    bench.slow_pods = true;
    bench.ask_to_remove("a-2", false);
    bench.run_to(15);
    assert!(!bench.evictions().is_empty() && bench.overview().removals[0].can_be_undone());
    bench.unseen(|it| it.pause(None, true));
    bench.run_to(29);
    assert_eq!(bench.undone(), [Undone::Needed(Keep::Paused)]);
}

#[test]
fn a_verdict_on_a_removal_that_has_ended_is_done_while_another_is_watched() {
    let mut bench = Bench::with_idle_node();
    bench.run_to(70);
    bench.instruct(Directive::Resolve { removal: "earlier".into(), node: None, verdict: Ruling::Gone });
    bench.run_to(80);
    assert_eq!(bench.progress(), [Progress::Done]);
}
