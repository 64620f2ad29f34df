//! Taints that a predecessor left behind, or that another autoscaler keeps lifting.

use ebbtide_core::model::*;
use ebbtide_core::protocol::*;

use crate::bench::*;
use crate::build::*;

const LEFTOVER: &str = "impending-termination";

fn with_leftover(committed: Result<Option<bool>, CloudError>) -> Bench {
    let mut bench = Bench::with_idle_node();
    bench.capabilities.predecessor_taint = Some(LEFTOVER);
    bench.edit_node("a-1", |node| (node.taints, node.cordoned) = (vec![taint(LEFTOVER)], true));
    bench.answer_step(Step::Inquire, committed.map(|committed| StepReport { committed, ..StepReport::default() }));
    bench
}

#[test]
fn a_leftover_taint_is_lifted_after_the_window_if_the_cloud_accepted_no_delete() {
    let mut bench = with_leftover(Ok(Some(false)));
    bench.run_to(24);
    assert_eq!(bench.steps(Step::Inquire), NONE);
    bench.run_to(40);
    assert_eq!((bench.nodes["a-1"].has_taint(LEFTOVER), bench.marks("a-1")), (false, "cordon".into()));
    assert_eq!(bench.told("leftover_lifted").len(), 1);
}

#[test]
fn a_leftover_taint_stays_and_is_reported_on_any_other_answer() {
    for (answer, words) in
        [(Ok(Some(true)), "accepted a delete"), (Ok(None), "does not show"), (Err(unknown()), "reset")]
    {
        let mut bench = with_leftover(answer);
        bench.run_to(400);
        assert!(bench.nodes["a-1"].has_taint(LEFTOVER) && bench.told("leftover_kept")[0].contains(words));
        assert_eq!(bench.steps(Step::Inquire).len(), 2);
    }
}

#[test]
fn a_leftover_taint_stays_on_a_machine_that_is_not_ours_or_not_running() {
    let states: [fn(&mut Bench); 3] = [
        |bench| bench.unlist("a-1"),
        |bench| bench.set_state("a-1", MachineState::Deleting),
        |bench| bench.set_state("a-1", MachineState::Aside),
    ];
    for edit in states {
        let mut bench = with_leftover(Ok(Some(false)));
        edit(&mut bench);
        bench.run_to(400);
        assert!(bench.nodes["a-1"].has_taint(LEFTOVER) && bench.steps(Step::Inquire).is_empty());
    }
}

#[test]
fn a_contested_candidate_taint_is_reported_and_rested_and_delays_nothing() {
    let mut bench = Bench::with_idle_node();
    bench.settings.group_defaults.unneeded_time = secs(200);
    let mut lifted = 0;
    for second in 1..200 {
        bench.run_to(second);
        if bench.nodes["a-2"].has_taint(marks::CANDIDATE_TAINT) {
            bench.edit_node("a-2", |node| node.taints.clear());
            lifted += 1;
        }
    }
    bench.run_to(210);
    assert_eq!((lifted, bench.told("taint_contested").len(), bench.deletes()), (2, 1, vec!["a-2@205".into()]));
}

#[test]
fn a_lift_is_reported_though_the_watch_shows_it_before_the_answer_comes() {
    let mut bench = with_leftover(Ok(Some(false)));
    bench.meddle(|request| match request {
        Request::Cluster(ClusterRequest::UpdateNode { edit, .. }) if edit.remove_taints == [LEFTOVER] => {
            Some(Meddle::Hold)
        }
        _ if is_step(request, Step::Inquire) => {
            Some(Meddle::Answer(Reply::Step(Ok(StepReport { committed: Some(false), ..StepReport::default() }))))
        }
        _ => None,
    });
    bench.run_to(28);
    let lifted = Node { taints: Vec::new(), revision: Revision(500), ..bench.nodes["a-1"].clone() };
    bench.observe(Kind::Node, Change::Put(ObjectKey::global("a-1"), Object::Node(Box::new(lifted))));
    bench.run_to(35);
    bench.release();
    bench.run_to(36);
    assert_eq!(bench.told("leftover_lifted").len(), 1);
}
