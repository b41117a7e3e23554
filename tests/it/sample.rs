//! `sample`, which writes a made-up lake.

use std::fs;

use crate::support::json_lines;
use crate::support::lake::{TestLake, sequences, wait_for_row};

#[test]
fn a_sample_that_is_continued_equals_one_written_at_once() {
    let here = TestLake::up_to(1);
    let read = |root| here.beside("export_all -s earliest -e 1011 -o -").flag("--source", root).ok().stdout;

    here.beside("sample whole -s 1001 -n 11 --seed 5 --ledgers-per-file 4").ok();
    here.beside("sample parts -s 1001 -n 1 --seed 5 --ledgers-per-file 4").ok().said(&["1001 to 1003"]);
    here.beside("sample parts -n 8").ok().said(&["from 1004 on", "1001 to 1011"]);

    assert!(read("parts") == read("whole"));
}

#[test]
fn a_growing_sample_that_is_killed_goes_on_along_its_chain_and_never_back_in_time() {
    let here = TestLake::up_to(1);
    here.beside("sample grown --every 1h -n 1").ok();
    here.beside("sample grown -n 2").ok();
    let mut export = here.beside("export_ledgers -o - --source grown").start();

    for _ in 0..2 {
        let _growing = here.beside("sample grown --every 20ms").start();
        let seen = sequences(&export.output()).len() as u32;
        wait_for_row(&mut export, seen + 8);
    }

    let rows = json_lines(&export.stop().stdout);
    assert!(rows.is_sorted_by_key(|row| row["closed_at"].as_str().unwrap().to_owned()));
}

#[test]
fn a_growing_sample_whose_oldest_files_were_deleted_goes_on_after_its_newest() {
    let here = TestLake::up_to(1);
    let read = |end| here.beside(&format!("export_ledgers -s 64000 -e {end} -o - --source pruned")).ok().stdout;
    here.beside("sample pruned -s 63999 -n 3").ok();
    let before = read(64_001);
    fs::remove_dir_all(here.path("pruned/FFFFFFFF--0-63999")).unwrap();

    here.beside("sample pruned --every 1ms -n 2").ok().said(&["from 64002 on"]);

    let after = read(64_003);
    assert!(after.starts_with(&before));
    assert_eq!(sequences(&after), [64_000, 64_001, 64_002, 64_003]);
}

#[test]
fn a_folder_with_other_things_in_it_is_left_alone() {
    let lake = TestLake::up_to(2);
    let manifest = fs::read(lake.root().join(".config.json")).unwrap();

    lake.beside("sample lake --ledgers-per-file 2").run().exited(1).said(&["is not empty"]);

    assert_eq!(fs::read(lake.root().join(".config.json")).unwrap(), manifest);
}

#[test]
fn a_lake_of_an_earlier_release_is_not_continued_with_another_chain() {
    let here = TestLake::up_to(1);
    here.beside("sample old -n 4").ok();
    let settings = r#"{"version":1,"seed":0,"start_ledger":2,"transactions":8,"ledgers_per_file":1,"clocks":{}}"#;
    fs::write(here.path("old/.sample.json"), settings).unwrap();

    here.beside("sample old").run().exited(1).said(&["from an earlier release", "give a new folder"]);

    assert_eq!(sequences(&here.beside("export_ledgers -s 2 -e latest -o - --source old").ok().stdout), [2, 3, 4, 5]);
}

#[test]
fn another_lake_s_archive_is_left_alone() {
    let here = TestLake::up_to(1);
    here.beside("sample one --archive one-archive --checkpoint-every 8 -n 6").ok();
    here.beside("sample two --archive two-archive --checkpoint-every 8 -n 6 --seed 2").ok();
    let root_file = || fs::read(here.path("one-archive/.well-known/stellar-history.json")).unwrap();
    let before = root_file();

    here.beside("sample two --archive one-archive").run().exited(1).said(&["is not this lake's archive"]);

    assert_eq!(root_file(), before);
}

#[test]
fn more_than_a_sample_can_hold_is_refused() {
    let here = TestLake::up_to(1);
    here.beside("sample busy --transactions 10001").run().exited(2).said(&["10000"]);
    here.beside("sample late -s 2147483646").ok().said(&["2147483646 to 2147483647"]);
    here.beside("sample late").run().exited(1).said(&["the highest ledger number"]);
}
