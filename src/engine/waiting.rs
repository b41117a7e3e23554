//! Waiting for a lake that is not ready: one without its first ledger, or with its last half-written.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use super::{Pipeline, StartLedger};
use crate::error::fault;
use crate::observe::metrics::{ErrorKind, METRICS};
use crate::source::lake::{Damage, Inflater, Unfinished};

const POLL: Duration = Duration::from_millis(250);

impl Pipeline {
    /// Where a pipeline that has written nothing begins. What an earlier run has `chosen` stands unless this one asks
    /// for another; `latest` does so only if the lake lacks that ledger, so that a restart skips none.
    pub(super) fn first_ledger(&self, chosen: Option<u32>) -> Result<u32> {
        match (chosen, self.start) {
            (Some(chosen), None) => Ok(chosen),
            (Some(chosen), Some(StartLedger::Latest)) if self.shutdown.block_on(self.lake.has(chosen))? => Ok(chosen),
            _ => self.find_first_ledger(),
        }
    }

    /// In a lake that is still empty, this is its first ledger, once there is one.
    fn find_first_ledger(&self) -> Result<u32> {
        let lake = &self.lake;
        let first = self.shutdown.block_on(async {
            let found = match self.start.unwrap_or(self.default_start) {
                StartLedger::Number(number) => Some(number),
                StartLedger::Earliest => lake.oldest(self.end).await?,
                StartLedger::Latest => lake.newest(self.end).await?,
            };
            match found {
                Some(first) => return Ok(first),
                None if self.end.is_some() || !lake.can_list().await? => {
                    bail!("no ledger was found in {}: check --source, or give --start-ledger a number", lake.location())
                }
                None => tracing::info!("{} has no ledger yet; waiting for its first", lake.location()),
            }
            let mut warned = Instant::now();
            loop {
                tokio::time::sleep(POLL).await;
                if let Some(first) = lake.oldest(None).await? {
                    return Ok(first);
                }
                if self.is_time_to_warn(&mut warned) {
                    tracing::warn!("{} still has no ledger", lake.location());
                }
            }
        })?;
        match self.end {
            Some(end) if end < first => {
                fault!(Usage, "--end-ledger {end} is before the start, ledger {first}: give --start-ledger")
            }
            _ => Ok(first),
        }
    }

    /// Returns once the file that `error` is about has changed, if it may still be being written.
    pub(super) fn outwait_unfinished(&self, error: anyhow::Error) -> Result<()> {
        let Some(&Damage { ledger, .. }) = error.downcast_ref().filter(|_| error.is::<Unfinished>()) else {
            return Err(error);
        };
        METRICS.count_error(ErrorKind::UnfinishedFile);
        tracing::debug!("{error:#}; waiting in case it is still being written");
        let (mut inflater, mut warned) = (Inflater::new()?, Instant::now());
        self.shutdown.block_on(async {
            loop {
                tokio::time::sleep(POLL).await;
                // In this order, a file that is bad after a later one was seen is not merely unfinished.
                let later = self.lake.later_than(ledger).await?;
                match self.lake.fetch(ledger).await? {
                    Some(file) if inflater.inflate(&file.bytes).is_err_and(|error| error.is::<Unfinished>()) => {}
                    _ => return Ok(()),
                }
                if later.is_some() {
                    return Err(error);
                }
                if self.is_time_to_warn(&mut warned) {
                    tracing::warn!("{error:#}; it is the newest file, so waiting in case it is still being written");
                }
            }
        })
    }

    fn is_time_to_warn(&self, warned: &mut Instant) -> bool {
        let is_time = warned.elapsed() >= self.prefetch.idle_timeout;
        if is_time {
            *warned = Instant::now();
        }
        is_time
    }
}
