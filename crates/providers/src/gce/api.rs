//! Compute's calls, and what each kind of answer proves.

use std::time::Duration;

use bytes::Bytes;
use ebbtide_core::protocol::CloudError;
use http::header::{AUTHORIZATION, CONTENT_LENGTH, CONTENT_TYPE};
use http::{Method, Request, Response, StatusCode};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::time::timeout;
use uuid::Uuid;

use super::auth::Tokens;
use super::names::{Mig, Vm, Zone, is_name};
use super::wire::{
    Failure, Instance, InstanceTemplate, MachineType, ManagedInstance, Manager, Operation, Page, Region,
};
use crate::Answer;
use crate::shared::{Pace, Web};

/// Leaves the rest of a write's deadline to the reads before and after it.
const OPERATION_PATIENCE: Duration = Duration::from_secs(6);
/// Half a million items. Only a server that pages for ever has more.
const MAX_PAGES: usize = 1000;
const TRY_LATER: [&str; 3] = ["rateLimitExceeded", "userRateLimitExceeded", "resourceNotReady"];

/// A method that changes a group.
#[derive(Clone, Copy, Debug)]
pub enum Write {
    Create,
    Delete,
    Recreate,
}

#[derive(Clone)]
struct Call {
    /// The labels of upstream's metric.
    resource: &'static str,
    verb: &'static str,
    method: Method,
    path: String,
    query: Vec<(&'static str, String)>,
    body: Bytes,
}

impl Call {
    fn get(resource: &'static str, verb: &'static str, path: String) -> Self {
        Self { resource, verb, method: Method::GET, path, query: Vec::new(), body: Bytes::new() }
    }

    fn post(resource: &'static str, verb: &'static str, path: String) -> Self {
        Self { method: Method::POST, ..Self::get(resource, verb, path) }
    }

    fn with(mut self, name: &'static str, value: impl ToString) -> Self {
        self.query.push((name, value.to_string()));
        self
    }
}

/// Compute itself says that there is no such resource.
struct NotFound(String);

impl From<NotFound> for CloudError {
    fn from(NotFound(message): NotFound) -> Self {
        Self::Refused(message)
    }
}

pub struct Api {
    web: Web,
    tokens: Tokens,
    endpoint: String,
    pace: Pace,
}

impl Api {
    pub fn new(web: Web, tokens: Tokens, endpoint: String) -> Self {
        Self { web, tokens, endpoint, pace: Pace::default() }
    }

    pub async fn managers(&self, zone: &Zone) -> Answer<Vec<Manager>> {
        self.list(Call::get("instance_group_managers", "list", format!("{}/instanceGroupManagers", zone.path()))).await
    }

    pub async fn manager(&self, mig: &Mig) -> Answer<Manager> {
        Ok(self.read(&Call::get("instance_group_managers", "get", mig.path())).await??)
    }

    pub async fn members(&self, mig: &Mig) -> Answer<Vec<ManagedInstance>> {
        let path = format!("{}/listManagedInstances", mig.path());
        self.list(Call::post("instance_group_managers", "list_managed_instances", path)).await
    }

    /// The VM that has the name now, if any.
    pub async fn instance(&self, vm: &Vm) -> Answer<Option<Instance>> {
        // The rest of a VM includes its metadata, which may hold secrets.
        Ok(self.read(&Call::get("instances", "get", vm.path()).with("fields", "id,status")).await?.ok())
    }

    pub async fn template(&self, path: &str) -> Answer<InstanceTemplate> {
        Ok(self.read(&Call::get("instance_templates", "get", path.into())).await??)
    }

    pub async fn machine_type(&self, zone: &Zone, name: &str) -> Answer<MachineType> {
        if !is_name(name) {
            return Err(CloudError::Unknown(format!("{name:?} is not the name of a machine type")));
        }
        Ok(self.read(&Call::get("machine_types", "get", format!("{}/machineTypes/{name}", zone.path()))).await??)
    }

    pub async fn region(&self, path: String) -> Answer<Region> {
        Ok(self.read(&Call::get("regions", "get", path).with("fields", "zones")).await??)
    }

    /// The operation that a write with this id began, if Compute lists one.
    pub async fn operation_of(&self, zone: &Zone, request_id: Uuid) -> Answer<Option<Operation>> {
        let call = Call::get("zone_operations", "list", format!("{}/operations", zone.path()));
        let listed: Vec<Operation> =
            self.list(call.with("filter", format!("clientOperationId = \"{request_id}\""))).await?;
        Ok(listed.into_iter().find(|operation| operation.client_operation_id == request_id.to_string()))
    }

    /// Sends a write once, and succeeds when Compute has scheduled the work.
    pub async fn write(&self, mig: &Mig, write: Write, request_id: Uuid, body: &Value) -> Answer<()> {
        let (method, verb) = match write {
            Write::Create => ("createInstances", "create_instances"),
            Write::Delete => ("deleteInstances", "delete_instances"),
            Write::Recreate => ("recreateInstances", "recreate_instances"),
        };
        let call = Call::post("instance_group_managers", verb, format!("{}/{method}", mig.path()));
        let begun: Operation =
            self.send(&Call { body: body.to_string().into(), ..call.with("requestId", request_id) }).await??;
        let name = begun.name.clone();
        // The write is recorded now, so no failure to follow it says that nothing changed.
        let unfinished = |why| CloudError::Unknown(format!("{method} began as {name:?}, and {why}"));
        match timeout(OPERATION_PATIENCE, self.finish(&mig.zone, begun)).await {
            Ok(Ok(Operation { error: None, .. })) => Ok(()),
            Ok(Ok(Operation { error: Some(problems), http_error_status_code: 400..500, .. })) => {
                Err(CloudError::Refused(format!("{method}: {problems}")))
            }
            // A fault of Compute's own may have struck half way.
            Ok(Ok(Operation { error: Some(problems), .. })) => Err(unfinished(format!("broke off: {problems}"))),
            Ok(Err(error)) => Err(unfinished(format!("cannot be followed: {error}"))),
            Err(_) => Err(unfinished("has not finished".into())),
        }
    }

    async fn finish(&self, zone: &Zone, operation: Operation) -> Answer<Operation> {
        if operation.is_done() {
            return Ok(operation);
        } else if !is_name(&operation.name) {
            return Err(CloudError::Unknown("that is no operation's name".into()));
        }
        let wait = Call::post("zone_operations", "wait", format!("{}/operations/{}/wait", zone.path(), operation.name));
        // A wait that ends early means that the server is overloaded, so it is paced like a throttled read.
        let attempt = || async {
            let operation: Operation = self.send(&wait).await??;
            if operation.is_done() { Ok(operation) } else { Err(CloudError::Busy("it is still running".into())) }
        };
        Pace::default().read(attempt).await
    }

    async fn list<T: DeserializeOwned>(&self, first: Call) -> Answer<Vec<T>> {
        let (mut items, mut call) = (Vec::new(), first.clone());
        for _ in 0..MAX_PAGES {
            let page: Page<T> = self.read(&call).await??;
            items.extend(page.items);
            if page.next_page_token.is_empty() {
                return Ok(items);
            }
            call = first.clone().with("pageToken", page.next_page_token);
        }
        Err(CloudError::Unknown(format!("{}: the listing has no end", first.path)))
    }

    async fn read<T: DeserializeOwned>(&self, call: &Call) -> Answer<Result<T, NotFound>> {
        self.pace.read(|| self.send(call)).await
    }

    async fn send<T: DeserializeOwned>(&self, call: &Call) -> Answer<Result<T, NotFound>> {
        let token = self.tokens.header().await?;
        let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(&call.query).finish();
        let url = format!("{}/{}?{query}", self.endpoint, call.path);
        let mut request =
            Request::builder().method(&call.method).uri(url.trim_end_matches('?')).header(AUTHORIZATION, &token);
        if call.method == Method::POST {
            // Google's front end requires a length even of an empty body.
            request = request.header(CONTENT_TYPE, "application/json").header(CONTENT_LENGTH, call.body.len());
        }
        let request = request.body(call.body.clone());
        let request = request.map_err(|error| CloudError::Refused(format!("{}: {error}", call.path)))?;
        metrics::counter!("cluster_autoscaler_gce_request_count", "resource" => call.resource, "verb" => call.verb)
            .increment(1);
        let response = self.web.send(request).await?;
        if response.status() == StatusCode::UNAUTHORIZED {
            self.tokens.forget(&token).await;
        }
        decode(&call.path, &response)
    }
}

fn decode<T: DeserializeOwned>(path: &str, response: &Response<Bytes>) -> Answer<Result<T, NotFound>> {
    let status = response.status();
    if status.is_success() {
        // The parser's own message may quote a template's metadata.
        let garbled = |error: serde_json::Error| {
            CloudError::Unknown(format!(
                "{path}: the reply cannot be read at line {}, column {}",
                error.line(),
                error.column()
            ))
        };
        return serde_json::from_slice(response.body()).map(Ok).map_err(garbled);
    }
    let detail = serde_json::from_slice::<Failure>(response.body()).ok().map(|failure| failure.error);
    let has_reason = |wanted: &str| detail.iter().flat_map(|it| &it.errors).any(|error| error.reason == wanted);
    let text = match &detail {
        Some(detail) => format!("{path}: {status}: {}", detail.message),
        None => format!("{path}: {status}"),
    };
    match status.as_u16() {
        401 | 429 => Err(CloudError::Busy(text)),
        // Whatever answered in another form is not Compute, and cannot speak for it.
        _ if detail.is_none() => Err(CloudError::Unknown(text)),
        404 if has_reason("notFound") => Ok(Err(NotFound(text))),
        409 => Err(CloudError::Busy(text)),
        400 | 403 if TRY_LATER.into_iter().any(has_reason) => Err(CloudError::Busy(text)),
        400 | 403 | 412 => Err(CloudError::Refused(text)),
        _ => Err(CloudError::Unknown(text)),
    }
}
