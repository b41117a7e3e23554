//! The undo journal: one bundle for each live ledger.
//!
//! A bundle is a version byte, then the ledger's hash and close time, its parent's hash and close time, and a
//! compressed payload that only its sink reads. Keys ascend, because sled leaks disk under descending ones.

use anyhow::{Context, Result};
use bytes::Bytes;

use super::{Changes, State};
use crate::error::fault;
use crate::ledger::Position;

const PREFIX: &str = "xu:";
const VERSION: u8 = 1;
const POSITION_BYTES: usize = 32 + 8;

/// What it takes to undo one ledger.
#[derive(Clone, Debug)]
pub struct Bundle {
    pub ledger: Position,
    pub parent: Position,
    stored: Bytes,
}

/// Reads the bundles of the ledgers that can be undone, newest first.
pub type Journal<'a> = &'a dyn Fn() -> Result<Vec<Bundle>>;

impl Bundle {
    pub fn payload(&self) -> &[u8] {
        &self.stored[1 + 2 * POSITION_BYTES..]
    }

    fn parse(sequence: u32, stored: Bytes) -> Result<Self> {
        if let Some(version) = stored.first().filter(|&&version| version > VERSION) {
            fault!(
                Mismatch,
                "the undo journal has format version {version}, and this release reads up to {VERSION}: upgrade ledgertap"
            );
        }
        let position = |sequence, at: usize| {
            let (hash, rest) = stored.get(at..)?.split_first_chunk()?;
            Some(Position { sequence, hash: *hash, closed_at: i64::from_be_bytes(*rest.first_chunk()?) })
        };
        let positions = position(sequence, 1).zip(position(sequence.saturating_sub(1), 1 + POSITION_BYTES));
        let (ledger, parent) =
            positions.with_context(|| format!("the undo bundle of ledger {sequence} is not whole"))?;
        Ok(Self { ledger, parent, stored })
    }
}

fn key(sequence: u32) -> Vec<u8> {
    format!("{PREFIX}{sequence:08x}").into_bytes()
}

/// Fails if an entry of the database is a bundle that this release cannot read.
pub(super) fn check((key, stored): (Bytes, Bytes)) -> Result<()> {
    let Some(digits) = key.strip_prefix(PREFIX.as_bytes()) else { return Ok(()) };
    Bundle::parse(u32::from_str_radix(str::from_utf8(digits)?, 16)?, stored).map(drop)
}

pub fn insert(batch: &mut Changes, ledger: Position, parent: Position, payload: &[u8]) {
    let (closed_at, parent_closed_at) = (ledger.closed_at.to_be_bytes(), parent.closed_at.to_be_bytes());
    let bundle = [&[VERSION][..], &ledger.hash, &closed_at, &parent.hash, &parent_closed_at, payload].concat();
    batch.insert(key(ledger.sequence), bundle);
}

impl State {
    /// The bundles that chain back from `top`, newest first. Any others are left over from work that was not committed.
    pub fn bundles(&self, top: Option<Position>) -> Result<Vec<Bundle>> {
        let (mut bundles, mut wanted) = (Vec::new(), top);
        while let Some(position) = wanted.take().filter(|position| position.sequence > 0) {
            let bundle = self.get(&key(position.sequence))?.map(|stored| Bundle::parse(position.sequence, stored));
            if let Some(bundle) = bundle.transpose()?.filter(|bundle| bundle.ledger.hash == position.hash) {
                wanted = Some(bundle.parent);
                bundles.push(bundle);
            }
        }
        Ok(bundles)
    }

    /// Adds the removal of the bundles of `ledgers` to `batch`, with one range scan.
    pub fn remove_bundles(&self, ledgers: std::ops::RangeInclusive<u32>, batch: &mut Changes) -> Result<()> {
        self.remove_range(&key(*ledgers.start()), &key(*ledgers.end()), batch)
    }
}
