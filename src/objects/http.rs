//! The HTTP client of every store and RPC server: it keeps credentials with their host, and gives transfers a least rate.

use std::collections::BTreeMap;
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use bytes::Bytes;
use futures::StreamExt;
use futures::future::BoxFuture;
use hyper::body::{Body, Frame};
use object_store::client::{
    HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpResponse, HttpResponseBody, HttpService,
};
use object_store::{ClientConfigKey, ClientOptions};
use parking_lot::Mutex;
use reqwest::header::{CONTENT_LENGTH, CONTENT_TYPE, ETAG, HeaderMap, HeaderName, LOCATION, RANGE};
use tokio::time::{Instant, Sleep};
use url::Url;

use super::echo::Echoes;

/// A request that has been silent for this long counts as failed.
pub const STALL: Duration = Duration::from_secs(10);
/// So does one that takes longer than [`STALL`] over this much of its answer.
const LEAST_BYTES: usize = 10 << 10;
const MAX_REDIRECTS: usize = 10;
/// The headers that follow a redirect to another host.
const PUBLIC_HEADERS: [HeaderName; 3] = [RANGE, CONTENT_TYPE, CONTENT_LENGTH];
/// How much of an error's page is read.
const ERROR_BYTES: usize = 16 << 10;

/// Makes the clients. Of the options it follows the timeouts, the default headers and whether plain HTTP is allowed.
#[derive(Debug)]
pub struct Connector;

impl HttpConnector for Connector {
    fn connect(&self, options: &ClientOptions) -> object_store::Result<HttpClient> {
        let time = |key| options.get_config_value(&key).and_then(|text| humantime::parse_duration(&text).ok());
        let transport = Transport {
            connect_timeout: time(ClientConfigKey::ConnectTimeout).unwrap_or(STALL),
            timeout: time(ClientConfigKey::Timeout),
            allows_http: options.get_config_value(&ClientConfigKey::AllowHttp).is_some_and(|allowed| allowed == "true"),
        };
        Ok(HttpClient::new(Service {
            client: transport
                .client()
                .map_err(|error| object_store::Error::Generic { store: "HTTP", source: error.into() })?,
            headers: options.get_default_headers().cloned().unwrap_or_default(),
            silence: time(ClientConfigKey::ReadTimeout).unwrap_or(Duration::MAX),
        }))
    }
}

/// The settings that reqwest fixes for a client's life.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Transport {
    connect_timeout: Duration,
    timeout: Option<Duration>,
    allows_http: bool,
}

impl Transport {
    /// Clients are shared, because making one reads all of the system's certificates and blocks meanwhile.
    fn client(self) -> reqwest::Result<HttpClient> {
        static CLIENTS: Mutex<BTreeMap<Transport, HttpClient>> = Mutex::new(BTreeMap::new());
        let mut clients = CLIENTS.lock();
        if let Some(client) = clients.get(&self) {
            return Ok(client.clone());
        }
        let mut builder = reqwest::Client::builder()
            .user_agent(concat!("ledgertap/", env!("CARGO_PKG_VERSION")))
            .redirect(reqwest::redirect::Policy::none())
            .https_only(!self.allows_http)
            .http1_only()
            .connect_timeout(self.connect_timeout);
        if let Some(timeout) = self.timeout {
            builder = builder.timeout(timeout);
        }
        Ok(clients.entry(self).or_insert(HttpClient::new(builder.build()?)).clone())
    }
}

#[derive(Debug)]
struct Service {
    client: HttpClient,
    headers: HeaderMap,
    /// How long an answer may take to begin.
    silence: Duration,
}

impl HttpService for Service {
    fn call<'s: 'f, 'f>(&'s self, mut request: HttpRequest) -> BoxFuture<'f, Result<HttpResponse, HttpError>> {
        Box::pin(async move {
            request.headers_mut().extend(self.headers.clone());
            let (mut head, body) = self.follow(request.clone()).await?.into_parts();
            let body = HttpResponseBody::new(Paced::new(body));
            if !head.status.is_success() {
                let page = read_up_to(body, ERROR_BYTES).await.unwrap_or_default();
                let reason = match head.status.as_u16() {
                    404 => String::new(),
                    _ => Echoes::of(request.uri().query(), request.headers()).reason(&String::from_utf8_lossy(&page)),
                };
                return Ok(HttpResponse::from_parts(head, reason.into()));
            }
            if !head.headers.contains_key(CONTENT_LENGTH) {
                // object_store refuses an answer without a length, which proxies often send. Here 0 means unknown.
                head.headers.insert(CONTENT_LENGTH, 0.into());
                // With a tag, it would resume a broken transfer by that length.
                head.headers.remove(ETAG);
            }
            Ok(HttpResponse::from_parts(head, body))
        })
    }
}

impl Service {
    /// reqwest would give another host the URL as `Referer`, and every header that it does not know to be a credential.
    async fn follow(&self, mut request: HttpRequest) -> Result<HttpResponse, HttpError> {
        for _ in 0..=MAX_REDIRECTS {
            let response = tokio::time::timeout(self.silence, self.client.execute(request.clone())).await;
            let response = response.map_err(|_| failure(HttpErrorKind::Timeout, "the request timed out"))??;
            let location = response.headers().get(LOCATION).filter(|_| response.status().is_redirection());
            let Some(location) = location else { return Ok(response) };
            request = redirected(request, &String::from_utf8_lossy(location.as_bytes()))
                .ok_or_else(|| failure(HttpErrorKind::Unknown, "it redirects to what is no http or https URL"))?;
        }
        Err(failure(HttpErrorKind::Unknown, "it redirects without end"))
    }
}

fn redirected(mut request: HttpRequest, location: &str) -> Option<HttpRequest> {
    let from = Url::parse(&request.uri().to_string()).ok()?;
    let to = from.join(location).ok().filter(|to| matches!(to.scheme(), "http" | "https"))?;
    if to.origin() != from.origin() {
        let kept = request.headers().iter().filter(|(name, _)| PUBLIC_HEADERS.contains(name));
        *request.headers_mut() = kept.map(|(name, value)| (name.clone(), value.clone())).collect();
    }
    *request.uri_mut() = to.as_str().parse().ok()?;
    Some(request)
}

fn failure(kind: HttpErrorKind, why: &str) -> HttpError {
    HttpError::new_boxed(kind, why.into())
}

/// A body, or as soon as it is longer than `limit`, what has come of it.
pub async fn read_up_to(body: HttpResponseBody, limit: usize) -> Result<Vec<u8>, HttpError> {
    let mut pieces = body.bytes_stream();
    let mut bytes = Vec::new();
    while bytes.len() <= limit
        && let Some(piece) = pieces.next().await
    {
        bytes.extend_from_slice(&piece?);
    }
    Ok(bytes)
}

/// A body that fails when it comes too slowly. Only the time spent waiting for it counts.
struct Paced {
    body: HttpResponseBody,
    /// What must still come, and within how much waiting.
    due: usize,
    left: Duration,
    deadline: Option<Pin<Box<Sleep>>>,
}

impl Paced {
    fn new(body: HttpResponseBody) -> Self {
        Self { body, due: LEAST_BYTES, left: STALL, deadline: None }
    }
}

impl Body for Paced {
    type Data = Bytes;
    type Error = HttpError;

    fn poll_frame(self: Pin<&mut Self>, context: &mut Context) -> Poll<Option<Result<Frame<Bytes>, HttpError>>> {
        let this = self.get_mut();
        let Poll::Ready(frame) = Pin::new(&mut this.body).poll_frame(context) else {
            let deadline = this.deadline.get_or_insert_with(|| Box::pin(tokio::time::sleep(this.left)));
            ready!(deadline.as_mut().poll(context));
            let why = format!("the transfer is slower than {} KiB in {} s", LEAST_BYTES >> 10, STALL.as_secs());
            return Poll::Ready(Some(Err(failure(HttpErrorKind::Timeout, &why))));
        };
        if let Some(deadline) = this.deadline.take() {
            this.left = deadline.deadline().saturating_duration_since(Instant::now());
        }
        let size = frame.iter().flatten().filter_map(Frame::data_ref).map(Bytes::len).sum();
        this.due = this.due.saturating_sub(size);
        if this.due == 0 {
            this.due = LEAST_BYTES;
            this.left = STALL;
        }
        Poll::Ready(frame)
    }
}
