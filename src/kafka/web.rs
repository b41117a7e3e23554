//! Asking the web servers beside a cluster, its registry and its token server, for JSON.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use object_store::client::{HttpError, HttpRequest};
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderValue};
use reqwest::{Certificate, Method, StatusCode};
use serde_json::Value;
use url::Url;

use crate::error::{Fault, fault};
use crate::objects::http::{Client, Connector, Throttle, read_up_to};
use crate::objects::{Access, Echoes, client_options};

/// How long a request may take, from its first byte to the answer's last.
const TIMEOUT: Duration = Duration::from_secs(15);
/// The largest answer. A registry sends a whole schema back.
const MOST_BYTES: usize = 4 << 20;
/// How much of a server's own words an error repeats.
const MOST_QUOTED_CHARS: usize = 2000;

/// What a server that works has said.
pub struct Answer {
    pub status: StatusCode,
    /// Null, if it is not JSON.
    pub body: Value,
    echoes: Echoes,
}

impl Answer {
    /// The texts among `fields` without the request's credentials, after a colon, or nothing.
    pub fn quote<'a>(&self, fields: impl IntoIterator<Item = &'a Value>) -> String {
        let words = Vec::from_iter(fields.into_iter().filter_map(Value::as_str)).join("; ");
        if words.is_empty() { words } else { format!(": {}", self.echoes.mask_up_to(&words, MOST_QUOTED_CHARS)) }
    }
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

/// A server that answers in JSON.
#[derive(Clone)]
pub struct JsonServer {
    client: Client,
    echoes: Echoes,
}

impl JsonServer {
    /// `headers` go with every request. `ca` is a PEM file of further roots to trust, with the setting that names it.
    pub fn new(url: &Url, headers: HeaderMap, ca: Option<(&Path, &str)>) -> Result<Self> {
        let name = up_to_path(url);
        let throttle = Throttle::of(name, name.to_owned(), None, Access::default().longest_pause());
        let roots = ca.map(|(path, setting)| read_roots(path, setting)).transpose()?.unwrap_or_default();
        let echoes = Echoes::of(url.query(), &headers);
        let client =
            Connector { roots, ..Connector::new(throttle) }.client(&client_options(headers).with_timeout(TIMEOUT));
        Ok(Self { client: client.context("cannot make an HTTP client")?, echoes })
    }

    /// Posts `content`, which is a media type and a text, or without it gets `url`.
    pub async fn ask(&self, url: &Url, content: Option<(&'static str, &str)>) -> Result<Answer, Failure> {
        let mut request = HttpRequest::new(content.map_or("", |(_, text)| text).to_owned().into());
        *request.uri_mut() = url.as_str().parse().map_err(|error| Failure::Down(format!("its URL is bad: {error}")))?;
        if let Some((media_type, _)) = content {
            *request.method_mut() = Method::POST;
            request.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(media_type));
        }
        let failure = |error: HttpError| {
            let why = crate::objects::explain(&error.into());
            if why.contains("certificate") { Failure::Untrusted(why) } else { Failure::Down(why) }
        };
        let (head, body) = self.client.send(request).await.map_err(failure)?.into_parts();
        let status = head.status;
        if status.is_server_error() || matches!(status, StatusCode::REQUEST_TIMEOUT | StatusCode::TOO_MANY_REQUESTS) {
            return Err(Failure::Down(format!("it answers {status}")));
        }
        let body = read_up_to(body, MOST_BYTES).await.map_err(failure)?;
        if body.len() > MOST_BYTES {
            return Err(Failure::Down(format!("it answers with more than {} MiB", MOST_BYTES >> 20)));
        }
        Ok(Answer { status, body: serde_json::from_slice(&body).unwrap_or_default(), echoes: self.echoes.clone() })
    }
}

fn read_roots(path: &Path, setting: &str) -> Result<Vec<u8>> {
    let unusable = |why: String| Fault::usage(format!("cannot use {} ({setting}): {why}", path.display()));
    let pem = std::fs::read(path).map_err(|error| unusable(error.to_string()))?;
    match Certificate::from_pem_bundle(&pem) {
        Ok(roots) if !roots.is_empty() => Ok(pem),
        _ => Err(unusable("it holds no PEM certificate".to_owned()).into()),
    }
}

/// Serves `routes` on loopback until the tests end.
#[cfg(test)]
pub fn serve(routes: axum::Router) -> std::net::SocketAddr {
    use crate::shutdown::RUNTIME;
    let listener = RUNTIME.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let address = listener.local_addr().unwrap();
    RUNTIME.spawn(async { axum::serve(listener, routes).await });
    address
}
