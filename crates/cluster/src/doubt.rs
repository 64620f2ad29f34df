//! What one connection finds out that bears on every watch.

use std::sync::{Arc, Mutex};

use tokio::sync::watch;
use tokio::time::Instant;

use crate::link::Link;
use crate::lock;

/// Why a watch must not be relied on.
pub(crate) enum Doubt {
    /// Another connection fell silent. A load balancer or a NAT that forgets one has usually forgotten all.
    Silence,
    /// The server is at an earlier version than it has shown, as after etcd is restored from a backup.
    Restore,
}

#[derive(Clone, Copy, Default)]
struct Findings {
    silent_since: Option<Instant>,
    restore_seen_at: Option<Instant>,
}

pub(crate) struct Doubts {
    /// The one that the watches use.
    link: Arc<Link>,
    renewed_at: Mutex<Option<Instant>>,
    findings: watch::Sender<Findings>,
}

impl Doubts {
    pub fn new(link: Arc<Link>) -> Arc<Self> {
        Arc::new(Self { link, renewed_at: Mutex::default(), findings: watch::Sender::default() })
    }

    /// The idle connections are dropped first, or the watches would be opened again on dead ones.
    pub fn note_silence(self: &Arc<Self>, since: Instant) {
        let mut renewed_at = lock(&self.renewed_at);
        if *renewed_at < Some(since) {
            *renewed_at = Some(Instant::now());
            let doubts = self.clone();
            tokio::spawn(async move {
                doubts.link.renew().await;
                doubts.findings.send_modify(|findings| findings.silent_since = findings.silent_since.max(Some(since)));
            });
        }
    }

    pub fn note_restore(&self) {
        self.findings.send_modify(|findings| findings.restore_seen_at = Some(Instant::now()));
    }

    /// Returns once a watch is in doubt whose list began, and whose connection last showed life, at these times.
    pub async fn arise(&self, listed_at: Instant, heard_at: Instant) -> Doubt {
        let mut findings = self.findings.subscribe();
        loop {
            let Findings { silent_since, restore_seen_at } = *findings.borrow_and_update();
            if restore_seen_at > Some(listed_at) {
                return Doubt::Restore;
            } else if silent_since > Some(heard_at) {
                return Doubt::Silence;
            }
            // `self` holds the sender, so the channel stays open.
            let _ = findings.changed().await;
        }
    }
}
