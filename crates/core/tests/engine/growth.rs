//! What is bought for waiting pods.

use ebbtide_core::model::*;
use ebbtide_core::settings::Expander;

use crate::bench::*;
use crate::build::*;

/// What one plan buys for these pods.
pub fn buys(mut bench: Bench, pods: &[(u32, Replica)]) -> Vec<String> {
    bench.settings.shrink.enabled = false;
    pods.iter().for_each(|(count, replica)| bench.add_pods(*count, replica));
    bench.run_to(1);
    let first = bench.resizes();
    bench.run_to(60);
    assert_eq!(bench.resizes(), first, "a later plan bought more for the same pods");
    first
}

fn choosing(expanders: &[Expander], pools: impl IntoIterator<Item = Pool>) -> Bench {
    let mut bench = Bench::new(pools);
    bench.settings.grow.expanders = expanders.to_vec();
    bench
}

/// One group in each zone, each with a full node.
pub fn zones(names: &[&str]) -> Bench {
    let mut bench = Bench::new(names.iter().map(|zone| pool(zone, 4).in_zone(zone)));
    for zone in names {
        bench.add_nodes(zone, 1);
        bench.add_pods(1, &replica("full", 4000).on(&format!("{zone}-1")));
    }
    bench
}

#[test]
fn uses_the_room_that_there_is_before_it_buys() {
    assert_eq!(buys(Bench::with_idle_node(), &[(11, replica("web", 1000))]), ["a 2->3"]);
}

#[test]
fn packs_large_pods_first() {
    let pods = [(3, replica("small", 1000)), (3, replica("large", 3000))];
    assert_eq!(buys(Bench::new([pool("a", 4)]), &pods), ["a 0->3"]);
}

#[test]
fn buys_from_several_groups_in_one_pass() {
    let gpu = pool("gpu", 8).with_gpus(1).shaped(|shape| shape.taints.push(taint("gpu")));
    let train = replica("train", 1000).with(|it| {
        it.needs.requests.set("nvidia.com/gpu", 1);
        it.needs.tolerations.push(Toleration::default());
    });
    assert_eq!(buys(Bench::new([pool("a", 4), gpu]), &[(2, train), (8, replica("web", 1000))]), ["a 0->2", "gpu 0->2"]);
}

#[test]
fn a_burst_is_bought_in_one_request_a_tenth_of_a_second_after_its_last_pod() {
    let mut bench = Bench::new([pool("a", 4)]);
    bench.run_to(3);
    for _ in 0..8 {
        bench.add_pods(1, &replica("web", 4000));
        bench.now = bench.now + std::time::Duration::from_millis(50);
        bench.run_to(3);
    }
    assert_eq!(bench.resizes(), NONE);
    bench.now = bench.now + std::time::Duration::from_millis(50);
    bench.run_to(3);
    assert_eq!(bench.resizes(), ["a 0->8"]);
}

#[test]
fn charges_every_daemon_set_that_suits_the_new_node() {
    let mut bench = Bench::new([pool("a", 4)]);
    let elsewhere = replica("gpu-agent", 2000).with(|it| it.needs.node_selector = Selector::of([("gpu", "yes")]));
    for daemon in [replica("agent", 1000), elsewhere] {
        let set = DaemonSet { identity: daemon.pod.identity, needs: daemon.needs.into() };
        bench.put(Kind::DaemonSet, daemon.pod.key, Object::DaemonSet(set));
    }
    assert_eq!(buys(bench, &[(4, replica("web", 2000)), (1, replica("huge", 3500))]), ["a 0->4"]);
}

#[test]
fn says_why_each_group_cannot_help() {
    let tainted = pool("c", 16).shaped(|shape| shape.taints.push(taint("dedicated")));
    let mut bench = Bench::new([pool("a", 4), pool("b", 16).sized(0, 0), tainted, pool("d", 2)]);
    bench.add_pods(1, &replica("web", 8000));
    bench.run_to(60);
    let reasons = "1 max node group size reached, 1 it does not tolerate the taint dedicated, 2 insufficient cpu";
    assert_eq!(bench.told("pod_cannot_be_helped"), [format!("pod didn't trigger scale-up: {reasons}")]);
}

#[test]
fn each_expander_picks_its_own_best() {
    let priced = |id, cores, price| {
        let mut pool = pool(id, cores);
        pool.details.hourly_price = Some(price);
        pool
    };
    let pools =
        || [priced("snug", 3, 0.3), priced("vast", 16, 2.0), priced("cheap", 4, 0.1), pool("capped", 6).sized(0, 1)];
    let pods = [(3, replica("web", 3000))];
    assert_eq!(buys(choosing(&[Expander::LeastNodes, Expander::MostPods], pools()), &pods), ["vast 0->1"]);
    assert_eq!(buys(choosing(&[Expander::MostPods, Expander::LeastWaste], pools()), &pods), ["snug 0->3"]);
    assert_eq!(buys(choosing(&[Expander::Price], pools()), &pods), ["cheap 0->3"]);
    assert!(!buys(choosing(&[Expander::Random], pools()), &pods).is_empty());
}

#[test]
fn priorities_are_unanchored_and_the_next_best_takes_what_is_left() {
    let ranked = |rules: &[(i64, &str)]| {
        let pools = [pool("on-demand", 4), pool("x-spot-1", 8).sized(0, 1), pool("snug", 1)];
        let mut bench = choosing(&[Expander::Priority, Expander::LeastWaste], pools);
        let rules = rules.iter().map(|(priority, pattern)| (*priority, vec![pattern.to_string()])).collect();
        bench.put(Kind::PriorityConfig, key("priorities"), Object::PriorityConfig(rules));
        buys(bench, &[(9, replica("web", 1000))])
    };
    assert_eq!(ranked(&[(50, "spot"), (10, "demand")]), ["on-demand 0->1", "x-spot-1 0->1"]);
    assert!(
        !ranked(&[(50, "demand"), (10, "(")]).contains(&"on-demand 0->3".into()),
        "a bad pattern voids the ranking"
    );
}

#[test]
fn stays_within_the_limits_of_the_cluster() {
    let limited = |edit: fn(&mut ebbtide_core::settings::Limits)| {
        let mut bench = zones(&["a"]);
        edit(&mut bench.settings.limits);
        buys(bench, &[(20, replica("web", 4000))])
    };
    assert_eq!(limited(|limits| limits.max_nodes = Some(3)), ["a 1->3"]);
    assert_eq!(limited(|limits| limits.cpu_millis = 0..=19_000), ["a 1->4"]);
    assert_eq!(limited(|limits| limits.memory_bytes = 0..=80 * GIB), ["a 1->5"]);
}

#[test]
fn zone_spread_is_bought_at_once_and_evenly() {
    assert_eq!(buys(zones(&["a", "b"]), &[(20, replica("web", 3000).spread_over(ZONE))]), ["a 1->11", "b 1->11"]);
}

#[test]
fn two_spread_rules_never_buy_more_nodes_than_pods() {
    let web = replica("web", 100).spread_over(ZONE).spread_over(marks::HOSTNAME_LABEL);
    assert_eq!(buys(zones(&["a", "b", "c"]), &[(48, web)]), ["a 1->17", "b 1->17", "c 1->17"]);
}

#[test]
fn services_that_keep_apart_share_nodes_with_each_other() {
    let services: Vec<_> = (0..30).map(|at| (100, replica(&format!("service{at}"), 7000).apart())).collect();
    assert_eq!(buys(Bench::new([pool("a", 16).sized(0, 5000)]), &services), ["a 0->1500"]);
}

#[test]
fn a_pod_that_seeks_another_is_placed_after_it() {
    let cache = replica("cache", 1000);
    let web = replica("web", 2000).with(|it| it.needs.affinity.push(cache.term(marks::HOSTNAME_LABEL)));
    let mut bench = Bench::new([pool("a", 4)]);
    bench.add_pods(1, &web);
    bench.add_pods(1, &cache);
    bench.run_to(1);
    assert_eq!((bench.resizes(), bench.told("pod_triggered_growth").len()), (vec!["a 0->1".into()], 2));
}

#[test]
fn balancing_fills_the_smallest_of_similar_groups_and_no_other() {
    let mut bench = zones(&["a", "b"]);
    bench.pools.insert("other".into(), pool("other", 4).shaped(|shape| shape.labels.insert("team", "x")));
    bench.add_nodes("a", 2);
    ["a-2", "a-3"].iter().for_each(|node| bench.add_pods(1, &replica("full", 4000).on(node)));
    bench.settings.grow.balance = true;
    let zoned = Selector(vec![Requirement { key: ZONE.into(), test: Test::Exists }]);
    assert_eq!(
        buys(bench, &[(6, replica("web", 4000).with(|it| it.needs.node_selector = zoned))]),
        ["a 3->5", "b 1->5"]
    );
}

#[test]
fn some_pods_cause_no_growth() {
    let cases: [fn(&mut Replica); 6] = [
        |it| it.policy.priority = Some(-11),
        |it| it.pod.placement = Placement::Unjudged,
        |it| it.pod.placement = Placement::Held,
        |it| it.pod.deleted_at = Some(START),
        |it| it.policy.role = Role::Daemon,
        |it| it.needs.unmodelled = Some(Unmodelled::DeviceRule),
    ];
    for edit in cases {
        assert_eq!(buys(Bench::new([pool("a", 4)]), &[(1, replica("web", 1000).with(edit))]), NONE);
    }
    let placeholder = replica("headroom", 1000).with(|it| it.policy.priority = Some(-10));
    assert_eq!(buys(Bench::new([pool("a", 4)]), &[(1, placeholder)]), ["a 0->1"]);
}

#[test]
fn a_bypassed_scheduler_need_not_refuse_the_pod_first() {
    let mut bench = Bench::new([pool("a", 4)]);
    bench.settings.grow.bypassed_schedulers = vec!["fast".into()];
    let pod =
        replica("web", 1000).with(|it| (it.pod.placement, it.policy.scheduler) = (Placement::Unjudged, "fast".into()));
    assert_eq!(buys(bench, &[(1, pod)]), ["a 0->1"]);
}

#[test]
fn a_pod_waits_out_the_longer_of_the_flag_and_its_annotation() {
    let mut bench = Bench::new([pool("a", 4)]);
    bench.settings.grow.new_pod_delay = secs(15);
    bench.add_pods(1, &replica("eager", 4000).with(|it| it.policy.scale_up_delay = Some(secs(1))));
    bench.add_pods(1, &replica("patient", 4000).with(|it| it.policy.scale_up_delay = Some(secs(45))));
    for (second, count) in [(14, 0), (15, 1), (44, 1), (45, 2)] {
        bench.run_to(second);
        assert_eq!(bench.resizes().len(), count, "at {second} s");
    }
}

#[test]
fn a_group_is_raised_to_its_minimum_only_when_asked() {
    let mut bench = Bench::new([pool("a", 4).sized(2, 5)]);
    bench.run_to(60);
    assert_eq!(bench.resizes(), NONE);
    bench.crash();
    bench.settings.grow.enforce_minimum = true;
    bench.run_to(120);
    assert_eq!(bench.resizes(), ["a 0->2"]);
}

#[test]
fn a_group_that_goes_whole_grows_whole() {
    let mut bench = Bench::new([pool("a", 4).sized(0, 4)]);
    bench.pool("a").details.options = Some(GroupOptions { all_or_nothing: true, ..bench.settings.group_defaults });
    assert_eq!(buys(bench, &[(1, replica("web", 1000))]), ["a 0->4"]);
}

#[test]
fn a_label_seen_on_a_live_node_is_remembered_at_zero_and_after_a_restart() {
    let mut bench = Bench::new([pool("a", 4)]);
    bench.pool("a").shape.labels.insert("csi.example.com/zone", "x");
    bench.add_nodes("a", 1);
    bench.run_to(70);
    bench.unlist("a-1");
    bench.run_to(100);
    bench.crash();
    assert!(bench.nodes.is_empty());
    bench.add_pods(
        1,
        &replica("db", 1000).with(|it| it.needs.node_selector = Selector::of([("csi.example.com/zone", "x")])),
    );
    bench.run_to(101);
    assert_eq!(bench.resizes(), ["a 0->1"]);
}

#[test]
fn a_remembered_template_is_dropped_when_the_provider_redefines_the_group() {
    let mut bench = Bench::new([pool("a", 4)]);
    bench.add_nodes("a", 1);
    bench.run_to(70);
    bench.unlist("a-1");
    bench.pool("a").details = pool("a", 16).details;
    bench.add_pods(1, &replica("large", 12_000));
    bench.run_to(140);
    assert_eq!(bench.resizes(), ["a 0->1"]);
}

#[test]
fn nothing_is_bought_while_the_cluster_is_unhealthy_or_out_of_sight() {
    let mut bench = Bench::new([pool("a", 4), pool("b", 4)]);
    bench.add_nodes("a", 4);
    (1..=4).for_each(|at| bench.edit_node(&format!("a-{at}"), |node| node.conditions.ready = false));
    bench.add_pods(1, &replica("web", 1000));
    bench.run_to(30);
    assert_eq!(bench.told("cluster_unhealthy").len(), 1);
    bench.observe(Kind::Pod, Change::Lost);
    bench.delete_node("a-4");
    bench.unlist("a-4");
    bench.pool("a").reading.target = 3;
    bench.run_to(60);
    assert_eq!(bench.resizes(), NONE);
    bench.observe(Kind::Pod, Change::Synced);
    bench.run_to(60);
    assert_eq!(bench.resizes().len(), 1);
}

#[test]
fn dead_nodes_outside_every_group_stop_nothing() {
    let mut bench = zones(&["a"]);
    (1..=4).for_each(|at| bench.add_dead_stranger(&format!("edge-{at}")));
    assert_eq!(buys(bench, &[(1, replica("web", 1000))]), ["a 1->2"]);
}

#[test]
fn unready_nodes_bar_their_group_from_growing_only_while_it_lists_their_machines() {
    let mut bench = Bench::new([pool("a", 4), pool("b", 1).sized(6, 6)]);
    bench.add_nodes("a", 4);
    bench.add_nodes("b", 6);
    (1..=4).for_each(|at| bench.edit_node(&format!("a-{at}"), |node| node.conditions.ready = false));
    bench.add_pods(1, &replica("web", 4000));
    bench.run_to(30);
    assert_eq!(bench.resizes(), NONE);
    bench.pool("a").reading = GroupReading::default();
    bench.run_to(45);
    assert_eq!(bench.resizes(), ["a 0->1"]);
}

#[test]
fn a_taint_that_was_set_by_hand_is_not_remembered() {
    let mut bench = Bench::new([pool("a", 4)]);
    bench.add_nodes("a", 1);
    bench.edit_node("a-1", |node| node.taints.push(taint("maintenance")));
    bench.run_to(70);
    bench.unlist("a-1");
    bench.add_pods(1, &replica("web", 1000));
    bench.run_to(100);
    assert_eq!(bench.resizes(), ["a 0->1"]);
}

#[test]
fn nothing_is_guessed_about_a_volume_whose_attach_limits_cannot_be_read() {
    for (hidden, bought) in [(Kind::CsiNode, 0), (Kind::CsiDriver, 1), (Kind::PersistentVolume, 0)] {
        let mut bench = Bench::new([pool("a", 4)]);
        let attachable = Some(Attachable { driver: Driver::default(), handle: "disk-1".into() });
        let volume = Volume { attachable, ..Volume::default() };
        bench.put(Kind::PersistentVolume, ObjectKey::global("data"), Object::Volume(volume.into()));
        let claim = Claim { volume: Some("data".into()), bind_completed: true, ..Claim::default() };
        bench.put(Kind::PersistentVolumeClaim, key("data"), Object::Claim(claim.into()));
        bench.run_to(1);
        bench.observe(hidden, Change::Unavailable);
        bench.add_pod("db", &replica("db", 1000).with(|it| it.pod.claims = ["data".into()].into()));
        bench.run_to(15);
        assert_eq!(bench.resizes().len(), bought, "without {hidden:?}");
    }
}
