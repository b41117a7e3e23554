//! Topics that retention and compaction have worked on, or do so during the comparison.

use super::{copy_of, fully_compacted, streamed, topics_holding};
use crate::support::eventually;
use crate::support::kafka::{Contents, Topics};
use crate::support::lake::TestLake;

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn verify_allows_for_compaction_only_where_it_can_have_happened() {
    let lake = TestLake::up_to(13);
    let mut contents = fully_compacted(&streamed(&lake, ""), &["accounts", "offers"]);

    let compacted = topics_holding(&contents, "0");
    assert!(!compacted.command(&lake, "verify").ok().stdout.contains(" 0 more were removed"));
    compacted.command(&lake, "verify -e 6").ok();

    let too_young = topics_holding(&contents, "3600000").command(&lake, "verify").run().exited(1);
    assert!(too_young.stdout.contains("accounts, ledger 2: "), "{}", too_young.stdout);

    let last_state = contents.get_mut("accounts").unwrap().pop().unwrap();
    let lost = topics_holding(&contents, "0").command(&lake, "verify").run().exited(1);
    assert!(lost.stdout.contains(&format!("ledger 13: 1 missing, such as key {}", last_state.key)), "{}", lost.stdout);
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn verify_allows_for_retention_but_not_for_a_loss_after_it() {
    let lake = TestLake::up_to(13);
    let mut contents = streamed(&lake, "");
    let trim = |topics: &Topics| {
        topics.expire("operations", 7);
        topics.expire("ledgers", 4);
    };

    let trimmed = topics_holding(&contents, "3600000");
    trim(&trimmed);
    assert!(trimmed.command(&lake, "verify").ok().stdout.contains("and 11 more were removed"));

    contents.get_mut("ledgers").unwrap().remove(6);
    let damaged = topics_holding(&contents, "3600000");
    trim(&damaged);
    assert_eq!(
        damaged.command(&lake, "verify").run().exited(1).stdout,
        "ledgers, ledger 8: 1 missing, such as key 8\n"
    );
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn retention_in_one_partition_explains_no_loss_in_another() {
    let lake = TestLake::up_to(13);
    let mut contents = streamed(&lake, "--partitions 2");
    let in_first = contents["ledgers"].iter().filter(|record| record.partition == 0).count();
    let verify = |contents: &Contents| {
        let topics = topics_holding(contents, "3600000");
        topics.expire("ledgers", in_first as i64);
        // Keys are where the checkpoint's count put them, whatever the topic has now.
        topics.widen("ledgers", 5);
        topics.command(&lake, "verify").run()
    };
    assert!(verify(&contents).exited(0).stdout.contains(&format!("and {in_first} more were removed")));

    let lost = contents.get_mut("ledgers").unwrap().remove(in_first).key;
    assert_eq!(verify(&contents).exited(1).stdout, format!("ledgers, ledger {lost}: 1 missing, such as key {lost}\n"));
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn retention_during_the_comparison_is_no_loss() {
    let lake = TestLake::up_to(13);
    for pause in ["verify-derived", "verify-surveyed"] {
        let topics = Topics::new();
        topics.command(&lake, "stream -s 2 -e 13 --tables ledgers,operations").ok();
        // Undone ledgers are read twice.
        topics.command(&lake, "rewind --to 4").ok();
        topics.command(&lake, "stream -e 13").ok();

        let mut verify = topics.command(&lake, "verify").paused_at(&format!("{pause}:1"));
        for suffix in ["ledgers", "operations", "commits"] {
            topics.expire(suffix, topics.read(suffix).len() as i64 - 3);
        }
        verify.say("go");

        let report = verify.wait().exited(0).stdout;
        assert!(report.starts_with("ok: ") && !report.contains(" 0 more"), "{report}");
    }
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn a_lost_tombstone_is_no_expiry_while_its_row_is_there() {
    let lake = TestLake::up_to(13);
    let mut contents = streamed(&lake, "");
    let offers = contents.get_mut("offers").unwrap();
    let lost = offers.remove(offers.iter().position(|record| record.value.is_none()).unwrap());

    let report = topics_holding(&contents, "0").command(&lake, "verify").run().exited(1).stdout;

    let ledger = &lost.headers["ledgertap.ledger"];
    assert_eq!(report, format!("offers, ledger {ledger}: 1 missing, such as key {}\n", lost.key));
}

const EAGER: &str = "--topic-config min.compaction.lag.ms=0 --topic-config delete.retention.ms=0 \
    --topic-config min.cleanable.dirty.ratio=0 --topic-config segment.ms=50";

const COMPACTED: [&str; 7] = ["accounts", "signers", "offers", "contract_data", "ttl", "restored_key", "assets"];

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn rewinds_and_forks_pass_under_an_eager_cleaner() {
    let mut lake = TestLake::up_to(40);
    let topics = Topics::new();
    let run = |lake: &TestLake, words: &str| topics.command(lake, words).ok().stdout;
    run(&lake, &format!("stream -s 2 -e 40 --tables {} {EAGER}", COMPACTED.join(",")));
    for (survivor, last) in [(20, 30), (25, 44), (33, 35)] {
        run(&lake, &format!("rewind --to {survivor}"));
        run(&lake, "verify");
        lake.fork_after(survivor + 2, survivor.into());
        lake.grow_to(last);
        run(&lake, &format!("stream -e {last}"));
        run(&lake, "verify");
    }

    eventually("the cleaner", || (!run(&lake, "verify").contains(" 0 more were removed")).then_some(()));
}

#[test]
#[ignore = "needs a real broker: run scripts/e2e"]
fn after_a_rewind_a_fully_compacted_topic_passes_but_not_with_a_loss() {
    let lake = TestLake::up_to(80);
    let topics = Topics::new();
    topics.command(&lake, &format!("stream -s 2 -e 80 --format json --tables {}", COMPACTED.join(","))).ok();
    topics.command(&lake, "rewind --to 10").ok();
    let rewound = fully_compacted(&copy_of(&topics, &COMPACTED), &COMPACTED);
    topics_holding(&rewound, "0").command(&lake, "verify").ok();

    // The last row of a key is lost, and an earlier undo's record of a later ledger is left in its place.
    topics.command(&lake, "stream -e 12 --format json").ok();
    let mut contents = copy_of(&topics, &COMPACTED);
    topics_holding(&fully_compacted(&contents, &COMPACTED), "0").command(&lake, "verify").ok();
    let accounts = contents.get_mut("accounts").unwrap();
    let lost = accounts.pop().unwrap();
    accounts.retain(|record| {
        record.key != lost.key || record.headers.get("ledgertap.ledger").is_some_and(|undone| undone.as_str() > "12")
    });
    assert!(accounts.iter().any(|record| record.key == lost.key));

    let damaged = topics_holding(&fully_compacted(&contents, &COMPACTED), "0");
    let report = damaged.command(&lake, "verify").run().exited(1).stdout;
    assert!(report.contains(&format!("accounts, ledger 12: 1 missing, such as key {}", lost.key)), "{report}");
}
