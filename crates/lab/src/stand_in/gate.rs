//! The HTTP server before every stand-in: it writes each call down, and lets the faults at it.

use std::convert::Infallible;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result};
use async_trait::async_trait;
use bytes::Bytes;
use http::header::CONTENT_TYPE;
use http::{HeaderMap, HeaderValue, StatusCode};
use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto;
use tokio::net::TcpListener;
use tokio::task::JoinSet;

use super::{Calls, Class, Fault, Rebuff};
use crate::faults::Rules;
use crate::process::Task;
use crate::{Injected, lock};

/// A whole request.
pub type Request = http::Request<Bytes>;
/// A whole reply. A [`HeaderMap`] among its extensions is sent as trailers.
pub type Response = http::Response<Bytes>;

/// A reply with a JSON body.
pub fn json_response(status: StatusCode, body: &serde_json::Value) -> Response {
    let mut response = Response::new(body.to_string().into());
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}

/// One cloud's API.
#[async_trait]
pub trait Service: Send + Sync + 'static {
    /// The call's class, and the API's own name for it.
    fn classify(&self, request: &Request) -> (Class, String);

    /// Applies the call.
    async fn answer(&self, request: &Request) -> Response;

    /// Turns the call down as this cloud would.
    fn rebuff(&self, request: &Request, how: Rebuff) -> Response;
}

/// One line of the journal.
#[derive(Clone, Debug)]
pub struct Exchange {
    /// The call's class.
    pub class: Class,
    /// The API's name for it.
    pub name: String,
    /// The request, whatever became of it.
    pub request: Request,
    /// The reply, once there is one, even if it was then lost.
    pub response: Option<Response>,
}

struct Shared {
    service: Arc<dyn Service>,
    faults: Rules<Calls, Fault>,
    journal: Mutex<Vec<Exchange>>,
    /// Calls that have yet to land, by their lines in the journal.
    late: Mutex<Vec<usize>>,
}

/// A server on loopback, for HTTP/1 and HTTP/2. It closes when dropped.
pub struct Gate {
    shared: Arc<Shared>,
    address: SocketAddr,
    _server: Task,
}

impl Gate {
    /// Starts serving.
    pub async fn open(service: Arc<impl Service>) -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let shared =
            Arc::new(Shared { service, faults: Rules::new(), journal: Mutex::default(), late: Mutex::default() });
        Ok(Self { address: listener.local_addr()?, _server: Task::spawn(accept(listener, shared.clone())), shared })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Its address as a URL, with no slash at the end.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Makes calls go wrong from now on. Of several faults that match a call, the oldest strikes.
    pub fn inject(&self, calls: Calls, fault: Fault) -> Injected {
        let turns = calls.turns.clone();
        self.shared.faults.add(calls, turns, fault)
    }

    /// Lifts every fault.
    pub fn heal(&self) {
        self.shared.faults.lift_all();
    }

    /// Applies the calls that [`Fault::LandLate`] has kept back.
    pub async fn land(&self) {
        let late = std::mem::take(&mut *lock(&self.shared.late));
        for line in late {
            self.shared.apply(line).await;
        }
    }

    /// A copy of the journal, oldest call first.
    pub fn journal(&self) -> Vec<Exchange> {
        lock(&self.shared.journal).clone()
    }

    /// How many such calls have arrived.
    pub fn count(&self, calls: &Calls) -> usize {
        lock(&self.shared.journal).iter().filter(|call| calls.include(call.class, &call.name)).count()
    }
}

async fn accept(listener: TcpListener, shared: Arc<Shared>) {
    let mut connections = JoinSet::new();
    while let Ok((stream, _)) = listener.accept().await {
        while connections.try_join_next().is_some() {}
        let (shared, _) = (shared.clone(), stream.set_nodelay(true));
        connections.spawn(async move {
            let service = service_fn(|request| receive(shared.clone(), request));
            let _ = auto::Builder::new(TokioExecutor::new()).serve_connection(TokioIo::new(stream), service).await;
        });
    }
}

/// An error closes the connection, or resets the stream, with no reply.
async fn receive(
    shared: Arc<Shared>,
    request: http::Request<Incoming>,
) -> Result<http::Response<BoxBody<Bytes, Infallible>>> {
    let (head, body) = request.into_parts();
    let request = Request::from_parts(head, body.collect().await?.to_bytes());
    // A call that has arrived goes on, whatever becomes of the caller.
    let mut response = tokio::spawn(async move { shared.serve(request).await }).await?.context("lost on purpose")?;
    Ok(match response.extensions_mut().remove::<HeaderMap>() {
        Some(trailers) => response.map(|body| Full::new(body).with_trailers(async { Some(Ok(trailers)) }).boxed()),
        None => response.map(|body| Full::new(body).boxed()),
    })
}

impl Shared {
    async fn serve(&self, request: Request) -> Option<Response> {
        let (class, name) = self.service.classify(&request);
        let fault = self.faults.select(|calls| calls.include(class, &name));
        let line = {
            let mut journal = lock(&self.journal);
            journal.push(Exchange { class, name, request: request.clone(), response: None });
            journal.len() - 1
        };
        let Some((fault, handle)) = fault else { return Some(self.apply(line).await) };
        // A test that sees the strike may count on what the fault has done by then.
        let response = match &fault {
            Fault::Rebuff(how) => Some(self.record(line, self.service.rebuff(&request, *how))),
            Fault::Answer(response) => Some(self.record(line, response.clone())),
            Fault::LoseRequest | Fault::Hold => None,
            Fault::LandLate => {
                lock(&self.late).push(line);
                None
            }
            Fault::LoseReply | Fault::HoldReply => Some(self.apply(line).await),
            Fault::Stale => match self.last_answer(&request) {
                Some(response) => Some(self.record(line, response)),
                None => return Some(self.apply(line).await),
            },
        };
        handle.strike();
        if matches!(fault, Fault::Hold | Fault::HoldReply) {
            handle.lifted().await;
        }
        match fault {
            Fault::Hold => Some(self.apply(line).await),
            Fault::LoseReply => None,
            _ => response,
        }
    }

    async fn apply(&self, line: usize) -> Response {
        let request = lock(&self.journal)[line].request.clone();
        self.record(line, self.service.answer(&request).await)
    }

    fn record(&self, line: usize, response: Response) -> Response {
        lock(&self.journal)[line].response = Some(response.clone());
        response
    }

    fn last_answer(&self, request: &Request) -> Option<Response> {
        let is_same = |other: &Request| {
            (other.method(), other.uri(), other.body()) == (request.method(), request.uri(), request.body())
        };
        lock(&self.journal).iter().rev().filter(|call| is_same(&call.request)).find_map(|call| call.response.clone())
    }
}
