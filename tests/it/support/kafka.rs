//! Topics, as a consumer sees them.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use ledgertap::tables::TableId;
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::KafkaError;
use rdkafka::message::Headers;
use rdkafka::types::RDKafkaRespErr;
use rdkafka::{ClientConfig, Message, Offset, TopicPartitionList};

use super::lake::TestLake;
use super::process::{Ledgertap, Running};
use super::{DEADLINE, e2e, eventually};

/// What of a record must be the same on every replay.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    pub partition: i32,
    pub key: String,
    pub value: Option<Vec<u8>>,
    pub headers: BTreeMap<String, String>,
}

impl Record {
    /// The row of a topic in JSON.
    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_slice(self.value.as_ref().unwrap()).unwrap()
    }

    /// Why it was written, if not as a row of its ledger.
    pub fn reason(&self) -> Option<&str> {
        self.headers.get("ledgertap.reason").map(String::as_str)
    }
}

/// Each topic's records, partition by partition, by the topic's name without its prefix.
pub type Contents = BTreeMap<String, Vec<Record>>;

/// The topics under a prefix that no other test has, as a `read_committed` consumer sees them.
pub struct Topics {
    pub brokers: String,
    pub prefix: String,
    consumer: BaseConsumer,
    uncommitted: BaseConsumer,
}

impl Topics {
    /// On the broker that `scripts/e2e` started.
    pub fn new() -> Self {
        Self::on(&e2e("E2E_BROKERS"))
    }

    pub fn on(brokers: &str) -> Self {
        let consumer = |isolation| {
            let mut config = ClientConfig::new();
            config.set("bootstrap.servers", brokers).set("group.id", "tests").set("enable.auto.commit", "false");
            config
                .set("enable.partition.eof", "true")
                .set("fetch.wait.max.ms", "10")
                .set("fetch.queue.backoff.ms", "10");
            config.set("reconnect.backoff.max.ms", "500").set("isolation.level", isolation).create().unwrap()
        };
        let prefix = format!("test{:08x}", fastrand::u32(..));
        Self {
            brokers: brokers.to_owned(),
            prefix,
            consumer: consumer("read_committed"),
            uncommitted: consumer("read_uncommitted"),
        }
    }

    pub fn name(&self, suffix: &str) -> String {
        format!("{}.{suffix}", self.prefix)
    }

    /// A command on `lake` and these topics.
    pub fn command(&self, lake: &TestLake, words: &str) -> Ledgertap {
        lake.command(words).on(self)
    }

    /// The first and end offsets of each partition, once the broker answers. A missing topic has none.
    fn offsets(consumer: &BaseConsumer, topic: &str) -> Vec<(i64, i64)> {
        const TRY: Duration = Duration::from_secs(5);
        eventually(&format!("the offsets of {topic}"), || {
            let metadata = consumer.fetch_metadata(Some(topic), TRY).ok()?;
            let found = metadata.topics().first()?;
            if found.error().is_some_and(|error| error != RDKafkaRespErr::RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART) {
                return None;
            }
            found.partitions().iter().map(|each| consumer.fetch_watermarks(topic, each.id(), TRY).ok()).collect()
        })
    }

    /// Waits until no transaction that is open now hides any record of a topic, and returns its offsets. One that is
    /// committed stays open for a moment, and for another in each topic.
    pub fn settle(&self, suffix: &str) -> Vec<(i64, i64)> {
        let topic = self.name(suffix);
        let marks = eventually(&topic, || Some(Self::offsets(&self.uncommitted, &topic)).filter(|it| !it.is_empty()));
        let is_settled = |stable: &Vec<(i64, i64)>| stable.iter().zip(&marks).all(|(stable, mark)| stable.1 >= mark.1);
        eventually("open transactions to end", || Some(Self::offsets(&self.consumer, &topic)).filter(is_settled))
    }

    /// A topic's committed records, once it has [settled](Self::settle).
    pub fn read(&self, suffix: &str) -> Vec<Record> {
        self.fetch(&self.name(suffix), &self.settle(suffix))
    }

    /// The records that can be read right now. A missing topic has none.
    pub fn peek(&self, suffix: &str) -> Vec<Record> {
        let topic = self.name(suffix);
        self.fetch(&topic, &Self::offsets(&self.consumer, &topic))
    }

    fn fetch(&self, topic: &str, offsets: &[(i64, i64)]) -> Vec<Record> {
        let mut assignment = TopicPartitionList::new();
        for (partition, &(first, _)) in offsets.iter().enumerate().filter(|(_, (first, end))| first < end) {
            assignment.add_partition_offset(topic, partition as i32, Offset::Offset(first)).unwrap();
        }
        self.consumer.assign(&assignment).unwrap();
        let mut records = Vec::new();
        let mut ended = BTreeSet::new();
        let started = Instant::now();
        while ended.len() < assignment.count() {
            assert!(started.elapsed() < DEADLINE, "gave up reading {topic}");
            match self.consumer.poll(Duration::from_millis(100)) {
                Some(Ok(message)) => {
                    let text = |bytes: Option<&[u8]>| String::from_utf8(bytes.unwrap().to_vec()).unwrap();
                    let headers = message.headers().into_iter().flat_map(|headers| headers.iter());
                    records.push(Record {
                        partition: message.partition(),
                        key: text(message.key()),
                        value: message.payload().map(<[u8]>::to_vec),
                        headers: headers.map(|header| (header.key.to_owned(), text(header.value))).collect(),
                    });
                }
                Some(Err(KafkaError::PartitionEOF(partition))) => drop(ended.insert(partition)),
                _ => {}
            }
        }
        self.consumer.unassign().unwrap();
        records.sort_by_key(|record| record.partition);
        records
    }

    /// The named topics.
    pub fn contents_of(&self, suffixes: &[&str]) -> Contents {
        suffixes.iter().map(|&suffix| (suffix.to_owned(), self.read(suffix))).collect()
    }

    /// Every table's topic, and `commits`.
    pub fn contents(&self) -> Contents {
        self.contents_of(&TableId::BUILT_IN.iter().map(|table| table.name()).chain(["commits"]).collect::<Vec<_>>())
    }

    /// The ledgers of the `commits` records that can be read right now, without the ends of replays.
    pub fn committed(&self) -> Vec<u32> {
        let commits = self.peek("commits").into_iter().filter(|record| !record.key.ends_with(":replay"));
        commits.map(|record| record.key.split(':').nth(1).unwrap().parse().unwrap()).collect()
    }

    /// Waits until `ledger` is the last that `stream` has committed, and other commands can see that.
    #[track_caller]
    pub fn wait_for(&self, stream: &mut Running, ledger: u32) {
        stream.until(&format!("the commit of ledger {ledger}"), |_| {
            (self.committed().last() == Some(&ledger)).then_some(())
        });
        self.settle("checkpoint");
    }
}

impl Ledgertap {
    /// Gives it the brokers and the prefix of `topics`.
    pub fn on(self, topics: &Topics) -> Self {
        self.flag("--brokers", &topics.brokers).flag("--topic-prefix", &topics.prefix)
    }
}

/// The keys that a history topic is left with. Requires that a key's rows and tombstones take turns, a row first.
#[track_caller]
pub fn keys_held_once(topics: &Topics, table: &str) -> BTreeSet<String> {
    let mut live = BTreeSet::new();
    for Record { key, value, .. } in topics.read(table) {
        let is_its_turn = if value.is_some() { live.insert(key.clone()) } else { live.remove(&key) };
        assert!(is_its_turn, "{table} repeats key {key}");
    }
    live
}

/// What a run over all of `lake` writes when nothing disturbs it.
pub fn undisturbed(lake: &TestLake, flags: &str) -> Contents {
    let topics = Topics::new();
    topics.command(lake, &format!("stream -s 2 -e {} {flags}", lake.last())).ok();
    topics.contents()
}

/// Like `assert_eq!`, with a message that a person can read.
#[track_caller]
pub fn assert_same(actual: &Contents, expected: &Contents) {
    assert!(actual.keys().eq(expected.keys()));
    for ((topic, actual), expected) in actual.iter().zip(expected.values()) {
        let keys = |records: &[Record]| records.iter().map(|record| record.key.clone()).collect::<Vec<_>>();
        assert_eq!(keys(actual), keys(expected), "the keys of {topic}");
        actual.iter().zip(expected).for_each(|(actual, expected)| assert_eq!(actual, expected, "in {topic}"));
    }
}
