//! A prefix has one history, whatever its pipelines are called.

use serde_json::{Value, json};

use super::{LAST, Scene};
use crate::support::json_lines;
use crate::support::kafka::Topics;
use crate::support::lake::TestLake;
use crate::support::process::Ledgertap;

fn stream(scene: &Scene, flags: &str) -> Ledgertap {
    scene.command(&format!("stream --tables ledgers,operations {flags}"))
}

fn history(scene: &Scene) -> Value {
    json_lines(&scene.command("status --json").ok().stdout)[0]["history"].take()
}

fn sequences(scene: &Scene) -> Vec<u32> {
    let mut keys = Vec::from_iter(scene.topics.read("ledgers").iter().map(|record| record.key.parse::<u32>().unwrap()));
    keys.sort_unstable();
    keys
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_pipeline_of_another_name_writes_ledgers_again_only_when_it_is_asked_to() {
    let scene = Scene::up_to(6);
    stream(&scene, "-s 2 -e 5").ok();
    let redo = |flags: &str| stream(&scene, &format!("-s 4 -e 6 --pipeline redo {flags}")).run();

    redo("").exited(4).said(&["pipeline default covers ledgers 4 to 5 of ledgers,operations", "--rewrite"]);
    assert_eq!(sequences(&scene), [2, 3, 4, 5]);
    redo("--rewrite").exited(0).said(&["will be in the topics twice"]);

    assert_eq!(sequences(&scene), [2, 3, 4, 4, 5, 5, 6]);
    stream(&scene, "-e 5").ok();
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_gap_between_a_backfill_and_the_live_stream_shows_everywhere_until_it_is_filled() {
    let scene = Scene::up_to(LAST);
    stream(&scene, "-s 2 -e 6 --pipeline backfill").ok();
    assert_eq!(history(&scene)["coverage"][0]["covered"], json!([[2, 6]]));
    let mut live = stream(&scene, "-s 10").start();
    scene.topics.wait_for(&mut live, LAST);
    live.stop().said(&["ledgers 7 to 9 of ledgers,operations, so the topics have a gap"]);

    let expected = json!({
        "tables": ["ledgers", "operations"], "covered": [[2, 6], [10, LAST]], "claimed": [[LAST + 1, null]],
        "missing": [[7, 9]],
    });
    assert_eq!(history(&scene), json!({"coverage": [expected], "held_from": {}}));
    let shown = scene.command("status").ok().stdout;
    let lines = "covered    ledgers 2 to 6, 10 to 13\nclaimed    ledgers from 14 on\nmissing    ledgers 7 to 9\n";
    assert!(shown.contains(lines), "{shown}");
    assert!(scene.command("check").ok().stdout.contains("the topics have a gap"));
    for flags in ["", "--pipeline backfill"] {
        let report = scene.command(&format!("verify {flags}")).run().exited(1).stdout;
        assert_eq!(report, "gap: no pipeline has written ledgers 7 to 9 of ledgers,operations\n");
    }
    scene.command("verify -s 10").ok();

    stream(&scene, "-s 7 -e 9 --pipeline mend").ok();

    assert_eq!(history(&scene)["coverage"][0]["missing"], json!([]));
    let report = scene.command("verify --tables ledgers").ok().stdout;
    assert!(report.starts_with("ok: 24 records"), "not every pipeline was compared: {report}");
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn status_shows_what_retention_has_left_and_verify_fails_when_that_is_nothing() {
    let scene = Scene::up_to(LAST);
    stream(&scene, &format!("-s 2 -e {LAST}")).ok();
    // The high watermark.
    const ALL: i64 = -1;

    scene.topics.expire("operations", ALL);
    scene.topics.expire("ledgers", 3);

    let oldest: u32 = scene.topics.read("ledgers")[0].key.parse().unwrap();
    assert!(oldest > 2);
    assert_eq!(history(&scene)["held_from"], json!({"ledgers": oldest, "operations": null}));
    assert!(scene.command("status").ok().stdout.contains(&format!("held       ledgers from ledger {oldest} on")));
    scene.command("verify").ok();
    scene.topics.expire("ledgers", ALL);
    scene.command("verify").run().exited(1).said(&["no row of a history table is left to compare"]);
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn ledgers_that_were_written_for_a_watchlist_do_not_pass_as_covered() {
    let scene = Scene::up_to(9);
    stream(&scene, &format!("-s 2 -e 6 --pipeline back --watch {}", ledgertap::sample::account("alice"))).ok();
    let warning = "only for its watchlist";

    assert!(scene.command("check --tables ledgers,operations").ok().stdout.contains(warning));
    stream(&scene, "-e 9").ok().said(&[warning]);

    let shown = scene.command("status").ok().stdout;
    let lines = "covered    ledgers 7 to 9\ncovered    ledgers 2 to 6, only for the watchlist of pipeline back\n";
    assert!(shown.contains(lines), "{shown}");
    assert!(scene.command("verify").ok().stdout.starts_with("partial: ledgers 2 to 6 of"));
    assert!(scene.command("verify -s 7").ok().stdout.starts_with("ok:"));
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_backfill_that_goes_on_as_the_live_stream_is_told_how_to_get_its_entries() {
    let scene = Scene { lake: TestLake::with_archive(16), topics: Topics::new() };
    stream(&scene, "-s 2 -e 9").ok();
    let live = |flags: &str| scene.command(&format!("stream --archive archive {flags}")).run();
    let advice = "--add-tables entries --snapshot";

    assert!(scene.command("check").ok().stdout.contains(advice));
    live("-e 10").exited(0).said(&["no entry tables", advice]);

    live(&format!("-e 12 {advice}")).exited(1);
    assert!(scene.command("verify").ok().stdout.contains("the snapshot of pipeline default is unfinished"));
    live("-e 16").exited(0);
    assert!(scene.command("verify").ok().stdout.starts_with("ok:"));
}
