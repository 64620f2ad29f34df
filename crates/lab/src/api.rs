//! A thin client for the API server: paths in, JSON out.

use anyhow::{Context, Result};
use http::{Method, Request, header};
use k8s_openapi::api::core::v1::{Node, Pod};
use kube::api::ListParams;
use kube::{Client, Config};
use serde_json::{Value, json};

/// One user's connection to the API server. It never retries.
#[derive(Clone)]
pub struct Api(Client);

/// A client that adds nothing to a request but its credentials.
pub(crate) fn plain_client(mut config: Config) -> Result<Client> {
    // This fails only when a provider is installed already.
    let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
    config.default_retry = false;
    config.disable_compression = true;
    Ok(Client::try_from(config)?)
}

/// The HTTP status of a failed [`Api`] call, if the server answered.
pub fn status_of(error: &anyhow::Error) -> Option<u16> {
    match error.downcast_ref() {
        Some(kube::Error::Api(status)) => Some(status.code),
        _ => None,
    }
}

impl Api {
    pub(crate) fn new(config: Config) -> Result<Self> {
        plain_client(config).map(Self)
    }

    /// The kube client underneath.
    pub fn client(&self) -> Client {
        self.0.clone()
    }

    /// Reads an object or a list.
    pub async fn get(&self, path: &str) -> Result<Value> {
        self.call(Method::GET, path, None).await
    }

    /// Creates an object in a collection.
    pub async fn post(&self, path: &str, object: Value) -> Result<Value> {
        self.call(Method::POST, path, Some(object)).await
    }

    /// Replaces an object.
    pub async fn put(&self, path: &str, object: Value) -> Result<Value> {
        self.call(Method::PUT, path, Some(object)).await
    }

    /// Applies a JSON merge patch.
    pub async fn patch(&self, path: &str, patch: Value) -> Result<Value> {
        self.call(Method::PATCH, path, Some(patch)).await
    }

    /// Deletes an object with no grace period. One that is gone already is no error.
    pub async fn delete(&self, path: &str) -> Result<()> {
        match self.call(Method::DELETE, path, Some(json!({"gracePeriodSeconds": 0}))).await {
            Err(error) if status_of(&error) != Some(404) => Err(error),
            _ => Ok(()),
        }
    }

    /// Every Node, fresh from the server.
    pub async fn nodes(&self) -> Result<Vec<Node>> {
        Ok(kube::Api::all(self.client()).list(&ListParams::default()).await?.items)
    }

    /// The pods that match a field selector, fresh from the server. An empty selector matches all.
    pub async fn pods(&self, fields: &str) -> Result<Vec<Pod>> {
        Ok(kube::Api::all(self.client()).list(&ListParams::default().fields(fields)).await?.items)
    }

    /// Sends any request.
    pub async fn call(&self, method: Method, path: &str, body: Option<Value>) -> Result<Value> {
        let kind = if method == Method::PATCH { "application/merge-patch+json" } else { "application/json" };
        let body = body.map(|body| body.to_string().into_bytes()).unwrap_or_default();
        let request = Request::builder().method(&method).uri(path).header(header::CONTENT_TYPE, kind).body(body)?;
        self.0.request(request).await.with_context(|| format!("{method} {path}"))
    }

    pub(crate) async fn is_ready(&self) -> bool {
        let Ok(request) = Request::get("/readyz").body(Vec::new()) else { return false };
        self.0.request_text(request).await.is_ok()
            && self.get("/api/v1/namespaces/default").await.is_ok()
            && self.get("/api/v1/namespaces/kube-system").await.is_ok()
    }
}
