//! The newest lines of a topic.
//!
//! Offsets do not count rows: markers, tombstones, aborted and compacted records have them too. So each partition is
//! read backwards, in steps that grow, until it has given enough.

use std::collections::VecDeque;
use std::ops::Range;

use anyhow::{Result, ensure};
use rdkafka::{Message, Timestamp};

use super::Tail;
use super::undone::Retractions;
use crate::kafka::Then;

/// The most that the lines may take, since all are held until the last is known.
const MOST_BYTES: usize = 256 << 20;

/// When a record was written: the time of its transaction, and then its place among the ledgers' rows.
type Age = (i64, u64);

struct Line {
    age: Age,
    text: String,
}

impl Tail<'_> {
    /// The last `count` lines within `extent`, oldest first.
    pub(super) fn last(&self, extent: &[(i64, i64)], count: usize) -> Result<Vec<String>> {
        let mut newest: Vec<Line> = Vec::new();
        for (partition, &(first, end)) in (0..).zip(extent) {
            let mut lines = self.last_of(partition, first..end, count)?;
            // A partition's own order stands, whatever its writers' clocks said.
            let mut age = Age::default();
            for line in &mut lines {
                age = age.max(line.age);
                line.age = age;
            }
            newest.extend(lines);
            newest.sort_by_key(|line| line.age);
            newest.drain(..newest.len().saturating_sub(count));
            check_size(size(&newest))?;
        }
        Ok(newest.into_iter().map(|line| line.text).collect())
    }

    fn last_of(&self, partition: i32, mut unread: Range<i64>, count: usize) -> Result<Vec<Line>> {
        let mut lines = Vec::new();
        let mut retractions = Retractions::default();
        // A transaction's marker follows its last row.
        let mut step = i64::try_from(count).unwrap_or(i64::MAX).saturating_add(1);
        while lines.len() < count && !unread.is_empty() {
            let start = unread.end.saturating_sub(step).max(unread.start);
            let Some(older) = self.last_within(partition, start..unread.end, count - lines.len(), &mut retractions)?
            else {
                continue;
            };
            lines.splice(..0, older);
            check_size(size(&lines))?;
            unread.end = start;
            step = step.saturating_mul(2);
        }
        Ok(lines)
    }

    /// `None` if `offsets` have retractions that were not known, and so must be read again.
    fn last_within(
        &self,
        partition: i32,
        offsets: Range<i64>,
        count: usize,
        retractions: &mut Retractions,
    ) -> Result<Option<VecDeque<Line>>> {
        let mut is_outdated = false;
        let mut lines = VecDeque::new();
        let mut bytes = 0;
        self.client.read_partitions(&self.name, &[(partition, offsets.start)], false, |message| {
            let Some(message) = message else { return Ok(Then::ReadOn) };
            if message.offset() >= offsets.end {
                return Ok(Then::Stop);
            }
            is_outdated |= self.leaves_out_undone() && retractions.note(message);
            let row = if self.is_undone(message, retractions)? { None } else { self.decoder.json(message)? };
            if let Some(text) = self.line(message, row.as_deref())? {
                let ledger = || self.ledger(message).ok().flatten().map(|ledger| u64::from(ledger) << 32);
                let place = row.as_deref().and_then(position).or_else(ledger).unwrap_or_default();
                let time = match message.timestamp() {
                    Timestamp::CreateTime(time) => time,
                    // A broker's stamp is that of a partition's batch, which may hold many ledgers.
                    Timestamp::LogAppendTime(_) | Timestamp::NotAvailable => 0,
                };
                bytes += text.len();
                lines.push_back(Line { age: (time, place), text });
            }
            if lines.len() > count {
                bytes -= lines.pop_front().map_or(0, |line| line.text.len());
            }
            check_size(bytes)?;
            Ok(if message.offset() + 1 == offsets.end { Then::Stop } else { Then::ReadOn })
        })?;
        Ok((!is_outdated).then_some(lines))
    }
}

fn position(row: &[u8]) -> Option<u64> {
    #[derive(serde::Deserialize)]
    struct Placed {
        position: u64,
    }
    serde_json::from_slice::<Placed>(row).ok().map(|row| row.position)
}

fn size(lines: &[Line]) -> usize {
    lines.iter().map(|line| line.text.len()).sum()
}

fn check_size(bytes: usize) -> Result<()> {
    ensure!(
        bytes <= MOST_BYTES,
        "the last rows take over {} MiB: ask for fewer, or use --from-ledger",
        MOST_BYTES >> 20
    );
    Ok(())
}
