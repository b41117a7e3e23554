use std::path::{Path, PathBuf};

use ledgertap::sample::{Chain, LakeWriter};
use tempfile::TempDir;

use super::process::{Ledgertap, ledgertap};

/// A sample lake that starts at ledger 2, in a folder that also has room for a test's other files.
pub struct TestLake {
    scratch: TempDir,
    pub writer: LakeWriter,
    /// The chain as it was before each ledger from 2 on, and after the last.
    history: Vec<Chain>,
}

impl TestLake {
    /// A lake with the ledgers from 2 to `last`, one a file.
    pub fn up_to(last: u32) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let writer = LakeWriter::create(&scratch.path().join("lake")).unwrap();
        let mut lake = Self { scratch, writer, history: vec![Chain::new(1)] };
        lake.grow_to(last);
        lake
    }

    pub fn root(&self) -> PathBuf {
        self.path("lake")
    }

    /// A path beside the lake.
    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.scratch.path().join(name)
    }

    pub fn last(&self) -> u32 {
        self.history.len() as u32
    }

    pub fn grow_to(&mut self, last: u32) {
        while self.last() < last {
            let mut chain = self.history.last().unwrap().clone();
            self.writer.append(chain.next()).unwrap();
            self.history.push(chain);
        }
    }

    /// Deletes the ledgers after `ancestor`, newest first. Those that grow next are of another chain.
    pub fn fork_after(&mut self, ancestor: u32, seed: u64) {
        (ancestor + 1..=self.last()).rev().for_each(|ledger| std::fs::remove_file(self.writer.path(ledger)).unwrap());
        self.history.truncate(ancestor as usize);
        let fork = self.history.pop().unwrap().fork(seed);
        self.history.push(fork);
    }

    /// A command that reads this lake, and whose relative paths are beside it.
    pub fn command(&self, words: &str) -> Ledgertap {
        let mut command = ledgertap(words).flag("--source", self.root());
        command.0.current_dir(self.scratch.path());
        command
    }
}
