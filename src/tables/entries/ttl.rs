use anyhow::Result;
use stellar_xdr as xdr;

use super::EntryState;
use crate::ledger::Ledger;
use crate::schema::{Hex, table};
use crate::tables::{Out, Table};

table! {
    /// One row for each lifetime of contract data or code that a ledger set, extended, restored or removed.
    pub table Ttl("ttl", Entry);

    /// `key_hash`
    key = |row| row.key_hash;

    pub struct TtlRow<'a> {
        /// The entry whose lifetime this is: its `ledger_key_hash` in `contract_data` or `contract_code`. Those of
        /// nonces have no row there.
        key_hash: Hex<&'a [u8; 32]>,
        /// The last ledger in which that entry is live.
        live_until_ledger_seq: u32,
        ..state: EntryState,
    }
}

impl Table for Ttl {
    fn rows(ledger: &Ledger, out: &mut Out<Self>) -> Result<()> {
        for change in ledger.entry_changes(xdr::LedgerEntryType::Ttl)? {
            let xdr::LedgerEntryData::Ttl(ttl) = &change.entry.data else { continue };
            let row = TtlRow {
                key_hash: Hex(&ttl.key_hash.0),
                live_until_ledger_seq: change.live_until.unwrap_or(ttl.live_until_ledger_seq),
                state: EntryState::new(ledger, change),
            };
            out.push_entry(&row, row.state.deleted);
        }
        for evicted in ledger.evictions() {
            if let xdr::LedgerKey::Ttl(key) = evicted {
                out.evict(Hex(&key.key_hash.0));
            }
        }
        Ok(())
    }
}
