//! What rules over a pod's eviction: its controller, and its disruption budget.

use super::{DeploymentRef, Selector};

/// A ReplicaSet, ReplicationController, StatefulSet or Job.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Controller {
    /// `spec.replicas` of a ReplicaSet or a ReplicationController.
    pub replicas: Option<u32>,
    /// How many pods it wants now, whatever its kind.
    pub wanted: u32,
    /// The Deployment that controls a ReplicaSet.
    pub deployment: Option<DeploymentRef>,
    /// Its template has a `nodeName`, so its pods pass the scheduler by.
    pub names_a_node: bool,
    /// For a Job, unless its failure policy forgives an eviction.
    pub retries: Option<Retries>,
    /// The first ordinal of a StatefulSet that makes a pod only while all before it are Ready.
    pub ordered_from: Option<u32>,
}

/// How many evictions a Job can bear, each of which it counts as a failed pod.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Retries {
    /// What is left of `backoffLimit`.
    pub left: u32,
    /// `backoffLimitPerIndex`.
    pub per_index: Option<u32>,
}

/// A PodDisruptionBudget.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Budget {
    /// The pods of its namespace that it covers. A null selector is [`Selector::nothing`].
    pub selector: Selector,
    /// `status.disruptionsAllowed`, or zero while the API server does not go by that.
    pub disruptions_allowed: u32,
    /// A pod that is not Ready takes no disruption: its policy is `AlwaysAllow`, or it has enough healthy pods.
    pub lets_unready_go: bool,
    /// It has fewer healthy pods than it wants, so one more would allow no disruption.
    pub is_short: bool,
}
