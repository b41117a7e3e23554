//! librdkafka's queue, entered through its C interface.
//!
//! The Rust binding copies each value and finds each topic by its name, which takes a fifth of a stream's CPU time. Here a topic
//! is a handle, and a value that lies in a lent buffer is sent from there.
//!
//! librdkafka may read such a value until its record is delivered or has failed. So buffers are let go only when the
//! queue is empty, or when the client is destroyed.

use std::ffi::{CString, c_int};
use std::ptr::{self, NonNull};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use rdkafka::bindings::{self as c, rd_kafka_vtype_t as Field};
use rdkafka::error::{KafkaError, KafkaResult};
use rdkafka::producer::{Producer, ProducerContext, ThreadedProducer};

use super::bearer::{Bearer, Bearers};

/// With this many buffers lent, they are small, and their values are copied.
const MOST_LOANS: usize = 1024;

/// A topic of the queue that opened it.
#[derive(Clone, Copy)]
pub struct TopicHandle(usize);

#[derive(Clone, Copy)]
pub struct Outgoing<'a> {
    pub topic: TopicHandle,
    pub partition: i32,
    pub key: &'a [u8],
    pub value: Option<&'a [u8]>,
    pub headers: &'a [(&'a str, &'a str)],
}

/// Fields are dropped in this order, which the safety of all three needs.
pub struct Queue<C: ProducerContext + 'static> {
    topics: Vec<OpenTopic>,
    producer: Bearer<ThreadedProducer<C>>,
    loans: Vec<Arc<Vec<u8>>>,
}

struct OpenTopic {
    name: String,
    native: NonNull<c::rd_kafka_topic_t>,
}

// SAFETY: librdkafka takes calls on a topic from any thread.
unsafe impl Send for OpenTopic {}

impl Drop for OpenTopic {
    fn drop(&mut self) {
        // SAFETY: this gives back the one reference that `open` took, while the client still lives.
        unsafe { c::rd_kafka_topic_destroy(self.native.as_ptr()) }
    }
}

impl<C: ProducerContext<DeliveryOpaque = ()>> Queue<C> {
    pub fn new(config: &rdkafka::ClientConfig, context: C, bearers: Option<Arc<Bearers>>) -> KafkaResult<Self> {
        let producer = Bearer::new(config.create_with_context(context)?, bearers);
        Ok(Self { topics: Vec::new(), producer, loans: Vec::new() })
    }

    /// The client, for all but sending. It cannot be cloned through this, so it dies with the queue.
    pub fn client(&self) -> &impl Producer<C> {
        &*self.producer
    }

    pub fn open(&mut self, name: String) -> Result<TopicHandle> {
        let client = self.producer.client().native_ptr();
        let text = CString::new(name.as_str())?;
        // SAFETY: the name is copied, and a null configuration means the client's own.
        let native = NonNull::new(unsafe { c::rd_kafka_topic_new(client, text.as_ptr(), ptr::null_mut()) });
        let native = native.with_context(|| format!("librdkafka refuses the topic {name} or its settings"))?;
        self.topics.push(OpenTopic { name, native });
        Ok(TopicHandle(self.topics.len() - 1))
    }

    /// How many are open.
    pub fn topics(&self) -> usize {
        self.topics.len()
    }

    pub fn name(&self, topic: TopicHandle) -> &str {
        &self.topics[topic.0].name
    }

    /// Until the next is lent or the loans are settled, values that lie in `buffer` are not copied.
    pub fn lend(&mut self, buffer: Arc<Vec<u8>>) {
        if self.loans.len() < MOST_LOANS {
            self.loans.push(buffer);
        }
    }

    /// Lets go of the buffers if the queue is empty. Returns the bytes that are still lent.
    pub fn settle_loans(&mut self) -> usize {
        if self.producer.in_flight_count() == 0 {
            self.loans.clear();
        }
        self.loans.iter().map(|buffer| buffer.len()).sum()
    }

    /// Has every record sent without lingering, for up to `wait`. Returns whether all are delivered or have failed.
    pub fn drain(&mut self, wait: Duration) -> bool {
        let wait = wait.as_millis().try_into().unwrap_or(c_int::MAX);
        // SAFETY: the client lives. Its reports are taken by its own thread, so this call only waits.
        unsafe { c::rd_kafka_flush(self.producer.client().native_ptr(), wait) };
        self.settle_loans();
        self.producer.in_flight_count() == 0
    }

    /// `timestamp` is in Unix milliseconds.
    pub fn send(&mut self, record: Outgoing, timestamp: i64) -> KafkaResult<()> {
        let Outgoing { topic, partition, key, value, headers } = record;
        let is_lent = value.zip(self.loans.last()).is_some_and(|(value, buffer)| lies_in(value, buffer));
        let flags: c_int = if is_lent { 0 } else { c::RD_KAFKA_MSG_F_COPY };
        let topic = self.topics[topic.0].native.as_ptr();
        let client = self.producer.client().native_ptr();
        // SAFETY: each field is followed by the C types that rdkafka.h gives for it. Keys and headers are always copied.
        // A value that is not lies in a buffer that its loan keeps alive, and that nobody can change while it is shared.
        // The list of headers is librdkafka's once the record is taken, and otherwise still ours.
        unsafe {
            let list = if headers.is_empty() { ptr::null_mut() } else { c::rd_kafka_headers_new(headers.len()) };
            for (name, text) in headers {
                let [name_size, text_size] = [name, text].map(|part| part.len().cast_signed());
                c::rd_kafka_header_add(list, name.as_ptr().cast(), name_size, text.as_ptr().cast(), text_size);
            }
            #[rustfmt::skip]
            let code = c::rd_kafka_producev(
                client,
                Field::RD_KAFKA_VTYPE_RKT, topic,
                Field::RD_KAFKA_VTYPE_PARTITION, partition,
                Field::RD_KAFKA_VTYPE_TIMESTAMP, timestamp,
                Field::RD_KAFKA_VTYPE_KEY, key.as_ptr(), key.len(),
                Field::RD_KAFKA_VTYPE_VALUE, value.map_or(ptr::null(), <[u8]>::as_ptr), value.map_or(0, <[u8]>::len),
                Field::RD_KAFKA_VTYPE_MSGFLAGS, flags,
                Field::RD_KAFKA_VTYPE_HEADERS, list,
                Field::RD_KAFKA_VTYPE_END,
            );
            if code == c::rd_kafka_resp_err_t::RD_KAFKA_RESP_ERR_NO_ERROR {
                return Ok(());
            }
            if !list.is_null() {
                c::rd_kafka_headers_destroy(list);
            }
            Err(KafkaError::MessageProduction(code.into()))
        }
    }
}

fn lies_in(part: &[u8], whole: &[u8]) -> bool {
    let [part, whole] = [part, whole].map(<[u8]>::as_ptr_range);
    whole.start <= part.start && part.end <= whole.end
}

#[cfg(test)]
mod tests {
    use rdkafka::consumer::{BaseConsumer, Consumer};
    use rdkafka::mocking::MockCluster;
    use rdkafka::producer::DefaultProducerContext;
    use rdkafka::{ClientConfig, Message, Offset, TopicPartitionList};

    use super::*;

    #[test]
    fn a_lent_buffer_is_held_until_its_records_are_delivered_and_any_other_value_is_copied() {
        let cluster = MockCluster::new(1).unwrap();
        cluster.create_topic("t", 1, 1).unwrap();
        cluster.broker_down(1).unwrap();
        let mut config = ClientConfig::new();
        config.set("bootstrap.servers", cluster.bootstrap_servers()).set("reconnect.backoff.max.ms", "100");
        let mut queue = Queue::new(&config, DefaultProducerContext, None).unwrap();
        let topic = queue.open("t".to_owned()).unwrap();

        let lent = Arc::new(b"a lent value".to_vec());
        let mut own = b"own".to_vec();
        queue.lend(lent.clone());
        for value in [Some(&lent[2..6]), Some(&own[..]), Some(&lent[12..]), None] {
            queue.send(Outgoing { topic, partition: 0, key: b"k", value, headers: &[] }, 1).unwrap();
        }
        own.fill(0);
        assert!(!queue.drain(Duration::ZERO));
        assert_eq!(Arc::strong_count(&lent), 2);

        cluster.broker_up(1).unwrap();
        queue.drain(Duration::from_secs(60));
        assert_eq!(Arc::strong_count(&lent), 1);

        let consumer: BaseConsumer = config.set("group.id", "test").create().unwrap();
        let mut assignment = TopicPartitionList::new();
        assignment.add_partition_offset("t", 0, Offset::Offset(0)).unwrap();
        consumer.assign(&assignment).unwrap();
        for expected in [Some(&b"lent"[..]), Some(b"own"), Some(b""), None] {
            assert_eq!(consumer.poll(Duration::from_secs(60)).unwrap().unwrap().payload(), expected);
        }
    }

    #[test]
    fn a_value_that_reaches_past_either_end_is_not_in_a_buffer() {
        let bytes = [0; 8];
        let found = [2..6, 3..4, 1..4, 4..7, 0..8].map(|part| lies_in(&bytes[part], &bytes[2..6]));
        assert_eq!(found, [true, true, false, false, false]);
    }
}
