//! The pipeline into a sink that discards: on one core, on two, and from a slow lake.

use std::time::{Duration, Instant};

use anyhow::Result;
use ledgertap::bench;
use ledgertap::lake::{Access, Lake};
use nix::sched::{CpuSet, sched_getaffinity, sched_setaffinity};
use nix::time::{ClockId, clock_gettime};
use nix::unistd::Pid;

use crate::Bench;
use crate::input::Ledgers;
use crate::server::Server;
use crate::spread::Spread;

/// The runs that are compared take turns, and often, since a shared machine's speed drifts.
const TURNS_A_ROUND: usize = 3;

struct Run {
    /// Ledgers a second.
    rate: f64,
    /// CPU time over wall time. Unlike the rate, it does not follow the machine's speed.
    busy_cores: f64,
}

impl Run {
    fn measure(input: &Ledgers, lake: &Lake, cores: &[usize]) -> Result<Self> {
        let mut set = CpuSet::new();
        cores.iter().try_for_each(|&core| set.set(core))?;
        confine(&set)?;
        let cpu = || clock_gettime(ClockId::CLOCK_PROCESS_CPUTIME_ID).map(Duration::from);
        let started = Instant::now();
        let before = cpu()?;
        let rate = bench::discard(lake, (input.first, input.last()), cores.len())?;
        Ok(Self { rate, busy_cores: (cpu()? - before).div_duration_f64(started.elapsed()) })
    }
}

pub fn compare(bench: &Bench) -> Result<()> {
    let input = &bench.input.tiled(320, 1)?;
    let near = input.open()?;
    let allowed = sched_getaffinity(Pid::this())?;
    let cores: Vec<_> = (0..CpuSet::count()).filter(|&core| allowed.is_set(core).unwrap_or(false)).take(2).collect();
    let server = Server::start(&input.root, Duration::from_millis(50))?;
    let far = Lake::open(&server.url, &Access::default())?;
    let round = |number: usize| {
        // The lone core takes turns too: a host may slow one down more than the other.
        let one = Run::measure(input, &near, &[cores[number % cores.len()]])?;
        Ok((one, Run::measure(input, &near, &cores)?, Run::measure(input, &far, &cores)?))
    };
    let rounds = (0..TURNS_A_ROUND * bench.options.rounds as usize).map(round).collect::<Result<Vec<_>>>()?;
    confine(&allowed)?;
    match cores.len() {
        1 => println!("two cores against one: not measured, since there is one core"),
        _ => println!(
            "two cores against one: {:.2} times; {} against {} ledgers a second; {:.2} cores busy",
            Spread::of(&rounds, |(one, two, _)| two.rate / one.rate),
            Spread::of(&rounds, |(_, two, _)| two.rate),
            Spread::of(&rounds, |(one, ..)| one.rate),
            Spread::of(&rounds, |(_, two, _)| two.busy_cores),
        ),
    }
    println!(
        "a lake that adds 50 ms to every request: {}% of the local rate; {} ledgers a second",
        Spread::of(&rounds, |(_, two, far)| far.rate / two.rate * 100.0),
        Spread::of(&rounds, |(.., far)| far.rate),
    );
    Ok(())
}

/// Confines every thread of this process, those that only fetch too.
fn confine(cores: &CpuSet) -> Result<()> {
    for thread in std::fs::read_dir("/proc/self/task")? {
        // A thread may have ended since it was listed.
        let _ = sched_setaffinity(Pid::from_raw(thread?.file_name().to_string_lossy().parse()?), cores);
    }
    Ok(())
}
