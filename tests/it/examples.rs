//! What `examples/` holds, but for ksqlDB's queries.

mod books;

use std::process::Command;

use ledgertap::sample::{
    self, Token, Tx, account, atom, contract, entry, event, muxed, native, op, token_contract, tx, units, usd, val,
};
use ledgertap::xdr::{InvokeHostFunctionResult, LedgerCloseMeta, OperationResultTr, ScError};
use serde_json::{Value, json};

use crate::support::json_lines;
use crate::support::kafka::Topics;
use crate::support::lake::TestLake;
use crate::support::process::{Ledgertap, ledgertap};
use crate::support::registry::real_registry;
use crate::support::scripts::{bounded, flink, python, text_of};

/// 2027-01-01T00:00:00Z.
const MIDNIGHT: u64 = 1_798_761_600_000;
/// The account whose deposits the example shows.
const EXCHANGE: &str = "bob";

/// `erin` buys `lumens` from an offer for `dollars`, or with `is_sale` sells them.
fn trade(lumens: i64, dollars: i64, is_sale: bool) -> Tx {
    let lumens = (&native(), units(lumens));
    let dollars = (&usd(), units(dollars));
    let (sold, bought) = if is_sale { (dollars, lumens) } else { (lumens, dollars) };
    let offer = entry::offer("maker", 1, sold.0, bought.0, sold.1, (1, 1));
    let taking =
        op::sell_offer(0, bought.0, sold.0, bought.1, (1, 1)).crossing([atom::offer("maker", 1, sold, bought)]);
    tx("erin").op(taking.removes(offer))
}

fn payment(to: &str, lumens: i64) -> sample::Op {
    op::payment(to, &native(), units(lumens)).event(Token::asset(&native()).transfer("erin", to, units(lumens)))
}

/// What brings the exchange money that is no customer's, and what only looks like that.
fn near_misses() -> [Tx; 6] {
    let lumens = Token::asset(&native());
    let dollars = Token::asset(&usd());
    let pool = contract("pool");
    // Each crosses an offer that sells 3 stroops of USD for 2 of lumens.
    let path_payment = |from, maker| {
        let legs =
            [lumens.transfer(from, maker, 2), dollars.transfer(maker, from, 3), dollars.transfer(from, EXCHANGE, 3)];
        tx(from).op(op::strict_send(EXCHANGE, (&native(), 2), (&usd(), 3)).events(legs))
    };
    let swap = |from| [lumens.transfer(from, &pool, 7), dollars.transfer(&pool, EXCHANGE, 8)];
    [
        tx(EXCHANGE).op(op::payment(EXCHANGE, &native(), 1).event(lumens.transfer(EXCHANGE, EXCHANGE, 1))),
        path_payment(EXCHANGE, "maker"),
        tx(EXCHANGE).op(op::invoke(&pool, "swap", []).events(swap(EXCHANGE))),
        // These three are deposits: through the exchange's own offer, out of a customer's swap, and from the issuer.
        path_payment("erin", EXCHANGE),
        tx("erin").op(op::invoke(&pool, "swap", []).events(swap("erin"))),
        tx("anchor").op(op::payment(EXCHANGE, &usd(), 9).event(dollars.mint(EXCHANGE, 9))),
    ]
}

/// The token refuses `erin`, and then the vault, which catches that.
fn failed_calls() -> [Tx; 2] {
    let token = token_contract();
    let vault = sample::vault_contract();
    let refusal = || event::error(Some(&token), ScError::Contract(10), "not enough");
    let trapped = OperationResultTr::InvokeHostFunction(InvokeHostFunctionResult::Trapped);
    let caught = [
        event::fn_call(None, &vault, "pay", &[]),
        event::fn_call(Some(&vault), &token, "burn", &[val::amount(6)]),
        refusal(),
        event::fn_return(&vault, "pay", false.into()),
    ];
    [
        tx("erin")
            .op(op::invoke(&token, "burn", [val::amount(5)]).fails(trapped))
            .diagnostics([event::fn_call(None, &token, "burn", &[val::amount(5)]), refusal()]),
        tx("erin").op(op::invoke(&vault, "pay", [])).diagnostics(caught),
    ]
}

/// Three ledgers, which close 10, 50 and 70 seconds after midnight.
fn story() -> [LedgerCloseMeta; 3] {
    let token = Token::custom(&token_contract());
    let saver = || entry::account("saver");
    let to_muxed = event::with_muxed_id(Token::asset(&usd()).transfer("erin", EXCHANGE, 5), 7u64.into());
    let other_event = event::contract(&sample::vault_contract(), [val::symbol("mint")], val::amount(1));
    let first = [
        trade(10, 20, false),
        trade(10, 40, true),
        tx("erin").memo_text("customer 12").op(payment(EXCHANGE, 25)),
        tx("erin").op(payment("saver", 3).creates(saver().balance(units(3))).creates(entry::account("leaver"))),
    ];
    let second = [
        trade(4, 2, true),
        trade(1, 3, false),
        tx("erin").op(op::payment(muxed(EXCHANGE, 7), &usd(), 5).event(to_muxed)),
        tx("erin").op(op::invoke(token_contract(), "mint", []).events([token.mint(EXCHANGE, 9), other_event])),
    ];
    let saving = payment("saver", 1).updates(saver().balance(units(3)), saver().balance(units(4)));
    let mint_to_muxed = event::with_muxed_id(token.mint("erin", 4), 1u64.into());
    let third = [
        trade(2, 10, false),
        tx("erin").op(saving.removes(entry::account("leaver"))),
        tx("erin").op(op::invoke(token_contract(), "mint", []).event(mint_to_muxed)),
    ];

    let first = sample::ledger(2).closed_at(MIDNIGHT + 10_000).txs(first).txs(failed_calls()).build();
    let second = sample::ledger(3).after(&first).closed_at(MIDNIGHT + 50_000).txs(second).txs(near_misses()).build();
    let third = sample::ledger(4).after(&second).closed_at(MIDNIGHT + 70_000).txs(third).build();
    [first, second, third]
}

fn lake_of(ledgers: impl IntoIterator<Item = LedgerCloseMeta>) -> TestLake {
    let mut lake = TestLake::up_to(1);
    lake.writer.append(ledgers).unwrap();
    lake
}

/// The named columns of each row, in a fixed order of rows.
fn columns(rows: &[Value], names: &str) -> Value {
    let mut rows: Vec<Value> =
        rows.iter().map(|row| names.split(' ').map(|name| row[name].clone()).collect()).collect();
    rows.sort_by_key(Value::to_string);
    rows.into()
}

fn example(name: &str) -> String {
    text_of(&format!("examples/flink/{name}.sql"))
}

/// `what` is a table's name or flags.
fn ddl(topics: &Topics, what: &str) -> String {
    ledgertap(&format!("schema flink {what} --schema-registry {}", real_registry())).on(topics).ok().stdout
}

fn stream(topics: &Topics, lake: &TestLake, flags: &str) -> Ledgertap {
    topics.command(lake, &format!("stream {flags} --schema-registry {}", real_registry()))
}

#[test]
#[ignore = "needs a real broker and Flink: run scripts/e2e"]
fn the_flink_queries_over_what_happened() {
    let lake = lake_of(story());
    let topics = Topics::new();
    let tables = "--tables token_transfer,trades,accounts,contract_events,derived";
    // More partitions than trades, so that one is idle.
    stream(&topics, &lake, &format!("-s 2 -e 4 --partitions 6 {tables}")).ok();

    let mut script = ddl(&topics, tables);
    let relations = "accounts_current balances_current token_transfer_current trades_current \
        contract_events_current contract_calls_current call_events_current";
    script.extend(relations.split_whitespace().map(bounded));
    let queries = "balances contract_events failed_calls call_events by_asset history";
    script.extend(queries.split(' ').map(example));
    let [balances, events, failures, mints, assets, days] = &flink(&script).try_into().unwrap();

    let erin = account("erin").to_string();
    let dollar = format!("USD:{}", account("anchor"));
    let of =
        |name| Vec::from_iter(balances.iter().filter(|row| row["account_id"] == account(name).to_string()).cloned());
    assert_eq!(columns(&[of("saver"), of("leaver")].concat(), "balance ledger_sequence"), json!([["4.0000000", 4]]));
    assert_eq!(events.len(), 2);
    assert_eq!(
        columns(events, "closed_at event_name data_decoded")[0],
        json!(["2027-01-01T00:00:50.000Z", "mint", r#"{"i128":"9"}"#])
    );
    let error = r#"{"contract":10}"#;
    assert_eq!(
        columns(failures, "depth caller arguments error error_message successful"),
        json!([
            [0, erin, r#"["5"]"#, error, "not enough", false],
            [1, sample::vault_contract().to_string(), r#"["6"]"#, error, "not enough", true]
        ])
    );
    assert_eq!(columns(mints, "minted receiver"), json!([["4", erin], ["9", account(EXCHANGE).to_string()]]));
    assert_eq!(columns(assets, "token held traded paid"), json!([["native", "4.0000000", "27.0000000", "29.0000001"]]));
    assert_eq!(
        columns(days, "day token payments paid"),
        json!([["2027-01-01", dollar, 4, "0.0000020"], ["2027-01-01", "native", 4, "29.0000001"]])
    );
}

#[test]
#[ignore = "needs a real broker and Python: run scripts/e2e"]
fn the_python_consumer_prints_each_ledger_when_it_is_complete() {
    let lake = TestLake::up_to(13);
    let topics = Topics::new();
    let flags = format!("--schema-registry {}", real_registry());
    topics.command(&lake, &format!("stream -s 2 -e 13 --tables offers --partitions 3 {flags}")).ok();

    let printed =
        python("examples/consumer.py").words(&format!("offers --end-ledger 13 {flags}")).on(&topics).ok().stdout;

    let ledgers = json_lines(&printed);
    let all = json_lines(&topics.command(&lake, "tail offers").ok().stdout);
    assert_eq!(Vec::from_iter(ledgers.iter().map(|ledger| ledger["ledger"].clone())), Vec::from_iter(2..=13));
    assert!(all.iter().any(|row| row["deleted"] == true), "there is no tombstone");
    for ledger in &ledgers {
        let mut expected = Vec::from_iter(all.iter().filter(|row| row["ledger_sequence"] == ledger["ledger"]).cloned());
        expected.iter_mut().for_each(|row| row["amount"] = format!("{:.7}", row["amount"].as_f64().unwrap()).into());
        let names = "offer_id seller_id amount sponsor deleted";
        assert_eq!(columns(ledger["rows"].as_array().unwrap(), names), columns(&expected, names));
    }
}

#[test]
#[ignore = "needs a real broker, bash and jq: run scripts/e2e"]
fn the_recipes_print_what_their_page_says() {
    assert_prints_what_it_says("docs/recipes.md");
}

/// Runs a page's `sh` blocks in an empty folder, and compares what they print with its `text` blocks.
#[track_caller]
fn assert_prints_what_it_says(path: &str) {
    let page = text_of(path);
    let blocks = |language| {
        let fenced = page.split("```").skip(1).step_by(2);
        fenced.filter_map(|block| block.strip_prefix(language)).collect::<String>()
    };
    let topics = Topics::new();
    let folder = tempfile::tempdir().unwrap();
    let binaries = std::path::Path::new(env!("CARGO_BIN_EXE_ledgertap")).parent().unwrap();
    let mut shell = Command::new("bash");
    shell.env_clear().current_dir(&folder).args(["-euo", "pipefail", "-c", &blocks("sh\n")]);
    let shell = Ledgertap(shell).env("PATH", format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap()));

    let printed =
        shell.env("LEDGERTAP_BROKERS", &topics.brokers).env("LEDGERTAP_TOPIC_PREFIX", &topics.prefix).ok().stdout;

    let lines = |text: &str| Vec::from_iter(text.lines().map(|line| line.trim().to_owned()));
    assert_eq!(lines(&printed), lines(&blocks("text\n")), "{path}");
}
