//! `tail`: a topic's committed rows as lines of JSON, from its start, from a ledger, or the last few.

mod last;
mod seek;
mod undone;

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use anyhow::Result;
use rdkafka::Message;
use rdkafka::message::BorrowedMessage;
use serde_json::value::RawValue;

use self::undone::{Notices, Retractions};
use crate::error::fault;
use crate::kafka::{Client, Decoder, LEDGER_HEADER, Topic, header, headers};
use crate::observe::text::printable_json;

/// Which of a topic's lines come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Begin {
    Start,
    /// Only those of this ledger and later ones.
    Ledger(u32),
    /// The newest, oldest first.
    Last(usize),
}

pub struct Tail<'a> {
    client: &'a Client,
    prefix: &'a str,
    topic: Topic,
    name: String,
    decoder: Decoder,
    /// Whether a line is a whole record, tombstones too, and not only a row.
    whole_records: bool,
}

impl<'a> Tail<'a> {
    pub fn new(client: &'a Client, prefix: &'a str, topic: Topic, whole_records: bool) -> Self {
        Self { client, prefix, topic, name: topic.name(prefix), decoder: Decoder::new(topic, None), whole_records }
    }

    /// Calls `visit` with each line, until it breaks or, unless it is to `follow`, the topic ends.
    pub fn run(
        &self,
        begin: Begin,
        follow: bool,
        mut visit: impl FnMut(&str) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        if matches!(begin, Begin::Ledger(_)) && !matches!(self.topic, Topic::Table(_) | Topic::Commits) {
            fault!(Usage, "the records of {} are not those of a ledger", self.topic.suffix(); "use --last");
        }
        let extent = self.client.extent(&self.name)?;
        let from: Vec<_> = match begin {
            Begin::Start => extent.iter().map(|&(first, _)| first).collect(),
            Begin::Ledger(ledger) => self.seek(&extent, ledger)?,
            Begin::Last(count) => {
                for line in self.last(&extent, count)? {
                    if visit(&line)?.is_break() {
                        return Ok(());
                    }
                }
                if !follow {
                    return Ok(());
                }
                extent.iter().map(|&(_, end)| end).collect()
            }
        };
        let reads_ahead = self.leaves_out_undone() && !matches!(begin, Begin::Last(_));
        let mut retractions = if reads_ahead { self.retractions_after(&from)? } else { Retractions::default() };
        let mut notices = Notices::default();
        let outcome = self.client.read(&self.name, &from, follow, |message| {
            if let Some(message) = message.filter(|message| self.leaves_out_undone() && retractions.note(message)) {
                notices.count(message);
            } else {
                notices.tell(&self.name);
            }
            let line = match (message, begin) {
                (Some(message), Begin::Ledger(first)) if self.ledger(message)?.is_some_and(|of| of < first) => None,
                (Some(message), _) if self.is_undone(message, &retractions)? => None,
                (Some(message), _) => self.line(message, self.decoder.json(message)?.as_deref())?,
                (None, _) => None,
            };
            line.map_or(Ok(ControlFlow::Continue(())), |line| visit(&line))
        });
        notices.tell(&self.name);
        outcome
    }

    /// The ledger that a record was written for. A row that an undo brings back is of an earlier one.
    fn ledger(&self, message: &BorrowedMessage) -> Result<Option<u32>> {
        match header(message, LEDGER_HEADER).and_then(|ledger| ledger.parse().ok()) {
            Some(ledger) => Ok(Some(ledger)),
            None => self.decoder.ledger(message),
        }
    }

    /// What is printed of a record whose value is `row`: one line, with nothing in it that acts on a terminal.
    fn line(&self, message: &BorrowedMessage, row: Option<&[u8]>) -> Result<Option<String>> {
        let row = row.map(String::from_utf8_lossy);
        let json = if self.whole_records { Some(whole_record(message, row.as_deref())?.into()) } else { row };
        // In JSON these can only be white space, which another producer may have laid a value out with.
        Ok(json.map(|json| printable_json(&json).replace(['\n', '\r', '\t'], " ")))
    }
}

fn whole_record(message: &BorrowedMessage, row: Option<&str>) -> Result<String> {
    #[derive(serde::Serialize)]
    struct Record<'a> {
        key: String,
        partition: i32,
        offset: i64,
        headers: BTreeMap<String, String>,
        value: Option<&'a RawValue>,
    }
    let text = |bytes: Option<&[u8]>| String::from_utf8_lossy(bytes.unwrap_or_default()).into_owned();
    Ok(serde_json::to_string(&Record {
        key: text(message.key()),
        partition: message.partition(),
        offset: message.offset(),
        headers: headers(message).map(|(name, value)| (text(Some(name)), text(value))).collect(),
        value: row.map(serde_json::from_str).transpose()?,
    })?)
}
