//! What nodes offer, and what containers take: resources and host ports.

use serde_json::{Value, json};

use crate::dice::Dice;

/// A runtime class with an overhead.
pub const SANDBOX: &str = "sandbox";
const HUGE_PAGES: &str = "hugepages-2Mi";
const GPU: &str = "example.com/gpu";

pub fn allocatable(dice: &Dice) -> Value {
    json!({
        "cpu": dice.pick(&["2", "3500m", "4", "6", "8"]),
        "memory": dice.pick(&["4Gi", "6G", "8Gi", "16Gi"]),
        "pods": dice.maybe(12, || dice.roll(1..=3)).unwrap_or(110).to_string(),
        "ephemeral-storage": dice.maybe(90, || dice.pick(&["10Gi", "20Gi"])),
        HUGE_PAGES: dice.maybe(70, || dice.pick(&["0", "128Mi", "256Mi"])),
        GPU: dice.maybe(70, || dice.pick(&["1", "2", "4"])),
    })
}

/// At most one core and 2 GiB.
fn amounts(dice: &Dice) -> Value {
    json!({
        "cpu": dice.pick(&["0", "250m", "250m", "0.5", "500m", "501m", "1"]),
        "memory": dice.maybe(85, || dice.pick(&["0", "256Mi", "512Mi", "1e9", "1Gi", "2Gi"])),
    })
}

fn container_resources(dice: &Dice) -> Value {
    let mut requests = amounts(dice);
    requests["ephemeral-storage"] = json!(dice.maybe(8, || dice.pick(&["5Gi", "10Gi"])));
    let mut limits = if dice.percent(15) { requests.take() } else { json!({}) };
    limits[HUGE_PAGES] = json!(dice.maybe(5, || dice.pick(&["64Mi", "128Mi"])));
    limits[GPU] = json!(dice.maybe(5, || dice.pick(&["0", "1", "2"])));
    json!({"requests": requests, "limits": limits})
}

fn port(dice: &Dice, number: u16) -> Value {
    json!({
        "containerPort": number,
        "hostPort": dice.maybe(85, || number),
        "protocol": dice.maybe(40, || dice.pick(&["TCP", "UDP", "SCTP"])),
        "hostIP": dice.maybe(50, || dice.pick(&["0.0.0.0", "127.0.0.1", "127.0.0.2", "::"])),
    })
}

/// Containers, init containers and sidecars, with what the pod as a whole adds.
pub fn spec(dice: &Dice, port_chance: u32) -> Value {
    // No two containers of a pod may have the same port.
    let mut numbers = dice.pick(&[[80, 443, 53, 8080], [443, 53, 80, 8080], [53, 80, 443, 8080]]).into_iter();
    let mut container = |name: &str, chance| {
        dice.maybe(chance, || {
            let ports = dice.maybe(port_chance, || numbers.next().map(|number| [port(dice, number)]));
            json!({"name": name, "image": "none", "resources": container_resources(dice), "ports": ports})
        })
    };
    let containers: Vec<Value> = [container("main", 100), container("second", 20)].into_iter().flatten().collect();
    let mut inits: Vec<Value> = ["a", "b", "c"].into_iter().filter_map(|name| container(name, 15)).collect();
    inits.iter_mut().for_each(|init| init["restartPolicy"] = json!(dice.maybe(50, || "Always")));
    json!({
        "resources": dice.maybe(15, || pod_level(dice, containers.len() + inits.len())),
        "containers": containers,
        "initContainers": inits,
        "runtimeClassName": dice.maybe(12, || SANDBOX),
        "hostNetwork": dice.percent(5),
    })
}

/// Never less than the containers ask for together, which the API server would refuse.
fn pod_level(dice: &Dice, containers: usize) -> Value {
    let (cpu, memory) = (containers.to_string(), format!("{}Gi", 2 * containers));
    match dice.roll(1..=5) {
        1 => json!({"requests": {"cpu": cpu}}),
        2 => json!({"requests": {"memory": memory}}),
        3 => json!({"requests": {"cpu": cpu, "memory": memory}}),
        4 => json!({"limits": {"cpu": cpu, "memory": memory}}),
        _ => json!({"limits": {"memory": memory, HUGE_PAGES: format!("{}Mi", 128 * containers)}}),
    }
}

/// The status of a pod whose containers have other sizes than its spec asks for.
pub fn resizing(dice: &Dice, spec: &Value) -> Value {
    let size = || if dice.percent(50) { amounts(dice) } else { json!({"cpu": "2", "memory": "3Gi"}) };
    let status = |container: &Value| {
        json!({
            "name": container["name"],
            "resources": dice.maybe(85, || json!({"requests": size()})),
            "allocatedResources": dice.maybe(70, size),
        })
    };
    let statuses = |field: &str| spec[field].as_array().into_iter().flatten().map(status).collect::<Value>();
    let pending = |reason| json!([{"type": "PodResizePending", "status": "True", "reason": reason}]);
    json!({
        "phase": "Running",
        "conditions": dice.maybe(60, || pending(dice.pick(&["Infeasible", "Deferred"]))),
        "containerStatuses": statuses("containers"),
        "initContainerStatuses": statuses("initContainers"),
    })
}
