//! Someone else changes the group after a removal is decided.

use ebbtide_core::notice::Notice;
use ebbtide_core::protocol::Step;
use ebbtide_lab::stand_in::{Life, Outside, StandIn};

use crate::bench::{Bench, is_step};

/// Stops before a step of the idle machine's removal, and makes the change. The engine's last read comes between
/// `Prepare` and `Commit`.
async fn surprised<S: StandIn>(before: Step, change: fn(String) -> Outside) -> (Bench<S>, String) {
    let (mut bench, idle) = Bench::<S>::with_idle_node().await;
    bench.run_to(is_step(before)).await;
    bench.meddle(change(idle.clone())).await;
    (bench, idle)
}

pub async fn a_size_that_rose_meanwhile_falls_by_one<S: StandIn>() {
    let (mut bench, idle) = surprised::<S>(Step::Commit, |_| Outside::Resize { group: "a".into(), size: 4 }).await;
    bench.want_node("one");
    bench.want_node("two");
    bench.expect_removed(&idle, 3).await;
    assert_eq!(bench.asked(), [idle]);
}

pub async fn a_detached_machine_costs_no_other<S: StandIn>() {
    for step in [Step::Prepare, Step::Commit] {
        let (mut bench, idle) = surprised::<S>(step, Outside::Detach).await;
        let is_reported = |bench: &Bench<S>| bench.was_told(|it| matches!(it, Notice::RemovalStuck { .. }));
        bench.run_until("the removal ends or is reported", |it| !it.cluster.is_fenced(&idle) || is_reported(it)).await;
        bench.expect_rest_at(1).await;
        assert!(bench.life(&idle) == Life::Running || !bench.cluster.nodes.contains_key(&idle));
    }
}

pub async fn a_machine_that_is_gone_has_its_node_deleted<S: StandIn>() {
    let (mut bench, idle) = surprised::<S>(Step::Commit, Outside::Vanish).await;
    bench.expect_removed(&idle, 1).await;
    assert_eq!(bench.asked(), [""; 0]);
}

pub async fn a_machine_that_is_terminating_is_not_deleted_again<S: StandIn>() {
    let (mut bench, idle) = Bench::<S>::with_idle_node().await;
    // Only a cloud that makes repeats safe can answer for the moment after the last read.
    let step = if bench.provider.capabilities().repeat_is_safe { Step::Commit } else { Step::Prepare };
    bench.run_to(is_step(step)).await;
    bench.is_paused = true;
    bench.meddle(Outside::Terminate(idle.clone())).await;
    bench.run_for(40).await;
    assert!(bench.cluster.is_fenced(&idle));

    bench.is_paused = false;
    bench.expect_removed(&idle, 1).await;
}

pub async fn a_successor_with_the_same_name_is_spared<S: StandIn>() {
    // Where only the Node tells the two apart, nothing can answer for the moment after the last look at it.
    for step in [Step::Prepare].into_iter().chain((!S::IS_TERSE).then_some(Step::Commit)) {
        let (mut bench, name) = surprised::<S>(step, Outside::Recreate).await;
        bench.pin(&name);
        bench.run_for(40).await;
        bench.expect_rest_at(2).await;
        assert_eq!((bench.asked(), bench.life(&name)), (vec![], Life::Running));
    }
}
