//! A Confluent-compatible schema registry.

#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use backon::{BackoffBuilder, ExponentialBuilder, Retryable};
use parking_lot::Mutex;
use reqwest::StatusCode;
use reqwest::header::{ACCEPT, AUTHORIZATION, HeaderMap, HeaderValue};
use serde_json::json;
use url::Url;

use super::web::{self, Answer, Failure, JsonServer};
use crate::error::{Cause, Fault, Service, fault};
use crate::objects::web_headers;
use crate::observe::secrets;
use crate::retry::backoff;

const MEDIA_TYPE: &str = "application/vnd.schemaregistry.v1+json";
/// What outlasts this many further tries is left to the pipeline's own back-off.
const RETRIES: usize = 2;
/// Apicurio also reports a conflict when two writes meet, even to different subjects. So unless the registry judges the
/// schema incompatible, a conflict is believed only after this many further tries.
const CONFLICT_RETRIES: usize = 8;
/// The registry's codes for a missing subject, version and schema. Any other 404 is of a wrong path.
const NOT_REGISTERED: [u64; 3] = [40401, 40402, 40403];
const READ_ONLY: u64 = 42205;
const REGISTER_BY_HAND: &str = "register what `ledgertap schema avro` prints for the pipeline's revision";

#[derive(Clone)]
pub enum RegistryAuth {
    Basic(String, String),
    Bearer(String),
}

/// How to talk to a registry.
#[derive(Default)]
pub struct RegistrySettings {
    pub url: Option<String>,
    pub auth: Option<RegistryAuth>,
    /// A PEM file of further roots to trust.
    pub ca: Option<PathBuf>,
    pub look_up_only: bool,
    /// Whether the registry is asked to compare schemas in their normal form.
    pub normalize: bool,
    /// What every request carries, besides its credentials.
    pub headers: HeaderMap,
}

#[derive(Clone)]
pub struct Registry {
    server: JsonServer,
    base: Url,
    look_up_only: bool,
    /// The parameter that asks for it, if schemas are to be normalized.
    normalize: Option<&'static str>,
    /// By subject and schema. An id never changes, so a recovery from a broker's outage does not need the registry.
    ids: Arc<Mutex<BTreeMap<(String, String), u32>>>,
}

impl Answer {
    fn id(&self) -> Option<u32> {
        self.body["id"].as_u64().filter(|_| self.status.is_success())?.try_into().ok()
    }

    fn is_not_registered(&self) -> bool {
        self.status == StatusCode::NOT_FOUND && NOT_REGISTERED.iter().any(|&code| self.body["error_code"] == code)
    }

    fn is_incompatible(&self) -> bool {
        self.body["is_compatible"] == false
    }

    fn reason(&self) -> String {
        self.quote([&self.body["message"]].into_iter().chain(self.body["messages"].as_array().into_iter().flatten()))
    }
}

fn pauses(retries: usize) -> ExponentialBuilder {
    backoff(Duration::from_millis(100), Duration::from_millis(500)).with_max_times(retries)
}

/// Splits a URL from the user and password in it.
fn parse(url: &str) -> Result<(Url, Option<RegistryAuth>)> {
    let mut base = web::parse_url(url, "--schema-registry")?;
    let auth = secrets::take_credentials(&mut base).map(|(user, password)| RegistryAuth::Basic(user, password));
    Ok((base, auth))
}

impl Registry {
    /// `url` may have a base path, and a user and password.
    pub fn new(url: &str, settings: RegistrySettings) -> Result<Self> {
        let RegistrySettings { auth, ca, look_up_only, normalize, mut headers, .. } = settings;
        let (base, in_url) = parse(url)?;
        headers.insert(ACCEPT, HeaderValue::from_static(MEDIA_TYPE));
        match auth.or(in_url) {
            Some(RegistryAuth::Basic(user, password)) => headers = web_headers(Some(&(user, password)), &headers)?,
            Some(RegistryAuth::Bearer(token)) if !token.bytes().all(|byte| byte.is_ascii_graphic()) => {
                fault!(Usage, "--schema-registry-token has a character that no token has")
            }
            Some(RegistryAuth::Bearer(token)) => {
                secrets::register(&token);
                let mut bearer = HeaderValue::try_from(format!("Bearer {token}"))?;
                bearer.set_sensitive(true);
                headers.insert(AUTHORIZATION, bearer);
            }
            None => {}
        }
        let server = JsonServer::new(&base, headers, ca.as_deref().map(|path| (path, "--schema-registry-ca")))?;
        Ok(Self { server, base, look_up_only, normalize: normalize.then_some("normalize"), ids: Arc::default() })
    }

    /// Its URL, without credentials.
    pub fn url(&self) -> &str {
        web::up_to_path(&self.base)
    }

    /// What [`url`](Self::url) would be for a registry at `url`.
    pub fn public_url(url: &str) -> Result<String> {
        Ok(web::up_to_path(&parse(url)?.0).to_owned())
    }

    /// The id of a topic's schema, which is registered first unless that is forbidden. It is asked for only once.
    pub async fn schema_id(&self, topic: &str, schema: &str) -> Result<u32> {
        let key = (format!("{topic}-value"), schema.to_owned());
        if let Some(&id) = self.ids.lock().get(&key) {
            return Ok(id);
        }
        let id =
            if self.look_up_only { self.require(&key.0, schema).await? } else { self.register(&key.0, schema).await? };
        self.ids.lock().insert(key, id);
        Ok(id)
    }

    /// Like [`schema_id`](Self::schema_id), but it only asks, and changes nothing. Returns whether it is there already.
    pub async fn check(&self, topic: &str, schema: &str) -> Result<bool> {
        let subject = format!("{topic}-value");
        let found = self.look_up(&subject, schema).await?;
        if found.id().is_some() {
            return Ok(true);
        }
        if self.look_up_only || !found.is_not_registered() {
            return Err(self.refusal(&subject, &found));
        }
        // Not every registry has modes, or shows them.
        let mode = self.ask(&["mode", &subject], Some("defaultToGlobal"), None).await.map(|answer| answer.body);
        if let Some(mode) = mode.unwrap_or_default()["mode"].as_str().filter(|mode| mode.starts_with("READONLY")) {
            bail!(
                "the schema registry at {} is {mode}, and lacks the schema of {subject}: {REGISTER_BY_HAND}",
                self.url()
            );
        }
        self.require_compatible(&subject, schema).await.map(|()| false)
    }

    async fn look_up(&self, subject: &str, schema: &str) -> Result<Answer> {
        self.ask(&["subjects", subject], self.normalize, Some(schema)).await
    }

    async fn require(&self, subject: &str, schema: &str) -> Result<u32> {
        let found = self.look_up(subject, schema).await?;
        found.id().ok_or_else(|| self.refusal(subject, &found))
    }

    async fn register(&self, subject: &str, schema: &str) -> Result<u32> {
        let mut pauses = pauses(CONFLICT_RETRIES).build();
        loop {
            let answer = self.ask(&["subjects", subject, "versions"], self.normalize, Some(schema)).await?;
            if let Some(id) = answer.id() {
                return Ok(id);
            }
            // Registries refuse a write in many ways, even as a conflict. None matters if the schema is there.
            if let Some(id) = self.look_up(subject, schema).await?.id() {
                return Ok(id);
            }
            if answer.status != StatusCode::CONFLICT {
                return Err(self.refusal(subject, &answer));
            }
            let verdict = self.compatibility(subject, schema).await?;
            match pauses.next() {
                Some(pause) if !verdict.is_incompatible() => tokio::time::sleep(pause).await,
                _ => return Err(self.incompatibility(subject, &(answer.reason() + &verdict.reason()))),
            }
        }
    }

    async fn compatibility(&self, subject: &str, schema: &str) -> Result<Answer> {
        self.ask(&["compatibility", "subjects", subject, "versions", "latest"], Some("verbose"), Some(schema)).await
    }

    /// Passes if the registry gives no verdict, since registering may be allowed where this question is not.
    async fn require_compatible(&self, subject: &str, schema: &str) -> Result<()> {
        let verdict = self.compatibility(subject, schema).await?;
        if verdict.is_incompatible() { Err(self.incompatibility(subject, &verdict.reason())) } else { Ok(()) }
    }

    fn incompatibility(&self, subject: &str, reason: &str) -> anyhow::Error {
        let advice = "the subject holds an incompatible schema: use another --topic-prefix, or delete the subject";
        anyhow!("{}; {advice}", self.refused(subject, StatusCode::CONFLICT, reason))
    }

    fn refusal(&self, subject: &str, answer: &Answer) -> anyhow::Error {
        let refused = self.refused(subject, answer.status, &answer.reason());
        match answer.status {
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => {
                let message =
                    format!("{refused}; check the credentials, and if they may only read, {REGISTER_BY_HAND}");
                Fault::new(Cause::Denied(Service::Registry), message).into()
            }
            _ if answer.is_not_registered() || answer.body["error_code"] == READ_ONLY => {
                anyhow!("{refused}; {REGISTER_BY_HAND}")
            }
            StatusCode::UNPROCESSABLE_ENTITY => anyhow!(refused),
            _ => anyhow!("{refused}; check that --schema-registry is the registry's URL, with any base path"),
        }
    }

    fn refused(&self, subject: &str, status: StatusCode, reason: &str) -> String {
        format!("the schema registry at {} refused subject {subject} with {status}{reason}", self.url())
    }

    /// Posts `schema` to `path`, or without one gets it. `switch` is a parameter to set to true.
    async fn ask(&self, path: &[&str], switch: Option<&str>, schema: Option<&str>) -> Result<Answer> {
        let mut url = self.base.clone();
        url.path_segments_mut().map_err(|()| anyhow!("the registry's URL has no path"))?.pop_if_empty().extend(path);
        if let Some(switch) = switch {
            url.query_pairs_mut().append_pair(switch, "true");
        }
        let body = schema.map(|schema| json!({ "schema": schema }).to_string());
        let send = || self.server.ask(&url, body.as_deref().map(|body| (MEDIA_TYPE, body)));
        match send.retry(pauses(RETRIES)).when(|failure| matches!(failure, Failure::Down(_))).await {
            Ok(answer) => Ok(answer),
            Err(Failure::Down(why)) => {
                fault!(Down(Registry), "cannot reach the schema registry at {} (--schema-registry): {why}", self.url())
            }
            Err(Failure::Untrusted(why)) => {
                bail!(
                    "cannot trust the schema registry at {}: {why}; give its CA with --schema-registry-ca",
                    self.url()
                )
            }
        }
    }
}
