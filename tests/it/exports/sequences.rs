//! Seeded sequences of exports into one output, with any ranges and batch sizes, signals, kills and holes in the lake.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::ops::RangeInclusive;

use bytes::Bytes;
use fastrand::Rng;
use nix::sys::signal::Signal;
use parquet::file::reader::SerializedFileReader;
use parquet::record::Field;
use parquet::record::reader::RowIter;

use crate::support::http::with_endpoints;
use crate::support::lake::{TestLake, files_under};
use crate::support::process::Ledgertap;
use crate::support::{e2e, json_lines};

const LAST: u32 = 25;
const RUNS: usize = 14;
/// JSON alone, with its twins in the same place, and exact Parquet. `OUT` stands for the output.
const COMMANDS: [&str; 3] = ["export_all", "export_all --write-parquet --parquet-output OUT", "export_parquet"];
const TABLES: &str = "--tables operations,accounts";

enum Place {
    Folder,
    Bucket { endpoint: String, runtime: tokio::runtime::Runtime },
}

/// The files of a table and kind, each with its ledgers.
type Listing = BTreeMap<String, Vec<RangeInclusive<u32>>>;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Ending {
    Whole,
    Signal { after_ledgers: u32 },
    Kill { point: &'static str, pass: u32 },
    Hole(u32),
}

#[derive(Debug)]
struct Run {
    range: RangeInclusive<u32>,
    /// Without one, it is stopped when it has reached the lake's tip.
    has_end: bool,
    batch_size: u32,
    /// Runs with the same first ledger share it.
    has_cursor: bool,
    ending: Ending,
}

impl Run {
    /// Most ranges begin and end where files do, since the others are only refused.
    fn random(random: &mut Rng, listing: &Listing, earlier: &[Self]) -> Self {
        let files = Vec::from_iter(listing.values().flatten());
        let pick = |random: &mut Rng, from: u32, cuts: &dyn Fn(u32, &RangeInclusive<u32>) -> bool| {
            let is_careless = random.u8(..10) == 0;
            let fitting = (from..=LAST).filter(|&at| is_careless || !files.iter().any(|file| cuts(at, file)));
            random.choice(Vec::from_iter(fitting)).unwrap()
        };
        let cuts_start = |at: u32, file: &RangeInclusive<u32>| file.contains(&at) && at != *file.start();
        let resumed = earlier.iter().rfind(|run| run.has_cursor).filter(|_| random.u8(..4) == 0);
        let fresh = pick(random, 2, &cuts_start).min(pick(random, 2, &cuts_start));
        let first = resumed.map_or(fresh, |run| *run.range.start());
        let has_end = random.u8(..8) > 0;
        let last =
            if has_end { pick(random, first, &|at, file| file.contains(&at) && at != *file.end()) } else { LAST };
        let points = ["mid-batch", "before-commit", "after-commit", "before-swap", "after-rename"];
        let ending = match random.u8(..10) {
            0 | 1 => Ending::Signal { after_ledgers: random.u32(1..=last + 1 - first) },
            2 | 3 => Ending::Kill { point: random.choice(points).unwrap(), pass: random.u32(1..3) },
            4..=6 => Ending::Kill { point: "mid-swap", pass: random.u32(1..8) },
            7 if has_end && first < last => Ending::Hole(random.u32(first + 1..=last)),
            _ => Ending::Whole,
        };
        let has_cursor = resumed.is_some() || !has_end || random.u8(..4) == 0;
        Self { range: first..=last, has_end, batch_size: random.u32(1..9), has_cursor, ending }
    }
}

struct Trial<'a> {
    lake: &'a TestLake,
    place: &'a Place,
    name: String,
    command: &'static str,
    /// The ledger of each of a table's rows.
    expected: &'a BTreeMap<&'static str, Vec<u32>>,
}

impl Trial<'_> {
    fn fetch(&self, path_and_query: &str) -> Bytes {
        let Place::Bucket { endpoint, runtime } = self.place else { panic!("a folder has no URL") };
        let fetched = runtime.block_on(async {
            let client = reqwest::Client::builder().no_proxy().build()?;
            client.get(format!("{endpoint}/open{path_and_query}")).send().await?.error_for_status()?.bytes().await
        });
        fetched.unwrap()
    }

    /// Of every file, hidden ones too.
    fn paths(&self) -> Vec<String> {
        let root = self.lake.path(&self.name);
        match self.place {
            Place::Folder if !root.exists() => Vec::new(),
            Place::Folder => files_under(&root).iter().map(|path| path.display().to_string()).collect(),
            Place::Bucket { .. } => {
                let page =
                    String::from_utf8(self.fetch(&format!("?list-type=2&prefix={}/", self.name)).into()).unwrap();
                let start = format!("<Key>{}/", self.name);
                page.split(&start).skip(1).map(|rest| rest.split_once('<').unwrap().0.to_owned()).collect()
            }
        }
    }

    /// What readers see. Each file must have exactly the rows of the ledgers in its name.
    fn listing(&self) -> Listing {
        let mut listing = Listing::new();
        for path in self.paths().iter().filter(|path| !path.starts_with('.')) {
            let name = path.rsplit('/').next().unwrap();
            let [first, last, series] = name.splitn(3, '-').collect::<Vec<_>>()[..] else { panic!("{path} is litter") };
            let ledgers = first.parse::<u32>().unwrap()..=last.parse().unwrap();
            let bytes = match self.place {
                Place::Folder => fs::read(self.lake.path(&self.name).join(path)).unwrap().into(),
                Place::Bucket { .. } => self.fetch(&format!("/{}/{path}", self.name)),
            };
            let expected = self.expected[series.split('.').next().unwrap()].iter().filter(|at| ledgers.contains(at));
            assert_eq!(ledgers_of_rows(name, bytes), Vec::from_iter(expected.copied()), "{path}");
            listing.entry(series.to_owned()).or_default().push(ledgers);
        }
        listing.values_mut().for_each(|files| files.sort_by_key(|file| (*file.start(), *file.end())));
        listing
    }

    fn command(&self, run: &Run) -> Ledgertap {
        let (first, end) = (run.range.start(), if run.has_end { *run.range.end() } else { 0 });
        let cursor = if run.has_cursor { format!("--state-dir {}-state-{first}", self.name) } else { String::new() };
        let words = format!("{} {TABLES} -o OUT -s {first} -e {end} -b {} {cursor}", self.command, run.batch_size);
        let command = |output: &str| {
            let command = self.lake.command(&words.replace("OUT", output)).words("--log-level debug --threads 1");
            command.env("TMPDIR", self.lake.path(""))
        };
        match self.place {
            Place::Folder => command(&self.name),
            Place::Bucket { endpoint, .. } => {
                with_endpoints(command(&format!("s3://open/{}", self.name)), endpoint, endpoint)
                    .env("AWS_ACCESS_KEY_ID", e2e("E2E_S3_KEY"))
                    .env("AWS_SECRET_ACCESS_KEY", e2e("E2E_S3_SECRET"))
            }
        }
    }

    fn next_of(&self, run: &Run) -> u32 {
        let first = *run.range.start();
        let path = self.lake.path(format!("{}-state-{first}", self.name));
        let cursor = fs::read(path.join(self.command.split(' ').next().unwrap()).join("checkpoint.json")).ok();
        let cursor =
            cursor.filter(|_| run.has_cursor).map(|json| serde_json::from_slice::<serde_json::Value>(&json).unwrap());
        cursor.and_then(|cursor| cursor["ledger"]["sequence"].as_u64()).map_or(first, |last| last as u32 + 1)
    }

    /// Returns its status, or `None` if it was killed.
    fn play(&self, run: &Run) -> Option<i32> {
        let taken = if let Ending::Hole(ledger) = run.ending { Some((ledger, self.lake.take(ledger))) } else { None };
        let mut export = match run.ending {
            Ending::Signal { after_ledgers } => self.command(run).pausing_at(&format!("mid-batch:{after_ledgers}")),
            Ending::Kill { point, pass } => self.command(run).pausing_at(&format!("{point}:{pass}")),
            Ending::Whole | Ending::Hole(_) => self.command(run),
        }
        .start();
        let at_tip = [format!("committed ledger={LAST}\n"), format!("at ledger {}, without end", LAST + 1)];
        let is_idle = |log: &str| !run.has_end && at_tip.iter().any(|line| log.contains(line));
        if export.lives_until(|log| log.contains("paused at") || is_idle(log)) {
            if matches!(run.ending, Ending::Kill { .. }) {
                return None;
            }
            export.signal(Signal::SIGTERM);
            if export.log().contains("paused at") {
                export.wait_for_log("stopping");
                export.say("");
            }
        }
        let status = export.wait().status;
        taken.iter().for_each(|(ledger, bytes)| self.lake.put(*ledger, bytes));
        status
    }

    /// Returns how many runs left a ledger twice for the next to mend.
    fn play_sequence(&self, seed: u64) -> usize {
        let mut random = Rng::with_seed(seed);
        let mut runs = Vec::new();
        let mut before = Listing::new();
        let mut mended = 0;
        let mut was_killed = false;
        for index in 0..=RUNS {
            let last = Run { range: 2..=LAST, has_end: true, batch_size: 5, has_cursor: false, ending: Ending::Whole };
            let run = if index < RUNS { Run::random(&mut random, &before, &runs) } else { last };
            eprintln!("{}, seed {seed}: {run:?}", self.command);
            let status = self.play(&run);
            let after = self.listing();
            eprintln!("  {status:?} {after:?}");
            judge(&run, self.next_of(&run), status, &before, &after);
            let follows_kill = std::mem::replace(&mut was_killed, status.is_none());
            assert!(status != Some(4) || follows_kill || run.has_cursor || after == before, "it was refused too late");
            mended += usize::from(has_doubles(&after));
            runs.push(run);
            before = after;
        }
        let is_litter =
            |path: &String| path.ends_with(".swap") || path.ends_with(".run.partial") || path.ends_with(".lock");
        assert_eq!(self.paths().into_iter().find(is_litter), None);
        mended
    }
}

fn has_doubles(listing: &Listing) -> bool {
    listing.values().any(|files| files.windows(2).any(|pair| pair[1].start() <= pair[0].end()))
}

/// `next` is where its cursor stands, or else its start.
fn judge(run: &Run, next: u32, status: Option<i32>, before: &Listing, after: &Listing) {
    let held = |listing: &Listing, series: &str| {
        BTreeSet::from_iter(listing.get(series).into_iter().flatten().cloned().flatten())
    };
    assert!(before.keys().all(|series| held(before, series).is_subset(&held(after, series))), "ledgers are gone");
    let Some(status) = status else { return };
    assert!(!has_doubles(after), "ledgers stand twice");
    let last = *run.range.end();
    match status {
        0 if run.has_end || run.ending == Ending::Whole => {
            assert!(
                after.len() >= 2
                    && after.keys().all(|series| run.range.clone().all(|at| held(after, series).contains(&at)))
            );
        }
        0 => {}
        1 => assert!(run.has_end && matches!(run.ending, Ending::Signal { .. } | Ending::Hole(_))),
        4 => {
            let is_cut = |file: &RangeInclusive<u32>| {
                (*file.start() < next && next <= *file.end()) || (*file.start() <= last && last < *file.end())
            };
            assert!(after.values().flatten().any(is_cut), "it was refused for nothing");
        }
        other => panic!("status {other}"),
    }
}

fn ledgers_of_rows(name: &str, bytes: Bytes) -> Vec<u32> {
    if name.ends_with(".txt") {
        let rows = json_lines(str::from_utf8(&bytes).unwrap());
        return rows.iter().map(|row| row["ledger_sequence"].as_u64().unwrap() as u32).collect();
    }
    let ledger = |row: parquet::record::Row| match row.get_column_iter().find(|(name, _)| *name == "ledger_sequence") {
        Some((_, Field::Long(ledger))) => *ledger as u32,
        other => panic!("{other:?}"),
    };
    RowIter::from_file_into(Box::new(SerializedFileReader::new(bytes).unwrap()))
        .map(|row| ledger(row.unwrap()))
        .collect()
}

fn play_seeds(place: &Place, seeds: std::ops::Range<u64>) {
    let lake = TestLake::up_to(LAST);
    let rows = |table| {
        let text = lake.command(&format!("export_all --tables {table} -e {LAST} -o -")).ok().stdout;
        (table, ledgers_of_rows(".txt", text.into()))
    };
    let expected = BTreeMap::from(["operations", "accounts"].map(rows));
    let play = |seed: u64| {
        let name = format!("out-{seed}-{}", fastrand::u32(..));
        Trial { lake: &lake, place, name, command: COMMANDS[seed as usize % 3], expected: &expected }
            .play_sequence(seed)
    };
    assert!(seeds.map(play).sum::<usize>() > 0, "no kill fell into a replacement");
}

fn bucket() -> Place {
    Place::Bucket { endpoint: e2e("E2E_S3_ENDPOINT"), runtime: tokio::runtime::Runtime::new().unwrap() }
}

#[test]
fn in_a_folder_no_ledger_is_lost_or_doubled() {
    play_seeds(&Place::Folder, 0..6);
}

#[test]
#[ignore = "needs an S3 server: run scripts/e2e"]
fn in_a_real_bucket_no_ledger_is_lost_or_doubled() {
    play_seeds(&bucket(), 6..9);
}

#[test]
#[ignore = "takes minutes, and needs an S3 server"]
fn opt_in_many_more_sequences_lose_and_double_nothing() {
    play_seeds(&Place::Folder, 100..160);
    play_seeds(&bucket(), 200..230);
}
