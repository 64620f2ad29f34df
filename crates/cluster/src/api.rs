//! One HTTP call to the API server: its turn at the rate limit, its deadline, and what its status means.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use bytes::Bytes;
use ebbtide_core::model::Span;
use ebbtide_core::protocol::ApiError;
use http::{Method, StatusCode, header};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use kube::client::Body;
use serde::Deserialize;
use serde_json::Value;
use tokio::time::{Instant, timeout, timeout_at};

use crate::connect::{ConnectError, Connection, chain, without_secrets};
use crate::decode::Malformed;
use crate::doubt::Doubts;
use crate::leadership::Leadership;
use crate::limit::{Lane, Limiter, Rate};
use crate::link::Link;
use crate::lock;
use crate::throttle::Throttles;

pub(crate) const CALL_DEADLINE: Duration = Duration::from_secs(10);
const JSON: &str = "application/json";
const PROTOBUF: &str = "application/vnd.kubernetes.protobuf";
const KUBECONFIG_FLAG: &str = "--kubeconfig";
/// A page of a list is usually a hundredth of this.
const LARGEST_REPLY_MIB: usize = 256;
const LONGEST_QUEUEING: Duration = Duration::from_secs(60);

/// A client of the API server. It never repeats a call.
#[derive(Clone)]
pub struct Api {
    link: Arc<Link>,
    limiter: Arc<Limiter>,
    pub(crate) throttles: Arc<Throttles>,
    pub(crate) doubts: Arc<Doubts>,
    /// Without one, every write is allowed.
    leadership: Option<Leadership>,
    outage: Arc<Mutex<Option<String>>>,
}

impl Api {
    /// Reads the credentials. It makes no call, so it succeeds while the server is down.
    pub async fn new(connection: &Connection, rate: Rate) -> Result<Self, ConnectError> {
        Self::set_by(KUBECONFIG_FLAG, connection, rate).await
    }

    /// As [`Api::new`], where another flag or variable than `--kubeconfig` gives the file.
    pub async fn set_by(setting: &str, connection: &Connection, rate: Rate) -> Result<Self, ConnectError> {
        let (link, limiter) = (Link::open(connection, setting).await?, Arc::new(Limiter::new(rate)));
        let (throttles, doubts) = (Arc::default(), Doubts::new(link.clone()));
        Ok(Self { link, limiter, throttles, doubts, leadership: None, outage: Arc::default() })
    }

    /// A client that starts a write only while `leadership` is held.
    pub fn led_by(&self, leadership: Leadership) -> Self {
        Self { leadership: Some(leadership), ..self.clone() }
    }

    /// A client whose calls never queue behind this one's.
    pub(crate) fn with_own_connections(&self) -> Result<Self, ConnectError> {
        Ok(Self { link: self.link.twin()?, ..self.clone() })
    }

    pub(crate) fn kube_client(&self) -> kube::Client {
        self.link.client()
    }

    /// Why the latest call did not reach a working server, if it did not.
    pub fn outage(&self) -> Option<String> {
        lock(&self.outage).clone()
    }

    pub(crate) async fn get(&self, lane: Lane, path: &str, deadline: Duration) -> Result<Bytes, Failure> {
        self.call(lane, Method::GET, path, Vec::new(), deadline).await
    }

    /// `None` is an object that the server says does not exist.
    pub(crate) async fn find(&self, lane: Lane, path: &str) -> Result<Option<Bytes>, Failure> {
        match self.get(lane, path, CALL_DEADLINE).await {
            Err(failure) if failure.is_object_missing() => Ok(None),
            other => other.map(Some),
        }
    }

    pub(crate) async fn write(&self, lane: Lane, method: Method, path: &str, body: &Value) -> Result<Bytes, Failure> {
        // The server is told the deadline too, so that it gives up when we do.
        let separator = if path.contains('?') { '&' } else { '?' };
        let path = format!("{path}{separator}timeout={}s", CALL_DEADLINE.as_secs());
        self.call(lane, method, &path, body.to_string().into_bytes(), CALL_DEADLINE).await
    }

    /// Opens a response that is read bit by bit.
    pub(crate) async fn stream(&self, path: &str) -> Result<Body, Failure> {
        self.await_turn(Lane::Free, path).await?;
        self.within(CALL_DEADLINE, self.send(Method::GET, path, Vec::new(), JSON)).await
    }

    /// As [`Self::stream`], in protobuf.
    pub(crate) async fn stream_protobuf(&self, path: &str, deadline: Duration) -> Result<Body, Failure> {
        self.await_turn(Lane::Free, path).await?;
        self.within(deadline, self.send(Method::GET, path, Vec::new(), PROTOBUF)).await
    }

    async fn call(
        &self,
        lane: Lane,
        method: Method,
        path: &str,
        body: Vec<u8>,
        deadline: Duration,
    ) -> Result<Bytes, Failure> {
        self.await_turn(lane, path).await?;
        if method != Method::GET && self.leadership.as_ref().is_some_and(|leadership| !leadership.is_held()) {
            return Err(Failure::Other("not sent: this instance no longer leads".into()));
        }
        self.within(deadline, async { collect(self.send(method, path, body, JSON).await?, LARGEST_REPLY_MIB).await })
            .await
    }

    async fn await_turn(&self, lane: Lane, path: &str) -> Result<(), Failure> {
        let deadline = Instant::now() + LONGEST_QUEUEING;
        let held = timeout_at(deadline, self.throttles.wait(path)).await;
        held.map_err(|_| Failure::Other("not sent: the server has asked for a pause".into()))?;
        let queued = timeout_at(deadline, self.limiter.admit(lane)).await;
        queued.map_err(|_| Failure::Other("not sent: too many calls are waiting; raise --kube-client-qps".into()))
    }

    async fn send(&self, method: Method, path: &str, body: Vec<u8>, accept: &str) -> Result<Body, Failure> {
        let form = if method == Method::PATCH { "application/merge-patch+json" } else { JSON };
        let request = http::Request::builder()
            .method(method)
            .uri(path)
            .header(header::ACCEPT, accept)
            .header(header::CONTENT_TYPE, form)
            .body(Body::from(body))
            .map_err(|error| Failure::Other(error.to_string()))?;
        let (head, body) = self.link.send(request).await?.into_parts();
        if head.status.is_success() {
            return Ok(body);
        }
        let status: Status = serde_json::from_slice(&collect(body, LARGEST_REPLY_MIB).await?).unwrap_or_default();
        let failure = Failure::Status(Box::new(Status { code: head.status.as_u16(), ..status }));
        // A budget's refusal carries the header too, and says nothing of the server's load.
        if !failure.is_budget_refusal() {
            self.throttles.note(path, &head.headers);
        }
        Err(failure)
    }

    async fn within<T>(
        &self,
        deadline: Duration,
        call: impl Future<Output = Result<T, Failure>>,
    ) -> Result<T, Failure> {
        let result = timeout(deadline, call).await.map_err(|_| self.note_silence(deadline))?;
        *lock(&self.outage) = result.as_ref().err().filter(|failure| failure.is_outage()).map(Failure::to_string);
        result
    }

    pub(crate) fn note_silence(&self, waited: Duration) -> Failure {
        let text = format!("no answer within {}", Span(waited));
        *lock(&self.outage) = Some(text.clone());
        self.doubts.note_silence(Instant::now() - waited);
        Failure::Other(text)
    }
}

async fn collect(body: Body, most_mib: usize) -> Result<Bytes, Failure> {
    match Limited::new(body, most_mib << 20).collect().await {
        Ok(whole) => Ok(whole.to_bytes()),
        Err(error) if error.is::<LengthLimitError>() => {
            Err(Failure::Other(format!("the answer is larger than {most_mib} MiB")))
        }
        Err(error) => Err(Failure::Other(chain(&*error))),
    }
}

/// The server's account of a call that failed.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Status {
    code: u16,
    message: String,
    details: Details,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Details {
    name: String,
    causes: Vec<Cause>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Cause {
    reason: String,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error("{} (HTTP {})", if .0.message.is_empty() { "refused" } else { &.0.message }, .0.code)]
    Status(Box<Status>),
    #[error("the answer cannot be decoded: {0}")]
    Undecodable(Malformed),
    #[error("{0}")]
    Other(String),
}

impl Failure {
    fn status(&self, code: StatusCode) -> Option<&Status> {
        match self {
            Self::Status(status) if status.code == code => Some(status),
            _ => None,
        }
    }

    pub fn code(&self) -> Option<u16> {
        match self {
            Self::Status(status) => Some(status.code),
            Self::Undecodable(_) | Self::Other(_) => None,
        }
    }

    pub fn is(&self, code: StatusCode) -> bool {
        self.status(code).is_some()
    }

    /// A 404 proves that only if it names the object: a proxy or a server that is starting answers 404 too.
    pub fn is_object_missing(&self) -> bool {
        self.status(StatusCode::NOT_FOUND).is_some_and(|status| !status.details.name.is_empty())
    }

    /// For a write that was accepted, and whose reply does not show it.
    pub fn undone(what: &str) -> Self {
        Self::Other(format!("the write of {what} was accepted and not stored; an admission webhook may undo it"))
    }

    /// An overloaded server answers 429 as well, but without this cause.
    fn is_budget_refusal(&self) -> bool {
        let status = self.status(StatusCode::TOO_MANY_REQUESTS);
        status.is_some_and(|status| status.details.causes.iter().any(|cause| cause.reason == "DisruptionBudget"))
    }

    /// The server has not got as far as the version that was asked for. A gateway's 504 lacks this cause.
    pub fn is_version_too_large(&self) -> bool {
        let status = self.status(StatusCode::GATEWAY_TIMEOUT);
        status.is_some_and(|status| status.details.causes.iter().any(|cause| cause.reason == "ResourceVersionTooLarge"))
    }

    fn is_outage(&self) -> bool {
        match self {
            Self::Status(status) => matches!(status.code, 401 | 502..),
            Self::Undecodable(_) | Self::Other(_) => true,
        }
    }
}

impl From<kube::Error> for Failure {
    fn from(error: kube::Error) -> Self {
        Self::Other(without_secrets(&error))
    }
}

impl From<Malformed> for Failure {
    fn from(error: Malformed) -> Self {
        Self::Undecodable(error)
    }
}

impl From<serde_json::Error> for Failure {
    fn from(error: serde_json::Error) -> Self {
        Malformed::from(error).into()
    }
}

impl From<Failure> for ApiError {
    fn from(failure: Failure) -> Self {
        if failure.is(StatusCode::CONFLICT) {
            Self::Conflict
        } else if failure.is(StatusCode::FORBIDDEN) {
            Self::Forbidden(failure.to_string())
        } else if failure.is_budget_refusal() {
            Self::BudgetSpent(failure.to_string())
        } else {
            Self::Failed(failure.to_string())
        }
    }
}

/// The map under `key`, which is made if it is absent. `None` if something else is in its place.
pub(crate) fn section<'a>(
    parent: &'a mut serde_json::Map<String, serde_json::Value>,
    key: &str,
) -> Option<&'a mut serde_json::Map<String, serde_json::Value>> {
    parent.entry(key).or_insert_with(|| serde_json::json!({})).as_object_mut()
}

/// Makes text safe as one segment of a path or one value in a query.
pub(crate) fn escape(text: &str) -> String {
    form_urlencoded::byte_serialize(text.as_bytes()).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn failure(status: Value) -> Failure {
        Failure::Status(serde_json::from_value(status).unwrap())
    }

    #[test]
    fn only_a_budgets_refusal_counts_as_a_spent_budget() {
        let budget = failure(json!({"code": 429, "details": {"causes": [{"reason": "DisruptionBudget"}]}}));
        let overload = failure(json!({"code": 429, "details": {"retryAfterSeconds": 1}}));
        assert!(matches!(budget.into(), ApiError::BudgetSpent(_)));
        assert!(matches!(overload.into(), ApiError::Failed(_)));
    }

    #[tokio::test]
    async fn an_answer_past_the_limit_is_refused_by_its_size() {
        assert_eq!(collect(vec![0; 1 << 20].into(), 1).await.unwrap().len(), 1 << 20);
        let error = collect(vec![0; (1 << 20) + 1].into(), 1).await.unwrap_err();
        assert_eq!(error.to_string(), "the answer is larger than 1 MiB");
    }

    #[test]
    fn a_404_that_names_no_object_proves_nothing() {
        assert!(failure(json!({"code": 404, "details": {"name": "a-1", "kind": "nodes"}})).is_object_missing());
        assert!(!failure(json!({"code": 404, "details": {}})).is_object_missing());
    }
}
