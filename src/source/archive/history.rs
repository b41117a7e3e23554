//! The [`Archive`] that reads real history archives.

use std::ops::RangeInclusive;
use std::path::Path;

use anyhow::{Result, ensure};
use futures::{StreamExt, TryStreamExt};
use stellar_xdr as xdr;

use super::cache::Cache;
use super::list::{self, HOT_ARCHIVE_PROTOCOL, List, ROOT_KEY, State};
use super::merge::Merge;
use super::mirrors::{Mirrors, missing};
use super::records::{self, Records, damaged};
use super::{Archive, Chunks, OTHER_CHAIN, Scan};
use crate::error::fault;
use crate::ledger::{MAX_PROTOCOL, Network, hash_xdr};
use crate::objects::{Access, Location, Objects};
use crate::shutdown::Shutdown;

/// Ledgers from one checkpoint to the next.
const FREQUENCY: u32 = 64;
/// The same on a local network that runs faster than the clock.
const LOCAL_FREQUENCY: u32 = 8;
/// How many missing checkpoints in a row are looked past.
const MAX_GAP: usize = 256;
const PROBES_AT_ONCE: usize = 8;
/// The limit for a state file, and for a file of headers.
const MAX_SMALL_FILE_BYTES: usize = 4 << 20;

/// SDF's archives of a network. It has none of a private one.
pub fn default_roots(network: &Network) -> Vec<String> {
    let folder = match network.name().as_str() {
        "pubnet" => "prd/core-live/core_live",
        "testnet" => "prd/core-testnet/core_testnet",
        "futurenet" => "dev/core-futurenet/core_futurenet",
        _ => return Vec::new(),
    };
    (1..=3).map(|number| format!("https://history.stellar.org/{folder}_{number:03}")).collect()
}

/// Whether any network has a checkpoint at `ledger`.
pub fn may_be_checkpoint(ledger: u32) -> bool {
    ledger % LOCAL_FREQUENCY == LOCAL_FREQUENCY - 1
}

/// One or more archives of the same network.
pub struct HistoryArchive {
    mirrors: Mirrors,
    network: Option<Network>,
    cache: Cache,
}

impl HistoryArchive {
    /// Connects to nothing yet. With a `network`, an archive that names another is refused.
    pub fn new(roots: Vec<Location>, network: Option<&Network>, access: &Access, cache: &Path) -> Self {
        Self { mirrors: Mirrors::new(roots, access), network: network.cloned(), cache: Cache::new(cache) }
    }

    /// The network that a checkpoint's state file names. Old ones name none.
    pub fn network_at(&self, checkpoint: u32, shutdown: &Shutdown) -> Result<Option<Network>> {
        let state = self.mirrors.first(shutdown, |objects| shutdown.block_on(self.state_at(objects, checkpoint)))?;
        Ok(state.network_passphrase.as_deref().map(Network::new))
    }

    async fn state(&self, objects: &Objects, key: &str) -> Result<Option<State>> {
        let Some(json) = objects.get_once(key, MAX_SMALL_FILE_BYTES).await? else { return Ok(None) };
        let state = State::parse(&json, &objects.describe(key))?;
        if let Some((expected, actual)) = self.network.as_ref().zip(state.network_passphrase.as_deref())
            && expected.passphrase() != actual
        {
            fault!(
                Mismatch,
                "the archive {} is of the network {} ({actual:?}), not of {} ({:?})",
                objects.location(), Network::new(actual).name(), expected.name(), expected.passphrase();
                "check --archive"
            );
        }
        Ok(Some(state))
    }

    async fn state_at(&self, objects: &Objects, checkpoint: u32) -> Result<State> {
        let key = list::state_key(checkpoint);
        let state = self.state(objects, &key).await?.ok_or_else(|| missing(objects, &key))?;
        if state.current_ledger != checkpoint {
            let why = format!("it is of ledger {}, not of {checkpoint}", state.current_ledger);
            return Err(damaged(&objects.describe(&key), why));
        }
        Ok(state)
    }

    /// One archive's newest checkpoint in `within`, and whether there can be no newer one in it.
    async fn newest_in(&self, objects: &Objects, within: &RangeInclusive<u32>) -> Result<(Option<u32>, bool)> {
        let has = async |checkpoint| anyhow::Ok(self.state(objects, &list::state_key(checkpoint)).await?.is_some());
        let tip = self.state(objects, ROOT_KEY).await?.map(|root| root.current_ledger);
        let frequency = match tip {
            Some(tip) if tip % FREQUENCY == FREQUENCY - 1 && !has(tip - LOCAL_FREQUENCY).await? => FREQUENCY,
            _ => LOCAL_FREQUENCY,
        };
        let at_or_before = |ledger: u32| ledger.checked_sub((ledger % frequency + 1) % frequency);
        let Some(last) = at_or_before(*within.end()).filter(|last| within.contains(last)) else {
            return Ok((None, false));
        };
        let end = Some(*within.end()).filter(|&end| end < u32::MAX);
        if end.is_some() && has(last).await? {
            return Ok((Some(last), true));
        }
        // The root file may be a cache's stale copy.
        let mut top = tip.or(end).unwrap_or(0).min(last);
        while let Some(next) = top.checked_add(frequency).and_then(at_or_before)
            && next <= last
            && has(next).await?
        {
            top = next;
        }
        let candidates = std::iter::successors(at_or_before(top), |checkpoint| checkpoint.checked_sub(frequency));
        let candidates = candidates.take_while(|checkpoint| within.contains(checkpoint)).take(MAX_GAP);
        let probes = futures::stream::iter(candidates).map(async |at| anyhow::Ok(has(at).await?.then_some(at)));
        let mut present = std::pin::pin!(probes.buffered(PROBES_AT_ONCE).try_filter_map(async |found| Ok(found)));
        let newest = present.try_next().await?;
        if newest.is_none() && tip.is_none() {
            let hint = objects.forbidden_hint();
            fault!(Gone, "{} is no history archive: it has no {ROOT_KEY}{hint}", objects.location(); "check --archive");
        }
        Ok((newest, false))
    }
}

impl Archive for HistoryArchive {
    fn newest(&self, within: RangeInclusive<u32>, shutdown: &Shutdown) -> Result<Option<u32>> {
        let mut best = None;
        self.mirrors.ask(shutdown, |objects| {
            let (newest, is_final) = shutdown.block_on(self.newest_in(objects, &within))?;
            best = best.max(newest);
            Ok((best, is_final))
        })
    }

    fn header(&self, checkpoint: u32, shutdown: &Shutdown) -> Result<xdr::LedgerHeaderHistoryEntry> {
        let key = list::headers_key(checkpoint);
        self.mirrors.first(shutdown, |objects| {
            let file = shutdown.block_on(objects.get_once(&key, MAX_SMALL_FILE_BYTES))?;
            let file = file.ok_or_else(|| missing(objects, &key))?;
            find_header(&file, checkpoint).map_err(|why| damaged(&objects.describe(&key), why))
        })
    }

    fn entries(&self, header: &xdr::LedgerHeader, scan: &Scan, shutdown: &Shutdown) -> Result<Chunks> {
        let checkpoint = header.ledger_seq;
        let protocol = header.ledger_version;
        ensure!(
            protocol <= MAX_PROTOCOL,
            "ledger {checkpoint} is of protocol {protocol}, and this release reads up to protocol {MAX_PROTOCOL}: \
             upgrade ledgertap"
        );
        let state = self.mirrors.first(shutdown, |objects| {
            let state = shutdown.block_on(self.state_at(objects, checkpoint))?;
            if state.hash(protocol) != header.bucket_list_hash.0 {
                fault!(
                    Mismatch,
                    "the buckets that {} lists do not match the bucket list hash in the header of ledger {checkpoint}",
                    objects.describe(&list::state_key(checkpoint));
                    "{OTHER_CHAIN}"
                );
            }
            Ok(state)
        })?;
        let live = state.buckets(List::Live);
        let hot = if protocol >= HOT_ARCHIVE_PROTOCOL { state.buckets(List::HotArchive) } else { Vec::new() };
        let mut wanted: Vec<_> = live.iter().map(|&hash| (hash, List::Live)).collect();
        if scan.archived {
            wanted.extend(hot.iter().map(|&hash| (hash, List::HotArchive)));
        }
        let buckets = self.cache.buckets(&wanted, &[live, hot].concat(), &self.mirrors, shutdown)?;
        Ok(Box::new(Merge::new(buckets, scan, shutdown)?))
    }

    fn clear(&self) -> Result<()> {
        self.cache.clear()
    }
}

fn find_header(file: &[u8], checkpoint: u32) -> Result<xdr::LedgerHeaderHistoryEntry> {
    let mut records = Records::new(file, file.len() as u64);
    for _ in 0..FREQUENCY {
        if !records.advance()? {
            break;
        }
        let entry: xdr::LedgerHeaderHistoryEntry = records::decode(records.current())?;
        if entry.header.ledger_seq == checkpoint {
            ensure!(
                hash_xdr(&entry.header) == entry.hash.0,
                "the header of ledger {checkpoint} does not match its hash"
            );
            return Ok(entry);
        }
    }
    anyhow::bail!("it has no header of ledger {checkpoint}")
}
