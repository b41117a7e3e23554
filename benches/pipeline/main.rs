//! Measures speed, delay and memory on any lake in a folder. docs/performance.md explains the figures.
//!
//!     cargo bench --bench pipeline -- [LAKE] [--only SECTION,…]

mod broker;
mod process;
mod scaling;
mod server;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::{Parser, ValueEnum};
use ledgertap::bench::{self, Files};
use ledgertap::lake::{Access, Lake};
use ledgertap::sample::{Chain, LakeWriter};
use nix::time::{ClockId, clock_gettime};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const EXPORTS: &str = "ledgers transactions ledger_transaction operations effects trades assets contract_events \
                       token_transfer ledger_entry_changes";
const ROUNDS: usize = 3;
/// Ledgers whose files are held at one time.
const MOST_IN_MEMORY: u32 = 640;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Section {
    Stages,
    Scaling,
    Exports,
    Kafka,
    Tip,
}

#[derive(Parser)]
struct Options {
    /// A lake in a folder [default: a sample lake of 640 ledgers, each about as busy as the public network's]
    lake: Option<PathBuf>,
    /// The sections to run [default: all]
    #[arg(long, value_delimiter = ',')]
    only: Vec<Section>,
    /// Ledgers to publish at the network's pace, for the delay at the tip
    #[arg(long, default_value = "60")]
    tip_ledgers: usize,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

/// The lake, and what every section needs to know of it.
struct Input {
    root: PathBuf,
    lake: Lake,
    /// All its ledgers, and the first tenth of them.
    long: (u32, u32),
    short: (u32, u32),
    files: Files,
    scratch: PathBuf,
}

fn thread_cpu() -> Duration {
    clock_gettime(ClockId::CLOCK_THREAD_CPUTIME_ID).map_or(Duration::ZERO, Duration::from)
}

fn median<T: PartialOrd>(mut measure: impl FnMut() -> Result<T>) -> Result<T> {
    let rounds = (0..ROUNDS).map(|_| measure()).collect::<Result<Vec<_>>>()?;
    Ok(sorted(rounds).swap_remove(ROUNDS / 2))
}

fn sorted<T: PartialOrd>(rounds: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut rounds = Vec::from_iter(rounds);
    rounds.sort_by(|a, b| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal));
    rounds
}

/// The median of some rounds, which prints with the least and the most of them.
struct Spread {
    median: f64,
    range: (f64, f64),
}

impl Spread {
    fn of<T>(rounds: &[T], figure: impl Fn(&T) -> f64) -> Self {
        let figures = sorted(rounds.iter().map(figure));
        Self { median: figures[figures.len() / 2], range: (figures[0], figures[figures.len() - 1]) }
    }
}

impl std::fmt::Display for Spread {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let (Self { median, range: (least, most) }, digits) = (self, f.precision().unwrap_or(0));
        write!(f, "{median:.digits$} ({least:.digits$} to {most:.digits$})")
    }
}

fn millis(time: Duration) -> f64 {
    time.as_secs_f64() * 1000.0
}

fn count((first, last): (u32, u32)) -> u32 {
    last - first + 1
}

/// An inflate of these files, measured afresh.
fn unit(files: &Files) -> Result<Duration> {
    median(|| files.inflate(thread_cpu))
}

impl Input {
    /// An inflate of a range's files, which need not all fit in memory.
    fn unit_of(&self, (first, last): (u32, u32)) -> Result<Duration> {
        let (mut time, mut ledgers) = (Duration::ZERO, 0);
        while first + ledgers <= last {
            let files = Files::load(&self.lake, first + ledgers, last.min(first + ledgers + MOST_IN_MEMORY - 1))?;
            time += unit(&files)? * files.ledgers;
            ledgers += files.ledgers;
        }
        Ok(time / ledgers)
    }

    /// One ledger's CPU time in inflates.
    fn in_inflates(&self, time: Duration) -> Result<String> {
        let unit = unit(&self.files)?;
        Ok(format!(
            "{:.1} inflates ({:.2} ms a ledger; an inflate is {:.3} ms)",
            time.div_duration_f64(unit),
            millis(time),
            millis(unit)
        ))
    }
}

fn main() -> Result<()> {
    let (options, scratch) = (Options::parse(), tempfile::tempdir()?);
    let root = match options.lake {
        Some(root) => root.canonicalize()?,
        None => {
            let root = scratch.path().join("sample");
            LakeWriter::create(&root)?.append(Chain::new(0).transactions(260).take(640))?;
            root
        }
    };
    let lake = Lake::open(&root.to_string_lossy(), &Access::default())?;
    let long = bench::range(&lake)?;
    let short = (long.0, long.0 + (count(long) / 10).clamp(count(long).min(64), MOST_IN_MEMORY) - 1);
    let input = Input {
        files: Files::load(&lake, short.0, short.1)?,
        root,
        lake,
        long,
        short,
        scratch: scratch.path().to_owned(),
    };
    let cores = std::thread::available_parallelism()?;
    println!("{} ledgers, of which most figures use the first {}; {cores} cores", count(long), count(short));

    for &section in
        Section::value_variants().iter().filter(|section| options.only.is_empty() || options.only.contains(section))
    {
        println!();
        match section {
            Section::Stages => stages(&input)?,
            Section::Scaling => scaling::compare(&input)?,
            Section::Exports => exports(&input)?,
            Section::Kafka => broker::throughput(&input)?,
            Section::Tip => broker::delay(&input, options.tip_ledgers)?,
        }
    }
    Ok(())
}

fn stages(input: &Input) -> Result<()> {
    let unit = unit(&input.files)?;
    println!("{:<28} {:>8} {:>9} {:>8} {:>8}", "for each ledger", "ms", "inflates", "records", "KiB");
    for (name, time, records, bytes) in input.files.stages(thread_cpu)? {
        println!(
            "{name:<28} {:>8.3} {:>9.2} {records:>8.0} {:>8.0}",
            millis(time),
            time.div_duration_f64(unit),
            bytes / 1024.0
        );
    }
    println!("all tables to Avro, in memory: {}", input.in_inflates(median(|| input.files.to_avro(thread_cpu))?)?);
    Ok(())
}

fn exports(input: &Input) -> Result<()> {
    let export = |table: &str| {
        let out = input.scratch.join("files");
        let usage = process::start(
            &format!("export_{table}"),
            &input.root,
            Some(input.short),
            &["-o", &out.to_string_lossy()],
        )?
        .wait()?;
        std::fs::remove_dir_all(out)?;
        anyhow::Ok(usage)
    };
    let all = export("all")?;
    println!(
        "export_all to JSON files: {}, peak {} MiB",
        input.in_inflates(all.cpu / count(input.short))?,
        all.peak_mib
    );
    let ten = EXPORTS.split_whitespace().map(|table| Ok(export(table)?.cpu)).sum::<Result<Duration>>()?;
    println!("the ten exports, one after another: {}", input.in_inflates(ten / count(input.short))?);
    Ok(())
}
