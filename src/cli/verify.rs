//! `verify`.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use anyhow::{Result, bail, ensure};

use super::report_line;
use super::stream::StreamArgs;
use crate::engine::{Range, StartLedger, TableChoice};
use crate::error::{Cause, fault};
use crate::kafka::{Client, Topic};
use crate::ops::verify::{self, Part, Report, Sides};
use crate::shutdown::Shutdown;
use crate::state::Checkpoint;

pub fn run(args: &StreamArgs, shutdown: &Shutdown) -> Result<()> {
    if args.is_kv() {
        fault!(Usage, "verify compares topics with the lake, and --sink kv has none");
    }
    // A comparison that was cut short has shown nothing, so it must not end like one that passed.
    let report = compare(args, shutdown).map_err(|error| match Cause::of(&error) {
        Some(Cause::Stopped) => anyhow::anyhow!("stopped before the comparison was complete"),
        _ => error,
    })?;
    for ((topic, ledger, problem), (count, key)) in &report.problems {
        let (place, problem) =
            (ledger.map_or_else(String::new, |ledger| format!(", ledger {ledger}")), format!("{problem:?}"));
        report_line(format!("{topic}{place}: {count} {}, such as key {key}", problem.to_lowercase()))?;
    }
    match report.problems.values().map(|(count, _)| count).sum::<u64>() {
        0 => report_line(format!(
            "ok: {} records are as the lake gives them, and {} more were removed by retention or compaction",
            report.expected - report.removed,
            report.removed
        )),
        wrong => bail!("the topics differ from the lake in {wrong} records, of {} expected", report.expected),
    }
}

fn compare(args: &StreamArgs, shutdown: &Shutdown) -> Result<Report> {
    args.check_flags()?;
    let source = args.source.open_source(false, shutdown)?;
    let Some(range) = args.range.asked().resolve(&*source, StartLedger::Latest, 1, shutdown)? else {
        bail!("the range has no ledgers")
    };
    let target = args.target(|| Ok(source.network().clone()))?;
    let client = Client::new(&target.config, shutdown)?;
    let pipelines = target.with_shards(&client)?;
    let passphrase = source.network().passphrase();
    if let Some((name, other)) = pipelines.iter().find(|(_, checkpoint)| checkpoint.network != passphrase) {
        fault!(Mismatch, "pipeline {name} is of the network {:?}, and the source is not: mend --source", other.network);
    }
    let parts = parts(&pipelines, &range, &target.pipeline)?;
    let topics = topics(&pipelines, &args.table_choice()?, &target.pipeline)?;
    verify::verify(&mut Sides {
        reader: args.source.reader(source.clone()),
        shutdown: shutdown.clone(),
        client,
        target,
        parts,
        topics,
    })
}

fn committed(checkpoint: &Checkpoint) -> RangeInclusive<u32> {
    checkpoint.start_ledger..=checkpoint.next_ledger() - 1
}

/// What each pipeline has committed of the range. Ledgers that were asked for but that none has written are an error.
fn parts(pipelines: &[(String, Checkpoint)], asked: &Range, named: &str) -> Result<Vec<Part>> {
    let first = if let Some(StartLedger::Number(first)) = asked.start { Some(first) } else { None };
    let mut written: Vec<_> = pipelines.iter().map(|(_, checkpoint)| committed(checkpoint)).collect();
    written.retain(|ledgers| !ledgers.is_empty());
    written.sort_by_key(|ledgers| *ledgers.start());
    let mut parts = Vec::new();
    for (name, checkpoint) in pipelines {
        let (start, last) = committed(checkpoint).into_inner();
        // Shards answer together for a range with both ends, since one of them may never have started.
        let is_alone = name == named || first.is_none() || asked.end.is_none();
        let (low, high) = checkpoint.shard.filter(|_| is_alone).unwrap_or((0, u32::MAX));
        let (from, to) = (first.unwrap_or(start).max(low), asked.end.unwrap_or(last).min(high));
        let lacking =
            written.iter().fold(from, |next, run| if run.contains(&next) { run.end().saturating_add(1) } else { next });
        if lacking <= to {
            let runs: Vec<_> = written.iter().map(|run| format!("{} to {}", run.start(), run.end())).collect();
            let runs =
                if runs.is_empty() { "no ledger".to_owned() } else { format!("only ledgers {}", runs.join(", ")) };
            bail!("pipeline {named} has committed {runs}, so ledger {lacking} of the range is missing");
        }
        let ledgers = from.max(start)..=to.min(last);
        parts.extend((!ledgers.is_empty()).then(|| Part {
            name: name.clone(),
            checkpoint: checkpoint.clone(),
            ledgers,
        }));
    }
    ensure!(!parts.is_empty(), "pipeline {named} has committed no ledger of this range");
    Ok(parts)
}

/// `commits`, and the topics of the pipelines' tables, or of those that a stream with the same flags would write.
fn topics(pipelines: &[(String, Checkpoint)], choice: &TableChoice, named: &str) -> Result<Vec<Topic>> {
    let mut tables = BTreeSet::new();
    for (_, checkpoint) in pipelines {
        tables.extend(checkpoint.table_ids()?);
    }
    if let Some(listed) = &choice.listed {
        let wanted = choice.wanted(&[]);
        if let Some(table) = listed.iter().find(|table| wanted.contains(table) && !tables.contains(table)) {
            fault!(Usage, "pipeline {named} does not write {table}");
        }
        tables.retain(|table| wanted.contains(table));
    }
    Ok(std::iter::once(Topic::Commits).chain(tables.into_iter().map(Topic::Table)).collect())
}
