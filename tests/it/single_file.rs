//! Exports as the tasks of a scheduler run them: to one named file, in the image, and more than once.

use std::fs;

use nix::sys::signal::Signal;

use crate::support::lake::{TestLake, sequences};

fn text(lake: &TestLake, file: &str) -> String {
    fs::read_to_string(lake.path(file)).unwrap()
}

#[test]
fn a_single_file_has_the_rows_of_all_batches() {
    let lake = TestLake::up_to(9);
    lake.command("export_assets -e 9 -b 3 -o batches").ok();

    lake.command("export_assets -e 9 -b 3 --single-file -o out/a.txt --write-parquet --parquet-output out/a.parquet")
        .ok();
    lake.command("export_assets -e 9 --limit -1").env("LEDGERTAP_SINGLE_FILE", "true").ok();

    let expected: String = lake.files("batches").into_values().collect();
    assert_eq!(lake.names("out"), ["a.parquet", "a.txt"]);
    assert!(!expected.is_empty());
    assert_eq!([text(&lake, "out/a.txt"), text(&lake, "exported_assets.txt")], [expected.as_str(); 2]);
}

#[test]
fn a_limit_caps_the_rows_and_ends_the_run() {
    let lake = TestLake::up_to(9);
    let all = lake.command("export_operations -e 9 -o -").ok().stdout;
    lake.take(8);

    for limit in [0, 5] {
        lake.command(&format!("export_operations -e 9 --single-file -o ops.txt -l {limit}")).ok();
        assert_eq!(text(&lake, "ops.txt"), all.split_inclusive('\n').take(limit).collect::<String>());
    }
}

#[test]
fn the_latest_ledger_as_an_end_is_the_tip_as_of_the_start() {
    let mut lake = TestLake::up_to(5);
    let mut export = lake.command("export_ledgers -e latest --single-file -o ledgers.txt").paused_at("mid-batch:1");

    lake.grow_to(8);
    export.say("");

    export.wait().exited(0);
    assert_eq!(sequences(&text(&lake, "ledgers.txt")), [2, 3, 4, 5]);
    lake.command("export_ledgers -e latest --shard 0/2").run().exited(2).said(&["--end-ledger a number"]);
}

#[test]
fn a_single_file_is_whole_or_not_there() {
    let lake = TestLake::up_to(9);
    lake.take(6);

    lake.command("export_ledgers -e 9 --single-file -o out/ledgers.txt").run().exited(1);

    assert!(lake.names("out").is_empty());
}

#[test]
fn a_single_file_that_is_stopped_is_not_named() {
    let lake = TestLake::up_to(9);
    let mut export = lake.command("export_ledgers -e 9 --single-file -o out/ledgers.txt").paused_at("mid-batch:2");

    export.signal(Signal::SIGTERM);
    export.wait_for_log("stopping");
    export.say("");

    export.wait().exited(1).said(&["stopped"]);
    assert!(lake.names("out").is_empty());
}

#[test]
fn what_does_not_fit_a_single_file_is_refused() {
    let lake = TestLake::up_to(3);
    fs::create_dir(lake.path("folder")).unwrap();
    for (flags, cause) in [
        ("--single-file", "--end-ledger"),
        ("-e 3 --single-file -o out/", "is a folder"),
        ("-e 3 --single-file -o folder", "not a plain file"),
        ("-e 3 --single-file -o a --write-parquet --parquet-output a", "the same file"),
        ("-e 3 --single-file -o new/a --write-parquet --parquet-output ./new/a", "the same file"),
        ("-e 3 --single-file -o a --write-parquet --parquet-output folder/../a", "the same file"),
        ("-e 3 --limit 5", "--single-file"),
    ] {
        lake.command(&format!("export_ledgers {flags}")).run().exited(2).said(&[cause]);
    }
}

#[test]
fn flags_that_would_do_nothing_or_not_what_was_meant_get_a_warning() {
    let lake = TestLake::up_to(3);
    let contract = ledgertap::sample::token_contract();

    lake.command("export_ledgers -e 3 -o ledgers.txt").ok().said(&["ledgers.txt", "--single-file"]);
    lake.command("export_ledgers -e 3 --parquet-output out").ok().said(&["--write-parquet"]);
    lake.command(&format!("export_operations -e 3 --contract {contract}")).run().exited(2).said(&["--watch"]);

    assert_eq!(lake.names("ledgers.txt"), ["2-3-ledgers.txt"]);
}

#[test]
fn an_export_that_its_cursor_leaves_nothing_to_do_says_so() {
    let lake = TestLake::up_to(5);
    let export = || lake.command("export_ledgers -e 5 --state-dir state").ok();

    assert!(!export().stderr.contains("nothing to export"));
    export().said(&["nothing to export", "ledger 5", "state"]);
}

#[test]
fn in_the_image_a_bounded_export_uses_only_a_cursor_that_is_unfinished() {
    let lake = TestLake::up_to(9);
    let in_image = |flags: &str| {
        let export = lake.command(&format!("export_ledgers -o - {flags}"));
        sequences(&export.env("LEDGERTAP_DEFAULT_STATE_DIR", lake.path("image")).ok().stdout)
    };
    assert_eq!([in_image("-e 3"), in_image("-e 3")], [[2, 3]; 2]);
    assert!(lake.names("image").is_empty());

    lake.command("export_ledgers -o - -s 3 -e 5 --state-dir image").ok();

    assert_eq!(in_image("-s 3 -e 5"), [3, 4, 5]);
    assert_eq!(in_image("-s 8 -e 9"), [8, 9]);
    assert_eq!(in_image("-s 2 -e 6"), [2, 3, 4, 5, 6]);
    assert_eq!(in_image("-s 3 -e 7"), [6, 7]);
    assert_eq!(in_image("-s 3 -e 7"), [3, 4, 5, 6, 7]);
}
