//! Nodes that no longer work, and machines that never joined.

use ebbtide_core::model::*;
use ebbtide_core::protocol::*;
use ebbtide_core::reason::{Blocker, Exempt, Keep, Undone};
use ebbtide_core::settings::ReapSettings;

use crate::bench::*;
use crate::build::*;
use crate::reapable::*;

fn with_dead_node() -> Bench {
    let mut bench = Bench::reaping(5);
    bench.kill("a-2");
    bench.add_pod("db", &replica("db", 3900).bare().on("a-2"));
    bench
}

#[test]
fn a_dead_node_is_replaced_undrained_and_cleared_only_once_its_machine_is_gone() {
    let mut bench = with_dead_node();
    for node in ["a-1", "a-3", "a-4", "a-5"] {
        bench.add_pod(node, &replica("full", 3900).on(node));
    }
    bench.run_to(120);
    assert_eq!((bench.deletes(), bench.marks("a-2")), (vec!["a-2@5".into()], DOOMED.into()));
    assert_eq!(bench.targets(Step::Commit)[0].aftermath, Aftermath::Replace);
    bench.run_with_cloud_to(200);
    assert!(!bench.nodes.contains_key("a-2") && bench.nodes.contains_key("a-6"));
    assert_eq!((bench.evictions(), bench.resizes(), bench.size()), (vec![], vec![], 5), "its pod buys no second node");
}

#[test]
fn nothing_is_reaped_unless_its_class_is_given() {
    type Choice = fn(&mut ReapSettings);
    let choices: [(Choice, &[&str]); 3] = [
        (|reap| *reap = ReapSettings::default(), &[]),
        (|reap| reap.unready = false, &["a-1"]),
        (|reap| reap.unknown = false, &["a-2"]),
    ];
    for (choose, reaped) in choices {
        let mut bench = Bench::reaping(10).unpaced(5);
        choose(&mut bench.settings.reap);
        bench.kill("a-1");
        bench.edit_node("a-2", |node| node.conditions.ready = false);
        bench.run_to(60);
        assert_eq!(bench.reaped(), reaped);
    }
}

#[test]
fn a_node_must_have_been_down_for_the_whole_time() {
    let mut bench = Bench::reaping(5);
    bench.silence("a-2", 0);
    bench.run_to(700);
    assert_eq!(bench.deletes(), ["a-2@615"]);
}

#[test]
fn labels_annotations_and_a_ready_pod_spare_a_dead_node() {
    type Shield = fn(&mut Node);
    let class_label = "governor.keikoproj.io/reap-unknown-disabled";
    let shields: [(Shield, Keep); 7] = [
        (|node| node.labels.insert(DISABLED, "true"), Keep::Exempt(Exempt::Disabled(DISABLED))),
        (
            |node| node.labels.insert("governor.keikoproj.io/reap-unknown-disabled", "true"),
            Keep::Exempt(Exempt::Disabled(class_label)),
        ),
        (|node| node.labels.insert("node-role.kubernetes.io/control-plane", ""), Keep::Exempt(Exempt::ControlPlane)),
        (|node| node.labels.insert("kubernetes.io/role", "master"), Keep::Exempt(Exempt::ControlPlane)),
        (|node| node.labels.insert(marks::REGION_LABEL, "far"), Keep::Exempt(Exempt::OtherRegion("far".into()))),
        (|node| node.annotations.insert(marks::SCALE_DOWN_DISABLED, "true"), Keep::Annotated),
        (|node| node.taints.push(taint(marks::LEAVING_TAINT)), Keep::ForeignRemoval),
    ];
    for (shield, keep) in shields {
        let mut bench = with_dead_node().in_one_pass();
        bench.settings.reap.region = Some("near".into());
        bench.edit_node("a-2", shield);
        let before = bench.nodes["a-2"].revision;
        bench.run_to(60);
        assert_eq!((bench.reaped().len(), bench.waits_for("a-2")), (0, Some(keep)));
        assert_eq!(bench.nodes["a-2"].revision, before);
    }
    for (soft, reaped) in [(true, 0), (false, 1)] {
        let mut bench = with_dead_node();
        bench.settings.reap.soft = soft;
        bench.add_pod("agent", &replica("agent", 1).daemon().on("a-2").with(|it| it.pod.health = PodHealth::Ready));
        bench.run_to(60);
        assert_eq!(bench.reaped().len(), reaped);
    }
}

#[test]
fn a_protected_pod_holds_a_dead_node_unless_forced() {
    for force in [false, true] {
        let mut bench = with_dead_node();
        bench.settings.reap.force = force;
        bench.add_pod("job", &protected("a-2"));
        bench.run_to(60);
        assert_eq!(bench.reaped().len(), usize::from(force));
        assert_eq!(bench.waits_for("a-2"), (!force).then(|| Keep::Blocked(key("job"), Blocker::Protected)));
    }
}

#[test]
fn the_reason_is_checked_again_before_the_delete() {
    type Turn = fn(&mut Bench);
    let turns: [(Turn, Undone); 3] = [
        (|bench| bench.heal("a-2"), Undone::Recovered),
        (
            |bench| bench.edit_node("a-2", |node| node.labels.insert(DISABLED, "true")),
            Exempt::Disabled(DISABLED).into(),
        ),
        // The server knows of it, and the watch does not.
        (|bench| bench.pods.get_mut("db").unwrap().health = PodHealth::Ready, Exempt::PodIsReady(key("db")).into()),
    ];
    for (turn, why) in turns {
        let mut bench = with_dead_node();
        bench.meddle(|request| is_step(request, Step::Prepare).then_some(Meddle::Hold));
        bench.run_to(20);
        turn(&mut bench);
        bench.release();
        bench.run_to(60);
        assert_eq!((bench.reaped().len(), bench.undone(), bench.marks("a-2")), (0, vec![why], String::new()));
    }
}

#[test]
fn an_unstable_group_holds_its_dead_node_for_a_bounded_time() {
    for (validates, deleted_at) in [(true, "a-2@905"), (false, "a-2@5")] {
        let mut bench = Bench::reaping(5);
        bench.settings.reap.wants_stable_group = validates;
        bench.silence("a-2", 601);
        for minute in 0..16 {
            // Some machine is always on its way.
            bench.join_all("a");
            bench.pool("a").reading.target += 1;
            bench.run_to(60 * minute + 59);
        }
        assert_eq!(bench.deletes(), [deleted_at]);
    }
}

#[test]
fn a_size_that_the_delete_lowered_is_restored_exactly_once() {
    for crash_at in [None, Some(3), Some(6), Some(15), Some(21), Some(25), Some(32)] {
        for keeps_ledger in [true, false] {
            let mut bench = with_dead_node();
            (bench.capabilities.can_replace, bench.settings.write_ledger) = (false, keeps_ledger);
            bench.meddle(|request| {
                let is_resize = matches!(request, Request::Cloud(CloudRequest::Resize { .. }));
                is_resize.then(|| Meddle::Mislead(Reply::Resized(Err(unknown()))))
            });
            if let Some(second) = crash_at {
                bench.run_with_cloud_to(second);
                bench.crash();
            }
            bench.run_with_cloud_to(400);
            let seen = (bench.reaped(), bench.resizes(), bench.size(), bench.phases());
            assert_eq!(seen, (vec!["a-2".into()], vec!["a 4->5".into()], 5, vec![]), "{crash_at:?} {keeps_ledger}");
        }
    }
}

#[test]
fn two_decrements_in_one_group_are_both_made_up_for() {
    let mut bench = Bench::reaping(10).unpaced(2);
    bench.capabilities.replaces_in_place = true;
    bench.kill("a-1");
    bench.kill("a-2");
    bench.run_with_cloud_to(300);
    assert_eq!((bench.reaped().len(), bench.resizes(), bench.size()), (2, vec!["a 8->9".into(), "a 9->10".into()], 10));
}

#[test]
fn a_group_at_its_minimum_grows_before_the_decrement_unless_it_is_full_too() {
    for (max, resize) in [(9, "a 5->6"), (5, "a 4->5")] {
        let mut bench = with_dead_node();
        bench.capabilities.can_replace = false;
        (bench.pool("a").spec.min, bench.pool("a").spec.max) = (5, max);
        bench.run_with_cloud_to(300);
        assert_eq!((bench.reaped().len(), bench.resizes(), bench.size()), (1, vec![resize.into()], 5));
    }
}

#[test]
fn a_size_that_cannot_be_restored_is_reported_and_holds_up_no_node() {
    let mut bench = with_dead_node();
    bench.capabilities.can_replace = false;
    bench.meddle(|request| {
        let is_resize = matches!(request, Request::Cloud(CloudRequest::Resize { .. }));
        is_resize.then(|| Meddle::Answer(Reply::Resized(Err(CloudError::Refused("no quota".into())))))
    });
    bench.run_with_cloud_to(60);
    assert!(!bench.nodes.contains_key("a-2"));
    bench.run_to(400);
    assert_eq!(bench.stuck(), Some(ebbtide_core::reason::Stuck::Refill("no quota".into())));
    bench.run_to(3700);
    assert_eq!((bench.told("not_refilled").len(), bench.phases()), (1, vec![]));
}

#[test]
fn a_member_that_never_joins_is_replaced_unless_a_node_may_be_it() {
    for is_in_doubt in [false, true] {
        let mut bench = Bench::reaping(5);
        (bench.settings.reap.unjoined, bench.settings.reap.unjoined_age) = (true, secs(600));
        bench.pool("a").reading.target += 1;
        bench.launch("a", MachineState::Running);
        if is_in_doubt {
            bench.join("b", "nameless", |node| (node.provider_id, node.machine) = Default::default());
        }
        bench.run_to(700);
        assert_eq!(bench.deletes(), if is_in_doubt { vec![] } else { vec!["a-6@600"] });
        assert_eq!((bench.size(), bench.spared("a-6")), (6, is_in_doubt.then_some(Exempt::MayHaveJoined)));
    }
}

#[test]
fn a_machine_that_fits_several_classes_is_reaped_once() {
    let mut bench = with_dead_node().unpaced(5);
    bench.wear("a-2");
    bench.run_with_cloud_to(200);
    assert_eq!(bench.told("removal_began"), ["removing node a-2: it has been silent for too long"]);
}

#[test]
fn an_autoscaler_that_took_the_node_in_the_same_second_keeps_it() {
    let mut bench = with_dead_node().in_one_pass();
    bench.meddle(|it| matches!(it, Request::Cluster(ClusterRequest::UpdateNode { .. })).then_some(Meddle::Hold));
    bench.run_to(0);
    let theirs = Taint::new(marks::LEAVING_TAINT, (START.0 / 1000).to_string(), TaintEffect::NoSchedule);
    bench.edit_node("a-2", |node| node.taints.push(theirs.clone()));
    bench.release();
    bench.run_to(60);
    assert_eq!((bench.reaped().len(), bench.undone()), (0, vec![Undone::Needed(Keep::ForeignRemoval)]));
    assert_eq!(bench.nodes["a-2"].taints, [theirs]);
}
