//! `stream`, and the flags that it shares with the commands that look at a stream.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use clap::{Args, ValueEnum};

use super::archive::ArchiveArgs;
use super::decode::DecodeArgs;
use super::kafka::KafkaArgs;
use super::range::RangeArgs;
use super::source::SourceArgs;
use super::values::{self, Tables};
use crate::engine::{DEFAULT_LEASE, Engine, OnFork, Range, Request, StartLedger, Summary, TableChoice};
use crate::error::{Cause, fault};
use crate::ledger::Network;
use crate::observe::counted;
use crate::observe::http;
use crate::schema::Revision;
use crate::shutdown::Shutdown;
use crate::sink::Sink;
use crate::sink::kafka::{KafkaSink, Target};
use crate::sink::kv::{self, KvSink};
use crate::source::Source;
use crate::state::{Format, IfDamaged, Local};
use crate::tables::Group;
use crate::watch::{Follower, Inputs};

/// The default of `--state-dir`.
pub const STATE_DIR: &str = "ledgertap-state";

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
    /// The folder for each pipeline's cursor, undo journal and embedded store
    #[arg(long, default_value = STATE_DIR, value_name = "DIR")]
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
    #[command(flatten)]
    pub archive: ArchiveArgs,
    #[command(flatten)]
    pub decode: DecodeArgs,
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

    /// The tables, with commas between them; also all, history, entries or derived [default: the checkpoint's, or else all]
    #[arg(long, value_parser = values::tables, value_name = "LIST")]
    tables: Vec<Tables>,

    /// Tables to write from the next ledger on, beside those of the checkpoint
    #[arg(long, value_parser = values::tables, value_name = "LIST")]
    add_tables: Vec<Tables>,

    /// Tables of the checkpoint to write no more. Their topics stay; the embedded store deletes their rows
    #[arg(long, value_parser = values::tables, value_name = "LIST")]
    drop_tables: Vec<Tables>,

    /// An account, asset, contract, pool or Wasm hash, or a file of them; may be repeated. Keep only their transactions and entries. A running stream takes a file's changes [default: the stored list, if there is one]
    #[arg(long, value_name = "SUBJECT|FILE")]
    pub watch: Vec<PathBuf>,

    /// How much history a subject gets when it joins the watchlist; 0 for none. One that returns gets all that it has missed
    #[arg(long, default_value = "1h", value_parser = values::duration, value_name = "TIME")]
    lookback: Duration,

    /// Fill the compacted tables with every live entry, from a history archive; a new pipeline's first ledger waits for that. =false declines [default: a new pipeline that has an archive does so beside its stream]
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL")]
    #[arg(value_parser = clap::builder::BoolishValueParser::new(), hide_possible_values = true)]
    snapshot: Option<bool>,

    /// Write ledgers that a pipeline of another name has written or claimed, so that their rows come twice
    #[arg(long)]
    rewrite: bool,

    /// The revision of the schemas: a number, or latest. It can be raised, from the next ledger on [default: the pipeline's, or that of others under its prefix, or latest]
    #[arg(long, value_name = "N")]
    pub schema_revision: Option<Revision>,

    /// Wait while another instance writes the pipeline, and take it over when that one stops or falls silent
    #[arg(long)]
    standby: bool,

    /// How long a writer may be silent before a standby takes over
    #[arg(long, default_value = format!("{DEFAULT_LEASE:?}"), value_parser = values::lease, value_name = "TIME")]
    lease: Duration,

    /// Ledgers this close to the lake's tip can be undone; 0 keeps no journal
    #[arg(long, default_value = "128", value_parser = values::number, value_name = "N")]
    undo_depth: u32,

    /// What to do when the source turns to another chain [default: stop for Kafka, undo for kv]
    #[arg(long, ignore_case = true, value_name = "ACTION")]
    on_fork: Option<OnFork>,

    /// Serve /metrics, /healthz, /readyz and, for the embedded store, /kv/ at this host:port
    #[arg(long, value_name = "ADDRESS")]
    listen: Option<String>,

    /// How long to wait at the start for the broker, the registry and, in a run without an end, the source. Later outages are waited out for ever
    #[arg(long, default_value = "30s", value_parser = values::duration, value_name = "TIME")]
    pub startup_timeout: Duration,
}

impl StreamArgs {
    pub fn is_kv(&self) -> bool {
        self.options.sink == Some(SinkKind::Kv)
    }

    /// The pipeline's place in Kafka. Each shard is a pipeline of its own.
    pub fn target(&self, network: impl FnOnce() -> Result<Network>) -> Result<Target> {
        let mut target = self.kafka.target(network)?;
        let range = self.range.asked();
        let is_from_tip = range.start_time.is_none() && range.start.is_none_or(|start| start == StartLedger::Latest);
        target.pipeline = range.name_for(&target.pipeline);
        // The whole network without end would fill any disk.
        target.topics.keeps_history = !is_from_tip || range.is_bounded() || !self.options.watch.is_empty();
        Ok(target)
    }

    pub fn table_choice(&self) -> Result<TableChoice> {
        let StreamOptions { tables, add_tables, drop_tables, .. } = &self.options;
        let is_kv = self.is_kv();
        let choice = TableChoice {
            offered: if is_kv { Group::Entries } else { Group::All }.tables().collect(),
            listed: (!tables.is_empty()).then(|| Tables::merged(tables)),
            add: Tables::merged(add_tables),
            drop: Tables::merged(drop_tables),
        };
        choice.check(is_kv, self.range.asked().shard.is_some()).map(|()| choice)
    }

    /// Refuses what is wrong whatever the servers hold, and returns the subjects of `--watch`.
    pub fn check_flags(&self, shutdown: &Shutdown) -> Result<Option<Inputs>> {
        self.range.asked().check()?;
        self.table_choice()?;
        if self.options.standby && self.is_kv() {
            fault!(Usage, "--standby needs Kafka: an embedded store belongs to one process");
        }
        if self.decode.read()?.is_some() && self.is_kv() {
            fault!(Usage, "--sink kv keeps only ledger entries, and so not the tables of --decode");
        }
        Inputs::read(&self.options.watch, shutdown)
    }

    /// The engine that the flags ask for, to write to `target` or else to the embedded store. `None` if its range is empty.
    pub fn engine(
        &self,
        source: Arc<dyn Source>,
        target: Option<&Target>,
        watched: Option<&Inputs>,
        shutdown: &Shutdown,
    ) -> Result<Option<Engine>> {
        let options = &self.options;
        let Some(range) = self.range.asked().resolve_for_stream(&*source, shutdown)? else {
            return Ok(None);
        };
        let format = match (target.map(|target| &target.registry), options.format) {
            (None, _) => Format::Kv,
            (Some(_), ValueFormat::Json) => Format::Json,
            (Some(Some(_)), ValueFormat::Avro) => Format::AvroConfluent,
            (Some(None), ValueFormat::Avro) => Format::Avro,
        };
        let network = source.network().clone();
        let snapshot_by_default = options.snapshot.is_none() && self.archive.is_at_hand(&network, &self.source)?;
        let request = Request {
            name: target.map_or(&self.kafka.pipeline, |target| &target.pipeline).clone(),
            network: network.clone(),
            format,
            tables: self.table_choice()?,
            decoder: self.decode.read()?,
            range,
            revision: options.schema_revision,
            watchlist: watched.map(|inputs| inputs.list(&network)),
            lookback: Some(options.lookback),
            snapshot: options.snapshot == Some(true),
            snapshot_by_default,
            rewrite: options.rewrite,
        };
        let open_archive = || self.archive.open(&network, &self.source.access(), &self.folder(target).join("buckets"));
        let place = target.map_or_else(|| " --sink kv".to_owned(), |target| self.kafka.flags_for(target));
        let mut reader = self.source.reader(source);
        reader.prefetch.track_tip = true;
        Ok(Some(Engine {
            archive: (request.snapshot || snapshot_by_default || self.archive.is_given())
                .then(open_archive)
                .transpose()?,
            undo_depth: options.undo_depth,
            on_fork: options.on_fork.unwrap_or(if self.is_kv() { OnFork::Undo } else { OnFork::Stop }),
            rewind_flags: format!("{place} --pipeline {} --state-dir {}", request.name, quoted(&self.state.state_dir)),
            startup_timeout: options.startup_timeout,
            standby: options.standby,
            lease: options.lease,
            ..Engine::new(reader, request, shutdown.clone())
        }))
    }

    /// The state folder of the pipeline that writes to `target`, or else to the embedded store.
    pub fn folder(&self, target: Option<&Target>) -> PathBuf {
        target.map_or_else(|| self.state.kv_folder(&self.kafka.pipeline), |target| self.state.kafka_folder(target))
    }

    pub fn run(self, shutdown: &Shutdown) -> Result<()> {
        let watched = self.check_flags(shutdown)?;
        // The probes answer from the first moment, and the store's routes need the store.
        let store = self.is_kv().then(|| Local::open(&self.folder(None), IfDamaged::Fail)).transpose()?;
        if let Some(address) = &self.options.listen {
            http::serve(
                address,
                store.as_ref().map(Local::held).transpose()?.map(kv::read::routes).unwrap_or_default(),
            )?;
        }
        let patience = if self.options.standby { Duration::MAX } else { self.options.startup_timeout };
        let source = self.source.open_for(&self.range.asked(), patience, shutdown)?;
        let target = store.is_none().then(|| self.target(|| Ok(source.network().clone()))).transpose()?;
        let Some(mut engine) = self.engine(source, target.as_ref(), watched.as_ref(), shutdown)? else { return Ok(()) };
        if let Some(inputs) = watched {
            let follower = Follower::start(inputs, engine.request.network.clone());
            engine.list_changes = Some(Box::new(move || follower.poll()));
        }
        let local = store.map_or_else(|| Local::open(&self.folder(target.as_ref()), IfDamaged::Replace), Ok)?;
        let (summary, outcome) = engine.run(&mut *sink(target, local, shutdown)?);
        if outcome.as_ref().err().is_none_or(|error| Cause::of(error) == Some(Cause::Stopped)) {
            check_whole(&engine, &summary)?;
        }
        if outcome.is_ok() || summary.ledgers > 0 {
            tracing::info!(
                "committed {} of {} in this run",
                counted(summary.rows, "row"),
                counted(summary.ledgers, "ledger")
            );
        }
        outcome
    }
}

/// Fails if a run with an end has not done all its work, since a script or a scheduler goes on from status 0.
fn check_whole(engine: &Engine, summary: &Summary) -> Result<()> {
    let Range { end, until, .. } = engine.request.range;
    let is_stopped = engine.shutdown.is_requested();
    match (end, summary.next_ledger) {
        (None, _) if until.is_none() => Ok(()),
        (None, _) if is_stopped => bail!("stopped early: the ledgers up to --end-time are not all written"),
        (Some(end), Some(next)) if next <= end => bail!("stopped early: ledgers {next} to {end} are not written"),
        _ if summary.has_jobs && is_stopped => {
            bail!("stopped early: the range is written, but its snapshot or a change of its watchlist is not")
        }
        _ if summary.lacks_entries && engine.archive.is_none() => {
            bail!("the range is written, but the snapshot is not loaded: give --archive")
        }
        _ if summary.lacks_entries => {
            bail!("the range is written, but the snapshot is not loaded: give a later end, or check --archive")
        }
        _ => Ok(()),
    }
}

/// Kafka at `target`, or else the embedded store.
pub fn sink(target: Option<Target>, local: Local, shutdown: &Shutdown) -> Result<Box<dyn Sink>> {
    Ok(match target {
        Some(target) => Box::new(KafkaSink::new(target, local, shutdown)?),
        None => Box::new(KvSink(local)),
    })
}

/// A path as a shell takes it.
pub fn quoted(path: &Path) -> String {
    let text = path.display().to_string();
    let is_plain = text.chars().all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c));
    if is_plain { text } else { format!("'{}'", text.replace('\'', r"'\''")) }
}
