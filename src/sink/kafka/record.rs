//! Reading back what the sink wrote, in any of its formats.

use anyhow::{Context, Result};
use rdkafka::Message;
use rdkafka::message::{BorrowedMessage, Headers};

use super::Topic;
use super::writer::FINGERPRINT_HEADER;
use crate::format::avro::{self, Datum};
use crate::schema::{Column, Form};

/// The value of one of a record's headers.
pub fn header<'m>(message: &'m BorrowedMessage, name: &str) -> Option<&'m str> {
    str::from_utf8(message.headers()?.iter().find(|header| header.key == name)?.value?).ok()
}

/// A record's value without its framing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Payload<'m> {
    Avro(&'m [u8]),
    Json(&'m [u8]),
}

/// Reads the records of one topic. Each shows its own format: bare Avro by its header, framed Avro by its zero byte.
pub struct Decoder {
    columns: Vec<Column>,
}

impl Decoder {
    pub fn new(topic: Topic) -> Self {
        Self { columns: topic.schema().map(|schema| schema.columns(Form::Stream)).unwrap_or_default() }
    }

    /// `None` for a tombstone.
    pub fn payload<'m>(message: &'m BorrowedMessage) -> Option<Payload<'m>> {
        let value = message.payload()?;
        Some(match (header(message, FINGERPRINT_HEADER), avro::unframe(value)) {
            (Some(_), _) => Payload::Avro(value),
            (None, Some((_, datum))) => Payload::Avro(datum),
            (None, None) => Payload::Json(value),
        })
    }

    /// The row as one line of JSON; `None` for a tombstone.
    pub fn json(&self, message: &BorrowedMessage) -> Result<Option<Vec<u8>>> {
        let convert = |payload| match payload {
            Payload::Avro(datum) => Datum(datum).to_json(&self.columns),
            Payload::Json(text) => Ok(serde_json::from_slice::<serde::de::IgnoredAny>(text).map(|_| text.to_vec())?),
        };
        Self::payload(message).map(convert).transpose().with_context(|| not_ours(message))
    }

    /// The ledger that a row is of; `None` for a tombstone.
    pub fn ledger(&self, message: &BorrowedMessage) -> Result<Option<u32>> {
        #[derive(serde::Deserialize)]
        struct Stamped {
            ledger_sequence: u32,
        }
        let find = |payload| match payload {
            Payload::Avro(datum) => anyhow::Ok(Datum(datum).find_long(&self.columns, "ledger_sequence")?.try_into()?),
            Payload::Json(text) => Ok(serde_json::from_slice::<Stamped>(text)?.ledger_sequence),
        };
        Self::payload(message).map(find).transpose().with_context(|| not_ours(message))
    }
}

fn not_ours(message: &BorrowedMessage) -> String {
    format!("cannot read offset {} of {}, partition {}", message.offset(), message.topic(), message.partition())
}
