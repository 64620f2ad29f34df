//! What a scenario asks room for ahead of its pods, and what limits that room.

use std::collections::BTreeMap;

use ebbtide_core::model::Text;
use serde::{Deserialize, Serialize};

use super::{Cpu, Name, Scenario, Time, Workload, WorkloadKind};
use crate::world::headroom_rule;

/// The class of a ProvisioningRequest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum RequestClass {
    #[default]
    Atomic,
    CheckCapacity,
}

/// How a queue asks for a workload's room before it makes the pods.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields, default)]
pub(crate) struct Provisioning {
    pub class: RequestClass,
    /// From `Provisioned` until the pods are made.
    pub admit_time: Time,
    /// The parameter `ValidUntilSeconds`.
    pub valid_for: Option<Time>,
}

/// A CapacityQuota.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields, default)]
pub(crate) struct Quota {
    pub name: Name,
    pub selector: BTreeMap<Text, Text>,
    pub nodes: Option<u32>,
    pub cpu: Option<Cpu>,
}

impl Workload {
    /// For how many more of its pods room is kept.
    pub fn spare(&self) -> u32 {
        self.buffer.saturating_add(self.headroom)
    }

    pub fn reserves(&self) -> bool {
        self.request.is_some() || self.gang.is_some() || self.spare() > 0
    }

    /// The checker counts room node by node, which a spread rule would make untrue.
    pub(super) fn check_reservations(&self) -> Result<(), String> {
        if self.reserves() && (self.kind != WorkloadKind::Deployment || !self.spread.is_empty()) {
            Err("only a Deployment with no `spread` can have `request`, `gang`, `buffer` or `headroom`".into())
        } else if self.headroom > 0 && self.one_per_node {
            Err("headroom has no anti-affinity: remove `one-per-node`, or write `buffer`".into())
        } else if self.gang == Some(0) {
            Err("a gang needs some pods: write 1 or more".into())
        } else {
            Ok(())
        }
    }
}

impl Scenario {
    pub(crate) fn has_reservations(&self) -> bool {
        self.workloads.iter().any(Workload::reserves)
    }

    /// Sets the flags that serve what it has.
    pub(super) fn note_reservations(&mut self) {
        let (rules, workloads) = (&mut self.settings.reservations, || self.workloads.iter());
        rules.requests = workloads().any(|it| it.request.is_some());
        rules.sizes_buffers = workloads().any(|it| it.buffer > 0);
        rules.holds_buffers = rules.sizes_buffers;
        rules.headroom = workloads().filter(|it| it.headroom > 0).map(headroom_rule).collect();
        self.settings.limits.has_quotas = !self.quotas.is_empty();
    }
}
