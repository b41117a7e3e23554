//! `schema`. It reaches no broker, and asks a source only for its network.

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use clap::{Args, ValueEnum};

use super::decode::DecodeArgs;
use super::kafka::{default_prefix, read_client_file};
use super::outputs::{CloudArgs, PARQUET_FOLDER, Staging};
use super::source::SourceArgs;
use super::stream::ValueFormat;
use super::values::{self, Tables};
use crate::engine::TableChoice;
use crate::error::{Fault, fault};
use crate::format::connect::{self, Database};
use crate::format::sql::{self, Topics};
use crate::format::{avro, every_schema, markdown};
use crate::kafka::{ClientSettings, Registry, Topic};
use crate::schema::{Revision, Schema};
use crate::shutdown::Shutdown;
use crate::tables::{Catalog, Decoder, TableId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum Language {
    /// Avro schemas, one JSON document after another
    Avro,
    /// Flink SQL's CREATE TABLE statements
    Flink,
    /// ksqlDB's CREATE STREAM and CREATE TABLE statements
    Ksqldb,
    /// The Kafka Connect sink that keeps the tables in Postgres
    Connect,
    /// The CREATE TABLE statements of those tables
    Postgres,
    /// DuckDB's views of the files that export_parquet has written
    Duckdb,
    /// The column reference
    Markdown,
}

#[derive(Args)]
pub struct SchemaArgs {
    /// What to print
    #[arg(ignore_case = true)]
    language: Language,

    /// Print only this table, or commits, or watchlist. For duckdb, the export's folder or URL, by default exported_parquet/
    #[arg(value_name = "TABLE|DIR")]
    only: Option<String>,

    #[command(flatten)]
    topics: TopicArgs,

    /// For connect: the Postgres database and its user. A password is left out
    #[arg(
        long,
        default_value = "postgresql://postgres@localhost:5432/postgres",
        value_name = "URL",
        help_heading = "Connect"
    )]
    database: String,

    #[command(flatten)]
    decode: DecodeArgs,
    #[command(flatten)]
    source: SourceArgs,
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

    /// A setting of the stream's client, for the same two; may be repeated
    #[arg(short = 'X', long, value_name = "KEY=VALUE")]
    kafka_option: Vec<String>,

    /// What each topic's name starts with, before a dot [default: stellar.NETWORK]
    #[arg(long, value_parser = values::topic_prefix, value_name = "PREFIX")]
    topic_prefix: Option<String>,

    /// The tables, with commas between them; also all, history, entries or derived. DDL has commits too [default: all]
    #[arg(long, value_parser = values::tables, value_name = "LIST")]
    tables: Vec<Tables>,

    /// Tables to print beside those
    #[arg(long, value_parser = values::tables, value_name = "LIST")]
    add_tables: Vec<Tables>,

    /// Tables to leave out
    #[arg(long, value_parser = values::tables, value_name = "LIST")]
    drop_tables: Vec<Tables>,

    /// The stream's subjects. With any, the DDL has the watchlist's topic too
    #[arg(long, value_name = "SUBJECT|FILE")]
    watch: Vec<PathBuf>,

    /// How the stream encodes a topic's values
    #[arg(long, default_value = "avro", ignore_case = true)]
    format: ValueFormat,

    /// The stream's schema revision, which its log and `status` give [default: latest]
    #[arg(long, value_name = "N|latest")]
    schema_revision: Option<Revision>,
}

fn schema(text: &str, catalog: &Catalog) -> Result<&'static Schema> {
    match every_schema().find(|schema| schema.name == values::normal(text)) {
        Some(schema) => Ok(schema),
        None => Ok(catalog.resolve(values::table(text).map_err(Fault::usage)?)?.schema()),
    }
}

/// A line break would end a comment of the DDL.
fn one_line(text: &str) -> Result<String, String> {
    match text.trim() {
        text if text.is_empty() || text.contains(char::is_control) => Err("expected one line of text".to_owned()),
        text => Ok(text.to_owned()),
    }
}

impl Language {
    /// Whether what is printed says where the topics are.
    fn names_topics(self) -> bool {
        matches!(self, Self::Flink | Self::Ksqldb | Self::Connect)
    }
}

impl TopicArgs {
    /// The brokers and the registry, without credentials.
    fn addresses(&self) -> Result<(String, Option<String>)> {
        // A stream's settings are also used where its client file, with its secrets, is not. So that is only a warning.
        let mut given = self.kafka_config.as_deref().map_or(Ok(Vec::new()), read_client_file).unwrap_or_else(|error| {
            tracing::warn!("this lacks the brokers and the registry of --kafka-config: {error:#}");
            Vec::new()
        });
        given.extend(values::pairs("-X", &self.kafka_option)?);
        let ClientSettings { kafka, registry } = ClientSettings::sort(given)?;
        let named = kafka.iter().rfind(|(key, _)| key == "bootstrap.servers" || key == "metadata.broker.list");
        let brokers = match (&self.brokers, named) {
            (Some(brokers), _) => brokers.clone(),
            (None, Some((key, value))) => one_line(value).map_err(|why| anyhow!("{key}: {why}"))?,
            (None, None) => "localhost:9092".to_owned(),
        };
        let registry = self.schema_registry.as_deref().or(registry.url.as_deref());
        Ok((brokers, registry.map(Registry::public_url).transpose()?))
    }

    /// The tables of a new stream with these settings.
    fn tables(&self, decoder: Option<&Decoder>) -> Result<Vec<TableId>> {
        let choice = TableChoice {
            offered: TableId::BUILT_IN.to_vec(),
            listed: (!self.tables.is_empty()).then(|| Tables::merged(&self.tables)),
            add: Tables::merged(&self.add_tables),
            drop: Tables::merged(&self.drop_tables),
        };
        choice.with_declared(decoder)
    }
}

impl SchemaArgs {
    pub fn run(&self, shutdown: &Shutdown) -> Result<()> {
        super::print_line(self.text(shutdown)?.trim_end())
    }

    pub fn text(&self, shutdown: &Shutdown) -> Result<String> {
        let revision = self.topics.schema_revision.unwrap_or(Revision::LATEST);
        let schemas = if self.language == Language::Duckdb { Vec::new() } else { self.schemas()? };
        let (prefix, (brokers, registry)) = match self.language.names_topics() {
            true => (self.prefix(shutdown)?, self.topics.addresses()?),
            false => Default::default(),
        };
        let is_json = self.topics.format == ValueFormat::Json;
        let topics = Topics { brokers: &brokers, registry: registry.as_deref(), prefix: &prefix, is_json, revision };
        Ok(match self.language {
            Language::Avro => schemas.into_iter().map(|schema| avro::schema_text(schema, revision)).collect(),
            Language::Flink => sql::flink::ddl(&schemas, &topics),
            Language::Ksqldb => sql::ksqldb::ddl(&schemas, &topics),
            Language::Connect => connect::connector(&schemas, &topics, &Database::parse(&self.database)?)?,
            Language::Postgres => connect::postgres_ddl(&schemas, revision),
            Language::Duckdb => self.views()?,
            Language::Markdown => markdown::reference(&schemas, revision),
        })
    }

    fn views(&self) -> Result<String> {
        let output = CloudArgs::default().by_table(
            self.only.as_deref().unwrap_or(PARQUET_FOLDER),
            &self.source.access(),
            &Staging::new(None),
        )?;
        let chosen = self.topics.tables(self.decode.read()?.as_deref())?;
        let mut names = output.table_names()?;
        names.retain(|name| TableId::named(name).is_none_or(|table| chosen.contains(&table)));
        if names.is_empty() {
            fault!(Usage, "{} has no files of these tables", output.place(); "give the --output of export_parquet, as in: schema duckdb history");
        }
        Ok(sql::duckdb::ddl(&output.place(), &names))
    }

    fn prefix(&self, shutdown: &Shutdown) -> Result<String> {
        match &self.topics.topic_prefix {
            Some(prefix) => Ok(prefix.clone()),
            None => Ok(default_prefix(&self.source.network(shutdown)?)),
        }
    }

    fn schemas(&self) -> Result<Vec<&'static Schema>> {
        let decoder = self.decode.read()?;
        let decoder = decoder.as_deref();
        if let Some(name) = &self.only {
            return Ok(vec![schema(name, &Catalog::joined(decoder.map(Decoder::catalog)))?]);
        }
        let is_all = self.topics.tables.is_empty();
        let is_watched = !self.topics.watch.is_empty() || decoder.is_some_and(|it| it.code().next().is_some());
        let (has_commits, has_watchlist) = match self.language {
            Language::Flink | Language::Ksqldb => (true, is_watched),
            Language::Avro => (is_all, is_all && is_watched),
            Language::Connect | Language::Postgres => (false, is_watched),
            Language::Markdown | Language::Duckdb => (is_all, is_all),
        };
        let tables = self.topics.tables(decoder)?.into_iter().map(Topic::Table);
        let topics =
            tables.chain(has_commits.then_some(Topic::Commits)).chain(has_watchlist.then_some(Topic::Watchlist));
        Ok(topics.filter_map(Topic::schema).collect())
    }
}
