use anyhow::Result;

use super::{Encoded, Resume, Sink};
use crate::format::Encoding;
use crate::state::{Checkpoint, Start, Terms};

/// A sink that keeps nothing, and hands each ledger to a function.
pub struct VisitSink<F> {
    pub terms: Terms,
    pub encoding: Encoding,
    pub visit: F,
}

impl<F: FnMut(&Encoded) -> Result<()>> Sink for VisitSink<F> {
    fn recover(&mut self, start: &Start) -> Result<Resume> {
        Resume::new(Checkpoint::settle(None, &self.terms, start)?, self.encoding.clone())
    }

    fn write(&mut self, ledger: &Encoded) -> Result<()> {
        (self.visit)(ledger)
    }

    fn commit(&mut self) -> Result<()> {
        Ok(())
    }
}
