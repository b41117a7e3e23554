use anyhow::Result;
use stellar_xdr as xdr;

use super::{Buffers, EntryState, EntryTable, View, text};
use crate::ledger::NetChange;
use crate::schema::{Hex, table};
use crate::tables::{Known, Out, Owners, Profile};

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

impl EntryTable for Ttl {
    const PROFILE: Profile = Profile {
        ends_when_archived: true,
        ..Profile::entries(&[xdr::LedgerEntryType::Ttl], Owners::Lifetime("contract_data"))
    };

    fn convert<'a>(change: &NetChange<'a>, view: &View<'_, 'a>, _: &mut Buffers, out: &mut Out<Self>) -> Result<()> {
        let xdr::LedgerEntryData::Ttl(ttl) = &change.entry.data else { return Ok(()) };
        let row = TtlRow {
            key_hash: Hex(&ttl.key_hash.0),
            live_until_ledger_seq: change.live_until.unwrap_or(ttl.live_until_ledger_seq),
            state: EntryState::new(view, change),
        };
        out.push_entry(&row, row.state.deleted);
        Ok(())
    }

    fn evicted(key: &xdr::LedgerKey) -> Option<[u8; 32]> {
        if let xdr::LedgerKey::Ttl(key) = key { Some(key.key_hash.0) } else { None }
    }

    fn known_by(key: &xdr::LedgerKey) -> Known {
        Vec::from_iter(Self::evicted(key).map(|hash| ("key_hash", text(Hex(hash)))))
    }
}
