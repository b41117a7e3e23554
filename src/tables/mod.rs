//! The tables. Each is a pure function from a ledger to typed rows, and knows no format.
//!
//! Adding a table takes one file, and one line in the registry below.

mod assets;
mod balance_changes;
mod call_events;
mod catalog;
mod contract_calls;
mod decoded;
mod effects;
mod entries;
mod events;
mod filter;
mod groups;
mod ledger_transaction;
mod ledgers;
mod movements;
mod nested;
mod operations;
mod plain;
mod profile;
mod rows;
mod scval;
mod stored;
mod swaps;
#[cfg(test)]
pub(crate) mod tests;
mod token_transfer;
mod trades;
mod transactions;
mod values;

use anyhow::Result;

use crate::ledger::Ledger;
use crate::schema::{Declared, Form};
pub use balance_changes::Quantity;
pub(crate) use catalog::Catalog;
pub use catalog::TableId;
use catalog::{Definition, Maker};
#[cfg(test)]
pub(crate) use decoded::tests::assert_gives_valid_schemas;
pub(crate) use decoded::{Decoder, InGroup, with_declared};
pub use effects::EffectTokens;
pub use entries::config_settings::SettingValues;
pub(crate) use entries::{DeployedAssets, Snapshot};
pub use entries::{EntryState, KeyOf};
pub use events::EventColumns;
pub(crate) use filter::Filter;
pub(crate) use groups::{Group, Tables};
pub use operations::{OperationTokens, TraceCode};
pub use plain::{PlainJson, PlainText};
pub(crate) use profile::{Owner, Owners, Profile, Release, Varies};
pub(crate) use rows::{Known, RowSink};
pub use rows::{Out, Update};
pub(crate) use stored::{keeps_stored, owners_of};
pub use token_transfer::TypedAsset;
pub use transactions::{Bounds, Signature, SignatureText};
pub use values::{BalanceId, EnumName, Escaped, Numbered, SnakeName, Xdr};

/// A table: its declaration, and how its rows follow from a ledger.
pub trait Table: Declared + Sized {
    /// Its properties besides its columns.
    const PROFILE: Profile;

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
    ($($id:ident: $($module:ident)::+ => $table:ident, $row:ident;)+) => {
        $(pub use $($module)::+::{$row, $table};)+

        /// Picks a built-in table's code, which is compiled for each kind of sink.
        #[derive(Clone, Copy)]
        enum BuiltIn {
            $($table,)+
        }

        impl BuiltIn {
            fn extract(self, ledger: &Ledger, filter: filter::TableFilter, sink: &mut impl RowSink) -> Result<()> {
                let form = sink.form();
                match self {
                    $(Self::$table => $table::rows(ledger, &mut Out::new(&mut rows::Typed(sink), form, filter)),)+
                }
            }
        }

        impl TableId {
            $(
                #[doc = concat!("See [`", stringify!($table), "`].")]
                pub const $id: Self = Self(&Definition {
                    schema: $table::SCHEMA,
                    profile: <$table as Table>::PROFILE,
                    maker: Maker::BuiltIn(BuiltIn::$table),
                });
            )+

            /// Every built-in table.
            pub const BUILT_IN: &[Self] = &[$(Self::$id),+];
        }
    };
}

registry! {
    LEDGERS: ledgers => Ledgers, LedgerRow;
    TRANSACTIONS: transactions => Transactions, TransactionRow;
    LEDGER_TRANSACTION: ledger_transaction => LedgerTransaction, LedgerTransactionRow;
    OPERATIONS: operations => Operations, OperationRow;
    EFFECTS: effects => Effects, EffectRow;
    TRADES: trades => Trades, TradeRow;
    ASSETS: assets => Assets, AssetRow;
    CONTRACT_EVENTS: events => ContractEvents, ContractEventRow;
    DIAGNOSTIC_EVENTS: events => DiagnosticEvents, DiagnosticEventRow;
    TOKEN_TRANSFER: token_transfer => TokenTransfer, TokenTransferRow;
    ACCOUNTS: entries::accounts => Accounts, AccountRow;
    SIGNERS: entries::signers => Signers, SignerRow;
    TRUSTLINES: entries::trustlines => Trustlines, TrustlineRow;
    OFFERS: entries::offers => Offers, OfferRow;
    LIQUIDITY_POOLS: entries::liquidity_pools => LiquidityPools, LiquidityPoolRow;
    CLAIMABLE_BALANCES: entries::claimable_balances => ClaimableBalances, ClaimableBalanceRow;
    DATA_ENTRIES: entries::data_entries => DataEntries, DataEntryRow;
    CONTRACT_DATA: entries::contract_data => ContractData, ContractDataRow;
    CONTRACT_CODE: entries::contract_code => ContractCode, ContractCodeRow;
    CONFIG_SETTINGS: entries::config_settings => ConfigSettings, ConfigSettingRow;
    TTL: entries::ttl => Ttl, TtlRow;
    RESTORED_KEY: entries::restored_key => RestoredKey, RestoredKeyRow;
    BALANCES: entries::balances => Balances, BalanceRow;
    TOKENS: entries::tokens => Tokens, TokenRow;
    CONTRACT_CALLS: contract_calls => ContractCalls, ContractCallRow;
    CALL_EVENTS: call_events => CallEvents, CallEventRow;
    BALANCE_CHANGES: balance_changes => BalanceChanges, BalanceChangeRow;
    SWAPS: swaps => Swaps, SwapRow;
}
