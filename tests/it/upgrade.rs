//! What the released binary has stored opens whole.

use crate::support::corpus;
use crate::support::kafka::{Topics, assert_same, keys_held_once};
use crate::support::lake::TestLake;
use crate::support::process::{Ledgertap, ledgertap};
use crate::support::registry::real_registry;

/// The released binary writes up to 8, with a table that it adds on the way; ours goes on, rewinds across the upgrade,
/// and verifies.
fn across_the_upgrade(format: &str) {
    let lake = TestLake::up_to(14);
    let topics = Topics::new();
    let command = |words: &str| topics.command(&lake, words).words(format);
    command("stream -s 2 -e 5 --drop-tables trades").released().ok();
    command("stream -e 8 --add-tables trades").released().ok();
    let written = topics.contents_of(&["ledgers", "commits"]);
    let snapshot = |words: &str| command(words).run().exited(4).said(&["--schema-revision latest"]);
    snapshot("stream -e 11 --snapshot --archive nowhere");

    command("check").ok();
    command("stream -e 11").ok().said(&["from the checkpoint at ledger 9", "schema revision 1"]);
    command("verify").ok();
    command("stream -e 12").released().run().exited(4).said(&["format version 2", "upgrade ledgertap"]);

    let old = &written["ledgers"][0];
    let new = &topics.read("ledgers")[9];
    assert_eq!(old.headers, new.headers, "the schema's fingerprint");
    assert!(!format.contains("registry") || old.value.as_ref().unwrap()[..5] == new.value.as_ref().unwrap()[..5]);
    assert_eq!(topics.command(&lake, "tail ledgers").released().ok().stdout.lines().count(), 10);

    command("rewind --to 4").ok();
    command("stream -e 14 --schema-revision latest").ok();
    command("verify").ok();
    keys_held_once(&topics, "transactions");
}

#[test]
#[ignore = "needs a real broker and the released binary: run scripts/e2e"]
fn topics_of_bare_avro_are_resumed_rewound_and_verified() {
    across_the_upgrade("");
}

#[test]
#[ignore = "needs a real broker and the released binary: run scripts/e2e"]
fn topics_of_json_are_resumed_rewound_and_verified() {
    across_the_upgrade("--format json");
}

#[test]
#[ignore = "needs a real broker and the released binary: run scripts/e2e"]
fn topics_with_a_registry_are_resumed_rewound_and_verified() {
    across_the_upgrade(&format!("--schema-registry {}", real_registry()));
}

#[test]
#[ignore = "needs a real broker, the released binary and the corpus: run scripts/e2e"]
fn corpus_real_ledgers_go_on_from_the_released_binary_s_topics_and_state() {
    let scratch = tempfile::tempdir().unwrap();
    let topics = Topics::new();
    let command = |words: &str| {
        let lake = corpus("pubnet-63092982/lake");
        let command = ledgertap(words).flag("--source", lake).flag("--state-dir", scratch.path());
        command.on(&topics)
    };
    command("stream -s 63092982 -e 63092989").released().ok();

    command("stream -e 63092991").ok();
    command("rewind --to 63092988").ok();
    command("stream -e 63092997").ok();

    println!("{}", command("verify").ok().stdout);
}

#[test]
#[ignore = "needs a real broker and the released binary: run scripts/e2e"]
fn shards_that_the_released_binary_began_are_finished_and_their_overlap_is_found() {
    let lake = TestLake::up_to(9);
    let shard = |topics: &Topics, shard: &str| {
        topics.command(&lake, &format!("stream -s 2 -e 9 --tables ledgers --shard {shard}"))
    };
    let mixed = Topics::new();
    let whole = Topics::new();
    shard(&mixed, "0/2").released().ok();
    shard(&mixed, "1/2").ok();
    ["0/2", "1/2"].into_iter().for_each(|part| drop(shard(&whole, part).released().ok()));
    assert_same(&mixed.contents_of(&["ledgers", "commits"]), &whole.contents_of(&["ledgers", "commits"]));

    shard(&whole, "0/4").released().ok();

    whole.command(&lake, "verify").run().exited(1);
    shard(&whole, "0/2").ok();
}

#[test]
#[ignore = "needs the released binary: run scripts/e2e"]
fn an_embedded_store_is_read_resumed_and_rewound_with_its_journal() {
    let lake = TestLake::up_to(14);
    let stream =
        |flags: &str| lake.command(&format!("stream --sink kv -s 2 --tables accounts,offers,trustlines {flags}"));
    let scan = |state: &str| {
        ["accounts", "offers", "trustlines"].map(|table| lake.beside(&format!("kv scan {table} --state-dir {state}")))
    };
    let rows = |commands: [Ledgertap; 3]| commands.map(|command| command.ok().stdout);
    stream("-e 7 --state-dir at-7").released().ok();
    stream("-e 10 --state-dir upgraded").released().ok();
    assert_eq!(rows(scan("upgraded")), rows(scan("upgraded").map(Ledgertap::released)));

    stream("-e 12 --state-dir upgraded").ok();
    lake.command("rewind --sink kv --to 7 --state-dir upgraded").ok();

    assert_eq!(rows(scan("upgraded")), rows(scan("at-7").map(Ledgertap::released)));
    stream("-e 14 --state-dir upgraded").released().run().exited(4).said(&["upgrade ledgertap"]);
    stream("-e 14 --state-dir upgraded").ok();
    stream("-e 14 --state-dir clean").released().ok();
    assert_eq!(rows(scan("upgraded")), rows(scan("clean").map(Ledgertap::released)));
}

#[test]
#[ignore = "needs the released binary: run scripts/e2e"]
fn an_export_goes_on_from_its_cursor_and_repeats_no_asset() {
    let lake = TestLake::up_to(13);
    let export = |folder: &str, last: u32| {
        lake.command(&format!(
            "export_all --tables ledgers,assets,accounts -s 2 -e {last} -b 4 -o {folder} --state-dir {folder}-state"
        ))
    };
    export("whole", 13).released().ok();
    export("upgraded", 9).released().ok();

    export("upgraded", 13).ok().said(&["at ledger 10"]);

    assert_eq!(lake.files("upgraded"), lake.files("whole"));
}
