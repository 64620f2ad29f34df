//! Room for pods that do not exist yet.

use std::time::Duration;

use super::{Window, minutes};
use crate::model::{Needs, Shared, Text};

/// Which kinds of reservation are served.
#[derive(Clone, Debug, PartialEq)]
pub struct ReservationSettings {
    /// `--enable-provisioning-requests`.
    pub requests: bool,
    /// `--check-capacity-processor-instance`.
    pub processor_instance: Option<Text>,
    /// `--provisioning-request-initial-backoff-time`.
    pub first_backoff: Duration,
    /// `--provisioning-request-max-backoff-time`.
    pub longest_backoff: Duration,
    /// `--capacity-buffer-controller-enabled`.
    pub sizes_buffers: bool,
    /// `--capacity-buffer-pod-injection-enabled`.
    pub holds_buffers: bool,
    /// `--enable-proactive-scaleup`.
    pub is_proactive: bool,
    /// `--pod-injection-limit`.
    pub proactive_limit: u32,
    /// `headroom` in `--config`.
    pub headroom: Vec<HeadroomRule>,
}

impl Default for ReservationSettings {
    fn default() -> Self {
        Self {
            requests: false,
            processor_instance: None,
            first_backoff: minutes(1),
            longest_backoff: minutes(10),
            sizes_buffers: false,
            holds_buffers: false,
            is_proactive: false,
            proactive_limit: 5000,
            headroom: Vec::new(),
        }
    }
}

/// The most pods that one reservation may stand for.
pub const MAX_RESERVED_PODS: u32 = 20_000;

/// Spare room that is kept for pods of one shape.
#[derive(Clone, Debug, PartialEq)]
pub struct HeadroomRule {
    /// Its name in messages.
    pub name: Text,
    /// What one such pod asks for.
    pub needs: Shared<Needs>,
    /// For how many pods, at least.
    pub replicas: u32,
    /// For how many more than that, if this percentage of what pods request on such nodes comes to more.
    pub percent: u32,
    /// When. With none, always.
    pub windows: Vec<Window>,
}
