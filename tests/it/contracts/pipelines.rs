//! Declared tables are tables like any other, and their declarations are a pipeline's terms.

use std::fs;

use ledgertap::sample::spec::{SpecBuilder, spec};
use ledgertap::sample::{account, contract, event, op, tx, val};
use ledgertap::xdr::{ScSpecEventDataFormat as Format, ScVal};
use serde_json::{Value, json};

use super::{lake_of, write};
use crate::support::json_lines;
use crate::support::kafka::{Topics, keys_held_once};
use crate::support::lake::TestLake;
use crate::support::registry::real_registry;
use crate::support::scripts::{bounded, flink, python};

const SWAPS: &str = "pool_event_swap";
const WIDE: i128 = 10i128.pow(38) - 1;

/// Its names are SQL's words, ours, and each other's but for their case, and its comment would end a statement.
fn pool_spec() -> SpecBuilder {
    let data = ["select: Vec<Leg>", "position: i128", "Amount: u64", "amount: Option<Bytes>", "a`b: Map<Symbol, u32>"];
    spec()
        .enumeration("Side", &[("Buy", 0), ("Sell", 1)])
        .structure("Leg", &["order: Side", "size: i128"])
        .event("Swap", &["swap"], &["from: Address"], &data, Format::Vec)
        .doc("it's `odd`');\nDROP TABLE x; -- \u{1b}[0m")
        .function("pause", &["until: u32"], "()")
}

/// In each of the ledgers 2 to 7, `pool` and `second` have a swap, and `pool` an event that its spec lacks.
fn pool_lake() -> TestLake {
    let ledger = |sequence: u32| {
        let leg = val::record([("order", 1u32.into()), ("size", val::amount(-WIDE))]);
        let map = val::record([("k", sequence.into())]);
        let data = val::vec([val::vec([leg]), val::amount(sequence), u64::MAX.into(), ScVal::Void, map]);
        let swap = |name| event::contract(&contract(name), [val::symbol("swap"), val::address("alice")], data.clone());
        let sync = event::contract(&contract("pool"), [val::symbol("sync")], sequence.into());
        let call =
            op::invoke(contract("pool"), "pause", [sequence.into()]).events([swap("pool"), swap("second"), sync]);
        vec![tx("alice").sequence(sequence.into()).op(call)]
    };
    let lake = lake_of((2..=7).map(ledger));
    write(&lake, "pool.wasm", pool_spec().wasm());
    declare(&lake, &["pool"], "");
    lake
}

fn declare(lake: &TestLake, contracts: &[&str], more: &str) {
    let addresses = Vec::from_iter(contracts.iter().map(|name| contract(name).to_string()));
    write(
        lake,
        "pool.toml",
        format!("[pool]\naddresses = {addresses:?}\nspec = 'pool.wasm'\ncalls = ['pause']\n{more}"),
    );
}

fn ledgers_in(topics: &Topics, lake: &TestLake, table: &str) -> Vec<u64> {
    let rows = json_lines(&topics.command(lake, &format!("tail {table}")).ok().stdout);
    let mut ledgers = Vec::from_iter(rows.iter().map(|row| row["ledger_sequence"].as_u64().unwrap()));
    ledgers.sort_unstable();
    ledgers
}

#[test]
#[ignore = "needs a real broker, Flink and Python: run scripts/e2e"]
fn a_declared_table_goes_through_kafka_parquet_the_ddl_a_rewind_and_verify() {
    let (lake, topics) = (pool_lake(), Topics::new());
    let registry = format!("--schema-registry {}", real_registry());
    let command = |words: &str| topics.command(&lake, &format!("{words} {registry}"));
    let flags = format!("--decode pool.toml --tables {SWAPS},call_events");
    command(&format!("check -s 2 {flags}")).ok();
    command(&format!("stream -s 2 -e 7 --partitions 1 {flags}")).ok();
    lake.command(&format!("export_parquet -s 2 -e 7 -o files {flags}")).ok();
    let ddl = command(&format!("schema flink {flags}")).ok().stdout;
    fs::remove_file(lake.path("pool.toml")).unwrap();

    command("rewind --to 4").ok();
    assert_eq!((keys_held_once(&topics, SWAPS).len(), ledgers_in(&topics, &lake, SWAPS)), (3, vec![2, 3, 4]));
    command("stream -e 7").ok();
    command("verify").ok();

    fs::create_dir(lake.path("topics")).unwrap();
    for table in [SWAPS, "pool_call_pause"] {
        write(&lake, &format!("topics/{table}"), command(&format!("tail {table}")).ok().stdout);
    }
    let compared = python("tests/python/compare_topics.py").words("files topics").in_folder(lake.path("")).ok();
    assert_eq!(json_lines(&compared.stdout)[0]["rows"], json!({SWAPS: 6, "pool_call_pause": 6}));

    let current = format!("{SWAPS}_current");
    let columns = "ledger_sequence, `from`, `select`, position_2, `Amount`, amount_2, a_b";
    let mut rows = flink(&format!("{ddl}{}SELECT {columns} FROM {current};\n", bounded(&current))).remove(0);
    rows.sort_by_key(|row| row["ledger_sequence"].as_u64());
    let row = |ledger: u32| {
        json!({
            "ledger_sequence": ledger, "from": account("alice").to_string(),
            "select": [{"order": "Sell", "size": (-WIDE).to_string()}], "position_2": ledger.to_string(),
            "Amount": u64::MAX.to_string(), "amount_2": null, "a_b": format!("{{\"k\":{ledger}}}"),
        })
    };
    assert_eq!(rows, Vec::<Value>::from_iter((2..=7).map(row)));

    let mut twice = topics.read(SWAPS);
    twice.drain(..twice.len() - 1);
    topics.append(&[(SWAPS.to_owned(), twice)].into());
    let report = command("verify").run().exited(1).stdout;
    assert!(report.starts_with(&format!("{SWAPS}, ledger 7: 1 ")), "{report}");
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_file_that_only_adds_starts_an_epoch_and_any_other_change_is_refused() {
    const SYNC: &str = "[pool.events.sync]\ndata = ['reserve: u32']";
    let (lake, topics) = (pool_lake(), Topics::new());
    let stream = |flags: &str| topics.command(&lake, &format!("stream -s 2 --tables ledgers {flags}"));
    stream("-e 3 --decode pool.toml").ok();
    declare(&lake, &["pool", "second"], SYNC);
    stream("-e 5 --decode pool.toml").ok();

    for (contracts, more, refusal) in [
        (&["pool", "second"][..], SYNC.replace("u32", "i128"), "would change the columns of pool_event_sync"),
        (&["pool", "second"], String::new(), "--drop-tables pool_event_sync"),
        (&["pool"], SYNC.to_owned(), &format!("no longer has {}", contract("second"))),
    ] {
        declare(&lake, contracts, &more);
        stream("-e 7 --decode pool.toml").run().exited(4).said(&[refusal]);
    }
    declare(&lake, &["pool", "second"], "");
    stream("-e 6 --decode pool.toml --drop-tables pool_event_sync").ok();
    stream("-e 7 --standby --state-dir elsewhere").ok();

    assert_eq!(ledgers_in(&topics, &lake, SWAPS), [2, 3, 4, 4, 5, 5, 6, 6, 7, 7]);
    assert_eq!(ledgers_in(&topics, &lake, "pool_event_sync"), [4, 5]);
    topics.command(&lake, "verify").ok();
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn shards_share_a_declared_table_unless_they_disagree_on_its_columns() {
    let (lake, topics) = (pool_lake(), Topics::new());
    let shard = |index| {
        topics.command(&lake, &format!("stream -s 2 -e 7 --shard {index}/2 --tables {SWAPS} --decode pool.toml"))
    };
    shard(0).ok();

    declare(&lake, &["pool"], "[pool.events.swap]\ndata = ['other: u32']");
    shard(1).run().exited(4).said(&["default-shard-0-of-2 writes pool_event_swap", "other columns"]);
    declare(&lake, &["pool"], "");
    shard(1).ok();

    assert_eq!(ledgers_in(&topics, &lake, SWAPS), [2, 3, 4, 5, 6, 7]);
    topics.command(&lake, "verify -s 2 -e 7").ok();
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_subject_that_joins_gets_its_earlier_typed_rows() {
    let (lake, topics) = (pool_lake(), Topics::new());
    let stream = |flags: String| topics.command(&lake, &format!("stream -s 2 --tables ledgers {flags}")).ok();

    stream(format!("-e 4 --decode pool.toml --watch {}", account("bob")));
    assert!(ledgers_in(&topics, &lake, SWAPS).is_empty());
    stream(format!("-e 7 --watch {}", account("alice")));

    assert_eq!(ledgers_in(&topics, &lake, SWAPS), [2, 3, 4, 5, 6, 7]);
    topics.command(&lake, "verify").ok();
}
