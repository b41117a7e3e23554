//! One view of a ledger over every version of its meta: transactions, operations, entry changes, ids and assets.

mod asset;
mod build;
mod calls;
mod change;
mod compact;
mod decode;
pub mod entry;
mod fees;
mod input;
mod memo;
mod network;
mod operation;
mod outcome;
mod outline;
mod pool;
mod protocol;
mod scope;
mod skip;
mod strkey;
mod survey;
mod toid;
mod token;
mod transaction;

use std::cell::{OnceCell, RefCell};

use anyhow::{Result, anyhow};
use sha2::{Digest, Sha256};
use stellar_xdr as xdr;
use stellar_xdr::WriteXdr;

pub use asset::{Asset, Holding};
pub(crate) use asset::{account_id, credit_asset};
pub(crate) use calls::Outcome as CallOutcome;
pub use change::{Change, ChangeKind, EntryKey};
pub use compact::NetChange;
pub use decode::{Batch, MAX_DECODED_BYTES, MAX_DEPTH, MAX_LEDGER_BYTES, MAX_PROTOCOL, Meta, Raw, STACK_BYTES};
pub(crate) use input::Whole;
pub use memo::Memo;
pub use network::Network;
pub use operation::Operation;
pub use outcome::{Claim, Maker};
pub use pool::PoolChange;
pub(crate) use scope::{Needs, Scope};
#[cfg(test)]
pub(crate) use skip::tests::{grow, is_caught};
pub(crate) use skip::{Part, Sieve, meta_length};
pub use strkey::Strkey;
pub use toid::Toid;
pub use token::{TokenAction, TokenEvent};
pub(crate) use token::{event_name, symbol};
pub use transaction::{Envelope, Transaction};

/// A ledger's place in a chain.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Position {
    /// The ledger's number.
    pub sequence: u32,
    /// The hash of its header.
    #[serde(with = "const_hex::serde::no_prefix")]
    pub hash: [u8; 32],
    /// When it closed, in milliseconds since the Unix epoch.
    pub closed_at: i64,
}

/// A ledger as tables read it. What several of them need is worked out once, when it is first asked for.
pub struct Ledger<'a> {
    /// The decoded meta.
    pub meta: &'a Meta<'a>,
    /// The network that it belongs to.
    pub network: &'a Network,
    /// The ledger that rows are stamped with.
    pub position: Position,
    reversed: bool,
    transactions: OnceCell<Result<Vec<Transaction<'a>>>>,
    entry_changes: OnceCell<Result<Vec<NetChange<'a>>>>,
    restorations: OnceCell<foldhash::HashMap<EntryKey<'a>, &'a xdr::LedgerEntry>>,
    assets: RefCell<asset::AssetCache<'a>>,
}

impl<'a> Ledger<'a> {
    /// A view of `meta`.
    pub fn new(meta: &'a Meta<'a>, network: &'a Network) -> Self {
        Self {
            meta,
            network,
            position: meta.position,
            reversed: false,
            transactions: OnceCell::new(),
            entry_changes: OnceCell::new(),
            restorations: OnceCell::new(),
            assets: RefCell::default(),
        }
    }

    /// A view whose entry changes take this ledger's back, stamped with the ledger that survives.
    pub(crate) fn reversed(&self, survivor: Position) -> Self {
        Self { position: survivor, reversed: true, ..Self::new(self.meta, self.network) }
    }

    /// The header.
    pub fn header(&self) -> &'a xdr::LedgerHeader {
        &self.meta.header.value.header
    }

    /// The newest protocol that its transactions can have run under. An upgrade follows them, yet shows in the header.
    pub fn applied_protocol(&self) -> u32 {
        self.meta.applied_protocol()
    }

    /// The transactions in apply order, failed ones too.
    ///
    /// Fails if a result has no envelope, which is the sign of a wrong network.
    pub fn transactions(&self) -> Result<&[Transaction<'a>]> {
        shared(self.transactions.get_or_init(|| transaction::pair(self.meta, self.network)))
    }

    /// The net change of each entry of one type, in the order of their keys' XDR.
    pub fn entry_changes(&self, of: xdr::LedgerEntryType) -> Result<&[NetChange<'a>]> {
        let all = shared(self.entry_changes.get_or_init(|| {
            let changes = compact::net_changes(self.meta)?;
            Ok(if self.reversed { changes.into_iter().map(NetChange::reversed).collect() } else { changes })
        }))?;
        let from = &all[all.partition_point(|change| change.entry_type() < of)..];
        Ok(&from[..from.partition_point(|change| change.entry_type() == of)])
    }

    /// The value with which the entry that has the key of `like` came back from the archive, if it did in this ledger.
    pub(crate) fn restored_entry(&self, like: &xdr::LedgerEntry) -> Result<Option<&'a xdr::LedgerEntry>> {
        let restorations: &foldhash::HashMap<EntryKey, _> =
            self.restorations.get_or_init(|| compact::restorations(self.meta));
        Ok(restorations.get(&like.into()).copied())
    }

    /// The keys of the entries that were evicted when the ledger closed.
    pub fn evictions(&self) -> &'a [xdr::LedgerKey] {
        if self.reversed { &[] } else { &self.meta.evicted_keys }
    }
}

fn shared<T>(cached: &Result<Vec<T>>) -> Result<&[T]> {
    cached.as_deref().map_err(|error| anyhow!("{error:#}"))
}

/// Runs `work` on a thread that has the stack for the deepest XDR.
pub(crate) fn on_deep_stack<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work)?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// Appends a value's XDR.
pub fn write_xdr(value: &impl WriteXdr, out: &mut Vec<u8>) {
    value.write_xdr(&mut xdr::Limited::new(out, xdr::Limits::none())).expect("nothing limits a write to memory");
}

/// A value's XDR.
pub fn to_xdr(value: &impl WriteXdr) -> Vec<u8> {
    let mut out = Vec::with_capacity(128);
    write_xdr(value, &mut out);
    out
}

/// The SHA-256 of a value's XDR.
pub fn hash_xdr(value: &impl WriteXdr) -> [u8; 32] {
    Sha256::digest(to_xdr(value)).into()
}
