//! A Confluent-compatible schema registry.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use reqwest::StatusCode;
use serde::Deserialize;
use serde_json::json;
use url::Url;

use crate::error::{Fault, fault};
use crate::observe::secrets;

const MEDIA_TYPE: &str = "application/vnd.schemaregistry.v1+json";
/// The pauses before each retry. What outlasts them is left to the pipeline's own back-off.
const RETRIES: [Duration; 2] = [Duration::from_millis(100), Duration::from_millis(500)];

#[derive(Clone)]
pub enum RegistryAuth {
    Basic(String, String),
    Bearer(String),
}

#[derive(Clone)]
pub struct Registry {
    http: reqwest::Client,
    base: Url,
    auth: Option<RegistryAuth>,
    look_up_only: bool,
}

#[derive(Debug, Default, Deserialize)]
struct Answer {
    id: Option<u32>,
    is_compatible: Option<bool>,
    message: Option<String>,
    #[serde(default)]
    messages: Vec<String>,
}

/// Splits a URL from the user and password in it.
fn parse(url: &str) -> Result<(Url, Option<RegistryAuth>)> {
    let parsed = Url::parse(url.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let Some(mut base) = parsed else { fault!(Usage, "--schema-registry must be an http:// or https:// URL") };
    let auth = secrets::take_credentials(&mut base).map(|(user, password)| RegistryAuth::Basic(user, password));
    Ok((base, auth))
}

/// A query may hold a token.
fn up_to_path(url: &Url) -> &str {
    url[..url::Position::AfterPath].trim_end_matches('/')
}

impl Registry {
    /// `url` may have a base path, and a user and password. `ca` is a PEM file of further roots to trust.
    pub fn new(url: &str, auth: Option<RegistryAuth>, ca: Option<&Path>, look_up_only: bool) -> Result<Self> {
        let (base, in_url) = parse(url)?;
        let auth = auth.or(in_url);
        if let Some(RegistryAuth::Basic(_, secret) | RegistryAuth::Bearer(secret)) = &auth {
            secrets::register(secret);
        }
        let mut http =
            reqwest::Client::builder().connect_timeout(Duration::from_secs(5)).timeout(Duration::from_secs(15));
        if let Some(path) = ca {
            let unusable =
                |why: String| Fault::usage(format!("cannot use {} (--schema-registry-ca): {why}", path.display()));
            let pem = std::fs::read(path).map_err(|error| unusable(error.to_string()))?;
            let roots = reqwest::Certificate::from_pem_bundle(&pem).ok().filter(|roots| !roots.is_empty());
            http = http.tls_certs_merge(roots.ok_or_else(|| unusable("it holds no PEM certificate".to_owned()))?);
        }
        Ok(Self { http: http.build().context("cannot make an HTTP client")?, base, auth, look_up_only })
    }

    /// Its URL, without credentials.
    pub fn url(&self) -> &str {
        up_to_path(&self.base)
    }

    /// What [`url`](Self::url) would be for a registry at `url`.
    pub fn public_url(url: &str) -> Result<String> {
        Ok(up_to_path(&parse(url)?.0).to_owned())
    }

    /// The id of a topic's schema, which is registered first unless that is forbidden.
    pub async fn schema_id(&self, topic: &str, schema: &str) -> Result<u32> {
        let subject = format!("{topic}-value");
        let path: &[&str] =
            if self.look_up_only { &["subjects", &subject] } else { &["subjects", &subject, "versions"] };
        let (status, answer) = self.post(path, schema).await?;
        match answer.id.filter(|_| status.is_success()) {
            Some(id) => Ok(id),
            None => Err(self.refusal(&subject, status, answer)),
        }
    }

    /// Like [`schema_id`](Self::schema_id), but it only asks, and changes nothing. Returns whether it is there already.
    pub async fn check(&self, topic: &str, schema: &str) -> Result<bool> {
        let subject = format!("{topic}-value");
        match self.post(&["subjects", &subject], schema).await? {
            (status, Answer { id: Some(_), .. }) if status.is_success() => return Ok(true),
            (StatusCode::NOT_FOUND, Answer { message: Some(_), .. }) if !self.look_up_only => {}
            (status, answer) => return Err(self.refusal(&subject, status, answer)),
        }
        match self.post(&["compatibility", "subjects", &subject, "versions", "latest"], schema).await? {
            (_, answer @ Answer { is_compatible: Some(false), .. }) => {
                Err(self.refusal(&subject, StatusCode::CONFLICT, answer))
            }
            _ => Ok(false),
        }
    }

    fn refusal(&self, subject: &str, status: StatusCode, answer: Answer) -> anyhow::Error {
        let advice = match status {
            StatusCode::CONFLICT => {
                "the subject holds an incompatible schema: use another --topic-prefix, or delete the subject"
            }
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => {
                "check the credentials; if they may only read, register schemas/avro and use --schema-registry-lookup-only"
            }
            StatusCode::NOT_FOUND if self.look_up_only && answer.message.is_some() => {
                "register what `ledgertap schema avro` prints"
            }
            StatusCode::UNPROCESSABLE_ENTITY => "if the registry is read-only, use --schema-registry-lookup-only",
            _ => "check that --schema-registry is the registry's URL",
        };
        let reason = answer.message.into_iter().chain(answer.messages).collect::<Vec<_>>().join("; ");
        anyhow!("the schema registry at {} refused subject {subject} with {status}: {reason}; {advice}", self.url())
    }

    async fn post(&self, path: &[&str], schema: &str) -> Result<(StatusCode, Answer)> {
        let mut url = self.base.clone();
        url.path_segments_mut().map_err(|()| anyhow!("the registry's URL has no path"))?.pop_if_empty().extend(path);
        let mut pauses = RETRIES.into_iter();
        loop {
            let request = self.http.post(url.clone()).header("content-type", MEDIA_TYPE).header("accept", MEDIA_TYPE);
            let request = match &self.auth {
                Some(RegistryAuth::Basic(user, password)) => request.basic_auth(user, Some(password)),
                Some(RegistryAuth::Bearer(token)) => request.bearer_auth(token),
                None => request,
            };
            let exchange = async {
                let response = request.body(json!({ "schema": schema }).to_string()).send().await?;
                reqwest::Result::Ok((response.status(), response.bytes().await?))
            };
            let cause = match exchange.await {
                Ok((status, _)) if status.is_server_error() || matches!(status.as_u16(), 408 | 429) => {
                    format!("it answers {status}")
                }
                Ok((status, body)) => return Ok((status, serde_json::from_slice(&body).unwrap_or_default())),
                Err(error) => format!("{:#}", anyhow::Error::new(error.without_url())),
            };
            if cause.contains("certificate") {
                bail!(
                    "cannot trust the schema registry at {}: {cause}; give its CA with --schema-registry-ca",
                    self.url()
                );
            }
            match pauses.next() {
                Some(pause) => tokio::time::sleep(pause).await,
                None => fault!(
                    Down(Registry),
                    "cannot reach the schema registry at {} (--schema-registry): {cause}",
                    self.url()
                ),
            }
        }
    }
}
