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
use super::topics::{Settings, Topic, setting_number};
use crate::error::fault;

const MIB: i64 = 1 << 20;
const HOUR_MS: i64 = 3_600_000;
const DAY_MS: i64 = 24 * HOUR_MS;
const UNLIMITED: i64 = -1;

/// With so many replicas, of which [`IN_SYNC`] must have each row, losing a broker loses no row and causes no pause.
const REPLICAS: i32 = 3;
const IN_SYNC: i32 = 2;
const MIN_IN_SYNC: &str = "min.insync.replicas";

/// A setting that a topic is better with, and can do without.
#[derive(PartialEq, Eq)]
struct Preference {
    key: &'static str,
    /// The best first.
    values: &'static [i64],
    /// What follows from any but the best.
    loss: &'static str,
}

const LARGE_ROWS: Preference = Preference {
    key: "max.message.bytes",
    values: &[MAX_RECORD_BYTES as i64, 20 * MIB, 16 * MIB, 10 * MIB, 8 * MIB, 4 * MIB, 2 * MIB],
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
const ANY_AGE: Preference = Preference {
    key: "retention.ms",
    values: &[UNLIMITED, 3650 * DAY_MS, 365 * DAY_MS, 90 * DAY_MS, 30 * DAY_MS],
    loss: "rows are deleted that long after they were written",
};
const ANY_SIZE: Preference = Preference {
    key: "retention.bytes",
    values: &[UNLIMITED],
    loss: "the oldest rows are deleted if the cluster limits a partition's size",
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
    /// Whether history topics keep their rows for good, rather than for the cluster's retention.
    pub keeps_history: bool,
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

/// How many brokers hold a topic's rows. What is not given is left to the cluster.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Replication {
    replicas: Option<i32>,
    in_sync: Option<i32>,
}

impl Replication {
    /// What to ask for, the safest first. The last is what the user and the cluster give by themselves, and none is less.
    fn choices(asked: Option<i32>, brokers: usize, defaults: &Settings) -> Vec<Self> {
        let default = |name| setting_number(defaults, name).and_then(|number| i32::try_from(number).ok()).unwrap_or(1);
        let default_replicas = default("default.replication.factor");
        // A broker that is down is not counted, and still takes replicas. So two may be three.
        let is_better = |replicas: &i32| asked.is_none() && brokers > 1 && *replicas > default_replicas;
        let replicas = (2..=REPLICAS).rev().filter(is_better).map(Some).chain([asked]);
        let choices = replicas.flat_map(|replicas| {
            let has_spare = replicas.unwrap_or(default_replicas) > IN_SYNC && default(MIN_IN_SYNC) < IN_SYNC;
            has_spare.then_some(Some(IN_SYNC)).into_iter().chain([None]).map(move |in_sync| Self { replicas, in_sync })
        });
        choices.collect()
    }

    fn apply(self, mut topic: NewTopic) -> NewTopic {
        topic.replication_factor = self.replicas;
        if let Some(in_sync) = self.in_sync {
            topic.settings.entry(MIN_IN_SYNC.to_owned()).or_insert_with(|| in_sync.to_string());
        }
        topic
    }
}

impl std::fmt::Display for Replication {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.replicas {
            Some(replicas) => write!(f, "{replicas} replicas")?,
            None => write!(f, "the cluster's default replicas")?,
        }
        self.in_sync.map_or(Ok(()), |in_sync| write!(f, " with {MIN_IN_SYNC}={in_sync}"))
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
            Topic::Table(_) if !options.keeps_history => vec![&LARGE_ROWS],
            _ => vec![&LARGE_ROWS, &ANY_AGE, &ANY_SIZE],
        };
        let settings = options.required(topic);
        preferences.retain(|preference| !settings.contains_key(preference.key));
        let partitions = if matches!(topic, Topic::Table(_)) { options.partitions } else { Some(1) };
        let bare = NewTopic { name: topic.name(prefix), partitions, replication_factor: None, settings };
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

fn with(mut topic: NewTopic, preference: &Preference, value: i64) -> NewTopic {
    topic.settings.insert(preference.key.to_owned(), value.to_string());
    topic
}

fn is_about_settings(refusal: &Refusal) -> bool {
    matches!(
        refusal.code,
        Code::PolicyViolation | Code::InvalidConfig | Code::InvalidRequest | Code::InvalidReplicationFactor
    )
}

impl Client {
    /// Makes `topics`, or with `dry_run` only asks whether it could. What it has to give up is logged.
    pub fn create_topics(&self, prefix: &str, topics: &[Topic], options: &TopicOptions, dry_run: bool) -> Result<()> {
        let plans = Vec::from_iter(topics.iter().map(|&topic| Plan::new(prefix, topic, options)));
        let Some(any) = plans.first() else { return Ok(()) };
        let brokers = self.brokers(&any.bare.name)?.len();
        // Only a cluster of several has a choice. Some services describe no broker.
        let described = (brokers > 1).then(|| self.broker_settings(&any.bare.name).ok()).flatten();
        let defaults = described.map(|(_, settings)| settings).unwrap_or_default();
        let replications = Replication::choices(options.replication_factor, brokers, &defaults);
        let ideals = Vec::from_iter(plans.iter().map(|plan| replications[0].apply(plan.ideal())));
        let answers = self.request_topics(&ideals, dry_run)?;
        let mut refused = Vec::from_iter(plans.iter().zip(answers).filter_map(|(plan, refusal)| refusal.map(|_| plan)));
        while let Some(&first) = refused.first() {
            let alike = Vec::from_iter(refused.extract_if(.., |plan| plan.is_like(first)));
            let others = if alike.len() == 1 { String::new() } else { format!(" and {} more", alike.len() - 1) };
            let best = self.with_best_replication(&first.bare, &replications, &others)?;
            let best = self.with_best_settings(best, &first.preferences, &others)?;
            let new = |plan: &&Plan| NewTopic {
                name: plan.bare.name.clone(),
                partitions: plan.bare.partitions,
                ..best.clone()
            };
            self.require_topics(&Vec::from_iter(alike.iter().map(new)), dry_run)?;
        }
        let made = if dry_run { &[][..] } else { &plans };
        side_by_side(made, |plan| self.await_topic(&plan.bare.name)).map(drop)
    }

    /// `bare` with the first of `choices` that the cluster takes for it, and so for the `others` that are like it.
    fn with_best_replication(&self, bare: &NewTopic, choices: &[Replication], others: &str) -> Result<NewTopic> {
        let mut refusals: Vec<Refusal> = Vec::new();
        for choice in choices {
            let trial = choice.apply(bare.clone());
            if let Some(refusal) = self.refusal_of(&trial)? {
                refusals.push(refusal);
                continue;
            }
            if let Some(Refusal { reason, .. }) = refusals.first() {
                tracing::warn!(
                    "giving up {} for {choice} on {}{others}, so a lost broker may take rows with it. The broker said: {reason}",
                    choices[0],
                    bare.name
                );
            }
            return Ok(trial);
        }
        Err(self.refusal(&bare.name, refusals.pop().expect("there is always a choice")))
    }

    /// `taken` with the most of `preferences` that the cluster takes.
    fn with_best_settings(&self, mut taken: NewTopic, preferences: &[&Preference], others: &str) -> Result<NewTopic> {
        for preference in preferences {
            let mut first_refusal = None;
            for &value in preference.values {
                let trial = with(taken.clone(), preference, value);
                let Some(refusal) = self.refusal_of(&trial)? else {
                    taken = trial;
                    break;
                };
                first_refusal.get_or_insert(refusal);
            }
            if let Some(Refusal { reason, .. }) = first_refusal {
                let Preference { key, values, loss } = preference;
                let instead = taken.settings.get(*key).map_or("the cluster's default", String::as_str);
                tracing::warn!(
                    "giving up {key}={} for {instead} on {}{others}, so {loss}. The broker said: {reason}",
                    values[0],
                    taken.name
                );
            }
        }
        Ok(taken)
    }

    fn refusal_of(&self, trial: &NewTopic) -> Result<Option<Refusal>> {
        Ok(self.request_topics(std::slice::from_ref(trial), true)?.pop().flatten())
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
    fn replicas_are_three_where_they_can_be_and_never_fewer_than_the_default() {
        let choices = |asked, brokers, replicas: u32, in_sync: u32| {
            let defaults = [("default.replication.factor", replicas), (MIN_IN_SYNC, in_sync)];
            let defaults = defaults.map(|(key, value)| (key.to_owned(), value.to_string())).into();
            let choices = Replication::choices(asked, brokers, &defaults);
            Vec::from_iter(choices.iter().map(|choice| (choice.replicas, choice.in_sync)))
        };
        assert_eq!(choices(None, 1, 1, 1), [(None, None)]);
        assert_eq!(choices(None, 3, 1, 1), [(Some(3), Some(2)), (Some(3), None), (Some(2), None), (None, None)]);
        assert_eq!(choices(None, 3, 2, 1), [(Some(3), Some(2)), (Some(3), None), (None, None)]);
        assert_eq!(choices(None, 6, 4, 1), [(None, Some(2)), (None, None)]);
        assert_eq!(choices(None, 6, 5, 3), [(None, None)]);
        assert_eq!(choices(Some(1), 3, 3, 1), [(Some(1), None)]);
        assert_eq!(choices(Some(4), 6, 1, 1), [(Some(4), Some(2)), (Some(4), None)]);
    }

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
            "cleanup.policy=delete max.message.bytes=5 retention.bytes=-1 retention.ms=4 segment.bytes=3 segment.ms=2"
        );
    }
}
