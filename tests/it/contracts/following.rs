//! Contracts that are followed by their code.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use ledgertap::sample::{ArchiveWriter, Op, contract, entry, event, op, token_contract, tx, val, vault_contract};
use ledgertap::xdr::{
    ContractExecutable, ContractExecutableExternalRef, Hash, LedgerEntry, ScAddress, ScString, ScVal,
};
use parquet::file::reader::{FileReader, SerializedFileReader};
use serde_json::{Value, json};

use super::{lake_of, write};
use crate::support::http::Server;
use crate::support::json_lines;
use crate::support::kafka::{Topics, keys_held_once};
use crate::support::lake::TestLake;

const POOL: Hash = Hash([1; 32]);
const OTHER: Hash = Hash([2; 32]);
/// The amounts of the swaps that [`factory_lake`] has of contracts which run `POOL`, or once did.
const FOLLOWED: [u64; 8] = [40, 50, 51, 60, 70, 80, 81, 82];

/// `new` is made by a factory in ledger 4 and leaves the code in 7, `upgraded` takes it in 5, and the owner of the
/// reference that `wallet` runs turns that to it in 6. Each swap's amount starts with its ledger.
fn factory_lake() -> TestLake {
    let tag = || ScString("v1".try_into().unwrap());
    let reference =
        ContractExecutableExternalRef { executable_owner: ScAddress::Contract(contract("owner")), tag: tag() };
    let running =
        |name, wasm| LedgerEntry::from(entry::contract_instance(&contract(name), ContractExecutable::Wasm(wasm), []));
    let naming = |wasm: Hash| entry::contract_data(&contract("owner"), ScVal::ExecutableTag(tag()), val::bytes(wasm.0));
    let call = || op::invoke(contract("factory"), "call", []);
    let swapping =
        |op: Op, name, amount: u32| op.event(event::contract(&contract(name), [val::symbol("swap")], amount.into()));
    let swap = |name, amount| swapping(call(), name, amount);
    let wallet = entry::contract_instance(&contract("wallet"), ContractExecutable::ExternalRef(reference), []);
    let ledgers = [
        vec![
            call()
                .creates(running("upgraded", OTHER))
                .creates(running("stranger", OTHER))
                .creates(naming(OTHER))
                .creates(wallet),
        ],
        vec![swap("upgraded", 30), swap("wallet", 31)],
        vec![swapping(call().creates(running("new", POOL)), "new", 40), swap("upgraded", 41)],
        vec![
            swap("new", 50),
            swapping(call().updates(running("upgraded", OTHER), running("upgraded", POOL)), "upgraded", 51),
        ],
        vec![call().updates(naming(OTHER), naming(POOL)), swap("wallet", 60)],
        vec![swapping(call().updates(running("new", POOL), running("new", OTHER)), "new", 70), swap("stranger", 71)],
        vec![swap("new", 80), swap("wallet", 81), swap("upgraded", 82)],
    ];
    let lake = lake_of(
        ledgers.map(|ops| Vec::from_iter((1..).zip(ops).map(|(number, op)| tx("alice").sequence(number).op(op)))),
    );
    write(&lake, "pools.toml", format!("[pool]\ncode = ['{POOL}']\n[pool.events.swap]\ndata = ['amount: u32']\n"));
    lake
}

/// The rows that a topic in JSON is left with, by key.
fn live(topics: &Topics, table: &str) -> Vec<Value> {
    let last = BTreeMap::from_iter(topics.read(table).into_iter().map(|record| (record.key.clone(), record)));
    last.values().filter(|record| record.value.is_some()).map(|record| record.json()).collect()
}

/// The contracts that the `watchlist` topic says are followed, with their first ledgers.
fn found(topics: &Topics) -> BTreeMap<String, u64> {
    let rows = live(topics, "watchlist").into_iter().filter(|row| row["wasm_hash"] == POOL.to_string());
    rows.map(|row| (row["subject"].as_str().unwrap().to_owned(), row["first_ledger"].as_u64().unwrap())).collect()
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_factorys_new_pool_is_followed_from_its_first_event_across_a_kill_and_a_rewind() {
    let by_watch = format!("--watch {POOL} --tables call_events,contract_data");
    for (flags, table, column) in
        [("--decode pools.toml --tables ledgers", "pool_event_swap", "amount"), (&by_watch, "call_events", "data")]
    {
        let (lake, topics) = (factory_lake(), Topics::new());
        let stream =
            |flags: &str| topics.command(&lake, &format!("stream -s 2 -e 8 --format json --partitions 1 {flags}"));
        let assert_whole = || {
            assert_eq!(keys_held_once(&topics, table).len(), FOLLOWED.len());
            assert_eq!(Vec::from_iter(live(&topics, table).iter().map(|row| row[column].as_u64().unwrap())), FOLLOWED);
            let expected =
                [("new", 4), ("upgraded", 5), ("wallet", 6)].map(|(name, at)| (contract(name).to_string(), at));
            assert_eq!(found(&topics), expected.into());
            topics.command(&lake, "verify").ok();
        };

        // The pool is then known, and its ledger is not written.
        drop(stream(flags).paused_at("after-find:1"));
        topics.settle("commits");
        assert_eq!((found(&topics).len(), topics.committed().last()), (1, Some(&3)));
        drop(stream("").paused_at("before-commit:2"));
        stream("").ok();
        assert_whole();

        topics.command(&lake, "rewind --to 3 --format json").ok();
        assert_eq!((found(&topics), live(&topics, table)), Default::default());
        stream(flags).ok();
        assert_whole();

        let shard =
            Topics::new().command(&lake, &format!("stream -s 2 -e 8 --shard 1/2 {flags} --drop-tables entries"));
        shard.run().exited(2).said(&["a shard cannot follow contracts by their code"]);
    }
}

fn rows_in(lake: &TestLake, folder: &str) -> i64 {
    let open =
        |name: &String| SerializedFileReader::new(fs::File::open(lake.path(folder).join(name)).unwrap()).unwrap();
    let names = lake.names(folder);
    names
        .iter()
        .filter(|name| name.ends_with(".parquet"))
        .map(|name| open(name).metadata().file_metadata().num_rows())
        .sum()
}

#[test]
fn an_export_that_goes_on_from_its_cursor_knows_its_declarations_and_the_contracts_that_it_found() {
    let lake = factory_lake();
    let export =
        |flags: &str| lake.command(&format!("export_parquet --state-dir state -o out --tables ledgers {flags}"));

    export("-s 2 -e 5 --decode pools.toml").ok();
    fs::remove_file(lake.path("pools.toml")).unwrap();
    export("-s 2 -e 8").ok();

    assert_eq!(rows_in(&lake, "out/pool_event_swap"), FOLLOWED.len() as i64);
}

/// The archive has no checkpoint yet, so a census reads the lake from its start.
fn with_empty_archive(lake: TestLake) -> TestLake {
    ArchiveWriter::create(&lake.path("archive"), 64).unwrap();
    lake
}

#[test]
fn a_contract_that_has_left_its_wasm_stays_followed_by_every_later_export_into_the_output() {
    let by_watch = format!("--watch {POOL} --tables call_events");
    for (flags, table) in [("--decode pools.toml --tables ledgers", "pool_event_swap"), (&by_watch, "call_events")] {
        let lake = with_empty_archive(factory_lake());
        let export = |folder: &str, range: &str| {
            lake.command(&format!("export_parquet -b 2 --archive archive -o {folder} {flags} {range}")).ok();
            rows_in(&lake, &format!("{folder}/{table}"))
        };
        let all = FOLLOWED.len() as i64;
        assert_eq!(export("alone", "-s 8 -e 8"), 2, "no archive tells of the one that left");

        assert_eq!([export("again", "-s 2 -e 8"), export("again", "-s 8 -e 8")], [all; 2]);
        assert_eq!([export("daily", "-s 2 -e 7"), export("daily", "-s 8 -e 8")], [all - 3, all]);
        assert_eq!([export("daily", "-s 2 -e 3"), export("daily", "-s 4 -e 5")], [all; 2]);
    }
}

#[test]
fn a_cursor_tells_its_output_of_the_contracts_that_it_found_before_a_kill() {
    let lake = with_empty_archive(factory_lake());
    let export = |flags: &str| {
        lake.command(&format!("export_contract_events -b 2 --archive archive -o out --watch {POOL} {flags}"))
    };
    drop(export("-s 2 -e 8 --state-dir state").paused_at("after-find:1"));
    export("-s 2 -e 8 --state-dir state").ok();
    let whole = lake.files("out");

    export("-s 8 -e 8").ok();

    assert!(whole["8-8-contract_events.txt"].contains(&contract("new").to_string()));
    assert_eq!(lake.files("out"), whole);
}

#[test]
fn a_snapshot_has_the_entries_of_the_contracts_that_its_output_follows() {
    let lake = TestLake::with_archive(20);
    let export = || {
        let flags = format!("--archive archive --checkpoint 15 --tables contract_data --watch {POOL} -o out");
        lake.command(&format!("export_snapshot {flags}")).ok();
        json_lines(&lake.files("out")["15-15-contract_data.txt"])
    };
    assert!(export().is_empty());
    let path = lake.path("out/.ledgertap/label.json");
    let mut label: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    let token = token_contract().to_string();
    label["followed"] = json!({POOL.to_string(): {&token: 15, vault_contract().to_string(): 16}});
    fs::write(path, label.to_string()).unwrap();

    let rows = export();

    let owners = BTreeSet::from_iter(rows.iter().map(|row| row["contract_id"].as_str().unwrap()));
    assert_eq!(owners, [token.as_str()].into());
}

#[test]
fn an_export_deletes_the_buckets_that_it_downloaded_to_find_its_contracts() {
    let lake = TestLake::with_archive(20);
    let server = Server::of(lake.path(""));

    lake.command(&format!(
        "export_ledgers -s 19 -e 20 -o out --watch {POOL} --archive http://{}/archive",
        server.address
    ))
    .ok();

    assert!(server.requests().iter().any(|request| request.path.contains("bucket-")));
    assert_eq!(lake.names(""), ["archive", "lake", "out"]);
}

#[test]
fn the_contracts_that_exist_at_the_start_come_from_the_archive() {
    let lake = TestLake::with_archive(40);
    let token = token_contract();
    let by_address = lake.command(&format!("contract {token} --name token")).ok().stdout;
    write(&lake, "code.toml", by_address.replace("addresses =", "# addresses =").replace("# code =", "code ="));
    let hash = by_address.split_once("code = [\"").unwrap().1.split_once('"').unwrap().0;
    let export = |folder: &str, flags: &str| {
        lake.command(&format!("export_parquet -s 19 -e 40 --tables ledgers -o {folder} {flags}")).ok();
        rows_in(&lake, &format!("{folder}/token_event_transfer"))
    };
    let store = |folder: &str, subject: &str| {
        let flags = format!("--state-dir {folder} --watch {subject} --snapshot --archive archive");
        lake.command(&format!("stream --sink kv -s 19 -e 40 --tables contract_data {flags}")).ok();
        json_lines(&lake.beside(&format!("kv scan contract_data --state-dir {folder}")).ok().stdout)
    };

    let transfers = export("by-address", "--decode token.toml");
    assert!(transfers > 0);
    assert_eq!(export("by-code", "--decode code.toml --snapshot --archive archive"), transfers);
    assert_eq!(export("by-code", "--decode code.toml --archive archive"), transfers);
    let blind = lake.command("export_parquet -s 19 -e 40 --tables ledgers -o by-code --decode code.toml");
    blind.run().exited(4).said(&["give --archive"]);
    assert_eq!(rows_in(&lake, "by-code/token_event_transfer"), transfers);
    let events = |flags: &str| lake.command("export_contract_events -s 19 -e 40 -o -").words(flags);
    let of_token = events(&format!("--watch {token}")).ok().stdout;
    assert!(!of_token.is_empty() && events(&format!("--watch {hash} --archive archive")).ok().stdout == of_token);
    events(&format!("--watch {hash}")).run().exited(4).said(&["give --archive"]);
    let entries = store("by-hash", hash);
    assert!(entries.len() > 1 && entries == store("by-contract", &token.to_string()));
    lake.take(16);
    events(&format!("--watch {hash} --archive archive")).run().exited(4).said(&["does not lead from a checkpoint"]);
}

#[test]
fn an_output_refuses_declarations_that_would_lose_rows_or_names() {
    let lake = factory_lake();
    let export = |names: &[&str], prefix: &str| {
        let addresses = Vec::from_iter(names.iter().map(|name| contract(name).to_string()));
        let event = format!("[pool.events.swap]\nprefix = ['{prefix}']\ndata = ['amount: u32']");
        write(&lake, "a.toml", format!("[pool]\naddresses = {addresses:?}\nspec = 'asset'\n{event}"));
        lake.command("export_parquet -e 8 -o out --tables contract_calls --decode a.toml").run()
    };
    let plain = |table: &str| lake.command(&format!("export_parquet -e 8 -o out --tables {table}")).run();
    plain("contract_calls").exited(0);
    export(&["new"], "swap").exited(0);
    export(&["new", "wallet"], "swap").exited(0);

    export(&["new"], "swap").exited(4).said(&[&contract("wallet").to_string()]);
    export(&["new", "wallet"], "trade").exited(4).said(&["pool_event_swap", "the topics"]);
    plain("contract_calls").exited(4).said(&["give the --decode"]);
    plain("ledgers").exited(0);

    assert_eq!(rows_in(&lake, "out/pool_event_swap"), 7);
    fs::remove_dir_all(lake.path("out/contract_calls")).unwrap();
    plain("contract_calls").exited(0);
}
