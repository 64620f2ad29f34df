//! Whether Longhorn is installed. A list cannot tell that: a role that does not name Longhorn gets 403 either way.
//! Discovery can, and by default every role may use it.

use ebbtide_core::model::{Change, Kind, Text};
use http::StatusCode;
use serde_json::Value;

use crate::api::{Api, CALL_DEADLINE, Failure};
use crate::kinds::{LONGHORN_API as API, LONGHORN_GROUP as GROUP, resource};
use crate::limit::Lane;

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

/// Why Longhorn cannot be read, once the role has refused this.
pub(crate) fn needs(verb: &str, kind: Kind) -> Text {
    let all = Kind::STORAGE.map(|kind| resource(kind).1).join(", ");
    format!(
        "the role does not allow {verb} on {}.{GROUP} (it takes list and watch on {all}, backingimages)",
        resource(kind).1
    )
    .into()
}
