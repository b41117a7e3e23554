//! Working out what takes a ledger back, and having a sink do it.

use std::ops::ControlFlow;

use anyhow::{Context, Result};

use crate::format::Encoder;
use crate::ledger::{Ledger, Network, Position, on_deep_stack};
use crate::observe::metrics::METRICS;
use crate::schema::Kind;
use crate::sink::{Resume, Retraction, Sink};
use crate::source::lake::{File, Inflater, Span};
use crate::state::journal::Bundle;

/// Undoes `bundles`, which are the first of the sink's journal.
pub fn undo(sink: &mut dyn Sink, bundles: &[Bundle]) -> Result<Resume> {
    let resume = sink.undo(bundles, &retraction)?;
    METRICS.undos.inc();
    METRICS.undone_ledgers.inc_by(bundles.len() as u64);
    if let Some(last) = resume.checkpoint.ledger {
        METRICS.committed(last.sequence, last.closed_at);
        tracing::warn!("undid {} ledgers; the pipeline stands at ledger {}", bundles.len(), last.sequence);
    }
    Ok(resume)
}

/// Derives the rows of the ledger in `bundle` again, and its entry changes in reverse.
pub fn retraction(
    bundle: &Bundle,
    Resume { checkpoint, encoder, .. }: &Resume,
    survivor: Position,
) -> Result<Retraction> {
    let (sequence, network) = (bundle.ledger.sequence, Network::new(&checkpoint.network));
    let of_kind = |kind| {
        let mut encoder: Encoder = encoder.clone();
        encoder.tables.retain(|&table| table.schema().kind == kind && checkpoint.covers(table, sequence));
        encoder
    };
    let span = Span { first: sequence, last: sequence };
    let file = File { name: "the undo journal".to_owned(), bytes: bundle.payload().to_vec().into(), span };
    let mut retraction = Retraction::default();
    let derive = || {
        file.read(&mut Inflater::new()?, (sequence, sequence), |meta| {
            let ledger = Ledger::new(meta, &network);
            of_kind(Kind::History).encode(&ledger, &mut retraction.history)?;
            of_kind(Kind::Entry).encode(&ledger.reversed(survivor), &mut retraction.entries).map(ControlFlow::Continue)
        })
    };
    on_deep_stack(derive).with_context(|| format!("cannot undo ledger {sequence}"))?;
    Ok(retraction)
}
