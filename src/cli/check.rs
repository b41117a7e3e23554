//! `check`.

use anyhow::{Context, Result, ensure};

use super::report_line;
use super::stream::StreamArgs;
use crate::engine::EndLedger;
use crate::kafka::{Client, Topic};
use crate::ledger::Network;
use crate::observe::log::harmless;
use crate::ops::check::{Finding, Report, Verdict};
use crate::shutdown::Shutdown;
use crate::sink::kafka::{KafkaSink, Target};
use crate::sink::kv::KvSink;
use crate::state::Local;

pub fn run(args: &StreamArgs, shutdown: &Shutdown) -> Result<()> {
    let report = probe(args, shutdown)?;
    for Finding { verdict, subject, text } in &report.0 {
        let verdict = match verdict {
            Verdict::Ok => "ok",
            Verdict::Warning => "warn",
            Verdict::Failure => "FAIL",
        };
        report_line(format!("{verdict:<5} {subject:<11} {}", harmless(text)))?;
    }
    ensure!(report.failures() == 0, "{} of the checks failed", report.failures());
    Ok(())
}

fn probe(args: &StreamArgs, shutdown: &Shutdown) -> Result<Report> {
    let watched = args.check_flags(shutdown)?;
    let mut report = Report::default();
    let hint = if let Some(EndLedger::Number(end)) = args.range.asked().end { Some(end) } else { None };
    let mut has_source = false;
    for opened in args.source.open_each(shutdown) {
        has_source |= report.source(opened, hint, shutdown)?;
    }
    let source = has_source.then(|| args.source.open_source(false, shutdown));
    let of_source = source.as_ref().and_then(|source| Some(source.as_ref().ok()?.network().clone()));
    let network = || Ok(of_source.or_else(|| args.source.named_network()).unwrap_or_else(Network::pubnet));
    let target = (!args.is_kv()).then(|| args.target(network)).transpose()?;
    let engine = source.map(|source| {
        args.engine(source?, target.as_ref(), watched.as_ref(), shutdown)?.context("the range has no ledgers")
    });
    let engine = match engine.transpose() {
        Ok(engine) => engine,
        Err(error) => report.step("lake", Err(error))?,
    };
    engine.iter().try_for_each(|engine| report.watchlist(engine).and_then(|()| report.declarations(engine)))?;

    let folder = args.folder(target.as_ref());
    report.state(&folder)?;
    let client = target.as_ref().map(|target| Client::new(&target.config, shutdown)).transpose()?;
    let has_sink =
        client.as_ref().zip(target.as_ref()).map_or(Ok(true), |(client, target)| report.broker(client, target))?;
    let local = Local::Closed(folder);
    let source = engine.as_ref().map(|engine| engine.reader.source.clone());
    let plan = match (engine.as_ref().filter(|_| has_sink), target.clone()) {
        (Some(engine), Some(target)) => {
            report.plan(engine, &mut KafkaSink::new(target, local, shutdown)?.trusting_policies())?
        }
        (Some(engine), None) => report.plan(engine, &mut KvSink(local))?,
        (None, _) => None,
    };
    // A public archive that the pipeline would never read is not asked.
    let is_needed =
        args.archive.is_given() || plan.as_ref().is_some_and(|plan| plan.timeline.checkpoint.snapshot.is_some());
    engine
        .iter()
        .filter(|engine| is_needed || engine.request.snapshot)
        .try_for_each(|engine| report.archive(engine))?;
    let (Some(target), Some(client)) = (target, client) else { return Ok(report) };
    let (topics, revision) = match plan.map(|plan| plan.timeline.checkpoint) {
        Some(planned) => (Target::topics_of(&planned)?, planned.revision()),
        None => (
            Topic::all(&args.table_choice()?.of_built_in().with_declared(args.decode.read()?.as_deref())?),
            args.options.schema_revision.unwrap_or(crate::schema::Revision::LATEST),
        ),
    };
    if has_sink {
        report.topics(&client, &target, &topics)?;
    }
    if let Some(source) = source.filter(|_| !topics.contains(&Topic::Watchlist)) {
        report.volume(&*source, &topics, target.topics.keeps_history, shutdown)?;
    }
    report.registry(&target, &topics, revision, shutdown)?;
    Ok(report)
}
