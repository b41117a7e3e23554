//! `schema`. It reads no lake and reaches no server.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use clap::{Args, ValueEnum};

use super::kafka::read_client_file;
use super::stream::ValueFormat;
use super::values::{self, Tables};
use crate::format::sql::{self, Topics};
use crate::format::{avro, every_schema, markdown};
use crate::kafka::{ClientSettings, Registry, Topic};
use crate::schema::{Revision, Schema};
use crate::tables::TableId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum Language {
    /// Avro schemas, one JSON document after another
    Avro,
    /// Flink SQL's CREATE TABLE statements
    Flink,
    /// ksqlDB's CREATE STREAM and CREATE TABLE statements
    Ksqldb,
    /// The column reference
    Markdown,
}

#[derive(Args)]
pub struct SchemaArgs {
    /// What to print
    #[arg(ignore_case = true)]
    language: Language,

    /// Print only this table, or commits, or watchlist
    #[arg(value_parser = schema, value_name = "TABLE")]
    only: Option<&'static Schema>,

    #[command(flatten)]
    topics: TopicArgs,
}

#[derive(Args)]
#[command(next_help_heading = "Topics")]
struct TopicArgs {
    /// The brokers, as the engine reaches them [default: localhost:9092]
    #[arg(long, value_parser = one_line, value_name = "LIST")]
    brokers: Option<String>,

    /// The stream's schema registry, as the engine reaches it. Credentials in the URL are left out
    #[arg(long, value_name = "URL")]
    schema_registry: Option<String>,

    /// The stream's client file, for the brokers and the registry that it names. The flags win over it
    #[arg(long, value_name = "FILE")]
    kafka_config: Option<PathBuf>,

    /// What each topic's name starts with, before a dot
    #[arg(long, default_value = "stellar.pubnet", value_parser = one_line, value_name = "PREFIX")]
    topic_prefix: String,

    /// The tables, with commas between them; also all, history, entries or derived. DDL has commits too [default: all]
    #[arg(long, value_parser = values::tables, value_name = "LIST")]
    tables: Vec<Tables>,

    /// How the stream encodes a topic's values
    #[arg(long, default_value = "avro", ignore_case = true)]
    format: ValueFormat,

    /// The stream's schema revision, which its log and `status` give [default: latest]
    #[arg(long, value_name = "N|latest")]
    schema_revision: Option<Revision>,
}

fn schema(text: &str) -> Result<&'static Schema, String> {
    match every_schema().find(|schema| schema.name == values::normal(text)) {
        Some(schema) => Ok(schema),
        None => values::table(text).map(TableId::schema),
    }
}

/// A line break would end a comment of the DDL.
fn one_line(text: &str) -> Result<String, String> {
    match text.trim() {
        text if text.is_empty() || text.contains(char::is_control) => Err("expected one line of text".to_owned()),
        text => Ok(text.to_owned()),
    }
}

/// The servers that a client file names.
#[derive(Default)]
struct Addresses {
    brokers: Option<String>,
    registry: Option<String>,
}

impl Addresses {
    fn in_file(path: &Path) -> Result<Self> {
        let ClientSettings { kafka, registry } = ClientSettings::sort(read_client_file(path)?)?;
        let brokers = kafka.iter().rfind(|(key, _)| key == "bootstrap.servers" || key == "metadata.broker.list");
        let brokers = brokers.map(|(key, value)| one_line(value).map_err(|why| anyhow!("{key}: {why}")));
        Ok(Self { brokers: brokers.transpose()?, registry: registry.url })
    }
}

impl SchemaArgs {
    pub fn run(&self) -> Result<()> {
        super::print_line(self.text()?.trim_end())
    }

    pub fn text(&self) -> Result<String> {
        let TopicArgs { brokers, schema_registry, topic_prefix, format, .. } = &self.topics;
        let in_file = self.addresses_in_file();
        let brokers = brokers.as_deref().or(in_file.brokers.as_deref()).unwrap_or("localhost:9092");
        let registry = schema_registry.as_deref().or(in_file.registry.as_deref());
        let registry = registry.map(Registry::public_url).transpose()?;
        let is_json = *format == ValueFormat::Json;
        let revision = self.topics.schema_revision.unwrap_or(Revision::LATEST);
        let topics = Topics { brokers, registry: registry.as_deref(), prefix: topic_prefix, is_json, revision };
        let schemas = self.schemas();
        Ok(match self.language {
            Language::Avro => schemas.into_iter().map(|schema| avro::schema_text(schema, revision)).collect(),
            Language::Flink => sql::flink::ddl(&schemas, &topics),
            Language::Ksqldb => sql::ksqldb::ddl(&schemas, &topics),
            Language::Markdown => markdown::reference(&schemas, revision),
        })
    }

    /// A stream's settings are also used where its client file, with its secrets, is not. So that is only a warning.
    fn addresses_in_file(&self) -> Addresses {
        let is_ddl = matches!(self.language, Language::Flink | Language::Ksqldb);
        let Some(path) = self.topics.kafka_config.as_deref().filter(|_| is_ddl) else { return Addresses::default() };
        Addresses::in_file(path).unwrap_or_else(|error| {
            tracing::warn!("the DDL lacks the brokers and the registry of --kafka-config: {error:#}");
            Addresses::default()
        })
    }

    fn schemas(&self) -> Vec<&'static Schema> {
        let listed = Tables::joined(&self.topics.tables);
        let topics = match (self.only, self.language) {
            (Some(schema), _) => return vec![schema],
            (_, Language::Markdown) if listed.is_empty() => return every_schema().collect(),
            _ if listed.is_empty() => Topic::all(TableId::BUILT_IN),
            (_, Language::Flink | Language::Ksqldb) => Topic::all(&listed),
            (_, Language::Avro | Language::Markdown) => listed.into_iter().map(Topic::Table).collect(),
        };
        topics.into_iter().filter_map(Topic::schema).collect()
    }
}
