//! Identical instances, of which one writes.

use std::time::{Duration, Instant};

use nix::sys::signal::Signal;
use serde_json::Value;

use super::{Scene, TABLES};
use crate::support::eventually;
use crate::support::http::get;
use crate::support::kafka::assert_same;
use crate::support::process::Running;

struct Instance {
    running: Running,
    address: String,
}

impl Instance {
    fn start(scene: &Scene, index: usize, lease: &str) -> Self {
        let flags = format!("--standby --lease {lease} --state-dir state-{index} --listen 127.0.0.1:0");
        let mut running = scene.stream(&flags).start();
        let address = running.address();
        Self { running, address }
    }

    fn is_writer(&self) -> bool {
        get(&self.address, "/metrics").1.contains("\nledgertap_writer 1")
    }
}

/// Waits until exactly one writes, and all are ready.
fn writer_of(instances: &[Instance]) -> usize {
    eventually("one writer among ready instances", || {
        let writers: Vec<_> = (0..instances.len()).filter(|&index| instances[index].is_writer()).collect();
        let are_ready = instances.iter().all(|instance| get(&instance.address, "/readyz").0 == 200);
        (writers.len() == 1 && are_ready).then(|| writers[0])
    })
}

fn status(scene: &Scene) -> Value {
    serde_json::from_str(&scene.command("status --json").ok().stdout).unwrap()
}

/// Sends each signal to the writer of the moment, and prints how long it took until another had committed a ledger.
fn takeovers(lease: &str, signals: impl IntoIterator<Item = Signal>) {
    let mut scene = Scene::up_to(4);
    let mut instances: Vec<_> = (0..3).map(|index| Instance::start(&scene, index, lease)).collect();
    let mut times = std::collections::BTreeMap::<_, Vec<Duration>>::new();
    for signal in signals {
        let writer = writer_of(&instances);
        scene.lake.grow_to(scene.lake.last() + 3);
        std::thread::sleep(Duration::from_millis(fastrand::u64(0..500)));
        instances[writer].running.signal(signal);
        let signalled = Instant::now();
        let stopped = instances.remove(writer);
        let next = writer_of(&instances);
        let last = scene.lake.last() + 1;
        scene.advance(&mut instances[next].running, last);
        times.entry(signal.as_str()).or_default().push(signalled.elapsed());
        let replacement = if signal == Signal::SIGSTOP {
            stopped.running.signal(Signal::SIGCONT);
            stopped
        } else {
            assert_eq!(stopped.running.wait().status, (signal == Signal::SIGTERM).then_some(0));
            Instance::start(&scene, writer, lease)
        };
        instances.insert(writer, replacement);
    }
    writer_of(&instances);
    for (signal, mut times) in times {
        times.sort();
        println!(
            "{signal}: {} takeovers, median {:.1?}, longest {:.1?}",
            times.len(),
            times[times.len() / 2],
            times[times.len() - 1]
        );
    }
    drop(instances);
    let clean = Scene::up_to(scene.lake.last());
    clean.catch_up("");
    scene.command(&format!("stream -e {} --tables {TABLES}", scene.lake.last())).ok();
    assert_same(&scene.contents(), &clean.contents());
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_writer_that_is_killed_frozen_or_stopped_is_replaced_and_nothing_shows() {
    takeovers("3s", [Signal::SIGKILL, Signal::SIGSTOP, Signal::SIGTERM]);
}

#[test]
#[ignore = "needs a real broker and a quarter of an hour: run scripts/e2e opt_in_fifty"]
fn opt_in_fifty_kills_and_freezes_among_three_standbys() {
    let faults = (0..50).map(|_| if fastrand::bool() { Signal::SIGKILL } else { Signal::SIGSTOP });
    takeovers("15s", faults.chain([Signal::SIGTERM; 10]));
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_standby_leaves_an_idle_writer_alone_and_status_tells_whether_one_is_alive() {
    let scene = Scene::up_to(6);
    let mut writer = scene.stream("--lease 10s").start();
    scene.topics.wait_for(&mut writer, 6);
    let mut standby = Instance::start(&scene, 1, "10s");
    standby.running.wait_for_log("standing by");
    let before = scene.checkpoint();

    // With its folder gone the lake has nothing new, for either of them.
    std::fs::rename(scene.lake.root(), scene.lake.path("away")).unwrap();
    let counter = |checkpoint: &Value| checkpoint["counter"].as_u64().unwrap();
    eventually("more than a lease to pass", || (counter(&scene.checkpoint()) > counter(&before) + 4).then_some(()));
    std::fs::rename(scene.lake.path("away"), scene.lake.root()).unwrap();

    assert_eq!(scene.checkpoint()["instance"], before["instance"]);
    assert!(!standby.is_writer() && status(&scene)["writer_alive"] == true);
    standby.running.stop();
    writer.stop();
    assert_eq!(scene.checkpoint()["writer"], Value::Null);
    assert_eq!(status(&scene)["writer_alive"], false);
}
