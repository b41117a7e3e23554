//! Which ledgers a run is for: times found in the source, and a range divided into shards.

use anyhow::{Result, bail};

use crate::error::fault;
use crate::shutdown::Shutdown;
use crate::source::{self, FIRST_LEDGER, Source};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum StartLedger {
    Number(u32),
    #[default]
    Earliest,
    Latest,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EndLedger {
    Number(u32),
    /// The source's newest ledger when the run starts.
    Latest,
}

/// One part of a range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    pub index: u32,
    pub count: u32,
}

impl Shard {
    /// The name of this shard of a pipeline or an export.
    pub fn name(self, whole: &str) -> String {
        format!("{whole}-shard-{}-of-{}", self.index, self.count)
    }

    /// The name of the pipeline that `name` is a shard of, or else `name`.
    pub fn family(name: &str) -> &str {
        let is_number = |text: &str| text.parse::<u32>().is_ok();
        let is_part =
            |part: &str| part.split_once("-of-").is_some_and(|(index, count)| is_number(index) && is_number(count));
        name.rsplit_once("-shard-").filter(|(_, part)| is_part(part)).map_or(name, |(whole, _)| whole)
    }

    /// Its ledgers, if it has any. Shards part at multiples of `unit` ledgers.
    fn part_of(self, (first, last): (u32, u32), unit: u32) -> Option<(u32, u32)> {
        let ledgers = u64::from(last - first) + 1;
        let unit = u64::from(unit);
        let offset =
            |shard: u32| (ledgers.div_ceil(unit) * u64::from(shard) / u64::from(self.count) * unit).min(ledgers);
        let from = offset(self.index);
        let to = offset(self.index + 1);
        (from < to).then(|| (first + from as u32, first + (to - 1) as u32))
    }
}

/// A range as the user gave it. Times are in Unix seconds.
#[derive(Clone, Copy, Debug, Default)]
pub struct AskedRange {
    pub start: Option<StartLedger>,
    pub end: Option<EndLedger>,
    pub start_time: Option<i64>,
    pub end_time: Option<i64>,
    pub shard: Option<Shard>,
}

/// The ledgers of a run.
#[derive(Clone, Copy, Debug, Default)]
pub struct Range {
    /// Where the user asked to begin, and where a new pipeline begins if they did not.
    pub start: Option<StartLedger>,
    pub default_start: StartLedger,
    pub end: Option<u32>,
    /// For a shard, its ledgers.
    pub shard: Option<(u32, u32)>,
}

impl Range {
    pub fn between(first: u32, last: u32) -> Self {
        Self { start: Some(StartLedger::Number(first)), end: Some(last), ..Self::default() }
    }

    /// The first ledger, if the user named one.
    pub fn start_number(&self) -> Option<u32> {
        if let Some(StartLedger::Number(number)) = self.start { Some(number) } else { None }
    }
}

impl AskedRange {
    pub fn is_bounded(&self) -> bool {
        self.end.is_some() || self.end_time.is_some()
    }

    /// `name`, made unique to this shard.
    pub fn name_for(&self, name: &str) -> String {
        self.shard.map_or_else(|| name.to_owned(), |shard| shard.name(name))
    }

    /// Refuses what is wrong whatever the source holds.
    pub fn check(&self) -> Result<()> {
        if (self.start.is_some() && self.start_time.is_some()) || (self.end.is_some() && self.end_time.is_some()) {
            fault!(Usage, "each end of the range takes a ledger or a time, not both");
        }
        if self.start_time.zip(self.end_time).is_some_and(|(start, end)| end <= start) {
            fault!(Usage, "--end-time must be after --start-time");
        }
        match (self.shard, self.end) {
            (Some(_), _) if !self.is_bounded() => {
                fault!(Usage, "--shard divides a bounded range"; "give --end-ledger or --end-time")
            }
            (Some(_), Some(EndLedger::Latest)) => {
                fault!(Usage, "{SAME_EVERYWHERE}"; "give --end-ledger a number, or --end-time")
            }
            (_, Some(EndLedger::Number(end))) => check_order(self.start, end),
            _ => Ok(()),
        }
    }

    /// The ledgers that it means in `source`, unless there are none. Shards part at multiples of `unit` ledgers.
    pub fn resolve(
        &self,
        source: &dyn Source,
        default_start: StartLedger,
        unit: u32,
        shutdown: &Shutdown,
    ) -> Result<Option<Range>> {
        let first_from = |flag, time| match shutdown.block_on(source::first_closed_from(source, time))? {
            Some(ledger) => Ok(ledger),
            None => bail!("{flag} is after the newest ledger of {}", source.name()),
        };
        let first = self.start_time.map(|time| first_from("--start-time", time)).transpose()?;
        let after = self.end_time.map(|time| first_from("--end-time", time)).transpose()?;
        if let Some((first, time)) = first.zip(self.start_time) {
            shutdown.block_on(warn_if_cut_off(source, first, time))?;
        }
        if first.is_some() && first == after {
            tracing::warn!("no ledger closed between --start-time and --end-time");
            return Ok(None);
        }
        let mut range =
            Range { start: first.map(StartLedger::Number).or(self.start), default_start, end: None, shard: None };
        range.end = match self.end {
            Some(EndLedger::Number(end)) => Some(end),
            Some(EndLedger::Latest) => match shutdown.block_on(source.newest(range.start_number()))? {
                None => bail!("no ledger was found in {}: check --source", source.name()),
                newest => newest,
            },
            None => after.map(|after| after - 1),
        };
        let Some(end) = range.end else { return Ok(Some(range)) };
        check_order(range.start, end)?;
        let Some(shard) = self.shard else { return Ok(Some(range)) };
        let StartLedger::Number(start) = range.start.unwrap_or(default_start) else {
            fault!(Usage, "{SAME_EVERYWHERE}"; "give --start-ledger a number, or --start-time");
        };
        check_order(Some(StartLedger::Number(start)), end)?;
        let part = shard.part_of((start, end), unit);
        if part.is_none() {
            tracing::info!("this shard has no ledgers: the range is too short for {} parts", shard.count);
        }
        Ok(part.map(|(first, last)| Range { shard: part, ..Range::between(first, last) }))
    }
}

const SAME_EVERYWHERE: &str = "--shard needs a range that every machine finds the same";

/// A time before the oldest ledger stands for that ledger, as in stellar-etl, so a partial lake gives less than was asked.
async fn warn_if_cut_off(source: &dyn Source, first: u32, time: i64) -> Result<()> {
    if first > FIRST_LEDGER && !source.has(first - 1).await? && source::close_time(source, first).await? > time {
        let name = source.name();
        tracing::warn!("--start-time is before ledger {first}, the oldest of {name}: earlier ledgers are left out");
    }
    Ok(())
}

fn check_order(start: Option<StartLedger>, end: u32) -> Result<()> {
    match start {
        Some(StartLedger::Number(start)) if end < start => {
            fault!(Usage, "the range ends at ledger {end} (--end-ledger), before it starts at {start} (--start-ledger)")
        }
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn only_a_shard_s_own_ending_is_taken_off_its_name() {
        assert_eq!(Shard::family(&Shard { index: 3, count: 12 }.name("a-shard-b")), "a-shard-b");
        assert_eq!(Shard::family("a-shard-b"), "a-shard-b");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn shards_tile_the_range_and_part_between_batches(first: u32, length in 0..500u32, count in 1..20u32, unit in 1..70u32) {
            let last = first.saturating_add(length);
            let parts: Vec<_> = (0..count).filter_map(|index| Shard { index, count }.part_of((first, last), unit)).collect();
            prop_assert!(parts.iter().flat_map(|&(from, to)| from..=to).eq(first..=last));
            prop_assert!(parts.iter().all(|(from, _)| (from - first) % unit == 0));
        }
    }
}
