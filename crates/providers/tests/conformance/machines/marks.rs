//! The mark on the Machine, and the entry on its group.

use ebbtide_core::notice::Notice;
use ebbtide_core::protocol::{CloudError, CloudRequest, RemovalTarget, Request, Step, TargetNode};
use ebbtide_lab::stand_in::machines::{Machines, Platform};
use ebbtide_lab::stand_in::{Calls, Class, End, Fault, Life, Rebuff, StandIn};
use serde_json::{Value, json};

use super::{MARK, REMOVALS};
use crate::bench::{Bench, is_step};

/// Stops with the idle machine marked, and its decrement about to be made.
async fn marked<P: Platform>() -> (Bench<Machines<P>>, String, RemovalTarget) {
    let (mut bench, idle) = Bench::<Machines<P>>::with_idle_node().await;
    bench.run_to(is_step(Step::Commit)).await;
    let Some(Request::Cloud(CloudRequest::Remove { target, .. })) = bench.next_request() else { unreachable!() };
    let target = (**target).clone();
    assert!(bench.cloud.annotation("machines", &idle, MARK).await.unwrap().is_some());
    (bench, idle, target)
}

pub async fn the_decrement_and_its_receipt_are_one_write<P: Platform>() {
    let (mut bench, idle, target) = marked::<P>().await;
    assert_eq!(bench.provider.observe(&target).await.unwrap().committed, Some(false));
    let calls_before = bench.cloud.gate().journal().len();
    bench.step().await;

    let calls = bench.cloud.gate().journal().split_off(calls_before);
    let writes: Vec<_> = calls.iter().filter(|call| call.request.method() != "GET").collect();
    let written: Value = serde_json::from_slice(writes[0].request.body()).unwrap();
    assert_eq!((writes.len(), &written["spec"]["replicas"]), (1, &1.into()));
    // Later releases must read this form.
    let entries: Value = serde_json::from_str(written["metadata"]["annotations"][REMOVALS].as_str().unwrap()).unwrap();
    let siblings = json!({"stem": "a-1", "endings": [""]});
    assert_eq!(entries, json!([{"removal": target.id, "machine": target.serial, "cut": true, "siblings": siblings}]));
    assert_eq!(bench.provider.observe(&target).await.unwrap().committed, Some(true));

    bench.provider.commit(&target).await.unwrap();
    bench.expect_removed(&idle, 1).await;
    assert_eq!(bench.calls(Class::Destroy), 1);
    bench.expect_no_traces().await;
}

pub async fn an_abandoned_removal_leaves_the_machine_as_it_was<P: Platform>() {
    let (mut bench, idle) = Bench::<Machines<P>>::with_idle_node().await;
    let annotations = async |bench: &Bench<Machines<P>>| {
        let machine = bench.cloud.api().get(&bench.cloud.path("machines", &idle)).await.unwrap();
        machine["metadata"]["annotations"].as_object().cloned().unwrap_or_default()
    };
    let before = annotations(&bench).await;
    bench.run_past(is_step(Step::Prepare)).await;
    assert_ne!(annotations(&bench).await, before);

    bench.pin(&idle);
    bench.expect_rest_at(2).await;
    assert_eq!((annotations(&bench).await, bench.calls(Class::Destroy)), (before, 0));
    bench.expect_no_traces().await;
}

pub async fn a_restart_between_mark_and_decrement_decrements_once<P: Platform>() {
    let (mut bench, idle, _) = marked::<P>().await;
    bench.restart();
    bench.expect_removed(&idle, 1).await;
    assert_eq!((bench.truth.ended(End::Asked), bench.calls(Class::Destroy)), (vec![&*idle], 1));
    bench.expect_no_traces().await;
}

/// A busy machine has the mark of a removal that no record tells of.
async fn with_forgotten_mark<P: Platform>() -> (Bench<Machines<P>>, String, RemovalTarget) {
    let (mut bench, busy) = Bench::<Machines<P>>::with_idle_node().await;
    bench.pin(&busy);
    bench.run_for(20).await;
    let group = bench.provider.list_groups().await.unwrap().groups.remove(0).id;
    let machine = bench.provider.machine_id(&bench.truth.machine(&busy).unwrap().provider_id).unwrap();
    let serial = bench.provider.read_group(&group).await.unwrap().serials.remove(&machine);
    let node = bench.cluster.nodes[&busy].clone();
    let node = TargetNode {
        reference: node.reference(),
        provider_id: node.provider_id,
        labels: node.labels,
        annotations: node.annotations,
    };
    let forgotten =
        RemovalTarget { id: "forgotten".into(), group, machine, serial, node: Some(node), ..RemovalTarget::default() };
    bench.provider.prepare(&forgotten).await.unwrap();
    (bench, busy, forgotten)
}

pub async fn a_new_leader_undoes_a_mark_that_has_no_record<P: Platform>() {
    let (mut bench, busy, forgotten) = with_forgotten_mark::<P>().await;
    bench.restart();
    bench.expect_rest_at(2).await;
    bench.expect_no_traces().await;
    assert!(bench.provider.commit(&forgotten).await.is_err());
    assert_eq!((bench.life(&busy), bench.calls(Class::Destroy)), (Life::Running, 0));
}

pub async fn a_mark_that_outlived_its_removal_draws_no_later_decrement<P: Platform>() {
    let (mut bench, busy, forgotten) = with_forgotten_mark::<P>().await;
    let idle = bench.add("a").await;
    bench.expect_removed(&idle, 2).await;
    assert!(bench.was_told(|it| matches!(it, Notice::StaleMarkCleared { what, .. } if what.contains(&busy))));
    assert!(bench.provider.commit(&forgotten).await.is_err());
    bench.expect_no_traces().await;
}

pub async fn a_mark_stays_while_its_decrement_waits_for_a_victim<P: Platform>() {
    let (mut bench, idle, target) = marked::<P>().await;
    bench.cloud.halt(true).await.unwrap();
    bench.step().await;
    assert!(matches!(bench.provider.undo(&target).await, Err(CloudError::Busy(_))));
    bench.run_for(120).await;
    assert_eq!((bench.size("a"), bench.life(&idle), bench.cluster.is_fenced(&idle)), (1, Life::Running, true));

    bench.cloud.halt(false).await.unwrap();
    bench.expect_removed(&idle, 1).await;
    assert!(!bench.is_halted());
}

pub async fn no_decrement_is_made_once_the_intent_or_the_mark_is_gone<P: Platform>() {
    for (plural, key) in [("machinedeployments", REMOVALS), ("machines", MARK)] {
        let (mut bench, idle, _) = marked::<P>().await;
        bench.cloud.annotate(plural, if key == MARK { &idle } else { "a" }, key, None).await.unwrap();
        bench.step().await;
        assert_eq!(bench.calls(Class::Destroy), 0);
        bench.expect_removed(&idle, 1).await;
    }
}

pub async fn entries_that_cannot_be_read_are_never_written_over<P: Platform>() {
    let (mut bench, idle) = Bench::<Machines<P>>::with_idle_node().await;
    bench.run_to(is_step(Step::Prepare)).await;
    bench.cloud.annotate("machinedeployments", "a", REMOVALS, Some("{\"version\":2}")).await.unwrap();
    let writes = bench.cloud.gate().inject(Calls::of(Class::Mark), Fault::Rebuff(Rebuff::Deny));
    let is_explained = |it: &Notice| matches!(it, Notice::Restored { why, .. } if why.to_string().contains(REMOVALS));
    bench.run_until("the node is restored", |bench| bench.was_told(is_explained)).await;
    assert!(bench.cluster.is_in_service(&idle) && !writes.has_struck());
}
