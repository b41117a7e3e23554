//! How to reach the brokers, and the client settings that the guarantee rests on.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use rdkafka::ClientConfig;
use rdkafka::error::KafkaError;
use rdkafka::producer::BaseProducer;

use super::auth::Tokens;
use super::native::bearer::Bearers;
use super::window::Window;
use crate::error::{Fault, fault};
use crate::observe::secrets;

/// The largest record, and the `max.message.bytes` of the topics that ledgertap makes.
pub const MAX_RECORD_BYTES: usize = 32 << 20;

const QUEUE_KBYTES: &str = "queue.buffering.max.kbytes";

/// Settings that users may not change, each with the values that mean what we set, and the reason.
const FIXED: &[(&[&str], &[&str], &str)] = &[
    (&["transactional.id"], &[], "it is made from --topic-prefix and --pipeline, and fences older instances"),
    (&["enable.idempotence"], &["true"], "without it, retries repeat rows"),
    (&["acks", "request.required.acks"], &["all", "-1"], "with fewer, a lost leader loses committed rows"),
    (&["partitioner"], &["murmur2_random"], "a key must stay in its partition, where Java's clients would put it"),
    (&["isolation.level"], &["read_committed"], "an aborted checkpoint must not be read"),
    (&["enable.partition.eof"], &["true"], "the checkpoint topic must be read to its end"),
    (&["auto.offset.reset"], &["earliest"], "the checkpoint topic must be read whole"),
    (&["allow.auto.create.topics"], &["false"], "a deleted topic must stop the stream, not come back empty"),
    (&["enable.auto.commit"], &["false"], "the position is in the checkpoint topic, not in a consumer group"),
    (&["test.mock.num.brokers"], &["0"], "rows would go to a mock in memory, and not to --brokers"),
];

const PRODUCER_DEFAULTS: &[(&str, &str)] = &[
    ("compression.type", "lz4"),
    // A larger value is compressed from where it lies, without a copy into its batch.
    ("message.copy.max.bytes", "2048"),
    ("statistics.interval.ms", "2000"),
    ("topic.metadata.propagation.max.ms", "5000"),
];

const CONSUMER_DEFAULTS: &[(&str, &str)] = &[
    // librdkafka wants one, though no group is joined.
    ("group.id", "ledgertap"),
    ("fetch.wait.max.ms", "20"),
    ("fetch.queue.backoff.ms", "10"),
    ("queued.max.messages.kbytes", "16384"),
];

const COMMON_DEFAULTS: &[(&str, &str)] = &[
    ("client.id", "ledgertap"),
    ("socket.nagle.disable", "true"),
    ("reconnect.backoff.max.ms", "2000"),
    ("log.connection.close", "false"),
];

/// The names under which librdkafka also knows a setting that is read or has a default here.
const ALIASES: &[(&str, &str)] = &[
    ("compression.codec", "compression.type"),
    ("queue.buffering.max.ms", "linger.ms"),
    ("metadata.broker.list", "bootstrap.servers"),
    ("sasl.mechanisms", "sasl.mechanism"),
];

/// The brokers and the user's librdkafka settings. It has no `Debug`, since those hold passwords.
#[derive(Clone)]
pub struct KafkaConfig {
    settings: BTreeMap<String, String>,
    tokens: Option<Arc<Tokens>>,
    /// Once it has been measured. The user's own settings win over it.
    pub window: Option<Window>,
}

impl KafkaConfig {
    /// Later settings win over earlier ones, and `brokers` over all.
    pub fn new(brokers: Option<&str>, given: impl IntoIterator<Item = (String, String)>) -> Result<Self> {
        let mut settings = BTreeMap::from([("bootstrap.servers".to_owned(), "localhost:9092".to_owned())]);
        for (key, value) in given {
            if ["password", "passphrase", "secret", "key.pem", "oauthbearer.config"]
                .iter()
                .any(|word| key.contains(word))
            {
                secrets::register(&value);
            }
            match FIXED.iter().find(|(keys, ..)| keys.contains(&key.strip_prefix("topic.").unwrap_or(&key))) {
                Some((_, same, _)) if same.contains(&value.to_ascii_lowercase().as_str()) => continue,
                Some((.., reason)) => fault!(Usage, "the Kafka setting {key} cannot be changed: {reason}"),
                None => {}
            }
            let alias = ALIASES.iter().find(|(alias, _)| *alias == key);
            settings.insert(alias.map_or(key, |(_, name)| (*name).to_owned()), value);
        }
        settings.extend(brokers.map(|brokers| ("bootstrap.servers".to_owned(), brokers.split_whitespace().collect())));
        let tokens = Tokens::take_from(&mut settings)?.map(Arc::new);
        let config = Self { settings, tokens, window: None };
        // Settings that clash show only in a whole client. Without brokers, it connects to nothing.
        config.producer("trial").remove("bootstrap.servers").create::<BaseProducer>().map_err(cannot_create)?;
        Ok(config)
    }

    pub fn brokers(&self) -> &str {
        &self.settings["bootstrap.servers"]
    }

    /// What a client joins to get its tokens, if the cluster wants any.
    pub(super) fn bearers(&self) -> Option<Arc<Bearers>> {
        self.tokens.as_deref().map(Tokens::bearers)
    }

    pub(super) fn lack_of_token(&self) -> Option<Fault> {
        self.tokens.as_ref()?.lack()
    }

    pub fn has_batch_size(&self) -> bool {
        self.settings.contains_key("batch.size")
    }

    pub fn set_batch_size(&mut self, bytes: u64) {
        self.settings.insert("batch.size".to_owned(), bytes.to_string());
    }

    pub fn transaction_timeout(&self) -> Result<Duration> {
        self.number("transaction.timeout.ms").map(Duration::from_millis)
    }

    pub(super) fn window_or_least(&self) -> Window {
        self.window.unwrap_or(Window::for_round_trip(Duration::ZERO))
    }

    /// The bytes that may be on their way to the brokers.
    pub fn window_bytes(&self) -> Result<usize> {
        match self.settings.contains_key(QUEUE_KBYTES) {
            true => Ok(usize::try_from(self.number(QUEUE_KBYTES)? << 10)?),
            false => Ok(self.window_or_least().bytes),
        }
    }

    /// A setting as a producer would have it.
    fn number(&self, key: &str) -> Result<u64> {
        Ok(self.producer("trial").create_native_config()?.get(key)?.trim_end_matches('\0').parse()?)
    }

    fn client(&self, defaults: &[(&str, &str)]) -> ClientConfig {
        let defaults =
            COMMON_DEFAULTS.iter().chain(defaults).map(|(key, value)| ((*key).to_owned(), (*value).to_owned()));
        let mut config: ClientConfig = defaults.chain(self.settings.clone()).collect();
        config.set("allow.auto.create.topics", "false");
        config
    }

    pub fn producer(&self, transactional_id: &str) -> ClientConfig {
        let Window { bytes, linger, slides } = self.window_or_least();
        let sizes = [
            ("message.max.bytes", MAX_RECORD_BYTES),
            // The queue must hold the largest record.
            (QUEUE_KBYTES, bytes.max(MAX_RECORD_BYTES) >> 10),
            // Ordinary rows reach the limit in bytes first. This one bounds what librdkafka spends on many tiny ones.
            ("queue.buffering.max.messages", bytes >> 8),
            ("linger.ms", linger.as_millis() as usize),
        ]
        .map(|(key, number)| (key, number.to_string()));
        let sizes = sizes.each_ref().map(|(key, number)| (*key, number.as_str()));
        let reports = [("delivery.report.only.error", if slides { "false" } else { "true" })];
        let mut config = self.client(&[PRODUCER_DEFAULTS, &sizes, &reports].concat());
        config.set("transactional.id", transactional_id);
        config
    }

    pub fn consumer(&self, isolation: &str) -> ClientConfig {
        let mut config = self.client(CONSUMER_DEFAULTS);
        config.set("isolation.level", isolation).set("enable.partition.eof", "true");
        config.set("enable.auto.commit", "false").set("auto.offset.reset", "earliest");
        config
    }
}

/// The library's own message would quote the setting's value.
pub fn cannot_create(error: KafkaError) -> anyhow::Error {
    Fault::usage(match error {
        KafkaError::ClientConfig(_, reason, key, _) => format!("the Kafka setting {key} was refused: {reason}"),
        other => format!("the Kafka settings were refused: {other}"),
    })
    .into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_fixed_setting_is_refused_with_its_reason() {
        for (key, reason) in FIXED.iter().flat_map(|(keys, _, reason)| keys.iter().map(move |key| (key, reason))) {
            let refusal = KafkaConfig::new(None, [((*key).to_owned(), "7".to_owned())]).err().unwrap();
            assert_eq!(refusal.to_string(), format!("the Kafka setting {key} cannot be changed: {reason}"));
        }
    }
}
