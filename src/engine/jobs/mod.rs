//! The work that a session does between ledgers: the jobs that its checkpoint lists.
//!
//! Each kind has a runner, which reads on threads of its own and writes through the session's one writer. So a job's
//! records are in the same transactions as its cursor, and a runner keeps nothing that a new session could not find
//! again. No runner knows another. Their threads stop when they are dropped, and not on a signal, which must still let
//! the session commit.

mod replay;
mod runner;
mod snapshot;
mod sweep;

use anyhow::Result;

use super::setup::Engine;
use super::writer::SinkWriter;
use crate::sink::Encoded;
pub(super) use runner::Step;
use runner::{Moment, Runner};

pub(super) struct Runners<'e> {
    all: [Box<dyn Runner + 'e>; 3],
    /// Whether the stream has reached the tip or its end.
    pub is_caught_up: bool,
    /// The ledger before which a census that is owed is next tried.
    pub census_due: u32,
}

impl<'e> Runners<'e> {
    pub fn new(engine: &'e Engine) -> Self {
        Self {
            is_caught_up: false,
            census_due: 0,
            all: [
                Box::new(sweep::Sweeper::new(engine)),
                Box::new(snapshot::Loader::new(engine)),
                Box::new(replay::Replayer::new(engine)),
            ],
        }
    }

    /// Takes note of a ledger that was written.
    pub fn note(&mut self, ledger: &Encoded) {
        self.all.iter_mut().for_each(|runner| runner.note(ledger));
    }

    /// Does a little of each job, and tells of the busiest. `is_over` says that no further ledger will come.
    pub fn step(&mut self, writer: &mut SinkWriter, is_over: bool) -> Result<Step> {
        let moment = Moment { is_caught_up: self.is_caught_up, is_over };
        self.all.iter_mut().try_fold(Step::Idle, |busiest, runner| Ok(busiest.max(runner.step(writer, moment)?)))
    }
}
