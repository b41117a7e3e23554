//! What a load needs before its first row: a proven archive, and the keys that the stream has written since.

use std::sync::Arc;

use anyhow::Result;

use super::written::Written;
use crate::engine::pool::Pool;
use crate::engine::setup::Engine;
use crate::engine::workers::Reader;
use crate::error::fault;
use crate::format::{Encoder, Encoding};
use crate::ledger::Position;
use crate::shutdown::Shutdown;
use crate::source::archive::{Archive, Chunks, entries_for, proven_header};
use crate::state::{Load, Terms, Timeline};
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
    timeline: &Timeline,
    load: &Load,
    tables: &[TableId],
) -> Result<Pool<Prepared>> {
    let after = load.last_key.clone();
    let list = || timeline.list_of(|span| span.is_open() && span.serial <= load.complete_for);
    let terms = Terms { tables: tables.to_vec(), ..timeline.with_list(timeline.checkpoint.next_ledger(), list)? };
    let encoder = terms.encoder(Encoding::Avro(Default::default()));
    let reader = engine.reader.clone();
    let at = load.checkpoint;
    let last = timeline.checkpoint.ledger;
    tracing::info!("loading {} from the archive's checkpoint {at}", TableId::list(tables));
    Pool::once(move |stop| {
        let (position, header) = proven_header(&*reader.source, &*archive, at, stop)?;
        let written = written_since(&reader, position, last.unwrap_or(position), &encoder, stop)?;
        Ok(Prepared { position, written, chunks: entries_for(&*archive, &header, &encoder, after, stop)? })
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
    let mut written = Written::in_tables(encoder.tables.clone());
    let mut reached = Some(checkpoint.hash);
    reader.derive(checkpoint.sequence + 1..=last.sequence, encoder, stop, |ledger| {
        reached = (reached == Some(ledger.parent.hash)).then_some(ledger.position.hash);
        written.note(ledger);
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
