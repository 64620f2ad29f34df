//! As much of an API server as machine objects need: versions, generations, finalizers and pages.

use std::collections::BTreeMap;
use std::sync::Mutex;

use async_trait::async_trait;
use http::{Method, StatusCode};
use k8s_openapi::jiff::Timestamp;
use serde_json::{Value, json};

use super::route::{Route, refusal, status};
use crate::lock;
use crate::stand_in::{Class, Rebuff, Request, Response, Service, json_response};

/// Each write takes a second from here, so that timestamps give the order of events.
const EPOCH: i64 = 1_800_000_000;

pub struct Memory(Mutex<Store>);

#[derive(Default)]
struct Store {
    /// By API version, plural, namespace and name.
    objects: BTreeMap<[String; 4], Value>,
    documents: BTreeMap<String, Value>,
    revision: i64,
    page_size: usize,
}

type Outcome = Result<Value, (StatusCode, &'static str)>;

const NOT_FOUND: (StatusCode, &str) = (StatusCode::NOT_FOUND, "not found");
const CONFLICT: (StatusCode, &str) = (StatusCode::CONFLICT, "the object has been modified");

impl Memory {
    pub fn new(documents: Vec<(String, Value)>) -> Self {
        let documents = documents.into_iter().collect();
        Self(Mutex::new(Store { documents, page_size: usize::MAX, ..Store::default() }))
    }

    pub fn set_page_size(&self, items: usize) {
        lock(&self.0).page_size = items;
    }
}

#[async_trait]
impl Service for Memory {
    fn classify(&self, request: &Request) -> (Class, String) {
        (Class::Read, request.method().to_string())
    }

    async fn answer(&self, request: &Request) -> Response {
        let (mut store, route) = (lock(&self.0), Route::of(request));
        if let Some(document) = store.documents.get(request.uri().path()) {
            return json_response(StatusCode::OK, document);
        }
        let body: Value = serde_json::from_slice(request.body()).unwrap_or_default();
        let outcome = match (request.method().clone(), route.name.as_str()) {
            _ if route.plural.is_empty() => Err(NOT_FOUND),
            (Method::GET, "") => Ok(store.list(&route, request.uri().query().unwrap_or_default())),
            (Method::POST, "") => store.create(&route, body),
            (method, _) => store.act(method, &route, body),
        };
        match outcome {
            Ok(body) => json_response(StatusCode::OK, &body),
            Err((code, message)) => status(code, message, &route.name),
        }
    }

    fn rebuff(&self, _request: &Request, how: Rebuff) -> Response {
        refusal(how)
    }
}

fn key(route: &Route, name: &str) -> [String; 4] {
    [&route.api_version, &route.plural, &route.namespace, name].map(String::from)
}

impl Store {
    /// Only a caller that asks for pages gets them. Selectors are ignored.
    fn list(&self, route: &Route, query: &str) -> Value {
        let query: BTreeMap<_, _> = form_urlencoded::parse(query.as_bytes()).collect();
        let start = query.get("continue").and_then(|token| token.parse().ok()).unwrap_or(0);
        let size = if query.contains_key("limit") { self.page_size } else { usize::MAX };
        let is_listed = |[api_version, plural, namespace, _]: &[String; 4]| {
            (api_version, plural) == (&route.api_version, &route.plural)
                && (route.namespace.is_empty() || *namespace == route.namespace)
        };
        let mut rest = self.objects.iter().filter(|(key, _)| is_listed(key)).map(|(_, object)| object).skip(start);
        let items: Vec<&Value> = rest.by_ref().take(size).collect();
        let token = rest.next().map(|_| (start + items.len()).to_string()).unwrap_or_default();
        json!({"metadata": {"resourceVersion": self.revision.to_string(), "continue": token}, "items": items})
    }

    fn create(&mut self, route: &Route, mut object: Value) -> Outcome {
        let key = key(route, object["metadata"]["name"].as_str().unwrap_or_default());
        if self.objects.contains_key(&key) {
            return Err((StatusCode::CONFLICT, "already exists"));
        }
        let metadata = json!({
            "namespace": route.namespace,
            "uid": format!("uid-{:08}", self.revision),
            "generation": 1,
            "creationTimestamp": self.now(),
        });
        merge(&mut object["metadata"], metadata);
        Ok(self.store(key, object))
    }

    fn act(&mut self, method: Method, route: &Route, body: Value) -> Outcome {
        let key = key(route, &route.name);
        let old = self.objects.get(&key).ok_or(NOT_FOUND)?.clone();
        let mut new = old.clone();
        match method {
            Method::GET => return Ok(old),
            Method::DELETE
                if body["preconditions"]["uid"].as_str().is_some_and(|uid| old["metadata"]["uid"] != uid) =>
            {
                return Err(CONFLICT);
            }
            Method::DELETE if old["metadata"]["deletionTimestamp"].is_string() => return Ok(old),
            Method::DELETE => new["metadata"]["deletionTimestamp"] = self.now().into(),
            Method::PATCH => merge(&mut new, body),
            _ => new = body,
        }
        if new["metadata"]["resourceVersion"] != old["metadata"]["resourceVersion"] {
            return Err(CONFLICT);
        }
        if new["spec"] != old["spec"] {
            new["metadata"]["generation"] = (old["metadata"]["generation"].as_i64().unwrap_or(0) + 1).into();
        }
        Ok(if new == old { old } else { self.store(key, new) })
    }

    fn store(&mut self, key: [String; 4], mut object: Value) -> Value {
        self.revision += 1;
        let metadata = &mut object["metadata"];
        metadata["resourceVersion"] = self.revision.to_string().into();
        let metadata = &*metadata;
        if metadata["deletionTimestamp"].is_string() && metadata["finalizers"][0].is_null() {
            self.objects.remove(&key);
        } else {
            self.objects.insert(key, object.clone());
        }
        object
    }

    fn now(&self) -> String {
        Timestamp::constant(EPOCH + self.revision, 0).to_string()
    }
}

/// Applies a JSON merge patch.
pub fn merge(target: &mut Value, patch: Value) {
    let Value::Object(fields) = patch else {
        *target = patch;
        return;
    };
    let mut merged = if let Value::Object(own) = target.take() { own } else { Default::default() };
    for (name, value) in fields {
        match value {
            Value::Null => drop(merged.remove(&name)),
            value => merge(merged.entry(name).or_insert(Value::Null), value),
        }
    }
    *target = merged.into();
}
