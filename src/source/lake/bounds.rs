//! Where a lake begins and ends: by listing where that is allowed, and otherwise by probing.

use anyhow::Result;

use super::Lake;
use super::layout::FileRange;
use crate::error::{Cause, Fault, Service, fault};
use crate::source::{FIRST_LEDGER, Source, lookup};

/// How many batches past a missing file a probe looks, to tell a hole from the tip.
const LOOK_AHEAD: [u32; 8] = [1, 2, 3, 8, 32, 256, 4_096, 65_536];
/// Twenty years of five-second ledgers.
const PROBE_CEILING: u32 = 1 << 27;

enum Listed {
    /// The batches on a folder's first page, and whether that is all of them.
    Batches(Vec<FileRange>, bool),
    Nothing,
    Forbidden,
}

impl Lake {
    /// The newest ledger. Without a listing, the search starts from `hint`, a ledger that is probably there.
    pub(super) async fn find_newest(&self, hint: Option<u32>) -> Result<Option<u32>> {
        let newest = match self.outermost_folder(true).await? {
            Listed::Batches(batches, _) => batches.iter().map(|batch| batch.last).max(),
            Listed::Nothing => None,
            Listed::Forbidden => match self.anchor(hint).await? {
                Some(anchor) => Some(self.gallop(anchor).await?),
                None => None,
            },
        };
        newest.inspect(|&newest| self.0.tip.saw(newest));
        Ok(newest)
    }

    /// The oldest ledger.
    pub(super) async fn find_oldest(&self, hint: Option<u32>) -> Result<Option<u32>> {
        let (lowest, is_sure) = match self.outermost_folder(false).await? {
            Listed::Batches(batches, whole) => (batches.iter().map(|batch| batch.first).min(), whole),
            Listed::Nothing => (None, true),
            Listed::Forbidden => (self.anchor(hint).await?, false),
        };
        let Some(mut oldest) = lowest else { return Ok(None) };
        if !is_sure {
            oldest =
                if self.has_file(FIRST_LEDGER).await? { FIRST_LEDGER } else { self.edge(oldest, FIRST_LEDGER).await? };
        }
        let batch = self.0.layout.batch(oldest);
        let file = if batch.len() > 1 { self.file(oldest).await? } else { None };
        Ok(Some(file.map_or(batch.first, |file| file.first_held()).max(FIRST_LEDGER)))
    }

    /// Some ledger in a file after the one of `ledger`, if there is any.
    pub(super) async fn later_than(&self, ledger: u32) -> Result<Option<u32>> {
        if self.0.objects.can_list().await? {
            return Ok(self.newest(None).await?.filter(|&newest| newest > self.0.layout.batch(ledger).last));
        }
        self.probe_after(ledger).await
    }

    /// Why a file that a bounded run needs is not there.
    pub(super) async fn why_missing(&self, ledger: u32) -> anyhow::Error {
        let hint = self.0.tip.get();
        let why = match self.later_than(ledger).await {
            Ok(Some(later)) => self.explain_gap(ledger, later).await.map(|()| "the lake has a hole there".to_owned()),
            Ok(None) => match self.newest(hint).await {
                // The ledger's file is there, but is the lake's first, and begins later.
                Ok(Some(newest)) if newest >= ledger => {
                    self.explain_gap(ledger, newest).await.map(|()| "it came only now".to_owned())
                }
                Ok(Some(newest)) => {
                    Ok(format!("the lake ends at ledger {newest}; lower --end-ledger, or leave it out to wait"))
                }
                Ok(None) => Ok("no ledger was found in the lake; check --source".to_owned()),
                Err(error) => Err(error),
            },
            Err(error) => Err(error),
        };
        let hint = self.0.objects.forbidden_hint();
        let denies_all = !hint.is_empty() && self.known_tip() == 0;
        let cause = if denies_all { Cause::Denied(Service::Source) } else { Cause::NotYet };
        let error = why.map_or_else(|error| error, |why| Fault::new(cause, why).into());
        error.context(format!("ledger {ledger} is missing: there is no {}{hint}", self.locate(ledger)))
    }

    /// Fails if a missing ledger, which `later` follows, is not in a hole but before the lake's beginning.
    pub(super) async fn explain_gap(&self, ledger: u32, later: u32) -> Result<()> {
        let before = self.0.layout.batch(ledger).first.saturating_sub(1);
        if before >= FIRST_LEDGER && self.has_file(before).await? {
            return Ok(());
        }
        match self.oldest(Some(later)).await? {
            Some(oldest) if ledger < oldest => {
                fault!(
                    Gone,
                    "the lake's oldest ledger is {oldest}; start there (--start-ledger earliest), or use a fuller lake"
                )
            }
            _ => Ok(()),
        }
    }

    /// The batches in the newest or the oldest folder that has any.
    async fn outermost_folder(&self, newest: bool) -> Result<Listed> {
        let mut folders = Vec::new();
        let mut token = None;
        if self.0.layout.batches_per_partition == 1 {
            folders.push((FileRange { first: 0, last: 0 }, String::new()));
        } else {
            loop {
                let Some(page) = self.0.objects.list("", token).await? else { return Ok(Listed::Forbidden) };
                folders.extend(
                    page.folders.into_iter().filter_map(|name| Some((FileRange::of_folder(&name)?, name + "/"))),
                );
                token = page.next;
                if token.is_none() || (newest && folders.len() > 1) {
                    break;
                }
            }
        }
        folders.sort();
        if newest {
            folders.reverse();
        }
        for (_, folder) in folders {
            let Some(page) = self.0.objects.list(&folder, None).await? else { return Ok(Listed::Forbidden) };
            let batches: Vec<_> = page.files.iter().filter_map(|name| FileRange::of_file(name)).collect();
            if !batches.is_empty() {
                return Ok(Listed::Batches(batches, page.next.is_none()));
            }
        }
        Ok(Listed::Nothing)
    }

    pub(super) async fn has_file(&self, ledger: u32) -> Result<bool> {
        for key in self.keys(ledger, true) {
            if self.0.objects.exists(&key).await? {
                self.0.tip.saw(self.0.layout.batch(ledger).last);
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Any ledger that is there. Without a good hint, this finds a lake that spans a sixteenth of its own height.
    async fn anchor(&self, hint: Option<u32>) -> Result<Option<u32>> {
        let grid = std::iter::successors(Some(FIRST_LEDGER), |&ledger| Some(ledger + ledger.div_ceil(16)));
        let known = self.0.tip.get();
        let candidates: Vec<_> =
            known.into_iter().chain(hint).chain(grid.take_while(|&ledger| ledger < PROBE_CEILING)).collect();
        let (likely, rest) = candidates.split_at(2);
        for group in likely.chunks(1).chain(rest.chunks(8)) {
            if let Some(found) = self.first_present(group).await? {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    async fn first_present(&self, ledgers: &[u32]) -> Result<Option<u32>> {
        let answers = futures::future::try_join_all(ledgers.iter().map(|&ledger| self.has_file(ledger))).await?;
        Ok(ledgers.iter().zip(answers).find_map(|(&ledger, present)| present.then_some(ledger)))
    }

    async fn probe_after(&self, ledger: u32) -> Result<Option<u32>> {
        let ahead = |batches: &u32| ledger.checked_add(batches.checked_mul(self.0.layout.ledgers_per_batch)?);
        self.first_present(&LOOK_AHEAD.iter().filter_map(ahead).collect::<Vec<_>>()).await
    }

    /// The newest ledger, from one that is there.
    async fn gallop(&self, mut present: u32) -> Result<u32> {
        loop {
            let mut step = self.0.layout.ledgers_per_batch;
            while present < u32::MAX && self.has_file(present.saturating_add(step)).await? {
                present = present.saturating_add(step);
                step = step.saturating_mul(2);
            }
            present = self.edge(present, present.saturating_add(step)).await?;
            match self.probe_after(present).await? {
                Some(beyond_a_hole) => present = beyond_a_hole,
                None => return Ok(self.0.layout.batch(present).last),
            }
        }
    }

    async fn edge(&self, present: u32, absent: u32) -> Result<u32> {
        lookup::edge(present, absent, |ledger| self.has_file(ledger)).await
    }
}
