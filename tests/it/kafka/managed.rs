//! Clusters with the limits of managed services, and the client files that those hand out.

use super::{LAST, Scene, TABLES};
use crate::support::kafka::Record;
use crate::support::registry::{Books, StandInRegistry};
use crate::support::{e2e, tls_file};

/// A scene under one of the plans of `scripts/broker/ManagedLimits.java`.
fn on_plan(plan: &str) -> Scene {
    let mut scene = Scene::up_to(LAST);
    scene.topics.prefix.insert_str(0, &format!("{plan}."));
    scene
}

#[track_caller]
fn assert_settings(scene: &Scene, expected: &[(&str, &str, &str)]) {
    for &(topic, key, value) in expected {
        assert_eq!(scene.topics.settings(topic)[key], value, "{key} of {topic}");
    }
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_ceiling_and_a_floor_are_met_and_the_other_settings_are_kept() {
    let scene = on_plan("capped");
    scene.command(&format!("check --tables {TABLES}")).ok();
    assert_eq!(scene.topics.partitions("checkpoint"), 0);

    scene.stream(&format!("-e {LAST}")).ok().said(&[
        "giving up max.message.bytes=33554432 for 8388608",
        "a larger row stops the stream",
        "this plan takes records of 8388608 bytes at most",
        "giving up segment.bytes=4194304 for 52428800",
    ]);

    assert_settings(
        &scene,
        &[
            ("ledgers", "max.message.bytes", "8388608"),
            ("offers", "max.message.bytes", "8388608"),
            ("offers", "min.compaction.lag.ms", "604800000"),
            ("checkpoint", "segment.bytes", "52428800"),
        ],
    );
    scene.assert_undisturbed();
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn forbidden_settings_are_left_out_but_never_compaction_or_the_users_own() {
    let scene = on_plan("locked");

    let stream = scene.stream(&format!("-e {LAST} --topic-config retention.ms=123456789"));
    stream.ok().said(&["min.compaction.lag.ms=604800000 for the cluster's default", "may miss a tombstone"]);

    assert_settings(
        &scene,
        &[
            ("offers", "cleanup.policy", "compact"),
            ("offers", "retention.ms", "123456789"),
            ("offers", "max.message.bytes", "8388608"),
            ("checkpoint", "cleanup.policy", "compact"),
        ],
    );
    scene.assert_undisturbed();

    let too_large = on_plan("capped").stream("--topic-config max.message.bytes=9000000").run();
    too_large.exited(1).said(&["cannot create the topic", "8388608 bytes at most", "--topic-config"]);
    let scene = on_plan("plain");
    scene.stream("").run().exited(1).said(&["cannot create the topic", "this plan has no compaction"]);
    assert_eq!(scene.topics.partitions("offers") + scene.topics.partitions("checkpoint"), 0);
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_topic_setting_reaches_the_checkpoint_or_the_one_topic_that_it_names() {
    let scene = on_plan("capped");
    scene.stream("--topic-config chekpoint:segment.ms=1").run().exited(2).said(&["chekpoint"]);
    scene.stream("--topic-config offers:cleanup.policy=delete").run().exited(2).said(&["cannot set cleanup.policy"]);

    scene.catch_up("--topic-config segment.bytes=60000000 --topic-config Offers:segment.bytes=70000000");

    assert_settings(
        &scene,
        &[
            ("checkpoint", "segment.bytes", "60000000"),
            ("accounts", "segment.bytes", "60000000"),
            ("offers", "segment.bytes", "70000000"),
        ],
    );
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn client_files_for_java_and_for_c_lead_to_the_brokers_and_the_registry() {
    let registry = StandInRegistry::start(Books { authorization: Some("Basic S0VZOnNlYytyZXQ9"), ..Books::default() });
    let shared = format!(
        "bootstrap.servers={}\nsecurity.protocol=SASL_SSL\nssl.ca.location={}\nsession.timeout.ms=45000\n\n\
         # The registry\nschema.registry.url={}\nbasic.auth.credentials.source=USER_INFO\n",
        e2e("E2E_BROKERS_SASL"),
        tls_file("ca.pem"),
        registry.url()
    );
    let java = r#"sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required username\="admin" password\="admin-secret";
        sasl.mechanism=PLAIN
        client.dns.lookup=use_all_dns_ips
        acks=all
        value.serializer=io.confluent.kafka.serializers.KafkaAvroSerializer
        basic.auth.user.info=KEY\:sec+ret\="#;
    let c = "sasl.mechanisms=PLAIN\nsasl.username=admin\nsasl.password=admin-secret\nbasic.auth.user.info=KEY:sec+ret=";

    for own in [java, c] {
        let scene = Scene::up_to(3);
        std::fs::write(scene.lake.path("client.properties"), format!("{shared}{own}")).unwrap();
        let stream = scene.lake.command("stream -s 2 -e 3 --tables ledgers --kafka-config client.properties");

        let log = stream.flag("--topic-prefix", &scene.topics.prefix).ok().stderr;

        assert_eq!(log.contains("only Java's clients have: value.serializer"), own == java, "{log}");
        let id = registry.books().subjects[&(scene.topics.name("ledgers") + "-value")].0;
        assert_eq!(scene.topics.read("ledgers")[1].value.as_ref().unwrap()[1..5], id.to_be_bytes());
    }
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_compacted_topic_that_deletes_is_refused_for_a_new_pipeline_by_stream_and_check_alike() {
    for (topic, policy) in [("offers", "delete"), ("accounts", "compact,delete"), ("checkpoint", "delete")] {
        let scene = Scene::up_to(3);
        scene.topics.create(topic, 1, &[("cleanup.policy", policy)]);
        let cause = [&scene.topics.name(topic), "cleanup.policy"];

        scene.stream("-e 3").run().exited(4).said(&cause);
        let report = scene.command(&format!("check --tables {TABLES}")).run().exited(1).stdout;

        assert!(
            report.lines().any(|line| line.starts_with("FAIL") && cause.iter().all(|word| line.contains(word))),
            "{report}"
        );
        assert_eq!(scene.topics.peek("checkpoint"), []);
    }
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_pipeline_that_already_runs_on_a_topic_that_deletes_is_warned_and_goes_on() {
    let scene = Scene::up_to(LAST);
    scene.stream("-e 7").ok();
    scene.topics.alter("offers", "cleanup.policy", "delete");

    scene.stream(&format!("-e {LAST}")).ok().said(&["WARN", &scene.topics.name("offers"), "cleanup.policy"]);

    scene.assert_undisturbed();
}

fn append_checkpoints(scene: &Scene, records: Vec<Record>) {
    scene.topics.append(&[("checkpoint".to_owned(), records)].into());
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_long_checkpoint_topic_is_read_by_its_index_unless_its_offsets_have_moved() {
    let scene = Scene::up_to(LAST);
    let status = |scene: &Scene| scene.command("status --pipeline none --log-level debug").run().exited(1).stderr;
    scene.topics.create("checkpoint", 1, &[("cleanup.policy", "compact"), ("segment.bytes", "1073741824")]);
    for (pipeline, table) in [("idle", "trades"), ("gone", "effects")] {
        scene.command(&format!("stream -s 2 -e 3 --pipeline {pipeline} --tables {table}")).ok();
    }
    scene.stream("-e 5").ok();
    let last = scene.topics.read("checkpoint").pop().unwrap();
    append_checkpoints(&scene, vec![last.clone(); 10_000]);
    assert!(!status(&scene).contains("by its index"));

    scene.stream("-e 7").ok();
    append_checkpoints(&scene, vec![Record { key: "gone".to_owned(), value: None, ..last }]);

    let log = status(&scene);
    assert!(log.contains("by its index") && log.contains("it has default, idle)"), "{log}");
    let mirror = Scene::up_to(2);
    mirror.topics.create("checkpoint", 1, &[]);
    append_checkpoints(&mirror, scene.topics.read("checkpoint"));
    let log = status(&mirror);
    assert!(!log.contains("by its index") && log.contains("it has default, idle)"), "{log}");
    scene.catch_up("");
    assert_eq!(scene.topics.read("ledgers").len(), LAST as usize - 1);
}
