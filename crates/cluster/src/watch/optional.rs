//! Follows a kind that may be installed, upgraded or removed at any time.

use std::time::Duration;

use ebbtide_core::model::{Change, Kind};
use tokio::sync::mpsc;

use super::Watches;
use crate::backoff::Backoff;
use crate::follow::Watch;
use crate::kinds::resource;

const PAUSE: Backoff = Backoff::new(Duration::from_secs(1), Duration::from_secs(120));
const RETRY: Backoff = Backoff::new(Duration::from_millis(250), Duration::from_secs(8));
/// A server that is starting may not know its CRDs yet, so a removal must show this many times: for about 30 s.
const ABSENCES_DOUBTED: u32 = 5;

pub(super) async fn follow<T: From<(Kind, Change)>>(watches: Watches, kind: Kind, changes: mpsc::Sender<T>) {
    let (name, mut pause, mut retry) = (resource(kind).1, PAUSE, RETRY);
    // `None` once the engine knows that the kind is not there.
    let mut doubts_left = Some(0u32);
    while !changes.is_closed() {
        let change = match watches.served(kind).await {
            Ok(Some(collection)) => {
                Watch::new(watches.api.clone(), watches.machine_ids.clone(), kind, collection, changes.clone())
                    .run()
                    .await;
                (doubts_left, pause) = (Some(ABSENCES_DOUBTED), PAUSE);
                Some(Change::Lost)
            }
            Ok(None) => {
                let is_news = doubts_left == Some(0);
                doubts_left = doubts_left.and_then(|left| left.checked_sub(1));
                // Without the kinds that are watched unasked, no pod can depend on them.
                if is_news && !kind.is_of_devices() && kind != Kind::PodGroup {
                    tracing::warn!(
                        "the server does not serve {name}; going on without them until their CRD is installed"
                    );
                }
                is_news.then_some(Change::Unavailable)
            }
            Err(failure) => {
                tracing::debug!(%failure, "cannot tell whether the server has {name}; trying again");
                retry.wait().await;
                continue;
            }
        };
        if let Some(change) = change {
            // A closed channel ends the loop at its next turn.
            let _ = changes.send((kind, change).into()).await;
        }
        pause.wait().await;
    }
}
