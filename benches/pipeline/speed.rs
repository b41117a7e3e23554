//! The CPU time, the bytes and the rate of whole processes that backfill.

use std::time::Duration;

use anyhow::Result;
use ledgertap::bench::tables_of_release;

use crate::Bench;
use crate::input::Ledgers;
use crate::process::{Binary, Run, Usage};
use crate::proxy::Proxy;
use crate::spread::{Spread, millis};

const EXPORTS: &str = "ledgers transactions ledger_transaction operations effects trades assets contract_events \
                       token_transfer ledger_entry_changes";

pub fn backfill(bench: &Bench, binary: &Binary, ledgers: &Ledgers) -> Result<Run> {
    let broker = bench.broker()?;
    Ok(broker.stream(binary, &broker.new_prefix()).over(ledgers).words("--undo-depth 0"))
}

fn cpu_of(runs: &[Usage], ledgers: &Ledgers) -> String {
    format!("{:.2} ms", Spread::of(runs, |run| millis(run.cpu / ledgers.count)))
}

pub fn rate_of(runs: &[Usage], ledgers: &Ledgers) -> Spread {
    Spread::of(runs, |run| f64::from(ledgers.count) / run.seconds())
}

pub fn peak_of(runs: &[Usage]) -> Spread {
    Spread::of(runs, |run| run.peak_mib as f64)
}

pub fn compare_cpu(what: &str, case: &[Usage], base: &[Usage], ledgers: &Ledgers) {
    println!(
        "{what}: {:.2} of the CPU; {} against {} a ledger; peak {} against {} MiB",
        Spread::ratio(case, base, Usage::cpu_seconds),
        cpu_of(case, ledgers),
        cpu_of(base, ledgers),
        peak_of(case),
        peak_of(base),
    );
}

pub fn cpu(bench: &Bench) -> Result<()> {
    const ALIKE: &str = "--schema-revision 2 -X compression.type=lz4";
    let ledgers = &bench.ledgers(320)?;
    let first = &*tables_of_release((0, 1));
    let [current, released] = bench.both();
    let cases = [
        (current, first, ALIKE),
        (released, first, ALIKE),
        (current, "token_transfer", ALIKE),
        (released, "token_transfer", ALIKE),
        (current, first, "--schema-revision 2"),
    ];
    let [all, old_all, transfers, old_transfers, zstd] = bench.in_turns(cases, |(binary, tables, flags)| {
        backfill(bench, binary, ledgers)?.flag("--tables", tables).words(flags).run()
    })?;
    compare_cpu("the 22 tables with lz4 at revision 2, against the release", &all, &old_all, ledgers);
    compare_cpu("token_transfer alone, likewise", &transfers, &old_transfers, ledgers);
    compare_cpu("the 22 tables with zstd, against our own with lz4", &zstd, &all, ledgers);
    Ok(())
}

/// With default settings. No ledger is repeated, since a repetition would compress away.
pub fn bytes(bench: &Bench) -> Result<()> {
    let ledgers = &bench.input.once()?;
    let broker = bench.broker()?;
    let first = &*tables_of_release((0, 1));
    let cases = [(&bench.current, first), (&bench.released, first), (&bench.current, "all")];
    let [current, released, all] = bench.in_turns(cases, |(binary, tables)| {
        let prefix = broker.new_prefix();
        broker.stream(binary, &prefix).over(ledgers).flag("--tables", tables).run()?;
        Ok(broker.bytes(&prefix)? as f64 / 1024.0 / f64::from(ledgers.count))
    })?;
    let ratio = Spread::ratio(&current, &released, |kib| *kib);
    let [current, released, all] = [current, released, all].map(|rounds| Spread::of(rounds, |kib| kib));
    println!("the 22 tables: {ratio:.2} of the released bytes; {current} against {released} KiB a ledger");
    println!("all tables: {all} KiB a ledger");
    Ok(())
}

pub fn books(bench: &Bench) -> Result<()> {
    let ledgers = &bench.ledgers(320)?;
    let [all, others] = bench.in_turns(["all".to_owned(), tables_of_release((0, 2))], |tables| {
        backfill(bench, &bench.current, ledgers)?.flag("--tables", tables).run()
    })?;
    compare_cpu("all tables, against those without balance_changes and swaps", &all, &others, ledgers);

    let list = bench.long_list()?;
    let ledgers = &bench.ledgers(1_280)?;
    let cases = [(&bench.current, "balance_changes"), (&bench.released, "token_transfer,balances")];
    let [changes, released] = bench.in_turns(cases, |(binary, tables)| {
        backfill(bench, binary, ledgers)?.flag("--tables", tables).flag("--watch", &list).run()
    })?;
    let what = "balance_changes for 50,000 subjects, against the release's token_transfer and balances for them";
    compare_cpu(what, &changes, &released, ledgers);
    Ok(())
}

pub fn decode(bench: &Bench) -> Result<()> {
    let ledgers = &bench.ledgers(1_280)?;
    let file = bench.input.declarations()?;
    let cases = [(&bench.current, Some(&file)), (&bench.current, None), (&bench.released, None)];
    let [decoded, plain, released] = bench.in_turns(cases, |(binary, file)| {
        let stream = backfill(bench, binary, ledgers)?.words("--tables contract_calls,call_events");
        file.iter().fold(stream, |stream, file| stream.flag("--decode", file)).run()
    })?;
    compare_cpu("contract_calls and call_events with 100 contracts decoded, against none", &decoded, &plain, ledgers);
    compare_cpu("with none, against the release", &plain, &released, ledgers);
    Ok(())
}

pub fn far_broker(bench: &Bench) -> Result<()> {
    let ledgers = &bench.ledgers(640)?;
    let broker = bench.broker()?;
    let (address, listener) = broker.proxied();
    let [current, released] = bench.both();
    let runs = bench.in_turns([(current, 0), (current, 20), (released, 0), (released, 20)], |(binary, delay)| {
        let _proxy = Proxy::start(&address, &listener, Duration::from_millis(*delay))?;
        let stream = broker.stream_through(&address, binary, &broker.new_prefix()).over(ledgers);
        stream.words("--undo-depth 0").flag("--tables", tables_of_release((0, 1))).run()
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

pub fn exports(bench: &Bench) -> Result<()> {
    let ledgers = &Ledgers { count: bench.size(64, 4), ..bench.ledgers(320)? };
    let export = |binary: &Binary, name: &str, with_parquet: bool| {
        let out = tempfile::tempdir_in(&bench.scratch)?;
        let export = binary.command(&format!("export_{name}")).over(ledgers).flag("-o", out.path().join("json"));
        match with_parquet {
            true => export.words("--write-parquet").flag("--parquet-output", out.path().join("parquet")).run(),
            false => export.run(),
        }
    };
    for (what, with_parquet) in [("export_all", false), ("with --write-parquet", true)] {
        let [current, released] = bench.in_turns(bench.both(), |binary| export(binary, "all", with_parquet))?;
        compare_cpu(&format!("{what}, against the release"), &current, &released, ledgers);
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
