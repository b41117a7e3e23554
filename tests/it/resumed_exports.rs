//! Exports that have no end, are stopped or killed, and go on from `--state-dir`.

use std::collections::BTreeMap;
use std::time::Duration;

use nix::sys::signal::Signal;

use crate::support::lake::{TestLake, sequences, wait_for_row};

const EXPORT: &str = "export_all --tables ledgers,operations,assets,accounts --log-level debug";

/// Each table's rows, from files that must cover the ledgers from 2 to `last` with no gap or overlap.
#[track_caller]
fn joined(lake: &TestLake, folder: &str, last: u32) -> BTreeMap<String, String> {
    let mut files = Vec::new();
    for (name, rows) in lake.files(folder) {
        let [first, last, table] = name.splitn(3, '-').collect::<Vec<_>>()[..] else { panic!("{name} is litter") };
        files.push((table.to_owned(), first.parse::<u32>().unwrap(), last.parse::<u32>().unwrap(), rows));
    }
    files.sort();
    let join = |files: &[(String, u32, u32, String)]| {
        assert!(files.iter().flat_map(|file| file.1..=file.2).eq(2..=last), "{:?}", lake.names(folder));
        (files[0].0.clone(), files.iter().map(|file| file.3.as_str()).collect())
    };
    files.chunk_by(|a, b| a.0 == b.0).map(join).collect()
}

#[track_caller]
fn assert_as_one_run(lake: &TestLake, folder: &str) {
    lake.command(EXPORT).words(&format!("-e {} -o clean", lake.last())).ok();
    let clean = joined(lake, "clean", lake.last());
    assert!(clean.len() == 4 && clean.values().all(|rows| !rows.is_empty()));
    assert!(joined(lake, folder, lake.last()) == clean);
}

#[test]
fn a_signal_writes_the_open_batch_under_the_range_that_it_holds() {
    for signal in [Signal::SIGINT, Signal::SIGTERM] {
        let mut lake = TestLake::up_to(3);
        let mut export = lake.command("export_ledgers -e 0 -b 4 -o out --log-level debug").start();
        export.wait_for_commit(3);
        assert!(lake.names("out").is_empty());
        lake.grow_to(7);
        export.wait_for_commit(7);

        export.signal(signal);

        export.wait().exited(0).said(&[r#"\"successful_transforms\":6"#]);
        assert_eq!(lake.names("out"), ["2-5-ledgers.txt", "6-7-ledgers.txt"]);
        assert_eq!(sequences(&lake.files("out")["6-7-ledgers.txt"]), [6, 7]);
    }
}

#[test]
fn a_bounded_export_that_a_signal_cuts_short_fails_and_says_what_it_left_out() {
    let lake = TestLake::up_to(9);
    let export = || lake.command(EXPORT).words("-e 9 -b 2 -o out --state-dir state");
    let mut stopped = export().paused_at("after-rename:1");
    stopped.signal(Signal::SIGTERM);
    stopped.wait_for_log("stopping");
    stopped.say("go on");

    stopped.wait().exited(1).said(&["ledgers 4 to 9 are not exported"]);
    assert!(!export().ok().stderr.contains("not exported"));
    assert_as_one_run(&lake, "out");
}

#[test]
fn an_export_that_is_stopped_goes_on_from_its_cursor_and_remembers_its_assets() {
    let mut lake = TestLake::up_to(8);

    for last in [8, 14, 20] {
        lake.grow_to(last);
        let mut export = lake.command(EXPORT).words("-s 2 -b 5 -o out --state-dir state").start();
        export.wait_for_commit(last);
        export.stop();
    }

    assert_as_one_run(&lake, "out");
    let other_tables = lake.command("export_all --tables trades -e 20 -o out --state-dir state");
    other_tables.run().exited(4).said(&["another --state-dir"]);
}

#[test]
fn a_kill_at_any_step_of_a_commit_leaves_no_gap_or_overlap() {
    let lake = TestLake::up_to(12);

    for point in ["before-commit", "after-commit", "after-rename"] {
        let export = || lake.command(EXPORT).words(&format!("-e 12 -o {point} --state-dir {point}-state"));
        drop(export().words("-b 3").paused_at(&format!("{point}:2")));

        export().words("-b 4").ok();

        assert_as_one_run(&lake, point);
    }
}

#[test]
fn kills_at_random_moments_leave_no_gap_or_overlap() {
    let mut lake = TestLake::up_to(1);
    let mut random = fastrand::Rng::with_seed(3);
    let export = |lake: &TestLake| lake.command(EXPORT).words("-o out --state-dir state");

    for _ in 0..12 {
        lake.grow_to(lake.last() + 4);
        let mut killed = export(&lake).words(&format!("-b {}", random.u32(1..4))).start();
        killed.wait_for_log("without end");
        // This only picks the moment: the outcome must be the same whatever it is.
        std::thread::sleep(Duration::from_micros(random.u64(..40_000)));
    }
    export(&lake).words(&format!("-e {}", lake.last())).ok();

    assert_as_one_run(&lake, "out");
}

#[test]
fn files_that_the_cursor_does_not_count_give_way_to_new_ones() {
    let lake = TestLake::up_to(9);
    lake.command(EXPORT).words("-e 9 -b 3 -o out").ok();

    lake.command(EXPORT).words("-e 9 -b 5 -o out --state-dir state").ok().said(&["take the place of"]);

    assert_as_one_run(&lake, "out");
}

#[test]
fn a_signal_during_the_wait_for_a_half_written_file_is_a_clean_end() {
    let lake = TestLake::up_to(3);
    lake.put(4, b"");
    let mut export = lake.command("export_ledgers -o out --log-level debug").start();
    export.wait_for_log("still being written");

    export.stop().said(&[r#"\"successful_transforms\":2"#]);

    assert_eq!(lake.names("out"), ["2-3-ledgers.txt"]);
}

#[test]
fn standard_output_resumes_too() {
    let mut lake = TestLake::up_to(4);
    let mut first = lake.command("export_ledgers -o - --state-dir state").start();
    wait_for_row(&mut first, 4);
    first.stop();
    lake.grow_to(6);

    assert_eq!(sequences(&lake.command("export_ledgers -o - --state-dir state -e 6").ok().stdout), [5, 6]);
}

#[test]
fn a_fork_stops_an_export_with_status_4_and_keeps_what_it_wrote() {
    let mut lake = TestLake::up_to(6);
    let mut export = lake.command("export_ledgers -o out --state-dir state --log-level debug").start();
    export.wait_for_commit(6);

    lake.fork_after(4, 1);
    lake.grow_to(8);

    export.wait().exited(4).said(&["another chain", "export again into another folder"]);
    lake.command("export_ledgers -o out --state-dir state -e 6").run().exited(4);
    assert_eq!(lake.names("out"), ["2-6-ledgers.txt"]);
}
