//! Taking a pipeline over, at the start and after any error.
//!
//! 1. Read the checkpoint without touching transactions, and refuse whatever does not fit. A run with wrong settings
//!    or a source on another chain thus never fences a healthy one, and an instance that was fenced finds its rival's
//!    claim and leaves.
//! 2. Register the schemas, make the missing topics, and size the batches to fit them.
//! 3. `init_transactions`. No earlier producer can commit after this, and what one left open is settled.
//! 4. Read the checkpoint again, to the end of its topic. Only this reading counts, so check it again.
//! 5. Commit it back with this process's id: the claim.
//! 6. If it claims compacted tables anew, look again for another writer. Of two that start together, one sees the other.
//!
//! A fenced producer and a timed-out one fail alike, so only the checkpoint tells them apart. If step 1 misses a
//! rival's claim, step 3 fences the rival once and step 4 finds the claim: we leave, and the rival, whose own claim is
//! still the last, recovers.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;

use super::intact::Patrol;
use super::writer::Writer;
use super::{KafkaSink, Session, Topic};
use crate::error::fault;
use crate::failpoint::failpoint;
use crate::format::{Encoding, avro};
use crate::kafka::producer::Producer;
use crate::sink::Resume;
use crate::state::{Changes, Checkpoint, Format, Start};
use crate::tables::TableId;

/// The time that a rival which has just fenced us gets to commit its claim, before we fence it back.
const RIVAL_GRACE: Duration = Duration::from_secs(1);

impl KafkaSink {
    pub(super) fn claim(&mut self, start: &Start) -> Result<Session> {
        if self.has_claimed {
            self.client.shutdown.sleep(RIVAL_GRACE)?;
        }
        let (preview, missing) = self.preview(start)?;
        if !self.has_claimed {
            (start.vet)(&preview, &|| self.store.bundles(preview.ledger))?;
        }
        let encoding = self.encoding(&preview)?;
        self.client.create_topics(&self.target.prefix, &missing, &self.target.topics, false)?;
        let batched = Topic::all(&preview.table_ids()?).into_iter().filter(|&topic| topic != Topic::Checkpoint);
        let names = Vec::from_iter(batched.map(|topic| self.target.topic(topic)));
        crate::kafka::size_batches(&mut self.target.config, &self.client, &names)?;

        let producer = Producer::start(&self.target.config, &self.target.transactional_id(), &self.client.shutdown)?;
        self.checkpoints.settle(&self.client)?;
        let (mut checkpoint, missing) = self.fitting_checkpoint(start)?;
        if !missing.is_empty() || !checkpoint.tables.keys().eq(preview.tables.keys()) {
            fault!(Down(Kafka), "the pipeline's topics changed while it was starting");
        }
        if checkpoint.ledger.is_some() && self.store.checkpoint()?.is_none_or(|local| local.ledger != checkpoint.ledger)
        {
            tracing::info!("repairing the state in {} from Kafka's checkpoint", self.store.folder().display());
        }
        checkpoint.instance.clone_from(&self.instance);
        let held = self.stored_checkpoint()?.map(|stored| stored.tables).unwrap_or_default();
        let mut gained = checkpoint.table_ids()?;
        gained.retain(|table| table.schema().kind.is_compacted() && !held.contains_key(table.name()));

        let mut uncommitted = Changes::default();
        self.store.remove_bundles(checkpoint.next_ledger()..=u32::MAX, &mut uncommitted)?;
        let writer = Writer::new(producer, &self.target, &checkpoint, encoding.clone())?;
        let resume = Resume { wants_archive: true, ..Resume::new(checkpoint, encoding)? };
        let mut session = Session { writer, resume, bundles: None, final_through: 0, patrol: Patrol::new() };
        failpoint("before-claim")?;
        session.commit(&self.store, uncommitted)?;
        self.has_claimed = true;
        if !gained.is_empty() {
            self.confirm_sole_writer(&mut session, &gained)?;
        }
        Ok(session)
    }

    /// Step 6. The one that gives way takes its claim on the `gained` tables back, so that the other can start again.
    fn confirm_sole_writer(&mut self, session: &mut Session, gained: &[TableId]) -> Result<()> {
        self.checkpoints.settle(&self.client)?;
        self.check_sole_writer(&session.resume.checkpoint).or_else(|refusal| {
            session.resume.checkpoint.tables.retain(|name, _| gained.iter().all(|table| table.name() != name));
            session.commit(&self.store, Changes::default()).and(Err(refusal))
        })
    }

    /// Step 1: the checkpoint that a start would go on from, and the topics that it would make. It changes nothing.
    pub fn preview(&mut self, start: &Start) -> Result<(Checkpoint, Vec<Topic>)> {
        let (commits, topic) = (self.target.topic(Topic::Commits), self.target.topic(Topic::Checkpoint));
        self.checkpoints.refresh(&self.client)?;
        // A claim is committed before any ledger, so `commits` is never written to under an empty checkpoint topic.
        let is_orphaned = self.checkpoints.is_empty()
            && self.client.partitions(&commits)?.map_or(Ok(false), |count| self.has_records(&commits, count, 1))?;
        // What seems to be lost may only be hidden behind an open transaction.
        if (is_orphaned || self.sled_disagrees(self.stored_checkpoint()?.as_ref())?.is_some())
            && self.client.partitions(&topic)?.is_some()
        {
            self.checkpoints.settle(&self.client)?;
        }
        let (checkpoint, missing) = self.fitting_checkpoint(start)?;
        if is_orphaned && self.checkpoints.is_empty() {
            fault!(
                Mismatch,
                "{commits} has records, but {topic} was deleted or has expired, so rows could be written twice: delete \
                 the other topics too, or {}",
                checkpoint.format.start_anew()
            );
        }
        Ok((checkpoint, missing))
    }

    /// The pipeline's record as it was last read, unless it is a rival's claim.
    pub(super) fn stored_checkpoint(&self) -> Result<Option<Checkpoint>> {
        let stored = self.checkpoints.get(&self.target.pipeline)?;
        // Our own claim may be hidden behind an open transaction, so an older record by another instance proves nothing.
        let ours = self.store.checkpoint()?.filter(|_| self.has_claimed);
        if let (Some(stored), Some(ours)) = (&stored, ours)
            && stored.instance != self.instance
            && stored.counter > ours.counter
        {
            fault!(
                Fenced,
                "a newer instance has taken over pipeline {}; this one is fenced, and stops",
                self.target.transactional_id()
            );
        }
        Ok(stored)
    }

    /// Why sled shows that Kafka has lost something, if it does.
    fn sled_disagrees(&self, stored: Option<&Checkpoint>) -> Result<Option<String>> {
        let Some(local) = self.store.checkpoint()?.filter(|local| local.ledger.is_some()) else { return Ok(None) };
        let lack = match stored {
            None => "has no record of it",
            Some(stored) if stored.id != local.id => "has the record of another pipeline with that name",
            Some(stored) if stored.counter < local.counter => "has only an older record",
            Some(_) => return Ok(None),
        };
        let (folder, topic) = (self.store.folder().display(), self.target.topic(Topic::Checkpoint));
        Ok(Some(format!(
            "the state in {folder} has pipeline {} at ledger {}, but {topic} {lack}: the topics were deleted or \
             replaced, or --brokers names another cluster. To go on from what Kafka has, delete {folder}",
            self.target.pipeline,
            local.next_ledger() - 1,
        )))
    }

    fn fitting_checkpoint(&self, start: &Start) -> Result<(Checkpoint, Vec<Topic>)> {
        let stored = self.stored_checkpoint()?;
        if let Some(why) = self.sled_disagrees(stored.as_ref())? {
            fault!(Mismatch, "{why}");
        }
        let mut checkpoint = Checkpoint::settle(stored, &self.terms, start)?;
        self.check_sole_writer(&checkpoint)?;
        let mut missing = Vec::new();
        for topic in Topic::all(&checkpoint.table_ids()?) {
            if !self.check_topic(topic, &mut checkpoint)? {
                missing.push(topic);
            }
        }
        Ok((checkpoint, missing))
    }

    /// With two writers, a compacted topic could keep an entry's older state.
    fn check_sole_writer(&self, ours: &Checkpoint) -> Result<()> {
        for (other, theirs) in self.checkpoints.all()?.into_iter().filter(|(name, _)| *name != self.target.pipeline) {
            let mut shared = ours.table_ids()?;
            shared.retain(|table| table.schema().kind.is_compacted() && theirs.tables.contains_key(table.name()));
            if !shared.is_empty() {
                fault!(
                    Mismatch,
                    "pipeline {other} already writes {} under {}, and a compacted topic has one writer: leave them out \
                     with --tables, use another --topic-prefix, or release them by running {other} with --drop-tables",
                    TableId::list(&shared),
                    self.target.prefix
                );
            }
        }
        Ok(())
    }

    fn encoding(&self, checkpoint: &Checkpoint) -> Result<Encoding> {
        let mut ids = BTreeMap::new();
        if checkpoint.format == Format::AvroConfluent {
            let Some(registry) = &self.target.registry else {
                fault!(Usage, "the pipeline uses a registry: give --schema-registry")
            };
            for topic in Topic::all(&checkpoint.table_ids()?) {
                let Some(schema) = topic.schema() else { continue };
                let (name, text) = (self.target.topic(topic), avro::schema_text(schema, Default::default()));
                ids.insert(schema.name, self.client.shutdown.block_on(registry.schema_id(&name, &text))?);
            }
        }
        Ok(if checkpoint.format == Format::Json { Encoding::Json } else { Encoding::Avro(ids) })
    }
}
