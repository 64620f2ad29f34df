//! Reservations that meet one another, or that are very large.

use ebbtide_core::model::*;
use ebbtide_core::settings::HeadroomRule;

use crate::bench::*;
use crate::build::*;

fn in_zone(zone: &str, cpu_millis: i64) -> Replica {
    replica(zone, cpu_millis).with(|it| it.needs.node_selector = Selector::of([(ZONE, zone)]))
}

fn keep_spare(bench: &mut Bench, replicas: u32, shape: Replica) {
    let rule =
        HeadroomRule { name: "spare".into(), needs: shape.needs.into(), replicas, percent: 0, windows: Vec::new() };
    bench.settings.reservations.headroom = vec![rule];
}

/// Groups `a` and `b` in zones of their own, each with one empty node.
fn two_zones() -> Bench {
    let mut bench = Bench::new(["a", "b"].map(|zone| pool(zone, 4).in_zone(zone).sized(0, 1000)));
    bench.settings.reservations.requests = true;
    for zone in ["a", "b"] {
        bench.add_nodes(zone, 1);
        bench.put_template(zone, &in_zone(zone, 3000));
    }
    bench
}

fn request(bench: &mut Bench, name: &str, pod_sets: &[(&str, u32)], conditions: &[&str]) {
    let condition =
        |name: &&str| StatusCondition { name: (*name).into(), holds: true, since: START, ..Default::default() };
    let request = ProvisioningRequest {
        uid: BatchId::new(name),
        created: START,
        class: ProvisioningRequest::ATOMIC_SCALE_UP.into(),
        pod_sets: pod_sets.iter().map(|(name, count)| ((*name).into(), *count)).collect(),
        conditions: StatusConditions(conditions.iter().map(condition).collect()),
        ..ProvisioningRequest::default()
    };
    bench.put(Kind::ProvisioningRequest, key(name), Object::ProvisioningRequest(request.into()));
}

#[test]
fn vast_spare_room_does_not_keep_other_nodes_from_being_judged() {
    let mut bench = two_zones();
    bench.add_nodes("a", 499);
    keep_spare(&mut bench, 10_000, in_zone("a", 200));
    bench.run_to(70);
    assert_eq!(bench.deletes(), ["b-1@65"]);
}

#[test]
fn requests_that_fit_nowhere_cost_a_booking_nothing() {
    let mut bench = two_zones();
    bench.put_template("giant", &replica("giant", 9000));
    (0..10).for_each(|at| request(&mut bench, &format!("early-{at}"), &[("giant", 20_000)], &["Accepted"]));
    request(&mut bench, "late", &[("a", 1)], &["Accepted", "Provisioned"]);
    bench.run_to(70);
    assert_eq!(bench.deletes(), ["b-1@65"]);
}

#[test]
fn a_pod_takes_the_place_of_one_of_its_own_set() {
    for (first, second) in [("a", "b"), ("b", "a")] {
        let mut bench = two_zones();
        request(&mut bench, "job", &[(first, 1), (second, 1)], &["Accepted", "Provisioned"]);
        bench.add_pod("leader", &in_zone("a", 3000).on("a-1").with(|it| it.policy.consumes = Some("job".into())));
        bench.run_to(90);
        assert_eq!(bench.deletes(), [""; 0]);
    }
}

#[test]
fn a_workload_whose_pods_are_all_stopping_gets_no_room() {
    let mut bench = two_zones();
    (bench.settings.reservations.is_proactive, bench.settings.shrink.enabled) = (true, false);
    bench.put(Kind::ReplicaSet, key("a"), Object::Controller(Controller { wanted: 3, ..Controller::default() }));
    bench.add_pod("last", &in_zone("a", 3000).on("a-1").with(|it| it.pod.deleted_at = Some(START + secs(600))));
    bench.run_to(30);
    assert_eq!(bench.resizes(), [""; 0]);
}

#[test]
fn headroom_follows_the_default_profile_among_several() {
    let mut bench = two_zones();
    let in_b = Some(vec![NodeTerm { labels: Selector::of([(ZONE, "b")]), name: Vec::new() }]);
    let profile =
        |name: &str, added_affinity| SchedulerProfile { name: name.into(), added_affinity, ..Default::default() };
    bench.settings.scheduler = SchedulerConfig(vec![profile("other", None), profile("default-scheduler", in_b)]);
    keep_spare(&mut bench, 2, replica("any", 3000));
    bench.run_to(30);
    assert_eq!(bench.resizes(), ["b 1->2"]);
}

#[test]
fn a_gang_is_bought_for_without_a_pod_that_fits_nowhere_if_the_others_are_enough() {
    let mut bench = two_zones();
    bench.settings.shrink.enabled = false;
    let group = PodGroup { uid: "gang".into(), created: START, min_count: Some(3), ..PodGroup::default() };
    bench.put(Kind::PodGroup, key("gang"), Object::PodGroup(group.into()));
    for (count, shape) in [(3, in_zone("a", 3000)), (1, replica("giant", 9000))] {
        bench.add_pods(count, &shape.with(|it| it.policy.group = Some("gang".into())));
    }
    bench.run_to(30);
    assert_eq!(bench.resizes(), ["a 1->3"]);
}

#[test]
fn a_machine_whose_node_was_deleted_still_counts_against_a_quota() {
    let mut bench = two_zones();
    (bench.settings.limits.has_quotas, bench.settings.shrink.enabled) = (true, false);
    let quota = CapacityQuota { limits: [("nodes".into(), 2)].into(), ..CapacityQuota::default() };
    bench.put(Kind::CapacityQuota, ObjectKey::global("two"), Object::CapacityQuota(quota.into()));
    bench.add_pods(2, &in_zone("b", 3000));
    bench.run_to(25);
    bench.delete_node("a-1");
    bench.add_pods(1, &in_zone("b", 3000));
    bench.run_to(28);
    assert_eq!(bench.resizes(), [""; 0]);
}
