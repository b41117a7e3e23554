//! The flags that name a lake and a range of it.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use clap::Args;

use super::values::{self, Shard};
use crate::engine::{Pipeline, StartLedger};
use crate::error::fault;
use crate::ledger::Network;
use crate::objects::{Access, Location, Objects};
use crate::shutdown::Shutdown;
use crate::source::Prefetch;
use crate::source::lake::{FIRST_LEDGER, Lake};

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

    /// A pipeline over the lake with these flags' settings.
    pub fn pipeline(&self, lake: Lake, shutdown: &Shutdown) -> Pipeline {
        let mut pipeline = Pipeline::new(lake, shutdown.clone());
        pipeline.threads = self.threads.map_or(pipeline.threads, usize::from);
        pipeline.prefetch = Prefetch {
            downloads: self.num_workers.min(self.buffer_size) as usize,
            files: self.buffer_size as usize,
            idle_timeout: self.unbounded_idle_timeout,
            track_tip: false,
        };
        pipeline
    }
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Range")]
pub struct RangeArgs {
    /// The first ledger: a number, earliest or latest. A checkpoint wins over it, but refuses a number that would skip ledgers or is before its first [default: latest for stream, 2 for exports]
    #[arg(short, long, value_parser = values::start_ledger, value_name = "LEDGER")]
    start_ledger: Option<StartLedger>,

    /// The last ledger. Without it, or with 0, follow the lake without end
    #[arg(short, long, value_parser = values::number, value_name = "LEDGER")]
    end_ledger: Option<u32>,

    /// Start with the first ledger that closed at or after this date or RFC 3339 time
    #[arg(long, value_parser = values::time, value_name = "TIME")]
    start_time: Option<i64>,

    /// End with the last ledger that closed before this date or RFC 3339 time
    #[arg(long, value_parser = values::time, value_name = "TIME")]
    end_time: Option<i64>,

    /// Take only part I, from 0, of N contiguous parts of a bounded range
    #[arg(long, value_parser = values::shard, value_name = "I/N")]
    pub shard: Option<Shard>,
}

impl RangeArgs {
    fn end(&self) -> Option<u32> {
        self.end_ledger.filter(|&end| end > 0)
    }

    pub fn is_bounded(&self) -> bool {
        self.end().is_some() || self.end_time.is_some()
    }

    /// `name`, made unique to this shard.
    pub fn name_for(&self, name: &str) -> String {
        self.shard.map_or_else(|| name.to_owned(), |Shard { index, count }| format!("{name}-shard-{index}-of-{count}"))
    }

    /// Refuses what is wrong whatever the lake holds.
    pub fn check(&self) -> Result<()> {
        if (self.start_ledger.is_some() && self.start_time.is_some())
            || (self.end().is_some() && self.end_time.is_some())
        {
            fault!(Usage, "each end of the range takes a ledger or a time, not both");
        }
        if self.start_time.zip(self.end_time).is_some_and(|(start, end)| end <= start) {
            fault!(Usage, "--end-time must be after --start-time");
        }
        if self.shard.is_some() && !self.is_bounded() {
            fault!(Usage, "--shard divides a bounded range: give --end-ledger or --end-time");
        }
        check_order(self.start_ledger, self.end())
    }

    /// Sets the pipeline's range, and returns whether it has any ledgers. Shards part at multiples of `unit` ledgers.
    pub fn apply(&self, pipeline: &mut Pipeline, unit: u32) -> Result<bool> {
        let (lake, shutdown) = (&pipeline.lake, &pipeline.shutdown);
        let first_from = |flag, time| match shutdown.block_on(lake.first_closed_from(time))? {
            Some(ledger) => Ok(ledger),
            None => bail!("{flag} is after the newest ledger of {}", lake.location()),
        };
        let start = self.start_time.map(|time| first_from("--start-time", time)).transpose()?;
        let end = self.end_time.map(|time| first_from("--end-time", time)).transpose()?;
        if let Some((first, time)) = start.zip(self.start_time) {
            shutdown.block_on(warn_if_cut_off(lake, first, time))?;
        }
        pipeline.start = start.map(StartLedger::Number).or(self.start_ledger);
        pipeline.end = end.map(|after| after - 1).or(self.end());
        if start.is_some() && start == end {
            tracing::warn!("no ledger closed between --start-time and --end-time");
            return Ok(false);
        }
        check_order(pipeline.start, pipeline.end)?;
        let (Some(shard), Some(end)) = (self.shard, pipeline.end) else { return Ok(true) };
        let StartLedger::Number(start) = pipeline.start.unwrap_or(pipeline.default_start) else {
            fault!(
                Usage,
                "--shard needs a range that every machine finds the same: give --start-ledger a number, or --start-time"
            );
        };
        check_order(Some(StartLedger::Number(start)), Some(end))?;
        let Some((first, last)) = part(shard, (start, end), unit) else {
            tracing::info!("this shard has no ledgers: the range is too short for {} parts", shard.count);
            return Ok(false);
        };
        (pipeline.start, pipeline.end) = (Some(StartLedger::Number(first)), Some(last));
        Ok(true)
    }

    /// The ledgers of a shard, once they are [applied](Self::apply) to its pipeline.
    pub fn shard_range(&self, pipeline: &Pipeline) -> Option<(u32, u32)> {
        match (self.shard, pipeline.start, pipeline.end) {
            (Some(_), Some(StartLedger::Number(first)), Some(last)) => Some((first, last)),
            _ => None,
        }
    }
}

/// A time before the oldest ledger stands for that ledger, as in stellar-etl, so a partial lake gives less than was asked.
async fn warn_if_cut_off(lake: &Lake, first: u32, time: i64) -> Result<()> {
    if first > FIRST_LEDGER && !lake.has(first - 1).await? && lake.close_time(first).await? > time {
        let lake = lake.location();
        tracing::warn!("--start-time is before ledger {first}, the oldest of {lake}: earlier ledgers are left out");
    }
    Ok(())
}

fn check_order(start: Option<StartLedger>, end: Option<u32>) -> Result<()> {
    match (start, end) {
        (Some(StartLedger::Number(start)), Some(end)) if end < start => {
            fault!(Usage, "the range ends at ledger {end} (--end-ledger), before it starts at {start} (--start-ledger)")
        }
        _ => Ok(()),
    }
}

fn part(Shard { index, count }: Shard, (first, last): (u32, u32), unit: u32) -> Option<(u32, u32)> {
    let (ledgers, unit) = (u64::from(last - first) + 1, u64::from(unit));
    let offset = |shard: u32| (ledgers.div_ceil(unit) * u64::from(shard) / u64::from(count) * unit).min(ledgers);
    let (from, to) = (offset(index), offset(index + 1));
    (from < to).then(|| (first + from as u32, first + (to - 1) as u32))
}

#[cfg(test)]
mod tests {
    use clap::Parser;
    use proptest::prelude::*;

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

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn shards_tile_the_range_and_part_between_batches(first: u32, length in 0..500u32, count in 1..20u32, unit in 1..70u32) {
            let last = first.saturating_add(length);
            let parts: Vec<_> = (0..count).filter_map(|index| part(Shard { index, count }, (first, last), unit)).collect();
            prop_assert!(parts.iter().flat_map(|&(from, to)| from..=to).eq(first..=last));
            prop_assert!(parts.iter().all(|(from, _)| (from - first) % unit == 0));
        }
    }
}
