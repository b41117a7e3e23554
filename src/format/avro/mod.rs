//! Avro: the schema of a declaration, a writer that needs no value tree, and a reader.

mod read;
mod wording;
mod write;

use serde_json::{Value, json};

use crate::schema::{Column, Form, Revision, Schema, Type};
pub use read::Datum;
pub use write::AvroWriter;

/// The first bytes of a value in Confluent's framing.
pub fn frame(schema_id: u32) -> [u8; 5] {
    let [a, b, c, d] = schema_id.to_be_bytes();
    [0, a, b, c, d]
}

/// Splits a value in Confluent's framing into its schema id and its datum.
pub fn unframe(value: &[u8]) -> Option<(u32, &[u8])> {
    let (id, datum) = value.strip_prefix(&[0])?.split_first_chunk()?;
    Some((u32::from_be_bytes(*id), datum))
}

/// The schema of a table's records at a revision.
pub fn schema_text(schema: &Schema, revision: Revision) -> String {
    let doc = |column: Option<&str>, present| wording::doc(schema.name, column, revision, present);
    let record = json!({
        "type": "record",
        "name": schema.record,
        "namespace": "ledgertap",
        "doc": doc(None, format!("{} Key: {}.", schema.doc(), schema.key_doc().trim_end_matches('.'))),
        "fields": fields(schema.columns(Form::Stream, revision), |column| doc(Some(column.name), column.doc())),
    });
    format!("{record:#}\n")
}

/// The CRC-64-AVRO fingerprint of a schema: its eight bytes, low byte first as in Avro's single-object encoding, in hex.
pub fn fingerprint(schema_text: &str) -> anyhow::Result<String> {
    Ok(apache_avro::Schema::parse_str(schema_text)?.fingerprint::<apache_avro::rabin::Rabin>().to_string())
}

fn fields(columns: Vec<Column>, doc: impl Fn(&Column) -> String) -> Value {
    let field = |column: Column| match (type_of(column.ty), column.nullable) {
        (ty, true) => json!({"name": column.name, "type": ["null", ty], "default": null, "doc": doc(&column)}),
        (ty, false) => json!({"name": column.name, "type": ty, "doc": doc(&column)}),
    };
    columns.into_iter().map(field).collect()
}

fn type_of(ty: Type) -> Value {
    let decimal =
        |precision, scale| json!({"type": "bytes", "logicalType": "decimal", "precision": precision, "scale": scale});
    match ty {
        Type::Bool => json!("boolean"),
        Type::Int => json!("int"),
        Type::Long => json!("long"),
        Type::Unsigned => decimal(20, 0),
        Type::Wide => decimal(38, 0),
        Type::Double => json!("double"),
        Type::Amount(digits) => decimal(digits, 7),
        Type::Time => json!({"type": "long", "logicalType": "timestamp-millis"}),
        Type::Text | Type::Json => json!("string"),
        Type::Bytes => json!("bytes"),
        Type::List(item) => json!({"type": "array", "items": type_of(*item)}),
        Type::Counts => json!({"type": "map", "values": "long"}),
        Type::Record(name, columns) => {
            json!({"type": "record", "name": name, "fields": fields(columns.to_vec(), Column::doc)})
        }
    }
}
