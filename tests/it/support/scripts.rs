//! The repository's files, and the programs that `scripts/` runs.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Map, Value};

use super::json_lines;
use super::process::Ledgertap;

/// A file of the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn text_of(path: &str) -> String {
    std::fs::read_to_string(repository(path)).unwrap()
}

/// Runs a program that must succeed, without a time limit, and returns its standard output.
#[track_caller]
pub fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// The names and values of the variables that the Compose file gives ledgertap for the sample lake.
pub fn compose_variables() -> Vec<(String, String)> {
    let settings = text_of("docker-compose.yml") + &text_of("deploy/compose/sample.env");
    let lines = settings.lines().map(str::trim).filter(|line| line.starts_with("LEDGERTAP_"));
    let pairs = lines.map(|line| line.split_once([':', '=']).unwrap());
    pairs.map(|(name, value)| (name.to_owned(), value.trim().to_owned())).collect()
}

/// A Python program of the repository, to be run as ledgertap is.
pub fn python(program: &str) -> Ledgertap {
    let mut command = Command::new(repository("scripts/python"));
    command.arg(repository(program));
    Ledgertap(command)
}

/// Runs a script on Flink, and returns each query's rows as objects. The runner limits each statement's time.
pub fn flink(script: &str) -> Vec<Vec<Value>> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, script).unwrap();
    let output = output_of(Command::new(repository("scripts/flink")).arg(file.path()));
    let rows = |result: Value| {
        let names = || result["columns"].as_array().unwrap().iter().map(|name| name.as_str().unwrap().to_owned());
        let object = |row: &Value| names().zip(row.as_array().unwrap().iter().cloned()).collect::<Map<_, _>>().into();
        result["rows"].as_array().unwrap().iter().map(object).collect()
    };
    json_lines(&output).into_iter().map(rows).collect()
}

/// A statement after which queries of `table` end where its topic does.
pub fn bounded(table: &str) -> String {
    format!("ALTER TABLE `{table}` SET ('scan.bounded.mode' = 'latest-offset');\n")
}
