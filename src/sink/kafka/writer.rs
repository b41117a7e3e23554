//! Records as they go on the topics: their names, headers and framing.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::Target;
use crate::failpoint::failpoint;
use crate::format::{Encoding, avro};
use crate::kafka::commits::{CommitRow, Commits};
use crate::kafka::producer::Producer;
use crate::kafka::queue::{Handle, Outgoing};
use crate::kafka::record::FINGERPRINT_HEADER;
use crate::kafka::{LEDGER_HEADER, REASON_HEADER, Reason, Topic, partition_of};
use crate::ledger::Position;
use crate::schema::Declared;
use crate::state::{Checkpoint, Format};
use crate::tables::TableId;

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
            let fingerprint =
                schema.map(|schema| avro::fingerprint(&avro::schema_text(schema, Default::default()))).transpose()?;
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
        let (value, reason) = (
            self.encoding.encode_one::<Commits>(&row, Default::default()),
            undone.then_some((Reason::Undone, ledger.sequence)),
        );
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
