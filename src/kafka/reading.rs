//! Reading a topic's committed records.

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::time::Instant;

use anyhow::{Result, bail};
use rdkafka::consumer::Consumer;
use rdkafka::error::{KafkaError, RDKafkaErrorCode as Code};
use rdkafka::message::BorrowedMessage;
use rdkafka::{Message, Offset, TopicPartitionList};

use super::client::{Client, PATIENCE, SLICE};

/// What librdkafka reports of a batch that it cannot read. It then passes over the batch, or asks for it without end.
const UNREADABLE: [Code; 4] = [Code::InvalidMessage, Code::BadMessage, Code::BadCompression, Code::NotImplemented];

/// What a reading does after a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Then {
    ReadOn,
    /// Leave the record's partition, and read on in the others.
    Leave,
    Stop,
}

impl Client {
    /// Calls `visit` with a topic's committed records, each partition's from its offset in `from`, until it breaks.
    /// It gets `None` in each pause. Unless it is to `follow`, this ends once every partition has been read to its end.
    pub fn read(
        &self,
        topic: &str,
        from: &[i64],
        follow: bool,
        mut visit: impl FnMut(Option<&BorrowedMessage>) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let from = Vec::from_iter((0..).zip(from.iter().copied()));
        self.read_partitions(topic, &from, follow, |message| {
            Ok(if visit(message)?.is_break() { Then::Stop } else { Then::ReadOn })
        })
    }

    /// [`read`](Self::read) from the first record that the topic still has.
    pub fn read_all(
        &self,
        topic: &str,
        follow: bool,
        visit: impl FnMut(Option<&BorrowedMessage>) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let from = Vec::from_iter(self.extent(topic)?.into_iter().map(|(first, _)| first));
        self.read(topic, &from, follow, visit)
    }

    /// The first and the end offset of each partition of a topic that must exist.
    pub fn extent(&self, topic: &str) -> Result<Vec<(i64, i64)>> {
        match self.partitions(topic)? {
            Some(partitions) => self.offsets(topic, partitions),
            None => bail!("there is no topic {topic}: check --topic-prefix"),
        }
    }

    /// Like [`read`](Self::read), for the partitions that `from` has with their offsets.
    pub fn read_partitions(
        &self,
        topic: &str,
        from: &[(i32, i64)],
        follow: bool,
        visit: impl FnMut(Option<&BorrowedMessage>) -> Result<Then>,
    ) -> Result<()> {
        let explain = |error| self.explain(&format!("read {topic}"), &error);
        self.consumer().assign(&partition_list(topic, from)?).map_err(explain)?;
        let outcome = self.poll_assigned(topic, from.iter().map(|&(partition, _)| partition).collect(), follow, visit);
        self.consumer().unassign().map_err(explain)?;
        outcome
    }

    fn poll_assigned(
        &self,
        topic: &str,
        mut unfinished: BTreeSet<i32>,
        follow: bool,
        mut visit: impl FnMut(Option<&BorrowedMessage>) -> Result<Then>,
    ) -> Result<()> {
        let explain = |error| self.explain(&format!("read {topic}"), &error);
        let mut left = BTreeSet::new();
        let mut heard = Instant::now();
        while !unfinished.is_empty() {
            self.shutdown.check()?;
            let polled = self.consumer().poll(SLICE);
            let message = match &polled {
                Some(Ok(message)) if left.contains(&message.partition()) => continue,
                Some(Ok(message)) => Some(message),
                Some(Err(KafkaError::PartitionEOF(partition))) if !follow => {
                    unfinished.remove(partition);
                    if unfinished.is_empty() {
                        break;
                    }
                    None
                }
                Some(Err(error @ KafkaError::MessageConsumption(Code::TopicAuthorizationFailed))) => {
                    return Err(explain(error.clone()));
                }
                Some(Err(KafkaError::MessageConsumption(code))) if UNREADABLE.contains(code) => {
                    bail!("cannot read a batch of records in {topic}: {code}; look for damage in the brokers' logs");
                }
                _ if !follow && heard.elapsed() > PATIENCE * 2 => {
                    return Err(explain(KafkaError::MessageConsumption(Code::OperationTimedOut)));
                }
                _ => None,
            };
            match (visit(message)?, message.map(Message::partition)) {
                (Then::Stop, _) => break,
                (Then::Leave, Some(partition)) => {
                    unfinished.remove(&partition);
                    left.insert(partition);
                    self.consumer()
                        .incremental_unassign(&partition_list(topic, &[(partition, 0)])?)
                        .map_err(explain)?;
                }
                (_, Some(_)) => {}
                (_, None) => continue,
            }
            heard = Instant::now();
        }
        Ok(())
    }

    /// For each partition, the offset of its first record from a time in Unix milliseconds on, if it has one.
    pub fn offsets_at(&self, topic: &str, partitions: usize, time: i64) -> Result<Vec<Option<i64>>> {
        let times = partition_list(topic, &Vec::from_iter((0..).zip(std::iter::repeat_n(time.max(0), partitions))))?;
        self.patiently(&format!("find the offsets of {topic}"), |timeout| {
            let found = self.consumer().offsets_for_times(times.clone(), timeout)?;
            let offset = |partition: rdkafka::topic_partition_list::TopicPartitionListElem| {
                partition.error().map(|()| partition.offset().to_raw().filter(|&offset| offset >= 0))
            };
            found.elements().into_iter().map(offset).collect()
        })
    }
}

fn partition_list(topic: &str, offsets: &[(i32, i64)]) -> Result<TopicPartitionList> {
    let mut list = TopicPartitionList::new();
    for &(partition, offset) in offsets {
        list.add_partition_offset(topic, partition, Offset::Offset(offset))?;
    }
    Ok(list)
}

#[cfg(test)]
mod tests {
    use rdkafka::ClientConfig;
    use rdkafka::mocking::MockCluster;
    use rdkafka::producer::{BaseProducer, BaseRecord, Producer};
    use rdkafka::types::{RDKafkaApiKey, RDKafkaRespErr};

    use super::*;
    use crate::kafka::config::KafkaConfig;
    use crate::shutdown::Shutdown;

    #[test]
    fn a_damaged_batch_ends_a_reading_with_an_error() {
        let cluster = MockCluster::new(1).unwrap();
        cluster.create_topic("t", 1, 1).unwrap();
        let producer: BaseProducer =
            ClientConfig::new().set("bootstrap.servers", cluster.bootstrap_servers()).create().unwrap();
        producer.send(BaseRecord::to("t").key("k").payload("v")).unwrap();
        producer.flush(PATIENCE * 6).unwrap();
        cluster.request_errors(RDKafkaApiKey::Fetch, &[RDKafkaRespErr::RD_KAFKA_RESP_ERR_INVALID_MSG]);
        let config = KafkaConfig::new(Some(&cluster.bootstrap_servers()), []).unwrap();
        let client = Client::new(&config, &Shutdown::default()).unwrap();

        let error = client.read("t", &[0], false, |_| Ok(ControlFlow::Continue(()))).unwrap_err();

        assert!(error.to_string().starts_with("cannot read a batch of records in t: InvalidMessage"), "{error}");
    }
}
