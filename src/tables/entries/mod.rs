//! The tables of ledger entries. Each holds the net change of each of its entries in each ledger.
//!
//! Each is an [`EntryTable`]: a function from one entry's change to rows. So the same code serves a ledger, the
//! reversed view that undoes it, and a snapshot.

pub(super) mod accounts;
pub(super) mod balances;
pub(super) mod claimable_balances;
pub(super) mod config_settings;
pub(super) mod contract_code;
pub(super) mod contract_data;
pub(super) mod data_entries;
mod feed;
pub(super) mod holdings;
pub(super) mod liquidity_pools;
pub(super) mod named;
pub(super) mod offers;
pub(super) mod restored_key;
pub(super) mod signers;
mod storage;
pub(super) mod tokens;
pub(super) mod trustlines;
pub(super) mod ttl;

use anyhow::Result;
use stellar_xdr as xdr;

use super::filter::TableFilter;
use super::rows::Typed;
use super::{BuiltIn, Known, Out, Profile, RowSink, Table};
use crate::ledger::{ChangeKind, Ledger, NetChange, entry, hash_xdr, to_xdr};
use crate::schema::{Datum, Declared, Hex, JsonWriter, Text, Time, Type, Value, Writer, columns};
pub(crate) use feed::Snapshot;
use feed::View;
pub(crate) use named::DeployedAssets;

/// A table whose rows follow from the changes of single entries.
trait EntryTable: Declared + Sized {
    /// As [`Table::PROFILE`].
    const PROFILE: Profile;

    /// Pushes the rows of one entry.
    fn convert<'a>(
        change: &NetChange<'a>,
        view: &View<'_, 'a>,
        buffers: &mut Buffers,
        out: &mut Out<Self>,
    ) -> Result<()>;

    /// The hash that is the key of an evicted entry's row, if the eviction ends that row.
    fn evicted(_key: &xdr::LedgerKey) -> Option<[u8; 32]> {
        None
    }

    /// What its key tells of the row of an entry that is evicted, or that leaves the watchlist.
    fn known_by(_key: &xdr::LedgerKey) -> Known {
        Vec::new()
    }
}

/// Room for what a row borrows. It serves entry after entry.
#[derive(Default)]
struct Buffers {
    json: [JsonWriter; 2],
    xdr: [Vec<u8>; 2],
}

macro_rules! entry_tables {
    ($($table:ident),+) => {
        $(impl Table for super::$table {
            const PROFILE: Profile = <Self as EntryTable>::PROFILE;

            fn rows(ledger: &Ledger, out: &mut Out<Self>) -> Result<()> {
                feed::ledger(ledger, out)
            }
        })+

        impl BuiltIn {
            pub(super) fn extract_snapshot(self, snapshot: &Snapshot, filter: TableFilter, sink: &mut impl RowSink) -> Result<()> {
                let form = sink.form();
                match self {
                    $(Self::$table => feed::snapshot::<super::$table>(snapshot, &mut Out::new(&mut Typed(sink), form, filter)),)+
                    _ => Ok(()),
                }
            }
        }
    };
}

entry_tables! {
    Accounts, Signers, Trustlines, Offers, LiquidityPools, ClaimableBalances, DataEntries, ContractData, ContractCode,
    ConfigSettings, Ttl, RestoredKey, Balances, Tokens
}

columns! {
    /// The columns that end each table of ledger entries.
    pub struct EntryState {
        /// The ledger that last changed the entry as it is shown. For a deleted entry, an earlier one than this.
        last_modified_ledger: u32,
        /// What the ledger did to the entry: 0 created, 1 updated, 2 removed, 4 restored.
        ledger_entry_change: i32,
        /// Whether the entry was removed. The row then shows it as it was when the ledger began.
        deleted: bool,
        /// When the ledger closed.
        closed_at: Time,
        /// The ledger's number.
        ledger_sequence: u32,
    }
}

impl EntryState {
    /// The `ledger_entry_change` of an eviction, which XDR has no number for.
    pub(crate) const EVICTED: i32 = 5;
    /// That of an entry which lives on, and which the watchlist no longer keeps.
    const UNWATCHED: i32 = 6;

    fn new(view: &View, change: &NetChange) -> Self {
        Self::showing(view, change.kind, change.entry)
    }

    fn showing(view: &View, kind: ChangeKind, entry: &xdr::LedgerEntry) -> Self {
        Self {
            last_modified_ledger: entry.last_modified_ledger_seq,
            ledger_entry_change: if view.is_snapshot() {
                xdr::LedgerEntryChangeType::State as i32
            } else {
                kind as i32
            },
            deleted: kind == ChangeKind::Removed,
            closed_at: Time(view.stamp.closed_at),
            ledger_sequence: view.stamp.sequence,
        }
    }
}

fn text(value: impl Text) -> Datum<'static> {
    Datum::Text(value.to_text().into())
}

/// The two columns in which contract data and code have their `LedgerKey`.
fn key_columns(key: &xdr::LedgerKey) -> Known {
    vec![("ledger_key_hash", text(Hex(hash_xdr(key)))), ("ledger_key_hash_base_64", Datum::Bytes(to_xdr(key).into()))]
}

/// An entry that is shown as the XDR of its `LedgerKey`.
#[derive(Clone, Copy, Debug)]
pub struct KeyOf<'a>(pub &'a xdr::LedgerEntry);

impl Value for KeyOf<'_> {
    const TYPE: Type = Type::Bytes;

    fn write(&self, out: &mut impl Writer) {
        out.bytes_from(|bytes| entry::write_key(self.0, bytes));
    }
}
