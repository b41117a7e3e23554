//! Turns a lake's files into encoded ledgers, on several threads and in order.

use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::JoinHandle;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use tokio::sync::mpsc;

use super::Pipeline;
use super::reorder::Reorder;
use crate::format::{Encoder, Encoding};
use crate::ledger::{Batch, Ledger, Meta, Position, STACK_BYTES};
use crate::shutdown::Shutdown;
use crate::sink::{Encoded, Resume};
use crate::source::lake::{Fetched, File, Inflater, Lake};

/// The bytes of encoded ledgers that may wait for the sink, for each worker.
const BUDGET_BYTES: usize = 4 << 20;
/// Buffers that grew past this for one huge ledger are not kept for the next.
const SPARE_BYTES: usize = 32 << 20;
/// What a waiting item counts as at least, so that empty ledgers do not pile up without bound.
const ITEM_BYTES: usize = 256 << 10;

pub enum Event {
    /// `at_tip` says that the next one is not to be expected soon.
    Ledger { ledger: Box<Encoded>, at_tip: bool },
    /// The lake has no further ledger yet.
    Waiting,
    /// A bounded range is done.
    End,
    /// The next ledger cannot be had. All before it were given.
    Failed(anyhow::Error),
}

/// The threads that work on one reading of the lake. Dropping them ends it.
pub struct Workers {
    shared: Arc<Shared>,
    threads: Vec<JoinHandle<()>>,
}

struct Shared {
    lake: Lake,
    range: (u32, u32),
    undo_depth: u32,
    encoder: Encoder,
    cells: Option<Encoder>,
    wants_archive: bool,
    /// The reader's files, and the number of the next job.
    files: Mutex<(mpsc::Receiver<Result<Fetched>>, u64)>,
    done: Reorder<Event>,
    spare: Mutex<Vec<Encoded>>,
    stop: Shutdown,
}

impl Workers {
    pub fn start(pipeline: &Pipeline, resume: &Resume) -> Result<Self> {
        let (first, encoder) = (resume.checkpoint.next_ledger(), &resume.encoder);
        let shared = Arc::new(Shared {
            lake: pipeline.lake.clone(),
            range: (first, pipeline.end.unwrap_or(u32::MAX)),
            undo_depth: pipeline.undo_depth,
            encoder: encoder.clone(),
            cells: resume.wants_cells.then(|| Encoder { encoding: Encoding::Cells, ..encoder.clone() }),
            wants_archive: resume.wants_archive,
            files: Mutex::new((pipeline.lake.prefetch(first, pipeline.end, pipeline.prefetch), 0)),
            done: Reorder::new(BUDGET_BYTES * pipeline.threads),
            spare: Mutex::default(),
            stop: Shutdown::default(),
        });
        let mut workers = Self { shared, threads: Vec::new() };
        for _ in 0..pipeline.threads {
            let (shared, mut inflater) = (workers.shared.clone(), Inflater::new()?);
            let thread = std::thread::Builder::new().name("worker".to_owned()).stack_size(STACK_BYTES);
            let work = move || while shared.work(&mut inflater).is_continue() {};
            workers.threads.push(thread.spawn(work).context("cannot start a worker thread")?);
        }
        Ok(workers)
    }

    pub fn next(&self, timeout: Duration) -> Option<Event> {
        self.shared.done.pop(timeout)
    }

    /// Hands a ledger's buffers back for another.
    pub fn recycle(&self, ledger: Encoded) {
        let mut spare = self.shared.spare.lock().unwrap_or_else(PoisonError::into_inner);
        let free = spare.iter().filter(|ledger| !ledger.records.is_lent());
        let kept: usize = free.map(|ledger| ledger.records.capacity()).sum();
        if ledger.records.capacity() <= SPARE_BYTES && kept < SPARE_BYTES + BUDGET_BYTES * self.threads.len() {
            spare.push(ledger);
        }
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        self.shared.stop.request();
        self.shared.done.close();
        for thread in self.threads.drain(..) {
            // A worker reports its own panic as an event.
            let _ = thread.join();
        }
    }
}

impl Shared {
    /// Does one job.
    fn work(&self, inflater: &mut Inflater) -> ControlFlow<()> {
        let (job, fetched) = {
            let (files, next_job) = &mut *self.files.lock().unwrap_or_else(PoisonError::into_inner);
            let Ok(fetched) = self.stop.block_on(async { Ok(files.recv().await) }) else {
                return ControlFlow::Break(());
            };
            *next_job += 1;
            (*next_job - 1, fetched)
        };
        let last_event = match fetched {
            Some(Ok(Fetched::File { file, awaited, .. })) => {
                let outcome = catch_unwind(AssertUnwindSafe(|| self.transform_file(job, &file, awaited, inflater)));
                let panicked = |_| Err(anyhow!("a bug stopped the work on {}; please report it", file.name));
                outcome.unwrap_or_else(panicked).err().map(Event::Failed)
            }
            Some(Ok(Fetched::Waiting)) => Some(Event::Waiting),
            Some(Err(error)) => Some(Event::Failed(error)),
            None => Some(Event::End),
        };
        let is_over = matches!(last_event, Some(Event::Failed(_) | Event::End));
        last_event.into_iter().for_each(|event| self.done.push(job, event, 0));
        self.done.finish(job);
        if is_over { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn transform_file(&self, job: u64, file: &File, awaited: bool, inflater: &mut Inflater) -> Result<()> {
        file.read(inflater, self.range, |meta| {
            if !self.done.wait_for_room(job) {
                return Ok(ControlFlow::Break(()));
            }
            let sequence = meta.position.sequence;
            let ledger = self
                .transform(meta, file)
                .with_context(|| format!("cannot convert ledger {sequence} of {}", file.name))?;
            let bytes = (ledger.records.capacity() + ledger.cells.capacity()).max(ITEM_BYTES);
            self.done.push(
                job,
                Event::Ledger { ledger: Box::new(ledger), at_tip: awaited && sequence == file.span.last },
                bytes,
            );
            Ok(ControlFlow::Continue(()))
        })
    }

    /// The buffers that were used last, of those that the sink has let go.
    fn take_spare(&self) -> Encoded {
        let mut spare = self.spare.lock().unwrap_or_else(PoisonError::into_inner);
        spare.iter().rposition(|ledger| !ledger.records.is_lent()).map(|at| spare.remove(at)).unwrap_or_default()
    }

    fn transform(&self, meta: &Meta, file: &File) -> Result<Encoded> {
        let mut out = self.take_spare();
        let ledger = Ledger::new(meta, self.lake.network());
        self.encoder.encode(&ledger, &mut out.records)?;
        self.cells.as_ref().map_or(Ok(()), |cells| cells.encode(&ledger, &mut out.cells))?;
        out.position = meta.position;
        out.parent =
            Position { sequence: meta.position.sequence.saturating_sub(1), hash: meta.parent_hash(), ..meta.position };
        out.final_through =
            if self.undo_depth == 0 { u32::MAX } else { self.lake.known_tip().saturating_sub(self.undo_depth) };
        out.archive = match self.wants_archive && out.is_live() {
            false => None,
            true if file.span.len() == 1 => Some(file.bytes.clone()),
            true => Some(zstd::bulk::compress(&Batch::of_one(meta), 1)?.into()),
        };
        Ok(out)
    }
}
