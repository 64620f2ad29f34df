//! What the role lacks, with what that costs.

use ebbtide_core::settings::StorageMode;

use crate::doctor::facts::{Crd, Facts, Gap, Known};
use crate::doctor::finding::{Code, Findings};
use crate::doctor::needs::CRDS;

pub fn check(facts: &Facts, found: &mut Findings) -> Known<String> {
    let access = facts.access.as_ref().map_err(Gap::clone)?;
    let holder = &access.holder;
    for (need, denied) in access.needs.iter().filter(|(_, denied)| !denied.is_empty()) {
        let (code, fix) = match need.is_essential {
            true => (Code::PermissionNeeded, format!("Grant that to {holder}")),
            false => (Code::PermissionOptional, format!("Grant that to {holder}, unless the cost is acceptable")),
        };
        found.about(need.rule(denied), code, format_args!("A permission is missing. {}", need.cost), fix);
    }
    if access.lacks_longhorn && facts.options.settings.shrink.storage == StorageMode::Required {
        let text = "Longhorn is not installed, and with --longhorn=true no node is removed without it";
        found.add(Code::LonghornAbsent, text, "Remove the flag, or install Longhorn");
    }
    for (kind, flags) in CRDS {
        match (access.crds.iter().find(|(it, _)| *it == kind), facts.options.settings.wants(kind)) {
            (Some((_, Crd::Absent)), true) => {
                found.add(
                    Code::CrdAbsent,
                    format_args!("The cluster has no CRD for {kind:?}"),
                    format_args!("Install it, or remove {flags}"),
                );
            }
            (Some((_, Crd::InUse)), false) => {
                let text = format!("The cluster has a {kind:?}, and these flags pass it over");
                found.add(Code::CrdUnread, text, format_args!("Set {flags}, unless another controller serves it"));
            }
            _ => {}
        }
    }
    let count: usize = access.needs.iter().map(|(need, _)| need.verbs.len()).sum();
    Ok(format!("All {count} that these flags use are granted to {holder}"))
}
