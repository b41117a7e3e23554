use anyhow::Result;
use stellar_xdr as xdr;

use super::{EnumName, Out, Owners, Profile, Table, Xdr};
use crate::ledger::{Envelope, Ledger, Needs, Strkey, Toid, Transaction};
use crate::schema::{Bytes, Digits, Hex, List, Time, table};

table! {
    /// One row for each ledger, empty ones too.
    pub table Ledgers("ledgers", History);

    /// `sequence`
    key = |row| Digits(row.sequence);

    pub struct LedgerRow<'a> {
        /// The ledger's number.
        sequence: u32,
        /// The hash of its header, in hex.
        ledger_hash: Hex<&'a [u8; 32]>,
        /// The hash of the ledger before it, in hex.
        previous_ledger_hash: Hex<&'a [u8; 32]>,
        /// The XDR `LedgerHeader`.
        ledger_header: Bytes<'a>,
        /// The number of successful transactions. Despite the name, failed ones are not counted.
        transaction_count: i32,
        /// The number of operations in successful transactions.
        operation_count: i32,
        /// The number of successful transactions.
        successful_transaction_count: i32,
        /// The number of failed transactions.
        failed_transaction_count: i32,
        /// The number of operations in all transactions, in decimal.
        tx_set_operation_count: Digits<usize>,
        /// When the ledger closed.
        closed_at: Time,
        /// All lumens in existence, in stroops.
        total_coins: i64,
        /// The fees collected and not paid out, in stroops.
        fee_pool: i64,
        /// The lowest fee for one operation, in stroops.
        base_fee: u32,
        /// The reserve for one entry, in stroops.
        base_reserve: u32,
        /// The most operations that a ledger may hold (transactions, before protocol 11).
        max_tx_set_size: u32,
        /// The protocol in force once the ledger had closed.
        protocol_version: u32,
        /// The ledger's total order id: its number times 2^32.
        id: Toid,
        /// The fee for writing a kilobyte of Soroban state, in stroops, if the meta has it.
        soroban_fee_write_1kb: Option<i64> => or_filler(),
        /// The validator that proposed the ledger, if the header is signed.
        node_id: Option<Strkey<'a>> => or_filler(),
        /// That validator's signature.
        signature: Option<Bytes<'a>> => or_filler(),
        /// The size of live Soroban state in bytes; before protocol 23, that of the whole bucket list.
        total_byte_size_of_live_soroban_state: Option<u64> => or_filler().twin("total_byte_size_of_bucket_list"),
        /// The type of each evicted entry. No value where the meta predates evictions.
        evicted_ledger_keys_type: Option<List<'a, xdr::LedgerKey, EnumName>>,
        /// The XDR `LedgerKey` of each evicted entry: despite the name, not its hash.
        evicted_ledger_keys_hash: Option<List<'a, xdr::LedgerKey, Xdr<'a, xdr::LedgerKey>>>,
        /// The ledger's number, under the name that every table has.
        ledger_sequence: u32 => stream_only(),
    }
}

impl Table for Ledgers {
    const PROFILE: Profile =
        Profile { owners: Owners::Nobody, needs: Needs { set: true, ..Needs::NOTHING }, ..Profile::HISTORY };

    fn rows(ledger: &Ledger, out: &mut Out<Self>) -> Result<()> {
        let meta = ledger.meta;
        let header = ledger.header();
        let successful = || meta.results().filter(|result| Transaction::succeeded(result));
        let successes = successful().count() as i32;
        let signed = signature(&header.scp_value);
        let evicted = (meta.version > 0).then_some(meta.evicted_keys.as_slice());
        let submitted = meta.envelopes.iter().map(|envelope| Envelope::from(&envelope.value).operations.len());
        let row = LedgerRow {
            sequence: header.ledger_seq,
            ledger_hash: Hex(&meta.position.hash),
            previous_ledger_hash: Hex(&header.previous_ledger_hash.0),
            ledger_header: Bytes(meta.header_xdr()),
            transaction_count: successes,
            operation_count: successful().map(|result| Transaction::operation_results(result).len() as i32).sum(),
            successful_transaction_count: successes,
            failed_transaction_count: meta.results().len() as i32 - successes,
            tx_set_operation_count: Digits(submitted.sum()),
            closed_at: ledger.closed_at(),
            total_coins: header.total_coins,
            fee_pool: header.fee_pool,
            base_fee: header.base_fee,
            base_reserve: header.base_reserve,
            max_tx_set_size: header.max_tx_set_size,
            protocol_version: header.ledger_version,
            id: Toid::ledger(header.ledger_seq),
            soroban_fee_write_1kb: meta.soroban_fee_write_1kb,
            node_id: signed.map(|signed| (&signed.node_id.0).into()),
            signature: signed.map(|signed| Bytes(&signed.signature)),
            total_byte_size_of_live_soroban_state: meta.state_bytes,
            evicted_ledger_keys_type: evicted.map(|keys| List(keys, |key| EnumName("LedgerEntryType", key.name()))),
            evicted_ledger_keys_hash: evicted.map(|keys| List(keys, Xdr)),
            ledger_sequence: header.ledger_seq,
        };
        out.attempt(|out| {
            out.push(&row);
            Ok(())
        })
    }
}

fn signature(value: &xdr::StellarValue) -> Option<&xdr::LedgerCloseValueSignature> {
    match &value.ext {
        xdr::StellarValueExt::Basic => None,
        xdr::StellarValueExt::Signed(signature) => Some(signature),
        xdr::StellarValueExt::EmptyTxSet(proposed) => Some(&proposed.lc_value_signature),
        xdr::StellarValueExt::SignedMs(signed) => Some(&signed.lc_value_signature),
        xdr::StellarValueExt::EmptyTxSetMs(proposed) => Some(&proposed.lc_value_signature),
    }
}
