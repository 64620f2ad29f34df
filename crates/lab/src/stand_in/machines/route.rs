//! The API server's paths and failures.

use http::StatusCode;
use serde_json::json;

use crate::stand_in::{Rebuff, Request, Response, json_response};

/// What a path names. Parts that it lacks are empty.
pub struct Route {
    pub api_version: String,
    pub namespace: String,
    pub plural: String,
    pub name: String,
}

impl Route {
    pub fn of(request: &Request) -> Self {
        let segments: Vec<&str> = request.uri().path().split('/').skip(1).collect();
        let prefix = if segments.first() == Some(&"api") { 2 } else { 3 };
        let (version, rest) = segments.split_at(prefix.min(segments.len()));
        let (namespace, rest) = match rest {
            ["namespaces", namespace, rest @ ..] if !rest.is_empty() => (*namespace, rest),
            _ => ("", rest),
        };
        let [plural, name] = [0, 1].map(|place| rest.get(place).copied().unwrap_or_default().to_owned());
        Self { api_version: version.join("/"), namespace: namespace.into(), plural, name }
    }
}

pub fn status(code: StatusCode, message: &str, name: &str) -> Response {
    let status = json!({
        "kind": "Status",
        "status": "Failure",
        "code": code.as_u16(),
        "message": message,
        "details": {"name": name},
    });
    json_response(code, &status)
}

pub fn refusal(how: Rebuff) -> Response {
    match how {
        Rebuff::Refuse => status(StatusCode::UNPROCESSABLE_ENTITY, "an admission webhook denied the request", ""),
        Rebuff::Throttle => status(StatusCode::TOO_MANY_REQUESTS, "too many requests", ""),
        Rebuff::Deny => status(StatusCode::FORBIDDEN, "forbidden", ""),
    }
}
