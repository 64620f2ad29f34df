//! The controller, or someone else, acts at the same time.

use std::time::Duration;

use ebbtide_core::notice::Notice;
use ebbtide_core::protocol::Step;
use ebbtide_lab::stand_in::machines::{Machines, Platform};
use ebbtide_lab::stand_in::{Class, End, Life};
use serde_json::{Value, json};

use crate::bench::{Bench, is_step};

fn new_template() -> Value {
    json!({"spec": {"template": {"spec": {"version": "next"}}}})
}

pub async fn a_removal_waits_out_a_rollout<P: Platform>() {
    let (mut bench, idle) = Bench::<Machines<P>>::with_idle_node().await;
    bench.is_paused = true;
    bench.cloud.roll("a", new_template()).await.unwrap();
    bench.run_for(60).await;
    assert!(bench.cluster.is_in_service(&idle) && bench.waits_for("rollout"), "{:#?}", bench.notices);
    assert_eq!((bench.calls(Class::Mark), bench.calls(Class::Destroy)), (0, 0));

    // The new machines are empty.
    bench.is_paused = false;
    bench.run_until("they are removed", |bench| bench.truth.members("a").count() == 0).await;
    assert_eq!((bench.truth.ended(End::Asked), bench.size("a"), bench.is_halted()), (vec!["a-3", "a-4"], 0, false));
}

pub async fn a_rollout_that_begins_after_the_mark_stops_the_decrement<P: Platform>() {
    for is_noticed in [true, false] {
        let (mut bench, idle) = Bench::<Machines<P>>::with_idle_node().await;
        bench.is_paused = true;
        bench.run_to(is_step(Step::Commit)).await;
        bench.cloud.halt(!is_noticed).await.unwrap();
        bench.cloud.roll("a", new_template()).await.unwrap();
        bench.run_for(5).await;
        bench.cloud.halt(false).await.unwrap();
        bench.run_until("the node is restored", |bench| bench.cluster.is_in_service(&idle)).await;
        assert_eq!((bench.size("a"), bench.calls(Class::Destroy)), (2, 0));
        bench.expect_no_traces().await;
    }
}

pub async fn a_machine_that_someone_else_deletes_causes_no_decrement<P: Platform>() {
    for step in [None, Some(Step::Prepare), Some(Step::Commit)] {
        let (mut bench, idle) = Bench::<Machines<P>>::with_idle_node().await;
        if let Some(step) = step {
            bench.run_to(is_step(step)).await;
        }
        bench.is_paused = true;
        bench.cloud.delete(&idle).await.unwrap();
        bench.run_for(90).await;
        assert_eq!((bench.life(&idle), bench.size("a"), bench.calls(Class::Destroy)), (Life::Dying, 2, 0));

        bench.want_node("web");
        bench.is_paused = false;
        bench.expect_removed(&idle, 2).await;
        bench.expect_no_traces().await;
    }
}

pub async fn a_decrement_that_growth_cancels_ends_with_the_node_in_service<P: Platform>() {
    let (mut bench, idle) = Bench::<Machines<P>>::with_idle_node().await;
    bench.run_to(is_step(Step::Commit)).await;
    bench.cloud.halt(true).await.unwrap();
    bench.step().await;
    bench.want_node("web");
    bench.run_until("the size is back", |bench| bench.size("a") == 2).await;
    bench.cloud.halt(false).await.unwrap();

    let resumed = bench.now;
    bench.run_until("the node is restored", |bench| bench.cluster.is_in_service(&idle)).await;
    assert!(bench.now.since(resumed) <= bench.settings.settling_window * 6, "{:?}", bench.now.since(resumed));
    assert_eq!((bench.size("a"), bench.truth.machines.len(), bench.is_halted()), (2, 2, false));
    bench.expect_no_traces().await;
}

pub async fn two_quick_removals_take_two_machines<P: Platform>() {
    let (bench, _) = Bench::<Machines<P>>::with_idle_node().await;
    bench.remove_two_at_once().await;
}

impl<P: Platform> Bench<Machines<P>> {
    /// With one busy machine and one idle, adds another idle one. Both must begin to go before either has gone.
    pub async fn remove_two_at_once(mut self) {
        let last = self.add("a").await;
        self.is_paused = true;
        self.run_until("both are going", |bench| bench.truth.ended(End::Asked) == ["a-2", "a-3"]).await;
        self.run_for(60).await;
        assert_eq!((self.size("a"), self.calls(Class::Destroy)), (1, 2));

        self.is_paused = false;
        self.expect_removed(&last, 1).await;
        assert!(!self.is_halted());
        self.expect_no_traces().await;
    }
}

/// Stops just after a controller that never saw the mark has taken the busy machine.
async fn after_a_stray_decrement<P: Platform>() -> (Bench<Machines<P>>, String) {
    let (mut bench, idle) = Bench::<Machines<P>>::with_idle_node().await;
    bench.may_sacrifice = true;
    bench.cloud.set_lag(Duration::MAX).await.unwrap();
    bench.run_past(is_step(Step::Commit)).await;
    assert_eq!(bench.truth.ended(End::Sacrificed), ["a-1"]);
    (bench, idle)
}

async fn expect_halt<P: Platform>(mut bench: Bench<Machines<P>>, idle: &str) {
    bench.run_until("the node is restored", |bench| bench.cluster.is_in_service(idle)).await;
    let names_it =
        |it: &Notice| matches!(it, Notice::RemovalsHalted { halt, .. } if halt.taken.as_str().ends_with("a-1"));
    assert!(bench.was_told(names_it), "{:#?}", bench.notices);
    bench.run_for(200).await;
    assert_eq!((bench.life(idle), bench.size("a"), bench.calls(Class::Destroy)), (Life::Running, 1, 1));
    bench.expect_no_traces().await;
}

pub async fn a_decrement_that_takes_a_sibling_halts_the_group<P: Platform>() {
    let (mut bench, idle) = after_a_stray_decrement::<P>().await;
    bench.is_paused = true;
    bench.run_for(5).await;
    assert!(bench.is_halted());
    bench.is_paused = false;
    expect_halt(bench, &idle).await;
}

pub async fn a_sibling_that_went_while_nobody_led_halts_the_group<P: Platform>() {
    let (mut bench, idle) = after_a_stray_decrement::<P>().await;
    bench.restart();
    bench.settle().await;
    assert_eq!(bench.life("a-1"), Life::Gone);
    expect_halt(bench, &idle).await;
}

pub async fn a_sibling_that_is_deleted_afterwards_is_no_bystander<P: Platform>() {
    let (mut bench, idle) = Bench::<Machines<P>>::with_idle_node().await;
    bench.is_paused = true;
    bench.run_past(is_step(Step::Commit)).await;
    bench.cloud.delete("a-1").await.unwrap();
    bench.run_for(60).await;
    assert_eq!((bench.life(&idle), bench.life("a-1"), bench.is_halted()), (Life::Dying, Life::Dying, false));
}
