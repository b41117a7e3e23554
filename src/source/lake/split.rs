//! A file's ledgers one by one, in the memory of a few.

use std::io::Read;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use tokio::sync::mpsc;

use super::{File, FileRange};
use crate::error::guarded;
use crate::ledger::{Batch, MAX_LEDGER_BYTES, STACK_BYTES, meta_length};
use crate::source::Undecoded;
use crate::source::inflate::measure;
use crate::source::undecoded::damaged;

/// The first ledger, the last, and their count.
const HEADER_BYTES: usize = 12;

impl File {
    /// Its ledgers within `wanted`. The channel closes after them, or after an error.
    pub(super) fn split(self, wanted: FileRange) -> Result<mpsc::Receiver<Result<Undecoded>>> {
        let (sender, receiver) = mpsc::channel(1);
        if self.range.len() == 1 {
            let _ = sender.try_send(Ok(Undecoded::packed(self.range.first, self.name.into(), self.bytes)));
            return Ok(receiver);
        }
        let wanted = FileRange { first: wanted.first.max(self.range.first), last: wanted.last.min(self.range.last) };
        let split = move || {
            let send_all = || self.for_each(wanted, |ledger| sender.blocking_send(Ok(ledger)).is_ok());
            // A channel that merely closes says that the file has no more ledgers.
            if let Err(error) = guarded(send_all) {
                let _ = sender.blocking_send(Err(error));
            }
        };
        let thread = std::thread::Builder::new().name("split".to_owned()).stack_size(STACK_BYTES);
        thread.spawn(split).context("cannot start a thread")?;
        Ok(receiver)
    }

    /// The first ledger that it holds, which in a lake's first file may be later than its name says.
    pub(super) fn first_held(&self) -> u32 {
        let first = Metas::open(&self.bytes).ok().map(|metas| metas.held.first);
        first.filter(|first| (self.range.first..=self.range.last).contains(first)).unwrap_or(self.range.first)
    }

    /// Calls `visit` for as long as it returns true.
    fn for_each(&self, wanted: FileRange, mut visit: impl FnMut(Undecoded) -> bool) -> Result<()> {
        let origin = Arc::<str>::from(self.name.as_str());
        let damage = |ledger: u32| damaged(ledger.max(wanted.first), &origin);
        // zstd's checksum comes last, and is all that guards the parts of a ledger that no hash covers.
        let mut metas = measure(&self.bytes).and_then(|_| Metas::open(&self.bytes)).with_context(|| damage(0))?;
        let held = metas.held;
        let lacks = |ledger| anyhow!("it holds {held} instead").context(damage(ledger));
        if held.first < self.range.first || held.first > wanted.first || held.last > self.range.last {
            return Err(lacks(0));
        }
        for sequence in held.first..=wanted.last {
            if sequence > held.last {
                return Err(lacks(sequence));
            }
            let meta = metas.next(sequence == held.last).with_context(|| damage(sequence))?;
            if sequence >= wanted.first && !visit(Undecoded::from_xdr(sequence, origin.clone(), meta)) {
                break;
            }
        }
        Ok(())
    }
}

/// A window that moves over an inflating batch.
struct Metas<'a> {
    held: FileRange,
    stream: zstd::Decoder<'static, &'a [u8]>,
    window: Vec<u8>,
    /// Where in the window the next ledger begins.
    start: usize,
    /// How much to have at hand before looking for a ledger's end, so that one look is usually enough.
    reach: usize,
}

impl<'a> Metas<'a> {
    fn open(file: &'a [u8]) -> Result<Self> {
        let mut stream = zstd::Decoder::with_buffer(file)?;
        let mut header = Vec::new();
        stream.by_ref().take(HEADER_BYTES as u64).read_to_end(&mut header)?;
        let Batch { first, last, .. } = Batch::open(&header)?;
        Ok(Self { held: FileRange { first, last }, stream, window: Vec::new(), start: 0, reach: 64 << 10 })
    }

    /// Has `reach` bytes at hand, and returns whether there were so many.
    fn fill(&mut self) -> Result<bool> {
        if self.window.len() - self.start < self.reach {
            self.window.drain(..self.start);
            self.start = 0;
            let more = self.reach + self.reach.min(4 << 20) - self.window.len();
            self.window.reserve_exact(more);
            self.stream.by_ref().take(more as u64).read_to_end(&mut self.window)?;
        }
        Ok(self.window.len() - self.start >= self.reach)
    }

    fn next(&mut self, is_last: bool) -> Result<&[u8]> {
        let length = loop {
            let has_more = self.fill()?;
            let rest = &self.window[self.start..];
            if let Some(length) = meta_length(rest)? {
                break length;
            }
            ensure!(has_more, "its XDR is cut short, or has a length that reaches past its end");
            ensure!(
                rest.len() < MAX_LEDGER_BYTES,
                "the ledger is larger than the limit of {} MiB",
                MAX_LEDGER_BYTES >> 20
            );
            self.reach = (rest.len() + rest.len() / 2).min(MAX_LEDGER_BYTES);
        };
        let from = self.start;
        self.start += length;
        if is_last {
            let stray =
                (self.window.len() - self.start) as u64 + std::io::copy(&mut self.stream, &mut std::io::sink())?;
            ensure!(stray == 0, "{stray} stray bytes follow its last ledger");
        }
        Ok(&self.window[from..self.start])
    }
}
