//! What each released binary has stored opens whole.

mod folders;
mod jobs;
mod real_ledgers;
mod topics;

use std::collections::{BTreeMap, BTreeSet};

use ledgertap::schema::Kind;
use ledgertap::tables::TableId;
use serde_json::Value;

use crate::support::kafka::{Record, Topics};

fn checkpoint(topics: &Topics) -> Value {
    topics.read("checkpoint").last().unwrap().json()
}

/// The tables that the pipeline writes.
fn tables(topics: &Topics) -> Vec<TableId> {
    checkpoint(topics)["tables"].as_object().unwrap().keys().map(|name| TableId::named(name).unwrap()).collect()
}

/// The keys that each history topic is left with. None may have two rows without a tombstone between them.
fn history_keys(topics: &Topics) -> BTreeMap<&'static str, BTreeSet<String>> {
    let keys = |table: &str| {
        let mut live = BTreeSet::new();
        for Record { key, value, .. } in topics.read(table) {
            match value {
                Some(_) => assert!(live.insert(key.clone()), "{table} repeats key {key}"),
                // An undo derives its keys again, and so can name one that an earlier release left out.
                None => drop(live.remove(&key)),
            }
        }
        live
    };
    let history = tables(topics).into_iter().filter(|table| table.kind() == Kind::History);
    history.map(|table| (table.name(), keys(table.name()))).collect()
}

/// The flags that give a pipeline of `release` every table and column that this had.
fn everything(release: &str) -> &'static str {
    if release == "0.1" { "" } else { "--schema-revision 2 --add-tables derived" }
}
