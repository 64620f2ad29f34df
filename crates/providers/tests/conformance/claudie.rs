//! What is particular to Claudie's adapter.

use ebbtide_core::notice::Notice;
use ebbtide_core::protocol::Step;
use ebbtide_lab::cloud::Group;
use ebbtide_lab::stand_in::{Class, Claudie, Life, Outside};

use crate::bench::{Bench, is_step};

fn was_restored(bench: &Bench<Claudie>) -> bool {
    bench.was_told(|it| matches!(it, Notice::Restored { .. }))
}

#[tokio::test]
async fn a_delete_waits_out_a_build() {
    let (mut bench, idle) = Bench::<Claudie>::with_idle_node().await;
    bench.cloud.set_building(true);
    bench.run_for(200).await;
    assert!(bench.calls(Class::Destroy) > 1 && bench.cluster.is_fenced(&idle));
    assert_eq!((bench.life(&idle), bench.size("a")), (Life::Running, 2));

    bench.cloud.set_building(false);
    bench.expect_removed(&idle, 1).await;
    assert!(!was_restored(&bench));
}

#[tokio::test]
async fn a_long_build_gets_the_node_back_into_service_meanwhile() {
    let (mut bench, idle) = Bench::<Claudie>::with_idle_node().await;
    bench.cloud.set_building(true);
    bench.run_until("the node is restored", was_restored).await;
    assert!(bench.cluster.is_in_service(&idle));

    bench.cloud.set_building(false);
    bench.expect_removed(&idle, 1).await;
}

#[tokio::test]
async fn growth_waits_out_a_build_with_no_backoff() {
    let mut bench = Bench::<Claudie>::with_full_node().await;
    bench.cloud.set_building(true);
    bench.want_node("web");
    bench.run_for(400).await;
    assert_eq!(bench.size("a"), 1);

    bench.cloud.set_building(false);
    bench.run_for(40).await;
    assert_eq!(bench.size("a"), 2);
    assert!(!bench.was_told(|it| matches!(it, Notice::GrowthFailed { .. })), "{:#?}", bench.notices);
}

#[tokio::test]
async fn an_error_that_follows_success_causes_no_second_decrement() {
    let (mut bench, idle) = Bench::<Claudie>::with_idle_node().await;
    let other = bench.add("a").await;
    bench.pin(&other);
    bench.run_to(is_step(Step::Commit)).await;
    // The adapter's cached size is now wrong, so it fails the call after storing the mark.
    bench.meddle(Outside::Vanish(other)).await;
    bench.is_paused = true;
    bench.run_for(120).await;
    assert_eq!((bench.life(&idle), bench.cluster.is_fenced(&idle)), (Life::Dying, true));

    bench.is_paused = false;
    bench.expect_removed(&idle, 1).await;
    assert_eq!((bench.calls(Class::Destroy), was_restored(&bench)), (1, false));
}

#[tokio::test]
async fn a_lookalike_that_loses_its_node_while_it_waits_for_its_own_turn_halts_the_pool() {
    const ALIKE: [&str; 2] = ["a-1", "a-10"];
    let mut bench = Bench::<Claudie>::start(&[Group::new("a")]).await;
    for _ in 0..10 {
        let node = bench.add("a").await;
        if !ALIKE.contains(&&*node) {
            bench.pin(&node);
        }
    }
    bench.is_paused = true;
    bench.run_past(is_step(Step::Commit)).await;
    bench.cloud.set_building(true);
    bench.run_for(60).await;
    let waiting = ALIKE.into_iter().find(|node| bench.life(node) == Life::Running).unwrap();
    let is_halt = |it: &Notice| matches!(it, Notice::RemovalsHalted { .. });
    assert!(bench.cluster.is_fenced(waiting) && !bench.was_told(is_halt));

    bench.cluster.delete_node(waiting);
    bench.run_for(20).await;
    assert!(bench.was_told(is_halt), "{:#?}", bench.notices);
}

/// A pod needs a node just as one is deleted. The new machine gets that one's name, and boots in so many seconds.
async fn with_namesake(boot_seconds: u64) -> (Bench<Claudie>, String) {
    let (mut bench, idle) = Bench::<Claudie>::with_idle_node().await;
    bench.run_past(is_step(Step::Commit)).await;
    bench.cluster.delete_node(&idle);
    bench.want_node("web");
    bench.settle().await;
    bench.is_paused = true;
    bench.run_for(boot_seconds).await;
    bench.is_paused = false;
    bench.run_until("the pod has a node", |bench| bench.cluster.waiting_pods().is_empty()).await;
    assert_eq!(bench.truth.machines[2].name, idle);
    (bench, idle)
}

#[tokio::test]
async fn a_machine_that_takes_over_a_name_is_not_taken_for_the_one_that_left() {
    let (mut bench, _) = with_namesake(15).await;
    bench.expect_rest_at(2).await;
    assert_eq!(bench.calls(Class::Destroy), 1);
}

#[tokio::test]
async fn a_namesake_that_registers_sooner_than_machines_boot_is_fenced_until_it_has_outlived_any_delete() {
    let (mut bench, name) = with_namesake(0).await;
    bench.run_for(60).await;
    assert!(bench.cluster.is_fenced(&name));
    bench.run_until("the node is restored", was_restored).await;
    bench.expect_rest_at(2).await;
    assert_eq!(bench.calls(Class::Destroy), 1);
}
