//! The client for each kind of store, with its credentials.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use object_store::aws::{AmazonS3Builder, AwsCredentialProvider};
use object_store::gcp::{GcpCredential, GoogleCloudStorageBuilder};
use object_store::http::HttpBuilder;
use object_store::list::PaginatedListStore;
use object_store::local::LocalFileSystem;
use object_store::{ClientOptions, ObjectStore, RetryConfig, StaticCredentialProvider};
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue};

use super::http::{Connector, STALL};
use super::{Access, Location, Options};
use crate::error::fault;
use crate::observe::secrets;
use crate::schema::{Base64, Text};

/// The bucket of the public lakes, which needs no credentials, and its region.
const PUBLIC_BUCKET: (&str, &str) = ("aws-public-blockchain", "us-east-2");

/// A store, and the same one again if it lists in pages.
pub type Client = (Arc<dyn ObjectStore>, Option<Arc<dyn PaginatedListStore>>);

pub fn connect(location: &Location, access: &Access, options: &Options) -> Result<Client> {
    let cannot_open = || format!("cannot open {location}");
    let client = client_options(headers(location, access, options)?);
    // A server is silent until it has all of an upload, so there silence is not taken for a stall.
    let client = if options.is_for_uploads { client } else { client.with_read_timeout(STALL) };
    // A blip is retried at once by the client. What outlasts that waits for `--retry-wait`.
    let max_retries = access.retry_limit.min(2) as usize;
    let retry = RetryConfig { max_retries, retry_timeout: STALL, ..Default::default() };
    Ok(match location {
        Location::Folder(path) => {
            ensure!(path.is_dir(), "{location} is not a folder");
            (Arc::new(LocalFileSystem::new_with_prefix(path).with_context(cannot_open)?), None)
        }
        Location::S3 { bucket, .. } => {
            secrets::register(&std::env::var("AWS_SESSION_TOKEN").unwrap_or_default());
            let builder = s3(AmazonS3Builder::from_env(), bucket, access, options).with_http_connector(Connector);
            let builder = builder.with_retry(retry).with_client_options(client);
            let store = Arc::new(builder.build().with_context(cannot_open)?);
            (store.clone(), Some(store))
        }
        Location::Gcs { bucket, .. } => {
            let builder = gcs(bucket, access, options).with_http_connector(Connector);
            let builder = builder.with_retry(retry).with_client_options(client);
            let store = Arc::new(builder.build().with_context(cannot_open)?);
            (store.clone(), Some(store))
        }
        Location::Http { url, .. } => {
            let builder = HttpBuilder::new().with_url(url.as_str()).with_http_connector(Connector);
            let builder = builder.with_retry(retry).with_client_options(client);
            (Arc::new(builder.build().with_context(cannot_open)?), None)
        }
    })
}

/// The AWS credentials that the client of a private bucket would use. Nothing is asked for until they are.
pub fn aws_credentials() -> Result<AwsCredentialProvider> {
    let builder = AmazonS3Builder::from_env().with_bucket_name("none").with_http_connector(Connector);
    Ok(builder.with_skip_signature(false).build().context("cannot read the AWS_ variables")?.credentials().clone())
}

fn s3(environment: AmazonS3Builder, bucket: &str, access: &Access, options: &Options) -> AmazonS3Builder {
    let mut builder = if options.ignores_environment { AmazonS3Builder::new() } else { environment };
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
    // Every store has the deletion of one object, and its refusal has a status of its own.
    builder.with_disable_bulk_delete(true).with_bucket_name(bucket)
}

fn gcs(bucket: &str, access: &Access, options: &Options) -> GoogleCloudStorageBuilder {
    let mut builder = GoogleCloudStorageBuilder::from_env().with_bucket_name(bucket);
    if let Some(file) = &options.service_account {
        builder = builder.with_service_account_path(file);
    }
    if access.anonymous {
        // The client's writes ignore `skip_signature`, and would look for credentials.
        let none = StaticCredentialProvider::new(GcpCredential { bearer: String::new() });
        builder = builder.with_skip_signature(true).with_credentials(Arc::new(none));
    }
    builder
}

fn headers(location: &Location, access: &Access, options: &Options) -> Result<HeaderMap> {
    let mut headers = HeaderMap::new();
    match (location, &access.billing_project) {
        (Location::Http { credentials, .. }, _) => return web_headers(credentials.as_ref(), &options.headers),
        (Location::Gcs { .. }, Some(project)) => {
            headers.insert("x-goog-user-project", project.parse().context("--billing-project is not a project's id")?);
        }
        (Location::Gcs { .. }, None) if access.requester_pays => {
            fault!(Usage, "on Google Cloud Storage, --requester-pays needs --billing-project")
        }
        _ => {}
    }
    Ok(headers)
}

/// The headers for a web server: those that the user gave, and a URL's user and password as basic authentication.
pub fn web_headers(credentials: Option<&(String, String)>, given: &HeaderMap) -> Result<HeaderMap> {
    let mut headers = given.clone();
    if let Some((user, password)) = credentials {
        let token = Base64(format!("{user}:{password}")).to_text();
        secrets::register(&token);
        let mut basic = HeaderValue::try_from(format!("Basic {token}"))?;
        basic.set_sensitive(true);
        headers.entry(AUTHORIZATION).or_insert(basic);
    }
    Ok(headers)
}

pub fn client_options(headers: HeaderMap) -> ClientOptions {
    ClientOptions::new().with_default_headers(headers).with_allow_http(true).with_timeout(Duration::from_secs(600))
}

#[cfg(test)]
mod tests {
    use object_store::aws::AmazonS3ConfigKey;

    use super::*;

    #[test]
    fn only_the_public_bucket_is_read_anonymously_and_in_its_own_region_unasked() {
        let value = |builder: &AmazonS3Builder, key| builder.get_config_value(&key).unwrap();
        let elsewhere = || AmazonS3Builder::new().with_region("eu-west-1");

        let public = s3(elsewhere(), PUBLIC_BUCKET.0, &Access::default(), &Options::default());
        assert_eq!(value(&public, AmazonS3ConfigKey::Region), "us-east-2");
        assert_eq!(value(&public, AmazonS3ConfigKey::SkipSignature), "true");

        let own = s3(elsewhere(), "mine", &Access::default(), &Options::default());
        assert_eq!(value(&own, AmazonS3ConfigKey::Region), "eu-west-1");
        assert_eq!(value(&own, AmazonS3ConfigKey::SkipSignature), "false");
    }

    #[test]
    fn an_endpoint_in_the_environment_moves_a_bucket_that_was_named_but_not_a_default_lake() {
        for key in [AmazonS3ConfigKey::Endpoint, AmazonS3ConfigKey::S3Endpoint] {
            let endpoint = |ignores_environment| {
                let environment = AmazonS3Builder::new().with_config(key, "http://127.0.0.1:9000");
                let options = Options { ignores_environment, ..Default::default() };
                s3(environment, PUBLIC_BUCKET.0, &Access::default(), &options).get_config_value(&key)
            };
            assert_eq!(endpoint(false).as_deref(), Some("http://127.0.0.1:9000"));
            assert_eq!(endpoint(true), None);
        }
    }
}
