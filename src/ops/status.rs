//! `status`: what a checkpoint tells an operator.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;

use super::held::held_from;
use crate::kafka::{Checkpoints, Client};
use crate::ledger::{Network, Strkey};
use crate::schema::{Civil, Revision, Text};
use crate::state::{Checkpoint, Coverage, Epoch, Format, RELOAD_EVERY};

/// A writer that is fewer ledgers behind than this is not catching up, but waiting for the next.
const AT_TIP: u32 = 3;

/// One pipeline or shard. `--format json` prints it as it is.
#[derive(Serialize)]
pub struct Status {
    pub pipeline: String,
    pub network: String,
    pub format: Format,
    pub start_ledger: u32,
    /// A shard's last ledger.
    pub end_ledger: Option<u32>,
    pub ledger: Option<u32>,
    pub ledger_hash: Option<String>,
    pub closed_at: Option<String>,
    pub lake_tip: Option<u32>,
    /// To the source's tip, or to a shard's end.
    pub lag_ledgers: Option<u32>,
    pub lag_seconds: Option<i64>,
    pub tables: Vec<String>,
    /// From this ledger on, the terms are as this status gives them.
    pub terms_from_ledger: u32,
    pub schema_revision: Revision,
    /// Those to which an earlier release narrowed the pipeline, until it is given `--watch`.
    pub contracts: Vec<String>,
    pub watchlist: Option<WatchStatus>,
    pub snapshot: Option<SnapshotStatus>,
    /// Whether an entry table lacks the entries that have not changed since its first ledger.
    pub changes_only: bool,
    /// In Kafka, that of the whole prefix.
    pub history: Option<PrefixHistory>,
    /// Whether a writer has shown life within its lease, by this machine's clock. Null if the writer's release shows none.
    pub writer_alive: Option<bool>,
    pub writer_seen_seconds_ago: Option<i64>,
    /// These two are given while a writer is catching up.
    pub ledgers_per_second: Option<f64>,
    pub seconds_left: Option<u64>,
    pub epochs: Vec<Epoch>,
}

/// What all the pipelines under a prefix have put into its history topics, and what is left of that.
#[derive(Clone, Serialize)]
pub struct PrefixHistory {
    pub coverage: Vec<Coverage>,
    /// See [`held_from`]. Null if the topics cannot be read.
    pub held_from: Option<BTreeMap<String, Option<u32>>>,
}

impl PrefixHistory {
    pub fn read(client: &Client, prefix: &str, checkpoints: &Checkpoints) -> Result<Self> {
        let coverage = checkpoints.coverage();
        let pipelines = checkpoints.readable();
        let written = coverage
            .iter()
            .filter(|set| !set.covered.is_empty() || !set.watched.is_empty())
            .flat_map(|set| &set.tables);
        let tables = written.filter_map(|name| pipelines.iter().find_map(|(_, pipeline)| pipeline.catalog.named(name)));
        let held_from = held_from(client, prefix, &Vec::from_iter(tables));
        client.shutdown.check()?;
        let held_from = held_from.inspect_err(|error| tracing::warn!("cannot tell what the topics hold: {error:#}"));
        Ok(Self { coverage, held_from: held_from.ok() })
    }
}

#[derive(Serialize)]
pub struct WatchStatus {
    pub subjects: usize,
    /// The first ledger of the list in force.
    pub first_ledger: u32,
    /// Whether entries of subjects that have left are still being removed.
    pub sweeping: bool,
    pub replay: Option<ReplayStatus>,
    /// The first and the last of each run of ledgers that a replay wanted, and that the source no longer had.
    pub missing_ledgers: Vec<(u32, u32)>,
}

/// The history that subjects which have joined are still owed.
#[derive(Serialize)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum ReplayStatus {
    /// For further joins, or for the pause after the last replay.
    Waiting,
    Replaying {
        next_ledger: u32,
        last_ledger: u32,
        rows: u64,
    },
}

impl ReplayStatus {
    fn of(checkpoint: &Checkpoint) -> Option<Self> {
        let begun = checkpoint.jobs.pass().map(|pass| Self::Replaying {
            next_ledger: pass.next_ledger,
            last_ledger: pass.last_ledger,
            rows: pass.rows.values().sum(),
        });
        begun.or(checkpoint.jobs.has_replay().then_some(Self::Waiting))
    }
}

#[derive(Serialize)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum SnapshotStatus {
    /// For a checkpoint of the archive, or for the stream to catch up.
    Waiting {
        /// Given during the pause between two loads for subjects that have joined.
        #[serde(skip_serializing_if = "Option::is_none")]
        due_in_seconds: Option<u64>,
    },
    Loading {
        checkpoint: u32,
        rows: u64,
        done: f64,
        seconds_left: Option<u64>,
    },
    Complete {
        checkpoint: u32,
        ledger: u32,
    },
}

impl Status {
    /// `tip` is the source's, if it was asked. `now` is in Unix milliseconds.
    pub fn new(pipeline: String, checkpoint: Checkpoint, tip: Option<u32>, now: i64) -> Result<Self> {
        let last = checkpoint.ledger;
        let end_ledger = checkpoint.shard.map(|(_, end)| end);
        let silence = checkpoint.writer.map(|life| (now - life.at).max(0));
        let living = checkpoint.writer.filter(|life| now - life.at <= life.lease_ms.cast_signed());
        let lake_tip = tip.or(living.map(|life| life.tip).filter(|&tip| tip > 0));
        let behind = |goal: u32| goal.saturating_sub(checkpoint.last_ledger());
        let left = checkpoint
            .claim
            .and_then(|claim| claim.last_ledger)
            .or(lake_tip)
            .map(behind)
            .filter(|&left| left >= AT_TIP);
        let rate = living
            .filter(|life| life.ledgers_per_minute > 0 && left.is_some())
            .map(|life| f64::from(life.ledgers_per_minute) / 60.0);
        let terms_from_ledger = checkpoint.epochs.last().map_or(checkpoint.start_ledger, |epoch| epoch.first_ledger);
        Ok(Self {
            pipeline,
            network: Network::new(&checkpoint.network).name(),
            format: checkpoint.format,
            start_ledger: checkpoint.start_ledger,
            end_ledger,
            ledger: last.map(|last| last.sequence),
            ledger_hash: last.map(|last| const_hex::encode(last.hash)),
            closed_at: last.map(|last| (Civil::from_unix(last.closed_at / 1000), "Z").to_text()),
            lake_tip,
            lag_ledgers: end_ledger.or(lake_tip).map(behind),
            lag_seconds: last.map(|last| (now - last.closed_at).max(0) / 1000),
            tables: checkpoint.tables.keys().cloned().collect(),
            terms_from_ledger,
            schema_revision: checkpoint.revision(),
            contracts: checkpoint
                .contract_ids()?
                .iter()
                .filter(|_| checkpoint.has_contract_filter())
                .map(|id| Strkey::Contract(id).to_string())
                .collect(),
            watchlist: checkpoint.watchlist.as_ref().map(|list| WatchStatus {
                subjects: list.subjects,
                first_ledger: list.first_ledger,
                sweeping: checkpoint.owes_sweep(),
                replay: ReplayStatus::of(&checkpoint),
                missing_ledgers: list.missing.clone(),
            }),
            writer_alive: (checkpoint.writer.is_some() || checkpoint.is_given_up()).then_some(living.is_some()),
            writer_seen_seconds_ago: silence.map(|millis| millis / 1000),
            ledgers_per_second: rate,
            seconds_left: left.zip(rate).map(|(left, rate)| (f64::from(left) / rate) as u64),
            epochs: checkpoint.epochs.up_to(u32::MAX).map(|(_, epoch)| epoch.clone()).collect(),
            snapshot: SnapshotStatus::of(&checkpoint, living.is_some(), now),
            changes_only: checkpoint.holds_changes_only(),
            history: None,
        })
    }
}

impl SnapshotStatus {
    fn of(checkpoint: &Checkpoint, has_writer: bool, now: i64) -> Option<Self> {
        let snapshot = checkpoint.snapshot.as_ref()?;
        Some(match (checkpoint.jobs.load(), snapshot.loaded) {
            (Some(load), _) => Self::Loading {
                checkpoint: load.checkpoint,
                rows: load.rows.values().sum(),
                done: f64::from(load.done) / 1000.0,
                seconds_left: load.seconds_left.filter(|_| has_writer),
            },
            (None, Some(loaded)) if !checkpoint.jobs.has_snapshot() => {
                Self::Complete { checkpoint: loaded.checkpoint, ledger: loaded.ledger }
            }
            (None, _) => Self::Waiting {
                due_in_seconds: checkpoint
                    .time_to_reload(RELOAD_EVERY, now)
                    .map(|left| left.as_millis().div_ceil(1000) as u64),
            },
        })
    }
}
