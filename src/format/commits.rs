use crate::ledger::Position;
use crate::schema::{Counts, Declared, Digits, Hex, Schema, Time, table};

table! {
    /// One record for each ledger that a pipeline commits, empty ones too, in the same transaction as its rows.
    /// A reader that has as many rows of a ledger as this counts has them all.
    pub table Commits("commits", Progress);

    /// `<pipeline>:<ledger_sequence>`
    key = |row| (row.pipeline, ":", Digits(row.ledger_sequence), row.key_ending());

    pub struct CommitRow<'a> {
        /// The pipeline that wrote the ledger.
        pipeline: &'a str,
        /// The ledger's number.
        ledger_sequence: u32,
        /// The hash of its header, in hex.
        ledger_hash: Hex<&'a [u8; 32]>,
        /// When it closed.
        closed_at: Time,
        /// The rows that it has in each of the pipeline's tables. Tombstones are not rows.
        /// If it is undone, the records that take it back.
        row_counts: Counts<'a>,
        /// Whether the ledger is being taken back. A record of the same number follows when it is written again.
        undone: bool,
        /// Whether this marks the end of a snapshot, and no ledger. Its key then ends in `:snapshot`, and `row_counts`
        /// has the snapshot's rows, which no ledger's record counts.
        snapshot: Option<bool> => since(2),
        /// Whether this marks the end of a replay for subjects that joined the watchlist, and no ledger. Its key then
        /// ends in `:replay`, and `row_counts` has the replay's rows, which no ledger's record counts.
        replay: Option<bool> => since(3),
    }
}

pub const SCHEMA: &Schema = &Commits::SCHEMA;

impl<'a> CommitRow<'a> {
    pub fn new(pipeline: &'a str, ledger: &'a Position, counts: &'a [(&'a str, u32)], undone: bool) -> Self {
        Self {
            pipeline,
            ledger_sequence: ledger.sequence,
            ledger_hash: Hex(&ledger.hash),
            closed_at: Time(ledger.closed_at),
            row_counts: Counts(counts),
            undone,
            snapshot: Some(false),
            replay: Some(false),
        }
    }

    /// The marker of a snapshot that became whole when the pipeline stood at `ledger`. It needs revision 2.
    pub fn end_of_snapshot(pipeline: &'a str, ledger: &'a Position, counts: &'a [(&'a str, u32)]) -> Self {
        Self { snapshot: Some(true), ..Self::new(pipeline, ledger, counts, false) }
    }

    /// The same for a replay. Before revision 3, only its key and its header tell it from a ledger's record.
    pub fn end_of_replay(pipeline: &'a str, ledger: &'a Position, counts: &'a [(&'a str, u32)]) -> Self {
        Self { replay: Some(true), ..Self::new(pipeline, ledger, counts, false) }
    }

    fn key_ending(&self) -> &'static str {
        match (self.snapshot, self.replay) {
            (Some(true), _) => ":snapshot",
            (_, Some(true)) => ":replay",
            _ => "",
        }
    }
}
