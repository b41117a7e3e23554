//! What each released binary has stored opens whole.

mod folders;
mod jobs;
mod real_ledgers;
mod topics;

use std::collections::{BTreeMap, BTreeSet};

use ledgertap::schema::Kind;
use ledgertap::tables::TableId;
use serde_json::Value;

use crate::support::kafka::{Topics, keys_held_once};

fn checkpoint(topics: &Topics) -> Value {
    topics.read("checkpoint").last().unwrap().json()
}

/// The tables that the pipeline writes.
fn tables(topics: &Topics) -> Vec<TableId> {
    checkpoint(topics)["tables"].as_object().unwrap().keys().map(|name| TableId::named(name).unwrap()).collect()
}

/// The keys that each history topic is left with. No key may have a tombstone but for a row that was written.
fn history_keys(topics: &Topics) -> BTreeMap<&'static str, BTreeSet<String>> {
    let history = tables(topics).into_iter().filter(|table| table.kind() == Kind::History);
    history.map(|table| (table.name(), keys_held_once(topics, table.name()))).collect()
}

/// The flags that give a pipeline of `release` every table and column that this had.
fn everything(release: &str) -> &'static str {
    if release == "0.1" { "" } else { "--schema-revision 2 --add-tables derived" }
}
