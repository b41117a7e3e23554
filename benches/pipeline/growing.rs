//! A lake that grows at a fixed pace, however far behind its reader is, and the delay of each of its ledgers.

use std::collections::VecDeque;
use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use tempfile::TempDir;

use crate::input::Ledgers;
use crate::server::Server;
use crate::spread::{Spread, millis};

const PATIENCE: Duration = Duration::from_secs(180);

/// What shows how far a stream has come.
pub trait Progress {
    /// The newest committed ledger, or 0. It waits a few milliseconds at most.
    fn committed(&mut self) -> u32;

    fn wait_for(&mut self, ledger: u32) -> Result<()> {
        let started = Instant::now();
        while self.committed() < ledger {
            ensure!(started.elapsed() < PATIENCE, "ledger {ledger} was not committed");
        }
        Ok(())
    }
}

/// The file `checkpoint.json` of a pipeline's state folder.
pub struct Cursor<'a>(pub &'a Path);

impl Progress for Cursor<'_> {
    fn committed(&mut self) -> u32 {
        std::thread::sleep(Duration::from_millis(10));
        let read = || {
            let cursor: serde_json::Value = serde_json::from_slice(&fs::read(self.0).ok()?).ok()?;
            cursor["ledger"]["sequence"].as_u64()?.try_into().ok()
        };
        read().unwrap_or(0)
    }
}

/// It gains another lake's files one by one.
pub struct Growing {
    from: Ledgers,
    pub folder: TempDir,
    pub server: Server,
    newest: u32,
}

impl Growing {
    pub fn up_to(scratch: &Path, from: &Ledgers, newest: u32) -> Result<Self> {
        let folder = tempfile::tempdir_in(scratch)?;
        let server = Server::start(folder.path())?;
        let lake = Self { from: from.clone(), folder, server, newest };
        lake.publish(".config.json")?;
        (from.first..=newest).try_for_each(|ledger| lake.publish(&Ledgers::key(ledger)))?;
        Ok(lake)
    }

    fn publish(&self, key: &str) -> Result<()> {
        let path = self.folder.path().join(key);
        fs::create_dir_all(path.parent().unwrap_or(&path))?;
        Ok(fs::hard_link(self.from.root.join(key), path)?)
    }

    /// Publishes a file at each `pace`, until there is none left or `goes_on`, which is told how many came before, says
    /// no. Returns the milliseconds from each to its commit.
    pub fn grow(
        &mut self,
        pace: Duration,
        progress: &mut impl Progress,
        mut goes_on: impl FnMut(u32) -> Result<bool>,
    ) -> Result<Vec<f64>> {
        let started = Instant::now();
        // Without the jitter, files would keep one phase to the stream's polling.
        let due_after = |count: u32| started + pace * (count + 1) + Duration::from_millis(fastrand::u64(..250));
        let mut count = 0;
        let mut due = Some(due_after(count));
        let mut waiting = VecDeque::new();
        let mut delays = Vec::new();
        while due.is_some() || !waiting.is_empty() {
            if due.take_if(|due| *due <= Instant::now()).is_some() && self.newest < self.from.last() && goes_on(count)?
            {
                self.newest += 1;
                self.publish(&Ledgers::key(self.newest))?;
                waiting.push_back((self.newest, Instant::now()));
                count += 1;
                due = (self.newest < self.from.last()).then(|| due_after(count));
            }
            let committed = progress.committed();
            while let Some(&(ledger, published)) = waiting.front() {
                if committed < ledger {
                    ensure!(published.elapsed() < PATIENCE, "ledger {ledger} was not committed");
                    break;
                }
                delays.push(millis(published.elapsed()));
                waiting.pop_front();
            }
        }
        Ok(delays)
    }
}

pub fn percentile(delays: &[f64], percent: usize) -> f64 {
    Spread::of(delays, |delay| *delay).percentile(percent)
}

pub fn describe(delays: &[f64]) -> String {
    let [median, high, most] = [50, 95, 100].map(|percent| percentile(delays, percent));
    format!("median {median:.0} ms, p95 {high:.0} ms, most {most:.0} ms over {} ledgers", delays.len())
}
