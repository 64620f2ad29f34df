//! Which nodes go, and when.

use ebbtide_core::model::*;
use ebbtide_core::protocol::*;
use ebbtide_core::reason::{Blocker, Keep};

use crate::bench::*;
use crate::build::*;

/// Why `a-2` stays with this pod on it, or `None` if it is unneeded.
fn verdict(prepare: impl FnOnce(&mut Bench), pod: Replica) -> Option<Keep> {
    let mut bench = Bench::with_idle_node();
    prepare(&mut bench);
    bench.add_pod("web", &pod.on("a-2"));
    bench.run_to(1);
    bench.kept("a-2").filter(|keep| !matches!(keep, Keep::Waiting { .. }))
}

pub fn blocker(prepare: impl FnOnce(&mut Bench), edit: impl FnOnce(&mut Replica)) -> Option<Blocker> {
    verdict(prepare, replica("web", 100).with(edit)).map(|keep| match keep {
        Keep::Blocked(_, blocker) => blocker,
        other => panic!("kept because {other}"),
    })
}

pub fn add_budget(bench: &mut Bench, disruptions_allowed: u32) {
    let budget = Budget {
        selector: Selector::of([("app", "web")]),
        disruptions_allowed,
        lets_unready_go: false,
        is_short: false,
    };
    bench.put(Kind::PodDisruptionBudget, key("budget"), Object::Budget(budget));
}

#[test]
fn an_empty_node_gets_the_soft_taint_and_goes_after_its_time() {
    let mut bench = Bench::with_idle_node();
    bench.run_to(59);
    assert!(bench.nodes["a-2"].has_taint(marks::CANDIDATE_TAINT) && bench.nodes["a-1"].taints.is_empty());
    bench.run_to(60);
    assert_eq!(bench.marks("a-2"), DRAINING);
    bench.run_to(70);
    assert_eq!((bench.deletes(), bench.marks("a-2")), (vec!["a-2@65".into()], DOOMED.into()));
}

#[test]
fn pods_hold_their_node_by_upstreams_rules() {
    let owner = |kind, name: &str| Some(Owner { kind, name: name.into() });
    let system = |it: &mut Replica| {
        (it.pod.key.namespace, it.policy.owner) = ("kube-system".into(), owner(OwnerKind::Other, "x"))
    };
    let lenient = |bench: &mut Bench| bench.settings.shrink.custom_controllers_block = false;
    assert_eq!(blocker(|_| {}, |_| {}), None);
    assert_eq!(blocker(|_| {}, |it| it.policy.owner = None), Some(Blocker::NoController));
    assert_eq!(blocker(|_| {}, |it| it.policy.owner = owner(OwnerKind::Other, "x")), Some(Blocker::CustomController));
    assert_eq!(blocker(lenient, |it| it.policy.owner = owner(OwnerKind::Other, "x")), None);
    assert_eq!(blocker(|_| {}, |it| it.policy.owner = owner(OwnerKind::Job, "gone")), Some(Blocker::MissingController));
    assert_eq!(blocker(|bench| bench.settings.shrink.min_replicas = 4, |_| {}), Some(Blocker::TooFewReplicas));
    assert_eq!(blocker(|_| {}, |it| it.policy.local_storage = true), Some(Blocker::LocalStorage));
    assert_eq!(blocker(|_| {}, |it| it.policy.safe_to_evict = SafeToEvict::No), Some(Blocker::Protected));
    assert_eq!(blocker(|_| {}, |it| (it.policy.owner, it.policy.safe_to_evict) = (None, SafeToEvict::Yes)), None);
    assert_eq!(blocker(lenient, system), Some(Blocker::SystemPod));
    assert_eq!(blocker(lenient, |it| (it.pod.created, _) = (Timestamp(0), system(it))), None);
    assert_eq!(blocker(|bench| add_budget(bench, 0), |_| {}), Some(Blocker::Budget(key("budget"))));
    assert_eq!(blocker(|bench| add_budget(bench, 1), |_| {}), None);
    let claims = Unmodelled::DeviceRule;
    assert_eq!(blocker(|_| {}, |it| it.needs.unmodelled = Some(claims)), Some(Blocker::Unmodelled(claims)));
}

#[test]
fn protection_holds_in_every_namespace_but_not_for_pods_that_belong_to_the_node() {
    let protected = |edit: fn(&mut Replica)| {
        let lenient = |bench: &mut Bench| bench.settings.shrink.custom_controllers_block = false;
        blocker(lenient, |it| (it.policy.safe_to_evict, _) = (SafeToEvict::No, edit(it)))
    };
    assert_eq!(
        protected(|it| (it.pod.key.namespace, it.pod.created) = ("kube-system".into(), Timestamp(0))),
        Some(Blocker::Protected)
    );
    assert_eq!(protected(|it| it.policy.role = Role::Daemon), None);
    assert_eq!(protected(|it| it.policy.role = Role::Mirror), None);
    assert_eq!(protected(|it| it.policy.priority = Some(-11)), None);
    assert_eq!(protected(|it| it.pod.deleted_at = Some(Timestamp(0))), None);
}

#[test]
fn utilisation_may_equal_the_threshold_and_follows_the_ignore_flags() {
    assert_eq!(verdict(|_| {}, replica("web", 2000)), None);
    assert_eq!(verdict(|_| {}, replica("web", 2001)), Some(Keep::Utilized(51)));
    assert_eq!(
        verdict(|_| {}, replica("web", 1).with(|it| it.needs.requests.memory_bytes = 12 * GIB)),
        Some(Keep::Utilized(75))
    );
    assert_eq!(verdict(|_| {}, replica("agent", 3000).daemon()), Some(Keep::Utilized(75)));
    let ignoring = |bench: &mut Bench| {
        bench.settings.group_defaults.ignore_daemon_utilization = true;
        bench.add_pod("agent", &replica("agent", 3000).daemon().on("a-2"));
    };
    assert_eq!(verdict(ignoring, replica("web", 500)), None);
    assert_eq!(verdict(ignoring, replica("web", 600)), Some(Keep::Utilized(60)));
    let gpu = |bench: &mut Bench| bench.edit_node("a-2", |node| node.allocatable.set("nvidia.com/gpu", 1));
    assert_eq!(verdict(gpu, replica("web", 3000)), None, "only the GPUs of a GPU node count");
}

#[test]
fn doubt_and_annotations_keep_a_node() {
    let web = || replica("web", 100);
    let annotate =
        |bench: &mut Bench| bench.edit_node("a-2", |node| node.annotations.insert(marks::SCALE_DOWN_DISABLED, "true"));
    assert_eq!(verdict(annotate, web()), Some(Keep::Annotated));
    let twin = |bench: &mut Bench| bench.join("a", "twin", |node| node.machine = Some("a-2".into()));
    assert_eq!(verdict(twin, web()), Some(Keep::IdentityInDoubt));
    assert_eq!(verdict(|bench| bench.set_state("a-2", MachineState::Creating), web()), Some(Keep::IdentityInDoubt));
    let unreadable = Object::Unreadable(Unreadable { node: Some("a-2".into()), error: "bad".into() });
    assert_eq!(
        verdict(|bench| bench.put(Kind::Pod, key("odd"), unreadable), web()),
        Some(Keep::Unreadable(key("odd")))
    );
    assert_eq!(verdict(|bench| bench.pool("a").spec.min = 2, web()), Some(Keep::GroupMinimum));
    assert_eq!(verdict(|bench| bench.settings.limits.cpu_millis = 5000..=9000, web()), Some(Keep::ClusterMinimum));
    assert_eq!(
        verdict(|bench| bench.edit_node("a-1", |node| node.cordoned = true), web()),
        Some(Keep::NoRoom(key("web")))
    );
}

#[test]
fn room_and_budgets_are_not_counted_twice() {
    let unneeded = |cpu_millis, allowed| {
        let mut bench = Bench::new([pool("a", 4)]);
        bench.add_nodes("a", 4);
        add_budget(&mut bench, allowed);
        (1..=4).for_each(|at| bench.add_pods(1, &replica("web", cpu_millis).on(&format!("a-{at}"))));
        bench.run_to(1);
        bench.status().groups[0].unneeded
    };
    assert_eq!((unneeded(1000, 9), unneeded(1500, 9), unneeded(1000, 1)), (3, 2, 1));
}

#[test]
fn a_node_that_a_waiting_pod_is_about_to_use_is_needed() {
    let mut bench = Bench::with_idle_node();
    bench.add_pod("large", &replica("large", 4000));
    bench.run_to(120);
    assert_eq!(bench.kept("a-2"), Some(Keep::NoRoom(key("large"))));
}

#[test]
fn an_emptied_node_is_no_longer_a_spread_domain() {
    let mut bench = Bench::new([pool("a", 4).sized(4, 9)]);
    bench.add_nodes("a", 5);
    (1..=5).for_each(|at| {
        bench.add_pods(1, &replica("web", 100).spread_over(marks::HOSTNAME_LABEL).on(&format!("a-{at}")))
    });
    bench.run_to(70);
    assert_eq!(bench.deletes().len(), 1);
}

#[test]
fn a_pod_that_runs_to_completion_delays_the_removal_and_not_its_timer() {
    let mut bench = Bench::with_idle_node();
    bench.add_pod("job", &replica("job", 100).on("a-2").with(|it| it.policy.safe_to_evict = SafeToEvict::OnCompletion));
    bench.run_to(195);
    bench.delete_pod("job");
    bench.run_to(300);
    assert_eq!(bench.deletes(), ["a-2@205"]);
}

#[test]
fn growth_holds_back_every_group_or_only_its_own() {
    for (local, delete) in [(false, "a-2@305"), (true, "a-2@65")] {
        let mut bench = Bench::with_idle_node();
        (bench.settings.shrink.delay_after_add, bench.settings.shrink.delays_are_local) = (secs(300), local);
        bench.pools.insert("b".into(), pool("b", 16));
        bench.add_pods(1, &replica("large", 16_000));
        bench.run_to(30);
        bench.crash();
        bench.run_to(400);
        assert_eq!(bench.deletes(), [delete]);
    }
}

#[test]
fn time_spent_blind_or_down_counts_against_no_node() {
    type Outage = (fn(&mut Bench), fn(&mut Bench));
    let outages: [Outage; 3] = [
        (|bench| bench.observe(Kind::Node, Change::Lost), |bench| bench.observe(Kind::Node, Change::Synced)),
        (|bench| bench.break_group("a"), Bench::stop_meddling),
        (|bench| (bench.now, _) = (START + secs(1000), bench.crash()), |_| {}),
    ];
    for (begin, end) in outages {
        let mut bench = Bench::with_idle_node();
        bench.run_to(30);
        begin(&mut bench);
        bench.run_to(1000);
        end(&mut bench);
        bench.run_to(1020);
        assert_eq!(bench.marks("a-2"), "");
        bench.run_to(1040);
        assert_eq!(bench.deletes().len(), 1, "the half minute before the outage still counts");
    }
}

#[test]
fn removals_and_drains_keep_to_their_parallelism() {
    let mut bench = Bench::with_idle_node();
    (bench.settings.shrink.max_removals, bench.slow_pods) = (3, true);
    bench.add_nodes("a", 5);
    ["a-2", "a-3"].iter().for_each(|node| bench.add_pods(1, &replica("web", 100).on(node)));
    bench.run_to(90);
    assert_eq!(bench.deletes(), ["a-4@65", "a-5@66", "a-6@67", "a-7@71"]);
    assert_eq!((bench.evictions().len(), bench.kept("a-3")), (1, Some(Keep::Parallelism)));
}

#[test]
fn with_balancing_the_larger_group_gives_first() {
    let mut bench = Bench::new([pool("a", 4).in_zone("a"), pool("b", 4).in_zone("b")]);
    bench.settings.grow.balance = true;
    for (id, count) in [("a", 3), ("b", 5)] {
        bench.add_nodes(id, count);
        (1..=count).for_each(|at| bench.add_pods(1, &replica("web", 2000).on(&format!("{id}-{at}"))));
    }
    bench.run_to(1);
    assert_eq!(bench.status().groups.iter().map(|group| group.target - group.unneeded).collect::<Vec<_>>(), [2, 2]);
}

#[test]
fn nodes_of_no_group_are_never_written() {
    let mut bench = Bench::with_idle_node();
    bench.join("a", "a-20", |node| node.taints = vec![taint(marks::LEAVING_TAINT), taint(marks::CANDIDATE_TAINT)]);
    bench.join("a", "other", |_| {});
    let before = (bench.nodes["a-20"].clone(), bench.nodes["other"].clone());
    bench.run_to(2000);
    assert_eq!((bench.nodes["a-20"].clone(), bench.nodes["other"].clone()), before);
    assert_eq!(bench.deletes(), ["a-2@65"]);
}

#[test]
fn a_node_that_is_starting_stays_only_while_pods_wait_for_it() {
    let mut bench = Bench::new([pool("a", 4)]);
    bench.add_pod("web", &replica("web", 1000));
    bench.run_to(1);
    bench.launch("a", MachineState::Running);
    bench.join("a", "a-1", |node| node.taints.push(taint("agent-not-ready")));
    bench.run_to(295);
    assert_eq!(bench.kept("a-1"), Some(Keep::Starting));
    bench.delete_pod("web");
    bench.run_to(400);
    assert_eq!(bench.deletes(), ["a-1@365"]);
}

#[test]
fn a_group_whose_deletes_fail_takes_no_slots_from_another() {
    for error in [unknown(), CloudError::Busy("building".into())] {
        let mut bench = Bench::with_idle_node();
        bench.settings.shrink.max_removals = 2;
        bench.add_nodes("a", 8);
        bench.pools.insert("b".into(), pool("b", 4));
        bench.add_nodes("b", 1);
        bench.meddle(move |request| {
            let hit = matches!(request, Request::Cloud(CloudRequest::Remove { step: Step::Commit, target, .. }) if target.group.as_str() == "a");
            hit.then(|| Meddle::Answer(Reply::Step(Err(error.clone()))))
        });
        bench.run_to(80);
        assert!(bench.deletes().contains(&"b-1@71".into()), "{:?}", bench.deletes());
        assert!(bench.phases().len() <= 4, "the failing group shuts no more and more nodes");
    }
}
