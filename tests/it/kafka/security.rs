//! TLS, SASL, ACLs, and the settings that pass through to librdkafka.

use std::net::TcpListener;

use super::{LAST, Scene, TABLES};
use crate::support::broker::acls;
use crate::support::lake::TestLake;
use crate::support::process::{Finished, Ledgertap};
use crate::support::{e2e, tls_file};

/// A stream through the listener that the variable `listener` names.
fn over(scene: &Scene, listener: &str, flags: &str) -> Ledgertap {
    let trusted = format!("ssl.ca.location={}", tls_file("ca.pem"));
    scene.stream("-X security.protocol=SSL").flag("--brokers", e2e(listener)).flag("-X", trusted).words(flags)
}

fn as_user(scene: &Scene, mechanism: &str, user: &str, password: &str) -> Ledgertap {
    let sasl = format!("-X sasl.mechanism={mechanism} -X sasl.username={user} -X sasl.password={password}");
    over(scene, "E2E_BROKERS_SASL", "-X security.protocol=SASL_SSL").words(&sasl)
}

const EVERY_LOG: &str = "--log-level trace -X debug=all";

#[track_caller]
fn assert_hidden(secret: &str, Finished { stdout, stderr, .. }: Finished) {
    assert!(!stdout.contains(secret) && !stderr.contains(secret), "{secret} is in:\n{stdout}{stderr}");
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn tls_mutual_tls_and_each_sasl_mechanism_carry_the_stream() {
    let scene = Scene::up_to(LAST);

    over(&scene, "E2E_BROKERS_TLS", "-e 3").ok();
    over(&scene, "E2E_BROKERS_MTLS", "-e 5")
        .flag("-X", format!("ssl.certificate.location={}", tls_file("client.pem")))
        .flag("-X", format!("ssl.key.location={}", tls_file("client.key")))
        .ok();
    for (mechanism, last) in [("PLAIN", 7), ("SCRAM-SHA-256", 9)] {
        let stream = as_user(&scene, mechanism, "admin", "admin-secret").words(&format!("-e {last} {EVERY_LOG}"));
        assert_hidden("admin-secret", stream.ok());
    }
    let from_windows = format!(
        "\u{feff}security.protocol=SASL_SSL\r\n# For Java's clients\r\n\r\nssl.ca.location = {}\r\n\
         sasl.mechanism=SCRAM-SHA-512\r\nsasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule \\\r\n  \
         required username=\"admin\" password=\"admin-secret\";\r\n",
        tls_file("ca.pem")
    );
    std::fs::write(scene.lake.path("client.properties"), from_windows).unwrap();
    let stream = scene.stream(&format!("-e {LAST} --kafka-config client.properties {EVERY_LOG}"));
    assert_hidden("admin-secret", stream.flag("--brokers", e2e("E2E_BROKERS_SASL")).ok());

    scene.assert_undisturbed();
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn wrong_credentials_and_untrusted_certificates_fail_at_the_first_try() {
    let scene = Scene::up_to(3);
    let untrusted = format!("ssl.ca.location={}", tls_file("client.pem"));

    for (stream, cause) in [
        (as_user(&scene, "PLAIN", "admin", "wrong-secret").words("--log-level trace"), "refused the credentials"),
        (as_user(&scene, "SCRAM-SHA-512", "admin", "wrong-secret"), "refused the credentials"),
        (over(&scene, "E2E_BROKERS_TLS", "").flag("-X", untrusted), "ssl.ca.location"),
        (over(&scene, "E2E_BROKERS_MTLS", ""), "ssl.certificate.location"),
    ] {
        let ended = stream.run().exited(1).said(&[cause]);
        assert!(!ended.stderr.contains("trying again"), "{}", ended.stderr);
        assert_hidden("wrong-secret", ended);
    }
}

#[test]
fn a_setting_that_would_break_the_guarantee_is_refused_by_name() {
    let lake = TestLake::up_to(3);
    let unused = TcpListener::bind("127.0.0.1:0").unwrap();
    let stream = |flags: &str| {
        lake.command("stream").flag("--brokers", unused.local_addr().unwrap().to_string()).words(flags).run().exited(2)
    };

    for setting in [
        "acks=1",
        "topic.request.required.acks=0",
        "enable.idempotence=false",
        "transactional.id=mine",
        "partitioner=random",
        "isolation.level=read_uncommitted",
        "allow.auto.create.topics=true",
        "test.mock.num.brokers=1",
        "no.such.setting=1",
    ] {
        stream(&format!("-X {setting}")).said(&[&format!("the Kafka setting {} ", setting.split('=').next().unwrap())]);
    }
    stream("-X max.in.flight=9").said(&["max.in.flight"]);
    stream("--topic-config cleanup.policy=delete").said(&["cannot set cleanup.policy"]);
    assert_hidden("hunter2-secret", stream("-X sasl.pasword=hunter2-secret"));
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_user_with_only_the_listed_rights_streams_on_topics_made_beforehand() {
    let scene = Scene::up_to(LAST);
    let prefix = &scene.topics.prefix;
    let stream = || as_user(&scene, "PLAIN", "limited", "limited-secret").words(&format!("-e {LAST}"));
    let grant = |rights: String| acls(&format!("--add --allow-principal User:limited {rights}"));

    stream().run().exited(1).said(&["uthorization failed", "ACLs"]);
    grant(format!("--operation Write --topic {prefix}. --resource-pattern-type prefixed"));
    stream().run().exited(1).said(&["make it beforehand"]);
    TABLES.split(',').chain(["commits", "checkpoint"]).for_each(|topic| scene.topics.create(topic, 1, &[]));
    stream().run().exited(1).said(&["ransactional", "uthorization failed", "ACLs"]);
    grant(format!("--operation Write --transactional-id {prefix}.default"));
    stream().run().exited(1).said(&["checkpoint", "uthorization failed", "ACLs"]);
    grant(format!("--operation Read --topic {prefix}.checkpoint"));

    stream().words("-e 7").ok();
    stream().ok();
    scene.assert_undisturbed();
}
