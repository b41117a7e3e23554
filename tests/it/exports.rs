//! The `export_*` commands, as scripts written for stellar-etl use them.

mod released;
mod reruns;
mod sequences;

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use ledgertap::sample::{entry, header_of, ledger, native, op, tx};
use ledgertap::xdr::LedgerEntryChange;
use serde_json::json;

use crate::support::lake::{TestLake, sequences};
use crate::support::process::ledgertap;
use crate::support::{eventually, json_lines};

/// When a ledger of the sample network closed, in the whole seconds that files have.
fn close_of(ledger: u32) -> String {
    format!("2026-12-01T00:{:02}:{:02}Z", (ledger - 2) / 12, (ledger - 2) % 12 * 5)
}

#[test]
fn batches_are_counted_from_the_start_and_the_last_holds_the_rest() {
    let lake = TestLake::up_to(12);

    lake.command("export_ledgers -s 3 -e 11 -b 4").ok();

    let files = lake.files("exported_ledgers");
    let held: Vec<_> = files.iter().map(|(name, rows)| (name.as_str(), sequences(rows))).collect();
    assert_eq!(
        held,
        [
            ("11-11-ledgers.txt", vec![11]),
            ("3-6-ledgers.txt", vec![3, 4, 5, 6]),
            ("7-10-ledgers.txt", vec![7, 8, 9, 10])
        ]
    );
}

#[test]
fn each_command_writes_to_its_own_folder_what_export_all_writes() {
    let lake = TestLake::up_to(11);
    lake.command("export_all -e 11").ok();
    let mut all = lake.files("exported_all");

    let tables = "ledgers transactions ledger_transaction operations effects trades assets contract_events \
                  diagnostic_events token_transfer";
    let commands = tables.split(' ').map(|table| (format!("export_{table}"), format!("exported_{table}")));
    for (command, folder) in commands.chain([("export_ledger_entry_changes".into(), "changes_output".into())]) {
        lake.command(&command).words("-e 11").ok();
        for (name, rows) in lake.files(&folder) {
            assert!(!rows.is_empty() && all.remove(&name) == Some(rows), "{name}");
        }
    }
    assert_eq!(all.keys().next(), None);
}

#[test]
fn a_batch_without_rows_gives_an_empty_file_in_place_of_an_older_one() {
    let lake = TestLake::up_to(2);
    fs::create_dir_all(lake.path("a/b")).and(fs::write(lake.path("a/b/2-2-trades.txt"), "old")).unwrap();

    lake.command("export_trades -e 2 -o a/b").ok();

    assert_eq!(lake.files("a/b"), [("2-2-trades.txt".to_owned(), String::new())].into());
}

#[test]
fn values_are_read_in_every_form_that_stellar_etl_takes() {
    let lake = TestLake::up_to(9);

    for flags in [
        "--start-ledger 8 --end-ledger=9",
        "-s8 -e=9",
        "-s 010 -e 0x9",
        "-s 0o10 -e 0b1001",
        "-s 2 -s 8 -e 9 stray words",
        "-s 8 -e 9 --buffer-size 1 --num-workers 1 --retry-limit 0 --retry-wait 1 --captive-core=false --testnet=F",
        "-s 8 -e 9 --strict-export --cloud-provider= --cloud-credentials= --config absent.yaml",
    ] {
        assert_eq!(sequences(&lake.command("export_ledgers -o -").words(flags).ok().stdout), [8, 9], "{flags}");
    }
}

#[test]
fn switches_choose_the_tables_of_entry_changes() {
    let lake = TestLake::up_to(2);

    for (index, (flags, tables)) in [
        ("-atf", "accounts offers signers trustlines"),
        ("-a=false -p -l=T", "claimable_balances liquidity_pools"),
        ("--export-accounts true --export-ttl=0", "accounts signers"),
        ("--export-ttl false --export-restored-keys -x core -c core.cfg", "restored_key ttl"),
        (
            "--export-contract-code --export-contract-data --export-config-settings",
            "config_settings contract_code contract_data",
        ),
    ]
    .into_iter()
    .enumerate()
    {
        lake.command(&format!("export_ledger_entry_changes -s 2 -e 2 -o out{index} {flags}")).ok();
        let names: Vec<_> = tables.split(' ').map(|table| format!("2-2-{table}.txt")).collect();
        assert_eq!(lake.names(&format!("out{index}")), names);
    }
    let none_chosen = lake.command("export_ledger_entry_changes -e 2 --export-ttl=false").ok();
    assert_eq!(lake.names("changes_output").len(), 11);
    assert!(!none_chosen.stderr.contains("attempted_transforms"));
}

#[test]
fn wrong_flags_are_usage_errors_that_write_nothing() {
    let lake = TestLake::up_to(3);

    for (flags, said) in [
        ("-s 3 -e 2", "before it starts"),
        ("-e 3 -b 0", "above 0"),
        ("-s 1 -e 3", "first ledger with meta is 2"),
        ("-e 3 --strict-export=maybe", "maybe"),
        ("-e 3 -u batch", "key=value"),
        ("-e 3 --captive-core", "--source"),
        ("-e 3 --cloud-provider azure", "gcp or aws"),
        ("-e 3 --cloud-provider gcp", "--cloud-storage-bucket"),
        ("-e 3 --limit 1", "--limit"),
        ("-e 3 --end-time 2026-12-02", "not both"),
        ("-e 3 --write-parquet --parquet-output -", "Parquet cannot go to standard output"),
        ("--shard 0/2", "bounded range"),
    ] {
        lake.command("export_ledgers").words(flags).run().exited(2).said(&[said]);
    }
    assert_eq!(lake.names(""), ["lake"]);
}

#[test]
fn extra_fields_accumulate_as_text_and_replace_columns() {
    let lake = TestLake::up_to(2);

    let export = lake.command("export_ledgers -e 2 -o - -u id=1,run=old -u run=a,b -u sequence=x");
    let rows = export.flag("--extra-fields", r#""q=1,2",url=a=b"#).ok().stdout;

    let row = &json_lines(&rows)[0];
    assert_eq!(["id", "run", "sequence", "q", "url"].map(|key| &row[key]), ["1", "a,b", "x", "1,2", "a=b"]);
    assert_eq!(rows.matches("\"sequence\"").count(), 1);
}

#[test]
fn input_that_cannot_be_converted_stops_a_strict_export_and_is_counted_by_a_lenient_one() {
    let mut lake = TestLake::up_to(1);
    let paid = |to| tx("alice").op(op::payment(to, &native(), 1));
    let unexplained = op::bump_sequence(1).changes([LedgerEntryChange::Updated(entry::account("bob").into())]);
    let first = ledger(2).tx(paid("bob")).build();
    let second =
        ledger(3).parent(header_of(&first).hash.clone()).txs([tx("bob").op(unexplained), paid("carol")]).build();
    lake.writer.append([first, second]).unwrap();

    lake.command("export_effects -e 3").run().exited(1).said(&["ledger 3", "without giving its earlier state"]);
    assert_eq!(lake.names("exported_effects"), ["2-2-effects.txt"]);

    let lenient = lake.command("export_effects -e 3 -o - --strict-export=false").ok();
    assert_eq!(json_lines(&lenient.stdout).len(), 4);
    let (time, stats) = lenient.stderr.lines().last().unwrap().split_once(" level=info msg=").unwrap();
    let counts = r#""{\"attempted_transforms\":3,\"failed_transforms\":1,\"successful_transforms\":2}" pid="#;
    assert!(time.starts_with("time=\"20") && stats.starts_with(counts), "{stats}");
    lenient.said(&["skipped input of ledger 3"]);
}

#[test]
fn version_has_three_lines() {
    let shown = ledgertap("version").ok().stdout;

    assert_eq!(shown.lines().count(), 3);
    assert!(shown.starts_with(concat!("ledgertap ", env!("CARGO_PKG_VERSION"), "\nstellar-xdr ")));
}

#[test]
fn a_time_stands_for_the_first_ledger_that_closed_then_or_later() {
    let lake = TestLake::laid_out((4, 2), 2, 19);
    let find = |start: &str, end: &str| lake.command(&format!("get_ledger_range_from_times -s {start} -e {end}"));

    find(&close_of(5), "2026-11-30T19:00:31.9-05:00").ok();
    assert_eq!(fs::read_to_string(lake.path("exported_range.txt")).unwrap(), "{\"start\":5,\"end\":9}\n");
    let clamped = find("2006-11-10", &close_of(21)).flag("-o", "").ok().stdout;
    assert_eq!(json_lines(&clamped), [json!({"start": 2, "end": 19})]);

    find(&close_of(2), &close_of(22)).run().exited(1).said(&["15 s after the close of ledger 19"]);
    find(&close_of(3), &close_of(2)).run().exited(2).said(&["before --start-time"]);
    find("2026-12-01T00:00:00", "2026-12-02").run().exited(2).said(&["with its zone"]);
}

#[test]
fn windows_of_time_that_meet_share_no_ledger() {
    let lake = TestLake::up_to(12);
    let window =
        |from: &str, to: &str| lake.command(&format!("export_ledgers -o - --start-time {from} --end-time {to}"));

    assert_eq!(sequences(&window("2026-12-01", &close_of(5)).ok().stdout), [2, 3, 4]);
    assert_eq!(sequences(&window(&close_of(5), "2026-12-01T00:00:26Z").ok().stdout), [5, 6, 7]);
    assert_eq!(window("2026-12-01T00:00:26Z", "2026-12-01T00:00:27Z").ok().said(&["no ledger closed"]).stdout, "");
    window(&close_of(5), "2026-12-02").run().exited(1).said(&["--end-time is after the newest ledger"]);
}

#[test]
fn a_start_time_before_a_partial_lake_fails_a_run_unless_it_has_no_end_and_resumes() {
    let lake = TestLake::up_to(8);
    let from = |time: &str, flags: &str| lake.command(&format!("export_ledgers --start-time {time} {flags}"));
    from("2020-01-01", "-e 6 -o out --state-dir state").ok();
    (2..=4).for_each(|ledger| drop(lake.take(ledger)));

    for flags in ["-e 8 -o new", "-o new", &format!("--end-time {} -o new", close_of(4))] {
        from(&close_of(3), flags).run().exited(1).said(&["before ledger 5, the oldest", "--start-ledger 5"]);
    }
    from("100000d", "-o new").run().exited(1).said(&["before ledger 5, the oldest"]);
    assert!(lake.names("new").is_empty());
    assert_eq!(sequences(&from(&close_of(5), "-e 8 -o -").ok().stdout), [5, 6, 7, 8]);
    let mut resumed = from("2020-01-01", "-o out --state-dir state --log-level debug").start();
    resumed.wait_for_commit(8);
    resumed.stop();
    assert_eq!(lake.names("out"), ["2-6-ledgers.txt", "7-8-ledgers.txt"]);
}

#[test]
fn a_closed_pipe_ends_an_unbounded_export_quietly() {
    let mut lake = TestLake::up_to(2);
    let mut export = lake.command("export_ledgers -o - --log-level warn").0;
    let mut export = export.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();

    let first = BufReader::new(export.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    eventually("the export to end", || {
        lake.grow_to(lake.last() + 1);
        export.try_wait().unwrap()
    });

    let ended = export.wait_with_output().unwrap();
    assert_eq!((sequences(&first), ended.status.code(), ended.stderr), (vec![2], Some(0), Vec::new()));
}

#[test]
fn a_failed_write_fails_the_run_and_leaves_no_file() {
    let lake = TestLake::up_to(12);

    for flags in ["-o out", "-o - --write-parquet --parquet-output out"] {
        let export = lake.command("export_transactions -e 12").words(flags).with_room_for(16);

        export.run().exited(1).said(&["cannot write", "transactions", "File too large"]);
        assert_eq!(lake.names("out"), [""; 0]);
    }
}

#[test]
fn shards_together_write_the_files_of_one_process() {
    let lake = TestLake::up_to(15);
    let export = |flags: &str| lake.command("export_all --tables history,entries -s 3 -e 15 -b 3").words(flags);
    export("-o whole").ok();

    let shards = [0, 1, 2].map(|index| export(&format!("-o parts --state-dir state --shard {index}/3")).start());
    shards.into_iter().for_each(|shard| drop(shard.wait().exited(0)));

    assert_eq!(lake.names("parts").len(), 5 * 20);
    assert!(lake.files("parts") == lake.files("whole"));
    export("-o none --shard 0/9").ok().said(&["this shard has no ledgers"]);
}

#[test]
fn export_all_names_the_derived_tables_that_it_leaves_out() {
    let lake = TestLake::up_to(3);

    let export = lake.command("export_all --tables ledgers,derived -e 3 -o out").ok();

    export.said(&["not written", "balances,tokens,contract_calls,call_events", "export_parquet"]);
    assert_eq!(lake.names("out"), ["2-3-ledgers.txt"]);
}
