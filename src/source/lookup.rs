//! Questions about single ledgers and their times, which any source can answer.

use anyhow::{Result, bail};

use super::{Delivery, Inflater, Prefetch, Source};
use crate::ledger::{Meta, on_deep_stack};

/// What `extract` makes of one ledger, if the source has it. The calling thread waits while it is decoded.
pub async fn inspect<T: Send>(
    source: &dyn Source,
    ledger: u32,
    extract: impl FnOnce(&Meta) -> T + Send,
) -> Result<Option<T>> {
    let Some(ledger) = source.fetch(ledger).await? else { return Ok(None) };
    on_deep_stack(|| ledger.decode(&mut Inflater::new()?, |meta| Ok(Some(extract(meta)))))
}

/// The oldest and the newest ledger of a source that must have some.
pub async fn bounds(source: &dyn Source) -> Result<(u32, u32)> {
    match (source.oldest(None).await?, source.newest(None).await?) {
        (Some(oldest), Some(newest)) => Ok((oldest, newest)),
        _ => bail!("no ledger was found in {}: check --source, and the credentials", source.name()),
    }
}

/// When a ledger closed, in seconds since the Unix epoch.
pub async fn close_time(source: &dyn Source, ledger: u32) -> Result<i64> {
    match inspect(source, ledger, |meta| meta.position.closed_at / 1000).await? {
        Some(seconds) => Ok(seconds),
        None => Err(source.explain_missing(ledger).await),
    }
}

/// The first ledger that closed at or after `unix_seconds`; `None` if none has yet.
pub async fn first_closed_from(source: &dyn Source, unix_seconds: i64) -> Result<Option<u32>> {
    let (mut low, newest) = bounds(source).await?;
    let mut high = u64::from(newest) + 1;
    while u64::from(low) < high {
        let middle = u64::from(low).midpoint(high) as u32;
        match close_time(source, middle).await? < unix_seconds {
            true if middle == newest => return Ok(None),
            true => low = middle + 1,
            false => high = middle.into(),
        }
    }
    Ok(Some(low))
}

/// Follows the tip from `newest` until a ledger closes at or after `unix_seconds`, and returns that one.
pub async fn await_closed_from(source: &dyn Source, newest: u32, unix_seconds: i64) -> Result<u32> {
    let mut deliveries = source.read(newest, None, Prefetch::default());
    while let Some(delivery) = deliveries.recv().await {
        let Delivery::Ledger { ledger, .. } = delivery? else { continue };
        let closed_at = on_deep_stack(|| ledger.decode(&mut Inflater::new()?, |meta| Ok(meta.position.closed_at)))?;
        if closed_at / 1000 >= unix_seconds {
            return Ok(ledger.sequence);
        }
    }
    bail!("{} has ended", source.name())
}

/// The ledger nearest to `absent` that a source `has`, by bisection.
pub(super) async fn edge<F>(mut present: u32, mut absent: u32, has: impl Fn(u32) -> F) -> Result<u32>
where
    F: Future<Output = Result<bool>>,
{
    while present.abs_diff(absent) > 1 {
        let middle = present.midpoint(absent);
        if has(middle).await? {
            present = middle;
        } else {
            absent = middle;
        }
    }
    Ok(present)
}
