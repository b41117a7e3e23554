//! The values of `--watch`: subjects as they stand, and files of them.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;

use super::stamp::Stamp;
use super::subject::{has_secret, hash, is_subject_like};
use super::writers::Writers;
use super::{Labels, MAX_SUBJECTS, Subject, Watchlist, file};
use crate::error::{Fault, fault};
use crate::ledger::Network;
use crate::observe::counted;
use crate::shutdown::Shutdown;

/// How long a file must have rested at a start, and how often a start waits for that.
const REST_AT_START: Duration = Duration::from_millis(500);
const TRIES_AT_START: usize = 6;

/// What `--watch` was given, as it was last read.
#[derive(Clone, Debug, Default)]
pub struct Inputs {
    typed: Vec<Subject>,
    pub(super) files: Vec<ListFile>,
}

#[derive(Clone, Debug)]
pub(super) struct ListFile {
    pub path: PathBuf,
    /// From before it was read.
    pub stamp: Option<Stamp>,
    pub listing: file::Listing,
}

impl Inputs {
    /// `None` if there are no `values`. Whatever is wrong with one is a `Usage` fault.
    pub fn read(values: &[PathBuf], shutdown: &Shutdown) -> Result<Option<Self>> {
        let mut inputs = Self::default();
        for value in values {
            match value.to_str().filter(|text| !value.exists() && names_subjects(text)) {
                Some(text) => inputs.typed.extend(typed_subjects(text)?),
                None => inputs.files.push(read_whole(value, |pause| shutdown.sleep(pause))?),
            }
        }
        inputs.check_size()?;
        Ok((!values.is_empty()).then_some(inputs))
    }

    pub fn list(&self, network: &Network) -> Arc<Watchlist> {
        let mut labels = Labels::new();
        for (subject, label) in self.files.iter().flat_map(|file| &file.listing.labels) {
            file::merge_label(&mut labels, subject, label.clone());
        }
        let count = labels.len();
        labels.retain(|_, label| !label.is_empty());
        if labels.len() < count {
            let twice = counted(count - labels.len(), "subject");
            tracing::warn!("the watchlist gives two different labels to {twice}, which therefore get none");
        }
        Arc::new(Watchlist::new(network, self.subjects().cloned()).labelled(labels))
    }

    fn subjects(&self) -> impl Iterator<Item = &Subject> {
        self.typed.iter().chain(self.files.iter().flat_map(|file| &file.listing.subjects))
    }

    pub(super) fn check_size(&self) -> Result<()> {
        if self.subjects().count() > MAX_SUBJECTS {
            fault!(
                Usage,
                "the values of --watch have more than the limit of {MAX_SUBJECTS} subjects";
                "split them among pipelines with different prefixes"
            );
        }
        Ok(())
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split([',', ';', ' ']).filter(|word| !word.is_empty())
}

/// Whether `text` was meant as subjects, be they mistyped, and not as the name of a file.
fn names_subjects(text: &str) -> bool {
    let is_meant = |word: &str| {
        is_subject_like(word)
            || has_secret(word)
            || hash(word).is_some()
            || ["native", "xlm"].iter().any(|name| word.eq_ignore_ascii_case(name))
    };
    !text.contains(['/', '.']) && words(text).any(is_meant)
}

fn typed_subjects(text: &str) -> Result<Vec<Subject>> {
    let subjects = words(text).map(str::parse).collect::<Result<_>>();
    subjects.map_err(|error| Fault::usage(format!("cannot use a value of --watch: {error:#}")).into())
}

/// The first half of a list is a list too, and a run that took it would drop the other half's subjects.
pub(super) fn read_whole(path: &Path, mut sleep: impl FnMut(Duration) -> Result<()>) -> Result<ListFile> {
    let mut writers = Writers::default();
    for _ in 0..TRIES_AT_START {
        if writers.are_busy_with(path) {
            tracing::info!("the watchlist {} is still being written; waiting until it is closed", path.display());
        }
        while writers.are_busy_with(path) {
            sleep(REST_AT_START)?;
        }
        let stamp = Stamp::of(path);
        if let Some(modified) = stamp.and_then(|stamp| stamp.modified) {
            sleep(REST_AT_START.saturating_sub(modified.elapsed().unwrap_or_default()))?;
        }
        let listing = file::read(path);
        if Stamp::of(path) == stamp && !writers.are_busy_with(path) {
            return Ok(ListFile { path: path.to_owned(), stamp, listing: listing? });
        }
    }
    fault!(Usage, "the watchlist {} is still being written", path.display(); "start again once it is whole")
}
