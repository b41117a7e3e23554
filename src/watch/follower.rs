//! Reads a list's file once it is whole: at a start, and whenever it changes while a stream runs.
//!
//! The path is looked at again and again, through its links, so it does not matter how the file is replaced or what
//! file system it is on. A file is read once it has rested, and used only if it was the same after the reading.

use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::{Duration, SystemTime};

use anyhow::{Result, anyhow};
use parking_lot::Mutex;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::gauge::Gauge;

use super::writers::Writers;
use super::{Subject, Watchlist, file};
use crate::error::fault;
use crate::ledger::Network;
use crate::observe::metrics::metric;

metric!(REFUSED: Gauge = "watchlist_file_refused", "1 while the watchlist's file cannot be used");
metric!(REFUSALS: Counter = "watchlist_errors", "Versions of the watchlist's file that could not be used");

const LOOK_EVERY: Duration = Duration::from_millis(250);
/// The looks that must find a file unchanged before it is read.
const RESTING_LOOKS: u32 = 6;
/// How long a file must have rested at a start, and how often a start waits for that.
const REST_AT_START: Duration = Duration::from_millis(500);
const TRIES_AT_START: usize = 6;

/// The subjects that a run starts with, sorted and without repeats. Whatever is wrong with the file is a `Usage` fault.
pub fn read(path: &Path) -> Result<Vec<Subject>> {
    read_rested(path, std::thread::sleep)
}

/// The first half of a list is a list too, and a run that took it would drop the other half's subjects.
pub(super) fn read_rested(path: &Path, mut sleep: impl FnMut(Duration)) -> Result<Vec<Subject>> {
    for _ in 0..TRIES_AT_START {
        let stamp = Stamp::of(path);
        if let Some(modified) = stamp.and_then(|stamp| stamp.modified) {
            sleep(REST_AT_START.saturating_sub(modified.elapsed().unwrap_or_default()));
        }
        let subjects = file::read(path);
        if Stamp::of(path) == stamp {
            return subjects;
        }
    }
    fault!(Usage, "the watchlist {} is still being written", path.display(); "start again once it is whole")
}

type Slot = Mutex<Option<Arc<Watchlist>>>;

/// Reads the file on a thread of its own, which ends when this is dropped.
pub struct Follower {
    newest: Arc<Slot>,
}

impl Follower {
    /// `known` is the file's stamp from before the caller read it. A file that still has it is not read again.
    pub fn start(path: impl Into<PathBuf>, network: Network, known: Option<Stamp>) -> Self {
        let newest = Arc::default();
        let mut lookout = Lookout::new(path.into(), network);
        if known.is_some() && lookout.seen == (known, false) {
            lookout.unchanged_looks = RESTING_LOOKS;
        }
        // A pipe gives its list once, and opening it again could block for ever.
        if !lookout.path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
            let slot = Arc::downgrade(&newest);
            std::thread::spawn(move || follow(lookout, &slot));
        }
        Self { newest }
    }

    /// The file's list, if it has changed since the last call. It never waits for the file.
    ///
    /// The first may be the one that the caller has read: compare them.
    pub fn poll(&self) -> Option<Arc<Watchlist>> {
        self.newest.lock().take()
    }
}

fn follow(mut lookout: Lookout, slot: &Weak<Slot>) {
    // A series that starts at 0 lets an alert see its first increase.
    REFUSALS.inc_by(0);
    REFUSED.set(0);
    let mut given = None;
    while let Some(newest) = slot.upgrade() {
        match lookout.look() {
            Some(Ok(list)) => {
                REFUSED.set(0);
                if given.as_ref() != Some(&list) {
                    given = Some(list);
                    newest.lock().clone_from(&given);
                }
            }
            Some(Err(error)) => {
                REFUSED.set(1);
                REFUSALS.inc();
                tracing::error!("the list in force stays: {error:#}");
            }
            None => {}
        }
        drop(newest);
        std::thread::sleep(LOOK_EVERY);
    }
}

/// What differs between two versions of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    length: u64,
    modified: Option<SystemTime>,
    /// Its device, its inode and when that changed. A copy can keep the length and the time of the original.
    identity: (u64, u64, i64, i64),
}

impl Stamp {
    pub fn of(path: &Path) -> Option<Self> {
        let metadata = path.metadata().ok().filter(Metadata::is_file)?;
        #[cfg(unix)]
        let identity = {
            use std::os::unix::fs::MetadataExt;
            (metadata.dev(), metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
        };
        #[cfg(not(unix))]
        let identity = Default::default();
        Some(Self { length: metadata.len(), modified: metadata.modified().ok(), identity })
    }
}

/// What a [`Follower`] knows between two looks. It counts them and reads no clock.
pub(super) struct Lookout {
    path: PathBuf,
    network: Network,
    writers: Writers,
    /// The file's stamp, and whether a writer had it open.
    seen: (Option<Stamp>, bool),
    unchanged_looks: u32,
}

impl Lookout {
    pub(super) fn new(path: PathBuf, network: Network) -> Self {
        let mut writers = Writers::default();
        let seen = (Stamp::of(&path), writers.are_busy_with(&path));
        Self { path, network, writers, seen, unchanged_looks: 0 }
    }

    /// Its list, or what is wrong with the file. Each version of the file gives at most one of them.
    pub(super) fn look(&mut self) -> Option<Result<Arc<Watchlist>>> {
        if self.has_changed() {
            return None;
        }
        self.unchanged_looks = self.unchanged_looks.saturating_add(1);
        if self.unchanged_looks != RESTING_LOOKS {
            return None;
        }
        let name = self.path.display();
        let subjects = match self.seen {
            (None, _) => Err(anyhow!("the watchlist {name} is gone, or is no longer a file")),
            (_, true) => Err(anyhow!("the watchlist {name} is still being written: it is read once it is closed")),
            (Some(_), false) => file::read(&self.path),
        };
        if self.has_changed() {
            return None;
        }
        Some(subjects.map(|subjects| Arc::new(Watchlist::new(&self.network, subjects))))
    }

    fn has_changed(&mut self) -> bool {
        let now = (Stamp::of(&self.path), self.writers.are_busy_with(&self.path));
        let has_changed = std::mem::replace(&mut self.seen, now) != now;
        if has_changed {
            self.unchanged_looks = 0;
        }
        has_changed
    }
}
