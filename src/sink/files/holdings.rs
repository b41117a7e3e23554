//! What an output has of some tables when a run begins.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use bytes::Bytes;

use super::names::{Ledgers, Part, Series};
use super::store::Store;
use crate::format::parquet::Footer;
use crate::objects::Allowed;
use crate::source::archive::may_be_checkpoint;

/// Enough of a file's end for most footers, and for the last columns of a line of JSON.
const TAIL_BYTES: u64 = 64 << 10;
/// What every row of a snapshot has, in JSON, and no row of a ledger.
const SNAPSHOT_ROW: &[u8] = br#""ledger_entry_change":3"#;

/// What a run's files hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    /// What some ledgers did.
    Ledgers,
    /// The entries as they stood after one.
    Snapshot,
}

/// The files of each series, by their first ledger. The default is for a store that may not be listed.
#[derive(Debug, Default)]
pub struct Holdings(BTreeMap<Series, Vec<Part>>);

impl Holdings {
    /// `None` if the store may not be listed.
    pub fn of<'a>(store: &Store, series: impl IntoIterator<Item = &'a Series>) -> Result<Option<Self>> {
        let mut all = BTreeMap::from_iter(series.into_iter().map(|series| (series.clone(), Vec::new())));
        for folder in BTreeSet::from_iter(all.keys().map(|series| series.folder().to_owned())) {
            let Some(mut parts) = store.parts_in(&folder)? else { return Ok(None) };
            parts.sort_unstable();
            for part in parts {
                if let Some(files) = all.get_mut(&part.series) {
                    files.push(part);
                }
            }
        }
        Ok(Some(Self(all)))
    }

    pub fn all(&self) -> impl Iterator<Item = &Part> {
        self.0.values().flatten()
    }

    pub fn files(&self, series: &Series) -> &[Part] {
        self.0.get(series).map_or(&[], Vec::as_slice)
    }

    pub fn has_listed(&self, series: &Series) -> bool {
        self.0.contains_key(series)
    }

    /// From the first ledger of a series to its last.
    pub fn extent(&self, series: &Series) -> Option<Ledgers> {
        self.files(series).iter().map(|part| part.ledgers).reduce(Ledgers::joined_with)
    }
}

/// The last ledger before `before` up to which a snapshot among a series' `files` is followed by every ledger's changes.
pub fn whole_state_through(store: &Store, files: &[Part], before: u32) -> Result<Option<u32>> {
    let mut through = None;
    for part in files.iter().filter(|part| part.ledgers.first < before) {
        let Ledgers { first, last } = part.ledgers;
        let may_be_snapshot = first == last && may_be_checkpoint(first);
        if through.is_some_and(|through| through + 1 == first)
            || (may_be_snapshot && content_of(store, part)? == Some(Content::Snapshot))
        {
            through = Some(last);
        }
    }
    Ok(through)
}

/// What a file holds. `None` if that does not show: it has no line, is not whole, or may not be read.
pub fn content_of(store: &Store, part: &Part) -> Result<Option<Content>> {
    let is_snapshot = match part.path.ends_with(".parquet") {
        true => footer_of(store, part)?.map(|footer| footer.is_snapshot()),
        false => tail_of(store, part, TAIL_BYTES)?
            .filter(|tail| !tail.is_empty())
            .map(|tail| memchr::memmem::find(&tail, SNAPSHOT_ROW).is_some()),
    };
    Ok(is_snapshot.map(|is_snapshot| if is_snapshot { Content::Snapshot } else { Content::Ledgers }))
}

/// `None` if the file is not whole, or may not be read.
pub fn footer_of(store: &Store, part: &Part) -> Result<Option<Footer>> {
    let Some(tail) = tail_of(store, part, TAIL_BYTES)? else { return Ok(None) };
    let tail = match Footer::length(&tail) {
        Some(length) if length > TAIL_BYTES => tail_of(store, part, length)?,
        _ => Some(tail),
    };
    Ok(tail.and_then(|tail| Footer::parse(&tail)))
}

fn tail_of(store: &Store, part: &Part, count: u64) -> Result<Option<Bytes>> {
    Ok(if let Allowed::Yes(tail) = store.tail(&part.path, count)? { tail } else { None })
}
