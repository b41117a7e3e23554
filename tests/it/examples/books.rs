//! The queries over `balance_changes`, `balances` and `swaps`, on Flink, Postgres and DuckDB, and the guides to them.

use std::collections::BTreeMap;
use std::fmt::Write;

use ledgertap::sample::{
    self, Token, Tx, account, asset_contract, atom, contract, entry, event, native, op, token_contract, tx, units, usd,
    val,
};
use ledgertap::xdr::{
    ContractExecutable, ContractId, InvokeHostFunctionResult, OperationResultTr, PaymentResult, ScError, ScVal,
    TransactionResultCode,
};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::{EXCHANGE, MIDNIGHT, assert_prints_what_it_says, ddl, example, lake_of, payment, story, stream, trade};
use crate::duckdb::compared;
use crate::support::corpus;
use crate::support::kafka::Topics;
use crate::support::lake::TestLake;
use crate::support::process::ledgertap;
use crate::support::registry::real_registry;
use crate::support::scripts::{bounded, flink, text_of};
use crate::support::server::OwnServer;

const TABLES: &str = "balance_changes,balances,swaps,tokens,operations,transactions,contract_calls";
/// All 38 digits that a view keeps.
const FORTUNE: i128 = 12_345_678_901_234_567_890_123_456_789_012_345_678;
const FORTUNE_IN_UNITS: &str = "12345678901234567890.123456789012345678";

/// Each query's rows, by its file's name.
type Results = BTreeMap<&'static str, Vec<Value>>;

/// `erin` gives lumens to a pool of Aquarius, for `amount` of another token.
fn swap(lumens: i64, (token, id): (Token, ContractId), amount: i128) -> Tx {
    let (pool, given) = (contract("pool"), units(lumens));
    let topics =
        [val::symbol("trade"), val::address(asset_contract(&native())), val::address(id), val::address("erin")];
    let report = event::contract(&pool, topics, val::vec([given as u128, amount as u128, 0].map(ScVal::from)));
    let events =
        [Token::asset(&native()).transfer("erin", &pool, given), token.transfer(&pool, "erin", amount), report];
    tx("erin").op(op::invoke(&pool, "swap", []).events(events))
}

/// Sets a token up, and gives `saver` a balance of it.
fn token(id: &ContractId, decimals: u32) -> Tx {
    let metadata = [("decimal", ScVal::U32(decimals)), ("name", val::string("Coin")), ("symbol", val::string("COIN"))];
    let storage = [(val::symbol("METADATA"), val::record(metadata))];
    let instance = entry::contract_instance(id, ContractExecutable::Wasm(sample::digest("coin")), storage);
    let balance = entry::contract_data(id, val::balance_key("saver"), val::amount(FORTUNE));
    tx("erin").op(op::invoke(id, "set_up", []).creates(instance).creates(balance))
}

/// One that is sent, and one for each way to fail.
fn withdrawals() -> [Tx; 4] {
    let line = entry::trustline(EXCHANGE, &usd());
    let dollars = || op::payment("anchor", &usd(), units(2));
    let sent = dollars().event(Token::asset(&usd()).burn(EXCHANGE, units(2)));
    let underfunded = dollars().fails(OperationResultTr::Payment(PaymentResult::Underfunded));
    let trapped = OperationResultTr::InvokeHostFunction(InvokeHostFunctionResult::Trapped);
    let token = token_contract();
    let refusal =
        [event::fn_call(None, &token, "transfer", &[]), event::error(Some(&token), ScError::Contract(10), "short")];
    [
        tx(EXCHANGE).memo_text("sent").op(sent.updates(line.clone().balance(units(9)), line.balance(units(7)))),
        tx(EXCHANGE).memo_text("pair").ops([dollars(), underfunded]).fee_bump("relayer", 9_000),
        tx(EXCHANGE).memo_text("late").op(dollars()).rejected(TransactionResultCode::TxTooLate),
        tx(EXCHANGE).memo_text("call").op(op::invoke(&token, "transfer", []).fails(trapped)).diagnostics(refusal),
    ]
}

/// The examples' story, a fifth ledger in its second minute, and a sixth that is to be undone.
fn lake() -> TestLake {
    let story = story();
    let dust = op::sell_offer(0, &usd(), &native(), 900, (1, 1)).crossing([atom::offer(
        "maker",
        1,
        (&native(), 1),
        (&usd(), 900),
    )]);
    let dollars = asset_contract(&usd());
    let to_vault = op::invoke(&dollars, "mint", [])
        .event(Token::asset(&usd()).mint(contract("vault"), units(30)))
        .creates(entry::asset_balance(&dollars, contract("vault"), units(30)));
    let fifth = sample::ledger(5).after(&story[2]).closed_at(MIDNIGHT + 80_000).txs(withdrawals()).txs([
        tx("erin").op(dust),
        swap(3, (Token::asset(&usd()), dollars.clone()), units(18).into()),
        swap(2, (Token::custom(&token_contract()), token_contract()), 10i128.pow(18) + 1),
        token(&token_contract(), 18),
        token(&contract("too fine"), 19),
        tx("anchor").op(to_vault),
    ]);
    let fifth = fifth.build();
    let undone = [trade(1, 99, false), tx("erin").op(payment(EXCHANGE, 1_000))];
    let sixth = sample::ledger(6).after(&fifth).closed_at(MIDNIGHT + 90_000).txs(undone).build();
    lake_of(story.into_iter().chain([fifth, sixth]))
}

/// The DDL of `tables`, with queries that end where the topics do.
fn declared(topics: &Topics, tables: &str, flags: &str) -> String {
    let ddl = ddl(topics, &format!("--tables {tables} {flags}"));
    ddl + &String::from_iter(tables.split(',').map(|table| bounded(&format!("{table}_current"))))
}

/// Fills the tables of `schema postgres` in a schema of their own, with what Connect's sink would leave in them.
fn load(postgres: &OwnServer, topics: &Topics, tables: &str, flags: &str) {
    let ddl = ledgertap(&format!("schema postgres --tables {tables} {flags}")).ok().stdout;
    let mut script =
        format!("\\set ON_ERROR_STOP on\nCREATE SCHEMA {0};\nSET search_path = {0};\n{ddl}", topics.prefix);
    for table in tables.split(',').chain((!flags.is_empty()).then_some("watchlist")) {
        let tail = ledgertap(&format!("tail {table} --records --schema-registry {}", real_registry()));
        let mut rows = BTreeMap::new();
        for line in tail.on(topics).ok().stdout.lines() {
            let record: BTreeMap<String, &RawValue> = serde_json::from_str(line).unwrap();
            let key = record["key"].get();
            match record["value"].get().strip_prefix('{') {
                Some(columns) => rows.insert(key.to_owned(), format!("{{\"record_key\":{key},{columns}")),
                None => rows.remove(key),
            };
        }
        let rows = Vec::from_iter(rows.into_values()).join(",").replace('\'', "''");
        writeln!(script, "INSERT INTO {table} SELECT * FROM json_populate_recordset(NULL::{table}, '[{rows}]');")
            .unwrap();
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, script + "ANALYZE;\n").unwrap();
    postgres.run("sql", &[&format!("\\i {}", file.path().display())]);
}

/// The rows of an example. A number is a text, as Flink's decimals are.
fn selected(postgres: &OwnServer, topics: &Topics, name: &str) -> Vec<Value> {
    let query = text_of(&format!("examples/postgres/{name}.sql"));
    let query = query.trim_end().trim_end_matches(';');
    let texts = "SELECT (SELECT json_object_agg(key, value) FROM json_each_text(to_json(q))) FROM";
    let printed = postgres.run("sql", &[&format!("SET search_path = {}; {texts} ({query}) q", topics.prefix)]);
    printed.lines().filter(|line| line.starts_with('{')).map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Some columns of each row as a line, without what the engines spell differently: the zeros that end a number or a
/// time. The sample's addresses are given by their names.
fn lines<'r>(rows: impl IntoIterator<Item = &'r Value>, names: &str) -> Vec<String> {
    let cell = |value: &Value| {
        let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned).replace(".000Z", "");
        let is_fraction = text.contains('.') && text.parse::<f64>().is_ok();
        let text = if is_fraction { text.trim_end_matches('0').trim_end_matches('.').to_owned() } else { text };
        let people = ["anchor", "bob", "erin", "saver"].map(|name| (account(name).to_string(), name));
        let contracts = ["pool", "vault", "token"].map(|name| (contract(name).to_string(), name));
        people.iter().chain(&contracts).fold(text, |text, (address, name)| text.replace(address, name))
    };
    let line = |row: &Value| Vec::from_iter(names.split(' ').map(|name| cell(row.get(name).expect(name)))).join(" ");
    let mut lines = Vec::from_iter(rows.into_iter().map(line));
    lines.sort();
    lines
}

fn having<'r>(rows: &'r [Value], column: &'r str, value: &'r str) -> impl Iterator<Item = &'r Value> {
    rows.iter().filter(move |row| row[column] == value)
}

fn assert_answers_of_the_story(results: &Results) {
    let deposits = [
        "0.0000003 erin USD:anchor null null",
        "0.0000005 erin USD:anchor 7 null",
        "0.0000008 pool USD:anchor null null",
        "0.0000009 null USD:anchor null null",
        "25 erin native null customer 12",
    ];
    assert_eq!(lines(&results["deposits"], "amount counterparty token muxed_id memo"), deposits);
    let labelled = ["17 0.0000003", "17 0.0000005", "17 0.0000008", "17 0.0000009", "17 25", "18 1", "18 3"];
    assert_eq!(lines(&results["watched_deposits"], "label amount"), labelled);
    assert_eq!(
        lines(
            results["withdrawals"].iter().filter(|row| !row["memo"].is_null()),
            "memo successful reason contract_error"
        ),
        [
            r#"call false InvokeHostFunctionResultCodeInvokeHostFunctionTrapped {"contract":10}"#,
            "late false TransactionResultCodeTxTooLate null",
            "pair false PaymentResultCodePaymentUnderfunded null",
            "pair false TransactionResultCodeTxFailed null",
            "sent true null null",
        ]
    );
    let sent = lines(having(&results["statement"], "memo", "sent"), "kind token amount");
    assert_eq!(sent, ["fee native -0.00001", "withdrawal USD:anchor -2"]);
    assert_eq!(lines(having(&results["statement"], "kind", "withdrawal"), "balance"), ["7"]);
    let dollar = format!("USD:{}", account("anchor"));
    let supply =
        lines(having(&results["supply"], "token", &dollar), "supply holders in_accounts in_contracts in_pools");
    assert_eq!(supply, ["37 2 7 30 null"]);
    assert_eq!(
        lines(
            having(&results["candles"], "counter_asset", &dollar),
            "window_start base_asset open high low close volume"
        ),
        ["2027-01-01T00:00:00 native 2 4 0.5 3 25", "2027-01-01T00:01:00 native 5 6 5 6 5"]
    );
}

#[test]
#[ignore = "needs a real broker, Flink and Postgres: run scripts/e2e"]
fn deposits_withdrawals_holders_and_candles_are_right_after_an_undo() {
    let lake = lake();
    let topics = Topics::new();
    stream(&topics, &lake, &format!("-s 2 -e 6 --partitions 3 --tables {TABLES}")).ok();
    topics.command(&lake, &format!("rewind --to 5 --schema-registry {}", real_registry())).ok();
    // `saver` is paid in ledgers 2 and 4, and joins after 3.
    let watched = Topics::new();
    let mut list = "id,address\n".to_owned();
    for (id, name, last) in [(17, EXCHANGE, 3), (18, "saver", 4)] {
        writeln!(list, "{id},{}", account(name)).unwrap();
        std::fs::write(lake.path("list.csv"), &list).unwrap();
        let flags = format!("-s 2 -e {last} --tables balance_changes --watch list.csv --state-dir watched");
        stream(&watched, &lake, &flags).ok();
    }
    let common = ["deposits", "withdrawals", "statement", "supply", "candles"];

    let postgres = OwnServer::start("postgres", 70, &[]);
    load(&postgres, &topics, TABLES, "");
    load(&postgres, &watched, "balance_changes", "--watch native");
    let mut results = Results::from(common.map(|name| (name, selected(&postgres, &topics, name))));
    results.insert("watched_deposits", selected(&postgres, &watched, "watched_deposits"));
    assert_answers_of_the_story(&results);

    let examples = [&common[..], &["holders", "token_holders"]].concat();
    let mut script = declared(&topics, TABLES, "") + &String::from_iter(examples.iter().copied().map(example));
    script += "SELECT decimals, amount FROM balance_changes_in_units WHERE token IS NULL;\n";
    script += "CREATE DATABASE watched;\nUSE watched;\n";
    script += &(declared(&watched, "balance_changes", "--watch native") + &bounded("watchlist_current"));
    let names = examples.into_iter().chain(["in_units", "watched_deposits"]);
    let results = Results::from_iter(names.zip(flink(&(script + &example("watched_deposits")))));
    assert_answers_of_the_story(&results);
    assert_eq!(lines(&results["holders"], "holder amount"), ["bob 7", "vault 30"]);
    assert_eq!(lines(&results["token_holders"], "holder symbol amount"), [format!("saver COIN {FORTUNE_IN_UNITS}")]);
    let small = ["-1.000000000000000001", "0.000000000000000004", "0.000000000000000009", "1.000000000000000001"];
    let changes =
        small.iter().chain([&FORTUNE_IN_UNITS]).map(|amount| format!("18 {amount}")).chain(["19 null".to_owned()]);
    assert_eq!(lines(&results["in_units"], "decimals amount"), Vec::from_iter(changes));
    let token = token_contract().to_string();
    assert_eq!(lines(having(&results["candles"], "counter_contract_id", &token), "close volume"), ["0.5 2"]);
}

#[test]
#[ignore = "needs Python: run scripts/e2e"]
fn duckdbs_views_give_every_amount_in_units() {
    let lake = lake();
    lake.command("export_parquet -s 2 -e 5 --tables balances,balance_changes,token_transfer,swaps,tokens -o out").ok();
    lake.command("stream --sink kv -s 2 -e 5 --tables balances,tokens").ok();
    let queries = [
        "SELECT amount FROM balances_in_units WHERE symbol = 'COIN' OR holder_type = 'contract' ORDER BY decimals",
        "SELECT min(amount), max(balance) FROM balance_changes_in_units WHERE token IS NULL",
        "SELECT amount FROM token_transfer_in_units WHERE token IS NULL ORDER BY amount LIMIT 1",
        "SELECT in_amount, out_amount, base_amount, counter_amount FROM swaps_in_units WHERE out_symbol = 'COIN'",
    ];

    let report = compared(&lake.path("."), "out", &queries);

    let (two, one) = ("2.000000000000000000", "1.000000000000000001");
    let expected = json!([
        [[FORTUNE_IN_UNITS], [null], ["30.000000000000000000"]],
        [["-1.000000000000000001", FORTUNE_IN_UNITS]],
        [["0.000000000000000004"]],
        [[two, one, two, one]],
    ]);
    assert_eq!(report["answers"], expected);
}

#[test]
#[ignore = "needs a real broker, Flink, Postgres and real ledgers: run scripts/e2e"]
fn corpus_supply_volume_and_books_are_the_true_ones() {
    const USDC: &str = "USDC:GA5ZSEJYB37JRC5AVCIA5MOP4RHTM335X2KGX3IHOJAPP5RE34K4KZVN";
    let (topics, tables) = (Topics::new(), "balance_changes,balances,swaps");
    let folder = tempfile::tempdir().unwrap();
    let words = format!("stream -s 63092982 -e 63092997 --tables {tables} --schema-registry {}", real_registry());
    let command = ledgertap(&words).flag("--source", corpus("pubnet-63092982/lake"));
    command.in_folder(&folder).on(&topics).ok();
    let questions = ["supply", "volume", "reconcile"];

    let postgres = OwnServer::start("postgres", 71, &[]);
    load(&postgres, &topics, tables, "");
    let of_postgres = questions.map(|name| selected(&postgres, &topics, name)).to_vec();
    let of_flink = flink(&(declared(&topics, tables, "") + &String::from_iter(questions.map(example))));

    for results in [of_postgres, of_flink] {
        let [supply, volume, books] = &results[..] else { panic!("{} results", results.len()) };
        assert_eq!(lines(having(supply, "token", USDC), "supply in_contracts"), ["36349560.8581516 21825867.0576984"]);
        let market = having(volume, "counter_asset", USDC).filter(|row| row["base_asset"] == "native");
        assert_eq!(lines(market, "counter_volume in_contracts"), ["5528.442623 2759.1751081"]);
        let verdicts = lines(books, "adds_up");
        assert!(verdicts.len() > 1_000 && verdicts.iter().all(|verdict| verdict == "true"), "{}", verdicts.len());
        assert!(books.iter().any(|row| row["token"].is_null()), "no custom token is among them");
    }
}

#[test]
#[ignore = "needs a real broker, bash and jq: run scripts/e2e"]
fn the_guides_print_what_they_say() {
    for guide in ["deposits", "holders", "markets"] {
        assert_prints_what_it_says(&format!("docs/guides/{guide}.md"));
    }
}
