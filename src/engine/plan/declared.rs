//! Which declared contracts a run has, and how they may differ from those that are stored.

use std::sync::Arc;

use anyhow::Result;

use crate::engine::request::Request;
use crate::error::fault;
use crate::sink::Stored;
use crate::state::{Checkpoint, Format};
use crate::tables::{Decoder, TableId};

const RENAME: &str = "declare them under another name, such as a new group's, which gives them new tables";

/// The declarations that the run puts in force, and those of their tables that it writes.
pub fn choose(stored: &Stored, request: &Request) -> Result<(Option<Arc<Decoder>>, Vec<TableId>)> {
    let own = stored.checkpoint.as_ref();
    let decoder = request.decoder.as_ref().or(own.and_then(Checkpoint::decoder));
    let mut tables = request.tables.with_declared(decoder.map(Arc::as_ref))?;
    tables.retain(|table| table.is_declared());
    let Some(decoder) = decoder else { return Ok((None, tables)) };

    if let Some(own) = own.filter(|own| own.ledger.is_some() || request.decoder.is_none()) {
        check_only_adds(own, decoder, &request.tables.drop.named)?;
        // A table that was dropped comes back only when it is asked for.
        let is_new =
            |table: &TableId| own.decoder().is_none_or(|earlier| earlier.catalog().named(table.name()).is_none());
        tables.retain(|it| own.tables.contains_key(it.name()) || is_new(it) || request.tables.add.named.contains(it));
    }
    for neighbour in &stored.neighbours {
        let changed = neighbour.decoder.as_ref().map(|theirs| decoder.changed_since(theirs)).unwrap_or_default();
        if !changed.is_empty() {
            fault!(
                Mismatch,
                "pipeline {} writes {} under this prefix with other columns", neighbour.name, TableId::list(&changed);
                "use the same --decode file, or {RENAME}"
            );
        }
    }
    Ok((Some(decoder.clone()), tables))
}

fn check_only_adds(own: &Checkpoint, decoder: &Decoder, dropped: &[TableId]) -> Result<()> {
    if let Some(changed) = own.decoders.values().map(|old| decoder.changed_since(old)).find(|it| !it.is_empty()) {
        fault!(
            Mismatch,
            "--decode would change the columns of {}, which the rows that are there do not have", TableId::list(&changed);
            "{RENAME}, or {}", own.format.start_anew()
        );
    }
    let mut lost = own.table_ids()?;
    lost.retain(|table| decoder.catalog().named(table.name()).is_none() && !dropped.contains(table));
    if !lost.is_empty() {
        let lost = TableId::list(&lost);
        let way = match own.format {
            Format::Files => own.format.start_anew().to_owned(),
            _ => format!("stop writing them with --drop-tables {lost}"),
        };
        fault!(Mismatch, "--decode no longer declares {lost}, which the pipeline writes"; "declare them again, or {way}");
    }
    for (name, old) in own.decoder().iter().flat_map(|earlier| earlier.declarations()) {
        let Some(new) = decoder.declarations().get(name) else { continue };
        let addresses = old.addresses.difference(&new.addresses).map(ToString::to_string);
        if let Some(gone) = addresses.chain(old.code.difference(&new.code).map(ToString::to_string)).next() {
            fault!(
                Mismatch,
                "[{name}] of --decode no longer has {gone}, whose rows would be missing from its tables";
                "put it back, or for the other contracts alone, {RENAME}"
            );
        }
    }
    Ok(())
}
