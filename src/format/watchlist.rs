use crate::schema::{Declared, Digits, Hex, Schema, table};

table! {
    /// One record for each subject that a pipeline watches or has watched, and each span of ledgers in which it did.
    /// A record is written in the same transaction as the first ledger that it bears on.
    pub table Watchlist("watchlist", Entry);

    /// `<pipeline>:<subject>:<first_ledger>`
    key = |row| (row.pipeline, ":", row.subject, ":", Digits(row.first_ledger));

    pub struct WatchlistRow<'a> {
        /// The pipeline that watches it.
        pipeline: &'a str,
        /// An account (`G…`), a contract (`C…`), a pool (`L…`), or an asset (`native` or `CODE:ISSUER`).
        subject: &'a str,
        /// The first ledger in which it is watched.
        first_ledger: u32,
        /// The last one. No value while it is on the list.
        last_ledger: Option<u32>,
        /// What the list's file has for it in a column headed `label` or `id`, such as a customer's number.
        label: Option<&'a str> => since(3),
        /// If it has a value, the record says that the contract `subject` runs this Wasm, or once did, and is followed
        /// for that from `first_ledger` on. The key then has `<subject>/<wasm_hash>`.
        wasm_hash: Option<Hex<&'a [u8; 32]>> => since(3),
    }
}

pub const SCHEMA: &Schema = &Watchlist::SCHEMA;
