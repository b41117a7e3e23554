//! A folder over HTTP on loopback, which counts its requests.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::Result;
use axum::http::{StatusCode, Uri};

pub struct Server {
    pub url: String,
    requests: Arc<AtomicU64>,
    _runtime: tokio::runtime::Runtime,
}

impl Server {
    pub fn start(root: &Path) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0"))?;
        let url = format!("http://{}", listener.local_addr()?);
        let requests = Arc::new(AtomicU64::new(0));
        let root = root.to_owned();
        let counter = requests.clone();
        let serve = move |uri: Uri| async move {
            counter.fetch_add(1, Ordering::Relaxed);
            std::fs::read(root.join(uri.path().trim_start_matches('/'))).map_err(|_| StatusCode::NOT_FOUND)
        };
        let routes = axum::Router::new().fallback(serve);
        runtime.spawn(axum::serve(listener, routes).into_future());
        Ok(Self { url, requests, _runtime: runtime })
    }

    pub fn requests(&self) -> u64 {
        self.requests.load(Ordering::Relaxed)
    }
}
