//! Who goes first, in each line of releases.

use ebbtide_core::notice::Notice;
use ebbtide_core::protocol::Step;
use ebbtide_lab::cloud::Group;
use ebbtide_lab::stand_in::machines::{Gardener, Machines, Release};
use ebbtide_lab::stand_in::{Calls, Class, End, Fault, Life, Outside, Rebuff, StandIn};
use serde_json::json;

use super::Bench;
use crate::bench::is_step;

const PRIORITY: &str = "machinepriority.machine.sapcloud.io";
const MARK_TIME: &str = "machine.sapcloud.io/marked-for-deletion-time";
const TRIGGER: &str = "node.machine.sapcloud.io/trigger-deletion-by-mcm";
const BUSY: &str = "a-1";
const IDLE: &str = "a-2";

async fn under(release: Release) -> Bench {
    let mut bench = Bench::around(Machines::in_memory(Gardener(release), &[Group::new("a")]).await.unwrap()).await;
    assert_eq!([bench.add("a").await, bench.add("a").await], [BUSY, IDLE]);
    bench.pin(BUSY);
    bench
}

impl Bench {
    async fn prioritise(&self, machine: &str, priority: &str) {
        self.cloud.annotate("machines", machine, PRIORITY, Some(priority)).await.unwrap();
    }

    async fn priority(&self, machine: &str) -> String {
        self.cloud.annotation("machines", machine, PRIORITY).await.unwrap().unwrap()
    }
}

#[tokio::test]
async fn a_busy_machine_with_a_stale_priority_stays_and_loses_it() {
    for release in [Release::V55, Release::V60, Release::V62] {
        let mut bench = under(release).await;
        bench.prioritise(BUSY, "1").await;
        bench.cloud.annotate("machines", BUSY, MARK_TIME, Some("2020-01-01T00:00:00Z")).await.unwrap();
        bench.expect_removed(IDLE, 1).await;

        let mark_time = bench.cloud.annotation("machines", BUSY, MARK_TIME).await.unwrap();
        assert_eq!((bench.truth.ended(End::Asked), &*bench.priority(BUSY).await, mark_time), (vec![IDLE], "3", None));
        assert!(bench.was_told(|it| matches!(it, Notice::StaleMarkCleared { what, .. } if what.contains(BUSY))));
    }
}

#[tokio::test]
async fn a_stale_priority_that_cannot_be_cleared_stops_the_removal() {
    let mut bench = under(Release::V62).await;
    bench.prioritise(BUSY, "1").await;
    bench.cloud.gate().inject(Calls::named("update machines").first(1), Fault::Rebuff(Rebuff::Deny));
    bench.run_until("the node is restored", |bench| bench.was_told(|it| matches!(it, Notice::Restored { .. }))).await;
    assert_eq!((bench.calls(Class::Destroy), &*bench.priority(IDLE).await), (0, "3"));
    bench.expect_no_traces().await;
}

#[tokio::test]
async fn a_mark_alone_deletes_nothing_in_any_release() {
    for release in [Release::V55, Release::V58, Release::V60, Release::V62] {
        let mut bench = under(release).await;
        bench.run_to(is_step(Step::Commit)).await;
        bench.cloud.reconcile().await.unwrap();
        bench.look().await;
        assert_eq!((&*bench.priority(IDLE).await, bench.life(IDLE)), ("0", Life::Running));
        bench.remove_two_at_once().await;
    }
}

#[tokio::test]
async fn an_owners_priority_is_outranked_and_given_back() {
    let mut bench = under(Release::V62).await;
    bench.prioritise(BUSY, "2").await;
    bench.prioritise(IDLE, "7").await;
    bench.cloud.gate().inject(Calls::of(Class::Destroy).first(1), Fault::Rebuff(Rebuff::Refuse));
    bench.run_until("the node is restored", |bench| bench.was_told(|it| matches!(it, Notice::Restored { .. }))).await;
    assert_eq!(bench.priority(IDLE).await, "7");
    bench.expect_removed(IDLE, 1).await;
    assert_eq!(bench.priority(BUSY).await, "2");
}

#[tokio::test]
async fn a_priority_that_someone_sets_over_ours_is_left() {
    let mut bench = under(Release::V62).await;
    bench.run_to(is_step(Step::Commit)).await;
    bench.prioritise(IDLE, "9").await;
    bench.pin(IDLE);
    bench.expect_rest_at(2).await;
    assert_eq!((&*bench.priority(IDLE).await, bench.calls(Class::Destroy)), ("9", 0));
}

#[tokio::test]
async fn another_claim_on_the_next_decrement_is_waited_out() {
    let claims = [
        ("machines", BUSY, PRIORITY, "0"),
        ("machines", BUSY, PRIORITY, "-5"),
        ("machinedeployments", "a", TRIGGER, "a-10,a-1"),
        ("machinedeployments", "a", TRIGGER, "a-1~2020-01-01T00:00:00Z"),
    ];
    for (plural, name, key, value) in claims {
        let mut bench = under(Release::V55).await;
        bench.run_to(is_step(Step::Commit)).await;
        bench.cloud.annotate(plural, name, key, Some(value)).await.unwrap();
        bench.run_for(60).await;
        assert!(bench.cluster.is_in_service(IDLE) && bench.waits_for(key), "{value}: {:#?}", bench.notices);
        assert_eq!(bench.cloud.annotation(plural, name, key).await.unwrap().as_deref(), Some(value));

        // Neither of these names a Machine, or is a priority.
        bench.cloud.annotate(plural, name, key, Some("a-10,a-")).await.unwrap();
        bench.expect_removed(IDLE, 1).await;
    }
}

#[tokio::test]
async fn nothing_is_marked_beside_a_machine_that_someone_else_is_deleting() {
    let mut bench = under(Release::V60).await;
    let slow = bench.add("a").await;
    bench.is_paused = true;
    bench.run_to(is_step(Step::Prepare)).await;
    bench.meddle(Outside::Terminate(slow)).await;
    bench.run_for(60).await;
    assert!(bench.cluster.is_in_service(IDLE) && bench.waits_for("still being deleted"));
    assert_eq!(bench.calls(Class::Mark), 0);

    bench.is_paused = false;
    bench.expect_removed(IDLE, 1).await;
}

impl Bench {
    /// Keeps a Machine from ever finishing its deletion.
    async fn jam(&self, machine: &str) {
        self.edit("machines", machine, json!({"metadata": {"finalizers": ["example.com/jammed"]}})).await;
    }
}

#[tokio::test]
async fn a_deletion_that_never_ends_holds_up_no_other_once_the_machine_is_replaced() {
    for (release, is_replaced) in [(Release::V55, true), (Release::V60, false), (Release::V62, true)] {
        let mut bench = under(release).await;
        let jammed = bench.add("a").await;
        bench.jam(&jammed).await;
        bench.cloud.delete(&jammed).await.unwrap();
        bench.run_for(120).await;
        let expected = if is_replaced { (vec![IDLE, "a-4"], 1) } else { (vec![], 3) };
        assert_eq!((bench.truth.ended(End::Asked), bench.size("a")), expected, "{release:?}");
        assert_eq!((bench.life(&jammed), bench.is_halted()), (Life::Dying, false));
        assert!(is_replaced || bench.calls(Class::Mark) == 0);
    }
}

#[tokio::test]
async fn what_a_rollout_left_terminating_in_the_old_set_holds_up_nothing() {
    let mut bench = under(Release::V60).await;
    bench.jam(IDLE).await;
    bench.cloud.roll("a", json!({"spec": {"template": {"spec": {"version": "next"}}}})).await.unwrap();
    bench.run_until("the new machines, which are empty, are removed", |bench| bench.size("a") == 0).await;
    assert_eq!((bench.truth.ended(End::Asked), bench.life(IDLE)), (vec!["a-3", "a-4"], Life::Dying));
}

#[tokio::test]
async fn a_preserved_machine_stays_and_holds_up_no_other() {
    let mut bench = under(Release::V62).await;
    let failed = bench.add("a").await;
    let other = bench.add("a").await;
    for (machine, phase) in [(IDLE, "Running"), (&*failed, "Failed")] {
        let status = json!({"phase": phase, "preserveExpiryTime": "2999-01-01T00:00:00Z"});
        bench.edit("machines", machine, json!({"status": {"currentStatus": status}})).await;
    }
    bench.expect_removed(&other, 3).await;
    assert!(bench.waits_for("preserved"));

    let expired = json!({"preserveExpiryTime": "2020-01-01T00:00:00Z"});
    bench.edit("machines", IDLE, json!({"status": {"currentStatus": expired}})).await;
    bench.expect_removed(IDLE, 2).await;
}
