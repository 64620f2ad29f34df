//! Watches Longhorn for as long as it is installed. A list cannot tell that: a role that does not name Longhorn gets 403
//! either way. Discovery can, and by default every role may use it.

use std::time::Duration;

use ebbtide_core::model::{Change, Kind};
use http::StatusCode;
use serde_json::Value;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::sleep;

use super::API;
use crate::api::{Api, CALL_DEADLINE, Failure};
use crate::limit::Lane;
use crate::watch::{Watches, resource};

const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

pub(crate) async fn follow<T: From<(Kind, Change)> + Send + 'static>(watches: Watches, changes: mpsc::Sender<T>) {
    let tell = async |change: fn() -> Change| {
        for kind in Kind::STORAGE {
            // A closed channel ends the loop at its next turn.
            let _ = changes.send((kind, change()).into()).await;
        }
    };
    let (mut pause, mut is_absent) = (FIRST_PAUSE, false);
    while !changes.is_closed() {
        match is_installed(&watches.api).await {
            Ok(true) => {
                tracing::info!("Longhorn is installed");
                tell(|| Change::Lost).await;
                let mut tasks: JoinSet<()> =
                    Kind::STORAGE.into_iter().filter_map(|kind| watches.follow(kind, changes.clone())).collect();
                // A watch ends when its kind is no longer served.
                tasks.join_next().await;
                tasks.shutdown().await;
                tell(|| Change::Lost).await;
                (pause, is_absent) = (FIRST_PAUSE, false);
            }
            Ok(false) if !std::mem::replace(&mut is_absent, true) => tell(|| Change::Unavailable).await,
            Ok(false) => {}
            Err(failure) => {
                tracing::debug!(%failure, "cannot tell whether Longhorn is installed; trying again");
                // Removals wait for the first answer.
                pause = pause.min(if is_absent { LONGEST_PAUSE } else { FIRST_PAUSE * 4 });
            }
        }
        sleep(pause).await;
        pause = LONGEST_PAUSE.min(pause * 2);
    }
}

pub(crate) async fn is_installed(api: &Api) -> Result<bool, Failure> {
    let served: Value = match api.get(Lane::Free, API, CALL_DEADLINE).await {
        Err(failure) if failure.is(StatusCode::NOT_FOUND) => return Ok(false),
        Err(failure) if failure.is(StatusCode::FORBIDDEN) => {
            let listed = api.get(Lane::Free, &format!("{API}/replicas?limit=1"), CALL_DEADLINE).await;
            return Ok(!listed.is_err_and(|failure| failure.is(StatusCode::NOT_FOUND)));
        }
        answer => serde_json::from_slice(&answer?)?,
    };
    let is_served = |name: &str| served["resources"].as_array().into_iter().flatten().any(|it| it["name"] == name);
    Ok(Kind::STORAGE.into_iter().all(|kind| is_served(resource(kind).1)))
}
