//! Tokens for Amazon MSK's IAM: a presigned URL of the action `kafka-cluster:Connect`, which only the broker ever calls.

use std::time::Duration;

use anyhow::Result;
use aws_credential_types::Credentials;
use aws_sigv4::http_request::{SignableBody, SignableRequest, SignatureLocation, SigningSettings, sign};
use aws_sigv4::sign::v4::SigningParams;
use chrono::{DateTime, Utc};
use object_store::aws::{AwsCredential, AwsCredentialProvider};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::error::fault;
use crate::kafka::native::bearer::Token;

const LIFE: Duration = Duration::from_secs(15 * 60);
/// A token dies with the credentials that signed it, and temporary ones are replaced five minutes before they do.
pub const KEEP_FOR: Duration = Duration::from_secs(60);

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

pub struct Signer {
    region: String,
    credentials: AwsCredentialProvider,
}

impl Signer {
    pub fn new(brokers: &str) -> Result<Self> {
        let of_variable = |name| std::env::var(name).ok().filter(|region| !region.is_empty());
        let region = region_of(brokers).map(str::to_owned);
        let Some(region) = region.or_else(|| of_variable("AWS_REGION")).or_else(|| of_variable("AWS_DEFAULT_REGION"))
        else {
            fault!(Usage, "the brokers' names do not show their region, which MSK's IAM needs"; "set AWS_REGION");
        };
        Ok(Self { region, credentials: crate::objects::aws_credentials()? })
    }

    pub async fn token(&self) -> Result<Token> {
        match self.credentials.get_credential().await {
            Ok(credential) => presign(&self.region, &credential, Utc::now()),
            Err(error) => fault!(
                Down(Kafka), "cannot get AWS credentials: {error}";
                "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or give this machine a role"
            ),
        }
    }
}

/// The region in a name such as `b-1.demo.abc123.c2.kafka.eu-west-1.amazonaws.com`. Other services of AWS, such as a
/// load balancer in front of the brokers, have other words in that place.
fn region_of(brokers: &str) -> Option<&str> {
    brokers.split(',').find_map(|broker| {
        let (host, region) = broker.split_once(".amazonaws.com")?.0.rsplit_once('.')?;
        host.rsplit('.').next()?.starts_with("kafka").then_some(region)
    })
}

fn presign(region: &str, credential: &AwsCredential, now: DateTime<Utc>) -> Result<Token> {
    let AwsCredential { key_id, secret_key, token } = credential;
    let identity = Credentials::new(key_id, secret_key, token.clone(), None, "ledgertap").into();
    let mut settings = SigningSettings::default();
    settings.signature_location = SignatureLocation::QueryParams;
    settings.expires_in = Some(LIFE);
    let parameters = SigningParams::builder().identity(&identity).region(region).name("kafka-cluster");
    let parameters = parameters.time(now.into()).settings(settings).build()?.into();

    let mut url = format!("https://kafka.{region}.amazonaws.com/?Action=kafka-cluster%3AConnect");
    let request = SignableRequest::new("GET", &url, std::iter::empty(), SignableBody::empty())?;
    let (signing, _) = sign(request, &parameters)?.into_parts();
    let agent = ("User-Agent", concat!("ledgertap/", env!("CARGO_PKG_VERSION")).into());
    for (name, value) in signing.params().iter().chain([&agent]) {
        url.extend(["&", name, "="].into_iter().chain(utf8_percent_encode(value, RESERVED)));
    }
    Ok(Token { value: base64_simd::URL_SAFE_NO_PAD.encode_to_string(url), expires: now + LIFE, extensions: Vec::new() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_region_is_read_from_the_names_of_provisioned_and_serverless_brokers() {
        assert_eq!(region_of("b-1.demo.abc123.c2.kafka.eu-west-1.amazonaws.com:9098,other:1"), Some("eu-west-1"));
        assert_eq!(region_of("boot-abc123.c1.kafka-serverless.us-east-2.amazonaws.com:9098"), Some("us-east-2"));
        assert_eq!(region_of("kafka.example.org:9098"), None);
        assert_eq!(region_of("kafka-123.eu-west-1.elb.amazonaws.com:9098"), None);
        assert_eq!(region_of("vpce-1.vpce-svc-2.eu-west-1.vpce.amazonaws.com:9098"), None);
    }
}
