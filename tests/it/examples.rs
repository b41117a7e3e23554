//! What `examples/` holds, but for ksqlDB's queries.

use ledgertap::sample::{
    self, Token, Tx, account, atom, entry, muxed, native, op, token_contract, tx, units, usd, val,
};
use serde_json::{Value, json};

use crate::support::json_lines;
use crate::support::kafka::Topics;
use crate::support::lake::TestLake;
use crate::support::process::ledgertap;
use crate::support::registry::real_registry;
use crate::support::scripts::{bounded, flink, python, text_of};

/// 2027-01-01T00:00:00Z.
const MIDNIGHT: u64 = 1_798_761_600_000;
/// The account whose deposits the example shows.
const EXCHANGE: &str = "bob";

/// `erin` buys `lumens` from an offer for `dollars`, or with `is_sale` sells them.
fn trade(lumens: i64, dollars: i64, is_sale: bool) -> Tx {
    let (lumens, dollars) = ((&native(), units(lumens)), (&usd(), units(dollars)));
    let (sold, bought) = if is_sale { (dollars, lumens) } else { (lumens, dollars) };
    let offer = entry::offer("maker", 1, sold.0, bought.0, sold.1, (1, 1));
    let taking =
        op::sell_offer(0, bought.0, sold.0, bought.1, (1, 1)).crossing([atom::offer("maker", 1, sold, bought)]);
    tx("erin").op(taking.removes(offer))
}

fn payment(to: &str, lumens: i64) -> sample::Op {
    op::payment(to, &native(), units(lumens)).event(Token::asset(&native()).transfer("erin", to, units(lumens)))
}

/// Three ledgers, which close 10, 50 and 70 seconds after midnight.
fn story() -> TestLake {
    let (token, saver) = (Token::custom(&token_contract()), || entry::account("saver"));
    let to_muxed = sample::event::with_muxed_id(Token::asset(&usd()).transfer("erin", EXCHANGE, 5), 7u64.into());
    let other_event = sample::event::contract(&sample::vault_contract(), [val::symbol("mint")], val::amount(1));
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
    let third = [trade(2, 10, false), tx("erin").op(saving.removes(entry::account("leaver")))];

    let first = sample::ledger(2).closed_at(MIDNIGHT + 10_000).txs(first).build();
    let second = sample::ledger(3).after(&first).closed_at(MIDNIGHT + 50_000).txs(second).build();
    let third = sample::ledger(4).after(&second).closed_at(MIDNIGHT + 70_000).txs(third).build();
    let mut lake = TestLake::up_to(1);
    lake.writer.append([first, second, third]).unwrap();
    lake
}

/// The named columns of each row, in a fixed order of rows.
fn columns(rows: &[Value], names: &str) -> Value {
    let mut rows: Vec<Value> =
        rows.iter().map(|row| names.split(' ').map(|name| row[name].clone()).collect()).collect();
    rows.sort_by_key(Value::to_string);
    rows.into()
}

#[test]
#[ignore = "needs a real broker and Flink: run scripts/e2e"]
fn the_flink_queries_find_deposits_candles_balances_and_events() {
    let (lake, topics) = (story(), Topics::new());
    let flags =
        format!("--tables token_transfer,trades,accounts,contract_events --schema-registry {}", real_registry());
    // More partitions than trades, so that one is idle.
    topics.command(&lake, &format!("stream -s 2 -e 4 --partitions 6 {flags}")).ok();
    let ddl = ledgertap(&format!("schema flink {flags} --brokers {} --topic-prefix {}", topics.brokers, topics.prefix));
    let example = |name| text_of(&format!("examples/flink/{name}.sql"));

    let mut script = ddl.ok().stdout;
    script += &format!("SET 'runner.stop-after' = '1';\n{}SET 'runner.stop-after' = '0';\n", example("candles"));
    script.extend(["token_transfer", "trades", "accounts_current", "contract_events"].map(bounded));
    script.extend(["deposits", "candles", "balances", "contract_events"].map(example));
    let [live_candles, deposits, candles, balances, events] = &flink(&script).try_into().unwrap();

    let (erin, dollar) = (account("erin").to_string(), format!("USD:{}", account("anchor")));
    assert_eq!(
        columns(deposits, "amount from asset to_muxed_id memo"),
        json!([
            ["0.0000005", erin, format!("credit_alphanum4:{dollar}"), "7", null],
            ["25.0000000", erin, "native", null, "customer 12"]
        ])
    );
    let candle = "window_start base_asset counter_asset open high low close volume";
    let first = json!(["2027-01-01T00:00:00.000Z", "native", dollar, 2.0, 4.0, 0.5, 3.0, "25.0000000"]);
    let second = json!(["2027-01-01T00:01:00.000Z", "native", dollar, 5.0, 5.0, 5.0, 5.0, "2.0000000"]);
    assert_eq!(columns(candles, candle), json!([first, second]));
    assert_eq!(columns(live_candles, candle), json!([first]));
    let of =
        |name| Vec::from_iter(balances.iter().filter(|row| row["account_id"] == account(name).to_string()).cloned());
    assert_eq!(columns(&[of("saver"), of("leaver")].concat(), "balance ledger_sequence"), json!([["4.0000000", 4]]));
    assert_eq!(
        columns(events, "closed_at event_name data_decoded"),
        json!([["2027-01-01T00:00:50.000Z", "mint", r#"{"i128":"9"}"#]])
    );
}

#[test]
#[ignore = "needs a real broker and Python: run scripts/e2e"]
fn the_python_consumer_prints_each_ledger_when_it_is_complete() {
    let (lake, topics) = (TestLake::up_to(13), Topics::new());
    let flags = format!("--schema-registry {}", real_registry());
    topics.command(&lake, &format!("stream -s 2 -e 13 --tables offers --partitions 3 {flags}")).ok();

    let consumer = python("examples/consumer.py").words(&format!("offers --end-ledger 13 {flags}"));
    let printed = consumer.flag("--brokers", &topics.brokers).flag("--topic-prefix", &topics.prefix).ok().stdout;

    let (ledgers, all) = (json_lines(&printed), json_lines(&topics.command(&lake, "tail offers").ok().stdout));
    assert_eq!(Vec::from_iter(ledgers.iter().map(|ledger| ledger["ledger"].clone())), Vec::from_iter(2..=13));
    assert!(all.iter().any(|row| row["deleted"] == true), "there is no tombstone");
    for ledger in &ledgers {
        let mut expected = Vec::from_iter(all.iter().filter(|row| row["ledger_sequence"] == ledger["ledger"]).cloned());
        expected.iter_mut().for_each(|row| row["amount"] = format!("{:.7}", row["amount"].as_f64().unwrap()).into());
        let names = "offer_id seller_id amount sponsor deleted";
        assert_eq!(columns(ledger["rows"].as_array().unwrap(), names), columns(&expected, names));
    }
}
