//! `ttl` under a watchlist.

use std::collections::BTreeMap;

use ledgertap::sample::{token_contract, vault_contract};
use serde_json::Value;

use crate::support::json_lines;
use crate::support::kafka::Topics;
use crate::support::lake::TestLake;

const TABLES: &str = "--tables contract_data,contract_code,ttl --archive archive";

fn scan(lake: &TestLake, store: &str, table: &str) -> Vec<Value> {
    json_lines(&lake.beside(&format!("kv scan {table} --state-dir {store}")).ok().stdout)
}

/// Requires that the store `watched` has the lifetimes of its own entries and no others, as the store `whole` has them.
#[track_caller]
fn assert_own_lifetimes(lake: &TestLake) {
    let lifetimes = |store| {
        let pair = |row: Value| (row["key_hash"].to_string(), row["live_until_ledger_seq"].clone());
        BTreeMap::from_iter(scan(lake, store, "ttl").into_iter().map(pair))
    };
    let entries = ["contract_data", "contract_code"].map(|table| scan(lake, "watched", table)).concat();
    let mut expected = lifetimes("whole");
    let all = expected.len();
    expected.retain(|hash, _| entries.iter().any(|entry| entry["ledger_key_hash"].to_string() == *hash));
    assert!(2 < expected.len() && expected.len() < all, "{} of {all}", expected.len());
    assert_eq!(lifetimes("watched"), expected);
}

#[test]
fn ttl_has_the_lifetimes_of_the_entries_that_a_list_keeps_from_a_snapshot_the_stream_and_a_change_of_the_list() {
    let lake = TestLake::with_archive(34);
    let stream = |flags: &str| lake.command(&format!("stream --sink kv --snapshot -s 8 {TABLES} {flags}"));
    stream("-e 20 --state-dir whole").ok();
    let token = format!("--state-dir watched --watch {}", token_contract());
    drop(stream(&format!("-e 20 {token}")).paused_at("after-commit:1"));
    stream(&format!("-e 20 {token}")).ok();
    assert_own_lifetimes(&lake);

    stream("-e 34 --state-dir whole").ok();
    stream(&format!("-e 34 --state-dir watched --watch {}", vault_contract())).ok();
    assert_own_lifetimes(&lake);
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn verify_takes_the_lifetimes_of_a_list_that_has_changed() {
    let (lake, topics) = (TestLake::with_archive(34), Topics::new());
    for (end, subject) in [(20, token_contract()), (34, vault_contract())] {
        topics.command(&lake, &format!("stream --snapshot -s 8 -e {end} {TABLES} --watch {subject}")).ok();
        topics.command(&lake, "verify --archive archive").ok();
    }
}
