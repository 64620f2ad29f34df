//! Whole objects as JSON, for kinds that another crate knows the meaning of.

use ebbtide_core::model::Kind;
use http::Method;
use serde_json::{Value, json};

use crate::api::{Api, CALL_DEADLINE, Failure, escape};
use crate::discovery::served_at;
use crate::kinds::resource;
use crate::limit::Lane;
use crate::list::Collection;

/// Why a call about such an object failed.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct ObjectError {
    /// The HTTP status, if the server answered.
    pub status: Option<u16>,
    message: String,
}

impl From<Failure> for ObjectError {
    fn from(failure: Failure) -> Self {
        Self { status: failure.code(), message: failure.to_string() }
    }
}

/// The path of a kind's objects in one namespace or in all. `api_version` is as an object gives it.
pub fn collection_path(api_version: &str, namespace: Option<&str>, plural: &str) -> String {
    let scope = namespace.into_iter().flat_map(|namespace| ["namespaces", namespace]);
    let segments = api_version.splitn(2, '/').chain(scope).chain([plural]);
    let root = if api_version.contains('/') { "/apis" } else { "/api" };
    segments.fold(root.into(), |path, segment| format!("{path}/{}", escape(segment)))
}

/// Reads and writes by path. Every read is of the server's latest state.
#[derive(Clone)]
pub struct Objects {
    api: Api,
    lane: Lane,
}

impl Objects {
    /// Calls that wait for their turn at the rate limit.
    pub fn new(api: Api) -> Self {
        Self { api, lane: Lane::Normal }
    }

    /// Calls that go by the higher limit of a removal's own.
    pub fn urgent(&self) -> Self {
        Self { lane: Lane::Urgent, ..self.clone() }
    }

    /// Whatever a path answers.
    pub async fn get(&self, path: &str) -> Result<Value, ObjectError> {
        parse(&self.api.get(self.lane, path, CALL_DEADLINE).await?)
    }

    /// The path of a kind's objects, unless the server does not have the kind.
    pub async fn path_of(&self, kind: Kind) -> Result<Option<String>, ObjectError> {
        Ok(served_at(&self.api, kind).await?.map(|group| format!("{group}/{}", resource(kind).1)))
    }

    /// `None` is an object that the server says does not exist.
    pub async fn find(&self, collection: &str, name: &str) -> Result<Option<Value>, ObjectError> {
        self.api.find(self.lane, &member(collection, name)).await?.map(|bytes| parse(&bytes)).transpose()
    }

    /// The objects that pass a label selector, each made into a `T` as its page arrives.
    pub async fn list<T>(
        &self,
        collection: &str,
        labels: &str,
        shrink: impl Fn(Value) -> T,
    ) -> Result<Vec<T>, ObjectError> {
        let path = format!("{collection}?labelSelector={}", escape(labels));
        let collection = Collection { path, fields: String::new() };
        Ok(collection.collect(&self.api, self.lane, |item| Ok(Some(shrink(serde_json::from_slice(item)?)))).await?)
    }

    /// Creates an object, unless its name is taken.
    pub async fn create(&self, collection: &str, object: &Value) -> Result<Value, ObjectError> {
        parse(&self.api.write(self.lane, Method::POST, collection, object).await?)
    }

    /// Replaces an object, unless it has changed since the `resourceVersion` that it carries.
    pub async fn replace(&self, collection: &str, name: &str, object: &Value) -> Result<Value, ObjectError> {
        parse(&self.api.write(self.lane, Method::PUT, &member(collection, name), object).await?)
    }

    /// Deletes an object, unless the name has passed to another UID.
    pub async fn delete(&self, collection: &str, name: &str, uid: &str) -> Result<(), ObjectError> {
        let options = json!({"preconditions": {"uid": uid}});
        self.api.write(self.lane, Method::DELETE, &member(collection, name), &options).await?;
        Ok(())
    }
}

fn member(collection: &str, name: &str) -> String {
    format!("{collection}/{}", escape(name))
}

fn parse(bytes: &[u8]) -> Result<Value, ObjectError> {
    Ok(serde_json::from_slice(bytes).map_err(Failure::from)?)
}
