//! The engine between in-memory sources that fork, stall and have holes, and a sink that fails on cue.
//!
//! A seed gives a schedule of restarts, kills, rivals, standbys, rewinds, snapshots, and changes of tables, revisions
//! and watchlists. A watchlist may change at any stage of a job. Whatever happened, a last undisturbed run must leave
//! exactly what the surviving chain gives under each ledger's terms.
//!
//! Threads interleave freely, so a seed does not always run alike. Repeat a failing one with `SIMULATION_SEEDS=N..M`.

mod books;
mod cluster;
mod flaky;
mod markers;
mod oracle;
mod source;
mod state;
mod stories;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use fastrand::Rng;
use parking_lot::Mutex;

use super::setup::Tempo;
use super::{Engine, OnFork, Range, Reader, Request, StartLedger, TableChoice};
use crate::error::{Cause, exit_status};
use crate::ledger::{Network, on_deep_stack};
use crate::ops::rewind::Rewind;
use crate::sample::{self, PASSPHRASE};
use crate::schema::{Kind, Revision};
use crate::shutdown::Shutdown;
use crate::sink::kv::KvSink;
use crate::sink::{Interest, Sink, Stored};
use crate::source::{Source, failover_of};
use crate::state::{Checkpoint, Format, IfDamaged, Local};
use crate::tables::TableId;
use crate::watch::{Subject, Watchlist};
use cluster::Cluster;
use flaky::Flaky;
use source::{Mirror, World};

const START: u32 = 6;
const LAST: u32 = 20;
const TABLES: [TableId; 8] = [
    TableId::LEDGERS,
    TableId::OPERATIONS,
    TableId::TRADES,
    TableId::ACCOUNTS,
    TableId::TRUSTLINES,
    TableId::OFFERS,
    TableId::CLAIMABLE_BALANCES,
    TableId::BALANCES,
];
/// Two or three of the chain's ledgers.
const LOOKBACK: Duration = Duration::from_secs(12);
const KILLED: &str = "killed on cue";

/// What the operator asks for at present. Every instance is started with it.
#[derive(Clone)]
struct Settings {
    tables: Vec<TableId>,
    revision: Revision,
    list: Option<Arc<Watchlist>>,
    snapshot: bool,
    /// Whether nothing was ever taken from the tables or from the list.
    is_growing: bool,
}

enum Backend {
    Cluster(Cluster),
    Store(Local, #[expect(dead_code, reason = "it holds the folder")] tempfile::TempDir),
}

struct Simulation {
    rng: Mutex<Rng>,
    world: Arc<World>,
    backend: Backend,
    settings: Mutex<Settings>,
    /// The list that a running instance has yet to take.
    new_list: Mutex<Option<Arc<Watchlist>>>,
    /// The settings that were asked for when each ledger was last committed.
    committed_under: Mutex<std::collections::BTreeMap<u32, Settings>>,
    /// What has happened, for the message of a failure.
    events: Mutex<Vec<String>>,
}

fn network() -> Network {
    Network::new(PASSPHRASE)
}

fn account(name: &str) -> Subject {
    sample::account(name).to_string().parse().unwrap()
}

impl Simulation {
    /// Without tables. Every eighth seed has the embedded store for its sink, and the others the cluster.
    fn plain(seed: u64) -> Result<Arc<Self>> {
        let backend = match seed % 8 {
            0 => {
                let folder = tempfile::tempdir()?;
                Backend::Store(Local::open(folder.path(), IfDamaged::Fail)?, folder)
            }
            _ => Backend::Cluster(Cluster::default()),
        };
        let settings =
            Settings { tables: Vec::new(), revision: Revision::FIRST, list: None, snapshot: false, is_growing: true };
        Ok(Arc::new(Self {
            rng: Mutex::new(Rng::with_seed(seed)),
            world: World::new(START + 1),
            backend,
            settings: Mutex::new(settings),
            new_list: Mutex::default(),
            committed_under: Mutex::default(),
            events: Mutex::default(),
        }))
    }

    fn new(seed: u64) -> Result<Arc<Self>> {
        let simulation = Self::plain(seed)?;
        simulation.change_tables();
        if simulation.one_in(2) {
            simulation.change_list();
        }
        if simulation.one_in(3) {
            simulation.ask_for_snapshot();
        }
        Ok(simulation)
    }

    fn tell(&self, event: impl Into<String>) {
        self.events.lock().push(event.into());
    }

    fn pick(&self, range: std::ops::RangeInclusive<u32>) -> u32 {
        self.rng.lock().u32(range)
    }

    fn one_in(&self, count: u32) -> bool {
        self.pick(1..=count) == 1
    }

    fn is_kafka(&self) -> bool {
        matches!(self.backend, Backend::Cluster(_))
    }

    fn cluster(&self) -> &Cluster {
        let Backend::Cluster(cluster) = &self.backend else { panic!("this seed chooses the embedded store") };
        cluster
    }

    fn sink(&self) -> Box<dyn Sink> {
        match &self.backend {
            Backend::Cluster(cluster) => Box::new(cluster.clone()),
            Backend::Store(local, _) => Box::new(KvSink(local.clone())),
        }
    }

    fn stored(&self) -> Stored {
        self.sink().inspect(&Interest::default()).unwrap()
    }

    fn checkpoint(&self) -> Option<Checkpoint> {
        self.stored().checkpoint
    }

    fn has_undone(&self) -> bool {
        self.world.has_forked() || self.events.lock().iter().any(|event| event.starts_with("rewind"))
    }

    fn change_tables(&self) {
        let mut tables: Vec<_> = TABLES.into_iter().filter(|_| self.one_in(2)).collect();
        tables.retain(|table| self.is_kafka() || table.kind() == Kind::Entry);
        if !tables.iter().any(|table| table.has_snapshot()) {
            tables.push(TableId::OFFERS);
        }
        self.tell(format!("tables {}", TableId::list(&tables)));
        let mut settings = self.settings.lock();
        settings.is_growing &= settings.tables.iter().all(|table| tables.contains(table));
        settings.tables = tables;
    }

    fn change_list(&self) {
        let accounts = ["alice", "bob", "carol", "anchor"].map(account);
        let all = accounts.into_iter().chain([sample::usd(), sample::eur()].map(Subject::Asset));
        let mut subjects: Vec<_> = all.filter(|_| self.one_in(3)).collect();
        if subjects.is_empty() {
            subjects.push(Subject::Asset(sample::native()));
        }
        if let Some(list) = self.settings.lock().list.as_ref().filter(|_| self.one_in(2)) {
            subjects.extend_from_slice(list.subjects());
        }
        self.set_list(subjects);
    }

    fn set_list(&self, subjects: Vec<Subject>) {
        self.tell(format!(
            "list {}",
            Vec::from_iter(subjects.iter().map(|subject| subject.to_string()[..4].to_owned())).join(",")
        ));
        let is_new =
            self.committed_under.lock().is_empty() && self.events.lock().iter().all(|event| !event.starts_with("run"));
        let mut settings = self.settings.lock();
        settings.is_growing &=
            settings.list.as_ref().map_or(is_new, |old| old.subjects().iter().all(|old| subjects.contains(old)));
        settings.list = Some(Arc::new(Watchlist::new(&network(), subjects)));
        self.new_list.lock().clone_from(&settings.list);
    }

    fn ask_for_snapshot(&self) {
        self.tell("snapshot");
        let mut settings = self.settings.lock();
        settings.snapshot = true;
        settings.revision = Revision::LATEST;
    }

    fn fork(&self) {
        let ancestor = self.pick(START..=LAST);
        if self.world.fork_after(ancestor, self.pick(1..=3)) {
            self.tell(format!("fork after {ancestor}"));
        }
    }

    fn engine(&self, source: Arc<dyn Source>, end: Option<u32>) -> Engine {
        let settings = self.settings.lock().clone();
        let drop: Vec<_> = TABLES.into_iter().filter(|table| !settings.tables.contains(table)).collect();
        let request = Request {
            tables: TableChoice {
                offered: Vec::new(),
                listed: Some(settings.tables.clone().into()),
                add: settings.tables.into(),
                drop: drop.into(),
            },
            range: Range { start: Some(StartLedger::Number(START)), end, ..Range::default() },
            revision: Some(settings.revision),
            watchlist: settings.list,
            lookback: Some(LOOKBACK),
            snapshot: settings.snapshot,
            ..Request::new(network(), if self.is_kafka() { Format::Json } else { Format::Kv }, Vec::new())
        };
        Engine {
            archive: Some(self.world.clone()),
            undo_depth: 100,
            on_fork: OnFork::Undo,
            lease: Duration::from_millis(30),
            tempo: Tempo(0.002),
            ..Engine::new(Reader { threads: 2, ..Reader::new(source) }, request, Shutdown::default())
        }
    }

    fn following(self: &Arc<Self>, engine: Engine) -> Engine {
        let simulation = self.clone();
        Engine { list_changes: Some(Box::new(move || simulation.new_list.lock().take())), ..engine }
    }

    /// Runs like an operator who, told to delete a topic, does so and starts again.
    fn run_obediently(&self, engine: &Engine, sink: &mut dyn Sink) -> Result<()> {
        loop {
            let outcome = engine.run(sink).1;
            let refusal = outcome.as_ref().err().map(ToString::to_string).unwrap_or_default();
            let stale = TABLES.into_iter().find(|table| refusal.starts_with(&format!("the topic of {table} lacks")));
            match (stale, &self.backend) {
                // A rival has taken the table up since the refusal.
                (Some(table), _) if self.checkpoint().is_some_and(|now| now.tables.contains_key(table.name())) => {}
                (Some(table), Backend::Cluster(cluster)) => cluster.delete(table),
                _ => return outcome,
            }
        }
    }

    /// Runs up to the tip, with a source that is well and a sink that does not fail.
    fn run_calmly(self: &Arc<Self>) -> Result<()> {
        self.tell(format!("run calmly to {}", self.world.tip()));
        self.run_obediently(&self.engine(Mirror::new(&self.world), Some(self.world.tip())), &mut Flaky::new(self, 0))
    }

    /// Another instance takes the pipeline over in the middle of a run, during which the chain may turn.
    fn run_as_rival(self: &Arc<Self>) -> Result<()> {
        match self.run_calmly() {
            Err(error)
                if matches!(Cause::of(&error), Some(Cause::Damaged | Cause::NotYet)) && self.world.has_forked() =>
            {
                Ok(())
            }
            Err(error) if format!("{error:#}").contains("the archive is down on cue") => Ok(()),
            outcome => outcome,
        }
    }

    /// A run while the source grows, forks and breaks, and the sink fails.
    fn run_disturbed(self: &Arc<Self>) -> Result<()> {
        let first = Mirror::new(&self.world);
        let second = self.one_in(2).then(|| Mirror::new(&self.world));
        let source: Arc<dyn Source> = match &second {
            Some(second) => failover_of(vec![first.clone(), second.clone()]),
            None => first.clone(),
        };
        let end = self.one_in(2).then(|| self.pick(START..=self.world.tip()));
        let mut engine = self.following(self.engine(source, end));
        engine.standby = self.is_kafka() && self.one_in(3);
        self.tell(format!("run to {end:?}, standby {}, fallback {}", engine.standby, second.is_some()));
        let mut had_hole = false;
        let outcome = std::thread::scope(|scope| {
            let running = scope.spawn(|| on_deep_stack(|| self.run_obediently(&engine, &mut Flaky::new(self, 3))));
            for _ in 0..self.pick(0..=5) {
                first.await_progress(|| running.is_finished());
                let mirror = second.as_ref().filter(|_| self.one_in(3)).unwrap_or(&first);
                match self.pick(0..=8) {
                    0 => self.fork(),
                    1 => mirror.make_hole(self.pick(START..=LAST)),
                    2 => mirror.go_down(),
                    3 => mirror.mend(),
                    4 if engine.request.watchlist.is_some() => self.change_list(),
                    5 => self.world.serve_entries(self.one_in(2)),
                    _ => self.world.grow(self.pick(1..=3), self.one_in(2)),
                }
                had_hole |= first.has_hole();
            }
            first.mend();
            self.world.serve_entries(true);
            if end.is_none() {
                first.await_progress(|| running.is_finished());
                engine.shutdown.request();
            }
            running.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        });
        let Err(error) = outcome else { return Ok(()) };
        self.tell(format!("ended: {error:#}"));
        let is_explained = match Cause::of(&error) {
            None => format!("{error:#}").contains(KILLED),
            Some(Cause::Stopped) => true,
            Some(Cause::Fenced) => !engine.standby,
            // A fork can hide behind a hole, or happen in the middle of a look at the chain.
            Some(Cause::Mismatch) => had_hole && format!("{error}").contains("another chain"),
            Some(Cause::Damaged) => self.world.has_forked(),
            Some(Cause::NotYet | Cause::Down(_)) => end.is_some(),
            Some(Cause::Usage | Cause::Denied(_) | Cause::Gone) => false,
        };
        if is_explained { Ok(()) } else { Err(error) }
    }

    fn rewind(&self) -> Result<()> {
        let Some((last, checkpoint)) = self.checkpoint().and_then(|stored| Some((stored.ledger?.sequence, stored)))
        else {
            return Ok(());
        };
        let to = last.saturating_sub(self.pick(1..=6)).max(START).min(last);
        self.tell(format!("rewind from {last} to {to}"));
        let mut sink = self.sink();
        let mut rewind = Rewind { sink: &mut *sink, pipeline: "default", to };
        let outcome = rewind.run(Duration::ZERO, &Shutdown::default());
        if checkpoint.snapshot_floor().is_some_and(|floor| to < floor) {
            ensure!(outcome.as_ref().is_err_and(|error| exit_status(error) == 4), "below the floor: {outcome:?}");
            return Ok(());
        }
        outcome
    }

    fn play(self: &Arc<Self>) -> Result<()> {
        for _ in 0..self.pick(3..=6) {
            self.world.grow(self.pick(0..=3), self.one_in(2));
            match self.pick(0..=11) {
                0 | 1 => self.change_tables(),
                2 | 3 => self.change_list(),
                4 => self.ask_for_snapshot(),
                5 | 6 => self.fork(),
                7 | 8 => self.rewind()?,
                9 => self.settings.lock().revision = Revision::LATEST,
                _ => {}
            }
            if self.one_in(4) { self.run_calmly() } else { self.run_disturbed() }?;
        }
        self.world.finish();
        self.run_calmly()?;
        oracle::check(self)
    }
}

fn simulate(seeds: std::ops::Range<u64>) {
    let parse = |given: String| {
        let seeds = given.split_once("..").and_then(|(first, end)| Some(first.parse().ok()?..end.parse().ok()?));
        seeds.filter(|seeds| !seeds.is_empty()).expect("SIMULATION_SEEDS is N..M, where M is the first seed not to run")
    };
    let seeds = Mutex::new(std::env::var("SIMULATION_SEEDS").map_or(seeds, parse));
    let failed = Mutex::new(Vec::new());
    let play = || loop {
        let Some(seed) = seeds.lock().next() else { break };
        let simulation = Simulation::new(seed).unwrap();
        if let Err(error) = on_deep_stack(|| simulation.play()) {
            eprintln!("seed {seed}: {error:#}\n  {}", simulation.events.lock().join("\n  "));
            failed.lock().push(seed);
        }
    };
    std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(play))));
    assert_eq!(failed.into_inner(), [0u64; 0], "these seeds failed");
}

#[test]
fn two_hundred_schedules_end_as_an_undisturbed_run_does() {
    simulate(0..200);
}

#[test]
#[ignore = "takes minutes even with --release"]
fn opt_in_ten_thousand_schedules_end_as_an_undisturbed_run_does() {
    simulate(1_000..11_000);
}
