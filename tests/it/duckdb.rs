//! `schema duckdb`: a folder of `export_parquet` folds to the state that the embedded store has.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use ledgertap::schema::Kind;
use ledgertap::tables::TableId;
use serde_json::{Value, json};

use crate::support::lake::TestLake;
use crate::support::process::{Ledgertap, ledgertap};
use crate::support::scripts::{python, text_of};
use crate::support::{corpus, json_lines};

pub const EVICTIONS: &str =
    "SELECT count(*) FROM contract_data WHERE ledger_entry_change = 5 AND deleted AND val IS NULL";

fn entry_tables() -> impl Iterator<Item = &'static str> {
    TableId::BUILT_IN.iter().filter(|table| table.kind() == Kind::Entry).map(|table| table.name())
}

/// Compares the `_current` views of `output` with the store in `folder`, row by row. Returns the script's report.
pub fn compared(folder: &Path, output: &str, queries: &[&str]) -> Value {
    let printed = |words: &str| ledgertap(words).in_folder(folder).ok().stdout;
    fs::write(folder.join("views.sql"), printed(&format!("schema duckdb {output}"))).unwrap();
    fs::create_dir(folder.join("store")).unwrap();
    for table in entry_tables().filter(|table| folder.join(output).join(table).exists()) {
        fs::write(folder.join("store").join(table), printed(&format!("kv scan {table}"))).unwrap();
    }
    let mut script = python("tests/python/query_duckdb.py").words("views.sql store").in_folder(folder);
    script.0.args(queries);
    serde_json::from_str(&script.env("PYTHONDONTWRITEBYTECODE", "1").ok().stdout).unwrap()
}

/// Writes the same ledgers to a store and to files, in a folder whose name DuckDB could misread, and compares them.
fn folded(command: impl Fn(&str) -> Ledgertap, queries: &[&str]) -> Value {
    const OUTPUT: &str = "day=1/it's[1]";
    let scratch = tempfile::tempdir().unwrap();
    command("stream --sink kv --tables entries").in_folder(&scratch).ok();
    command(&format!("export_parquet --tables entries -b 50 -o {OUTPUT}")).in_folder(&scratch).ok();
    compared(scratch.path(), OUTPUT, queries)
}

/// The rows of a query whose columns are a name and an amount, with the amounts in stroops.
fn amounts(answer: &Value) -> Vec<(&str, i128)> {
    let stroops = |amount: &Value| amount.as_str().unwrap().replace('.', "").parse().unwrap();
    answer.as_array().unwrap().iter().map(|row| (row[0].as_str().unwrap(), stroops(&row[1]))).collect()
}

fn raw(row: &Value) -> i128 {
    row["amount_raw"].as_str().unwrap().parse().unwrap()
}

#[test]
fn only_tables_with_files_get_views() {
    let lake = TestLake::up_to(3);
    lake.beside("schema duckdb").run().exited(2).said(&["exported_parquet has no files"]);
    lake.command("export_parquet -e 3 --tables ledgers,offers").ok();
    let views = |flags: &str| {
        let ddl = lake.beside("schema duckdb").words(flags).ok().stdout;
        Vec::from_iter(ddl.lines().filter_map(|line| line.strip_prefix("CREATE OR REPLACE VIEW "))).join(" ")
    };

    assert_eq!(views(""), r#""ledgers" AS "offers" AS offers_current AS"#);
    fs::remove_dir_all(lake.path("exported_parquet/.ledgertap")).unwrap();
    assert_eq!(views("exported_parquet --tables history"), r#""ledgers" AS"#);
}

#[test]
#[ignore = "needs Python: run scripts/e2e"]
fn the_guides_commands_and_queries_give_the_state_and_the_sums() {
    let guide = text_of("docs/guides/duckdb.md");
    let scratch = tempfile::tempdir().unwrap();
    let printed = |words: &str| ledgertap(words).in_folder(&scratch).ok().stdout;
    let commands = Vec::from_iter(guide.lines().filter_map(|line| line.strip_prefix("ledgertap ")));
    let [sample, export] = commands[..2] else { unreachable!() };
    assert!(export.contains("--source lake --archive archive --snapshot -s 20 -e 40"), "{export}");
    printed(sample);
    printed(export);
    let store = "stream --sink kv --source lake --archive archive --snapshot -s 20";
    printed(&format!("{store} -e 30"));
    let at_30 = json_lines(&printed("kv scan balances"));
    printed(&format!("{store} -e 40"));
    let mut queries = Vec::from_iter(guide.split("```sql").skip(1).map(|rest| rest.split_once("```").unwrap().0));
    queries.push(EVICTIONS);

    let report = compared(scratch.path(), "history", &queries);

    let [volumes, richest, earlier, evictions] = &report["answers"].as_array().unwrap()[..] else { panic!("{report}") };
    assert!(entry_tables().all(|table| report["rows"][table].as_u64() > Some(0)), "{report}");
    assert!(evictions[0][0].as_u64() > Some(0));

    let transfers = json_lines(&printed("export_token_transfer --source lake -s 20 -e 40 -o -"));
    let mut sums = BTreeMap::new();
    for row in transfers.iter().filter(|row| row["event_topic"] == "transfer" && row["asset"] != "") {
        let asset = row["asset"].as_str().unwrap();
        *sums.entry(asset.split_once(':').map_or(asset, |(_, token)| token)).or_default() += raw(row);
    }
    assert!(sums.len() > 1);
    assert_eq!(amounts(volumes), Vec::from_iter(sums));

    let balances = json_lines(&printed("kv scan balances"));
    let lumens = balances.iter().filter(|row| row["token"] == "native" && row["holder_type"] == "account");
    let mut holders = Vec::from_iter(lumens.map(|row| (row["holder"].as_str().unwrap(), raw(row))));
    holders.sort_by_key(|&(holder, amount)| (-amount, holder));
    assert_eq!(amounts(richest), holders[..10]);

    let held = at_30.iter().filter(|row| queries[2].contains(row["holder"].as_str().unwrap()));
    let mut held = Vec::from_iter(held.filter_map(|row| Some((row["token"].as_str()?, raw(row)))));
    held.sort_unstable();
    assert!(!held.is_empty());
    assert_eq!(amounts(earlier), held);
}

#[test]
#[ignore = "needs Python: run scripts/e2e"]
fn a_later_snapshot_ends_what_was_removed_in_a_gap_before_it() {
    let lake = TestLake::with_archive(34);
    let command = |words: &str| lake.command(words).words("--snapshot --archive archive --tables offers,ttl");
    command("export_parquet -s 8 -e 10 -o out").ok();
    command("export_parquet -s 33 -e 34 -o out").ok();
    command("stream --sink kv -s 33 -e 34").ok();

    let gone = "SELECT count(*) FROM ttl_at(10) ANTI JOIN ttl_current USING (key_hash)";
    let report = compared(&lake.path(""), "out", &[gone]);

    assert!(report["answers"][0][0][0].as_u64() > Some(0), "{report}");
}

#[test]
#[ignore = "needs Python: run scripts/e2e"]
fn a_state_that_depends_on_missing_ledgers_is_an_error_until_they_are_exported() {
    let lake = TestLake::with_archive(30);
    let command = |words: &str| lake.command(words).words("--archive archive --tables offers");
    command("export_parquet --snapshot -s 8 -e 10 -o out").ok();
    command("export_parquet --snapshot -s 24 -e 25 -o out").ok();
    command("export_parquet -s 28 -e 30 -o out").ok();
    fs::write(lake.path("views.sql"), lake.beside("schema duckdb out").ok().stdout).unwrap();
    fs::create_dir(lake.path("none")).unwrap();
    let ask = |view: &str| {
        let mut script = python("tests/python/query_duckdb.py").words("views.sql none").in_folder(lake.path(""));
        script.0.arg(format!("SELECT count(*) FROM offers_{view}"));
        script.env("PYTHONDONTWRITEBYTECODE", "1").run()
    };

    ask("at(25)").exited(0);
    for (view, missing) in
        [("at(5)", "5 to 6"), ("at(11)", "11 to 22"), ("current", "26 to 27"), ("at(40)", "26 to 27, 31 to 40")]
    {
        ask(view).exited(1).said(&[&format!("the files of offers lack ledgers {missing}:")]);
    }

    command("export_parquet -s 11 -e 27 -o out").ok();
    command("stream --sink kv --snapshot -s 8 -e 30").ok();
    assert!(compared(&lake.path(""), "out", &[])["rows"]["offers"].as_u64() > Some(0));
}

#[test]
#[ignore = "needs Python: run scripts/e2e"]
fn an_offer_that_leaves_the_watchlist_is_not_current() {
    use ledgertap::sample::{self, entry, eur, native, op, tx, usd};

    let offer = |id, buying| entry::offer("alice", id, &native(), &buying, 1, (1, 1));
    let sell = |id| op::sell_offer(id, &native(), &usd(), 1, (1, 1));
    let first = sample::ledger(2).tx(tx("alice").ops([1, 2].map(|id| sell(0).creates(offer(id, usd()))))).build();
    let second = sample::ledger(3).after(&first).tx(tx("alice").op(sell(1).updates(offer(1, usd()), offer(1, eur()))));
    let mut lake = TestLake::up_to(1);
    lake.writer.append([first, second.build()]).unwrap();
    let flags = format!("-s 2 -e 3 --tables offers --watch USD:{}", sample::account("anchor"));
    lake.command("export_parquet -o out").words(&flags).ok();
    lake.command("stream --sink kv").words(&flags).ok();

    let report = compared(&lake.path(""), "out", &["SELECT offer_id, ledger_entry_change FROM offers WHERE deleted"]);

    assert_eq!(report, json!({ "rows": { "offers": 1 }, "answers": [[[1, 6]]] }));
}

#[test]
#[ignore = "needs Python and the corpus: run scripts/e2e"]
fn corpus_evicted_entries_are_not_current() {
    let lake = corpus("scenarios-p26/lake");

    let report = folded(|words| ledgertap(words).flag("--source", &lake).words("-s earliest -e latest"), &[EVICTIONS]);

    assert!(report["rows"]["contract_data"].as_u64() > Some(0), "{report}");
    assert!(report["answers"][0][0][0].as_u64() > Some(0), "{report}");
}

#[test]
#[ignore = "needs Python, and real archives beside E2E_CORPUS: run scripts/e2e"]
fn corpus_testnets_snapshot_and_changes_fold_to_the_store() {
    let [lake, archive] = ["lake", "archive"].map(|part| corpus("../archives/testnet-p22").join(part));
    let command = |words: &str| ledgertap(words).flag("--source", &lake).flag("--archive", &archive);

    let report = folded(|words| command(words).words("--snapshot -s 6280 -e 6463"), &[]);

    assert!(report["rows"]["accounts"].as_u64() > Some(10_000), "{report}");
}
