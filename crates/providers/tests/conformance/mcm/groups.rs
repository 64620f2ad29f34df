//! States of Machines, of MachineDeployments and of the controller.

use ebbtide_core::model::{MachineId, MachineState};
use ebbtide_core::notice::Notice;
use ebbtide_core::protocol::{CloudError, Step};
use ebbtide_lab::cloud::Group;
use ebbtide_lab::stand_in::{Class, End, Life, Outside};
use serde_json::{Value, json};

use super::Bench;
use crate::bench::is_step;

#[tokio::test]
async fn only_a_launch_that_cannot_succeed_counts_as_failed() {
    let mut bench = Bench::start(&[Group::new("a")]).await;
    bench.meddle(Outside::Resize { group: "a".into(), size: 1 }).await;
    bench.cloud.halt(true).await.unwrap();
    for (phase, kind, code, expected) in [
        ("Pending", "Create", "", "Creating"),
        ("CrashLoopBackOff", "Create", "Internal", "Creating"),
        ("CrashLoopBackOff", "Create", "ResourceExhausted", "ResourceExhausted"),
        ("Failed", "Create", "", "CreationFailed"),
        ("Failed", "HealthCheck", "", "Running"),
        ("Unknown", "HealthCheck", "", "Running"),
        ("Terminating", "Delete", "ResourceExhausted", "Deleting"),
    ] {
        let operation = json!({"type": kind, "state": "Failed", "errorCode": code});
        let status = json!({"currentStatus": {"phase": phase}, "lastOperation": operation});
        bench.edit("machines", "a-1", json!({"status": status})).await;
        let reading = bench.scan().await.unwrap();
        let state = match &reading.members[&MachineId::from("requested://machines/a-1")] {
            MachineState::Failed(error) => error.code.to_string(),
            other => format!("{other:?}"),
        };
        assert_eq!((&*state, reading.kept.len()), (expected, usize::from(phase == "Failed")), "{phase} {kind} {code}");
    }
}

#[tokio::test]
async fn machines_that_found_no_capacity_are_given_back_by_name_while_another_group_grows() {
    let mut bench = Bench::start(&[Group::new("a"), Group { cores: 5, ..Group::new("b") }]).await;
    let kept = bench.add("a").await;
    bench.pin(&kept);
    bench.meddle(Outside::RunOut("a".into())).await;
    ["one", "two"].into_iter().for_each(|pod| bench.want_node(pod));
    bench.run_until("both have gone", |bench| bench.truth.ended(End::Asked) == ["a-2", "a-3"]).await;
    bench.expect_rest_at(1).await;
    assert_eq!((bench.size("b"), bench.cluster.waiting_pods().len(), bench.is_halted()), (2, 0, false));
    bench.expect_no_traces().await;
}

#[tokio::test]
async fn a_machine_that_launches_after_all_is_not_given_back() {
    let mut bench = Bench::with_full_node().await;
    bench.meddle(Outside::RunOut("a".into())).await;
    bench.want_node("web");
    bench.run_to(is_step(Step::Commit)).await;
    bench.edit("machines", "a-2", json!({"status": {"lastOperation": {"state": "Processing"}}})).await;
    bench.run_for(30).await;
    assert_eq!((bench.size("a"), bench.calls(Class::Destroy)), (2, 0));
    bench.expect_no_traces().await;
}

async fn expect_kept(plural: &str, name: &str, patch: Value, words: &str) {
    let (mut bench, idle) = Bench::with_idle_node().await;
    bench.cloud.halt(true).await.unwrap();
    bench.edit(plural, name, patch).await;
    bench.run_for(40).await;
    assert!(bench.waits_for(words) && bench.cluster.is_in_service(&idle), "{words}: {:#?}", bench.notices);
    assert_eq!(bench.calls(Class::Mark), 0);
}

fn rejected_credentials() -> Value {
    json!({"status": {"failedMachines": [{"name": "a-9", "lastOperation": {"errorCode": "Unauthenticated"}}]}})
}

#[tokio::test]
async fn a_node_that_cannot_go_now_is_not_drained_and_says_why() {
    let new_class = json!({"spec": {"template": {"spec": {"class": {"name": "next"}}}}});
    let in_phase = |phase| json!({"status": {"currentStatus": {"phase": phase}}});
    expect_kept("machinedeployments", "a", json!({"spec": {"paused": true}}), "paused").await;
    expect_kept("machinedeployments", "a", new_class, "MachineClass next").await;
    expect_kept("machinedeployments", "a", rejected_credentials(), "credentials").await;
    expect_kept("machines", "a-1", in_phase("InPlaceUpdating"), "in place").await;
    expect_kept("machines", "a-1", in_phase("Failed"), "go in its place").await;
    expect_kept("machines", "a-1", json!({"spec": {"providerID": "other:///a-2"}}), "several Machines").await;
}

#[tokio::test]
async fn a_node_that_disagrees_with_its_machine_is_not_removed() {
    for is_node_wrong in [false, true] {
        let (mut bench, idle) = Bench::with_idle_node().await;
        if is_node_wrong {
            bench.cluster.edit_node(&idle, |node| node.labels.insert("node.gardener.cloud/machine-name", "a-20"));
        } else {
            bench.edit("machines", &idle, json!({"metadata": {"labels": {"node": "a-20"}}})).await;
        }
        bench.expect_no_drain("a-20").await;
        assert_eq!((bench.life(&idle), bench.calls(Class::Mark)), (Life::Running, 0));
    }
}

#[tokio::test]
async fn a_group_that_can_get_no_machine_refuses_to_grow_and_a_frozen_one_still_shrinks() {
    let (mut bench, idle) = Bench::with_idle_node().await;
    let grow = async |bench: &Bench| bench.provider.resize(&"a".into(), bench.size("a"), 5).await;
    bench.edit("machinedeployments", "a", json!({"metadata": {"labels": {"freeze": "True"}}})).await;
    assert!(matches!(grow(&bench).await, Err(CloudError::Refused(why)) if why.contains("frozen")));
    bench.expect_removed(&idle, 1).await;

    bench.edit("machinedeployments", "a", json!({"metadata": {"labels": null}})).await;
    bench.edit("machinedeployments", "a", rejected_credentials()).await;
    assert!(matches!(grow(&bench).await, Err(CloudError::Refused(why)) if why.contains("a-9")));
    assert!(matches!(bench.provider.resize(&"a".into(), 1, 0).await, Err(CloudError::Refused(_))));
    assert_eq!(bench.calls(Class::Resize), 0);
}

#[tokio::test]
async fn nothing_is_scaled_while_the_controller_is_down() {
    const DEPLOYMENTS: &str = "/apis/apps/v1/namespaces/machines/deployments";
    let (mut bench, idle) = Bench::with_idle_node().await;
    bench.run_to(is_step(Step::Commit)).await;
    bench.cloud.api().post(DEPLOYMENTS, json!({"metadata": {"name": "machine-controller-manager"}})).await.unwrap();
    bench.run_for(60).await;
    let says_so = |it: &Notice| matches!(it, Notice::ProviderFailing { error, .. } if error.contains("no available"));
    assert!(bench.was_told(says_so) && bench.calls(Class::Destroy) == 0);

    let available = json!({"status": {"availableReplicas": 1}});
    bench.cloud.api().patch(&format!("{DEPLOYMENTS}/machine-controller-manager"), available).await.unwrap();
    bench.expect_removed(&idle, 1).await;
}

#[tokio::test]
async fn a_missing_or_malformed_group_spoils_no_other() {
    let mut bench = Bench::start(&["a", "gone", "odd"].map(Group::new)).await;
    bench.add("a").await;
    bench.cloud.api().delete(&bench.cloud.path("machinedeployments", "gone")).await.unwrap();
    bench.edit("machinedeployments", "odd", json!({"spec": {"replicas": -1}})).await;
    assert_eq!(bench.scan().await.unwrap().target, 1);
    for (group, words) in [("gone", "no MachineDeployment gone in machines"), ("odd", "-1 as its spec.replicas")] {
        assert!(bench.provider.read_group(&group.into()).await.unwrap_err().to_string().contains(words));
    }
}

#[tokio::test]
async fn a_node_that_is_preserved_or_that_someone_else_deletes_is_not_drained() {
    let (mut bench, idle) = Bench::with_idle_node().await;
    bench.cluster.edit_node(&idle, |node| node.annotations.insert("node.machine.sapcloud.io/preserve", "now"));
    bench.expect_no_drain("preserve").await;

    let (mut bench, idle) = Bench::with_idle_node().await;
    let trigger = json!({"metadata": {"annotations": {"node.machine.sapcloud.io/trigger-deletion-by-mcm": idle}}});
    bench.edit("machinedeployments", "a", trigger).await;
    bench.expect_no_drain("someone else has asked").await;
}
