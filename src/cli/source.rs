//! The flags that name the sources of ledgers.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};

use super::values;
use crate::engine::{AskedRange, Reader};
use crate::error::fault;
use crate::ledger::Network;
use crate::objects::Access;
use crate::observe::secrets;
use crate::retry::Retry;
use crate::shutdown::Shutdown;
use crate::source::{Address, Origin, Origins, Prefetch, Source, default_lake};

#[derive(Args, Clone)]
#[command(next_help_heading = "Source")]
pub struct SourceArgs {
    /// A lake's root, as a folder or a file://, s3://, gs://, http:// or https:// URL; or an RPC server, as rpc+https://… or rpc+http://… [default: the public lake on AWS]
    #[arg(long, value_name = "ROOT")]
    source: Option<String>,

    /// A header for the web or RPC server of --source alone. Repeat it for more
    #[arg(long, value_name = "NAME: VALUE")]
    source_header: Vec<String>,

    /// A lake or an RPC server to read when those before it cannot serve. Repeat it for more
    #[arg(long, value_name = "SOURCE")]
    fallback: Vec<String>,

    /// A header for the Nth --fallback alone, counting from 1. With one fallback, N= can be left out
    #[arg(long, value_name = "N=NAME: VALUE")]
    fallback_header: Vec<String>,

    /// The most requests a second to each RPC server, such as 1 or 0.5 [default: no limit]
    #[arg(long, value_parser = rate, value_name = "N")]
    rpc_rate: Option<f64>,

    /// As in stellar-etl: a bucket and prefix on GCS, under which each network has a lake. --source wins over it
    #[arg(long, value_name = "PATH")]
    datastore_path: Option<String>,

    /// Read testnet; without --source, from the public lake on AWS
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

    /// The most ledgers to fetch ahead. Whatever this says, at most 16 MiB wait and 16 MiB are being downloaded, and a
    /// folder is read at most 8 files ahead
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
            None if self.source.is_some() => Ok(self.open_source(false, shutdown)?.network().clone()),
            None => Ok(Network::pubnet()),
        }
    }

    fn address(&self) -> Result<Address> {
        let network = self.named_network().unwrap_or_else(Network::pubnet);
        match (&self.source, &self.datastore_path) {
            (Some(source), _) => Address::parse(source),
            (None, Some(path)) => {
                Address::parse(&format!("gs://{}/{}", path.trim().trim_start_matches("gs://"), network.name()))
            }
            (None, None) if self.network_passphrase.is_none() || network == Network::pubnet() => default_lake(&network),
            (None, None) => fault!(Usage, "--network-passphrase needs --source"),
        }
    }

    fn origins(&self) -> Result<Origins> {
        let origin =
            |address| Origin { address, headers: HeaderMap::new(), access: self.access(), rate: self.rpc_rate };
        let mut first = origin(self.address()?);
        for header in &self.source_header {
            add_header(&mut first, "--source-header", header)?;
        }
        let fallbacks = self.fallback.iter().map(|text| Address::parse(text).map(origin));
        let mut fallbacks = fallbacks.collect::<Result<Vec<_>>>()?;
        let count = fallbacks.len();
        for text in &self.fallback_header {
            let numbered =
                text.split_once('=').and_then(|(number, header)| Some((number.trim().parse().ok()?, header)));
            match numbered.or((count == 1).then_some((1, text))) {
                Some((number, header)) if (1..=count).contains(&number) => {
                    add_header(&mut fallbacks[number - 1], "--fallback-header", header)?;
                }
                _ => fault!(
                    Usage,
                    "--fallback-header takes 'N=Name: value', where N counts the {count} --fallback flags from 1"
                ),
            }
        }
        // While the default lake is down, a fallback must not get to say which network is meant.
        let network = self.named_network().or_else(|| (!self.is_given()).then(Network::pubnet));
        Ok(Origins { first, fallbacks, network })
    }

    /// Whether the source and all its fallbacks are folders or on loopback.
    pub fn is_local(&self) -> Result<bool> {
        let Origins { first, fallbacks, .. } = self.origins()?;
        Ok(fallbacks.iter().chain([&first]).all(|origin| origin.address.is_local()))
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

    /// Opens the source. A run without an end waits for one that is empty, and for up to `patience` for one that is down.
    pub fn open_for(&self, range: &AskedRange, patience: Duration, shutdown: &Shutdown) -> Result<Arc<dyn Source>> {
        match range.is_bounded() {
            true => self.open_source(false, shutdown),
            false => Retry::new(shutdown).at_start(patience, || self.open_source(true, shutdown)),
        }
    }

    pub fn reader(&self, source: Arc<dyn Source>) -> Reader {
        let reader = Reader::new(source);
        Reader { prefetch: self.prefetch(), threads: self.threads().unwrap_or(reader.threads), ..reader }
    }

    /// Opens the source, with its fallbacks. With `wait`, an empty folder or server is taken for one that is about to begin.
    pub fn open_source(&self, wait: bool, shutdown: &Shutdown) -> Result<Arc<dyn Source>> {
        shutdown.block_on(self.origins()?.open(wait.then_some(self.unbounded_idle_timeout)))
    }

    /// Opens the source and each fallback on its own, in their order.
    pub fn open_each(&self, shutdown: &Shutdown) -> Vec<Result<Arc<dyn Source>>> {
        let outcomes = shutdown.block_on(async { Ok(self.origins()?.open_each().await) });
        outcomes.unwrap_or_else(|error| vec![Err(error)])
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

/// No error quotes `text`, which may be a key. That is also why clap does not parse it.
fn add_header(origin: &mut Origin, flag: &str, text: &str) -> Result<()> {
    if !origin.address.takes_headers() {
        fault!(Usage, "{flag} is for a web or RPC server, and {} is neither", origin.address);
    }
    let Some((name, value)) = text.split_once(':').filter(|(_, value)| !value.trim().is_empty()) else {
        fault!(Usage, "{flag} takes 'Name: value', with quotes around it in a shell")
    };
    let (Ok(name), Ok(mut header)) = (name.trim().parse::<HeaderName>(), value.trim().parse::<HeaderValue>()) else {
        fault!(Usage, "{flag} has a character that a header cannot have");
    };
    // The words before the last name a scheme, as in `Bearer …`.
    secrets::register(value.split_whitespace().last().unwrap_or_default());
    header.set_sensitive(true);
    origin.headers.append(name, header);
    Ok(())
}

fn rate(text: &str) -> Result<f64, &'static str> {
    text.trim()
        .parse()
        .ok()
        .filter(|rate| (0.001..=1e6).contains(rate))
        .ok_or("expected a number from 0.001 to 1000000")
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

    fn origins(flags: &str) -> Result<Origins> {
        Flags::parse_from(format!("x {flags}").split_whitespace()).source.origins()
    }

    #[test]
    fn the_flags_choose_the_source_as_stellar_etl_users_expect() {
        let root = |flags| origins(flags).unwrap().first.address.to_string();
        assert!(matches!(origins("").unwrap().first.address, Address::Public(_)));
        assert_eq!(root(""), "s3://aws-public-blockchain/v1.1/stellar/ledgers/pubnet");
        assert_eq!(root("--futurenet --testnet"), "s3://aws-public-blockchain/v1.1/stellar/ledgers/testnet");
        assert_eq!(root("--datastore-path mine/ledgers"), "gs://mine/ledgers/pubnet");
        assert_eq!(root("--datastore-path mine --futurenet"), "gs://mine/futurenet");
        assert_eq!(root("--datastore-path mine --source /lake"), "/lake");
    }

    #[test]
    fn the_fallbacks_of_the_default_lake_must_be_of_pubnet() {
        assert_eq!(origins("--fallback /other").unwrap().network, Some(Network::pubnet()));
        assert_eq!(origins("--source /lake --fallback /other").unwrap().network, None);
    }

    #[test]
    fn a_header_needs_a_form_and_one_server_to_go_to_and_is_never_quoted() {
        let one = origins("--fallback rpc+http://a --fallback-header Key:c2VzYW1l==").unwrap();
        assert_eq!(one.fallbacks[0].headers["key"], "c2VzYW1l==");
        assert!(one.first.headers.is_empty());

        for flags in [
            "--source rpc+http://a --source-header sesame",
            "--source rpc+http://a --source-header Key:",
            "--source rpc+http://a --source-header K(y:sesame",
            "--source /lake --source-header Key:sesame",
            "--fallback-header Key:sesame",
            "--fallback rpc+http://a --fallback-header 0=Key:sesame",
            "--fallback rpc+http://a --fallback rpc+http://b --fallback-header Key:sesame",
        ] {
            let error = origins(flags).unwrap_err();
            assert_eq!(crate::error::exit_status(&error), 2, "{flags}");
            assert!(!error.to_string().contains("sesame"), "{error}");
        }
    }
}
