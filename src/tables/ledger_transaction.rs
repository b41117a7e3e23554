use anyhow::Result;

use super::{Out, Profile, Table};
use crate::ledger::{Ledger, Needs, Toid};
use crate::schema::{Bytes, Digits, Hex, Time, table};

table! {
    /// The raw XDR of each transaction, failed ones too.
    pub table LedgerTransaction("ledger_transaction", History);

    /// The transaction's id, which is `id` in `transactions`.
    key = |row| Digits(row.id.0);

    pub struct LedgerTransactionRow<'a> {
        /// The transaction's total order id.
        id: Toid => key_only(),
        /// The ledger's number.
        ledger_sequence: u32,
        /// The XDR `TransactionEnvelope`.
        tx_envelope: Bytes<'a>,
        /// The XDR `TransactionResultPair`: the hash, then the result.
        tx_result: Bytes<'a>,
        /// The XDR `TransactionMeta`.
        tx_meta: Bytes<'a>,
        /// The XDR `LedgerEntryChanges` that took the fee.
        tx_fee_meta: Bytes<'a>,
        /// The ledger's XDR `LedgerHeaderHistoryEntry`.
        tx_ledger_history: Bytes<'a>,
        /// When the ledger closed.
        closed_at: Time,
        /// The transaction's hash, in hex. For a fee bump, the hash of the wrapper.
        transaction_hash: Hex<&'a [u8; 32]> => stream_only(),
    }
}

impl Table for LedgerTransaction {
    const PROFILE: Profile = Profile { needs: Needs::TRANSACTIONS, is_bulky: true, ..Profile::HISTORY };

    fn rows(ledger: &Ledger, out: &mut Out<Self>) -> Result<()> {
        out.each_transaction(ledger, |out, transaction| {
            out.push(&LedgerTransactionRow {
                id: transaction.id,
                ledger_sequence: ledger.position.sequence,
                tx_envelope: Bytes(transaction.envelope_xdr),
                tx_result: Bytes(transaction.result.xdr),
                tx_meta: Bytes(transaction.meta.xdr),
                tx_fee_meta: Bytes(transaction.fee_changes.xdr),
                tx_ledger_history: Bytes(ledger.meta.header.xdr),
                closed_at: ledger.closed_at(),
                transaction_hash: Hex(transaction.hash),
            });
            Ok(())
        })
    }
}
