//! `show` by a hash, `history`, and times that are ages or still to come.

use std::time::{SystemTime, UNIX_EPOCH};

use ledgertap::sample::{self, Chain, Token, account, native, op, tx};
use ledgertap::xdr;
use nix::sys::signal::Signal;
use serde_json::Value;

use crate::support::http::{Answer, Server};
use crate::support::json_lines;
use crate::support::lake::{TestLake, sequences};
use crate::support::process::{Ledgertap, ledgertap};
use crate::support::rpc::{Node, RpcServer};
use crate::support::scripts::text_of;

const HOUR: u64 = 3_600;

fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs()
}

/// Adds a ledger for each of `times`, which are Unix seconds.
fn close_at(lake: &mut TestLake, chain: &mut Chain, times: impl IntoIterator<Item = u64>) {
    for time in times {
        chain.close_next_at(time * 1000);
        lake.writer.append(chain.next()).unwrap();
    }
}

/// Ledgers 2 to 41, an hour apart, of which the last closed half an hour ago.
fn hourly() -> TestLake {
    let mut lake = TestLake::up_to(1);
    let last = now() - HOUR / 2;
    close_at(&mut lake, &mut Chain::new(1), (0..40).rev().map(|hours| last - hours * HOUR));
    lake
}

fn rows(command: Ledgertap) -> Vec<Value> {
    json_lines(&command.ok().stdout)
}

fn hash_in(lake: &TestLake, ledger: u32) -> String {
    let transactions = rows(lake.command(&format!("show {ledger} --tables transactions")));
    transactions[0]["transaction_hash"].as_str().unwrap().to_owned()
}

/// Its lines on a terminal, with single spaces.
fn on_terminal(command: Ledgertap) -> Vec<String> {
    command.on_terminal().lines().map(|line| Vec::from_iter(line.split_whitespace()).join(" ")).collect()
}

#[test]
fn a_hash_is_searched_for_over_the_last_day_unless_a_range_is_given() {
    let lake = hourly();
    let show = |words: String| lake.command(&format!("show {words}"));
    let (recent, old) = (hash_in(&lake, 17), hash_in(&lake, 16));

    assert_eq!(rows(show(recent.to_uppercase())), rows(show(format!("17 --tx {recent}"))));
    show(old.clone()).run().exited(1).said(&["is not in ledgers 17 to 41", "--start-time"]);
    for range in ["--start-time 2d", "-s earliest", "-e 30"] {
        assert_eq!(rows(show(format!("{old} {range}"))), rows(show(format!("16 --tx {old}"))), "{range}");
    }
    assert_eq!(rows(show("LATEST".to_owned())), rows(show("41".to_owned())));
    show("8 -s 2".to_owned()).run().exited(2).said(&["a range is for"]);
    show(format!("{old} --tx {recent}")).run().exited(2).said(&["--tx"]);
}

#[test]
fn a_hash_in_a_memo_is_not_its_transaction_and_an_inner_hash_is() {
    let mut lake = TestLake::up_to(1);
    let first = sample::ledger(2).tx(tx("alice").op(op::payment("bob", &native(), 5)).fee_bump("relayer", 900)).build();
    lake.writer.append([first.clone()]).unwrap();
    let inner = rows(lake.command("show 2 --tables transactions"))[0]["inner_transaction_hash"].clone();
    let inner = inner.as_str().unwrap();
    let quoting = tx("bob").memo(xdr::Memo::Return(inner.parse().unwrap())).op(op::payment("alice", &native(), 5));
    lake.writer.append([sample::ledger(3).after(&first).tx(quoting).build()]).unwrap();
    lake.writer.append((4..=18).map(|sequence| sample::ledger(sequence).build())).unwrap();

    assert_eq!(rows(lake.command(&format!("show {inner}")))[0]["ledger_sequence"], 2);
}

#[test]
fn rpc_is_asked_for_a_hash_and_only_what_its_index_lacks_is_searched() {
    let lake = hourly();
    let server = RpcServer::of(&lake.root());
    let (recent, old) = (hash_in(&lake, 30), hash_in(&lake, 20));
    server.be(Node { has_lake: true, ..Node::holding(25, 41) });
    let show = |hash: &str| lake.beside(&format!("show {hash}")).flag("--source", server.url());

    assert_eq!(rows(show(&recent))[0]["ledger_sequence"], 30);
    assert_eq!(Vec::from_iter(server.calls().iter().filter_map(|call| call.start())), [30]);
    assert_eq!(rows(show(&old))[0]["ledger_sequence"], 20);
    show(&"ab".repeat(32)).run().exited(1).said(&["ledgers 17 to 41", "its index of ledgers 25 to 41"]);
}

#[test]
fn on_a_terminal_a_transaction_begins_with_its_result_its_cause_its_payer_and_what_moved() {
    let pay = |to| op::payment(to, &native(), 50_000_000);
    let underfunded = xdr::OperationResultTr::Payment(xdr::PaymentResult::Underfunded);
    let failing = tx("alice").op(pay("bob")).op(pay("carol").fails(underfunded)).fee_bump("relayer", 900).charged(300);
    let paying = tx("alice")
        .memo_text("rent")
        .op(pay("bob").event(Token::asset(&native()).transfer("alice", "bob", 50_000_000)));
    let mut lake = TestLake::up_to(1);
    lake.writer.append([sample::ledger(2).tx(failing).tx(paying.charged(100)).build()]).unwrap();
    let transactions = rows(lake.command("show 2 --tables transactions"));
    let [failed, paid] = [0, 1].map(|index| {
        let hash = transactions[index]["transaction_hash"].as_str().unwrap();
        on_terminal(lake.command(&format!("show {hash} --tables operations")))
    });
    let [alice, bob, relayer] = ["alice", "bob", "relayer"].map(account);

    let expected = format!(
        "Result failed: TxFailed\nCause operation 2 (payment): PaymentUnderfunded\nSource {alice}\n\
         Fee 0.0000300 XLM, paid by {relayer}\nMoved nothing but the fee\n\noperations: 2 rows"
    );
    assert_eq!(failed[3..10].join("\n"), expected);
    let expected = format!(
        "Result succeeded\nSource {alice}\nFee 0.0000100 XLM, paid by {alice}\nMemo rent\n\
         Moved 5.0000000 XLM from {alice} to {bob}\n\noperations: 1 row"
    );
    assert_eq!(paid[3..10].join("\n"), expected);
    assert!(!paid.iter().any(|line| line.starts_with("token_transfer")));
}

#[test]
fn history_is_a_holders_balance_changes_of_the_last_day_unless_a_range_is_given() {
    let lake = hourly();
    let mut all =
        Vec::from_iter((12..=22).flat_map(|at| rows(lake.command(&format!("show {at} --tables balance_changes")))));
    // As in a watched pipeline, `position` counts only the rows that are kept.
    let strip = |row: &mut Value| row.as_object_mut().unwrap().retain(|key, _| key != "table" && key != "position");
    all.iter_mut().for_each(strip);
    let history = |holder: &str, range: &str| lake.command(&format!("history {holder} {range}"));

    for kind in ["account", "contract"] {
        let holder = all.iter().find(|row| row["holder_type"] == kind).unwrap()["holder"].as_str().unwrap();
        let own = Vec::from_iter(all.iter().filter(|row| row["holder"] == holder).cloned());
        let mut printed = rows(history(holder, "-s 12 -e 22"));
        printed.iter_mut().for_each(strip);
        assert_eq!(printed, own);
        history(&holder.to_lowercase(), "").ok().said(&["in ledgers 17 to 41"]);

        let table = on_terminal(history(holder, "-s 12 -e 22"));
        assert!(table[2].starts_with("Closed at Ledger Kind Amount Balance"), "{table:#?}");
        for (line, row) in table[3..].iter().zip(&own) {
            assert!(
                line.contains(&format!(" {} {} ", row["ledger_sequence"], row["kind"].as_str().unwrap())),
                "{line}"
            );
        }
        assert_eq!(table[4 + own.len()], "Balances after these changes");
    }
    let lumens = all.iter().find(|row| row["token"] == "native").unwrap()["contract_id"].as_str().unwrap();
    assert_eq!(history(lumens, "").ok().stdout, "", "a token's contract holds none of it");
    history("native", "").run().exited(2).said(&["is an asset"]);
    history(&hash_in(&lake, 17), "").run().exited(2).said(&["is a hash", "ledgertap show"]);
    let secret = format!("SA{}", "B".repeat(54));
    assert!(!history(&secret, "").run().exited(2).said(&["secret key"]).stderr.contains(&secret));
}

#[test]
fn a_look_up_that_a_signal_stops_has_failed() {
    let lake = TestLake::up_to(3);
    let contract = format!("contract {}", sample::token_contract());
    for words in ["show 3", "get_ledger_range_from_times -s 2026-12-01 -e 2026-12-01", &contract] {
        let server = Server::of(lake.path(""));
        server.answer(|_| Answer::Status(503));
        let mut command = lake.over_http(&server, words).words("--retry-wait 1h").start();
        command.until("a request", |_| server.requests().first().map(drop));

        command.signal(Signal::SIGTERM);

        command.wait().exited(1).said(&["stopped early"]);
    }
}

#[test]
fn an_age_is_taken_for_a_time_and_a_checkpoint_wins_over_it() {
    let lake = hourly();
    let export = |range: &str| lake.command(&format!("export_ledgers -o - {range}"));

    assert_eq!(sequences(&export("--start-time 4h --end-time 60m").ok().stdout), [38, 39, 40]);
    assert_eq!(sequences(&export("--start-time 1D -e 19").ok().stdout), [18, 19]);
    let range = rows(lake.command("get_ledger_range_from_times -s 4h -e 1h -o -"));
    assert_eq!((&range[0]["start"], &range[0]["end"]), (&38.into(), &41.into()));
    export("--start-time 4h -e 40 --shard 0/2").run().exited(2).said(&["every machine"]);

    lake.command("stream --sink kv --start-time 10h -e 33").ok().said(&["of 2 ledgers"]);
    lake.command("stream --sink kv --start-time 2h -e 41").ok().said(&["of 8 ledgers"]);
}

#[test]
fn an_end_time_in_the_future_is_waited_for_and_a_stream_writes_meanwhile() {
    let (mut lake, mut chain) = (TestLake::up_to(1), Chain::new(1));
    let end = now() + HOUR;
    close_at(&mut lake, &mut chain, [end - 30, end - 20]);
    let until = format!("--end-time {}", humantime::format_rfc3339(UNIX_EPOCH + std::time::Duration::from_secs(end)));
    let mut export = lake.command("export_ledgers -o - -s latest").words(&until).start();
    let mut stream = lake.command("stream --sink kv -s 2 --log-level debug").words(&until).start();
    export.wait_for_log("waiting for --end-time");
    stream.wait_for_commit(3);

    close_at(&mut lake, &mut chain, [end - 1]);
    stream.wait_for_commit(4);
    close_at(&mut lake, &mut chain, [end, end + 5]);

    assert_eq!(sequences(&export.wait().exited(0).stdout), [3, 4]);
    stream.wait().exited(0).said(&["of 3 ledgers"]);
}

#[test]
fn a_job_that_still_fails_when_the_end_time_has_come_fails_the_run() {
    let mut lake = TestLake::with_archive(10);
    std::fs::remove_dir_all(lake.path("archive/bucket")).unwrap();
    let end = now() + HOUR;
    let until = format!("--end-time {}", humantime::format_rfc3339(UNIX_EPOCH + std::time::Duration::from_secs(end)));
    let mut stream = lake.command("stream --sink kv -s 9 --tables accounts --archive archive").words(&until).start();
    stream.wait_for_log("cannot load the snapshot");

    let mut chain = lake.after(10).clone();
    close_at(&mut lake, &mut chain, [end]);

    stream.wait().exited(1).said(&["error: cannot load the snapshot"]);
}

#[test]
fn the_manuals_look_ups_work_on_the_sample_lake_and_print_what_it_says() {
    let page = text_of("docs/looking-up.md");
    let folder = tempfile::tempdir().unwrap();
    ledgertap("sample lake").in_folder(&folder).ok();
    let commands = page.lines().filter_map(|line| line.trim_start_matches("$ ").strip_prefix("ledgertap "));

    let printed = String::from_iter(commands.map(|words| ledgertap(words).in_folder(&folder).on_terminal()));

    let quoted = Vec::from_iter(page.lines().filter(|line| line.starts_with("  ")));
    assert!(!quoted.is_empty());
    for line in quoted {
        assert!(printed.lines().any(|shown| line.split('…').all(|part| shown.contains(part))), "{line}");
    }
}
