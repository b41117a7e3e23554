//! Which rows a change of the watchlist may have tombstoned.

use std::sync::Arc;

use super::row::Row;
use crate::state::History;
use crate::tables::{TableId, keeps_stored};
use crate::watch::Watchlist;

/// The first ledger that had a watchlist, if any had or will.
pub fn first_watched(history: &History) -> Option<u32> {
    let mut epochs = history.checkpoint.epochs.up_to(u32::MAX);
    epochs.find(|(_, epoch)| epoch.watched).map(|(ledgers, _)| *ledgers.start())
}

/// Three lists stand for all that a pipeline has had, which may be thousands.
pub struct Sweeps {
    first_watched: u32,
    first: Arc<Watchlist>,
    present: Arc<Watchlist>,
    /// The subjects that have ever left.
    left: Arc<Watchlist>,
}

impl Sweeps {
    pub fn new(history: &History) -> Option<Self> {
        let first_watched = first_watched(history)?;
        Some(Self {
            first_watched,
            first: history.list_of(|span| span.first_ledger <= first_watched),
            present: history.list_of(|span| span.is_open()),
            left: history.list_of(|span| !span.is_open()),
        })
    }

    /// Whether a list after `ledger` can have excluded the row.
    pub fn may_remove(&self, table: TableId, ledger: u32, row: &Row) -> bool {
        let row = row.to_value();
        let keeps = |list: &Watchlist| keeps_stored(list, table, &row);
        table.has_owners()
            && (!keeps(&self.present) || keeps(&self.left) || (ledger < self.first_watched && !keeps(&self.first)))
    }
}
