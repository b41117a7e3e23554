use anyhow::Result;
use stellar_xdr as xdr;

use super::{Buffers, EntryState, EntryTable, View};
use crate::ledger::entry::sponsor;
use crate::ledger::{NetChange, Strkey};
use crate::schema::{Bytes, Lossy, table};
use crate::tables::{Escaped, Out, Owner, Owners, Profile};

table! {
    /// One row for each named value of an account that a ledger created, changed or removed.
    pub table DataEntries("data_entries", Entry);

    /// `<account_id>:<name>`. A backslash and any byte that is not printable ASCII are escaped, as in `\\`, `\n` and
    /// `\xff`.
    key = |row| (row.account_id, ":", Escaped(row.name.0));

    pub struct DataEntryRow<'a> {
        /// The account that owns it.
        account_id: Strkey<'a>,
        /// Its name. Each byte that is not UTF-8 shows as U+FFFD; the key has the exact bytes.
        name: Lossy<'a>,
        /// Its value, of up to 64 bytes.
        value: Bytes<'a>,
        /// The account that pays its reserve. No value if its owner does.
        sponsor: Option<Strkey<'a>>,
        ..state: EntryState,
    }
}

impl EntryTable for DataEntries {
    const PROFILE: Profile =
        Profile::entries(&[xdr::LedgerEntryType::Data], Owners::Entry(&[Owner::Address("account_id")])).derived((0, 1));

    fn convert<'a>(change: &NetChange<'a>, view: &View<'_, 'a>, _: &mut Buffers, out: &mut Out<Self>) -> Result<()> {
        let xdr::LedgerEntryData::Data(data) = &change.entry.data else { return Ok(()) };
        let row = DataEntryRow {
            account_id: (&data.account_id).into(),
            name: Lossy(&data.data_name),
            value: Bytes(&data.data_value),
            sponsor: sponsor(change.entry),
            state: EntryState::new(view, change),
        };
        out.push_entry(&row, row.state.deleted);
        Ok(())
    }
}
