//! The flags that name a cluster, a registry and a pipeline's topics.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;

use super::{settings, values};
use crate::error::{Fault, fault};
use crate::kafka::{
    ClientSettings, KafkaConfig, Registry, RegistryAuth, RegistrySettings, Topic, TopicOptions, parse_properties,
};
use crate::ledger::Network;
use crate::sink::kafka::{DEFAULT_PIPELINE, Target};

#[derive(Args, Clone)]
#[command(next_help_heading = "Kafka")]
pub struct KafkaArgs {
    /// The brokers to start from, as host:port with commas between them [default: localhost:9092]
    #[arg(long, value_name = "LIST")]
    brokers: Option<String>,

    /// What each topic's name starts with, before a dot [default: stellar.NETWORK]
    #[arg(long, value_parser = values::topic_prefix, value_name = "PREFIX")]
    topic_prefix: Option<String>,

    /// With the prefix, names the transactional id and the checkpoint
    #[arg(long, default_value = DEFAULT_PIPELINE, value_parser = values::pipeline_name, value_name = "NAME")]
    pub pipeline: String,

    /// A librdkafka setting; may be repeated, and wins over --kafka-config
    #[arg(short = 'X', long, value_name = "KEY=VALUE")]
    kafka_option: Vec<String>,

    /// A client.properties file, written for librdkafka or for Java. It may name the registry too
    #[arg(long, value_name = "FILE")]
    kafka_config: Option<PathBuf>,

    /// Partitions of each table's topic, when ledgertap makes it [default: the broker's]
    #[arg(long, value_parser = clap::value_parser!(i32).range(1..=10_000), value_name = "N")]
    partitions: Option<i32>,

    /// Replicas of each topic that ledgertap makes [default: 3 where there are so many brokers, or the cluster's default if that is more]
    #[arg(long, value_parser = clap::value_parser!(i32).range(1..=100), value_name = "N")]
    replication_factor: Option<i32>,

    /// A setting for the topics that ledgertap makes, or as TOPIC:KEY=VALUE for one; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    topic_config: Vec<String>,

    /// The URL of a schema registry, with any base path. With it, Avro gets Confluent's framing
    #[arg(long, value_name = "URL")]
    schema_registry: Option<String>,

    /// A user and password for the registry
    #[arg(long, value_name = "USER:PASSWORD")]
    schema_registry_auth: Option<String>,

    /// A bearer token for the registry
    #[arg(long, value_name = "TOKEN")]
    schema_registry_token: Option<String>,

    /// A PEM file with the CA that signed the registry's certificate
    #[arg(long, value_name = "FILE")]
    schema_registry_ca: Option<PathBuf>,

    /// Only look the schemas up, for a registry that forbids registering them
    #[arg(long)]
    schema_registry_lookup_only: bool,
}

impl KafkaArgs {
    /// `network` is only asked for the default prefix.
    pub fn target(&self, network: impl FnOnce() -> Result<Network>) -> Result<Target> {
        let settings = self.topic_settings()?;
        let ClientSettings { kafka, registry } = self.client_settings()?;
        let config = KafkaConfig::new(self.brokers.as_deref(), kafka)?;
        let registry = self.registry(registry)?;
        let prefix = self.topic_prefix.clone().map_or_else(|| network().map(|network| default_prefix(&network)), Ok)?;
        let topics = TopicOptions {
            partitions: self.partitions,
            replication_factor: self.replication_factor,
            settings,
            keeps_history: false,
        };
        Ok(Target { config, registry, prefix, pipeline: self.pipeline.clone(), topics })
    }

    /// Whether any setting says where in Kafka the pipeline is.
    pub fn is_given(&self) -> bool {
        let Self { brokers, topic_prefix, kafka_config, kafka_option, schema_registry, .. } = self;
        [brokers, topic_prefix, schema_registry].iter().any(|flag| flag.is_some())
            || kafka_config.is_some()
            || !kafka_option.is_empty()
    }

    fn topic_settings(&self) -> Result<Vec<(String, String)>> {
        let setting = |(key, value): (String, String)| {
            let (scope, name) = key.split_once(':').map_or((None, key.as_str()), |(scope, name)| (Some(scope), name));
            if name == "cleanup.policy" {
                fault!(Usage, "--topic-config cannot set cleanup.policy, which follows from each table's kind");
            }
            let scope =
                scope.map(topic).transpose().map_err(|why| Fault::usage(format!("--topic-config {key}: {why}")))?;
            Ok((scope.map_or_else(|| name.to_owned(), |topic| format!("{}:{name}", topic.suffix())), value))
        };
        values::pairs("--topic-config", &self.topic_config)?.into_iter().map(setting).collect()
    }

    fn client_settings(&self) -> Result<ClientSettings> {
        let mut given = self.kafka_config.as_deref().map(read_client_file).transpose()?.unwrap_or_default();
        given.extend(values::pairs("-X", &self.kafka_option)?);
        ClientSettings::sort(given)
    }

    fn registry(&self, in_file: RegistrySettings) -> Result<Option<Registry>> {
        let auth = match (
            self.schema_registry_auth.as_deref().map(|auth| auth.split_once(':')),
            &self.schema_registry_token,
        ) {
            (Some(_), Some(_)) => fault!(Usage, "give --schema-registry-auth or --schema-registry-token, not both"),
            (Some(None), None) => fault!(Usage, "--schema-registry-auth takes USER:PASSWORD"),
            (Some(Some((user, password))), None) => Some(RegistryAuth::Basic(user.to_owned(), password.to_owned())),
            (None, token) => token.as_ref().map(|token| RegistryAuth::Bearer(token.trim().to_owned())),
        };
        let Some(url) = self.schema_registry.clone().or(in_file.url.clone()) else { return Ok(None) };
        // The credentials of one registry are not shown to another.
        let is_same = |other: &String| Registry::public_url(other).ok() == Registry::public_url(&url).ok();
        let mut settings = match in_file.url.as_ref().is_none_or(is_same) {
            true => in_file,
            false => RegistrySettings { auth: None, headers: Default::default(), ..in_file },
        };
        settings.auth = auth.or(settings.auth);
        settings.ca = self.schema_registry_ca.clone().or(settings.ca);
        settings.look_up_only |= self.schema_registry_lookup_only;
        Registry::new(&url, settings).map(Some)
    }

    /// The flags that lead another command to the same pipeline. It needs any credentials too.
    pub fn flags_for(&self, target: &Target) -> String {
        let mut flags = format!(" --brokers {} --topic-prefix {}", target.config.brokers(), target.prefix);
        flags.extend(target.registry.as_ref().map(|registry| format!(" --schema-registry {}", registry.url())));
        flags.extend(self.kafka_config.as_ref().map(|path| format!(" --kafka-config {}", super::stream::quoted(path))));
        flags
    }
}

pub fn default_prefix(network: &Network) -> String {
    format!("stellar.{}", network.name())
}

/// The settings in the file of `--kafka-config`.
pub fn read_client_file(path: &Path) -> Result<Vec<(String, String)>> {
    let read = settings::read_text(path).and_then(|text| parse_properties(&text).map_err(|error| error.to_string()));
    read.map_err(|why| Fault::usage(format!("cannot read {} (--kafka-config): {why}", path.display())).into())
}

/// A topic by its name without the prefix.
pub fn topic(text: &str) -> Result<Topic, String> {
    let special = [Topic::Commits, Topic::Watchlist, Topic::Checkpoint]
        .into_iter()
        .find(|topic| topic.suffix() == values::normal(text));
    special.map_or_else(|| values::table(text).map(Topic::Table), Ok)
}
