use anyhow::Result;
use stellar_xdr as xdr;

use super::{Buffers, EntryTable, View};
use crate::ledger::{ChangeKind, NetChange, entry};
use crate::schema::{Base64, Bytes, Time, table};
use crate::tables::{EnumName, Out, Owners, Profile};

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

impl EntryTable for RestoredKey {
    const PROFILE: Profile = Profile {
        has_snapshot: false,
        ends_when_archived: true,
        ..Profile::entries(&xdr::LedgerEntryType::VARIANTS, Owners::Nobody)
    };

    fn convert<'a>(
        change: &NetChange<'a>,
        view: &View<'_, 'a>,
        buffers: &mut Buffers,
        out: &mut Out<Self>,
    ) -> Result<()> {
        if change.undoes.unwrap_or(change.kind) != ChangeKind::Restored {
            return Ok(());
        }
        let [key, _] = &mut buffers.xdr;
        key.clear();
        entry::write_key(change.entry, key);
        let row = RestoredKeyRow {
            ledger_key_hash: Bytes(key),
            ledger_entry_type: EnumName("LedgerEntryType", change.entry_type().name()),
            last_modified_ledger: change.entry.last_modified_ledger_seq,
            closed_at: Time(view.stamp.closed_at),
            ledger_sequence: view.stamp.sequence,
        };
        out.push_entry(&row, change.undoes.is_some());
        Ok(())
    }
}
