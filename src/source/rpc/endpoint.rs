//! An RPC server's address, of which nothing after the host is ever shown.

use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use object_store::client::{HttpClient, HttpConnector, HttpRequest, HttpRequestBody};
use reqwest::Method;
use reqwest::header::{CONTENT_TYPE, HeaderValue};
use serde_json::{Value, json};
use url::Url;

use crate::error::fault;
use crate::objects::http::{Connector, STALL, Throttle, read_up_to};
use crate::objects::{Access, Echoes, Location, client_options, web_headers};
use crate::observe::secrets;
use crate::source::Origin;
use crate::source::lake::Manifest;

/// The server gives up on a request after 25 s, and says so.
const SILENCE: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub struct Endpoint {
    url: Url,
    credentials: Option<(String, String)>,
}

impl Endpoint {
    /// `None` if `text` is not meant for an RPC server's address.
    pub fn parse(text: &str) -> Result<Option<Self>> {
        // Without a scheme it is a folder, unless it begins as a server's address does.
        let text = text.trim();
        let mistyped = text.get(..4).filter(|start| start.eq_ignore_ascii_case("rpc+")).map(|start| (start, ""));
        let parts = text.split_once("://").or(mistyped.filter(|_| !Path::new(text).is_dir()));
        let Some((scheme, rest)) = parts else { return Ok(None) };
        let scheme = scheme.to_ascii_lowercase();
        let inner = match scheme.strip_prefix("rpc+") {
            Some(inner @ ("http" | "https")) => inner,
            _ if scheme.contains("rpc") => {
                fault!(Usage, "an RPC server's address begins with rpc+https:// or rpc+http://")
            }
            _ => return Ok(None),
        };
        let mut url = match Url::parse(&format!("{inner}://{rest}")) {
            Ok(url) => url,
            Err(error) => fault!(Usage, "the address after {scheme}:// is not valid: {error}"),
        };
        let credentials = secrets::take_credentials(&mut url);
        Ok(Some(Self { url, credentials }))
    }

    pub fn is_local(&self) -> bool {
        crate::objects::is_loopback(&self.url)
    }

    /// Each key in a URL has a quota of its own.
    pub fn throttle(&self, rate: Option<f64>, access: &Access) -> Arc<Throttle> {
        Throttle::of(&format!("rpc+{}", self.url), self.to_string(), rate, access.longest_pause())
    }

    /// A client with the headers and the throttle of `origin`, and what to keep out of the server's messages.
    pub(super) fn connect(&self, origin: &Origin) -> Result<(HttpClient, Echoes)> {
        let headers = web_headers(self.credentials.as_ref(), &origin.headers)?;
        let echoes = Echoes::of(Some(&self.url[url::Position::BeforePath..]), &headers);
        Ok((Connector::new(origin.throttle()).connect(&client_options(headers).with_read_timeout(SILENCE))?, echoes))
    }

    pub(super) fn request(&self, method: &str, params: Option<&Value>) -> Result<HttpRequest> {
        let mut call = json!({"jsonrpc": "2.0", "id": 1, "method": method});
        if let Some(params) = params {
            call["params"] = params.clone();
        }
        let mut request = HttpRequest::new(call.to_string().into());
        *request.method_mut() = Method::POST;
        *request.uri_mut() = self.url.as_str().parse()?;
        request.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        Ok(request)
    }

    /// Whether it has no manifest, and answers a call as a JSON-RPC server does.
    async fn speaks_rpc(&self, client: &HttpClient) -> Result<bool> {
        let ask = async |request| {
            let response = client.execute(request).await?;
            let is_found = response.status().is_success();
            let body = read_up_to(response.into_body(), 16 << 10).await?;
            anyhow::Ok((is_found, serde_json::from_slice::<Value>(&body).is_ok_and(|reply| reply["jsonrpc"] == "2.0")))
        };
        let mut manifest = self.url.clone();
        manifest.set_path(&format!("{}/{}", self.url.path().trim_end_matches('/'), Manifest::KEY));
        let mut get = HttpRequest::new(HttpRequestBody::empty());
        *get.uri_mut() = manifest.as_str().parse()?;
        let (is_found, is_rpc) = ask(get).await?;
        Ok(is_rpc || (!is_found && ask(self.request("getNetwork", None)?).await?.1))
    }
}

/// Fails if what was given as a lake is an RPC server, before a lake's messages can show a key in its path.
pub async fn refuse_as_lake(location: &Location, origin: &Origin) -> Result<()> {
    let Location::Http { url, credentials } = location else { return Ok(()) };
    let endpoint = Endpoint { url: url.clone(), credentials: credentials.clone() };
    let (client, _) = endpoint.connect(origin)?;
    if let Ok(Ok(true)) = tokio::time::timeout(STALL, endpoint.speaks_rpc(&client)).await {
        let host = url.origin().ascii_serialization();
        let rest = if url.path() == "/" && url.query().is_none() { "" } else { "/…" };
        fault!(Usage, "{host} is an RPC server, not a lake"; "write it as {endpoint}{rest}");
    }
    Ok(())
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "rpc+{}", self.url.origin().ascii_serialization())
    }
}

impl fmt::Debug for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_after_the_host_is_shown_of_a_good_address_or_a_bad_one() {
        let good = Endpoint::parse(" RPC+HTTPS://ann:hunter2@host:8000/v1/sesame?key=sesame ").unwrap().unwrap();
        assert_eq!(format!("{good} {good:?}"), "rpc+https://host:8000 rpc+https://host:8000");

        for bad in [
            "rpc://host/sesame",
            "https+rpc://host/sesame",
            "rpc+wss://host/sesame",
            "rpc+http://host:x/sesame",
            "rpc+https:/host/sesame",
            "rpc+host/sesame",
        ] {
            let error = Endpoint::parse(bad).unwrap_err();
            assert_eq!(crate::error::exit_status(&error), 2);
            assert!(!error.to_string().contains("sesame"), "{error}");
        }
        assert!(Endpoint::parse("https://host/rpc").unwrap().is_none());
    }
}
