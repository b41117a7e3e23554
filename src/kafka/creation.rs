//! Making topics, with the best settings that a cluster allows.
//!
//! Managed clusters refuse some settings or cap them, each in its own words. So the words are not read: when a topic is
//! refused, dry runs find the best value that is taken for each setting in turn.

use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use rdkafka::error::{KafkaError, RDKafkaErrorCode as Code};

use super::client::{Client, PATIENCE};
use super::config::MAX_RECORD_BYTES;
use super::distance::side_by_side;
use super::native::admin::{self, NewTopic, Refusal};
use super::topics::{Settings, Topic};
use crate::error::fault;

const MIB: u64 = 1 << 20;
const HOUR_MS: u64 = 3_600_000;
const DAY_MS: u64 = 24 * HOUR_MS;

/// A setting that a topic is better with, and can do without.
#[derive(PartialEq, Eq)]
struct Preference {
    key: &'static str,
    /// The best first.
    values: &'static [u64],
    /// What follows from any but the best.
    loss: &'static str,
}

const LARGE_ROWS: Preference = Preference {
    key: "max.message.bytes",
    values: &[MAX_RECORD_BYTES as u64, 20 * MIB, 16 * MIB, 10 * MIB, 8 * MIB, 4 * MIB, 2 * MIB],
    loss: "a larger row stops the stream, and is never skipped",
};
const EVERY_CHANGE: Preference = Preference {
    key: "min.compaction.lag.ms",
    values: &[7 * DAY_MS, DAY_MS, HOUR_MS],
    loss: "a reader that is further behind may get only an entry's last row, not each change",
};
const EVERY_TOMBSTONE: Preference = Preference {
    key: "delete.retention.ms",
    values: &[7 * DAY_MS, 3 * DAY_MS],
    loss: "a reader that is further behind may miss a tombstone, and keep an entry that is gone",
};
/// Only closed segments are compacted.
const SMALL_SEGMENTS: Preference = Preference {
    key: "segment.bytes",
    values: &[4 * MIB, 16 * MIB, 50 * MIB, 100 * MIB, 256 * MIB],
    loss: "old checkpoints take more room before they are compacted",
};
const NO_LAG: Preference =
    Preference { key: "min.compaction.lag.ms", values: &[0], loss: "old checkpoints may be compacted later" };

/// The settings for all topics that suit `checkpoint` too. Those of retention, size and tiering are meant for rows.
const FOR_CHECKPOINT: &[&str] = &[
    "confluent.placement.constraints",
    "min.insync.replicas",
    "segment.bytes",
    "segment.ms",
    "unclean.leader.election.enable",
];

/// How missing topics are made. What is not given is left to the broker.
#[derive(Clone, Debug, Default)]
pub struct TopicOptions {
    pub partitions: Option<i32>,
    pub replication_factor: Option<i32>,
    /// A key such as `checkpoint:segment.bytes` is for that topic alone.
    pub settings: Vec<(String, String)>,
}

impl TopicOptions {
    /// The settings that `topic` gets whatever the cluster says: its `cleanup.policy`, and the user's.
    fn required(&self, topic: Topic) -> Settings {
        let policy = if topic.is_compacted() { "compact" } else { "delete" };
        let given = || self.settings.iter().map(|(key, value)| (key.as_str(), value.as_str()));
        let suits = |key: &str| !key.contains(':') && (topic != Topic::Checkpoint || FOR_CHECKPOINT.contains(&key));
        let own =
            given().filter_map(|(key, value)| Some((key.strip_prefix(topic.suffix())?.strip_prefix(':')?, value)));
        let all = given().filter(|(key, _)| suits(key)).chain(own).chain([("cleanup.policy", policy)]);
        all.map(|(key, value)| (key.to_owned(), value.to_owned())).collect()
    }
}

/// A topic with its required settings, and the preferences that those leave open.
struct Plan {
    bare: NewTopic,
    preferences: Vec<&'static Preference>,
}

impl Plan {
    fn new(prefix: &str, topic: Topic, options: &TopicOptions) -> Self {
        let mut preferences = match topic {
            Topic::Checkpoint => vec![&SMALL_SEGMENTS, &NO_LAG],
            _ if topic.is_compacted() => vec![&LARGE_ROWS, &EVERY_CHANGE, &EVERY_TOMBSTONE],
            _ => vec![&LARGE_ROWS],
        };
        let settings = options.required(topic);
        preferences.retain(|preference| !settings.contains_key(preference.key));
        let partitions = if matches!(topic, Topic::Table(_)) { options.partitions } else { Some(1) };
        let bare =
            NewTopic { name: topic.name(prefix), partitions, replication_factor: options.replication_factor, settings };
        Self { bare, preferences }
    }

    fn ideal(&self) -> NewTopic {
        self.preferences
            .iter()
            .fold(self.bare.clone(), |topic, preference| with(topic, preference, preference.values[0]))
    }

    fn is_like(&self, other: &Self) -> bool {
        self.preferences == other.preferences && self.bare.settings == other.bare.settings
    }
}

fn with(mut topic: NewTopic, preference: &Preference, value: u64) -> NewTopic {
    topic.settings.insert(preference.key.to_owned(), value.to_string());
    topic
}

fn is_about_settings(refusal: &Refusal) -> bool {
    matches!(refusal.code, Code::PolicyViolation | Code::InvalidConfig | Code::InvalidRequest)
}

impl Client {
    /// Makes `topics`, or with `dry_run` only asks whether it could. What it has to give up is logged.
    pub fn create_topics(&self, prefix: &str, topics: &[Topic], options: &TopicOptions, dry_run: bool) -> Result<()> {
        let plans = Vec::from_iter(topics.iter().map(|&topic| Plan::new(prefix, topic, options)));
        let answers = self.request_topics(&Vec::from_iter(plans.iter().map(Plan::ideal)), dry_run)?;
        let mut refused = Vec::from_iter(plans.iter().zip(answers).filter_map(|(plan, refusal)| refusal.map(|_| plan)));
        while let Some(&first) = refused.first() {
            let alike = Vec::from_iter(refused.extract_if(.., |plan| plan.is_like(first)));
            let settings = self.best_settings(first, alike.len() - 1)?;
            let new = |plan: &&Plan| NewTopic { settings: settings.clone(), ..plan.bare.clone() };
            self.require_topics(&Vec::from_iter(alike.iter().map(new)), dry_run)?;
        }
        let made = if dry_run { &[][..] } else { &plans };
        side_by_side(made, |plan| self.await_topic(&plan.bare.name)).into_iter().collect()
    }

    /// The most of its preferences that the cluster takes for `plan`, and so for the `others` that are like it.
    fn best_settings(&self, plan: &Plan, others: usize) -> Result<Settings> {
        let mut taken = plan.bare.clone();
        self.require_topics(std::slice::from_ref(&taken), true)?;
        for preference in &plan.preferences {
            let mut first_refusal = None;
            for &value in preference.values {
                let trial = with(taken.clone(), preference, value);
                let Some(refusal) = self.request_topics(std::slice::from_ref(&trial), true)?.pop().flatten() else {
                    taken = trial;
                    break;
                };
                first_refusal.get_or_insert(refusal);
            }
            if let Some(Refusal { reason, .. }) = first_refusal {
                let Preference { key, values, loss } = preference;
                let others = if others == 0 { String::new() } else { format!(" and {others} more") };
                let instead = taken.settings.get(*key).map_or("the cluster's default", String::as_str);
                tracing::warn!(
                    "giving up {key}={} for {instead} on {}{others}, so {loss}. The broker said: {reason}",
                    values[0],
                    taken.name
                );
            }
        }
        Ok(taken.settings)
    }

    fn require_topics(&self, topics: &[NewTopic], dry_run: bool) -> Result<()> {
        let mut answers = topics.iter().zip(self.request_topics(topics, dry_run)?);
        answers
            .try_for_each(|(topic, refusal)| refusal.map_or(Ok(()), |refusal| Err(self.refusal(&topic.name, refusal))))
    }

    /// For each topic, the refusal that other settings may mend. Any other is an error.
    fn request_topics(&self, topics: &[NewTopic], dry_run: bool) -> Result<Vec<Option<Refusal>>> {
        if topics.is_empty() {
            return Ok(Vec::new());
        }
        let answers =
            self.answer("create topics", &admin::create_topics(self.native(), topics, dry_run, PATIENCE * 3)?)?;
        let judge = |(topic, refusal): (&NewTopic, Option<Refusal>)| match refusal
            .filter(|refusal| refusal.code != Code::TopicAlreadyExists)
        {
            Some(refusal) if !is_about_settings(&refusal) => Err(self.refusal(&topic.name, refusal)),
            other => Ok(other),
        };
        topics.iter().zip(answers).map(judge).collect()
    }

    fn refusal(&self, name: &str, Refusal { code, reason }: Refusal) -> anyhow::Error {
        let advice = match code {
            Code::RequestTimedOut | Code::NotController | Code::ThrottlingQuotaExceeded => {
                return self.explain(&format!("create {name} ({reason})"), &KafkaError::AdminOp(code));
            }
            Code::TopicAuthorizationFailed | Code::ClusterAuthorizationFailed => {
                "make it beforehand as docs/kafka.md says, or grant Create"
            }
            _ => "check --partitions, --replication-factor and --topic-config",
        };
        anyhow!("cannot create the topic {name}: {code}. The broker said: {}; {advice}", reason.trim_end_matches('.'))
    }

    fn await_topic(&self, name: &str) -> Result<()> {
        let started = Instant::now();
        while self.partitions(name)?.is_none() {
            if started.elapsed() > PATIENCE * 3 {
                fault!(Down(Kafka), "the topic {name} was created, but the brokers do not show it yet");
            }
            self.shutdown.sleep(Duration::from_millis(20))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_checkpoint_takes_its_own_settings_and_those_of_all_that_suit_it() {
        let given = [
            ("checkpoint:segment.ms", "1"),
            ("segment.ms", "2"),
            ("segment.bytes", "3"),
            ("retention.ms", "4"),
            ("commits:max.message.bytes", "5"),
        ];
        let settings = given.map(|(key, value)| (key.to_owned(), value.to_owned())).to_vec();
        let ideal = |topic| {
            let plan = Plan::new("p", topic, &TopicOptions { settings: settings.clone(), ..TopicOptions::default() });
            Vec::from_iter(plan.ideal().settings.iter().map(|(key, value)| format!("{key}={value}"))).join(" ")
        };
        assert_eq!(
            ideal(Topic::Checkpoint),
            "cleanup.policy=compact min.compaction.lag.ms=0 segment.bytes=3 segment.ms=1"
        );
        assert_eq!(
            ideal(Topic::Commits),
            "cleanup.policy=delete max.message.bytes=5 retention.ms=4 segment.bytes=3 segment.ms=2"
        );
    }
}
