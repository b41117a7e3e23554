//! Reads a list's files again whenever they change while a stream runs.
//!
//! The path is looked at again and again, through its links, so it does not matter how the file is replaced or what
//! file system it is on. A file is read once it has rested, and used only if it was the same after the reading.

use std::path::PathBuf;
use std::sync::{Arc, Weak};
use std::time::Duration;

use anyhow::{Result, anyhow};
use parking_lot::Mutex;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::gauge::Gauge;

use super::file::{self, Listing};
use super::stamp::Stamp;
use super::writers::Writers;
use super::{Inputs, Watchlist};
use crate::ledger::Network;
use crate::observe::metrics::metric;

metric!(REFUSED: Gauge = "watchlist_file_refused", "1 while the watchlist's file cannot be used");
metric!(REFUSALS: Counter = "watchlist_errors", "Versions of the watchlist's file that could not be used");

const LOOK_EVERY: Duration = Duration::from_millis(250);
/// The looks that must find a file unchanged before it is read.
const RESTING_LOOKS: u32 = 6;

type Slot = Mutex<Option<Arc<Watchlist>>>;

/// Reads the files on a thread of its own, which ends when this is dropped.
pub struct Follower {
    newest: Arc<Slot>,
}

impl Follower {
    /// A file that has not changed since `inputs` were read is not read again.
    pub fn start(inputs: Inputs, network: Network) -> Self {
        let newest = Arc::default();
        let slot = Arc::downgrade(&newest);
        std::thread::spawn(move || follow(inputs, &network, &slot));
        Self { newest }
    }

    /// The list, if it has changed since the last call. It never waits for a file.
    pub fn poll(&self) -> Option<Arc<Watchlist>> {
        self.newest.lock().take()
    }
}

fn follow(mut inputs: Inputs, network: &Network, slot: &Weak<Slot>) {
    // A series that starts at 0 lets an alert see its first increase.
    REFUSALS.inc_by(0);
    // A pipe has no stamp. It gives its list once, and opening it again could block for ever.
    let files = inputs.files.iter().enumerate().filter(|(_, file)| file.stamp.is_some());
    let mut lookouts = Vec::from_iter(files.map(|(index, file)| (index, Lookout::new(file.path.clone(), file.stamp))));
    let mut refused = vec![false; inputs.files.len()];
    while let Some(newest) = slot.upgrade() {
        let mut has_changed = false;
        for (index, lookout) in &mut lookouts {
            let Some(found) = lookout.look() else { continue };
            let taken = found.and_then(|listing| take(&mut inputs, *index, listing));
            refused[*index] = taken.is_err();
            has_changed |= taken.unwrap_or_else(|error| {
                REFUSALS.inc();
                tracing::error!("the list in force stays: {error:#}");
                false
            });
        }
        REFUSED.set(refused.contains(&true).into());
        if has_changed {
            *newest.lock() = Some(inputs.list(network));
        }
        drop(newest);
        std::thread::sleep(LOOK_EVERY);
    }
}

/// Returns whether the file had another `listing` before.
fn take(inputs: &mut Inputs, index: usize, listing: Listing) -> Result<bool> {
    let earlier = std::mem::replace(&mut inputs.files[index].listing, listing);
    let has_changed = inputs.files[index].listing != earlier;
    inputs.check_size().inspect_err(|_| inputs.files[index].listing = earlier).map(|()| has_changed)
}

/// What a [`Follower`] knows between two looks. It counts them and reads no clock.
pub(super) struct Lookout {
    path: PathBuf,
    writers: Writers,
    /// The file's stamp, and whether a writer had it open.
    seen: (Option<Stamp>, bool),
    unchanged_looks: u32,
}

impl Lookout {
    /// `known` is the stamp of the version that has been read.
    pub(super) fn new(path: PathBuf, known: Option<Stamp>) -> Self {
        let mut writers = Writers::default();
        let seen = (Stamp::of(&path), writers.are_busy_with(&path));
        let unchanged_looks = if known.is_some() && seen == (known, false) { RESTING_LOOKS } else { 0 };
        Self { path, writers, seen, unchanged_looks }
    }

    /// Its listing, or what is wrong with the file. Each version of the file gives at most one of them.
    pub(super) fn look(&mut self) -> Option<Result<Listing>> {
        if self.has_changed() {
            return None;
        }
        self.unchanged_looks = self.unchanged_looks.saturating_add(1);
        if self.unchanged_looks != RESTING_LOOKS {
            return None;
        }
        let name = self.path.display();
        let listing = match self.seen {
            (None, _) => Err(anyhow!("the watchlist {name} is gone, or is no longer a file")),
            (_, true) => Err(anyhow!("the watchlist {name} is still being written: it is read once it is closed")),
            (Some(_), false) => file::read(&self.path),
        };
        (!self.has_changed()).then_some(listing)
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
