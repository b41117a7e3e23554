//! librdkafka's queue, entered through its C interface. This is the crate's only `unsafe` code.
//!
//! The Rust binding copies each value and finds each topic by its name, which shows in a stream's CPU time. Here a topic
//! is a handle, and a value that lies in a lent buffer is sent from there.
//!
//! librdkafka may read such a value for as long as it counts the record as in flight. Only failed deliveries are
//! reported, so nothing tells when a single record is done: lent buffers are let go all together, when that count is 0
//! or the client is destroyed.

#![expect(unsafe_code)]

use std::ffi::{CString, c_int};
use std::ptr::{self, NonNull};
use std::sync::Arc;

use anyhow::{Context, Result};
use rdkafka::bindings::{self as c, rd_kafka_vtype_t as Field};
use rdkafka::error::{KafkaError, KafkaResult};
use rdkafka::producer::{Producer, ProducerContext, ThreadedProducer};

/// A topic of the queue that opened it.
#[derive(Clone, Copy)]
pub struct Handle(usize);

#[derive(Clone, Copy)]
pub struct Outgoing<'a> {
    pub topic: Handle,
    pub partition: i32,
    pub key: &'a [u8],
    pub value: Option<&'a [u8]>,
    pub headers: &'a [(&'a str, &'a str)],
}

/// Fields are dropped in this order, which the safety of all three needs.
pub struct Queue<C: ProducerContext<DeliveryOpaque = ()> + 'static> {
    topics: Vec<OpenTopic>,
    producer: ThreadedProducer<C>,
    lent: Vec<Arc<Vec<u8>>>,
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
    pub fn new(config: &rdkafka::ClientConfig, context: C) -> KafkaResult<Self> {
        Ok(Self { topics: Vec::new(), producer: config.create_with_context(context)?, lent: Vec::new() })
    }

    /// The client, for all but sending. It cannot be cloned through this, so it dies with the queue.
    pub fn client(&self) -> &impl Producer<C> {
        &self.producer
    }

    pub fn open(&mut self, name: String) -> Result<Handle> {
        let (client, text) = (self.producer.client().native_ptr(), CString::new(name.as_str())?);
        // SAFETY: the name is copied, and a null configuration means the client's own.
        let native = NonNull::new(unsafe { c::rd_kafka_topic_new(client, text.as_ptr(), ptr::null_mut()) });
        let native = native.with_context(|| format!("librdkafka refuses the topic {name} or its settings"))?;
        self.topics.push(OpenTopic { name, native });
        Ok(Handle(self.topics.len() - 1))
    }

    pub fn name(&self, topic: Handle) -> &str {
        &self.topics[topic.0].name
    }

    /// Until the next is lent, values that lie in `buffer` are not copied.
    pub fn lend(&mut self, buffer: Arc<Vec<u8>>) {
        self.lent.push(buffer);
    }

    pub fn lent(&self) -> &[Arc<Vec<u8>>] {
        &self.lent
    }

    /// Whether every record is delivered or has failed. If so, the lent buffers are let go.
    pub fn is_drained(&mut self) -> bool {
        let is_drained = self.producer.in_flight_count() == 0;
        if is_drained {
            self.lent.clear();
        }
        is_drained
    }

    /// `timestamp` is in Unix milliseconds.
    pub fn send(&mut self, record: Outgoing, timestamp: i64) -> KafkaResult<()> {
        let Outgoing { topic, partition, key, value, headers } = record;
        let is_lent = self.lent.last().zip(value).is_some_and(|(buffer, value)| lies_in(value, buffer));
        let flags: c_int = if is_lent { 0 } else { c::RD_KAFKA_MSG_F_COPY };
        let (topic, client) = (self.topics[topic.0].native.as_ptr(), self.producer.client().native_ptr());
        // SAFETY: each field is followed by the C types that rdkafka.h gives for it. Keys and headers are always copied.
        // A value that is not lies in a buffer that `lent` keeps alive, and that nobody can change while it is shared.
        // The list of headers is librdkafka's once the record is taken, and otherwise still ours.
        unsafe {
            let list = if headers.is_empty() { ptr::null_mut() } else { c::rd_kafka_headers_new(headers.len()) };
            for (name, text) in headers {
                let (name_size, text_size) = (name.len().cast_signed(), text.len().cast_signed());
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
    let (part, whole) = (part.as_ptr_range(), whole.as_ptr_range());
    whole.start <= part.start && part.end <= whole.end
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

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
        let mut queue = Queue::new(&config, DefaultProducerContext).unwrap();
        let topic = queue.open("t".to_owned()).unwrap();

        let (lent, mut own) = (Arc::new(b"a lent value".to_vec()), b"own".to_vec());
        queue.lend(lent.clone());
        for value in [Some(&lent[2..6]), Some(&own[..]), Some(&lent[12..]), None] {
            queue.send(Outgoing { topic, partition: 0, key: b"k", value, headers: &[] }, 1).unwrap();
        }
        own.fill(0);
        assert!(!queue.is_drained());
        assert_eq!(Arc::strong_count(&lent), 2);

        cluster.broker_up(1).unwrap();
        queue.client().flush(Duration::from_secs(60)).unwrap();
        assert!(queue.is_drained());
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
