//! What a load needs before its first row: a proven archive, and the keys that the stream has written since.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::Result;
use stellar_xdr as xdr;

use super::Written;
use crate::engine::chain::Links;
use crate::engine::chores::KeyHash;
use crate::engine::fork::SourceLinks;
use crate::engine::pool::Pool;
use crate::engine::{Engine, Reader};
use crate::error::fault;
use crate::format::{Encoder, Encoding};
use crate::ledger::Position;
use crate::shutdown::Shutdown;
use crate::source::archive::{Archive, Chunks, Scan};
use crate::source::{self, Source};
use crate::state::{History, Load};
use crate::tables::TableId;

pub(super) struct Prepared {
    /// Of the checkpoint's ledger.
    pub position: Position,
    pub written: Written,
    pub chunks: Chunks,
}

pub(super) fn start(
    engine: &Engine,
    archive: Arc<dyn Archive>,
    history: &History,
    load: &Load,
    tables: &[TableId],
) -> Result<Pool<Prepared>> {
    let types: BTreeSet<_> = tables.iter().flat_map(|table| table.entry_types()).copied().collect();
    let archived = tables.iter().any(|table| table.reads_archived());
    let scan = Scan { types: types.into_iter().collect(), archived, after: load.last_key.clone() };
    let watchlist = history.checkpoint.watchlist.as_ref();
    let encoder = Encoder {
        tables: tables.to_vec(),
        watchlist: watchlist.map(|_| history.list_of(|span| span.is_open() && span.first_ledger <= load.complete_for)),
        ..history.unwatched_encoder_at(history.checkpoint.next_ledger(), Encoding::Avro(Default::default()))?
    };
    let reader = engine.reader.clone();
    let at = load.checkpoint;
    let last = history.checkpoint.ledger;
    tracing::info!("loading {} from the archive's checkpoint {at}", TableId::list(tables));
    Pool::once(&engine.shutdown, move |stop| {
        let (position, header) = proven_header(&*reader.source, &*archive, at, stop)?;
        let written = written_since(&reader, position, last.unwrap_or(position), &encoder, stop)?;
        Ok(Prepared { position, written, chunks: archive.entries(&header, &scan, stop)? })
    })
}

/// The header of ledger `at`. One from the archive counts only if the source's next ledger links to it.
fn proven_header(
    source: &dyn Source,
    archive: &dyn Archive,
    at: u32,
    stop: &Shutdown,
) -> Result<(Position, xdr::LedgerHeader)> {
    let own = source::inspect(source, at, |meta| (meta.position, meta.header.value.header.clone()));
    if let Some(found) = stop.block_on(own)? {
        return Ok(found);
    }
    let Some(next) = SourceLinks(source, stop).link(at + 1)? else {
        return Err(stop.block_on(async { Ok(source.explain_missing(at + 1).await) })?);
    };
    let entry = archive.header(at, stop)?;
    if entry.hash.0 != next.parent {
        fault!(
            Damaged,
            "the archive's ledger {at} is not the one that ledger {} of {} follows", at + 1, source.name();
            "give an --archive of the same network, since its last reset"
        );
    }
    let closed_at = entry.header.scp_value.close_time.0.cast_signed().saturating_mul(1000);
    Ok((Position { sequence: at, hash: entry.hash.0, closed_at }, entry.header))
}

/// Derives the ledgers after `checkpoint` up to `last` again, which must lead from the one to the other.
fn written_since(
    reader: &Reader,
    checkpoint: Position,
    last: Position,
    encoder: &Encoder,
    stop: &Shutdown,
) -> Result<Written> {
    let mut written = Written::default();
    let mut reached = Some(checkpoint.hash);
    reader.derive(checkpoint.sequence + 1..=last.sequence, encoder, stop, |ledger| {
        reached = (reached == Some(ledger.parent.hash)).then_some(ledger.position.hash);
        for key in KeyHash::all(ledger, &encoder.tables) {
            written.entry(key).or_insert(ledger.position.sequence);
        }
        Ok(())
    })?;
    if reached != Some(last.hash) {
        fault!(
            NotYet,
            "{} has other ledgers up to {} than those that were committed",
            reader.source.name(),
            last.sequence
        );
    }
    Ok(written)
}
