//! Declarations as the configuration of a Kafka Connect sink that keeps their topics in Postgres, and as its tables.

use anyhow::Result;
use serde_json::{Map, json};
use url::Url;

use super::sql::{KEY, Topics, lines};
use crate::error::fault;
use crate::schema::{Column, Form, Revision, Schema, Type};

/// Between the name of a record and that of its field.
const NESTED: &str = "__";

type Settings = Vec<(String, String)>;

/// A Postgres database as JDBC names it, and its user. It holds no password.
#[derive(Clone, Debug)]
pub struct Database {
    url: String,
    user: String,
}

impl Database {
    /// Takes libpq's form of URL, or JDBC's. The error does not quote it, since it may have a password.
    pub fn parse(text: &str) -> Result<Self> {
        let url = Url::parse(text.trim().trim_start_matches("jdbc:")).ok();
        let Some(url) = url.filter(|url| ["postgres", "postgresql"].contains(&url.scheme()) && url.has_host()) else {
            fault!(Usage, "--database takes a URL such as postgresql://user@host:5432/name");
        };
        let (users, options): (Vec<_>, Vec<_>) =
            url.query_pairs().filter(|(key, _)| !key.ends_with("password")).partition(|(key, _)| key == "user");
        let user = match (users.last(), url.username()) {
            (Some((_, user)), _) => user.to_string(),
            (None, "") => "postgres".to_owned(),
            (None, user) => percent_encoding::percent_decode_str(user).decode_utf8_lossy().into_owned(),
        };
        let options = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(options).finish();
        let place = &url[url::Position::BeforeHost..url::Position::AfterPort];
        let name = url.path().trim_start_matches('/');
        Ok(Self { url: format!("jdbc:postgresql://{place}/{name}?{options}").trim_end_matches('?').to_owned(), user })
    }
}

/// The connector, as Connect's REST API and its standalone worker take it.
pub fn connector(schemas: &[&Schema], topics: &Topics, database: &Database) -> Result<String> {
    let Some(registry) = topics.registry.filter(|_| !topics.is_json) else {
        fault!(
            Usage,
            "Connect takes each table's columns from a schema registry, so it needs Avro with one";
            "give the stream's --schema-registry"
        );
    };
    let names = Vec::from_iter(schemas.iter().map(|schema| format!("{}.{}", topics.prefix, schema.name)));
    let mut settings = owned(&[
        ("connector.class", "io.debezium.connector.jdbc.JdbcSinkConnector"),
        ("topics", &names.join(",")),
        ("consumer.override.isolation.level", "read_committed"),
        ("key.converter", "org.apache.kafka.connect.storage.StringConverter"),
        ("connection.url", &database.url),
        ("connection.username", &database.user),
        ("connection.password", "${env:POSTGRES_PASSWORD}"),
        ("insert.mode", "upsert"),
        ("delete.enabled", "true"),
        ("primary.key.mode", "record_key"),
        ("schema.evolution", "basic"),
        ("quote.identifiers", "true"),
    ]);
    settings.extend(converter(registry));
    let mut is_nested = false;
    let mut left_out = Vec::new();
    for schema in schemas {
        let columns = schema.columns(Form::Stream, topics.revision);
        is_nested |= columns.iter().any(|column| matches!(column.ty, Type::Record(..)));
        let unwritable = flattened(&columns).into_iter().filter(|&(_, ty)| postgres_type(ty).is_none());
        left_out.extend(unwritable.map(|(name, _)| format!("{}:{name}", schema.name)));
    }
    settings.extend(transforms(is_nested));
    settings.extend((!left_out.is_empty()).then(|| ("field.exclude.list".to_owned(), left_out.join(","))));
    let config = Map::from_iter(settings.into_iter().map(|(key, value)| (key, value.into())));
    Ok(serde_json::to_string_pretty(&json!({"name": format!("{}-postgres", topics.prefix), "config": config}))? + "\n")
}

fn owned(settings: &[(&str, &str)]) -> Settings {
    settings.iter().map(|&(key, value)| (key.to_owned(), value.to_owned())).collect()
}

/// The registry's own Avro converter. Apicurio shows itself by the path under which it has Confluent's API.
fn converter(registry: &str) -> Settings {
    match registry.rsplit_once("/apis/ccompat/") {
        Some((apicurio, _)) => owned(&[
            ("value.converter", "io.apicurio.registry.utils.converter.AvroConverter"),
            ("value.converter.apicurio.registry.url", &format!("{apicurio}/apis/registry/v2")),
            ("value.converter.apicurio.registry.as-confluent", "true"),
            ("value.converter.apicurio.registry.use-id", "contentId"),
            ("value.converter.apicurio.registry.headers.enabled", "false"),
        ]),
        None => owned(&[
            ("value.converter", "io.confluent.connect.avro.AvroConverter"),
            ("value.converter.schema.registry.url", registry),
        ]),
    }
}

/// What makes a record a row: a key with a field, no nested columns, and the table's name for the topic's.
fn transforms(is_nested: bool) -> Settings {
    let class = |name| format!("org.apache.kafka.connect.transforms.{name}");
    let mut settings = owned(&[
        ("transforms", if is_nested { "key,table,flat" } else { "key,table" }),
        ("transforms.key.type", &class("HoistField$Key")),
        ("transforms.key.field", KEY),
        ("transforms.table.type", &class("RegexRouter")),
        ("transforms.table.regex", r".*\.([^.]+)"),
        ("transforms.table.replacement", "$1"),
    ]);
    if is_nested {
        settings
            .extend(owned(&[("transforms.flat.type", &class("Flatten$Value")), ("transforms.flat.delimiter", NESTED)]));
    }
    settings
}

/// The tables that the connector writes. It makes a missing one from its topic's first record, and if that is a
/// tombstone, the table has only a key and every row after it is refused.
pub fn postgres_ddl(schemas: &[&Schema], revision: Revision) -> String {
    let statement = |schema: &&Schema| {
        let columns = flattened(&schema.columns(Form::Stream, revision)).into_iter();
        let columns = columns.filter_map(|(name, ty)| Some(format!("\"{name}\" {}", postgres_type(ty)?)));
        let body = lines([format!("\"{KEY}\" text PRIMARY KEY")].into_iter().chain(columns));
        format!("\nCREATE TABLE IF NOT EXISTS \"{}\" ({body});\n", schema.name)
    };
    let head =
        "-- The tables that the connector of `ledgertap schema connect` keeps. Made by `ledgertap schema postgres`.\n";
    head.to_owned() + &String::from_iter(schemas.iter().map(statement))
}

/// Each column, with a record's fields in the record's place.
fn flattened(columns: &[Column]) -> Vec<(String, Type)> {
    let of = |column: &Column| match column.ty {
        Type::Record(_, fields) => {
            let fields = flattened(&fields.to_vec()).into_iter();
            fields.map(|(field, ty)| (format!("{}{NESTED}{field}", column.name), ty)).collect()
        }
        ty => vec![(column.name.to_owned(), ty)],
    };
    columns.iter().flat_map(of).collect()
}

/// `None` for what the sink cannot write. For a list of bytes it would store the names of Java's buffers, with no error.
fn postgres_type(ty: Type) -> Option<String> {
    let name = match ty {
        Type::Counts | Type::Record(..) | Type::List(Type::Bytes | Type::Time | Type::List(_)) => return None,
        Type::List(&item) => return postgres_type(item).map(|item| item + "[]"),
        Type::Amount(digits) => return Some(format!("numeric({digits}, 7)")),
        Type::Bool => "boolean",
        Type::Int => "integer",
        Type::Long => "bigint",
        Type::Unsigned => "numeric(20, 0)",
        Type::Wide => "numeric(38, 0)",
        Type::Double => "double precision",
        Type::Time => "timestamp",
        Type::Text | Type::Json => "text",
        Type::Bytes => "bytea",
    };
    Some(name.to_owned())
}
