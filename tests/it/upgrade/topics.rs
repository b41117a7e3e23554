//! Topics, with their checkpoint and their state folder.

use super::{checkpoint, everything, history_keys, tables};
use crate::support::json_lines;
use crate::support::kafka::{Topics, assert_same};
use crate::support::lake::TestLake;
use crate::support::registry::real_registry;
use crate::support::released::RELEASES;

/// The release writes up to 8, with a table that it adds on the way. Ours goes on under the same command line, rewinds
/// across the upgrade by the release's undo bundles, and raises the revision.
fn across_the_upgrade(release: &str, format: &str) {
    let lake = TestLake::up_to(14);
    let topics = Topics::new();
    let command = |words: &str| topics.command(&lake, words).words(format);
    let stream = |flags: &str| command("stream").words(everything(release)).words(flags);
    stream("-s 2 -e 4 --drop-tables trades").released(release).ok();
    let mut keys_at_4 = history_keys(&topics);
    stream("-e 8 --add-tables trades").released(release).ok();
    let released_tables = tables(&topics);
    let revision = if release == "0.1" { "schema revision 1" } else { "schema revision 2" };

    command("check").ok();
    stream("-e 11").ok().said(&["from the checkpoint at ledger 9", revision, "the pipeline keeps its tables"]);

    assert_eq!(tables(&topics), released_tables);
    assert_eq!(checkpoint(&topics)["version"], 3);
    command("verify").ok();
    stream("-e 12").released(release).run().exited(4).said(&["format version 3", "upgrade ledgertap"]);
    let ledgers = topics.read("ledgers");
    let [old, new] = [&ledgers[0], &ledgers[9]];
    assert_eq!(old.headers, new.headers, "the schema's fingerprint");
    assert!(!format.contains("registry") || old.value.as_ref().unwrap()[..5] == new.value.as_ref().unwrap()[..5]);
    assert_eq!(lake.beside("tail ledgers").on(&topics).released(release).ok().stdout.lines().count(), 10);

    command("rewind --to 4").ok();
    keys_at_4.insert("trades", Default::default());
    assert_eq!(history_keys(&topics), keys_at_4);

    command("stream -e 14 --schema-revision latest").ok();
    command("verify").ok();
}

#[test]
#[ignore = "needs a real broker and the released binaries: run scripts/e2e"]
fn topics_of_bare_avro_are_resumed_rewound_and_verified() {
    RELEASES.into_iter().for_each(|release| across_the_upgrade(release, ""));
}

#[test]
#[ignore = "needs a real broker and the released binaries: run scripts/e2e"]
fn topics_of_json_are_resumed_rewound_and_verified() {
    across_the_upgrade("0.1", "--format json");
}

#[test]
#[ignore = "needs a real broker and the released binaries: run scripts/e2e"]
fn topics_with_a_registry_are_resumed_rewound_and_verified() {
    across_the_upgrade("0.2", &format!("--schema-registry {}", real_registry()));
}

#[test]
#[ignore = "needs a real broker and the released binaries: run scripts/e2e"]
fn a_pipeline_that_had_the_flag_contract_goes_on_once_it_is_given_watch() {
    let lake = TestLake::up_to(14);
    let entries = json_lines(&lake.command("export_all --tables contract_data -s 9 -e 14 -o -").ok().stdout);
    let contract = entries[0]["contract_id"].as_str().unwrap();
    for release in RELEASES {
        let topics = Topics::new();
        let command = |words: &str| topics.command(&lake, words).words("--format json");
        let stream = |flags: &str| command("stream --tables transactions,contract_events,contract_data").words(flags);
        stream(&format!("-s 2 -e 5 --contract {contract}")).released(release).ok();
        let keys_at_5 = history_keys(&topics);
        stream(&format!("-e 8 --contract {contract}")).released(release).ok();
        let written = topics.read("contract_data").len();

        for refused in [command("rewind --to 7"), stream("-e 14")] {
            refused.run().exited(4).said(&[&format!("--watch {contract}")]);
        }
        stream(&format!("-e 14 --watch {contract}")).ok().said(&["at ledger 9"]);

        let entries = topics.read("contract_data");
        let mut rows = entries[written..].iter().filter(|record| record.value.is_some()).peekable();
        assert!(rows.peek().is_some() && rows.all(|record| record.json().to_string().contains(contract)));
        command("verify").ok();
        command("rewind --to 5").ok();
        assert_eq!(history_keys(&topics), keys_at_5);
        stream("-e 14").ok();
        command("verify").ok();
    }
}

#[test]
#[ignore = "needs a real broker and the released binaries: run scripts/e2e"]
fn shards_that_the_first_release_began_are_finished_and_their_overlap_is_found() {
    let lake = TestLake::up_to(9);
    let shard = |topics: &Topics, shard: &str| {
        topics.command(&lake, &format!("stream -s 2 -e 9 --tables ledgers --shard {shard}"))
    };
    let mixed = Topics::new();
    let whole = Topics::new();
    shard(&mixed, "0/2").released("0.1").ok();
    shard(&mixed, "1/2").ok();
    ["0/2", "1/2"].into_iter().for_each(|part| drop(shard(&whole, part).released("0.1").ok()));
    assert_same(&mixed.contents_of(&["ledgers", "commits"]), &whole.contents_of(&["ledgers", "commits"]));

    shard(&whole, "0/4").released("0.1").ok();

    whole.command(&lake, "verify").run().exited(1);
    shard(&whole, "0/2").ok();
}
