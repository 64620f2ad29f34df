//! Which method a request calls, and Google's form of errors.

use async_trait::async_trait;
use http::StatusCode;
use http::header::CONTENT_LENGTH;
use serde_json::{Value, json};

use super::{PROJECT, Server, State};
use crate::lock;
use crate::stand_in::{Class, Rebuff, Request, Response, Service, json_response};

/// A status, and the reason that goes with it.
pub struct Problem(pub StatusCode, pub &'static str);

pub const NOT_FOUND: Problem = Problem(StatusCode::NOT_FOUND, "notFound");
pub const INVALID: Problem = Problem(StatusCode::BAD_REQUEST, "invalid");

impl Problem {
    fn reply(self, request: &Request) -> Response {
        let (Self(status, reason), path) = (self, request.uri().path());
        let message = format!("The request for '{path}' failed: {reason}");
        let errors = [json!({"message": message, "domain": "global", "reason": reason})];
        json_response(status, &json!({"error": {"code": status.as_u16(), "message": message, "errors": errors}}))
    }
}

/// A method of the Compute API, with the zone or region and the resource that its path names.
struct Route<'a> {
    class: Class,
    method: &'static str,
    place: &'a str,
    name: &'a str,
}

fn route(request: &Request) -> Option<Route<'_>> {
    let path = request.uri().path().strip_prefix("/compute/v1/projects/")?.strip_prefix(PROJECT)?.strip_prefix('/')?;
    let (class, method, place, name) = match (request.method().as_str(), &path.split('/').collect::<Vec<_>>()[..]) {
        ("GET", ["zones", zone, "instanceGroupManagers"]) => (Class::Read, "managers.list", *zone, ""),
        ("GET", ["zones", zone, "instanceGroupManagers", name]) => (Class::Read, "managers.get", *zone, *name),
        ("POST", ["zones", zone, "instanceGroupManagers", name, method]) => match *method {
            "listManagedInstances" => (Class::Read, "listManagedInstances", *zone, *name),
            "createInstances" => (Class::Resize, "createInstances", *zone, *name),
            "deleteInstances" => (Class::Destroy, "deleteInstances", *zone, *name),
            "recreateInstances" => (Class::Destroy, "recreateInstances", *zone, *name),
            _ => return None,
        },
        ("GET", ["zones", zone, "instances", name]) => (Class::Probe, "instances.get", *zone, *name),
        ("GET", ["zones", zone, "operations"]) => (Class::Probe, "operations.list", *zone, ""),
        ("POST", ["zones", zone, "operations", name, "wait"]) => (Class::Probe, "operations.wait", *zone, *name),
        ("GET", ["zones", zone, "machineTypes", name]) => (Class::Describe, "machineTypes.get", *zone, *name),
        ("GET", ["global", "instanceTemplates", name]) => (Class::Describe, "templates.get", "", *name),
        ("GET", ["regions", region, "instanceTemplates", name]) => (Class::Describe, "templates.get", *region, *name),
        ("GET", ["regions", region]) => (Class::Read, "regions.get", *region, ""),
        _ => return None,
    };
    Some(Route { class, method, place, name })
}

/// A parameter of the request's query.
pub fn parameter(request: &Request, name: &str) -> Option<String> {
    let mut pairs = form_urlencoded::parse(request.uri().query()?.as_bytes());
    pairs.find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
}

#[async_trait]
impl Service for Server {
    fn classify(&self, request: &Request) -> (Class, String) {
        route(request).map_or((Class::Auth, request.uri().path().into()), |route| (route.class, route.method.into()))
    }

    async fn answer(&self, request: &Request) -> Response {
        let mut state = lock(&self.0);
        let outcome = match route(request) {
            Some(route) => state.call(&route, request).map(|body| json_response(StatusCode::OK, &body)),
            None => state.issuer.answer(request),
        };
        outcome.unwrap_or_else(|problem| problem.reply(request))
    }

    fn rebuff(&self, request: &Request, how: Rebuff) -> Response {
        let problem = match how {
            Rebuff::Refuse => INVALID,
            Rebuff::Throttle => Problem(StatusCode::FORBIDDEN, "rateLimitExceeded"),
            Rebuff::Deny => Problem(StatusCode::FORBIDDEN, "forbidden"),
        };
        problem.reply(request)
    }
}

impl State {
    fn call(&mut self, &Route { method, place, name, .. }: &Route, request: &Request) -> Result<Value, Problem> {
        self.issuer.admit(request)?;
        if request.method() == "POST" && !request.headers().contains_key(CONTENT_LENGTH) {
            return Err(Problem(StatusCode::LENGTH_REQUIRED, "lengthRequired"));
        } else if self.broken_zones.contains(place) {
            return Err(Problem(StatusCode::SERVICE_UNAVAILABLE, "backendError"));
        }
        let group =
            self.groups.iter().find(|group| group.zone == place && group.name == name).cloned().ok_or(NOT_FOUND);
        match method {
            "managers.list" => {
                let managers = self.groups.iter().filter(|group| group.zone == place).map(|group| self.manager(group));
                self.page(request, "items", managers.collect())
            }
            "managers.get" => Ok(self.manager(&group?)),
            "listManagedInstances" => self.page(request, "managedInstances", self.members(&group?)),
            "instances.get" => self.instance(place, name),
            "operations.list" => {
                self.page(request, "items", self.list_operations(place, parameter(request, "filter"))?)
            }
            "operations.wait" => self.operation(name),
            "machineTypes.get" => super::reads::machine_type(name),
            "templates.get" => self.template(name),
            "regions.get" => Ok(self.region(place)),
            write => self.begin(write, &group?, request),
        }
    }

    /// As Compute does, it leaves out a list that is empty.
    fn page(&self, request: &Request, field: &str, items: Vec<Value>) -> Result<Value, Problem> {
        let start = match parameter(request, "pageToken") {
            Some(token) => token.strip_prefix("+/=&").and_then(|start| start.parse().ok()).ok_or(INVALID)?,
            None => 0,
        };
        let (mut page, end) = (json!({}), items.len().min(start + self.page_size));
        if start < end {
            page[field] = items[start..end].into();
        }
        if end < items.len() {
            page["nextPageToken"] = format!("+/=&{end}").into();
        }
        Ok(page)
    }
}
