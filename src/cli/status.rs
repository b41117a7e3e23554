//! `status`.

use anyhow::{Context, Result};
use clap::Args;
use serde::Serialize;

use super::kafka::KafkaArgs;
use super::print_line;
use super::source::SourceArgs;
use super::stream::{SinkKind, StateArgs};
use crate::kafka::Client;
use crate::ledger::Network;
use crate::observe::log::LogFormat;
use crate::schema::{Civil, Text};
use crate::shutdown::Shutdown;
use crate::state::{Checkpoint, Format, State};

#[derive(Args)]
pub struct StatusArgs {
    /// How to print it; JSON is one line for each pipeline or shard
    #[arg(long, default_value = "text")]
    format: LogFormat,

    /// Short for --format json
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    source: SourceArgs,
    #[command(flatten)]
    kafka: KafkaArgs,
    #[command(flatten)]
    state: StateArgs,

    /// Where the stream's rows go
    #[arg(long, default_value = "kafka", ignore_case = true, help_heading = "Stream")]
    sink: SinkKind,
}

/// What `--format json` prints.
#[derive(Serialize)]
struct Status {
    pipeline: String,
    network: String,
    format: Format,
    start_ledger: u32,
    /// A shard's last ledger.
    end_ledger: Option<u32>,
    ledger: Option<u32>,
    ledger_hash: Option<String>,
    closed_at: Option<String>,
    lake_tip: Option<u32>,
    /// To the lake's tip, or to a shard's end.
    lag_ledgers: Option<u32>,
    lag_seconds: Option<i64>,
    tables: Vec<String>,
}

impl StatusArgs {
    pub fn run(self, shutdown: &Shutdown) -> Result<()> {
        let pipelines = match self.sink {
            SinkKind::Kafka => {
                let target = self.kafka.target(|| self.source.network(shutdown))?;
                target.with_shards(&Client::new(&target.config, shutdown)?)?
            }
            SinkKind::Kv => {
                let folder = self.state.kv_folder(&self.kafka.pipeline);
                let missing = || format!("there is no store in {}: check --state-dir and --pipeline", folder.display());
                vec![(self.kafka.pipeline.clone(), State::peek(&folder)?.with_context(missing)?)]
            }
        };
        let hint = pipelines.iter().filter_map(|(_, checkpoint)| Some(checkpoint.ledger?.sequence)).max();
        let tip = || shutdown.block_on(self.source.open(false, shutdown)?.newest(hint));
        let tip = self.source.is_given().then(tip).transpose().unwrap_or_else(|error| {
            tracing::warn!("cannot find the lake's tip: {error:#}");
            None
        });
        for (name, checkpoint) in pipelines {
            let status = Status::new(name, checkpoint, tip.flatten());
            print_line(if self.json || self.format == LogFormat::Json {
                serde_json::to_string(&status)?
            } else {
                status.text()
            })?;
        }
        Ok(())
    }
}

impl Status {
    fn new(pipeline: String, checkpoint: Checkpoint, lake_tip: Option<u32>) -> Self {
        let (last, end_ledger) = (checkpoint.ledger, checkpoint.shard.map(|(_, end)| end));
        Self {
            pipeline,
            network: Network::new(&checkpoint.network).name(),
            format: checkpoint.format,
            start_ledger: checkpoint.start_ledger,
            end_ledger,
            ledger: last.map(|last| last.sequence),
            ledger_hash: last.map(|last| const_hex::encode(last.hash)),
            closed_at: last.map(|last| (Civil::from_unix(last.closed_at / 1000), "Z").to_text()),
            lake_tip,
            lag_ledgers: end_ledger.or(lake_tip).map(|goal| goal.saturating_sub(checkpoint.next_ledger() - 1)),
            lag_seconds: last.map(|last| (chrono::Utc::now().timestamp_millis() - last.closed_at).max(0) / 1000),
            tables: checkpoint.tables.into_keys().collect(),
        }
    }

    fn text(&self) -> String {
        let committed = match (self.ledger, &self.closed_at, self.lag_seconds) {
            (Some(ledger), Some(closed_at), Some(seconds)) => {
                format!("ledger {ledger}, closed {closed_at}, {seconds} s ago")
            }
            _ => "nothing yet".to_owned(),
        };
        let lag = match (self.lag_ledgers, self.end_ledger, self.lake_tip) {
            (Some(lag), Some(end), _) => format!("{lag} ledgers to the shard's end, {end}"),
            (Some(lag), None, Some(tip)) => format!("{lag} ledgers to the lake's tip, {tip}"),
            _ => "unknown in ledgers: give the lake as --source".to_owned(),
        };
        format!(
            "pipeline   {} ({}, from ledger {}, {})\ncommitted  {committed}\nlag        {lag}\ntables     {}",
            self.pipeline,
            self.network,
            self.start_ledger,
            self.format.describe(),
            self.tables.join(", ")
        )
    }
}
