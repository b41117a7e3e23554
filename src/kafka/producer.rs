//! A transactional producer whose calls give up in bounded time, and never lose a refusal.
//!
//! It does not try to mend itself. After any error it is dropped, and the next one's `init_transactions` aborts or
//! completes whatever it left open.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use parking_lot::Mutex;
use rdkafka::error::{KafkaError, KafkaResult, RDKafkaErrorCode as Code};
use rdkafka::message::DeliveryResult;
use rdkafka::producer::{Producer as _, ProducerContext};
use rdkafka::{ClientContext, Message};

use super::client::{PATIENCE, SLICE};
use super::config::{KafkaConfig, MAX_RECORD_BYTES, cannot_create};
use super::diagnosis::Diagnosis;
use super::distance::Distance;
use super::queue::{Outgoing, Queue, TopicHandle};
use super::statistics;
use crate::error::{Cause, Fault, fault};
use crate::observe::metrics::METRICS;
use crate::shutdown::Shutdown;

/// How long after a request to stop a call still waits.
const GRACE: Duration = Duration::from_secs(4);
/// A wait this long means that the brokers are not well.
const UNWELL: Duration = Duration::from_secs(5);
/// How often a full queue is looked at.
const STEP: Duration = Duration::from_millis(1);

/// A topic's batches gain nothing from more, and memory that is used again sooner is cheaper.
const LENT_BYTES_A_TOPIC: usize = 1 << 20;
/// Copying less is cheaper than keeping all of its ledger's buffers from their next use.
const LEAST_LOAN_BYTES: usize = 32 << 10;

struct Reports {
    diagnosis: Diagnosis,
    /// The largest record that a broker refused for what it is, with its size.
    refused: Mutex<Option<(usize, anyhow::Error)>>,
}

impl ClientContext for Reports {
    fn error(&self, error: KafkaError, reason: &str) {
        if error.rdkafka_error_code() == Some(Code::AllBrokersDown) {
            METRICS.sink_up.set(0);
        }
        self.diagnosis.error(error, reason);
    }

    fn stats(&self, report: rdkafka::Statistics) {
        statistics::publish(&report);
    }
}

impl ProducerContext for Reports {
    type DeliveryOpaque = ();

    /// Any failed delivery also fails the commit. This only finds the words for it.
    fn delivery(&self, result: &DeliveryResult, (): ()) {
        let Err((error, message)) = result else { return };
        let mut refused = self.refused.lock();
        let size = message.payload_len();
        if refused.as_ref().is_none_or(|(largest, _)| size > *largest)
            && let Some(error) = refusal(error, message.topic(), message.key().unwrap_or_default(), size)
        {
            *refused = Some((size, error));
        }
    }
}

/// The error for a record that would be refused again.
fn refusal(error: &KafkaError, topic: &str, key: &[u8], size: usize) -> Option<anyhow::Error> {
    let advice = match error.rdkafka_error_code()? {
        Code::MessageSizeTooLarge | Code::MessageBatchTooLarge | Code::QueueFull => format!(
            "raise the topic's max.message.bytes, which must also hold a whole batch (batch.size); above {} MiB, also message.max.bytes and queue.buffering.max.kbytes with -X",
            MAX_RECORD_BYTES >> 20
        ),
        Code::TopicAuthorizationFailed => "grant Write on the topic".to_owned(),
        Code::UnsupportedCompressionType => {
            "choose a codec that the brokers take, such as -X compression.type=lz4, or gzip".to_owned()
        }
        Code::InvalidRecord | Code::InvalidTimestamp | Code::PolicyViolation => {
            "check the topic's settings, and this machine's clock".to_owned()
        }
        _ => return None,
    };
    let key = key.escape_ascii();
    Some(anyhow!(
        "Kafka refused the row with key {key} of {topic} ({size} bytes): {error}. Nothing was skipped: {advice}"
    ))
}

pub struct Producer {
    queue: Queue<Reports>,
    /// The most that may be lent to the queue, unless it is a single ledger. `None` if every value is copied.
    most_lent_bytes: Option<usize>,
    /// How long a full queue may wait for its batches. One that is tiny, or has a long `linger.ms`, would stall.
    longest_linger: Duration,
    shutdown: Shutdown,
    /// How long one call may wait for the brokers. It is past the transaction's timeout, so librdkafka usually reports
    /// the cause first, and longer waiting would save nothing.
    give_up: Duration,
    /// When the open transaction began, in Unix milliseconds. Its records all have that timestamp, which spares
    /// librdkafka a look at the clock for each.
    begun_at: Option<i64>,
}

/// The time that one call has spent waiting.
struct Wait {
    since: Instant,
    stop_requested: Option<Instant>,
}

impl Wait {
    fn new() -> Self {
        Self { since: Instant::now(), stop_requested: None }
    }
}

impl Producer {
    /// Fences every earlier producer with this id, and settles the transaction that one left open.
    pub fn start(config: &KafkaConfig, transactional_id: &str, shutdown: &Shutdown) -> Result<Self> {
        let reports = Reports { diagnosis: Diagnosis::new(config), refused: Mutex::default() };
        let queue = Queue::new(&config.producer(transactional_id), reports, config.bearers()).map_err(cannot_create)?;
        let give_up = config.transaction_timeout()? * 5 / 4;
        let most_lent_bytes = config.most_lent_bytes()?;
        let longest_linger =
            config.distance.filter(|distance| !distance.is_near()).map_or(Duration::ZERO, Distance::linger);
        let producer =
            Self { queue, most_lent_bytes, longest_linger, shutdown: shutdown.clone(), give_up, begun_at: None };
        match producer
            .repeat("start transactions", PATIENCE * 2, |timeout| producer.queue.client().init_transactions(timeout))
        {
            Err(error) if matches!(Cause::of(&error), Some(Cause::Down(_))) => {
                fault!(Down(Kafka), "{error:#}; a lone broker needs transaction.state.log.replication.factor=1")
            }
            outcome => outcome.map(|()| producer),
        }
    }

    pub fn open(&mut self, topic: String) -> Result<TopicHandle> {
        self.queue.open(topic)
    }

    /// Before so many more bytes are lent: if that would be too much, waits for the brokers to take all.
    pub fn make_room_for(&mut self, bytes: usize) -> Result<()> {
        let Some(most) = self.most_lent_bytes else { return Ok(()) };
        let most = most.min(LENT_BYTES_A_TOPIC * self.queue.topics());
        if self.queue.settle_loans() > most.saturating_sub(bytes) { self.flush() } else { Ok(()) }
    }

    /// May spare the values that are sent next a copy, if they lie in `buffer`.
    pub fn lend(&mut self, buffer: &Arc<Vec<u8>>) {
        if self.most_lent_bytes.is_some() && buffer.len() >= LEAST_LOAN_BYTES {
            self.queue.lend(buffer.clone());
        }
    }

    /// Adds a record to the transaction, which it begins if need be. Waits while the queue is full.
    pub fn send(&mut self, record: Outgoing) -> Result<()> {
        let timestamp = self.begun_at.map_or_else(|| self.begin(), Ok)?;
        let mut wait = None;
        loop {
            let was_empty = wait.is_some() && self.queue.client().in_flight_count() == 0;
            let Err(error) = self.queue.send(record, timestamp) else { return Ok(()) };
            if error.rdkafka_error_code() != Some(Code::QueueFull) || was_empty {
                let topic = self.queue.name(record.topic);
                let size = record.value.map_or(0, <[u8]>::len);
                return Err(refusal(&error, topic, record.key, size).unwrap_or_else(|| self.explain("produce", &error)));
            }
            let wait = wait.get_or_insert_with(Wait::new);
            self.keep_waiting(wait, self.give_up, "produce", &error)?;
            if wait.since.elapsed() > self.longest_linger {
                self.queue.drain(STEP);
            }
            std::thread::sleep(STEP);
        }
    }

    fn begin(&mut self) -> Result<i64> {
        self.queue.client().begin_transaction().map_err(|error| self.explain("begin a transaction", &error))?;
        Ok(*self.begun_at.insert(chrono::Utc::now().timestamp_millis()))
    }

    /// Waits until the brokers have every record. The binding's own flush would do so in steps of 100 ms.
    pub fn flush(&mut self) -> Result<()> {
        let mut wait = Wait::new();
        while !self.queue.drain(SLICE) {
            self.keep_waiting(&mut wait, self.give_up, "produce", &KafkaError::Flush(Code::OperationTimedOut))?;
            std::thread::sleep(STEP);
        }
        Ok(())
    }

    /// After an error, the transaction may or may not have been committed.
    pub fn commit(&mut self) -> Result<()> {
        self.flush()?;
        self.repeat("commit", self.give_up, |timeout| self.queue.client().commit_transaction(timeout))?;
        self.begun_at = None;
        self.queue.client().context().diagnosis.forget();
        METRICS.sink_up.set(1);
        Ok(())
    }

    /// A call that timed out goes on in the background, and the same call takes it up again.
    fn repeat(&self, doing: &str, limit: Duration, call: impl Fn(Duration) -> KafkaResult<()>) -> Result<()> {
        let mut wait = Wait::new();
        loop {
            match call(SLICE * 4) {
                Ok(()) => return Ok(()),
                Err(error) if is_retriable(&error) => self.keep_waiting(&mut wait, limit, doing, &error)?,
                Err(error) => return Err(self.explain(doing, &error)),
            }
            std::thread::sleep(Duration::from_millis(5));
        }
    }

    fn keep_waiting(&self, wait: &mut Wait, limit: Duration, doing: &str, error: &KafkaError) -> Result<()> {
        if self.shutdown.is_requested() && wait.stop_requested.get_or_insert_with(Instant::now).elapsed() > GRACE {
            tracing::warn!("Kafka does not answer; the next start will settle the open transaction");
            return Err(Fault::stopped().into());
        }
        if wait.since.elapsed() > UNWELL {
            METRICS.sink_up.set(0);
        }
        if wait.since.elapsed() > limit { Err(self.explain(doing, error)) } else { Ok(()) }
    }

    fn explain(&self, doing: &str, error: &KafkaError) -> anyhow::Error {
        // The report that names the record may still be on its way to the polling thread.
        let _ = self.queue.client().flush(SLICE);
        let reports = self.queue.client().context();
        let refused = reports.refused.lock().take();
        refused.map_or_else(|| reports.diagnosis.explain(doing, error), |(_, error)| error)
    }
}

fn is_retriable(error: &KafkaError) -> bool {
    matches!(error, KafkaError::Flush(_)) || matches!(error, KafkaError::Transaction(error) if error.is_retriable())
}

impl Drop for Producer {
    /// An open transaction blocks every `read_committed` reader until it times out, so try to abort it.
    fn drop(&mut self) {
        if self.begun_at.is_some() {
            let _ = self.queue.client().abort_transaction(SLICE * 4);
        }
        statistics::disconnect();
    }
}
