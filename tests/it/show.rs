//! `show`, off a terminal.

use ledgertap::sample::{self, Token, native, op, tx};
use serde_json::{Value, json};

use crate::support::json_lines;
use crate::support::lake::TestLake;

/// Ledger 2 has a payment, and one in a fee bump whose memo tries to steer a terminal.
fn lake() -> TestLake {
    let payment = |to| op::payment(to, &native(), 5).event(Token::asset(&native()).transfer("alice", to, 5));
    let bumped = tx("alice").memo_text("\u{1b}[2J\u{9b}").op(payment("carol")).fee_bump("relayer", 900);
    let mut lake = TestLake::up_to(1);
    lake.writer.append([sample::ledger(2).tx(tx("alice").op(payment("bob"))).tx(bumped).build()]).unwrap();
    lake
}

fn tables(rows: &[Value]) -> String {
    Vec::from_iter(rows.iter().map(|row| row["table"].as_str().unwrap())).join(" ")
}

#[test]
fn a_ledgers_rows_are_json_lines_that_name_their_tables() {
    let lake = lake();
    let printed = lake.command("show 2").ok().stdout;
    let rows = json_lines(&printed);

    assert!(tables(&rows).starts_with("ledgers transactions transactions ledger_transaction"));
    assert_eq!(rows[2]["memo"], "\u{1b}[2J\u{9b}");
    assert!(!printed.contains(['\u{1b}', '\u{9b}']));
    let transfers = json_lines(&lake.command("show 2 --tables Token-Transfer").ok().stdout);
    assert_eq!(transfers, Vec::from_iter(rows.into_iter().filter(|row| row["table"] == "token_transfer")));
    assert_eq!((transfers.len(), &transfers[0]["token"]), (4, &json!("native")));
}

#[test]
fn a_transaction_is_found_by_its_own_hash_or_the_inner_one() {
    let lake = lake();
    let all = json_lines(&lake.command("show 2").ok().stdout);
    let bumped = all[2].clone();
    let own = Vec::from_iter(all.into_iter().filter(|row| row["transaction_hash"] == bumped["transaction_hash"]));
    assert!(tables(&own).starts_with("transactions ledger_transaction operations effects effects contract_events"));

    for column in ["transaction_hash", "inner_transaction_hash"] {
        let hash = bumped[column].as_str().unwrap().to_uppercase();
        assert_eq!(json_lines(&lake.command(&format!("show 2 --tx {hash}")).ok().stdout), own);
    }
}

#[test]
fn what_cannot_be_shown_is_named() {
    let lake = lake();
    let hash = "ab".repeat(32);
    lake.command(&format!("show 2 --tx {hash}")).run().exited(1).said(&["ledger 2 has no transaction abab"]);
    for ledger in [1, 9] {
        let refused = lake.command(&format!("show {ledger}")).run().exited(1);
        assert!(!refused.said(&[&format!("ledger {ledger} is not in"), "ledgers 2 to 2"]).stderr.contains("-ledger "));
    }
    lake.command("show 2 --tx abc").run().exited(2).said(&["64 hexadecimal digits"]);
    for tables in ["entries", "operations,accounts"] {
        lake.command(&format!("show 2 --tx {hash} --tables {tables}")).run().exited(2).said(&["accounts", "--tx"]);
    }
    assert_eq!(lake.command("show 2").run_unread(), Some(0));
}

#[test]
fn an_eviction_is_a_deleted_row_with_what_its_key_tells() {
    let data = sample::entry::contract_data(&sample::contract("c"), sample::val::symbol("k"), sample::val::symbol("v"));
    let code = sample::entry::contract_code("wasm");
    let creation = op::restore_footprint().creates(data.clone()).creates(code.clone());
    let creation = creation.creates(sample::entry::ttl(&data.key(), 2));
    let first = sample::ledger(2).tx(tx("alice").op(creation)).build();
    let second = sample::ledger(3).after(&first).evict(data.key()).evict(code.key()).build();
    let mut lake = TestLake::up_to(1);
    lake.writer.append([first, second]).unwrap();
    let shown = |ledger, table| json_lines(&lake.command(&format!("show {ledger} --tables {table}")).ok().stdout);

    for (table, known) in [
        (
            "contract_data",
            "contract_id contract_key_type contract_durability ledger_key_hash ledger_key_hash_base_64 key key_decoded \
             key_plain",
        ),
        ("contract_code", "contract_code_hash ledger_key_hash ledger_key_hash_base_64"),
        ("ttl", "key_hash"),
    ] {
        let (live, evicted) = (shown(2, table).remove(0), shown(3, table).remove(0));
        let marks = json!({ "table": table, "deleted": true, "ledger_entry_change": 5, "ledger_sequence": 3 });
        for (name, value) in live.as_object().unwrap().iter().filter(|(name, _)| *name != "closed_at") {
            let expected = if known.split(' ').any(|known| known == name) { value } else { &marks[name] };
            assert_eq!(evicted.get(name), Some(expected), "{table}.{name}");
        }
    }
}
