//! Turns a source's ledgers into encoded rows, on several threads and in order.

use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use parking_lot::Mutex;

use super::pool::{Polled, Pool, TICK};
use crate::contracts::code::Pointer;
use crate::error::{Cause, Fault};
use crate::format::Encoder;
use crate::ledger::{Crew, Ledger, Position};
use crate::shutdown::Shutdown;
use crate::sink::Encoded;
use crate::source::{Delivery, Inflater, Prefetch, Source, Undecoded};

/// The bytes of results that may wait for the sink, for each worker.
pub(super) const BUDGET_BYTES: usize = 4 << 20;
/// Buffers that grew past this are kept only while ledgers fill a good part of them.
const SPARE_BYTES: usize = 32 << 20;
/// What a waiting result counts as at least, so that empty ledgers do not pile up without bound.
const ITEM_BYTES: usize = 256 << 10;

/// A source, with how hard to work on it.
#[derive(Clone)]
pub struct Reader {
    pub source: Arc<dyn Source>,
    pub prefetch: Prefetch,
    pub threads: usize,
}

impl Reader {
    pub fn new(source: Arc<dyn Source>) -> Self {
        Self { source, prefetch: Prefetch::default(), threads: super::pool::default_threads() }
    }

    /// Calls `visit` with the rows of each of `ledgers`, which are checked to link up. It waits for none.
    pub fn derive(
        &self,
        ledgers: RangeInclusive<u32>,
        encoder: &Encoder,
        shutdown: &Shutdown,
        mut visit: impl FnMut(&mut Encoded) -> Result<()>,
    ) -> Result<()> {
        let (mut next, last) = ledgers.into_inner();
        let mut parent = None;
        while next <= last {
            let recipe = Recipe { encoder: encoder.clone(), undo_depth: 0, packed: false };
            let workers = Workers::start(self, next, Some(last), recipe)?;
            let error = loop {
                shutdown.check()?;
                match workers.poll(TICK) {
                    Polled::Ready(Ok(Event::Ledger { mut ledger, .. })) => {
                        if parent.is_some_and(|hash| hash != ledger.parent.hash) {
                            break self.unlinked(next);
                        }
                        visit(&mut ledger)?;
                        parent = Some(ledger.position.hash);
                        next = next.saturating_add(1);
                        workers.recycle(*ledger);
                    }
                    Polled::Ready(Ok(Event::Waiting)) | Polled::Pending => {}
                    Polled::Ready(Err(error)) => break error,
                    Polled::End => return Ok(()),
                }
            };
            drop(workers);
            shutdown.block_on(self.source.remedy(next, error, None))?;
        }
        Ok(())
    }

    pub(super) fn unlinked(&self, ledger: u32) -> anyhow::Error {
        let place = self.source.locate(ledger);
        let message =
            format!("ledger {ledger} in {place} does not link to ledger {}: its previous hash is another", ledger - 1);
        Fault::new(Cause::Damaged, message).into()
    }
}

pub(super) enum Event {
    /// `at_tip` says that the next one is not to be expected soon.
    Ledger { ledger: Box<Encoded>, at_tip: bool },
    /// The source has no further ledger yet.
    Waiting,
}

/// What to make of each ledger.
pub(super) struct Recipe {
    pub encoder: Encoder,
    pub undo_depth: u32,
    pub packed: bool,
}

/// The threads that work on one reading of a source. Dropping them ends it.
pub(super) struct Workers {
    pool: Pool<Event>,
    shared: Arc<Shared>,
    most_spare_bytes: usize,
}

struct Shared {
    source: Arc<dyn Source>,
    recipe: Recipe,
    crew: Crew,
    spare: Mutex<Vec<Encoded>>,
}

impl Workers {
    pub fn start(reader: &Reader, first: u32, end: Option<u32>, recipe: Recipe) -> Result<Self> {
        let shared = Arc::new(Shared {
            source: reader.source.clone(),
            recipe,
            crew: Crew(reader.threads),
            spare: Mutex::default(),
        });
        let stop = Shutdown::default();
        let mut deliveries = reader.source.read(first, end, reader.prefetch);
        let jobs = {
            let stop = stop.clone();
            std::iter::from_fn(move || stop.block_on(async { deliveries.recv().await.transpose() }).transpose())
        };
        let worker = |_| {
            let shared = shared.clone();
            let mut inflater = Inflater::new()?;
            anyhow::Ok(move |delivery| match delivery {
                Delivery::Waiting => Ok((Event::Waiting, 0)),
                Delivery::Ledger { ledger, at_tip } => {
                    let ledger = Box::new(shared.transform(&ledger, &mut inflater)?);
                    let bytes = ledger.records.capacity().max(ITEM_BYTES);
                    Ok((Event::Ledger { ledger, at_tip }, bytes))
                }
            })
        };
        let workers = (0..reader.threads).map(worker).collect::<Result<Vec<_>>>()?;
        let budget = BUDGET_BYTES * reader.threads;
        Ok(Self { pool: Pool::start(jobs, workers, budget, stop)?, shared, most_spare_bytes: SPARE_BYTES + budget })
    }

    /// After an error, the ledger that was due cannot be had. All before it were given.
    pub fn poll(&self, timeout: Duration) -> Polled<Event> {
        self.pool.poll(timeout)
    }

    /// Hands a ledger's buffers back for another.
    pub fn recycle(&self, ledger: Encoded) {
        let mut spare = self.shared.spare.lock();
        let free = spare.iter().filter(|ledger| !ledger.records.is_lent());
        let kept: usize = free.map(|ledger| ledger.records.capacity()).sum();
        if ledger.records.capacity() <= SPARE_BYTES.max(3 * ledger.records.size()) && kept < self.most_spare_bytes {
            spare.push(ledger);
        }
    }
}

impl Shared {
    /// The buffers that were used last, of those that the sink has let go.
    fn take_spare(&self) -> Encoded {
        let mut spare = self.spare.lock();
        spare.iter().rposition(|ledger| !ledger.records.is_lent()).map(|at| spare.remove(at)).unwrap_or_default()
    }

    fn transform(&self, ledger: &Undecoded, inflater: &mut Inflater) -> Result<Encoded> {
        let Recipe { encoder, undo_depth, packed } = &self.recipe;
        ledger.decode_within(&encoder.scope(), self.crew, inflater, |meta| {
            let mut out = self.take_spare();
            let converted = encoder.encode(&Ledger::new(meta, self.source.network()), &mut out.records);
            converted.with_context(|| format!("cannot convert ledger {} of {}", ledger.sequence, ledger.origin))?;
            out.position = meta.position;
            out.pointers = encoder.code().next().map(|_| Pointer::all_in(meta)).unwrap_or_default();
            out.parent =
                Position { sequence: ledger.sequence.saturating_sub(1), hash: meta.parent_hash(), ..meta.position };
            out.final_through =
                if *undo_depth == 0 { u32::MAX } else { self.source.known_tip().saturating_sub(*undo_depth) };
            out.packed = (*packed && out.is_live()).then(|| ledger.pack()).transpose()?;
            Ok(out)
        })
    }
}
