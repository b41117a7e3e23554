//! Exports into an output that has files already, and cursors that meet other outputs.

use std::fs;

use nix::sys::signal::Signal;

use crate::support::http::{Answer, Server};
use crate::support::lake::{TestLake, files_under, sequences};

fn account(name: &str) -> String {
    ledgertap::sample::account(name).to_string()
}

/// Every file under a folder, hidden ones too.
fn contents(lake: &TestLake, folder: &str) -> Vec<(std::path::PathBuf, Vec<u8>)> {
    let mut paths = files_under(&lake.path(folder));
    paths.sort();
    paths.into_iter().map(|path| (path.clone(), fs::read(lake.path(folder).join(path)).unwrap())).collect()
}

/// Leaves a folder as a release up to 0.2 did.
fn unlabel(lake: &TestLake, folder: &str) {
    fs::remove_dir_all(lake.path(folder).join(".ledgertap")).unwrap();
}

#[test]
fn a_longer_range_or_another_batch_size_replaces_the_files_and_a_range_that_cuts_one_is_refused() {
    let lake = TestLake::up_to(12);
    let export = |flags: &str| lake.command("export_ledgers -o out").words(flags);
    export("-e 8").ok();

    export("-e 12").ok();
    assert_eq!(lake.names("out"), ["2-12-ledgers.txt"]);
    export("-e 12 -b 6").ok();
    assert_eq!(lake.names("out"), ["2-7-ledgers.txt", "8-12-ledgers.txt"]);

    let before = contents(&lake, "out");
    export("-e 9").run().exited(4).said(&["8-12-ledgers.txt", "twice"]);
    export("-s 3 -e 12").run().exited(4).said(&["2-7-ledgers.txt"]);
    assert!(contents(&lake, "out") == before);
}

#[test]
fn an_old_file_stays_until_all_of_its_ledgers_are_in_new_ones() {
    let lake = TestLake::up_to(12);
    let export = |flags: &str| lake.command("export_parquet --tables ledgers -e 12 -o out").words(flags);
    export("").ok();
    let before = contents(&lake, "out");

    let mut stopped = export("-b 2").paused_at("mid-batch:5");
    stopped.signal(Signal::SIGTERM);
    stopped.wait_for_log("stopping");
    stopped.say("");
    stopped.wait().exited(1).said(&["ledgers 2 to 12 are not exported"]);
    lake.take(9);
    export("-b 2").run().exited(1);

    assert!(contents(&lake, "out") == before);
}

#[test]
fn batches_that_never_end_with_an_old_file_are_brought_into_step() {
    let lake = TestLake::up_to(140);
    lake.command("export_ledgers -s 3 -e 140 -b 2 -o out").ok();

    drop(lake.command("export_ledgers -s 2 -e 140 -b 2 -o out").paused_at("after-rename:1"));

    let names = lake.names("out");
    assert!(
        ["2-3", "130-130", "131-132"].iter().all(|range| names.contains(&format!("{range}-ledgers.txt"))),
        "{names:?}"
    );
}

#[test]
fn an_output_refuses_another_network_filter_or_columns_for_as_long_as_it_has_files() {
    let lake = TestLake::up_to(6);
    let export = |flags: &str| lake.command("export_operations -s 2 -e 3").words(flags);
    export("-o whole -u batch=1").ok();
    export(&format!("-o bobs --watch {}", account("bob"))).ok();
    let before = [contents(&lake, "whole"), contents(&lake, "bobs")];
    let other = TestLake::up_to(1);
    let empty = ledgertap::sample::ledger(9).build();
    ledgertap::sample::LakeWriter::with_layout(&other.path("other"), "another", 1, 10)
        .unwrap()
        .append([empty])
        .unwrap();
    let of_other_network = || lake.beside("export_trades -s 9 -e 9 -o whole").flag("--source", other.path("other"));

    export(&format!("-o whole -u batch=1 --watch {}", account("bob"))).run().exited(4).said(&["every row"]);
    export(&format!("-o bobs --watch {}", account("alice"))).run().exited(4).said(&["1 subject", "another"]);
    lake.command("export_trades -s 5 -e 6 -o bobs").run().exited(4).said(&["no --watch"]);
    export("-o whole").run().exited(4).said(&["batch", "--extra-fields"]);
    of_other_network().run().exited(4).said(&["network sample"]);
    assert!([contents(&lake, "whole"), contents(&lake, "bobs")] == before);

    export("-o whole -u batch=2").ok();
    export(&format!("-o bobs --watch {}", account("bob"))).ok();
    fs::remove_file(lake.path("whole/2-3-operations.txt")).unwrap();
    of_other_network().ok();
    export("-o whole").run().exited(4).said(&["network net-"]);
}

#[test]
fn a_label_of_a_newer_release_is_refused() {
    let lake = TestLake::up_to(3);
    lake.command("export_ledgers -e 3 -o out").ok();
    fs::write(lake.path("out/.ledgertap/label.json"), r#"{"version":2}"#).unwrap();

    lake.command("export_ledgers -e 3 -o out").run().exited(4).said(&["format version 2", "upgrade"]);
}

#[test]
fn a_watchlist_adds_to_files_of_an_unknown_filter_and_never_replaces_them() {
    let lake = TestLake::up_to(9);
    lake.command("export_operations -e 4 -o out").ok();
    unlabel(&lake, "out");
    let watching = |range: &str| lake.command("export_operations -o out").flag("--watch", account("bob")).words(range);

    watching("-e 4").run().exited(4).said(&["2-4-operations.txt", "rows could be lost"]);
    assert!(!lake.path("out/.ledgertap").exists());
    watching("-s 5 -e 7").ok();
    watching("-s 5 -e 9").ok();
    watching("-e 9").run().exited(4);

    assert_eq!(lake.names("out"), ["2-4-operations.txt", "5-9-operations.txt"]);
}

#[test]
fn a_cursor_can_change_its_watchlist_and_the_earlier_files_stay() {
    let lake = TestLake::up_to(9);
    let export = |flags: &str| lake.command("export_operations -o out").words(flags);
    export(&format!("-e 4 --state-dir state --watch {}", account("bob"))).ok();

    export(&format!("-e 7 --state-dir state --watch {}", account("alice"))).ok();
    export("-e 9 --state-dir state").ok();

    export(&format!("-s 5 -e 9 --watch {}", account("alice"))).ok();
    export(&format!("-e 9 --watch {}", account("alice"))).run().exited(4).said(&["2-4-operations.txt"]);
}

#[test]
fn a_snapshot_in_json_is_not_replaced_by_changes() {
    let lake = TestLake::with_archive(20);
    lake.beside("export_snapshot --archive archive --checkpoint 15 --tables accounts -o out").ok();

    lake.command("export_all --tables accounts -e 20 -o out").run().exited(4).said(&["is a snapshot"]);
}

#[test]
fn two_runs_cannot_write_the_same_ledgers_into_a_folder_at_once() {
    let lake = TestLake::up_to(9);
    let export = |flags: &str| lake.command("export_ledgers -b 2 -o out").words(flags);
    let mut first = export("-e 7").paused_at("mid-batch:3");

    export("-s 4 -e 9").run().exited(4).said(&["another export is writing ledgers 4 to 7"]);
    export("-e 3").ok();
    export("-s 8 -e 9").ok();
    first.say("");

    first.wait().exited(0);
    assert_eq!(sequences(&lake.files("out").into_values().collect::<String>()), Vec::from_iter(2..=9));
}

#[test]
fn a_bucket_that_may_not_be_listed_takes_uploads() {
    let lake = TestLake::up_to(6);
    let server = Server::of(lake.path(""));
    server.answer(|request| if request.method == "PUT" { Answer::Usual } else { Answer::Status(403) });

    let export = lake.command("export_parquet --tables ledgers -e 6 -b 3 -o s3://bucket");
    server.as_cloud(export).ok().said(&["may not be listed"]);

    assert_eq!(lake.names("bucket/ledgers"), ["2-4-ledgers.parquet", "5-6-ledgers.parquet"]);
}

#[test]
fn a_bucket_that_deletes_nothing_takes_the_same_files_again_and_no_others() {
    let lake = TestLake::up_to(6);
    let server = Server::of(lake.path(""));
    fs::create_dir(lake.path("bucket")).unwrap();
    server.answer(|request| if request.method == "DELETE" { Answer::Status(403) } else { Answer::Usual });
    let export = |flags: &str| server.as_cloud(lake.command("export_ledgers -e 6 -o s3://bucket").words(flags));

    export("-b 3").ok();
    export("-b 3").ok();
    export("-b 4").run().exited(4).said(&["may not be deleted"]);

    assert_eq!(lake.names("bucket"), ["2-4-ledgers.txt", "5-6-ledgers.txt"]);
}

#[test]
fn an_export_without_an_end_keeps_a_cursor_for_each_output() {
    let mut lake = TestLake::up_to(3);
    let follow = |lake: &TestLake, flags: &str| {
        let mut export = lake.command("export_ledgers --log-level debug").words(flags).start();
        export.wait_for_commit(lake.last());
        export.stop()
    };
    follow(&lake, "-s latest -o a");
    follow(&lake, "-s latest -o -");
    lake.grow_to(7);

    follow(&lake, "-s latest -o a");
    follow(&lake, "-s latest -o b");
    assert_eq!(sequences(&follow(&lake, "-s latest -o -").stdout), [4, 5, 6, 7]);
    assert_eq!(lake.names("a"), ["3-3-ledgers.txt", "4-7-ledgers.txt"]);
    assert_eq!(lake.names("b"), ["7-7-ledgers.txt"]);

    fs::remove_dir_all(lake.path("a")).unwrap();
    follow(&lake, "-s 3 -o a");
    assert_eq!(lake.names("a"), ["3-7-ledgers.txt"]);
}

#[test]
fn a_cursor_refuses_an_output_that_never_got_its_ledgers() {
    let lake = TestLake::up_to(9);
    let export = |flags: &str| lake.command("export_ledgers --state-dir state").words(flags);
    export("-e 3 -o out").ok();

    export("-e 3 -o new").run().exited(4).said(&["another --state-dir", "--start-ledger 4"]);
    export("-e 9 -o new").run().exited(4);
    export("-e 9 -o out --write-parquet").run().exited(4);
    fs::remove_file(lake.path("out/2-3-ledgers.txt")).unwrap();
    export("-e 5 -o out").ok();
    fs::rename(lake.path("out"), lake.path("moved")).unwrap();
    export("-e 7 -o out").run().exited(4);
    export("-e 7 -o moved").ok();
    export("-s 8 -e 9 -o new").ok();

    assert_eq!(lake.names("moved"), ["4-5-ledgers.txt", "6-7-ledgers.txt"]);
    assert_eq!(lake.names("new"), ["8-9-ledgers.txt"]);
}
