//! `schema`. It reads no lake and reaches no server.

use anyhow::Result;
use clap::{Args, ValueEnum};

use super::stream::ValueFormat;
use super::values::{self, Tables};
use crate::format::sql::{self, Topics};
use crate::format::{avro, every_schema, markdown};
use crate::kafka::{Registry, Topic};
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
    /// The brokers, as the engine reaches them
    #[arg(long, default_value = "localhost:9092", value_parser = one_line, value_name = "LIST")]
    brokers: String,

    /// The stream's schema registry, as the engine reaches it. Credentials in the URL are left out
    #[arg(long, value_name = "URL")]
    schema_registry: Option<String>,

    /// What each topic's name starts with, before a dot
    #[arg(long, default_value = "stellar.pubnet", value_parser = one_line, value_name = "PREFIX")]
    topic_prefix: String,

    /// The tables, with commas between them; also all, history, entries or derived. DDL has commits too [default: all]
    #[arg(long, value_parser = values::tables, value_name = "LIST")]
    tables: Vec<Tables>,

    /// How the stream encodes a topic's values
    #[arg(long, default_value = "avro", ignore_case = true)]
    format: ValueFormat,

    /// The stream's schema revision, which its log and `status` give [default: 1; the column reference has all]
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

impl SchemaArgs {
    pub fn run(&self) -> Result<()> {
        super::print_line(self.text()?.trim_end())
    }

    pub fn text(&self) -> Result<String> {
        let TopicArgs { brokers, schema_registry, topic_prefix, format, .. } = &self.topics;
        let registry = schema_registry.as_deref().map(Registry::public_url).transpose()?;
        let is_json = *format == ValueFormat::Json;
        let revision = self.topics.schema_revision.unwrap_or(match self.language {
            Language::Markdown => Revision::LATEST,
            Language::Avro | Language::Flink | Language::Ksqldb => Revision::FIRST,
        });
        let topics = Topics { brokers, registry: registry.as_deref(), prefix: topic_prefix, is_json, revision };
        let schemas = self.schemas();
        Ok(match self.language {
            Language::Avro => schemas.into_iter().map(|schema| avro::schema_text(schema, revision)).collect(),
            Language::Flink => sql::flink::ddl(&schemas, &topics),
            Language::Ksqldb => sql::ksqldb::ddl(&schemas, &topics),
            Language::Markdown => markdown::reference(&schemas, revision),
        })
    }

    fn schemas(&self) -> Vec<&'static Schema> {
        let listed = Tables::joined(&self.topics.tables);
        let topics = match (self.only, self.language) {
            (Some(schema), _) => return vec![schema],
            (_, Language::Markdown) if listed.is_empty() => return every_schema().collect(),
            _ if listed.is_empty() => Topic::all(TableId::RELEASED),
            (_, Language::Flink | Language::Ksqldb) => Topic::all(&listed),
            (_, Language::Avro | Language::Markdown) => listed.into_iter().map(Topic::Table).collect(),
        };
        topics.into_iter().filter_map(Topic::schema).collect()
    }
}
