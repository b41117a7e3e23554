//! Lakes behind a server: each client, the tip, outages and credentials.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use crate::support::e2e;
use crate::support::http::{Answer, Request, Server, get, with_endpoints};
use crate::support::lake::{TestLake, sequences, wait_for_row};
use crate::support::process::{Ledgertap, ledgertap};
use crate::support::scripts::{output_of, python};

/// Follows a lake of ledgers 2 to 4 while it grows. `sync` makes what is in its folder visible to `export`.
fn assert_followed(lake: &mut TestLake, export: Ledgertap, sync: impl Fn(&TestLake)) {
    sync(lake);
    let mut export = export.words("-s earliest -o -").start();
    wait_for_row(&mut export, 4);
    lake.grow_to(9);
    sync(lake);
    wait_for_row(&mut export, 9);

    let followed = export.stop();
    assert_eq!(followed.stdout, lake.command("export_ledgers -e 9 -o -").ok().stdout);
    assert!(!followed.stderr.contains("WARN") && !followed.stderr.contains("ERROR"), "{}", followed.stderr);
}

#[test]
fn a_growing_lake_is_followed_through_each_client_which_signs_unless_told_not_to() {
    for (root, is_signed) in [("s3://lake", true), ("s3://lake --anonymous", false), ("gs://lake --anonymous", false)] {
        let mut lake = TestLake::laid_out((1, 4), 2, 4);
        let server = Server::of(lake.path(""));
        let export = server.as_cloud(lake.beside(&format!("export_ledgers --source {root}")));

        assert_followed(&mut lake, export, |_| ());

        assert!(server.requests().iter().all(|request| request.headers.contains_key("authorization") == is_signed));
    }
}

#[test]
fn a_growing_lake_is_followed_on_a_web_server_even_one_that_sends_no_lengths() {
    for answer in [Answer::Usual, Answer::Chunked] {
        let mut lake = TestLake::up_to(4);
        let server = Server::of(lake.path(""));
        server.answer(move |_| answer);
        let export = lake.over_http(&server, "export_ledgers");

        assert_followed(&mut lake, export, |_| ());
    }
}

#[test]
#[ignore = "needs an S3 server: run scripts/e2e"]
fn a_growing_lake_is_followed_in_a_real_bucket() {
    use object_store::ObjectStoreExt;
    let endpoint = e2e("E2E_S3_ENDPOINT");
    let key = e2e("E2E_S3_KEY");
    let secret = e2e("E2E_S3_SECRET");
    let runtime = tokio::runtime::Runtime::new().unwrap();

    for (scheme, bucket) in [("s3", "private"), ("s3", "lake"), ("gs", "lake")] {
        let mut lake = TestLake::laid_out((1, 4), 2, 4);
        let prefix = format!("my lake {}", fastrand::u64(..));
        let store = object_store::aws::AmazonS3Builder::new().with_endpoint(&endpoint).with_allow_http(true);
        let store =
            store.with_access_key_id(&key).with_secret_access_key(&secret).with_bucket_name(bucket).build().unwrap();
        let sync = |lake: &TestLake| {
            for file in
                [lake.root().join(".config.json")].into_iter().chain((2..=lake.last()).map(|n| lake.writer.path(n)))
            {
                let name = format!("{prefix}/{}", file.strip_prefix(lake.root()).unwrap().display());
                runtime.block_on(store.put(&name.into(), fs::read(file).unwrap().into())).unwrap();
            }
        };
        let export = lake.beside("export_ledgers").flag("--source", format!("{scheme}://{bucket}/{prefix}/"));
        let export = match (with_endpoints(export, &endpoint, &endpoint), bucket) {
            (export, "private") => export.env("AWS_ACCESS_KEY_ID", &key).env("AWS_SECRET_ACCESS_KEY", &secret),
            (export, _) => export.words("--anonymous"),
        };

        assert_followed(&mut lake, export, sync);
    }
    let denied = ledgertap("export_ledgers -e 2 -o - --source s3://private --anonymous");
    with_endpoints(denied, &endpoint, &endpoint).run().exited(1).said(&["403", "check the credentials"]);
}

#[test]
#[ignore = "needs Python and openssl: run scripts/e2e"]
fn a_growing_lake_is_followed_over_https_only_if_its_certificate_is_trusted() {
    let mut lake = TestLake::up_to(4);
    let certify = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=lake -addext subjectAltName=IP:127.0.0.1";
    output_of(Command::new("openssl").args(certify.split(' ')).current_dir(lake.path("")));
    let mut server = python("tests/python/serve_https.py").0;
    server.arg(lake.path("")).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut server = server.spawn().unwrap();
    let port = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let export = || lake.beside(&format!("export_ledgers --retry-limit 0 --source https://127.0.0.1:{port}/lake"));

    export().run().exited(1).said(&["certificate verify failed"]);
    let trusting = export().env("SSL_CERT_FILE", lake.path("cert.pem"));
    assert_followed(&mut lake, trusting, |_| ());

    assert!(server.wait().unwrap().success());
}

#[test]
fn at_the_tip_only_the_next_name_is_polled() {
    let mut lake = TestLake::up_to(3);
    let server = Server::of(lake.path(""));
    let mut export = lake.over_http(&server, "export_ledgers -o -").start();
    let polls = |ledger| server.requests().iter().filter(|request| request.is_for(ledger)).count();
    export.until("a wait for ledger 4", |_| (polls(4) >= 4).then_some(()));
    lake.grow_to(4);
    wait_for_row(&mut export, 4);

    let before = server.requests().len();
    export.until("eight polls", |_| (polls(5) >= 8).then_some(()));
    export.stop();

    // A slow machine may see one look further ahead: eight files under two names each, and this one's older name.
    let others: Vec<_> = server.requests().into_iter().skip(before).filter(|request| !request.is_for(5)).collect();
    let count = |method| others.iter().filter(|request| request.method == method).count();
    assert!(count("GET") <= 1 && count("HEAD") <= 16, "{others:?}");
}

#[test]
fn a_quiet_lake_gets_a_warning_and_is_still_waited_for() {
    let mut lake = TestLake::up_to(3);
    let mut export = lake.command("export_ledgers -o - --unbounded-idle-timeout 100ms").start();

    assert!(export.wait_for_log("no new ledger for").ends_with("FFFFFFFB--4.xdr.zst ledger=4"));
    lake.grow_to(4);
    wait_for_row(&mut export, 4);

    assert_eq!(sequences(&export.stop().stdout), [2, 3, 4]);
}

#[test]
fn errors_throttling_resets_and_a_stall_are_outlived() {
    let lake = TestLake::up_to(9);
    let server = Server::of(lake.path(""));
    let faults = [Answer::Status(500), Answer::Status(503), Answer::Status(429), Answer::Reset, Answer::Cut];
    let mut due: Vec<_> = (3..).zip(faults).flat_map(|fault| [fault; 4]).chain([(8, Answer::Stall)]).collect();
    let requests = due.len() + 8;
    server.answer(move |request| {
        due.iter().position(|&(ledger, _)| request.is_for(ledger)).map_or(Answer::Usual, |at| due.remove(at).1)
    });

    let export = lake.over_http(&server, "export_ledgers -e 9 -o - --retry-wait 10ms --retry-limit 5").ok();

    assert_eq!(export.stdout, lake.command("export_ledgers -e 9 -o -").ok().stdout);
    assert!(server.requests().len() > requests);
}

#[test]
fn a_bounded_run_gives_up_after_its_retries_with_what_came_before_written() {
    let lake = TestLake::up_to(6);
    let server = Server::of(lake.path(""));
    server.answer(|request| if request.is_for(5) { Answer::Status(503) } else { Answer::Usual });

    let export = lake.over_http(&server, "export_ledgers -e 6 -o out --retry-wait 10ms --retry-limit 1");

    export.run().exited(1).said(&["ledger 5", "--5.xdr.zst", "in 2 tries (--retry-limit)", "503"]);
    assert_eq!(lake.names("out"), ["2-4-ledgers.txt"]);
}

#[test]
fn an_unbounded_run_retries_through_any_outage_and_is_not_ready_meanwhile() {
    let mut lake = TestLake::up_to(3);
    let server = Server::of(lake.path(""));
    let mut stream = lake.over_http(&server, "stream --sink kv -s 2 --retry-limit 0 --listen 127.0.0.1:0").start();
    let address = stream.address();
    stream.wait_for_store(3);

    server.answer(|_| Answer::Status(502));
    stream.until("two rounds of tries", |stream| (stream.log().matches("no luck").count() >= 2).then_some(()));
    assert_eq!(get(&address, "/readyz"), (503, "the lake does not answer\n".to_owned()));
    lake.grow_to(6);
    server.answer(|_| Answer::Usual);

    stream.wait_for_store(6);
    assert_eq!(get(&address, "/readyz").0, 200);
    stream.stop().said(&["of 5 ledgers"]);
}

#[test]
fn variables_that_are_meant_for_something_else_do_not_hinder_a_bucket() {
    let lake = TestLake::up_to(3);
    let server = Server::of(lake.path(""));
    let export = |flags| server.as_cloud(lake.beside("export_ledgers -e 3 -o -").words(flags));

    for command in [
        export("--source gs://lake").env("SERVICE_ACCOUNT", "default"),
        export("--source gs://lake --anonymous")
            .env("SERVICE_ACCOUNT", "default")
            .env("GOOGLE_SERVICE_ACCOUNT", "gone"),
    ] {
        assert_eq!(sequences(&command.ok().stdout), [2, 3]);
    }
}

#[test]
fn requester_pays_is_said_in_every_request() {
    for (flags, header, value) in [
        ("--source s3://lake --requester-pays", "x-amz-request-payer", "requester"),
        ("--source gs://lake --requester-pays --billing-project mine", "x-goog-user-project", "mine"),
    ] {
        let lake = TestLake::up_to(3);
        let server = Server::of(lake.path(""));

        server.as_cloud(lake.beside("export_ledgers -s earliest -e 3").words(flags)).ok();

        let requests = server.requests();
        assert!(requests.iter().any(Request::is_listing));
        assert!(requests.iter().all(|request| request.headers[header] == value));
        let unbilled = server.as_cloud(lake.beside("export_ledgers --source gs://lake --requester-pays"));
        unbilled.run().exited(2).said(&["needs --billing-project"]);
    }
}

#[test]
fn credentials_in_a_url_are_sent_and_never_printed() {
    let lake = TestLake::up_to(4);
    let server = Server::of(lake.path(""));
    server.answer(|request| match request.headers.get("authorization").zip(request.query.get("token")) {
        _ if request.is_for(4) => Answer::Status(500),
        Some((basic, token)) if basic == "Basic YW5uOmh1bnRlckAy" && token == "open-sesame" => Answer::Usual,
        _ => Answer::Status(401),
    });

    for (password, written, said) in [("hunter%402", &[2, 3][..], "500"), ("hunter3", &[], "401")] {
        let root = format!("http://ann:{password}@{}/lake/?token=open-sesame", server.address);
        let export = lake.beside("export_ledgers -e 4 -o - --retry-limit 0 --log-level trace").flag("--source", root);
        let failed = export.run().exited(1).said(&[said]);

        assert_eq!(sequences(&failed.stdout), written);
        assert!(["hunter", "sesame", "YW5uOmh1"].iter().all(|secret| !failed.stderr.contains(secret)), "{failed:?}");
    }
}

#[test]
fn a_server_that_echoes_the_request_gets_no_credential_and_no_control_byte_into_the_log() {
    let lake = TestLake::up_to(3);
    let server = Server::of(lake.path(""));
    let export = || lake.beside("export_ledgers -e 3 -o - --retry-limit 0 --log-level trace");
    let root = format!("http://ann:hunter2@{}/lake?token=open-sesame", server.address);

    for status in [400, 401, 500] {
        server.answer(move |_| Answer::Echo(status));
        let web = export().flag("--source", &root).flag("--source-header", "X-Key: swordfish");
        let bucket = server.as_cloud(export().words("--source s3://lake")).env("AWS_SESSION_TOKEN", "Fwo/swordfish+1");
        for command in [web, bucket] {
            let log = command.run().exited(1).said(&["refused"]).stderr;
            assert!(["YW5uOmh1", "sesame", "swordfish", "\x1b"].iter().all(|secret| !log.contains(secret)), "{log}");
        }
    }
}

#[test]
fn a_redirect_to_another_server_is_followed_without_any_credential() {
    let lake = TestLake::up_to(3);
    let [first, target] = [(); 2].map(|()| Server::of(lake.path("")));
    let port = target.port();
    first.answer(move |_| Answer::MovedTo(port));
    let export = lake.beside("export_ledgers -e 3 -o - --source-header X-Key:sesame");

    let export = export.flag("--source", format!("http://ann:sesame@{}/lake?token=sesame", first.address)).ok();

    assert_eq!(sequences(&export.stdout), [2, 3]);
    let sent = format!("{:?}", target.requests());
    assert!(["sesame", "referer", "authorization"].iter().all(|secret| !sent.contains(secret)), "{sent}");
}

#[test]
fn credentials_that_never_worked_are_not_tried_again() {
    let lake = TestLake::up_to(3);
    let server = Server::of(lake.path(""));
    server.answer(|_| Answer::Status(401));

    let refused =
        lake.over_http(&server, "export_ledgers -o -").run().exited(1).said(&["401", "check the credentials"]);

    assert!(!refused.stderr.contains("trying again"), "{refused:?}");
}

#[test]
fn a_transfer_that_drips_is_given_up() {
    let lake = TestLake::up_to(3);
    let server = Server::of(lake.path(""));
    server.answer(|request| if request.is_for(3) { Answer::Drip } else { Answer::Usual });

    let export = lake.over_http(&server, "export_ledgers -e 3 -o - --retry-limit 0");

    export.run().exited(1).said(&["ledger 3", "slower than 10 KiB in 10 s"]);
}

#[test]
fn a_file_too_large_to_fetch_ahead_is_fetched_again_in_its_turn() {
    let lake = TestLake::up_to(9);
    let expected = lake.command("export_ledgers -e 9 -o -").ok().stdout;
    let padding = 17u32 << 20;
    let skippable_frame =
        [&0x184D_2A50_u32.to_le_bytes()[..], &padding.to_le_bytes(), &vec![0; padding as usize]].concat();
    lake.put(6, &[lake.take(6), skippable_frame].concat());
    let server = Server::of(lake.path(""));

    assert_eq!(lake.over_http(&server, "export_ledgers -e 9 -o -").ok().stdout, expected);

    assert_eq!(server.requests().iter().filter(|request| request.is_for(6)).count(), 2);
}
