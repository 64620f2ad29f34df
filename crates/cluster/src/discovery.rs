//! Whether the server has a kind that not every server has, and in which version.

use ebbtide_core::model::Kind;
use http::StatusCode;
use serde_json::Value;

use crate::api::{Api, CALL_DEADLINE, Failure};
use crate::kinds::{other_versions, resource};
use crate::limit::Lane;

/// The path of the newest version that serves the kind.
///
/// A role is checked before a path, so a list alone could not tell a kind that is hidden from one that is not there.
pub(crate) async fn served_at(api: &Api, kind: Kind) -> Result<Option<String>, Failure> {
    let (newest, name) = resource(kind);
    let Some((others, (group, _))) = other_versions(kind).zip(newest.rsplit_once('/')) else {
        return Ok(Some(newest.into()));
    };
    for path in [newest.to_owned()].into_iter().chain(others.iter().map(|version| format!("{group}/{version}"))) {
        let served: Value = match api.get(Lane::Free, &path, CALL_DEADLINE).await {
            Err(failure) if failure.is(StatusCode::NOT_FOUND) => continue,
            Err(failure) if failure.is(StatusCode::FORBIDDEN) => return Ok(Some(path)),
            answer => serde_json::from_slice(&answer?)?,
        };
        if served["resources"].as_array().into_iter().flatten().any(|it| it["name"] == name) {
            return Ok(Some(path));
        }
    }
    Ok(None)
}
