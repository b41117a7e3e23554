//! Lakes as people really have them give the same rows as a clean one.

use std::fs;

use ledgertap::sample::PASSPHRASE;

use crate::support::http::{Answer, Server};
use crate::support::lake::{TestLake, sequences, wait_for_row};

const EXPORT: &str = "export_all --tables ledgers,transactions -o -";

fn rows(lake: &TestLake, flags: &str) -> String {
    let rows = lake.command(EXPORT).words(flags).flag("--network-passphrase", PASSPHRASE).ok().stdout;
    assert!(rows.contains("transaction_hash"));
    rows
}

fn use_older_name(lake: &TestLake, ledger: u32) {
    fs::rename(lake.writer.path(ledger), lake.writer.path(ledger).with_extension("zstd")).unwrap();
}

#[test]
fn every_layout_gives_the_same_rows_with_or_without_a_manifest_and_from_inside_a_file() {
    let clean = rows(&TestLake::up_to(15), "-s 3 -e 13");

    for layout in [(1, 1), (1, 4), (2, 1), (4, 2), (8, 64_000)] {
        let lake = TestLake::laid_out(layout, 2, 15);
        assert_eq!(rows(&lake, "-s 3 -e 13"), clean, "{layout:?}");
        fs::remove_file(lake.root().join(".config.json")).unwrap();
        assert_eq!(rows(&lake, "-s 3 -e 13"), clean, "{layout:?} without a manifest");
    }
}

#[test]
fn the_first_file_may_be_named_from_ledger_two() {
    let lake = TestLake::laid_out((8, 1), 2, 7);
    let clean = rows(&lake, "-e 7");

    fs::rename(lake.writer.path(2), lake.root().join("FFFFFFFD--2-7.xdr.zst")).unwrap();
    assert_eq!(rows(&lake, "-s earliest -e 7"), clean);
    fs::remove_file(lake.root().join(".config.json")).unwrap();
    assert_eq!(rows(&lake, "-s earliest -e 7"), clean);
}

#[test]
fn a_manifest_may_be_saved_on_windows_by_another_version() {
    let lake = TestLake::laid_out((2, 4), 2, 5);
    let clean = rows(&lake, "-e 5");

    let manifest = format!(
        "\u{feff}{{\r\n \"version\": \"0.1.0\",\r\n \"networkPassphrase\": \"{PASSPHRASE}\",\r\n \"owner\": {{}},\r\n \
         \"compression\": \"ZSTD\",\r\n \"ledgersPerBatch\": 2,\r\n \"batchesPerPartition\": \"4\"\r\n}}\r\n"
    );
    fs::write(lake.root().join(".config.json"), manifest).unwrap();

    assert_eq!(lake.command(EXPORT).words("-e 5").ok().stdout, clean);
}

#[test]
fn a_manifest_that_cannot_be_followed_is_refused_with_its_fault() {
    let lake = TestLake::up_to(2);
    lake.command("export_ledgers -e 2 --testnet").run().exited(1).said(&["not of testnet"]);

    for (manifest, fault) in [
        ("<html>", "not a JSON object"),
        (r#"{"ledgersPerBatch": 0}"#, "ledgersPerBatch is 0"),
        (r#"{"compression": "gzip"}"#, "only zstd"),
    ] {
        fs::write(lake.root().join(".config.json"), manifest).unwrap();
        lake.command("export_ledgers -e 2").run().exited(1).said(&[".config.json", fault]);
    }
}

#[test]
fn without_a_manifest_a_transaction_proves_the_network_whatever_the_tables() {
    let lake = TestLake::up_to(3);
    let balances = |flags: &str| lake.command("show 3 --tables balances").words(flags).run();
    let clean = balances("").exited(0).stdout;
    fs::remove_file(lake.root().join(".config.json")).unwrap();

    assert!(clean.contains("contract_id"));
    assert_eq!(balances("").exited(0).said(&["ledger 3 is of sample"]).stdout, clean);
    assert_eq!(balances("--testnet").exited(1).said(&["another network, sample, not of testnet"]).stdout, "");
    lake.command("export_ledgers -e 3 --testnet -o out").run().exited(1).said(&["not of testnet"]);
    assert!(lake.names("out").is_empty());
}

#[test]
fn without_a_manifest_a_private_network_must_be_named() {
    use ledgertap::sample::{self, native, op, tx};

    let mut lake = TestLake::up_to(1);
    let paid = tx("alice").op(op::payment("bob", &native(), 1));
    lake.writer.append([sample::ledger(2).passphrase("mine").tx(paid).build()]).unwrap();
    fs::remove_file(lake.root().join(".config.json")).unwrap();

    lake.command("export_ledgers -e 2 -o -").run().exited(2).said(&["--network-passphrase"]);
    lake.command("export_ledgers -e 2 -o - --network-passphrase mine").ok();
}

#[test]
fn older_names_mixed_names_and_stray_files_change_nothing() {
    let lake = TestLake::up_to(8);
    let clean = rows(&lake, "-e 8");

    let partition = lake.writer.path(2).parent().unwrap().to_owned();
    fs::create_dir(lake.root().join("backup")).unwrap();
    for stray in ["README.md", ".DS_Store", "FFFFFFF6--9.xdr.zst.tmp", "FFFFFFFE--1 (copy).xdr.zst"] {
        fs::write(lake.root().join(stray), "stray").and(fs::write(partition.join(stray), "stray")).unwrap();
    }
    for renamed in [&[3, 4, 7][..], &[2, 5, 6, 8]] {
        renamed.iter().for_each(|&ledger| use_older_name(&lake, ledger));
        assert_eq!(rows(&lake, "-s earliest -e 8"), clean);
    }
    assert_eq!(sequences(&lake.command("export_ledgers -s latest -e 8 -o -").ok().stdout), [8]);
}

#[test]
fn a_root_may_have_spaces_a_final_slash_or_be_a_bare_bucket() {
    let lake = TestLake::up_to(4);
    let clean = rows(&lake, "-e 4");
    let server = Server::of(lake.path(""));
    let read =
        |root: &str| server.as_cloud(lake.beside(EXPORT)).words("-s earliest -e 4").flag("--source", root).ok().stdout;

    for root in ["s3://lake", "gs://lake/", "lake/"] {
        assert_eq!(read(root), clean, "{root}");
    }
    assert_eq!(read(&format!("http://{}", Server::of(lake.root()).address)), clean);

    fs::create_dir(lake.path("data")).and(fs::rename(lake.root(), lake.path("data/my lake"))).unwrap();
    let file = format!("file://{}/", lake.path("data/my lake").display());
    let web = format!("http://{}/data", server.address);
    for root in [
        "data/my lake",
        &file,
        "s3://data/my lake/",
        "gs://data/my lake",
        &format!("{web}/my lake/"),
        &format!("{web}/my%20lake"),
    ] {
        assert_eq!(read(root), clean, "{root}");
    }
}

#[test]
fn a_root_that_is_too_high_lists_the_lakes_below_it() {
    let lake = TestLake::up_to(2);
    let server = Server::of(lake.path(""));
    fs::create_dir_all(lake.path("data/v1/notes")).unwrap();
    fs::rename(lake.root(), lake.path("data/v1/testnet")).unwrap();

    for root in ["data", "s3://data"] {
        let export = server.as_cloud(lake.beside("export_ledgers -e 2")).flag("--source", root);
        export.run().exited(1).said(&["is not a lake", &format!("--source: {root}/v1/testnet")]);
    }
    lake.beside("export_ledgers -e 2 --source nowhere").run().exited(1).said(&["nowhere is not a folder"]);
}

#[test]
fn earliest_and_latest_are_found_by_listing_and_by_probing() {
    for layout in [(1, 1), (1, 5), (4, 2)] {
        let lake = TestLake::laid_out(layout, 101, 135);
        let server = Server::of(lake.path(""));
        for root in ["lake", "s3://lake", "gs://lake", &format!("http://{}/lake", server.address)] {
            let export =
                |flags| server.as_cloud(lake.beside("export_ledgers -o -")).words(flags).flag("--source", root);
            assert_eq!(sequences(&export("-s earliest -e 102").ok().stdout), [101, 102], "{root} {layout:?}");
            assert_eq!(sequences(&export("-s latest -e 135").ok().stdout), [135], "{root} {layout:?}");
        }
    }
}

#[test]
fn a_bucket_that_denies_listing_and_that_keys_are_missing_is_followed_all_the_same() {
    let mut lake = TestLake::up_to(6);
    let server = Server::of(lake.path(""));
    server.answer(|request| if request.is_listing() { Answer::Status(403) } else { Answer::IfMissing(403) });
    let export = || server.as_cloud(lake.beside("export_ledgers -o - --source s3://lake"));

    export().words("-e 7").run().exited(1).said(&["the lake ends at ledger 6", "check the credentials"]);
    let mut export = export().words("-s latest").start();
    wait_for_row(&mut export, 6);
    lake.grow_to(8);
    wait_for_row(&mut export, 8);

    assert_eq!(sequences(&export.stop().stdout), [6, 7, 8]);
}

#[test]
fn an_empty_folder_is_waited_on_until_a_lake_appears_in_it() {
    let lake = TestLake::up_to(3);
    fs::create_dir(lake.path("later")).unwrap();
    lake.beside("export_ledgers -e 3 --source later").run().exited(1).said(&["it is empty"]);

    let mut export = lake.beside("export_ledgers -o - --source later").start();
    export.wait_for_log("waiting for a lake to appear");
    for name in lake.names("lake") {
        fs::rename(lake.root().join(&name), lake.path("later").join(&name)).unwrap();
    }
    wait_for_row(&mut export, 3);

    assert_eq!(sequences(&export.stop().stdout), [2, 3]);
}

#[test]
fn a_folder_that_is_away_for_a_while_is_waited_for() {
    let mut lake = TestLake::up_to(3);
    let mut export = lake.command("export_ledgers -o - --unbounded-idle-timeout 1s").start();
    wait_for_row(&mut export, 3);

    fs::rename(lake.root(), lake.path("away")).unwrap();
    let warnings = |log: String| log.matches("no new ledger").count();
    let before = warnings(export.log());
    export.until("two looks at the lake", |run| (warnings(run.log()) > before + 2).then_some(()));
    fs::rename(lake.path("away"), lake.root()).unwrap();
    lake.grow_to(4);
    wait_for_row(&mut export, 4);

    assert_eq!(sequences(&export.stop().stdout), [2, 3, 4]);
}

#[test]
fn a_lake_of_eight_ledgers_a_file_is_asked_less_often_and_is_not_late_before_its_time() {
    let lakes = [1, 8].map(|per_file| TestLake::laid_out((per_file, 10), 2, 7));
    let servers = lakes.each_ref().map(|lake| Server::of(lake.path("")));
    let [mut single, mut eightfold] = [0, 1].map(|which| {
        lakes[which].over_http(&servers[which], "export_ledgers -o - --unbounded-idle-timeout 2s").start()
    });
    wait_for_row(&mut eightfold, 7);
    wait_for_row(&mut single, 7);
    let polls = |which: usize| servers[which].requests().iter().filter(|it| it.path.contains("--8")).count();
    let before = [0, 1].map(polls);

    single.until("six seconds of waiting", |run| (run.log().matches("WARN").count() >= 3).then_some(()));

    let [of_single, of_eightfold] = [0, 1].map(|which| polls(which) - before[which]);
    assert!(of_eightfold < of_single, "{of_eightfold} and {of_single}");
    let log = eightfold.stop().stderr;
    assert!(!log.contains("WARN"), "{log}");
}
