//! Kafka, exactly once.
//!
//! A transaction holds whole ledgers, their `commits` records, and the pipeline's checkpoint. So the checkpoint that a
//! `read_committed` reader finds is exactly as far as the rows, and writing on from it repeats and skips nothing.
//! sled gets a copy after each commit. It never decides where to go on: it tells when topics were replaced, and it
//! holds the undo journal.
//!
//! [`claim`] has the steps of a start, which are also those of a recovery from any error.

mod claim;
mod intact;
mod writer;

use anyhow::{Context, Result, bail};

use super::{Encoded, Resume, Retract, Sink};
use crate::failpoint::failpoint;
use crate::format::RecordKind;
use crate::kafka::{Checkpoints, Client, KafkaConfig, Reason, Registry, Topic, TopicOptions};
use crate::observe::metrics::METRICS;
use crate::shutdown::Shutdown;
use crate::state::journal::{self, Bundle};
use crate::state::{Changes, Checkpoint, Start, State, Terms, random_id};
use intact::Patrol;
use writer::Writer;

/// A pipeline's place in a cluster.
#[derive(Clone)]
pub struct Target {
    pub config: KafkaConfig,
    pub registry: Option<Registry>,
    pub prefix: String,
    pub pipeline: String,
    pub topics: TopicOptions,
}

impl Target {
    /// A pipeline's name has no dot, so no two targets share one.
    pub fn transactional_id(&self) -> String {
        format!("{}.{}", self.prefix, self.pipeline)
    }

    pub fn topic(&self, topic: Topic) -> String {
        topic.name(&self.prefix)
    }

    /// What can be read of the checkpoint topic without waiting for anyone, or disturbing them.
    pub fn read_checkpoints(&self, client: &Client) -> Result<Checkpoints> {
        let mut checkpoints = Checkpoints::new(self.topic(Topic::Checkpoint));
        checkpoints.refresh(client).map(|()| checkpoints)
    }

    /// The names and checkpoints of the pipeline and of its shards, of which there must be one.
    pub fn with_shards(&self, client: &Client) -> Result<Vec<(String, Checkpoint)>> {
        let (Self { prefix, pipeline, .. }, checkpoints) = (self, self.read_checkpoints(client)?);
        let shard_prefix = format!("{pipeline}-shard-");
        let all = checkpoints.all()?.into_iter().map(|(name, checkpoint)| (name.to_owned(), checkpoint));
        let (ours, others): (Vec<_>, Vec<_>) =
            all.partition(|(name, _)| name == pipeline || name.starts_with(&shard_prefix));
        if ours.is_empty() {
            let others: Vec<_> = others.into_iter().map(|(name, _)| name).collect();
            let others = if others.is_empty() { "none".to_owned() } else { others.join(", ") };
            bail!("{prefix} has no pipeline {pipeline} (it has {others}): check --topic-prefix and --pipeline");
        }
        Ok(ours)
    }
}

pub struct KafkaSink {
    target: Target,
    terms: Terms,
    store: State,
    client: Client,
    checkpoints: Checkpoints,
    /// This process's id in its claims.
    instance: String,
    /// Whether a claim of this process is known to be committed. Any other after it is a rival's.
    has_claimed: bool,
    session: Option<Session>,
}

/// What lives from one recovery to the next error.
struct Session {
    writer: Writer,
    /// Its checkpoint is as the open transaction will commit it.
    resume: Resume,
    bundles: Option<Changes>,
    final_through: u32,
    patrol: Patrol,
}

impl Session {
    fn count(&mut self, table: &str, records: usize) {
        if let Some(mark) = self.resume.checkpoint.tables.get_mut(table) {
            mark.records += records as u64;
        }
    }

    /// Commits the open transaction with the checkpoint, and then `changes` with sled's copy.
    fn commit(&mut self, store: &State, changes: Changes) -> Result<()> {
        let checkpoint = &mut self.resume.checkpoint;
        checkpoint.counter += 1;
        self.writer.commit(checkpoint)?;
        store.commit(changes, checkpoint)
    }
}

impl KafkaSink {
    pub fn new(target: Target, terms: Terms, store: State, shutdown: &Shutdown) -> Result<Self> {
        let client = Client::new(&target.config, shutdown)?;
        let (checkpoints, instance) = (Checkpoints::new(target.topic(Topic::Checkpoint)), random_id());
        Ok(Self { target, terms, store, client, checkpoints, instance, has_claimed: false, session: None })
    }

    /// Runs `work` in the session, which ends if it fails.
    fn in_session<T>(&mut self, work: impl FnOnce(&mut Session, &State) -> Result<T>) -> Result<T> {
        let outcome = work(self.session.as_mut().context("the Kafka sink was not recovered")?, &self.store);
        if outcome.is_err() {
            METRICS.sink_up.set(0);
            self.session = None;
        }
        outcome
    }
}

impl Sink for KafkaSink {
    fn recover(&mut self, start: &Start) -> Result<Resume> {
        self.session = None;
        let session = self.claim(start)?;
        Ok(self.session.insert(session).resume.clone())
    }

    fn write(&mut self, ledger: &Encoded) -> Result<()> {
        self.in_session(|session, _| {
            let (sequence, mut counts) = (ledger.position.sequence, Vec::new());
            session.writer.lend(ledger.records.all_values())?;
            for table in ledger.records.tables() {
                for record in table.iter() {
                    let reason = match record.kind {
                        RecordKind::Row => None,
                        RecordKind::Removal | RecordKind::Unwatched => Some((Reason::Removed, sequence)),
                        RecordKind::Eviction => Some((Reason::Evicted, sequence)),
                    };
                    session.writer.send(table.table, record.key, record.value, reason)?;
                }
                session.count(table.table.name(), table.iter().len());
                counts.push((table.table.name(), table.rows()));
            }
            session.writer.hold("mid-transaction")?;
            session.writer.send_commit(&ledger.position, &counts, false)?;
            if let Some(archive) = &ledger.archive {
                journal::insert(session.bundles.get_or_insert_default(), ledger.position, ledger.parent, archive);
            }
            session.final_through = ledger.final_through;
            session.resume.checkpoint.advance(ledger.position);
            Ok(())
        })
    }

    fn commit(&mut self) -> Result<()> {
        self.in_session(|session, store| {
            // Bundles go first: a committed ledger without one could not be undone, while a bundle without its
            // ledger does not chain back from the checkpoint and is ignored.
            session.bundles.take().map_or(Ok(()), |bundles| store.apply(bundles))?;
            let mut pruned = Changes::default();
            store.remove_bundles(0..=session.final_through, &mut pruned)?;
            session.commit(store, pruned)
        })
    }

    /// An instance with nothing to write would otherwise learn neither of a rival nor of a lost broker.
    fn idle(&mut self) -> Result<()> {
        let outcome = self.checkpoints.refresh(&self.client);
        METRICS.sink_up.set(outcome.is_ok().into());
        outcome.and_then(|()| self.stored_checkpoint().map(drop))
    }

    fn patrol(&mut self) -> Result<()> {
        self.check_next_topic()
    }

    fn journal(&self) -> Result<Vec<Bundle>> {
        self.store.bundles(self.session.as_ref().and_then(|session| session.resume.checkpoint.ledger))
    }

    fn undo(&mut self, bundles: &[Bundle], retract: Retract) -> Result<Resume> {
        self.in_session(|session, store| {
            let survivor = bundles.last().context("there is nothing to undo")?.parent;
            for bundle in bundles {
                let (retraction, mut counts) = (retract(bundle, &session.resume, survivor)?, Vec::new());
                for (table, records) in retraction.records() {
                    for (key, value) in &records {
                        session.writer.send(table, key, *value, Some((Reason::Undone, bundle.ledger.sequence)))?;
                    }
                    session.count(table.name(), records.len());
                    counts.push((table.name(), records.len() as u32));
                }
                session.writer.send_commit(&bundle.ledger, &counts, true)?;
            }
            session.resume.checkpoint.rewind(survivor);
            let mut undone = Changes::default();
            store.remove_bundles(session.resume.checkpoint.next_ledger()..=u32::MAX, &mut undone)?;
            failpoint("before-undo")?;
            session.commit(store, undone)?;
            Ok(session.resume.clone())
        })
    }
}
