//! `rewind`: the undo that a fork causes, on an operator's word.

use std::time::Duration;

use anyhow::{Context, Result};

use crate::engine::{Claimant, DEFAULT_LEASE, Request, Retractor, check_floor};
use crate::error::fault;
use crate::format::Encoding;
use crate::ledger::Position;
use crate::retry::Retry;
use crate::shutdown::Shutdown;
use crate::sink::{Interest, Sink};
use crate::state::journal::Bundle;
use crate::state::{Checkpoint, Timeline};
use crate::tables::TableId;

pub struct Rewind<'a> {
    pub sink: &'a mut dyn Sink,
    pub pipeline: &'a str,
    /// The last ledger to keep.
    pub to: u32,
}

/// One ledger that a rewind takes back, with the records that this writes to each table.
pub struct Undone {
    pub ledger: Position,
    pub records: Vec<(TableId, usize)>,
}

impl Rewind<'_> {
    /// What is stored of the pipeline, which must exist.
    pub fn timeline(&mut self) -> Result<Timeline> {
        let stored = self.sink.inspect(&Interest::default())?;
        let missing = || {
            format!("pipeline {} has no checkpoint: check --topic-prefix, --pipeline and --state-dir", self.pipeline)
        };
        Ok(Timeline { checkpoint: stored.checkpoint.with_context(missing)?, spans: stored.spans })
    }

    /// What it would take back, newest first. It fences nobody, so a rewind that cannot be done disturbs no stream.
    pub fn plan(&mut self) -> Result<Vec<Undone>> {
        let timeline = self.timeline()?;
        let bundles = bundles_after(self.to, &timeline.checkpoint, self.sink.journal(timeline.checkpoint.ledger)?)?;
        let mut retractor = Retractor::new(&timeline, Encoding::Json)?;
        let undone = |bundle: &Bundle| {
            Ok(Undone { ledger: bundle.ledger, records: retractor.retract(bundle, bundle.parent)?.counts().collect() })
        };
        bundles.iter().map(undone).collect()
    }

    /// Claims the pipeline, and takes the ledgers back in one transaction.
    pub fn run(&mut self, patience: Duration, shutdown: &Shutdown) -> Result<()> {
        let mut claimant = Claimant::new(Request::keeping(self.pipeline, &self.timeline()?.checkpoint), DEFAULT_LEASE);
        Retry::new(shutdown).at_start(patience, || {
            shutdown.check()?;
            let stored = claimant.inspect(self.sink, false)?;
            let plan = claimant.plan(self.sink, &stored, None)?;
            let mut writer = claimant.claim(self.sink, &plan)?;
            writer.undo(&bundles_after(self.to, writer.checkpoint(), writer.journal()?)?)?;
            // The ledgers are taken back, and a lease that is not given up only runs out.
            writer.finish().unwrap_or_else(|error| tracing::warn!("{error:#}"));
            Ok(())
        })
    }
}

/// Refuses unless the journal can take back every ledger after `to`.
fn bundles_after(to: u32, checkpoint: &Checkpoint, mut journal: Vec<Bundle>) -> Result<Vec<Bundle>> {
    let last = checkpoint.last_ledger();
    let Some(depth) = last.checked_sub(to) else {
        fault!(Usage, "--to {to} is after ledger {last}, where the pipeline stands")
    };
    check_floor(checkpoint, to)?;
    if depth as usize > journal.len() {
        fault!(
            Mismatch,
            "cannot rewind from ledger {last} to {to}: the undo journal reaches back only to ledger {}. Nothing was \
             changed. Check --state-dir", last - journal.len() as u32;
            "to go further back, {}", checkpoint.format.start_anew()
        );
    }
    journal.truncate(depth as usize);
    Ok(journal)
}
