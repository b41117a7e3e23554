//! Every kind of fault, mixed at random, under an eager cleaner.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::Value;

use super::{Scene, TABLES};
use crate::support::broker::Cluster;
use crate::support::eventually;
use crate::support::kafka::keys_held_once;
use crate::support::throttle::Throttle;

const EAGER: &str = "--topic-config segment.ms=500 --topic-config min.compaction.lag.ms=0 \
                     --topic-config min.cleanable.dirty.ratio=0.01";

#[test]
#[ignore = "needs a real broker and a quarter of an hour: run scripts/e2e opt_in_a_thousand"]
fn opt_in_a_thousand_mixed_faults_leave_the_topics_of_an_undisturbed_run() {
    let faults: u32 = std::env::var("E2E_FAULTS").map_or(1_000, |count| count.parse().unwrap());
    let cluster = Cluster::start(620, 1);
    let link = Throttle::start(620);
    let mut scene = Scene::on(&cluster, 12);
    let stream = |scene: &Scene, flags: &str| {
        let flags = format!("--format json --on-fork undo --startup-timeout 2m {EAGER} {flags}");
        scene.stream(&flags).flag("--brokers", &link.address)
    };
    stream(&scene, "-e 12").ok();
    let mut running = stream(&scene, "").start();
    let mut counts = BTreeMap::<&str, u32>::new();
    for fault in 1..=faults {
        scene.lake.grow_to(scene.lake.last() + fastrand::u32(0..=2));
        std::thread::sleep(Duration::from_millis(fastrand::u64(0..600)));
        // Now and then it must show that it still gets anywhere.
        if fault % 10 == 0 {
            link.set_rate(0);
            scene.lake.grow_to(scene.lake.last() + 1);
            let hash = ledgertap::sample::header_of(&scene.lake.after(scene.lake.last() - 1).clone().next().unwrap())
                .hash
                .to_string();
            running.until("the stream to catch up", |_| (status(&scene)["ledger_hash"] == hash).then_some(()));
        }
        assert!(!running.log().lines().any(|line| line.starts_with("error: ")), "the stream gave up");
        let kind = match fastrand::u32(0..100) {
            0..=1 => {
                cluster.run("kill");
                cluster.run("start");
                "broker restarts"
            }
            2..=16 => {
                link.set_rate(fastrand::u64(20_000..100_000));
                "throttled links"
            }
            17..=36 => {
                let last = scene.lake.last();
                scene.lake.fork_after(last - fastrand::u32(1..=3), fault.into());
                scene.lake.grow_to(last + 1);
                "forks"
            }
            37..=49 => {
                drop(running);
                let to = status(&scene)["ledger"].as_u64().unwrap().saturating_sub(fastrand::u64(1..=4)).max(8);
                let rewound = scene.command(&format!("rewind --to {to} --startup-timeout 2m")).run();
                // The killed stream's last undo may show only after the status was read.
                assert!(
                    rewound.status == Some(0) || rewound.stderr.contains("where the pipeline stands"),
                    "{rewound:?}"
                );
                running = stream(&scene, "").start();
                "rewinds"
            }
            _ => {
                drop(running);
                running = stream(&scene, "").start();
                "kills"
            }
        };
        *counts.entry(kind).or_default() += 1;
    }
    drop(running);
    link.set_rate(0);
    stream(&scene, &format!("-e {}", scene.lake.last())).ok();

    for table in ["ledgers", "operations"] {
        keys_held_once(&scene.topics, table);
    }
    scene.assert_only_the_surviving_chain_shows(TABLES);
    let verified = scene.command("verify").ok().stdout;
    assert_eq!(verified.lines().count(), 1, "{verified}");
    println!("{faults} faults over {} ledgers: {counts:?}\n{verified}", scene.lake.last());
}

fn status(scene: &Scene) -> Value {
    let ask = || serde_json::from_str(&scene.command("status --json").run().stdout).ok();
    eventually("the status", ask)
}
