//! Today's schemas against the frozen ones, whose records are in users' topics.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use apache_avro::schema_compatibility::{Compatibility, SchemaCompatibility};
use serde_json::{Value, json};

use super::*;
use crate::format::every_schema;

fn schemas(revision: Revision) -> BTreeMap<&'static str, Value> {
    let parse = |schema| serde_json::from_str(&avro::schema_text(schema, revision)).unwrap();
    every_schema().map(|schema| (schema.name, parse(schema))).collect()
}

fn remove_docs(schema: &mut Value) {
    match schema {
        Value::Array(items) => items.iter_mut().for_each(remove_docs),
        Value::Object(object) => {
            object.remove("doc");
            object.values_mut().for_each(remove_docs);
        }
        _ => {}
    }
}

/// A registry asks that each schema reads the other's records. Our own reader, and any that has no registry, also
/// needs the released fields to stay as they are and where they are.
fn check_evolution(released: &Value, today: &Value) -> Result<()> {
    let old = apache_avro::Schema::parse(released.clone())?;
    let new = apache_avro::Schema::parse(today.clone())?;
    let verdict = SchemaCompatibility::mutual_read(&old, &new);
    ensure!(matches!(verdict, Ok(Compatibility::Full)), "they cannot read each other: {verdict:?}");

    let [old, new] = [released, today].map(|schema| {
        let mut fields = schema["fields"].clone();
        remove_docs(&mut fields);
        fields
    });
    for (index, field) in old.as_array().unwrap().iter().enumerate() {
        ensure!(new[index] == *field, "a released field has changed or moved: {field} is now {}", new[index]);
    }
    Ok(())
}

#[test]
fn every_revision_equals_its_frozen_copy_to_the_byte() {
    for revision in Revision::LATEST.and_older() {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("schemas/revision-{revision}"));
        let mut compared = 0;
        for schema in every_schema() {
            let path = folder.join(format!("{}.avsc", schema.name));
            let text = avro::schema_text(schema, revision);
            if std::env::var_os("FREEZE").is_some() && revision == Revision::LATEST && !path.exists() {
                fs::create_dir_all(&folder).and_then(|()| fs::write(&path, &text)).unwrap();
            }
            // A table is frozen from the revision that was the latest when it came.
            let Ok(frozen) = fs::read_to_string(&path) else {
                assert!(revision < Revision::LATEST, "{path:?} is not frozen: run this test with FREEZE=1");
                continue;
            };
            assert!(text == frozen, "{path:?} is frozen: a new column needs a new revision");
            compared += 1;
        }
        assert_eq!(fs::read_dir(&folder).map_or(0, Iterator::count), compared, "a table of {folder:?} is gone");
    }
}

#[test]
fn each_revision_only_appends_to_the_one_before() {
    let revisions: Vec<_> = Revision::LATEST.and_older().map(schemas).collect();
    for (older, newer) in revisions.iter().zip(&revisions[1..]) {
        assert_ne!(older, newer);
        for (table, schema) in older {
            check_evolution(schema, &newer[table]).unwrap_or_else(|error| panic!("{table}: {error}"));
        }
    }
}

#[test]
fn only_a_nullable_column_at_the_end_passes_the_check() {
    let decimal = |scale| json!({"type": "bytes", "logicalType": "decimal", "precision": 19, "scale": scale});
    let field = |name: &str, ty: Value| json!({"name": name, "type": ty});
    let record = |name: &str, fields: &[&Value]| json!({"type": "record", "name": name, "fields": fields});
    let at = &field("at", json!({"type": "long", "logicalType": "timestamp-millis"}));
    let amount = &field("amount", decimal(7));
    let nested = &field("nested", record("Inner", &[at]));
    let optional = &json!({"name": "added", "type": ["null", "long"], "default": null});
    let released = record("Row", &[at, amount, nested]);
    let refusal = |fields: &[&Value]| check_evolution(&released, &record("Row", fields)).unwrap_err().to_string();

    check_evolution(&released, &record("Row", &[at, amount, nested, optional])).unwrap();

    let required = &field("added", json!("long"));
    let rescaled = &field("amount", decimal(2));
    for unreadable in [&[at, amount, nested, required][..], &[at, amount], &[at, rescaled, nested]] {
        assert!(refusal(unreadable).contains("cannot read each other"), "{unreadable:?}");
    }
    let plain = &field("at", json!("long"));
    let grown = &field("nested", record("Inner", &[at, optional]));
    for shifted in
        [&[at, optional, amount, nested][..], &[amount, at, nested], &[plain, amount, nested], &[at, amount, grown]]
    {
        assert!(refusal(shifted).contains("changed or moved"), "{shifted:?}");
    }
}

#[test]
fn every_field_has_a_doc() {
    fn assert_documented(table: &str, schema: &Value) {
        for field in schema["fields"].as_array().into_iter().flatten() {
            assert!(field["doc"].as_str().is_some_and(|doc| !doc.is_empty()), "{field} of {table} has no doc");
            assert_documented(table, &field["type"]);
        }
        let inner = schema.as_array().into_iter().flatten().chain(schema.get("items"));
        inner.for_each(|inner| assert_documented(table, inner));
    }
    schemas(Revision::LATEST).iter().for_each(|(table, schema)| assert_documented(table, schema));
}
