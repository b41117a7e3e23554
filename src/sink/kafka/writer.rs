//! Records as they go on the topics: their names, headers and framing.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::commits::{CommitRow, Commits};
use super::producer::Producer;
use super::queue::{Handle, Outgoing};
use super::{Target, Topic, partition_of};
use crate::failpoint::failpoint;
use crate::format::{Encoding, avro};
use crate::ledger::Position;
use crate::schema::Declared;
use crate::store::{Checkpoint, Format};
use crate::tables::TableId;

/// On bare Avro: the fingerprint of the schema that it was written with.
pub const FINGERPRINT_HEADER: &str = "ledgertap.fingerprint";
/// On tombstones and retractions: a [`Reason`].
pub const REASON_HEADER: &str = "ledgertap.reason";
/// With a reason: the ledger that removed or evicted the entry, or that is undone, in decimal.
pub const LEDGER_HEADER: &str = "ledgertap.ledger";

/// Why a record is not an ordinary row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    Removed,
    Evicted,
    Undone,
}

impl Reason {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Removed => "removed",
            Self::Evicted => "evicted",
            Self::Undone => "undone",
        }
    }
}

struct Lane {
    topic: Handle,
    /// As the checkpoint has them. Left to librdkafka, keys would move as soon as it saw more.
    partitions: u32,
    fingerprint: Option<String>,
}

impl Lane {
    fn send(
        &self,
        producer: &mut Producer,
        key: &[u8],
        value: Option<&[u8]>,
        reason: Option<(Reason, u32)>,
    ) -> Result<()> {
        let (mut headers, mut count, mut digits) = ([("", ""); 3], 0, itoa::Buffer::new());
        let mut add = |header| {
            headers[count] = header;
            count += 1;
        };
        if let (Some(fingerprint), Some(_)) = (&self.fingerprint, value) {
            add((FINGERPRINT_HEADER, fingerprint.as_str()));
        }
        if let Some((reason, ledger)) = reason {
            add((REASON_HEADER, reason.as_str()));
            add((LEDGER_HEADER, digits.format(ledger)));
        }
        let partition = partition_of(key, self.partitions);
        producer.send(Outgoing { topic: self.topic, partition, key, value, headers: &headers[..count] })
    }
}

pub(super) struct Writer {
    producer: Producer,
    pipeline: String,
    encoding: Encoding,
    tables: BTreeMap<TableId, Lane>,
    commits: Lane,
    checkpoint: Lane,
}

impl Writer {
    pub fn new(mut producer: Producer, target: &Target, claimed: &Checkpoint, encoding: Encoding) -> Result<Self> {
        let mut lane = |topic: Topic| {
            let schema = topic.schema().filter(|_| claimed.format == Format::Avro);
            let fingerprint = schema.map(|schema| avro::fingerprint(&avro::schema_text(schema))).transpose()?;
            let partitions = claimed.tables.get(topic.suffix()).map_or(1, |mark| mark.partitions);
            anyhow::Ok(Lane { topic: producer.open(target.topic(topic))?, partitions, fingerprint })
        };
        let tables = claimed.table_ids()?.into_iter().map(|table| Ok((table, lane(Topic::Table(table))?)));
        let tables = tables.collect::<Result<_>>()?;
        let (commits, checkpoint) = (lane(Topic::Commits)?, lane(Topic::Checkpoint)?);
        Ok(Self { producer, pipeline: target.pipeline.clone(), encoding, tables, commits, checkpoint })
    }

    /// Offers the buffer that the next values lie in.
    pub fn lend(&mut self, values: &Arc<Vec<u8>>) -> Result<()> {
        self.producer.lend(values)
    }

    pub fn send(
        &mut self,
        table: TableId,
        key: &[u8],
        value: Option<&[u8]>,
        reason: Option<(Reason, u32)>,
    ) -> Result<()> {
        let lane = self.tables.get(&table).with_context(|| format!("the pipeline has not claimed {table}"))?;
        lane.send(&mut self.producer, key, value, reason)
    }

    pub fn send_commit(&mut self, ledger: &Position, counts: &[(&str, u32)], undone: bool) -> Result<()> {
        let (row, mut key) = (CommitRow::new(&self.pipeline, ledger, counts, undone), Vec::new());
        Commits::write_key(&row, &mut key);
        let (value, reason) =
            (self.encoding.encode_one::<Commits>(&row), undone.then_some((Reason::Undone, ledger.sequence)));
        self.commits.send(&mut self.producer, &key, Some(&value), reason)
    }

    pub fn commit(&mut self, checkpoint: &Checkpoint) -> Result<()> {
        self.checkpoint.send(&mut self.producer, self.pipeline.as_bytes(), Some(&checkpoint.to_bytes()), None)?;
        self.hold("before-commit")?;
        self.producer.commit()?;
        failpoint("after-commit")
    }

    /// A failpoint at which the broker already has what was sent.
    pub fn hold(&mut self, point: &str) -> Result<()> {
        if crate::failpoint::is_set(point) {
            self.producer.flush()?;
        }
        failpoint(point)
    }
}
