//! The stream on a real broker, with a stand-in for the schema registry.

use crate::support::kafka::Topics;
use crate::support::lake::TestLake;
use crate::support::process::{Ledgertap, ledgertap};
use crate::support::registry::{Books, StandInRegistry};
use crate::support::scripts::{python, text_of};
use crate::support::tls_file;

const TOPICS: [&str; 2] = ["ledgers", "commits"];

/// A pipeline of one table and two ledgers.
struct Pipeline {
    lake: TestLake,
    topics: Topics,
}

impl Pipeline {
    fn new() -> Self {
        Self { lake: TestLake::up_to(3), topics: Topics::new() }
    }

    fn stream(&self, url: &str) -> Ledgertap {
        self.topics.command(&self.lake, "stream -s 2 -e 3 --tables ledgers").flag("--schema-registry", url)
    }

    fn subject(&self, table: &str) -> String {
        self.topics.name(table) + "-value"
    }

    #[track_caller]
    fn assert_framed_with_the_ids_of(&self, registry: &StandInRegistry) {
        for table in TOPICS {
            let (id, schema) = registry.books().subjects[&self.subject(table)].clone();
            assert_eq!(schema, text_of(&format!("schemas/avro/{table}.avsc")));
            let frames: Vec<_> =
                self.topics.read(table).into_iter().map(|record| record.value.unwrap()[..5].to_vec()).collect();
            assert_eq!(frames, vec![[&[0][..], &id.to_be_bytes()].concat(); 2], "{table}");
        }
    }

    #[track_caller]
    fn assert_nothing_produced(&self) {
        for topic in ["ledgers", "commits", "checkpoint"] {
            assert_eq!(self.topics.peek(topic), [], "{topic}");
        }
    }
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_password_or_a_token_opens_a_registry_under_a_base_path_and_is_never_shown() {
    let basic = "Basic YW5uOm9wZW46c2VzQG1l";
    let bearer = "Bearer open.sesame";
    let ways = [
        (basic, "ann:open%3Ases%40me@", ""),
        (basic, "", "--schema-registry-auth ann:open:ses@me"),
        (bearer, "", "--schema-registry-token open.sesame"),
    ];
    for (authorization, in_url, flags) in ways {
        let pipeline = Pipeline::new();
        let books = Books { base_path: "/apis/ccompat/v7", authorization: Some(authorization), ..Books::default() };
        let registry = StandInRegistry::start(books);
        let stream = |in_url: &str, flags: &str| {
            let url = registry.url().replace("//", &format!("//{in_url}")) + "/";
            pipeline.stream(&url).words(flags).words("--log-level debug").run()
        };

        let refused = stream(&in_url.replace("open", "open-not"), &flags.replace("open", "open-not"));
        let refused = refused.exited(1).said(&[&pipeline.subject("ledgers"), "401", "check the credentials"]);
        pipeline.assert_nothing_produced();
        let accepted = stream(in_url, flags).exited(0);

        pipeline.assert_framed_with_the_ids_of(&registry);
        let log = refused.stderr + &accepted.stderr;
        assert!(["ses@me", "ses%40me", "sesame"].iter().all(|secret| !log.contains(secret)), "{log}");
    }
}

#[test]
#[ignore = "needs a real broker and Python: run scripts/e2e"]
fn a_registry_with_a_private_ca_is_trusted_only_when_that_is_given() {
    let pipeline = Pipeline::new();
    let registry = StandInRegistry::start(Books::default());
    let mut proxy = python("tests/python/tls_proxy.py");
    proxy.0.args([tls_file("keystore.pem"), registry.port.to_string()]);
    let mut proxy = proxy.start();
    let url = format!("https://127.0.0.1:{}", proxy.wait_for_log("listening on port "));
    let trusting = |file| pipeline.stream(&url).flag("--schema-registry-ca", tls_file(file)).run();

    pipeline.stream(&url).run().exited(1).said(&["cannot trust", "--schema-registry-ca"]);
    trusting("client.pem").exited(1).said(&["cannot trust"]);
    trusting("client.key").exited(2).said(&["no PEM certificate"]);
    pipeline.assert_nothing_produced();
    trusting("ca.pem").exited(0);

    pipeline.assert_framed_with_the_ids_of(&registry);
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn the_stream_waits_for_a_registry_that_is_down_and_then_overloaded() {
    let pipeline = Pipeline::new();
    let mut registry = StandInRegistry::down(Books { failures: vec![500, 502, 503, 429, 408], ..Books::default() });

    let impatient = pipeline.stream(&registry.url()).words("--startup-timeout 0").run();
    impatient.exited(1).said(&["cannot reach the schema registry", &registry.url(), "--startup-timeout"]);
    let mut stream = pipeline.stream(&registry.url()).words("--startup-timeout 2m").start();
    stream.wait_for_log("cannot reach the schema registry");
    pipeline.assert_nothing_produced();
    registry.come_up();
    stream.wait().exited(0);

    assert!(registry.books().failures.is_empty());
    pipeline.assert_framed_with_the_ids_of(&registry);
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_read_only_registry_serves_once_its_operator_has_registered_what_the_schema_command_prints() {
    let pipeline = Pipeline::new();
    let registry = StandInRegistry::start(Books { is_read_only: true, ..Books::default() });
    let looking_up = || pipeline.stream(&registry.url()).words("--schema-registry-lookup-only").run();

    pipeline.stream(&registry.url()).run().exited(1).said(&["read-only mode", "ledgertap schema avro"]);
    for table in TOPICS {
        looking_up().exited(1).said(&[&pipeline.subject(table), "Subject not found", "ledgertap schema avro"]);
        pipeline.assert_nothing_produced();
        let printed = ledgertap(&format!("schema avro {table}")).ok().stdout;
        registry.books().register(&pipeline.subject(table), &printed);
    }
    looking_up().exited(0);

    assert_eq!(registry.books().registrations, 1);
    pipeline.assert_framed_with_the_ids_of(&registry);
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn an_incompatible_schema_or_a_wrong_path_stops_the_run_before_anything_is_produced() {
    let pipeline = Pipeline::new();
    let last = pipeline.subject("commits");
    let registry = StandInRegistry::start(Books { incompatible: [last.clone()].into(), ..Books::default() });

    pipeline.stream(&registry.url()).run().exited(1).said(&[&last, "409", "READER_FIELD_MISSING_DEFAULT_VALUE"]);
    pipeline.stream(&(registry.url() + "/wrong")).run().exited(1).said(&["404", "is the registry's URL"]);

    assert_eq!(registry.books().registrations, 2, "a refusal is not retried");
    pipeline.assert_nothing_produced();
}
