//! One holder's rows of `balance_changes`, straight from the source.

use std::ops::RangeInclusive;
use std::sync::Arc;

use anyhow::Result;
use serde::Deserialize;

use crate::engine::Reader;
use crate::format::{Encoder, Encoding};
use crate::observe::progress::Progress;
use crate::shutdown::Shutdown;
use crate::tables::TableId;
use crate::watch::{Subject, Watchlist};

#[derive(Deserialize)]
struct Held<'a> {
    holder: &'a str,
}

/// Calls `visit` with each row in order, as the JSON of a topic.
pub fn statement(
    holder: &Subject,
    reader: &Reader,
    ledgers: RangeInclusive<u32>,
    shutdown: &Shutdown,
    mut visit: impl FnMut(&str) -> Result<()>,
) -> Result<()> {
    let watchlist = Some(Arc::new(Watchlist::new(reader.source.network(), [holder.clone()])));
    let encoder = Encoder { watchlist, ..Encoder::new(Encoding::Json, vec![TableId::BALANCE_CHANGES]) };
    let address = holder.to_string();
    let mut progress = Progress::new(*ledgers.start(), Some(*ledgers.end()));
    reader.derive(ledgers, &encoder, shutdown, |ledger| {
        for table in ledger.records.tables() {
            for row in table.iter().filter_map(|record| record.value) {
                // To watch a token's contract also brings the rows of all who hold that token.
                if serde_json::from_slice::<Held>(row)?.holder == address {
                    visit(str::from_utf8(row)?)?;
                }
            }
        }
        progress.reached(ledger.position.sequence);
        Ok(())
    })
}
