//! Finding where a ledger begins in each partition.
//!
//! One pipeline writes its ledgers in order, so bisection finds the place. An undo steps back, but all that lies before
//! a row of an earlier ledger, and is of a later one, has been undone. Several pipelines interleave their ledgers in a
//! history topic; then `commits` tells when the first of the wanted ones was written, and the broker finds that time.

use std::ops::{ControlFlow, Range};

use anyhow::Result;
use rdkafka::{Message, Timestamp};

use super::Tail;
use crate::kafka::client::LONGEST_TRANSACTION;
use crate::kafka::{Checkpoints, Decoder, REASON_HEADER, Reason, Then, Topic, header};

impl Tail<'_> {
    /// For each partition of `extent`, an offset before which no row of `ledger` or a later one stands.
    pub(super) fn seek(&self, extent: &[(i64, i64)], ledger: u32) -> Result<Vec<i64>> {
        if self.topic.is_compacted() || !self.has_several_pipelines()? {
            return self.bisect(extent, ledger);
        }
        let found = self.client.offsets_at(&self.name, extent.len(), self.first_written(ledger)?)?;
        Ok(found.into_iter().zip(extent).map(|(found, &(_, end))| found.map_or(end, |found| found.min(end))).collect())
    }

    fn has_several_pipelines(&self) -> Result<bool> {
        let mut checkpoints = Checkpoints::new(Topic::Checkpoint.name(self.prefix));
        checkpoints.refresh(self.client)?;
        Ok(checkpoints.records().count() > 1)
    }

    /// All partitions are probed together, so their number costs no round trips.
    fn bisect(&self, extent: &[(i64, i64)], ledger: u32) -> Result<Vec<i64>> {
        let middle = |range: &Range<i64>| range.start + (range.end - range.start) / 2;
        let mut unknown = Vec::from_iter(extent.iter().map(|&(first, end)| first..end));
        while unknown.iter().any(|range| !range.is_empty()) {
            let open = (0..).zip(&unknown).filter(|(_, range)| !range.is_empty());
            let probes = Vec::from_iter(open.map(|(partition, range)| (partition, middle(range))));
            // Unless a probe finds an earlier ledger, the place is not after it.
            let mut narrowed = Vec::from_iter(unknown.iter().map(|range| range.start..middle(range)));
            self.client.read_partitions(&self.name, &probes, false, |message| {
                let Some(message) = message else { return Ok(Then::ReadOn) };
                let partition = message.partition() as usize;
                let end = unknown[partition].end;
                match self.ledger(message) {
                    _ if message.offset() >= end => {}
                    // The tombstones for a subject that has left are written some time after their ledger.
                    _ if header(message, REASON_HEADER) == Some(Reason::Unwatched.as_str()) => return Ok(Then::ReadOn),
                    Ok(Some(found)) if found < ledger => narrowed[partition] = message.offset() + 1..end,
                    Ok(Some(_)) => {}
                    // A record that is not ours says nothing of the place. It is an error if it is to be printed.
                    Ok(None) | Err(_) => return Ok(Then::ReadOn),
                }
                Ok(Then::Leave)
            })?;
            unknown = narrowed;
        }
        Ok(unknown.into_iter().map(|range| range.start).collect())
    }

    /// A time in Unix milliseconds before which no pipeline wrote `ledger` or a later one.
    fn first_written(&self, ledger: u32) -> Result<i64> {
        let commits = Topic::Commits.name(self.prefix);
        if self.client.extent(&commits)?.iter().any(|&(first, _)| first > 0) {
            tracing::info!(
                "reading {} from its start: it has several writers, and {commits} has expired in part",
                self.name
            );
            return Ok(0);
        }
        let decoder = Decoder::new(Topic::Commits, None);
        let mut earliest = chrono::Utc::now().timestamp_millis();
        self.client.read_all(&commits, false, |message| {
            if let Some(message) = message
                && decoder.ledger(message)?.is_some_and(|found| found >= ledger)
            {
                earliest = earliest.min(match message.timestamp() {
                    // All records of a transaction have the time at which it began.
                    Timestamp::CreateTime(time) => time,
                    Timestamp::LogAppendTime(time) => time - LONGEST_TRANSACTION.as_millis() as i64,
                    Timestamp::NotAvailable => 0,
                });
            }
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(earliest)
    }
}
