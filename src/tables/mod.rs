//! The tables. Each is a pure function from a ledger to typed rows, and knows no format.
//!
//! Adding a table takes one file, and one line in the registry below.

mod assets;
mod call_events;
mod contract_calls;
pub(crate) mod corrections;
mod effects;
mod entries;
mod events;
mod filter;
mod ledger_transaction;
mod ledgers;
mod nested;
mod operations;
mod plain;
mod rows;
mod scval;
mod stored;
#[cfg(test)]
pub(crate) mod tests;
mod token_transfer;
mod trades;
mod transactions;
mod values;

use anyhow::Result;

use crate::ledger::Ledger;
use crate::schema::{Declared, Form, Kind, Schema};
pub use effects::EffectTokens;
pub(crate) use entries::Snapshot;
pub use entries::config_settings::SettingValues;
pub use entries::{EntryState, KeyOf};
pub use events::EventColumns;
pub(crate) use filter::Filter;
pub use operations::{OperationTokens, TraceCode};
pub use plain::PlainText;
pub(crate) use rows::RowSink;
pub use rows::{Out, Rows, Update};
pub(crate) use stored::keeps_stored;
pub use token_transfer::TypedAsset;
pub use transactions::{Bounds, Signature, SignatureText};
pub use values::{BalanceId, EnumName, Escaped, Numbered, SnakeName, Xdr};

/// A table: its declaration, and how its rows follow from a ledger.
pub trait Table: Declared + Sized {
    /// Whether stellar-etl's files have this table too.
    const IN_FILES: bool = true;

    /// Pushes the ledger's rows in order. The same meta always gives the same rows.
    fn rows(ledger: &Ledger, out: &mut Out<Self>) -> Result<()>;

    /// Calls `visit` with each row that the table's topic gets for `ledger`.
    ///
    /// An evicted entry has no row. To keep track of entries, use [`for_each_update`](Self::for_each_update).
    fn for_each(ledger: &Ledger, visit: impl FnMut(&Self::Row<'_>)) -> Result<()> {
        Self::rows(ledger, &mut Out::new(&mut rows::Visit(visit), Form::Stream, Default::default()))
    }

    /// Calls `visit` with the key of each record that the table's topic gets for `ledger`, and with what became of that
    /// key. Folding these gives the live entries.
    fn for_each_update(ledger: &Ledger, visit: impl FnMut(&str, Update<Self::Row<'_>>)) -> Result<()> {
        let mut rows = rows::VisitUpdates { visit, key: Vec::new() };
        Self::rows(ledger, &mut Out::new(&mut rows, Form::Stream, Default::default()))
    }
}

macro_rules! registry {
    ($($($module:ident)::+ => $table:ident, $row:ident;)+) => {
        $(pub use $($module)::+::{$row, $table};)+

        /// One of the tables, for choosing among them at run time.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum TableId {
            $(#[doc = concat!("See [`", stringify!($table), "`].")] $table,)+
        }

        impl TableId {
            /// Every table: the [`RELEASED`](Self::RELEASED) ones, then the [`DERIVED`](Self::DERIVED).
            pub const ALL: &[TableId] = &[$(Self::$table),+];

            /// The table's declaration.
            pub fn schema(self) -> &'static Schema {
                match self {
                    $(Self::$table => &$table::SCHEMA,)+
                }
            }

            /// Whether the table exists in this form.
            pub fn is_in(self, form: Form) -> bool {
                match self {
                    $(Self::$table => form == Form::Stream || $table::IN_FILES,)+
                }
            }

            /// Hands `sink` the table's rows for `ledger`, as far as `filter` keeps them.
            pub(crate) fn extract(self, ledger: &Ledger, filter: &Filter, sink: &mut impl RowSink) -> Result<()> {
                let form = sink.form();
                match self {
                    $(Self::$table => $table::rows(ledger, &mut Out::new(&mut rows::Typed(sink), form, filter.of(self))),)+
                }
            }
        }
    };
}

// A new table goes last, which puts it in the group `derived`.
registry! {
    ledgers => Ledgers, LedgerRow;
    transactions => Transactions, TransactionRow;
    ledger_transaction => LedgerTransaction, LedgerTransactionRow;
    operations => Operations, OperationRow;
    effects => Effects, EffectRow;
    trades => Trades, TradeRow;
    assets => Assets, AssetRow;
    events => ContractEvents, ContractEventRow;
    events => DiagnosticEvents, DiagnosticEventRow;
    token_transfer => TokenTransfer, TokenTransferRow;
    entries::accounts => Accounts, AccountRow;
    entries::signers => Signers, SignerRow;
    entries::trustlines => Trustlines, TrustlineRow;
    entries::offers => Offers, OfferRow;
    entries::liquidity_pools => LiquidityPools, LiquidityPoolRow;
    entries::claimable_balances => ClaimableBalances, ClaimableBalanceRow;
    entries::data_entries => DataEntries, DataEntryRow;
    entries::contract_data => ContractData, ContractDataRow;
    entries::contract_code => ContractCode, ContractCodeRow;
    entries::config_settings => ConfigSettings, ConfigSettingRow;
    entries::ttl => Ttl, TtlRow;
    entries::restored_key => RestoredKey, RestoredKeyRow;
    entries::balances => Balances, BalanceRow;
    entries::tokens => Tokens, TokenRow;
    contract_calls => ContractCalls, ContractCallRow;
    call_events => CallEvents, CallEventRow;
}

impl TableId {
    /// The tables of the first release: the default, and the group `all`. Users have made topics and ACLs for exactly
    /// these, so it never grows.
    pub const RELEASED: &[TableId] = Self::ALL.split_at(Self::RestoredKey as usize + 1).0;

    /// The group `derived`: the tables that are only written when they are asked for.
    pub const DERIVED: &[TableId] = Self::ALL.split_at(Self::RELEASED.len()).1;

    /// The table's name in topics and file names.
    pub fn name(self) -> &'static str {
        self.schema().name
    }

    /// The released tables of one kind, which are the groups `history` and `entries`.
    pub(crate) fn of_kind(kind: Kind) -> impl Iterator<Item = Self> {
        Self::RELEASED.iter().copied().filter(move |table| table.schema().kind == kind)
    }

    /// The names of `tables`, with commas between them.
    pub(crate) fn list<'a>(tables: impl IntoIterator<Item = &'a Self>) -> String {
        tables.into_iter().map(|table| table.name()).collect::<Vec<_>>().join(",")
    }

    /// The table with exactly this name.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|table| table.name() == name)
    }
}

impl std::fmt::Display for TableId {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.pad(self.name())
    }
}
