//! What `--listen` serves.

use std::net::SocketAddr;

use anyhow::{Context, Result};
use axum::Router;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;

use super::metrics::METRICS;
use crate::shutdown::RUNTIME;

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

/// Serves the metrics, the probes and `routes` until the process ends.
pub fn serve(address: &str, routes: Router) -> Result<SocketAddr> {
    let listener = RUNTIME
        .block_on(tokio::net::TcpListener::bind(address))
        .with_context(|| format!("cannot listen on {address} (--listen)"))?;
    let bound = listener.local_addr()?;
    let routes = routes
        .route("/metrics", get(async || ([(CONTENT_TYPE, OPEN_METRICS)], METRICS.render())))
        .route("/healthz", get(async || "ok\n"))
        .route("/readyz", get(ready));
    RUNTIME.spawn(super::connections::serve(listener, routes));
    tracing::info!("listening on http://{bound}");
    Ok(bound)
}

async fn ready() -> (StatusCode, String) {
    match METRICS.trouble() {
        Some(trouble) => (StatusCode::SERVICE_UNAVAILABLE, super::log::harmless(&trouble) + "\n"),
        None => (StatusCode::OK, "ok\n".to_owned()),
    }
}
