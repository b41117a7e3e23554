//! Reading the `checkpoint` topic.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use anyhow::Result;
use bytes::Bytes;
use rdkafka::Message;

use super::client::Client;
use crate::error::{Cause, fault};
use crate::state::Checkpoint;

/// The last record of each pipeline under a prefix.
#[derive(Debug)]
pub struct Checkpoints {
    topic: String,
    /// Each with its offset.
    latest: BTreeMap<String, (i64, Bytes)>,
    next_offset: i64,
}

impl Checkpoints {
    pub fn new(topic: String) -> Self {
        Self { topic, latest: BTreeMap::new(), next_offset: 0 }
    }

    /// Reads up to the oldest open transaction, behind which later commits may hide. A missing topic has none.
    pub fn refresh(&mut self, client: &Client) -> Result<()> {
        let (first, end) = match client.partitions(&self.topic)? {
            None => (0, 0),
            Some(1) => client.offsets(&self.topic, 1)?[0],
            Some(more) => fault!(Mismatch, "{} has {more} partitions, and must have one", self.topic; "make it again"),
        };
        if end < self.next_offset {
            *self = Self::new(self.topic.clone());
        }
        let from = self.next_offset.max(first);
        if from < end {
            client.read(&self.topic, &[from], false, |message| {
                if let Some(message) = message {
                    let pipeline = String::from_utf8_lossy(message.key().unwrap_or_default()).into_owned();
                    match message.payload() {
                        Some(record) => {
                            self.latest.insert(pipeline, (message.offset(), Bytes::copy_from_slice(record)))
                        }
                        None => self.latest.remove(&pipeline),
                    };
                }
                Ok(ControlFlow::Continue(()))
            })?;
            self.next_offset = end;
        }
        Ok(())
    }

    /// Reads everything that was committed before this call, however long another pipeline's transaction stays open.
    pub fn settle(&mut self, client: &Client) -> Result<()> {
        client.await_open_transactions(&self.topic)?;
        self.refresh(client)
    }

    pub fn get(&self, pipeline: &str) -> Result<Option<Checkpoint>> {
        self.latest.get(pipeline).map(|(_, record)| Checkpoint::from_bytes(record)).transpose().or_else(|error| {
            let way = if Cause::of(&error).is_some() { "" } else { "; only ledgertap may write to that topic" };
            fault!(Mismatch, "cannot read the record of pipeline {pipeline} in {}: {error:#}{way}", self.topic)
        })
    }

    pub fn is_empty(&self) -> bool {
        self.latest.is_empty()
    }

    /// Each key, with the offset and the bytes of its last record.
    pub fn records(&self) -> impl Iterator<Item = (&str, i64, &Bytes)> {
        self.latest.iter().map(|(name, (offset, record))| (name.as_str(), *offset, record))
    }
}
