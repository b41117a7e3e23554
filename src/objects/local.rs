//! Whether a place is on this machine.

use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey};
use url::{Host, Url};

use super::Location;

pub fn is_loopback(url: &Url) -> bool {
    let address = match url.host() {
        Some(Host::Domain(name)) => return name.trim_end_matches('.').rsplit('.').next() == Some("localhost"),
        Some(Host::Ipv4(address)) => address.into(),
        Some(Host::Ipv6(address)) => address.to_canonical(),
        None => return false,
    };
    address.is_loopback() || address.is_unspecified()
}

impl Location {
    /// Whether it is a folder or on loopback. A bucket is where the environment's endpoint says.
    pub fn is_local(&self) -> bool {
        let endpoint = match self {
            Self::Folder(_) => return true,
            Self::Http { url, .. } => return is_loopback(url),
            Self::S3 { .. } => {
                let settings = AmazonS3Builder::from_env();
                let keys = [AmazonS3ConfigKey::S3Endpoint, AmazonS3ConfigKey::Endpoint];
                keys.iter().find_map(|key| settings.get_config_value(key))
            }
            Self::Gcs { .. } => std::env::var("GOOGLE_BASE_URL").ok(),
        };
        endpoint.and_then(|endpoint| Url::parse(&endpoint).ok()).is_some_and(|url| is_loopback(&url))
    }
}
