//! Signed calls, paging, and what each answer proves.

use std::collections::BTreeSet;
use std::fmt::Display;

use bytes::Bytes;
use ebbtide_core::protocol::CloudError;
use http::{Method, Request, Response, StatusCode};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::auth::Credentials;
use super::endpoints::{Endpoints, Service};
use super::ocid::Ocid;
use super::wire::Fault;
use crate::Answer;
use crate::shared::{Pace, Web};

/// As many items as a list has.
pub(super) const ALL: usize = usize::MAX;
const PAGE_ITEMS: usize = 100;
const MAX_MESSAGE_BYTES: usize = 500;

/// One request, not yet signed.
#[derive(Clone, Debug)]
pub(super) struct Call {
    /// Oracle's name for the operation, which is also what its policy reference goes by.
    name: &'static str,
    service: Service,
    path: String,
    query: Vec<(&'static str, String)>,
    headers: Vec<(&'static str, String)>,
    body: Bytes,
}

impl Call {
    pub fn new(service: Service, name: &'static str, path: impl Into<String>) -> Self {
        Self { name, service, path: path.into(), query: Vec::new(), headers: Vec::new(), body: Bytes::new() }
    }

    pub fn oke(name: &'static str, path: impl Into<String>) -> Self {
        Self::new(Service::Oke, name, path)
    }

    pub fn compute(name: &'static str, path: impl Into<String>) -> Self {
        Self::new(Service::Compute, name, path)
    }

    pub fn query(mut self, name: &'static str, value: impl Display) -> Self {
        self.query.push((name, value.to_string()));
        self
    }

    pub fn if_match(mut self, etag: &str) -> Self {
        self.headers.push(("if-match", etag.into()));
        self
    }

    pub fn retry_token(mut self, token: impl Display) -> Self {
        self.headers.push(("opc-retry-token", token.to_string()));
        self
    }

    pub fn body(self, body: &Value) -> Self {
        Self { body: body.to_string().into(), ..self }
    }

    fn request(&self, method: Method, base: &str) -> Answer<Request<Bytes>> {
        let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(&self.query).finish();
        let separator = if query.is_empty() { "" } else { "?" };
        let request = Request::builder().method(method).uri(format!("{base}{}{separator}{query}", self.path));
        let request = self.headers.iter().fold(request, |request, (name, value)| request.header(*name, value));
        request.body(self.body.clone()).map_err(|error| CloudError::Refused(format!("{}: {error}", self.name)))
    }

    fn decode<T: DeserializeOwned>(&self, response: &Response<Bytes>) -> Answer<T> {
        serde_json::from_slice(response.body())
            .map_err(|error| CloudError::Unknown(format!("{}: the reply cannot be read: {error}", self.name)))
    }

    fn complaint(&self, response: &Response<Bytes>) -> String {
        let Fault { code, message } = self.decode(response).unwrap_or_default();
        let text = format!("{}: {} {code}: {message}", self.name, response.status().as_u16());
        text[..text.floor_char_boundary(MAX_MESSAGE_BYTES)].trim_end_matches([':', ' ']).into()
    }
}

/// A resource, and the version that a write may name.
pub(super) struct Versioned<T> {
    pub value: T,
    pub etag: Option<String>,
}

/// The answer to a write that neither failed nor is in doubt.
pub(super) enum Written {
    /// With the work request that carries it out, if the reply names one.
    Accepted(Option<Ocid>),
    /// A 409 or a 412. The resource is busy or has changed, perhaps by the very change that was asked for.
    Conflict(String),
}

pub(super) struct Api {
    web: Web,
    endpoints: Endpoints,
    credentials: Credentials,
    oke_pace: Pace,
    compute_pace: Pace,
}

impl Api {
    pub fn new(web: Web, endpoints: Endpoints, credentials: Credentials) -> Self {
        Self { web, endpoints, credentials, oke_pace: Pace::default(), compute_pace: Pace::default() }
    }

    /// A read is [`CloudError::Refused`] if the resource is missing or not allowed, which OCI does not tell apart.
    pub async fn get<T: DeserializeOwned>(&self, call: Call) -> Answer<Versioned<T>> {
        let response = self.read(&call).await?;
        Ok(Versioned { value: call.decode(&response)?, etag: header(&response, "etag").map(String::from) })
    }

    /// Reads pages until there is none left, or it has `enough` items.
    pub async fn list<T: DeserializeOwned>(&self, call: Call, enough: usize) -> Answer<Vec<T>> {
        let first = call.query("limit", PAGE_ITEMS);
        let (mut call, mut items, mut pages) = (first.clone(), Vec::new(), BTreeSet::new());
        loop {
            let response = self.read(&call).await?;
            items.extend(call.decode::<Vec<T>>(&response)?);
            let Some(page) = header(&response, "opc-next-page").filter(|_| items.len() < enough) else {
                return Ok(items);
            };
            if !pages.insert(page.to_owned()) {
                return Err(CloudError::Unknown(format!("{}: the pages go round in a circle", call.name)));
            }
            call = first.clone().query("page", page);
        }
    }

    /// Sends a write, once.
    pub async fn write(&self, method: Method, call: Call) -> Answer<Written> {
        let response = self.send(method, &call).await?;
        if response.status().is_success() {
            let work = header(&response, "opc-work-request-id").and_then(|id| Ocid::parse(id).ok());
            return Ok(Written::Accepted(work));
        }
        let complaint = call.complaint(&response);
        let token_is_spent = call.decode(&response).is_ok_and(|fault: Fault| fault.code == "InvalidatedRetryToken");
        match response.status() {
            StatusCode::CONFLICT if !token_is_spent => Ok(Written::Conflict(complaint)),
            StatusCode::PRECONDITION_FAILED => Ok(Written::Conflict(complaint)),
            StatusCode::BAD_REQUEST | StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => {
                Err(CloudError::Refused(complaint))
            }
            // A 404 is among these: it may mean a missing policy, or that the machine is gone.
            _ => Err(CloudError::Unknown(complaint)),
        }
    }

    async fn read(&self, call: &Call) -> Answer<Response<Bytes>> {
        let pace = match call.service {
            Service::Oke => &self.oke_pace,
            Service::Compute => &self.compute_pace,
        };
        let response = pace.read(|| self.send(Method::GET, call)).await?;
        match response.status() {
            status if status.is_success() => Ok(response),
            StatusCode::FORBIDDEN | StatusCode::NOT_FOUND => Err(CloudError::Refused(call.complaint(&response))),
            _ => Err(CloudError::Unknown(call.complaint(&response))),
        }
    }

    async fn send(&self, method: Method, call: &Call) -> Answer<Response<Bytes>> {
        let pass = self.credentials.current().await.map_err(CloudError::Busy)?;
        let mut request = call.request(method, &self.endpoints.of(call.service, &pass.region))?;
        pass.signer.sign(&mut request).map_err(CloudError::Refused)?;
        let response = self.web.send(request).await?;
        let may_pass = match response.status() {
            StatusCode::TOO_MANY_REQUESTS => true,
            StatusCode::UNAUTHORIZED => self.credentials.doubt(&pass),
            _ => false,
        };
        if may_pass { Err(CloudError::Busy(call.complaint(&response))) } else { Ok(response) }
    }
}

fn header<'r>(response: &'r Response<Bytes>, name: &str) -> Option<&'r str> {
    response.headers().get(name)?.to_str().ok().filter(|value| !value.is_empty())
}

/// `None` for a resource that is missing or not allowed.
pub(super) fn if_allowed<T>(read: Answer<T>) -> Answer<Option<T>> {
    match read {
        Err(CloudError::Refused(_)) => Ok(None),
        other => other.map(Some),
    }
}

/// A read that fails before a write is sent leaves no doubt about the write.
pub(super) fn nothing_sent(error: CloudError) -> CloudError {
    match error {
        CloudError::Unknown(why) => CloudError::Busy(why),
        certain => certain,
    }
}
