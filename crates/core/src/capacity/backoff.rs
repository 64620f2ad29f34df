//! The rest of a group that has failed to deliver.

use crate::model::{Backoff, Group, LaunchError, Text, Timestamp};
use crate::notice::Notice;
use crate::settings::GrowSettings;

/// Upstream's bound on a message in the status ConfigMap.
pub(super) const MAX_MESSAGE_BYTES: usize = 500;

/// A failure during the rest does not prolong it.
pub(super) fn begin(
    group: &mut Group,
    LaunchError { code, message }: &LaunchError,
    machines: u32,
    now: Timestamp,
    settings: &GrowSettings,
) -> Notice {
    let code = Text::from(&code[..code.floor_char_boundary(MAX_MESSAGE_BYTES)]);
    if group.active_backoff(now).is_some() {
        return Notice::MoreMachinesFailed { group: group.spec.id.clone(), code, machines };
    }
    let message = message[..message.floor_char_boundary(MAX_MESSAGE_BYTES)].to_owned();
    let backoff = Backoff::after(group.memory.backoff.as_ref(), now, settings.first_backoff, settings.longest_backoff);
    let pause = backoff.until.since(now);
    group.memory.backoff = Some(Backoff { code: code.clone(), message: message.clone(), ..backoff });
    Notice::GrowthFailed { group: group.spec.id.clone(), code, message, machines, pause }
}

pub(super) fn timeout(message: String) -> LaunchError {
    LaunchError { code: "timeout".into(), message }
}

pub(super) fn provider_error(message: String) -> LaunchError {
    LaunchError { code: "cloudProviderError".into(), message }
}
