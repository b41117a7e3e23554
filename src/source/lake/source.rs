//! A lake as a [`Source`].

use std::time::{Duration, Instant};

use anyhow::Result;
use futures::future::BoxFuture;
use tokio::sync::mpsc;

use super::reader::LakeReader;
use super::rhythm::POLL;
use super::{FileRange, Lake};
use crate::error::fault;
use crate::ledger::Network;
use crate::objects::Location;
use crate::observe::metrics::{ErrorKind, METRICS};
use crate::source::inflate::{Unfinished, measure};
use crate::source::outlet::Outlet;
use crate::source::{Delivery, Prefetch, Source, Undecoded, public};

/// A folder has no slow answers to ride out, and files that wait only take memory.
const FILES_AHEAD_IN_A_FOLDER: usize = 8;

impl Source for Lake {
    fn name(&self) -> String {
        self.0.objects.location().to_string()
    }

    fn network(&self) -> &Network {
        &self.0.network
    }

    fn locate(&self, ledger: u32) -> String {
        self.0.objects.describe(&self.keys(ledger, false)[0])
    }

    fn known_tip(&self) -> u32 {
        self.0.tip.get().unwrap_or(0)
    }

    fn oldest(&self, hint: Option<u32>) -> BoxFuture<'_, Result<Option<u32>>> {
        Box::pin(self.find_oldest(hint))
    }

    fn newest(&self, hint: Option<u32>) -> BoxFuture<'_, Result<Option<u32>>> {
        Box::pin(self.find_newest(hint))
    }

    fn knows_bounds(&self) -> BoxFuture<'_, Result<bool>> {
        Box::pin(self.0.objects.can_list())
    }

    fn fetch(&self, ledger: u32) -> BoxFuture<'_, Result<Option<Undecoded>>> {
        Box::pin(async move {
            match self.file(ledger).await? {
                Some(file) if file.range.len() == 1 || ledger >= file.first_held() => {
                    file.split(FileRange { first: ledger, last: ledger })?.recv().await.transpose()
                }
                _ => Ok(None),
            }
        })
    }

    fn has(&self, ledger: u32) -> BoxFuture<'_, Result<bool>> {
        Box::pin(self.has_file(ledger))
    }

    fn explain_missing(&self, ledger: u32) -> BoxFuture<'_, anyhow::Error> {
        Box::pin(self.why_missing(ledger))
    }

    fn read(&self, first: u32, end: Option<u32>, prefetch: Prefetch) -> mpsc::Receiver<Result<Delivery>> {
        let files = if matches!(self.0.objects.location(), Location::Folder(_)) {
            prefetch.files.min(FILES_AHEAD_IN_A_FOLDER)
        } else {
            prefetch.files
        };
        Outlet::spawn(files, |outlet| LakeReader::new(self.clone(), first, end, prefetch, outlet).run())
    }

    fn check_not_replaced(&self) -> BoxFuture<'_, Result<()>> {
        Box::pin(async {
            let Some(folder) = self.0.chosen_from.get() else { return Ok(()) };
            let newest = public::newest_dated(folder).await?;
            if newest.to_string() > self.name() {
                fault!(
                    Mismatch,
                    "the network was reset: {} has stopped, and another chain begins in {newest}",
                    self.name()
                );
            }
            Ok(())
        })
    }

    /// Waits for the newest file to change, if it may still be being written.
    fn remedy(&self, ledger: u32, error: anyhow::Error, patience: Option<Duration>) -> BoxFuture<'_, Result<()>> {
        Box::pin(async move {
            let Some(patience) = patience.filter(|_| error.is::<Unfinished>()) else { return Err(error) };
            METRICS.count_error(ErrorKind::UnfinishedFile);
            tracing::debug!("{error:#}; waiting in case it is still being written");
            let mut warned = Instant::now();
            loop {
                tokio::time::sleep(POLL).await;
                // In this order, a file that is bad after a later one was seen is not merely unfinished.
                let later = self.later_than(ledger).await?;
                match self.file(ledger).await? {
                    Some(file) if measure(&file.bytes).is_err_and(|error| error.is::<Unfinished>()) => {}
                    _ => return Ok(()),
                }
                if later.is_some() {
                    return Err(error);
                }
                if warned.elapsed() >= patience {
                    warned = Instant::now();
                    tracing::warn!("{error:#}; it is the newest file, so waiting in case it is still being written");
                }
            }
        })
    }
}
