//! The overview, and the explanations of one node and one pod.

use ebbtide_core::model::*;
use ebbtide_core::reason::Phase;
use ebbtide_core::settings::NodeBudget;
use ebbtide_core::view::*;

use crate::bench::*;
use crate::build::*;
use crate::reapable::protected;

impl Bench {
    fn chronicle(&self) -> Chronicle {
        let mut chronicle = Chronicle::default();
        chronicle.hear(&self.notices, self.now);
        chronicle
    }

    pub fn overview(&mut self) -> Overview {
        let chronicle = self.chronicle();
        self.engine.as_mut().unwrap().overview(&chronicle)
    }

    fn explain_node(&mut self, name: &str) -> Option<NodeExplanation> {
        let chronicle = self.chronicle();
        self.engine.as_mut().unwrap().explain_node(&name.into(), &chronicle)
    }

    fn blockers(&mut self, name: &str) -> Vec<String> {
        self.explain_node(name).unwrap().blockers.into_iter().map(|reason| reason.code).collect()
    }

    fn explain_pod(&mut self, name: &str) -> PodExplanation {
        self.engine.as_mut().unwrap().explain_pod(&key(name)).unwrap()
    }
}

fn at(second: u64) -> Option<Moment> {
    Some(Moment(START + secs(second)))
}

#[test]
fn a_node_is_explained_by_every_blocker_and_not_only_the_first() {
    let mut bench = Bench::new([pool("a", 4).sized(2, 9)]);
    bench.add_nodes("a", 2);
    let guarded = replica("db", 100).on("a-2");
    bench.put(
        Kind::PodDisruptionBudget,
        key("db"),
        Object::Budget(Budget {
            selector: guarded.own_kind(),
            disruptions_allowed: 0,
            lets_unready_go: false,
            is_short: false,
        }),
    );
    bench.add_pod("db", &guarded.bare());
    bench.add_pod("job", &protected("a-2"));
    bench.add_pod("big", &replica("big", 3000).on("a-2"));
    bench.add_pod("full", &replica("full", 3000).on("a-1"));
    bench.edit_node("a-2", |node| node.annotations.insert(marks::SCALE_DOWN_DISABLED, "true"));
    let windows = vec!["Sun 02:00-06:00 Europe/Berlin".parse().unwrap()];
    bench.settings.budgets = vec![NodeBudget { name: "calm".into(), windows, ..NodeBudget::default() }];
    bench.pause(None, true);
    bench.run_to(15);
    let mut all = vec![
        "annotated",
        "paused",
        "utilized",
        "groupMinimum",
        "blocked.protected",
        "blocked.noController",
        "blocked.budget",
        "noRoom",
        "budget.closed",
    ];
    let sorted = |mut codes: Vec<String>| (codes.sort(), codes).1;
    all.sort_unstable();
    assert_eq!(sorted(bench.blockers("a-2")), all);
    let blockers = bench.explain_node("a-2").unwrap().blockers;
    assert!(blockers.iter().all(|reason| reason.remedy.is_some() || reason.until.is_some()));
    assert_eq!(blockers.last().unwrap().until, at(41 * 3600));

    bench.ask_to_remove("a-2", false);
    bench.run_to(16);
    all.retain(|code| *code != "utilized");
    assert_eq!(sorted(bench.blockers("a-2")), all);
}

#[test]
fn a_timer_and_a_cooldown_each_say_when_they_end() {
    let mut bench = Bench::with_idle_node();
    bench.settings.shrink.delay_after_add = secs(600);
    bench.pools.insert("b".into(), pool("b", 16));
    bench.add_pod("big", &replica("big", 9000));
    bench.run_to(25);
    let NodeExplanation { blockers, departure, node, .. } = bench.explain_node("a-2").unwrap();
    let told: Vec<_> = blockers.iter().map(|reason| (reason.text.as_str(), reason.until)).collect();
    assert_eq!(told, [("the cluster scaled recently", at(600)), ("it must stay unneeded for 35s more", at(60))]);
    assert_eq!((departure.unwrap().cause.code.as_str(), node.unwrap().unneeded), ("empty", true));
}

#[test]
fn a_removal_has_its_phase_and_history_also_once_the_node_is_gone() {
    let mut bench = Bench::with_idle_node();
    bench.add_pod("web", &replica("web", 100).on("a-2"));
    bench.run_to(100);
    let during = bench.explain_node("a-2").unwrap();
    assert_eq!(
        (during.removal.unwrap().phase, during.node.unwrap().standing),
        (Phase::Terminating, NodeStanding::Leaving)
    );
    assert_eq!(during.blockers, []);
    bench.unlist("a-2");
    bench.run_to(200);
    let after = bench.explain_node("a-2").unwrap();
    let mut steps: Vec<_> = after.history.iter().map(|it| it.notice.as_str()).collect();
    steps.retain(|step| *step != "removal_advanced");
    assert_eq!((after.node, steps), (None, vec!["removal_began", "evicted", "delete_accepted", "removed"]));
    assert_eq!(bench.explain_node("a-"), None);
}

#[test]
fn a_node_of_no_group_says_so() {
    let mut bench = Bench::with_idle_node();
    bench.join("a", "stranger", |_| {});
    bench.run_to(5);
    assert_eq!(bench.blockers("stranger"), ["notOurs"]);
}

#[test]
fn a_pod_that_no_group_helps_has_each_groups_reason() {
    let tainted = pool("tainted", 16).shaped(|shape| shape.taints.push(taint("gpu")));
    let mut bench = Bench::new([pool("small", 4), pool("tiny", 2), pool("full", 16).sized(0, 1), tainted]);
    bench.add_pods(3, &replica("web", 9000));
    bench.run_to(15);
    let waiting = bench.overview().waiting;
    let kinds: Vec<_> = waiting.iter().map(|kind| (kind.count, kind.reason.code.as_str())).collect();
    assert_eq!(kinds, [(2, "noGroup"), (1, "arriving")]);
    let explained = bench.explain_pod(&waiting[0].example.name);
    let rulings: Vec<_> = explained
        .ruled_out
        .iter()
        .map(|it| format!("{:?}: {}", Vec::from_iter(it.groups.iter().map(GroupId::as_str)), it.reason.text))
        .collect();
    assert_eq!(
        rulings,
        [
            r#"["full"]: max node group size reached"#,
            r#"["tainted"]: it does not tolerate the taint gpu"#,
            r#"["small", "tiny"]: insufficient cpu"#
        ]
    );
    assert_eq!(explained.ruled_out, waiting[0].ruled_out);
    let group = bench.explain_pod(&waiting[1].example.name).group.unwrap();
    assert_eq!((group.id.as_str(), group.arriving), ("full", 1));
}

#[test]
fn each_other_state_of_a_pod_has_its_own_answer() {
    let mut bench = Bench::with_idle_node().advising();
    let small = || replica("small", 100);
    let pods = [
        ("hasRoom", small()),
        ("held", small().with(|it| it.pod.placement = Placement::Held)),
        ("unjudged", small().with(|it| it.pod.placement = Placement::Unjudged)),
        ("nominated", small().with(|it| it.pod.placement = Placement::Nominated("a-1".into()))),
        ("expendable", small().with(|it| it.policy.priority = Some(-100))),
        ("immovable", small().daemon()),
        ("tooYoung", small().with(|it| it.policy.scale_up_delay = Some(secs(90)))),
        ("unmodelled", small().with(|it| it.needs.unmodelled = Some(Unmodelled::DeviceRule))),
        ("wouldGrow", replica("big", 9000)),
    ];
    bench.pools.insert("b".into(), pool("b", 16));
    pods.iter().for_each(|(name, pod)| bench.add_pod(name, pod));
    bench.run_to(15);
    for (name, _) in pods {
        let waits = bench.explain_pod(name).waits.unwrap();
        assert_eq!((waits.code.as_str(), waits.until), (name, at(90).filter(|_| name == "tooYoung")));
    }
    let bound = bench.explain_pod("pin");
    assert_eq!((bound.node, bound.keeps_node.unwrap().code), (Some("a-1".into()), "blocked.noController".into()));
}

#[test]
fn the_overview_has_the_order_of_departure_and_survives_json() {
    let mut bench = Bench::with_idle_node().advising();
    bench.add_nodes("a", 2);
    bench.add_pod("web", &replica("web", 1500).on("a-2"));
    bench.add_pod("api", &replica("api", 500).on("a-3"));
    bench.run_to(1);
    let overview = bench.overview();
    let order: Vec<_> = overview
        .departures
        .iter()
        .map(|it| (it.machine.as_str(), it.evictions, it.delay.as_ref().unwrap().until))
        .collect();
    assert_eq!(order, [("a-4", 0, at(60)), ("a-3", 1, at(60)), ("a-2", 1, at(60))]);
    assert_eq!(Vec::from_iter(overview.nodes.iter().map(|node| node.utilization)), [3, 38, 13, 0]);
    assert_eq!(
        (overview.load.nodes, overview.load.requested.cpu_millis, overview.load.allocatable.cpu_millis),
        (4, 2100, 16_000)
    );
    assert_eq!(serde_json::from_str::<Overview>(&serde_json::to_string(&overview).unwrap()).unwrap(), overview);
}

#[test]
fn asking_changes_no_decision() {
    let requests = [false, true].map(|asks| {
        let mut bench = Bench::with_idle_node();
        bench.add_nodes("a", 3);
        (2..=5).for_each(|at| bench.add_pods(2, &replica("web", 300 * at).apart().on(&format!("a-{at}"))));
        bench.add_pods(3, &replica("api", 3500));
        for second in 1..200 {
            bench.run_to(second);
            if asks {
                let overview = bench.overview();
                overview.nodes.iter().for_each(|node| drop(bench.explain_node(node.name.as_str())));
            }
        }
        bench.requests
    });
    assert!(requests[0] == requests[1] && requests[0].iter().any(|(_, request)| request.is_write()));
}

#[test]
fn a_removal_shows_the_last_error_of_its_drain_or_its_delete() {
    use ebbtide_core::protocol::{ApiError, CloudError, ClusterRequest, Reply, Step};
    type Fault = fn(&mut Bench);
    let faults: [Fault; 3] = [
        |it| {
            it.answer_api(
                |it| matches!(it, ClusterRequest::ListPods(..)),
                Reply::Pods(Err(ApiError::Failed("oops".into()))),
            )
        },
        |it| {
            it.answer_api(
                |it| matches!(it, ClusterRequest::Evict { .. }),
                Reply::Done(Err(ApiError::Failed("oops".into()))),
            )
        },
        |it| it.answer_step(Step::Commit, Err(CloudError::Busy("oops".into()))),
    ];
    for fault in faults {
        let mut bench = Bench::with_idle_node();
        bench.add_pod("web", &replica("web", 100).on("a-2"));
        fault(&mut bench);
        bench.run_to(77);
        assert!(bench.overview().removals[0].last_error.as_ref().unwrap().contains("oops"));
    }
}
