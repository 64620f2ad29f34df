//! Reads that come in pages, late or not at all.

use std::collections::BTreeSet;
use std::time::Duration;

use ebbtide_core::model::MachineId;
use ebbtide_core::protocol::Step;
use ebbtide_lab::cloud::Group;
use ebbtide_lab::stand_in::{Calls, Class, Fault, Outside, Rebuff, StandIn};

use crate::bench::{Bench, is_step};

pub async fn every_page_is_read<S: StandIn>() {
    let sizes = [("a", 1), ("b", 5), ("c", 3)];
    let mut bench = Bench::<S>::start(&sizes.map(|(name, _)| Group::new(name))).await;
    for (group, size) in sizes {
        bench.meddle(Outside::Resize { group: group.into(), size }).await;
    }
    bench.settle().await;
    bench.cloud.set_page_size(2);

    let mut read = BTreeSet::<(u32, BTreeSet<MachineId>)>::new();
    for group in bench.provider.list_groups().await.unwrap().groups {
        let reading = bench.provider.read_group(&group.id).await.unwrap();
        read.insert((reading.target, reading.members.into_keys().collect()));
    }
    let ids = |group| bench.truth.members(group).map(|it| bench.provider.machine_id(&it.provider_id).unwrap());
    assert_eq!(read, sizes.map(|(group, size)| (size, ids(group).collect())).into());
}

pub async fn throttled_reads_only_delay<S: StandIn>() {
    let (mut bench, idle) = Bench::<S>::with_idle_node().await;
    for step in [Step::Prepare, Step::Commit, Step::Observe] {
        bench.run_to(is_step(step)).await;
        let throttle = bench.cloud.gate().inject(Calls::of(Class::Read).first(2), Fault::Rebuff(Rebuff::Throttle));
        bench.run_until("reads are throttled", |_| throttle.hits() == 2).await;
    }
    bench.expect_removed(&idle, 1).await;
    assert_eq!(bench.calls(Class::Destroy), 1);
}

pub async fn a_denied_read_is_never_taken_for_an_answer<S: StandIn>() {
    let (mut bench, idle) = Bench::<S>::with_idle_node().await;
    let deny = |bench: &Bench<S>| bench.cloud.gate().inject(Calls::of(Class::Read), Fault::Rebuff(Rebuff::Deny));
    bench.settings.group_defaults.unneeded_time = Duration::from_secs(30);
    bench.run_for(1).await;
    let denial = deny(&bench);
    bench.run_for(60).await;
    assert!(denial.has_struck() && bench.cluster.is_in_service(&idle));
    denial.lift();

    bench.is_paused = true;
    bench.run_past(is_step(Step::Commit)).await;
    let denial = deny(&bench);
    bench.run_for(90).await;
    assert!(denial.has_struck() && bench.cluster.is_fenced(&idle));
    denial.lift();

    bench.is_paused = false;
    bench.expect_removed(&idle, 1).await;
    assert_eq!((bench.calls(Class::Destroy), bench.calls(Class::Resize)), (1, 0));
}

pub async fn a_removal_ends_with_every_optional_read_denied<S: StandIn>() {
    let (mut bench, idle) = Bench::<S>::with_idle_node().await;
    for class in [Class::Probe, Class::Describe] {
        bench.cloud.gate().inject(Calls::of(class), Fault::Rebuff(Rebuff::Deny));
    }
    bench.expect_removed(&idle, 1).await;
    assert_eq!(bench.asked(), [idle]);
}
