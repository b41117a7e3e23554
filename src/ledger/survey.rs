//! What one transaction's changes hold, found out once, while they are in the cache.
//!
//! Several tables search every operation's changes for something that few have. This spares them the search.

use stellar_xdr as xdr;

use super::change::{is_in_place, paired};
use super::lists::{lists_in, operation_changes};

#[derive(Clone, Copy, Debug)]
pub(super) struct Survey {
    /// Whether every list [`is_in_place`].
    pub are_in_place: bool,
    /// A bit for each type of entry that its operations may change.
    types: u32,
    /// False only if no operation [changes a sponsor](super::Change::changes_a_sponsor).
    pub may_change_a_sponsor: bool,
}

impl Survey {
    /// It looks at the operations only if they are shown. Lists that are out of place, and so may be at fault, are left
    /// to whoever reads them.
    pub fn of(meta: &xdr::TransactionMeta, fees: [&[xdr::LedgerEntryChange]; 2], is_shown: bool) -> Self {
        let are_in_place = lists_in(meta).chain(fees).all(is_in_place);
        if !(are_in_place && is_shown) {
            return Self { are_in_place, types: u32::MAX, may_change_a_sponsor: true };
        }
        let mut survey = Self { are_in_place, types: 0, may_change_a_sponsor: false };
        let lists = (0..).map_while(|index| operation_changes(meta, index));
        for change in lists.flat_map(|list| paired(list, true)).flatten() {
            survey.types |= 1 << change.entry.data.discriminant() as u32;
            survey.may_change_a_sponsor = survey.may_change_a_sponsor || change.changes_a_sponsor();
        }
        survey
    }

    pub fn may_change(self, of: xdr::LedgerEntryType) -> bool {
        self.types & 1 << of as u32 != 0
    }
}
