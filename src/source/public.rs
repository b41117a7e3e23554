//! The lakes that are read when the user names none.

use anyhow::{Context, Result};
use chrono::NaiveDate;

use super::Address;
use crate::ledger::Network;
use crate::objects::{Location, Objects};

const ON_AWS: &str = "s3://aws-public-blockchain/v1.1/stellar/ledgers";
const AT_SDF: &str = "gs://sdf-ledger-close-meta/v1/ledgers";

/// The lake of pubnet, testnet or futurenet. SDF's bucket refuses outsiders, so it serves only where AWS has none.
pub fn default_lake(network: &Network) -> Result<Address> {
    let under = |root| Location::parse(&format!("{root}/{}", network.name()));
    Ok(if *network == Network::pubnet() {
        Address::Public(under(ON_AWS)?)
    } else if *network == Network::testnet() {
        Address::PublicByDate(under(ON_AWS)?)
    } else {
        Address::Lake(under(AT_SDF)?)
    })
}

/// The lake in `objects` that began last. Each reset of testnet starts a folder that is named for its day.
pub(super) async fn newest_dated(objects: &Objects) -> Result<Location> {
    let folders = objects.list_all("").await?.unwrap_or_default().folders;
    let dated = folders.into_iter().filter_map(|name| Some((name.parse::<NaiveDate>().ok()?, name)));
    let none = || format!("no dated folder was found in {}: name a lake with --source", objects.location());
    Location::parse(&objects.describe(&dated.max().with_context(none)?.1))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::objects::Access;
    use crate::shutdown::RUNTIME;

    #[test]
    fn only_futurenet_is_read_from_sdfs_bucket() {
        let lake = |network| format!("{:?}", default_lake(&network).unwrap());
        assert_eq!(lake(Network::pubnet()), format!("Public({ON_AWS}/pubnet)"));
        assert_eq!(lake(Network::testnet()), format!("PublicByDate({ON_AWS}/testnet)"));
        assert_eq!(lake(Network::futurenet()), format!("Lake({AT_SDF}/futurenet)"));
    }

    #[test]
    fn the_newest_dated_folder_is_taken_and_other_names_are_ignored() {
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
