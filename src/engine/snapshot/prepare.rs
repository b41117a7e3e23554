//! What a load needs before its first row: a proven archive, and the keys that the stream has written since.

use std::sync::Arc;

use anyhow::Result;

use super::{Written, note_written};
use crate::engine::pool::Pool;
use crate::engine::{Engine, Reader};
use crate::error::fault;
use crate::format::{Encoder, Encoding};
use crate::ledger::Position;
use crate::shutdown::Shutdown;
use crate::source::archive::{Archive, Chunks, Scan, proven_header};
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
    let scan = Scan { after: load.last_key.clone(), ..Scan::for_tables(tables) };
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
    Pool::once(move |stop| {
        let (position, header) = proven_header(&*reader.source, &*archive, at, stop)?;
        let written = written_since(&reader, position, last.unwrap_or(position), &encoder, stop)?;
        Ok(Prepared { position, written, chunks: archive.entries(&header, &scan, stop)? })
    })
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
        note_written(&mut written, ledger, &encoder.tables);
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
