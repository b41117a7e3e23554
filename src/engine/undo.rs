//! Working out what takes a ledger back.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use bytes::Bytes;

use crate::error::fault;
use crate::format::{Encoder, Encoding, RecordKind, Records, TableRecords};
use crate::ledger::{Ledger, Position, on_deep_stack};
use crate::schema::Kind;
use crate::sink::KeyedRow;
use crate::source::{Inflater, Undecoded};
use crate::state::journal::Bundle;
use crate::state::{Checkpoint, Format, Freshness, Timeline, Verdict, row_key};
use crate::tables::TableId;

/// A key with its earlier value, or with none for a tombstone.
type Reversal = (Bytes, Option<Bytes>);

/// The records that take one ledger back, table by table.
#[derive(Debug, Default)]
pub struct Retraction(Vec<(TableId, Vec<Reversal>)>);

impl Retraction {
    pub fn rows(&self) -> impl Iterator<Item = KeyedRow<'_>> {
        self.0.iter().flat_map(|(table, rows)| {
            rows.iter().map(|(key, value)| KeyedRow { table: *table, key, value: value.as_deref() })
        })
    }

    pub fn counts(&self) -> impl Iterator<Item = (TableId, usize)> {
        self.0.iter().map(|(table, rows)| (*table, rows.len()))
    }
}

/// Refuses to go back to `survivor` if rows were loaded that show a later state.
pub fn check_floor(checkpoint: &Checkpoint, survivor: u32) -> Result<()> {
    match checkpoint.snapshot_floor() {
        Some(floor) if survivor < floor => fault!(
            Mismatch,
            "cannot go back to ledger {survivor}: the pipeline has a snapshot of ledger {floor}, which cannot be undone. \
             Nothing was changed";
            "to go back further than that, {}", checkpoint.format.start_anew()
        ),
        _ => Ok(()),
    }
}

/// Takes ledgers back, newest first.
///
/// A history table loses what the ledger's own epoch wrote to it, and what replays have added. Entries are set back under the terms in force
/// instead: those then hold for every ledger after the survivor, so each entry ends as the survivor left it. What they
/// exclude and no sweep has removed yet is removed here, since its subject may be back before a sweep sees it.
pub struct Retractor<'a> {
    timeline: &'a Timeline,
    entries: Encoder,
    runs: Vec<std::ops::RangeInclusive<u32>>,
    /// For the history tables, with the first ledger that it serves.
    of_epoch: Option<(u32, Encoder)>,
    /// As of after the undo, with the ledger that survives it.
    freshness: Option<(Position, Freshness)>,
}

impl<'a> Retractor<'a> {
    pub fn new(timeline: &'a Timeline, encoding: Encoding) -> Result<Self> {
        let next = timeline.checkpoint.next_ledger();
        let mut entries = timeline.at(next)?.encoder(encoding);
        entries.tables.retain(|table| table.kind() == Kind::Entry);
        Ok(Self { timeline, entries, runs: timeline.runs_up_to(next), of_epoch: None, freshness: None })
    }

    pub fn retract(&mut self, bundle: &Bundle, survivor: Position) -> Result<Retraction> {
        let retraction = match self.timeline.checkpoint.format {
            Format::Kv => self.restore(bundle, survivor),
            _ => on_deep_stack(|| self.derive(bundle, survivor)),
        };
        retraction.with_context(|| format!("cannot undo ledger {}", bundle.ledger.sequence))
    }

    fn encoder_of_epoch(&mut self, ledger: u32) -> Result<Encoder> {
        if let Some((_, encoder)) = self.of_epoch.as_ref().filter(|(first, _)| *first <= ledger) {
            return Ok(encoder.clone());
        }
        let first = self.runs.iter().find(|run| run.contains(&ledger)).map_or(ledger, |run| *run.start());
        let mut encoder =
            self.timeline.with_list(ledger, || self.timeline.served_at(ledger))?.encoder(self.entries.encoding.clone());
        encoder.tables.retain(|table| table.kind() == Kind::History);
        self.of_epoch = Some((first, encoder.clone()));
        Ok(encoder)
    }

    /// Whether `ledger` had another list than the one in force, and what only that list kept may still be there.
    fn may_have_unswept(&self, ledger: u32) -> bool {
        let checkpoint = &self.timeline.checkpoint;
        checkpoint.owes_sweep() && checkpoint.watchlist.as_ref().is_some_and(|list| ledger < list.first_ledger)
    }

    /// Derives the rows of the ledger in `bundle` again, and its entry changes in reverse.
    fn derive(&mut self, bundle: &Bundle, survivor: Position) -> Result<Retraction> {
        let sequence = bundle.ledger.sequence;
        let of_epoch = self.encoder_of_epoch(sequence)?;
        let network = self.timeline.network();
        let mut happened = Records::default();
        let mut entries = Records::default();
        let mut as_written = Records::default();
        let undecoded = Undecoded::packed(sequence, "the undo journal".into(), bundle.payload.read()?);
        undecoded.decode(&mut Inflater::new()?, |meta| {
            let ledger = Ledger::new(meta, &network);
            of_epoch.encode(&ledger, &mut happened)?;
            let reversed = ledger.reversed(survivor);
            if self.may_have_unswept(sequence) {
                let encoder = Encoder { watchlist: of_epoch.watchlist.clone(), ..self.entries.clone() };
                encoder.encode(&reversed, &mut as_written)?;
            }
            self.entries.encode(&reversed, &mut entries)
        })?;
        let removed = happened.tables().map(|rows| (rows.table, rows.iter().map(|row| tombstone(row.key)).collect()));
        let set_back = entries.tables().map(|rows| (rows.table, reversals(rows, &as_written)));
        Ok(Retraction(removed.chain(set_back).collect()))
    }

    /// Puts back the rows that the ledger overwrote in the embedded store, but none that a sweep would have removed.
    fn restore(&mut self, bundle: &Bundle, survivor: Position) -> Result<Retraction> {
        if self.entries.watchlist.is_some() && self.freshness.as_ref().is_none_or(|(of, _)| *of != survivor) {
            let mut rewound = self.timeline.clone();
            rewound.rewind(survivor)?;
            self.freshness = Some((survivor, Freshness::of(&rewound)));
        }
        let writes = bundle.overwritten()?;
        let mut retraction = Retraction::default();
        for &table in &self.entries.tables {
            let prefix = row_key(table.name(), b"");
            let mut reversals = Vec::new();
            for (key, earlier) in writes.iter().filter(|(key, _)| key.starts_with(&prefix)) {
                let key = key.slice(prefix.len()..);
                let is_kept = match (&self.freshness, earlier) {
                    (Some((_, freshness)), Some(row)) => freshness.judge(table, row)? == Verdict::Fresh,
                    _ => true,
                };
                reversals.push((key, earlier.clone().filter(|_| is_kept)));
            }
            retraction.0.push((table, reversals));
        }
        Ok(retraction)
    }
}

fn tombstone(key: &[u8]) -> Reversal {
    (Bytes::copy_from_slice(key), None)
}

/// A reversed ledger's `rows`, and a tombstone for each other key that their table has in `as_written`.
fn reversals(rows: &TableRecords, as_written: &Records) -> Vec<Reversal> {
    let written = KeyedRow::all(as_written).filter(|row| row.table == rows.table);
    let mut excluded: BTreeSet<_> = written.map(|row| row.key).collect();
    let mut reversals = Vec::new();
    for record in rows.iter() {
        // An entry that never was gets no `deleted` row before its tombstone.
        if record.kind == RecordKind::Removal {
            reversals.pop();
        }
        reversals.push((Bytes::copy_from_slice(record.key), record.value.map(Bytes::copy_from_slice)));
        excluded.remove(record.key);
    }
    reversals.extend(excluded.into_iter().map(tombstone));
    reversals
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sample::{self, LakeWriter, PASSPHRASE, entry, op, tx};
    use crate::schema::Revision;
    use crate::state::Spans;
    use crate::state::journal::Payload;
    use crate::watch::Watchlist;

    fn at(sequence: u32) -> Position {
        Position { sequence, ..Position::default() }
    }

    /// A pipeline of `accounts` that has written ledgers 2 to 8.
    fn timeline() -> Timeline {
        let mut timeline =
            Timeline { checkpoint: Checkpoint::new(PASSPHRASE, Format::Json, 2), spans: Spans::default() };
        timeline.set_tables(&[TableId::ACCOUNTS], Revision::LATEST).unwrap();
        timeline.checkpoint.advance(at(8));
        timeline
    }

    #[test]
    fn an_entry_that_the_list_excludes_is_removed_unless_a_sweep_has_done_that() {
        let meta = sample::ledger(8).tx(tx("alice").op(op::create_account("new", 1).creates(entry::account("new"))));
        let payload = Payload::Inline(zstd::bulk::compress(&LakeWriter::batch_xdr(&[meta.build()]), 1).unwrap().into());
        let bundle = Bundle { ledger: at(8), parent: at(7), payload, late_rows: Vec::new() };
        let removes_new = |timeline: &Timeline| {
            let retraction = Retractor::new(timeline, Encoding::Json).unwrap().retract(&bundle, at(7)).unwrap();
            retraction.rows().any(|row| row.key == sample::account("new").to_string().as_bytes() && row.value.is_none())
        };
        let mut timeline = timeline();
        let bob = sample::account("bob").to_string().parse().unwrap();
        timeline.watch(&Watchlist::new(&timeline.network(), [bob]), None).unwrap();

        assert!(removes_new(&timeline));
        timeline.checkpoint.jobs.swept_mut();
        timeline.checkpoint.jobs.end_sweep();
        assert!(!removes_new(&timeline));
    }

    #[test]
    fn a_load_bars_an_undo_only_once_it_has_written_and_is_otherwise_owed_again() {
        let mut timeline = timeline();
        timeline.want_snapshot().unwrap();
        timeline.begin_snapshot(8, false).unwrap();
        let mut begun = timeline.clone();
        begun.note_loaded_rows(8);

        assert!(check_floor(&begun.checkpoint, 7).is_err());
        check_floor(&timeline.checkpoint, 7).unwrap();
        timeline.rewind(at(7)).unwrap();
        assert!(timeline.checkpoint.jobs.load().is_none() && timeline.checkpoint.jobs.has_snapshot());
    }
}
