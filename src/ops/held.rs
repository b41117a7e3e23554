//! What retention has left of the history topics.

use std::collections::BTreeMap;

use anyhow::Result;

use crate::kafka::{Client, Decoder, REASON_HEADER, Then, Topic, header, side_by_side};
use crate::tables::TableId;

/// For each of `tables` whose topic has lost its beginning, the first ledger of which every partition still has rows,
/// or `None` if no row is left.
pub fn held_from(client: &Client, prefix: &str, tables: &[TableId]) -> Result<BTreeMap<String, Option<u32>>> {
    let extents = side_by_side(tables, |&table| client.all_offsets(&Topic::Table(table).name(prefix)))?;
    let mut held = BTreeMap::new();
    for (&table, extent) in tables.iter().zip(extents) {
        if !extent.is_empty() && extent.iter().all(|&(first, _)| first == 0) {
            continue;
        }
        let topic = Topic::Table(table);
        let decoder = Decoder::new(topic, None);
        let starts = Vec::from_iter((0..).zip(extent.iter().map(|&(first, _)| first)));
        let mut oldest = None;
        client.read_partitions(&topic.name(prefix), &starts, false, |message| {
            // Tombstones and the rows of replays are out of ledger order.
            let Some(row) = message.filter(|message| header(message, REASON_HEADER).is_none()) else {
                return Ok(Then::ReadOn);
            };
            oldest = oldest.max(decoder.ledger(row)?);
            Ok(Then::Leave)
        })?;
        held.insert(table.name().to_owned(), oldest);
    }
    Ok(held)
}
