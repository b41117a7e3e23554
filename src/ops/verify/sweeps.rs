//! Which rows a change of the watchlist may have tombstoned.

use std::sync::Arc;

use super::row::JsonRow;
use crate::state::Timeline;
use crate::tables::{TableId, keeps_stored};
use crate::watch::Watchlist;

/// Three lists stand for all that a pipeline has had, which may be thousands.
pub struct Sweeps {
    first_watched: u32,
    first: Arc<Watchlist>,
    present: Arc<Watchlist>,
    /// The subjects that have ever left.
    left: Arc<Watchlist>,
}

impl Sweeps {
    pub fn new(timeline: &Timeline) -> Option<Self> {
        let first_watched = timeline.first_watched()?;
        Some(Self {
            first_watched,
            first: timeline.list_of(|span| span.joined <= first_watched),
            present: timeline.list_of(|span| span.is_open()),
            left: timeline.list_of(|span| !span.is_open()),
        })
    }

    /// Whether a list after `ledger` can have excluded the row.
    pub fn may_remove(&self, table: TableId, ledger: u32, row: &JsonRow) -> bool {
        let row = row.to_value();
        let keeps = |list: &Watchlist| keeps_stored(list, table, &row);
        table.has_owners()
            && (!keeps(&self.present) || keeps(&self.left) || (ledger < self.first_watched && !keeps(&self.first)))
    }
}
