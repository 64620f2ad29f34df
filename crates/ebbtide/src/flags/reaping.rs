//! The reaper's flags, which `run` and `reap node` share. All but `--reap-condition`, `--reap-protected-timeout`,
//! `--reap-force` and `--reap-evict-local-storage` are governor's.

use std::time::Duration;

use ebbtide_core::model::TaintEffect;
use ebbtide_core::settings::{ConditionRule, TaintRule};
use reqwest::Url;

use super::Options;
use super::declare::Slot::{Custom, Minutes, Seconds, Switch, Time, Word};
use super::declare::{Topic, honour, set};
use super::value::{self, ValueType};

const MINUTE: Duration = Duration::from_secs(60);
const WEEK: Duration = Duration::from_secs(7 * 24 * 3600);

#[rustfmt::skip]
pub static TOPICS: [Topic; 2] = [
    Topic { title: "What is reaped", flags: &[
        honour("reap-unready", "false", Switch(|o| &mut o.settings.reap.unready),
            "Replace a node whose Ready condition stays False"),
        honour("reap-unknown", "false", Switch(|o| &mut o.settings.reap.unknown),
            "Replace a node whose Ready condition stays Unknown"),
        honour("reap-after", "10", Minutes(|o| &mut o.settings.reap.after),
            "Minutes for which it must have stayed so. At least 1"),
        honour("reap-ghost", "false", Switch(|o| &mut o.settings.reap.ghost),
            "Delete a Node that is not Ready and whose machine is proven gone"),
        honour("reap-flappy", "false", Switch(|o| &mut o.settings.reap.flappy),
            "Replace a node that keeps losing and regaining readiness"),
        honour("flap-count", "5", Custom(ValueType::Int, |o, text| set(&mut o.settings.reap.flap_count, value::tally(text))),
            "How often it must have become Ready"),
        honour("reap-old", "false", Switch(|o| &mut o.settings.reap.old),
            "Replace a node for its age"),
        honour("reap-old-threshold-minutes", "43200", Minutes(|o| &mut o.settings.reap.old_age),
            "That age. At least 1"),
        honour("reap-unjoined", "false", Switch(|o| &mut o.settings.reap.unjoined),
            "Replace a running machine that has no Node"),
        honour("reap-unjoined-threshold-minutes", "15", Minutes(|o| &mut o.settings.reap.unjoined_age),
            "How long after its launch. At least 10"),
        honour("reap-unjoined-tag-key", "", Word(|o| &mut o.unjoined_tag.0),
            "In reap node on AWS, the key of the EC2 tag that such a machine must have"),
        honour("reap-unjoined-tag-value", "", Word(|o| &mut o.unjoined_tag.1),
            "That tag's value"),
        honour("reap-tainted", "", Custom(ValueType::List, taints),
            "Replace a node with this taint: KEY, KEY=VALUE, KEY=VALUE:EFFECT, or KEY:EFFECT for one with no value"),
        honour("reap-condition", "", Custom(ValueType::List, conditions),
            "Replace a node that has had a condition for a time, as TYPE=STATUS:DURATION"),
    ] },
    Topic { title: "How it is reaped", flags: &[
        honour("soft-reap", "true", Switch(|o| &mut o.settings.reap.soft),
            "Spare an unready or unknown node while a pod on it is Ready"),
        honour("asg-validation", "true", Switch(|o| &mut o.settings.reap.wants_stable_group),
            "Spare a group that is waiting for machines, and rotate no old node while another is not Ready"),
        honour("max-kill-nodes", "1", Custom(ValueType::Int, |o, text| set(&mut o.settings.reap.max_kills, value::tally(text))),
            "Most reaps at one time; in reap node, in the whole pass"),
        honour("reap-throttle", "300", Seconds(|o| &mut o.settings.reap.throttle),
            "Seconds from one reap to the next, unless the first was for age"),
        honour("reap-old-throttle", "1800", Seconds(|o| &mut o.settings.reap.old_throttle),
            "Seconds from a reap for age to the next"),
        honour("drain-timeout", "600", Seconds(|o| &mut o.settings.reap.drain_timeout),
            "Seconds that a reap's drain may take before the node is restored"),
        honour("reconsider-unreapable-after", "45", Minutes(|o| &mut o.settings.reap.reconsider_after),
            "Minutes for which a node is left alone after its reap has failed"),
        honour("reap-protected-timeout", "1h", Time(|o| &mut o.settings.reap.protected_patience),
            "In run, how long protected and bare pods get to finish on a node that is being replaced"),
        honour("reap-force", "false", Switch(|o| &mut o.settings.reap.force),
            "Evict those pods when their time is up, and do not restore the node"),
        honour("reap-evict-local-storage", "false", Switch(|o| &mut o.settings.reap.evicts_local_storage),
            "In run, let a reap evict pods with an emptyDir or a hostPath, which still hold their nodes in scale-down"),
        honour("prometheus-pushgateway", "", Custom(ValueType::String, |o, text| set(&mut o.pushgateway, pushgateway(text))),
            "URL of a Pushgateway that gets governor_node_reaper_result for each reap and failed drain"),
    ] },
];

fn entries(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').map(str::trim).filter(|entry| !entry.is_empty())
}

fn taints(options: &mut Options, list: &str) -> Result<(), String> {
    for entry in entries(list) {
        match taint(entry)? {
            Some(rule) => options.settings.reap.taints.push(rule),
            None => options.warnings.push(format!(
                "--reap-tainted: {entry:?} can match no taint: give a key and, if any effect, NoSchedule, \
                 PreferNoSchedule or NoExecute"
            )),
        }
    }
    Ok(())
}

/// `None` for an entry that governor accepts and that no taint could match.
fn taint(entry: &str) -> Result<Option<TaintRule>, String> {
    let (pair, effect) = entry.split_once(':').unwrap_or((entry, ""));
    let (key, value) = pair.split_once('=').map_or((pair, None), |(key, value)| (key, Some(value)));
    let has_two_values = value.is_some_and(|value| value.contains('='));
    if effect.contains(':') || (has_two_values && !effect.is_empty()) {
        return Err(format!("{entry:?} is not a taint: write KEY, KEY=VALUE, KEY:EFFECT or KEY=VALUE:EFFECT"));
    }
    let effect = match effect {
        "" => None,
        "NoSchedule" => Some(TaintEffect::NoSchedule),
        "PreferNoSchedule" => Some(TaintEffect::PreferNoSchedule),
        "NoExecute" => Some(TaintEffect::NoExecute),
        _ => return Ok(None),
    };
    let value = value.or(effect.map(|_| "")).map(Into::into);
    Ok((!key.is_empty() && !has_two_values).then(|| TaintRule { key: key.into(), value, effect }))
}

fn conditions(options: &mut Options, list: &str) -> Result<(), String> {
    for entry in entries(list) {
        let parts = entry.split_once('=').and_then(|(name, rest)| Some((name, rest.split_once(':')?)));
        let Some((name, (status, after))) = parts.filter(|(name, _)| !name.is_empty()) else {
            return Err(format!(
                "{entry:?} is not a rule: write TYPE=STATUS:DURATION, such as KernelDeadlock=True:10m"
            ));
        };
        let Some(status) = ["True", "False", "Unknown"].into_iter().find(|known| known.eq_ignore_ascii_case(status))
        else {
            return Err(format!("{status:?} is not a status: write True, False or Unknown"));
        };
        if name == "Ready" {
            return Err("Ready has classes of its own: use --reap-unready or --reap-unknown, with --reap-after".into());
        }
        let rule = ConditionRule { name: name.into(), status: status.into(), after: value::duration(after)? };
        options.settings.reap.conditions.push(rule);
    }
    Ok(())
}

/// As in Prometheus's client, a bare host means HTTP. The text may hold a password, so no error quotes it.
fn pushgateway(text: &str) -> Result<Option<Url>, String> {
    if text.is_empty() {
        return Ok(None);
    }
    let url = if text.contains("://") { Url::parse(text) } else { Url::parse(&format!("http://{text}")) };
    let url = url.ok().filter(|url| ["http", "https"].contains(&url.scheme()));
    url.map(Some).ok_or_else(|| "it is not an HTTP URL: write one such as http://pushgateway:9091".into())
}

/// As in governor, a bound holds only while its class is on.
pub fn check(options: &mut Options) -> Result<(), String> {
    let reap = &options.settings.reap;
    for (flag, is_too_low, least) in [
        ("max-kill-nodes", reap.max_kills == 0, 1),
        ("reap-after", reap.after < MINUTE, 1),
        ("drain-timeout", reap.drain_timeout.is_zero(), 1),
        ("flap-count", reap.flappy && reap.flap_count == 0, 1),
        ("reap-old-threshold-minutes", reap.old && reap.old_age < MINUTE, 1),
        ("reap-unjoined-threshold-minutes", reap.unjoined && reap.unjoined_age < 10 * MINUTE, 10),
    ] {
        if is_too_low {
            return Err(format!("--{flag}: it must be at least {least}"));
        }
    }
    if reap.old && reap.old_age < WEEK {
        options.warnings.push("--reap-old-threshold-minutes replaces nodes that are less than a week old".into());
    }
    let (key, value) = &options.unjoined_tag;
    let selects_by_tag = options.is_pass_on_aws();
    for (flag, text) in [("reap-unjoined-tag-key", key), ("reap-unjoined-tag-value", value)] {
        if selects_by_tag && reap.unjoined && text.is_empty() {
            return Err(format!("--{flag}: --reap-unjoined needs it, to tell this cluster's machines from others"));
        }
        if !selects_by_tag && !text.is_empty() {
            options.without_effect.insert(flag, "The listings of the selected groups say which machines are ours");
        }
    }
    Ok(())
}
