//! The examples that end each command's `--help`. A test runs them all, in the order of the commands, in one folder.

use clap::Command;

/// What makes the `lake` and the `archive` that the examples read.
const SAMPLE: &str = "ledgertap sample lake --archive archive";

const FILL_STORE: &str = "stream --source lake -s 2 -e 20 --sink kv";

/// Gives a command and those under it their examples.
pub fn attach(command: Command) -> Command {
    let lines = of(command.get_name());
    let mut help = command.get_after_help().map(|help| format!("{help}\n\n")).unwrap_or_default();
    help += &match lines.iter().any(|line| line.contains("--source lake") || line.starts_with("export_snapshot")) {
        true => format!("Examples, after `{SAMPLE}`:"),
        false => "Examples:".to_owned(),
    };
    lines.iter().for_each(|line| help += &format!("\n  ledgertap {line}"));
    let command = command.mut_subcommands(attach);
    if lines.is_empty() { command } else { command.after_help(help) }
}

/// The arguments of each example. They are short enough not to be wrapped.
fn of(command: &str) -> Vec<String> {
    let lines: &[&str] = match command {
        "demo" => &["demo"],
        "stream" => &[
            "stream --source lake -s 2 -e 20 --brokers localhost:9092",
            "stream --source lake -s 64 -e 65 --sink kv --state-dir all --archive archive",
        ],
        "tail" => &[
            "tail trades --source lake --brokers localhost:9092 --last 5",
            "tail operations --source lake --brokers localhost:9092 --from-ledger 18",
        ],
        "history" => &["history GCA3MN6Y7TJMNWTDLHTJMMITUELQ3Z4V4S3SLOCNDYFUZ7M6YWGOTE64 --source lake"],
        "show" => &["show latest --source lake", "show 9 --source lake --tables contract_calls,call_events"],
        "contract" => &["contract native --source lake --name lumens"],
        "status" => &["status --source lake --brokers localhost:9092"],
        "check" => &["check --source lake -s 2 --brokers localhost:9092"],
        "verify" => &["verify --source lake --brokers localhost:9092"],
        "rewind" => &[
            "rewind --to 18 --dry-run --source lake --brokers localhost:9092",
            "rewind --to 18 --source lake --brokers localhost:9092",
        ],
        "kv" | "scan" => &[FILL_STORE, "kv scan accounts --limit 3"],
        "get" => &[FILL_STORE, "kv get accounts GCA3MN6Y7TJMNWTDLHTJMMITUELQ3Z4V4S3SLOCNDYFUZ7M6YWGOTE64"],
        "schema" => &["schema avro trades", "schema flink --brokers localhost:9092"],
        "sample" => &["sample lake --archive archive", "sample busy-lake --ledgers 3 --transactions 260"],
        "export_parquet" => &["export_parquet --source lake -s 2 -e 20 --tables trades,token_transfer -o parquet"],
        "export_snapshot" => &["export_snapshot --archive archive --checkpoint latest -o snapshot"],
        "export_ledger_entry_changes" => &["export_ledger_entry_changes --source lake -s 2 -e 20 --export-offers"],
        "get_ledger_range_from_times" => {
            &["get_ledger_range_from_times --source lake -s 2026-12-01 -e 2026-12-01T00:01:00Z -o -"]
        }
        "completion" => &["completion bash"],
        "version" => &["version"],
        export if export.starts_with("export_") => {
            return vec![
                format!("{export} --source lake -s 2 -e 20 -o out"),
                format!("{export} --source lake -s 8 -e 8 -o -"),
            ];
        }
        _ => &[],
    };
    lines.iter().map(|&line| line.to_owned()).collect()
}
