//! The guarantee, against a real broker. After each fault the committed records equal an undisturbed run's.

mod chaos;
mod claims;
mod crashes;
mod durability;
mod forks;
mod history;
mod managed;
mod mismatches;
mod outages;
mod replays;
mod rivals;
mod security;
mod shards;
mod slow;
mod standby;
mod state;
mod tail;
mod tokens;
mod topics;
mod watchlists;

use std::path::PathBuf;
use std::sync::LazyLock;

use serde_json::Value;

use crate::support::broker::Cluster;
use crate::support::kafka::{Contents, Topics, assert_same};
use crate::support::lake::TestLake;
use crate::support::process::{Ledgertap, Running};

/// Two history tables and two compacted ones, of which `offers` has tombstones.
const TABLES: &str = "ledgers,operations,accounts,offers";
/// The ledger at which most stories end.
const LAST: u32 = 13;

/// A lake, and topics that no other test has.
struct Scene {
    lake: TestLake,
    topics: Topics,
}

impl Scene {
    fn up_to(last: u32) -> Self {
        Self { lake: TestLake::up_to(last), topics: Topics::new() }
    }

    /// With its topics on a test's own cluster.
    fn on(cluster: &Cluster, last: u32) -> Self {
        Self { lake: TestLake::up_to(last), topics: Topics::on(&cluster.brokers()) }
    }

    fn command(&self, words: &str) -> Ledgertap {
        self.topics.command(&self.lake, words)
    }

    /// A stream of [`TABLES`] from the first ledger.
    fn stream(&self, flags: &str) -> Ledgertap {
        self.command(&format!("stream -s 2 --tables {TABLES} {flags}"))
    }

    /// Streams what the lake has.
    #[track_caller]
    fn catch_up(&self, flags: &str) {
        self.stream(&format!("-e {} {flags}", self.lake.last())).ok();
    }

    /// Grows the lake, and waits until `stream` has committed all of it.
    #[track_caller]
    fn advance(&mut self, stream: &mut Running, last: u32) {
        self.lake.grow_to(last);
        self.topics.wait_for(stream, last);
    }

    /// Where the pipeline's sled is, under the default `--state-dir`.
    fn sled(&self) -> PathBuf {
        self.lake.path(format!("ledgertap-state/{}.default/sled", self.topics.prefix))
    }

    fn checkpoint(&self) -> Value {
        self.topics.read("checkpoint").last().unwrap().json()
    }

    /// The topics of [`TABLES`], and `commits`.
    fn contents(&self) -> Contents {
        self.topics.contents_of(&TABLES.split(',').chain(["commits"]).collect::<Vec<_>>())
    }

    /// Requires the records of a run up to [`LAST`] that nothing disturbed.
    #[track_caller]
    fn assert_undisturbed(&self) {
        static EXPECTED: LazyLock<Contents> = LazyLock::new(|| {
            let scene = Scene::up_to(LAST);
            scene.catch_up("");
            scene.contents()
        });
        assert!(EXPECTED.values().all(|records| records.len() >= LAST as usize - 1));
        assert_same(&self.contents(), &EXPECTED);
    }

    /// Streams the rest of the story, and requires that nothing shows of what happened before.
    #[track_caller]
    fn finish(mut self) {
        self.lake.grow_to(LAST);
        self.catch_up("");
        self.assert_undisturbed();
    }
}
