//! `export_parquet`.

use std::fs;

use ledgertap::tables::TableId;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::{Field, Row};
use serde_json::Value;

use crate::support::json_lines;
use crate::support::kafka::Topics;
use crate::support::lake::TestLake;
use crate::support::scripts::python;

fn reader(lake: &TestLake, file: &str) -> SerializedFileReader<fs::File> {
    SerializedFileReader::new(fs::File::open(lake.path(file)).unwrap()).unwrap()
}

/// One text column of a file.
fn texts(lake: &TestLake, file: &str, name: &str) -> Vec<String> {
    let text = |row: Row| match row.into_columns().into_iter().find(|(column, _)| column == name) {
        Some((_, Field::Str(text))) => text,
        other => panic!("{name} is {other:?}"),
    };
    reader(lake, file).into_iter().map(|row| text(row.unwrap())).collect()
}

#[test]
#[ignore = "needs a real broker and Python: run scripts/e2e"]
fn duckdb_and_pyarrow_read_the_rows_of_the_topics() {
    let lake = TestLake::up_to(30);
    let topics = Topics::new();
    let tables = "-s 2 -e 30 --tables all,derived";
    topics.command(&lake, &format!("stream {tables} --format json --schema-revision latest --partitions 1")).ok();
    fs::create_dir(lake.path("topics")).unwrap();
    for table in TableId::BUILT_IN {
        let rows: Vec<_> = topics.read(table.name()).into_iter().filter_map(|record| record.value).collect();
        fs::write(lake.path("topics").join(table.name()), rows.join(&b'\n')).unwrap();
    }

    lake.command(&format!("export_parquet {tables} -b 8 -o history")).ok();

    let compare = python("tests/python/compare_topics.py").words("history topics").in_folder(lake.path(""));
    let report: Value = serde_json::from_str(&compare.ok().stdout).unwrap();
    assert!(TableId::BUILT_IN.iter().all(|table| report["rows"][table.name()].as_u64() > Some(0)), "{report}");
    assert!(report["sums"].as_u64() > Some(20), "{report}");
}

#[test]
fn each_table_has_a_folder_with_nothing_but_whole_files() {
    let lake = TestLake::up_to(7);

    lake.command("export_parquet -e 7 -b 4").ok();

    let mut released = Vec::from_iter(TableId::BUILT_IN.iter().map(|table| table.name()));
    released.sort_unstable();
    assert_eq!(lake.names("exported_parquet"), released);
    assert_eq!(lake.names("exported_parquet/ledgers"), ["2-5-ledgers.parquet", "6-7-ledgers.parquet"]);
    assert_eq!(reader(&lake, "exported_parquet/ledgers/2-5-ledgers.parquet").metadata().file_metadata().num_rows(), 4);
}

#[test]
fn the_columns_are_those_of_the_folders_files_or_else_the_latest_revisions() {
    let lake = TestLake::up_to(5);
    let export = |flags: &str| lake.command("export_parquet --tables trustlines").words(flags);
    let has_token = |file: &str| {
        let file = reader(&lake, &format!("{file}-trustlines.parquet"));
        file.metadata().file_metadata().schema_descr().columns().iter().any(|column| column.name() == "token")
    };
    export("-e 3 -o new").ok();
    export("-e 3 -o old --schema-revision 1").ok();

    export("-s 4 -e 4 -o old").ok();
    fs::remove_dir_all(lake.path("old/.ledgertap")).unwrap();
    export("-s 5 -e 5 -o old --schema-revision latest").run().exited(4).said(&["lack columns", "token"]);
    export("-s 5 -e 5 -o old").ok();

    assert_eq!(["new/trustlines/2-3", "old/trustlines/4-4", "old/trustlines/5-5"].map(has_token), [true, false, false]);
}

#[test]
fn no_ledger_stands_twice_in_a_folder() {
    let lake = TestLake::up_to(12);
    let export = |flags: &str| lake.command(&format!("export_parquet --tables ledgers -o out {flags}"));
    export("-e 6 -b 3").ok();

    export("-e 9").ok();
    export("-s 8 -e 12").run().exited(4).said(&["2-9-ledgers.parquet", "twice"]);
    export("-s 10 -e 12").ok();

    assert_eq!(lake.names("out/ledgers"), ["10-12-ledgers.parquet", "2-9-ledgers.parquet"]);
}

#[test]
fn shards_and_a_resumed_run_write_the_files_of_one_run() {
    let lake = TestLake::up_to(9);
    let export = |flags: &str| lake.command(&format!("export_parquet --tables assets,balances -s 2 -b 4 {flags}"));
    export("-e 9 -o whole").ok();

    export("-e 9 -o shards --shard 0/2").ok();
    export("-e 9 -o shards --shard 1/2").ok();
    drop(export("-e 9 -o resumed --state-dir state").paused_at("after-commit:1"));
    export("-e 9 -o resumed --state-dir state").ok();

    let files = |folder: &str| {
        let paths = ["assets", "balances"].into_iter().flat_map(|table| {
            lake.names(&format!("{folder}/{table}")).into_iter().map(move |name| format!("{table}/{name}"))
        });
        Vec::from_iter(paths.map(|path| (fs::read(lake.path(folder).join(&path)).unwrap(), path)))
    };
    assert_eq!(files("whole").len(), 4);
    assert!(files("shards") == files("whole") && files("resumed") == files("whole"));
    assert_eq!(lake.names("resumed"), ["assets", "balances"]);
}

#[test]
fn a_watchlist_keeps_only_its_subjects_rows() {
    let lake = TestLake::up_to(9);
    let bob = ledgertap::sample::account("bob").to_string();
    fs::write(lake.path("list.txt"), format!("{bob}\n")).unwrap();
    let holders = |folder: &str, flags: &str| {
        lake.command(&format!("export_parquet -e 9 --tables balances -o {folder} {flags}")).ok();
        texts(&lake, &format!("{folder}/balances/2-9-balances.parquet"), "holder")
    };

    let (his, others): (Vec<_>, Vec<_>) = holders("all", "").into_iter().partition(|holder| *holder == bob);

    assert!(!his.is_empty() && !others.is_empty());
    assert_eq!(holders("watched", "--watch list.txt"), his);
}

#[test]
fn a_snapshot_and_the_ledgers_after_it_share_a_folder_and_a_schema() {
    let lake = TestLake::with_archive(20);
    let snapshot = "export_snapshot --archive archive --checkpoint 15";
    lake.beside(&format!("{snapshot} --tables accounts -o json")).ok();

    lake.beside(&format!("{snapshot} --exact-parquet --tables accounts,balances -o out")).ok();
    lake.command("export_parquet -s 16 -e latest --tables accounts,balances -o out").ok();

    for table in ["accounts", "balances"] {
        let names = ["15-15", "16-20"].map(|range| format!("{range}-{table}.parquet"));
        assert_eq!(lake.names(&format!("out/{table}")), names);
        let schema = |name| reader(&lake, &format!("out/{table}/{name}")).metadata().file_metadata().schema().clone();
        let [of_snapshot, of_ledgers] = names.map(schema);
        assert_eq!(of_snapshot, of_ledgers);
    }
    let accounts = json_lines(&lake.files("json")["15-15-accounts.txt"]);
    let expected = Vec::from_iter(accounts.iter().map(|row| row["account_id"].as_str().unwrap()));
    assert!(!expected.is_empty());
    assert_eq!(texts(&lake, "out/accounts/15-15-accounts.parquet", "account_id"), expected);
}

#[test]
fn a_snapshot_and_a_ledgers_changes_never_take_each_others_place() {
    let lake = TestLake::with_archive(20);
    let snapshot = "export_snapshot --archive archive --checkpoint 15 --exact-parquet --tables accounts";
    lake.beside(&format!("{snapshot} -o state")).ok();
    lake.command("export_parquet -s 15 -e 15 --tables accounts -o changes").ok();
    let both = || ["state", "changes"].map(|out| fs::read(lake.path(format!("{out}/accounts/15-15-accounts.parquet"))));
    let before = both().map(Result::unwrap);

    for range in ["-s 12 -e 20", "-s 15 -e 15"] {
        let export = lake.command("export_parquet --tables accounts -o state").words(range);
        export.run().exited(4).said(&["is a snapshot", "start at ledger 16"]);
    }
    lake.beside(&format!("{snapshot} -o changes")).run().exited(4).said(&["that ledger's changes"]);
    lake.beside(&format!("{snapshot} -o state")).ok();

    assert_eq!(both().map(Result::unwrap), before);
}

const WITH_SNAPSHOT: &str = "export_parquet --snapshot --archive archive --tables ledgers,accounts -o out";

fn ranges(lake: &TestLake, table: &str) -> Vec<String> {
    lake.names(&format!("out/{table}")).iter().map(|name| name.rsplit_once('-').unwrap().0.to_owned()).collect()
}

#[test]
fn with_snapshot_the_entries_begin_at_the_checkpoint_before_the_range_and_are_loaded_once() {
    let lake = TestLake::with_archive(22);
    let export = |flags: &str| lake.command(WITH_SNAPSHOT).words(flags);

    export("-s 19 -e 20").ok();
    fs::remove_dir_all(lake.path("archive")).unwrap();
    export("-s 19 -e 21").ok();
    export("-s 22 -e 22").ok();

    assert_eq!(ranges(&lake, "accounts"), ["15-15", "16-18", "19-21", "22-22"]);
    assert_eq!(ranges(&lake, "ledgers"), ["19-21", "22-22"]);
    assert_eq!(lake.names(""), ["lake", "out"]);
}

#[test]
fn with_snapshot_a_range_that_no_checkpoint_precedes_begins_at_one_or_fails() {
    let lake = TestLake::with_archive(12);
    let export = |flags: &str| lake.command(WITH_SNAPSHOT).words(flags);

    export("-s 3 -e 12").run().exited(1).said(&["snapshot is not loaded", "--start-ledger 7"]);
    export("-e 6").run().exited(1).said(&["snapshot is not loaded"]);
    assert!(!lake.path("out").exists());
    export("-s 7 -e 10 --state-dir state").ok();
    export("-s 7 -e 12 --state-dir state").ok();
    assert_eq!([ranges(&lake, "accounts"), ranges(&lake, "ledgers")], [["11-12", "7-7", "8-10"]; 2]);

    export("-e 12").ok().said(&["begin at checkpoint 7"]);

    assert_eq!([ranges(&lake, "accounts"), ranges(&lake, "ledgers")], [["7-7", "8-12"], ["2-7", "8-12"]]);
}

#[test]
fn a_contracts_table_has_its_whole_range_beside_a_snapshot_keeps_its_types_and_gets_a_view() {
    let lake = TestLake::with_archive(9);
    let export = |amount: &str| {
        let vault = ledgertap::sample::contract("vault");
        let event = format!("[vault.events.withdraw]\ntopics = ['to: Address']\ndata = ['amount: {amount}']");
        fs::write(lake.path("vault.toml"), format!("[vault]\naddresses = ['{vault}']\n{event}")).unwrap();
        lake.command(WITH_SNAPSHOT).words("-e 9 --decode vault.toml").run()
    };

    export("i128").exited(0);
    export("u32").exited(4).said(&["another type in the column amount"]);

    assert_eq!(ranges(&lake, "vault_event_withdraw"), ["2-7", "8-9"]);
    assert_eq!(ranges(&lake, "accounts"), ["7-7", "8-9"]);
    assert_eq!(texts(&lake, "out/vault_event_withdraw/8-9-vault_event_withdraw.parquet", "to").len(), 1);
    assert!(lake.beside("schema duckdb out").ok().stdout.contains("VIEW \"vault_event_withdraw\" AS"));
}

#[test]
fn a_snapshot_gives_way_to_a_range_that_goes_on_from_an_earlier_one() {
    let lake = TestLake::with_archive(30);
    let export = |flags: &str| lake.command(WITH_SNAPSHOT).words(flags);
    let plain = |flags: &str| lake.command("export_parquet --tables ledgers,accounts -o out").words(flags);
    export("-s 10 -e 12").ok();
    export("-s 26 -e 30").ok();

    plain("-s 14 -e 25").run().exited(4).said(&["is a snapshot", "end at ledger 22"]);
    plain("-s 13 -e 25").ok();
    assert_eq!(ranges(&lake, "accounts"), ["10-12", "13-25", "26-30", "7-7", "8-9"]);

    fs::remove_dir_all(lake.path("out")).unwrap();
    export("-s 26 -e 30").ok();
    export("-s 10 -e 30").ok();
    assert_eq!(ranges(&lake, "accounts"), ["10-30", "7-7", "8-9"]);
}

#[test]
fn a_snapshot_whose_checkpoint_is_inside_a_file_names_a_start_that_works() {
    let lake = TestLake::with_archive(26);
    for (first, start) in [(10, 10), (2, 24)] {
        lake.command(&format!("export_parquet --tables accounts -o out -s {first} -e 16")).ok();
        let export = |start: u32| lake.command(WITH_SNAPSHOT).words(&format!("-s {start} -e 26")).run();

        export(17).exited(4).said(&["checkpoint 15", &format!("--start-ledger {start},")]);

        export(start).exited(0);
        fs::remove_dir_all(lake.path("out")).unwrap();
    }
}
