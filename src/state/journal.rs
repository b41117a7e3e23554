//! The undo journal: one bundle for each live ledger.
//!
//! A bundle is a version byte, then the ledger's hash and close time, its parent's hash and close time, and a zstd
//! payload. Keys ascend, because sled leaks disk under descending ones.
//!
//! For Kafka, the payload is the ledger itself, as a batch of one. For the embedded store it is what the ledger
//! overwrote: for each write, its key's length and bytes, then the same for the earlier row, which is empty if there
//! was none.
//!
//! sled keeps large values in memory whatever its cache. So a large ledger's bundle is of version 2, whose payload is
//! the file `undo/<ledger, 8 hex digits>` beside the database.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use bytes::{Buf, Bytes};

use super::{Changes, State};
use crate::error::unless_missing;
use crate::ledger::Position;
use crate::version;

pub(super) const PREFIX: &str = "xu:";
const LATE_PREFIX: &str = "xb:";
const FOLDER: &str = "undo";
/// The two versions.
const INLINE: u8 = 1;
const IN_A_FILE: u8 = 2;
const MOST_INLINE_BYTES: usize = 512 << 10;
const POSITION_BYTES: usize = 32 + 8;

/// What it takes to undo one ledger.
#[derive(Clone, Debug)]
pub struct Bundle {
    pub ledger: Position,
    pub parent: Position,
    pub payload: Payload,
    /// Keys that the ledger found without a row, only because a snapshot had not come to them yet, with that row.
    pub late_rows: Vec<(Bytes, Bytes)>,
}

/// A file is read only when its ledger is undone.
#[derive(Clone, Debug)]
pub enum Payload {
    Inline(Bytes),
    File(PathBuf),
}

impl Payload {
    pub fn read(&self) -> Result<Bytes> {
        match self {
            Self::Inline(bytes) => Ok(bytes.clone()),
            Self::File(path) => Ok(fs::read(path).with_context(|| format!("cannot read {}", path.display()))?.into()),
        }
    }
}

impl Bundle {
    fn parse(sequence: u32, stored: Bytes) -> Result<Self> {
        version::refuse_newer(
            "the undo journal",
            stored.first().map_or(0, |&version| version.into()),
            IN_A_FILE.into(),
        )?;
        let position = |sequence, at: usize| {
            let (hash, rest) = stored.get(at..)?.split_first_chunk()?;
            Some(Position { sequence, hash: *hash, closed_at: i64::from_be_bytes(*rest.first_chunk()?) })
        };
        let positions = position(sequence, 1).zip(position(sequence.saturating_sub(1), 1 + POSITION_BYTES));
        let (ledger, parent) =
            positions.with_context(|| format!("the undo bundle of ledger {sequence} is not whole"))?;
        Ok(Self {
            ledger,
            parent,
            payload: Payload::Inline(stored.slice(1 + 2 * POSITION_BYTES..)),
            late_rows: Vec::new(),
        })
    }

    /// For the embedded store: each key with the row to put back, in the order in which to do it.
    pub fn overwritten(&self) -> Result<Vec<(Bytes, Option<Bytes>)>> {
        fn part(payload: &mut Bytes) -> Option<Bytes> {
            let length = payload.try_get_u32().ok()? as usize;
            (length <= payload.len()).then(|| payload.split_to(length))
        }
        let damaged = || format!("the undo bundle of ledger {} is damaged", self.ledger.sequence);
        let mut payload = Bytes::from(zstd::decode_all(&*self.payload.read()?).with_context(damaged)?);
        let mut writes = Vec::new();
        while !payload.is_empty() {
            let key = part(&mut payload).with_context(damaged)?;
            let earlier = part(&mut payload).with_context(damaged)?;
            writes.push((key, Some(earlier).filter(|row| !row.is_empty())));
        }
        writes.reverse();
        writes.extend(self.late_rows.iter().map(|(key, row)| (key.clone(), Some(row.clone()))));
        Ok(writes)
    }
}

/// The payload of a bundle of the embedded store, in the making.
#[derive(Default)]
pub struct Overwritten(Vec<u8>);

impl Overwritten {
    pub fn push(&mut self, key: &[u8], earlier: Option<&[u8]>) {
        for part in [key, earlier.unwrap_or_default()] {
            self.0.extend((part.len() as u32).to_be_bytes());
            self.0.extend(part);
        }
    }

    pub fn into_payload(self) -> Result<Vec<u8>> {
        Ok(zstd::bulk::compress(&self.0, 1)?)
    }
}

fn key(prefix: &str, sequence: u32) -> Vec<u8> {
    format!("{prefix}{sequence:08x}").into_bytes()
}

/// Fails if an entry of the database is a bundle that this release cannot read.
pub(super) fn check((key, stored): (Bytes, Bytes)) -> Result<()> {
    let Some(digits) = key.strip_prefix(PREFIX.as_bytes()) else { return Ok(()) };
    Bundle::parse(u32::from_str_radix(str::from_utf8(digits)?, 16)?, stored).map(drop)
}

pub fn insert(changes: &mut Changes, ledger: Position, parent: Position, payload: &[u8]) {
    insert_as(INLINE, changes, ledger, parent, payload);
}

fn insert_as(version: u8, changes: &mut Changes, ledger: Position, parent: Position, payload: &[u8]) {
    let closed_at = ledger.closed_at.to_be_bytes();
    let parent_closed_at = parent.closed_at.to_be_bytes();
    let bundle = [&[version][..], &ledger.hash, &closed_at, &parent.hash, &parent_closed_at, payload].concat();
    changes.insert(key(PREFIX, ledger.sequence), bundle);
}

/// Adds to the [`late_rows`](Bundle::late_rows) of `ledger`.
pub fn insert_late_row(changes: &mut Changes, ledger: u32, row_key: &[u8], row: &[u8]) {
    changes.insert([&key(LATE_PREFIX, ledger), row_key].concat(), row);
}

impl State {
    /// Like [`insert`], for a sink whose rows are elsewhere. A large `packed` ledger is written at once, to its file.
    pub fn keep_ledger(&self, changes: &mut Changes, ledger: Position, parent: Position, packed: &[u8]) -> Result<()> {
        if packed.len() <= MOST_INLINE_BYTES {
            insert(changes, ledger, parent, packed);
            return Ok(());
        }
        let (folder, path) = (self.folder().join(FOLDER), self.payload_path(ledger.sequence));
        let write = || {
            fs::create_dir_all(&folder)?;
            let mut file = File::create(&path)?;
            file.write_all(packed).and_then(|()| file.sync_data())?;
            File::open(&folder)?.sync_all()
        };
        write().with_context(|| format!("cannot write {}", path.display()))?;
        insert_as(IN_A_FILE, changes, ledger, parent, &[]);
        Ok(())
    }

    fn payload_path(&self, sequence: u32) -> PathBuf {
        self.folder().join(FOLDER).join(format!("{sequence:08x}"))
    }

    /// `None` also if its file has been pruned.
    fn bundle(&self, sequence: u32) -> Result<Option<Bundle>> {
        let Some(stored) = self.get(&key(PREFIX, sequence))? else { return Ok(None) };
        let bundle = Bundle::parse(sequence, stored.clone())?;
        if stored[0] != IN_A_FILE {
            return Ok(Some(bundle));
        }
        let path = self.payload_path(sequence);
        let is_there = path.try_exists().with_context(|| format!("cannot read {}", path.display()))?;
        Ok(is_there.then_some(Bundle { payload: Payload::File(path), ..bundle }))
    }

    /// The bundles that chain back from `top`, newest first. Any others are left over from work that was not committed.
    pub fn bundles(&self, top: Option<Position>) -> Result<Vec<Bundle>> {
        let mut bundles = Vec::new();
        let mut wanted = top;
        while let Some(position) = wanted.take().filter(|position| position.sequence > 0) {
            if let Some(mut bundle) =
                self.bundle(position.sequence)?.filter(|bundle| bundle.ledger.hash == position.hash)
            {
                let prefix = key(LATE_PREFIX, position.sequence);
                let late =
                    self.scan(&prefix, None).map(|entry| entry.map(|(key, row)| (key.slice(prefix.len()..), row)));
                bundle.late_rows = late.collect::<Result<_>>()?;
                wanted = Some(bundle.parent);
                bundles.push(bundle);
            }
        }
        Ok(bundles)
    }

    /// Adds to `changes` the removal of the bundles that are final, and of those from ledger `next` on. Their files go
    /// at once.
    pub fn prune_bundles(&self, final_through: u32, next: u32, changes: &mut Changes) -> Result<()> {
        for prefix in [PREFIX, LATE_PREFIX] {
            for (first, last) in [(0, final_through), (next, u32::MAX)] {
                let above_its_rows = [key(prefix, last), vec![u8::MAX]].concat();
                self.remove_range(&key(prefix, first), &above_its_rows, changes)?;
            }
        }
        let folder = self.folder().join(FOLDER);
        let remove_files = || {
            for file in unless_missing(fs::read_dir(&folder))?.into_iter().flatten() {
                let file = file?;
                let sequence = file.file_name().to_str().and_then(|name| u32::from_str_radix(name, 16).ok());
                if sequence.is_some_and(|sequence| sequence <= final_through || next <= sequence) {
                    fs::remove_file(file.path())?;
                }
            }
            io::Result::Ok(())
        };
        remove_files().with_context(|| format!("cannot prune {}", folder.display()))
    }
}
