//! What claims ask for. Counts are small, since the scheduler tries every order of the devices.

use ebbtide_lab::devices::{GPU, MIG, selectors};
use serde_json::{Value, json};

use super::{ANY_GPU, DOMAIN, FPGA, NIC, TAINT_KEYS};
use crate::dice::Dice;

const PARENT: &str = "gpu.nvidia.com/parentUUID";
const MAC: &str = "nic.example.com/mac";
const ROOT: &str = "resource.kubernetes.io/pcieRoot";

/// `@A` and `@C` stand for the attributes and the capacities of the driver's own domain.
const OF_GPUS: [&str; 16] = [
    "@A.productName.lowerAscii().matches('^.*(a|h)100.*$')",
    "@A.architecture in ['Ampere', 'Ada Lovelace']",
    "!@A.productName.contains('L4') && @A.brand.startsWith('Nv')",
    "@C.memory.isGreaterThan(quantity('24Gi'))",
    "@C.memory.compareTo(quantity('40960Mi')) <= 0",
    "@C.memory == quantity('81920Mi') || @C.memory.add(quantity('1Gi')).isLessThan(quantity('12Gi'))",
    "@C.memory.asInteger() / 1073741824 >= 10",
    "@A.driverVersion.isGreaterThan(semver('570.86.15'))",
    "@A.driverVersion.compareTo(semver('580.65.6')) >= 0",
    "@A.cudaComputeCapability.major() == 8 && @A.cudaComputeCapability.minor() < 9",
    "cel.bind(g, @A, has(g.numa) ? g.numa == 1 : g.uuid.endsWith('0'))",
    "@A.?numa.orValue(0) == 0",
    "@A.index == 0 || @A.brand == 'Nvidia'",
    "device.attributes['resource.kubernetes.io'].pcieRoot.split(':')[1] == '00'",
    "@A.exists(name, name == 'parentUUID') || 'numa' in @A",
    "device.attributes['other.example.com'].?model.orValue('') == '' && !device.allowMultipleAllocations",
];
const OF_INSTANCES: [&str; 4] = [
    "@A.profile == '1g.5gb'",
    "@A.profile.startsWith('3g.')",
    "['1g', '2g'].exists(size, @A.profile.startsWith(size))",
    "@C.multiprocessors.isGreaterThan(quantity('14'))",
];
/// Each fails on some devices, or on all.
const FAILING: [&str; 4] =
    ["@A.index == 0", "@A.profile != '1g.5gb'", "@A.numa == 1", "@A.driverVersion == '580.65.6'"];

fn expand(expression: &str, class: &str) -> String {
    let driver = if [MIG, ANY_GPU].contains(&class) { GPU } else { class };
    expression
        .replace("@A", &format!("device.attributes['{driver}']"))
        .replace("@C", &format!("device.capacity['{driver}']"))
}

fn one(dice: &Dice, class: &str) -> Value {
    let choices: &[&str] = match class {
        MIG if dice.percent(70) => &OF_INSTANCES,
        GPU | MIG | ANY_GPU => &OF_GPUS,
        NIC => &["@A.rdma", "device.allowMultipleAllocations"],
        FPGA => &["@A.cells >= 2"],
        _ => &["true"],
    };
    let chosen = (0..dice.pick(&[0, 0, 0, 1, 1, 1, 2])).map(|_| expand(dice.pick(choices), class));
    let amounts = || json!({"bandwidth": dice.pick(&["5G", "25G", "41G", "50G", "70G", "90G", "101G"]), "queues": dice.maybe(25, || "2")});
    let capacity = dice.maybe(if class == NIC { 75 } else { 0 }, amounts);
    let toleration = || match dice.roll(1..=3) {
        1 => json!({"operator": "Exists"}),
        2 => {
            json!({"key": dice.pick(&TAINT_KEYS), "operator": "Exists", "effect": dice.pick(&["NoSchedule", "NoExecute"])})
        }
        _ => json!({"key": dice.pick(&TAINT_KEYS), "operator": "Equal", "value": "a"}),
    };
    json!({
        "deviceClassName": class,
        "selectors": selectors(chosen),
        "capacity": capacity.map(|requests| json!({"requests": requests})),
        "tolerations": dice.maybe(30, || dice.many(1..=2, toleration)),
    })
}

fn some(dice: &Dice, class: &str, counts: &[u32]) -> Value {
    let mut request = one(dice, class);
    match class {
        NIC | FPGA => {}
        _ if dice.percent(15) => request["allocationMode"] = "All".into(),
        _ => request["count"] = dice.pick(counts).into(),
    }
    request
}

fn any_class(dice: &Dice) -> &'static str {
    let class = dice.pick(&[GPU, GPU, GPU, GPU, MIG, MIG, ANY_GPU, ANY_GPU, NIC, NIC, FPGA, DOMAIN]);
    if dice.percent(1) { "missing.example.com" } else { class }
}

fn exactly(request: Value) -> Value {
    json!({"exactly": request})
}

fn first_available(mut alternatives: Vec<Value>) -> Value {
    alternatives.iter_mut().zip(0..).for_each(|(it, at)| it["name"] = format!("s{at}").into());
    json!({"firstAvailable": alternatives})
}

fn claim(mut requests: Vec<Value>, constraint: Option<Value>) -> Value {
    requests.iter_mut().zip(0..).for_each(|(it, at)| it["name"] = format!("r{at}").into());
    json!({"devices": {"requests": requests, "constraints": [constraint]}})
}

pub fn simple(dice: &Dice, class: &str) -> Value {
    claim(vec![exactly(one(dice, class))], None)
}

pub fn spec(dice: &Dice) -> Value {
    let counted = |class, count: u32| {
        let mut request = one(dice, class);
        request["count"] = count.into();
        request
    };
    let several = |count, class| dice.many(count, || exactly(one(dice, class)));
    match dice.roll(1..=100) {
        1..=30 => claim(vec![exactly(some(dice, any_class(dice), &[1, 1, 1, 2, 2, 3, 4]))], None),
        31..=38 => {
            let mut watcher = some(dice, dice.pick(&[GPU, ANY_GPU, NIC]), &[1, 2, 3]);
            watcher["adminAccess"] = true.into();
            claim([vec![exactly(watcher)], several(0..=1, GPU)].concat(), None)
        }
        39..=48 => claim(dice.many(2..=2, || exactly(some(dice, any_class(dice), &[1, 1, 2]))), None),
        49..=62 => {
            let mut alternatives = dice.many(2..=3, || some(dice, any_class(dice), &[1, 2, 3]));
            alternatives[1..].iter_mut().for_each(|later| later["allocationMode"] = Value::Null);
            let alternatives = first_available(alternatives);
            claim([vec![alternatives], several(0..=1, ANY_GPU)].concat(), None)
        }
        63..=70 => {
            let requests = dice.many(1..=2, || exactly(counted(MIG, dice.roll(1..=2))));
            claim(requests, Some(json!({"matchAttribute": PARENT})))
        }
        71..=76 => {
            let attribute = dice.pick(&[ROOT, "gpu.nvidia.com/numa", "gpu.nvidia.com/driverVersion"]);
            claim(vec![exactly(counted(GPU, dice.roll(1..=3)))], Some(json!({"matchAttribute": attribute})))
        }
        77..=83 => {
            let gpus = first_available(vec![counted(GPU, 2), one(dice, ANY_GPU)]);
            let bound = dice.pick(&[&[][..], &["r0", "r1"], &["r0/s0", "r1"], &["r0/s1", "r1"]]);
            claim(vec![gpus, exactly(one(dice, NIC))], Some(json!({"matchAttribute": ROOT, "requests": bound})))
        }
        84..=91 => {
            let (class, attribute) = dice.pick(&[(ANY_GPU, "gpu.nvidia.com/uuid"), (NIC, MAC), (NIC, MAC)]);
            let bound = dice.maybe(40, || ["r0", "r1"]);
            claim(several(2..=3, class), Some(json!({"distinctAttribute": attribute, "requests": bound})))
        }
        _ => claim(several(2..=3, NIC), None),
    }
}

/// A claim on which the scheduler may fail.
pub fn risky(dice: &Dice) -> Value {
    match dice.roll(1..=10) {
        1 => claim(vec![exactly(json!({"deviceClassName": GPU, "count": 33}))], None),
        2 | 3 => {
            let all = exactly(json!({"deviceClassName": MIG, "allocationMode": "All"}));
            claim(vec![all], Some(json!({"matchAttribute": PARENT})))
        }
        _ => {
            let mut failing = some(dice, ANY_GPU, &[1, 1, 2]);
            failing["selectors"] = selectors([expand(dice.pick(&FAILING), GPU)]);
            let mut requests = dice.many(0..=1, || exactly(one(dice, dice.pick(&[NIC, DOMAIN]))));
            requests.insert(dice.roll(0..=requests.len() as u32) as usize, exactly(failing));
            claim(requests, None)
        }
    }
}
