//! What the autoscaler talks to: it names each call, passes it to the API server, and notes whom each decrement was for.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use anyhow::Result;
use async_trait::async_trait;
use http::header::{ACCEPT, CONTENT_TYPE};
use http::{Method, StatusCode};
use serde_json::Value;

use super::route::{Route, refusal, status};
use super::world::World;
use super::{Controller, Platform};
use crate::lock;
use crate::stand_in::{Class, Rebuff, Request, Response, Service};

pub struct Front<P> {
    world: Arc<World<P>>,
    server: kube::Client,
    controller: Controller,
    /// The `spec.replicas` of each object that was read by name, by its `resourceVersion`.
    sizes: Mutex<HashMap<String, i64>>,
}

fn size_and_version(body: &[u8]) -> Option<(i64, String)> {
    let object: Value = serde_json::from_slice(body).ok()?;
    Some((object["spec"]["replicas"].as_i64().unwrap_or(0), object["metadata"]["resourceVersion"].as_str()?.into()))
}

impl<P: Platform> Front<P> {
    pub fn new(world: Arc<World<P>>, server: kube::Client, controller: Controller) -> Self {
        Self { world, server, controller, sizes: Mutex::default() }
    }

    fn class_of_update(&self, request: &Request) -> Class {
        let sizes =
            size_and_version(request.body()).and_then(|(new, read)| Some((*lock(&self.sizes).get(&read)?, new)));
        match sizes {
            Some((old, new)) if new < old => Class::Destroy,
            Some((old, new)) if new > old => Class::Resize,
            _ => Class::Mark,
        }
    }

    async fn forward(&self, request: &Request) -> Result<Response> {
        let path = request.uri().path_and_query().map_or("/", |path| path.as_str());
        let head = http::Request::builder().method(request.method()).uri(path);
        let head = head.header(ACCEPT, "application/json").header(CONTENT_TYPE, "application/json");
        let (head, body) = self.server.send(head.body(request.body().to_vec().into())?).await?.into_parts();
        Ok(http::Response::builder().status(head.status).body(body.collect_bytes().await?)?)
    }

    async fn serve(&self, request: &Request) -> Result<Response> {
        if request.method() == Method::GET {
            let response = self.forward(request).await?;
            if !Route::of(request).name.is_empty() {
                lock(&self.sizes).extend(size_and_version(response.body()).map(|(size, version)| (version, size)));
            }
            return Ok(response);
        }
        let (is_decremented, has_stand_ins) =
            (self.classify(request).0 == Class::Destroy, self.controller == Controller::StandIn);
        // Waiting for the world would make a write slow, and so apt to conflict with those of real controllers.
        if !is_decremented && !has_stand_ins {
            return self.forward(request).await;
        }
        let mut state = self.world.state.lock().await;
        let response = self.forward(request).await?;
        if response.status().is_success() && is_decremented {
            state.note_named(&String::from_utf8_lossy(request.body()));
        }
        if has_stand_ins {
            self.world.catch_up(&mut state).await?;
        }
        Ok(response)
    }
}

#[async_trait]
impl<P: Platform> Service for Front<P> {
    /// Calls are named as `list machines` or `update machinedeployments`.
    fn classify(&self, request: &Request) -> (Class, String) {
        let Route { plural, name, .. } = Route::of(request);
        let (class, verb) = match *request.method() {
            Method::GET if plural.is_empty() => (Class::Read, "discover"),
            Method::GET => (self.world.platform.class_of_read(&plural), if name.is_empty() { "list" } else { "get" }),
            Method::DELETE => (Class::Destroy, "delete"),
            _ => (self.class_of_update(request), "update"),
        };
        (class, format!("{verb} {plural}").trim_end().into())
    }

    async fn answer(&self, request: &Request) -> Response {
        self.serve(request).await.unwrap_or_else(|error| status(StatusCode::BAD_GATEWAY, &format!("{error:#}"), ""))
    }

    fn rebuff(&self, _request: &Request, how: Rebuff) -> Response {
        refusal(how)
    }
}
