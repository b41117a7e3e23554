//! `sample`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use serde::{Deserialize, Serialize};

use super::values;
use crate::lake::Layout;
use crate::sample::{Chain, LakeWriter, PASSPHRASE};
use crate::shutdown::Shutdown;

const RECIPE: &str = ".sample.json";
const VERSION: u32 = 1;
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
}

/// All that the chain depends on. It is kept in the lake, so that a later run can replay it and go on.
#[derive(Serialize, Deserialize)]
struct Recipe {
    version: u32,
    seed: u64,
    start_ledger: u32,
    transactions: u16,
    ledgers_per_file: u32,
    /// From each of these ledgers on, close times follow the clock: the first in Unix milliseconds, and the step.
    clocks: BTreeMap<u32, (u64, u64)>,
}

impl Recipe {
    fn close_time(&self, ledger: u32) -> Option<u64> {
        let (first, (at, step)) = self.clocks.range(..=ledger).next_back()?;
        Some(at + u64::from(ledger - first) * step)
    }
}

impl SampleArgs {
    pub fn run(self, shutdown: &Shutdown) -> Result<()> {
        let mut recipe = self.recipe()?;
        let mut lake = LakeWriter::with_layout(
            &self.folder,
            PASSPHRASE,
            recipe.ledgers_per_file,
            Layout::default().batches_per_partition,
        )?;
        let first = (recipe.start_ledger..).find(|&ledger| !lake.path(ledger).exists()).unwrap_or(u32::MAX);
        let count = self.ledgers.or(self.every.is_none().then_some(DEFAULT_LEDGERS)).unwrap_or(u32::MAX);
        let last = (u64::from(first) + u64::from(count)).next_multiple_of(recipe.ledgers_per_file.into()).min(1 << 31)
            as u32
            - 1;
        let now = || chrono::Utc::now().timestamp_millis().unsigned_abs();
        if let Some(every) = self.every {
            recipe.clocks.insert(first, (now(), (every.as_millis() as u64).max(1)));
        }
        lake.publish(&self.folder.join(RECIPE), &serde_json::to_vec(&recipe)?)?;

        tracing::info!("writing ledgers of the sample network to {}, from {first} on", self.folder.display());
        let mut chain =
            Chain::new(recipe.seed).starting_at(recipe.start_ledger).transactions(recipe.transactions.into());
        for ledger in recipe.start_ledger..=last {
            shutdown.check()?;
            if let Some(close) = recipe.close_time(ledger) {
                chain.close_next_at(close);
                if self.every.is_some() && ledger >= first {
                    shutdown.sleep(Duration::from_millis(close.saturating_sub(now())))?;
                }
            }
            lake.append(chain.next().filter(|_| ledger >= first))?;
        }
        tracing::info!("{} has ledgers {} to {last}", self.folder.display(), recipe.start_ledger);
        Ok(())
    }

    fn recipe(&self) -> Result<Recipe> {
        let path = self.folder.join(RECIPE);
        if let Ok(stored) = std::fs::read(&path) {
            let recipe: Recipe =
                serde_json::from_slice(&stored).with_context(|| format!("cannot read {}", path.display()))?;
            ensure!(recipe.version <= VERSION, "{} is from a newer release: upgrade ledgertap", path.display());
            ensure!(recipe.ledgers_per_file > 0 && recipe.start_ledger > 1, "{} is damaged", path.display());
            return Ok(recipe);
        }
        if std::fs::read_dir(&self.folder)
            .is_ok_and(|entries| entries.flatten().any(|entry| entry.file_name() != "lost+found"))
        {
            bail!("{} is not empty, and is no sample lake: give a new folder", self.folder.display());
        }
        let Self { seed, start_ledger, transactions, ledgers_per_file, .. } = *self;
        Ok(Recipe { version: VERSION, seed, start_ledger, transactions, ledgers_per_file, clocks: BTreeMap::new() })
    }
}
