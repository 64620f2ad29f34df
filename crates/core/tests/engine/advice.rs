//! Advisory mode: plans are published, nothing is started, and another autoscaler's deeds are held against them.

use ebbtide_core::model::*;
use ebbtide_core::reason::{Score, Tally};
use ebbtide_core::settings::Mode;

use crate::bench::*;
use crate::build::*;

impl Bench {
    pub fn advising(mut self) -> Self {
        self.settings.mode = Mode::Advisory;
        self
    }

    fn rival_removes(&mut self, node: &str) {
        self.edit_node(node, |node| node.taints.push(taint(marks::LEAVING_TAINT)));
    }

    fn tally(&self) -> Tally {
        self.status().comparison.unwrap()
    }
}

#[test]
fn it_names_what_a_real_run_begins_with_and_writes_nothing() {
    let build = || {
        let mut bench = Bench::reaping(9);
        bench.settings.shrink.enabled = true;
        bench.settings.reap.wants_stable_group = false;
        (4..=9).for_each(|at| bench.add_pod(&format!("pin-{at}"), &replica("pin", 3500).on(&format!("a-{at}"))));
        bench.kill("a-3");
        bench.pools.insert("b".into(), pool("b", 16));
        bench.add_pods(3, &replica("web", 9000));
        bench
    };
    let (mut real, mut dry) = (build(), build().advising());
    real.run_to(61);
    dry.run_to(61);
    assert_eq!(real.resizes(), ["b 0->3"]);
    assert_eq!(dry.told("would_resize"), ["would grow group b from 0 to 3 for 3 waiting pods"]);
    let names =
        |texts: Vec<String>| Vec::from_iter(texts.iter().map(|text| text[text.find("a-").unwrap()..][..3].to_owned()));
    assert_eq!(names([dry.told("would_reap"), dry.told("would_remove")].concat()), names(real.told("removal_began")));

    // Nor does it follow marks, lift them, or ask what its role allows.
    dry.rival_removes("a-4");
    dry.crash();
    dry.run_to(3000);
    assert_eq!(dry.requests.iter().find(|(_, request)| request.is_write()), None);
    assert_eq!((dry.phases(), dry.ledger.text), (vec![], None));
}

#[test]
fn standing_advice_is_told_once_and_does_not_waver_between_equal_groups() {
    let mut bench = Bench::new(["a", "b", "c", "d"].map(|id| pool(id, 4))).advising();
    bench.add_pods(2, &replica("web", 3000));
    bench.run_to(290);
    assert_eq!((bench.told("would_resize").len(), bench.overview().resizes.len()), (1, 1));
    assert_eq!(bench.status().groups.iter().map(|group| group.advised).sum::<u32>(), 2);
}

#[test]
fn growth_by_the_other_autoscaler_is_held_against_the_advice() {
    for (pods, group, by, wanted) in [
        (2, "a", 2, "group a grew by 2; Ebbtide would have added 2, at least 24s sooner"),
        (2, "a", 3, "group a grew by 3; Ebbtide would have added only 2"),
        (2, "b", 1, "group b grew by 1; Ebbtide would have grown group a"),
        (0, "a", 1, "group a grew by 1; Ebbtide saw no need"),
    ] {
        let mut bench = Bench::new([pool("a", 4), pool("b", 32)]).advising();
        bench.run_to(5);
        bench.add_pods(pods, &replica("web", 3000));
        bench.run_to(38);
        bench.pool(group).reading.target += by;
        bench.run_to(200);
        assert_eq!([bench.told("agreed"), bench.told("differed")].concat(), [wanted]);
        let Score { agreed, differed, .. } = bench.tally().growth;
        assert_eq!((agreed + differed, agreed == 1), (1, wanted.contains("sooner")));
    }
}

#[test]
fn advice_that_lapses_differs_unless_a_late_reading_shows_it_followed() {
    for (grows, name) in [(false, "differed"), (true, "agreed")] {
        let mut bench = Bench::new([pool("a", 4)]).advising();
        bench.add_pod("web", &replica("web", 3000));
        bench.run_to(9);
        bench.delete_pod("web");
        bench.run_to(11);
        bench.pool("a").reading.target += u32::from(grows);
        bench.run_to(100);
        assert_eq!((bench.told(name).len(), bench.tally().growth.agreed + bench.tally().growth.differed), (1, 1));
    }
}

#[test]
fn removals_by_the_other_autoscaler_are_held_against_the_advice() {
    let mut bench = Bench::with_idle_node().advising();
    bench.add_nodes("a", 2);
    for (second, node) in [(45, "a-2"), (160, "a-3"), (170, "a-1")] {
        bench.run_to(second);
        bench.rival_removes(node);
        bench.edit_node(node, |node| node.cordoned = true);
    }
    bench.run_to(200);
    assert_eq!(
        [bench.told("agreed"), bench.told("differed")].concat(),
        [
            "node a-2 is being removed; Ebbtide would have begun 15s later",
            "node a-3 is being removed; Ebbtide would have begun 1m40s sooner",
            "node a-1 is being removed; Ebbtide would have kept it, since pod default/pin has no controller to recreate it",
        ]
    );
    assert_eq!(
        bench.tally().to_string(),
        "growth: 0 agreed, 0 differed; removals: 2 agreed, 1 differed, Ebbtide 42s sooner on average; left that Ebbtide would remove now: 1"
    );
}

#[test]
fn advised_growth_holds_removals_back_as_real_growth_would() {
    let mut bench = Bench::with_idle_node().advising();
    bench.settings.shrink.delay_after_add = secs(600);
    bench.pools.insert("b".into(), pool("b", 16));
    bench.add_pod("big", &replica("big", 9000));
    bench.run_to(590);
    assert_eq!(bench.told("would_remove"), NONE);
    bench.run_to(610);
    assert_eq!(bench.told("would_remove"), ["would remove node a-2: it is empty"]);
}
