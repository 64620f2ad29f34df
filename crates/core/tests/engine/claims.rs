//! Pods with device claims: growth, arrival, use, removal, and selectors that go wrong.

use std::sync::Arc;

use ebbtide_core::model::*;
use ebbtide_core::reason::{Blocker, Keep};
use ebbtide_core::settings::DeclaredDevices;

use crate::bench::*;
use crate::build::*;
use crate::growth::buys;
use crate::movable::*;
use crate::pool_cloud::node_pool;

const DRIVER: &str = "gpu.nvidia.com";
const EXTENDED: &str = "nvidia.com/gpu";
const FAILING: &str = "device.attributes['gpu.nvidia.com'].index == 0";
const UNKNOWN: &str = "isURL(device.driver)";
const ENDLESS: &str = "lists.range(900).all(a, lists.range(900).all(b, lists.range(900).all(c, a + b + c >= 0)))";

fn gpus(node: &str, count: u32) -> Vec<Arc<Device>> {
    let gpu = |at| {
        let attributes = [("model", "H100".into()), ("uuid", format!("GPU-{node}-{at}"))];
        let attributes = attributes.map(|(name, value)| (name.into(), Attribute::String(value.into()))).into();
        Arc::new(Device { name: format!("gpu-{at}").into(), attributes, ..Device::default() })
    };
    (0..count).map(gpu).collect()
}

fn pool_of(node: &str) -> PoolKey {
    PoolKey::new((DRIVER.into(), node.into()))
}

fn spec(count: u32, selector: Option<&str>) -> Shared<ClaimSpec> {
    let selectors = selector.into_iter().map(Text::from).collect();
    let request = DeviceRequest { class: DRIVER.into(), selectors, count: Some(count), ..DeviceRequest::default() };
    ClaimSpec { requests: vec![vec![request]], ..ClaimSpec::default() }.into()
}

/// Its claim is made from the template with this name.
fn training(template: &str) -> Replica {
    let claim = PodClaim::Own { entry: "gpu".into(), template: template.into(), spec: None };
    replica("train", 100).with(|it| it.needs.device_claims.push(claim))
}

fn sharing(claim: &str, cpu_millis: i64) -> Replica {
    replica("serve", cpu_millis).with(|it| it.needs.device_claims.push(PodClaim::Named(claim.into())))
}

fn reference(pod: &str) -> PodRef {
    PodRef { key: key(pod), uid: PodUid::new(format!("uid-{pod}")) }
}

/// A claim that has the node's first GPUs.
fn allocated(node: &str, count: u32, users: &[&str]) -> DeviceClaim {
    let grant = |at| Grant { pool: pool_of(node), device: format!("gpu-{at}").into(), share: None };
    DeviceClaim {
        spec: spec(count, None),
        allocation: Some(Allocation { grants: (0..count).map(grant).collect(), reach: Reach::Node(node.into()) }),
        reserved_for: users.iter().map(|pod| Some(reference(pod))).collect(),
        ..DeviceClaim::default()
    }
}

impl Bench {
    /// Adds the driver's class, and the templates `one` and `two` for so many GPUs.
    fn with_driver(mut self) -> Self {
        let selectors = vec![format!("device.driver == '{DRIVER}'").into()];
        let class = DeviceClass { selectors, extended_resource: Some(EXTENDED.into()), created: START };
        self.put(Kind::DeviceClass, ObjectKey::global(DRIVER), Object::DeviceClass(class.into()));
        self.put_claim_template("one", spec(1, None));
        self.put_claim_template("two", spec(2, None));
        self
    }

    fn put_claim_template(&mut self, name: &str, spec: Shared<ClaimSpec>) {
        self.put(Kind::ResourceClaimTemplate, key(name), Object::ClaimTemplate(spec));
    }

    fn put_device_claim(&mut self, name: &str, claim: DeviceClaim) {
        self.put(Kind::ResourceClaim, key(name), Object::DeviceClaim(claim.into()));
    }

    fn publish(&mut self, node: &str, count: u32) {
        let devices = gpus(node, count).into_iter().map(|gpu| (gpu, Reach::Node(node.into()))).collect();
        let slice = ResourceSlice { pool: pool_of(node), slice_count: 1, devices, ..ResourceSlice::default() };
        self.put(Kind::ResourceSlice, ObjectKey::global(node), Object::ResourceSlice(slice.into()));
    }

    /// Adds a node of four GPUs, whose pod `on-NODE` has so many of them.
    fn add_gpu_node(&mut self, group: &str, taken: u32) -> String {
        self.add_nodes(group, 1);
        let node = format!("{group}-{}", self.pool(group).launched);
        self.publish(&node, 4);
        if taken > 0 {
            let pod = format!("on-{node}");
            let made_for = Some((reference(&pod), "gpu".into()));
            self.put_device_claim(&pod, DeviceClaim { made_for, ..allocated(&node, taken, &[&pod]) });
            self.add_pod(&pod, &training(&format!("for-{taken}")).on(&node));
        }
        node
    }

    /// Runs until the idle node has been removed, and takes away all that there is of it.
    fn lose(&mut self, group: &str, node: &str) {
        self.run_to(200);
        assert_eq!(self.deletes().len(), 1);
        self.pool(group).reading.members.clear();
        self.delete_node(node);
        self.remove(Kind::ResourceSlice, ObjectKey::global(node));
        self.run_to(400);
    }
}

/// The group `gpu` has a node for each of these counts of GPUs in use. `plain` has no devices, and wastes less.
fn in_use(taken: &[u32]) -> Bench {
    let mut bench = Bench::new([pool("gpu", 8), pool("plain", 2)]).with_driver();
    taken.iter().for_each(|taken| _ = bench.add_gpu_node("gpu", *taken));
    bench
}

fn declaring(mut bench: Bench, groups: &[&str], selector: Selector) -> Bench {
    let set = DeviceSet { driver: DRIVER.into(), devices: gpus("any", 4), counters: Vec::new() }.into();
    bench.settings.devices.push(DeclaredDevices {
        groups: groups.iter().map(|it| (*it).into()).collect(),
        selector,
        set,
    });
    bench
}

#[test]
fn free_devices_are_used_before_nodes_are_bought() {
    for (pods, bought) in [(3, &[][..]), (4, &["gpu 2->3"]), (12, &["gpu 2->5"])] {
        assert_eq!(buys(in_use(&[4, 1]), &[(pods, training("one"))]), bought, "{pods} pods");
    }
    assert_eq!(buys(in_use(&[3, 3]), &[(3, training("two"))]), ["gpu 2->4"]);
}

/// The lab's scheduler takes equal values of two devices for distinct, so it cannot be asked this.
#[test]
fn devices_that_must_differ_in_an_attribute_are_told_apart_by_its_value() {
    for (attribute, bought) in [("uuid", &["gpu 1->2"][..]), ("model", &[])] {
        let attribute = format!("{DRIVER}/{attribute}").into();
        let constraints = vec![DeviceConstraint { attribute, is_distinct: true, ..DeviceConstraint::default() }];
        let mut bench = in_use(&[4]);
        bench.put_claim_template("apart", ClaimSpec { constraints, ..ClaimSpec::clone(&spec(2, None)) }.into());
        assert_eq!(buys(bench, &[(2, training("apart"))]), bought);
    }
}

#[test]
fn an_extended_resource_that_a_class_serves_takes_the_same_devices() {
    let asking = |count| replica("old", 100).with(|it| it.needs.requests.set(EXTENDED, count));
    assert_eq!(buys(in_use(&[2]), &[(1, asking(2))]), NONE);
    assert_eq!(buys(in_use(&[2]), &[(1, asking(2)), (1, training("one"))]), ["gpu 1->2"]);
    assert_eq!(buys(in_use(&[4]), &[(5, asking(2)), (1, asking(5))]), ["gpu 1->4"]);
}

#[test]
fn a_group_that_has_had_a_node_wakes_from_zero_even_after_a_restart() {
    for restarts in [false, true] {
        let mut bench = in_use(&[0]);
        bench.lose("gpu", "gpu-1");
        if restarts {
            bench.crash();
        }
        bench.add_pods(5, &training("one"));
        bench.run_to(460);
        assert_eq!(bench.resizes(), ["gpu 0->2"], "restarts: {restarts}");
    }
}

#[test]
fn so_does_a_type_of_a_node_pool() {
    const GROUP: &str = "p:r8:y:on-demand";
    for restarts in [false, true] {
        let mut bench = Bench::with_pools([node_pool("p")]).with_driver();
        let node = bench.add_gpu_node(GROUP, 0);
        bench.lose(GROUP, &node);
        if restarts {
            bench.crash();
        }
        bench.add_pods(5, &training("one"));
        bench.run_to(460);
        let launched = bench.launched();
        assert!(matches!(&launched[..], [it] if it.starts_with("2 p:r8:")), "restarts: {restarts}: {launched:?}");
    }
}

#[test]
fn a_group_that_has_never_had_a_node_needs_its_devices_declared() {
    assert_eq!(buys(in_use(&[]), &[(5, training("one"))]), NONE);
    assert_eq!(buys(declaring(in_use(&[]), &["gpu"], Selector::default()), &[(5, training("one"))]), ["gpu 0->2"]);

    let bench = Bench::with_pools([node_pool("p")]).with_driver();
    let mut bench = declaring(bench, &[], Selector::of([(marks::INSTANCE_TYPE_LABEL, "r8")]));
    bench.add_pods(5, &training("one"));
    bench.run_to(60);
    assert_eq!(bench.launched(), ["2 p:r8:x:on-demand"]);
}

#[test]
fn a_node_is_arriving_until_its_slices_are_published() {
    for mut bench in [in_use(&[4]), declaring(in_use(&[]), &["gpu"], Selector::default())] {
        bench.add_pods(4, &training("one"));
        bench.run_to(10);
        bench.join_all("gpu");
        bench.run_to(400);
        assert_eq!((bench.resizes().len(), bench.deletes().len(), bench.status().nodes.starting), (1, 0, 1));
        let node = format!("gpu-{}", bench.pool("gpu").launched);
        bench.publish(&node, 4);
        bench.run_to(420);
        assert_eq!((bench.resizes().len(), bench.status().nodes.starting), (1, 0));
    }
}

#[test]
fn a_node_with_the_gpu_label_is_ready_once_it_has_slices() {
    let mut bench = Bench::new([pool("gpu", 8).shaped(|it| it.labels.insert("accelerator", "a100"))]).with_driver();
    bench.add_nodes("gpu", 1);
    bench.run_to(1);
    assert_eq!(bench.status().nodes.ready, 0);
    bench.publish("gpu-1", 4);
    bench.run_to(20);
    assert_eq!(bench.status().nodes.ready, 1);
}

#[test]
fn a_node_of_gpus_is_as_busy_as_they_are() {
    let mut bench = in_use(&[3, 0]);
    bench.add_pod("web", &replica("web", 7000).on("gpu-2"));
    bench.run_to(70);
    assert_eq!((bench.kept("gpu-1"), bench.deletes()), (Some(Keep::Utilized(75)), vec!["gpu-2@65".into()]));
}

#[test]
fn a_node_goes_only_if_its_pods_find_devices_elsewhere() {
    let mut bench = in_use(&[4, 1]);
    bench.run_to(100);
    assert!(matches!(bench.kept("gpu-2"), Some(Keep::NoRoom(_))), "{:?}", bench.kept("gpu-2"));

    let mut bench = in_use(&[3, 1, 1]);
    bench.edit_node("gpu-2", |node| node.cordoned = true);
    bench.edit_node("gpu-3", |node| node.cordoned = true);
    bench.run_to(70);
    assert_eq!(bench.deletes().len(), 1, "the one free GPU serves one pod");
}

#[test]
fn a_move_goes_only_to_a_group_that_has_the_devices() {
    for (declared, bought) in [("none", &[][..]), ("small", &["small 0->1"])] {
        let groups = [priced("large", 16, 0.8), priced("small", 4, 0.4), priced("plain", 2, 0.1)];
        let mut bench = declaring(consolidating(groups).with_driver(), &[declared], Selector::default());
        bench.add_gpu_node("large", 3);
        bench.run_to(65);
        assert_eq!(bench.resizes(), bought);
    }
}

#[test]
fn pods_that_share_a_claim_get_one_node_between_them() {
    // The second node would have room for the last of the nine, but not their devices.
    for pods in [3, 9] {
        let mut bench = in_use(&[4]);
        bench.put_device_claim("model", DeviceClaim { spec: spec(3, None), ..DeviceClaim::default() });
        assert_eq!(buys(bench, &[(pods, sharing("model", 1000))]), ["gpu 1->2"], "{pods} pods");
    }
    let mut bench = in_use(&[0]);
    bench.put_device_claim("model", allocated("gpu-1", 1, &["first"]));
    bench.add_pod("first", &sharing("model", 6000).on("gpu-1"));
    assert_eq!(buys(bench, &[(1, sharing("model", 6000))]), NONE);
}

#[test]
fn a_shared_claim_moves_with_all_of_its_pods_or_not_at_all() {
    for (has_daemon, evictions) in [(false, 2), (true, 0)] {
        let mut bench = in_use(&[3, 0]);
        let second = if has_daemon { sharing("model", 100).daemon() } else { sharing("model", 100) };
        bench.put_device_claim("model", allocated("gpu-2", 1, &["first", "second"]));
        bench.add_pod("first", &sharing("model", 100).on("gpu-2"));
        bench.add_pod("second", &second.on("gpu-2"));
        bench.run_to(70);
        assert_eq!(bench.evictions().len(), evictions, "{:?}", bench.kept("gpu-2"));
    }
}

#[test]
fn a_selector_that_fails_or_never_ends_is_reported_buys_nothing_and_blocks_nothing() {
    for (selector, words) in
        [(FAILING, "would fail on its device claim"), (ENDLESS, "takes too long to judge"), (UNKNOWN, "does not know")]
    {
        let mut bench = in_use(&[4]);
        bench.put_claim_template("odd", spec(1, Some(selector)));
        bench.add_pods(9, &training("odd"));
        bench.add_pods(1, &training("one"));
        bench.run_to(60);
        assert_eq!(bench.resizes(), ["gpu 1->2"], "{selector}");
        let told = Vec::from_iter(bench.notices.iter().map(ToString::to_string));
        assert!(told.iter().any(|it| it.contains(words)), "{told:#?}");
    }
}

#[test]
fn such_a_selector_keeps_the_node_of_its_pod_and_no_other() {
    for (selector, rule) in [(FAILING, Unmodelled::FailingSelector), (ENDLESS, Unmodelled::DeviceRule)] {
        let mut bench = in_use(&[3, 0, 0]);
        let made_for = Some((reference("odd"), "gpu".into()));
        let claim = DeviceClaim { spec: spec(1, Some(selector)), made_for, ..allocated("gpu-2", 1, &["odd"]) };
        bench.put_device_claim("odd", claim);
        bench.add_pod("odd", &training("odd").on("gpu-2"));
        bench.run_to(70);
        assert_eq!(bench.kept("gpu-2"), Some(Keep::Blocked(key("odd"), Blocker::Unmodelled(rule))));
        assert_eq!(bench.deletes(), ["gpu-3@65"]);
    }
}

#[test]
fn nothing_is_guessed_of_claims_while_a_kind_is_hidden() {
    for kind in [Kind::ResourceSlice, Kind::ResourceClaim, Kind::DeviceClass] {
        let mut bench = in_use(&[3, 1]);
        bench.add_pods(9, &training("one"));
        bench.add_pod("web", &replica("web", 1000).with(|it| it.needs.node_selector = Selector::of([(ZONE, "z")])));
        *bench.pool("plain") = pool("plain", 2).in_zone("z");
        bench.start();
        bench.observe(kind, Change::Unavailable);
        bench.run_to(100);
        assert_eq!((bench.resizes(), bench.evictions()), (vec!["plain 0->1".into()], vec![]), "{kind:?}");
        let hidden = Blocker::Unmodelled(Unmodelled::HiddenObjects);
        assert_eq!(bench.kept("gpu-2"), Some(Keep::Blocked(key("on-gpu-2"), hidden)), "{kind:?}");
    }
}

#[test]
fn templates_and_taint_rules_need_not_be_readable() {
    let mut bench = in_use(&[4]);
    bench.add_pod("new", &training("unread"));
    let made_for = Some((reference("new"), "gpu".into()));
    bench.put_device_claim("new", DeviceClaim { spec: spec(1, None), made_for, ..DeviceClaim::default() });
    bench.start();
    [Kind::ResourceClaimTemplate, Kind::DeviceTaintRule]
        .into_iter()
        .for_each(|it| bench.observe(it, Change::Unavailable));
    bench.run_to(10);
    assert_eq!(bench.resizes(), ["gpu 1->2"]);
}
