//! Watches Longhorn for as long as it is installed. A list cannot tell that: a role that does not name Longhorn gets 403
//! either way. Discovery can, and by default every role may use it.

use std::time::Duration;

use ebbtide_core::model::{Change, Kind};
use http::StatusCode;
use serde_json::Value;
use tokio::sync::mpsc;
use tokio::task::JoinSet;

use super::{API, GROUP};
use crate::api::{Api, CALL_DEADLINE, Failure};
use crate::backoff::Backoff;
use crate::limit::Lane;
use crate::watch::{Watches, resource};

const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// Removals wait for an answer, so a discovery that fails is tried sooner.
const LONGEST_RETRY: Duration = Duration::from_secs(8);
/// A server that is starting may not know its CRDs yet, so an uninstall must show this many times: for about 30 s.
const ABSENCES_DOUBTED: u32 = 5;

/// What the server serves of Longhorn.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Presence {
    Absent,
    /// Its API group is there, without the version or the kinds that we read.
    Unknown,
    Installed {
        has_images: bool,
    },
}

impl Presence {
    pub async fn discover(api: &Api) -> Result<Self, Failure> {
        let is_missing = async |path: String| match api.get(Lane::Free, &path, CALL_DEADLINE).await {
            Err(failure) if !failure.is(StatusCode::FORBIDDEN) && !failure.is(StatusCode::NOT_FOUND) => Err(failure),
            answer => Ok(answer.is_err_and(|failure| failure.is(StatusCode::NOT_FOUND))),
        };
        let served: Value = match api.get(Lane::Free, API, CALL_DEADLINE).await {
            Err(failure) if failure.is(StatusCode::NOT_FOUND) => {
                return Ok(if is_missing(format!("/apis/{GROUP}")).await? { Self::Absent } else { Self::Unknown });
            }
            Err(failure) if failure.is(StatusCode::FORBIDDEN) => {
                if is_missing(format!("{API}/replicas?limit=1")).await? {
                    return Ok(Self::Absent);
                }
                return Ok(Self::Installed { has_images: !is_missing(format!("{API}/backingimages?limit=1")).await? });
            }
            answer => serde_json::from_slice(&answer?)?,
        };
        let is_served =
            |kind| served["resources"].as_array().into_iter().flatten().any(|it| it["name"] == resource(kind).1);
        Ok(if Kind::STORAGE.into_iter().all(is_served) {
            Self::Installed { has_images: is_served(Kind::BaseImage) }
        } else if is_served(Kind::VolumeCopy) {
            Self::Unknown
        } else {
            Self::Absent
        })
    }

    /// What the engine is told of a kind that cannot be listed.
    pub fn instead_of(self, kind: Kind) -> Option<Change> {
        match self {
            Self::Absent => Some(Change::Unavailable),
            Self::Unknown => Some(Change::Denied(format!("the server does not serve it as {GROUP}/v1beta2").into())),
            Self::Installed { has_images } => (kind == Kind::BaseImage && !has_images).then_some(Change::Unavailable),
        }
    }
}

pub(crate) async fn follow<T: From<(Kind, Change)> + Send + 'static>(watches: Watches, changes: mpsc::Sender<T>) {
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
