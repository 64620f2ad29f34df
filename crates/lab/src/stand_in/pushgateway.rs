//! A Pushgateway that only keeps what it is sent.

use std::sync::Arc;

use anyhow::Result;
use async_trait::async_trait;
use http::StatusCode;
use serde_json::Value;

use super::{Class, Gate, Rebuff, Request, Response, Service, json_response};

/// It closes when dropped.
pub struct Pushgateway(Gate);

struct Sink;

impl Pushgateway {
    /// Starts serving.
    pub async fn start() -> Result<Self> {
        Gate::open(Arc::new(Sink)).await.map(Self)
    }

    /// The flag that names it.
    pub fn flag(&self) -> String {
        format!("--prometheus-pushgateway={}", self.0.url())
    }

    /// Each push as its method, its path and its last sample.
    pub fn pushes(&self) -> Vec<String> {
        let line = |request: &Request| {
            let body = String::from_utf8_lossy(request.body());
            format!("{} {} {}", request.method(), request.uri(), body.lines().last().unwrap_or_default())
        };
        self.0.journal().iter().map(|call| line(&call.request)).collect()
    }
}

#[async_trait]
impl Service for Sink {
    fn classify(&self, _request: &Request) -> (Class, String) {
        (Class::Mark, "push".into())
    }

    async fn answer(&self, _request: &Request) -> Response {
        Response::default()
    }

    fn rebuff(&self, _request: &Request, _how: Rebuff) -> Response {
        json_response(StatusCode::BAD_REQUEST, &Value::Null)
    }
}
