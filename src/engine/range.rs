//! Which ledgers a run is for: times found in the source, and a range divided into shards.

use std::ops::RangeInclusive;

use anyhow::{Result, bail};
use chrono::Utc;

use crate::error::fault;
use crate::shutdown::Shutdown;
use crate::source::{self, FIRST_LEDGER, Source};

/// A time that is less than this long ago may still be on its way to a source. One that lacks an older time has stopped.
const MOST_LAG_SECONDS: i64 = 600;
const DAY_SECONDS: i64 = 86_400;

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

#[derive(Clone, Copy, Debug)]
pub struct AskedTime {
    /// Since the Unix epoch.
    pub seconds: i64,
    /// Whether it was counted back from now, and so is another at each start.
    pub is_age: bool,
}

/// A range as the user gave it.
#[derive(Clone, Copy, Debug, Default)]
pub struct AskedRange {
    pub start: Option<StartLedger>,
    pub end: Option<EndLedger>,
    pub start_time: Option<AskedTime>,
    pub end_time: Option<AskedTime>,
    pub shard: Option<Shard>,
}

/// The ledgers of a run.
#[derive(Clone, Copy, Debug, Default)]
pub struct Range {
    /// Where the user asked to begin, and where a new pipeline begins if they did not.
    pub start: Option<StartLedger>,
    pub default_start: StartLedger,
    /// Whether `start` was found from a time.
    pub starts_by_time: bool,
    pub end: Option<u32>,
    /// In place of `end`, a time in Unix seconds that is still to come: the run ends before the first ledger from then on.
    pub until: Option<i64>,
    /// For a shard, its ledgers.
    pub shard: Option<(u32, u32)>,
    /// The source's oldest ledger, if the start's time is before it. Only a run that resumes can do with that.
    pub cut_off_at: Option<u32>,
    /// And those of all the shards.
    pub all_shards: Option<(u32, u32)>,
}

impl Range {
    pub fn between(first: u32, last: u32) -> Self {
        Self { start: Some(StartLedger::Number(first)), end: Some(last), ..Self::default() }
    }

    /// Fails if a run that begins anew would lack ledgers that were asked for.
    pub fn check_not_cut_off(&self, source: &dyn Source) -> Result<()> {
        match self.cut_off_at {
            Some(first) => bail!(
                "--start-time is before ledger {first}, the oldest of {}: give a --source that has the earlier \
                 ledgers, or --start-ledger {first} to do without them",
                source.name()
            ),
            None => Ok(()),
        }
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
        if self.start_time.zip(self.end_time).is_some_and(|(start, end)| end.seconds <= start.seconds) {
            fault!(Usage, "--end-time must be after --start-time");
        }
        match (self.shard, self.end) {
            (Some(_), _) if !self.is_bounded() => {
                fault!(Usage, "--shard divides a bounded range"; "give --end-ledger or --end-time")
            }
            (Some(_), Some(EndLedger::Latest)) => {
                fault!(Usage, "{SAME_EVERYWHERE}"; "give --end-ledger a number, or --end-time")
            }
            (Some(_), _) if self.start_time.iter().chain(&self.end_time).any(|time| time.is_age) => {
                fault!(Usage, "{SAME_EVERYWHERE}"; "give a date or a time in place of an age")
            }
            (_, Some(EndLedger::Number(end))) => check_order(self.start, end),
            _ => Ok(()),
        }
    }

    /// The ledgers that it means in `source`, unless there are none. Shards part at multiples of `unit` ledgers. It
    /// waits for an end that is still to come.
    pub fn resolve(
        &self,
        source: &dyn Source,
        default_start: StartLedger,
        unit: u32,
        shutdown: &Shutdown,
    ) -> Result<Option<Range>> {
        let mut range = self.find(source, default_start, unit, true, shutdown)?;
        if !self.is_bounded() {
            range.iter_mut().for_each(|range| self.let_checkpoint_win(range));
        }
        Ok(range)
    }

    /// Like [`resolve`](Self::resolve) for a stream, which writes while its end is still to come.
    pub fn resolve_for_stream(&self, source: &dyn Source, shutdown: &Shutdown) -> Result<Option<Range>> {
        let mut range = self.resolve_at_once(source, shutdown)?;
        range.iter_mut().for_each(|range| self.let_checkpoint_win(range));
        Ok(range)
    }

    /// An end that is still to come becomes [`Range::until`]. Only a shard must wait for it.
    pub fn resolve_at_once(&self, source: &dyn Source, shutdown: &Shutdown) -> Result<Option<Range>> {
        self.find(source, StartLedger::Latest, 1, self.shard.is_some(), shutdown)
    }

    /// The ledgers of a look-up. Without an end they go up to the source's newest, and without a start a day back.
    pub fn or_last_day(&self, source: &dyn Source, shutdown: &Shutdown) -> Result<Option<RangeInclusive<u32>>> {
        let end = if self.is_bounded() { self.end } else { Some(EndLedger::Latest) };
        let found = Self { end, ..*self }.find(source, StartLedger::Latest, 1, true, shutdown)?;
        let Some(Range { start, default_start, end: Some(last), cut_off_at, .. }) = found else { return Ok(None) };
        if let Some(oldest) = cut_off_at {
            let name = source.name();
            tracing::warn!(
                "--start-time is before ledger {oldest}, the oldest of {name}: earlier ledgers are left out"
            );
        }
        let first = shutdown.block_on(async {
            match start.or(self.start.map(|_| default_start)) {
                Some(StartLedger::Number(first)) => Ok(Some(first)),
                Some(StartLedger::Earliest) => source.oldest(Some(last)).await,
                Some(StartLedger::Latest) => Ok(Some(last)),
                None => source::first_closed_from(source, source::close_time(source, last).await? - DAY_SECONDS).await,
            }
        })?;
        Ok(first.filter(|&first| first <= last).map(|first| first..=last))
    }

    /// An age names a later ledger at each restart, so it only says where to begin the first time.
    fn let_checkpoint_win(&self, range: &mut Range) {
        if let Some(start) = range.start.take_if(|_| self.start_time.is_some_and(|time| time.is_age)) {
            range.default_start = start;
        }
    }

    fn find(
        &self,
        source: &dyn Source,
        default_start: StartLedger,
        unit: u32,
        waits: bool,
        shutdown: &Shutdown,
    ) -> Result<Option<Range>> {
        let first_from = |time: AskedTime| shutdown.block_on(source::first_closed_from(source, time.seconds));
        let mut first = None;
        let mut cut_off_at = None;
        if let Some(time) = self.start_time {
            let Some(ledger) = first_from(time)? else {
                bail!("--start-time is after the newest ledger of {}", source.name())
            };
            cut_off_at = shutdown.block_on(is_cut_off(source, ledger, time.seconds))?.then_some(ledger);
            first = Some(ledger);
        }
        let mut range = Range {
            start: first.map(StartLedger::Number).or(self.start),
            default_start,
            starts_by_time: first.is_some(),
            cut_off_at,
            ..Range::default()
        };
        let mut after = self.end_time.map(first_from).transpose()?.flatten();
        match self.end_time.filter(|_| after.is_none()).map(|time| time.seconds) {
            Some(time) if time < Utc::now().timestamp() - MOST_LAG_SECONDS => {
                bail!("--end-time is after the newest ledger of {}, and not in the future", source.name())
            }
            Some(time) if waits => {
                let (_, newest) = shutdown.block_on(source::bounds(source))?;
                // Latest is as of now, not as of the end of the wait.
                if range.start.take_if(|start| *start == StartLedger::Latest).is_some() {
                    range.default_start = StartLedger::Number(newest);
                }
                tracing::info!("waiting for --end-time, since the newest ledger of {} is before it", source.name());
                after = Some(shutdown.block_on(source::await_closed_from(source, newest, time))?);
            }
            until => range.until = until,
        }
        if first == after || self.shard.is_some() {
            range.check_not_cut_off(source)?;
        }
        if first.is_some() && first == after {
            tracing::warn!("no ledger closed between --start-time and --end-time");
            return Ok(None);
        }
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
        Ok(part.map(|(first, last)| Range {
            shard: part,
            all_shards: Some((start, end)),
            ..Range::between(first, last)
        }))
    }
}

const SAME_EVERYWHERE: &str = "--shard needs a range that every machine finds the same";

/// Whether the source may lack ledgers that closed from `time` on, before its `first` of them.
async fn is_cut_off(source: &dyn Source, first: u32, time: i64) -> Result<bool> {
    Ok(first > FIRST_LEDGER && !source.has(first - 1).await? && source::close_time(source, first).await? > time)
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
