//! Flink SQL, for its Kafka connectors.

use super::units::{DECIMALS, Dialect, View};
use super::{KEY, Relation, Topics, lines, literal};
use crate::schema::{Column, Schema, Type};
use crate::tables::TableId;

const HEAD: &str = "\
-- ledgertap's topics as Flink SQL tables. Made by `ledgertap schema flink`.
-- A secured broker or registry needs its options added: no credential is written here.
";

const DIALECT: Dialect = Dialect {
    quote: '`',
    // Flink rounds a product or a quotient of wide decimals, and reads an exponent exactly.
    shifted: |digits, decimals| {
        format!("TRY_CAST({digits} || 'E-' || CAST({decimals} AS STRING) AS DECIMAL(38, {DECIMALS}))")
    },
};

/// A `CREATE TABLE` for each way to read each topic, and the views in units.
pub fn ddl(schemas: &[&Schema], topics: &Topics) -> String {
    let tables = Relation::all(schemas).map(|relation| statement(relation, topics));
    let has_tokens = schemas.iter().any(|schema| schema.name == TableId::TOKENS.name());
    let with_view = Relation::all(schemas).filter(|relation| relation.is_current && has_tokens);
    HEAD.to_owned() + &String::from_iter(tables.chain(with_view.filter_map(|relation| view(relation, topics))))
}

fn view(relation: Relation, topics: &Topics) -> Option<String> {
    let columns = relation.columns(topics);
    let view = View::of(&columns, &DIALECT)?;
    let names = [KEY].into_iter().chain(columns.iter().map(|column| column.name));
    let selected = names.map(|name| view.in_units(name).unwrap_or_else(|| view.column(name))).collect();
    Some(format!(
        "\nCREATE VIEW IF NOT EXISTS {};\n",
        view.definition(relation.schema.name, &relation.name(), selected)
    ))
}

fn statement(relation: Relation, topics: &Topics) -> String {
    let key = format!("`{KEY}` STRING NOT NULL COMMENT {}", literal(&relation.key_doc()));
    let column = |column: Column| format!("{} COMMENT {}", field(&column, topics), literal(&column.doc()));
    let mut body = vec![key];
    body.extend(relation.columns(topics).into_iter().map(column));
    // About one ledger: a commit does not show in all partitions at one instant.
    body.extend(
        relation.has_event_time().then(|| "WATERMARK FOR `closed_at` AS `closed_at` - INTERVAL '5' SECOND".to_owned()),
    );
    body.extend(relation.is_current.then(|| format!("PRIMARY KEY (`{KEY}`) NOT ENFORCED")));
    let name = relation.name();
    let doc = literal(&relation.doc());
    format!(
        "\nCREATE TABLE IF NOT EXISTS `{name}` ({}) COMMENT {doc}\nWITH ({});\n",
        lines(body),
        options(relation, topics)
    )
}

fn options(relation: Relation, topics: &Topics) -> String {
    let topic = relation.topic(topics);
    // The upsert connector takes neither option: it always starts at the earliest offset, and its key is the primary.
    let connector: &[_] = match relation.is_current {
        true => &[("connector", "upsert-kafka")],
        false => &[("connector", "kafka"), ("scan.startup.mode", "earliest-offset"), ("key.fields", KEY)],
    };
    let common = [
        ("topic", topic.as_str()),
        ("properties.bootstrap.servers", topics.brokers),
        ("properties.isolation.level", "read_committed"),
        ("scan.watermark.idle-timeout", "15s"),
        ("key.format", "raw"),
        ("value.fields-include", "EXCEPT_KEY"),
    ];
    let format: &[_] = match (topics.is_json, topics.registry) {
        (true, _) => &[("value.format", "json"), ("value.json.timestamp-format.standard", "ISO-8601")],
        (false, Some(url)) => &[("value.format", "avro-confluent"), ("value.avro-confluent.url", url)],
        (false, None) => &[("value.format", "avro")],
    };
    lines([connector, &common, format].concat().into_iter().map(|(key, value)| format!("'{key}' = {}", literal(value))))
}

/// The plain `avro` format takes the writer's schema from the DDL, so nullability is exact at every depth.
fn field(column: &Column, topics: &Topics) -> String {
    format!("`{}` {}{}", column.name, type_of(column.ty, topics), if column.nullable { "" } else { " NOT NULL" })
}

fn type_of(ty: Type, topics: &Topics) -> String {
    match ty {
        Type::Bool => "BOOLEAN".to_owned(),
        Type::Int => "INT".to_owned(),
        Type::Long => "BIGINT".to_owned(),
        Type::Unsigned => "DECIMAL(20, 0)".to_owned(),
        Type::Wide => "DECIMAL(38, 0)".to_owned(),
        Type::Double => "DOUBLE".to_owned(),
        Type::Amount(digits) => format!("DECIMAL({digits}, 7)"),
        // The `json` format reads a closing `Z` only into the one type, and the Avro formats know only the other.
        Type::Time if topics.is_json => "TIMESTAMP_LTZ(3)".to_owned(),
        Type::Time => "TIMESTAMP(3)".to_owned(),
        Type::Text | Type::Json => "STRING".to_owned(),
        Type::Bytes => "BYTES".to_owned(),
        Type::List(item) => format!("ARRAY<{} NOT NULL>", type_of(*item, topics)),
        Type::Counts => "MAP<STRING NOT NULL, BIGINT NOT NULL>".to_owned(),
        Type::Record(_, columns) => {
            format!(
                "ROW<{}>",
                columns.to_vec().iter().map(|column| field(column, topics)).collect::<Vec<_>>().join(", ")
            )
        }
    }
}
