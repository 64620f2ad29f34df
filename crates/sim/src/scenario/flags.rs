//! A scenario's settings, under the names of the flags.

use std::time::Duration;

use ebbtide_core::model::{Span, Text};
use ebbtide_core::settings::{ConditionRule, Expander, MinSaving, Settings, StorageMode, SurgeMode, TaintRule};
use serde::Deserialize;
use serde_json::{Value, json};

use super::values::Time;
use crate::world::{DEADLOCK, FAULTY_TAINT};

macro_rules! flags {
    ($settings:ident; $($flag:ident: $kind:ty => $($field:ident).+),* $(,)?) => {
        #[derive(Debug, Default, Deserialize)]
        #[serde(rename_all = "kebab-case", deny_unknown_fields)]
        pub struct Flags { $($flag: Option<$kind>),* }

        impl From<Flags> for Settings {
            fn from(flags: Flags) -> Self {
                let mut $settings = Self::default();
                $(if let Some(value) = flags.$flag { $settings.$($field).+ = value.into(); })*
                $settings
            }
        }

        impl Flags {
            /// Those that give these settings, without the ones that have their default.
            pub fn of($settings: &Settings) -> Vec<(String, Value)> {
                let (defaults, mut all) = (Settings::default(), Vec::new());
                $(if $settings.$($field).+ != defaults.$($field).+ {
                    all.push((stringify!($flag).replace('_', "-"), <$kind>::spell(&$settings.$($field).+)));
                })*
                all
            }
        }
    };
}

/// A flag's type, which can write the setting that it is read into.
trait Spell<Setting> {
    fn spell(setting: &Setting) -> Value;
}

macro_rules! spell {
    ($($kind:ty, $setting:ty: $spell:expr;)*) => {
        $(impl Spell<$setting> for $kind {
            fn spell(setting: &$setting) -> Value {
                let spell: fn(&$setting) -> _ = $spell;
                json!(spell(setting))
            }
        })*
    };
}

spell! {
    bool, bool: |it| *it;
    i32, i32: |it| *it;
    u32, u32: |it| *it;
    u8, f64: |it| *it as u8;
    std::num::NonZeroU32, u32: |it| *it;
    Time, Duration: |it| Time(*it);
    Interval, Duration: |it| Time(*it);
    Share, f64: |it| *it;
    Cap, Option<u32>: |it| it.unwrap_or(0);
    Expanders, Vec<Expander>: |all| Vec::from_iter(all.iter().filter_map(expander_name)).join(",");
    Saving, MinSaving: |it| it.to_string();
    Surge, SurgeMode: |it| SurgeMode::ALL.into_iter().find(|(_, mode)| mode == it).map(|(word, _)| word);
    Minutes, Duration: |it| it.as_secs() / 60;
    Seconds, Duration: |it| it.as_secs();
    TaintKey, Vec<TaintRule>: |_| FAULTY_TAINT;
    Symptom, Vec<ConditionRule>: |all| all.first().map(|it| format!("{DEADLOCK}=True:{}", Span(it.after)));
    Reliance, StorageMode: |it| if *it == StorageMode::Required { "true" } else { "auto" };
}

flags! { settings;
    scan_interval: Interval => scan_interval,
    write_status_configmap: bool => write_ledger,
    expendable_pods_priority_cutoff: i32 => expendable_cutoff,
    scale_down_utilization_threshold: Share => group_defaults.utilization_threshold,
    scale_down_gpu_utilization_threshold: Share => group_defaults.gpu_utilization_threshold,
    scale_down_unneeded_time: Time => group_defaults.unneeded_time,
    scale_down_unready_time: Time => group_defaults.unready_time,
    max_node_provision_time: Time => group_defaults.max_provision_time,
    ignore_daemonsets_utilization: bool => group_defaults.ignore_daemon_utilization,
    max_node_startup_time: Time => health.max_startup_time,
    max_total_unready_percentage: u8 => health.max_unready_percent,
    ok_total_unready_count: u32 => health.ok_unready_count,
    max_nodes_total: Cap => limits.max_nodes,
    expander: Expanders => grow.expanders,
    new_pod_scale_up_delay: Time => grow.new_pod_delay,
    enforce_node_group_min_size: bool => grow.enforce_minimum,
    force_delete_unregistered_nodes: bool => grow.replace_unjoined_at_minimum,
    initial_node_group_backoff_duration: Time => grow.first_backoff,
    max_node_group_backoff_duration: Time => grow.longest_backoff,
    node_group_backoff_reset_timeout: Time => grow.backoff_memory,
    balance_similar_node_groups: bool => grow.balance,
    scale_down_enabled: bool => shrink.enabled,
    scale_down_unready_enabled: bool => shrink.unready_enabled,
    scale_down_delay_after_add: Time => shrink.delay_after_add,
    scale_down_delay_after_delete: Time => shrink.delay_after_delete,
    scale_down_delay_after_failure: Time => shrink.delay_after_failure,
    scale_down_delay_type_local: bool => shrink.delays_are_local,
    unremovable_node_recheck_timeout: Time => shrink.recheck_timeout,
    max_scale_down_parallelism: std::num::NonZeroU32 => shrink.max_removals,
    max_drain_parallelism: std::num::NonZeroU32 => shrink.max_drains,
    max_bulk_soft_taint_count: u32 => shrink.max_soft_taints,
    cordon_node_before_terminating: bool => drain.cordon,
    node_delete_delay_after_taint: Time => drain.delay_after_taint,
    max_pod_eviction_time: Time => drain.max_eviction_time,
    daemonset_eviction_for_empty_nodes: bool => drain.evict_daemons_when_empty,
    daemonset_eviction_for_occupied_nodes: bool => drain.evict_daemons_when_occupied,
    longhorn: Reliance => shrink.storage,
    longhorn_rebuild_timeout: Time => drain.max_copy_move_time,
    consolidate: bool => moves.enabled,
    consolidate_min_saving: Saving => moves.min_saving,
    reap_unready: bool => reap.unready,
    reap_unknown: bool => reap.unknown,
    reap_after: Minutes => reap.after,
    reap_ghost: bool => reap.ghost,
    reap_flappy: bool => reap.flappy,
    flap_count: std::num::NonZeroU32 => reap.flap_count,
    reap_old: bool => reap.old,
    reap_old_threshold_minutes: Minutes => reap.old_age,
    reap_unjoined: bool => reap.unjoined,
    reap_unjoined_threshold_minutes: Minutes => reap.unjoined_age,
    reap_tainted: TaintKey => reap.taints,
    reap_condition: Symptom => reap.conditions,
    soft_reap: bool => reap.soft,
    asg_validation: bool => reap.wants_stable_group,
    max_kill_nodes: std::num::NonZeroU32 => reap.max_kills,
    reap_throttle: Seconds => reap.throttle,
    reap_old_throttle: Seconds => reap.old_throttle,
    drain_timeout: Seconds => reap.drain_timeout,
    reconsider_unreapable_after: Minutes => reap.reconsider_after,
    reap_protected_timeout: Time => reap.protected_patience,
    reap_force: bool => reap.force,
    reap_drifted: bool => reap.drifted,
    reap_interrupted: bool => reap.interrupted,
    interruption_queue: bool => reap.has_queue,
    provisioning_request_initial_backoff_time: Time => reservations.first_backoff,
    provisioning_request_max_backoff_time: Time => reservations.longest_backoff,
    surge: Surge => surge.mode,
    surge_timeout: Time => surge.timeout,
}

impl From<Time> for Duration {
    fn from(time: Time) -> Self {
        time.0
    }
}

/// Declares a flag's value: what it is read from, what it becomes, and the test in between.
macro_rules! value {
    ($name:ident($inner:ty) from $raw:ty as $spelling:literal, $convert:expr) => {
        #[derive(Debug, Deserialize)]
        #[serde(try_from = $spelling)]
        struct $name($inner);

        impl TryFrom<$raw> for $name {
            type Error = String;

            fn try_from(raw: $raw) -> Result<Self, String> {
                $convert(raw).map(Self)
            }
        }

        impl From<$name> for $inner {
            fn from(value: $name) -> Self {
                value.0
            }
        }
    };
}

value!(Interval(Duration) from Time as "Time", interval);
value!(Share(f64) from f64 as "f64", share);
value!(Cap(Option<u32>) from u32 as "u32", |cap| Ok((cap > 0).then_some(cap)));
value!(Expanders(Vec<Expander>) from String as "String", expanders);
value!(Saving(MinSaving) from String as "String", |text: String| text.parse());
value!(Surge(SurgeMode) from String as "String", |text: String| text.parse());
value!(Minutes(Duration) from std::num::NonZeroU32 as "std::num::NonZeroU32", minutes);
value!(Seconds(Duration) from u32 as "u32", |count: u32| Ok(Duration::from_secs(count.into())));
value!(TaintKey(Vec<TaintRule>) from Text as "Text", taint_key);
value!(Symptom(Vec<ConditionRule>) from String as "String", symptom);
value!(Reliance(StorageMode) from String as "String", reliance);

fn reliance(word: String) -> Result<StorageMode, String> {
    match word.as_str() {
        "auto" => Ok(StorageMode::IfPresent),
        "true" => Ok(StorageMode::Required),
        _ => Err(format!("{word:?} is not simulated: write auto or true, or leave `storage` out")),
    }
}

fn minutes(count: std::num::NonZeroU32) -> Result<Duration, String> {
    Ok(Duration::from_secs(60) * count.get())
}

fn taint_key(key: Text) -> Result<Vec<TaintRule>, String> {
    if key == FAULTY_TAINT {
        Ok(vec![TaintRule { key, value: None, effect: None }])
    } else {
        Err(format!("{key:?} is not a simulated taint: write {FAULTY_TAINT}"))
    }
}

fn symptom(rule: String) -> Result<Vec<ConditionRule>, String> {
    let after = rule.strip_prefix(&format!("{DEADLOCK}=True:"));
    let after =
        after.ok_or_else(|| format!("{rule:?} is not a simulated condition: write {DEADLOCK}=True:DURATION"))?;
    Ok(vec![ConditionRule { name: DEADLOCK.into(), status: "True".into(), after: Time::try_from(after.to_owned())?.0 }])
}

fn interval(time: Time) -> Result<Duration, String> {
    let in_range = (1..=600).contains(&time.0.as_secs());
    if in_range { Ok(time.0) } else { Err("the scan interval is out of range: write 1s to 10m".into()) }
}

fn share(share: f64) -> Result<f64, String> {
    if (0.0..=1.0).contains(&share) { Ok(share) } else { Err(format!("{share} is not a share: write 0 to 1")) }
}

fn expanders(list: String) -> Result<Vec<Expander>, String> {
    list.split(',').map(expander).collect()
}

fn expander(name: &str) -> Result<Expander, String> {
    let found = Expander::ALL.iter().find(|(known, _)| *known == name.trim()).map(|(_, expander)| *expander);
    found
        .ok_or_else(|| format!("{name:?} is not an expander: write one of {}", Expander::ALL.map(|it| it.0).join(", ")))
}

fn expander_name(expander: &Expander) -> Option<&'static str> {
    Expander::ALL.iter().find(|(_, known)| known == expander).map(|(name, _)| *name)
}
