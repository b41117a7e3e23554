//! One ledger as its source had it.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use bytes::Bytes;

use super::lake::Inflater;
use crate::error::{Cause, Fault};
use crate::ledger::{Batch, Meta};

/// A ledger that a worker has yet to inflate, decode and check.
#[derive(Clone, Debug)]
pub struct Undecoded {
    /// The number that the source gives it.
    pub sequence: u32,
    /// Where it came from, for a message.
    pub origin: Arc<str>,
    /// A zstd `LedgerCloseMetaBatch` of this ledger alone.
    packed: Bytes,
}

impl Undecoded {
    /// From what [`pack`](Self::pack) gave.
    pub fn packed(sequence: u32, origin: Arc<str>, packed: Bytes) -> Self {
        Self { sequence, origin, packed }
    }

    /// Calls `visit` with the ledger. An error of the ledger's own is `Damaged`.
    ///
    /// The thread needs [`STACK_BYTES`](crate::ledger::STACK_BYTES) of stack.
    pub fn decode<T>(&self, inflater: &mut Inflater, visit: impl FnOnce(&Meta) -> Result<T>) -> Result<T> {
        let meta = inflater.inflate(&self.packed).and_then(|xdr| {
            let mut batch = Batch::open(xdr)?;
            ensure!((batch.first, batch.last) == (self.sequence, self.sequence), "it holds other ledgers");
            batch.next().context("it holds no ledgers")?
        });
        let damaged =
            || Fault::new(Cause::Damaged, format!("cannot read ledger {} from {}", self.sequence, self.origin));
        visit(&meta.with_context(damaged)?)
    }

    /// The ledger, whose decoded form is `meta`, as an undo bundle keeps it: a zstd batch of one.
    pub fn pack(&self, _meta: &Meta) -> Result<Bytes> {
        Ok(self.packed.clone())
    }
}
