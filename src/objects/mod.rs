//! Objects in a folder, a bucket or on a web server, with retries.

mod download;
mod location;
mod sized;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use bytes::Bytes;
use object_store::aws::AmazonS3Builder;
use object_store::gcp::{GcpCredential, GoogleCloudStorageBuilder};
use object_store::list::{PaginatedListOptions, PaginatedListStore};
use object_store::path::Path;
use object_store::{ClientOptions, Error, ObjectStore, ObjectStoreExt, RetryConfig};
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue};
use tokio::sync::OnceCell;

use crate::error::{Cause, Fault, Service, fault};
use crate::observe::metrics::{ErrorKind, METRICS};
use crate::source::lake::MAX_FILE_BYTES;
pub use location::Location;
use sized::SizedConnector;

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

use crate::schema::{Base64, Text};

/// The bucket of the public lake, which needs no credentials, and its region.
const PUBLIC_BUCKET: (&str, &str) = ("aws-public-blockchain", "us-east-2");
/// A request that has been silent for this long counts as failed.
const STALL: Duration = Duration::from_secs(10);

/// The objects under one root.
#[derive(Clone)]
pub struct Objects(Arc<Inner>);

struct Inner {
    location: Location,
    access: Access,
    objects: Arc<dyn ObjectStore>,
    pages: Option<Arc<dyn PaginatedListStore>>,
    prefix: String,
    can_list: OnceCell<bool>,
    was_forbidden: AtomicBool,
}

/// One page of a folder's names, in the store's order.
#[derive(Debug, Default)]
pub struct Page {
    pub folders: Vec<String>,
    pub files: Vec<String>,
    pub next: Option<String>,
}

impl std::fmt::Debug for Objects {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.0.location.fmt(f)
    }
}

impl Objects {
    pub fn open(location: Location, access: &Access) -> Result<Self> {
        let client = client_options(&location, access)?.with_read_timeout(STALL);
        Self::connect(location, access, client, None)
    }

    /// `service_account` is a file of Google credentials to use in place of the environment's.
    ///
    /// A server is silent until it has all of an upload, so here silence is not taken for a stall.
    pub fn open_for_uploads(location: Location, access: &Access, service_account: Option<&str>) -> Result<Self> {
        let client = client_options(&location, access)?;
        Self::connect(location, access, client, service_account)
    }

    fn connect(
        location: Location,
        access: &Access,
        client: ClientOptions,
        service_account: Option<&str>,
    ) -> Result<Self> {
        let cannot_open = || format!("cannot open {location}");
        // A blip is retried at once by the client. What outlasts that waits for `--retry-wait`.
        let retry =
            RetryConfig { max_retries: access.retry_limit.min(2) as usize, retry_timeout: STALL, ..Default::default() };
        let (objects, pages, prefix): (Arc<dyn ObjectStore>, Option<Arc<dyn PaginatedListStore>>, &str) =
            match &location {
                Location::Folder(path) => {
                    ensure!(path.is_dir(), "{location} is not a folder");
                    (
                        Arc::new(
                            object_store::local::LocalFileSystem::new_with_prefix(path).with_context(cannot_open)?,
                        ),
                        None,
                        "",
                    )
                }
                Location::S3 { bucket, prefix } => {
                    let builder =
                        s3(AmazonS3Builder::from_env(), bucket, access).with_retry(retry).with_client_options(client);
                    let store = Arc::new(builder.build().with_context(cannot_open)?);
                    (store.clone(), Some(store), prefix)
                }
                Location::Gcs { bucket, prefix } => {
                    let mut builder = GoogleCloudStorageBuilder::from_env().with_bucket_name(bucket);
                    if let Some(file) = service_account {
                        builder = builder.with_service_account_path(file);
                    }
                    if access.anonymous {
                        // The client's writes ignore `skip_signature`, and would look for credentials.
                        let none = object_store::StaticCredentialProvider::new(GcpCredential { bearer: String::new() });
                        builder = builder.with_skip_signature(true).with_credentials(Arc::new(none));
                    }
                    let store = Arc::new(
                        builder.with_retry(retry).with_client_options(client).build().with_context(cannot_open)?,
                    );
                    (store.clone(), Some(store), prefix)
                }
                Location::Http { url, .. } => {
                    let builder = object_store::http::HttpBuilder::new()
                        .with_url(url.as_str())
                        .with_http_connector(SizedConnector);
                    (
                        Arc::new(
                            builder.with_retry(retry).with_client_options(client).build().with_context(cannot_open)?,
                        ),
                        None,
                        "",
                    )
                }
            };
        let prefix = if prefix.is_empty() { String::new() } else { format!("{prefix}/") };
        let (can_list, was_forbidden) = Default::default();
        Ok(Self(Arc::new(Inner { location, access: access.clone(), objects, pages, prefix, can_list, was_forbidden })))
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
        let path = self.path(key)?;
        let download = || async {
            let object = self.0.objects.get(&path).await?;
            if object.meta.size > MAX_FILE_BYTES as u64 { Ok(None) } else { object.bytes().await.map(Some) }
        };
        let too_large = || anyhow!("{} is larger than the limit of {} MiB", self.describe(key), MAX_FILE_BYTES >> 20);
        self.look_up(key, download).await?.map(|bytes| bytes.ok_or_else(too_large)).transpose()
    }

    pub async fn exists(&self, key: &str) -> Result<bool> {
        let path = self.path(key)?;
        Ok(self.look_up(key, || self.0.objects.head(&path)).await?.is_some())
    }

    /// Copies a local file to `key`. The object appears whole or not at all.
    pub async fn upload(&self, file: &std::path::Path, key: &str) -> Result<()> {
        use tokio::io::AsyncWriteExt;
        let path = self.path(key)?;
        self.retrying(key, || async {
            let mut object =
                object_store::buffered::BufWriter::new(self.0.objects.clone(), path.clone()).with_max_concurrency(2);
            tokio::io::copy(&mut tokio::fs::File::open(file).await?, &mut object).await?;
            Ok(object.shutdown().await?)
        })
        .await
    }

    async fn look_up<T, F>(&self, key: &str, request: impl Fn() -> F) -> Result<Option<T>>
    where
        F: Future<Output = object_store::Result<T>>,
    {
        self.retrying(key, || async {
            let found = match request().await {
                Ok(found) => Some(found),
                Err(Error::NotFound { .. }) => None,
                // To a caller who may not list, S3 denies that a key is missing.
                Err(Error::PermissionDenied { .. }) if !self.can_list().await? => {
                    self.0.was_forbidden.store(true, Ordering::Relaxed);
                    None
                }
                Err(error) => return Err(error.into()),
            };
            METRICS.count_request(if found.is_some() { "found" } else { "missing" });
            Ok(found)
        })
        .await
    }

    async fn retrying<T, F>(&self, key: &str, request: impl Fn() -> F) -> Result<T>
    where
        F: Future<Output = Result<T>>,
    {
        let Access { retry_limit, retry_wait, .. } = self.0.access;
        let mut tries = 0;
        loop {
            let error = match request().await {
                Ok(answer) => {
                    METRICS.lake_up.set(1);
                    return Ok(answer);
                }
                Err(error) => error,
            };
            METRICS.count_request("failed");
            METRICS.count_error(ErrorKind::Down(Service::Source));
            let (name, cause) = (self.describe(key), explain(&error));
            if matches!(self.0.location, Location::Folder(_)) {
                return Err(anyhow!("cannot read {name}: {cause}"));
            }
            if tries == retry_limit {
                METRICS.lake_up.set(0);
                fault!(Down(Source), "no luck with {name} in {} tries (--retry-limit): {cause}", tries + 1);
            }
            tries += 1;
            tracing::warn!("{name}: {cause}; trying again in {}", humantime::format_duration(retry_wait));
            tokio::time::sleep(retry_wait).await;
        }
    }

    /// Whether folders can be listed. Asks the store once.
    pub async fn can_list(&self) -> Result<bool> {
        let ask = || async {
            let Some(pages) = &self.0.pages else { return Ok(matches!(self.0.location, Location::Folder(_))) };
            let options = PaginatedListOptions { delimiter: Some("/".into()), max_keys: Some(1), ..Default::default() };
            match pages.list_paginated(Some(&self.0.prefix), options).await {
                Ok(_) => Ok(true),
                Err(error) if is_refusal(&error) => Ok(false),
                Err(error) => Err(Fault::new(Cause::Down(Service::Source), explain(&error.into())).into()),
            }
        };
        self.0.can_list.get_or_try_init(ask).await.copied()
    }

    /// A page of the names in `folder`, which is empty or ends with a slash. `None` if the store cannot list.
    pub async fn list(&self, folder: &str, page_token: Option<String>) -> Result<Option<Page>> {
        if !self.retrying(folder, || self.can_list()).await? {
            return Ok(None);
        }
        let Some(pages) = &self.0.pages else { return self.list_folder(folder).map(Some) };
        let prefix = format!("{}{folder}", self.0.prefix);
        let options = PaginatedListOptions { delimiter: Some("/".into()), page_token, ..Default::default() };
        let page =
            self.retrying(folder, || async { Ok(pages.list_paginated(Some(&prefix), options.clone()).await?) }).await?;
        METRICS.count_request("listed");
        let name = |path: &Path| path.filename().map(str::to_owned);
        Ok(Some(Page {
            folders: page.result.common_prefixes.iter().filter_map(name).collect(),
            files: page.result.objects.iter().filter_map(|object| name(&object.location)).collect(),
            next: page.page_token,
        }))
    }

    /// object_store would ask for each file's metadata, and fail on one odd name.
    fn list_folder(&self, folder: &str) -> Result<Page> {
        let Location::Folder(root) = &self.0.location else { return Ok(Page::default()) };
        let mut page = Page::default();
        let cannot_list = || format!("cannot list {}", self.describe(folder));
        for entry in std::fs::read_dir(root.join(folder)).with_context(cannot_list)? {
            let entry = entry.with_context(cannot_list)?;
            let is_folder =
                entry.file_type().is_ok_and(|kind| kind.is_dir() || (kind.is_symlink() && entry.path().is_dir()));
            let names = if is_folder { &mut page.folders } else { &mut page.files };
            names.push(entry.file_name().to_string_lossy().into_owned());
        }
        Ok(page)
    }
}

/// The AWS credentials that the client of a private bucket would use. Nothing is asked for until they are.
pub fn aws_credentials() -> Result<object_store::aws::AwsCredentialProvider> {
    let builder = AmazonS3Builder::from_env().with_bucket_name("none").with_skip_signature(false);
    Ok(builder.build().context("cannot read the AWS_ variables")?.credentials().clone())
}

fn s3(mut builder: AmazonS3Builder, bucket: &str, access: &Access) -> AmazonS3Builder {
    let is_public = bucket == PUBLIC_BUCKET.0;
    if is_public {
        builder = builder.with_region(PUBLIC_BUCKET.1);
    }
    if access.anonymous || is_public {
        builder = builder.with_skip_signature(true);
    }
    if access.requester_pays {
        builder = builder.with_request_payer(true);
    }
    builder.with_bucket_name(bucket)
}

fn client_options(location: &Location, access: &Access) -> Result<ClientOptions> {
    let mut headers = HeaderMap::new();
    match (location, &access.billing_project) {
        (Location::Http { credentials: Some((user, password)), .. }, _) => {
            let mut basic = HeaderValue::try_from(("Basic ", Base64(format!("{user}:{password}"))).to_text())?;
            basic.set_sensitive(true);
            headers.insert(AUTHORIZATION, basic);
        }
        (Location::Gcs { .. }, Some(project)) => {
            headers.insert("x-goog-user-project", project.parse().context("--billing-project is not a project's id")?);
        }
        (Location::Gcs { .. }, None) if access.requester_pays => {
            fault!(Usage, "on Google Cloud Storage, --requester-pays needs --billing-project")
        }
        _ => {}
    }
    Ok(ClientOptions::new()
        .with_user_agent(HeaderValue::from_static(concat!("ledgertap/", env!("CARGO_PKG_VERSION"))))
        .with_default_headers(headers)
        .with_allow_http(true)
        .with_timeout(Duration::from_secs(600)))
}

/// object_store gives every failure of a listing the same kind, so only its text tells a refusal from an outage.
fn is_refusal(error: &Error) -> bool {
    let text = error.to_string();
    [401, 403, 405, 501].iter().any(|status| text.contains(&format!("status code: {status} ")))
}

/// One line that has both what the client was doing and the root cause, which its own text often leaves out.
fn explain(error: &anyhow::Error) -> String {
    let (outer, root) = (error.to_string(), error.root_cause().to_string());
    let line = outer.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(400).collect::<String>();
    if outer.contains(&root) { line } else { format!("{line}: {root}") }
}

#[cfg(test)]
mod tests {
    use object_store::aws::AmazonS3ConfigKey;

    use super::*;

    #[test]
    fn only_the_public_bucket_is_read_anonymously_and_in_its_own_region_unasked() {
        let value = |builder: &AmazonS3Builder, key| builder.get_config_value(&key).unwrap();
        let elsewhere = || AmazonS3Builder::new().with_region("eu-west-1");

        let public = s3(elsewhere(), PUBLIC_BUCKET.0, &Access::default());
        assert_eq!(value(&public, AmazonS3ConfigKey::Region), "us-east-2");
        assert_eq!(value(&public, AmazonS3ConfigKey::SkipSignature), "true");

        let own = s3(elsewhere(), "mine", &Access::default());
        assert_eq!(value(&own, AmazonS3ConfigKey::Region), "eu-west-1");
        assert_eq!(value(&own, AmazonS3ConfigKey::SkipSignature), "false");
    }
}
