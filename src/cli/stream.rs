//! `stream`, and the flags that it shares with the commands that look at a stream.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use clap::{Args, ValueEnum};

use super::kafka::KafkaArgs;
use super::ledgers::RangeArgs;
use super::source::SourceArgs;
use super::values::{self, Tables};
use crate::engine::{OnFork, Pipeline, StartLedger, Summary};
use crate::error::fault;
use crate::observe::http;
use crate::schema::Kind;
use crate::shutdown::Shutdown;
use crate::sink::Sink;
use crate::sink::kafka::{KafkaSink, Target};
use crate::sink::kv::{self, KvSink};
use crate::state::{Format, IfDamaged, State, TableChoice, Terms};
use crate::tables::TableId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum SinkKind {
    /// A topic for each table
    Kafka,
    /// The latest row of each ledger entry, in --state-dir
    Kv,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum ValueFormat {
    Avro,
    Json,
}

#[derive(Args, Clone)]
#[command(next_help_heading = "State")]
pub struct StateArgs {
    /// The folder for sled: each pipeline's cursor, undo journal and embedded store
    #[arg(long, default_value = "ledgertap-state", value_name = "DIR")]
    state_dir: PathBuf,
}

impl StateArgs {
    pub fn kafka_folder(&self, target: &Target) -> PathBuf {
        self.state_dir.join(target.transactional_id())
    }

    /// With no dot in it, it is never a Kafka pipeline's.
    pub fn kv_folder(&self, pipeline: &str) -> PathBuf {
        self.state_dir.join(format!("kv-{pipeline}"))
    }
}

#[derive(Args, Clone)]
pub struct StreamArgs {
    #[command(flatten)]
    pub source: SourceArgs,
    #[command(flatten)]
    pub range: RangeArgs,
    #[command(flatten)]
    pub kafka: KafkaArgs,
    #[command(flatten)]
    pub state: StateArgs,
    #[command(flatten)]
    pub options: StreamOptions,
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Stream")]
pub struct StreamOptions {
    /// Where rows go [default: kafka; for rewind, kv if --state-dir has only that of the pipeline]
    #[arg(long, ignore_case = true)]
    pub sink: Option<SinkKind>,

    /// How a topic's values are encoded
    #[arg(long, default_value = "avro", ignore_case = true)]
    format: ValueFormat,

    /// The tables, with commas between them; also all, history or entries [default: the checkpoint's, or else all]
    #[arg(long, value_parser = values::tables, value_name = "LIST")]
    tables: Vec<Tables>,

    /// Tables to write from the next ledger on, beside those of the checkpoint
    #[arg(long, value_parser = values::tables, value_name = "LIST")]
    add_tables: Vec<Tables>,

    /// Tables of the checkpoint to write no more. Their topics stay; the embedded store deletes their rows
    #[arg(long, value_parser = values::tables, value_name = "LIST")]
    drop_tables: Vec<Tables>,

    /// Keep only this contract's rows in contract_events, diagnostic_events, contract_data and token_transfer; may be repeated
    #[arg(long, value_parser = values::contract, value_delimiter = ',', value_name = "C…")]
    contract: Vec<[u8; 32]>,

    /// Ledgers this close to the lake's tip can be undone; 0 keeps no journal
    #[arg(long, default_value = "128", value_parser = values::number, value_name = "N")]
    undo_depth: u32,

    /// What to do when the source turns to another chain [default: stop for Kafka, undo for kv]
    #[arg(long, ignore_case = true, value_name = "ACTION")]
    on_fork: Option<OnFork>,

    /// Serve /metrics, /healthz, /readyz and, for the embedded store, /kv/ at this host:port
    #[arg(long, value_name = "ADDRESS")]
    listen: Option<String>,

    /// How long to wait at the start for the broker and the registry. Later outages are waited out for ever
    #[arg(long, default_value = "30s", value_parser = values::duration, value_name = "TIME")]
    pub startup_timeout: Duration,
}

impl StreamArgs {
    pub fn is_kv(&self) -> bool {
        self.options.sink == Some(SinkKind::Kv)
    }

    /// The pipeline's place in Kafka. Each shard is a pipeline of its own.
    pub fn target(&self, network: impl FnOnce() -> Result<crate::ledger::Network>) -> Result<Target> {
        let target = self.kafka.target(network)?;
        Ok(Target { pipeline: self.range.name_for(&target.pipeline), ..target })
    }

    /// The pipeline that the flags ask for; `None` if its range is empty.
    pub fn pipeline(&self, wait_for_lake: bool, shutdown: &Shutdown) -> Result<Option<Pipeline>> {
        self.range.check()?;
        self.table_choice()?;
        let mut pipeline = self.source.pipeline(self.source.open(wait_for_lake, shutdown)?, shutdown);
        pipeline.default_start = StartLedger::Latest;
        pipeline.prefetch.track_tip = true;
        pipeline.undo_depth = self.options.undo_depth;
        pipeline.on_fork = self.options.on_fork.unwrap_or(if self.is_kv() { OnFork::Undo } else { OnFork::Stop });
        pipeline.startup_timeout = self.options.startup_timeout;
        Ok(self.range.apply(&mut pipeline, 1)?.then_some(pipeline))
    }

    /// What the flags ask of a pipeline that writes to `target`, or with none to the embedded store.
    pub fn terms(&self, pipeline: &Pipeline, target: Option<&Target>) -> Result<Terms> {
        let format = match (target.map(|target| &target.registry), self.options.format) {
            (None, _) => Format::Kv,
            (Some(_), ValueFormat::Json) => Format::Json,
            (Some(Some(_)), ValueFormat::Avro) => Format::AvroConfluent,
            (Some(None), ValueFormat::Avro) => Format::Avro,
        };
        let (network, contracts) = (pipeline.lake.network().clone(), self.options.contract.clone());
        Ok(Terms { network, format, tables: self.table_choice()?, contracts, shard: self.range.shard_range(pipeline) })
    }

    pub fn table_choice(&self) -> Result<TableChoice> {
        let StreamOptions { tables, add_tables, drop_tables, .. } = &self.options;
        let choice = TableChoice {
            default: if self.is_kv() { TableId::of_kind(Kind::Entry).collect() } else { TableId::RELEASED.to_vec() },
            listed: (!tables.is_empty()).then(|| Tables::joined(tables)),
            add: Tables::joined(add_tables),
            drop: Tables::joined(drop_tables),
        };
        let asked = choice.wanted(&[]);
        let those = |unfit: fn(Kind) -> bool| TableId::list(asked.iter().filter(|table| unfit(table.schema().kind)));
        match (those(|kind| kind != Kind::Entry), those(Kind::is_compacted)) {
            (others, _) if self.is_kv() && !others.is_empty() => {
                fault!(Usage, "--sink kv keeps only ledger entries, and so not {others}")
            }
            (_, compacted) if self.range.shard.is_some() && !compacted.is_empty() => fault!(
                Usage,
                "--shard cannot write the compacted tables {compacted}, whose order matters. Shard with --tables history, \
                 and divide the others among processes by --tables and --pipeline"
            ),
            _ => Ok(choice),
        }
    }

    pub fn run(self, shutdown: &Shutdown) -> Result<()> {
        // The probes answer from the first moment, and the store's routes need the store.
        let kv_store = self.is_kv().then(|| State::open(&self.state.kv_folder(&self.kafka.pipeline), IfDamaged::Fail));
        let kv_store = kv_store.transpose()?.map(Arc::new);
        if let Some(address) = &self.options.listen {
            http::serve(address, kv_store.clone().map(kv::read::routes).unwrap_or_default())?;
        }
        let Some(mut pipeline) = self.pipeline(!self.range.is_bounded(), shutdown)? else { return Ok(()) };
        let (mut sink, flags, name): (Box<dyn Sink>, _, _) = match kv_store {
            Some(store) => (
                Box::new(KvSink::new(store, self.terms(&pipeline, None)?)),
                " --sink kv".to_owned(),
                self.kafka.pipeline.clone(),
            ),
            None => {
                let target = self.target(|| Ok(pipeline.lake.network().clone()))?;
                let (terms, flags, name) =
                    (self.terms(&pipeline, Some(&target))?, self.kafka.flags_for(&target), target.pipeline.clone());
                let store = State::open(&self.state.kafka_folder(&target), IfDamaged::Replace)?;
                (Box::new(KafkaSink::new(target, terms, store, shutdown)?), flags, name)
            }
        };
        pipeline.rewind_flags = format!("{flags} --pipeline {name} --state-dir {}", quoted(&self.state.state_dir));
        let mut summary = Summary::default();
        let outcome = pipeline.run(&mut *sink, &mut summary);
        if outcome.is_ok() || summary.ledgers > 0 {
            tracing::info!("committed {} rows of {} ledgers in this run", summary.rows, summary.ledgers);
        }
        outcome
    }
}

/// A path as a shell takes it.
pub fn quoted(path: &Path) -> String {
    let text = path.display().to_string();
    let is_plain = text.chars().all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c));
    if is_plain { text } else { format!("'{}'", text.replace('\'', r"'\''")) }
}
