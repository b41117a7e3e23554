//! librdkafka's queue, entered through its C interface.
//!
//! The Rust binding copies each value and finds each topic by its name, which shows in a stream's CPU time. Here a topic
//! is a handle, and a value that lies in a lent buffer is sent from there.
//!
//! librdkafka may read such a value until it reports the record's delivery. So each record carries the number of its
//! buffer's loan, and a buffer is let go when all of its records are reported, or when the client is destroyed.

use std::collections::VecDeque;
use std::ffi::{CString, c_int, c_void};
use std::ptr::{self, NonNull};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use anyhow::{Context, Result};
use rdkafka::ClientContext;
use rdkafka::bindings::{self as c, rd_kafka_vtype_t as Field};
use rdkafka::error::{KafkaError, KafkaResult};
use rdkafka::message::{BorrowedMessage, DeliveryResult};
use rdkafka::producer::{Producer, ProducerContext, ThreadedProducer};

use super::bearer::{Bearer, Bearers};

/// With this many buffers lent, they are small, and their values are copied.
const MOST_LOANS: usize = 64;
/// The number of the loan of a value that was copied.
const NO_LOAN: usize = MOST_LOANS;

/// Who hears what librdkafka reports.
pub trait Listener: ClientContext + 'static {
    fn undelivered(&self, error: &KafkaError, record: &BorrowedMessage);
}

/// Counts the reports of each loan, and passes the rest on.
pub struct Tally<L> {
    pub listener: L,
    reported: [AtomicUsize; MOST_LOANS],
}

impl<L: Listener> ClientContext for Tally<L> {
    fn error(&self, error: KafkaError, reason: &str) {
        self.listener.error(error, reason);
    }

    fn stats_raw(&self, json: &[u8]) {
        self.listener.stats_raw(json);
    }
}

impl<L: Listener> ProducerContext for Tally<L> {
    type DeliveryOpaque = usize;

    fn delivery(&self, result: &DeliveryResult, loan: usize) {
        if let Err((error, record)) = result {
            self.listener.undelivered(error, record);
        }
        if let Some(reported) = self.reported.get(loan) {
            reported.fetch_add(1, Ordering::Release);
        }
    }
}

struct Loan {
    /// No other open loan has it.
    number: usize,
    buffer: Arc<Vec<u8>>,
    /// The records whose values librdkafka reads from the buffer.
    sent: usize,
}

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
pub struct Queue<L: Listener> {
    topics: Vec<OpenTopic>,
    producer: Bearer<ThreadedProducer<Tally<L>>>,
    /// The oldest first, with numbers that follow each other in a ring.
    loans: VecDeque<Loan>,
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

impl<L: Listener> Queue<L> {
    pub fn new(config: &rdkafka::ClientConfig, listener: L, bearers: Option<Arc<Bearers>>) -> KafkaResult<Self> {
        let tally = Tally { listener, reported: [const { AtomicUsize::new(0) }; MOST_LOANS] };
        let producer = Bearer::new(config.create_with_context(tally)?, bearers);
        Ok(Self { topics: Vec::new(), producer, loans: VecDeque::new() })
    }

    /// The client, for all but sending. It cannot be cloned through this, so it dies with the queue.
    pub fn client(&self) -> &impl Producer<Tally<L>> {
        &*self.producer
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

    /// Until the next is lent or the loans are settled, values that lie in `buffer` are not copied.
    pub fn lend(&mut self, buffer: Arc<Vec<u8>>) {
        if self.loans.len() < MOST_LOANS {
            let number = self.loans.back().map_or(0, |last| (last.number + 1) % MOST_LOANS);
            self.producer.context().reported[number].store(0, Ordering::Relaxed);
            self.loans.push_back(Loan { number, buffer, sent: 0 });
        }
    }

    /// Lets go of the oldest buffers, as far as their records are delivered or have failed. Returns the bytes of the rest.
    pub fn settle_loans(&mut self) -> usize {
        // The reports of deliveries can be off, and then only an empty queue tells.
        let is_drained = self.producer.in_flight_count() == 0;
        let reported = &self.producer.context().reported;
        let is_over = |loan: &mut Loan| is_drained || reported[loan.number].load(Ordering::Acquire) == loan.sent;
        while self.loans.pop_front_if(is_over).is_some() {}
        self.loans.iter().map(|loan| loan.buffer.len()).sum()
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
        let loan = self.loans.back_mut().filter(|loan| value.is_some_and(|value| lies_in(value, &loan.buffer)));
        let flags: c_int = if loan.is_some() { 0 } else { c::RD_KAFKA_MSG_F_COPY };
        let opaque = ptr::without_provenance_mut::<c_void>(loan.as_ref().map_or(NO_LOAN, |loan| loan.number));
        let (topic, client) = (self.topics[topic.0].native.as_ptr(), self.producer.client().native_ptr());
        // SAFETY: each field is followed by the C types that rdkafka.h gives for it. Keys and headers are always copied.
        // A value that is not lies in a buffer that its loan keeps alive, and that nobody can change while it is shared.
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
                Field::RD_KAFKA_VTYPE_OPAQUE, opaque,
                Field::RD_KAFKA_VTYPE_HEADERS, list,
                Field::RD_KAFKA_VTYPE_END,
            );
            if code == c::rd_kafka_resp_err_t::RD_KAFKA_RESP_ERR_NO_ERROR {
                loan.into_iter().for_each(|loan| loan.sent += 1);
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
    use rdkafka::consumer::{BaseConsumer, Consumer};
    use rdkafka::mocking::MockCluster;
    use rdkafka::{ClientConfig, Message, Offset, TopicPartitionList};

    use super::*;

    struct Deaf;

    impl ClientContext for Deaf {}

    impl Listener for Deaf {
        fn undelivered(&self, _: &KafkaError, _: &BorrowedMessage) {}
    }

    #[test]
    fn a_buffer_is_let_go_while_the_records_of_later_ones_are_still_on_their_way() {
        let cluster = MockCluster::new(2).unwrap();
        cluster.create_topic("t", 2, 1).unwrap();
        (0..2).for_each(|partition| cluster.partition_leader("t", partition, Some(partition + 1)).unwrap());
        cluster.broker_down(2).unwrap();
        let mut queue =
            Queue::new(ClientConfig::new().set("bootstrap.servers", cluster.bootstrap_servers()), Deaf, None).unwrap();
        let topic = queue.open("t".to_owned()).unwrap();

        let buffers = [(); MOST_LOANS + 1].map(|()| Arc::new(vec![7; 10]));
        for (index, buffer) in buffers.iter().enumerate() {
            queue.lend(buffer.clone());
            for partition in [0, i32::from(index > 0)] {
                queue.send(Outgoing { topic, partition, key: b"k", value: Some(buffer), headers: &[] }, 1).unwrap();
            }
        }
        while queue.settle_loans() == MOST_LOANS * 10 {
            assert!(!queue.drain(Duration::from_millis(10)));
        }

        let held = Vec::from_iter((0..buffers.len()).filter(|&index| Arc::strong_count(&buffers[index]) > 1));
        assert_eq!(held, Vec::from_iter(1..MOST_LOANS));
    }

    #[test]
    fn a_lent_buffer_is_held_until_its_records_are_delivered_and_any_other_value_is_copied() {
        let cluster = MockCluster::new(1).unwrap();
        cluster.create_topic("t", 1, 1).unwrap();
        cluster.broker_down(1).unwrap();
        let mut config = ClientConfig::new();
        config.set("bootstrap.servers", cluster.bootstrap_servers()).set("reconnect.backoff.max.ms", "100");
        let mut queue = Queue::new(&config, Deaf, None).unwrap();
        let topic = queue.open("t".to_owned()).unwrap();

        let (lent, mut own) = (Arc::new(b"a lent value".to_vec()), b"own".to_vec());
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
