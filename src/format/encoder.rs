//! Runs tables over a ledger, and encodes each row as it comes.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::mem::{swap, take};
use std::sync::Arc;

use anyhow::{Context, Result};
use serde_json::value::RawValue;

use super::avro::{self, AvroWriter};
use super::records::{Ends, RecordKind, Records, TableRecords, Tally};
use crate::ledger::{Crew, Ledger, Position, Toid};
use crate::schema::{Column, Datum, Declared, DynamicRow, Form, JsonWriter, Kind, Revision, Row, RowShape, Writer};
use crate::tables::{Decoder, Filter, Known, RowSink, Snapshot, TableId};
use crate::watch::Watchlist;

/// String fields that are added to every row of a JSON file, in place of any column of the same name.
pub type ExtraFields = BTreeMap<String, String>;

/// What rows become.
#[derive(Clone, Debug)]
pub enum Encoding {
    /// Lines of a JSON file.
    JsonLines(ExtraFields),
    /// JSON values for a topic or the embedded store.
    Json,
    /// Avro values for a topic, or for exact Parquet. A table that has a schema id here gets Confluent's framing.
    Avro(BTreeMap<&'static str, u32>),
}

impl Encoding {
    pub(super) fn form(&self) -> Form {
        match self {
            Self::JsonLines(_) => Form::Files,
            Self::Json | Self::Avro(_) => Form::Stream,
        }
    }

    /// Encodes a row that belongs to no ledger's tables.
    pub fn encode_one<T: Declared>(&self, row: &T::Row<'_>, revision: Revision) -> Vec<u8> {
        let mut values = Values::new(self, Vec::with_capacity(128));
        values.write(&Whole { position: None, row, revision }, &self.prefix(T::SCHEMA.name));
        take(values.out())
    }

    fn prefix(&self, table: &str) -> Vec<u8> {
        match self {
            Self::Avro(ids) => ids.get(table).map_or_else(Vec::new, |&id| avro::frame(id).to_vec()),
            _ => Vec::new(),
        }
    }
}

/// Which rows to make of a ledger, and in what encoding.
#[derive(Clone, Debug)]
pub struct Encoder {
    pub encoding: Encoding,
    pub tables: Vec<TableId>,
    /// Which columns the stream's rows have.
    pub revision: Revision,
    /// If there is one, only its subjects' transactions and entries give rows.
    pub watchlist: Option<Arc<Watchlist>>,
    /// The rows that this list keeps are there already: they are left out, and the others are numbered after them.
    pub beyond: Option<Arc<Watchlist>>,
    /// The declared contracts. Their tables have rows only if it is there.
    pub decoder: Option<Arc<Decoder>>,
    /// Whether input that cannot be converted is skipped and reported, instead of failing the ledger.
    pub lenient: bool,
    /// Whether each row is also encoded as cells: the files' columns as an Avro datum, which is how it travels to a
    /// Parquet file.
    pub with_cells: bool,
    /// Whether a tombstone that follows no `deleted` row, as an eviction's, has such a row as its value. Every column is
    /// nullable there, and the unknown ones are null.
    pub shows_evictions: bool,
}

impl Encoder {
    /// An encoder of every row of `tables`.
    pub fn new(encoding: Encoding, tables: Vec<TableId>) -> Self {
        Self {
            encoding,
            tables,
            revision: Revision::LATEST,
            watchlist: None,
            beyond: None,
            decoder: None,
            lenient: false,
            with_cells: false,
            shows_evictions: false,
        }
    }

    /// Replaces what `records` holds with the rows of `ledger`.
    pub fn encode(&self, ledger: &Ledger, records: &mut Records) -> Result<()> {
        ledger.check_network()?;
        self.fill(records, ledger.position, ledger.meta.crew, |table, filter, sink| table.extract(ledger, filter, sink))
    }

    /// Replaces what `records` holds with the rows of a snapshot's entries. A table that has no snapshot is listed
    /// without records.
    pub fn encode_entries(&self, snapshot: &Snapshot, records: &mut Records) -> Result<()> {
        self.fill(records, snapshot.stamp, Crew::ALONE, |table, filter, sink| {
            table.extract_snapshot(snapshot, filter, sink)
        })
    }

    fn filter<'f>(&'f self, watchlist: Option<&'f Watchlist>) -> Filter<'f> {
        Filter::new(watchlist).decoding(self.decoder.as_deref())
    }

    fn fill(
        &self,
        records: &mut Records,
        ledger: Position,
        crew: Crew,
        extract: impl Fn(TableId, &Filter, &mut TableEncoder) -> Result<()> + Sync,
    ) -> Result<()> {
        records.clear_for(&self.tables);
        let filter = self.filter(self.watchlist.as_deref());
        let earlier = self.beyond.as_deref().map(|list| self.filter(Some(list)));
        let rows = |sink: &mut TableEncoder| {
            if let Some(earlier) = &earlier {
                sink.earlier.is_listing = true;
                extract(sink.records.table, earlier, sink)?;
                sink.earlier.is_listing = false;
            }
            extract(sink.records.table, &filter, sink)
        };
        let mut outcomes = Vec::from_iter(self.tables.iter().map(|_| Ok(Default::default())));
        let mut work = Vec::from_iter(records.tables.iter_mut().zip(&mut outcomes));
        if crew != Crew::ALONE {
            // The tables that were largest before go first, so that the threads end together.
            work.sort_by_key(|(table, _)| Reverse(table.capacity()));
        } else {
            // Entries are read while building has left them in the cache, and the bulky tables flush it last.
            work.sort_by_key(|(table, _)| (table.table.kind() == Kind::History, table.table.profile().is_bulky));
        }
        crew.for_each(work, |(table, outcome)| {
            *outcome = TableEncoder::new(self, table, ledger).and_then(|sink| sink.fill(rows))
        });
        for outcome in outcomes {
            let (tally, skipped) = outcome?;
            records.tally += tally;
            records.skipped.extend(skipped);
        }
        Ok(())
    }
}

enum Values {
    Json(JsonWriter),
    Avro(AvroWriter),
}

impl Values {
    fn new(encoding: &Encoding, out: Vec<u8>) -> Self {
        match encoding {
            Encoding::JsonLines(_) | Encoding::Json => Self::Json(JsonWriter::new(encoding.form(), out)),
            Encoding::Avro(_) => Self::Avro(AvroWriter::new(encoding.form(), out)),
        }
    }

    fn out(&mut self) -> &mut Vec<u8> {
        match self {
            Self::Json(json) => &mut json.out,
            Self::Avro(avro) => &mut avro.out,
        }
    }

    fn write(&mut self, row: &impl Row, prefix: &[u8]) {
        match self {
            Self::Json(json) => json.record(row),
            Self::Avro(avro) => {
                avro.out.extend_from_slice(prefix);
                avro.record(row);
            }
        }
    }
}

/// A row as it is written: its `position`, if it has one, and then the columns of each revision in turn.
struct Whole<'r, R> {
    position: Option<i64>,
    row: &'r R,
    revision: Revision,
}

impl<R: Row> Row for Whole<'_, R> {
    fn fields(revision: Revision) -> Vec<Column> {
        R::fields(revision)
    }

    fn write_fields(&self, out: &mut impl Writer) {
        if let Some(position) = &self.position {
            out.column(&Column::POSITION, position);
        }
        self.row.write_fields(out);
        for revision in self.revision.and_older().skip(1) {
            self.row.write_added_fields(revision, out);
        }
    }
}

/// The extra fields as they apply to one table.
struct Extra {
    /// What takes the place of a row's closing brace.
    ending: Vec<u8>,
    /// The columns that give way.
    replaced: Vec<&'static str>,
}

impl Extra {
    fn new(fields: &ExtraFields, table: TableId) -> Result<Self> {
        let mut ending = serde_json::to_vec(fields)?;
        ending[0] = b',';
        let names = table
            .schema()
            .columns(Form::Files, Revision::FIRST)
            .into_iter()
            .flat_map(|column| [Some(column.name), column.twin]);
        Ok(Self { ending, replaced: names.flatten().filter(|name| fields.contains_key(*name)).collect() })
    }

    fn apply(&self, out: &mut Vec<u8>, row_start: usize) {
        if !self.replaced.is_empty() {
            let row = out.split_off(row_start);
            let mut columns: BTreeMap<&str, &RawValue> = serde_json::from_slice(&row).expect("a row is a JSON object");
            columns.retain(|name, _| !self.replaced.contains(name));
            serde_json::to_writer(&mut *out, &columns).expect("memory takes any write");
        }
        out.pop();
        let is_empty = out.len() == row_start + 1;
        out.extend_from_slice(&self.ending[usize::from(is_empty)..]);
    }
}

/// The rows of one table that are there already: see [`Encoder::beyond`].
#[derive(Default)]
struct Earlier {
    is_listing: bool,
    keys: std::collections::HashSet<Vec<u8>>,
    /// Those rows, and the ones that have been added.
    count: u32,
}

impl Earlier {
    /// The rank of the row with this key, if it is a new one.
    fn rank(&mut self, key: Vec<u8>) -> Option<u32> {
        if !self.is_listing && self.keys.contains(&key) {
            return None;
        }
        self.count += 1;
        self.keys.extend(self.is_listing.then_some(key));
        (!self.is_listing).then_some(self.count - 1)
    }
}

/// Encodes one table's rows. The writers have its buffers meanwhile.
struct TableEncoder<'e> {
    encoder: &'e Encoder,
    records: &'e mut TableRecords,
    values: Values,
    cells: AvroWriter,
    first_position: i64,
    kind: Kind,
    /// Those of a tombstone's row, if it is to have one.
    sparse_columns: Option<Vec<Column>>,
    prefix: Vec<u8>,
    extra: Option<Extra>,
    /// The first slot of the unit that is being converted.
    unit: usize,
    earlier: Earlier,
    tally: Tally,
    skipped: Vec<String>,
}

impl<'e> TableEncoder<'e> {
    fn new(encoder: &'e Encoder, records: &'e mut TableRecords, ledger: Position) -> Result<Self> {
        let table = records.table;
        let is_sparse = encoder.shows_evictions && table.has_sparse_rows();
        Ok(Self {
            encoder,
            values: Values::new(&encoder.encoding, take(Arc::make_mut(&mut records.values))),
            cells: AvroWriter::new(Form::Files, take(&mut records.cells)),
            records,
            first_position: Toid::ledger(ledger.sequence).0,
            kind: table.kind(),
            sparse_columns: is_sparse.then(|| table.schema().sparse_columns(encoder.revision)),
            prefix: encoder.encoding.prefix(table.name()),
            extra: match &encoder.encoding {
                Encoding::JsonLines(fields) if !fields.is_empty() => Some(Extra::new(fields, table)?),
                _ => None,
            },
            unit: 0,
            earlier: Earlier::default(),
            tally: Tally::default(),
            skipped: Vec::new(),
        })
    }

    /// Returns the units that were converted, and why those that failed were skipped.
    fn fill(mut self, extract: impl FnOnce(&mut Self) -> Result<()>) -> Result<(Tally, Vec<String>)> {
        let outcome = extract(&mut self).with_context(|| format!("table {}", self.records.table));
        if outcome.is_err() {
            self.tally.attempted += 1;
            self.unit = 0;
        }
        let outcome = self.end_attempt(outcome);
        self.swap_buffers();
        outcome.map(|()| (self.tally, self.skipped))
    }

    fn swap_buffers(&mut self) {
        swap(self.values.out(), Arc::make_mut(&mut self.records.values));
        swap(&mut self.cells.out, &mut self.records.cells);
    }

    fn end_key(&mut self, kind: RecordKind, key: &[u8], known: &dyn Fn() -> Known) {
        self.records.keys.extend_from_slice(key);
        if let Some(columns) = &self.sparse_columns {
            let mut known = BTreeMap::from_iter(known());
            let values = Vec::from_iter(columns.iter().map(|column| known.remove(column.name).unwrap_or(Datum::Null)));
            self.values.write(&DynamicRow { key: "", columns, values: &values }, &self.prefix);
        }
        self.close(kind);
    }

    fn close(&mut self, kind: RecordKind) {
        let ends = Ends { key: self.records.keys.len(), value: self.values.out().len(), cells: self.cells.out.len() };
        self.records.slots.push((kind, ends));
    }
}

impl RowSink for TableEncoder<'_> {
    fn form(&self) -> Form {
        self.encoder.encoding.form()
    }

    fn row<T: RowShape>(&mut self, row: &T::Row<'_>, mut rank: u32, removal: bool) {
        if self.encoder.beyond.is_some() {
            let mut key = Vec::new();
            T::write_key(row, &mut key);
            let Some(after_the_others) = self.earlier.rank(key) else { return };
            rank = after_the_others;
        }
        let stream = self.form() == Form::Stream;
        let key_start = self.records.keys.len();
        let value_start = self.values.out().len();
        if stream || self.kind == Kind::Sighting {
            T::write_key(row, &mut self.records.keys);
        }
        let position = (self.kind == Kind::History).then_some(self.first_position | i64::from(rank));
        let row = Whole { position, row, revision: self.encoder.revision };
        self.values.write(&row, &self.prefix);
        if self.encoder.with_cells {
            self.cells.record(&row);
        }
        if let Encoding::JsonLines(_) = self.encoder.encoding {
            if let Some(extra) = &self.extra {
                extra.apply(self.values.out(), value_start);
            }
            self.values.out().push(b'\n');
        }
        self.close(RecordKind::Row);
        if stream && removal {
            self.records.keys.extend_from_within(key_start..);
            self.close(RecordKind::Removal);
        }
    }

    fn eviction(&mut self, key: &[u8], known: &dyn Fn() -> Known) {
        self.end_key(RecordKind::Eviction, key, known);
    }

    fn unwatched(&mut self, key: &[u8], known: &dyn Fn() -> Known) {
        self.end_key(RecordKind::Unwatched, key, known);
    }

    fn begin_attempt(&mut self) {
        self.tally.attempted += 1;
        self.unit = self.records.slots.len();
    }

    fn end_attempt(&mut self, outcome: Result<()>) -> Result<()> {
        match outcome {
            Err(error) if self.encoder.lenient => {
                self.swap_buffers();
                self.records.truncate(self.unit);
                self.swap_buffers();
                self.tally.failed += 1;
                self.skipped.push(format!("{error:#}"));
                Ok(())
            }
            outcome => outcome,
        }
    }
}
