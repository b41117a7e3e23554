//! `sample`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use serde::{Deserialize, Serialize};

use super::values;
use crate::sample::archive::{BucketHash, Buckets};
use crate::sample::{ArchiveWriter, Chain, LakeWriter, PASSPHRASE, header_of};
use crate::shutdown::Shutdown;
use crate::source::lake::Layout;
use crate::state::random_id;
use crate::version;

const SETTINGS_FILE: &str = ".sample.json";
/// A lake is continued by making its ledgers again, so this rises whenever [`Chain`] comes to give other bytes.
const VERSION: u32 = 3;
const LAST_LEDGER: u32 = i32::MAX as u32;
const DEFAULT_LEDGERS: u32 = 64;

#[derive(Args)]
pub struct SampleArgs {
    /// The folder. A sample lake that is there already is continued, as it was begun
    #[arg(value_name = "DIR")]
    pub folder: PathBuf,

    /// How many ledgers to add [default: 64, or with --every no limit]
    #[arg(short = 'n', long, value_parser = values::positive, value_name = "N")]
    pub ledgers: Option<u32>,

    /// Close a ledger this often, by the clock, instead of writing all at once
    #[arg(long, value_parser = values::duration, value_name = "TIME")]
    pub every: Option<Duration>,

    /// The number of the first ledger
    #[arg(short, long, default_value = "2", value_parser = clap::value_parser!(u32).range(2..=i64::from(LAST_LEDGER)), value_name = "LEDGER")]
    pub start_ledger: u32,

    /// Transactions in an average ledger; the public network has about 260
    #[arg(long, default_value = "8", value_parser = clap::value_parser!(u16).range(..=Chain::MAX_TRANSACTIONS as i64), value_name = "N")]
    pub transactions: u16,

    /// Ledgers in each file. The last file is always filled
    #[arg(long, default_value = "1", value_parser = clap::value_parser!(u32).range(1..=10_000), value_name = "N")]
    pub ledgers_per_file: u32,

    /// The same seed gives the same ledgers
    #[arg(long, default_value = "0", value_name = "N")]
    pub seed: u64,

    /// Also write a history archive of the same ledgers, to this folder
    #[arg(long, value_name = "DIR")]
    pub archive: Option<PathBuf>,

    /// Ledgers between the archive's checkpoints: 64, or 8 as on a local network
    #[arg(long, default_value = "64", value_parser = frequency, requires = "archive", value_name = "N")]
    pub checkpoint_every: u32,

    /// Entries to add to the archive that no ledger touches; the public network has over 50 million
    #[arg(long, default_value = "0", requires = "archive", value_name = "N")]
    pub entries: u32,
}

fn frequency(text: &str) -> Result<u32, &'static str> {
    text.trim().parse().ok().filter(|frequency| [8, 64].contains(frequency)).ok_or("it is 64 or 8")
}

/// All that the chain depends on. It is kept in the lake, so that a later run can replay it and go on.
#[derive(Serialize, Deserialize)]
struct ChainSettings {
    version: u32,
    seed: u64,
    start_ledger: u32,
    transactions: u16,
    ledgers_per_file: u32,
    /// From each of these ledgers on, close times follow the clock: the first in Unix milliseconds, and the step.
    clocks: BTreeMap<u32, (u64, u64)>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    archive: Option<ArchiveSettings>,
}

#[derive(Serialize, Deserialize)]
struct ArchiveSettings {
    /// The name of an empty file in the archive, which tells it from another lake's.
    marker: String,
    /// The first ledger whose header has the hash of real buckets.
    first_ledger: u32,
    checkpoint_every: u32,
    entries: u32,
    /// The buckets of those entries.
    base: Vec<BucketHash>,
}

impl ChainSettings {
    fn save(&self, folder: &Path, lake: &LakeWriter) -> Result<()> {
        lake.publish(&folder.join(SETTINGS_FILE), &serde_json::to_vec(self)?)
    }

    fn close_time(&self, ledger: u32) -> Option<u64> {
        let (first, (at, step)) = self.clocks.range(..=ledger).next_back()?;
        Some(at + u64::from(ledger - first) * step)
    }
}

impl SampleArgs {
    pub fn run(self, shutdown: &Shutdown) -> Result<()> {
        let mut settings = self.settings()?;
        let per_folder = Layout::default().batches_per_partition;
        let mut lake = LakeWriter::with_layout(&self.folder, PASSPHRASE, settings.ledgers_per_file, per_folder)?;
        let first = lake.newest()?.map_or(settings.start_ledger, |newest| newest.saturating_add(1));
        ensure!(
            first <= LAST_LEDGER,
            "{} has reached the highest ledger number: give a new folder",
            self.folder.display()
        );
        let count = self.ledgers.or(self.every.is_none().then_some(DEFAULT_LEDGERS)).unwrap_or(u32::MAX);
        let end = (u64::from(first) + u64::from(count)).next_multiple_of(settings.ledgers_per_file.into());
        let last = (end - 1).min(LAST_LEDGER.into()) as u32;
        settings.save(&self.folder, &lake)?;
        let open = |folder| self.open_archive(folder, &lake, &mut settings, first, shutdown);
        let mut archive = self.archive.as_deref().map(open).transpose()?;

        tracing::info!("writing ledgers of the sample network to {}, from {first} on", self.folder.display());
        let mut chain =
            Chain::new(settings.seed).starting_at(settings.start_ledger).transactions(settings.transactions.into());
        let mut close = |settings: &ChainSettings, ledger| {
            settings.close_time(ledger).into_iter().for_each(|time| chain.close_next_at(time));
            if let Some(archive) = settings.archive.as_ref().filter(|archive| archive.first_ledger == ledger) {
                chain.keep_buckets(Buckets::on_base(&archive.base));
            }
            shutdown.check()?;
            let meta = chain.next();
            // A checkpoint comes first, so that a stream that starts at the lake's tip finds the newest.
            archive.as_mut().zip(meta.as_ref()).map(|(archive, meta)| archive.append(meta, &chain)).transpose()?;
            anyhow::Ok(meta)
        };
        let newest = (settings.start_ledger..first).try_fold(None, |_, ledger| close(&settings, ledger))?;
        if let Some(every) = self.every {
            // Ledgers that were written all at once may be ahead of the clock, and time must not run backwards.
            let earliest = newest.map_or(0, |meta| (header_of(&meta).header.scp_value.close_time.0 + 1) * 1000);
            let now = chrono::Utc::now().timestamp_millis().unsigned_abs();
            settings.clocks.insert(first, (now.max(earliest), (every.as_millis() as u64).max(1)));
            settings.save(&self.folder, &lake)?;
        }
        let started = Instant::now();
        for ledger in first..=last {
            if let Some(every) = self.every {
                shutdown.sleep(every.saturating_mul(ledger - first).saturating_sub(started.elapsed()))?;
            }
            lake.append(close(&settings, ledger)?)?;
        }
        tracing::info!("{} has ledgers {} to {last}", self.folder.display(), settings.start_ledger);
        Ok(())
    }

    /// A lake that had no archive gets one from the ledger `first` on.
    fn open_archive(
        &self,
        folder: &Path,
        lake: &LakeWriter,
        settings: &mut ChainSettings,
        first: u32,
        shutdown: &Shutdown,
    ) -> Result<ArchiveWriter> {
        let is_continued = settings.archive.as_ref().is_some_and(|archive| folder.join(&archive.marker).exists());
        if !is_continued && !is_unused(folder) {
            bail!("{} is not empty, and is not this lake's archive: give a new folder", folder.display());
        }
        let Self { checkpoint_every, entries, .. } = *self;
        let marker = format!(".sample-{}", random_id());
        let new = ArchiveSettings { marker, first_ledger: first, checkpoint_every, entries, base: Vec::new() };
        settings.archive.get_or_insert(new);
        settings.save(&self.folder, lake)?;
        let seed = settings.seed;
        let wanted = settings.archive.as_mut().context("the lake has no archive")?;
        // From here on the folder counts as this lake's, however the run ends.
        std::fs::create_dir_all(folder)
            .and_then(|()| std::fs::write(folder.join(&wanted.marker), ""))
            .with_context(|| format!("cannot write in {}", folder.display()))?;
        let archive = ArchiveWriter::create(folder, wanted.checkpoint_every)?;
        let has_base = !wanted.base.is_empty() && wanted.base.iter().all(|&hash| archive.bucket_path(hash).exists());
        if wanted.entries > 0 && !has_base && (wanted.first_ledger == first || !wanted.base.is_empty()) {
            tracing::info!("writing {} entries to {}", wanted.entries, folder.display());
            wanted.base = archive.write_base(wanted.entries.into(), seed, || shutdown.check())?;
            settings.save(&self.folder, lake)?;
        }
        Ok(archive)
    }

    fn settings(&self) -> Result<ChainSettings> {
        let path = self.folder.join(SETTINGS_FILE);
        if let Ok(stored) = std::fs::read(&path) {
            let cannot_read = || format!("cannot read {}", path.display());
            let version = version::of_json(&stored).with_context(cannot_read)?;
            version::refuse_newer(&path.display().to_string(), version, VERSION)?;
            ensure!(
                version == VERSION,
                "{} is from an earlier release, which made other ledgers. It can be read, but not continued: give a new folder",
                self.folder.display()
            );
            let settings: ChainSettings = serde_json::from_slice(&stored).with_context(cannot_read)?;
            let has_checkpoints = settings.archive.as_ref().is_none_or(|archive| archive.checkpoint_every > 0);
            ensure!(
                settings.ledgers_per_file > 0 && settings.start_ledger > 1 && has_checkpoints,
                "{} is damaged",
                path.display()
            );
            return Ok(settings);
        }
        if !is_unused(&self.folder) {
            bail!("{} is not empty, and is no sample lake: give a new folder", self.folder.display());
        }
        let Self { seed, start_ledger, transactions, ledgers_per_file, .. } = *self;
        Ok(ChainSettings {
            version: VERSION,
            seed,
            start_ledger,
            transactions,
            ledgers_per_file,
            clocks: BTreeMap::new(),
            archive: None,
        })
    }
}

fn is_unused(folder: &Path) -> bool {
    !std::fs::read_dir(folder).is_ok_and(|entries| entries.flatten().any(|entry| entry.file_name() != "lost+found"))
}
