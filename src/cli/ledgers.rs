//! The flags that choose a range of ledgers.

use anyhow::{Result, bail};
use clap::Args;

use super::values::{self, Shard};
use crate::engine::{Pipeline, StartLedger};
use crate::error::fault;
use crate::source::lake::{FIRST_LEDGER, Lake};

#[derive(Args, Clone)]
#[command(next_help_heading = "Range")]
pub struct RangeArgs {
    /// The first ledger: a number, earliest or latest. A checkpoint wins over it, but refuses a number that would skip ledgers or is before its first [default: latest for stream, 2 for exports]
    #[arg(short, long, value_parser = values::start_ledger, value_name = "LEDGER")]
    start_ledger: Option<StartLedger>,

    /// The last ledger. Without it, or with 0, follow the lake without end
    #[arg(short, long, value_parser = values::number, value_name = "LEDGER")]
    end_ledger: Option<u32>,

    /// Start with the first ledger that closed at or after this date or RFC 3339 time
    #[arg(long, value_parser = values::time, value_name = "TIME")]
    start_time: Option<i64>,

    /// End with the last ledger that closed before this date or RFC 3339 time
    #[arg(long, value_parser = values::time, value_name = "TIME")]
    end_time: Option<i64>,

    /// Take only part I, from 0, of N contiguous parts of a bounded range
    #[arg(long, value_parser = values::shard, value_name = "I/N")]
    pub shard: Option<Shard>,
}

impl RangeArgs {
    fn end(&self) -> Option<u32> {
        self.end_ledger.filter(|&end| end > 0)
    }

    pub fn is_bounded(&self) -> bool {
        self.end().is_some() || self.end_time.is_some()
    }

    /// `name`, made unique to this shard.
    pub fn name_for(&self, name: &str) -> String {
        self.shard.map_or_else(|| name.to_owned(), |Shard { index, count }| format!("{name}-shard-{index}-of-{count}"))
    }

    /// Refuses what is wrong whatever the lake holds.
    pub fn check(&self) -> Result<()> {
        if (self.start_ledger.is_some() && self.start_time.is_some())
            || (self.end().is_some() && self.end_time.is_some())
        {
            fault!(Usage, "each end of the range takes a ledger or a time, not both");
        }
        if self.start_time.zip(self.end_time).is_some_and(|(start, end)| end <= start) {
            fault!(Usage, "--end-time must be after --start-time");
        }
        if self.shard.is_some() && !self.is_bounded() {
            fault!(Usage, "--shard divides a bounded range: give --end-ledger or --end-time");
        }
        check_order(self.start_ledger, self.end())
    }

    /// Sets the pipeline's range, and returns whether it has any ledgers. Shards part at multiples of `unit` ledgers.
    pub fn apply(&self, pipeline: &mut Pipeline, unit: u32) -> Result<bool> {
        let (lake, shutdown) = (&pipeline.lake, &pipeline.shutdown);
        let first_from = |flag, time| match shutdown.block_on(lake.first_closed_from(time))? {
            Some(ledger) => Ok(ledger),
            None => bail!("{flag} is after the newest ledger of {}", lake.location()),
        };
        let start = self.start_time.map(|time| first_from("--start-time", time)).transpose()?;
        let end = self.end_time.map(|time| first_from("--end-time", time)).transpose()?;
        if let Some((first, time)) = start.zip(self.start_time) {
            shutdown.block_on(warn_if_cut_off(lake, first, time))?;
        }
        pipeline.start = start.map(StartLedger::Number).or(self.start_ledger);
        pipeline.end = end.map(|after| after - 1).or(self.end());
        if start.is_some() && start == end {
            tracing::warn!("no ledger closed between --start-time and --end-time");
            return Ok(false);
        }
        check_order(pipeline.start, pipeline.end)?;
        let (Some(shard), Some(end)) = (self.shard, pipeline.end) else { return Ok(true) };
        let StartLedger::Number(start) = pipeline.start.unwrap_or(pipeline.default_start) else {
            fault!(
                Usage,
                "--shard needs a range that every machine finds the same: give --start-ledger a number, or --start-time"
            );
        };
        check_order(Some(StartLedger::Number(start)), Some(end))?;
        let Some((first, last)) = part(shard, (start, end), unit) else {
            tracing::info!("this shard has no ledgers: the range is too short for {} parts", shard.count);
            return Ok(false);
        };
        (pipeline.start, pipeline.end) = (Some(StartLedger::Number(first)), Some(last));
        Ok(true)
    }

    /// The ledgers of a shard, once they are [applied](Self::apply) to its pipeline.
    pub fn shard_range(&self, pipeline: &Pipeline) -> Option<(u32, u32)> {
        match (self.shard, pipeline.start, pipeline.end) {
            (Some(_), Some(StartLedger::Number(first)), Some(last)) => Some((first, last)),
            _ => None,
        }
    }
}

/// A time before the oldest ledger stands for that ledger, as in stellar-etl, so a partial lake gives less than was asked.
async fn warn_if_cut_off(lake: &Lake, first: u32, time: i64) -> Result<()> {
    if first > FIRST_LEDGER && !lake.has(first - 1).await? && lake.close_time(first).await? > time {
        let lake = lake.location();
        tracing::warn!("--start-time is before ledger {first}, the oldest of {lake}: earlier ledgers are left out");
    }
    Ok(())
}

fn check_order(start: Option<StartLedger>, end: Option<u32>) -> Result<()> {
    match (start, end) {
        (Some(StartLedger::Number(start)), Some(end)) if end < start => {
            fault!(Usage, "the range ends at ledger {end} (--end-ledger), before it starts at {start} (--start-ledger)")
        }
        _ => Ok(()),
    }
}

fn part(Shard { index, count }: Shard, (first, last): (u32, u32), unit: u32) -> Option<(u32, u32)> {
    let (ledgers, unit) = (u64::from(last - first) + 1, u64::from(unit));
    let offset = |shard: u32| (ledgers.div_ceil(unit) * u64::from(shard) / u64::from(count) * unit).min(ledgers);
    let (from, to) = (offset(index), offset(index + 1));
    (from < to).then(|| (first + from as u32, first + (to - 1) as u32))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn shards_tile_the_range_and_part_between_batches(first: u32, length in 0..500u32, count in 1..20u32, unit in 1..70u32) {
            let last = first.saturating_add(length);
            let parts: Vec<_> = (0..count).filter_map(|index| part(Shard { index, count }, (first, last), unit)).collect();
            prop_assert!(parts.iter().flat_map(|&(from, to)| from..=to).eq(first..=last));
            prop_assert!(parts.iter().all(|(from, _)| (from - first) % unit == 0));
        }
    }
}
