//! What a pipeline does beside its stream: replays, sweeps and snapshots.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use ledgertap::sample::account;

use crate::Bench;
use crate::broker::Commits;
use crate::growing::{Cursor, Growing, Progress, describe};
use crate::input::Ledgers;
use crate::process::Binary;
use crate::speed::{backfill, compare_cpu};

/// For things that last only seconds, which the network's pace would mostly miss.
const QUICK_PACE: Duration = Duration::from_millis(500);
/// The first ledger after the only checkpoint of the archives.
const AFTER_CHECKPOINT: u32 = 64;

/// Gives `list` its lines in one step.
fn replace(list: &Path, lines: &str) -> Result<()> {
    let new = list.with_extension("new");
    Ok(fs::write(&new, lines).and_then(|()| fs::rename(&new, list))?)
}

fn has_logged(log: &Path, text: &str) -> Result<bool> {
    Ok(fs::read_to_string(log)?.contains(text))
}

/// A pipeline that has watched an idle account gets the long list. The tiled ledgers all close within the lookback.
pub fn replay_cpu(bench: &Bench) -> Result<()> {
    let ledgers = &bench.ledgers(1_280)?;
    let broker = bench.broker()?;
    let [idle, long] = [bench.input.watchlist(0, 1)?, bench.long_list()?];
    let log = bench.scratch.path().join("replay.log");
    let [replays, streams] = bench.in_turns([true, false], |&is_replay| {
        if !is_replay {
            return backfill(bench, &bench.current, ledgers)?.flag("--watch", &long).run();
        }
        let prefix = broker.new_prefix();
        let stream = || broker.stream(&bench.current, &prefix).over(ledgers).words("--undo-depth 0");
        stream().flag("--watch", &idle).run()?;
        let usage = stream().flag("--watch", &long).logging_to(&log)?.run()?;
        ensure!(
            has_logged(&log, &format!("replaying ledgers {} to {}", ledgers.first, ledgers.last()))?,
            "no whole replay"
        );
        Ok(usage)
    })?;
    compare_cpu("a replay for 50,000 subjects, against a stream that watches them", &replays, &streams, ledgers);
    Ok(())
}

pub fn replay_at_the_tip(bench: &Bench) -> Result<()> {
    let ledgers = &bench.ledgers(1_280)?;
    let broker = bench.broker()?;
    let tip = ledgers.last() - bench.size(120, 24);
    let mut lake = Growing::up_to(bench.scratch.path(), ledgers, tip)?;
    let [list, log] = ["replayed.txt", "replay.log"].map(|name| bench.scratch.path().join(name));
    fs::copy(bench.input.watchlist(0, 1)?, &list)?;
    let prefix = broker.new_prefix();
    let stream = broker.stream(&bench.current, &prefix).flag("--source", &lake.server.url).flag("--watch", &list);
    let stream = stream.flag("-s", ledgers.first.to_string()).logging_to(&log)?.start()?;
    let mut commits = Commits::follow(broker, &prefix)?;
    commits.wait_for(tip)?;
    replace(&list, &fs::read_to_string(bench.long_list()?)?)?;

    let mut before = 0;
    let delays = lake.grow(QUICK_PACE, &mut commits, |_| {
        let goes_on = !has_logged(&log, "the replay is complete")?;
        before += usize::from(goes_on && !has_logged(&log, "replaying ledgers")?);
        Ok(goes_on)
    })?;
    ensure!(has_logged(&log, "the replay is complete")?, "the replay outlasted the lake");
    println!("at the tip, while the 50,000 join: {}", describe(&delays[..before]));
    println!("while they are replayed: {}; peak {} MiB", describe(&delays[before..]), stream.stop()?.peak_mib);
    Ok(())
}

/// A sample lake, and an archive with two million further entries.
fn sample_with_archive(bench: &Bench) -> Result<(Ledgers, PathBuf, u32)> {
    let entries = bench.size(2_000_000, 1_000);
    let ledgers = Ledgers { root: bench.scratch.path().join("archived"), first: 2, count: 124 };
    let archive = bench.scratch.path().join("archive");
    if !archive.exists() {
        let sample = bench.current.command(&format!("sample --entries {entries} -n {}", ledgers.count));
        sample.flag("--archive", &archive).flag("--", &ledgers.root).run()?;
    }
    Ok((ledgers, archive, entries))
}

pub fn sweep(bench: &Bench) -> Result<()> {
    for is_kv in [false, true] {
        bench.both().into_iter().try_for_each(|binary| sweep_amid_joins(bench, binary, is_kv))?;
    }
    Ok(())
}

/// A pipeline has loaded every holder of lumens. One subject leaves, and then another joins with every fourth ledger.
fn sweep_amid_joins(bench: &Bench, binary: &Binary, is_kv: bool) -> Result<()> {
    let (ledgers, archive, _) = sample_with_archive(bench)?;
    let ledgers = Ledgers { count: AFTER_CHECKPOINT - 1 + bench.size(40, 14), ..ledgers };
    let mut lake = Growing::up_to(bench.scratch.path(), &ledgers, AFTER_CHECKPOINT)?;
    let broker = bench.broker()?;
    let prefix = broker.new_prefix();
    let [list, log] = ["swept.txt", "sweep.log"].map(|name| bench.scratch.path().join(name));
    let stream = || {
        let stream = broker.stream(binary, &prefix).words(if is_kv { "--sink kv" } else { "" });
        let stream = stream.words("--snapshot --schema-revision 2 --tables balances,offers");
        stream.flag("--source", lake.folder.path()).flag("--archive", &archive).flag("--watch", &list).logging_to(&log)
    };
    let logged_after = |text: &str| {
        let log = fs::read_to_string(&log)?;
        let rest = log.split_once(text).with_context(|| format!("the log lacks {text:?}"))?.1;
        anyhow::Ok(rest.split('"').next().unwrap_or_default().to_owned())
    };
    replace(&list, &format!("native\n{}\n", account("leaver")))?;
    stream()?.words(&format!("-s {AFTER_CHECKPOINT} -e {AFTER_CHECKPOINT}")).run()?;
    let loaded = logged_after("the snapshot is complete as of ledger 63: ")?;

    let stream = stream()?.start()?;
    let folder = if is_kv { "kv-default".to_owned() } else { format!("{prefix}.default") };
    let cursor = broker.state(&prefix).join(folder).join("checkpoint.json");
    lake.grow(QUICK_PACE, &mut Cursor(&cursor), |count| Ok(count < 1))?;
    let mut lines = "native\n".to_owned();
    let mut swept_after = None;
    let delays = lake.grow(QUICK_PACE, &mut Cursor(&cursor), |count| {
        if count % 4 == 0 {
            replace(&list, &lines)?;
            lines += &format!("{}\n", account(&format!("joiner-{count}")));
        }
        if swept_after.is_none() && has_logged(&log, "entries that the watchlist excludes")? {
            swept_after = Some(QUICK_PACE * count);
        }
        Ok(true)
    })?;
    println!(
        "{}, {}, with {loaded}: the sweep {}; {}; peak {} MiB",
        binary.name,
        if is_kv { "the embedded store" } else { "Kafka" },
        swept_after.map_or("did not end amid the joins".to_owned(), |time| format!("ended within {time:?}")),
        describe(&delays),
        stream.peak_mib()?,
    );
    Ok(())
}

/// A new pipeline loads the archive into the broker. Its time includes the start and one ledger.
pub fn first_snapshot(bench: &Bench) -> Result<()> {
    let (ledgers, archive, entries) = sample_with_archive(bench)?;
    let ledgers = Ledgers { first: AFTER_CHECKPOINT, count: 1, ..ledgers };
    let usage = backfill(bench, &bench.current, &ledgers)?
        .words("--snapshot --tables entries")
        .flag("--archive", archive)
        .run()?;
    println!("{entries} entries: {:.0} a second; peak {} MiB", f64::from(entries) / usage.seconds(), usage.peak_mib);
    Ok(())
}

/// A pipeline at the tip is started again with `--snapshot`.
pub fn background_snapshot(bench: &Bench) -> Result<()> {
    let (ledgers, archive, _) = sample_with_archive(bench)?;
    let broker = bench.broker()?;
    let mut lake = Growing::up_to(bench.scratch.path(), &ledgers, AFTER_CHECKPOINT)?;
    let log = bench.scratch.path().join("snapshot.log");
    let prefix = broker.new_prefix();
    let stream = || broker.stream(&bench.current, &prefix).flag("--source", &lake.server.url);
    stream().words(&format!("-s 60 -e {AFTER_CHECKPOINT}")).run()?;

    let stream = stream().words("--snapshot").flag("--archive", archive).logging_to(&log)?.start()?;
    let mut commits = Commits::follow(broker, &prefix)?;
    let delays =
        lake.grow(QUICK_PACE, &mut commits, |count| Ok(count < 2 || !has_logged(&log, "the snapshot is complete")?))?;
    // The first has waited for the start too.
    println!("at the tip during a background load: {}; peak {} MiB", describe(&delays[1..]), stream.stop()?.peak_mib);
    Ok(())
}
