//! Objects in a folder, a bucket or on a web server, with retries.

mod client;
mod download;
mod echo;
pub mod http;
mod list;
mod local;
mod location;
mod manage;
mod retry;
mod upload;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use bytes::Bytes;
use futures::StreamExt;
use object_store::list::PaginatedListStore;
use object_store::path::Path;
use object_store::{Error, GetResult, ObjectStore, ObjectStoreExt};
use reqwest::header::HeaderMap;
use tokio::sync::OnceCell;

use crate::error::{Cause, Fault, Service, fault};
use crate::observe::metrics::{ErrorKind, METRICS};
pub use client::{aws_credentials, client_options, web_headers};
pub use echo::Echoes;
pub use local::is_loopback;
pub use location::Location;
pub use manage::Allowed;
pub use retry::{Health, Retries, Tries, explain};

/// The most that a file may hold, stored or inflated.
pub const MAX_FILE_BYTES: usize = 1 << 30;

/// How to reach a lake.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Access {
    /// Whether to send no credentials to S3 or GCS, and to look for none.
    pub anonymous: bool,
    /// Whether to accept the charges of a requester-pays bucket on S3.
    pub requester_pays: bool,
    /// The project that a requester-pays bucket on GCS bills.
    pub billing_project: Option<String>,
    /// How often a failed request is made again.
    pub retry_limit: u32,
    /// The pause before each retry.
    pub retry_wait: Duration,
}

impl Default for Access {
    fn default() -> Self {
        let retry_wait = Duration::from_secs(5);
        Self { anonymous: false, requester_pays: false, billing_project: None, retry_limit: 3, retry_wait }
    }
}

impl Access {
    /// The longest that a server which limits the rate is left alone, unless it asks for longer.
    pub(crate) fn longest_pause(&self) -> Duration {
        self.retry_wait.saturating_mul(4)
    }
}

/// What sets one store apart from the others that share an [`Access`].
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Sent to a web server, but not to another host that it redirects to.
    pub headers: HeaderMap,
    pub health: Health,
    /// Whether to ignore the `AWS_` variables, which describe the user's own buckets.
    pub ignores_environment: bool,
    pub is_for_uploads: bool,
    /// A file of Google credentials to use in place of the environment's.
    pub google_credentials: Option<String>,
}

/// A download was given up because its caller has no room for it now.
#[derive(Debug, thiserror::Error)]
#[error("there is no room for it")]
pub struct NoRoom;

/// The objects under one root.
#[derive(Clone)]
pub struct Objects(Arc<Inner>);

struct Inner {
    location: Location,
    retries: Retries,
    store: Arc<dyn ObjectStore>,
    pages: Option<Arc<dyn PaginatedListStore>>,
    prefix: String,
    can_list: OnceCell<bool>,
    was_forbidden: AtomicBool,
}

impl std::fmt::Debug for Objects {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.0.location.fmt(f)
    }
}

impl Objects {
    pub fn open(location: Location, access: &Access) -> Result<Self> {
        Self::open_with(location, access, &Options::default())
    }

    /// `google_credentials` is a file of Google credentials to use in place of the environment's.
    pub fn open_for_uploads(location: Location, access: &Access, google_credentials: Option<&str>) -> Result<Self> {
        let google_credentials = google_credentials.map(str::to_owned);
        Self::open_with(location, access, &Options { is_for_uploads: true, google_credentials, ..Default::default() })
    }

    pub fn open_with(location: Location, access: &Access, options: &Options) -> Result<Self> {
        let (store, pages) = client::connect(&location, access, options)?;
        let prefix = match &location {
            Location::S3 { prefix, .. } | Location::Gcs { prefix, .. } if !prefix.is_empty() => format!("{prefix}/"),
            _ => String::new(),
        };
        Ok(Self(Arc::new(Inner {
            retries: Retries::new(access, options.health.clone(), location.throttle(access)),
            location,
            store,
            pages,
            prefix,
            can_list: OnceCell::new(),
            was_forbidden: AtomicBool::new(false),
        })))
    }

    pub fn health(&self) -> &Health {
        &self.0.retries.health
    }

    pub fn location(&self) -> &Location {
        &self.0.location
    }

    /// An object's full name, for messages.
    pub fn describe(&self, key: &str) -> String {
        format!("{}/{key}", self.0.location)
    }

    /// What to add to a message about a missing object.
    pub fn forbidden_hint(&self) -> &'static str {
        match self.0.was_forbidden.load(Ordering::Relaxed) {
            true => " (the store answers 403, which it also does when access is denied: check the credentials)",
            false => "",
        }
    }

    fn path(&self, key: &str) -> Result<Path> {
        Path::parse(format!("{}{key}", self.0.prefix))
            .with_context(|| format!("{} is not a valid name", self.describe(key)))
    }

    /// An object's bytes, if it is there.
    pub async fn get(&self, key: &str) -> Result<Option<Bytes>> {
        self.get_if(key, &|_| true).await
    }

    /// Like [`get`](Self::get), but fails with [`NoRoom`] unless `fits` allows each size that the download grows to.
    pub async fn get_if(&self, key: &str, fits: &(dyn Fn(usize) -> bool + Sync)) -> Result<Option<Bytes>> {
        let path = self.path(key)?;
        let admit = |size: u64| -> Result<()> {
            self.check_size(key, size, MAX_FILE_BYTES)?;
            if fits(size as usize) { Ok(()) } else { Err(NoRoom.into()) }
        };
        self.look_up(key, || async { collect(self.0.store.get(&path).await?, &admit).await }).await?.transpose()
    }

    pub async fn exists(&self, key: &str) -> Result<bool> {
        let path = self.path(key)?;
        Ok(self.look_up(key, || self.0.store.head(&path)).await?.is_some())
    }

    async fn look_up<T, F>(&self, key: &str, request: impl Fn() -> F) -> Result<Option<T>>
    where
        F: Future<Output = object_store::Result<T>>,
    {
        self.retrying(key, || async {
            let found = self.if_present(request().await).await??;
            METRICS.count_request(if found.is_some() { "found" } else { "missing" });
            Ok(found)
        })
        .await
    }

    /// Turns the errors that stand for a missing object into `None`.
    async fn if_present<T>(&self, answer: object_store::Result<T>) -> Result<object_store::Result<Option<T>>> {
        Ok(match answer {
            Err(Error::NotFound { .. }) => Ok(None),
            // S3 and the web servers in front of it answer 403 for a missing key, if the caller may not list.
            Err(Error::PermissionDenied { .. }) if !self.can_list().await? => {
                self.0.was_forbidden.store(true, Ordering::Relaxed);
                Ok(None)
            }
            answer => answer.map(Some),
        })
    }

    fn check_size(&self, key: &str, size: u64, limit: usize) -> Result<()> {
        if size > limit as u64 {
            fault!(Damaged, "{} is larger than the limit of {} MiB", self.describe(key), limit >> 20);
        }
        Ok(())
    }

    async fn retrying<T, F>(&self, key: &str, request: impl Fn() -> F) -> Result<T>
    where
        F: Future<Output = Result<T>>,
    {
        if matches!(self.0.location, Location::Folder(_)) {
            return request().await.map_err(|error| {
                METRICS.count_request("failed");
                METRICS.count_error(ErrorKind::Down(Service::Source));
                anyhow!("cannot read {}: {}", self.describe(key), explain(&error))
            });
        }
        let judge = |error: anyhow::Error| match status_is_among(&error, &[401, 403]) {
            true => Fault::new(Cause::Denied(Service::Source), explain(&error)).into(),
            false => error,
        };
        self.0.retries.run(|| self.describe(key), || async { request().await.map_err(judge) }).await
    }
}

/// An object's bytes. The inner error is `admit`'s, which is asked before memory is taken.
async fn collect(object: GetResult, admit: &impl Fn(u64) -> Result<()>) -> object_store::Result<Result<Bytes>> {
    if object.meta.size > 0 {
        return match admit(object.meta.size) {
            Ok(()) => object.bytes().await.map(Ok),
            Err(refusal) => Ok(Err(refusal)),
        };
    }
    let mut pieces = object.into_stream();
    let mut bytes = Vec::new();
    while let Some(piece) = pieces.next().await.transpose()? {
        if let Err(refusal) = admit((bytes.len() + piece.len()) as u64) {
            return Ok(Err(refusal));
        }
        bytes.extend_from_slice(&piece);
    }
    Ok(Ok(bytes.into()))
}

/// object_store gives every failure of a listing or an upload the same kind, so only its text has the status.
fn status_is_among(error: &dyn std::fmt::Display, statuses: &[u16]) -> bool {
    let text = error.to_string();
    text.split_once("status code: ")
        .and_then(|(_, rest)| rest.get(..3)?.parse().ok())
        .is_some_and(|status| statuses.contains(&status))
}
