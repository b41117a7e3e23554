//! `tail` and the Python consumer, running while a stream changes what it writes. The registry is a real one.

use serde_json::{Value, json};

use super::{call, get};
use crate::support::json_lines;
use crate::support::kafka::Topics;
use crate::support::lake::TestLake;
use crate::support::process::Ledgertap;
use crate::support::registry::real_registry;
use crate::support::scripts::python;

fn consumer(topics: &Topics, words: &str) -> Ledgertap {
    python("examples/consumer.py").words(words).flag("--schema-registry", real_registry()).on(topics)
}

fn rows_of(ledger: &Value) -> &[Value] {
    ledger["rows"].as_array().unwrap()
}

#[test]
#[ignore = "needs a real broker, a registry and Python: run scripts/e2e"]
fn running_readers_follow_a_raised_revision_that_the_registry_finds_fully_compatible() {
    let lake = TestLake::up_to(9);
    let topics = Topics::new();
    let command = |words: &str| topics.command(&lake, words).flag("--schema-registry", real_registry());
    let subjects = ["token_transfer", "commits"].map(|table| topics.name(table) + "-value");
    command("stream -s 2 -e 5 --tables token_transfer --schema-revision 1").ok();
    for subject in &subjects {
        let level = json!({"compatibility": "FULL_TRANSITIVE"});
        call(reqwest::Method::PUT, &format!("{}/config/{subject}", real_registry()), Some(level));
    }
    let mut tail = command("tail token_transfer --follow").start();
    let mut consumer = consumer(&topics, "token_transfer --end-ledger 9").start();
    tail.until("a row", |tail| tail.output().lines().next().map(drop));
    consumer.until("ledger 5", |consumer| (consumer.output().lines().count() == 4).then_some(()));

    command("stream -e 9 --schema-revision latest").ok();

    let ledgers = json_lines(&consumer.wait().exited(0).stdout);
    let count = ledgers.iter().flat_map(rows_of).count();
    tail.until("every row", |tail| (tail.output().lines().count() >= count).then_some(()));
    let followed = json_lines(&tail.stop().stdout);
    assert_eq!(Vec::from_iter(ledgers.iter().map(|ledger| ledger["ledger"].clone())), Vec::from_iter(2..=9));
    assert_eq!(followed, json_lines(&command("tail token_transfer").ok().stdout));
    assert_eq!(followed.len(), count);
    let width = |ledger: &Value| rows_of(ledger)[0].as_object().unwrap().len();
    assert!(width(&ledgers[3]) < width(&ledgers[4]), "ledger 6 has no more columns than ledger 5");
    for subject in subjects {
        assert_eq!(get(&format!("{}/subjects/{subject}/versions", real_registry())), json!([1, 2]));
    }
    command("verify").ok();
}

#[test]
#[ignore = "needs a real broker, a registry and Python: run scripts/e2e"]
fn the_python_consumer_passes_over_a_snapshot_in_the_midst_of_the_ledgers() {
    let lake = TestLake::with_archive(24);
    let topics = Topics::new();
    let command = |words: &str| topics.command(&lake, words).flag("--schema-registry", real_registry());
    command("stream -s 14 -e 17 --tables accounts --partitions 3").ok();
    command("stream -e 20 --snapshot --archive archive").ok();
    command("stream -e 24 --archive archive").ok();

    let ledgers = json_lines(&consumer(&topics, "accounts --end-ledger 24").ok().stdout);

    let records = json_lines(&command("tail accounts --records").ok().stdout);
    let rows = records.iter().filter(|record| !record["value"].is_null());
    let (loaded, streamed): (Vec<_>, Vec<_>) = rows.partition(|row| row["headers"]["ledgertap.reason"] == "snapshot");
    assert!(!loaded.is_empty(), "the snapshot has no row");
    assert_eq!(Vec::from_iter(ledgers.iter().map(|ledger| ledger["ledger"].clone())), Vec::from_iter(14..=24));
    assert_eq!(ledgers.iter().flat_map(rows_of).count(), streamed.len());
    assert!(ledgers.iter().flat_map(rows_of).all(|row| row["ledger_entry_change"] != 3));
}

#[test]
#[ignore = "needs a real broker and a registry: run scripts/e2e"]
fn a_schema_that_the_real_registry_finds_incompatible_stops_the_stream_before_any_row() {
    let lake = TestLake::up_to(3);
    let topics = Topics::new();
    let subject = topics.name("ledgers") + "-value";
    let other = json!({"type": "record", "name": "other", "fields": [{"name": "id", "type": "int"}]});
    let versions = format!("{}/subjects/{subject}/versions", real_registry());
    call(reqwest::Method::POST, &versions, Some(json!({"schema": other.to_string()})));
    let level = json!({"compatibility": "BACKWARD"});
    call(reqwest::Method::PUT, &format!("{}/config/{subject}", real_registry()), Some(level));
    let command = |words: &str| {
        topics.command(&lake, words).words("-s 2 -e 3 --tables ledgers").flag("--schema-registry", real_registry())
    };

    assert!(command("check").run().exited(1).stdout.contains(&subject));
    command("stream").run().exited(1).said(&[&subject]);

    assert_eq!(topics.peek("ledgers"), []);
}
