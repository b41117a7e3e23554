//! A link that cannot carry a second's worth of ledgers within a transaction's time-out.

use super::Scene;
use crate::support::broker::Cluster;
use crate::support::kafka::{assert_same, undisturbed};
use crate::support::throttle::Throttle;

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn transactions_shrink_to_what_the_link_delivers_and_a_ledger_that_cannot_fit_names_the_setting() {
    let cluster = Cluster::start(600, 1);
    let link = Throttle::start(600);
    let mut scene = Scene::on(&cluster, 4);
    let stream = |scene: &Scene, flags: &str| {
        let words = format!("stream -s 2 -X transaction.timeout.ms=4000 -X compression.type=none --lease 1h {flags}");
        scene.command(&words).flag("--brokers", &link.address)
    };
    let mut starved = stream(&scene, "").start();
    scene.topics.wait_for(&mut starved, 4);

    link.set_rate(4_000);
    scene.lake.grow_to(5);
    starved.wait_for_log("raise transaction.timeout.ms");
    drop(starved);
    link.set_rate(150_000);
    scene.lake.grow_to(40);
    stream(&scene, "-e 40").ok();

    assert_same(&scene.topics.contents(), &undisturbed(&scene.lake, ""));
}
