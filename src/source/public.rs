//! The lakes that are read when the user names none.

use std::path::Path;

use anyhow::{Context, Result};
use chrono::NaiveDate;

use super::Address;
use crate::ledger::Network;
use crate::objects::{Location, Objects};

const ON_AWS: &str = "s3://aws-public-blockchain/v1.1/stellar/ledgers";
const AT_SDF: &str = "gs://sdf-ledger-close-meta/v1/ledgers";
/// The variables that give the GCS client credentials, or another server.
const GOOGLE_VARIABLES: [&str; 7] = [
    "GOOGLE_APPLICATION_CREDENTIALS",
    "GOOGLE_SERVICE_ACCOUNT",
    "GOOGLE_SERVICE_ACCOUNT_PATH",
    "GOOGLE_SERVICE_ACCOUNT_KEY",
    "GOOGLE_BEARER_TOKEN",
    "GOOGLE_BASE_URL",
    "SERVICE_ACCOUNT",
];

/// The lake of pubnet, testnet or futurenet.
pub fn default_lake(network: &Network, has_google_credentials: bool) -> Result<Address> {
    let under = |root| Location::parse(&format!("{root}/{}", network.name()));
    Ok(if *network == Network::pubnet() {
        Address::Public(under(ON_AWS)?)
    } else if *network == Network::testnet() && !has_google_credentials {
        Address::PublicByDate(under(ON_AWS)?)
    } else {
        Address::Lake(under(AT_SDF)?)
    })
}

/// Whether the user has set the GCS client up. A machine's own account does not count: it would have to be asked for.
pub fn has_google_credentials() -> bool {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    let from_gcloud = |home| Path::new(&home).join(".config/gcloud/application_default_credentials.json").exists();
    GOOGLE_VARIABLES.into_iter().any(is_set) || std::env::var_os("HOME").is_some_and(from_gcloud)
}

/// The lake in `objects` that began last. Each reset of testnet starts a folder that is named for its day.
pub(super) async fn newest_dated(objects: &Objects) -> Result<Location> {
    let mut dated = Vec::new();
    let mut token = None;
    while let Some(page) = objects.list("", token).await? {
        dated.extend(page.folders.into_iter().filter_map(|name| Some((name.parse::<NaiveDate>().ok()?, name))));
        token = page.next;
        if token.is_none() {
            break;
        }
    }
    let none = || format!("no dated folder was found in {}: name a lake with --source", objects.location());
    let newest = objects.describe(&dated.into_iter().max().with_context(none)?.1);
    tracing::info!("without Google credentials, testnet is read from {newest}, the newest public lake on AWS");
    Location::parse(&newest)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::objects::Access;
    use crate::shutdown::RUNTIME;

    #[test]
    fn testnet_is_at_sdf_only_for_those_with_google_credentials() {
        let lake = |network, has_credentials| format!("{:?}", default_lake(&network, has_credentials).unwrap());
        assert_eq!(lake(Network::pubnet(), true), format!("Public({ON_AWS}/pubnet)"));
        assert_eq!(lake(Network::testnet(), false), format!("PublicByDate({ON_AWS}/testnet)"));
        assert_eq!(lake(Network::testnet(), true), format!("Lake({AT_SDF}/testnet)"));
        assert_eq!(lake(Network::futurenet(), false), format!("Lake({AT_SDF}/futurenet)"));
    }

    #[test]
    fn the_newest_dated_folder_is_taken_and_other_names_are_passed_over() {
        let folder = tempfile::tempdir().unwrap();
        let objects = Objects::open(Location::Folder(folder.path().into()), &Access::default()).unwrap();
        assert!(RUNTIME.block_on(newest_dated(&objects)).unwrap_err().to_string().contains("--source"));

        for name in ["2025-08-14", "2026-06-17", "2025-12-18", "old", "2027-13-01"] {
            std::fs::create_dir(folder.path().join(name)).unwrap();
        }

        assert_eq!(
            RUNTIME.block_on(newest_dated(&objects)).unwrap(),
            Location::Folder(folder.path().join("2026-06-17"))
        );
    }
}
