//! What `--inspect-address` serves. It names pods, so it is kept apart from the metrics port. It changes nothing.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::Router;
use axum::extract::{Path, Request, State};
use axum::http::uri::Authority;
use axum::http::{StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::get;
use ebbtide_core::model::{NodeName, ObjectKey};
use serde::Serialize;

use super::http::bind;
use super::queries::QueryChannel;
use crate::report::{POLICY, Report};
use crate::show::versioned;

/// Serves in the background. The autoscaler's work does not depend on it, so a port that is taken is only a warning.
pub async fn serve(address: &str, queries: Arc<QueryChannel>) {
    if address.is_empty() {
        return;
    }
    match bind(address).await.and_then(|listener| Ok((listener.local_addr()?, listener))) {
        Ok((bound, listener)) => {
            tracing::info!(address = %bound, "answering `status` and `explain`");
            tokio::spawn(axum::serve(listener, routes(queries, bound)).into_future());
        }
        Err(error) => tracing::warn!(
            "--inspect-address: cannot listen on {address:?}, so `status`, `explain` and the report get no answer: {error}"
        ),
    }
}

fn routes(queries: Arc<QueryChannel>, bound: SocketAddr) -> Router {
    Router::new()
        .route("/", get(report))
        .route("/v1/overview", get(overview))
        .route("/v1/nodes/{name}", get(node))
        .route("/v1/pods/{namespace}/{name}", get(pod))
        .layer(middleware::from_fn_with_state(bound, guard))
        .with_state(queries)
}

/// A web page can point its own name at 127.0.0.1, and would then read a forwarded port as its own site.
async fn guard(State(bound): State<SocketAddr>, request: Request, next: Next) -> Response {
    let host = request.headers().get(header::HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
    let is_local = |host: &str| host == "localhost" || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok();
    if bound.ip().is_loopback() && !host.is_some_and(|host| is_local(host.host())) {
        return failure(StatusCode::FORBIDDEN, "ask for this port by the name localhost, or by its address");
    }
    let headers = [(header::X_CONTENT_TYPE_OPTIONS, "nosniff"), (header::CACHE_CONTROL, "no-store")];
    (headers, next.run(request).await).into_response()
}

async fn report(State(queries): State<Arc<QueryChannel>>) -> Response {
    let Some(overview) = queries.ask(|engine, chronicle| engine.overview(chronicle)).await else {
        return (StatusCode::SERVICE_UNAVAILABLE, "This instance does not lead. Forward the leader's port.")
            .into_response();
    };
    // A large cluster's page must not hold up the threads that renew the Lease.
    let page = tokio::task::spawn_blocking(move || Report::live(&overview).render()).await.unwrap_or_default();
    ([(header::CONTENT_SECURITY_POLICY, format!("{}; frame-ancestors 'none'", *POLICY))], Html(page)).into_response()
}

async fn overview(State(queries): State<Arc<QueryChannel>>) -> Response {
    answer(queries.ask(|engine, chronicle| Some(engine.overview(chronicle))).await, "")
}

async fn node(State(queries): State<Arc<QueryChannel>>, Path(name): Path<String>) -> Response {
    let (missing, name) = (format!("there is no node {name}"), NodeName::new(name));
    answer(queries.ask(move |engine, chronicle| engine.explain_node(&name, chronicle)).await, &missing)
}

async fn pod(State(queries): State<Arc<QueryChannel>>, Path((namespace, name)): Path<(String, String)>) -> Response {
    let key = ObjectKey::new(namespace, name);
    let missing = format!("there is no pod {key}, or it has finished");
    answer(queries.ask(move |engine, _| engine.explain_pod(&key)).await, &missing)
}

fn answer(found: Option<Option<impl Serialize>>, missing: &str) -> Response {
    match found {
        Some(Some(value)) => json(StatusCode::OK, &versioned(&value)),
        Some(None) => failure(StatusCode::NOT_FOUND, missing),
        None => failure(StatusCode::SERVICE_UNAVAILABLE, "this instance does not lead"),
    }
}

fn failure(status: StatusCode, error: &str) -> Response {
    json(status, &serde_json::json!({ "error": error }))
}

fn json(status: StatusCode, value: &impl Serialize) -> Response {
    // The views hold only strings, numbers and lists, none of which can fail.
    (status, [(header::CONTENT_TYPE, "application/json")], serde_json::to_vec(value).unwrap_or_default())
        .into_response()
}
