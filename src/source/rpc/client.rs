//! Single calls to a server, throttled and with retries.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use backon::BackoffBuilder;
use object_store::client::{HttpClient, HttpError, HttpErrorKind};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};
use tokio::time::Instant;

use super::Endpoint;
use super::reply::{Envelope, LedgerReply, LedgersReply, Refusal};
use crate::error::fault;
use crate::objects::http::{Pushback, read_up_to};
use crate::objects::{Echoes, Health, Retries};
use crate::observe::metrics::METRICS;
use crate::retry::backoff;
use crate::source::outlet::BUFFER_BYTES;
use crate::source::undecoded::damaged;
use crate::source::{Origin, Undecoded};

/// The most that a reply without ledgers may have.
const SMALL_BYTES: usize = 1 << 20;

pub struct Client {
    pub name: Arc<str>,
    pub retries: Retries,
    endpoint: Endpoint,
    http: HttpClient,
    echoes: Echoes,
    /// How often within one try a failure is taken for one node's blip, and the request made again at once.
    blips: usize,
}

/// Ledgers in a row, of which there may be none, and the newest that the node has.
pub struct Page {
    pub ledgers: Vec<Undecoded>,
    pub latest: u32,
}

impl Client {
    pub fn new(endpoint: &Endpoint, origin: &Origin, health: &Health) -> Result<Self> {
        let (http, echoes) = endpoint.connect(origin)?;
        Ok(Self {
            name: endpoint.to_string().into(),
            retries: Retries::new(&origin.access, health.clone(), origin.throttle()),
            endpoint: endpoint.clone(),
            http,
            echoes,
            blips: origin.access.retry_limit.min(2) as usize,
        })
    }

    /// The result of a method that takes no parameters.
    pub async fn ask<T: DeserializeOwned>(&self, method: &str) -> Result<Result<T, Refusal>> {
        let read = |body: &[u8]| self.open(body);
        self.call(Call { method, params: None, most_bytes: SMALL_BYTES, can_shrink: false }, read).await
    }

    /// The result of a method that gives one transaction or entry.
    pub async fn look_up<T: DeserializeOwned>(&self, method: &str, params: &Value) -> Result<Result<T, Refusal>> {
        let call = Call { method, params: Some(params), most_bytes: BUFFER_BYTES, can_shrink: false };
        self.call(call, |body: &[u8]| self.open(body)).await
    }

    /// Its bounds, as it names them when it refuses a start. Version 22 does so only if the call has no `pagination`.
    pub async fn refuse_start(&self) -> Result<Option<Refusal>> {
        let params = json!({"startLedger": i32::MAX});
        let call = Call { method: "getLedgers", params: Some(&params), most_bytes: SMALL_BYTES, can_shrink: false };
        Ok(self.call(call, |body: &[u8]| self.open::<IgnoredAny>(body)).await?.err())
    }

    /// Up to `count` ledgers from `start` on. Only a page of several ledgers is refused with `Timeout`.
    pub async fn page(&self, start: u32, count: u32, most_bytes: usize) -> Result<Result<Page, Refusal>> {
        let params = json!({"startLedger": start, "pagination": {"limit": count}});
        let call = Call { method: "getLedgers", params: Some(&params), most_bytes, can_shrink: count > 1 };
        let read = |body: &[u8]| {
            let reply = self.open::<LedgersReply>(body)?.and_then(|reply| reply.refuse_before_oldest(start));
            Ok(reply.map(|reply| self.unpack(reply, start, count)))
        };
        let answer = self.call(call, read).await.with_context(|| format!("cannot fetch ledger {start}"))?;
        METRICS.count_request(if answer.is_ok() { "found" } else { "missing" });
        answer.map_or_else(|refusal| Ok(Err(refusal)), |page| page.map(Ok))
    }

    /// A bad ledger ends the page, and is an error only at its start: all before it are to be given.
    fn unpack(&self, reply: LedgersReply, start: u32, count: u32) -> Result<Page> {
        let unpack = |sequence, ledger: LedgerReply| {
            if ledger.sequence != sequence {
                bail!("it gave ledger {} instead", ledger.sequence);
            }
            let meta = base64_simd::STANDARD.decode_to_vec(&*ledger.metadata_xdr);
            let meta = meta.map_err(|_| anyhow!("its metadataXdr is not base64"))?;
            Ok(Undecoded::from_xdr(sequence, self.name.clone(), meta))
        };
        let mut ledgers = Vec::new();
        for (sequence, ledger) in (start..=u32::MAX).zip(reply.ledgers.unwrap_or_default()).take(count as usize) {
            match unpack(sequence, ledger) {
                Ok(ledger) => ledgers.push(ledger),
                Err(error) if ledgers.is_empty() => return Err(error.context(damaged(start, &self.name))),
                Err(_) => break,
            }
        }
        Ok(Page { ledgers, latest: reply.latest_ledger })
    }

    fn open<'a, T: Deserialize<'a>>(&self, body: &'a [u8]) -> Result<Result<T, Refusal>> {
        match serde_json::from_slice::<Envelope<T>>(body) {
            Ok(Envelope { error: Some(error), .. }) => match error.refusal() {
                Some(refusal) => Ok(Err(refusal)),
                None => bail!("error {}: {}", error.code, self.echoes.mask(&error.message)),
            },
            Ok(Envelope { result: Some(result), .. }) => Ok(Ok(result)),
            Ok(_) => bail!("its reply is not that of Stellar RPC: it has neither a result nor an error"),
            Err(error) => bail!("its reply is not that of Stellar RPC: {}", self.echoes.mask(&error.to_string())),
        }
    }

    async fn call<T>(&self, call: Call<'_>, read: impl Read<T>) -> Result<Result<T, Refusal>> {
        let name = || format!("{} ({})", self.name, call.method);
        match self.retries.run(name, || self.try_once(call, &read)).await? {
            Err(Refusal::UnknownMethod) => {
                bail!("{} has no method {}: it must be Stellar RPC 22 or later", self.name, call.method)
            }
            answer => Ok(answer),
        }
    }

    async fn try_once<T>(&self, call: Call<'_>, read: &impl Read<T>) -> Result<Result<T, Refusal>> {
        let mut pauses = backoff(Duration::from_millis(100), Duration::from_secs(2)).build();
        let mut blips = 0;
        loop {
            let began = Instant::now();
            let error = match self.request(call, read).await {
                Ok(Err(Refusal::Timeout)) if !call.can_shrink => anyhow!("the request timed out"),
                Ok(Err(Refusal::QueueFull)) => {
                    self.retries.throttle.refused(began, Pushback::Limit(None));
                    anyhow!("its queue is full; --rpc-rate sets how often it is asked")
                }
                Ok(answer) => return Ok(answer),
                Err(error) => error,
            };
            blips += 1;
            if blips > self.blips || crate::error::Cause::of(&error).is_some() {
                return Err(error);
            }
            // A server that is busy sets the pause itself.
            if self.retries.throttle.busy_since(began).is_none() {
                tokio::time::sleep(pauses.next().unwrap_or_default()).await;
            }
        }
    }

    async fn request<T>(&self, call: Call<'_>, read: &impl Read<T>) -> Result<Result<T, Refusal>> {
        let timed_out = |error: HttpError| match error.kind() {
            HttpErrorKind::Timeout if call.can_shrink => Ok(Err(Refusal::Timeout)),
            _ => Err(error.into()),
        };
        let (head, body) = match self.http.execute(self.endpoint.request(call.method, call.params)?).await {
            Ok(response) => response.into_parts(),
            Err(error) => return timed_out(error),
        };
        let body = match read_up_to(body, call.most_bytes).await {
            Ok(body) => body,
            Err(error) => return timed_out(error),
        };
        let status = head.status;
        let failure = || format!("it answers {status} {}", self.echoes.mask(&String::from_utf8_lossy(&body)));
        Ok(match status.as_u16() {
            200..300 if body.len() > call.most_bytes => Err(Refusal::TooLarge),
            200..300 => read(&body)?,
            401 | 403 => fault!(Denied(Source), "{}", failure()),
            // 524 is Cloudflare's 504.
            408 | 504 | 524 => Err(Refusal::Timeout),
            429 | 503 => bail!("it answers {status}; --rpc-rate sets how often it is asked"),
            404 | 405 => bail!("it answers {status}, so the URL's path may be wrong"),
            _ => bail!(failure()),
        })
    }
}

#[derive(Clone, Copy)]
struct Call<'a> {
    method: &'a str,
    params: Option<&'a Value>,
    most_bytes: usize,
    /// Whether the caller can ask for less after a timeout.
    can_shrink: bool,
}

/// Makes a result or a refusal of a reply's body.
trait Read<T>: Fn(&[u8]) -> Result<Result<T, Refusal>> + Send + Sync {}

impl<T, F: Fn(&[u8]) -> Result<Result<T, Refusal>> + Send + Sync> Read<T> for F {}
