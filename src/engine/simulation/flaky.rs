//! Any sink, failing on cue: before or after it has done what was asked, for a while or for good, or to a rival.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};

use super::{KILLED, Simulation};
use crate::error::fault;
use crate::ledger::Position;
use crate::sink::{Demand, Encoded, Interest, Keyed, Session, Sink, Stored};
use crate::state::journal::Bundle;
use crate::state::{Checkpoint, SpanChange};

struct Cues {
    simulation: Arc<Simulation>,
    faults_left: Cell<u32>,
    list_changes_left: Cell<u32>,
    is_dead: Cell<bool>,
}

impl Cues {
    /// A moment at which something may happen.
    fn cue(&self, moment: &str) -> Result<()> {
        let simulation = &self.simulation;
        ensure!(!self.is_dead.get(), KILLED);
        if self.faults_left.get() == 0 || !simulation.one_in(14) {
            return Ok(());
        }
        self.faults_left.set(self.faults_left.get() - 1);
        match simulation.pick(0..=4) {
            0 => {
                simulation.tell(format!("kill {moment}"));
                self.is_dead.set(true);
                bail!(KILLED)
            }
            1 if simulation.is_kafka() => {
                simulation.tell(format!("a rival runs {moment}"));
                simulation.run_as_rival()
            }
            _ => {
                simulation.tell(format!("failure {moment}"));
                fault!(Down(Kafka), "the sink failed on cue")
            }
        }
    }

    /// A moment in the life of a job, at which the list may change.
    fn amid_job(&self) {
        let simulation = &self.simulation;
        if self.list_changes_left.get() > 0 && simulation.settings.lock().list.is_some() && simulation.one_in(6) {
            self.list_changes_left.set(self.list_changes_left.get() - 1);
            simulation.tell("amid a job:");
            simulation.change_list();
        }
    }

    fn around<T>(&self, name: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.cue(&format!("before {name}"))?;
        let done = work()?;
        self.cue(&format!("after {name}")).map(|()| done)
    }
}

pub struct Flaky {
    sink: Box<dyn Sink>,
    cues: Rc<Cues>,
}

impl Flaky {
    pub fn new(simulation: &Arc<Simulation>, faults: u32) -> Self {
        let cues = Cues {
            simulation: simulation.clone(),
            faults_left: faults.into(),
            list_changes_left: faults.into(),
            is_dead: Cell::new(false),
        };
        Self { sink: simulation.sink(), cues: Rc::new(cues) }
    }
}

impl Sink for Flaky {
    fn inspect(&mut self, interest: &Interest) -> Result<Stored> {
        self.cues.around("inspect", || self.sink.inspect(interest))
    }

    fn journal(&self, top: Option<Position>) -> Result<Vec<Bundle>> {
        self.sink.journal(top)
    }

    fn pulse(&mut self) -> Result<Option<Checkpoint>> {
        self.sink.pulse()
    }

    fn claim(&mut self, planned: &Checkpoint) -> Result<Box<dyn Session>> {
        let session = self.cues.around("claim", || self.sink.claim(planned))?;
        Ok(Box::new(FlakySession { session, cues: self.cues.clone(), open: Vec::new() }))
    }
}

struct FlakySession {
    session: Box<dyn Session>,
    cues: Rc<Cues>,
    /// The ledgers that are written but not committed.
    open: Vec<u32>,
}

impl Session for FlakySession {
    fn adopt(&mut self, checkpoint: &Checkpoint) -> Result<Demand> {
        self.session.adopt(checkpoint)
    }

    fn write(&mut self, ledger: &Encoded) -> Result<()> {
        self.cues.cue("at a write")?;
        self.open.push(ledger.position.sequence);
        self.session.write(ledger)
    }

    fn write_spans(&mut self, changes: &[SpanChange]) -> Result<()> {
        self.session.write_spans(changes)
    }

    fn commit(&mut self, checkpoint: &Checkpoint) -> Result<()> {
        let simulation = &self.cues.simulation;
        if checkpoint.jobs.iter().next().is_some() {
            self.cues.amid_job();
        }
        self.cues.around("commit", || {
            self.session.commit(checkpoint)?;
            let settings = simulation.settings.lock().clone();
            simulation.committed_under.lock().extend(self.open.drain(..).map(|ledger| (ledger, settings.clone())));
            Ok(())
        })
    }

    fn note(&mut self, checkpoint: &Checkpoint) -> Result<()> {
        self.cues.around("note", || self.session.note(checkpoint))
    }

    fn keyed(&mut self) -> Option<&mut dyn Keyed> {
        self.cues.amid_job();
        self.session.keyed()
    }
}
