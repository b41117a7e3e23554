//! Where a worker's time goes, measured inside this process.

use std::time::Duration;

use anyhow::Result;
use ledgertap::bench::Files;
use nix::time::{ClockId, clock_gettime};

use crate::Bench;
use crate::spread::{Spread, millis};

fn thread_cpu() -> Duration {
    clock_gettime(ClockId::CLOCK_THREAD_CPUTIME_ID).map_or(Duration::ZERO, Duration::from)
}

pub fn list(bench: &Bench) -> Result<()> {
    let ledgers = bench.ledgers(320)?;
    let files = Files::load(&ledgers.open()?, ledgers.first, ledgers.last())?;
    println!("{:<28} {:>8} {:>8} {:>8}", "for each ledger", "ms", "records", "KiB");
    for (name, time, records, bytes) in files.stages(thread_cpu)? {
        println!("{name:<28} {:>8.3} {records:>8.0} {:>8.0}", millis(time), bytes / 1024.0);
    }
    let [times] = bench.in_turns([()], |()| files.to_avro(thread_cpu))?;
    println!("all tables to Avro, in memory: {:.2} ms a ledger", Spread::of(times, millis));
    Ok(())
}
