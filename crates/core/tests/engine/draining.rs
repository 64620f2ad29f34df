//! From the fence to the moment before the delete.

use ebbtide_core::model::*;
use ebbtide_core::protocol::*;
use ebbtide_core::reason::{Blocker, Keep, Undone};

use crate::bench::*;
use crate::build::*;
use crate::shrinking::add_budget;

/// `a-2` is fenced at 60 s, and its pod `web` is evicted at 65 s.
pub fn with_thin_node() -> Bench {
    let mut bench = Bench::with_idle_node();
    bench.add_pod("web", &replica("web", 100).on("a-2"));
    bench
}

fn protected() -> Replica {
    replica("late", 100).on("a-2").with(|it| it.policy.safe_to_evict = SafeToEvict::No)
}

fn attach(bench: &mut Bench, volume: &str) {
    let attachment = Attachment { node: "a-2".into(), driver: "csi".into(), volume: Some(volume.into()) };
    bench.put(Kind::VolumeAttachment, ObjectKey::global(volume), Object::Attachment(attachment));
}

fn refuse_evictions(bench: &mut Bench) {
    let refusal = Reply::Done(Err(ApiError::BudgetSpent("too few".into())));
    bench.answer_api(|request| matches!(request, ClusterRequest::Evict { .. }), refusal);
}

#[test]
fn workloads_stop_then_volumes_detach_then_daemons_stop() {
    let mut bench = with_thin_node();
    bench.slow_pods = true;
    bench.add_pod("agent", &replica("agent", 100).daemon().on("a-2"));
    bench
        .add_pod("stays", &replica("stays", 100).daemon().on("a-2").with(|it| it.policy.daemon_eviction = Some(false)));
    attach(&mut bench, "data");
    bench.run_to(82);
    bench.delete_pod("web");
    bench.run_to(110);
    bench.remove(Kind::VolumeAttachment, ObjectKey::global("data"));
    bench.run_to(120);
    bench.delete_pod("agent");
    bench.run_to(130);
    assert_eq!(bench.evictions(), ["web@65", "agent@110"]);
    assert_eq!(bench.deletes(), ["a-2@120"]);
}

#[test]
fn daemons_of_an_empty_node_are_evicted_only_when_asked_and_waited_for_no_longer_than_their_grace() {
    for (asked, evictions, delete) in [(false, 0, "a-2@65"), (true, 1, "a-2@95")] {
        let mut bench = Bench::with_idle_node();
        (bench.settings.drain.evict_daemons_when_empty, bench.slow_pods) = (asked, true);
        bench.add_pod("agent", &replica("agent", 100).daemon().on("a-2"));
        bench.run_to(200);
        assert_eq!((bench.evictions().len(), bench.deletes()), (evictions, vec![delete.into()]));
    }
}

#[test]
fn a_daemon_that_cannot_be_evicted_holds_nothing_up() {
    let mut bench = Bench::with_idle_node();
    bench.add_pod("agent", &replica("agent", 100).daemon().on("a-2").with(|it| it.policy.daemon_eviction = Some(true)));
    refuse_evictions(&mut bench);
    bench.run_to(70);
    assert_eq!(bench.deletes(), ["a-2@65"]);
}

#[test]
fn a_volume_is_waited_for_three_minutes_unless_a_remaining_pod_has_it() {
    for (mounted, delete, warnings) in [(false, "a-2@245", 1), (true, "a-2@65", 0)] {
        let mut bench = Bench::with_idle_node();
        let attachable = Some(Attachable { driver: Driver::default(), handle: "disk-1".into() });
        bench.put(
            Kind::PersistentVolume,
            ObjectKey::global("data"),
            Object::Volume(Volume { attachable, ..Volume::default() }.into()),
        );
        let claim = Claim { volume: Some("data".into()), ..Claim::default() };
        bench.put(Kind::PersistentVolumeClaim, key("data"), Object::Claim(claim.into()));
        bench.edit_node("a-2", |node| node.attached_volumes = vec!["kubernetes.io/csi/csi^disk-1".into()]);
        if mounted {
            attach(&mut bench, "data");
            bench.add_pod(
                "agent",
                &replica("agent", 1).daemon().on("a-2").with(|it| it.pod.claims = ["data".into()].into()),
            );
        }
        bench.run_to(300);
        assert_eq!((bench.deletes(), bench.told("volume_still_attached").len()), (vec![delete.into()], warnings));
    }
}

#[test]
fn an_annotation_delays_the_delete_for_at_most_two_minutes() {
    let mut bench = Bench::with_idle_node();
    bench.edit_node("a-2", |node| node.annotations.insert(&format!("{}lb", marks::DELAY_DELETION_PREFIX), "yes"));
    bench.run_to(300);
    assert_eq!(bench.deletes(), ["a-2@185"]);
}

#[test]
fn a_refused_eviction_is_retried_then_undone_naming_the_budget_and_the_rest_doubles() {
    let mut bench = with_thin_node();
    add_budget(&mut bench, 1);
    refuse_evictions(&mut bench);
    bench.run_to(189);
    assert_eq!((bench.evictions().len(), bench.marks("a-2")), (25, DRAINING.into()));
    bench.run_to(190);
    let refused = Undone::EvictionRefused { pod: key("web"), budget: Some(key("budget")), error: "too few".into() };
    assert_eq!((bench.undone(), bench.marks("a-2")), (vec![refused], "".into()));
    bench.run_to(1000);
    assert_eq!((bench.evictions()[25].as_str(), bench.evictions()[50].as_str()), ("web@435", "web@985"));
}

#[test]
fn a_pod_that_never_stops_undoes_the_drain_at_its_deadline() {
    for (max_grace, last_second) in [(Some(secs(600)), 699), (None, 129)] {
        let mut bench = with_thin_node();
        (bench.slow_pods, bench.settings.drain.max_grace) = (true, max_grace);
        bench.run_to(last_second);
        assert_eq!(bench.undone(), []);
        bench.run_to(last_second + 1);
        assert_eq!((bench.undone(), bench.deletes().len()), (vec![Undone::PodLingered(key("web"))], 0));
    }
}

#[test]
fn grace_is_the_pods_own_up_to_the_cap() {
    let mut bench = with_thin_node();
    (bench.slow_pods, bench.settings.drain.max_grace) = (true, Some(secs(10)));
    bench.run_to(66);
    assert_eq!(bench.pods["web"].deleted_at, Some(START + secs(75)));
}

#[test]
fn pods_of_a_dead_node_get_their_grace_and_nothing_more() {
    let mut bench = with_thin_node();
    (bench.slow_pods, bench.settings.group_defaults.unready_time) = (true, secs(100));
    bench.edit_node("a-2", |node| node.conditions.ready = false);
    attach(&mut bench, "data");
    bench.run_to(200);
    assert_eq!((bench.evictions(), bench.deletes()), (vec!["web@105".into()], vec!["a-2@135".into()]));
}

#[test]
fn the_cause_is_judged_again_before_the_first_eviction() {
    let late = Keep::Blocked(key("late"), Blocker::Protected);
    type Change = fn(&mut Bench);
    let cases: [(Change, Keep); 8] = [
        (|bench| drop(bench.pods.insert("late".into(), protected().named("late"))), late),
        (
            |bench| drop(bench.pods.insert("big".into(), replica("big", 2900).on("a-2").named("big"))),
            Keep::Utilized(75),
        ),
        (|bench| bench.add_pod("hog", &replica("hog", 3900).on("a-1")), Keep::NoRoom(key("web"))),
        (|bench| add_budget(bench, 0), Keep::Blocked(key("web"), Blocker::Budget(key("budget")))),
        (|bench| (bench.pool("a").spec.min, _) = (2, bench.crash()), Keep::GroupMinimum),
        (|bench| (bench.settings.shrink.enabled, _) = (false, bench.crash()), Keep::ShrinkingOff),
        (
            |bench| bench.edit_node("a-2", |node| node.annotations.insert(marks::SCALE_DOWN_DISABLED, "true")),
            Keep::Annotated,
        ),
        (|bench| bench.edit_node("a-2", |node| node.machine = Some("a-9".into())), Keep::IdentityInDoubt),
    ];
    for (change, keep) in cases {
        let mut bench = with_thin_node();
        bench.run_to(62);
        change(&mut bench);
        bench.run_to(70);
        assert_eq!(
            (bench.undone(), bench.evictions().len(), bench.marks("a-2")),
            (vec![Undone::Needed(keep)], 0, "".into())
        );
    }
}

#[test]
fn a_node_that_recovers_is_spared() {
    let mut bench = with_thin_node();
    bench.edit_node("a-2", |node| node.conditions.ready = false);
    bench.run_to(1202);
    bench.edit_node("a-2", |node| node.conditions.ready = true);
    bench.run_to(1210);
    assert_eq!((bench.undone(), bench.evictions().len()), (vec![Undone::Recovered], 0));
}

#[test]
fn a_pod_that_the_watch_has_not_shown_is_found_just_before_the_delete() {
    let late = Undone::Needed(Keep::Blocked(key("late"), Blocker::Protected));
    for (pod, why) in [(protected(), late), (replica("late", 100).on("a-2"), Undone::PodArrived(key("late")))] {
        let mut bench = with_thin_node();
        bench.meddle(|request| is_step(request, Step::Prepare).then_some(Meddle::Hold));
        bench.run_to(70);
        bench.pods.insert("late".into(), pod.named("late"));
        bench.release();
        bench.run_to(80);
        assert_eq!((bench.undone(), bench.deletes().len(), bench.marks("a-2")), (vec![why], 0, "".into()));
    }
}

#[test]
fn a_node_chosen_as_empty_is_not_drained() {
    let mut bench = Bench::with_idle_node();
    bench.run_to(62);
    bench.add_pod("late", &replica("late", 100).on("a-2"));
    bench.run_to(70);
    assert_eq!((bench.undone(), bench.evictions().len()), (vec![Undone::PodArrived(key("late"))], 0));
}

#[test]
fn a_fence_that_someone_removes_is_put_back_and_the_pause_starts_again() {
    let mut bench = Bench::with_idle_node();
    bench.meddle(|request| is_step(request, Step::Prepare).then_some(Meddle::Hold));
    bench.run_to(70);
    bench.edit_node("a-2", |node| (node.taints, node.cordoned, node.annotations) = Default::default());
    bench.release();
    bench.run_to(71);
    assert!(bench.nodes["a-2"].cordoned && bench.nodes["a-2"].has_taint(marks::LEAVING_TAINT));
    bench.run_to(90);
    assert_eq!(bench.deletes(), ["a-2@75"]);
}

#[test]
fn a_node_that_cannot_be_fenced_or_listed_is_given_up() {
    let denied = || ApiError::Failed("denied".into());
    type Test = fn(&ClusterRequest) -> bool;
    let cases: [(Test, Reply); 2] = [
        (|request| matches!(request, ClusterRequest::UpdateNode { .. }), Reply::Node(Err(denied()))),
        (|request| matches!(request, ClusterRequest::ListPods(..)), Reply::Pods(Err(denied()))),
    ];
    for (test, reply) in cases {
        let mut bench = with_thin_node();
        bench.answer_api(test, reply);
        bench.run_to(184);
        assert_eq!(bench.undone(), []);
        bench.run_to(185);
        assert_eq!((bench.undone(), bench.evictions().len()), (vec![Undone::ApiFailed("denied".into())], 0));
    }
}

#[test]
fn a_node_that_is_replaced_under_its_name_ends_the_removal() {
    let mut bench = Bench::with_idle_node();
    bench.run_to(62);
    bench.join("a", "a-2", |_| {});
    bench.run_to(100);
    assert_eq!((bench.undone(), bench.deletes().len(), bench.marks("a-2")), (vec![Undone::NodeVanished], 0, "".into()));
}

#[test]
fn only_our_own_marks_are_undone() {
    type Edit = fn(&mut Node);
    let cases: [(Edit, Edit, &str); 6] = [
        (|node| node.cordoned = true, |_| {}, "cordon"),
        (|_| {}, |node| node.taints.push(taint("other-drainer")), "cordon"),
        (|_| {}, |node| node.annotations.insert(marks::DRAINER_ANNOTATIONS[0], "yes"), "cordon"),
        (|_| {}, |node| node.taints[0].value = "another autoscaler".into(), "leaving cordon"),
        (|node| node.taints.push(taint("old")), |_| {}, ""),
        (|_| {}, |node| node.taints.push(taint(marks::UNSCHEDULABLE_TAINT)), ""),
    ];
    for (before, during, left) in cases {
        let mut bench = Bench::with_idle_node();
        bench.answer_step(Step::Commit, Err(CloudError::Refused("no".into())));
        bench.edit_node("a-2", before);
        bench.run_to(62);
        bench.edit_node("a-2", during);
        bench.run_to(70);
        assert_eq!((bench.undone().len(), bench.marks("a-2").as_str()), (1, left));
        assert_eq!(bench.told("cordon_left").len(), usize::from(!left.is_empty()));
    }
}

#[test]
fn the_first_eviction_waits_for_the_group_to_be_readable() {
    for (heals, evictions, undone) in [(true, 1, vec![]), (false, 0, vec![Undone::Needed(Keep::GroupUnreadable)])] {
        let mut bench = with_thin_node();
        bench.settings.drain.delay_after_taint = secs(15);
        bench.run_to(62);
        bench.break_group("a");
        bench.run_to(100);
        assert_eq!((bench.evictions().len(), bench.marks("a-2")), (0, DRAINING.into()));
        if heals {
            bench.stop_meddling();
        }
        bench.run_to(195);
        assert_eq!((bench.evictions().len(), bench.undone()), (evictions, undone));
    }
}

#[test]
fn a_drain_that_has_evicted_goes_on_fighting_for_its_fence() {
    let mut bench = Bench::with_idle_node();
    bench.add_pod("web", &replica("web", 100).on("a-2"));
    bench.slow_pods = true;
    bench.run_to(66);
    for second in 67..85 {
        bench.edit_node("a-2", |node| node.taints.clear());
        bench.run_to(second);
    }
    assert_eq!((bench.evictions().len(), bench.undone()), (1, vec![]));
}

#[test]
fn one_pod_alone_gets_no_dry_run() {
    let mut bench = Bench::with_idle_node();
    bench.add_pod("web", &replica("web", 100).on("a-2"));
    bench.run_to(70);
    let is_dry_run = |it: &Request| matches!(it, Request::Cluster(ClusterRequest::DryRunEviction(_)));
    assert_eq!((bench.evictions().len(), bench.requests.iter().any(|(_, it)| is_dry_run(it))), (1, false));
}
