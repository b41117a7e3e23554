//! How to reach the brokers, and the client settings that the guarantee rests on.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use rdkafka::ClientConfig;
use rdkafka::error::KafkaError;
use rdkafka::producer::BaseProducer;

use super::auth::Tokens;
use super::distance::Distance;
use super::native::bearer::Bearers;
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

/// Unless the user names a codec, which then has librdkafka's level for it.
const COMPRESSION: &[(&str, &str)] = &[("compression.type", "zstd"), ("compression.level", "1")];

const PRODUCER_DEFAULTS: &[(&str, &str)] = &[
    ("delivery.report.only.error", "true"),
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
    /// Once it has been measured. The user's own settings win over those that follow from it.
    pub distance: Option<Distance>,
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
        let list = brokers.unwrap_or(&settings["bootstrap.servers"]).replace([',', ';'], " ");
        settings.insert("bootstrap.servers".to_owned(), Vec::from_iter(list.split_whitespace()).join(","));
        let tokens = Tokens::take_from(&mut settings)?.map(Arc::new);
        let config = Self { settings, tokens, distance: None };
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

    /// The bytes that may be lent to the producer's queue. Records for a far broker are copied, so that each one's
    /// memory is free as soon as it is acknowledged.
    pub(super) fn most_lent_bytes(&self) -> Result<Option<usize>> {
        let bytes = usize::try_from(self.number(QUEUE_KBYTES)? << 10)?;
        Ok(self.distance.unwrap_or_default().is_near().then_some(bytes / 2))
    }

    /// A larger value is compressed from where it lies. That is a little slower, and spares large batches a copy.
    fn most_copied_bytes(&self) -> usize {
        match self.settings.get("compression.type") {
            // librdkafka's default. Each larger value would be a write of its own to a TLS connection.
            Some(codec) if codec.eq_ignore_ascii_case("none") => 65_535,
            _ if self.distance.unwrap_or_default().is_near() => 2048,
            _ => 128,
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
        let distance = self.distance.unwrap_or_default();
        // The queue must hold the largest record.
        let kbytes =
            self.settings.get(QUEUE_KBYTES).and_then(|text| text.parse().ok()).unwrap_or(MAX_RECORD_BYTES >> 10);
        let sizes = [
            ("message.max.bytes", MAX_RECORD_BYTES),
            (QUEUE_KBYTES, kbytes),
            // Ordinary rows reach the limit in bytes first. This one bounds what librdkafka spends on many tiny ones.
            ("queue.buffering.max.messages", kbytes.saturating_mul(2).clamp(1 << 16, i32::MAX as usize)),
            ("message.copy.max.bytes", self.most_copied_bytes()),
            ("linger.ms", distance.linger().as_millis() as usize),
        ]
        .map(|(key, number)| (key, number.to_string()));
        let sizes = sizes.each_ref().map(|(key, number)| (*key, number.as_str()));
        let compression = if self.settings.contains_key("compression.type") { &[] } else { COMPRESSION };
        let mut config = self.client(&[PRODUCER_DEFAULTS, compression, &sizes].concat());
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
    fn only_a_near_broker_is_lent_values_and_the_users_own_settings_win() {
        let settings = |millis, given: &[(&str, &str)]| {
            let given = given.iter().map(|&(key, value)| (key.to_owned(), value.to_owned()));
            let mut config = KafkaConfig::new(None, given).unwrap();
            config.distance = Some(Distance(Duration::from_millis(millis)));
            let [linger, records] = ["linger.ms", "queue.buffering.max.messages"]
                .map(|key| config.producer("id").get(key).unwrap().parse::<u32>().unwrap());
            (config.most_lent_bytes().unwrap(), linger, records)
        };
        let given = [(QUEUE_KBYTES, "131072"), ("linger.ms", "1")];

        assert_eq!(settings(0, &[]), (Some(16 << 20), 150, 1 << 16));
        assert_eq!(settings(5, &[]), (None, 40, 1 << 16));
        assert_eq!(settings(900, &[]), (None, 70, 1 << 16));
        assert_eq!(settings(0, &given), (Some(64 << 20), 1, 1 << 18));
    }

    #[test]
    fn an_uncompressed_batch_is_copied_into_one_piece() {
        let most_copied = |codec: &str| {
            let config = KafkaConfig::new(None, [("compression.codec".to_owned(), codec.to_owned())]).unwrap();
            config.number("message.copy.max.bytes").unwrap()
        };

        assert_eq!(["none", "zstd"].map(most_copied), [65_535, 2048]);
    }

    #[test]
    fn batches_are_zstd_at_level_1_unless_the_user_names_a_codec_or_a_level() {
        let chosen = |given: &[(&str, &str)]| {
            let given = given.iter().map(|&(key, value)| (key.to_owned(), value.to_owned()));
            let native = KafkaConfig::new(None, given).unwrap().producer("id").create_native_config().unwrap();
            ["compression.type", "compression.level"].map(|key| native.get(key).unwrap().replace('\0', ""))
        };

        assert_eq!(chosen(&[]), ["zstd", "1"]);
        assert_eq!(chosen(&[("compression.level", "5")]), ["zstd", "5"]);
        assert_eq!(chosen(&[("compression.codec", "lz4"), ("message.timeout.ms", "9000")]), ["lz4", "-1"]);
    }

    #[test]
    fn every_fixed_setting_is_refused_with_its_reason() {
        for (key, reason) in FIXED.iter().flat_map(|(keys, _, reason)| keys.iter().map(move |key| (key, reason))) {
            let refusal = KafkaConfig::new(None, [((*key).to_owned(), "7".to_owned())]).err().unwrap();
            assert_eq!(refusal.to_string(), format!("the Kafka setting {key} cannot be changed: {reason}"));
        }
    }

    #[test]
    fn brokers_are_one_list_whatever_separates_them_in_the_flag_or_the_file() {
        for typed in ["a:1,b:2", " a:1, b:2,", "a:1 b:2", "a:1;b:2", "a:1\nb:2\n"] {
            let of_flag = KafkaConfig::new(Some(typed), []).unwrap();
            let of_file = KafkaConfig::new(None, [("bootstrap.servers".to_owned(), typed.to_owned())]).unwrap();
            assert_eq!([of_flag.brokers(), of_file.brokers()], ["a:1,b:2"; 2]);
        }
    }
}
