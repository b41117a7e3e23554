//! Hands ledgers from the workers to the sink, and decides when to commit.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::workers::{Event, Workers};
use super::{Interruption, Pipeline, Summary};
use crate::observe::metrics::METRICS;
use crate::observe::progress::Progress;
use crate::sink::{Encoded, Resume, Sink};
use crate::tables::TableId;

/// While catching up, a commit is due after this much time or this many bytes. At the tip, after every ledger.
const COMMIT_AFTER: (Duration, usize) = (Duration::from_secs(1), 256 << 20);
/// How long the sink may go without work before it is first given [`Sink::idle`], and between two such calls.
const IDLE_AFTER: (Duration, Duration) = (Duration::from_secs(6), Duration::from_secs(2));
/// How soon a request to stop is noticed.
const TICK: Duration = Duration::from_millis(50);

impl Pipeline {
    /// Writes ledgers until something interrupts. An error is the sink's.
    pub(super) fn pump(
        &self,
        sink: &mut dyn Sink,
        resume: &mut Resume,
        summary: &mut Summary,
        progress: &mut Progress,
    ) -> Result<Interruption> {
        let workers = Workers::start(self, resume)?;
        let (mut open, mut next_idle) = (Uncommitted::default(), Instant::now() + IDLE_AFTER.0);
        let interruption = loop {
            if self.shutdown.is_requested() {
                break Interruption::Done;
            }
            let is_due = match workers.next(TICK) {
                Some(Event::Ledger { mut ledger, at_tip }) => {
                    match resume.checkpoint.ledger {
                        Some(last) if last.hash != ledger.parent.hash => break Interruption::Again,
                        Some(last) => ledger.parent = last,
                        None => {}
                    }
                    sink.write(&ledger)?;
                    resume.checkpoint.advance(ledger.position);
                    progress.reached(ledger.position.sequence);
                    open.add(&ledger);
                    workers.recycle(*ledger);
                    next_idle = Instant::now() + IDLE_AFTER.0;
                    at_tip
                }
                Some(Event::Waiting) => true,
                Some(Event::End) => break Interruption::Done,
                Some(Event::Failed(error)) => break Interruption::Source(error),
                None if open.since.is_none() && Instant::now() >= next_idle => {
                    sink.idle()?;
                    sink.patrol()?;
                    next_idle = Instant::now() + IDLE_AFTER.1;
                    false
                }
                None => false,
            };
            if is_due || open.is_full() {
                std::mem::take(&mut open).commit(sink, resume, summary)?;
                sink.patrol()?;
            }
        };
        open.commit(sink, resume, summary).map(|()| interruption)
    }
}

/// What has been written since the last commit.
#[derive(Default)]
struct Uncommitted {
    since: Option<Instant>,
    bytes: usize,
    summary: Summary,
    /// Rows and their bytes.
    tables: BTreeMap<TableId, (u64, u64)>,
}

impl Uncommitted {
    fn add(&mut self, ledger: &Encoded) {
        self.since.get_or_insert_with(Instant::now);
        self.bytes += ledger.records.size();
        self.summary.ledgers += 1;
        self.summary.tally += ledger.records.tally;
        for table in ledger.records.tables() {
            let (rows, bytes) = self.tables.entry(table.table).or_default();
            *rows += u64::from(table.rows());
            *bytes += table.values().len() as u64;
        }
        for reason in &ledger.records.skipped {
            tracing::error!("skipped input of ledger {}: {reason}", ledger.position.sequence);
        }
    }

    fn is_full(&self) -> bool {
        self.bytes >= COMMIT_AFTER.1 || self.since.is_some_and(|since| since.elapsed() >= COMMIT_AFTER.0)
    }

    fn commit(self, sink: &mut dyn Sink, resume: &Resume, total: &mut Summary) -> Result<()> {
        let (Some(_), Some(last)) = (self.since, resume.checkpoint.ledger) else { return Ok(()) };
        let started = Instant::now();
        sink.commit()?;
        METRICS.commit_seconds.observe(started.elapsed().as_secs_f64());
        METRICS.committed(last.sequence, last.closed_at);
        for (table, (rows, bytes)) in self.tables {
            METRICS.count_rows(table.name(), rows, bytes);
            total.rows += rows;
        }
        total.ledgers += self.summary.ledgers;
        total.tally += self.summary.tally;
        tracing::debug!(ledger = last.sequence, "committed");
        Ok(())
    }
}
