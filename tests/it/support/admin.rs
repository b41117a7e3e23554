//! What an operator, or an accident, does to topics.

use std::collections::BTreeMap;
use std::time::Duration;

use rdkafka::admin::{
    AdminClient, AdminOptions, AlterConfig, NewPartitions, NewTopic, ResourceSpecifier, TopicReplication,
};
use rdkafka::client::DefaultClientContext;
use rdkafka::message::{Header, OwnedHeaders};
use rdkafka::producer::{BaseProducer, BaseRecord, FutureProducer, FutureRecord, Producer};
use rdkafka::{ClientConfig, Offset, TopicPartitionList};

use super::kafka::{Contents, Record, Topics};
use super::{DEADLINE, eventually};

fn block_on<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap().block_on(work)
}

impl Topics {
    fn admin(&self) -> AdminClient<DefaultClientContext> {
        ClientConfig::new().set("bootstrap.servers", &self.brokers).create().unwrap()
    }

    /// The leader of each partition; none for a missing topic.
    pub fn leaders(&self, topic: &str) -> Vec<i32> {
        let admin = self.admin();
        let metadata =
            eventually("metadata", || admin.inner().fetch_metadata(Some(topic), Duration::from_secs(2)).ok());
        metadata.topics()[0].partitions().iter().map(|partition| partition.leader()).collect()
    }

    pub fn partitions(&self, suffix: &str) -> usize {
        self.leaders(&self.name(suffix)).len()
    }

    /// How many replicas a topic's first partition has.
    pub fn replicas(&self, suffix: &str) -> usize {
        let metadata = self.admin().inner().fetch_metadata(Some(&self.name(suffix)), DEADLINE).unwrap();
        metadata.topics()[0].partitions()[0].replicas().len()
    }

    /// The fewest in-sync replicas that a partition of any topic has.
    pub fn fewest_in_sync(&self) -> Option<usize> {
        let metadata = self.admin().inner().fetch_metadata(None, Duration::from_secs(2)).ok()?;
        metadata.topics().iter().flat_map(|topic| topic.partitions()).map(|partition| partition.isr().len()).min()
    }

    fn await_partitions(&self, suffix: &str, count: usize) {
        eventually("the broker to show the change", || (self.partitions(suffix) == count).then_some(()));
    }

    pub fn create(&self, suffix: &str, partitions: usize, settings: &[(&str, &str)]) {
        let name = self.name(suffix);
        let topic = NewTopic::new(&name, partitions as i32, TopicReplication::Fixed(-1));
        let topic = settings.iter().fold(topic, |topic, (key, value)| topic.set(key, value));
        block_on(self.admin().create_topics([&topic], &AdminOptions::new())).unwrap().remove(0).unwrap();
        self.await_partitions(suffix, partitions);
    }

    pub fn delete(&self, suffix: &str) {
        block_on(self.admin().delete_topics(&[&self.name(suffix)], &AdminOptions::new())).unwrap().remove(0).unwrap();
        self.await_partitions(suffix, 0);
    }

    /// Deletes the first partition's records before `offset`, as retention would.
    pub fn expire(&self, suffix: &str, offset: i64) {
        let mut cut = TopicPartitionList::new();
        cut.add_partition_offset(&self.name(suffix), 0, Offset::from_raw(offset)).unwrap();
        block_on(self.admin().delete_records(&cut, &AdminOptions::new())).unwrap();
    }

    pub fn widen(&self, suffix: &str, partitions: usize) {
        let name = self.name(suffix);
        let wider = NewPartitions::new(&name, partitions);
        block_on(self.admin().create_partitions([&wider], &AdminOptions::new())).unwrap().remove(0).unwrap();
        self.await_partitions(suffix, partitions);
    }

    pub fn settings(&self, suffix: &str) -> BTreeMap<String, String> {
        let name = self.name(suffix);
        let answers = block_on(self.admin().describe_configs([&ResourceSpecifier::Topic(&name)], &AdminOptions::new()));
        let entries = answers.unwrap().remove(0).unwrap().entries;
        entries.into_iter().filter_map(|entry| Some((entry.name, entry.value?))).collect()
    }

    /// Makes this the topic's one setting of its own.
    pub fn alter(&self, suffix: &str, key: &str, value: &str) {
        let name = self.name(suffix);
        let change = AlterConfig::new(ResourceSpecifier::Topic(&name)).set(key, value);
        block_on(self.admin().alter_configs([&change], &AdminOptions::new())).unwrap().remove(0).unwrap();
        eventually("the broker to show the change", || (self.settings(suffix)[key] == value).then_some(()));
    }

    /// Writes `contents` to topics that exist, outside any transaction.
    pub fn append(&self, contents: &Contents) {
        let producer: BaseProducer = ClientConfig::new().set("bootstrap.servers", &self.brokers).create().unwrap();
        for (suffix, records) in contents {
            let name = self.name(suffix);
            for Record { partition, key, value, headers } in records {
                let headers = headers
                    .iter()
                    .fold(OwnedHeaders::new(), |all, (key, value)| all.insert(Header { key, value: Some(value) }));
                let record = BaseRecord { payload: value.as_ref(), ..BaseRecord::to(&name).key(key).headers(headers) };
                producer.send(record.partition(*partition)).map_err(|(error, _)| error).unwrap();
            }
        }
        producer.flush(DEADLINE).unwrap();
        contents.keys().for_each(|suffix| drop(self.settle(suffix)));
    }

    /// Writes a record outside any transaction.
    pub fn put(&self, suffix: &str, key: &str, value: &str) {
        let producer: FutureProducer = ClientConfig::new().set("bootstrap.servers", &self.brokers).create().unwrap();
        block_on(producer.send(FutureRecord::to(&self.name(suffix)).key(key).payload(value), DEADLINE)).unwrap();
        self.settle(suffix);
    }
}
