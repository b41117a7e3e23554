//! The delay from a file's appearance on a web server to its `commits` record at a `read_committed` consumer.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};
use tempfile::TempDir;

use crate::Bench;
use crate::broker::{Commits, offsets_used};
use crate::input::Ledgers;
use crate::memory::sample_with_archive;
use crate::server::Server;
use crate::spread::{Spread, millis};

const NETWORK_PACE: Duration = Duration::from_secs(5);
/// For things that last only seconds, which the network's pace would mostly miss.
const QUICK_PACE: Duration = Duration::from_millis(500);

/// A lake on a web server, which gains another lake's files one by one.
struct Growing {
    from: Ledgers,
    folder: TempDir,
    server: Server,
    newest: u32,
}

impl Growing {
    fn up_to(scratch: &Path, from: &Ledgers, newest: u32) -> Result<Self> {
        let folder = tempfile::tempdir_in(scratch)?;
        let server = Server::start(folder.path(), Duration::ZERO)?;
        let lake = Self { from: from.clone(), folder, server, newest };
        lake.publish(".config.json")?;
        (from.first..=newest).try_for_each(|ledger| lake.publish(&Ledgers::key(ledger)))?;
        Ok(lake)
    }

    fn publish(&self, key: &str) -> Result<()> {
        let path = self.folder.path().join(key);
        fs::create_dir_all(path.parent().unwrap_or(&path))?;
        Ok(fs::hard_link(self.from.root.join(key), path)?)
    }

    /// Publishes the next file at about `due`, and returns the milliseconds until its commit.
    fn step(&mut self, due: Instant, commits: &mut Commits) -> Result<f64> {
        ensure!(self.newest < self.from.last(), "the lake ran out of ledgers");
        // Without the jitter, files would keep one phase to the stream's polling.
        let jitter = Duration::from_millis(fastrand::u64(..250));
        std::thread::sleep(due.saturating_duration_since(Instant::now()) + jitter);
        self.newest += 1;
        self.publish(&Ledgers::key(self.newest))?;
        let published = Instant::now();
        commits.wait_for(self.newest)?;
        Ok(millis(published.elapsed()))
    }

    fn steps(&mut self, count: u32, start: Instant, pace: Duration, commits: &mut Commits) -> Result<Vec<f64>> {
        (1..=count).map(|number| self.step(start + pace * number, commits)).collect()
    }
}

fn describe(delays: &[f64]) -> String {
    let spread = Spread::of(delays, |delay| *delay);
    let [median, high, most] = [50, 99, 100].map(|percent| spread.percentile(percent));
    format!("median {median:.0} ms, p99 {high:.0} ms, most {most:.0} ms over {} files", delays.len())
}

/// The two binaries follow a lake each, half a period apart.
pub fn delay(bench: &Bench) -> Result<()> {
    let count = bench.options.tip_ledgers;
    let ledgers = &bench.input.tiled(count + 1, 1)?;
    let broker = bench.broker()?;
    let scratch = bench.scratch.path();
    let start = Instant::now() + NETWORK_PACE;
    let follow = |binary: &crate::Binary, start| {
        let mut lake = Growing::up_to(scratch, ledgers, ledgers.first)?;
        let prefix = broker.new_prefix();
        let stream = broker.stream(binary, &prefix).flag("--source", &lake.server.url);
        let stream = stream.flag("-s", ledgers.first.to_string()).start()?;
        let mut commits = Commits::follow(broker, &prefix)?;
        commits.wait_for(ledgers.first)?;
        std::thread::sleep(Instant::saturating_duration_since(&start, Instant::now()));
        let before = lake.server.requests();
        let delays = lake.steps(count, start, NETWORK_PACE, &mut commits)?;
        let requests = (lake.server.requests() - before) as f64 / f64::from(count);
        let peak = stream.stop()?.peak_mib;
        println!("{}: {}; {requests:.1} requests each; peak {peak} MiB", binary.name, describe(&delays));
        Ok(())
    };
    let [current, released] = bench.both();
    std::thread::scope(|scope| {
        let other = scope.spawn(|| follow(released, start + NETWORK_PACE / 2));
        follow(current, start).and(other.join().map_err(|_| anyhow!("a thread panicked"))?)
    })
}

/// All tables, with a list of 50,000 of which first a few subjects are replaced, and then all the idle ones.
pub fn reload(bench: &Bench) -> Result<()> {
    const STEPS: u32 = 10;
    let ledgers = &bench.input.tiled(320, 1)?;
    let broker = bench.broker()?;
    let mut lake = Growing::up_to(bench.scratch.path(), ledgers, ledgers.first)?;
    let list = bench.scratch.path().join("watchlist.txt");
    let replace = |first: u32| anyhow::Ok(fs::rename(bench.input.watchlist(20, first..first + 49_980)?, &list)?);
    replace(0)?;
    let prefix = broker.new_prefix();
    let stream = broker.stream(&bench.current, &prefix).flag("--source", &lake.server.url).flag("--watch", &list);
    let stream = stream.flag("-s", ledgers.first.to_string()).start()?;
    let mut commits = Commits::follow(broker, &prefix)?;
    commits.wait_for(ledgers.first)?;
    println!("without a reload: {}", describe(&lake.steps(STEPS, Instant::now(), QUICK_PACE, &mut commits)?));
    for (first, what) in [(100, "100 subjects"), (100_000, "49,980 subjects")] {
        let spans = || offsets_used(broker, &format!("{prefix}.watchlist"));
        let before = spans()?;
        replace(first)?;
        let delays = lake.steps(STEPS + 2, Instant::now(), QUICK_PACE, &mut commits)?;
        let written = spans()? - before;
        ensure!(written > 0, "the stream did not take the new list");
        println!("while {what} are replaced: {}; {written} offsets in watchlist", describe(&delays));
    }
    println!("peak {} MiB", stream.stop()?.peak_mib);
    Ok(())
}

/// A pipeline at the tip is started again with `--snapshot`.
pub fn background_load(bench: &Bench) -> Result<()> {
    let (ledgers, archive) = sample_with_archive(bench, 1_000_000)?;
    let broker = bench.broker()?;
    let mut lake = Growing::up_to(bench.scratch.path(), &ledgers, 64)?;
    let prefix = broker.new_prefix();
    let stream = broker.stream(&bench.current, &prefix).words("--schema-revision latest");
    stream.flag("--source", &ledgers.root).words("-s 60 -e 64").run()?;

    let stream = broker.stream(&bench.current, &prefix).flag("--source", &lake.server.url);
    let stream = stream.words("--snapshot").flag("--archive", archive).start()?;
    let started = Instant::now();
    let mut commits = Commits::follow(broker, &prefix)?;
    // This one waits for the start too.
    lake.step(started, &mut commits)?;
    let mut delays = Vec::new();
    while !commits.is_loaded {
        delays.push(lake.step(Instant::now() + QUICK_PACE, &mut commits)?);
    }
    let seconds = started.elapsed().as_secs_f64();
    let peak = stream.stop()?.peak_mib;
    println!("at the tip during a background load of {seconds:.0} s: {}; peak {peak} MiB", describe(&delays));
    Ok(())
}
