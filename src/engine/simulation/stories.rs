//! Schedules that chance would seldom find.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::flaky::Flaky;
use super::source::Mirror;
use super::{Simulation, TABLES, account, oracle};
use crate::ledger::on_deep_stack;
use crate::state::Checkpoint;

/// A pipeline of every table on the cluster, that has committed up to ledger `last`.
fn pipeline(names: &[&str], last: u32) -> Arc<Simulation> {
    let simulation = Simulation::plain(1).unwrap();
    simulation.settings.lock().tables = TABLES.to_vec();
    if !names.is_empty() {
        simulation.set_list(names.iter().map(|name| account(name)).collect());
    }
    simulation.world.grow(last - simulation.world.tip(), false);
    simulation.world.grow(0, true);
    simulation.run_calmly().unwrap();
    simulation
}

impl Simulation {
    /// Runs a stream without an end, which must outlive `story`.
    fn during_a_stream(self: &Arc<Self>, source: &Arc<Mirror>, story: impl FnOnce()) {
        let engine = self.following(self.engine(source.clone(), None));
        std::thread::scope(|scope| {
            let running = scope.spawn(|| on_deep_stack(|| engine.run(&mut Flaky::new(self, 0)).1));
            let told = std::panic::catch_unwind(std::panic::AssertUnwindSafe(story));
            let has_ended = running.is_finished();
            engine.shutdown.request();
            let outcome = running.join().unwrap();
            assert!(!has_ended, "{outcome:?}");
            told.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        });
    }

    #[track_caller]
    fn wait_for(&self, mut is_reached: impl FnMut(&Checkpoint) -> bool) {
        let started = Instant::now();
        while !self.checkpoint().is_some_and(|checkpoint| is_reached(&checkpoint)) {
            assert!(started.elapsed() < Duration::from_secs(60), "{:?}", self.checkpoint());
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}

#[test]
fn a_load_whose_ledgers_are_pruned_while_its_archive_is_down_goes_on_with_a_newer_checkpoint() {
    let simulation = pipeline(&[], 9);
    let source = Mirror::new(&simulation.world);
    simulation.ask_for_snapshot();
    simulation.world.serve_entries(false);

    simulation.during_a_stream(&source, || {
        simulation.wait_for(|checkpoint| checkpoint.jobs.load().is_some_and(|load| load.checkpoint == 8));
        simulation.world.grow(4, false);
        simulation.wait_for(|checkpoint| checkpoint.last_ledger() == 13);
        source.prune_to(11);
    });
    simulation.during_a_stream(&source, || {
        simulation.world.serve_entries(true);
        simulation.world.grow(1, false);
        simulation.wait_for(|checkpoint| checkpoint.last_ledger() == 14);
        simulation.world.grow(0, true);
        simulation.wait_for(|checkpoint| checkpoint.loaded().is_some_and(|loaded| loaded.checkpoint == 12));
    });

    oracle::check(&simulation).unwrap();
}

#[test]
fn a_sweep_reads_each_table_once_however_many_subjects_join_meanwhile() {
    let simulation = pipeline(&["alice", "bob"], 12);

    simulation.during_a_stream(&Mirror::new(&simulation.world), || {
        let mut subjects = vec![account("bob")];
        simulation.wait_for(|checkpoint| {
            subjects.push(account(&format!("customer {}", subjects.len())));
            simulation.set_list(subjects.clone());
            checkpoint.watchlist.as_ref().is_some_and(|list| list.first_ledger == 13) && !checkpoint.owes_sweep()
        });
    });
    simulation.world.grow(1, false);
    simulation.run_calmly().unwrap();

    assert_eq!(simulation.cluster().scans(), TABLES.iter().filter(|table| table.has_snapshot()).count());
    oracle::check(&simulation).unwrap();
}

#[test]
fn a_replay_writes_what_the_source_still_has_and_names_the_rest() {
    let simulation = pipeline(&["alice", "bob"], 7);
    simulation.set_list(vec![account("alice")]);
    simulation.world.grow(11, false);
    simulation.run_calmly().unwrap();
    let source = Mirror::new(&simulation.world);
    source.prune_to(10);
    source.make_hole(14);

    simulation.set_list(vec![account("alice"), account("bob")]);
    simulation.during_a_stream(&source, || {
        simulation
            .wait_for(|now| now.watchlist.as_ref().is_some_and(|list| list.subjects == 2) && !now.jobs.has_replay());
    });

    let stored = simulation.stored();
    let of_bob = stored.spans.iter().filter(|span| span.subject == account("bob"));
    let claimed = Vec::from_iter(of_bob.map(|span| (span.first_ledger, span.last_ledger)));
    assert_eq!(claimed, [(6, Some(7)), (10, Some(13)), (15, None)]);
    assert_eq!(stored.checkpoint.unwrap().watchlist.unwrap().missing, [(8, 9), (14, 14)]);
    oracle::check(&simulation).unwrap();
}
