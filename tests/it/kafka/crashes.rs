//! The process dies, or is told that a commit failed.

use std::time::{Duration, Instant};

use super::{LAST, Scene};
use crate::support::kafka::{assert_same, undisturbed};

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_kill_at_each_named_point_loses_and_repeats_nothing() {
    let mut scene = Scene::up_to(3);
    scene.catch_up("");

    for (point, stands) in [("mid-transaction:1", false), ("before-commit:2", false), ("after-commit:2", true)] {
        let next = scene.lake.last() + 1;
        scene.lake.grow_to(next);
        drop(scene.stream("").paused_at(point));

        // A run whose range is done already settles what was left open, and writes no ledger.
        scene.stream("-e 3").ok();
        assert_eq!(scene.checkpoint()["ledger"]["sequence"], if stands { next } else { next - 1 }, "{point}");
        scene.catch_up("");
    }
    scene.finish();
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_kill_around_the_very_first_claim_leaves_a_pipeline_that_starts() {
    let scene = Scene::up_to(5);

    drop(scene.stream("").paused_at("before-commit:1"));
    drop(scene.stream("").paused_at("after-commit:1"));

    scene.finish();
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_commit_that_is_reported_failed_is_written_once_whether_or_not_it_was_made() {
    let mut scene = Scene::up_to(2);

    for (point, goes_on_from) in [("after-commit:2", "3"), ("before-commit:2", "3"), ("mid-transaction:1", "4")] {
        let mut stream = scene.stream("").paused_at(point);
        stream.say("fail");
        assert_eq!(stream.wait_for_log("recovered; going on from ledger "), goes_on_from, "{point}");
        scene.topics.wait_for(&mut stream, scene.lake.last());
        stream.stop();
        scene.lake.grow_to(scene.lake.last() + 1);
    }
    scene.finish();
}

/// Kills a stream of every table `kills` times: one time in four while it starts, and otherwise while it writes.
fn kill_at_random(seed: u64, kills: u32) {
    let mut scene = Scene::up_to(LAST);
    let mut random = fastrand::Rng::with_seed(seed);
    // The moments are fractions of the times that this machine takes, so that a slow one is hit in the same places.
    let mut to_start = Duration::ZERO;
    let mut to_write = Duration::ZERO;
    for kill in 0..kills {
        scene.lake.grow_to(scene.lake.last() + random.u32(1..=3));
        let mut stream = scene.command("stream -s 2 --partitions 2").start();
        let mut since = Instant::now();
        if kill % 4 == 3 {
            std::thread::sleep(to_start.mul_f64(random.f64()));
            continue;
        }
        stream.wait_for_log("without end");
        to_start = std::mem::replace(&mut since, Instant::now()).elapsed();
        if kill % 20 < 2 {
            scene.topics.wait_for(&mut stream, scene.lake.last());
            to_write = since.elapsed();
        } else {
            std::thread::sleep(to_write.mul_f64(random.f64() * 1.5));
        }
    }
    scene.command(&format!("stream -s 2 -e {}", scene.lake.last())).ok();

    assert_same(&scene.topics.contents(), &undisturbed(&scene.lake, "--partitions 2"));
    assert_eq!(scene.topics.committed(), Vec::from_iter(2..=scene.lake.last()));
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn kills_at_random_moments_lose_and_repeat_nothing() {
    kill_at_random(1, 16);
}

#[test]
#[ignore = "takes many minutes: run it by name with a real broker; E2E_KILLS sets the count"]
fn opt_in_hundreds_of_kills_lose_and_repeat_nothing() {
    kill_at_random(2, std::env::var("E2E_KILLS").map_or(500, |kills| kills.parse().unwrap()));
}
