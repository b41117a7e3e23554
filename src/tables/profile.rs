//! What a table declares about itself besides its columns. Code that serves all tables asks this, and never a name.

use stellar_xdr::LedgerEntryType;

use crate::ledger::Needs;

/// A table's properties. Start from [`HISTORY`](Self::HISTORY) or [`entries`](Self::entries), and change what differs.
#[derive(Clone, Copy, Debug)]
pub struct Profile {
    /// The release that brought the table.
    pub(crate) since: Release,
    /// Whether stellar-etl has the table. The others are the group `derived`.
    pub(crate) in_files: bool,
    pub(crate) owners: Owners,
    /// What it reads of a ledger.
    pub(crate) needs: Needs,
    /// The types of the ledger entries whose changes it shows.
    pub(crate) entry_types: &'static [LedgerEntryType],
    /// Whether its rows show the state of entries, so that a history archive can fill it.
    pub(crate) has_snapshot: bool,
    /// Whether an archived entry still counts. It then gets those of a snapshot too, and sees a restored entry as one
    /// that was there all along.
    pub(crate) reads_archived: bool,
    /// Whether an eviction ends a row, or the undo of a restore does.
    pub(crate) ends_when_archived: bool,
    /// Whether a row shows only a part of its entry, and so is not written again when another part changes.
    pub(crate) shows_a_part: bool,
    /// The keys of entries that change without a word in any ledger.
    pub(crate) silent_keys: &'static [&'static str],
    /// What another honest exporter of the same ledger can give it other rows by.
    pub(crate) varies: Option<Varies>,
    /// Whether its rows are too long or too many to show a person unasked.
    pub(crate) is_bulky: bool,
}

/// A release's major and minor version.
pub(crate) type Release = (u32, u32);

/// Whose a table's rows are, and so which of them a watchlist keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Owners {
    /// Every row is kept.
    Nobody,
    /// Everybody who is involved in the row's transaction.
    Transaction,
    /// Those who are named in these columns, which every row of one entry shares for as long as it lives.
    Entry(&'static [Owner]),
    /// As `Entry`, but an update can name others.
    ChangingEntry(&'static [Owner]),
    /// Those who are named in these columns. The table asks [`Out::keeps_row_of`](super::Out) for each row.
    Row(&'static [Owner]),
    /// Those of the entry whose lifetime it is, which the row does not name. It shares its key with that entry's row
    /// in the table of this name.
    Lifetime(&'static str),
}

/// A place in a row that names an owner. It names none where it is null.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Owner {
    /// A column with an account, a contract or a pool.
    Address(&'static str),
    /// The columns `<prefix>_type`, `<prefix>_code` and `<prefix>_issuer`.
    Asset(&'static str),
    /// A list of records, and their field with an address.
    Each(&'static str, &'static str),
    /// A column with the XDR of a key in a contract's storage, if that is the key of a holder's balance.
    BalanceKey(&'static str),
}

/// The part of a ledger's meta that a table's rows come from, and that exporters are free to leave out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Varies {
    /// A row for each diagnostic event.
    Diagnostics,
    /// Rows for the events of classic operations and of fees.
    ClassicEvents,
    /// Rows that are numbered after a transaction's fee events.
    FeeEvents,
    /// Rows for the nested calls that diagnostic events show.
    Traces,
}

impl Profile {
    /// Of a table with rows for each transaction, which may read all of it.
    pub(crate) const HISTORY: Self = Self {
        since: (0, 1),
        in_files: true,
        owners: Owners::Transaction,
        needs: Needs::WHOLE_TRANSACTIONS,
        entry_types: &[],
        has_snapshot: false,
        reads_archived: false,
        ends_when_archived: false,
        shows_a_part: false,
        silent_keys: &[],
        varies: None,
        is_bulky: false,
    };

    /// Of a table with the state of the entries of these types.
    pub(crate) const fn entries(entry_types: &'static [LedgerEntryType], owners: Owners) -> Self {
        let needs = Needs { all_changes: true, ..Needs::NOTHING };
        Self { entry_types, owners, needs, has_snapshot: true, ..Self::HISTORY }
    }

    /// For a table that stellar-etl lacks, with the release that brought it.
    pub(crate) const fn derived(self, since: Release) -> Self {
        Self { in_files: false, since, ..self }
    }
}

impl Owners {
    /// The columns by which a stored row is judged.
    pub(crate) fn columns(self) -> Option<&'static [Owner]> {
        match self {
            Self::Nobody | Self::Transaction | Self::Lifetime(_) => None,
            Self::Entry(owners) | Self::ChangingEntry(owners) | Self::Row(owners) => Some(owners),
        }
    }
}
