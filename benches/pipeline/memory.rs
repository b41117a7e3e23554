//! Peak memory under the inputs that strain it, each with default settings.

use std::fs;
use std::io::Write;
use std::time::Duration;

use anyhow::Result;

use crate::Bench;
use crate::broker::Commits;
use crate::growing::Progress;
use crate::input::Ledgers;
use crate::server::Server;
use crate::speed::{peak_of, rate_of};

/// Both runs end at the lake's tip, and so fill the undo journal alike.
pub fn growth(bench: &Bench) -> Result<()> {
    let long = &bench.ledgers(1_280)?;
    let count = long.count / 10;
    let short = &Ledgers { first: long.last() + 1 - count, count, ..long.clone() };
    let broker = bench.broker()?;
    let [few, many] = bench
        .in_turns([short, long], |ledgers| broker.stream(&bench.current, &broker.new_prefix()).over(ledgers).run())?;
    println!(
        "all tables: peak {} MiB over {count} ledgers, and {} MiB over {}, at {} a second; MiB in each fifth of those: {:?}",
        peak_of(&few),
        peak_of(&many),
        long.count,
        rate_of(&many, long),
        many[0].by_fifth(),
    );
    Ok(())
}

pub fn files(bench: &Bench) -> Result<()> {
    let count = bench.size(512, 8);
    let whole = bench.input.tiled(count, count)?;
    let two = Ledgers { first: whole.first + count / 2, count: 2, ..whole };
    let swelling = swelling(bench)?;
    let server = Server::start(&swelling.root)?;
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
    let plain = bench.ledgers(320)?;
    let small = bench.size(100, 3);
    let ledgers =
        Ledgers { root: bench.scratch.path().join("swelling"), count: small + bench.size(32, 1), ..plain.clone() };
    for ledger in ledgers.first..=ledgers.last() {
        let path = ledgers.root.join(Ledgers::key(ledger));
        fs::create_dir_all(path.parent().unwrap_or(&path))?;
        let length = fs::copy(plain.root.join(Ledgers::key(ledger)), &path)?;
        if ledger >= ledgers.first + small {
            let mut file = fs::File::options().append(true).open(path)?;
            file.write_all([SKIPPABLE_FRAME, PADDING].map(u32::to_le_bytes).as_flattened())?;
            file.set_len(length + 8 + u64::from(PADDING))?;
        }
    }
    fs::copy(plain.root.join(".config.json"), ledgers.root.join(".config.json"))?;
    Ok(ledgers)
}

/// The broker stops answering early in a run, which then goes on to the lake's tip.
pub fn frozen_broker(bench: &Bench) -> Result<()> {
    // Longer than a transaction may last, so that the stream also recovers.
    let seconds = bench.size(90, 1);
    let ledgers = bench.ledgers(640)?;
    let broker = bench.broker()?;
    for binary in bench.both() {
        let prefix = broker.new_prefix();
        let stream = broker.stream(binary, &prefix).flag("--source", &ledgers.root);
        let stream = stream.flag("-s", ledgers.first.to_string()).start()?;
        let mut commits = Commits::follow(broker, &prefix)?;
        commits.wait_for(ledgers.first)?;
        broker.script("freeze")?;
        std::thread::sleep(Duration::from_secs(seconds.into()));
        broker.script("thaw")?;
        commits.wait_for(ledgers.last())?;
        let peak = stream.stop()?.peak_mib;
        println!("{}: frozen for {seconds} s, and the recovery: peak {peak} MiB", binary.name);
    }
    Ok(())
}
