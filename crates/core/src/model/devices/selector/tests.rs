use super::*;
use crate::model::DeviceCapacity;

fn gpu(uuid: &str, product: &str) -> Device {
    let text = |name: &str, value: &str| (name.into(), Attribute::String(value.into()));
    Device {
        attributes: vec![
            text("uuid", uuid),
            text("productName", product),
            text("resource.kubernetes.io/pcieRoot", "pci0000:00"),
            ("driverVersion".into(), Attribute::Version("580.65.6".into())),
            ("numa".into(), Attribute::Int(1)),
        ],
        capacity: vec![("memory".into(), DeviceCapacity { value: "80Gi".parse().unwrap(), policy: None })],
        ..Device::default()
    }
}

fn expand(source: &str) -> String {
    source.replace("@A", "device.attributes['gpu.nvidia.com']").replace("@C", "device.capacity['gpu.nvidia.com']")
}

fn verdict(source: &str) -> Verdict {
    DeviceSelector::new(&expand(source)).matches(&"gpu.nvidia.com".into(), &gpu("GPU-1", "NVIDIA H100"))
}

#[test]
fn has_the_functions_that_kubernetes_gives_selectors() {
    for source in [
        "device.driver == 'gpu.nvidia.com' && !device.allowMultipleAllocations",
        "@A.productName.lowerAscii().matches('^.*h100.*$')",
        "device.attributes['resource.kubernetes.io'].pcieRoot.startsWith('pci')",
        "@C.memory == quantity('81920Mi') && @C.memory.compareTo(quantity('81Gi')) == -1",
        "@C.memory.sub(quantity('79Gi')).add(1).asInteger() == 1073741825",
        "sign(quantity('-1m')) == -1 && !quantity('1500m').isInteger() && !isQuantity('1GB')",
        "@A.driverVersion.isGreaterThan(semver('580.65.6-rc.1')) && @A.driverVersion.major() == 580",
        "@A.driverVersion == semver('v580.065.6+x', true) && semver('1', true).patch() == 0 && !isSemver('1.0')",
        "cel.bind(g, @A, g.numa > 0 && has(g.uuid) && !has(g.index))",
        "@A.?index.orValue(7) == 7 && device.attributes['other.io'].?numa.orValue(0) == 0",
        "size(device.attributes['other.io']) == 0 && !('other.io' in device.attributes) && 'numa' in @A",
        "@A.exists(name, name == 'numa') && @A.exists(name, value, name == 'numa' && value == 1)",
        "@A.index == 0 || true",
    ] {
        assert_eq!(verdict(source), Ok(true), "{source}");
    }
}

#[test]
fn an_error_is_no_refusal() {
    for source in ["@A.index == 0", "@A.driverVersion == '580.65.6'", "@A.numa", "quantity('x') == @C.memory"] {
        assert!(matches!(verdict(source), Err(SelectorFault::Fails(_))), "{source}");
    }
}

#[test]
fn what_is_not_known_here_is_never_false() {
    let (nested, chained) =
        (format!("{}true{}", "(".repeat(4000), ")".repeat(4000)), format!("{}1 > 0", "1+".repeat(5000)));
    for source in
        ["@A.uuid.find('[0-9]+') == '1'", "isURL(@A.uuid)", "device..", &nested, &chained, &" ".repeat(20_000)]
    {
        assert_eq!(verdict(source), Err(SelectorFault::Unmodelled), "{}", &source[..source.len().min(40)]);
    }
}

#[test]
fn only_what_nests_counts_towards_the_depth() {
    let (listed, quoted) = (format!("{}true", "@A.numa == 2 || ".repeat(150)), format!("'{}' != ''", "(.".repeat(999)));
    assert_eq!([verdict(&listed), verdict(&quoted)], [Ok(true), Ok(true)]);
    for link in ["',' + ", r"r'\' + ", "'''a'|''' + ", "// '\n'a' + "] {
        assert_eq!(verdict(&format!("{}'' != ''", link.repeat(700))), Err(SelectorFault::Unmodelled), "{link}");
    }
}

#[test]
fn a_selector_that_loops_for_long_on_every_device_is_given_up() {
    let source = "lists.range(50).all(a, lists.range(50).all(b, @A.uuid != ''))";
    let selector = DeviceSelector::new(&expand(source));
    let verdicts = (0..1000).map(|at| selector.matches(&"gpu.nvidia.com".into(), &gpu(&format!("GPU-{at}"), "")));
    let judged = verdicts.take_while(|verdict| *verdict == Ok(true)).count();
    assert!((1..100).contains(&judged) && selector.is_unmodelled(), "{judged}");
}

#[test]
fn a_verdict_is_shared_only_by_devices_that_agree_in_what_was_read() {
    let devices = [gpu("GPU-1", "A"), gpu("GPU-2", "A"), gpu("GPU-1", "B"), gpu("GPU-2", "B")];
    for (source, expected, kept) in [
        ("@A.productName == 'A'", [true, true, false, false], 2),
        ("@A.productName == 'A' || @A['uu' + 'id'] == 'GPU-2'", [true, true, false, true], 2),
        ("size(@A) == 4 && @A.uuid == 'GPU-2'", [false, true, false, true], 4),
    ] {
        let selector = DeviceSelector::new(&expand(source));
        let verdicts = devices.each_ref().map(|device| selector.matches(&"gpu.nvidia.com".into(), device));
        assert_eq!(verdicts, expected.map(Ok), "{source}");
        assert_eq!(selector.verdicts.lock().unwrap().known.len(), kept, "{source}");
    }
}
