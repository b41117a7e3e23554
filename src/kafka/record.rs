//! Reading back what the sink wrote, in any of its formats.

use anyhow::{Context, Result};
use rdkafka::Message;
use rdkafka::message::BorrowedMessage;

use super::{Topic, headers};
use crate::format::avro::{self, Datum};
use crate::schema::{Column, Form, Revision};
use crate::state::Format;

/// On bare Avro: the fingerprint of the schema that it was written with.
pub const FINGERPRINT_HEADER: &str = "ledgertap.fingerprint";
/// On tombstones, retractions and the rows of a snapshot or a replay: a [`Reason`].
pub const REASON_HEADER: &str = "ledgertap.reason";
/// With a reason: the ledger that removed or evicted the entry, or that is undone, in decimal.
pub const LEDGER_HEADER: &str = "ledgertap.ledger";
/// In the `watchlist` topic: what the pipeline itself keeps about a span.
pub const SPAN_HEADER: &str = "ledgertap.span";

/// Why a record is not an ordinary row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    Removed,
    Evicted,
    Undone,
    /// The row is an entry as a history archive has it, and no change.
    Snapshot,
    /// The entry lives on, but the watchlist no longer keeps it.
    Unwatched,
    /// The row is of an earlier ledger, for a subject that has joined the watchlist since.
    Replay,
}

impl Reason {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Removed => "removed",
            Self::Evicted => "evicted",
            Self::Undone => "undone",
            Self::Snapshot => "snapshot",
            Self::Unwatched => "unwatched",
            Self::Replay => "replay",
        }
    }
}

/// The value of one of a record's headers.
pub fn header<'m>(message: &'m BorrowedMessage, name: &str) -> Option<&'m str> {
    str::from_utf8(headers(message).find(|&(key, _)| key == name.as_bytes())?.1?).ok()
}

/// A record's value without its framing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Payload<'m> {
    Avro(&'m [u8]),
    Json(&'m [u8]),
}

impl<'m> Payload<'m> {
    pub fn bytes(self) -> &'m [u8] {
        let (Self::Avro(bytes) | Self::Json(bytes)) = self;
        bytes
    }
}

/// Reads the records of one topic.
pub struct Decoder {
    columns: Vec<Column>,
    format: Option<Format>,
}

impl Decoder {
    /// Without a `format`, each record shows its own: bare Avro by its header, framed Avro by its zero byte.
    pub fn new(topic: Topic, format: Option<Format>) -> Self {
        Self {
            columns: topic.schema().map(|schema| schema.columns(Form::Stream, Revision::LATEST)).unwrap_or_default(),
            format,
        }
    }

    /// `None` for a tombstone.
    pub fn payload<'m>(&self, message: &'m BorrowedMessage) -> Option<Payload<'m>> {
        let value = message.payload()?;
        let is_bare =
            self.format.map_or_else(|| header(message, FINGERPRINT_HEADER).is_some(), |format| format == Format::Avro);
        Some(match avro::unframe(value) {
            _ if is_bare => Payload::Avro(value),
            Some((_, datum)) => Payload::Avro(datum),
            None => Payload::Json(value),
        })
    }

    /// The row as one line of JSON; `None` for a tombstone.
    pub fn json(&self, message: &BorrowedMessage) -> Result<Option<Vec<u8>>> {
        let convert = |payload| match payload {
            Payload::Avro(datum) => Datum(datum).into_json(&self.columns),
            Payload::Json(text) => Ok(serde_json::from_slice::<serde::de::IgnoredAny>(text).map(|_| text.to_vec())?),
        };
        self.payload(message).map(convert).transpose().with_context(|| not_ours(message))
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
        self.payload(message).map(find).transpose().with_context(|| not_ours(message))
    }
}

fn not_ours(message: &BorrowedMessage) -> String {
    format!("cannot read offset {} of {}, partition {}", message.offset(), message.topic(), message.partition())
}
