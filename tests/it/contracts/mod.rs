//! `contract` and `--decode`.

mod command;
mod corpus;
mod following;
mod lifetimes;
mod pipelines;

use ledgertap::sample::{self, Tx};
use ledgertap::xdr::LedgerCloseMeta;

use crate::support::lake::TestLake;

/// A lake with these ledgers, from 2 on.
fn lake_of(ledgers: impl IntoIterator<Item = Vec<Tx>>) -> TestLake {
    let mut lake = TestLake::up_to(1);
    let mut metas: Vec<LedgerCloseMeta> = Vec::new();
    for (sequence, transactions) in (2..).zip(ledgers) {
        let ledger = metas.last().into_iter().fold(sample::ledger(sequence), |ledger, parent| ledger.after(parent));
        metas.push(ledger.txs(transactions).build());
    }
    lake.writer.append(metas).unwrap();
    lake
}

fn write(lake: &TestLake, name: &str, content: impl AsRef<[u8]>) {
    std::fs::write(lake.path(name), content).unwrap();
}
