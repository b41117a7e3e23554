//! An RPC server gives the rows that a lake gives.

use std::time::Duration;

use serde_json::json;

use crate::support::json_lines;
use crate::support::lake::{TestLake, sequences, wait_for_row};
use crate::support::process::Ledgertap;
use crate::support::rpc::{Node, Reply, RpcServer};

fn export(lake: &TestLake, server: &RpcServer, flags: &str) -> Ledgertap {
    lake.beside("export_ledgers -o - --retry-wait 10ms").words(flags).flag("--source", server.url())
}

#[test]
fn nodes_that_lag_refuse_and_are_busy_give_the_rows_of_the_lake() {
    let lake = TestLake::up_to(40);
    let server = RpcServer::of(&lake.root());
    let rows = || lake.beside("export_all -s 2 -e 40 -o - --retry-wait 10ms");
    let expected = rows().flag("--source", lake.root()).ok().stdout;
    assert!(expected.contains("transaction_hash"));

    for seed in 0..2 {
        server.be_unsteady(seed);
        assert!(rows().flag("--source", server.url()).ok().stdout == expected, "seed {seed}");
    }
}

#[test]
fn a_tip_that_moves_backwards_is_no_fork_and_is_polled_with_the_cheap_call() {
    let mut lake = TestLake::up_to(6);
    let server = RpcServer::of(&lake.root());
    let mut running = export(&lake, &server, "-s 2").start();
    wait_for_row(&mut running, 6);
    let before = server.calls().len();

    server.be(Node::holding(2, 3));
    running.until("three polls", |_| (server.calls().len() >= before + 3).then_some(()));
    assert!(server.calls()[before..].iter().all(|call| call.body["method"] == "getHealth"));
    lake.grow_to(9);
    server.load(&lake.root());
    server.be(Node::FULL);
    wait_for_row(&mut running, 9);

    let followed = running.stop();
    assert_eq!(followed.stdout, lake.command("export_ledgers -e 9 -o -").ok().stdout);
    assert!(!followed.stderr.contains("ERROR") && !followed.stderr.contains("fork"), "{}", followed.stderr);
}

#[test]
fn a_reset_under_a_running_stream_is_status_4_and_a_node_that_lags_is_no_reset() {
    let mut lake = TestLake::up_to(9);
    let server = RpcServer::of(&lake.root());
    let stream = lake.beside("stream --sink kv -s 2 --log-level debug --unbounded-idle-timeout 1s");
    let mut stream = stream.flag("--source", server.url()).start();
    stream.wait_for_commit(9);

    server.be(Node::holding(2, 4));
    let before = server.calls().len();
    let looks = || server.calls()[before..].iter().filter(|call| call.start() == Some(2)).count();
    stream.until("a look at the chain", |_| (looks() > 0).then_some(()));
    lake.grow_to(10);
    server.load(&lake.root());
    server.be(Node::FULL);
    stream.wait_for_commit(10);

    lake.fork_after(1, 7);
    lake.grow_to(4);
    server.load(&lake.root());
    stream.wait().exited(4).said(&["The network was reset", "Nothing was taken back"]);
}

#[test]
fn version_22_is_followed_at_the_tip_without_a_warning_also_while_it_is_stale() {
    for is_stale in [false, true] {
        let mut lake = TestLake::up_to(3);
        let server = RpcServer::of(&lake.root());
        server.be(Node { is_version_22: true, is_stale, ..Node::FULL });
        let mut running = export(&lake, &server, "-s 2").start();
        wait_for_row(&mut running, 3);
        let before = server.calls().len();

        running.until("a poll", |_| (server.calls().len() >= before + 3).then_some(()));
        lake.grow_to(5);
        server.load(&lake.root());
        wait_for_row(&mut running, 5);

        let log = running.stop().stderr;
        assert!(!log.contains("WARN"), "{log}");
    }
}

#[test]
fn earliest_latest_and_times_are_found_also_on_a_stale_node_and_in_a_lake_behind_it() {
    let lake = TestLake::laid_out((1, 64_000), 20, 30);
    let server = RpcServer::of(&lake.root());
    let row = json_lines(&lake.command("export_ledgers -s 24 -e 24 -o -").ok().stdout).remove(0);
    let from_time = format!("--start-time {} -e 25", row["closed_at"].as_str().unwrap());

    for (node, oldest) in [
        (Node::holding(22, 30), 22),
        (Node { is_stale: true, ..Node::holding(22, 30) }, 22),
        (Node { is_version_22: true, ..Node::holding(22, 30) }, 22),
        (Node { is_version_22: true, is_stale: true, ..Node::holding(22, 30) }, 22),
        (Node { has_lake: true, ..Node::holding(29, 30) }, 20),
        (Node { has_lake: true, is_lake_unlisted: true, ..Node::holding(29, 30) }, 20),
        (Node { has_lake: true, is_stale: true, ..Node::holding(29, 30) }, 20),
    ] {
        server.be(node);
        let ledgers = |flags: &str| sequences(&export(&lake, &server, flags).ok().stdout);
        assert_eq!(ledgers("-s earliest -e 22"), Vec::from_iter(oldest..=22), "{node:?}");
        assert_eq!(ledgers("-s latest -e 30"), [30], "{node:?}");
        assert_eq!(ledgers(&from_time), [24, 25], "{node:?}");
    }
}

#[test]
fn the_earliest_ledger_is_read_though_the_server_drops_it_meanwhile() {
    let lake = TestLake::up_to(12);
    let server = RpcServer::of(&lake.root());
    let mut oldest = 5;
    server.answer(move |call| {
        let node = Node::holding(oldest, 12);
        oldest = if call.start() == Some(5) { 6 } else { oldest };
        Reply::From(node)
    });

    assert_eq!(sequences(&export(&lake, &server, "-s earliest -e 12").ok().stdout), Vec::from_iter(5..=12));
}

#[test]
fn a_missing_ledger_is_gone_not_there_yet_or_in_a_hole() {
    let lake = TestLake::laid_out((1, 64_000), 20, 30);
    lake.take(27);
    let server = RpcServer::of(&lake.root());
    let failed = |flags| export(&lake, &server, flags).run().exited(1);

    server.be(Node { is_version_22: true, ..Node::holding(22, 25) });
    failed("-s 21 -e 25").said(&["ledger 21 is missing", "oldest ledger is 22"]);
    server.be(Node::holding(22, 25));
    failed("-s 21").said(&["ledger 21 is missing", "oldest ledger is 22"]);
    assert_eq!(sequences(&failed("-s 24 -e 26").said(&["ledger 26 is missing", "ends at ledger 25"]).stdout), [24, 25]);
    server.be(Node { has_lake: true, ..Node::holding(29, 30) });
    failed("-s 10").said(&["ledger 10 is missing", "oldest ledger is"]);
    assert_eq!(sequences(&failed("-s 25 -e 30").said(&["ledger 27 is missing", "has a hole"]).stdout), [25, 26]);
}

#[test]
fn a_server_without_ledgers_is_waited_for() {
    let lake = TestLake::up_to(3);
    let server = RpcServer::of(&lake.root());
    server.be(Node::holding(0, 0));
    export(&lake, &server, "-e 3").run().exited(1).said(&["has no ledger yet"]);

    let mut running = export(&lake, &server, "").start();
    running.wait_for_log("waiting for its first");
    server.be(Node::FULL);
    wait_for_row(&mut running, 3);

    assert_eq!(sequences(&running.stop().stdout), [2, 3]);
}

#[test]
fn a_page_shrinks_for_good_after_a_refused_limit_or_a_timeout() {
    let lake = TestLake::up_to(40);
    for node in [
        Node { max_limit: 2, ..Node::FULL },
        Node { method_limit: 2, ..Node::FULL },
        Node { request_limit: 2, ..Node::FULL },
    ] {
        let server = RpcServer::of(&lake.root());
        server.be(node);

        assert_eq!(sequences(&export(&lake, &server, "-e 40 --retry-limit 0").ok().stdout), Vec::from_iter(2..=40));

        assert_eq!(server.calls().iter().filter(|call| call.limit() > 2).count(), 1, "{node:?}");
    }
}

#[test]
fn a_backfill_asks_for_later_pages_while_one_is_refused() {
    let lake = TestLake::up_to(40);
    let server = RpcServer::of(&lake.root());
    let mut has_seen_later = false;
    server.answer(move |call| {
        has_seen_later |= call.start() > Some(6);
        if call.start() == Some(6) && !has_seen_later { Reply::Status(500) } else { Reply::From(Node::FULL) }
    });

    assert_eq!(sequences(&export(&lake, &server, "-e 40").ok().stdout), Vec::from_iter(2..=40));

    assert!(server.calls().iter().any(|call| call.start() == Some(6)));
}

#[test]
fn retry_after_and_the_rate_hold_requests_back() {
    let lake = TestLake::up_to(20);
    let server = RpcServer::of(&lake.root());
    let mut busy = Some(Reply::Busy(2));
    server.answer(move |_| busy.take().unwrap_or(Reply::From(Node { max_limit: 4, ..Node::FULL })));

    export(&lake, &server, "-e 20 --rpc-rate 5 --retry-limit 0").ok();

    // Each bound starts from an answer that the client had to wait for, so a slow machine only widens the gap.
    let calls = server.calls();
    assert!(calls[1].at - calls[0].at >= Duration::from_secs(2));
    let gaps = calls.len() as u32 - 3;
    assert!(gaps >= 4 && calls[calls.len() - 1].at - calls[1].at >= Duration::from_millis(200) * gaps);
}

#[test]
fn the_rate_holds_while_an_empty_server_is_opened_again_and_again() {
    let lake = TestLake::up_to(3);
    let server = RpcServer::of(&lake.root());
    server.be(Node::holding(0, 0));

    let mut running = export(&lake, &server, "--rpc-rate 1").start();
    running.until("four calls", |_| (server.calls().len() >= 4).then_some(()));

    // The second call's turn comes after the first's answer, so a slow machine only widens the gap.
    let calls = server.calls();
    assert!(calls[3].at - calls[0].at >= Duration::from_secs(2));
}

#[test]
fn a_key_in_an_address_that_stands_in_the_wrong_place_is_not_printed() {
    let lake = TestLake::up_to(2);

    for flags in ["--fallback lake", "--archive", "--start-ledger"] {
        let check = lake.command("check --sink kv").words(flags).words("rpc+http://127.0.0.1:1/v1/sesame");
        let refused = check.run().exited(2);
        assert!(!format!("{}{}", refused.stdout, refused.stderr).contains("sesame"), "{refused:?}");
    }
}

#[test]
fn a_header_in_the_file_goes_only_to_the_server_that_the_file_names() {
    let lake = TestLake::up_to(3);
    let own = RpcServer::of(&lake.root());
    let other = RpcServer::of(&lake.root());
    let toml = format!("source = '{}'\nsource-header = 'X-Key: sesame'", own.url());
    std::fs::write(lake.path("own.toml"), toml).unwrap();
    let has_key = |server: &RpcServer| server.calls().iter().any(|call| call.request.headers.contains_key("x-key"));

    export(&lake, &own, "-e 3 --config own.toml").ok();
    export(&lake, &other, "-e 3 --config own.toml").ok().said(&["line 2: source-header is not used"]);

    assert_eq!([&own, &other].map(has_key), [true, false]);
}

#[test]
fn a_bad_reply_is_refused_with_its_ledger_and_cause() {
    let lake = TestLake::up_to(4);
    let server = RpcServer::of(&lake.root());
    let mut altered = zstd::decode_all(&lake.take(3)[..]).unwrap().split_off(12);
    altered[80] ^= 1;
    let page = |sequence: u32, meta: &str| {
        json!({"result": {"ledgers": [{"sequence": sequence, "metadataXdr": meta}], "latestLedger": 4}}).to_string()
    };

    for (body, cause) in [
        (page(3, &data_encoding::BASE64.encode(&altered)), "does not match the hash"),
        (page(3, "no base64"), "not base64"),
        (page(4, ""), "it gave ledger 4 instead"),
        ("<html>".to_owned(), "not that of Stellar RPC"),
        (" ".repeat(97 << 20), "larger than the limit of 96 MiB"),
    ] {
        server.answer(
            move |call| if call.start() == Some(3) { Reply::Body(body.clone()) } else { Reply::From(Node::FULL) },
        );
        export(&lake, &server, "-s 3 -e 3 --retry-limit 0").run().exited(1).said(&["ledger 3", cause]);
    }
    export(&lake, &server, "-e 2 --testnet").run().exited(1).said(&["not of testnet"]);
}

#[test]
fn keys_in_the_path_the_query_and_headers_are_sent_and_never_printed() {
    let lake = TestLake::up_to(3);
    let server = RpcServer::of(&lake.root());
    let run = |scheme: &str| {
        let source = format!("{scheme}://{}/v1/sesame?key=hunter2", server.address);
        let export = lake.beside("export_ledgers -e 3 -o - --retry-limit 0 --log-level trace").flag("--source", source);
        let finished =
            export.flag("--source-header", "Authorization: Api-Key swordfish").words("--source-header X-B:2").run();
        assert!(
            ["sesame", "hunter2", "swordfish", "\x1b"].iter().all(|secret| !finished.stderr.contains(secret)),
            "{finished:?}"
        );
        finished
    };

    assert_eq!(sequences(&run("rpc+http").exited(0).stdout), [2, 3]);
    run("http").exited(2).said(&["is an RPC server", &server.url()]);
    for request in server.calls().into_iter().map(|call| call.request) {
        assert!(request.path.starts_with("v1/sesame") && request.query["key"] == "hunter2");
        assert_eq!([&request.headers["authorization"], &request.headers["x-b"]], ["Api-Key swordfish", "2"]);
    }
    server.answer(|call| {
        let message = format!("\x1b[2Jrefused: {} {:?}", call.request.path, call.request.headers.values());
        Reply::Body(json!({"error": {"code": -32000, "message": message}}).to_string())
    });
    run("rpc+http").exited(1).said(&["refused"]);
    server.answer(|_| Reply::Status(401));
    run("rpc+http").exited(1).said(&["401", "check the credentials"]);
}

#[test]
fn a_token_that_is_the_user_of_a_url_is_not_printed_when_the_server_echoes_it() {
    let lake = TestLake::up_to(3);
    let server = RpcServer::of(&lake.root());
    let refusal = json!({"error": {"code": -32000, "message": "no such user: swordfish"}}).to_string();
    server.answer(move |_| Reply::Body(refusal.clone()));

    for credentials in ["swordfish", "swordfish:x-oauth-basic"] {
        let source = format!("rpc+http://{credentials}@{}", server.address);
        let export = lake.beside("export_ledgers -e 3 -o - --retry-limit 0").flag("--source", source);
        export.run().exited(1).said(&["no such user: ***"]);
    }
}
