//! Reading the `checkpoint` topic.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;

use anyhow::Result;
use bytes::Bytes;
use rdkafka::Message;

use super::client::Client;
use super::index::{Entry, INDEX_HEADER, Index};
use super::record::header;
use crate::error::{Cause, fault};
use crate::state::{Checkpoint, Coverage, declarations};

/// The offsets from one [`Index`] until the next is due.
const INDEX_EVERY: i64 = 1000;
/// How far from the topic's end a first reading looks for an index, try by try.
const LOOK_BACK: [i64; 2] = [4 * INDEX_EVERY, 64 * INDEX_EVERY];
/// Reading this many offsets costs about as much as a seek past them.
const NEAR: i64 = 1000;

/// The last record of each pipeline under a prefix, and the [`declarations`] that those name.
#[derive(Clone, Debug)]
pub struct Checkpoints {
    topic: String,
    /// Each with its offset.
    latest: BTreeMap<String, (i64, Bytes)>,
    /// The keys that a tombstone was read for, which an older index must not bring back.
    deleted: BTreeSet<String>,
    next_offset: i64,
    /// The newest that was read.
    index: Option<Index>,
}

impl Checkpoints {
    pub fn new(topic: String) -> Self {
        Self { topic, latest: BTreeMap::new(), deleted: BTreeSet::new(), next_offset: 0, index: None }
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
        if self.next_offset == 0
            && let Some(found) = self.read_by_index(client, first, end)?
        {
            tracing::debug!("read {} by its index", self.topic);
            *self = found;
            return Ok(());
        }
        self.read_on(client, self.next_offset.max(first), end)
    }

    fn read_on(&mut self, client: &Client, from: i64, end: i64) -> Result<()> {
        if from >= end {
            return Ok(());
        }
        client.read(&self.topic, &[from], false, |message| {
            if let Some(message) = message {
                let pipeline = String::from_utf8_lossy(message.key().unwrap_or_default()).into_owned();
                if let Some(record) = message.payload() {
                    self.latest.insert(pipeline, (message.offset(), Bytes::copy_from_slice(record)));
                } else {
                    self.latest.remove(&pipeline);
                    self.deleted.insert(pipeline);
                }
                if let Some(index) = header(message, INDEX_HEADER) {
                    self.index = serde_json::from_str(index).ok().filter(|index: &Index| index.end <= message.offset());
                }
            }
            Ok(ControlFlow::Continue(()))
        })?;
        self.next_offset = end;
        Ok(())
    }

    /// What a reading from `first` to `end` would find, if an index near the end can tell.
    fn read_by_index(&self, client: &Client, first: i64, end: i64) -> Result<Option<Self>> {
        for from in LOOK_BACK.into_iter().filter(|&back| back * 2 < end - first).map(|back| end - back) {
            let mut found = Self::new(self.topic.clone());
            found.read_on(client, from, end)?;
            if let Some(index) = found.index.clone().filter(|index| index.end >= from) {
                return Ok(found.complete(client, index, first)?.then_some(found));
            }
        }
        Ok(None)
    }

    /// Adds the records that `index` has of the pipelines not read so far. Returns whether the topic bears it out.
    fn complete(&mut self, client: &Client, index: Index, first: i64) -> Result<bool> {
        // The newest is checked in any case, to show that the topic's offsets are those that the index means.
        let Some(newest) = index.last.values().map(|entry| entry.0).max() else { return Ok(false) };
        let mut wanted = Vec::from_iter(index.last);
        let is_read = |pipeline: &String| self.latest.contains_key(pipeline) || self.deleted.contains(pipeline);
        wanted.retain(|(pipeline, entry)| entry.0 == newest || !is_read(pipeline));
        wanted.sort_by_key(|(_, entry)| Reverse(entry.0));
        while let Some(from) = wanted.last().map(|(_, entry)| entry.0) {
            if from < first {
                return Ok(false);
            }
            let before = wanted.len();
            client.read(&self.topic, &[from], false, |message| {
                let Some(message) = message else { return Ok(ControlFlow::Continue(())) };
                let offset = message.offset();
                let record = message.payload().unwrap_or_default();
                let is_here = |(_, entry): &mut (_, Entry)| entry.0 == offset && *entry == Entry::of(offset, record);
                if let Some((pipeline, _)) =
                    wanted.pop_if(is_here).filter(|(pipeline, _)| !self.deleted.contains(pipeline))
                {
                    self.latest.entry(pipeline).or_insert_with(|| (offset, Bytes::copy_from_slice(record)));
                }
                let is_near = wanted.last().is_some_and(|(_, next)| (1..NEAR).contains(&(next.0 - offset)));
                Ok(if is_near { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
            })?;
            if wanted.len() == before {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The index of what has been read, if the topic is due for one. It goes on the next checkpoint as [`INDEX_HEADER`].
    pub fn due_index(&self) -> Option<String> {
        if self.next_offset - self.index.as_ref().map_or(0, |index| index.end) < INDEX_EVERY {
            return None;
        }
        let last = self.latest.iter().map(|(key, (offset, record))| (key.clone(), Entry::of(*offset, record)));
        serde_json::to_string(&Index { end: self.next_offset, last: last.collect() }).ok()
    }

    /// Reads everything that was committed before this call, however long another pipeline's transaction stays open.
    pub fn settle(&mut self, client: &Client) -> Result<()> {
        client.await_open_transactions(&self.topic)?;
        self.refresh(client)
    }

    pub fn get(&self, pipeline: &str) -> Result<Option<Checkpoint>> {
        let record = |key: &str| self.latest.get(key).map(|(_, record)| record.clone());
        let read = |own: Bytes| Checkpoint::from_bytes(&own)?.with_declarations(|key| Ok(record(key)));
        record(pipeline).map(read).transpose().or_else(|error| {
            let way = if Cause::of(&error).is_some() { "" } else { "; only ledgertap may write to that topic" };
            fault!(Mismatch, "cannot read the record of pipeline {pipeline} in {}: {error:#}{way}", self.topic)
        })
    }

    /// Each pipeline whose record this release can read.
    pub fn readable(&self) -> Vec<(String, Checkpoint)> {
        self.records().filter_map(|(name, ..)| Some((name.to_owned(), self.get(name).ok()??))).collect()
    }

    /// What those have of each history table.
    pub fn coverage(&self) -> Vec<Coverage> {
        Coverage::of(&Vec::from_iter(self.readable().iter().map(|(name, checkpoint)| (name.as_str(), checkpoint))))
    }

    pub fn is_empty(&self) -> bool {
        self.records().next().is_none()
    }

    /// Each pipeline's name, with the offset and the bytes of its last record.
    pub fn records(&self) -> impl Iterator<Item = (&str, i64, &Bytes)> {
        let pipelines = self.latest.iter().filter(|(key, _)| !declarations::is_key(key));
        pipelines.map(|(name, (offset, record))| (name.as_str(), *offset, record))
    }
}
