//! An API server with no objects, whose answers a test may replace.

use std::convert::Infallible;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;
use axum::Router;
use axum::body::{Body, to_bytes};
use axum::response::Response;
use ebbtide_cluster::{Api, Connection, Rate};
use ebbtide_lab::Workdir;
use futures::stream;
use http::Method;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::task::JoinSet;

#[derive(Clone, Debug)]
pub struct Call {
    pub at: Instant,
    pub method: Method,
    pub path: String,
    pub query: String,
    pub body: Value,
}

impl Call {
    pub fn watches(&self, resource: &str) -> bool {
        self.path.ends_with(resource) && self.query.contains("watch=true")
    }

    pub fn lists(&self, resource: &str) -> bool {
        self.path.ends_with(resource) && !self.watches(resource) && !self.query.ends_with("limit=1")
    }
}

pub enum Answer {
    Json(Value),
    Status(u16),
    /// 429, with this `Retry-After`.
    Throttle(u64),
    /// A watch that says nothing and ends after this long.
    Quiet(Duration),
    Late(Duration, Box<Answer>),
    Hang,
}

pub fn empty_list(version: u64) -> Answer {
    Answer::Json(json!({"metadata": {"resourceVersion": version.to_string()}, "items": []}))
}

pub struct Server {
    pub api: Api,
    calls: Arc<Mutex<Vec<Call>>>,
    _workdir: Arc<Workdir>,
    _task: JoinSet<()>,
}

impl Server {
    /// Where `script` has no answer, lists are empty at version 100 and watches stay quiet.
    pub async fn start(rate: Rate, script: impl FnMut(&Call) -> Option<Answer> + Send + 'static) -> Result<Self> {
        let (calls, script) = (Arc::new(Mutex::new(Vec::new())), Arc::new(Mutex::new(script)));
        let journal = calls.clone();
        let router = Router::new().fallback(async move |request: axum::extract::Request| {
            let (head, body) = request.into_parts();
            let call = Call {
                at: Instant::now(),
                method: head.method,
                path: head.uri.path().into(),
                query: head.uri.query().unwrap_or_default().into(),
                body: serde_json::from_slice(&to_bytes(body, usize::MAX).await.unwrap()).unwrap_or_default(),
            };
            let usual = if call.watches("") { Answer::Quiet(Duration::from_secs(3600)) } else { empty_list(100) };
            let answer = script.lock().unwrap()(&call).unwrap_or(usual);
            journal.lock().unwrap().push(call);
            respond(answer).await
        });
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let kubeconfig = json!({
            "current-context": "it",
            "contexts": [{"name": "it", "context": {"cluster": "it", "user": "it"}}],
            "clusters": [{"name": "it", "cluster": {"server": format!("http://{}", listener.local_addr()?)}}],
            "users": [{"name": "it", "user": {}}],
        });
        let workdir = Workdir::new()?;
        let kubeconfig = Some(workdir.write("kubeconfig", kubeconfig.to_string())?);
        let api = Api::new(&Connection { kubeconfig, ..Connection::default() }, rate).await?;
        let task = JoinSet::from_iter([async move { axum::serve(listener, router).await.unwrap() }]);
        Ok(Self { api, calls, _workdir: workdir, _task: task })
    }

    pub fn calls(&self, wanted: impl Fn(&Call) -> bool) -> Vec<Call> {
        self.calls.lock().unwrap_or_else(PoisonError::into_inner).iter().filter(|call| wanted(call)).cloned().collect()
    }
}

async fn respond(answer: Answer) -> Response {
    let response = Response::builder();
    match answer {
        Answer::Json(value) => response.body(value.to_string().into()),
        Answer::Status(code) => response.status(code).body(json!({"details": {"name": "it"}}).to_string().into()),
        Answer::Throttle(seconds) => response.status(429).header("Retry-After", seconds).body(Body::empty()),
        Answer::Quiet(length) => response.body(Body::from_stream(stream::once(async move {
            tokio::time::sleep(length).await;
            Ok::<_, Infallible>("")
        }))),
        Answer::Late(delay, answer) => {
            tokio::time::sleep(delay).await;
            return Box::pin(respond(*answer)).await;
        }
        Answer::Hang => std::future::pending().await,
    }
    .unwrap()
}
