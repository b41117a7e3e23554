//! `check`: tries everything that a `stream` with the same flags would depend on, and changes nothing.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::report_line;
use super::stream::StreamArgs;
use crate::engine::Pipeline;
use crate::error::Cause;
use crate::format::{Encoder, Encoding, Records, avro};
use crate::kafka::{Client, MAX_RECORD_BYTES, Topic, setting_number};
use crate::ledger::{Ledger, Network};
use crate::observe::secrets;
use crate::shutdown::Shutdown;
use crate::sink::kafka::{KafkaSink, Target};
use crate::state::{Checkpoint, IfDamaged, State};
use crate::tables::TableId;

#[derive(Default)]
struct Findings {
    failures: u32,
}

impl Findings {
    /// Prints what one step found, and passes its result on.
    fn step<T>(&mut self, subject: &str, outcome: Result<(T, String)>) -> Result<Option<T>> {
        let (verdict, found, text) = match outcome {
            Ok((found, text)) => ("ok", Some(found), text),
            Err(error) if Cause::of(&error) == Some(Cause::Usage) => return Err(error),
            Err(error) => ("FAIL", None, format!("{error:#}")),
        };
        self.failures += u32::from(found.is_none());
        report_line(secrets::scrub(&format!("{verdict:<5} {subject:<11} {text}"))).map(|()| found)
    }
}

pub fn run(args: &StreamArgs, shutdown: &Shutdown) -> Result<()> {
    let mut findings = Findings::default();
    let pipeline = findings.step("lake", lake(args, shutdown))?;
    if args.is_kv() {
        let folder = args.state.kv_folder(&args.kafka.pipeline);
        findings.step("state", state(&folder))?;
        if let Some(pipeline) = &pipeline {
            let terms = args.terms(pipeline, None)?;
            let settled = State::peek(&folder)
                .and_then(|stored| pipeline.with_start(|start| Checkpoint::settle(stored, &terms, start)));
            findings.step(
                "checkpoint",
                settled.and_then(|checkpoint| position(pipeline, &checkpoint)).map(|text| ((), text)),
            )?;
        }
    } else {
        let of_lake = pipeline.as_ref().map(|pipeline| pipeline.lake.network().clone());
        let network = || Ok(of_lake.or_else(|| args.source.named_network()).unwrap_or_else(Network::pubnet));
        kafka(args, &args.target(network)?, pipeline.as_ref(), &mut findings, shutdown)?;
    }
    ensure!(findings.failures == 0, "{} of the checks failed", findings.failures);
    Ok(())
}

fn kafka(
    args: &StreamArgs,
    target: &Target,
    pipeline: Option<&Pipeline>,
    findings: &mut Findings,
    shutdown: &Shutdown,
) -> Result<()> {
    let (folder, client) = (args.state.kafka_folder(target), Client::new(&target.config, shutdown)?);
    findings.step("state", state(&folder))?;
    let mut tables = args.table_choice()?.wanted(&[]);
    if findings.step("broker", broker(&client, target))?.is_some() {
        if let Some(pipeline) = pipeline {
            let checkpoint = findings.step("checkpoint", checkpoint(args, target, pipeline, &folder))?;
            tables = checkpoint.map_or(Ok(tables), |checkpoint| checkpoint.table_ids())?;
        }
        findings.step("topics", topics(&client, target, &tables))?;
    }
    if let Some(registry) = &target.registry {
        let check = async {
            let mut known = 0;
            for (topic, schema) in Topic::all(&tables).into_iter().filter_map(|topic| Some((topic, topic.schema()?))) {
                known += usize::from(
                    registry.check(&target.topic(topic), &avro::schema_text(schema, Default::default())).await?,
                );
            }
            Ok((
                (),
                format!(
                    "{} has {known} of the {} schemas, and holds none against the others",
                    registry.url(),
                    tables.len() + 1
                ),
            ))
        };
        findings.step("registry", shutdown.block_on(check))?;
    }
    Ok(())
}

/// Reads the newest ledger, and makes every table of it.
fn lake(args: &StreamArgs, shutdown: &Shutdown) -> Result<(Pipeline, String)> {
    let pipeline = args.pipeline(false, shutdown)?.context("the range has no ledgers")?;
    let (lake, encoder) = (&pipeline.lake, Encoder::new(Encoding::Json, TableId::RELEASED.to_vec()));
    let newest = shutdown.block_on(lake.newest(pipeline.end))?;
    let Some(newest) = newest else { bail!("no ledger was found in {}: check --source", lake.location()) };
    let convert =
        lake.inspect(newest, |meta| encoder.encode(&Ledger::new(meta, lake.network()), &mut Records::default()));
    shutdown.block_on(convert)?.transpose().with_context(|| format!("cannot convert ledger {newest}"))?;
    let text = format!("{} ({}) ends at ledger {newest}, which reads well", lake.location(), lake.network().name());
    Ok((pipeline, text))
}

fn state(folder: &Path) -> Result<((), String)> {
    let existing =
        folder.ancestors().map(|path| if path == "" { Path::new(".") } else { path }).find(|path| path.exists());
    let probe = tempfile::tempfile_in(existing.unwrap_or(folder));
    probe.with_context(|| {
        format!("cannot write in {}: give a --state-dir that this user may write in", folder.display())
    })?;
    Ok(((), format!("{} can be written", folder.display())))
}

fn broker(client: &Client, target: &Target) -> Result<((), String)> {
    let (brokers, settings) = client.broker_settings(&target.topic(Topic::Checkpoint))?;
    for name in ["transaction.state.log.replication.factor", "transaction.state.log.min.isr"] {
        if let Some(needed) = setting_number(&settings, name).filter(|&needed| needed > brokers as u64) {
            bail!(
                "{name} is {needed}, but there are {brokers} brokers, so no transaction can start: lower it on the brokers"
            );
        }
    }
    Ok(((), format!("{} answers, for a cluster of {brokers}", target.config.brokers())))
}

/// Opening the real state would lock a starting stream out, so a copy of its cursor stands in.
fn checkpoint(args: &StreamArgs, target: &Target, pipeline: &Pipeline, folder: &Path) -> Result<(Checkpoint, String)> {
    let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
    let store = State::open(scratch.path(), IfDamaged::Fail)?;
    if let Some(local) = State::peek(folder).unwrap_or_default() {
        store.commit(Default::default(), &local)?;
    }
    let mut sink = KafkaSink::new(target.clone(), args.terms(pipeline, Some(target))?, store, &pipeline.shutdown)?;
    let in_place = |error: anyhow::Error| {
        format!("{error:#}").replace(&*scratch.path().to_string_lossy(), &folder.to_string_lossy())
    };
    let (checkpoint, _) =
        pipeline.with_start(|start| sink.preview(start)).map_err(|error| anyhow::anyhow!(in_place(error)))?;
    let text = position(pipeline, &checkpoint)?;
    Ok((checkpoint, text))
}

fn position(pipeline: &Pipeline, checkpoint: &Checkpoint) -> Result<String> {
    let (lake, next) = (&pipeline.lake, checkpoint.next_ledger());
    if next <= lake.known_tip() && pipeline.shutdown.block_on(lake.fetch(next))?.is_none() {
        bail!(
            "the stream would start at ledger {next}, but there is no {}: give a later --start-ledger, or a fuller lake",
            lake.file_name(next)
        );
    }
    let Some(last) = checkpoint.ledger else { return Ok(format!("a new pipeline would start at ledger {next}")) };
    if pipeline
        .shutdown
        .block_on(lake.inspect(last.sequence, |meta| meta.position.hash))?
        .is_some_and(|hash| hash != last.hash)
    {
        bail!(
            "the source has another ledger {} than the one that was committed: see --on-fork and rewind",
            last.sequence
        );
    }
    Ok(format!("the pipeline would go on from ledger {next}"))
}

fn topics(client: &Client, target: &Target, tables: &[TableId]) -> Result<((), String)> {
    let (mut present, mut missing) = (Vec::new(), Vec::new());
    for topic in Topic::all(tables) {
        if client.partitions(&target.topic(topic))?.is_some() { present.push(topic) } else { missing.push(topic) }
    }
    client.create_topics(&target.prefix, &missing, &target.topics, true)?;
    let names: Vec<_> = present.iter().map(|&topic| target.topic(topic)).collect();
    let (mut faults, mut small) = (Vec::new(), Vec::new());
    for ((topic, name), settings) in present.iter().zip(&names).zip(client.topic_settings(&names)?) {
        let wanted = if topic.is_compacted() { "compact" } else { "delete" };
        // Compaction does no harm to keys that are written once. Retention would delete live entries, or the checkpoint.
        if let Some(policy) = settings.get("cleanup.policy").filter(|policy| topic.is_compacted() && *policy != wanted)
        {
            faults.push(format!(
                "{name} has cleanup.policy={policy}, which deletes rows that still count: set it to {wanted}"
            ));
        }
        if matches!(topic, Topic::Table(_))
            && setting_number(&settings, "max.message.bytes").is_some_and(|limit| limit < 4 << 20)
        {
            small.push(name.as_str());
        }
    }
    if !small.is_empty() {
        let advice = format!("a large row would stop the stream, so raise max.message.bytes to {MAX_RECORD_BYTES}");
        report_line(format!("{:<5} {:<11} {advice} on {}", "warn", "topics", small.join(", ")))?;
    }
    ensure!(faults.is_empty(), "{}", faults.join("; "));
    Ok(((), format!("{} exist under {}, and {} can be made", present.len(), target.prefix, missing.len())))
}
