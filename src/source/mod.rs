//! Where ledgers come from. Nothing outside this module knows what a file is.

pub mod archive;
mod failover;
mod inflate;
pub mod lake;
mod lookup;
mod open;
mod outlet;
mod public;
mod rpc;
mod undecoded;

use std::ops::RangeInclusive;
use std::time::Duration;

use anyhow::Result;
use futures::future::BoxFuture;
use stellar_xdr as xdr;
use tokio::sync::mpsc;

use crate::ledger::Network;
#[cfg(test)]
pub use failover::failover_of;
pub use inflate::Inflater;
pub use lookup::{await_closed_from, bounds, close_time, first_closed_from, inspect};
pub use open::{Address, Origin, Origins};
pub use public::default_lake;
pub use undecoded::Undecoded;

/// The first ledger that a network closes. Ledger 1 is its genesis, and has no meta.
pub const FIRST_LEDGER: u32 = 2;

/// A chain of ledgers that knows its bounds, and yields them undecoded and in order.
///
/// An error's [`Cause`](crate::error::Cause) says what is wrong: `NotYet`, `Gone`, `Down`, `Denied` or `Damaged`.
pub trait Source: Send + Sync {
    /// What logs call it. It holds no secret.
    fn name(&self) -> String;

    fn network(&self) -> &Network;

    /// Where `ledger` is or should be, for a message.
    fn locate(&self, ledger: u32) -> String;

    /// The newest ledger that has been seen in it; 0 before any has.
    fn known_tip(&self) -> u32;

    /// Its oldest ledger. `hint` is one that it may have, for a source that cannot be listed.
    fn oldest(&self, hint: Option<u32>) -> BoxFuture<'_, Result<Option<u32>>>;

    /// Its newest ledger, with a hint as for [`oldest`](Self::oldest).
    fn newest(&self, hint: Option<u32>) -> BoxFuture<'_, Result<Option<u32>>>;

    /// Whether it finds its bounds without a hint, so that finding none means that it is still empty.
    fn knows_bounds(&self) -> BoxFuture<'_, Result<bool>>;

    /// One ledger, if it is there.
    fn fetch(&self, ledger: u32) -> BoxFuture<'_, Result<Option<Undecoded>>>;

    /// Whether it has `ledger`.
    fn has(&self, ledger: u32) -> BoxFuture<'_, Result<bool>> {
        Box::pin(async move { Ok(self.fetch(ledger).await?.is_some()) })
    }

    /// Why `ledger`, which [`fetch`](Self::fetch) did not find, is missing: `NotYet` if waiting can bring it, as at
    /// the tip or in a hole, and `Gone` if it is before the oldest.
    fn explain_missing(&self, ledger: u32) -> BoxFuture<'_, anyhow::Error>;

    /// The ledgers from `first` on. Without an `end` it waits at the tip and at holes. The channel closes after `end`
    /// or an error, and dropping it stops the reading.
    fn read(&self, first: u32, end: Option<u32>, prefetch: Prefetch) -> mpsc::Receiver<Result<Delivery>>;

    /// For a `ledger` that could not be fetched, decoded or linked. Returns when reading from it is worth another
    /// try: a half-written file has changed, or another source will serve. Otherwise it gives `error` back. Without
    /// `patience`, the time between warnings, it does not wait.
    fn remedy(&self, ledger: u32, error: anyhow::Error, patience: Option<Duration>) -> BoxFuture<'_, Result<()>>;

    /// The only source that may declare a fork, if that is not this one.
    fn authority(&self) -> Option<&dyn Source> {
        None
    }

    /// Fails with `Mismatch` if the network has been reset and goes on in another place, which a restart would choose.
    fn check_not_replaced(&self) -> BoxFuture<'_, Result<()>> {
        Box::pin(async { Ok(()) })
    }

    /// What its index of transactions says of `hash`, if it has one.
    fn find_transaction(&self, _hash: [u8; 32]) -> BoxFuture<'_, Result<Option<Indexed>>> {
        Box::pin(async { Ok(None) })
    }

    /// An entry as it is now, if it is there and the source keeps entries. It is for a person to look at: no row may
    /// depend on it.
    fn entry<'a>(&'a self, _key: &'a xdr::LedgerKey) -> BoxFuture<'a, Result<Option<xdr::LedgerEntryData>>> {
        Box::pin(async { Ok(None) })
    }
}

/// Where an index has a transaction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Indexed {
    In(u32),
    /// It knows only these ledgers.
    NotIn(RangeInclusive<u32>),
}

/// What a reading yields.
#[derive(Debug)]
pub enum Delivery {
    /// The next ledger. `at_tip` says that the one after is not to be expected soon.
    Ledger { ledger: Undecoded, at_tip: bool },
    /// The next ledger is not there yet.
    Waiting,
}

/// How far to read ahead.
#[derive(Clone, Copy, Debug)]
pub struct Prefetch {
    /// Downloads at one time.
    pub downloads: usize,
    /// Files that wait for a worker.
    pub files: usize,
    /// How long to wait at the tip before each warning.
    pub idle_timeout: Duration,
    /// Whether to keep [`Source::known_tip`] fresh while catching up.
    pub track_tip: bool,
}

impl Default for Prefetch {
    fn default() -> Self {
        Self { downloads: 32, files: 200, idle_timeout: Duration::from_secs(30), track_tip: false }
    }
}
