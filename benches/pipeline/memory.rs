//! Peak memory under the inputs that strain it, each with default settings.

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use ledgertap::sample::{self, LakeWriter, entry, op, tx, units};

use crate::Bench;
use crate::broker::Commits;
use crate::input::Ledgers;
use crate::server::Server;

/// Longer than a transaction may last, so that the stream also recovers.
const FROZEN_FOR: Duration = Duration::from_secs(90);
const ACCOUNTS_A_LEDGER: u32 = 1_000;

pub fn files(bench: &Bench) -> Result<()> {
    let whole = bench.input.tiled(512, 512)?;
    let two = Ledgers { first: whole.first + 255, count: 2, ..whole };
    let swelling = swelling(bench)?;
    let server = Server::start(&swelling.root, Duration::ZERO)?;
    let served = Ledgers { root: server.url.clone().into(), ..swelling };
    let cases = [("two ledgers of a file of 512", two), ("100 small files over HTTP, then 32 of 48 MiB", served)];
    for (what, ledgers) in cases {
        let [current, released] = bench.both().map(|binary| {
            let out = tempfile::tempdir_in(&bench.scratch)?;
            anyhow::Ok(binary.command("export_all").over(&ledgers).flag("-o", out.path()).run()?.peak_mib)
        });
        println!("export_all, {what}: peak {} MiB; released {} MiB", current?, released?);
    }
    Ok(())
}

/// A lake whose last files end in a frame that zstd skips.
fn swelling(bench: &Bench) -> Result<Ledgers> {
    const SKIPPABLE_FRAME: u32 = 0x184D_2A50;
    const PADDING: u32 = 48 << 20;
    let plain = bench.input.tiled(320, 1)?;
    let ledgers = Ledgers { root: bench.scratch.path().join("swelling"), count: 132, ..plain.clone() };
    for ledger in ledgers.first..=ledgers.last() {
        let path = ledgers.root.join(Ledgers::key(ledger));
        fs::create_dir_all(path.parent().unwrap_or(&path))?;
        let length = fs::copy(plain.root.join(Ledgers::key(ledger)), &path)?;
        if ledger >= ledgers.first + 100 {
            let mut file = fs::File::options().append(true).open(path)?;
            file.write_all([SKIPPABLE_FRAME, PADDING].map(u32::to_le_bytes).as_flattened())?;
            file.set_len(length + 8 + u64::from(PADDING))?;
        }
    }
    fs::copy(plain.root.join(".config.json"), ledgers.root.join(".config.json"))?;
    Ok(ledgers)
}

/// `--sink kv` over ledgers that keep creating accounts. The released binary gets the first 100,000, as it needs
/// gigabytes for more.
pub fn store(bench: &Bench, accounts: u32) -> Result<()> {
    let root = bench.scratch.path().join(format!("{accounts}-accounts"));
    let all = Ledgers { root, first: 2, count: accounts / ACCOUNTS_A_LEDGER };
    let mut writer = LakeWriter::create(&all.root)?;
    let mut parent = sample::digest("parent");
    for sequence in all.first..=all.last() {
        let create = |number| {
            let name = format!("{sequence}-{number}");
            op::create_account(&*name, units(2)).creates(entry::account(&*name).balance(units(2)))
        };
        let hundred = |first: i64| tx("funder").sequence(first + 1).ops((first..first + 100).map(create));
        let transactions = (0..i64::from(ACCOUNTS_A_LEDGER)).step_by(100).map(hundred);
        let meta = sample::ledger(sequence).parent(parent).txs(transactions).build();
        parent = sample::header_of(&meta).hash.clone();
        writer.append([meta])?;
    }
    let first = Ledgers { count: 100, ..all.clone() };
    for (binary, ledgers) in [(&bench.released, &first), (&bench.current, &first), (&bench.current, &all)] {
        let state = tempfile::tempdir_in(&bench.scratch)?;
        let usage = binary.command("stream --sink kv").over(ledgers).flag("--state-dir", state.path()).run()?;
        println!(
            "{}: --sink kv over {} new accounts: peak {} MiB in {:.1} s; MiB in each fifth: {:?}",
            binary.name,
            ledgers.count * ACCOUNTS_A_LEDGER,
            usage.peak_mib,
            usage.seconds(),
            usage.by_fifth(),
        );
    }
    Ok(())
}

/// A sample lake, and an archive whose only checkpoint, at ledger 63, has that many further entries.
pub fn sample_with_archive(bench: &Bench, entries: u32) -> Result<(Ledgers, PathBuf)> {
    let folder = bench.scratch.path().join(format!("{entries}-entries"));
    let ledgers = Ledgers { root: folder.join("lake"), first: 2, count: 124 };
    let archive = folder.join("archive");
    if !archive.exists() {
        let sample = bench.current.command(&format!("sample --entries {entries} -n {}", ledgers.count));
        sample.flag("--archive", &archive).flag("--", &ledgers.root).run()?;
    }
    Ok((ledgers, archive))
}

/// A new pipeline loads each size of archive into the broker. Its time includes the start and one ledger.
pub fn snapshot(bench: &Bench, sizes: &[u32]) -> Result<()> {
    let broker = bench.broker()?;
    let mut first_seconds = None;
    for &entries in sizes {
        let (ledgers, archive) = sample_with_archive(bench, entries)?;
        let stream = broker.stream(&bench.current, &broker.new_prefix()).words("--snapshot --tables entries");
        let usage = stream.flag("--archive", archive).over(&Ledgers { first: 64, count: 1, ..ledgers }).run()?;
        println!(
            "{entries} entries: {:.0} a second; {:.1} s, {:.1} times the first; peak {} MiB; MiB in each fifth: {:?}",
            f64::from(entries) / usage.seconds(),
            usage.seconds(),
            usage.seconds() / *first_seconds.get_or_insert(usage.seconds()),
            usage.peak_mib,
            usage.by_fifth(),
        );
    }
    Ok(())
}

/// The broker stops answering early in a run, which then goes on to the lake's tip.
pub fn frozen_broker(bench: &Bench) -> Result<()> {
    let ledgers = bench.input.tiled(640, 1)?;
    let broker = bench.broker()?;
    for binary in bench.both() {
        let prefix = broker.new_prefix();
        let stream = broker.stream(binary, &prefix).flag("--source", &ledgers.root);
        let stream = stream.flag("-s", ledgers.first.to_string()).start()?;
        let mut commits = Commits::follow(broker, &prefix)?;
        commits.wait_for(ledgers.first)?;
        broker.script("freeze")?;
        std::thread::sleep(FROZEN_FOR);
        broker.script("thaw")?;
        commits.wait_for(ledgers.last())?;
        let peak = stream.stop()?.peak_mib;
        println!("{}: frozen for {} s, and the recovery: peak {peak} MiB", binary.name, FROZEN_FOR.as_secs());
    }
    Ok(())
}
