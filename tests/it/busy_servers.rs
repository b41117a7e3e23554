//! Every client leaves a busy server alone, and a long wait shows.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde_json::json;

use crate::support::http::{Answer, Request, Server, get};
use crate::support::lake::{TestLake, sequences, wait_for_row};
use crate::support::rpc::{Node, Reply, RpcServer};

/// Has `server` refuse the first request that is `chosen`, with a `Retry-After` of a second. Returns when each came.
fn refuse_once(server: &Server, chosen: fn(&Request) -> bool) -> Arc<Mutex<Vec<Instant>>> {
    let times = Arc::new(Mutex::new(Vec::new()));
    let noted = times.clone();
    let mut refused = None;
    server.answer(move |request| {
        if !chosen(request) || *refused.get_or_insert_with(|| request.path.clone()) != request.path {
            return Answer::Usual;
        }
        noted.lock().push(Instant::now());
        if noted.lock().len() == 1 { Answer::Busy(1) } else { Answer::Usual }
    });
    times
}

#[test]
fn lakes_buckets_archives_and_uploads_wait_for_retry_after_even_without_retries() {
    let lake = TestLake::with_archive(8);
    let server = Server::of(lake.path(""));
    let web = format!("http://{}", server.address);
    let of_ledger: fn(&Request) -> bool = |request| request.is_for(3);

    for (command, chosen) in [
        (format!("export_ledgers -e 4 -o - --source {web}/lake"), of_ledger),
        ("export_ledgers -e 4 -o - --source s3://lake".to_owned(), of_ledger),
        ("export_ledgers -e 4 -o gs://out --source lake".to_owned(), |request| {
            request.path.ends_with("ledgers.txt") && request.method == "PUT"
        }),
        (format!("export_snapshot --archive {web}/archive"), |request| {
            request.path.contains("/bucket/") && request.method == "GET"
        }),
    ] {
        let times = refuse_once(&server, chosen);

        server.as_cloud(lake.beside(&command)).words("--retry-limit 0 --retry-wait 10ms").ok();

        let times = times.lock();
        assert!(times[1] - times[0] >= Duration::from_secs(1), "{command}");
    }
}

#[test]
fn a_rate_limit_outlasts_the_tries_of_an_outage_and_one_without_end_is_given_up() {
    let lake = TestLake::up_to(3);
    let server = Server::of(lake.path(""));
    let export = || lake.over_http(&server, "export_ledgers -e 3 -o - --retry-wait 10ms");
    let refuse = |mut left: u32| {
        server.answer(move |request| {
            left = left.saturating_sub(request.is_for(2).into());
            if request.is_for(2) && left > 0 { Answer::Status(429) } else { Answer::Usual }
        });
    };

    refuse(20);
    assert_eq!(sequences(&export().ok().stdout), [2, 3]);
    refuse(u32::MAX);
    export().run().exited(1).said(&["429", "--retry-limit"]);
}

#[test]
fn a_full_queue_is_no_failed_try() {
    let lake = TestLake::up_to(3);
    let server = RpcServer::of(&lake.root());
    let message = "rpc queue for getLedgers surpassed queue limit of 1000 requests";
    let mut refusals = vec![Reply::Body(json!({"error": {"code": -32098, "message": message}}).to_string()); 3];
    server.answer(move |call| call.start().and_then(|_| refusals.pop()).unwrap_or(Reply::From(Node::FULL)));

    let export = lake.beside("export_ledgers -e 3 -o - --retry-limit 0").flag("--source", server.url()).ok();

    assert_eq!(sequences(&export.stdout), [2, 3]);
}

#[test]
fn a_long_wait_is_logged_and_fails_readiness() {
    let lake = TestLake::up_to(3);
    let (web, rpc) = (Server::of(lake.path("")), RpcServer::of(&lake.root()));
    let sources = [format!("http://{}/lake", web.address), rpc.url()];
    let streams = sources.each_ref().map(|source| {
        let stream = lake.beside("stream --sink kv -s 2 --listen 127.0.0.1:0").flag("--source", source);
        let mut stream = stream.flag("--state-dir", format!("state-{}", &source[..3])).start();
        stream.wait_for_store(3);
        stream
    });

    web.answer(|_| Answer::Busy(3600));
    rpc.answer(|_| Reply::Busy(3600));

    for mut stream in streams {
        assert!(stream.wait_for_log("is busy: waiting").contains("as its Retry-After says"));
        let address = stream.address();
        stream.until("it to be unready", |_| (get(&address, "/readyz").0 == 503).then_some(()));
        stream.stop();
    }
}

#[test]
fn a_fallback_serves_during_a_long_wait_and_the_server_is_not_asked() {
    let mut lake = TestLake::up_to(3);
    let server = RpcServer::of(&lake.root());
    let export = lake.beside("export_ledgers -o - --fallback lake").flag("--source", server.url());
    let mut export = export.start();
    wait_for_row(&mut export, 3);

    server.answer(|_| Reply::Busy(3600));
    export.wait_for_log("is busy: waiting");
    let calls = server.calls().len();
    lake.grow_to(6);
    wait_for_row(&mut export, 6);

    assert_eq!(sequences(&export.stop().said(&["switching to lake"]).stdout), [2, 3, 4, 5, 6]);
    assert_eq!(server.calls().len(), calls);
}

#[test]
fn another_archive_serves_during_a_long_wait() {
    let lake = TestLake::with_archive(8);
    let [busy, other] = [(); 2].map(|()| Server::of(lake.path("")));
    busy.answer(|_| Answer::Busy(3600));

    let archives = format!("--archive http://{}/archive --archive http://{}/archive", busy.address, other.address);
    lake.beside("export_snapshot --tables accounts -o out").words(&archives).ok().said(&["is busy"]);

    assert_eq!((lake.names("out"), busy.requests().len()), (vec!["7-7-accounts.txt".to_owned()], 1));
}
