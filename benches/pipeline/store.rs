//! The embedded store, over ledgers that keep creating accounts. Each has a row in `accounts` and one in `signers`.

use std::time::Instant;

use anyhow::{Result, ensure};
use ledgertap::sample::{self, LakeWriter, entry, op, tx, units};

use crate::Bench;
use crate::growing::{Cursor, Progress};
use crate::input::Ledgers;
use crate::process::Binary;

const ACCOUNTS_A_LEDGER: u32 = 1_000;

fn write_lake(ledgers: &Ledgers) -> Result<()> {
    let mut writer = LakeWriter::create(&ledgers.root)?;
    let mut parent = sample::digest("parent");
    for sequence in ledgers.first..=ledgers.last() {
        let create = |number| {
            let key = sample::account(&format!("{sequence}-{number}"));
            op::create_account(&key, units(2)).creates(entry::account(&key).balance(units(2)))
        };
        let hundred = |first: i64| tx("funder").sequence(first + 1).ops((first..first + 100).map(create));
        let transactions = (0..i64::from(ACCOUNTS_A_LEDGER)).step_by(100).map(hundred);
        let meta = sample::ledger(sequence).parent(parent).txs(transactions).build();
        parent = sample::header_of(&meta).hash.clone();
        writer.append([meta])?;
    }
    Ok(())
}

pub fn growth(bench: &Bench) -> Result<()> {
    let ledgers_a_million = bench.size(1_000_000 / ACCOUNTS_A_LEDGER, 1);
    let millions = bench.size(bench.options.millions, 2);
    let all = Ledgers { root: bench.scratch.path().join("accounts"), first: 2, count: millions * ledgers_a_million };
    write_lake(&all)?;
    // The seconds until each million was committed.
    let run = |binary: &Binary, millions: u32| {
        let state = tempfile::tempdir_in(&bench.scratch)?;
        let ledgers = Ledgers { count: millions * ledgers_a_million, ..all.clone() };
        let stream = binary.command("stream --sink kv --tables accounts,signers --schema-revision 2");
        let stream = stream.over(&ledgers).flag("--state-dir", state.path()).start()?;
        let started = Instant::now();
        let cursor = state.path().join("kv-default/checkpoint.json");
        let mut times = Vec::new();
        let usage = std::thread::scope(|scope| {
            let running = scope.spawn(|| stream.wait());
            loop {
                let is_over = running.is_finished();
                let done = (Cursor(&cursor).committed() + 1).saturating_sub(all.first) / ledgers_a_million;
                times.resize(times.len().max(done as usize), started.elapsed().as_secs_f64());
                if is_over {
                    return running.join().expect("waiting does not panic");
                }
            }
        })?;
        ensure!(times.len() == millions as usize, "the store's cursor is not at the end");
        let rates = times.iter().scan(0.0, |before, &time| Some(1e6 / (time - std::mem::replace(before, time))));
        let rates = Vec::from_iter(rates.map(|rate| rate as u32));
        println!(
            "{}: {millions} million accounts in {:.0} s, with {:.0} s of CPU; peak {} MiB; a second in each million: \
             {rates:?}; the last at {:.2} of the first",
            binary.name,
            usage.seconds(),
            usage.cpu_seconds(),
            usage.peak_mib,
            f64::from(rates[rates.len() - 1]) / f64::from(rates[0]),
        );
        anyhow::Ok(times)
    };
    let current = run(&bench.current, millions)?;
    let released = run(&bench.released, bench.options.released_millions.min(millions))?;
    let last = released.len() - 1;
    println!("over the first {} million: {:.1} times as fast as the release", last + 1, released[last] / current[last]);
    Ok(())
}
