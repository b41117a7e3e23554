//! The tombstones that no compared ledger gives. When one expires, it takes its key's earlier records along.

use anyhow::Result;

use super::VerifyRequest;
use super::commits::CommitLog;
use super::expected::{self, Expected};
use super::scope::{Part, Scope};
use crate::format::{Encoder, Encoding, RecordKind, Records};
use crate::kafka::Topic;
use crate::ledger::{Ledger, Meta};
use crate::source;
use crate::tables::TableId;

/// The ledgers that the pipelines have committed by now, after some ledger of each.
pub struct Later {
    scope: Scope,
    /// Whether a watchlist has changed since the comparison began.
    pub has_new_list: bool,
}

impl Later {
    pub fn after(
        request: &VerifyRequest,
        scope: &Scope,
        tables: Vec<TableId>,
        ledger: impl Fn(&Part) -> Option<u32>,
    ) -> Result<Self> {
        let mut parts = Vec::new();
        let mut has_new_list = false;
        for (name, timeline) in (request.timelines)()? {
            let Some(before) = scope.parts.iter().find(|part| part.name == name) else { continue };
            has_new_list |= timeline.spans != before.timeline.spans;
            if let Some(ledger) = ledger(before).filter(|_| !tables.is_empty()) {
                let ledgers = ledger.saturating_add(1)..=timeline.checkpoint.last_ledger();
                parts.push(Part { name, timeline, ledgers });
            }
        }
        Ok(Self { scope: Scope::new(parts, tables)?, has_new_list })
    }

    /// Calls `visit` with the table and the key of each of their tombstones.
    pub fn for_each(&self, request: &VerifyRequest, mut visit: impl FnMut(TableId, &[u8]) -> Result<()>) -> Result<()> {
        let work = |mut expected: Expected| {
            let mut keys = Vec::new();
            expected.for_each(|topic, record| {
                if let (Topic::Table(table), None) = (topic, record.value) {
                    keys.push((table, record.key.into_owned()));
                }
            })?;
            Ok(keys)
        };
        expected::derive(request, &self.scope, 0..=u32::MAX, work, |_, keys| {
            keys.iter().try_for_each(|(table, key)| visit(*table, key))
        })
    }
}

/// The undone ledgers that the source no longer has, since it has forked.
pub struct Forked(Vec<u32>);

impl Forked {
    /// Whether one of them can have left a tombstone in `table` after `ledger` was written.
    pub fn may_have_ended(&self, commits: &CommitLog, table: TableId, ledger: u32) -> bool {
        table.profile().ends_when_archived && self.0.iter().any(|&undone| commits.may_be_undone_after(undone, ledger))
    }

    /// Whether one of them that is above `ledger` can have left a tombstone in `table`, whenever it was undone.
    pub fn may_have_ended_above(&self, table: TableId, ledger: u32) -> bool {
        table.profile().ends_when_archived && self.0.iter().any(|&undone| undone > ledger)
    }
}

/// Calls `visit` with the table, the key and the ledger of each tombstone that an undone ledger can have left on a key
/// that had a row before it: it evicted the entry, or it restored one, which its undo removes.
pub fn of_undone(
    request: &VerifyRequest,
    commits: &CommitLog,
    tables: &[TableId],
    mut visit: impl FnMut(TableId, &[u8], u32) -> Result<()>,
) -> Result<Forked> {
    let tables = Vec::from_iter(tables.iter().copied().filter(|table| table.profile().ends_when_archived));
    let encoder = Encoder::new(Encoding::Json, tables);
    let mut forked = Vec::new();
    for (&sequence, undo) in commits.undos.iter().filter(|_| !encoder.tables.is_empty()) {
        let derive = |meta: &Meta| {
            let ledger = Ledger::new(meta, request.source.network());
            let mut records = Records::default();
            let mut keys = Vec::new();
            for (view, kind) in
                [(&ledger, RecordKind::Eviction), (&ledger.reversed(meta.position), RecordKind::Removal)]
            {
                encoder.encode(view, &mut records)?;
                for table in records.tables() {
                    let ended = table.iter().filter(|record| record.kind == kind);
                    keys.extend(ended.map(|record| (table.table, record.key.to_vec())));
                }
            }
            anyhow::Ok((const_hex::encode(meta.position.hash), keys))
        };
        let derived = request.shutdown.block_on(source::inspect(request.source, sequence, derive))?.transpose()?;
        let (hash, keys) = derived.unwrap_or_default();
        if undo.hashes.contains(&hash) {
            keys.iter().try_for_each(|(table, key)| visit(*table, key, sequence))?;
        }
        if undo.hashes.iter().any(|undone| *undone != hash) {
            forked.push(sequence);
        }
    }
    Ok(Forked(forked))
}
