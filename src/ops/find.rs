//! The ledger of a transaction that is known only by its hash.

use std::ops::RangeInclusive;

use anyhow::{Context, Result, bail, ensure};

use crate::engine::{AskedRange, Reader};
use crate::ledger::{Ledger, Network};
use crate::observe::progress::Task;
use crate::shutdown::Shutdown;
use crate::source::{Delivery, Indexed, Inflater, Undecoded};

/// A source reads forwards, so the search goes back in stretches. They double from the first length to the second.
const STRETCH: (u32, u32) = (16, 1024);

/// Asks the source's index, if it has one, and searches those ledgers of `range` that the index does not know.
pub fn ledger_of(hash: [u8; 32], reader: &Reader, range: &AskedRange, shutdown: &Shutdown) -> Result<u32> {
    let source = &*reader.source;
    let indexed = match shutdown.block_on(source.find_transaction(hash)) {
        Ok(Some(Indexed::In(ledger))) => return Ok(ledger),
        Ok(Some(Indexed::NotIn(known))) => Some(known),
        Ok(None) => None,
        // Some providers offer only a few methods.
        Err(error) => {
            shutdown.check()?;
            tracing::warn!("{error:#}; searching the ledgers instead");
            None
        }
    };
    let Some(wanted) = range.or_last_day(source, shutdown)? else { bail!("the range has no ledgers") };
    let (first, last) = (*wanted.start(), *wanted.end());
    let mut task = Task::new("searching");
    for stretch in unknown_parts(&wanted, indexed.as_ref()).into_iter().flat_map(stretches) {
        let end = *stretch.end();
        task.reached(f64::from(last - end) / (f64::from(last - first) + 1.0), format_args!("back at ledger {end}"));
        let found = search(hash, reader, stretch, shutdown);
        let so_far = || format!("the search got back from ledger {last} to {end}");
        ensure!(!shutdown.is_requested(), "stopped early: {}", so_far());
        if let Some(ledger) = found.with_context(so_far)? {
            return Ok(ledger);
        }
    }
    let also = indexed.map(|known| format!(", nor in its index of ledgers {} to {}", known.start(), known.end()));
    bail!(
        "transaction {} is not in ledgers {first} to {last} of {}{}: check the network, or look further back with \
         --start-time or --start-ledger",
        const_hex::encode(hash),
        source.name(),
        also.unwrap_or_default()
    )
}

/// What `wanted` has after the `known` ledgers, and before them. Either may be empty.
fn unknown_parts(wanted: &RangeInclusive<u32>, known: Option<&RangeInclusive<u32>>) -> Vec<RangeInclusive<u32>> {
    let (&first, &last) = (wanted.start(), wanted.end());
    match known {
        Some(known) => {
            vec![first.max(known.end().saturating_add(1))..=last, first..=last.min(known.start().saturating_sub(1))]
        }
        None => vec![first..=last],
    }
}

/// The parts of `ledgers`, the newest first.
fn stretches(ledgers: RangeInclusive<u32>) -> impl Iterator<Item = RangeInclusive<u32>> {
    let (first, last) = ledgers.into_inner();
    let (mut next_end, mut length) = (Some(last), STRETCH.0);
    std::iter::from_fn(move || {
        let end = next_end.filter(|&end| end >= first)?;
        let start = end.saturating_sub(length - 1).max(first);
        (next_end, length) = (start.checked_sub(1), (length * 2).min(STRETCH.1));
        Some(start..=end)
    })
}

fn search(hash: [u8; 32], reader: &Reader, ledgers: RangeInclusive<u32>, shutdown: &Shutdown) -> Result<Option<u32>> {
    let mut deliveries = reader.source.read(*ledgers.start(), Some(*ledgers.end()), reader.prefetch);
    let mut inflater = Inflater::new()?;
    while let Some(delivery) = shutdown.block_on(async { deliveries.recv().await.transpose() })? {
        if let Delivery::Ledger { ledger, .. } = delivery
            && has(&ledger, hash, reader.source.network(), &mut inflater)?
        {
            return Ok(Some(ledger.sequence));
        }
    }
    Ok(None)
}

/// A result holds its transaction's hash, so few ledgers need decoding. But anyone can put a hash into a memo.
fn has(ledger: &Undecoded, hash: [u8; 32], network: &Network, inflater: &mut Inflater) -> Result<bool> {
    Ok(ledger.has_bytes(&hash, inflater)?
        && ledger.decode(inflater, |meta| {
            let ledger = Ledger::new(meta, network);
            Ok(ledger.transactions()?.iter().any(|each| *each.hash == hash || each.inner_hash(network) == Some(hash)))
        })?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_ledger_that_the_index_does_not_know_is_searched_once_and_the_newest_first() {
        for known in [None, Some(100..=4_000), Some(1..=9_000), Some(6_000..=7_000), Some(2..=3), Some(5..=10)] {
            let parts = unknown_parts(&(10..=5_000), known.as_ref());

            let searched = parts.into_iter().flat_map(stretches).flat_map(Iterator::rev);

            let is_unknown = |ledger: &u32| known.as_ref().is_none_or(|known| !known.contains(ledger));
            assert!(searched.eq((10..=5_000).rev().filter(is_unknown)), "{known:?}");
        }
    }
}
