//! Measures CPU time, delay and memory, in turns with the released binary. docs/performance.md explains the figures.
//!
//!     cargo bench --bench pipeline -- [--lake LAKE] [--only SECTION,…] [--rounds N]

mod broker;
mod input;
mod memory;
mod process;
mod proxy;
mod scaling;
mod server;
mod speed;
mod spread;
mod stages;
mod tip;

use std::cell::OnceCell;
use std::path::PathBuf;

use anyhow::Result;
use clap::{Parser, ValueEnum};
use mimalloc::MiMalloc;

use broker::Broker;
use input::Input;
use process::Binary;

#[global_allocator]
static ALLOCATOR: MiMalloc = MiMalloc;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Section {
    /// Where a worker's time goes, by stage and table
    Stages,
    /// Two cores against one, and a slow lake
    Scaling,
    /// The CPU time of wide and narrow streams
    Cpu,
    /// A backfill to a broker that is 20 ms away
    Far,
    /// A lake with 64 ledgers in a file
    Batches,
    /// The CPU time of the exports
    Exports,
    /// Time and memory with ten times the ledgers
    Growth,
    /// The delay from a new file to its commit
    Tip,
    /// A long watchlist against a short one, and the delay that a reload causes
    Watch,
    /// Memory with large files, and with the embedded store at a million accounts
    Memory,
    /// A snapshot of a million entries, at a start and in the background
    Snapshot,
    /// Long: the snapshot at ten million entries
    Snapshot10m,
    /// Long: the embedded store at ten million accounts
    Kv10m,
    /// Long: memory while the broker is frozen
    Frozen,
}

impl Section {
    fn is_long(self) -> bool {
        matches!(self, Self::Snapshot10m | Self::Kv10m | Self::Frozen)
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
    #[arg(long, default_value = "1", value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// The ledgers of the shorter run in `growth`
    #[arg(long, default_value = "128", value_parser = clap::value_parser!(u32).range(1..))]
    growth_ledgers: u32,
    /// Ledgers to publish at the network's pace in `tip`
    #[arg(long, default_value = "10", value_parser = clap::value_parser!(u32).range(1..))]
    tip_ledgers: u32,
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
    /// Starts the broker when it is first needed.
    fn broker(&self) -> Result<&Broker> {
        if let Some(broker) = self.broker.get() {
            return Ok(broker);
        }
        let broker = Broker::start(self.scratch.path().join("broker"), self.options.port)?;
        // A JVM is slow until it has compiled its hot paths, which would count against whatever runs first.
        broker.stream(&self.current, "warm-up").over(&self.input.tiled(320, 1)?).run()?;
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
            Section::Stages => stages::list(self),
            Section::Scaling => scaling::compare(self),
            Section::Cpu => speed::cpu(self),
            Section::Far => speed::far_broker(self),
            Section::Batches => speed::batches(self),
            Section::Exports => speed::exports(self),
            Section::Growth => speed::growth(self),
            Section::Tip => tip::delay(self),
            Section::Watch => speed::long_list(self).and_then(|()| tip::reload(self)),
            Section::Memory => memory::files(self).and_then(|()| memory::store(self, 1_000_000)),
            Section::Snapshot => memory::snapshot(self, &[1_000_000]).and_then(|()| tip::background_load(self)),
            Section::Snapshot10m => memory::snapshot(self, &[1_000_000, 10_000_000]),
            Section::Kv10m => memory::store(self, 10_000_000),
            Section::Frozen => memory::frozen_broker(self),
        }
    }
}

fn main() -> Result<()> {
    let options = Options::parse();
    let scratch = tempfile::tempdir()?;
    let bench = Bench {
        input: Input::new(options.lake.as_deref(), scratch.path().join("lakes"))?,
        current: Binary::current(),
        released: Binary::released(options.released.clone())?,
        broker: OnceCell::new(),
        options,
        scratch,
    };
    println!(
        "{} cores; each figure is the median of {} rounds",
        std::thread::available_parallelism()?,
        bench.options.rounds
    );

    let only = &bench.options.only;
    let is_chosen = |section: &&Section| if only.is_empty() { !section.is_long() } else { only.contains(section) };
    for section in Section::value_variants().iter().filter(is_chosen) {
        println!("\n== {}", section.to_possible_value().unwrap_or_default().get_name());
        bench.run(*section)?;
        bench.broker.get().map_or(Ok(()), Broker::clear)?;
    }
    Ok(())
}
