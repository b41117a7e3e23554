//! The delay from a file's appearance in a lake to its `commits` record at a `read_committed` consumer.

use std::time::Duration;

use anyhow::{Result, anyhow};
use ledgertap::bench::tables_of_release;

use crate::Bench;
use crate::broker::{Broker, Commits};
use crate::growing::{Growing, Progress, describe, percentile};
use crate::input::{Input, Ledgers};
use crate::process::Run;

const NETWORK_PACE: Duration = Duration::from_secs(5);
const LOAD_PACE: Duration = Duration::from_millis(600);
const LOAD_TABLES: &str = "transactions,operations,token_transfer,accounts,trustlines,balances";

struct Followed {
    delays: Vec<f64>,
    requests_a_ledger: f64,
    peak_mib: u64,
}

/// `stream` gets `lake` as its source, which grows once its first ledger is committed and `pause` has passed.
fn follow(
    broker: &Broker,
    prefix: &str,
    stream: Run,
    mut lake: Growing,
    first: u32,
    [pause, pace]: [Duration; 2],
) -> Result<Followed> {
    let stream = stream.flag("-s", first.to_string()).start()?;
    let mut commits = Commits::follow(broker, prefix)?;
    commits.wait_for(first)?;
    std::thread::sleep(pause);
    let before = lake.server.requests();
    let delays = lake.grow(pace, &mut commits, |_| Ok(true))?;
    let requests_a_ledger = (lake.server.requests() - before) as f64 / delays.len() as f64;
    Ok(Followed { delays, requests_a_ledger, peak_mib: stream.stop()?.peak_mib })
}

fn compare([current, released]: &[Followed; 2]) {
    let [median, high] = [50, 95].map(|at| percentile(&current.delays, at) / percentile(&released.delays, at));
    println!("{median:.2} of the released delay at the median, and {high:.2} at the 95th percentile");
}

/// The two binaries follow a lake each over HTTP, half a period apart, with the first release's 22 tables.
pub fn today(bench: &Bench) -> Result<()> {
    let ledgers = &bench.input.tiled(bench.size(bench.options.tip_ledgers, 2) + 1, 1)?;
    let broker = bench.broker()?;
    let scratch = bench.scratch.path();
    let pace = NETWORK_PACE / bench.size(1, 10);
    let run = |binary, pause| {
        let lake = Growing::up_to(scratch, ledgers, ledgers.first)?;
        let prefix = broker.new_prefix();
        let stream = broker.stream(binary, &prefix).flag("--source", &lake.server.url);
        follow(broker, &prefix, stream.flag("--tables", tables_of_release((0, 1))), lake, ledgers.first, [pause, pace])
    };
    let [current, released] = bench.both();
    let runs = std::thread::scope(|scope| {
        let other = scope.spawn(|| run(released, pace / 2));
        anyhow::Ok([run(current, Duration::ZERO)?, other.join().map_err(|_| anyhow!("a thread panicked"))??])
    })?;
    for (binary, Followed { delays, requests_a_ledger, peak_mib }) in bench.both().iter().zip(&runs) {
        println!("{}: {}; {requests_a_ledger:.1} requests each; peak {peak_mib} MiB", binary.name, describe(delays));
    }
    compare(&runs);
    Ok(())
}

/// Each binary in turn follows so many ledgers of 6,000 transactions, in a folder.
fn under_load(bench: &Bench, tables: &str, counts: [u32; 2]) -> Result<[Followed; 2]> {
    let input = Input::sample(bench.size(6_000, 20) as usize, 16, bench.scratch.path().join("load"))?;
    let all = input.tiled(bench.size(bench.options.load_ledgers, 8) + 1, 1)?;
    let broker = bench.broker()?;
    let run = |binary, count: u32| {
        let ledgers = Ledgers { count: count + 1, ..all.clone() };
        let lake = Growing::up_to(bench.scratch.path(), &ledgers, all.first)?;
        let prefix = broker.new_prefix();
        let stream = broker.stream(binary, &prefix).flag("--source", lake.folder.path()).flag("--tables", tables);
        let run =
            follow(broker, &prefix, stream.words("--schema-revision 2"), lake, all.first, [Duration::ZERO, LOAD_PACE])?;
        let fifths = run.delays.chunks(run.delays.len().div_ceil(5)).map(|fifth| percentile(fifth, 50) as u32);
        let fifths = Vec::from_iter(fifths);
        println!(
            "{}: {}; median of each fifth {fifths:?}; peak {} MiB",
            binary.name,
            describe(&run.delays),
            run.peak_mib
        );
        broker.clear().map(|()| run)
    };
    Ok([run(&bench.current, counts[0])?, run(&bench.released, counts[1])?])
}

pub fn load(bench: &Bench) -> Result<()> {
    let count = bench.size(bench.options.load_ledgers, 8).div_ceil(4);
    under_load(bench, LOAD_TABLES, [count; 2]).map(|runs| compare(&runs))
}

pub fn wide_load(bench: &Bench) -> Result<()> {
    let count = bench.size(bench.options.load_ledgers, 8);
    under_load(bench, &tables_of_release((0, 2)), [count, count.div_ceil(4)]).map(drop)
}
