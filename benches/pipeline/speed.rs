//! The CPU time and the rate of whole processes that backfill.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;

use crate::Bench;
use crate::broker::offsets_used;
use crate::input::Ledgers;
use crate::process::{Binary, Run, Usage};
use crate::proxy::Proxy;
use crate::spread::{Spread, millis};

const WATCHED_TABLES: &str = "--tables transactions,operations,token_transfer";
const EXPORTS: &str = "ledgers transactions ledger_transaction operations effects trades assets contract_events \
                       token_transfer ledger_entry_changes";

fn backfill(bench: &Bench, binary: &Binary, ledgers: &Ledgers) -> Result<Run> {
    let broker = bench.broker()?;
    Ok(broker.stream(binary, &broker.new_prefix()).over(ledgers).words("--undo-depth 0"))
}

/// The usage of a watching stream, and about how many transactions it kept.
fn watching(bench: &Bench, ledgers: &Ledgers, list: &Path) -> Result<(Usage, i64)> {
    let broker = bench.broker()?;
    let prefix = broker.new_prefix();
    let stream = broker.stream(&bench.current, &prefix).over(ledgers).words("--undo-depth 0");
    let usage = stream.words(WATCHED_TABLES).flag("--watch", list).run()?;
    Ok((usage, offsets_used(broker, &format!("{prefix}.transactions"))?))
}

fn cpu_of(runs: &[Usage], ledgers: &Ledgers) -> String {
    format!("{:.2} ms", Spread::of(runs, |run| millis(run.cpu / ledgers.count)))
}

fn rate_of(runs: &[Usage], ledgers: &Ledgers) -> Spread {
    Spread::of(runs, |run| f64::from(ledgers.count) / run.seconds())
}

fn peak_of(runs: &[Usage]) -> Spread {
    Spread::of(runs, |run| run.peak_mib as f64)
}

fn compare_cpu(what: &str, current: &[Usage], released: &[Usage], ledgers: &Ledgers) {
    println!(
        "{what}: {:.2} of the released CPU; {} against {} a ledger; peak {} against {} MiB",
        Spread::ratio(current, released, Usage::cpu_seconds),
        cpu_of(current, ledgers),
        cpu_of(released, ledgers),
        peak_of(current),
        peak_of(released),
    );
}

pub fn cpu(bench: &Bench) -> Result<()> {
    let ledgers = &bench.input.tiled(320, 1)?;
    let list = bench.input.watchlist(20, 0..49_980)?;
    let [current, released] = bench.both();
    let cases = [
        (current, Some("all")),
        (released, Some("all")),
        (current, Some("token_transfer")),
        (released, Some("token_transfer")),
        (current, None),
        (current, Some("ledgers")),
        (released, Some("ledgers")),
    ];
    let [all, old_all, transfers, old_transfers, watched, headers, old_headers] =
        bench.in_turns(cases, |(binary, tables)| match tables {
            Some(tables) => backfill(bench, binary, ledgers)?.flag("--tables", tables).run(),
            None => Ok(watching(bench, ledgers, &list)?.0),
        })?;
    compare_cpu("the 22 tables", &all, &old_all, ledgers);
    compare_cpu("token_transfer", &transfers, &old_transfers, ledgers);
    compare_cpu("ledgers", &headers, &old_headers, ledgers);
    let what = "three tables for 50,000 subjects, 20 of them active, against the released token_transfer";
    compare_cpu(what, &watched, &old_transfers, ledgers);
    Ok(())
}

/// Each list has the same one active account, so they keep the same rows. Two lengths tell a start from a ledger.
pub fn long_list(bench: &Bench) -> Result<()> {
    let long = bench.input.tiled(1_280, 1)?;
    let short = Ledgers { count: 128, ..long.clone() };
    let one = bench.input.watchlist(1, 0..0)?;
    let many = bench.input.watchlist(1, 0..49_999)?;
    let cases = [(&one, &short), (&one, &long), (&many, &short), (&many, &long)];
    let runs = bench.in_turns(cases, |(list, ledgers)| watching(bench, ledgers, list))?;
    for (name, [shorter, longer]) in ["1 subject", "50,000 subjects"].iter().zip(runs.as_chunks().0) {
        let further = |((short, _), (long, _)): (&(Usage, i64), &(Usage, i64))| millis(long.cpu) - millis(short.cpu);
        println!(
            "{name}: {:.2} ms of CPU for each further ledger; {:.2} s for {} ledgers and the start; peak {} MiB; \
             {} offsets in transactions",
            Spread::of(shorter.iter().zip(longer), |pair| further(pair) / f64::from(long.count - short.count)),
            Spread::of(longer, |(run, _)| run.cpu_seconds()),
            long.count,
            Spread::of(longer, |(run, _)| run.peak_mib as f64),
            longer[0].1,
        );
    }
    Ok(())
}

pub fn far_broker(bench: &Bench) -> Result<()> {
    let ledgers = &bench.input.tiled(640, 1)?;
    let broker = bench.broker()?;
    let (address, listener) = broker.proxied();
    let [current, released] = bench.both();
    let runs = bench.in_turns([(current, 0), (current, 20), (released, 0), (released, 20)], |(binary, delay)| {
        let _proxy = Proxy::start(&address, &listener, Duration::from_millis(*delay))?;
        broker.stream_through(&address, binary, &broker.new_prefix()).over(ledgers).words("--undo-depth 0").run()
    })?;
    for (binary, [near, far]) in bench.both().iter().zip(runs.as_chunks().0) {
        println!(
            "{}: 20 ms away, {:.2} of the rate without delay; {} against {} ledgers a second; peak {} MiB",
            binary.name,
            Spread::ratio(near, far, Usage::seconds),
            rate_of(far, ledgers),
            rate_of(near, ledgers),
            peak_of(far),
        );
    }
    Ok(())
}

pub fn batches(bench: &Bench) -> Result<()> {
    let single = &bench.input.tiled(320, 1)?;
    let batched = &bench.input.tiled(320, 64)?;
    let [current, released] = bench.both();
    let cases = [(current, single), (current, batched), (released, single), (released, batched)];
    let runs = bench.in_turns(cases, |(binary, ledgers)| backfill(bench, binary, ledgers)?.run())?;
    for (binary, [one, many]) in bench.both().iter().zip(runs.as_chunks().0) {
        println!(
            "{}: with 64 ledgers in a file, {:.2} of the rate with one; {} against {} ledgers a second; peak {} MiB",
            binary.name,
            Spread::ratio(one, many, Usage::seconds),
            rate_of(many, batched),
            rate_of(one, single),
            peak_of(many),
        );
    }
    Ok(())
}

pub fn exports(bench: &Bench) -> Result<()> {
    let ledgers = &Ledgers { count: 64, ..bench.input.tiled(320, 1)? };
    let export = |binary: &Binary, name: &str, with_parquet: bool| {
        let out = tempfile::tempdir_in(&bench.scratch)?;
        let export = binary.command(&format!("export_{name}")).over(ledgers).flag("-o", out.path().join("json"));
        match with_parquet {
            true => export.words("--write-parquet").flag("--parquet-output", out.path().join("parquet")).run(),
            false => export.run(),
        }
    };
    for (what, with_parquet) in [("export_all", false), ("export_all --write-parquet", true)] {
        let [current, released] = bench.in_turns(bench.both(), |binary| export(binary, "all", with_parquet))?;
        compare_cpu(what, &current, &released, ledgers);
    }
    let [current, released] = bench.in_turns(bench.both(), |binary| {
        EXPORTS.split_whitespace().map(|name| Ok(millis(export(binary, name, false)?.cpu))).sum::<Result<f64>>()
    })?;
    println!(
        "the ten exports, one after another: {:.2} of the released CPU; {:.1} against {:.1} ms a ledger",
        Spread::ratio(&current, &released, |time| *time),
        Spread::of(&current, |time| time / f64::from(ledgers.count)),
        Spread::of(&released, |time| time / f64::from(ledgers.count)),
    );
    Ok(())
}

/// With default settings. Both runs end at the lake's tip, and so fill the undo journal alike.
pub fn growth(bench: &Bench) -> Result<()> {
    let count = bench.options.growth_ledgers;
    let long = &bench.input.tiled(count * 10, 1)?;
    let short = &Ledgers { first: long.last() + 1 - count, count, ..long.clone() };
    let broker = bench.broker()?;
    let [current, released] = bench.both();
    let cases = [(current, short), (current, long), (released, short), (released, long)];
    let runs =
        bench.in_turns(cases, |(binary, ledgers)| broker.stream(binary, &broker.new_prefix()).over(ledgers).run())?;
    for (binary, [few, many]) in bench.both().iter().zip(runs.as_chunks().0) {
        println!(
            "{}: {} ledgers take {:.1} times as long as {count}, at {} a second; peak {} against {} MiB; \
             MiB in each fifth of a long run: {:?}",
            binary.name,
            long.count,
            Spread::ratio(many, few, Usage::seconds),
            rate_of(many, long),
            peak_of(many),
            peak_of(few),
            many[0].by_fifth(),
        );
    }
    Ok(())
}
