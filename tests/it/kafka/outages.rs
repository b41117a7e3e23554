//! The broker dies, freezes or is cut off.

use nix::sys::signal::Signal;

use super::{LAST, Scene};
use crate::support::broker::Cluster;
use crate::support::eventually;
use crate::support::http::get;
use crate::support::lake::TestLake;
use crate::support::process::Running;
use crate::support::proxy::{Lost, Proxy};
use crate::support::server::own_port;

/// With no sign of life due, every transaction is a claim or has ledgers.
const SHORT_TIMEOUT: &str = "-X transaction.timeout.ms=6000 --lease 1h";

/// Waits until the stream answers at `path` with `status` and a body that has `text`, and returns the body.
#[track_caller]
fn served(stream: &mut Running, path: &str, status: u16, text: &str) -> String {
    let address = stream.address();
    let fits = |(found, body): (u16, String)| (found == status && body.contains(text)).then_some(body);
    stream.until(&format!("{status} and {text} at {path}"), |_| fits(get(&address, path)))
}

/// Waits until `stream` has given a try up, which it has done `before` times already.
#[track_caller]
fn gives_up(stream: &mut Running, before: usize) {
    stream.until("a try to fail", |stream| (tries_given_up(stream) > before).then_some(()));
}

fn tries_given_up(stream: &Running) -> usize {
    stream.log().matches("trying again").count()
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_broker_that_is_killed_in_a_transaction_is_outlived_and_the_probes_tell() {
    let cluster = Cluster::start(100, 1);
    let mut scene = Scene::on(&cluster, 5);
    scene.catch_up("");
    scene.lake.grow_to(6);
    let mut stream = scene.stream(SHORT_TIMEOUT).words("--listen 127.0.0.1:0").paused_at("mid-transaction:1");
    served(&mut stream, "/readyz", 200, "ok");

    cluster.run("kill");
    stream.say("go on");
    served(&mut stream, "/readyz", 503, "the broker cannot be reached");
    served(&mut stream, "/healthz", 200, "ok");
    gives_up(&mut stream, 0);
    cluster.run("start");
    scene.advance(&mut stream, LAST);

    served(&mut stream, "/readyz", 200, "ok");
    let metrics = served(&mut stream, "/metrics", 200, &format!("ledgertap_committed_ledger {LAST}\n"));
    assert!(metrics.contains("ledgertap_lag_ledgers 0\n") && metrics.contains("ledgertap_sink_up 1\n"), "{metrics}");
    assert!(!metrics.contains("ledgertap_errors_total{kind=\"kafka\"} 0\n"), "{metrics}");
    stream.wait_for_page("/metrics", &format!("ledgertap_rows_total{{table=\"ledgers\"}} {}\n", LAST - 5));
    stream.stop();
    scene.assert_undisturbed();
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_frozen_broker_is_no_rival_and_a_signal_meanwhile_loses_nothing() {
    let cluster = Cluster::start(110, 1);
    let mut scene = Scene::on(&cluster, 4);
    scene.catch_up("");
    let mut frozen_in_a_commit = |flags: &str| {
        scene.lake.grow_to(scene.lake.last() + 2);
        let mut stream = scene.stream(flags).paused_at("before-commit:2");
        cluster.run("freeze");
        stream.say("go on");
        stream
    };

    frozen_in_a_commit("").stop().said(&["the next start will settle"]);
    cluster.run("thaw");

    let mut stream = frozen_in_a_commit(SHORT_TIMEOUT);
    gives_up(&mut stream, 0);
    cluster.run("thaw");
    scene.advance(&mut stream, LAST);
    stream.stop().said(&["recovered"]);
    scene.assert_undisturbed();
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_second_signal_ends_a_stream_that_is_stuck_in_a_commit_and_loses_nothing() {
    let scene = Scene::up_to(5);
    let mut stream = scene.stream("").paused_at("before-commit:2");

    stream.signal(Signal::SIGINT);
    stream.wait_for_log("a second signal exits at once");
    stream.stop();

    scene.finish();
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_transaction_that_the_broker_timed_out_is_not_taken_for_a_rival() {
    let mut scene = Scene::up_to(5);
    let mut stream = scene.stream(SHORT_TIMEOUT).paused_at("before-commit:2");

    // This waits for the broker to abort the transaction, which fences its producer.
    assert_eq!(scene.topics.read("commits"), []);
    stream.say("go on");

    assert_eq!(stream.wait_for_log("recovered; going on from ledger "), "2");
    scene.advance(&mut stream, LAST);
    stream.stop();
    scene.assert_undisturbed();
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_commit_that_is_cut_off_is_written_once_whichever_half_was_lost() {
    let proxy = Proxy::start();
    let mut scene = Scene::up_to(4);
    let mut stream = scene.stream(SHORT_TIMEOUT).flag("--brokers", &proxy.address).start();
    scene.topics.wait_for(&mut stream, 4);

    for (lost, is_long) in [(Lost::Response, true), (Lost::Request, true), (Lost::Response, false)] {
        let next = scene.lake.last() + 1;
        let tries = tries_given_up(&stream);
        proxy.cut_next_commit(lost);
        scene.lake.grow_to(next);
        stream.until("the cut", |_| proxy.is_cut().then_some(()));
        if is_long {
            gives_up(&mut stream, tries);
            assert_eq!(scene.checkpoint()["ledger"]["sequence"] == next, lost == Lost::Response, "{lost:?}");
        }
        proxy.mend();
        scene.advance(&mut stream, next + 1);
    }
    scene.advance(&mut stream, LAST);
    stream.stop();
    scene.assert_undisturbed();
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_broker_that_is_not_there_at_the_start_gives_one_clear_error() {
    let nobody = format!("127.0.0.1:{}", own_port(499));

    let ended = TestLake::up_to(3).command("stream --startup-timeout 0s").flag("--brokers", &nobody).run();

    let ended = ended.exited(1).said(&[&nobody, "--brokers", "Connection refused"]);
    assert_eq!(ended.stderr.lines().count(), 1, "{}", ended.stderr);
}

/// The partition of the transaction log that has this id, by Java's `String.hashCode`.
fn log_partition(transactional_id: &str, partitions: usize) -> usize {
    let hash = transactional_id.bytes().fold(0_i32, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte.into()));
    hash.unsigned_abs() as usize % partitions
}

#[test]
#[ignore = "starts three brokers: run it by name with a real broker"]
fn opt_in_three_brokers_outlive_the_loss_of_a_leader_and_of_the_coordinator() {
    let cluster = Cluster::start(200, 3);
    let mut scene = Scene::on(&cluster, 3);
    scene.catch_up("");
    let coordinated = log_partition(&scene.topics.name("default"), 3);

    for (topic, partition) in [(scene.topics.name("checkpoint"), 0), ("__transaction_state".to_owned(), coordinated)] {
        for point in ["mid-transaction:1", "before-commit:2"] {
            eventually("every replica to be in sync", || scene.topics.fewest_in_sync().filter(|&count| count == 3));
            scene.lake.grow_to(scene.lake.last() + 1);
            let mut stream = scene.stream("").paused_at(point);
            let node = scene.topics.leaders(&topic)[partition];

            cluster.run(&format!("kill {node}"));
            stream.say("go on");
            scene.advance(&mut stream, scene.lake.last() + 1);

            stream.stop();
            cluster.run(&format!("start {node}"));
        }
    }
    scene.finish();
}

#[test]
#[ignore = "starts three brokers: run it by name with a real broker"]
fn opt_in_three_brokers_let_a_stream_recover_while_a_leader_that_it_knew_stays_away() {
    let cluster = Cluster::start(300, 3);
    let mut scene = Scene::on(&cluster, 3);
    scene.catch_up("");
    eventually("every replica to be in sync", || scene.topics.fewest_in_sync().filter(|&count| count == 3));
    scene.lake.grow_to(4);
    let mut stream = scene.stream("").paused_at("mid-transaction:1");

    cluster.run(&format!("kill {}", scene.topics.leaders(&scene.topics.name("ledgers"))[0]));
    stream.say("fail");
    scene.advance(&mut stream, 5);

    stream.stop().said(&["recovered"]);
    scene.finish();
}
