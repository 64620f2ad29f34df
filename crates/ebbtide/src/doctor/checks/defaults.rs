//! What an older upstream does differently when no flag says otherwise. The table in docs/migration.md is made from this.

use crate::doctor::facts::{Facts, Known};
use crate::doctor::finding::{Code, Findings};

/// The minor versions of upstream that were compared. Ebbtide has the defaults of the newer.
pub const OLDEST: u32 = 30;
pub const NEWEST: u32 = 36;

pub struct Difference {
    pub behaviour: &'static str,
    pub old: &'static str,
    pub new: &'static str,
    /// The minor version that changed it, where that is known.
    pub since: Option<u32>,
    /// A flag that keeps the old, with its value.
    pub keep: Option<(&'static str, &'static str)>,
}

const fn row(behaviour: &'static str, old: &'static str, new: &'static str) -> Difference {
    Difference { behaviour, old, new, since: None, keep: None }
}

#[rustfmt::skip]
pub const DIFFERENCES: [Difference; 8] = [
    Difference { since: Some(33), keep: Some(("expander", "random")), ..row("Choice of group", "At random", "The least waste") },
    Difference { since: Some(34), keep: Some(("cordon-node-before-terminating", "false")),
        ..row("A leaving node", "Is only tainted", "Is cordoned too") },
    Difference { keep: Some(("blocking-system-pod-distruption-timeout", "87600h")),
        ..row("A `kube-system` pod with no disruption budget", "Always holds its node", "Holds it for the pod's first hour") },
    Difference { keep: Some(("new-pod-scale-up-delay", "10s")),
        ..row("A new pending pod", "Waits for the next scan", "Is planned for at once") },
    row("A node exactly at the utilisation threshold", "Stays", "May go"),
    row("Capacity that never comes", "Stays in the size for longer",
        "Is given back at the timeout, where the provider can do that safely"),
    row("`safe-to-evict=on-completion`", "Means nothing", "Holds the node until the pod ends"),
    row("Reasons 9 to 16 of `unremovable_nodes_count`", "Numbered 7 to 14", "As in 1.36"),
];

pub fn check(facts: &Facts, found: &mut Findings) -> Known<String> {
    let Some(release) = facts.release.as_ref().filter(|release| !release.is_ebbtide) else {
        return Ok("It runs Ebbtide already".into());
    };
    let minor = release.minor();
    let version = minor.map_or("this image, whose tag names no version".into(), |minor| format!("upstream 1.{minor}"));
    for Difference { behaviour, old, new, since, keep } in DIFFERENCES {
        let is_set = keep.is_some_and(|(flag, _)| release.flags.given.contains(flag));
        if is_set || minor.is_some_and(|minor| minor >= since.unwrap_or(NEWEST)) {
            continue;
        }
        let verb = if minor.is_some_and(|minor| since.is_some() || minor <= OLDEST) { "will" } else { "may" };
        let change = format!("{behaviour}: from \"{old}\" to \"{new}\"");
        match keep {
            Some((flag, value)) => found.about(
                change,
                Code::DefaultChanges,
                format_args!("A default {verb} change, coming from {version}"),
                format_args!("To keep the old, add --{flag}={value} as you change the image"),
            ),
            None => found.about(
                change,
                Code::BehaviourChanges,
                format_args!("These {verb} change, coming from {version}"),
                "No flag keeps them; see that nothing of yours relies on them",
            ),
        }
    }
    Ok(match minor {
        Some(minor) if minor > NEWEST => {
            format!("Ebbtide has those of 1.{NEWEST}, and was not compared with 1.{minor}")
        }
        _ => format!("No flag's default changes, coming from {version}"),
    })
}
