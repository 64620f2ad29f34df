//! `/metrics` and `/health-check`.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;

use anyhow::{Context, Result};
use axum::Router;
use axum::http::{StatusCode, header};
use axum::routing::get;
use metrics_exporter_prometheus::PrometheusHandle;
use tokio::net::TcpListener;

use super::board::{Board, Health};
use super::gauges;
use crate::show::Escaped;

const EXPOSITION_FORMAT: &str = "text/plain; version=0.0.4; charset=utf-8";

/// Serves in the background, and gives the address that it got.
pub async fn serve(address: &str, board: Arc<Board>, counters: PrometheusHandle) -> Result<SocketAddr> {
    let listener = bind(address)
        .await
        .with_context(|| format!("--address: cannot listen on {address:?}; give a free HOST:PORT or :PORT"))?;
    let bound = listener.local_addr()?;
    let metrics = {
        let board = board.clone();
        async move || ([(header::CONTENT_TYPE, EXPOSITION_FORMAT)], counters.render() + &gauges::render(&board))
    };
    let routes =
        Router::new().route("/metrics", get(metrics)).route("/health-check", get(async move || answer(board.health())));
    tokio::spawn(axum::serve(listener, routes).into_future());
    Ok(bound)
}

/// As in Go, an address with no host is every address of the machine.
pub async fn bind(address: &str) -> std::io::Result<TcpListener> {
    match address.strip_prefix(':').and_then(|port| port.parse::<u16>().ok()) {
        Some(port) => {
            TcpListener::bind(&[(Ipv6Addr::UNSPECIFIED, port).into(), (Ipv4Addr::UNSPECIFIED, port).into()][..]).await
        }
        None => TcpListener::bind(address).await,
    }
}

fn answer(Health { failure, mut outages, slow_plan }: Health) -> (StatusCode, String) {
    outages.extend(slow_plan.map(|took| format!("a plan took {took:.1?}, which is longer than --scan-interval")));
    let (code, verdict) = match failure {
        None => (StatusCode::OK, "OK".into()),
        Some(failure) => (StatusCode::INTERNAL_SERVER_ERROR, format!("Error: {failure}")),
    };
    (code, outages.iter().fold(verdict, |body, outage| format!("{body}\n{}", Escaped(outage))))
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_slow_plan_shows_and_calls_for_no_restart() {
        let health = Health { failure: None, outages: Vec::new(), slow_plan: Some(Duration::from_millis(12_340)) };
        assert_eq!(
            answer(health),
            (StatusCode::OK, "OK\na plan took 12.3s, which is longer than --scan-interval".into())
        );
    }
}
