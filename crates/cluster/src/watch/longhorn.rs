//! Watches Longhorn for as long as it is installed.

use std::time::Duration;

use ebbtide_core::model::{Change, Kind};
use tokio::sync::mpsc;
use tokio::task::JoinSet;

use super::Watches;
use crate::backoff::Backoff;
use crate::longhorn::Presence;

const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// Removals wait for an answer, so a discovery that fails is tried sooner.
const LONGEST_RETRY: Duration = Duration::from_secs(8);
/// A server that is starting may not know its CRDs yet, so an uninstall must show this many times: for about 30 s.
const ABSENCES_DOUBTED: u32 = 5;

pub(super) async fn follow<T: From<(Kind, Change)> + Send + 'static>(watches: Watches, changes: mpsc::Sender<T>) {
    let kinds = || Kind::ALL.into_iter().filter(|kind| kind.is_storage());
    let tell = async |presence: Presence| {
        for kind in kinds() {
            // A closed channel ends the loop at its next turn.
            let _ = changes.send((kind, presence.instead_of(kind).unwrap_or(Change::Lost)).into()).await;
        }
    };
    let (mut pause, mut retry) = (Backoff::new(FIRST_PAUSE, LONGEST_PAUSE), Backoff::new(FIRST_PAUSE, LONGEST_RETRY));
    let (mut told, mut absences) = (None, 0);
    while !changes.is_closed() {
        let presence = match Presence::discover(&watches.api).await {
            Ok(presence) => presence,
            Err(failure) => {
                tracing::debug!(%failure, "cannot tell whether Longhorn is installed; trying again");
                retry.wait().await;
                continue;
            }
        };
        retry.reset();
        absences = if presence == Presence::Absent { ABSENCES_DOUBTED.min(absences) + 1 } else { 0 };
        let is_doubted = told.is_some() && (1..=ABSENCES_DOUBTED).contains(&absences);
        if !is_doubted && told.replace(presence) != Some(presence) {
            tell(presence).await;
            pause.reset();
        }
        if matches!(presence, Presence::Installed { .. }) {
            tracing::info!("Longhorn is installed");
            let served = kinds().filter(|kind| presence.instead_of(*kind).is_none());
            let mut tasks: JoinSet<()> = served.filter_map(|kind| watches.follow(kind, changes.clone())).collect();
            // A watch ends when its kind is no longer served.
            tasks.join_next().await;
            tasks.shutdown().await;
            tell(presence).await;
            pause.reset();
        }
        pause.wait().await;
    }
}
