//! The one HTTP client, for stores, RPC servers, the registry and the token server. It keeps credentials with their
//! host, gives transfers a least rate, and leaves a busy server alone.

mod body;
mod throttle;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures::future::BoxFuture;
use object_store::client::{
    HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpResponse, HttpResponseBody, HttpService,
};
use object_store::{ClientConfigKey, ClientOptions};
use parking_lot::Mutex;
use reqwest::header::{
    ACCEPT, CONTENT_LENGTH, CONTENT_TYPE, ETAG, HeaderMap, HeaderName, LOCATION, RANGE, TRANSFER_ENCODING,
};
use reqwest::{Certificate, Method};
use url::Url;

use super::echo::Echoes;
use body::LeastRate;
pub use body::read_up_to;
pub use throttle::{Busy, Pushback, Throttle};

/// A request that has been silent for this long counts as failed, and so does a transfer that crawls for as long.
pub const STALL: Duration = Duration::from_secs(10);
const MAX_REDIRECTS: usize = 10;
/// The headers that follow a redirect to another host.
const PUBLIC_HEADERS: [HeaderName; 4] = [ACCEPT, RANGE, CONTENT_TYPE, CONTENT_LENGTH];
/// How much of an error's page is read.
const ERROR_BYTES: usize = 16 << 10;

/// Makes the clients of one server. Of the options it follows the timeouts, the default headers and whether plain HTTP
/// is allowed.
#[derive(Debug)]
pub struct Connector {
    pub throttle: Arc<Throttle>,
    /// How long the body of an answer may crawl.
    pub patience: Duration,
    /// Certificates to trust besides the system's, as PEM.
    pub roots: Vec<u8>,
}

impl Connector {
    pub fn new(throttle: Arc<Throttle>) -> Self {
        Self { throttle, patience: STALL, roots: Vec::new() }
    }

    pub fn client(&self, options: &ClientOptions) -> reqwest::Result<Client> {
        Ok(Client {
            transport: Transport { roots: self.roots.clone(), ..Transport::of(options) }.open()?,
            headers: options.get_default_headers().cloned().unwrap_or_default(),
            silence: time(options, ClientConfigKey::ReadTimeout).unwrap_or(Duration::MAX),
            patience: self.patience,
            throttle: self.throttle.clone(),
        })
    }
}

impl HttpConnector for Connector {
    fn connect(&self, options: &ClientOptions) -> object_store::Result<HttpClient> {
        let client = self.client(options).map(HttpClient::new);
        client.map_err(|error| object_store::Error::Generic { store: "HTTP", source: error.into() })
    }
}

/// Does the slow part of making the first client with `options`.
pub fn prepare(options: &ClientOptions) -> reqwest::Result<()> {
    Transport::of(options).open().map(drop)
}

fn time(options: &ClientOptions, key: ClientConfigKey) -> Option<Duration> {
    options.get_config_value(&key).and_then(|text| humantime::parse_duration(&text).ok())
}

/// The settings that reqwest fixes for a client's life.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Transport {
    connect_timeout: Duration,
    timeout: Option<Duration>,
    allows_http: bool,
    roots: Vec<u8>,
}

impl Transport {
    fn of(options: &ClientOptions) -> Self {
        Self {
            connect_timeout: time(options, ClientConfigKey::ConnectTimeout).unwrap_or(STALL),
            timeout: time(options, ClientConfigKey::Timeout),
            allows_http: options.get_config_value(&ClientConfigKey::AllowHttp).is_some_and(|allowed| allowed == "true"),
            roots: Vec::new(),
        }
    }

    /// They are shared, because making one reads all of the system's certificates and blocks meanwhile.
    fn open(self) -> reqwest::Result<HttpClient> {
        static OPEN: Mutex<BTreeMap<Transport, HttpClient>> = Mutex::new(BTreeMap::new());
        let mut open = OPEN.lock();
        if let Some(transport) = open.get(&self) {
            return Ok(transport.clone());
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
        if !self.roots.is_empty() {
            builder = builder.tls_certs_merge(Certificate::from_pem_bundle(&self.roots)?);
        }
        Ok(open.entry(self).or_insert(HttpClient::new(builder.build()?)).clone())
    }
}

#[derive(Clone, Debug)]
pub struct Client {
    transport: HttpClient,
    headers: HeaderMap,
    /// How long an answer may take to begin.
    silence: Duration,
    patience: Duration,
    throttle: Arc<Throttle>,
}

/// Answers as object_store needs them, and with no more of an error's page than its reason.
impl HttpService for Client {
    fn call<'s: 'f, 'f>(&'s self, mut request: HttpRequest) -> BoxFuture<'f, Result<HttpResponse, HttpError>> {
        Box::pin(async move {
            let (mut head, body) = self.send(request.clone()).await?.into_parts();
            if !head.status.is_success() {
                request.headers_mut().extend(self.headers.clone());
                let page = read_up_to(body, ERROR_BYTES).await.unwrap_or_default();
                let reason = match head.status.as_u16() {
                    404 => String::new(),
                    _ => Echoes::of(request.uri().query(), request.headers()).reason(&String::from_utf8_lossy(&page)),
                };
                return Ok(HttpResponse::from_parts(head, reason.into()));
            }
            // A body in chunks is not held to a length that is also given, and so would get past every limit on size.
            let is_chunked = head.headers.contains_key(TRANSFER_ENCODING) && request.method() != Method::HEAD;
            if is_chunked || !head.headers.contains_key(CONTENT_LENGTH) {
                // object_store refuses an answer without a length, which proxies often send. Here 0 means unknown.
                head.headers.insert(CONTENT_LENGTH, 0.into());
                // With a tag, it would resume a broken transfer by that length.
                head.headers.remove(ETAG);
            }
            Ok(HttpResponse::from_parts(head, body))
        })
    }
}

impl Client {
    /// The server's answer as it is. Whoever shows its words must mask them with [`Echoes`].
    pub async fn send(&self, mut request: HttpRequest) -> Result<HttpResponse, HttpError> {
        request.headers_mut().extend(self.headers.clone());
        let sent = self.throttle.wait_for_turn().await.map_err(|held| HttpError::new(HttpErrorKind::Unknown, held))?;
        let response = self.follow(request).await?;
        match Pushback::of(response.status(), response.headers()) {
            Some(pushback) => self.throttle.refused(sent, pushback),
            None => self.throttle.served(sent),
        }
        Ok(response.map(|body| HttpResponseBody::new(LeastRate::new(body, self.patience))))
    }

    /// reqwest would give another host the URL as `Referer`, and every header that it does not know to be a credential.
    async fn follow(&self, mut request: HttpRequest) -> Result<HttpResponse, HttpError> {
        for _ in 0..=MAX_REDIRECTS {
            let response = tokio::time::timeout(self.silence, self.transport.execute(request.clone())).await;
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

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};

    use crate::objects::{Access, Location, Objects};
    use crate::shutdown::RUNTIME;

    #[test]
    fn a_chunked_answer_that_claims_a_small_length_is_still_held_to_the_limit() {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let location = Location::parse(&format!("http://{}", listener.local_addr().unwrap())).unwrap();
        std::thread::spawn(move || {
            let (mut stream, _) = listener.accept()?;
            BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).for_each(drop);
            let head = "HTTP/1.1 200 OK\r\nContent-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n";
            write!(stream, "{head}200000\r\n{}\r\n0\r\n\r\n", "x".repeat(0x20_0000))
        });
        let objects = Objects::open(location, &Access::default()).unwrap();

        let size = RUNTIME.block_on(objects.get_once("file", 1 << 20)).map(|file| file.map(|bytes| bytes.len()));

        assert!(size.unwrap_err().to_string().ends_with("is larger than the limit of 1 MiB"));
    }
}
