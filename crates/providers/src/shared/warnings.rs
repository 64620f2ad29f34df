//! Warnings that would otherwise be repeated at every scan.

use std::collections::BTreeSet;
use std::sync::Mutex;

use crate::lock;

/// The topics that have been warned of.
#[derive(Debug, Default)]
pub struct Warnings(Mutex<BTreeSet<String>>);

impl Warnings {
    /// Logs the message unless its topic has been warned of. A topic must hold nothing that varies, such as a request id.
    pub fn once(&self, topic: &str, message: &str) {
        if lock(&self.0).insert(topic.to_owned()) {
            tracing::warn!("{message}");
        }
    }
}
