//! CapacityBuffers, headroom, room for missing replicas, and the quotas that cap them all.

use ebbtide_core::model::*;
use ebbtide_core::protocol::*;
use ebbtide_core::reason::{GrowCause, Keep, Skip};
use ebbtide_core::settings::HeadroomRule;

use crate::bench::*;
use crate::build::*;
use crate::pool_cloud::*;
use crate::statuses::spell;

/// Each pod of the template `big`, and of the ReplicaSet `app`, needs a node of its own.
fn with_buffer(buffer: CapacityBuffer) -> Bench {
    let mut bench = Bench::new([pool("a", 4)]);
    (bench.settings.reservations.sizes_buffers, bench.settings.reservations.holds_buffers) = (true, true);
    bench.put_template("big", &replica("big", 3000));
    bench.put(Kind::CapacityBuffer, key("spare"), Object::CapacityBuffer(buffer.into()));
    bench
}

fn of_template(replicas: Option<u32>, cores: Option<i64>) -> CapacityBuffer {
    let limits = cores.map(|cores| ("cpu".into(), cores * 1000)).into_iter().collect();
    CapacityBuffer { template: Some("big".into()), replicas, limits, ..CapacityBuffer::default() }
}

fn of_workload(percent: u32, replicas: Option<u32>) -> CapacityBuffer {
    let scalable = Some(Scalable { kind: Some(Kind::ReplicaSet), name: "app".into() });
    CapacityBuffer { scalable, percent: Some(percent), replicas, ..CapacityBuffer::default() }
}

fn buffer(bench: &Bench) -> &CapacityBuffer {
    let Object::CapacityBuffer(buffer) = &bench.objects[&(Kind::CapacityBuffer, key("spare"))] else { panic!() };
    buffer
}

/// `app` wants so many pods, and has one on each of so many nodes.
fn run_app(bench: &mut Bench, wanted: u32, running: u32) {
    let controller = Controller { replicas: Some(wanted), wanted, ..Controller::default() };
    bench.put(Kind::ReplicaSet, key("app"), Object::Controller(controller));
    bench.add_nodes("a", running);
    (1..=running).for_each(|at| bench.add_pods(1, &replica("app", 3000).on(&format!("a-{at}"))));
}

fn size_at(bench: &mut Bench, second: u64) -> u32 {
    bench.run_to(second);
    bench.pool("a").reading.target
}

fn headroom(replicas: u32, percent: u32, windows: &[&str]) -> Vec<HeadroomRule> {
    let windows = windows.iter().map(|text| text.parse().unwrap()).collect();
    vec![HeadroomRule { name: "spare".into(), needs: replica("", 3000).needs.into(), replicas, percent, windows }]
}

#[test]
fn a_buffer_is_as_large_as_its_replicas_within_its_limits() {
    for (replicas, cores, size) in
        [(Some(3), None, 3), (None, Some(7), 2), (Some(3), Some(7), 2), (Some(1), Some(7), 1)]
    {
        let mut bench = with_buffer(of_template(replicas, cores));
        assert_eq!(size_at(&mut bench, 30), size, "{replicas:?} {cores:?}");
        assert_eq!(buffer(&bench).status, BufferStatus { template: Some(("big".into(), 7)), replicas: Some(size) });
        assert_eq!(bench.growth_causes(), [GrowCause::Headroom]);
    }
}

#[test]
fn a_percentage_rounds_up_and_the_larger_size_counts() {
    for (percent, replicas, size) in [(50, None, 2), (50, Some(1), 2), (10, Some(3), 3)] {
        let mut bench = with_buffer(of_workload(percent, replicas));
        run_app(&mut bench, 3, 3);
        assert_eq!(size_at(&mut bench, 30), 3 + size, "{percent} {replicas:?}");
    }
}

#[test]
fn a_resource_quota_limits_a_buffer_and_its_status_says_so() {
    let mut bench = with_buffer(of_template(Some(5), None));
    bench.put(Kind::ResourceQuota, key("team"), Object::ResourceQuota(ResourceQuota([("cpu".into(), 6500)].into())));
    assert_eq!(size_at(&mut bench, 30), 2);
    let conditions = [
        "LimitedByQuotas=true ResourceQuotasAllocated",
        "Provisioning=true FakePodsInjected",
        "ReadyForProvisioning=true AttributesSetSuccessfully",
    ];
    assert_eq!(spell(&buffer(&bench).conditions), conditions);
    bench.run_to(100);
    assert_eq!(bench.count(|it| matches!(it, Request::Cluster(ClusterRequest::WriteStatus(_)))), 1);
}

#[test]
fn a_buffer_with_no_shape_or_no_size_is_not_ready() {
    let shapeless = CapacityBuffer { template: Some("gone".into()), ..of_template(Some(1), None) };
    for broken in [shapeless, of_template(None, None)] {
        let mut bench = with_buffer(broken);
        assert_eq!(size_at(&mut bench, 30), 0);
        assert_eq!(
            spell(&buffer(&bench).conditions),
            ["Provisioning=false BufferNotReady", "ReadyForProvisioning=false error"]
        );
    }
}

#[test]
fn a_workload_with_no_pods_lends_its_template() {
    let mut bench = with_buffer(of_workload(0, Some(2)));
    run_app(&mut bench, 0, 0);
    let template = PodTemplate { pod: replica("app", 3000).named(""), generation: 1 };
    bench.answer_api(|it| matches!(it, ClusterRequest::ReadTemplate(..)), Reply::Template(Ok(template.into())));
    assert_eq!(size_at(&mut bench, 30), 2);
}

#[test]
fn injection_alone_goes_by_the_status_and_the_controller_alone_buys_nothing() {
    let mut bench = with_buffer(of_template(Some(2), None));
    bench.settings.reservations.sizes_buffers = false;
    assert_eq!((size_at(&mut bench, 30), buffer(&bench).status.replicas), (0, None));

    let restart = |bench: &mut Bench, sizes: bool| {
        bench.crash();
        (bench.settings.reservations.sizes_buffers, bench.settings.reservations.holds_buffers) = (sizes, !sizes);
    };
    restart(&mut bench, true);
    assert_eq!((size_at(&mut bench, 60), buffer(&bench).status.replicas), (0, Some(2)));
    restart(&mut bench, false);
    assert_eq!(size_at(&mut bench, 90), 2);
}

#[test]
fn headroom_is_kept_only_while_its_window_is_open() {
    let mut bench = Bench::new([pool("a", 4)]);
    bench.settings.reservations.headroom = headroom(2, 0, &["Fri 08:05-08:15 UTC"]);
    assert_eq!((size_at(&mut bench, 290), size_at(&mut bench, 320)), (0, 2));
    bench.join_all("a");
    assert_eq!(size_at(&mut bench, 890), 2);
    assert!(matches!(bench.kept("a-1"), Some(Keep::Reserved(_))), "{:?}", bench.kept("a-1"));
    assert_eq!(size_at(&mut bench, 1020), 0);
}

#[test]
fn a_share_of_headroom_follows_what_pods_request_and_not_the_nodes_that_it_bought() {
    let mut bench = Bench::new([pool("a", 4)]);
    bench.settings.reservations.headroom = headroom(1, 50, &[]);
    run_app(&mut bench, 3, 3);
    assert_eq!(size_at(&mut bench, 30), 5);
    bench.join_all("a");
    assert_eq!(size_at(&mut bench, 600), 5);
}

#[test]
fn missing_replicas_get_room_until_their_controller_has_stalled_for_a_provision_time() {
    let mut bench = Bench::new([pool("a", 4)]);
    bench.settings.reservations.is_proactive = true;
    run_app(&mut bench, 4, 1);
    assert_eq!(size_at(&mut bench, 30), 4);
    bench.join_all("a");
    assert_eq!((size_at(&mut bench, 890), size_at(&mut bench, 1020)), (4, 1));
}

#[test]
fn the_injection_limit_caps_the_room_for_missing_replicas() {
    let mut bench = Bench::new([pool("a", 4)]);
    (bench.settings.reservations.is_proactive, bench.settings.reservations.proactive_limit) = (true, 2);
    run_app(&mut bench, 9, 1);
    assert_eq!(size_at(&mut bench, 30), 3);
}

#[test]
fn a_quota_caps_the_offerings_of_a_pool_that_it_selects() {
    let mut bench = Bench::with_pools([node_pool("p")]);
    bench.settings.limits.has_quotas = true;
    for (zone, name, most) in [("x", "cpu", 8000), ("y", "nodes", 1)] {
        let quota = CapacityQuota { selector: Selector::of([(ZONE, zone)]), limits: [(name.into(), most)].into() };
        bench.put(Kind::CapacityQuota, ObjectKey::global(zone), Object::CapacityQuota(quota.into()));
    }
    bench.add_pods(5, &replica("web", 3500).apart());
    bench.run_to(60);
    assert_eq!(bench.launched(), ["2 p:c4:x:on-demand", "1 p:c4:y:on-demand"]);
    assert!(bench.status().ruled_out.contains_key(&Skip::Quota("x".into(), "cpu".into())));
}
