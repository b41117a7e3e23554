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
        topics.extend(checkpoint.watchlist.as_ref().map(|_| Topic::Watchlist));
        Ok(topics)
    }

    /// What can be read of the checkpoint topic without waiting for anyone, or disturbing them.
    pub fn read_checkpoints(&self, client: &Client) -> Result<Checkpoints> {
        let mut checkpoints = Checkpoints::new(self.topic(Topic::Checkpoint));
        checkpoints.refresh(client).map(|()| checkpoints)
    }

    /// The names and checkpoints of the pipeline and of its shards, of which there must be one.
    pub fn with_shards(&self, client: &Client) -> Result<Vec<(String, Checkpoint)>> {
        let checkpoints = self.read_checkpoints(client)?;
        let read = |name: String| Ok(checkpoints.get(&name)?.map(|checkpoint| (name, checkpoint)));
        self.family(&checkpoints)?.into_iter().map(read).filter_map(Result::transpose).collect()
    }

    /// [`with_shards`](Self::with_shards), each with its watchlist's spans.
    pub fn timelines(&self, client: &Client) -> Result<Vec<(String, Timeline)>> {
        let mut checkpoints = self.read_checkpoints(client)?;
        let mut timelines = Vec::new();
        for name in self.family(&checkpoints)? {
            let (checkpoint, spans) = match checkpoints.get(&name)? {
                Some(watched) if watched.watchlist.is_some() => {
                    SpanTopic::new(self, &name).read_with(&mut checkpoints, client)?
                }
                unwatched => (unwatched, Spans::default()),
            };
            timelines.extend(checkpoint.map(|checkpoint| (name, Timeline { checkpoint, spans })));
        }
        Ok(timelines)
    }

    fn family(&self, checkpoints: &Checkpoints) -> Result<Vec<String>> {
        let Self { prefix, pipeline, .. } = self;
        let names = checkpoints.records().map(|(name, ..)| name.to_owned());
        let (ours, others): (Vec<_>, Vec<_>) =
            names.partition(|name| name == pipeline || Shard::family(name) == pipeline);
        if ours.is_empty() {
            let others = if others.is_empty() { "none".to_owned() } else { others.join(", ") };
            bail!("{prefix} has no pipeline {pipeline} (it has {others}): check --topic-prefix and --pipeline");
        }
        Ok(ours)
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
