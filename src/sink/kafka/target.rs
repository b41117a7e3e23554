//! A pipeline's place in a cluster.

use std::collections::BTreeMap;

use anyhow::{Result, bail};

use super::spans::SpanTopic;
use crate::engine::Shard;
use crate::error::fault;
use crate::format::{Encoding, avro};
use crate::kafka::{Checkpoints, Client, KafkaConfig, Registry, Topic, TopicOptions};
use crate::shutdown::Shutdown;
use crate::state::{Checkpoint, Format, Spans, Timeline};
use crate::tables::Catalog;

pub const DEFAULT_PIPELINE: &str = "default";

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

    /// The topics that a pipeline writes to.
    pub fn topics_of(checkpoint: &Checkpoint) -> Result<Vec<Topic>> {
        let mut topics = Topic::all(&checkpoint.table_ids()?);
        topics.extend(checkpoint.has_spans().then_some(Topic::Watchlist));
        Ok(topics)
    }

    /// What can be read of the checkpoint topic without waiting for anyone, or disturbing them.
    pub fn read_checkpoints(&self, client: &Client) -> Result<Checkpoints> {
        let mut checkpoints = Checkpoints::new(self.topic(Topic::Checkpoint));
        checkpoints.refresh(client).map(|()| checkpoints)
    }

    /// All that was committed to it before this call.
    pub fn settled_checkpoints(&self, client: &Client) -> Result<Checkpoints> {
        let mut checkpoints = Checkpoints::new(self.topic(Topic::Checkpoint));
        checkpoints.settle(client).map(|()| checkpoints)
    }

    /// The names and checkpoints of the pipeline and of its shards, of which there must be one. Where the default
    /// pipeline is meant and there is none, those of all the others.
    pub fn with_shards(&self, checkpoints: &Checkpoints) -> Result<Vec<(String, Checkpoint)>> {
        let Self { prefix, pipeline, .. } = self;
        let names = checkpoints.records().map(|(name, ..)| name);
        let (ours, others): (Vec<_>, Vec<_>) =
            names.partition(|&name| name == pipeline || Shard::family(name) == pipeline);
        let read = |name: &str| Ok(checkpoints.get(name)?.map(|checkpoint| (name.to_owned(), checkpoint)));
        let found = match ours.is_empty() && pipeline == DEFAULT_PIPELINE {
            true => checkpoints.readable(),
            false => ours.into_iter().map(read).filter_map(Result::transpose).collect::<Result<_>>()?,
        };
        if found.is_empty() {
            let others = if others.is_empty() { "none".to_owned() } else { others.join(", ") };
            bail!("{prefix} has no pipeline {pipeline} (it has {others}): check --topic-prefix and --pipeline");
        }
        Ok(found)
    }

    /// The pipelines that `verify` compares: [`with_shards`](Self::with_shards), and with the default pipeline also those
    /// that add other ledgers or tables to its history.
    fn compared(&self, checkpoints: &Checkpoints) -> Result<Vec<String>> {
        let mut compared = self.with_shards(checkpoints)?;
        for (name, other) in checkpoints.readable().into_iter().filter(|_| self.pipeline == DEFAULT_PIPELINE) {
            if compared.iter().all(|(known, theirs)| *known != name && !other.repeats(theirs)) {
                compared.push((name, other));
            }
        }
        Ok(compared.into_iter().map(|(name, _)| name).collect())
    }

    /// The pipelines that `verify` compares, each with its watchlist's spans.
    pub fn timelines(&self, client: &Client) -> Result<Vec<(String, Timeline)>> {
        let mut checkpoints = self.settled_checkpoints(client)?;
        let mut timelines = Vec::new();
        for name in self.compared(&checkpoints)? {
            let (checkpoint, spans) = match checkpoints.get(&name)? {
                Some(watched) if watched.has_spans() => {
                    SpanTopic::new(self, &name).read_with(&mut checkpoints, client)?
                }
                unwatched => (unwatched, Spans::default()),
            };
            timelines.extend(checkpoint.map(|checkpoint| (name, Timeline { checkpoint, spans })));
        }
        Ok(timelines)
    }

    /// The topic that a flag means by `topic`. A declared contract's table has its columns from a pipeline that wrote it.
    pub fn resolve(&self, client: &Client, topic: Topic) -> Result<Topic> {
        match topic {
            Topic::Table(table) if table.is_declared() => {
                let pipelines = self.read_checkpoints(client)?.readable();
                Catalog::joined(pipelines.iter().map(|(_, pipeline)| &pipeline.catalog))
                    .resolve(table)
                    .map(Topic::Table)
            }
            known => Ok(known),
        }
    }

    /// How the pipeline's values are encoded. With a registry, that takes each schema's id.
    pub(super) fn register_schemas(&self, planned: &Checkpoint, shutdown: &Shutdown) -> Result<Encoding> {
        let mut ids = BTreeMap::new();
        if planned.format == Format::AvroConfluent {
            let Some(registry) = &self.registry else {
                fault!(Usage, "the pipeline uses a registry"; "give --schema-registry")
            };
            for topic in Self::topics_of(planned)? {
                let Some(schema) = topic.schema() else { continue };
                let text = avro::schema_text(schema, planned.revision());
                ids.insert(schema.name, shutdown.block_on(registry.schema_id(&self.topic(topic), &text))?);
            }
        }
        Ok(if planned.format == Format::Json { Encoding::Json } else { Encoding::Avro(ids) })
    }
}
