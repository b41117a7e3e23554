//! The books' property: `balance_changes` against `balances`, which is made from the entries alone.

use std::collections::{BTreeMap, HashMap};

use stellar_xdr::LedgerCloseMeta;

use super::corpus::on_the_corpus;
use super::*;
use crate::sample::Chain;

fn number(value: &Value) -> Option<i128> {
    Some(value.as_str()?.parse().unwrap())
}

fn pair(row: &Value) -> String {
    format!("{}:{}", row["contract_id"].as_str().unwrap(), row["holder"].as_str().unwrap())
}

/// What `balances` says of each key that it has a record for. A removed balance is 0.
fn amounts(balances: Output) -> BTreeMap<String, i128> {
    let amount = |record: &Record| if record.removal { 0 } else { number(&record.row["amount_raw"]).unwrap() };
    balances.records.iter().map(|record| (record.key.clone(), amount(record))).collect()
}

/// Follows each holder's rows from its balance before the ledger to the one after. Returns the number of rows.
fn assert_books_balance(network: &Network, meta: &LedgerCloseMeta) -> usize {
    let sequence = header_of(meta).header.ledger_seq;
    let (changes, opening, closing) = view_on(network, meta, |ledger| {
        let of = |ledger: &Ledger, table| Output::of(ledger, table, Form::Stream).unwrap();
        let undone = of(&ledger.reversed(ledger.position), TableId::BALANCES);
        (of(ledger, TableId::BALANCE_CHANGES), amounts(undone), amounts(of(ledger, TableId::BALANCES)))
    });
    let keys = std::collections::BTreeSet::from_iter(changes.keys());
    assert_eq!(keys.len(), changes.records.len(), "a key is repeated in ledger {sequence}");

    let mut balances = opening.clone();
    let mut first_balances = BTreeMap::new();
    let mut unseen = BTreeMap::<_, i128>::new();
    for Record { row, .. } in &changes.records {
        let is_classic = row["token"].is_string();
        assert!(!is_classic || row["kind"] != "adjustment", "ledger {sequence}: {row:#}");
        let amount = number(&row["amount_raw"]).unwrap();
        match number(&row["balance_raw"]) {
            Some(balance) => {
                let before = balances.insert(pair(row), balance).unwrap_or(balance - amount);
                assert_eq!(before + amount, balance, "ledger {sequence}: {row:#}");
                first_balances.entry(pair(row)).or_insert(before);
            }
            // Some recorded transactions lack their fee's changes, and a custom token may keep its balances elsewhere.
            None if is_classic && row["kind"] != "fee" => {
                *unseen.entry((pair(row), row["operation_id"].as_i64())).or_default() += amount;
            }
            None => {}
        }
    }
    unseen.retain(|_, amount| *amount != 0);
    assert!(unseen.is_empty(), "ledger {sequence}: what passed through did not all leave: {unseen:#?}");
    for (key, balance) in &balances {
        let expected = closing.get(key).or(first_balances.get(key));
        assert_eq!(Some(balance), expected, "{key} after ledger {sequence}");
    }
    assert!(closing.keys().all(|key| balances.contains_key(key)), "ledger {sequence}");
    changes.records.len()
}

#[test]
fn the_books_of_each_ledger_of_a_chain_balance() {
    let network = Network::new(sample::PASSPHRASE);
    let rows: usize = Chain::new(5).transactions(12).take(60).map(|meta| assert_books_balance(&network, &meta)).sum();
    assert!(rows > 2_000);
}

/// Long enough for balances to be archived and restored.
#[test]
fn from_the_first_ledger_on_each_balance_is_the_sum_of_its_rows() {
    let mut sums = HashMap::new();
    let mut kinds = std::collections::BTreeSet::new();
    for meta in Chain::new(2).transactions(6).take(150) {
        for row in stream(&meta, TableId::BALANCE_CHANGES) {
            let sum = sums.entry(pair(&row)).or_insert(0);
            *sum += number(&row["amount_raw"]).unwrap();
            // The root account is older than the chain.
            if row["holder"] != address("root") {
                assert!(number(&row["balance_raw"]).is_none_or(|balance| balance == *sum), "{row:#} after {sum}");
            }
            kinds.insert(row["kind"].as_str().unwrap().to_owned());
        }
    }
    for kind in ["claimable_balance", "clawback", "deposit", "fee", "pool", "trade", "withdrawal"] {
        assert!(kinds.contains(kind), "{kind} is not among {kinds:?}");
    }
}

#[test]
#[ignore = "needs a corpus: set E2E_CORPUS to a folder of lakes"]
fn corpus_books_balance() {
    let lakes = &["pubnet-", "scenarios-", "recorded-", "galexie-testnet"];
    let rows = on_the_corpus(lakes, assert_books_balance);
    println!("{rows} rows");
    assert!(rows > 0);
}

#[test]
#[ignore = "takes a minute, and needs a corpus: set E2E_CORPUS to a folder of lakes"]
fn opt_in_corpus_books_balance_under_load() {
    assert!(on_the_corpus(&["load-"], assert_books_balance) > 0);
}
