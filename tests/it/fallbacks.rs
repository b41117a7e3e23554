//! Fallbacks serve what the first source cannot, and never turn the chain.

use std::fs;

use ledgertap::sample::{LakeWriter, ledger};

use crate::support::corpus;
use crate::support::http::{Answer, Server, get};
use crate::support::kafka::{Topics, assert_same};
use crate::support::lake::{TestLake, copy_lake, files_under, has_ledgers, sequences, wait_for_row};
use crate::support::process::ledgertap;
use crate::support::rpc::{Reply, RpcServer};

/// What `export_ledgers` gives of a sound lake.
fn clean(last: u32) -> String {
    TestLake::up_to(last).command(&format!("export_ledgers -e {last} -o -")).ok().stdout
}

/// Ledgers 2 and 3 are gone, 6, 7 and 8 are a hole, 12 is cut, 16 is of no chain, and 20 is a page of HTML.
fn spoil(lake: &TestLake) {
    for missing in [2, 3, 6, 7, 8] {
        lake.take(missing);
    }
    lake.put(12, &lake.take(12)[..100]);
    lake.put(16, &zstd::bulk::compress(&LakeWriter::batch_xdr(&[ledger(16).build()]), 1).unwrap());
    lake.put(20, b"<html>");
}

#[test]
fn a_lake_with_holes_and_damage_and_an_rpc_server_give_the_rows_of_a_sound_lake() {
    let lake = TestLake::up_to(24);
    let rows = || lake.command("export_all -s earliest -e 24 -o - --retry-wait 10ms");
    let expected = rows().ok().stdout;
    let server = RpcServer::of(&lake.root());
    spoil(&lake);

    let steady = rows().flag("--fallback", server.url()).ok();
    assert!(steady.stdout == expected, "{}", steady.stderr);
    for ledger in [2, 6, 12, 16, 20] {
        let switch = format!("switching to {} at ledger {ledger}:", server.url());
        assert_eq!(steady.stderr.matches(&switch).count(), 1, "{ledger}: {}", steady.stderr);
    }
    steady.said(&["switching back", "has a hole", "cut short", "HTML"]);

    server.be_unsteady(1);
    assert!(rows().flag("--fallback", server.url()).ok().stdout == expected);
}

#[test]
fn without_an_end_holes_and_damage_are_passed_over_through_several_fallbacks() {
    let lake = TestLake::up_to(24);
    spoil(&lake);
    let second = TestLake::up_to(24);
    second.take(7);
    second.put(12, b"");
    let third = TestLake::laid_out((5, 2), 2, 24);

    let export = lake.command("export_ledgers -o -").flag("--fallback", second.root());
    let mut export = export.flag("--fallback", third.root()).start();
    wait_for_row(&mut export, 24);

    assert_eq!(export.stop().stdout, clean(24));
}

#[test]
fn a_ledger_that_no_source_has_stops_the_run_with_each_reason() {
    let lake = TestLake::up_to(6);
    let second = TestLake::up_to(6);
    lake.take(4);
    second.put(4, b"junk");

    let export = lake.command("export_ledgers -e 6 -o -").flag("--fallback", second.root());

    assert_eq!(sequences(&export.run().exited(1).said(&["has a hole", "not zstd"]).stdout), [2, 3]);
}

#[test]
fn either_source_may_be_down_at_the_start_but_not_both() {
    let lake = TestLake::up_to(5);
    let web = Server::of(lake.path(""));
    let rpc = RpcServer::of(&lake.root());
    let export = || lake.over_http(&web, "export_ledgers -e 5 -o - --retry-limit 0").flag("--fallback", rpc.url());

    web.answer(|_| Answer::Status(500));
    assert_eq!(export().ok().stdout, clean(5));
    rpc.answer(|_| Reply::Status(502));
    export().run().exited(1).said(&["500", "502"]);
    web.answer(|_| Answer::Usual);
    assert_eq!(export().ok().said(&["going on without"]).stdout, clean(5));
}

#[test]
fn a_stream_stays_ready_through_an_outage_names_its_source_and_returns() {
    let mut lake = TestLake::up_to(3);
    let web = Server::of(lake.path(""));
    let rpc = RpcServer::of(&lake.root());
    let stream = lake.over_http(&web, "stream --sink kv -s 2 --listen 127.0.0.1:0 --source-header X-Lake:one");
    let stream = stream.flag("--fallback", rpc.url() + "/sesame").flag("--fallback-header", "1=X-Rpc: two");
    let mut stream = stream.start();
    let address = stream.address();
    let in_use =
        |series: String| get(&address, "/metrics").1.contains(&format!("ledgertap_source_in_use{{{series}}} 1"));
    stream.wait_for_store(3);

    web.answer(|_| Answer::Status(500));
    lake.grow_to(6);
    rpc.load(&lake.root());
    stream.wait_for_store(6);
    assert!(in_use(format!("rank=\"1\",source=\"{}\"", rpc.url())));
    assert_eq!(get(&address, "/readyz").0, 200);

    web.answer(|_| Answer::Usual);
    stream.wait_for_log("switching back");
    assert!(in_use(format!("rank=\"0\",source=\"http://{}/lake\"", web.address)));
    lake.grow_to(7);
    stream.wait_for_store(7);

    assert_eq!(stream.stop().stderr.matches("switching").count(), 2);
    assert!(web.requests().iter().all(|sent| sent.headers["x-lake"] == "one" && !sent.headers.contains_key("x-rpc")));
    let sent = rpc.calls().into_iter().map(|call| call.request.headers);
    assert!(sent.into_iter().all(|headers| headers["x-rpc"] == "two" && !headers.contains_key("x-lake")));
}

#[test]
fn a_source_that_stops_growing_is_left_for_one_that_is_ahead() {
    let lake = TestLake::up_to(4);
    let ahead = TestLake::up_to(8);

    let mut export = lake.command("export_ledgers -o -").flag("--fallback", ahead.root()).start();
    wait_for_row(&mut export, 8);

    assert_eq!(export.stop().said(&["at ledger 5", "behind it for 15 s"]).stdout, clean(8));
}

#[test]
fn a_fallback_on_another_chain_never_serves_and_never_causes_an_undo() {
    // After 3 its ledger 5 does not link. After 4 it does, and only the first source's ledger 6 shows that it is wrong.
    for ancestor in [3, 4] {
        let lake = TestLake::up_to(8);
        let missing = lake.take(5);
        let mut forked = TestLake::up_to(8);
        forked.fork_after(ancestor, 9);
        forked.grow_to(8);
        let stream = lake.command("stream --sink kv -s 2 --on-fork undo --listen 127.0.0.1:0");
        let mut stream = stream.flag("--fallback", forked.root()).start();
        let address = stream.address();

        stream.wait_for_log("is on another chain");
        stream.wait_for_page("/readyz", "hole at ledger 5");
        lake.put(5, &missing);
        stream.wait_for_store(8);

        assert!(get(&address, "/metrics").1.contains("ledgertap_undos_total 0"));
        stream.stop().said(&["of 7 ledgers"]);
    }
}

#[test]
fn a_fallback_whose_ledgers_do_not_link_is_not_used_while_the_first_source_is_down() {
    let mut lake = TestLake::up_to(5);
    let web = Server::of(lake.path(""));
    let mut forked = TestLake::up_to(5);
    forked.fork_after(3, 9);
    forked.grow_to(8);
    let mut export = lake.over_http(&web, "export_ledgers -o -").flag("--fallback", forked.root()).start();
    wait_for_row(&mut export, 5);

    web.answer(|_| Answer::Status(500));
    export.wait_for_log("waiting for a source that has a sound copy");
    lake.grow_to(8);
    web.answer(|_| Answer::Usual);
    wait_for_row(&mut export, 8);

    assert_eq!(export.stop().stdout, clean(8));
}

#[test]
fn a_fallback_of_another_network_is_refused_by_a_run_and_by_check() {
    let lake = TestLake::up_to(3);
    let other = TestLake::up_to(3);
    fs::write(other.root().join(".config.json"), r#"{"networkPassphrase": "Test SDF Network ; September 2015"}"#)
        .unwrap();
    let server = RpcServer::of(&other.root());
    let command = |words| lake.command(words).flag("--fallback", lake.root()).flag("--fallback", server.url());

    command("export_ledgers -e 3 -o -").run().exited(1).said(&["is an RPC server of testnet, not of"]);
    let check = command("check --sink kv").run();
    assert!(check.status != Some(0) && check.stdout.contains("is an RPC server of testnet, not of"), "{check:?}");
}

#[test]
#[ignore = "needs a real broker and the corpus: run scripts/e2e"]
fn corpus_pubnet_gives_the_same_topics_from_its_lake_from_rpc_and_from_a_spoilt_lake_with_rpc() {
    let lake = corpus("pubnet-63092982/lake");
    let server = RpcServer::of(&lake);
    server.be_unsteady(1);
    let spoilt = tempfile::tempdir().unwrap();
    copy_lake(&lake, spoilt.path(), |bytes| bytes);
    let mut files: Vec<_> = files_under(spoilt.path()).iter().map(|file| spoilt.path().join(file)).collect();
    files.retain(|file| has_ledgers(file));
    files.sort_by(|a, b| b.cmp(a));
    [0, 4, 5, 15].into_iter().for_each(|at| fs::remove_file(&files[at]).unwrap());
    fs::write(&files[8], &fs::read(&files[8]).unwrap()[..1000]).unwrap();
    fs::copy(&files[12], &files[11]).unwrap();
    let stream = |source: &str, more: &str| {
        let topics = Topics::new();
        let state = tempfile::tempdir().unwrap();
        let stream = ledgertap("stream -s 63092982 -e 63092997 --retry-wait 10ms").words(more).flag("--source", source);
        stream.on(&topics).flag("--state-dir", state.path()).ok();
        topics.contents()
    };

    let expected = stream(lake.to_str().unwrap(), "");

    assert_eq!(expected["ledgers"].len(), 16);
    assert_same(&stream(&server.url(), ""), &expected);
    assert_same(&stream(spoilt.path().to_str().unwrap(), &format!("--fallback {}", server.url())), &expected);
}
