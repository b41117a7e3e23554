//! Declarations as the column reference.

use crate::schema::{Column, Form, Kind, Missing, Revision, Schema, Type};
use crate::tables::TableId;

const HEAD: &str = "\
# Tables

Every table's columns, as `ledgertap schema markdown` prints them from the declarations in `src/tables`.

A pipeline writes a column that is marked with a revision only at that `--schema-revision` or a later one. The tables
of the group `derived` are written only when `--tables` names them or the group; see [schemas.md](schemas.md).

**In files** is a column's type in the JSON of the `export_*` commands, and what stands there when it has no value.
**In Kafka** is its Avro type in a topic; `--format json`, `tail` and the embedded store have the same columns. A dash
means that the form lacks the column.

| In Kafka | As JSON | Holds |
|---|---|---|
| `decimal(19,7)`, `decimal(38,7)` | A number with its exact digits | An amount in units, of 10^7 stroops each |
| `decimal(20,0)` | A number | An unsigned 64-bit integer |
| `timestamp-millis` | RFC 3339 in UTC; in files, to the second | An instant |
| `bytes` | Base64 | Bytes, most often XDR |
| `string` of JSON | The value itself, nested | Details, predicates and decoded contract values |

| Kind | Rows | Topic |
|---|---|---|
| History | Things that happened. Each key is written once | Kept for good, or for the [cluster's retention](kafka.md#topics) |
| Entry | Changes of ledger entries. A key's last row is its state; a tombstone follows a `deleted` row | Compacted |
| Sighting | Things that never change. A key repeats | Compacted |
| Progress | One for each ledger that is committed or undone | Kept for good |

The tables that are not in files are the group `derived`.

| Table | Kind | Key in Kafka | In files |
|---|---|---|---|
";

/// The page for these tables.
pub fn reference(schemas: &[&Schema], revision: Revision) -> String {
    let index = schemas.iter().map(|schema| {
        let in_files = if has_files(schema) { "Yes" } else { "No" };
        row(&[&format!("[`{0}`](#{0})", schema.name), kind(schema.kind), &schema.key_doc(), in_files])
    });
    [HEAD.to_owned()].into_iter().chain(index).chain(schemas.iter().map(|schema| section(schema, revision))).collect()
}

/// One line of a Markdown table.
pub fn row(cells: &[&str]) -> String {
    cells.iter().map(|cell| format!("| {} ", cell.replace('|', "\\|"))).collect::<String>() + "|\n"
}

fn has_files(schema: &Schema) -> bool {
    TableId::named(schema.name).is_some_and(|table| table.is_in(Form::Files))
}

fn kind(kind: Kind) -> &'static str {
    match kind {
        Kind::History => "History",
        Kind::Entry => "Entry",
        Kind::Sighting => "Sighting",
        Kind::Progress => "Progress",
    }
}

fn section(schema: &Schema, revision: Revision) -> String {
    let mut out = format!("\n## {}\n\n{}\n\nKey: {}\n\n", schema.name, schema.doc(), schema.key_doc());
    out += "| Column | In files | In Kafka | Meaning |\n|---|---|---|---|\n";
    for column in schema.all_columns(revision) {
        describe(&column, column.name, [has_files(schema), true], &mut out);
    }
    out
}

/// Appends the column's line, and those of any record in it. `within` is whether its parent is in files and in Kafka.
fn describe(column: &Column, path: &str, within: [bool; 2], out: &mut String) {
    let shown @ [in_files, in_stream] =
        [within[0] && column.is_in(Form::Files), within[1] && column.is_in(Form::Stream)];
    let cell = |is_shown, form, missing| match (is_shown, column.nullable) {
        (false, _) => "–".to_owned(),
        (true, false) => type_of(column.ty, form),
        (true, true) => format!("{}, or {missing}", type_of(column.ty, form)),
    };
    let files = cell(in_files, Form::Files, missing_in_files(column));
    let kafka = cell(in_stream, Form::Stream, "null");
    let twin = column.twin.map(|twin| format!(" Files repeat it as `{twin}`.")).unwrap_or_default();
    let since = match column.revision() {
        Revision::FIRST => String::new(),
        revision => format!("*Revision {revision}.* "),
    };
    *out += &row(&[&format!("`{path}`"), &files, &kafka, &format!("{since}{}{twin}", column.doc())]);
    if let Type::Record(_, fields) | Type::List(&Type::Record(_, fields)) = column.ty {
        fields.to_vec().iter().for_each(|field| describe(field, &format!("{path}.{}", field.name), shown, out));
    }
}

fn missing_in_files(column: &Column) -> &'static str {
    match (column.missing, column.ty) {
        (Missing::Null, _) => "null",
        (Missing::Absent, _) => "absent",
        (Missing::Filler, Type::Text | Type::Bytes) => "`\"\"`",
        (Missing::Filler, Type::List(_) | Type::Json) => "`[]`",
        (Missing::Filler, _) => "`0`",
    }
}

fn type_of(ty: Type, form: Form) -> String {
    let (in_files, in_stream) = match ty {
        Type::List(item) => return format!("array of {}", type_of(*item, form)),
        Type::Bool => ("boolean", "boolean"),
        Type::Int => ("integer", "int"),
        Type::Long => ("integer", "long"),
        Type::Unsigned => ("integer", "decimal(20,0)"),
        Type::Wide => ("integer", "decimal(38,0)"),
        Type::Double => ("number", "double"),
        Type::Amount(digits) => ("number", &*format!("decimal({digits},7)")),
        Type::Time => ("time", "timestamp-millis"),
        Type::Text => ("string", "string"),
        Type::Bytes => ("base64", "bytes"),
        Type::Json => ("JSON", "string of JSON"),
        Type::Counts => ("object", "map of long"),
        Type::Record(..) => ("object", "record"),
    };
    if form == Form::Files { in_files } else { in_stream }.to_owned()
}
