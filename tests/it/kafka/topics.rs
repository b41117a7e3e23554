//! How topics are made, and what goes where in them.

use std::collections::BTreeMap;

use ledgertap::sample::{ledger, op, tx};

use super::{LAST, Scene};

/// Kafka's `Utils.murmur2`.
fn murmur2(key: &[u8]) -> u32 {
    const M: u32 = 0x5bd1_e995;
    let (words, tail) = key.as_chunks::<4>();
    let mut hash = words.iter().fold(0x9747_b28c ^ key.len() as u32, |hash, word| {
        let word = u32::from_le_bytes(*word).wrapping_mul(M);
        hash.wrapping_mul(M) ^ (word ^ word >> 24).wrapping_mul(M)
    });
    if !tail.is_empty() {
        hash = (hash ^ tail.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte))).wrapping_mul(M);
    }
    hash = (hash ^ hash >> 13).wrapping_mul(M);
    hash ^ hash >> 15
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn topics_are_made_as_asked_and_keys_are_placed_as_java_would() {
    let scene = Scene::up_to(LAST);
    scene.stream("--replication-factor 3").run().exited(1).said(&["cannot create the topic", "--replication-factor"]);
    scene.stream("--topic-config no.such=1").run().exited(1).said(&["cannot create the topic", "--topic-config"]);

    scene.catch_up("--partitions 5 --replication-factor 1 --topic-config retention.ms=123456789");

    for (topic, partitions, cleanup, lag, has_retention) in [
        ("operations", 5, "delete", "0", true),
        ("accounts", 5, "compact", "604800000", true),
        ("commits", 1, "delete", "0", true),
        ("checkpoint", 1, "compact", "0", false),
    ] {
        let settings = scene.topics.settings(topic);
        assert_eq!(scene.topics.partitions(topic), partitions, "{topic}");
        assert_eq!([&settings["cleanup.policy"], &settings["min.compaction.lag.ms"]], [cleanup, lag], "{topic}");
        assert_eq!(settings["retention.ms"] == "123456789", has_retention, "{topic}");
    }
    assert_eq!([murmur2(b"21"), murmur2(b"foobar")].map(u32::cast_signed), [-973_932_308, -790_332_482]);
    let records = [scene.topics.read("operations"), scene.topics.read("accounts")].concat();
    assert!(records.len() > 100);
    for record in records {
        assert_eq!(record.partition as u32, (murmur2(record.key.as_bytes()) & 0x7fff_ffff) % 5, "{}", record.key);
    }
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_queue_too_small_for_a_ledger_changes_no_record() {
    for setting in ["queue.buffering.max.kbytes=6", "queue.buffering.max.messages=3"] {
        let scene = Scene::up_to(LAST);
        scene.catch_up(&format!("-X {setting}"));
        scene.assert_undisturbed();
    }
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_row_of_several_mib_passes_and_where_it_cannot_the_error_names_it_and_nothing_is_skipped() {
    let mut scene = Scene::up_to(1);
    let mut noise = vec![0; 5 << 20];
    fastrand::Rng::with_seed(1).fill(&mut noise);
    let small = ledger(2).tx(tx("alice").op(op::bump_sequence(1))).build();
    let large = ledger(3).after(&small).tx(tx("alice").op(op::upload_wasm(&noise))).build();
    scene.lake.writer.append([small, large]).unwrap();
    let stream = |scene: &Scene, last: u32| {
        scene.command(&format!("stream -s 2 -e {last} --tables ledgers,ledger_transaction")).run()
    };

    stream(&scene, 3).exited(0);
    let row = scene.topics.read("ledger_transaction").pop().unwrap();
    assert!(row.value.unwrap().len() > noise.len());

    scene.topics.prefix.push_str("-low");
    scene.topics.create("ledger_transaction", 1, &[("max.message.bytes", "100000")]);
    stream(&scene, 2).exited(0);
    let named = format!("key {} of {}", row.key, scene.topics.name("ledger_transaction"));
    stream(&scene, 3).exited(1).said(&[&named, "raise the topic's max.message.bytes"]);
    assert_eq!(scene.topics.read("ledgers").len(), 1);
    assert_eq!(scene.checkpoint()["ledger"]["sequence"], 2);
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn batches_fit_the_smallest_limit_of_a_topic_that_was_made_beforehand() {
    let mut scene = Scene::up_to(1);
    let mut noise = vec![0; 20_000];
    let mut random = fastrand::Rng::with_seed(1);
    let heavy = (0..100).fold(ledger(2), |ledger, number| {
        random.fill(&mut noise);
        ledger.tx(tx(format!("sender {number}").as_str()).op(op::upload_wasm(&noise)))
    });
    scene.lake.writer.append([heavy.build()]).unwrap();

    for limit in [("max.message.bytes", "100000"), ("segment.bytes", "1048576")] {
        scene.topics.prefix.push_str("-low");
        let settings = BTreeMap::from([("max.message.bytes", "33554432"), limit]);
        scene.topics.create("ledger_transaction", 1, &Vec::from_iter(settings));
        // A long linger lets each batch fill.
        let stream = || scene.command("stream -s 2 -e 2 --tables ledgers,ledger_transaction -X linger.ms=500");

        stream().words("-X batch.size=8000000").run().exited(1).said(&["Kafka refused the row"]);
        stream().ok().said(&["batches stay under", "ledger_transaction is not known to take more"]);
        assert_eq!(scene.topics.read("ledger_transaction").len(), 100);
    }
}
