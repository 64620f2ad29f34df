//! A pod's effective requests, as `PodRequests` in Kubernetes 1.34's component-helpers computes them.

use std::borrow::Cow;

use ebbtide_core::model::{Resources, Text};

use super::amounts::Amounts;
use super::mirror;
use super::needs::PodSpec;
use super::pod::PodStatus;

mirror! {
    pub(super) struct Container {
        name: Text,
        resources: Requirements,
        restart_policy: Text,
        restart_policy_rules: Vec<RestartRule>,
        pub ports: Vec<Port>,
    }

    struct RestartRule {
        action: Text,
    }

    pub(super) struct Port {
        pub host_port: u16,
        pub container_port: u16,
        pub protocol: Text,
        #[serde(rename = "hostIP")]
        pub host_ip: Text,
    }

    pub(super) struct Requirements {
        requests: Amounts,
        limits: Amounts,
    }

    pub(super) struct ContainerStatus {
        name: Text,
        resources: Option<Requirements>,
        allocated_resources: Amounts,
    }
}

impl Container {
    /// Whether its exit may restart the whole pod.
    pub fn restarts_all(&self) -> bool {
        self.restart_policy_rules.iter().any(|rule| rule.action == "RestartAllContainers")
    }

    /// Whether this init container goes on running beside the others.
    pub fn is_sidecar(&self) -> bool {
        self.restart_policy == "Always"
    }

    /// While a resize is under way a container holds the larger of its old and new sizes.
    fn held(&self, status: &PodStatus) -> Cow<'_, Amounts> {
        let mut statuses = status.container_statuses.iter().chain(&status.init_container_statuses);
        let Some(ContainerStatus { resources: Some(actual), allocated_resources, .. }) =
            statuses.find(|status| status.name == self.name)
        else {
            return Cow::Borrowed(&self.resources.requests);
        };
        let mut held = actual.requests.clone();
        held.raise_to(allocated_resources);
        if status.condition("PodResizePending").is_none_or(|pending| pending.reason != "Infeasible") {
            held.raise_to(&self.resources.requests);
        }
        Cow::Owned(held)
    }
}

pub(super) fn effective(spec: &PodSpec, status: &PodStatus) -> Resources {
    let mut total = of_containers(spec, status);
    total.replace_with(&spec.resources.requests);
    total.add(&spec.overhead);
    let mut requests = total.rounded();
    requests.pods = 1;
    requests
}

fn of_containers(spec: &PodSpec, status: &PodStatus) -> Amounts {
    let (mut running, mut startup_peak) = (Amounts::default(), Amounts::default());
    for container in spec.init_containers.iter().flatten() {
        if container.is_sidecar() {
            running.add(&container.held(status));
        } else {
            let mut with_earlier_sidecars = running.clone();
            with_earlier_sidecars.add(&container.resources.requests);
            startup_peak.raise_to(&with_earlier_sidecars);
        }
    }
    for container in spec.containers.iter().flatten() {
        running.add(&container.held(status));
    }
    running.raise_to(&startup_peak);
    running
}

/// Turns limits into missing requests, as the API server does for a pod but not for a template.
pub(super) fn default_from_limits(spec: &mut PodSpec) {
    for container in spec.containers.iter_mut().chain(&mut spec.init_containers).flatten() {
        container.resources.requests.fill_from(&container.resources.limits);
    }
    // A pod-level limit stands in only for a resource that no container requests.
    let mut implied = of_containers(spec, &PodStatus::default());
    implied.fill_from(&spec.resources.limits);
    spec.resources.requests.fill_from(&implied);
}
