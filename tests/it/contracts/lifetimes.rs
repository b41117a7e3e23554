//! `ttl` under a watchlist.

use std::collections::BTreeMap;

use ledgertap::sample::{token_contract, vault_contract};
use serde_json::Value;

use crate::support::json_lines;
use crate::support::kafka::Topics;
use crate::support::lake::TestLake;
use crate::support::scripts::{python, text_of};

const TABLES: &str = "--tables contract_data,contract_code,ttl --archive archive";

fn scan(lake: &TestLake, store: &str, table: &str) -> Vec<Value> {
    json_lines(&lake.beside(&format!("kv scan {table} --state-dir {store}")).ok().stdout)
}

/// Requires that the store `watched` has the lifetimes of its own entries and no others, as the store `whole` has them.
#[track_caller]
fn assert_own_lifetimes(lake: &TestLake) {
    let lifetimes = |store| {
        let pair = |row: Value| (row["key_hash"].as_str().unwrap().to_owned(), row["live_until_ledger_seq"].clone());
        BTreeMap::from_iter(scan(lake, store, "ttl").into_iter().map(pair))
    };
    let entries = ["contract_data", "contract_code"].map(|table| scan(lake, "watched", table)).concat();
    let mut expected = lifetimes("whole");
    let all = expected.len();
    expected.retain(|hash, _| entries.iter().any(|entry| entry["ledger_key_hash"] == *hash));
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

#[test]
#[ignore = "needs Python: run scripts/e2e"]
fn the_guides_query_gives_each_entry_of_a_contract_its_last_ledger() {
    let lake = TestLake::with_archive(20);
    let flags = format!("-s 12 -e 20 --snapshot --watch {} {TABLES}", token_contract());
    lake.command(&format!("export_parquet -o history {flags}")).ok();
    lake.command(&format!("stream --sink kv --state-dir store {flags}")).ok();
    super::write(&lake, "views.sql", lake.beside("schema duckdb history").ok().stdout);
    std::fs::create_dir(lake.path("scans")).unwrap();
    super::write(&lake, "scans/ttl", lake.beside("kv scan ttl --state-dir store").ok().stdout);

    let guide = text_of("docs/guides/contracts.md");
    let mut ask = python("tests/python/query_duckdb.py").words("views.sql scans").in_folder(lake.path(""));
    ask.0.arg(guide.split_once("```sql").unwrap().1.split_once("```").unwrap().0);
    let report = json_lines(&ask.ok().stdout).remove(0);

    let rows = report["answers"][0].as_array().unwrap();
    assert_eq!(rows.len(), scan(&lake, "store", "contract_data").len());
    assert!(
        rows.iter().any(|row| row[0] == "\"ledger_key_contract_instance\"" && row[2].as_u64() > Some(20)),
        "{report}"
    );
}
