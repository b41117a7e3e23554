//! The flags that name the sources of ledgers.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use clap::Args;

use super::values;
use crate::error::fault;
use crate::ledger::Network;
use crate::objects::{Access, Location, Objects};
use crate::shutdown::Shutdown;
use crate::source::lake::Lake;
use crate::source::{Prefetch, Source};

const PUBLIC_LAKE: &str = "s3://aws-public-blockchain/v1.1/stellar/ledgers/pubnet";
const SDF_DATASTORE: &str = "sdf-ledger-close-meta/v1/ledgers";

#[derive(Args, Clone)]
#[command(next_help_heading = "Source")]
pub struct SourceArgs {
    /// The lake's root: a folder, or a file://, s3://, gs://, http:// or https:// URL [default: the public lake on AWS]
    #[arg(long, value_name = "ROOT")]
    source: Option<String>,

    /// As in stellar-etl: a bucket and prefix on GCS, under which each network has a lake. --source wins over it
    #[arg(long, value_name = "PATH")]
    datastore_path: Option<String>,

    /// Read testnet; without --source, from SDF's bucket
    #[arg(long)]
    testnet: bool,

    /// Read futurenet; without --source, from SDF's bucket
    #[arg(long)]
    futurenet: bool,

    /// The passphrase of a private network, for a lake that has no manifest
    #[arg(long, value_name = "TEXT")]
    network_passphrase: Option<String>,

    /// Send no credentials to S3 or GCS, and look for none
    #[arg(long)]
    anonymous: bool,

    /// Accept the charges of a requester-pays bucket
    #[arg(long)]
    requester_pays: bool,

    /// The Google Cloud project that a requester-pays bucket bills
    #[arg(long, value_name = "PROJECT")]
    billing_project: Option<String>,

    /// How often a failed download is tried again. Once it has begun, a run without an end never gives up
    #[arg(long, default_value_t = Access::default().retry_limit, value_parser = values::number, value_name = "N")]
    retry_limit: u32,

    /// The pause before each retry, in seconds or with a unit
    #[arg(long, default_value = Access::default().retry_wait.as_secs().to_string(), value_parser = values::duration, value_name = "TIME")]
    retry_wait: Duration,

    /// Downloads at one time
    #[arg(long, default_value = Prefetch::default().downloads.to_string(), value_parser = values::positive, value_name = "N")]
    num_workers: u32,

    /// The most files that are fetched ahead; they are also limited to 16 MiB, and as much again on its way
    #[arg(long, default_value = Prefetch::default().files.to_string(), value_parser = values::positive, value_name = "N")]
    buffer_size: u32,

    /// Threads that turn ledgers into rows [default: the cores, up to 4]
    #[arg(long, value_parser = clap::value_parser!(u16).range(1..=256), value_name = "N")]
    threads: Option<u16>,

    /// Warn when no ledger has come for this long, and keep waiting
    #[arg(long, default_value = format!("{:?}", Prefetch::default().idle_timeout), value_parser = values::duration, value_name = "TIME")]
    unbounded_idle_timeout: Duration,
}

impl SourceArgs {
    /// Whether the user named a lake, rather than leaving it to the default.
    pub fn is_given(&self) -> bool {
        self.source.is_some() || self.datastore_path.is_some()
    }

    pub fn set_root(&mut self, folder: &std::path::Path) {
        self.source = Some(folder.display().to_string());
    }

    /// The network that the flags name, if they do.
    pub fn named_network(&self) -> Option<Network> {
        let flagged = self.testnet.then(Network::testnet).or(self.futurenet.then(Network::futurenet));
        self.network_passphrase.as_deref().map(Network::new).or(flagged)
    }

    /// The network, for a command that needs no ledgers. It asks only a lake that the user named.
    pub fn network(&self, shutdown: &Shutdown) -> Result<Network> {
        match self.named_network() {
            Some(network) => Ok(network),
            None if self.source.is_some() => Ok(self.open(false, shutdown)?.network().clone()),
            None => Ok(Network::pubnet()),
        }
    }

    fn root(&self) -> Result<String> {
        let network = self.named_network().unwrap_or_else(Network::pubnet);
        Ok(match (&self.source, &self.datastore_path) {
            (Some(source), _) => source.clone(),
            (None, Some(path)) => format!("gs://{}/{}", path.trim().trim_start_matches("gs://"), network.name()),
            (None, None) if network == Network::pubnet() => PUBLIC_LAKE.to_owned(),
            (None, None) if self.network_passphrase.is_none() => format!("gs://{SDF_DATASTORE}/{}", network.name()),
            (None, None) => fault!(Usage, "--network-passphrase needs --source"),
        })
    }

    pub fn access(&self) -> Access {
        Access {
            anonymous: self.anonymous,
            requester_pays: self.requester_pays,
            billing_project: self.billing_project.clone(),
            retry_limit: self.retry_limit,
            retry_wait: self.retry_wait,
        }
    }

    /// Opens the lake. With `wait`, an empty folder is taken for a lake that is about to be written.
    pub fn open(&self, wait: bool, shutdown: &Shutdown) -> Result<Lake> {
        let (store, network) = (Objects::open(Location::parse(&self.root()?)?, &self.access())?, self.named_network());
        let mut warned: Option<Instant> = None;
        loop {
            match shutdown.block_on(Lake::in_store(&store, network.as_ref()))? {
                Some(lake) => return Ok(lake),
                None if !wait => bail!("{} is not a lake: it is empty; check --source", store.location()),
                None if warned.is_some_and(|at| at.elapsed() < self.unbounded_idle_timeout) => {}
                None => {
                    tracing::warn!("{} is empty; waiting for a lake to appear there", store.location());
                    warned = Some(Instant::now());
                }
            }
            shutdown.sleep(Duration::from_millis(100))?;
        }
    }

    /// Opens the source, with its fallbacks. With `wait`, an empty folder is taken for a lake that is about to be written.
    pub fn open_source(&self, wait: bool, shutdown: &Shutdown) -> Result<Arc<dyn Source>> {
        Ok(Arc::new(self.open(wait, shutdown)?))
    }

    /// Opens the source and each fallback on its own, in their order, and gives each outcome with a name to print.
    pub fn open_each(&self, shutdown: &Shutdown) -> Vec<(String, Result<Arc<dyn Source>>)> {
        let name = self.root().and_then(|root| Location::parse(&root));
        vec![(name.map_or_else(|_| "--source".to_owned(), |name| name.to_string()), self.open_source(false, shutdown))]
    }

    pub fn prefetch(&self) -> Prefetch {
        Prefetch {
            downloads: self.num_workers.min(self.buffer_size) as usize,
            files: self.buffer_size as usize,
            idle_timeout: self.unbounded_idle_timeout,
            track_tip: false,
        }
    }

    pub fn threads(&self) -> Option<usize> {
        self.threads.map(usize::from)
    }
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;

    #[derive(Parser)]
    struct Flags {
        #[command(flatten)]
        source: SourceArgs,
    }

    #[test]
    fn the_flags_choose_the_source_as_stellar_etl_users_expect() {
        let root = |flags: &str| Flags::parse_from(format!("x {flags}").split_whitespace()).source.root().unwrap();
        assert_eq!(root(""), PUBLIC_LAKE);
        assert_eq!(root("--futurenet --testnet"), "gs://sdf-ledger-close-meta/v1/ledgers/testnet");
        assert_eq!(root("--datastore-path mine/ledgers"), "gs://mine/ledgers/pubnet");
        assert_eq!(root("--datastore-path mine --futurenet"), "gs://mine/futurenet");
        assert_eq!(root("--datastore-path mine --source /lake"), "/lake");
    }
}
