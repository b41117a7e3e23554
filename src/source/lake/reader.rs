//! Fetches a lake's files ahead of their use and in order, and waits at its tip.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::time::Instant;
use tokio_util::task::AbortOnDropHandle;

use super::{File, FileRange, Lake};
use crate::objects::NoRoom;
use crate::observe::metrics::{ErrorKind, METRICS};
use crate::source::outlet::{BUFFER_BYTES, HoleGauge, Outlet, spawn_owned};
use crate::source::{Prefetch, Source};

/// The least time between two warnings, or two looks ahead.
const LEAST_GAP: Duration = Duration::from_secs(1);
/// How long a file may be late before anything but its usual name is tried, and then between two such looks.
const LOOK_AHEAD: (Duration, Duration) = (Duration::from_secs(7), Duration::from_secs(15));
/// How old the lake's known tip may get while the reader is behind it.
const TIP_AGE: Duration = Duration::from_secs(30);

/// One download's part of the [`BUFFER_BYTES`] that may be on their way.
struct Share {
    all: Arc<AtomicUsize>,
    own: AtomicUsize,
}

impl Share {
    fn grow_to(&self, size: usize) -> bool {
        let more = size.saturating_sub(self.own.load(Ordering::Relaxed));
        let grow = |all| Some(all + more).filter(|&all| all <= BUFFER_BYTES);
        let fits = self.all.fetch_update(Ordering::Relaxed, Ordering::Relaxed, grow).is_ok();
        self.own.fetch_add(if fits { more } else { 0 }, Ordering::Relaxed);
        fits
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.all.fetch_sub(*self.own.get_mut(), Ordering::Relaxed);
    }
}

/// A download made ahead of its turn. It fails with [`NoRoom`] as soon as its size shows that it must wait for that.
type Download = AbortOnDropHandle<Result<(Option<File>, Share)>>;

pub struct LakeReader {
    lake: Lake,
    end: Option<u32>,
    prefetch: Prefetch,
    outlet: Outlet,
    downloads: VecDeque<(u32, Download)>,
    downloading: Arc<AtomicUsize>,
    /// The first ledger of the next file that is wanted and not in `downloads`.
    unrequested: Option<u32>,
    at_tip: bool,
}

impl LakeReader {
    pub fn new(lake: Lake, first: u32, end: Option<u32>, prefetch: Prefetch, outlet: Outlet) -> Self {
        let unrequested = Some(first).filter(|&first| end.is_none_or(|end| first <= end));
        let downloads = VecDeque::new();
        Self { lake, end, prefetch, outlet, downloads, downloading: Arc::default(), unrequested, at_tip: false }
    }

    pub async fn run(mut self) -> Result<()> {
        let mut _tip_search = None;
        let mut tip_searched = Instant::now();
        // No download ahead after a miss, and more with each hit: at the tip, only the next name is asked for.
        let mut window = 0;
        while let Some((ledger, found)) = self.next_file().await? {
            let awaited = found.is_none();
            let file = match found {
                Some(file) => file,
                None if self.end.is_some() => return Err(self.lake.why_missing(ledger).await),
                None => {
                    self.downloads.clear();
                    self.unrequested = self.after(ledger);
                    self.outlet.waiting().await;
                    self.wait_for(ledger).await?
                }
            };
            self.at_tip = awaited || (self.at_tip && window == 0);
            let fitting = BUFFER_BYTES / file.bytes.len().max(1);
            window = if awaited { 0 } else { (window * 2).max(2).min(self.prefetch.downloads).min(fitting) };
            self.request_ahead(window);
            if awaited {
                tip_searched = Instant::now();
            } else if self.prefetch.track_tip && tip_searched.elapsed() > TIP_AGE {
                tip_searched = Instant::now();
                let lake = self.lake.clone();
                _tip_search = Some(spawn_owned(async move { lake.newest(None).await }));
            }
            let last = file.range.last;
            let mut ledgers = file.split(FileRange { first: ledger, last: self.end.unwrap_or(u32::MAX) })?;
            while let Some(ledger) = ledgers.recv().await.transpose()? {
                let at_tip = awaited && ledger.sequence == last;
                self.outlet.deliver(ledger, at_tip).await;
            }
        }
        Ok(())
    }

    /// The first ledger of the file after the one of `ledger`, if it is wanted.
    fn after(&self, ledger: u32) -> Option<u32> {
        self.lake.0.layout.batch(ledger).last.checked_add(1).filter(|&next| self.end.is_none_or(|end| next <= end))
    }

    fn request_ahead(&mut self, window: usize) {
        while let Some(ledger) = self.unrequested.filter(|_| self.downloads.len() < window) {
            let lake = self.lake.clone();
            let keys = lake.keys(ledger, !self.at_tip);
            let share = Share { all: self.downloading.clone(), own: AtomicUsize::new(0) };
            let download = async move {
                let file = lake.file_among(keys, ledger, &|size| share.grow_to(size)).await?;
                Ok((file, share))
            };
            self.downloads.push_back((ledger, spawn_owned(download)));
            self.unrequested = self.after(ledger);
        }
    }

    /// The next ledger that is wanted, and its file if that is there. Only this file may have any size.
    async fn next_file(&mut self) -> Result<Option<(u32, Option<File>)>> {
        let ledger = match (self.downloads.pop_front(), self.unrequested) {
            (Some((ledger, download)), _) => match download.await? {
                Ok((file, _share)) => return Ok(Some((ledger, file))),
                Err(error) if error.is::<NoRoom>() => ledger,
                Err(error) => return Err(error),
            },
            (None, Some(ledger)) => {
                self.unrequested = self.after(ledger);
                ledger
            }
            (None, None) => return Ok(None),
        };
        // A ledger that is too large for the buffer is taken by a worker before another like it is fetched.
        self.outlet.make_room(0).await;
        let file = self.lake.file_among(self.lake.keys(ledger, !self.at_tip), ledger, &|_| true).await?;
        Ok(Some((ledger, file)))
    }

    /// Polls for the file of `ledger`, which was just found missing.
    async fn wait_for(&self, ledger: u32) -> Result<File> {
        let lake = &self.lake;
        let health = lake.0.objects.health();
        let idle = self.prefetch.idle_timeout;
        let since = Instant::now();
        let schedule = lake.0.rhythm.lock().schedule(since);
        let due = since + schedule.allowance;
        let mut next_look = if self.at_tip { due + LOOK_AHEAD.0.min(idle) } else { since };
        let mut next_warning = due + idle;
        let mut hole: Option<(u32, HoleGauge)> = None;
        let mut asked = since;
        let file = loop {
            tokio::time::sleep_until(schedule.next(asked)).await;
            asked = Instant::now();
            if let Some(file) = lake.file_among(lake.keys(ledger, false), ledger, &|_| true).await? {
                break file;
            }
            if asked >= next_look {
                next_look = asked + LOOK_AHEAD.1.min(idle.max(LEAST_GAP));
                let later = lake.later_than(ledger).await?;
                // Only a file that is missing after a later one was seen is a hole.
                if let Some(file) = lake.file(ledger).await? {
                    break file;
                }
                hole = match (later, hole) {
                    (None, _) => None,
                    (Some(later), Some((_, shown))) => Some((later, shown)),
                    (Some(later), None) => {
                        let missing = || format!("ledger {ledger} is missing: there is no {}", lake.locate(ledger));
                        lake.explain_gap(ledger, later).await.with_context(missing)?;
                        METRICS.count_error(ErrorKind::Hole);
                        next_warning = if health.is_alone { asked } else { next_warning };
                        Some((later, HoleGauge::at(health, ledger)))
                    }
                };
            }
            if asked >= next_warning {
                next_warning = asked + idle.max(LEAST_GAP);
                self.warn(ledger, hole.as_ref().map(|&(later, _)| later), since.elapsed());
            }
        };
        // The time of the request, and not of the answer, which a long download would put off.
        lake.0.rhythm.lock().arrived(asked);
        if hole.is_some() {
            tracing::info!(ledger, "the hole in the lake is filled");
        }
        Ok(file)
    }

    fn warn(&self, ledger: u32, hole: Option<u32>, waited: Duration) {
        let file = self.lake.locate(ledger);
        let hint = self.lake.0.objects.forbidden_hint();
        match hole {
            Some(later) => tracing::error!(
                ledger,
                "the lake has a hole: ledger {ledger} is missing, though ledger {later} is there. Nothing is skipped: \
                 waiting for {file}{hint}. Galexie's scan-and-fill can write it, or a --fallback serve it"
            ),
            None => tracing::warn!(ledger, "no new ledger for {} s; still waiting for {file}{hint}", waited.as_secs()),
        }
    }
}
