//! The books balance at every commit of the log, whatever forks and rewinds took back.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::cluster::Entry;
use super::{Simulation, oracle};
use crate::ledger::on_deep_stack;
use crate::sink::Purpose;
use crate::tables::TableId;

/// A row of `balance_changes` or of `balances`.
#[derive(Debug, Deserialize)]
struct BookRow {
    contract_id: String,
    holder: String,
    token: Option<String>,
    amount_raw: String,
    balance_raw: Option<String>,
    position: Option<u64>,
}

/// The rows that count, by their keys.
type Rows = BTreeMap<Vec<u8>, BookRow>;

fn check(changes: &Rows, balances: &Rows) -> Result<()> {
    let mut in_order = Vec::from_iter(changes.values());
    in_order.sort_by_key(|row| row.position);
    let mut books = BTreeMap::new();
    for row in in_order {
        let Some(balance) = &row.balance_raw else { continue };
        let (amount, balance): (i128, i128) = (row.amount_raw.parse()?, balance.parse()?);
        let key = format!("{}:{}", row.contract_id, row.holder);
        let (opening, last, _) = books.entry(key).or_insert((balance - amount, balance - amount, &row.token));
        ensure!(*last + amount == balance, "{row:?} follows a balance of {last}, in books that opened with {opening}");
        *last = balance;
    }
    for (key, (opening, last, token)) in books {
        match balances.get(key.as_bytes()) {
            Some(row) => ensure!(row.amount_raw == last.to_string() && row.token == *token, "{row:?} after {last}"),
            None => ensure!(last == 0 || last == opening, "{key} has gone from {opening} to {last} without a row"),
        }
    }
    Ok(())
}

/// Returns the number of ledgers that were undone.
fn check_each_commit(log: &[Entry]) -> Result<usize> {
    let [mut changes, mut balances] = [Rows::new(), Rows::new()];
    let mut undone = 0;
    for entry in log {
        match entry {
            Entry::Record { table, key, value, .. } => {
                let rows = if *table == TableId::BALANCES { &mut balances } else { &mut changes };
                match value {
                    Some(value) => rows.insert(key.clone(), serde_json::from_slice(value)?),
                    None => rows.remove(key),
                };
            }
            Entry::Commit { ledger, purpose, .. } => {
                check(&changes, &balances).with_context(|| format!("at {purpose:?} of {}", ledger.sequence))?;
                undone += usize::from(*purpose == Some(Purpose::Undo));
            }
            Entry::Dropped(_) => {}
        }
    }
    ensure!(changes.len() > 100, "{} changes", changes.len());
    Ok(undone)
}

/// Returns the number of ledgers that were undone.
fn play(seed: u64) -> Result<usize> {
    let simulation = Simulation::plain(seed)?;
    simulation.settings.lock().tables = vec![TableId::BALANCE_CHANGES, TableId::BALANCES];
    for _ in 0..4 {
        simulation.world.grow(simulation.pick(2..=6), false);
        simulation.run_calmly()?;
        if simulation.one_in(2) {
            simulation.fork();
        } else {
            simulation.rewind()?;
        }
        simulation.run_disturbed()?;
    }
    simulation.world.finish();
    simulation.run_calmly()?;
    oracle::check(&simulation)?;
    check_each_commit(&simulation.cluster().log())
}

#[test]
fn the_books_balance_after_each_ledger_and_each_undo() {
    let undone =
        (1..=7).map(|seed| on_deep_stack(|| play(seed)).unwrap_or_else(|error| panic!("seed {seed}: {error:#}")));
    assert!(undone.sum::<usize>() > 20);
}
