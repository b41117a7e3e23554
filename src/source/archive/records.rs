//! The records of an archive's gzipped files: each is four bytes of mark and length, and then XDR.

use std::fmt::Display;
use std::io::Read;

use anyhow::{Result, anyhow, bail, ensure};
use flate2::read::MultiGzDecoder;
use sha2::{Digest, Sha256};
use stellar_xdr::{self as xdr, ReadXdr};

use crate::error::{Cause, Fault};
use crate::ledger::{MAX_DEPTH, MAX_PROTOCOL, Whole};

/// The largest entries, contracts' code, are a hundredth of this.
const MAX_RECORD_BYTES: usize = 16 << 20;
/// A file may inflate to this many times its size, and [`FREE_BYTES`] more. Real buckets reach about 5 times.
const MAX_RATIO: u64 = 100;
const FREE_BYTES: u64 = 256 << 20;
const BUFFER_BYTES: usize = 128 << 10;
const MARK: u32 = 1 << 31;

pub fn damaged(name: &str, why: impl Display) -> anyhow::Error {
    Fault::new(Cause::Damaged, format!("{name} is damaged: {why}")).into()
}

pub struct Records<R> {
    input: MultiGzDecoder<R>,
    buffer: Vec<u8>,
    /// The part of the buffer that is inflated and not yet passed.
    unread: std::ops::Range<usize>,
    current: std::ops::Range<usize>,
    inflated: u64,
    limit: u64,
    hasher: Option<Sha256>,
}

impl<R: Read> Records<R> {
    /// `size` is that of the gzipped input.
    pub fn new(input: R, size: u64) -> Self {
        Self {
            input: MultiGzDecoder::new(input),
            buffer: vec![0; BUFFER_BYTES],
            unread: 0..0,
            current: 0..0,
            inflated: 0,
            limit: size.saturating_mul(MAX_RATIO).saturating_add(FREE_BYTES),
            hasher: None,
        }
    }

    pub fn hashing(self) -> Self {
        Self { hasher: Some(Sha256::new()), ..self }
    }

    /// The hash of all that was inflated, if it was [`hashing`](Self::hashing).
    pub fn hash(self) -> Option<[u8; 32]> {
        self.hasher.map(|hasher| hasher.finalize().into())
    }

    /// Where the next record starts in the inflated file.
    pub fn offset(&self) -> u64 {
        self.inflated - self.unread.len() as u64
    }

    /// The XDR of the record that it has moved to.
    pub fn current(&self) -> &[u8] {
        &self.buffer[self.current.clone()]
    }

    /// Moves to the next record, and returns whether there is one.
    pub fn advance(&mut self) -> Result<bool> {
        if !self.fill(4)? {
            ensure!(self.unread.is_empty(), "it is cut short within a record");
            return Ok(false);
        }
        let head = self.buffer[self.unread.clone()].first_chunk().map_or(0, |bytes| u32::from_be_bytes(*bytes));
        let length = (head & !MARK) as usize;
        ensure!(head & MARK != 0, "what it inflates to has no record mark at byte {}", self.offset());
        ensure!(
            length <= MAX_RECORD_BYTES,
            "a record claims a length of {length} bytes, and the limit is {} MiB",
            MAX_RECORD_BYTES >> 20
        );
        ensure!(self.fill(4 + length)?, "it is cut short within a record");
        self.current = self.unread.start + 4..self.unread.start + 4 + length;
        self.unread.start = self.current.end;
        Ok(true)
    }

    /// Skips at most a buffer's worth of what lies before `offset`, and returns whether it has arrived.
    pub fn skip_towards(&mut self, offset: u64) -> Result<bool> {
        if self.offset() < offset {
            ensure!(self.fill(1)?, "it is cut short");
            self.unread.start += (offset - self.offset()).min(self.unread.len() as u64) as usize;
        }
        Ok(self.offset() >= offset)
    }

    /// Inflates until `wanted` bytes are unread, and returns whether the file has that many.
    fn fill(&mut self, wanted: usize) -> Result<bool> {
        while self.unread.len() < wanted {
            if self.unread.start > 0 {
                self.buffer.copy_within(self.unread.clone(), 0);
                self.unread = 0..self.unread.len();
            }
            self.buffer.resize(wanted.max(BUFFER_BYTES), 0);
            let room = &mut self.buffer[self.unread.end..];
            let count = match self.input.read(room) {
                Ok(0) => return Ok(false),
                Ok(count) => count,
                Err(error) if error.kind() == std::io::ErrorKind::UnexpectedEof => {
                    bail!("its gzip stream is cut short")
                }
                Err(error) => bail!("it cannot be read as gzip ({error})"),
            };
            self.hasher.iter_mut().for_each(|hasher| hasher.update(&room[..count]));
            self.unread.end += count;
            self.inflated += count as u64;
            ensure!(
                self.inflated <= self.limit,
                "it inflates to more than the limit of {MAX_RATIO} times its size, as only a gzip bomb does"
            );
        }
        Ok(true)
    }
}

/// The value that `bytes` hold, with nothing after it.
pub fn decode<T: ReadXdr>(bytes: &[u8]) -> Result<T> {
    let mut input = Whole::limited(bytes);
    let value = T::read_xdr(&mut input).map_err(explain)?;
    ensure!(input.inner.0.is_empty(), "{} stray bytes follow a record's XDR", input.inner.0.len());
    Ok(value)
}

pub fn explain(error: xdr::Error) -> anyhow::Error {
    match error {
        xdr::Error::DepthLimitExceeded => anyhow!("a record nests deeper than the limit of {MAX_DEPTH} levels"),
        xdr::Error::LengthLimitExceeded | xdr::Error::Io(_) => anyhow!("a record's XDR reaches past its end"),
        other => anyhow!("a record's XDR is not that of any protocol up to {MAX_PROTOCOL} ({other})"),
    }
}
