//! What the flags add up to.

use std::collections::BTreeMap;
use std::time::Duration;

use ebbtide_cluster::{Connection, LeaseTiming, Rate};
use ebbtide_core::model::{Kind, ObjectKey, Span};
use ebbtide_core::settings::Settings;
use ebbtide_providers::Setup;
use reqwest::Url;

use super::look::Look;

/// The flags' own defaults are filled in from their declarations, not by `Default`.
#[derive(Debug, Default)]
pub struct Options {
    pub settings: Settings,
    pub address: String,
    pub inspect_address: String,
    pub connection: Connection,
    pub rate: Rate,
    pub namespace: String,
    pub cloud_provider: String,
    pub cloud: Setup,
    pub status_map_name: String,
    pub watch_longhorn: bool,
    pub local_mode: bool,
    pub dry_run: bool,
    pub leader_elect: bool,
    pub lease_name: String,
    pub lease_timing: LeaseTiming,
    pub health_limits: HealthLimits,
    pub per_group_metrics: bool,
    pub record_duplicated_events: bool,
    pub pushgateway: Option<Url>,
    /// The key and the value.
    pub unjoined_tag: (String, String),
    pub look: Look,
    pub verbosity: i32,
    pub log_format: LogFormat,
    /// Flags that were given and change nothing here, each with the reason.
    pub without_effect: BTreeMap<&'static str, &'static str>,
    pub stray_words: Vec<String>,
    /// What is allowed, and probably not meant.
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct HealthLimits {
    pub inactivity: Duration,
    pub failing: Duration,
    pub startup: Duration,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LogFormat {
    #[default]
    Text,
    Json,
}

impl Options {
    /// The kinds that only features read which are turned off.
    pub fn unwanted_kinds(&self) -> Vec<Kind> {
        Kind::ALL.into_iter().filter(|kind| !self.settings.wants(*kind)).collect()
    }

    pub fn lease(&self) -> ObjectKey {
        ObjectKey::new(&self.namespace, &self.lease_name)
    }

    pub fn status_map(&self) -> ObjectKey {
        ObjectKey::new(&self.namespace, &self.status_map_name)
    }

    pub fn control_map(&self) -> ObjectKey {
        control_map_of(&self.status_map())
    }

    /// What tells this installation from others in the cluster: its Lease or, with no election, a ConfigMap of its own.
    pub fn installation(&self) -> ObjectKey {
        let has_own_map = self.status_map_name != "cluster-autoscaler-status";
        if !self.leader_elect && has_own_map { self.status_map() } else { self.lease() }
    }

    /// Whether the Nodes select the machines, and no flag selects groups.
    pub fn is_pass_on_aws(&self) -> bool {
        self.settings.mode.is_a_pass() && self.cloud_provider == "aws"
    }

    /// What no single value's type can tell.
    pub(super) fn check(&self) -> Result<(), String> {
        if self.settings.scan_interval.is_zero() {
            return Err("--scan-interval: it must be above zero, such as 10s".into());
        }
        if self.settings.mode.is_a_pass() {
            return Ok(());
        }
        for (flag, name) in [
            ("namespace", &self.namespace),
            ("leader-elect-resource-name", &self.lease_name),
            ("status-config-map-name", &self.status_map_name),
        ] {
            if !is_object_name(name) {
                return Err(format!(
                    "--{flag}: {name:?} is not a Kubernetes name: use lower-case letters, digits and dashes"
                ));
            }
        }
        if self.leader_elect { check_lease_timing(self.lease_timing) } else { Ok(()) }
    }
}

/// An installation's control ConfigMap is named after its status ConfigMap, so that one name finds both.
pub fn control_map_of(status_map: &ObjectKey) -> ObjectKey {
    ObjectKey::new(status_map.namespace.clone(), format!("{}-control", status_map.name))
}

fn is_object_name(name: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    name.starts_with(is_plain) && name.ends_with(is_plain) && name.chars().all(|c| is_plain(c) || c == '-' || c == '.')
}

/// The same conditions as client-go's.
fn check_lease_timing(LeaseTiming { duration, renew_deadline, retry_period }: LeaseTiming) -> Result<(), String> {
    let deadline = Span(renew_deadline);
    if duration <= renew_deadline {
        Err(format!("--leader-elect-lease-duration: it must be longer than --leader-elect-renew-deadline ({deadline})"))
    } else if retry_period.is_zero() || renew_deadline <= retry_period.mul_f64(1.2) {
        Err(format!(
            "--leader-elect-retry-period: it must be above zero, and under 5/6 of --leader-elect-renew-deadline ({deadline})"
        ))
    } else {
        Ok(())
    }
}
