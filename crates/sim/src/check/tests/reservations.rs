//! Promises with no room behind them, and purchases that nothing asked for or that are kept.

use ebbtide_core::model::{Kind, ProvisioningRequest, SizeChange, StatusCondition, StatusEdit};
use ebbtide_core::reason::{Cause, GrowCause};

use super::*;

/// Group `a` has one node of the four that it may have, and each takes one pod of `job`.
fn with_job(job: &str, more: &str) -> Rogue {
    let text = format!(
        "version: 1
groups: [{{name: a, nodes: 1, min: 1, max: 4}}]
workloads: [{{name: job, cpu: 3, {job}}}]
{more}"
    );
    Rogue::of(Scenario::parse("test", &text).unwrap())
}

impl Rogue {
    fn set_condition(&mut self, condition: &str) -> &mut Self {
        let (key, request) = self.world.request_of(0).unwrap();
        let conditions = vec![StatusCondition { name: condition.into(), holds: true, ..StatusCondition::default() }];
        let (kind, key, revision) = (Kind::ProvisioningRequest, key.clone(), request.revision);
        let edit = StatusEdit { kind, key, revision, conditions, buffer: None };
        self.call(Request::Cluster(ClusterRequest::WriteStatus(edit.into())))
    }

    fn provision(&mut self) -> &mut Self {
        self.set_condition(ProvisioningRequest::PROVISIONED)
    }

    fn buy(&mut self, nodes: u32, cause: GrowCause) -> &mut Self {
        let from = self.world.groups[0].target;
        let change = SizeChange { group: "a".into(), from, to: from + nodes, max: 4 };
        self.checker.hear(&self.world, 0, &Notice::Growing { change, cause });
        self.resize(from, from + nodes)
    }
}

#[test]
fn provisioned_means_room_on_usable_nodes() {
    let bought = |wait| {
        let mut rogue = with_job("replicas: 3, request: {}", "");
        rogue.buy(2, GrowCause::Batch).wait(wait);
        rogue
    };
    bought(90).provision().passes();
    bought(30).provision().breaks(Reservations, "no room on usable nodes");
    bought(90).someone("{do: cordon, node: a-2}").wait(30).provision().breaks(Reservations, "no room on usable nodes");
}

#[test]
fn a_batch_that_can_be_completed_must_be() {
    for job in ["replicas: 4, request: {}", "replicas: 4, gang: 4", "replicas: 1, request: {class: check-capacity}"] {
        with_job(job, "").wait(30_000).breaks(Reservations, "could have room");
    }
    for job in ["replicas: 5, request: {}", "replicas: 5, gang: 5", "replicas: 2, request: {class: check-capacity}"] {
        with_job(job, "").wait(30_000).passes();
    }
    with_job("replicas: 4, request: {}", "quotas: [{name: cap, nodes: 3}]").wait(30_000).passes();
}

#[test]
fn nothing_is_bought_for_a_check_or_for_what_cannot_be_completed() {
    for job in ["replicas: 5, request: {}", "replicas: 5, gang: 5", "replicas: 2, request: {class: check-capacity}"] {
        with_job(job, "").wait(10).buy(1, GrowCause::Batch).breaks(Reservations, "none that may buy can be completed");
        with_job(job, "").wait(10).buy(1, GrowCause::Pods(1)).breaks(Reservations, "none waits outside a batch");
    }
    with_job("replicas: 4, gang: 4", "").wait(10).buy(3, GrowCause::Batch).passes();
    with_job("replicas: 2", "").wait(10).buy(1, GrowCause::Pods(1)).passes();
}

#[test]
fn a_part_must_be_given_back_in_time() {
    let mut rogue = with_job("replicas: 4, request: {}", "");
    rogue.someone("{do: launch-duds, times: 1}").buy(3, GrowCause::Batch).wait(1800).passes();
    rogue.wait(600).breaks(Reservations, "a-3 is of no use");
}

#[test]
fn a_booking_must_end() {
    let consumed = || {
        let mut rogue = with_job("request: {}", "");
        rogue.provision().wait(10);
        rogue
    };
    consumed().wait(100).breaks(Reservations, "booking of job does not end");
    consumed().set_condition(ProvisioningRequest::BOOKING_EXPIRED).wait(100).passes();
    let mut unused = with_job("request: {admit-time: 1h}", "");
    unused.provision().wait(600).passes();
    unused.wait(100).breaks(Reservations, "booking of job does not end");
}

#[test]
fn a_gang_must_not_be_broken_up() {
    let evicted = |job| {
        let mut rogue = Rogue::of(
            Scenario::parse("test", &format!("version: 1\ngroups: [{{name: a, nodes: 1}}]\nworkloads: [{job}]"))
                .unwrap(),
        );
        rogue.fence("a-1").evict("a-1", "job");
        rogue
    };
    evicted("{name: job, replicas: 2, gang: 2}").breaks(Reservations, "evicted from its gang");
    evicted("{name: job, replicas: 2}").passes();
}

#[test]
fn spare_room_must_be_there_and_excuses_only_the_nodes_that_it_needs() {
    for job in ["headroom: 1", "buffer: 1"] {
        with_job(job, "").wait(30_000).breaks(Reservations, "spare room for job is missing");
        with_job(job, "").buy(1, GrowCause::Headroom).wait(30_000).passes();
        with_job(job, "").buy(2, GrowCause::Headroom).wait(30_000).breaks(Progress, "is of no use");
    }
}

#[test]
fn spare_room_must_not_be_bought_and_removed_in_a_loop() {
    let mut rogue = with_job("headroom: 1", "");
    rogue.buy(1, GrowCause::Headroom);
    for name in ["a-2", "a-3", "a-4"] {
        rogue.passes();
        rogue.wait(90).begin(name, Cause::Empty).buy(1, GrowCause::Headroom);
    }
    rogue.breaks(Reservations, "bought back 3 times");
}

#[test]
fn no_purchase_may_pass_a_quota() {
    for limit in ["nodes: 3", "cpu: 13", "nodes: 3, selector: {group: a}"] {
        let mut rogue = with_job("", &format!("quotas: [{{name: cap, {limit}}}]"));
        rogue.resize(1, 3).passes();
        rogue.resize(3, 4).breaks(Reservations, "beyond quota cap");
    }
    with_job("", "quotas: [{name: cap, nodes: 1, selector: {group: b}}]").resize(1, 4).passes();
}
