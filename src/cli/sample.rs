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
use crate::source::archive::list::ROOT_KEY;
use crate::source::lake::Layout;

const RECIPE: &str = ".sample.json";
/// Version 2 adds `archive`. A recipe without one is still written as version 1.
const VERSION: u32 = 2;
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
    #[arg(short, long, default_value = "2", value_parser = clap::value_parser!(u32).range(2..=i64::from(i32::MAX)), value_name = "LEDGER")]
    pub start_ledger: u32,

    /// Transactions in an average ledger; the public network has about 260
    #[arg(long, default_value = "8", value_name = "N")]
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
    archive: Option<ArchiveRecipe>,
}

#[derive(Serialize, Deserialize)]
struct ArchiveRecipe {
    /// The first ledger whose header has the hash of real buckets.
    first_ledger: u32,
    checkpoint_every: u32,
    entries: u32,
    /// The buckets of those entries.
    base: Vec<BucketHash>,
}

impl ChainSettings {
    fn save(&self, folder: &Path, lake: &LakeWriter) -> Result<()> {
        lake.publish(&folder.join(RECIPE), &serde_json::to_vec(self)?)
    }

    fn close_time(&self, ledger: u32) -> Option<u64> {
        let (first, (at, step)) = self.clocks.range(..=ledger).next_back()?;
        Some(at + u64::from(ledger - first) * step)
    }
}

impl SampleArgs {
    pub fn run(self, shutdown: &Shutdown) -> Result<()> {
        let mut recipe = self.recipe()?;
        let mut lake = self.lake(&recipe)?;
        let first = (recipe.start_ledger..).find(|&ledger| !lake.path(ledger).exists()).unwrap_or(u32::MAX);
        let count = self.ledgers.or(self.every.is_none().then_some(DEFAULT_LEDGERS)).unwrap_or(u32::MAX);
        let last = (u64::from(first) + u64::from(count)).next_multiple_of(recipe.ledgers_per_file.into()).min(1 << 31)
            as u32
            - 1;
        recipe.save(&self.folder, &lake)?;
        let archive = self.archive.as_deref().map(|folder| self.open_archive(folder, &mut recipe, first, shutdown));
        let mut archive = archive.transpose()?;
        recipe.save(&self.folder, &lake)?;

        tracing::info!("writing ledgers of the sample network to {}, from {first} on", self.folder.display());
        let mut chain =
            Chain::new(recipe.seed).starting_at(recipe.start_ledger).transactions(recipe.transactions.into());
        let mut close = |recipe: &ChainSettings, ledger| {
            recipe.close_time(ledger).into_iter().for_each(|time| chain.close_next_at(time));
            if let Some(archive) = recipe.archive.as_ref().filter(|archive| archive.first_ledger == ledger) {
                chain.keep_buckets(Buckets::on_base(&archive.base));
            }
            shutdown.check()?;
            let meta = chain.next();
            // A checkpoint comes first, so that a stream that starts at the lake's tip finds the newest.
            archive.as_mut().zip(meta.as_ref()).map(|(archive, meta)| archive.append(meta, &chain)).transpose()?;
            anyhow::Ok(meta)
        };
        let newest = (recipe.start_ledger..first).try_fold(None, |_, ledger| close(&recipe, ledger))?;
        if let Some(every) = self.every {
            // Ledgers that were written all at once may be ahead of the clock, and time must not run backwards.
            let earliest = newest.map_or(0, |meta| (header_of(&meta).header.scp_value.close_time.0 + 1) * 1000);
            let now = chrono::Utc::now().timestamp_millis().unsigned_abs();
            recipe.clocks.insert(first, (now.max(earliest), (every.as_millis() as u64).max(1)));
            recipe.save(&self.folder, &lake)?;
        }
        let started = Instant::now();
        for ledger in first..=last {
            if let Some(every) = self.every {
                shutdown.sleep(every.saturating_mul(ledger - first).saturating_sub(started.elapsed()))?;
            }
            lake.append(close(&recipe, ledger)?)?;
        }
        tracing::info!("{} has ledgers {} to {last}", self.folder.display(), recipe.start_ledger);
        Ok(())
    }

    /// A lake that had no archive gets one from the ledger `first` on.
    fn open_archive(
        &self,
        folder: &Path,
        recipe: &mut ChainSettings,
        first: u32,
        shutdown: &Shutdown,
    ) -> Result<ArchiveWriter> {
        let is_sample = |root: Vec<u8>| String::from_utf8_lossy(&root).contains(PASSPHRASE);
        let is_continued = recipe.archive.is_some() && std::fs::read(folder.join(ROOT_KEY)).is_ok_and(is_sample);
        if !is_continued && !is_unused(folder) {
            bail!("{} is not empty, and is not this lake's archive: give a new folder", folder.display());
        }
        recipe.version = VERSION;
        let Self { checkpoint_every, entries, .. } = *self;
        let new = ArchiveRecipe { first_ledger: first, checkpoint_every, entries, base: Vec::new() };
        recipe.archive.get_or_insert(new);
        // From here on the folder counts as this lake's, however the run ends.
        recipe.save(&self.folder, &self.lake(recipe)?)?;
        let seed = recipe.seed;
        let wanted = recipe.archive.as_mut().context("the recipe has no archive")?;
        let archive = ArchiveWriter::create(folder, wanted.checkpoint_every)?;
        let has_base = !wanted.base.is_empty() && wanted.base.iter().all(|&hash| archive.bucket_path(hash).exists());
        if wanted.entries > 0 && !has_base && (wanted.first_ledger == first || !wanted.base.is_empty()) {
            tracing::info!("writing {} entries to {}", wanted.entries, folder.display());
            wanted.base = archive.write_base(wanted.entries.into(), seed, || shutdown.check())?;
        }
        Ok(archive)
    }

    fn lake(&self, recipe: &ChainSettings) -> Result<LakeWriter> {
        let per_folder = Layout::default().batches_per_partition;
        LakeWriter::with_layout(&self.folder, PASSPHRASE, recipe.ledgers_per_file, per_folder)
    }

    fn recipe(&self) -> Result<ChainSettings> {
        let path = self.folder.join(RECIPE);
        if let Ok(stored) = std::fs::read(&path) {
            let recipe: ChainSettings =
                serde_json::from_slice(&stored).with_context(|| format!("cannot read {}", path.display()))?;
            ensure!(recipe.version <= VERSION, "{} is from a newer release: upgrade ledgertap", path.display());
            let has_checkpoints = recipe.archive.as_ref().is_none_or(|archive| archive.checkpoint_every > 0);
            ensure!(
                recipe.ledgers_per_file > 0 && recipe.start_ledger > 1 && has_checkpoints,
                "{} is damaged",
                path.display()
            );
            return Ok(recipe);
        }
        if !is_unused(&self.folder) {
            bail!("{} is not empty, and is no sample lake: give a new folder", self.folder.display());
        }
        let Self { seed, start_ledger, transactions, ledgers_per_file, .. } = *self;
        Ok(ChainSettings {
            version: 1,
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
