//! `stream --snapshot`. However a load is interrupted, it and the ledgers after it fold to the later checkpoint.
//!
//! Each story runs into the embedded store and into Kafka, and the longest also on a real archive.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde_json::Value;

use crate::support::kafka::{Record, Topics};
use crate::support::lake::TestLake;
use crate::support::process::Ledgertap;
use crate::support::{corpus, json_lines};

const TABLES: &str = "accounts,signers,trustlines,offers,data_entries,claimable_balances,liquidity_pools,contract_data,\
                      contract_code,ttl,balances,tokens";
/// Enough for a load of several transactions.
const EXTRA_ENTRIES: u64 = 11_000;

/// Each table's rows, sorted, without the columns that tell when and why a row was written.
type State = BTreeMap<&'static str, Vec<String>>;

#[derive(Clone, Copy, PartialEq)]
enum Sink {
    Kv,
    Kafka,
}

/// A lake and its archive.
struct Network {
    lake: TestLake,
    /// Holds `lake` and `archive`.
    folder: PathBuf,
}

impl Network {
    fn sample(extra_entries: u64, last: u32) -> Self {
        let lake = TestLake::with_extra_entries(extra_entries, last);
        Self { folder: lake.path(""), lake }
    }

    fn testnet() -> Self {
        Self { lake: TestLake::up_to(1), folder: corpus("../archives/testnet-p22") }
    }

    /// The state at a checkpoint, from a snapshot that nothing disturbed.
    fn at(&self, checkpoint: u32) -> State {
        let clean = Pipeline::new(Sink::Kv);
        // The range may not be empty, so the snapshot is loaded behind the checkpoint's own ledger.
        clean.stream(self, &format!("-s {checkpoint} -e {checkpoint} --tables {TABLES}")).ok();
        clean
            .stream(self, &format!("-e {checkpoint} --snapshot"))
            .ok()
            .said(&[&format!("from checkpoint {checkpoint}")]);
        clean.state(self)
    }
}

struct Pipeline {
    topics: Option<Topics>,
    state_dir: String,
}

impl Pipeline {
    fn new(sink: Sink) -> Self {
        Self { topics: (sink == Sink::Kafka).then(Topics::new), state_dir: format!("state-{:x}", fastrand::u32(..)) }
    }

    fn command(&self, network: &Network, words: &str) -> Ledgertap {
        let command = network.lake.beside(words).flag("--source", network.folder.join("lake"));
        let command = command.flag("--state-dir", &self.state_dir);
        match &self.topics {
            Some(topics) => command.on(topics),
            None => command.words("--sink kv"),
        }
    }

    fn stream(&self, network: &Network, flags: &str) -> Ledgertap {
        let declined = if flags.contains("--snapshot") { "" } else { "--snapshot=false" };
        let command = self.command(network, &format!("stream {declined} {flags}"));
        let command = command.flag("--archive", network.folder.join("archive"));
        if self.topics.is_some() { command.words("--format json") } else { command }
    }

    /// Runs the stream, and kills it with a part of the snapshot committed and another not. Returns false if the load
    /// ended first.
    fn is_killed_in_the_load(&self, network: &Network, flags: &str) -> bool {
        let mut stream = self.stream(network, flags).pausing_at("mid-snapshot:2").start();
        stream.until("a pause or the end of the load", |stream| {
            let log = stream.log();
            (log.contains("paused at") || log.contains("snapshot is complete")).then(|| log.contains("paused at"))
        })
    }

    fn rows(&self, network: &Network, table: &str) -> Vec<Value> {
        let Some(topics) = &self.topics else {
            return json_lines(
                &network.lake.beside(&format!("kv scan {table} --state-dir {}", self.state_dir)).ok().stdout,
            );
        };
        let last: BTreeMap<_, _> = topics.read(table).into_iter().map(|record| (record.key, record.value)).collect();
        last.into_values().flatten().map(|value| serde_json::from_slice(&value).unwrap()).collect()
    }

    fn state(&self, network: &Network) -> State {
        let of_table = |table| {
            let timeless = |mut row: Value| {
                let columns = row.as_object_mut().unwrap();
                let stamps = ["ledger_sequence", "closed_at", "ledger_entry_change", "previous_weight"];
                columns.retain(|name, _| !stamps.contains(&name.as_str()));
                // These get no row when only other parts of their entry change.
                if ["signers", "balances", "tokens"].contains(&table) {
                    columns.remove("last_modified_ledger");
                }
                row.to_string()
            };
            let mut rows: Vec<_> = self.rows(network, table).into_iter().map(timeless).collect();
            rows.sort();
            (table, rows)
        };
        TABLES.split(',').map(of_table).collect()
    }

    #[track_caller]
    fn assert_state(&self, network: &Network, expected: &State) {
        assert!(["accounts", "balances", "tokens"].iter().all(|table| !expected[table].is_empty()));
        let state = self.state(network);
        assert!(!state["contract_data"].is_empty());
        for (table, expected) in expected {
            let [actual, expected] = [&state[table], expected].map(BTreeSet::from_iter);
            let differences: Vec<_> = actual.symmetric_difference(&expected).take(4).collect();
            assert!(
                differences.is_empty(),
                "{table} has {} rows, not {}: {differences:#?}",
                actual.len(),
                expected.len()
            );
        }
    }

    /// Requires that in Kafka no key has two snapshot rows, that the end markers count them, and that ledgers ascend.
    #[track_caller]
    fn assert_each_entry_came_once(&self, loads: usize) {
        let Some(topics) = &self.topics else { return };
        let markers: Vec<_> =
            topics.read("commits").iter().filter(|it| it.key.ends_with(":snapshot")).map(Record::json).collect();
        assert_eq!(markers.len(), loads);
        assert!(markers.iter().all(|marker| marker["snapshot"] == true));
        for table in TABLES.split(',') {
            let mut seen = BTreeSet::new();
            let mut ledger = 0;
            for record in topics.read(table) {
                if record.reason() == Some("snapshot") {
                    assert!(seen.insert(record.key.clone()), "{table} has {} twice", record.key);
                    assert_eq!(record.json()["ledger_entry_change"], 3);
                }
                if record.value.is_some() {
                    let before = std::mem::replace(&mut ledger, record.json()["ledger_sequence"].as_u64().unwrap());
                    assert!(before <= ledger, "{table} goes back from ledger {before} to {ledger}");
                }
            }
            let counted: u64 = markers.iter().filter_map(|marker| marker["row_counts"][table].as_u64()).sum();
            assert_eq!(counted, seen.len() as u64, "in {table}");
        }
    }
}

/// A new pipeline from `first` to the checkpoint `last`.
fn killed_again_and_again(sink: Sink, network: &Network, first: u32, last: u32) -> Pipeline {
    let pipeline = Pipeline::new(sink);
    let flags = format!("--snapshot -s {first} -e {last} --tables {TABLES}");

    let kills = (0..).take_while(|_| pipeline.is_killed_in_the_load(network, &flags)).count();
    pipeline.stream(network, &flags).ok();

    assert!(kills >= 2);
    pipeline.assert_state(network, &network.at(last));
    pipeline.assert_each_entry_came_once(1);
    pipeline
}

/// A pipeline that gains `--snapshot` at `gained`, and streams further with each kill, up to the checkpoint `last`.
fn killed_in_the_background(sink: Sink, network: &Network, first: u32, gained: u32, last: u32) {
    let pipeline = Pipeline::new(sink);
    pipeline.stream(network, &format!("-s {first} -e {gained} --tables {TABLES}")).ok();

    let is_killed = |end: &u32| pipeline.is_killed_in_the_load(network, &format!("--snapshot -e {}", last.min(*end)));
    let kills = (gained..).step_by(2).take_while(is_killed).count();
    pipeline.stream(network, &format!("--snapshot -e {last}")).ok();

    assert!(kills >= 2);
    pipeline.assert_state(network, &network.at(last));
    pipeline.assert_each_entry_came_once(1);
}

fn gains_tables_while_the_tip_moves(sink: Sink) {
    let mut network = Network::sample(0, 18);
    let pipeline = Pipeline::new(sink);
    pipeline.stream(&network, "--snapshot -s 16 -e 18 --tables accounts,offers").ok();

    let mut stream = pipeline.stream(&network, &format!("--snapshot --add-tables {TABLES}")).start();
    stream.wait_for_log("waits for a checkpoint");
    network.lake.grow_to(29);
    stream.wait_for_log("from checkpoint 23");
    stream.stop();
    network.lake.grow_to(39);
    pipeline.stream(&network, "--snapshot -e 39").ok();

    pipeline.assert_state(&network, &network.at(39));
    pipeline.assert_each_entry_came_once(2);
}

fn is_undone_to_its_checkpoint_and_no_further(sink: Sink) {
    let mut network = Network::sample(0, 20);
    let pipeline = Pipeline::new(sink);
    pipeline.stream(&network, &format!("-s 12 -e 20 --tables {TABLES}")).ok();
    pipeline.stream(&network, "--snapshot -e 20").ok().said(&["from checkpoint 15"]);

    pipeline.command(&network, "rewind --to 14").run().exited(4).said(&["snapshot of ledger 15"]);
    pipeline.command(&network, "rewind --to 15").ok();
    let mut expected = network.at(15);
    if sink == Sink::Kafka {
        // A ledger has only the keys of what it evicts, so an undo cannot write those entries back.
        expected.retain(|table, _| !["contract_data", "contract_code", "ttl"].contains(table));
    }
    pipeline.assert_state(&network, &expected);

    network.lake.fork_after(15, 2);
    network.lake.grow_to(23);
    pipeline.stream(&network, "--snapshot -e 23").ok();
    pipeline.assert_state(&network, &network.at(23));

    network.lake.fork_after(13, 3);
    network.lake.grow_to(25);
    pipeline.stream(&network, "--snapshot -e 25").run().exited(4).said(&["snapshot of ledger 15"]);
}

fn on_testnet(sink: Sink) {
    let network = Network::testnet();
    killed_in_the_background(sink, &network, 6300, 6390, 6463);
    let balances = killed_again_and_again(sink, &network, 6272, 6463).rows(&network, "balances");

    let lumens =
        balances.iter().filter(|row| row["contract_id"] == "CDLZFC3SYJYDZT7K67VZ75HPJVIEUVNIXF47ZG2FB2RMQQVU2HHGCYSC");
    let stroops: i128 = lumens.map(|row| row["amount_raw"].as_str().unwrap().parse::<i128>().unwrap()).sum();
    assert_eq!(stroops, 999_999_985_695_626_336);
}

#[test]
fn a_snapshot_equals_a_stream_from_the_first_ledger_evictions_and_all() {
    let network = Network::sample(0, 47);
    let replayed = Pipeline::new(Sink::Kv);
    replayed.stream(&network, &format!("-s 2 -e 47 --tables {TABLES}")).ok();

    assert!(network.lake.after(47).archived_entries().count() > 0);
    let mut expected = network.at(47);
    // The root account's own key is from genesis, and no ledger changes it.
    let root = ledgertap::sample::account("root").to_string();
    expected.entry("signers").and_modify(|rows| rows.retain(|row| !row.contains(&root)));
    replayed.assert_state(&network, &expected);
}

#[test]
fn a_stream_waits_for_an_archive_that_has_no_checkpoint_yet() {
    let mut network = Network::sample(0, 3);
    let pipeline = Pipeline::new(Sink::Kv);
    let mut stream = pipeline.stream(&network, "--snapshot -s latest --listen 127.0.0.1:0").start();
    stream.wait_for_log("waits for a checkpoint");

    network.lake.grow_to(9);

    stream.wait_for_log("from checkpoint 7");
    stream.wait_for_page("/metrics", "ledgertap_snapshot_progress_ratio 1");
    stream.stop();
}

#[test]
fn a_subject_that_joins_soon_after_a_load_is_told_when_the_next_is_due() {
    let network = Network::sample(0, 17);
    let pipeline = Pipeline::new(Sink::Kv);
    let stream = |names: &[&str], flags: &str| {
        let list = names.iter().map(|name| format!("--watch {}", ledgertap::sample::account(name)));
        pipeline.stream(&network, &format!("--snapshot --tables accounts {flags} {}", Vec::from_iter(list).join(" ")))
    };
    let first = stream(&["alice"], "-s 10 -e 10").ok();
    assert!(!first.stderr.contains("begin at ledger"), "it has no history table: {}", first.stderr);
    stream(&["alice", "bob"], "-e 16").ok();

    let mut waiting = stream(&["alice", "bob", "carol"], "").start();

    waiting.wait_for_log("for the subjects that joined, is due in");
    waiting.stop();
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn the_end_marker_comes_before_the_next_ledger_and_history_begins_at_the_start() {
    let network = Network::sample(0, 20);
    let pipeline = Pipeline::new(Sink::Kafka);
    let topics = pipeline.topics.as_ref().unwrap();

    for end in [19, 20] {
        pipeline.stream(&network, &format!("--snapshot -s 18 -e {end} --tables ledgers,accounts")).ok();
    }

    let keys = |topic| Vec::from_iter(topics.read(topic).into_iter().map(|record| record.key));
    assert_eq!(keys("commits"), ["15:snapshot", "16", "17", "18", "19", "20"].map(|key| format!("default:{key}")));
    assert_eq!(keys("ledgers"), ["18", "19", "20"]);
}

macro_rules! in_each_sink {
    ($($story:ident => $run:expr;)*) => {
        mod kv {
            use super::*;
            $(#[test]
            fn $story() {
                $run(Sink::Kv);
            })*
        }

        mod kafka {
            use super::*;
            $(#[test]
            #[ignore = "needs a real broker: run scripts/e2e"]
            fn $story() {
                $run(Sink::Kafka);
            })*
        }
    };
}

in_each_sink! {
    a_first_load_outlives_kills => |sink| killed_again_and_again(sink, &Network::sample(EXTRA_ENTRIES, 31), 18, 31);
    a_background_load_outlives_kills => |sink| killed_in_the_background(sink, &Network::sample(EXTRA_ENTRIES, 39), 12, 19, 39);
    a_new_table_is_loaded_behind_the_tip => gains_tables_while_the_tip_moves;
    an_undo_stops_at_the_checkpoint => is_undone_to_its_checkpoint_and_no_further;
}

#[test]
#[ignore = "needs real archives, beside E2E_CORPUS"]
fn corpus_testnet_folds_to_its_later_checkpoint_in_the_embedded_store() {
    on_testnet(Sink::Kv);
}

#[test]
#[ignore = "needs a real broker, and real archives beside E2E_CORPUS"]
fn corpus_testnet_folds_to_its_later_checkpoint_in_kafka() {
    on_testnet(Sink::Kafka);
}
