use anyhow::Result;
use stellar_xdr as xdr;

use super::{Buffers, EntryState, EntryTable, KeyOf, View, key_columns, text};
use crate::ledger::{NetChange, hash_xdr};
use crate::schema::{Hex, table};
use crate::tables::{Known, Out, Owners, Profile};

table! {
    /// One row for each Wasm module that a ledger uploaded, changed or restored. The Wasm itself is left out.
    pub table ContractCode("contract_code", Entry);

    /// `contract_code_hash`
    key = |row| row.contract_code_hash;

    pub struct ContractCodeRow<'a> {
        /// The SHA-256 of the Wasm, in hex.
        contract_code_hash: Hex<&'a [u8; 32]>,
        /// 1 if the entry records the counts below, and 0 if not.
        contract_code_ext_v: i32,
        /// The SHA-256 of the XDR `LedgerKey`, in hex. It is `key_hash` in `ttl`.
        ledger_key_hash: Hex<[u8; 32]>,
        /// The XDR `LedgerKey`: despite the name, not its hash.
        ledger_key_hash_base_64: KeyOf<'a>,
        /// How many instructions the module has. No value if the entry records no counts.
        n_instructions: Option<u32> => or_filler(),
        /// How many functions it has, if recorded.
        n_functions: Option<u32> => or_filler(),
        /// How many globals it has, if recorded.
        n_globals: Option<u32> => or_filler(),
        /// How many table entries it has, if recorded.
        n_table_entries: Option<u32> => or_filler(),
        /// How many types it has, if recorded.
        n_types: Option<u32> => or_filler(),
        /// How many data segments it has, if recorded.
        n_data_segments: Option<u32> => or_filler(),
        /// How many element segments it has, if recorded.
        n_elem_segments: Option<u32> => or_filler(),
        /// How many imports it has, if recorded.
        n_imports: Option<u32> => or_filler(),
        /// How many exports it has, if recorded.
        n_exports: Option<u32> => or_filler(),
        /// How many bytes its data segments hold, if recorded.
        n_data_segment_bytes: Option<u32> => or_filler(),
        ..state: EntryState,
    }
}

impl EntryTable for ContractCode {
    const PROFILE: Profile =
        Profile { ends_when_archived: true, ..Profile::entries(&[xdr::LedgerEntryType::ContractCode], Owners::Nobody) };

    fn convert<'a>(change: &NetChange<'a>, view: &View<'_, 'a>, _: &mut Buffers, out: &mut Out<Self>) -> Result<()> {
        let xdr::LedgerEntryData::ContractCode(code) = &change.entry.data else { return Ok(()) };
        let counts = match &code.ext {
            xdr::ContractCodeEntryExt::V0 => None,
            xdr::ContractCodeEntryExt::V1(ext) => Some(&ext.cost_inputs),
        };
        let row = ContractCodeRow {
            contract_code_hash: Hex(&code.hash.0),
            contract_code_ext_v: code.ext.discriminant(),
            ledger_key_hash: Hex(hash_xdr(&change.entry.to_key())),
            ledger_key_hash_base_64: KeyOf(change.entry),
            n_instructions: counts.map(|counts| counts.n_instructions),
            n_functions: counts.map(|counts| counts.n_functions),
            n_globals: counts.map(|counts| counts.n_globals),
            n_table_entries: counts.map(|counts| counts.n_table_entries),
            n_types: counts.map(|counts| counts.n_types),
            n_data_segments: counts.map(|counts| counts.n_data_segments),
            n_elem_segments: counts.map(|counts| counts.n_elem_segments),
            n_imports: counts.map(|counts| counts.n_imports),
            n_exports: counts.map(|counts| counts.n_exports),
            n_data_segment_bytes: counts.map(|counts| counts.n_data_segment_bytes),
            state: EntryState::new(view, change),
        };
        out.push_entry(&row, row.state.deleted);
        Ok(())
    }

    fn evicted(key: &xdr::LedgerKey) -> Option<[u8; 32]> {
        if let xdr::LedgerKey::ContractCode(key) = key { Some(key.hash.0) } else { None }
    }

    fn known_by(key: &xdr::LedgerKey) -> Known {
        let hash = Self::evicted(key).map(|hash| ("contract_code_hash", text(Hex(hash))));
        key_columns(key).into_iter().chain(hash).collect()
    }
}
