//! One list of a kind, for a single look at the cluster.

use ebbtide_core::model::{Change, Kind};
use http::StatusCode;

use crate::decode::sift;
use crate::limit::Lane;
use crate::longhorn::Presence;
use crate::objects::ObjectError;
use crate::watch::Watches;

/// What a list gave.
pub enum Listed {
    /// Every object, as [`sift`] leaves it.
    Objects(Vec<Vec<u8>>),
    /// The kind is not served, or not wanted.
    Absent,
    /// The role does not allow it, and decisions can do without.
    Forbidden,
}

impl Watches {
    /// The server's latest state, asked for once.
    pub async fn list_once(&self, kind: Kind) -> Result<Listed, ObjectError> {
        let Some(collection) = self.served(kind).await? else { return Ok(Listed::Absent) };
        if kind.is_storage()
            && let Some(change) = Presence::discover(&self.api).await?.instead_of(kind)
        {
            return Ok(if change == Change::Unavailable { Listed::Absent } else { Listed::Forbidden });
        }
        match collection.collect(&self.api, Lane::Free, |json| Ok(sift(kind, json))).await {
            Err(failure) if !kind.is_essential() && failure.is(StatusCode::FORBIDDEN) => Ok(Listed::Forbidden),
            Err(failure) if !kind.is_essential() && failure.is(StatusCode::NOT_FOUND) => Ok(Listed::Absent),
            listed => Ok(Listed::Objects(listed?)),
        }
    }
}
