//! The flags for room that is asked for ahead of pods, and for quotas.

use super::Options;
use super::declare::Slot::{Count, Custom, Switch, Time};
use super::declare::{Topic, honour, set};
use super::honoured::given;
use super::value::ValueType;

#[rustfmt::skip]
pub static TOPIC: Topic = Topic { title: "Requests, buffers and quotas", flags: &[
    honour("enable-provisioning-requests", "false", Switch(|o| &mut o.settings.reservations.requests),
        "Answer ProvisioningRequests, and buy for each whole or not at all"),
    honour("check-capacity-processor-instance", "", Custom(ValueType::String, processor),
        "Answer only the check-capacity requests whose parameter processorInstance is this"),
    honour("provisioning-request-initial-backoff-time", "1m", Time(|o| &mut o.settings.reservations.first_backoff),
        "The pause before a request or a gang that has failed is bought for again"),
    honour("provisioning-request-max-backoff-time", "10m", Time(|o| &mut o.settings.reservations.longest_backoff),
        "What that pause doubles up to"),
    honour("capacity-buffer-controller-enabled", "false", Switch(|o| &mut o.settings.reservations.sizes_buffers),
        "Work out the shape and size of each CapacityBuffer, and write its status"),
    honour("capacity-buffer-pod-injection-enabled", "false", Switch(|o| &mut o.settings.reservations.holds_buffers),
        "Keep room for each CapacityBuffer that is ready"),
    honour("capacity-quotas-enabled", "false", Switch(|o| &mut o.settings.limits.has_quotas),
        "Add no node that a CapacityQuota has no room for"),
    honour("enable-proactive-scaleup", "false", Switch(|o| &mut o.settings.reservations.is_proactive),
        "Buy for the pods that a controller wants and has yet to make"),
    honour("pod-injection-limit", "5000", Count(|o| &mut o.settings.reservations.proactive_limit),
        "The most such pods, with those that are pending"),
] };

fn processor(options: &mut Options, text: &str) -> Result<(), String> {
    set(&mut options.settings.reservations.processor_instance, Ok(given(text)))
}
