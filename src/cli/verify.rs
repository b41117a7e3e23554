//! `verify`.

use anyhow::{Result, bail};

use super::print_line;
use super::stream::StreamArgs;
use crate::audit::{self, Part, Report, Sides};
use crate::error::{Fault, fault};
use crate::pipeline::StartLedger;
use crate::shutdown::Shutdown;
use crate::sink::kafka::{Client, Topic};

pub fn run(args: &StreamArgs, shutdown: &Shutdown) -> Result<()> {
    if args.is_kv() {
        fault!(Usage, "verify compares topics with the lake, and --sink kv has none");
    }
    // A comparison that was cut short has shown nothing, so it must not end like one that passed.
    let report = compare(args, shutdown).map_err(|error| match Fault::of(&error) {
        Some(Fault::Stopped) => anyhow::anyhow!("stopped before the comparison was complete"),
        _ => error,
    })?;
    for ((topic, ledger, problem), (count, key)) in &report.problems {
        let (place, problem) =
            (ledger.map_or_else(String::new, |ledger| format!(", ledger {ledger}")), format!("{problem:?}"));
        print_line(format!("{topic}{place}: {count} {}, such as key {key}", problem.to_lowercase()))?;
    }
    match report.problems.values().map(|(count, _)| count).sum::<u64>() {
        0 => print_line(format!(
            "ok: {} records are as the lake gives them, and {} more were removed by retention or compaction",
            report.expected - report.removed,
            report.removed
        )),
        wrong => bail!("the topics differ from the lake in {wrong} records, of {} expected", report.expected),
    }
}

fn compare(args: &StreamArgs, shutdown: &Shutdown) -> Result<Report> {
    let Some(pipeline) = args.pipeline(false, shutdown)? else { bail!("the range has no ledgers") };
    let target = args.target(|| Ok(pipeline.lake.network().clone()))?;
    let client = Client::new(&target.config, shutdown)?;
    let (wanted, mut parts) = (args.table_choice()?.listed, Vec::new());
    let mut topics = vec![Topic::Commits];
    for (name, checkpoint) in super::status::pipelines(&target, &client)? {
        if checkpoint.network != pipeline.lake.network().passphrase() {
            fault!(
                Mismatch,
                "pipeline {name} is of the network {:?}, and the source is not: mend --source",
                checkpoint.network
            );
        }
        let (start, committed) = (checkpoint.start_ledger, checkpoint.next_ledger() - 1);
        let first = if let Some(StartLedger::Number(first)) = pipeline.start { first } else { start };
        // Ledgers that were asked for but never written are missing too. A shard answers only for its own.
        let (low, high) = checkpoint.shard.unwrap_or((0, u32::MAX));
        let ledgers = first.max(low)..=pipeline.end.unwrap_or(committed).min(high);
        if !ledgers.is_empty() && (*ledgers.start() < start || *ledgers.end() > committed) {
            bail!(
                "pipeline {name} has committed only ledgers {start} to {committed}, so the rest of the range is missing"
            );
        }
        for table in checkpoint
            .table_ids()?
            .into_iter()
            .filter(|table| wanted.as_ref().is_none_or(|wanted| wanted.contains(table)))
        {
            topics.extend(Some(Topic::Table(table)).filter(|topic| !topics.contains(topic)));
        }
        parts.extend((!ledgers.is_empty()).then_some(Part { name, checkpoint, ledgers }));
    }
    if parts.is_empty() {
        bail!("pipeline {} has committed no ledger of this range", target.pipeline);
    }
    if let Some(table) = wanted.into_iter().flatten().find(|&table| !topics.contains(&Topic::Table(table))) {
        fault!(Usage, "pipeline {} does not write {table}", target.pipeline);
    }
    audit::verify(&mut Sides { pipeline, client, target, parts, topics })
}
