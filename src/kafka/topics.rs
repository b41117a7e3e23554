//! The topics' names and settings.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use rdkafka::admin::{AdminClient, AdminOptions, NewTopic, ResourceSpecifier, TopicReplication};
use rdkafka::error::{KafkaError, RDKafkaErrorCode as Code};

use super::client::{Client, PATIENCE};
use super::config::{MAX_RECORD_BYTES, cannot_create};
use super::diagnosis::Diagnosis;
use crate::error::fault;
use crate::schema::Schema;
use crate::tables::TableId;

/// Readers have a week to see every change of an entry, tombstones too, before only its last row is kept.
const WEEK_MS: &str = "604800000";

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
            Self::Commits => Some(super::commits::SCHEMA),
            Self::Watchlist => Some(super::watchlist::SCHEMA),
            Self::Checkpoint => None,
        }
    }

    pub fn name(self, prefix: &str) -> String {
        format!("{prefix}.{}", self.suffix())
    }

    pub fn is_compacted(self) -> bool {
        self.schema().is_none_or(|schema| schema.kind.is_compacted())
    }

    fn settings(self, given: &[(String, String)]) -> Settings {
        let largest = MAX_RECORD_BYTES.to_string();
        let own: &[(&str, &str)] = match self {
            // Only closed segments are compacted, and every start reads the whole topic.
            Self::Checkpoint => {
                &[("cleanup.policy", "compact"), ("segment.bytes", "4194304"), ("min.compaction.lag.ms", "0")]
            }
            _ if self.is_compacted() => &[
                ("cleanup.policy", "compact"),
                ("min.compaction.lag.ms", WEEK_MS),
                ("delete.retention.ms", WEEK_MS),
                ("max.message.bytes", &largest),
            ],
            _ => &[("cleanup.policy", "delete"), ("max.message.bytes", &largest)],
        };
        let given = given.iter().filter(|(key, _)| self != Self::Checkpoint || key == "min.insync.replicas");
        own.iter().map(|(key, value)| ((*key).to_owned(), (*value).to_owned())).chain(given.cloned()).collect()
    }
}

/// The partition in which Java's clients would put `key`, and in which joins therefore look for it.
pub fn partition_of(key: &[u8], partitions: u32) -> i32 {
    match partitions {
        ..=1 => 0,
        _ => ((murmur2::murmur2(key, murmur2::KAFKA_SEED) & 0x7fff_ffff) % partitions).cast_signed(),
    }
}

/// How missing topics are made. What is not given is left to the broker.
#[derive(Clone, Debug, Default)]
pub struct TopicOptions {
    pub partitions: Option<i32>,
    pub replication_factor: Option<i32>,
    pub settings: Vec<(String, String)>,
}

impl Client {
    fn admin(&self) -> Result<AdminClient<Diagnosis>> {
        self.config.admin().create_with_context(Diagnosis::default()).map_err(cannot_create)
    }

    /// Makes `topics`, or with `dry_run` only asks whether it could.
    pub fn create_topics(&self, prefix: &str, topics: &[Topic], options: &TopicOptions, dry_run: bool) -> Result<()> {
        if topics.is_empty() {
            return Ok(());
        }
        let plans: Vec<_> =
            topics.iter().map(|topic| (topic, topic.name(prefix), topic.settings(&options.settings))).collect();
        let requests = plans.iter().map(|(topic, name, settings)| {
            let partitions = if matches!(topic, Topic::Table(_)) { options.partitions.unwrap_or(-1) } else { 1 };
            let new =
                NewTopic::new(name, partitions, TopicReplication::Fixed(options.replication_factor.unwrap_or(-1)));
            settings.iter().fold(new, |new, (key, value)| new.set(key, value))
        });
        let (admin, requests) = (self.admin()?, requests.collect::<Vec<_>>());
        let how = AdminOptions::new()
            .request_timeout(Some(PATIENCE * 3))
            .operation_timeout(Some(PATIENCE * 2))
            .validate_only(dry_run);
        let answers = self.shutdown.block_on(async { Ok(admin.create_topics(&requests, &how).await) })?;
        for answer in answers.map_err(|error| self.explain("create topics", &error))? {
            match answer {
                Ok(_) | Err((_, Code::TopicAlreadyExists)) => {}
                Err((name, code @ (Code::RequestTimedOut | Code::NotController | Code::ThrottlingQuotaExceeded))) => {
                    return Err(self.explain(&format!("create {name}"), &KafkaError::AdminOp(code)));
                }
                Err((name, code @ (Code::TopicAuthorizationFailed | Code::ClusterAuthorizationFailed))) => {
                    bail!(
                        "cannot create the topic {name}: {code}; make it beforehand as docs/operating.md says, or grant Create"
                    )
                }
                Err((name, code)) => {
                    bail!(
                        "cannot create the topic {name}: {code}; check --partitions, --replication-factor and --topic-config"
                    )
                }
            }
        }
        let started = Instant::now();
        for (_, name, _) in plans.iter().filter(|_| !dry_run) {
            while self.partitions(name)?.is_none() {
                if started.elapsed() > PATIENCE * 3 {
                    fault!(Down(Kafka), "the topic {name} was created, but the brokers do not show it yet");
                }
                self.shutdown.sleep(Duration::from_millis(20))?;
            }
        }
        Ok(())
    }

    /// The settings in force on each of the named topics; none for one that may not be described.
    pub fn topic_settings(&self, names: &[String]) -> Result<Vec<Settings>> {
        self.describe(&names.iter().map(|name| ResourceSpecifier::Topic(name)).collect::<Vec<_>>())
    }

    /// The compacted ones among `topics`, which exist, that may lose rows which still count: each with its
    /// `cleanup.policy` if that deletes, or with none if the setting may not be seen.
    pub fn deleting_policies(&self, prefix: &str, topics: &[Topic]) -> Result<Vec<(Topic, Option<String>)>> {
        let compacted = Vec::from_iter(topics.iter().copied().filter(|topic| topic.is_compacted()));
        let names = Vec::from_iter(compacted.iter().map(|topic| topic.name(prefix)));
        let policies = self.topic_settings(&names)?.into_iter().map(|mut settings| settings.remove("cleanup.policy"));
        let may_delete = |policy: &Option<String>| policy.as_ref().is_none_or(|policy| policy.contains("delete"));
        Ok(compacted.into_iter().zip(policies).filter(|(_, policy)| may_delete(policy)).collect())
    }

    /// The number of brokers, and the settings of one, if it may be described.
    pub fn broker_settings(&self, any_topic: &str) -> Result<(usize, Settings)> {
        let brokers = self.brokers(any_topic)?;
        let first = Vec::from_iter(brokers.first().copied().map(ResourceSpecifier::Broker));
        Ok((brokers.len(), self.describe(&first)?.pop().unwrap_or_default()))
    }

    fn describe(&self, resources: &[ResourceSpecifier]) -> Result<Vec<Settings>> {
        if resources.is_empty() {
            return Ok(Vec::new());
        }
        let (admin, how) = (self.admin()?, AdminOptions::new().request_timeout(Some(PATIENCE)));
        let answers = self.shutdown.block_on(async { Ok(admin.describe_configs(resources, &how).await) })?;
        let answers = answers.map_err(|error| self.explain("read settings", &error))?.into_iter();
        let entries = answers.map(|answer| answer.map(|resource| resource.entries).unwrap_or_default());
        Ok(entries
            .map(|entries| entries.into_iter().filter_map(|entry| Some((entry.name, entry.value?))).collect())
            .collect())
    }
}
