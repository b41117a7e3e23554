//! ksqlDB's SQL. No test runs it; docs/consuming.md says what has been run.

use super::{KEY, Relation, Topics, lines, literal};
use crate::schema::{Schema, Type};

/// A stream or table for each way to read each topic.
pub fn ddl(schemas: &[&Schema], topics: &Topics) -> String {
    let registry = match (topics.is_json, topics.registry) {
        (true, _) => String::new(),
        (false, Some(url)) => format!("--   ksql.schema.registry.url={url}\n"),
        (false, None) => {
            "--   ksql.schema.registry.url=(the --schema-registry of the stream: AVRO needs one)\n".to_owned()
        }
    };
    let head = format!(
        "-- The topics of ledgertap as ksqlDB streams and tables. Made by `ledgertap schema ksqldb`.\n\
         -- Run it after `ledgertap stream` has made the topics, on a server with these settings:\n\
         --   bootstrap.servers={}\n\
         {registry}\
         --   ksql.streams.processing.guarantee=exactly_once_v2\n\
         --   ksql.streams.consumer.isolation.level=read_committed\n\n\
         -- Without these two, ksqlDB reads aborted transactions: the guarantee does not reach a query\n\
         -- without EMIT CHANGES. A SET lasts for one session.\n\
         SET 'processing.guarantee' = 'exactly_once_v2';\n\
         SET 'isolation.level' = 'read_committed';\n\
         SET 'auto.offset.reset' = 'earliest';\n",
        topics.brokers
    );
    Relation::all(schemas).fold(head, |ddl, relation| ddl + &statement(relation, topics))
}

fn statement(relation: Relation, topics: &Topics) -> String {
    let (kind, key) = match relation.is_current {
        // A source table copies its whole topic to the server's disk, whether or not a query reads it.
        true if relation.is_current_history() => ("TABLE", "PRIMARY KEY"),
        true => ("SOURCE TABLE", "PRIMARY KEY"),
        false => ("SOURCE STREAM", "KEY"),
    };
    let mut body = vec![format!("{}\n  {} VARCHAR {key}", comment(&relation.key_doc()), identifier(KEY))];
    body.extend(relation.columns(topics).iter().map(|column| {
        format!("{}\n  {} {}", comment(&column.doc()), identifier(column.name), type_of(column.ty, topics))
    }));
    let topic = relation.topic(topics);
    let format = if topics.is_json { "JSON" } else { "AVRO" };
    let mut options = vec![("KAFKA_TOPIC", topic.as_str()), ("KEY_FORMAT", "KAFKA"), ("VALUE_FORMAT", format)];
    // A tombstone has no column to take a time from, and a table must not lose one.
    if !relation.is_current && relation.has_event_time() {
        options.push(("TIMESTAMP", "CLOSED_AT"));
        options.extend(topics.is_json.then_some(("TIMESTAMP_FORMAT", "yyyy-MM-dd'T'HH:mm:ss.SSSX")));
    }
    format!(
        "\n{}\nCREATE {kind} IF NOT EXISTS {} ({}) WITH ({});\n",
        comment(&relation.doc()),
        identifier(&relation.name()),
        lines(body),
        lines(options.into_iter().map(|(key, value)| format!("{key} = {}", literal(value))))
    )
}

/// In upper case, a quoted name is the one that a query means by the bare word, and it matches a field of any case.
fn identifier(name: &str) -> String {
    format!("`{}`", name.to_ascii_uppercase())
}

/// Without straight quotes, so that a tool which splits a script by its quotes is not misled.
fn comment(doc: &str) -> String {
    format!("-- {}", doc.replace('\'', "’"))
}

fn type_of(ty: Type, topics: &Topics) -> String {
    let name = match ty {
        Type::Amount(digits) => return format!("DECIMAL({digits}, 7)"),
        Type::List(item) => return format!("ARRAY<{}>", type_of(*item, topics)),
        Type::Record(_, columns) => {
            let fields =
                columns.to_vec().into_iter().map(|field| identifier(field.name) + " " + &type_of(field.ty, topics));
            return format!("STRUCT<{}>", fields.collect::<Vec<_>>().join(", "));
        }
        // In JSON, ksqlDB takes only a count of milliseconds for a TIMESTAMP.
        Type::Time if !topics.is_json => "TIMESTAMP",
        Type::Time | Type::Text | Type::Json => "VARCHAR",
        Type::Bool => "BOOLEAN",
        Type::Int => "INT",
        Type::Long => "BIGINT",
        Type::Unsigned => "DECIMAL(20, 0)",
        Type::Wide => "DECIMAL(38, 0)",
        Type::Double => "DOUBLE",
        Type::Bytes => "BYTES",
        Type::Counts => "MAP<VARCHAR, BIGINT>",
    };
    name.to_owned()
}
