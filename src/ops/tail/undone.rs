//! The rows that an undo has taken back.
//!
//! A retraction stands after its row, so the rows can only be left out by reading ahead. Undos are rare and topics are
//! large, so `commits` is asked first whether there was one, and when.

use std::collections::{BTreeMap, HashMap};
use std::ops::ControlFlow;

use anyhow::Result;
use rdkafka::message::BorrowedMessage;
use rdkafka::{Message, Timestamp};

use super::Tail;
use crate::kafka::client::LONGEST_TRANSACTION;
use crate::kafka::{LEDGER_HEADER, REASON_HEADER, Reason, Then, Topic, header};

/// The ledger that a record takes back, if an undo wrote it.
fn retracted_ledger(message: &BorrowedMessage) -> Option<u32> {
    let is_retraction = header(message, REASON_HEADER) == Some(Reason::Undone.as_str());
    header(message, LEDGER_HEADER).filter(|_| is_retraction)?.parse().ok()
}

/// For each key, the offset and the ledger of each of its retractions. A key stays in one partition.
#[derive(Default)]
pub(super) struct Retractions(HashMap<Vec<u8>, Vec<(i64, u32)>>);

impl Retractions {
    /// Returns whether `message` is a retraction that was not known.
    pub fn note(&mut self, message: &BorrowedMessage) -> bool {
        let Some(ledger) = retracted_ledger(message) else { return false };
        let known = self.0.entry(message.key().unwrap_or_default().to_vec()).or_default();
        let is_new = !known.contains(&(message.offset(), ledger));
        known.extend(is_new.then_some((message.offset(), ledger)));
        is_new
    }
}

/// Retractions that came too late to keep their rows from being printed, counted by ledger until they are told.
#[derive(Default)]
pub(super) struct Notices(BTreeMap<u32, u64>);

impl Notices {
    pub fn count(&mut self, message: &BorrowedMessage) {
        retracted_ledger(message).into_iter().for_each(|ledger| *self.0.entry(ledger).or_default() += 1);
    }

    pub fn tell(&mut self, topic: &str) {
        for (ledger, rows) in std::mem::take(&mut self.0) {
            tracing::warn!("ledger {ledger} was undone: {rows} of its rows in {topic} are taken back");
        }
    }
}

impl Tail<'_> {
    /// Whole records are printed as they are, and so is `commits`, which tells of undos.
    pub(super) fn leaves_out_undone(&self) -> bool {
        !self.whole_records && matches!(self.topic, Topic::Table(_))
    }

    pub(super) fn is_undone(&self, message: &BorrowedMessage, retractions: &Retractions) -> Result<bool> {
        let Some(known) = retractions.0.get(message.key().unwrap_or_default()) else { return Ok(false) };
        let Some(own) = self.ledger(message)? else { return Ok(false) };
        Ok(known.iter().any(|&(offset, ledger)| offset > message.offset() && ledger <= own))
    }

    /// All that follow each partition's offset in `from`.
    pub(super) fn retractions_after(&self, from: &[i64]) -> Result<Retractions> {
        let mut retractions = Retractions::default();
        let Some(time) = self.first_undo_after(from)? else { return Ok(retractions) };
        let found = self.client.offsets_at(&self.name, from.len(), time)?;
        let starts = (0..).zip(found.into_iter().zip(from));
        let starts =
            Vec::from_iter(starts.filter_map(|(partition, (found, &from))| Some((partition, found?.max(from)))));
        self.client.read_partitions(&self.name, &starts, false, |message| {
            message.into_iter().for_each(|message| _ = retractions.note(message));
            Ok(Then::ReadOn)
        })?;
        Ok(retractions)
    }

    /// A time in Unix milliseconds before which no record after `from` was retracted. `None` if none was at all.
    fn first_undo_after(&self, from: &[i64]) -> Result<Option<i64>> {
        let mut oldest: Option<i64> = None;
        let starts = Vec::from_iter((0..).zip(from.iter().copied()));
        self.client.read_partitions(&self.name, &starts, false, |message| {
            let Some(message) = message else { return Ok(Then::ReadOn) };
            oldest = oldest.into_iter().chain([not_before(message.timestamp())]).min();
            Ok(Then::Leave)
        })?;
        let Some(oldest) = oldest else { return Ok(None) };
        self.first_undo_since(oldest).or_else(|error| {
            self.client.shutdown.check()?;
            tracing::debug!("{error:#}");
            Ok(Some(0))
        })
    }

    fn first_undo_since(&self, time: i64) -> Result<Option<i64>> {
        let commits = Topic::Commits.name(self.prefix);
        let first_kept = self.client.extent(&commits)?[0].0;
        let start = match self.client.offsets_at(&commits, 1, time)?[0] {
            Some(start) if first_kept == 0 || start > first_kept => start,
            // It does not reach back that far.
            _ => return Ok(Some(0)),
        };
        let mut found = None;
        self.client.read(&commits, &[start], false, |message| {
            found = message.filter(|message| retracted_ledger(message).is_some()).map(Message::timestamp);
            Ok(if found.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
        Ok(found.map(not_before))
    }
}

/// A time before that of every record of the same transaction, and of later ones, whoever stamped them.
fn not_before(timestamp: Timestamp) -> i64 {
    timestamp.to_millis().map_or(0, |time| time - LONGEST_TRANSACTION.as_millis() as i64)
}
