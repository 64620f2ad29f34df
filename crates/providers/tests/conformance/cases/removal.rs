//! Removing a machine, whatever becomes of the call.

use std::time::Duration;

use ebbtide_core::notice::Notice;
use ebbtide_core::protocol::{CloudError, CloudRequest, Request, Step};
use ebbtide_lab::cloud::Group;
use ebbtide_lab::stand_in::{Calls, Class, Fault, Life, Outside, Rebuff, StandIn};

use crate::bench::{Bench, is_step};

pub async fn a_node_outlives_its_machine_and_the_size_falls_once<S: StandIn>() {
    let (mut bench, idle) = Bench::<S>::with_idle_node().await;
    bench.is_paused = true;
    bench.run_to(is_step(Step::Commit)).await;
    assert!(bench.cluster.is_fenced(&idle));
    bench.run_for(60).await;
    assert_eq!((bench.life(&idle), bench.cluster.is_fenced(&idle)), (Life::Dying, true));

    bench.is_paused = false;
    bench.expect_removed(&idle, 1).await;
    assert_eq!((bench.asked(), bench.calls(Class::Destroy), bench.calls(Class::Resize)), (vec![&*idle], 1, 0));
}

pub async fn a_machine_that_never_joins_is_replaced_at_the_same_size<S: StandIn>() {
    let mut bench = Bench::<S>::start(&[Group { min: 1, ..Group::new("a") }]).await;
    bench.settings.grow.replace_unjoined_at_minimum = true;
    bench.settings.group_defaults.max_provision_time = Duration::from_secs(40);
    bench.cloud.meddle(Outside::Resize { group: "a".into(), size: 1 }).await.unwrap();
    bench.cloud.settle().await.unwrap();
    let dud = bench.cloud.truth().await.unwrap().machines.remove(0);
    bench.joined.insert(dud.serial);

    bench.run_until("a node joins", |bench| !bench.cluster.nodes.is_empty()).await;
    bench.expect_rest_at(1).await;
    assert_eq!((bench.asked(), bench.truth.machines.len()), (vec![&*dud.name], 2));
    // A cloud that cannot replace a machine is given room for its successor first.
    assert_eq!(bench.calls(Class::Resize), usize::from(!bench.provider.capabilities().can_replace));
    assert!(bench.was_told(|it| matches!(it, Notice::Removed(_))), "{:#?}", bench.notices);
}

async fn a_rebuffed_delete_restores_the_node<S: StandIn>(how: Rebuff) {
    let (mut bench, idle) = Bench::<S>::with_idle_node().await;
    let rebuff = bench.cloud.gate().inject(Calls::of(Class::Destroy), Fault::Rebuff(how));
    bench.run_until("the node is restored", |bench| bench.was_told(|it| matches!(it, Notice::Restored { .. }))).await;
    assert!(rebuff.has_struck() && bench.cluster.is_in_service(&idle));
    assert_eq!((bench.life(&idle), bench.size("a")), (Life::Running, 2));

    rebuff.lift();
    bench.expect_removed(&idle, 1).await;
}

pub async fn a_refused_delete_restores_the_node<S: StandIn>() {
    a_rebuffed_delete_restores_the_node::<S>(Rebuff::Refuse).await;
}

pub async fn a_denied_delete_restores_the_node<S: StandIn>() {
    a_rebuffed_delete_restores_the_node::<S>(Rebuff::Deny).await;
}

/// Stops just after the first delete has met the fault.
async fn after_a_spoilt_delete<S: StandIn>(fault: Fault) -> (Bench<S>, String) {
    let (mut bench, idle) = Bench::<S>::with_idle_node().await;
    let fault = bench.cloud.gate().inject(Calls::of(Class::Destroy).first(1), fault);
    bench.run_until("the fault strikes", |_| fault.has_struck()).await;
    (bench, idle)
}

pub async fn a_throttled_delete_is_made_later<S: StandIn>() {
    let (mut bench, idle) = after_a_spoilt_delete::<S>(Fault::Rebuff(Rebuff::Throttle)).await;
    bench.expect_removed(&idle, 1).await;
    assert_eq!(bench.calls(Class::Destroy), 2);
}

pub async fn a_lost_delete_is_made_again<S: StandIn>() {
    let (mut bench, idle) = after_a_spoilt_delete::<S>(Fault::LoseRequest).await;
    let window_ends = bench.now + bench.settings.settling_window;
    bench.run_until("the node opens", |bench| !bench.cluster.is_fenced(&idle)).await;
    assert!(bench.now >= window_ends, "the node opened while the delete could still land");
    bench.expect_removed(&idle, 1).await;
    assert_eq!(bench.calls(Class::Destroy), 2);
}

pub async fn a_lost_reply_causes_no_second_decrement<S: StandIn>() {
    let (mut bench, idle) = after_a_spoilt_delete::<S>(Fault::LoseReply).await;
    bench.is_paused = true;
    bench.run_for(60).await;
    assert!(bench.cluster.is_fenced(&idle));
    bench.is_paused = false;
    bench.expect_removed(&idle, 1).await;
    assert_eq!(bench.calls(Class::Destroy), 1);
}

pub async fn a_delete_that_lands_within_the_window_is_followed<S: StandIn>() {
    let (mut bench, idle) = after_a_spoilt_delete::<S>(Fault::LandLate).await;
    bench.run_for(5).await;
    bench.cloud.gate().land().await;
    bench.expect_removed(&idle, 1).await;
    assert_eq!(bench.calls(Class::Destroy), 1);
    assert!(!bench.was_told(|it| matches!(it, Notice::Restored { .. })));
}

pub async fn a_delete_that_lands_after_the_window_is_fenced<S: StandIn>() {
    let (mut bench, idle) = after_a_spoilt_delete::<S>(Fault::LandLate).await;
    bench.run_until("the node is restored", |bench| bench.cluster.is_in_service(&idle)).await;
    bench.is_paused = true;
    bench.cloud.gate().land().await;
    bench.run_for(20).await;
    if S::WRITES_ARE_CONDITIONAL {
        let late = bench.cloud.gate().journal().into_iter().find(|call| call.class == Class::Destroy).unwrap();
        assert_eq!(late.response.unwrap().status(), 409);
        assert!(bench.cluster.is_in_service(&idle) && (bench.life(&idle), bench.size("a")) == (Life::Running, 2));
        return;
    }
    assert!(bench.cluster.is_fenced(&idle) && bench.was_told(|it| matches!(it, Notice::LateDelete { .. })));

    bench.is_paused = false;
    bench.expect_removed(&idle, 1).await;
    assert_eq!(bench.calls(Class::Destroy), 1);
}

pub async fn a_restart_after_any_write_decrements_once<S: StandIn>() {
    let (mut bench, mut idle) = Bench::<S>::with_idle_node().await;
    let mut restarts = 0;
    loop {
        bench.run_until("the removal begins", |bench| bench.cluster.is_fenced(&idle)).await;
        if !bench.restart_after_writes(restarts, |bench| !bench.cluster.nodes.contains_key(&idle)).await {
            break;
        }
        restarts += 1;
        bench.expect_removed(&idle, 1).await;
        assert_eq!(bench.calls(Class::Destroy), restarts);
        idle = bench.add("a").await;
    }
    assert!(restarts >= 5, "the ledger, the Node and the cloud are all written");
}

pub async fn no_client_sends_a_delete_again<S: StandIn>() {
    let (mut bench, _) = Bench::<S>::with_idle_node().await;
    bench.run_to(is_step(Step::Commit)).await;
    let Some(Request::Cloud(CloudRequest::Remove { target, .. })) = bench.next_request() else { unreachable!() };

    let gate = bench.cloud.gate();
    let spoil = async |fault: Fault| {
        let (description, before) = (format!("{fault:?}"), bench.calls(Class::Destroy));
        let fault = gate.inject(Calls::of(Class::Destroy), fault);
        let outcome = bench.provider.commit(target).await;
        assert_eq!((outcome.is_err(), bench.calls(Class::Destroy) - before), (true, 1), "{description}");
        fault.lift();
        outcome.unwrap_err()
    };
    spoil(Fault::Rebuff(Rebuff::Throttle)).await;

    // A redirect to anywhere else would not be counted as a delete.
    let delete = gate.journal().into_iter().rfind(|call| call.class == Class::Destroy).unwrap();
    let same_call = format!("{}{}", gate.url(), delete.request.uri().path_and_query().unwrap());
    let answer = |status: u16| {
        let reply = http::Response::builder().status(status).header("retry-after", 0);
        Fault::Answer(reply.header("location", &same_call).body("".into()).unwrap())
    };
    for status in [307, 401, 408, 429, 503] {
        spoil(answer(status)).await;
    }
    for fault in [answer(500), answer(504), Fault::LoseRequest, Fault::LoseReply] {
        let error = spoil(fault).await;
        assert!(matches!(error, CloudError::Unknown(_)), "the delete may have landed, and yet: {error:?}");
    }
}
