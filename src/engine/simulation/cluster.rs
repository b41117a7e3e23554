//! A transactional log with fencing, in memory: what the engine may assume of Kafka.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use parking_lot::Mutex;

use crate::error::fault;
use crate::format::Encoding;
use crate::ledger::Position;
use crate::sink::{Demand, Encoded, Interest, Keyed, KeyedRow, OpenScanner, Purpose, Scanner, Session, Sink, Stored};
use crate::state::journal::{Bundle, Payload};
use crate::state::{Checkpoint, Span, SpanChange};
use crate::tables::TableId;
use crate::watch::{Subject, Watchlist};

#[derive(Clone, Debug)]
pub enum Entry {
    /// `purpose` is `None` for a ledger's own records.
    Record { table: TableId, key: Vec<u8>, value: Option<Vec<u8>>, purpose: Option<Purpose> },
    Commit {
        ledger: Position,
        purpose: Option<Purpose>,
        counts: BTreeMap<String, u32>,
        /// At the end of a snapshot: the subjects that it began for, and that have stayed.
        subjects: Option<Arc<Watchlist>>,
    },
    /// The pipeline no longer writes the table.
    Dropped(TableId),
}

#[derive(Default)]
struct Committed {
    /// Rises with each claim. Only the session that has the last can commit.
    epoch: u32,
    checkpoint: Option<Vec<u8>>,
    log: Vec<Entry>,
    spans: BTreeMap<String, Span>,
    journal: BTreeMap<u32, Bundle>,
    /// The subjects and serials that the load which has begun is for. `None` inside while there is no list.
    load_scope: Option<Option<Vec<(Subject, u32)>>>,
    scans: usize,
}

impl Committed {
    /// Notes in each of a snapshot's end markers the subjects that it must be complete for, worked out from the spans.
    fn follow_load(&mut self, checkpoint: &Checkpoint, log: &mut [Entry]) {
        let open = || self.spans.values().filter(|span| span.is_open());
        let joined_by = |last: u32| {
            let spans = open().filter(|span| span.joined <= last).map(|span| (span.subject.clone(), span.serial));
            checkpoint.watchlist.as_ref().map(|_| Vec::from_iter(spans))
        };
        let scope = match (self.load_scope.take(), checkpoint.jobs.load()) {
            (Some(scope), _) => Some(scope.or_else(|| joined_by(u32::MAX))),
            (None, load) => load.map(|load| joined_by(load.checkpoint + 1)),
        };
        for entry in log {
            if let Entry::Commit { purpose: Some(Purpose::Snapshot), subjects, .. } = entry {
                let stayed = |scope: Vec<_>| {
                    let spans = open().filter(|span| scope.contains(&(span.subject.clone(), span.serial)));
                    Arc::new(Watchlist::new(&super::network(), spans.map(|span| span.subject.clone())))
                };
                *subjects = scope.clone().flatten().map(stayed);
            }
        }
        self.load_scope = scope.filter(|_| checkpoint.jobs.load().is_some());
    }
}

#[derive(Clone, Default)]
pub struct Cluster(Arc<Mutex<Committed>>);

impl Cluster {
    pub fn log(&self) -> Vec<Entry> {
        self.0.lock().log.clone()
    }

    pub fn scans(&self) -> usize {
        self.0.lock().scans
    }

    pub fn delete(&self, deleted: TableId) {
        self.0.lock().log.retain_mut(|entry| match entry {
            Entry::Record { table, .. } => *table != deleted,
            Entry::Commit { counts, .. } => {
                counts.remove(deleted.name());
                true
            }
            Entry::Dropped(_) => true,
        });
    }
}

impl Sink for Cluster {
    fn inspect(&mut self, interest: &Interest) -> Result<Stored> {
        let committed = self.0.lock();
        let has_records = |wanted: &TableId| {
            committed.log.iter().any(|entry| matches!(entry, Entry::Record { table, .. } if table == wanted))
        };
        Ok(Stored {
            checkpoint: committed.checkpoint.as_deref().map(Checkpoint::from_bytes).transpose()?,
            spans: committed.spans.values().cloned().collect(),
            neighbours: Vec::new(),
            occupied: interest.tables.iter().copied().filter(has_records).collect(),
        })
    }

    fn journal(&self, top: Option<Position>) -> Result<Vec<Bundle>> {
        let committed = self.0.lock();
        let bundle =
            |at: Position| committed.journal.get(&at.sequence).filter(|bundle| bundle.ledger.hash == at.hash).cloned();
        Ok(std::iter::successors(top.and_then(bundle), |newer| bundle(newer.parent)).collect())
    }

    fn pulse(&mut self) -> Result<Option<Checkpoint>> {
        self.0.lock().checkpoint.as_deref().map(Checkpoint::from_bytes).transpose()
    }

    fn claim(&mut self, _: &Checkpoint) -> Result<Box<dyn Session>> {
        let mut committed = self.0.lock();
        committed.epoch += 1;
        Ok(Box::new(Transaction {
            cluster: self.clone(),
            epoch: committed.epoch,
            log: Vec::new(),
            spans: Vec::new(),
            bundles: Vec::new(),
        }))
    }
}

struct Transaction {
    cluster: Cluster,
    epoch: u32,
    log: Vec<Entry>,
    spans: Vec<SpanChange>,
    bundles: Vec<Bundle>,
}

impl Transaction {
    fn push(&mut self, KeyedRow { table, key, value }: KeyedRow, purpose: Option<Purpose>) {
        self.log.push(Entry::Record { table, key: key.to_vec(), value: value.map(<[u8]>::to_vec), purpose });
    }
}

impl Session for Transaction {
    fn adopt(&mut self, _: &Checkpoint) -> Result<Demand> {
        Ok(Demand { packed: true, ..Demand::of(Encoding::Json) })
    }

    fn write(&mut self, ledger: &Encoded) -> Result<()> {
        KeyedRow::all(&ledger.records).for_each(|row| self.push(row, None));
        self.log.push(Entry::Commit {
            ledger: ledger.position,
            purpose: None,
            counts: BTreeMap::new(),
            subjects: None,
        });
        let bundle = |payload| Bundle {
            ledger: ledger.position,
            parent: ledger.parent,
            payload: Payload::Inline(payload),
            late_rows: Vec::new(),
        };
        self.bundles.extend(ledger.packed.clone().map(bundle));
        Ok(())
    }

    fn write_spans(&mut self, changes: &[SpanChange]) -> Result<()> {
        self.spans.extend_from_slice(changes);
        Ok(())
    }

    fn commit(&mut self, checkpoint: &Checkpoint) -> Result<()> {
        let mut committed = self.cluster.0.lock();
        if committed.epoch != self.epoch {
            fault!(Down(Kafka), "the producer is fenced");
        }
        if let Some(before) = committed.checkpoint.replace(checkpoint.to_bytes()) {
            let tables = Checkpoint::from_bytes(&before)?.table_ids()?.into_iter();
            self.log.extend(tables.filter(|table| !checkpoint.tables.contains_key(table.name())).map(Entry::Dropped));
        }
        committed.journal.extend(self.bundles.drain(..).map(|bundle| (bundle.ledger.sequence, bundle)));
        for change in self.spans.drain(..) {
            match change {
                SpanChange::Put(span) => {
                    let stored = Span::parse(&span.key(), span.last_ledger, span.note().as_deref())?;
                    committed.spans.insert(span.key(), stored)
                }
                SpanChange::Delete(span) => committed.spans.remove(&span.key()),
                SpanChange::Link(_) | SpanChange::Unlink(_) => unreachable!("no schedule follows code"),
            };
        }
        committed.follow_load(checkpoint, &mut self.log);
        committed.log.append(&mut self.log);
        Ok(())
    }

    fn note(&mut self, checkpoint: &Checkpoint) -> Result<()> {
        assert!(self.log.is_empty() && self.spans.is_empty(), "a note was made in an open transaction");
        self.commit(checkpoint)
    }

    fn keyed(&mut self) -> Option<&mut dyn Keyed> {
        Some(self)
    }
}

impl Keyed for Transaction {
    fn put(&mut self, rows: &[KeyedRow], purpose: Purpose, _: u32) -> Result<()> {
        rows.iter().for_each(|&row| self.push(row, Some(purpose)));
        Ok(())
    }

    fn mark(&mut self, purpose: Purpose, ledger: &Position, counts: &[(&str, u32)]) -> Result<()> {
        let counts = counts.iter().map(|&(table, count)| (table.to_owned(), count)).collect();
        self.log.push(Entry::Commit { ledger: *ledger, purpose: Some(purpose), counts, subjects: None });
        Ok(())
    }

    fn scanner(&self) -> OpenScanner {
        let cluster = self.cluster.clone();
        Box::new(|_| Ok(Box::new(cluster)))
    }
}

impl Scanner for Cluster {
    fn scan(&mut self, wanted: TableId, visit: &mut dyn FnMut(KeyedRow<'_>) -> Result<()>) -> Result<()> {
        self.0.lock().scans += 1;
        self.log().iter().try_for_each(|entry| match entry {
            Entry::Record { table, key, value, .. } if *table == wanted => {
                visit(KeyedRow { table: wanted, key, value: value.as_deref() })
            }
            _ => Ok(()),
        })
    }
}
