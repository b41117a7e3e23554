//! Asking the web servers beside a cluster, its registry and its token server, for JSON.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use reqwest::{RequestBuilder, StatusCode};
use serde_json::Value;
use url::Url;

use crate::error::{Fault, fault};
use crate::observe::secrets;

/// The largest answer. A registry sends a whole schema back.
const MOST_BYTES: usize = 4 << 20;
/// How much of a server's own words an error repeats.
const MOST_QUOTED_CHARS: usize = 2000;

/// What a server that works has said.
pub struct Answer {
    pub status: StatusCode,
    /// Null, if it is not JSON.
    pub body: Value,
}

/// Why there is no answer.
pub enum Failure {
    /// It is worth another try.
    Down(String),
    Untrusted(String),
}

/// `setting` names where `text` was given.
pub fn parse_url(text: &str, setting: &str) -> Result<Url> {
    match Url::parse(text.trim()) {
        _ if text.contains("{{") => fault!(Usage, "{setting} still has a {{{{ PLACEHOLDER }}}}"; "fill it in"),
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(url),
        _ => fault!(Usage, "{setting} must be an http:// or https:// URL"),
    }
}

/// A query may hold a token.
pub fn up_to_path(url: &Url) -> &str {
    url[..url::Position::AfterPath].trim_end_matches('/')
}

/// `ca` is a PEM file of further roots to trust, with the setting that names it.
pub fn client(ca: Option<(&Path, &str)>) -> Result<reqwest::Client> {
    let http = reqwest::Client::builder().connect_timeout(Duration::from_secs(5)).timeout(Duration::from_secs(15));
    let mut http = http.referer(false);
    if let Some((path, setting)) = ca {
        let unusable = |why: String| Fault::usage(format!("cannot use {} ({setting}): {why}", path.display()));
        let pem = std::fs::read(path).map_err(|error| unusable(error.to_string()))?;
        let roots = reqwest::Certificate::from_pem_bundle(&pem).ok().filter(|roots| !roots.is_empty());
        http = http.tls_certs_merge(roots.ok_or_else(|| unusable("it holds no PEM certificate".to_owned()))?);
    }
    http.build().context("cannot make an HTTP client")
}

/// Masks a password, also as a server that echoes the request would show it.
pub fn mask_basic(user: &str, password: &str) {
    let pair = format!("{user}:{password}");
    secrets::register(&base64_simd::STANDARD_NO_PAD.encode_to_string(&pair));
    secrets::register(&pair);
    secrets::register(password);
}

pub async fn send(request: RequestBuilder) -> Result<Answer, Failure> {
    let failure = |error: reqwest::Error| {
        let why = format!("{:#}", anyhow::Error::new(error.without_url()));
        if why.contains("certificate") { Failure::Untrusted(why) } else { Failure::Down(why) }
    };
    let mut response = request.send().await.map_err(failure)?;
    let status = response.status();
    if status.is_server_error() || matches!(status, StatusCode::REQUEST_TIMEOUT | StatusCode::TOO_MANY_REQUESTS) {
        return Err(Failure::Down(format!("it answers {status}")));
    }
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(failure)? {
        body.extend_from_slice(&chunk);
        if body.len() > MOST_BYTES {
            return Err(Failure::Down(format!("it answers with more than {} MiB", MOST_BYTES >> 20)));
        }
    }
    Ok(Answer { status, body: serde_json::from_slice(&body).unwrap_or_default() })
}

/// The texts among `fields`, after a colon, or nothing. Secrets go before the cut, which could leave a part of one.
pub fn quote<'a>(fields: impl IntoIterator<Item = &'a Value>) -> String {
    let words = secrets::scrub(&Vec::from_iter(fields.into_iter().filter_map(Value::as_str)).join("; "));
    if words.is_empty() { words } else { ": ".chars().chain(words.chars().take(MOST_QUOTED_CHARS)).collect() }
}
