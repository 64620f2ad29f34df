//! From a request to its operation, and the conventions that all of Oracle's APIs share.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Mutex;

use async_trait::async_trait;
use http::{HeaderValue, StatusCode};
use serde_json::{Value, json};

use super::identity::Identity;
use super::state::{COMPARTMENT, State};
use super::{compute, oke};
use crate::lock;
use crate::stand_in::{Class, Rebuff, Request, Response, Service, json_response};

/// A status, with Oracle's code for it.
pub(super) struct Failure(pub StatusCode, pub &'static str);
pub(super) type Outcome = Result<Response, Failure>;

pub(super) const NOT_FOUND: Failure = Failure(StatusCode::NOT_FOUND, "NotAuthorizedOrNotFound");
pub(super) const INVALID: Failure = Failure(StatusCode::BAD_REQUEST, "InvalidParameter");
pub(super) const CONFLICT: Failure = Failure(StatusCode::CONFLICT, "IncorrectState");
pub(super) const NOT_AUTHENTICATED: Failure = Failure(StatusCode::UNAUTHORIZED, "NotAuthenticated");

impl Failure {
    fn response(self) -> Response {
        json_response(self.0, &json!({"code": self.1, "message": self.0.canonical_reason()}))
    }
}

enum Handler {
    /// It needs a signature.
    Api(fn(&mut State, &Call) -> Outcome),
    SignIn(fn(&mut Identity, &Call) -> Outcome),
}

#[rustfmt::skip]
const ROUTES: &[(&str, &str, Class, Handler)] = {
    use {Class::*, Handler::*};
    &[
        ("GET /20180222/nodePools", "ListNodePools", Read, Api(oke::list_pools)),
        ("GET /20180222/nodePools/*", "GetNodePool", Read, Api(oke::get_pool)),
        ("PUT /20180222/nodePools/*", "UpdateNodePool", Resize, Api(oke::update_pool)),
        ("DELETE /20180222/nodePools/*/node/*", "DeleteNode", Destroy, Api(oke::delete_node)),
        ("GET /20180222/workRequests", "ListWorkRequests", Probe, Api(oke::list_work)),
        ("GET /20180222/workRequests/*", "GetWorkRequest", Probe, Api(oke::get_work)),
        ("GET /20180222/workRequests/*/errors", "ListWorkRequestErrors", Probe, Api(oke::list_errors)),
        ("GET /20160918/instancePools", "ListInstancePools", Read, Api(compute::list_pools)),
        ("GET /20160918/instancePools/*", "GetInstancePool", Read, Api(compute::get_pool)),
        ("PUT /20160918/instancePools/*", "UpdateInstancePool", Resize, Api(compute::update_pool)),
        ("GET /20160918/instancePools/*/instances", "ListInstancePoolInstances", Read, Api(compute::list_members)),
        ("GET /20160918/instancePools/*/instances/*", "GetInstancePoolInstance", Probe, Api(compute::get_member)),
        ("POST /20160918/instancePools/*/actions/detachInstance", "DetachInstancePoolInstance", Destroy,
            Api(compute::detach)),
        ("GET /20160918/instances/*", "GetInstance", Probe, Api(compute::get_instance)),
        ("DELETE /20160918/instances/*", "TerminateInstance", Destroy, Api(compute::terminate)),
        ("GET /20160918/instanceConfigurations/*", "GetInstanceConfiguration", Describe,
            Api(compute::get_configuration)),
        ("GET /20160918/shapes", "ListShapes", Describe, Api(compute::list_shapes)),
        ("GET /20160918/workRequests", "ListWorkRequests", Probe, Api(compute::list_work)),
        ("GET /20160918/workRequests/*", "GetWorkRequest", Probe, Api(compute::get_work)),
        ("GET /20160918/workRequests/*/errors", "ListWorkRequestErrors", Probe, Api(compute::list_errors)),
        ("GET /opc/v2/*/*", "Metadata", Auth, SignIn(Identity::metadata)),
        ("POST /v1/x509", "Federate", Auth, SignIn(Identity::federate)),
        ("POST /resourcePrincipalSessionTokens", "ExchangePodToken", Auth, SignIn(Identity::exchange_pod_token)),
    ]
};

/// A request, taken apart.
pub(super) struct Call<'r> {
    pub request: &'r Request,
    /// What the path has in place of each `*`.
    pub ids: Vec<&'r str>,
    query: BTreeMap<String, String>,
}

impl<'r> Call<'r> {
    fn matching(pattern: &str, request: &'r Request) -> Option<Self> {
        let (method, path) = pattern.split_once(' ')?;
        let (wanted, given): (Vec<_>, Vec<_>) = (path.split('/').collect(), request.uri().path().split('/').collect());
        let pairs = || wanted.iter().zip(&given);
        let fits = wanted.len() == given.len() && pairs().all(|(wanted, given)| *wanted == "*" || wanted == given);
        let ids = pairs().filter(|(wanted, _)| **wanted == "*").map(|(_, given)| *given).collect();
        let query = form_urlencoded::parse(request.uri().query().unwrap_or_default().as_bytes()).into_owned().collect();
        (fits && request.method() == method).then_some(Self { request, ids, query })
    }

    pub fn query(&self, name: &str) -> Option<&str> {
        self.query.get(name).map(String::as_str)
    }

    pub fn header(&self, name: &str) -> Option<&'r str> {
        self.request.headers().get(name)?.to_str().ok()
    }

    pub fn body(&self) -> Result<Value, Failure> {
        serde_json::from_slice(self.request.body()).map_err(|_| INVALID)
    }

    /// Fails unless the call names the compartment.
    pub fn check_compartment(&self) -> Result<(), Failure> {
        (self.query("compartmentId").ok_or(INVALID)? == COMPARTMENT).then_some(()).ok_or(NOT_FOUND)
    }

    /// Fails if the call names another version of the resource.
    pub fn check_etag(&self, resource: &Value) -> Result<(), Failure> {
        let is_current = self.header("if-match").is_none_or(|named| named == etag(resource));
        is_current.then_some(()).ok_or(Failure(StatusCode::PRECONDITION_FAILED, "NoEtagMatch"))
    }

    /// One page of a compartment's list.
    pub fn page(&self, state: &State, items: impl IntoIterator<Item = Value>) -> Outcome {
        self.check_compartment()?;
        self.any_page(state, items)
    }

    pub fn any_page(&self, state: &State, items: impl IntoIterator<Item = Value>) -> Outcome {
        // Page tokens are opaque, and may need escaping.
        const PREFIX: &str = "a+b/c&d=";
        let number = |text: Option<&str>| text.and_then(|text| text.parse::<usize>().ok()).ok_or(INVALID);
        let start = self.query("page").map_or(Ok(0), |page| number(page.strip_prefix(PREFIX)))?;
        let limit = self.query("limit").map_or(Ok(10), |limit| number(Some(limit)))?.min(state.page_size);
        let mut rest = items.into_iter().skip(start);
        let response = json_response(StatusCode::OK, &rest.by_ref().take(limit).collect());
        match rest.next() {
            Some(_) => with_header(response, "opc-next-page", &format!("{PREFIX}{}", start + limit)),
            None => Ok(response),
        }
    }
}

fn etag(resource: &Value) -> String {
    let mut hasher = DefaultHasher::new();
    resource.to_string().hash(&mut hasher);
    format!("{:x}", hasher.finish())
}

fn with_header(mut response: Response, name: &'static str, value: &str) -> Outcome {
    response.headers_mut().insert(name, HeaderValue::from_str(value).map_err(|_| INVALID)?);
    Ok(response)
}

/// A resource with its version.
pub(super) fn found(resource: &Value) -> Outcome {
    with_header(json_response(StatusCode::OK, resource), "etag", &etag(resource))
}

pub(super) fn empty(status: StatusCode) -> Response {
    let mut response = Response::default();
    *response.status_mut() = status;
    response
}

pub(super) fn accepted(work_request: &str) -> Outcome {
    with_header(empty(StatusCode::ACCEPTED), "opc-work-request-id", work_request)
}

pub(super) fn size(value: &Value) -> Result<u32, Failure> {
    value.as_u64().and_then(|size| size.try_into().ok()).ok_or(INVALID)
}

pub(super) struct Server {
    pub state: Mutex<State>,
    pub identity: Mutex<Identity>,
}

impl Server {
    fn serve(&self, request: &Request) -> Outcome {
        let route = ROUTES.iter().find_map(|(pattern, .., handler)| Some((Call::matching(pattern, request)?, handler)));
        let (call, handler) = match route.ok_or(NOT_FOUND)? {
            (call, Handler::SignIn(handler)) => return handler(&mut lock(&self.identity), &call),
            (call, Handler::Api(handler)) => (call, handler),
        };
        lock(&self.identity).authenticate(&call)?;
        let (mut state, token) = (lock(&self.state), call.header("opc-retry-token"));
        if let Some(earlier) = token.and_then(|token| state.replies.get(token)) {
            return Ok(earlier.clone());
        } else if token.is_some_and(|token| token.len() > 64) {
            return Err(INVALID);
        }
        let response = handler(&mut state, &call)?;
        state.replies.extend(token.map(|token| (token.into(), response.clone())));
        Ok(response)
    }
}

#[async_trait]
impl Service for Server {
    fn classify(&self, request: &Request) -> (Class, String) {
        let route = ROUTES.iter().find(|(pattern, ..)| Call::matching(pattern, request).is_some());
        route.map_or((Class::Probe, "Unknown".into()), |(_, name, class, _)| (*class, (*name).into()))
    }

    async fn answer(&self, request: &Request) -> Response {
        self.serve(request).unwrap_or_else(Failure::response)
    }

    fn rebuff(&self, _request: &Request, how: Rebuff) -> Response {
        match how {
            Rebuff::Refuse => INVALID,
            Rebuff::Throttle => Failure(StatusCode::TOO_MANY_REQUESTS, "TooManyRequests"),
            Rebuff::Deny => NOT_FOUND,
        }
        .response()
    }
}
