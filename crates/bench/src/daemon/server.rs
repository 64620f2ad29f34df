//! A stand-in API server: it lists a fixed cluster, relays pod events, and stores what it is sent.

use std::collections::{HashMap, HashSet};
use std::convert::Infallible;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;
use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::http::{Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use futures::{StreamExt, stream};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::{Notify, mpsc};
use tokio::task::JoinSet;

use crate::stencil::{Format, Replica, Stencils, entry, entry_header};

const PODS: &str = "/api/v1/pods";
const NODES: &str = "/api/v1/nodes";
const PAGE: usize = 500;
/// Pods or events in one write to the socket.
pub const BATCH: usize = 16;

pub struct Call {
    pub at: Instant,
    pub method: Method,
    pub path: String,
    pub is_watch: bool,
}

#[derive(Default)]
pub struct Contents {
    /// The items of each resource but pods, as JSON.
    pub lists: HashMap<&'static str, Vec<String>>,
    /// What a list of pods shows.
    pub pods: Vec<Replica>,
    pub calls: Vec<Call>,
    pub stencils: Stencils,
    /// What has been written, by its path.
    pub stored: HashMap<String, String>,
    /// The paths that have been listed since the last expiry, and so may be watched.
    listed: HashSet<String>,
}

struct Shared {
    contents: Mutex<Contents>,
    pod_events: tokio::sync::Mutex<mpsc::Receiver<Vec<u8>>>,
    expiry: Notify,
}

impl Shared {
    fn contents(&self) -> MutexGuard<'_, Contents> {
        self.contents.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub struct Server {
    pub url: String,
    shared: Arc<Shared>,
    pod_events: mpsc::Sender<Vec<u8>>,
    _serving: JoinSet<std::io::Result<()>>,
}

impl Server {
    pub async fn start() -> Result<Self> {
        let (listener, (pod_events, queue)) = (TcpListener::bind("127.0.0.1:0").await?, mpsc::channel(4));
        let url = format!("http://{}", listener.local_addr()?);
        let shared = Arc::new(Shared { contents: Mutex::default(), pod_events: queue.into(), expiry: Notify::new() });
        let routes = axum::Router::new().fallback(answer).with_state(shared.clone());
        let serving = [axum::serve(listener, routes).into_future()].into_iter().collect();
        Ok(Self { url, shared, pod_events, _serving: serving })
    }

    pub fn contents(&self) -> MutexGuard<'_, Contents> {
        self.shared.contents()
    }

    /// Sends events of these types down the watch on pods, as quickly as it is read.
    pub async fn tell(&self, events: &[(&str, Replica)]) -> Result<()> {
        for batch in events.chunks(BATCH) {
            let mut lines = Vec::new();
            for (kind, replica) in batch {
                lines.extend(format!(r#"{{"type":"{kind}","object":"#).bytes());
                lines.extend(self.contents().stencils.print(*replica, Format::Json));
                lines.extend(b"}\n");
            }
            self.pod_events.send(lines).await?;
        }
        Ok(())
    }

    /// Ends every watch in the way that calls for a new list.
    pub fn expire(&self) {
        self.contents().listed.clear();
        self.shared.expiry.notify_waiters();
    }

    /// How many times both pods and nodes have been listed and then watched.
    pub fn syncs(&self) -> usize {
        let syncs_of = |path| {
            let watches: Vec<_> =
                self.contents().calls.iter().filter(|it| it.path == path).map(|it| it.is_watch).collect();
            watches.windows(2).filter(|pair| *pair == [false, true]).count()
        };
        syncs_of(PODS).min(syncs_of(NODES))
    }
}

async fn answer(State(shared): State<Arc<Shared>>, method: Method, uri: Uri, body: Bytes) -> Response {
    let query: HashMap<_, _> = form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes()).collect();
    let number = |name: &str| query.get(name).and_then(|text| text.parse::<usize>().ok()).unwrap_or_default();
    let (path, is_watch) = (uri.path(), query.contains_key("watch"));
    shared.contents().calls.push(Call { at: Instant::now(), method: method.clone(), path: path.into(), is_watch });
    let last_part = path.rsplit('/').next().unwrap_or_default();
    if query.contains_key("fieldSelector") && !is_watch {
        shared.contents().listed.insert(path.into());
    }
    if is_watch {
        watch(shared, path.into(), Duration::from_secs(number("timeoutSeconds") as u64))
    } else if method != Method::GET {
        store(&mut shared.contents(), &method, path, &body)
    } else if path == PODS && number("limit") != 1 {
        list_pods(shared)
    } else if query.contains_key("limit") {
        let contents = shared.contents();
        page(contents.lists.get(last_part).map_or(&[], Vec::as_slice), number("continue"))
    } else {
        let missing = (StatusCode::NOT_FOUND, json!({"details": {"name": last_part}}).to_string());
        shared.contents().stored.get(path).cloned().ok_or(missing).into_response()
    }
}

fn watch(shared: Arc<Shared>, path: String, length: Duration) -> Response {
    let events = stream::unfold((shared, path), async |(shared, path)| {
        let lines = tokio::select! {
            biased;
            event = expiry(&shared, &path) => event,
            lines = async { shared.pod_events.lock().await.recv().await }, if path == PODS => lines?,
        };
        Some((Ok::<_, Infallible>(lines), (shared, path)))
    });
    Body::from_stream(events.take_until(tokio::time::sleep(length))).into_response()
}

/// The event that ends a watch, once its list has expired.
async fn expiry(shared: &Shared, path: &str) -> Vec<u8> {
    let next = shared.expiry.notified();
    if shared.contents().listed.contains(path) {
        next.await;
    }
    let event = json!({"type": "ERROR", "object": {"code": 410, "message": "too old resource version"}});
    format!("{event}\n").into_bytes()
}

fn store(contents: &mut Contents, method: &Method, path: &str, body: &[u8]) -> Response {
    let Ok(mut object) = serde_json::from_slice::<Value>(body) else { return StatusCode::BAD_REQUEST.into_response() };
    object["metadata"]["resourceVersion"] = contents.calls.len().to_string().into();
    let name = object["metadata"]["name"].as_str().unwrap_or_default();
    let path = if method == Method::POST { format!("{path}/{name}") } else { path.into() };
    contents.stored.insert(path, object.to_string());
    object.to_string().into_response()
}

fn page(items: &[String], from: usize) -> Response {
    let to = items.len().min(from + PAGE);
    let metadata =
        json!({"resourceVersion": "1", "continue": if to < items.len() { to.to_string() } else { "".into() }});
    format!(r#"{{"metadata":{metadata},"items":[{}]}}"#, items.get(from..to).unwrap_or_default().join(","))
        .into_response()
}

/// In one piece and in protobuf, as a server's cache answers.
fn list_pods(shared: Arc<Shared>) -> Response {
    let pods = shared.contents().pods.clone();
    let item = move |replica: &Replica| entry(2, &shared.contents().stencils.print(*replica, Format::Protobuf));
    let (metadata, mut lengths) = (entry(1, &entry(2, b"1")), HashMap::new());
    let length = |pod: &Replica| *lengths.entry((pod.shape, pod.node.is_some())).or_insert_with(|| item(pod).len());
    let length = metadata.len() + pods.iter().map(length).sum::<usize>();
    let head = [b"k8s\0".to_vec(), entry_header(2, length), metadata].concat();
    let batches = stream::iter(pods).chunks(BATCH).map(move |pods| pods.iter().map(&item).collect::<Vec<_>>().concat());
    Body::from_stream(stream::iter([head]).chain(batches).map(Ok::<_, Infallible>)).into_response()
}
