//! Fetches a lake's files ahead of their use and in order, and waits at its tip.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};
use tokio::task::{JoinHandle, JoinSet};
use tokio::time::Instant;

use super::{File, Lake};
use crate::observe::metrics::{ErrorKind, METRICS};
use crate::shutdown::RUNTIME;
use crate::source::Prefetch;

/// The compressed bytes that may wait for a worker, and as many again that may be on their way.
const BUFFER_BYTES: usize = 16 << 20;
/// At the network's pace of five seconds, this is twenty requests a ledger and an eighth of a second's delay.
pub(super) const POLL: Duration = Duration::from_millis(250);
/// A lake that has been quiet for a minute has stopped, and is asked less often.
const SLOW_POLL: (Duration, Duration) = (Duration::from_secs(60), Duration::from_secs(1));
/// How long a file may be late before anything but its usual name is tried, and then between two such looks.
const LOOK_AHEAD: (Duration, Duration) = (Duration::from_secs(7), Duration::from_secs(15));
/// How old the lake's known tip may get while the reader is behind it.
const TIP_AGE: Duration = Duration::from_secs(30);

#[derive(Debug)]
pub enum Fetched {
    /// The next file. `awaited` says that it had to be waited for, so that the one after is unlikely to be there.
    File { file: File, awaited: bool, _room: OwnedSemaphorePermit },
    /// The next file is not there yet.
    Waiting,
}

/// A download, which ends when it is dropped.
struct Download(JoinHandle<Result<Option<File>>>);

impl Drop for Download {
    fn drop(&mut self) {
        self.0.abort();
    }
}

impl Lake {
    /// The files from the one of `first` on, in order. The channel closes after the file of `end`, or after an error.
    /// Dropping it stops the reading.
    pub(crate) fn prefetch(&self, first: u32, end: Option<u32>, options: Prefetch) -> mpsc::Receiver<Result<Fetched>> {
        let (sender, receiver) = mpsc::channel(options.files.clamp(1, 1 << 16));
        let reader = Reader { lake: self.clone(), end, options, sender, room: Arc::new(Semaphore::new(BUFFER_BYTES)) };
        RUNTIME.spawn(async move {
            tokio::select! {
                () = reader.sender.closed() => {}
                outcome = reader.run(first) => if let Err(error) = outcome {
                    reader.send(Err(error)).await;
                }
            }
            reader.lake.0.store.health().hole.set(0);
        });
        receiver
    }
}

struct Reader {
    lake: Lake,
    end: Option<u32>,
    options: Prefetch,
    sender: mpsc::Sender<Result<Fetched>>,
    room: Arc<Semaphore>,
}

impl Reader {
    async fn send(&self, item: Result<Fetched>) {
        // A closed channel ends the task through `closed`.
        let _ = self.sender.send(item).await;
    }

    /// The first ledger of the file after the one of `ledger`, if it is wanted.
    fn after(&self, ledger: u32) -> Option<u32> {
        self.lake.0.layout.batch(ledger).last.checked_add(1).filter(|&next| self.end.is_none_or(|end| next <= end))
    }

    async fn run(&self, first: u32) -> Result<()> {
        let mut tip_search = JoinSet::new();
        let mut tip_searched = Instant::now();
        let mut downloads = VecDeque::new();
        let mut unrequested = Some(first).filter(|&first| self.end.is_none_or(|end| first <= end));
        // One download after a miss, and one more for each hit: at the tip, only the next name is asked for.
        let (mut window, mut at_tip) = (1, false);
        loop {
            while let Some(ledger) = unrequested.filter(|_| downloads.len() < window) {
                let (lake, keys) = (self.lake.clone(), self.lake.keys(ledger, !at_tip));
                downloads.push_back((ledger, Download(tokio::spawn(async move { lake.fetch_by(keys, ledger).await }))));
                unrequested = self.after(ledger);
            }
            let Some((ledger, mut download)) = downloads.pop_front() else { return Ok(()) };
            let (file, awaited) = match (&mut download.0).await?? {
                Some(file) => (file, false),
                None if self.end.is_some() => return Err(self.lake.explain_missing(ledger).await),
                None => {
                    downloads.clear();
                    unrequested = self.after(ledger);
                    self.send(Ok(Fetched::Waiting)).await;
                    (self.wait_for(ledger, at_tip).await?, true)
                }
            };
            let size = file.bytes.len().clamp(1, BUFFER_BYTES);
            at_tip = awaited || (at_tip && window == 1);
            window = if awaited { 1 } else { (window * 2).min(self.options.downloads).min(BUFFER_BYTES / size).max(1) };
            if awaited {
                tip_searched = Instant::now();
            } else if self.options.track_tip && tip_searched.elapsed() > TIP_AGE {
                tip_searched = Instant::now();
                tip_search.shutdown().await;
                let lake = self.lake.clone();
                tip_search.spawn(async move { lake.newest(None).await });
            }
            let _room = self.room.clone().acquire_many_owned(size as u32).await?;
            self.send(Ok(Fetched::File { file, awaited, _room })).await;
        }
    }

    /// Polls for the file of `ledger`, which was just found missing.
    async fn wait_for(&self, ledger: u32, at_tip: bool) -> Result<File> {
        let (lake, since, idle) = (&self.lake, Instant::now(), self.options.idle_timeout);
        let mut next_look = since + if at_tip { LOOK_AHEAD.0.min(idle) } else { Duration::ZERO };
        let (mut next_warning, mut hole) = (since + idle, None);
        let mut asked = since;
        let file = loop {
            tokio::time::sleep_until(asked + if since.elapsed() < SLOW_POLL.0 { POLL } else { SLOW_POLL.1 }).await;
            asked = Instant::now();
            if let Some(file) = lake.fetch_by(lake.keys(ledger, false), ledger).await? {
                break file;
            }
            if asked >= next_look {
                next_look = asked + LOOK_AHEAD.1.min(idle.max(SLOW_POLL.1));
                let later = lake.later_than(ledger).await?;
                // Only a file that is missing after a later one was seen is a hole.
                if let Some(file) = lake.fetch(ledger).await? {
                    break file;
                }
                if let (Some(later), None) = (later, hole) {
                    let missing = || format!("ledger {ledger} is missing: there is no {}", lake.file_name(ledger));
                    lake.explain_gap(ledger, later).await.with_context(missing)?;
                    METRICS.count_error(ErrorKind::Hole);
                    if lake.0.store.health().is_alone {
                        next_warning = asked;
                    }
                }
                hole = later;
                lake.0.store.health().hole.set(hole.map_or(0, |_| ledger.into()));
            }
            if asked >= next_warning {
                next_warning = asked + idle.max(SLOW_POLL.1);
                self.warn(ledger, hole, since.elapsed());
            }
        };
        if hole.is_some() {
            lake.0.store.health().hole.set(0);
            tracing::info!(ledger, "the hole in the lake is filled");
        }
        Ok(file)
    }

    fn warn(&self, ledger: u32, hole: Option<u32>, waited: Duration) {
        let (file, hint) = (self.lake.file_name(ledger), self.lake.0.store.forbidden_hint());
        match hole {
            Some(later) => tracing::error!(
                ledger,
                "the lake has a hole: ledger {ledger} is missing, though ledger {later} is there. Nothing is skipped: \
                 waiting for {file}{hint}. Galexie's scan-and-fill can write it"
            ),
            None => tracing::warn!(ledger, "no new ledger for {} s; still waiting for {file}{hint}", waited.as_secs()),
        }
    }
}
