//! Whether a stored row of an entry can still be trusted, given whom the watchlist has had since it was written.
//!
//! It can if every later ledger, and the present list, has one of its owners. Otherwise it is excluded, or its entry
//! may have changed unseen.

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::Value;
use stellar_xdr::LedgerEntryChangeType;

use super::timeline::Timeline;
use crate::ledger::Network;
use crate::tables::{Owners, TableId, owners_of};
use crate::watch::Address;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Fresh,
    /// A later row of the same key can be fresh.
    Stale,
    /// No row of its key is kept.
    Excluded,
}

pub struct Freshness {
    network: Network,
    /// Each subject's address with the first ledger of a span and the one after its last, sorted.
    watched: Vec<(Address, u32, u32)>,
    first_watched: u32,
    snapshot_floor: Option<u32>,
}

impl Freshness {
    pub fn of(timeline: &Timeline) -> Self {
        let network = timeline.network();
        let spans = timeline.spans.iter().map(|span| (span.subject.address(&network), span.joined, span.end()));
        let mut watched = Vec::from_iter(spans);
        watched.sort_unstable();
        let first_watched = timeline.first_watched().unwrap_or(u32::MAX);
        Self { network, watched, first_watched, snapshot_floor: timeline.checkpoint.snapshot_floor() }
    }

    /// `json` is the stream's, at any revision. A row whose owners cannot be told is fresh.
    pub fn judge(&self, table: TableId, json: &[u8]) -> Result<Verdict> {
        // A row nests as deeply as a contract's value, which decoding has bounded.
        let mut reader = serde_json::Deserializer::from_slice(json);
        reader.disable_recursion_limit();
        let row = Value::deserialize(&mut reader).context("a stored row is not JSON")?;
        let Some(owners) = owners_of(table, &row, &self.network) else { return Ok(Verdict::Fresh) };
        let mut spans = Vec::from_iter(owners.into_iter().flat_map(|owner| self.spans_of(owner)));
        spans.sort_unstable();
        let first_unseen = self.current_at(&row).saturating_add(1).max(self.first_watched);
        let reach =
            spans.iter().fold(first_unseen, |reach, &(first, end)| if first <= reach { reach.max(end) } else { reach });
        let has_watched_owner = spans.iter().any(|&(_, end)| end == u32::MAX);
        Ok(match table.profile().owners {
            _ if reach == u32::MAX => Verdict::Fresh,
            Owners::ChangingEntry(_) => Verdict::Stale,
            _ if has_watched_owner => Verdict::Stale,
            _ => Verdict::Excluded,
        })
    }

    fn spans_of(&self, owner: Address) -> impl Iterator<Item = (u32, u32)> {
        let from = self.watched.partition_point(|&(address, ..)| address < owner);
        self.watched[from..]
            .iter()
            .take_while(move |(address, ..)| *address == owner)
            .map(|&(_, first, end)| (first, end))
    }

    /// A ledger whose state `row` is known to show. An undo leaves a snapshot's rows alone, so their stamp can be that
    /// of a ledger which was taken back; but it never goes below the floor.
    fn current_at(&self, row: &Value) -> u32 {
        let stamp = row["ledger_sequence"].as_u64().unwrap_or(0) as u32;
        let is_snapshot = row["ledger_entry_change"] == LedgerEntryChangeType::State as u32;
        self.snapshot_floor.filter(|_| is_snapshot).map_or(stamp, |floor| stamp.min(floor))
    }
}
