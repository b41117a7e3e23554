//! Measures CPU time, bytes, delay and memory, in turns with the last release. docs/performance.md explains the figures.
//!
//!     cargo bench --bench pipeline -- [--lake LAKE] [--only SECTION,…] [--rounds N]
//!     cargo test --bench pipeline -- --smoke

mod broker;
mod build;
mod growing;
mod input;
mod jobs;
mod memory;
mod process;
mod proxy;
mod server;
mod speed;
mod spread;
mod stages;
mod store;
mod tip;

use std::cell::OnceCell;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, ensure};
use clap::{Parser, ValueEnum};
use mimalloc::MiMalloc;

use broker::Broker;
use input::{Input, Ledgers};
use process::Binary;

#[global_allocator]
static ALLOCATOR: MiMalloc = MiMalloc;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Section {
    /// The CPU time of wide and narrow streams
    Cpu,
    /// The bytes that a stream leaves on the broker
    Bytes,
    /// What balance_changes and swaps cost
    Books,
    /// What decoding a hundred contracts costs
    Decode,
    /// The delay at the tip of a lake over HTTP
    Tip,
    /// The delay of six tables at 6,000 transactions every 600 ms
    Load,
    /// Whether the delay of 26 tables grows at that load
    WideLoad,
    /// The CPU time and memory of a replay, and the delay at the tip meanwhile
    Replay,
    /// Memory and delay while a sweep meets a join every 2 s
    Sweep,
    /// A snapshot of two million entries, at a start and in the background
    Snapshot,
    /// The CPU time of the exports
    Exports,
    /// Where a worker's time goes, by stage and table
    Stages,
    /// A backfill to a broker that is 20 ms away
    Far,
    /// Memory with ten times the ledgers, and with large files
    Memory,
    /// Long: memory while the broker is frozen
    Frozen,
    /// Long: the embedded store's rate and memory as it grows
    Store,
    /// Long: the CPU time of a first release build
    Build,
}

impl Section {
    fn is_long(self) -> bool {
        matches!(self, Self::Frozen | Self::Store | Self::Build)
    }
}

#[derive(Parser)]
struct Options {
    /// A lake in a folder, whose first 64 ledgers at most are repeated as the input [default: sample ledgers, each
    /// about as busy as the public network's]
    #[arg(long)]
    lake: Option<PathBuf>,
    /// The sections to run [default: all but the long ones]
    #[arg(long, value_delimiter = ',')]
    only: Vec<Section>,
    /// How often to repeat each comparison of CPU time or rate
    #[arg(long, default_value = "1", value_parser = positive())]
    rounds: u32,
    /// The ledgers to publish in `tip`, 5 s apart
    #[arg(long, default_value = "24", value_parser = positive())]
    tip_ledgers: u32,
    /// The ledgers to publish in `wide-load`. `load`, and the release in both, get a quarter of them
    #[arg(long, default_value = "200", value_parser = positive())]
    load_ledgers: u32,
    /// The new accounts of `store`, in millions
    #[arg(long, default_value = "10", value_parser = positive())]
    millions: u32,
    /// How many of those millions the release gets. It takes half an hour for ten
    #[arg(long, default_value = "1", value_parser = positive())]
    released_millions: u32,
    /// Only show that the sections work, the long ones too: tiny sizes, and a debug build of the release
    #[arg(long)]
    smoke: bool,
    /// The binary to compare with [default: the one that scripts/released builds]
    #[arg(long)]
    released: Option<PathBuf>,
    /// The first of ten ports for the broker
    #[arg(long, default_value = "24000")]
    port: u16,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

fn positive() -> clap::builder::RangedI64ValueParser<u32> {
    clap::value_parser!(u32).range(1..)
}

/// What every section works with.
struct Bench {
    options: Options,
    input: Input,
    current: Binary,
    released: Binary,
    broker: OnceCell<Broker>,
    /// Last, so that it outlives the broker whose data it holds.
    scratch: tempfile::TempDir,
}

impl Bench {
    /// `full`, or in a smoke test `tiny`.
    fn size(&self, full: u32, tiny: u32) -> u32 {
        if self.options.smoke { tiny } else { full }
    }

    /// The input, repeated to so many ledgers.
    fn ledgers(&self, count: u32) -> Result<Ledgers> {
        self.input.tiled(self.size(count, count / 40), 1)
    }

    /// A list of 50,000 accounts, of which 20 are active.
    fn long_list(&self) -> Result<PathBuf> {
        self.input.watchlist(20, self.size(49_980, 80))
    }

    /// Starts the broker when it is first needed.
    fn broker(&self) -> Result<&Broker> {
        if let Some(broker) = self.broker.get() {
            return Ok(broker);
        }
        let broker = Broker::start(self.scratch.path().join("broker"), self.options.port)?;
        // A JVM is slow until it has compiled its hot paths, which would count against whatever runs first.
        for binary in self.both() {
            broker.stream(binary, &broker.new_prefix()).over(&self.ledgers(320)?).run()?;
        }
        broker.clear()?;
        Ok(self.broker.get_or_init(|| broker))
    }

    fn both(&self) -> [&Binary; 2] {
        [&self.current, &self.released]
    }

    /// Measures each of `cases` once a round, in turns, and in the opposite order every other round.
    fn in_turns<C, T, const N: usize>(&self, cases: [C; N], measure: impl Fn(&C) -> Result<T>) -> Result<[Vec<T>; N]> {
        let mut results = [const { Vec::new() }; N];
        for round in 0..self.options.rounds {
            for turn in 0..N {
                let case = if round % 2 == 0 { turn } else { N - 1 - turn };
                results[case].push(measure(&cases[case])?);
            }
            self.broker.get().map_or(Ok(()), Broker::clear)?;
        }
        Ok(results)
    }

    fn run(&self, section: Section) -> Result<()> {
        match section {
            Section::Cpu => speed::cpu(self),
            Section::Bytes => speed::bytes(self),
            Section::Books => speed::books(self),
            Section::Decode => speed::decode(self),
            Section::Tip => tip::today(self),
            Section::Load => tip::load(self),
            Section::WideLoad => tip::wide_load(self),
            Section::Replay => jobs::replay_cpu(self).and_then(|()| jobs::replay_at_the_tip(self)),
            Section::Sweep => jobs::sweep(self),
            Section::Snapshot => jobs::first_snapshot(self).and_then(|()| jobs::background_snapshot(self)),
            Section::Exports => speed::exports(self),
            Section::Stages => stages::list(self),
            Section::Far => speed::far_broker(self),
            Section::Memory => memory::growth(self).and_then(|()| memory::files(self)),
            Section::Frozen => memory::frozen_broker(self),
            Section::Store => store::growth(self),
            Section::Build => build::compare(self),
        }
    }
}

fn main() -> Result<()> {
    let options = Options::parse();
    ensure!(
        options.smoke || !cfg!(debug_assertions),
        "a debug build gives no figures: run cargo bench, or give --smoke"
    );
    let scratch = tempfile::tempdir()?;
    let folder = scratch.path().join("lakes");
    let (transactions, ledgers) = if options.smoke { (8, 16) } else { (260, 64) };
    let bench = Bench {
        input: match &options.lake {
            Some(lake) => Input::new(lake, folder)?,
            None => Input::sample(transactions, ledgers, folder)?,
        },
        current: Binary::current(),
        released: Binary::released(options.released.clone(), options.smoke)?,
        broker: OnceCell::new(),
        options,
        scratch,
    };
    let Options { only, rounds, smoke, .. } = &bench.options;
    println!("{} cores; each figure is the median of {rounds} rounds", std::thread::available_parallelism()?);
    if *smoke {
        println!("This is a smoke test. Its sizes are not the ones that it names, and its figures mean nothing.");
    }

    let usual = Section::value_variants().iter().filter(|section| *smoke || !section.is_long());
    let sections = if only.is_empty() { Vec::from_iter(usual.copied()) } else { only.clone() };
    let mut failures = 0;
    for section in sections {
        println!("\n== {}", section.to_possible_value().unwrap_or_default().get_name());
        let started = Instant::now();
        if let Err(error) = bench.run(section) {
            println!("FAILED: {error:#}");
            failures += 1;
        }
        bench.broker.get().map_or(Ok(()), Broker::clear)?;
        println!("({} s)", started.elapsed().as_secs());
    }
    ensure!(failures == 0, "{failures} sections failed");
    Ok(())
}
