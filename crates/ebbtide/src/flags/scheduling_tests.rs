//! Headroom, declared devices, the scheduler's file and bands of priority.

use std::time::Duration;

use ebbtide_core::model::{Attribute, Device, DeviceSet, Filter, Scoring, Selector};

use super::config_tests::with_file;
use super::value::priority_bands;

const SCHEDULER: &str = "kind: KubeSchedulerConfiguration\n";

#[test]
fn headroom_and_devices_are_read() {
    let text = "
headroom:
- {requests: {cpu: 500m}, percent: 10, labels: {tier: web}, tolerates: [spot]}
devices:
- {groups: [gpu], driver: gpu.example.com, count: 8, attributes: {model: {string: h100}}}
";
    let settings = with_file("config", text).unwrap().settings;
    let [room] = &settings.reservations.headroom[..] else { panic!("{:?}", settings.reservations) };
    assert_eq!((room.name.as_str(), room.replicas, room.percent, room.needs.requests.get("cpu")), ("1", 0, 10, 500));
    assert_eq!((&room.needs.node_selector, room.needs.tolerations.len()), (&Selector::of([("tier", "web")]), 1));
    let gpu = Device { attributes: vec![("model".into(), Attribute::String("h100".into()))], ..Device::default() };
    assert_eq!(*settings.devices[0].set, DeviceSet::of_alike("gpu.example.com", &gpu, 8));
}

#[test]
fn a_mistake_in_them_is_named() {
    for (text, error) in [
        ("headroom: [{requests: {cpu: 1}}]", "add `replicas`, `percent` or both"),
        ("headroom: [{replicas: 1}]", "say what one pod asks for"),
        ("headroom: [{replicas: 1, requests: {cpus: 1}}]", "\"cpus\" is not a resource"),
        ("headroom: [{replicas: 20001, requests: {cpu: 1}}]", "20000"),
        ("headroom: [{replicas: 1, requests: {cpu: 1}, tolerates: ['a:NoSchedule']}]", "with no effect"),
        ("devices: [{driver: d, count: 1}]", "add `groups` or `labels`"),
        ("devices: [{groups: [a], count: 1}]", "give these devices a `driver`"),
        ("devices: [{groups: [a], driver: d, count: 1, attributes: {v: {version: '9'}}}]", "is not a version"),
        ("devices: [{groups: [a], driver: d, count: 1, attributes: {v: {}}}]", "exactly one of"),
    ] {
        let said = with_file("config", text).err().unwrap();
        assert!(said.contains(error) && said.contains("ebbtide.yaml"), "{text}: {said}");
    }
}

#[test]
fn a_schedulers_file_gives_its_profiles() {
    let profiles = "
extenders: [{managedResources: [{name: a.io/x, ignoredByScheduler: true}, {name: a.io/y}]}]
profiles:
- plugins: {multiPoint: {disabled: [{name: NodePorts}, {name: TaintToleration}]}, filter: {enabled: [{name: NodePorts}]}}
  pluginConfig:
  - {name: NodeResourcesFit, args: {scoringStrategy: {type: MostAllocated}}}
  - name: PodTopologySpread
    args:
      defaultConstraints:
      - {maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule}
      - {maxSkew: 1, topologyKey: host, whenUnsatisfiable: ScheduleAnyway}
- schedulerName: other
";
    let config = with_file("scheduler-config-file", format!("{SCHEDULER}{profiles}")).unwrap().settings.scheduler;
    let [first, other] = &config.0[..] else { panic!("{config:?}") };
    assert_eq!((first.name.as_str(), &first.disabled[..]), ("default-scheduler", &[Filter::TaintToleration][..]));
    assert_eq!((first.scoring, other.scoring), (Scoring::MostAllocated, Scoring::LeastAllocated));
    assert_eq!((first.default_spread.len(), &other.ignored_resources[..]), (1, &["a.io/x".into()][..]));
}

#[test]
fn a_schedulers_file_that_cannot_be_followed_is_refused() {
    for (text, error) in [
        ("kind: ConfigMap".to_owned(), "name the scheduler's own file"),
        (format!("{SCHEDULER}profiles: [{{plugins: {{permit: {{enabled: [{{name: Own}}]}}}}}}]"), "enables \"Own\""),
        (format!("{SCHEDULER}profiles: [{{plugins: {{filter: {{disabled: [{{name: '*'}}]}}}}}}]"), "NodeResourcesFit"),
    ] {
        let said = with_file("scheduler-config-file", &text).err().unwrap();
        assert!(said.contains(error), "{text}: {said}");
    }
}

#[test]
fn bands_of_priority_are_sorted_and_each_is_there_once() {
    let bands = priority_bands("1000:300,-5:60").unwrap();
    let pairs = Vec::from_iter(bands.iter().map(|band| (band.priority, band.max_grace)));
    assert_eq!(pairs, [(-5, Duration::from_secs(60)), (1000, Duration::from_secs(300))]);
    for wrong in ["1000", "1:-1", "1:2,1:3", "1:2,"] {
        assert!(priority_bands(wrong).is_err(), "{wrong}");
    }
}
