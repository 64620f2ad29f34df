//! Operations, request ids and reused names.

use std::collections::BTreeSet;

use ebbtide_core::model::{Aftermath, MachineState};
use ebbtide_core::notice::Notice;
use ebbtide_core::protocol::{CloudError, CloudRequest, RemovalTarget, Request, Step};
use ebbtide_lab::stand_in::{Calls, Class, Fault, Gce, Life, Outside, Rebuff, Response, StandIn, json_response};
use http::StatusCode;
use serde_json::json;

use super::scan;
use crate::bench::{Bench, is_step};

const INSTANCE_ID: &str = "container.googleapis.com/instance_id";

async fn before_the_delete() -> (Bench<Gce>, String) {
    let (mut bench, idle) = Bench::<Gce>::with_idle_node().await;
    bench.run_to(is_step(Step::Commit)).await;
    (bench, idle)
}

/// Runs until a removal is undone, and returns why.
async fn restoration(bench: &mut Bench<Gce>) -> String {
    let reason = |bench: &Bench<Gce>| {
        bench
            .notices
            .iter()
            .find_map(|it| if let Notice::Restored { why, .. } = it { Some(why.to_string()) } else { None })
    };
    bench.run_until("the removal is undone", |bench| reason(bench).is_some()).await;
    reason(bench).unwrap()
}

fn error(status: u16, reason: &str) -> Response {
    let body = json!({"error": {"code": status, "message": "no", "errors": [{"reason": reason}]}});
    json_response(StatusCode::from_u16(status).unwrap(), &body)
}

#[tokio::test]
async fn one_removal_has_one_request_id_and_the_next_has_another() {
    let (mut bench, idle) = Bench::<Gce>::with_idle_node().await;
    bench.cloud.gate().inject(Calls::of(Class::Destroy).first(2), Fault::Rebuff(Rebuff::Throttle));
    bench.cloud.gate().inject(Calls::of(Class::Destroy).nth(3), Fault::LoseRequest);
    bench.expect_removed(&idle, 1).await;

    let deletes = bench.cloud.gate().journal().into_iter().filter(|call| call.class == Class::Destroy);
    let queries: Vec<_> = deletes.map(|call| call.request.uri().query().unwrap().to_owned()).collect();
    assert_eq!(queries.len(), 4);
    assert_eq!([3, 4].map(|count| BTreeSet::from_iter(&queries[..count]).len()), [1, 2]);
    bench.cloud.check_wire().await.unwrap();
}

#[tokio::test]
async fn a_pending_operation_keeps_the_node_fenced_past_the_window_and_a_restart() {
    let (mut bench, idle) = before_the_delete().await;
    bench.cloud.hold_operations();
    bench.run_for(10).await;
    bench.restart();
    bench.run_for(100).await;
    assert_eq!((bench.life(&idle), bench.cluster.is_fenced(&idle)), (Life::Running, true));
    assert!(bench.was_told(|it| matches!(it, Notice::RemovalStuck { .. }) && it.to_string().contains("operation-1")));

    bench.cloud.release_operations();
    bench.expect_removed(&idle, 1).await;
    assert_eq!(bench.calls(Class::Destroy), 1);
    assert!(!bench.was_told(|it| matches!(it, Notice::Restored { .. })));
    bench.cloud.check_wire().await.unwrap();
}

#[tokio::test]
async fn a_delete_that_loses_a_race_with_anothers_keeps_the_node_fenced() {
    let (mut bench, idle) = before_the_delete().await;
    bench.is_paused = true;
    bench.meddle(Outside::Terminate(idle.clone())).await;
    // The last look sees the VM as it was, so only Compute's own check stands in the way.
    bench.cloud.gate().inject(Calls::named("listManagedInstances").first(1), Fault::Stale);
    bench.run_for(40).await;
    assert_eq!((bench.calls(Class::Destroy), bench.size("a")), (1, 1));
    assert!(!bench.was_told(|it| matches!(it, Notice::Restored { .. })));

    bench.is_paused = false;
    bench.expect_removed(&idle, 1).await;
}

#[tokio::test]
async fn a_node_that_another_vm_registered_is_not_removed() {
    let (mut bench, idle) = Bench::<Gce>::with_idle_node().await;
    bench.cluster.edit_node(&idle, |node| node.annotations.insert(INSTANCE_ID, "7"));
    bench.expect_no_drain(INSTANCE_ID).await;
    assert_eq!(bench.calls(Class::Destroy), 0);

    bench.cluster.edit_node(&idle, |node| node.annotations.retain(|key| key != INSTANCE_ID));
    bench.expect_removed(&idle, 1).await;
}

#[tokio::test]
async fn a_successor_that_takes_over_the_node_just_before_the_delete_is_spared() {
    let (mut bench, name) = before_the_delete().await;
    bench.cloud.meddle(Outside::Recreate(name.clone())).await.unwrap();
    bench.joined.insert(bench.cloud.truth().await.unwrap().machine(&name).unwrap().serial);
    assert!(restoration(&mut bench).await.contains("another VM"));
    assert_eq!((bench.calls(Class::Destroy), bench.cluster.is_in_service(&name)), (0, true));
}

#[tokio::test]
async fn a_failed_launch_is_cancelled_by_name_unless_it_has_since_succeeded() {
    for succeeds in [false, true] {
        let mut bench = Bench::<Gce>::with_full_node().await;
        bench.meddle(Outside::RunOut("a".into())).await;
        bench.want_node("web");
        bench.run_to(is_step(Step::Commit)).await;
        if succeeds {
            bench.cloud.launch_after_all(&bench.truth.machines[1].name).unwrap();
        }
        bench.expect_rest_at(1 + u32::from(succeeds)).await;
        assert_eq!((bench.calls(Class::Destroy), bench.calls(Class::Resize)), (usize::from(!succeeds), 1));
        assert!(
            bench.was_told(
                |it| matches!(it, Notice::GrowthFailed { code, .. } if code == "ZONE_RESOURCE_POOL_EXHAUSTED")
            )
        );
        bench.cloud.check_wire().await.unwrap();
    }
}

#[tokio::test]
async fn each_answer_to_a_delete_proves_only_what_it_says() {
    let (bench, _) = before_the_delete().await;
    let Some(Request::Cloud(CloudRequest::Remove { target, .. })) = bench.next_request() else { unreachable!() };
    let operation = |fields| json_response(StatusCode::OK, &fields);
    let failed = |code: &str, status: u16| {
        operation(json!({"status": "DONE", "error": {"errors": [{"code": code}]}, "httpErrorStatusCode": status}))
    };
    let answers = [
        (error(429, "rateLimitExceeded"), "busy"),
        (error(403, "rateLimitExceeded"), "busy"),
        (error(400, "resourceNotReady"), "busy"),
        (error(409, "conflict"), "busy"),
        (error(403, "forbidden"), "refused"),
        (error(404, "notFound"), "refused"),
        (failed("INVALID_USAGE", 400), "refused"),
        (failed("INTERNAL_ERROR", 503), "unknown"),
        (json_response(StatusCode::FORBIDDEN, &json!("a proxy's page")), "unknown"),
        (error(503, "backendError"), "unknown"),
        (operation(json!({})), "unknown"),
        (operation(json!({"name": "forgotten", "status": "RUNNING"})), "unknown"),
    ];
    for (answer, expected) in answers {
        bench.cloud.gate().inject(Calls::of(Class::Destroy).first(1), Fault::Answer(answer.clone()));
        let proves = match bench.provider.commit(target).await.unwrap_err() {
            CloudError::Busy(_) => "busy",
            CloudError::Refused(_) => "refused",
            CloudError::Unknown(_) => "unknown",
        };
        assert_eq!(proves, expected, "{answer:?}");
    }
}

#[tokio::test]
async fn only_computes_own_not_found_says_that_a_vm_is_gone() {
    let (bench, _) = before_the_delete().await;
    let Some(Request::Cloud(CloudRequest::Remove { target, .. })) = bench.next_request() else { unreachable!() };
    let answers = [
        (error(404, "notFound"), Some(Some(false))),
        (error(403, "forbidden"), Some(None)),
        (json_response(StatusCode::NOT_FOUND, &json!("a proxy's page")), None),
    ];
    for (answer, expected) in answers {
        bench.cloud.gate().inject(Calls::named("instances.get").first(1), Fault::Answer(answer));
        assert_eq!(bench.provider.observe(target).await.ok().map(|report| report.exists), expected);
    }
}

#[tokio::test]
async fn a_replacement_recreates_the_vm_under_its_name() {
    let (mut bench, name) = before_the_delete().await;
    let Some(Request::Cloud(CloudRequest::Remove { target, .. })) = bench.next_request().cloned() else {
        unreachable!()
    };
    let target = RemovalTarget { aftermath: Aftermath::Replace, ..*target };
    let member = async |bench: &Bench<Gce>| {
        let reading = scan(&bench.provider).await.unwrap();
        (
            reading.target,
            reading.members[&target.machine].clone(),
            reading.serials.get(&target.machine) == target.serial.as_ref(),
        )
    };
    bench.provider.commit(&target).await.unwrap();
    assert_eq!(member(&bench).await, (2, MachineState::Deleting, true));

    bench.settle().await;
    assert_eq!(member(&bench).await, (2, MachineState::Running, false));
    assert!(matches!(bench.provider.commit(&target).await, Err(CloudError::Refused(_))));
    assert_eq!((bench.calls(Class::Destroy), bench.life(&name)), (1, Life::Running));
    bench.cloud.check_wire().await.unwrap();
}

#[tokio::test]
async fn a_failed_operation_does_not_reopen_a_vm_that_may_be_gone() {
    let (mut bench, idle) = before_the_delete().await;
    bench.cloud.gate().inject(Calls::named("instances.get"), Fault::Rebuff(Rebuff::Deny));
    bench.cloud.hold_operations();
    bench.run_for(10).await;
    bench.meddle(Outside::Vanish(idle.clone())).await;
    bench.cloud.release_operations();
    bench.expect_removed(&idle, 1).await;
    assert!(!bench.was_told(|it| matches!(it, Notice::LateDelete { .. })));
    bench.cloud.check_wire().await.unwrap();
}

#[tokio::test]
async fn an_operation_that_fails_late_restores_the_node_of_an_abandoned_vm() {
    let (mut bench, idle) = before_the_delete().await;
    bench.cloud.hold_operations();
    bench.run_for(10).await;
    bench.meddle(Outside::Detach(idle.clone())).await;
    bench.cloud.release_operations();
    restoration(&mut bench).await;
    bench.expect_rest_at(1).await;
    assert_eq!((bench.life(&idle), bench.cluster.is_in_service(&idle)), (Life::Running, true));
    bench.cloud.check_wire().await.unwrap();
}

#[tokio::test]
async fn a_vm_that_is_abandoned_after_the_last_look_goes_back_into_service() {
    for is_lost in [false, true] {
        let (mut bench, idle) = before_the_delete().await;
        bench.meddle(Outside::Detach(idle.clone())).await;
        bench.cloud.gate().inject(Calls::named("listManagedInstances").first(1), Fault::Stale);
        if is_lost {
            bench.cloud.gate().inject(Calls::of(Class::Destroy), Fault::LoseRequest);
        }
        restoration(&mut bench).await;
        bench.expect_rest_at(1).await;
        assert_eq!(
            (bench.calls(Class::Destroy), bench.life(&idle), bench.cluster.is_in_service(&idle)),
            (1, Life::Running, true)
        );
        bench.cloud.check_wire().await.unwrap();
    }
}

#[tokio::test]
async fn an_abandoned_vm_that_cannot_be_read_keeps_its_node() {
    let (mut bench, idle) = before_the_delete().await;
    bench.cloud.gate().inject(Calls::named("instances.get"), Fault::Rebuff(Rebuff::Deny));
    bench.meddle(Outside::Detach(idle.clone())).await;
    bench.expect_rest_at(1).await;
    assert_eq!((bench.calls(Class::Destroy), bench.cluster.is_in_service(&idle)), (0, true));
}

#[tokio::test]
async fn an_abandoned_vm_stays_fenced_while_it_is_stopping_and_no_longer() {
    let (mut bench, idle) = before_the_delete().await;
    let id = bench.cluster.nodes[&idle].annotations.get(INSTANCE_ID).unwrap().to_string();
    let show = |bench: &Bench<Gce>, status: &str| {
        let vm = json_response(StatusCode::OK, &json!({"id": id, "status": status}));
        bench.cloud.gate().inject(Calls::named("instances.get"), Fault::Answer(vm))
    };
    bench.meddle(Outside::Detach(idle.clone())).await;
    let stopping = show(&bench, "STOPPING");
    bench.run_for(40).await;
    assert!(bench.cluster.is_fenced(&idle));

    stopping.lift();
    show(&bench, "TERMINATED");
    restoration(&mut bench).await;
    assert_eq!(bench.calls(Class::Destroy), 0);
}

#[tokio::test]
async fn a_queued_member_is_deleted_by_its_bare_name() {
    let (bench, name) = before_the_delete().await;
    let Some(Request::Cloud(CloudRequest::Remove { target, .. })) = bench.next_request().cloned() else {
        unreachable!()
    };
    let (gate, listing) =
        (bench.cloud.gate(), json!({"managedInstances": [{"name": name, "currentAction": "CREATING"}]}));
    gate.inject(Calls::named("listManagedInstances"), Fault::Answer(json_response(StatusCode::OK, &listing)));
    gate.inject(Calls::of(Class::Destroy), Fault::Answer(json_response(StatusCode::OK, &json!({"status": "DONE"}))));
    bench.provider.commit(&RemovalTarget { serial: None, node: None, ..*target }).await.unwrap();

    let body: serde_json::Value = serde_json::from_slice(gate.journal().pop().unwrap().request.body()).unwrap();
    assert_eq!(body["instances"], json!([name]));
}
