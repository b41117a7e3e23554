//! How to reach the brokers, and the client settings that the guarantee rests on.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;
use rdkafka::ClientConfig;
use rdkafka::error::KafkaError;
use rdkafka::producer::BaseProducer;

use crate::error::{Fault, fault};
use crate::observe::secrets;

/// The largest record, and the `max.message.bytes` of the topics that ledgertap makes.
pub const MAX_RECORD_BYTES: usize = 32 << 20;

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
    // The wait for a commit's last batch.
    ("linger.ms", "5"),
    // Ordinary rows reach the limit in bytes first. This one bounds what librdkafka spends on many tiny ones.
    ("queue.buffering.max.messages", "30000"),
    ("delivery.report.only.error", "true"),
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

/// The names under which librdkafka also knows a setting that has a default here.
const ALIASES: &[(&str, &str)] = &[
    ("compression.codec", "compression.type"),
    ("queue.buffering.max.ms", "linger.ms"),
    ("metadata.broker.list", "bootstrap.servers"),
];

/// The brokers and the user's librdkafka settings. It has no `Debug`, since those hold passwords.
#[derive(Clone)]
pub struct KafkaConfig {
    settings: BTreeMap<String, String>,
}

impl KafkaConfig {
    /// Later settings win over earlier ones, and `brokers` over all.
    pub fn new(brokers: Option<&str>, given: impl IntoIterator<Item = (String, String)>) -> Result<Self> {
        let mut settings = BTreeMap::from([("bootstrap.servers".to_owned(), "localhost:9092".to_owned())]);
        for (key, value) in given.into_iter().flat_map(from_java) {
            if ["password", "secret", "token", "key.pem", "oauthbearer.config"].iter().any(|word| key.contains(word)) {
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
        let config = Self { settings };
        // Settings that clash show only in a whole client. Without brokers, it connects to nothing.
        config.producer("trial").remove("bootstrap.servers").create::<BaseProducer>().map_err(cannot_create)?;
        Ok(config)
    }

    pub fn brokers(&self) -> &str {
        &self.settings["bootstrap.servers"]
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

    pub fn queue_bytes(&self) -> Result<usize> {
        Ok(usize::try_from(self.number("queue.buffering.max.kbytes")? << 10)?)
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

    pub fn admin(&self) -> ClientConfig {
        self.client(&[])
    }

    pub fn producer(&self, transactional_id: &str) -> ClientConfig {
        // The queue must hold the largest record.
        let (largest, queue) = (MAX_RECORD_BYTES.to_string(), (MAX_RECORD_BYTES >> 10).to_string());
        let sizes = [("message.max.bytes", largest.as_str()), ("queue.buffering.max.kbytes", queue.as_str())];
        let mut config = self.client(&[PRODUCER_DEFAULTS, &sizes].concat());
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

/// Files written for Java's clients give SASL's user and password inside `sasl.jaas.config`.
fn from_java((key, value): (String, String)) -> Vec<(String, String)> {
    let option = |name: &str| {
        let rest = value.split_once(name)?.1.trim_start().strip_prefix('=')?.trim_start();
        let quote = rest.chars().next().filter(|quote| matches!(quote, '"' | '\''))?;
        Some((format!("sasl.{name}"), rest[1..].split_once(quote)?.0.to_owned()))
    };
    match (key.as_str(), option("username"), option("password")) {
        ("sasl.jaas.config", Some(user), Some(password)) => vec![user, password],
        _ => vec![(key, value)],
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

/// Reads a `client.properties` file. Backslashes stand for themselves, except at the end of a line.
pub fn parse_properties(text: &str) -> Result<Vec<(String, String)>> {
    let (mut settings, mut logical) = (Vec::new(), String::new());
    for (index, line) in text.lines().map(str::trim).chain([""]).enumerate() {
        if logical.is_empty() && (line.is_empty() || line.starts_with(['#', '!'])) {
            continue;
        }
        logical.push_str(line);
        if logical.ends_with('\\') {
            logical.pop();
            continue;
        }
        let Some((key, value)) = logical.split_once(['=', ':']) else {
            fault!(Usage, "line {} is not key=value", index + 1)
        };
        settings.push((key.trim().to_owned(), value.trim().to_owned()));
        logical.clear();
    }
    Ok(settings)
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
