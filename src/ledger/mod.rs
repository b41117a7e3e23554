//! One view of a ledger over every version of its meta: transactions, operations, entry changes, ids and assets.

mod asset;
mod build;
mod calls;
mod change;
mod codec;
mod compact;
mod crew;
mod decode;
pub(crate) mod entry;
mod fees;
mod limits;
mod lists;
mod memo;
mod meta;
mod network;
mod operation;
mod outcome;
mod outline;
#[cfg(feature = "program")]
mod pages;
mod pool;
mod recent;
mod scope;
mod signed;
mod skip;
mod strkey;
mod survey;
mod toid;
mod token;
mod transaction;
mod view;

pub use asset::{Asset, Holding};
pub(crate) use asset::{Words, account_id, credit_asset};
pub(crate) use calls::{Call, Outcome as CallOutcome};
pub(crate) use change::{Change, ChangeKind};
pub(crate) use codec::{Whole, write_xdr};
#[doc(hidden)]
pub use codec::{hash_xdr, to_xdr};
pub(crate) use compact::NetChange;
pub(crate) use crew::Crew;
#[doc(hidden)]
pub use decode::Batch;
pub(crate) use decode::meta_length;
pub(crate) use limits::{MAX_DEPTH, MAX_LEDGER_BYTES, MAX_PROTOCOL, STACK_BYTES, on_deep_stack};
pub use memo::Memo;
pub use meta::Position;
pub(crate) use meta::{Meta, Raw};
pub use network::Network;
pub(crate) use operation::Operation;
pub(crate) use outcome::{Claim, Maker};
pub(crate) use pool::PoolChange;
pub(crate) use scope::{Needs, Scope};
#[cfg(test)]
pub(crate) use skip::tests::{grow, is_caught};
pub(crate) use skip::{Part, Sieve};
pub use strkey::Strkey;
pub use toid::Toid;
pub(crate) use token::{TokenAction, TokenEvent, event_name, symbol, word};
pub(crate) use transaction::{Envelope, Transaction};
pub use view::Ledger;
