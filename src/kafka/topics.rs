//! The topics' names and settings.

use std::collections::BTreeMap;

use anyhow::Result;

use super::client::{Client, PATIENCE};
use super::native::admin::{self, Resource};
use crate::format::{commits, watchlist};
use crate::schema::Schema;
use crate::tables::TableId;

pub type Settings = BTreeMap<String, String>;

/// A topic's or a broker's setting, if it is known and is a number.
pub fn setting_number(settings: &Settings, name: &str) -> Option<u64> {
    settings.get(name)?.parse().ok()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    Table(TableId),
    Commits,
    Watchlist,
    Checkpoint,
}

impl Topic {
    /// The topics of a pipeline with these tables, and without a watchlist.
    pub fn all(tables: &[TableId]) -> Vec<Self> {
        tables.iter().copied().map(Self::Table).chain([Self::Commits, Self::Checkpoint]).collect()
    }

    pub fn suffix(self) -> &'static str {
        self.schema().map_or("checkpoint", |schema| schema.name)
    }

    /// The declaration of its records. The checkpoint is plain JSON.
    pub fn schema(self) -> Option<&'static Schema> {
        match self {
            Self::Table(table) => Some(table.schema()),
            Self::Commits => Some(commits::SCHEMA),
            Self::Watchlist => Some(watchlist::SCHEMA),
            Self::Checkpoint => None,
        }
    }

    pub fn name(self, prefix: &str) -> String {
        format!("{prefix}.{}", self.suffix())
    }

    pub fn is_compacted(self) -> bool {
        self.schema().is_none_or(|schema| schema.kind.is_compacted())
    }
}

/// The partition in which Java's clients would put `key`, and in which joins therefore look for it.
pub fn partition_of(key: &[u8], partitions: u32) -> i32 {
    match partitions {
        ..=1 => 0,
        _ => ((murmur2::murmur2(key, murmur2::KAFKA_SEED) & 0x7fff_ffff) % partitions).cast_signed(),
    }
}

impl Client {
    /// The settings in force on each of the named topics; none for one that may not be described.
    pub fn topic_settings(&self, names: &[String]) -> Result<Vec<Settings>> {
        self.describe(&names.iter().map(|name| Resource::Topic(name)).collect::<Vec<_>>())
    }

    /// The id of each of the named topics, where the brokers give one. A topic that is made again gets another.
    pub fn topic_ids(&self, names: &[String]) -> Result<Vec<Option<String>>> {
        self.answer("look up the topics' ids", &admin::topic_ids(self.native(), names, PATIENCE)?)
    }

    /// The number of brokers, and the settings of one, if it may be described.
    pub fn broker_settings(&self, any_topic: &str) -> Result<(usize, Settings)> {
        let brokers = self.brokers(any_topic)?;
        let first = Vec::from_iter(brokers.first().copied().map(Resource::Broker));
        Ok((brokers.len(), self.describe(&first)?.pop().unwrap_or_default()))
    }

    fn describe(&self, resources: &[Resource]) -> Result<Vec<Settings>> {
        if resources.is_empty() {
            return Ok(Vec::new());
        }
        self.answer("read settings", &admin::describe(self.native(), resources, PATIENCE)?)
    }
}
