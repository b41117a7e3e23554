//! The embedded store: reading it, and undoing it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::time::Duration;

use ledgertap::sample::{Chain, account};
use serde_json::Value;

use crate::support::http::{Answer, Server, get};
use crate::support::json_lines;
use crate::support::lake::TestLake;
use crate::support::process::Ledgertap;

const TABLES: [&str; 3] = ["accounts", "offers", "contract_data"];

fn stream(lake: &TestLake, flags: &str) -> Ledgertap {
    lake.command(&format!("stream --sink kv -s earliest --log-level debug --tables {} {flags}", TABLES.join(",")))
}

fn catch_up(lake: &TestLake, flags: &str) -> Ledgertap {
    stream(lake, &format!("-e {} {flags}", lake.last()))
}

fn contents(lake: &TestLake, state: &str) -> [String; 3] {
    TABLES.map(|table| lake.beside(&format!("kv scan {table} --state-dir {state}")).ok().stdout)
}

/// Requires that the store equals that of one run over the lake as it is now, up to `last`.
#[track_caller]
fn assert_clean(lake: &TestLake, last: u32) {
    let _ = fs::remove_dir_all(lake.path("clean"));
    stream(lake, &format!("-e {last} --state-dir clean")).ok();
    let clean = contents(lake, "clean");
    assert!(!clean[0].is_empty());
    assert!(contents(lake, "ledgertap-state") == clean);
}

/// Requires that a rewind can go back to `ledger` and no further.
#[track_caller]
fn assert_journal_reaches(lake: &TestLake, ledger: u32) {
    lake.command("rewind --to 0").run().exited(4).said(&[&format!("reaches back only to ledger {ledger}.")]);
}

#[test]
fn the_store_holds_the_last_row_of_each_entry_that_still_exists() {
    let lake = TestLake::up_to(20);
    lake.command("stream --sink kv -s 2 -e 20").ok();
    let mut offers = BTreeMap::new();
    let mut removed = 0;
    for row in json_lines(&lake.command("export_all --tables offers -e 20 -o -").ok().stdout) {
        offers.insert(row["offer_id"].to_string(), [row["offer_id"].clone(), row["ledger_sequence"].clone()]);
        removed += usize::from(row["deleted"] == true && offers.remove(&row["offer_id"].to_string()).is_some());
    }
    let scan = |flags: &str| -> Vec<_> {
        let rows = json_lines(&lake.beside("kv scan Offers").words(flags).ok().stdout);
        rows.iter().map(|row| [row["offer_id"].clone(), row["ledger_sequence"].clone()]).collect()
    };

    assert!(removed > 0 && offers.len() > 2);
    assert_eq!(scan(""), Vec::from_iter(offers.values().cloned()));
    assert_eq!(scan("--limit 2"), scan("")[..2]);
    let key = offers.keys().last().unwrap();
    assert_eq!(scan(&format!("--prefix {key}")), [offers[key].clone()]);

    let alice = account("alice").to_string();
    assert_eq!(json_lines(&lake.beside(&format!("kv get accounts {alice}")).ok().stdout)[0]["account_id"], alice);
    lake.beside("kv get accounts GNOBODY").run().exited(1).said(&["no entry GNOBODY", "holds changes only"]);
    lake.beside("kv scan trades").run().exited(2).said(&["has no table trades"]);
    lake.beside("kv scan accounts --pipeline other").run().exited(1).said(&["there is no store"]);
    lake.command("stream --sink kv --tables trades").run().exited(2).said(&["only ledger entries"]);
}

#[test]
fn a_commit_that_is_reported_failed_is_counted_once_whether_or_not_it_was_made() {
    let counted = |point, answer| {
        let mut lake = TestLake::up_to(4);
        let mut running = stream(&lake, "--listen 127.0.0.1:0").paused_at(point);
        running.say(answer);
        running.wait_for_log(if answer == "fail" { "recovered" } else { "committed ledger=4" });
        lake.grow_to(5);
        running.wait_for_commit(5);
        let metrics = get(&running.address(), "/metrics").1;
        BTreeSet::from_iter(metrics.lines().filter(|line| line.starts_with("ledgertap_row")).map(str::to_owned))
    };

    let undisturbed = counted("after-commit:1", "go on");

    assert!(undisturbed.iter().any(|line| line.starts_with("ledgertap_rows_total{table=\"accounts\"}")));
    assert_eq!(counted("after-commit:1", "fail"), undisturbed);
    assert_eq!(counted("before-commit:1", "fail"), undisturbed);
}

#[test]
fn a_running_stream_serves_the_same_rows_page_by_page() {
    let lake = TestLake::up_to(10);
    let mut running = stream(&lake, "--listen 127.0.0.1:0").start();
    let address = running.address();
    running.wait_for_commit(10);
    let read = |path: &str| serde_json::from_str::<Value>(&get(&address, path).1).unwrap();

    let mut rows = Vec::new();
    let mut after = Some(String::new());
    let mut pages = 0;
    while let Some(key) = after {
        let page = read(&format!("/kv/accounts?limit=4&after={key}"));
        rows.extend(page["rows"].as_array().unwrap().clone());
        (after, pages) = (page["next"].as_str().map(str::to_owned), pages + 1);
    }
    let alice = account("alice").to_string();
    assert_eq!(read("/kv/")["ledger"], 10);
    assert_eq!(
        read(&format!("/kv/accounts?prefix={}", &alice[..9]))["rows"][0],
        read(&format!("/kv/accounts/{alice}"))
    );
    let statuses = ["/kv/accounts/GNOBODY", "/kv/trades", "/kv/accounts?limit=0", "/kv/accounts?limit=x"];
    assert_eq!(statuses.map(|path| get(&address, path).0), [404, 404, 400, 400]);
    lake.beside("kv scan accounts").run().exited(1).said(&["locked by a running stream", "/kv/accounts"]);
    running.stop();

    assert_eq!(rows, json_lines(&lake.beside("kv scan accounts").ok().stdout));
    assert!(pages > 1 && pages == rows.len().div_ceil(4));
}

#[test]
fn a_fork_under_a_running_stream_is_undone_and_followed() {
    for (layout, ancestor, said) in [((1, 8), 8, "undid 3 ledgers"), ((4, 2), 7, "undid 4 ledgers")] {
        let mut lake = TestLake::laid_out(layout, 2, 11);
        let mut running = stream(&lake, "").start();
        running.wait_for_commit(11);

        lake.fork_after(ancestor, 1);
        lake.grow_to(15);
        running.wait_for_commit(15);

        running.stop().said(&[&format!("has forked after ledger {ancestor}"), said]);
        assert_clean(&lake, 15);
    }
}

#[test]
fn a_fork_is_found_at_the_start_though_the_range_looks_finished_and_stop_prints_the_rewind() {
    let mut lake = TestLake::up_to(10);
    catch_up(&lake, "").ok();
    let before = contents(&lake, "ledgertap-state");
    lake.fork_after(7, 1);
    lake.grow_to(10);

    let stopped = catch_up(&lake, "--on-fork stop").run().exited(4);
    let rewind = stopped.stderr.split_once("run: ledgertap ").unwrap().1;
    let planned = lake.command(rewind).words("--dry-run").ok().stdout;
    assert!(planned.starts_with("ledger 10 (") && planned.contains("ledger 8 (") && planned.contains(" accounts"));
    assert!(contents(&lake, "ledgertap-state") == before);

    lake.command(rewind).ok();
    assert_clean(&lake, 7);
    catch_up(&lake, "--on-fork stop").ok();
    assert_clean(&lake, 10);
}

#[test]
fn a_bounded_run_looks_again_at_a_chain_that_changed_during_its_first_look() {
    let mut lake = TestLake::up_to(10);
    catch_up(&lake, "").ok();
    lake.fork_after(7, 1);
    lake.grow_to(10);
    let server = Server::of(lake.path(""));
    let mut gap = Some(Answer::Status(404));
    server
        .answer(move |request| gap.take_if(|_| request.method == "GET" && request.is_for(9)).unwrap_or(Answer::Usual));

    lake.over_http(&server, "stream --sink kv -e 10").ok().said(&["undid 3 ledgers"]);

    assert_clean(&lake, 10);
}

#[test]
fn a_fork_deeper_than_the_journal_changes_nothing() {
    for depth in [0, 3] {
        let mut lake = TestLake::up_to(10);
        let flags = format!("--undo-depth {depth}");
        catch_up(&lake, &flags).ok();
        let before = contents(&lake, "ledgertap-state");
        lake.fork_after(9 - depth, 1);
        lake.grow_to(12);

        catch_up(&lake, &flags).run().exited(4).said(&["another chain", "another --state-dir"]);

        assert!(contents(&lake, "ledgertap-state") == before);
        assert_journal_reaches(&lake, 10 - depth);
    }
}

#[test]
fn a_network_that_was_reset_changes_nothing_however_long_its_chain_is() {
    for (per_file, depth, ledgers) in [(1, 128, 2), (1, 128, 14), (4, 128, 14), (1, 2, 2), (1, 2, 14)] {
        let mut lake = TestLake::laid_out((per_file, 64), 2, 11);
        catch_up(&lake, &format!("--undo-depth {depth}")).ok();
        fs::remove_dir_all(lake.writer.path(2).parent().unwrap()).unwrap();
        lake.writer.append(Chain::new(2).take(ledgers)).unwrap();

        stream(&lake, "").run().exited(4).said(&["The network was reset"]);

        lake.command("rewind --to 12").run().exited(2).said(&["after ledger 11, where the pipeline stands"]);
    }
}

#[test]
fn a_source_that_is_behind_is_waited_for() {
    for depth in [128, 1] {
        let mut lake = TestLake::up_to(9);
        catch_up(&lake, &format!("--undo-depth {depth}")).ok();
        let late: Vec<_> = (6..=9).map(|ledger| (ledger, lake.take(ledger))).collect();

        let mut running = stream(&lake, "").start();
        running.wait_for_log("is behind the checkpoint: it ends at ledger 5");
        late.iter().for_each(|(ledger, file)| lake.put(*ledger, file));
        lake.grow_to(11);
        running.wait_for_commit(11);

        assert!(!running.stop().said(&["of 2 ledgers"]).stderr.contains("undid"));
    }
}

#[test]
fn one_bad_file_or_a_hole_in_the_other_chain_is_never_a_reason_to_undo() {
    let mut lake = TestLake::up_to(8);
    let mut other = TestLake::up_to(5);
    catch_up(&lake, "").ok();
    lake.grow_to(10);
    other.fork_after(5, 1);
    other.grow_to(10);

    for bad in [8, 9] {
        let good = lake.take(bad);
        lake.put(bad, &other.take(bad));
        catch_up(&lake, "").run().exited(1).said(&["ledger 9", "does not link to ledger 8", "mend the lake"]);
        other.put(bad, &lake.take(bad));
        lake.put(bad, &good);
    }
    other.take(7);
    let elsewhere = other.command("stream --sink kv -e 10").flag("--state-dir", lake.path("ledgertap-state"));
    elsewhere.run().exited(4).said(&["--7.xdr.zst", "fill that hole"]);

    catch_up(&lake, "").ok().said(&["of 2 ledgers"]);
    assert_clean(&lake, 10);
}

#[test]
fn final_ledgers_get_no_bundles_and_bundles_that_become_final_are_pruned() {
    let mut lake = TestLake::up_to(12);

    stream(&lake, "-e 6 --undo-depth 4").ok();
    assert_journal_reaches(&lake, 6);
    catch_up(&lake, "--undo-depth 4").ok();
    assert_journal_reaches(&lake, 8);
    lake.grow_to(14);
    catch_up(&lake, "--undo-depth 4").ok();
    assert_journal_reaches(&lake, 10);
    lake.grow_to(15);
    catch_up(&lake, "--undo-depth 0").ok();
    assert_journal_reaches(&lake, 15);
}

/// Runs `command` until it ends, or kills it when it reaches `point`.
fn crash_at(command: Ledgertap, point: &str) {
    let mut running = command.pausing_at(&format!("{point}:1")).start();
    let is_over = |log: String| log.contains("paused at") || log.contains("in this run");
    running.until("the pause or the end", |running| is_over(running.log()).then_some(()));
}

fn assert_any_history_converges(seed: u64) {
    let mut lake = TestLake::up_to(5);
    let mut random = fastrand::Rng::with_seed(seed);
    let mut highest = lake.last();
    catch_up(&lake, "").ok();
    for _ in 0..12 {
        if random.bool() {
            lake.fork_after(lake.last().saturating_sub(random.u32(1..5)).max(2), random.u64(..));
        }
        lake.grow_to(lake.last() + random.u32(1..5));
        highest = highest.max(lake.last());
        match random.u8(..6) {
            0 => drop(catch_up(&lake, "").ok()),
            1 => {
                let rewind = lake.command(&format!("rewind --to {}", random.u32(1..=lake.last()))).run();
                assert!(rewind.status == Some(0) || rewind.stderr.contains("where the pipeline stands"), "{rewind:?}");
            }
            2 => {
                let mut killed = stream(&lake, "").start();
                killed.wait_for_log("without end");
                // This only picks the moment: the outcome must be the same whatever it is.
                std::thread::sleep(Duration::from_micros(random.u64(..40_000)));
            }
            _ => crash_at(catch_up(&lake, ""), ["before-commit", "after-commit", "before-undo"][random.usize(..3)]),
        }
    }
    lake.grow_to(highest);
    catch_up(&lake, "").ok();
    assert_clean(&lake, highest);
}

#[test]
fn after_any_forks_rewinds_and_crashes_the_store_equals_a_clean_run() {
    (0..3).for_each(assert_any_history_converges);
}

#[test]
#[ignore = "takes minutes"]
fn opt_in_many_more_histories_leave_the_store_equal_to_a_clean_run() {
    (3..40).for_each(assert_any_history_converges);
}

#[test]
fn a_start_that_the_lake_lacks_can_be_mended_with_earliest_or_latest() {
    let lake = TestLake::laid_out((1, 64_000), 10, 12);
    for (word, first) in [("earliest", 10), ("latest", 12)] {
        let run = |start: &str| lake.command(&format!("stream --sink kv --state-dir {word} -e 12 -s {start}")).run();
        run("5").exited(1).said(&["--start-ledger earliest"]);
        run(word).exited(0).said(&[&format!("from ledger {first},")]);
    }
}

#[test]
fn rewind_and_check_keep_to_their_work_and_verdict_though_nobody_reads_them() {
    let lake = TestLake::up_to(10);
    catch_up(&lake, "").ok();

    assert_eq!(lake.command("check --sink kv").run_unread(), Some(0));
    assert_eq!(lake.command("check --sink kv --tables offers").run_unread(), Some(1));
    assert_eq!(lake.command("rewind --sink kv --to 7").run_unread(), Some(0));

    assert_clean(&lake, 7);
    lake.command("rewind --to 7").ok().said(&["this is about the embedded store"]);
}
