//! `status`.

use anyhow::{Context, Result};
use clap::Args;

use super::kafka::KafkaArgs;
use super::kv::no_store;
use super::print_line;
use super::source::SourceArgs;
use super::stream::{SinkKind, StateArgs};
use crate::kafka::Client;
use crate::observe::counted;
use crate::observe::log::{LogFormat, harmless};
use crate::observe::progress::left;
use crate::ops::status::{PrefixHistory, ReplayStatus, SnapshotStatus, Status};
use crate::shutdown::Shutdown;
use crate::state::{Coverage, Runs, State};

#[derive(Args)]
pub struct StatusArgs {
    /// How to print it; JSON is one line for each pipeline or shard
    #[arg(long, default_value = "text")]
    format: LogFormat,

    /// Short for --format json
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    source: SourceArgs,
    #[command(flatten)]
    kafka: KafkaArgs,
    #[command(flatten)]
    state: StateArgs,

    /// Where the stream's rows go
    #[arg(long, default_value = "kafka", ignore_case = true, help_heading = "Stream")]
    sink: SinkKind,
}

impl StatusArgs {
    pub fn run(self, shutdown: &Shutdown) -> Result<()> {
        let (pipelines, history) = match self.sink {
            SinkKind::Kafka => {
                let target = self.kafka.target(|| self.source.network(shutdown))?;
                let client = Client::new(&target.config, shutdown)?;
                let checkpoints = target.read_checkpoints(&client)?;
                (target.with_shards(&checkpoints)?, Some(PrefixHistory::read(&client, &target.prefix, &checkpoints)?))
            }
            SinkKind::Kv => {
                let folder = self.state.kv_folder(&self.kafka.pipeline);
                (vec![(self.kafka.pipeline.clone(), State::peek(&folder)?.with_context(|| no_store(&folder))?)], None)
            }
        };
        let hint = pipelines.iter().filter_map(|(_, checkpoint)| Some(checkpoint.ledger?.sequence)).max();
        let tip = || shutdown.block_on(self.source.open_source(false, shutdown)?.newest(hint));
        let tip = self.source.is_given().then(tip).transpose().unwrap_or_else(|error| {
            tracing::warn!("cannot find the source's tip: {error:#}");
            None
        });
        let is_json = self.json || self.format == LogFormat::Json;
        for (name, checkpoint) in pipelines {
            let status = Status::new(name, checkpoint, tip.flatten(), chrono::Utc::now().timestamp_millis())?;
            let status = Status { history: history.clone(), ..status };
            print_line(if is_json { serde_json::to_string(&status)? } else { text(&status) })?;
        }
        let history = history.filter(|history| !is_json && !history.coverage.is_empty());
        history.map_or(Ok(()), |history| print_line(history_text(&history)))
    }
}

fn text(status: &Status) -> String {
    let Status { pipeline, network, start_ledger, schema_revision: revision, .. } = status;
    let committed = match (status.ledger, &status.closed_at, status.lag_seconds) {
        (Some(ledger), Some(closed_at), Some(seconds)) => {
            format!("ledger {ledger}, closed {closed_at}, {seconds} s ago")
        }
        _ => "nothing yet".to_owned(),
    };
    let lag = match (status.lag_ledgers, status.end_ledger, status.lake_tip) {
        (Some(lag), Some(end), _) => format!("{} to the shard's end, {end}", counted(lag, "ledger")),
        (Some(lag), None, Some(tip)) => format!("{} to the lake's tip, {tip}", counted(lag, "ledger")),
        _ => "unknown in ledgers: give the lake as --source".to_owned(),
    };
    let writer = match (status.writer_alive, status.writer_seen_seconds_ago) {
        (Some(true), Some(seconds)) => format!("alive, seen {seconds} s ago"),
        (_, Some(seconds)) => format!("none alive: the last was seen {seconds} s ago, and did not stop cleanly"),
        (Some(_), None) => "none: the last has stopped".to_owned(),
        (None, None) => "unknown: its release shows no sign of life".to_owned(),
    };
    let rate = status.ledgers_per_second.map(|rate| format!("{rate:.1} ledgers a second{}", left(status.seconds_left)));
    let watchlist = status.watchlist.as_ref().map(|list| {
        let sweeping = if list.sweeping { "; the entries of those that left are being removed" } else { "" };
        format!("{} from ledger {} on{sweeping}", counted(list.subjects, "subject"), list.first_ledger)
    });
    let replay = status.watchlist.as_ref().and_then(|list| list.replay.as_ref()).map(|replay| match replay {
        ReplayStatus::Waiting => "waiting to write the history of the subjects that joined".to_owned(),
        ReplayStatus::Replaying { next_ledger, last_ledger, rows } => {
            format!("at ledger {next_ledger} of those up to {last_ledger}, {rows} rows")
        }
    });
    let missing = status.watchlist.iter().flat_map(|list| &list.missing_ledgers);
    let missing =
        missing.map(|(first, last)| format!("{first} to {last}")).reduce(|all, more| format!("{all}, {more}"));
    let missing = missing.map(|runs| format!("ledgers {runs} could not be replayed: the source no longer had them"));
    let snapshot = status.snapshot.as_ref().map(|snapshot| match *snapshot {
        SnapshotStatus::Waiting { due_in_seconds: Some(seconds) } => {
            let due = humantime::format_duration(std::time::Duration::from_secs(seconds));
            format!("the next load, for the subjects that joined, is due in {due}")
        }
        SnapshotStatus::Waiting { due_in_seconds: None } => {
            "waiting for a checkpoint of the archive that the stream has passed".to_owned()
        }
        SnapshotStatus::Loading { checkpoint, rows, done, seconds_left } => {
            format!("loading checkpoint {checkpoint}: {:.0}%, {rows} rows{}", done * 100.0, left(seconds_left))
        }
        SnapshotStatus::Complete { checkpoint, ledger } => {
            format!("complete as of ledger {ledger}, from checkpoint {checkpoint}")
        }
    });
    let none = "none, so the entry tables hold changes only: --snapshot adds the entries that do not change";
    let snapshot = snapshot.or_else(|| status.changes_only.then(|| none.to_owned()));
    let lines = [
        ("pipeline", Some(format!("{pipeline} ({network}, from ledger {start_ledger}, {})", status.format.describe()))),
        ("committed", Some(committed)),
        ("lag", Some(lag)),
        ("rate", rate),
        ("writer", Some(writer)),
        ("tables", Some(status.tables.join(", "))),
        ("schemas", Some(format!("revision {revision}: ledgertap schema avro --schema-revision {revision}"))),
        ("contracts", (!status.contracts.is_empty()).then(|| status.contracts.join(", "))),
        ("watchlist", watchlist),
        ("replay", replay),
        ("missing", missing),
        ("snapshot", snapshot),
        ("terms", Some(format!("in force from ledger {} on", status.terms_from_ledger))),
    ];
    laid_out(lines)
}

fn history_text(PrefixHistory { coverage, held_from }: &PrefixHistory) -> String {
    let of_set = |Coverage { tables, covered, watched, claimed, missing, .. }: &Coverage| {
        let shown = |runs: &Runs| (!runs.is_empty()).then(|| runs.to_string());
        let mut lines = vec![("history", Some(tables.join(", "))), ("covered", shown(covered))];
        for (pipeline, runs) in watched {
            lines.push(("covered", Some(format!("{runs}, only for the watchlist of pipeline {pipeline}"))));
        }
        lines.extend([("claimed", shown(claimed)), ("missing", shown(missing))]);
        lines
    };
    let trimmed = held_from.iter().flatten().map(|(table, first)| match first {
        Some(first) => format!("{table} from ledger {first} on: retention has deleted the rows written before"),
        None => format!("nothing of {table}: its rows have expired, or its topic was deleted"),
    });
    let whole = held_from.iter().filter(|trimmed| trimmed.is_empty()).map(|_| "all that is covered".to_owned());
    laid_out(coverage.iter().flat_map(of_set).chain(trimmed.chain(whole).map(|text| ("held", Some(text)))))
}

fn laid_out(lines: impl IntoIterator<Item = (&'static str, Option<String>)>) -> String {
    let lines = lines.into_iter().filter_map(|(name, text)| Some(format!("{name:<10} {}", harmless(&text?))));
    lines.collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use clap::Parser;
    use serde_json::json;

    use super::*;
    use crate::state::Checkpoint;

    /// A pipeline at ledger 100, whose writer said at second 5 that it makes 120 ledgers a minute towards `tip`.
    fn shown(tip: u32, last_ledger: Option<u32>, now: i64) -> String {
        let checkpoint = json!({
            "version": 2, "id": "0f", "counter": 9, "instance": "1e", "network": "n", "start_ledger": 64,
            "ledger": {"sequence": 100, "hash": "aa".repeat(32), "closed_at": 0}, "format": "json", "contracts": [],
            "tables": {"trades": {"first_ledger": 64, "partitions": 1, "records": 1}},
            "epochs": [{"first_ledger": 64, "tables": ["trades"], "watched": false, "revision": 2, "release": "0.2.0"}],
            "claim": {"last_ledger": last_ledger},
            "writer": {"at": 5000, "lease_ms": 15000, "tip": tip, "ledgers_per_minute": 120},
        });
        let checkpoint = Checkpoint::from_bytes(checkpoint.to_string().as_bytes()).unwrap();
        text(&Status::new("default".to_owned(), checkpoint, None, now * 1000).unwrap())
    }

    fn line<'t>(text: &'t str, name: &str) -> Option<&'t str> {
        text.lines().find_map(|line| line.strip_prefix(name)).map(str::trim)
    }

    #[test]
    fn the_rate_and_the_time_left_are_given_while_a_living_writer_catches_up() {
        assert_eq!(line(&shown(400, None, 6), "rate"), Some("2.0 ledgers a second, 2m 30s left"));
        assert_eq!(line(&shown(400, Some(120), 6), "rate"), Some("2.0 ledgers a second, 10s left"));
        assert_eq!(line(&shown(101, None, 6), "rate"), None);

        let silent = shown(400, Some(120), 60);
        assert_eq!(line(&silent, "rate"), None);
        assert!(line(&silent, "writer").unwrap().starts_with("none alive: the last was seen 55 s ago"));
    }

    #[test]
    fn a_snapshot_shows_when_its_next_load_is_due_and_no_time_left_without_a_writer() {
        let snapshot = |load: serde_json::Value, now: i64| {
            let checkpoint = json!({
                "version": 3, "id": "0f", "counter": 9, "instance": "1e", "network": "n", "start_ledger": 64,
                "format": "json", "contracts": [],
                "tables": {"accounts": {"first_ledger": 64, "partitions": 1, "records": 1, "complete_for": 64}},
                "epochs": [{"first_ledger": 64, "tables": ["accounts"], "watched": true, "revision": 3, "release": "0.3.0"}],
                "snapshot": {"reloaded_at": 0}, "jobs": [{"job": "snapshot", "load": load}],
                "writer": {"at": 5000, "lease_ms": 15000, "tip": 0, "ledgers_per_minute": 0},
            });
            let checkpoint = Checkpoint::from_bytes(checkpoint.to_string().as_bytes()).unwrap();
            let text = text(&Status::new("default".to_owned(), checkpoint, None, now * 1000).unwrap());
            line(&text, "snapshot").unwrap().to_owned()
        };
        let load =
            json!({"checkpoint": 63, "complete_for": 64, "rows": {"accounts": 7}, "done": 410, "seconds_left": 1});

        assert!(snapshot(json!(null), 90).ends_with("is due in 8m 30s"));
        assert!(snapshot(json!(null), 600).starts_with("waiting for a checkpoint"));
        assert_eq!(snapshot(load.clone(), 6), "loading checkpoint 63: 41%, 7 rows, 1s left");
        assert_eq!(snapshot(load, 60), "loading checkpoint 63: 41%, 7 rows");
    }

    #[test]
    fn the_command_that_it_gives_for_the_schemas_is_whole() {
        let text = shown(400, None, 6);
        let command = line(&text, "schemas").unwrap().strip_prefix("revision 2: ").unwrap();

        assert!(crate::cli::Cli::try_parse_from(command.split(' ')).is_ok(), "{command}");
    }
}
