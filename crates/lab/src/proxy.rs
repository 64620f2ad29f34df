//! A fault proxy in front of the API server.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::Result;
use axum::Router;
use axum::body::{Body, to_bytes};
use axum::extract::State;
use axum::response::{IntoResponse, Response};
use axum::serve::ListenerExt;
use bytes::Bytes;
use futures::{StreamExt, stream};
use http::request::Parts;
use http::{Method, StatusCode, header};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::{mpsc, watch};
use tokio::time::{Instant, sleep, sleep_until};

use crate::control_plane::kubeconfig_text;
use crate::faults::{EVERY_TURN, Injected, Rules, Turns};
use crate::process::Task;
use crate::{ControlPlane, User, Workdir, lock};

/// A request to the API server.
#[derive(Clone, Debug)]
pub struct Request {
    /// The HTTP method.
    pub method: Method,
    /// The path, without the query.
    pub path: String,
    /// The JSON body, or null.
    pub body: Value,
    /// Whether it opens a watch.
    pub is_watch: bool,
}

/// Which requests a fault strikes.
pub struct Requests {
    matches: Matcher,
    turns: Turns,
}

type Matcher = Box<dyn FnMut(&Request) -> bool + Send>;

impl Requests {
    /// All of them.
    pub fn all() -> Self {
        Self::matching(|_| true)
    }

    /// Those that pass a test. The test sees every request once, so it may keep state.
    pub fn matching(test: impl FnMut(&Request) -> bool + Send + 'static) -> Self {
        Self { matches: Box::new(test), turns: EVERY_TURN }
    }

    /// The writes that pass a test.
    pub fn writes(mut test: impl FnMut(&Request) -> bool + Send + 'static) -> Self {
        Self::matching(move |request| request.method != Method::GET && test(request))
    }

    /// Only the n-th of them, counted from 1.
    pub fn nth(self, n: usize) -> Self {
        Self { turns: n..n + 1, ..self }
    }
}

/// What the proxy does to a request.
#[derive(Clone, Copy, Debug)]
pub enum Interference {
    /// Answers with this status, and passes nothing on.
    Fail(StatusCode),
    /// Passes it on late.
    Delay(Duration),
    /// Passes it on when the fault is lifted, even if the client has given up.
    Hold,
    /// Passes it on and only then strikes, holding the reply until the fault is lifted.
    HoldReply,
    /// Passes it on, and answers 504.
    LoseReply,
}

/// One client's way to the API server: plain HTTP on loopback, with a user's credentials added.
pub struct Proxy {
    shared: Arc<Shared>,
    kubeconfig: PathBuf,
    _server: Task,
}

struct Shared {
    name: String,
    upstream: kube::Client,
    workdir: Arc<Workdir>,
    rules: Rules<Matcher, Interference>,
    /// Delays by resource; `None` holds events until the fault is lifted.
    watch_delays: Rules<String, Option<Duration>>,
    /// What a watch says last when it is cut.
    cuts: watch::Sender<Bytes>,
    writes: Mutex<Vec<(Request, StatusCode)>>,
}

impl Proxy {
    /// Starts a proxy that acts as the given user.
    pub async fn start(plane: &ControlPlane, user: User) -> Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let address = listener.local_addr()?;
        let shared = Arc::new(Shared {
            name: format!("proxy-{}", address.port()),
            upstream: plane.api_as(user).await?.client(),
            workdir: plane.workdir().clone(),
            rules: Rules::new(),
            watch_delays: Rules::new(),
            cuts: watch::Sender::default(),
            writes: Mutex::default(),
        });
        let text = kubeconfig_text(json!({"server": format!("http://{address}")}), json!({}));
        let kubeconfig = plane.workdir().write(&format!("{}.kubeconfig", shared.name), text)?;
        // The handlers outlive the proxy in connection tasks, and must not keep the lab's folder alive.
        let router = Router::new().fallback(handle).with_state(Arc::downgrade(&shared));
        let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
        let server = Task::spawn(async move { drop(axum::serve(listener, router).await) });
        Ok(Self { shared, kubeconfig, _server: server })
    }

    /// The path of a kubeconfig that leads through this proxy.
    pub fn kubeconfig(&self) -> &Path {
        &self.kubeconfig
    }

    /// Interferes with requests from now on.
    pub fn inject(&self, requests: Requests, interference: Interference) -> Injected {
        self.shared.rules.add(requests.matches, requests.turns, interference)
    }

    /// Delays the events of every watch, open or future, on a resource such as `pods`.
    pub fn delay_watch(&self, resource: &str, delay: Duration) -> Injected {
        self.shared.watch_delays.add(resource.into(), EVERY_TURN, Some(delay))
    }

    /// Holds back the events of every watch on a resource until the fault is lifted.
    pub fn hold_watch(&self, resource: &str) -> Injected {
        self.shared.watch_delays.add(resource.into(), EVERY_TURN, None)
    }

    /// Ends every open watch.
    pub fn cut_watches(&self) {
        self.shared.cuts.send_replace(Bytes::new());
    }

    /// Ends every open watch as a server does that has forgotten its version, so that only a list can follow.
    pub fn expire_watches(&self) {
        let status = json!({"kind": "Status", "code": 410, "reason": "Expired", "message": "too old resource version"});
        self.shared.cuts.send_replace(format!("{}\n", json!({"type": "ERROR", "object": status})).into());
    }

    /// The writes that reached the API server, each with its answer.
    pub fn writes(&self) -> Vec<(Request, StatusCode)> {
        lock(&self.shared.writes).clone()
    }
}

async fn handle(State(shared): State<std::sync::Weak<Shared>>, request: axum::extract::Request) -> Response {
    let (parts, body) = request.into_parts();
    let (Some(shared), Ok(body)) = (shared.upgrade(), to_bytes(body, usize::MAX).await) else {
        return failure(StatusCode::BAD_GATEWAY);
    };
    // A request that has left its client goes on, whatever becomes of the client.
    tokio::spawn(shared.interfere(parts, body)).await.unwrap_or_else(|_| failure(StatusCode::BAD_GATEWAY))
}

fn failure(code: StatusCode) -> Response {
    let status = json!({
        "apiVersion": "v1", "kind": "Status", "status": "Failure", "code": code.as_u16(),
        "reason": code.canonical_reason().unwrap_or_default().replace(' ', ""),
        "message": format!("the lab's proxy answers {code}"),
    });
    (code, [(header::CONTENT_TYPE, "application/json")], status.to_string()).into_response()
}

impl Shared {
    async fn interfere(self: Arc<Self>, parts: Parts, body: Bytes) -> Response {
        let request = Request {
            method: parts.method.clone(),
            path: parts.uri.path().into(),
            body: serde_json::from_slice(&body).unwrap_or_default(),
            is_watch: parts.uri.query().unwrap_or("").split('&').any(|pair| matches!(pair, "watch=true" | "watch=1")),
        };
        let selected = self.rules.select(|matches| matches(&request));
        let forward = self.forward(&request, parts, body);
        let Some((interference, fault)) = selected else { return forward.await };
        self.workdir.log(&self.name, format_args!("{interference:?}: {} {}", request.method, request.path));
        if !matches!(interference, Interference::HoldReply | Interference::LoseReply) {
            fault.strike();
        }
        match interference {
            Interference::Fail(code) => failure(code),
            Interference::Delay(delay) => {
                sleep(delay).await;
                forward.await
            }
            Interference::Hold => {
                fault.lifted().await;
                forward.await
            }
            Interference::HoldReply => {
                let response = forward.await;
                fault.strike();
                fault.lifted().await;
                response
            }
            Interference::LoseReply => {
                forward.await;
                fault.strike();
                failure(StatusCode::GATEWAY_TIMEOUT)
            }
        }
    }

    async fn forward(self: &Arc<Self>, request: &Request, mut parts: Parts, body: Bytes) -> Response {
        for name in [header::HOST, header::AUTHORIZATION, header::ACCEPT_ENCODING] {
            parts.headers.remove(name);
        }
        let Ok(response) = self.upstream.send(http::Request::from_parts(parts, body.into())).await else {
            return failure(StatusCode::BAD_GATEWAY);
        };
        if request.method != Method::GET {
            let (status, Request { method, path, body, .. }) = (response.status(), request);
            self.workdir.log(&self.name, format_args!("{} {method} {path} {body}", status.as_u16()));
            lock(&self.writes).push((request.clone(), status));
        }
        let response = response.map(Body::new);
        if request.is_watch { response.map(|events| self.relay(&request.path, events)) } else { response }
    }

    /// Reads events as they come and hands them on when due, so that delays do not add up.
    fn relay(self: &Arc<Self>, path: &str, events: Body) -> Body {
        let (sender, receiver) = mpsc::unbounded_channel();
        let (shared, mut cuts) = (Arc::downgrade(self), self.cuts.subscribe());
        let resource = path.rsplit('/').next().unwrap_or_default().to_owned();
        let reader = Task::spawn(async move {
            let cut = Box::pin(async move { cuts.changed().await.map(|()| cuts.borrow().clone()) });
            let mut chunks = events.into_data_stream().take_until(cut);
            while let Some(chunk) = chunks.next().await {
                let fault = shared.upgrade().and_then(|shared| shared.watch_delays.select(|name| *name == resource));
                let _ = sender.send((chunk, Instant::now(), fault));
            }
            if let Some(Ok(last_words)) = chunks.take_result() {
                let _ = sender.send((Ok(last_words), Instant::now(), None));
            }
        });
        Body::from_stream(stream::unfold((receiver, reader), |(mut receiver, reader)| async {
            let (chunk, arrival, fault) = receiver.recv().await?;
            if let Some((delay, fault)) = fault {
                fault.strike();
                match delay {
                    Some(delay) => sleep_until(arrival + delay).await,
                    None => fault.lifted().await,
                }
            }
            Some((chunk, (receiver, reader)))
        }))
    }
}
