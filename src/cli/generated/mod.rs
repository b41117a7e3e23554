//! Keeps the files that are made from the code up to date.

mod commands;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use clap::Parser;

use super::{Cli, Command, settings};
use crate::format::every_schema;
use crate::shutdown::Shutdown;

fn printed_by_schema(words: &[&str]) -> String {
    match Cli::parse_from([&["ledgertap", "schema"], words].concat()).command {
        Command::Schema(args) => args.text(&Shutdown::default()).unwrap(),
        _ => unreachable!("the words start with schema"),
    }
}

#[test]
fn generated_files_are_current() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut wanted: BTreeMap<PathBuf, Option<String>> = BTreeMap::new();
    // A schema of no table is wanted gone.
    wanted.extend(fs::read_dir(root.join("schemas/avro")).unwrap().map(|entry| (entry.unwrap().path(), None)));
    let mut want = |path: &str, text| wanted.insert(root.join(path), Some(text));
    for schema in every_schema() {
        want(&format!("schemas/avro/{}.avsc", schema.name), printed_by_schema(&["avro", schema.name]));
    }
    want("schemas/flink.sql", printed_by_schema(&["flink"]));
    want("schemas/ksqldb.sql", printed_by_schema(&["ksqldb"]));
    want("docs/tables.md", printed_by_schema(&["markdown"]));
    want("docs/commands.md", commands::page(settings::grammar::<Cli>()));

    wanted.retain(|path, text| fs::read_to_string(path).ok() != *text);
    if std::env::var_os("REGENERATE").is_none() {
        let stale = Vec::from_iter(wanted.keys());
        return assert!(stale.is_empty(), "{stale:#?} are stale: run `REGENERATE=1 cargo test --lib generated`");
    }
    for (path, text) in wanted {
        text.map_or_else(|| fs::remove_file(&path), |text| fs::write(&path, text)).unwrap();
    }
}
