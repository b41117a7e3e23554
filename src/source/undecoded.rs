//! One ledger as its source had it.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use bytes::Bytes;

use super::Inflater;
use super::lake::FileRange;
use crate::error::{Cause, Fault};
use crate::ledger::{Batch, Crew, Meta, Scope};

/// A ledger that a worker has yet to inflate, decode and check.
#[derive(Clone, Debug)]
pub struct Undecoded {
    /// The number that the source gives it.
    pub sequence: u32,
    /// Where it came from, for a message.
    pub origin: Arc<str>,
    /// A `LedgerCloseMetaBatch` of this ledger alone.
    batch: Bytes,
    is_packed: bool,
}

impl Undecoded {
    /// From a lake's file of one ledger, or from what [`pack`](Self::pack) gave.
    pub fn packed(sequence: u32, origin: Arc<str>, packed: Bytes) -> Self {
        Self { sequence, origin, batch: packed, is_packed: true }
    }

    /// From a bare `LedgerCloseMeta`, which is copied.
    pub fn from_xdr(sequence: u32, origin: Arc<str>, meta: impl AsRef<[u8]>) -> Self {
        let number = sequence.to_be_bytes();
        let batch = [&number, &number, &1u32.to_be_bytes(), meta.as_ref()].concat();
        Self { sequence, origin, batch: batch.into(), is_packed: false }
    }

    /// The memory that it holds.
    pub fn size(&self) -> usize {
        self.batch.len()
    }

    /// Calls `visit` with the ledger. An error of the ledger's own is `Damaged`.
    ///
    /// The thread needs [`STACK_BYTES`](crate::ledger::STACK_BYTES) of stack.
    pub fn decode<T>(&self, inflater: &mut Inflater, visit: impl FnOnce(&Meta) -> Result<T>) -> Result<T> {
        self.decode_within(&Scope::WHOLE, Crew::ALONE, inflater, visit)
    }

    /// [`decode`](Self::decode) for a visitor that reads only what is in `scope`. A large ledger is shared by `crew`.
    pub fn decode_within<T>(
        &self,
        scope: &Scope,
        crew: Crew,
        inflater: &mut Inflater,
        visit: impl FnOnce(&Meta) -> Result<T>,
    ) -> Result<T> {
        let ledger =
            self.open(inflater).and_then(|mut batch| batch.next_within(scope).context("it holds no ledgers")?);
        ledger.with_context(|| damaged(self.sequence, &self.origin))?.visit(crew, visit)
    }

    /// Whether `bytes` stand anywhere in its XDR, which is neither decoded nor checked for this.
    pub fn has_bytes(&self, bytes: &[u8], inflater: &mut Inflater) -> Result<bool> {
        let xdr = self.xdr(inflater).with_context(|| damaged(self.sequence, &self.origin))?;
        Ok(memchr::memmem::find(xdr, bytes).is_some())
    }

    fn xdr<'a>(&'a self, inflater: &'a mut Inflater) -> Result<&'a [u8]> {
        Ok(if self.is_packed { inflater.inflate(&self.batch)? } else { &self.batch })
    }

    fn open<'a>(&'a self, inflater: &'a mut Inflater) -> Result<Batch<'a>> {
        let batch = Batch::open(self.xdr(inflater)?)?;
        let held = FileRange { first: batch.first, last: batch.last };
        ensure!(held == FileRange { first: self.sequence, last: self.sequence }, "it holds {held} instead");
        Ok(batch)
    }

    /// The ledger as an undo bundle keeps it: a zstd batch of one.
    pub fn pack(&self) -> Result<Bytes> {
        Ok(if self.is_packed { self.batch.clone() } else { zstd::bulk::compress(&self.batch, 1)?.into() })
    }
}

/// The context for whatever is wrong with a source's copy of `ledger`.
pub(super) fn damaged(ledger: u32, origin: &str) -> Fault {
    Fault::new(Cause::Damaged, format!("cannot read ledger {ledger} from {origin}"))
}
