use anyhow::Result;
use stellar_xdr as xdr;

use crate::ledger::{ChangeKind, Ledger, entry};
use crate::schema::{Base64, Bytes, Time, table};
use crate::tables::{EnumName, Out, Table};

table! {
    /// One row for each entry that a ledger brought back from the archive, and did not then remove.
    pub table RestoredKey("restored_key", Entry);

    /// `ledger_key_hash`, in base64.
    key = |row| Base64(row.ledger_key_hash.0);

    pub struct RestoredKeyRow<'a> {
        /// The XDR `LedgerKey`: despite the name, not its hash. Other tables call it `ledger_key_hash_base_64`.
        ledger_key_hash: Bytes<'a>,
        /// `LedgerEntryType`, then `ContractData`, `ContractCode` or `Ttl`.
        ledger_entry_type: EnumName,
        /// The ledger that last changed the entry, which can be an earlier one than this.
        last_modified_ledger: u32,
        /// When the ledger closed.
        closed_at: Time,
        /// The ledger's number.
        ledger_sequence: u32,
    }
}

impl Table for RestoredKey {
    fn rows(ledger: &Ledger, out: &mut Out<Self>) -> Result<()> {
        let mut key = Vec::new();
        for of in xdr::LedgerEntryType::VARIANTS {
            for change in ledger.entry_changes(of)? {
                if change.undoes.unwrap_or(change.kind) != ChangeKind::Restored {
                    continue;
                }
                key.clear();
                entry::write_key(change.entry, &mut key);
                let row = RestoredKeyRow {
                    ledger_key_hash: Bytes(&key),
                    ledger_entry_type: EnumName("LedgerEntryType", of.name()),
                    last_modified_ledger: change.entry.last_modified_ledger_seq,
                    closed_at: ledger.closed_at(),
                    ledger_sequence: ledger.position.sequence,
                };
                out.push_entry(&row, change.undoes.is_some());
            }
        }
        Ok(())
    }
}
