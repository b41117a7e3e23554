//! `demo`: the real pipeline between a growing sample lake, with its archive, and librdkafka's in-process broker.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use clap::Args;
use rdkafka::Message;
use rdkafka::mocking::MockCluster;
use serde_json::value::RawValue;

use super::archive::ArchiveArgs;
use super::sample::SampleArgs;
use super::source::SourceArgs;
use super::{allow_stop, print_line};
use crate::contracts::{DeclaredEvent, Group};
use crate::engine::{Engine, Range, Request};
use crate::kafka::{self, Client, KafkaConfig, Topic, TopicOptions};
use crate::schema::Revision;
use crate::shutdown::Shutdown;
use crate::sink::kafka::{KafkaSink, Target};
use crate::source::archive::list::ROOT_KEY;
use crate::state::{Format, IfDamaged, Local};
use crate::tables::{Decoder, TableId};

const LEDGERS: u32 = 10;
const PACE: Duration = Duration::from_millis(500);
/// A real lake may be slow, or may have stopped.
const TIME_LIMIT: Duration = Duration::from_secs(20);
/// The tables that are read back, with what a row's line must contain, and the columns that fit a line.
const SHOWN: [(&str, &str, &[&str]); 4] = [
    ("balance_changes", "kind=deposit", &["kind", "holder", "amount", "token", "balance", "memo"]),
    ("swaps", "", &["venue", "in_amount", "in_token", "out_amount", "out_token"]),
    ("token_event_transfer", "", &["from", "to", "amount"]),
    ("balances", "", &["holder", "token", "amount"]),
];
/// The sample archive's entries that no ledger touches, and that only a snapshot can bring.
const EXTRA_ENTRIES: u32 = 1_000;

const SOURCE_HELP: &str = "A lake or an RPC server, as for stream [default: a made-up lake in a temporary folder]";

#[derive(Args)]
#[command(mut_args = |arg| if arg.get_id() == "source" { arg.help(SOURCE_HELP) } else { arg })]
pub struct DemoArgs {
    #[command(flatten)]
    source: SourceArgs,
}

impl DemoArgs {
    pub fn run(self, shutdown: &Shutdown) -> Result<()> {
        let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
        let archive = scratch.path().join("archive");
        let stop = shutdown.child();
        std::thread::scope(|scope| {
            let mut source = self.source.clone();
            if !source.is_given() {
                let folder = scratch.path().join("lake");
                std::fs::create_dir(&folder)?;
                source.set_root(&folder);
                let stop = &stop;
                let sample = SampleArgs {
                    folder,
                    ledgers: Some(LEDGERS),
                    every: Some(PACE),
                    start_ledger: 2,
                    transactions: 8,
                    ledgers_per_file: 1,
                    seed: 0,
                    archive: Some(archive.clone()),
                    checkpoint_every: 8,
                    entries: EXTRA_ENTRIES,
                };
                let writer = scope.spawn(move || sample.run(stop));
                // The archive is made after the lake.
                while !archive.join(ROOT_KEY).exists() && !writer.is_finished() {
                    shutdown.sleep(Duration::from_millis(5))?;
                }
            }
            let outcome =
                self.engine(&source, &archive, &stop).and_then(|engine| stream(&engine, scratch.path(), shutdown));
            stop.request();
            outcome
        })
    }

    /// The sample lake is followed from its beginning, with a snapshot of `archive`. A real one is read from just before
    /// its end, and its snapshot would take too long.
    fn engine(&self, source: &SourceArgs, archive: &Path, stop: &Shutdown) -> Result<Engine> {
        let reader = source.reader(source.open_source(false, stop)?);
        let mut request = Request::new(reader.source.network().clone(), Format::Avro, TableId::BUILT_IN.to_vec());
        request.revision = Some(Revision::LATEST);
        request.snapshot = !self.source.is_given();
        request.name = "demo".to_owned();
        if self.source.is_given() {
            let (oldest, newest) = stop.block_on(crate::source::bounds(&*reader.source))?;
            request.range = Range::between(oldest.max(newest.saturating_sub(LEDGERS - 1)), newest);
        } else {
            request.decoder = Some(sample_token()?);
        }
        let mut flags = ArchiveArgs::default();
        flags.set_root(archive);
        let archive = request.snapshot.then(|| flags.open(&request.network, &source.access(), &archive.join("cache")));
        Ok(Engine { archive: archive.transpose()?, ..Engine::new(reader, request, stop.clone()) })
    }
}

/// What a file for `--decode` would say of the sample's token.
fn sample_token() -> Result<Arc<Decoder>> {
    let transfer = DeclaredEvent {
        prefix: vec!["transfer".into()],
        topics: vec!["from: Address".into(), "to: Address".into()],
        data: vec!["amount: i128".into()],
    };
    let (addresses, events) = ([crate::sample::token_contract()].into(), [("transfer".into(), transfer)].into());
    Decoder::of([("token".into(), Group { addresses, events, ..Group::default() })].into())
}

fn stream(engine: &Engine, scratch: &Path, shutdown: &Shutdown) -> Result<()> {
    let broker = MockCluster::new(1).context("cannot start the in-process broker")?;
    // Otherwise the sink would ask for the topics' limits, and this broker would let it wait.
    let batch_size = ("batch.size".to_owned(), "1000000".to_owned());
    let target = Target {
        config: KafkaConfig::new(Some(&broker.bootstrap_servers()), [batch_size])?,
        registry: None,
        prefix: format!("stellar.{}", engine.request.network.name()),
        pipeline: "demo".to_owned(),
        topics: TopicOptions::default(),
    };
    let tables = engine.request.tables.with_declared(engine.request.decoder.as_deref())?;
    Topic::all(&tables).into_iter().try_for_each(|topic| broker.create_topic(&target.topic(topic), 1, 1))?;
    let local = Local::open(&scratch.join("state"), IfDamaged::Fail)?;
    let mut sink = KafkaSink::new(target.clone(), local, &engine.shutdown)?.trusting_policies().without_topic_ids();
    print_line(format!("Streaming {} tables as Avro to {}.*, and reading some back:", tables.len(), target.prefix))?;

    let mut screen = Screen::new(&target, &tables, shutdown)?;
    let summary = std::thread::scope(|scope| {
        let running = scope.spawn(|| engine.run(&mut sink));
        let started = Instant::now();
        let mut watch = || {
            while (screen.ledgers < LEDGERS || screen.has_snapshot != engine.request.snapshot)
                && !running.is_finished()
                && started.elapsed() < TIME_LIMIT
            {
                screen.refresh()?;
                shutdown.sleep(PACE / 10)?;
            }
            anyhow::Ok(())
        };
        let watched = watch();
        engine.shutdown.request();
        let (summary, ran) = running.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        allow_stop(ran).and(watched).map(|()| summary)
    })?;
    screen.refresh()?;
    ensure!(
        screen.ledgers > 0,
        "no ledger came from {} within {} s",
        engine.reader.source.name(),
        TIME_LIMIT.as_secs()
    );
    print_line(format!(
        "\nCommitted {} rows of {} ledgers. With a real broker: ledgertap stream --brokers localhost:9092",
        summary.rows, summary.ledgers
    ))
}

/// A row's columns, each as its JSON text.
type DemoRow = BTreeMap<String, Box<RawValue>>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum RowSource {
    Ledger(u32),
    Snapshot,
}

impl RowSource {
    fn of(ledger: u32, row: &DemoRow) -> Self {
        let has = |column: &str, value: &str| row.get(column).is_some_and(|found| found.get() == value);
        if has("snapshot", "true") || has("ledger_entry_change", "3") { Self::Snapshot } else { Self::Ledger(ledger) }
    }
}

/// Prints what the topics have gained.
struct Screen<'a> {
    target: &'a Target,
    client: Client,
    tables: &'a [TableId],
    offsets: BTreeMap<&'static str, i64>,
    /// The line to show for each origin and table.
    lines: BTreeMap<(RowSource, &'static str), String>,
    ledgers: u32,
    has_snapshot: bool,
}

impl<'a> Screen<'a> {
    fn new(target: &'a Target, tables: &'a [TableId], shutdown: &Shutdown) -> Result<Self> {
        Ok(Self {
            target,
            tables,
            client: Client::new(&target.config, shutdown)?,
            offsets: BTreeMap::new(),
            lines: BTreeMap::new(),
            ledgers: 0,
            has_snapshot: false,
        })
    }

    fn new_rows(&mut self, topic: Topic) -> Result<Vec<(u32, DemoRow)>> {
        let name = self.target.topic(topic);
        let decoder = kafka::Decoder::new(topic, None);
        let (first, end) = self.client.offsets(&name, 1)?[0];
        let next = self.offsets.entry(topic.suffix()).or_default();
        let mut rows = Vec::new();
        if *next < end {
            self.client.read(&name, &[first.max(*next)], false, |message| {
                if let Some(message) = message {
                    *next = message.offset() + 1;
                    if let Some((ledger, json)) = decoder.ledger(message)?.zip(decoder.json(message)?) {
                        rows.push((ledger, serde_json::from_slice(&json)?));
                    }
                }
                Ok(ControlFlow::Continue(()))
            })?;
        }
        Ok(rows)
    }

    fn refresh(&mut self) -> Result<()> {
        let commits = self.new_rows(Topic::Commits)?;
        for (table, wanted, columns) in SHOWN.into_iter().filter(|_| !commits.is_empty()) {
            let Some(&id) = self.tables.iter().find(|id| id.name() == table) else { continue };
            for (ledger, row) in self.new_rows(Topic::Table(id))? {
                let cells = columns.iter().filter_map(|&name| Some(format!("{name}={}", abridged(row.get(name)?)?)));
                let line = cells.collect::<Vec<_>>().join(" ");
                // A custom token's amount is not in units.
                if line.contains(wanted) && line.contains("amount=") {
                    self.lines.entry((RowSource::of(ledger, &row), table)).or_insert(line);
                }
            }
        }
        for (ledger, commit) in commits {
            let counts: BTreeMap<String, u64> = serde_json::from_str(commit["row_counts"].get())?;
            let rows: u64 = counts.values().sum();
            let tables = counts.values().filter(|&&count| count > 0).count();
            let origin = RowSource::of(ledger, &commit);
            let title = match origin {
                RowSource::Ledger(_) => {
                    format!("ledger {ledger}, closed {}", commit["closed_at"].get().trim_matches('"'))
                }
                RowSource::Snapshot => format!("snapshot of a history archive, complete as of ledger {ledger}"),
            };
            print_line(format!("\n{title}: {rows} rows in {tables} tables"))?;
            for (table, ..) in SHOWN {
                self.lines
                    .remove(&(origin, table))
                    .map_or(Ok(()), |line| print_line(format!("  {table:<20} {line}")))?;
            }
            match origin {
                RowSource::Ledger(_) => self.ledgers += 1,
                RowSource::Snapshot => self.has_snapshot = true,
            }
        }
        Ok(())
    }
}

/// A value without its quotes, and an address without its middle. `None` for null.
fn abridged(value: &RawValue) -> Option<String> {
    let text = Some(value.get()).filter(|text| *text != "null")?.trim_matches('"');
    Some(if text.len() > 32 && text.is_ascii() {
        format!("{}…{}", &text[..4], &text[text.len() - 4..])
    } else {
        text.to_owned()
    })
}
