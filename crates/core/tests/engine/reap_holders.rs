//! A reap waits only for pods that can finish.

use ebbtide_core::model::*;
use ebbtide_core::reason::{Blocker, Exempt};

use crate::bench::*;
use crate::build::*;
use crate::evictions::{add_job, retries, worker};
use crate::reap_working::with_worn_node;

type Setup = fn(&mut Bench) -> Replica;

fn cache() -> Replica {
    replica("cache", 100).on("a-2").with(|it| it.policy.local_storage = true)
}

fn with_local_volume(bench: &mut Bench, is_ephemeral: bool) -> Replica {
    with_volume_at(bench, ("example.com/node", "a-2"), is_ephemeral)
}

/// A pod whose volume selects a label that only `a-2` has.
fn with_volume_at(bench: &mut Bench, label: (&str, &str), is_ephemeral: bool) -> Replica {
    bench.edit_node("a-2", |node| node.labels.insert(label.0, label.1));
    let volume = Volume { node_affinity: Some(vec![Selector::of([label])]), ..Volume::default() };
    bench.put(Kind::PersistentVolume, ObjectKey::global("data"), Object::Volume(volume.into()));
    let claim = Claim { volume: Some("data".into()), is_ephemeral, ..Claim::default() };
    bench.put(Kind::PersistentVolumeClaim, key("data"), Object::Claim(claim.into()));
    replica("db", 100).on("a-2").with(|it| it.pod.claims = ["data".into()].into())
}

#[test]
fn a_node_that_a_lasting_pod_holds_is_passed_over_unfenced_and_the_next_goes() {
    let holders: [(Setup, _); 6] = [
        (|bench| with_volume_at(bench, ("example.com/disk", "f00d"), false), Blocker::TiedToNode),
        (
            |bench| {
                bench.edit_node("a-2", |node| node.labels.insert("dedicated", "db"));
                replica("db", 1).on("a-2").with(|it| it.needs.node_selector = Selector::of([("dedicated", "db")]))
            },
            Blocker::TiedToNode,
        ),
        (|_| cache(), Blocker::LocalStorage),
        (|_| replica("game", 1).on("a-2").with(|it| it.policy.safe_to_evict = SafeToEvict::No), Blocker::Protected),
        (|bench| with_local_volume(bench, false), Blocker::TiedToNode),
        (
            |_| {
                replica("pinned", 1)
                    .on("a-2")
                    .with(|it| it.needs.node_selector = Selector::of([(marks::HOSTNAME_LABEL, "a-2")]))
            },
            Blocker::TiedToNode,
        ),
    ];
    for (holder, blocker) in holders {
        let mut bench = with_worn_node();
        let holder = holder(&mut bench);
        bench.add_pod("holder", &holder);
        bench.wear("a-3");
        bench.run_with_cloud_to(200);
        assert_eq!((bench.marks("a-2"), bench.reaped()), (String::new(), vec!["a-3".into()]));
        assert_eq!(bench.spared("a-2"), Some(Exempt::HeldBy("default/app".into(), blocker)));
    }
}

#[test]
fn scratch_space_is_evicted_at_once_where_that_is_allowed() {
    let ways: [Setup; 3] = [
        |bench| (bench.settings.reap.evicts_local_storage = true, cache()).1,
        |bench| (bench.settings.reap.force = true, cache()).1,
        |bench| with_local_volume(bench, true),
    ];
    for way in ways {
        let mut bench = with_worn_node();
        let pod = way(&mut bench);
        bench.add_pod("scratch", &pod);
        bench.run_with_cloud_to(200);
        assert_eq!(bench.reaped(), ["a-2"]);
    }
}

#[test]
fn a_job_with_no_retry_is_waited_for_and_a_single_pass_leaves_it_alone() {
    for is_one_pass in [false, true] {
        let mut bench = if is_one_pass { with_worn_node().in_one_pass() } else { with_worn_node() };
        add_job(&mut bench, retries(0));
        bench.add_pod("worker", &worker("a-2"));
        bench.run_with_cloud_to(600);
        assert_eq!(bench.evictions(), NONE);
        bench.delete_pod("worker");
        bench.run_with_cloud_to(800);
        assert_eq!(bench.reaped().len(), usize::from(!is_one_pass));
    }
}

#[test]
fn the_wait_for_one_pod_ends_when_another_arrives_that_never_finishes() {
    let mut bench = with_worn_node();
    bench.add_pod("job", &crate::reapable::protected("a-2"));
    bench.run_with_cloud_to(100);
    bench.add_pod("cache", &cache());
    bench.run_with_cloud_to(200);
    assert_eq!((bench.marks("a-2"), bench.undone().len()), (String::new(), 1));
}

#[test]
fn a_volume_of_a_zone_does_not_tie_its_pod_to_the_zones_only_node() {
    let mut bench = with_worn_node();
    let pod = with_volume_at(&mut bench, ("topology.disk.example.com/zone", "north"), false);
    bench.add_pod("db", &pod);
    bench.run_with_cloud_to(200);
    assert_eq!(bench.reaped(), ["a-2"]);
}
