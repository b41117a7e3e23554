//! `verify`.

use std::collections::BTreeSet;

use anyhow::{Result, bail};

use super::report_line;
use super::stream::StreamArgs;
use crate::error::fault;
use crate::kafka::Client;
use crate::observe::log::harmless;
use crate::ops::verify::{self, Allowance, Folded, Place, Report, VerifyRequest};
use crate::shutdown::Shutdown;
use crate::tables::TableId;

pub fn run(args: &StreamArgs, shutdown: &Shutdown) -> Result<()> {
    if args.is_kv() {
        fault!(Usage, "verify compares topics with the lake, and --sink kv has none");
    }
    let report = compare(args, shutdown)?;
    allowances(&report).into_iter().chain(problems(&report)).try_for_each(|line| report_line(harmless(&line)))?;
    match report.wrong() {
        0 if !report.overlaps.is_empty() => bail!("two pipelines or shards overlap"),
        0 if !report.gaps.is_empty() => bail!("the history has a gap: ledgertap status shows whether it is claimed"),
        0 if report.is_history_gone => {
            bail!("no row of a history table is left to compare: retention has deleted all of these ledgers")
        }
        0 => {}
        wrong => {
            let archive = if report.folded.is_some() { " or the archive" } else { "" };
            bail!("the topics differ from the lake{archive} in {wrong} records, of {} expected", report.expected)
        }
    }
    report_line(format!(
        "ok: {} records are as the lake gives them, and {} more were removed by retention or compaction",
        report.equal(),
        report.removed
    ))?;
    report.folded.iter().flat_map(folded).try_for_each(report_line)
}

fn compare(args: &StreamArgs, shutdown: &Shutdown) -> Result<Report> {
    let asked = args.range.asked();
    asked.check()?;
    let choice = args.table_choice()?;
    let source = args.source.open_source(false, shutdown)?;
    let Some(range) = asked.resolve_at_once(&*source, shutdown)? else { bail!("the range has no ledgers") };
    let target = args.target(|| Ok(source.network().clone()))?;
    let client = Client::new(&target.config, shutdown)?;
    // Apart from a running stream's, since each clears its own.
    let buckets = args.folder(Some(&target)).with_added_extension("verify");
    let open_archive = || args.archive.open(source.network(), &args.source.access(), &buckets);
    let archive = args.archive.is_given().then(open_archive).transpose()?;
    let reader = args.source.reader(source.clone());
    let mut wanted = choice.for_new_pipeline();
    wanted.extend(args.decode.read()?.iter().flat_map(|decoder| decoder.tables()));
    verify::verify(&VerifyRequest {
        source: &*source,
        archive: archive.as_deref(),
        client: &client,
        prefix: &target.prefix,
        pipeline: &target.pipeline,
        timelines: &|| target.timelines(&client),
        coverage: target.settled_checkpoints(&client)?.coverage(),
        first_ledger: range.start_number(),
        last_ledger: range.end,
        required: choice
            .listed
            .iter()
            .flat_map(|listed| &listed.named)
            .copied()
            .filter(|table| wanted.contains(table))
            .collect(),
        tables: choice.listed.is_some().then_some(wanted),
        threads: reader.threads,
        prefetch: reader.prefetch,
        shutdown,
    })
}

fn list(columns: &BTreeSet<String>) -> String {
    Vec::from_iter(columns.iter().map(String::as_str)).join(", ")
}

fn problems(report: &Report) -> Vec<String> {
    let mut lines = Vec::new();
    for (ledgers, tables) in &report.gaps {
        lines.push(format!("gap: no pipeline has written {ledgers} of {}", tables.join(",")));
    }
    for overlap in &report.overlaps {
        let [one, other] = &overlap.pipelines;
        let (first, last) = overlap.ledgers.clone().into_inner();
        let tables = TableId::list(&overlap.tables);
        lines.push(format!(
            "overlap: pipelines {one} and {other} have both written ledgers {first} to {last} of {tables}"
        ));
    }
    for ((topic, place, problem), finding) in &report.problems {
        let place = match place {
            Place::Nowhere => String::new(),
            Place::Ledger(ledger) => format!(", ledger {ledger}"),
            Place::Replayed(ledger) => format!(", replay of ledger {ledger}"),
            Place::Snapshot(checkpoint) => format!(", snapshot of checkpoint {checkpoint}"),
            Place::Checkpoint(checkpoint) => format!(", checkpoint {checkpoint}"),
        };
        lines.push(format!("{topic}{place}: {} {problem}, such as key {}", finding.records, finding.key));
        if !finding.columns.is_empty() {
            lines.push(format!("{topic}{place}: {problem} columns: {}", list(&finding.columns)));
        }
    }
    lines
}

fn allowances(report: &Report) -> Vec<String> {
    let mut lines = Vec::new();
    for ((allowance, topic), allowed) in &report.allowances {
        let (kind, reason) = match allowance {
            Allowance::Earlier { release, change } => (format!("written by {release}"), change.to_string()),
            Allowance::Exporter(variation) => ("explained by the source".to_owned(), variation.to_string()),
            Allowance::Dropped => {
                ("not compared".to_owned(), "the table was dropped, and its topic no longer has them".to_owned())
            }
        };
        let (first, last) = allowed.ledgers.clone().into_inner();
        let columns = if allowed.columns.is_empty() { String::new() } else { format!(" ({})", list(&allowed.columns)) };
        lines.push(format!(
            "{kind}: {topic}, {} records in ledgers {first} to {last}{columns}: {reason}",
            allowed.records
        ));
    }
    for ledgers in &report.forgotten {
        let (first, last) = ledgers.clone().into_inner();
        lines.push(format!("not compared: ledgers {first} to {last}: the checkpoint no longer has their terms"));
    }
    for (pipeline, ledgers, tables) in &report.other_lists {
        let tables = tables.join(",");
        lines.push(format!("partial: {ledgers} of {tables} have rows only for the watchlist of pipeline {pipeline}"));
    }
    for pipeline in &report.unloaded {
        lines.push(format!("partial: the snapshot of pipeline {pipeline} is unfinished, so its tables lack entries"));
    }
    if report.snapshot_rows > 0 && report.folded.is_none() {
        tracing::info!("{} rows of snapshots were not compared; --archive does that", report.snapshot_rows);
    }
    lines
}

fn folded(folded: &Folded) -> Vec<String> {
    let Folded { checkpoint, equal, superseded, partial, snapshot } = folded;
    let snapshot = snapshot.map(|(checkpoint, rows)| {
        format!("ok: {rows} rows of the snapshot are as the archive's checkpoint {checkpoint} has them, each once")
    });
    let state = format!(
        "ok: {equal} keys fold to the archive's checkpoint {checkpoint}, and {superseded} more were written again and compacted"
    );
    let partial = (!partial.is_empty()).then(|| {
        format!(
            "not compared: the entries that are not in {}, since no snapshot has filled them",
            TableId::list(partial)
        )
    });
    snapshot.into_iter().chain([state]).chain(partial).collect()
}
