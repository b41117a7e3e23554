//! Looking at a cluster without disturbing it: topics, offsets and committed records. Nothing here joins a group or
//! touches a transaction.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use anyhow::Result;
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::{KafkaError, RDKafkaErrorCode as Code};

use super::config::{KafkaConfig, cannot_create};
use super::diagnosis::Diagnosis;
use super::native::admin::AdminCall;
use super::native::bearer::Bearer;
use crate::error::fault;
use crate::shutdown::Shutdown;

/// How long a broker may take to answer.
pub const PATIENCE: Duration = Duration::from_secs(10);
/// How long a call may block before a request to stop is looked for.
pub const SLICE: Duration = Duration::from_millis(250);

/// Brokers abort any transaction after 15 minutes, unless they are told otherwise.
pub const LONGEST_TRANSACTION: Duration = Duration::from_secs(16 * 60);

/// A `read_committed` view of a cluster.
pub struct Client {
    pub config: KafkaConfig,
    pub shutdown: Shutdown,
    consumer: Bearer<BaseConsumer<Diagnosis>>,
    uncommitted: OnceLock<Box<Self>>,
}

impl Client {
    pub fn new(config: &KafkaConfig, shutdown: &Shutdown) -> Result<Self> {
        Self::with_isolation(config, shutdown, "read_committed")
    }

    /// A second view of the same cluster, since each reads one topic at a time. It connects when it is first used.
    pub fn another(&self, shutdown: &Shutdown) -> Result<Self> {
        Self::new(&self.config, shutdown)
    }

    /// A view whose end offsets are the high watermarks, where the usual one stops at the oldest open transaction.
    pub fn uncommitted(&self) -> Result<&Self> {
        if let Some(client) = self.uncommitted.get() {
            return Ok(client);
        }
        let client = Self::with_isolation(&self.config, &self.shutdown, "read_uncommitted")?;
        Ok(self.uncommitted.get_or_init(|| Box::new(client)))
    }

    fn with_isolation(config: &KafkaConfig, shutdown: &Shutdown, isolation: &str) -> Result<Self> {
        let consumer = config.consumer(isolation).create_with_context(Diagnosis::new(config)).map_err(cannot_create)?;
        let consumer = Bearer::new(consumer, config.bearers());
        Ok(Self { config: config.clone(), shutdown: shutdown.clone(), consumer, uncommitted: OnceLock::new() })
    }

    pub fn explain(&self, doing: &str, error: &KafkaError) -> anyhow::Error {
        self.consumer.context().explain(doing, error)
    }

    pub(super) fn consumer(&self) -> &BaseConsumer<Diagnosis> {
        &self.consumer
    }

    pub(super) fn native(&self) -> &rdkafka::client::Client<Diagnosis> {
        self.consumer.client()
    }

    /// Waits for the answer to an admin request.
    pub(super) fn answer<T>(&self, doing: &str, request: &AdminCall<T>) -> Result<Vec<T>> {
        loop {
            let code = match request.poll(SLICE) {
                Some(Ok(answers)) => return Ok(answers),
                Some(Err(code)) => Some(code),
                None => None,
            };
            self.hear_reports();
            self.shutdown.check()?;
            if let Some(code) = code {
                return Err(self.explain(doing, &KafkaError::AdminOp(code)));
            }
        }
    }

    /// Polling is what hands librdkafka's reports to the diagnosis. Nothing is assigned, so no record is lost.
    fn hear_reports(&self) {
        let started = Instant::now();
        while self.consumer.poll(Duration::from_millis(20)).is_some() && started.elapsed() < SLICE {}
    }

    /// Repeats `call` with growing timeouts, for as long as a broker may take.
    pub(super) fn patiently<T>(&self, doing: &str, call: impl Fn(Duration) -> Result<T, KafkaError>) -> Result<T> {
        let started = Instant::now();
        let mut timeout = SLICE * 2;
        loop {
            let error = match call(timeout) {
                Ok(answer) => {
                    self.consumer.context().forget();
                    return Ok(answer);
                }
                Err(error) => error,
            };
            self.hear_reports();
            self.shutdown.check()?;
            if started.elapsed() >= PATIENCE || self.consumer.context().is_refused() {
                return Err(self.explain(doing, &error));
            }
            timeout = (timeout * 2).min(PATIENCE / 4);
        }
    }

    /// The number of a topic's partitions, if it exists.
    pub fn partitions(&self, topic: &str) -> Result<Option<u32>> {
        let doing = format!("look up {topic}");
        let found = self.patiently(&doing, |timeout| {
            let metadata = self.consumer.fetch_metadata(Some(topic), timeout)?;
            match metadata.topics().first().map(|found| (found.error().map(Code::from), found.partitions().len())) {
                Some((None, count @ 1..)) => Ok(Ok(Some(count as u32))),
                Some((Some(Code::UnknownTopicOrPartition), _)) => Ok(Ok(None)),
                Some((Some(code @ Code::TopicAuthorizationFailed), _)) => Ok(Err(KafkaError::MetadataFetch(code))),
                other => {
                    Err(KafkaError::MetadataFetch(other.and_then(|(code, _)| code).unwrap_or(Code::LeaderNotAvailable)))
                }
            }
        })?;
        found.map_err(|error| self.explain(&doing, &error))
    }

    /// The first and the end offset of each of a topic's partitions.
    pub fn offsets(&self, topic: &str, partitions: u32) -> Result<Vec<(i64, i64)>> {
        let doing = format!("find the offsets of {topic}");
        // librdkafka would go on asking a lost leader for 15 minutes, unless it is made to look the topic up again.
        let find_leaders = |_: &KafkaError| drop(self.consumer.fetch_metadata(Some(topic), SLICE * 4));
        let of = |partition: u32| {
            self.patiently(&doing, |timeout| {
                self.consumer.fetch_watermarks(topic, partition as i32, timeout).inspect_err(find_leaders)
            })
        };
        (0..partitions).map(of).collect()
    }

    /// The same for all the partitions that a topic has. One that does not exist has none.
    pub fn all_offsets(&self, topic: &str) -> Result<Vec<(i64, i64)>> {
        self.offsets(topic, self.partitions(topic)?.unwrap_or(0))
    }

    /// Returns once no transaction that is open now can hide a committed record of `topic`.
    pub fn await_open_transactions(&self, topic: &str) -> Result<()> {
        let partitions = self.partitions(topic)?.unwrap_or(0);
        let marks = self.uncommitted()?.offsets(topic, partitions)?;
        let started = Instant::now();
        let mut told = false;
        while self.offsets(topic, partitions)?.iter().zip(&marks).any(|((_, stable), (_, mark))| stable < mark) {
            if started.elapsed() > LONGEST_TRANSACTION {
                fault!(Down(Kafka), "a transaction on {topic} never ends; kafka-transactions.sh find-hanging shows it");
            }
            if started.elapsed() > Duration::from_secs(2) && !std::mem::replace(&mut told, true) {
                tracing::info!(
                    "waiting for an open transaction on {topic} to end; that of a writer which was killed ends when \
                     its pipeline starts again, or when it times out"
                );
            }
            self.shutdown.sleep(Duration::from_millis(20))?;
        }
        Ok(())
    }

    /// The fewest replicas that a partition of `topic` has, if it exists.
    pub fn replicas(&self, topic: &str) -> Result<Option<usize>> {
        let doing = format!("look up {topic}");
        let metadata = self.patiently(&doing, |timeout| self.consumer.fetch_metadata(Some(topic), timeout))?;
        Ok(metadata.topics().iter().flat_map(|topic| topic.partitions()).map(|found| found.replicas().len()).min())
    }

    /// The ids of the brokers. Asking about a topic keeps the answer small.
    pub fn brokers(&self, any_topic: &str) -> Result<Vec<i32>> {
        let metadata = self.patiently("connect", |timeout| self.consumer.fetch_metadata(Some(any_topic), timeout))?;
        Ok(metadata.brokers().iter().map(|broker| broker.id()).collect())
    }
}
