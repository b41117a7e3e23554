//! Reads typed rows from a lake, with no broker: the lumens that were paid in each ledger of a range.
//!
//!     cargo run --example transfers -- LAKE FIRST LAST

use anyhow::{Result, bail};
use ledgertap::lake::{Access, Lake};
use ledgertap::tables::{Table, TokenTransfer};

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [root, first, last] = arguments.as_slice() else { bail!("usage: transfers LAKE FIRST LAST") };

    let lake = Lake::open(root, &Access::default())?;
    lake.for_each(first.parse()?, last.parse()?, |ledger| {
        let mut transfers = 0;
        let mut stroops = 0;
        TokenTransfer::for_each(ledger, |row| {
            if row.event_topic == "transfer" && row.asset_type == Some("native") {
                transfers += 1;
                stroops += row.amount_raw.0;
            }
        })?;
        println!("ledger {}: {transfers} transfers moved {stroops} stroops", ledger.position.sequence);
        Ok(())
    })
}
