//! Buying machines.

use std::time::Duration;

use ebbtide_core::notice::Notice;
use ebbtide_lab::cloud::Group;
use ebbtide_lab::stand_in::{Calls, Class, Fault, Life, Outside, Rebuff, StandIn};

use crate::bench::{Bench, is_resize};

pub async fn a_group_grows_from_zero_by_its_template<S: StandIn>() {
    let mut bench = Bench::<S>::start(&[Group::new("a")]).await;
    let group = bench.provider.list_groups().await.unwrap().groups.remove(0);
    let details = bench.provider.describe_group(&group.id, bench.settings.group_defaults, false).await.unwrap();
    let template = details.template.unwrap();
    assert_eq!((group.min, group.max, template.capacity.cpu_millis), (0, 20, 4000));
    assert_eq!(template.labels.get("pool").unwrap(), "a");

    ["one", "two", "three"].into_iter().for_each(|pod| bench.want_node(pod));
    bench.expect_grown_to(3).await;
    assert_eq!(bench.calls(Class::Resize), 1);
}

pub async fn a_refused_resize_rests_the_group_and_is_tried_again<S: StandIn>() {
    let mut bench = Bench::<S>::with_full_node().await;
    let denial = bench.cloud.gate().inject(Calls::of(Class::Resize), Fault::Rebuff(Rebuff::Deny));
    bench.want_node("web");
    bench.run_until("growth fails", |bench| bench.was_told(|it| matches!(it, Notice::GrowthFailed { .. }))).await;
    bench.run_for(30).await;
    assert_eq!((denial.hits(), bench.size("a")), (1, 1));

    denial.lift();
    bench.expect_grown_to(2).await;
}

pub async fn a_lost_or_late_resize_buys_once<S: StandIn>() {
    let mut bench = Bench::<S>::with_full_node().await;
    let faults = [Fault::LoseReply, Fault::LandLate, Fault::Rebuff(Rebuff::Throttle), Fault::LoseRequest];
    for (size, fault) in (2..).zip(faults) {
        let fault = bench.cloud.gate().inject(Calls::of(Class::Resize).first(1), fault);
        bench.want_node(&format!("web-{size}"));
        bench.run_until("the fault strikes", |_| fault.has_struck()).await;
        bench.run_for(5).await;
        bench.cloud.gate().land().await;
        bench.expect_grown_to(size).await;
    }
}

pub async fn a_restart_after_any_write_buys_once<S: StandIn>() {
    let mut bench = Bench::<S>::with_full_node().await;
    let mut restarts = 0;
    loop {
        bench.run_for(10).await;
        bench.want_node(&format!("web-{restarts}"));
        if !bench.restart_after_writes(restarts + 1, |bench| bench.cluster.waiting_pods().is_empty()).await {
            break;
        }
        restarts += 1;
        bench.expect_grown_to(1 + restarts as u32).await;
    }
    assert!(restarts >= 2, "the ledger and the cloud are both written");
}

pub async fn a_size_that_rose_meanwhile_is_not_lowered<S: StandIn>() {
    let mut bench = Bench::<S>::with_full_node().await;
    bench.settings.shrink.enabled = false;
    bench.want_node("web");
    bench.run_to(is_resize).await;
    bench.meddle(Outside::Resize { group: "a".into(), size: 4 }).await;
    bench.run_for(60).await;

    // A cloud that takes a difference adds ours to the other's.
    assert!(matches!(bench.size("a"), 4 | 5), "{:#?}", bench.truth);
    assert!(bench.truth.machines.iter().all(|machine| machine.life == Life::Running));
}

pub async fn reads_that_trail_a_resize_buy_nothing_more<S: StandIn>() {
    let mut bench = Bench::<S>::with_full_node().await;
    bench.is_paused = true;
    bench.want_node("web");
    bench.run_past(is_resize).await;
    let stale = bench.cloud.gate().inject(Calls::of(Class::Read), Fault::Stale);
    bench.run_for(12).await;
    assert!(stale.has_struck());

    stale.lift();
    bench.is_paused = false;
    bench.expect_grown_to(2).await;
    assert_eq!(bench.calls(Class::Resize), 1);
}

pub async fn a_failed_launch_is_noticed_without_a_timeout<S: StandIn>() {
    let mut bench = Bench::<S>::with_full_node().await;
    bench.meddle(Outside::RunOut("a".into())).await;
    bench.want_node("web");
    bench.run_for(40).await;

    let is_clouds_own = |code: &str| code != "timeout" && (S::IS_TERSE || code != "cloudProviderError");
    let noticed = bench.was_told(|it| matches!(it, Notice::GrowthFailed { code, .. } if is_clouds_own(code)));
    assert!(noticed, "{:#?}", bench.notices);
    assert_eq!(bench.truth.machines[0].life, Life::Running);
}

pub async fn retries_of_a_launch_that_never_comes_do_not_add_up<S: StandIn>() {
    let mut bench = Bench::<S>::with_full_node().await;
    bench.settings.grow.first_backoff = Duration::from_secs(20);
    bench.meddle(Outside::RunOut("a".into())).await;
    bench.want_node("web");
    let failures =
        |bench: &Bench<S>| bench.notices.iter().filter(|it| matches!(it, Notice::GrowthFailed { .. })).count();
    bench.run_until("growth has failed three times", |bench| failures(bench) >= 3 || bench.size("a") > 2).await;

    assert!(bench.size("a") <= 2, "{:#?}", bench.notices);
    assert_eq!(bench.truth.machines[0].life, Life::Running);
}
