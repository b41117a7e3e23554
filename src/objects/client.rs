//! The client for each kind of store, with its credentials.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use object_store::aws::{AmazonS3Builder, AwsCredential, AwsCredentialProvider};
use object_store::gcp::{GcpCredential, GoogleCloudStorageBuilder, GoogleConfigKey};
use object_store::http::HttpBuilder;
use object_store::list::PaginatedListStore;
use object_store::local::LocalFileSystem;
use object_store::{ClientOptions, ObjectStore, RetryConfig, StaticCredentialProvider};
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue};

use super::http::{Connector, STALL, Throttle};
use super::{Access, Location, Options};
use crate::error::fault;
use crate::observe::secrets;
use crate::schema::{Base64, Text};

/// The bucket of the public lakes, which needs no credentials, and its region.
const PUBLIC_BUCKET: (&str, &str) = ("aws-public-blockchain", "us-east-2");
/// A server is silent until it has all of an upload, and S3 sends only blanks, for minutes, while it joins the parts.
const UPLOAD_PATIENCE: Duration = Duration::from_secs(20 * 60);

/// A store, and the same one again if it lists in pages.
pub type Stores = (Arc<dyn ObjectStore>, Option<Arc<dyn PaginatedListStore>>);

pub fn connect(location: &Location, access: &Access, options: &Options) -> Result<Stores> {
    let cannot_open = || format!("cannot open {location}");
    let patience = if options.is_for_uploads { UPLOAD_PATIENCE } else { STALL };
    let client = client_options(headers(location, access, options)?).with_read_timeout(patience);
    let connector = Connector { patience, ..Connector::new(location.throttle(access)) };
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
            let builder = s3(AmazonS3Builder::from_env(), bucket, access, options).with_http_connector(connector);
            let builder = builder.with_retry(retry).with_client_options(client);
            let store = Arc::new(builder.build().with_context(cannot_open)?);
            (store.clone(), Some(store))
        }
        Location::Gcs { bucket, .. } => {
            let variables = std::env::vars_os()
                .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
            let builder =
                gcs(variables, bucket, access, options).with_context(cannot_open)?.with_http_connector(connector);
            let builder = builder.with_retry(retry).with_client_options(client);
            let store = Arc::new(builder.build().with_context(cannot_open)?);
            (store.clone(), Some(store))
        }
        Location::Http { url, .. } => {
            let builder = HttpBuilder::new().with_url(url.as_str()).with_http_connector(connector);
            let builder = builder.with_retry(retry).with_client_options(client);
            (Arc::new(builder.build().with_context(cannot_open)?), None)
        }
    })
}

/// The AWS credentials that the client of a private bucket would use. Nothing is asked for until they are.
pub fn aws_credentials() -> Result<AwsCredentialProvider> {
    let name = "the source of AWS credentials";
    let throttle = Throttle::of(name, name.to_owned(), None, Access::default().longest_pause());
    let builder = AmazonS3Builder::from_env().with_bucket_name("none").with_http_connector(Connector::new(throttle));
    Ok(builder.with_skip_signature(false).build().context("cannot read the AWS_ variables")?.credentials().clone())
}

fn s3(environment: AmazonS3Builder, bucket: &str, access: &Access, options: &Options) -> AmazonS3Builder {
    let mut builder = if options.ignores_environment { AmazonS3Builder::new() } else { environment };
    let is_public = bucket == PUBLIC_BUCKET.0;
    if is_public {
        builder = builder.with_region(PUBLIC_BUCKET.1);
    }
    if access.anonymous || is_public {
        // Without credentials of its own, the client would read those of the environment, and fail on half a pair.
        let none = AwsCredential { key_id: String::new(), secret_key: String::new(), token: None };
        builder = builder.with_skip_signature(true).with_credentials(Arc::new(StaticCredentialProvider::new(none)));
    }
    if access.requester_pays {
        builder = builder.with_request_payer(true);
    }
    // Every store has the deletion of one object, and its refusal has a status of its own.
    builder.with_disable_bulk_delete(true).with_bucket_name(bucket)
}

/// Of the `variables`, only those that begin with `GOOGLE_` count. The client's own reading would also take
/// `SERVICE_ACCOUNT`, which on Kubernetes often names something else, and credentials where none or others are wanted.
fn gcs(
    variables: impl Iterator<Item = (String, String)>,
    bucket: &str,
    access: &Access,
    options: &Options,
) -> Result<GoogleCloudStorageBuilder> {
    use GoogleConfigKey::{ApplicationCredentials, BearerToken, ServiceAccount, ServiceAccountKey};
    let takes_credentials = !access.anonymous && options.google_credentials.is_none();
    let mut builder = GoogleCloudStorageBuilder::new();
    for (name, value) in variables.filter(|(name, value)| name.starts_with("GOOGLE_") && !value.is_empty()) {
        match name.to_ascii_lowercase().parse() {
            Ok(ApplicationCredentials | BearerToken | ServiceAccount | ServiceAccountKey) if !takes_credentials => {}
            Ok(key) => builder = builder.with_config(key, value),
            Err(_) => {}
        }
    }
    if let Some(file) = &options.google_credentials {
        let json = std::fs::read(file).with_context(|| format!("cannot read {file} (--cloud-credentials)"))?;
        builder = match serde_json::from_slice::<serde_json::Value>(&json).unwrap_or_default()["type"].as_str() {
            Some("authorized_user") => builder.with_application_credentials(file),
            Some("service_account") | None => builder.with_service_account_path(file),
            Some(_) => fault!(
                Usage, "{file} (--cloud-credentials) has a type of credentials that cannot be read";
                "give a service account's key, or the file of `gcloud auth application-default login`"
            ),
        };
    }
    if access.anonymous {
        // The client's writes ignore `skip_signature`, and would look for credentials.
        let none = StaticCredentialProvider::new(GcpCredential { bearer: String::new() });
        builder = builder.with_skip_signature(true).with_credentials(Arc::new(none));
    }
    Ok(builder.with_bucket_name(bucket))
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
        // A server may echo it without its padding.
        secrets::register(token.trim_end_matches('='));
        secrets::register(password);
        let mut basic = HeaderValue::try_from(format!("Basic {token}"))?;
        basic.set_sensitive(true);
        headers.entry(AUTHORIZATION).or_insert(basic);
    }
    Ok(headers)
}

/// No request has a limit on its whole time: a bucket of an archive may take hours on a slow line.
pub fn client_options(headers: HeaderMap) -> ClientOptions {
    ClientOptions::new().with_default_headers(headers).with_allow_http(true).with_timeout_disabled()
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

    #[test]
    fn half_a_pair_of_keys_does_not_hinder_anonymous_access() {
        let anonymous = Access { anonymous: true, ..Access::default() };
        let builds = |access| {
            let environment = AmazonS3Builder::new().with_access_key_id("stray");
            s3(environment, "mine", access, &Options::default()).with_http_connector(connector()).build().is_ok()
        };
        assert_eq!([&Access::default(), &anonymous].map(builds), [false, true]);
    }

    #[test]
    fn a_file_of_google_credentials_is_a_users_or_a_service_accounts_and_wins_over_the_environment() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("credentials.json").display().to_string();
        let read_as = |json: &str| {
            std::fs::write(&file, json).unwrap();
            let options = Options { google_credentials: Some(file.clone()), ..Default::default() };
            let variables = [("GOOGLE_SERVICE_ACCOUNT_KEY".to_owned(), "another's".to_owned())].into_iter();
            let builder = gcs(variables, "mine", &Access::default(), &options)?;
            let keys = [GoogleConfigKey::ApplicationCredentials, GoogleConfigKey::ServiceAccount];
            let key = keys.into_iter().find(|key| builder.get_config_value(key).as_ref() == Some(&file));
            builder.with_http_connector(connector()).build()?;
            anyhow::Ok(key)
        };

        let user = r#"{"type": "authorized_user", "client_id": "a", "client_secret": "b", "refresh_token": "c"}"#;
        assert_eq!(read_as(user).unwrap(), Some(GoogleConfigKey::ApplicationCredentials));
        let account = r#"{"type": "service_account", "private_key": "", "private_key_id": "", "client_email": "", "disable_oauth": true}"#;
        assert_eq!(read_as(account).unwrap(), Some(GoogleConfigKey::ServiceAccount));
        assert!(read_as(r#"{"type": "external_account"}"#).unwrap_err().to_string().contains("gcloud auth"));
    }

    #[test]
    fn no_request_is_limited_in_its_whole_time() {
        assert_eq!(client_options(HeaderMap::new()).get_config_value(&object_store::ClientConfigKey::Timeout), None);
    }

    fn connector() -> Connector {
        Connector::new(Location::parse("s3://mine").unwrap().throttle(&Access::default()))
    }
}
