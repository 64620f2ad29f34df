//! Everything that an operator can tune. The defaults are upstream Cluster Autoscaler's.

mod budget;
mod commitment;
mod devices;
mod drain;
mod mode;
mod moves;
mod reap;
mod reservations;
mod surge;

use std::ops::RangeInclusive;
use std::time::Duration;

pub use self::budget::*;
pub use self::commitment::*;
pub use self::devices::*;
pub use self::drain::*;
pub use self::mode::Mode;
pub(crate) use self::mode::{Adoption, Conduct, RemovalPolicy};
pub use self::moves::*;
pub use self::reap::*;
pub use self::reservations::*;
pub use self::surge::{SurgeMode, SurgeSettings};
use crate::model::{GroupOptions, Kind, PriceList, SchedulerConfig, Text, marks};

const fn minutes(count: u64) -> Duration {
    Duration::from_secs(count * 60)
}

/// The engine's settings.
#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    /// What the engine is there for.
    pub mode: Mode,
    /// How often the cloud is read and nodes are judged.
    pub scan_interval: Duration,
    /// How long a cloud write with no clear answer is watched before reads may say that it did not land.
    /// It must exceed the provider's call deadline plus the lag of its reads.
    pub settling_window: Duration,
    /// `--node-pools` is given.
    pub has_node_pools: bool,
    /// Whether the status ConfigMap, and so the ledger, is written.
    pub write_ledger: bool,
    /// A scan judges and searches every node, for a driver that has no scale-up to delay.
    pub plans_at_once: bool,
    /// Pods with a lower priority neither cause growth nor hold nodes.
    pub expendable_cutoff: i32,
    /// What holds for a group with no options of its own.
    pub group_defaults: GroupOptions,
    /// How nodes and the cluster are judged healthy.
    pub health: HealthSettings,
    /// Bounds on the whole cluster.
    pub limits: Limits,
    /// Adding nodes.
    pub grow: GrowSettings,
    /// Choosing nodes to remove.
    pub shrink: ShrinkSettings,
    /// Emptying a chosen node.
    pub drain: DrainSettings,
    /// Replacing nodes that are sick or old.
    pub reap: ReapSettings,
    /// Replacing nodes with cheaper ones.
    pub moves: MoveSettings,
    /// Starting successors first.
    pub surge: SurgeSettings,
    /// `--price-file`.
    pub prices: PriceList,
    /// What is paid for already. The earlier ones are used up first.
    pub commitments: Vec<Commitment>,
    /// How many nodes may be disrupted at once, and when. Each that covers a removal must allow it.
    pub budgets: Vec<NodeBudget>,
    /// Room for pods that do not exist yet.
    pub reservations: ReservationSettings,
    /// The devices of groups that have never had a node.
    pub devices: Vec<DeclaredDevices>,
    /// `--scheduler-config-file`.
    pub scheduler: SchedulerConfig,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            mode: Mode::Daemon,
            scan_interval: Duration::from_secs(10),
            settling_window: Duration::from_secs(20),
            has_node_pools: false,
            write_ledger: true,
            plans_at_once: false,
            expendable_cutoff: -10,
            group_defaults: GroupOptions {
                utilization_threshold: 0.5,
                gpu_utilization_threshold: 0.5,
                unneeded_time: minutes(10),
                unready_time: minutes(20),
                max_provision_time: minutes(15),
                ignore_daemon_utilization: false,
                all_or_nothing: false,
                max_startup_time: None,
            },
            health: HealthSettings::default(),
            limits: Limits::default(),
            grow: GrowSettings::default(),
            shrink: ShrinkSettings::default(),
            drain: DrainSettings::default(),
            reap: ReapSettings::default(),
            moves: MoveSettings::default(),
            surge: SurgeSettings::default(),
            prices: PriceList::new(),
            commitments: Vec::new(),
            budgets: Vec::new(),
            reservations: ReservationSettings::default(),
            devices: Vec::new(),
            scheduler: SchedulerConfig::default(),
        }
    }
}

/// A cloud write starts within this time of being written down, or not at all.
pub const START_GRACE: Duration = Duration::from_secs(5);

impl Settings {
    pub(crate) fn conduct(&self) -> Conduct {
        self.mode.conduct()
    }

    /// Whether advice is held against the autoscaler in charge, which one look at a cluster cannot do.
    pub(crate) fn compares(&self) -> bool {
        self.mode == Mode::Advisory && !self.plans_at_once
    }

    /// Whether a kind that only some feature reads is wanted. Any other is.
    pub fn wants(&self, kind: Kind) -> bool {
        let ReservationSettings { requests, sizes_buffers, holds_buffers, .. } = self.reservations;
        let scales = !self.mode.is_a_pass();
        match kind {
            Kind::Deployment => self.surge.is_on(),
            Kind::ProvisioningRequest => requests,
            Kind::CapacityBuffer => sizes_buffers || holds_buffers,
            Kind::PodTemplate | Kind::ResourceClaimTemplate => requests || sizes_buffers || holds_buffers,
            Kind::ResourceQuota => sizes_buffers,
            Kind::CapacityQuota => self.limits.has_quotas,
            Kind::PodGroup => scales,
            _ => scales || !kind.is_of_devices(),
        }
    }

    /// Whether any decision goes by prices.
    pub fn wants_prices(&self) -> bool {
        self.moves.enabled || self.has_node_pools || self.grow.expanders.contains(&Expander::Price)
    }

    /// The settling window of a call that a predecessor wrote down, and may still be about to start.
    pub(crate) fn inherited_window(&self) -> Duration {
        self.settling_window.saturating_add(START_GRACE)
    }

    /// How long the protected pods of a node that is reaped get to finish. A single pass cannot stay to wait.
    pub(crate) fn protected_patience(&self) -> Duration {
        if self.conduct().is_brief() { Duration::ZERO } else { self.reap.protected_patience }
    }
}

/// How nodes and the cluster are judged healthy.
#[derive(Clone, Debug, PartialEq)]
pub struct HealthSettings {
    /// `--max-node-startup-time`.
    pub max_startup_time: Duration,
    /// `--max-total-unready-percentage`.
    pub max_unready_percent: f64,
    /// `--ok-total-unready-count`.
    pub ok_unready_count: u32,
    /// `--startup-taint` and `--ignore-taint`.
    pub startup_taints: Vec<Text>,
    /// `--startup-taint-prefix`.
    pub startup_taint_prefixes: Vec<Text>,
    /// `--status-taint`.
    pub status_taints: Vec<Text>,
}

impl Default for HealthSettings {
    fn default() -> Self {
        Self {
            max_startup_time: minutes(15),
            max_unready_percent: 45.0,
            ok_unready_count: 3,
            startup_taints: Vec::new(),
            startup_taint_prefixes: Vec::new(),
            status_taints: Vec::new(),
        }
    }
}

impl HealthSettings {
    pub(crate) fn is_startup_taint(&self, key: &str) -> bool {
        let mut prefixes =
            marks::STARTUP_TAINT_PREFIXES.into_iter().chain(self.startup_taint_prefixes.iter().map(Text::as_str));
        prefixes.any(|prefix| key.starts_with(prefix)) || self.startup_taints.iter().any(|listed| listed == key)
    }

    pub(crate) fn is_status_taint(&self, key: &str) -> bool {
        key.starts_with(marks::STATUS_TAINT_PREFIX) || self.status_taints.iter().any(|listed| listed == key)
    }
}

/// Bounds on the whole cluster, unmanaged and arriving nodes included.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Limits {
    /// `--max-nodes-total`.
    pub max_nodes: Option<u32>,
    /// `--cores-total`.
    pub cpu_millis: RangeInclusive<i64>,
    /// `--memory-total`.
    pub memory_bytes: RangeInclusive<i64>,
    /// `--capacity-quotas-enabled`.
    pub has_quotas: bool,
}

impl Default for Limits {
    fn default() -> Self {
        Self { max_nodes: None, cpu_millis: 0..=320_000_000, memory_bytes: 0..=6_400_000 << 30, has_quotas: false }
    }
}

/// One link of `--expander`: a way to choose among groups that could take the pods.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expander {
    /// The least unused CPU and memory.
    LeastWaste,
    /// The most pods placed.
    MostPods,
    /// The fewest nodes.
    LeastNodes,
    /// The lowest price for the work done.
    Price,
    /// The highest rank in the priority ConfigMap.
    Priority,
    /// Any.
    Random,
}

impl Expander {
    /// Each, with its name in `--expander`.
    pub const ALL: [(&str, Self); 6] = [
        ("least-waste", Self::LeastWaste),
        ("most-pods", Self::MostPods),
        ("least-nodes", Self::LeastNodes),
        ("price", Self::Price),
        ("priority", Self::Priority),
        ("random", Self::Random),
    ];
}

/// Adding nodes.
#[derive(Clone, Debug, PartialEq)]
pub struct GrowSettings {
    /// `--expander`.
    pub expanders: Vec<Expander>,
    /// `--new-pod-scale-up-delay`.
    pub new_pod_delay: Duration,
    /// `--bypassed-scheduler-names`.
    pub bypassed_schedulers: Vec<Text>,
    /// `--enforce-node-group-min-size`.
    pub enforce_minimum: bool,
    /// `--force-ds`.
    pub force_daemon_sets: bool,
    /// `--force-delete-unregistered-nodes`.
    pub replace_unjoined_at_minimum: bool,
    /// `--initial-node-group-backoff-duration`.
    pub first_backoff: Duration,
    /// `--max-node-group-backoff-duration`.
    pub longest_backoff: Duration,
    /// `--node-group-backoff-reset-timeout`.
    pub backoff_memory: Duration,
    /// `--balance-similar-node-groups`.
    pub balance: bool,
    /// What makes groups similar.
    pub similarity: Similarity,
}

impl Default for GrowSettings {
    fn default() -> Self {
        Self {
            expanders: vec![Expander::LeastWaste],
            new_pod_delay: Duration::ZERO,
            bypassed_schedulers: Vec::new(),
            enforce_minimum: false,
            force_daemon_sets: false,
            replace_unjoined_at_minimum: false,
            first_backoff: minutes(5),
            longest_backoff: minutes(30),
            backoff_memory: minutes(180),
            balance: false,
            similarity: Similarity::default(),
        }
    }
}

/// What makes groups similar.
#[derive(Clone, Debug, PartialEq)]
pub struct Similarity {
    /// `--balancing-label`.
    pub only_labels: Vec<Text>,
    /// `--balancing-ignore-label`.
    pub ignored_labels: Vec<Text>,
    /// `--memory-difference-ratio`.
    pub memory_ratio: f64,
    /// `--max-allocatable-difference-ratio`.
    pub allocatable_ratio: f64,
    /// `--max-free-difference-ratio`.
    pub free_ratio: f64,
}

impl Default for Similarity {
    fn default() -> Self {
        Self {
            only_labels: Vec::new(),
            ignored_labels: Vec::new(),
            memory_ratio: 0.015,
            allocatable_ratio: 0.05,
            free_ratio: 0.05,
        }
    }
}

/// How far removals rely on a storage layer. A driver that is told to ignore it reports its kinds as unavailable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StorageMode {
    /// It guards removals if it can be read. Its own pods are judged like any others, unless it expects an autoscaler.
    IfPresent,
    /// Nothing is removed unless it can be read. Its own pods never keep a node from being chosen.
    Required,
}

/// Choosing nodes to remove.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ShrinkSettings {
    /// `--scale-down-enabled`.
    pub enabled: bool,
    /// `--scale-down-unready-enabled`.
    pub unready_enabled: bool,
    /// `--scale-down-delay-after-add`.
    pub delay_after_add: Duration,
    /// `--scale-down-delay-after-delete`.
    pub delay_after_delete: Duration,
    /// `--scale-down-delay-after-failure`.
    pub delay_after_failure: Duration,
    /// `--scale-down-delay-type-local`.
    pub delays_are_local: bool,
    /// `--ignore-mirror-pods-utilization`.
    pub ignore_mirror_utilization: bool,
    /// `--skip-nodes-with-system-pods`.
    pub system_pods_block: bool,
    /// `--blocking-system-pod-distruption-timeout`.
    pub system_pod_age: Duration,
    /// `--skip-nodes-with-local-storage`.
    pub local_storage_blocks: bool,
    /// `--skip-nodes-with-custom-controller-pods`.
    pub custom_controllers_block: bool,
    /// `--min-replica-count`.
    pub min_replicas: u32,
    /// `--unremovable-node-recheck-timeout`.
    pub recheck_timeout: Duration,
    /// `--max-scale-down-parallelism`.
    pub max_removals: u32,
    /// `--max-drain-parallelism`.
    pub max_drains: u32,
    /// `--max-bulk-soft-taint-count`.
    pub max_soft_taints: u32,
    /// `--longhorn`.
    pub storage: StorageMode,
}

impl Default for ShrinkSettings {
    fn default() -> Self {
        Self {
            enabled: true,
            unready_enabled: true,
            delay_after_add: minutes(10),
            delay_after_delete: Duration::ZERO,
            delay_after_failure: minutes(3),
            delays_are_local: false,
            ignore_mirror_utilization: false,
            system_pods_block: true,
            system_pod_age: minutes(60),
            local_storage_blocks: true,
            custom_controllers_block: true,
            min_replicas: 0,
            recheck_timeout: minutes(5),
            max_removals: 10,
            max_drains: 1,
            max_soft_taints: 10,
            storage: StorageMode::IfPresent,
        }
    }
}
