//! Valid ledgers built in code, for the demo, the benchmarks and the tests.
//!
//! [`Chain`] simulates a small network and yields its ledgers without end. The builders underneath
//! it make one ledger that holds exactly what a test is about:
//!
//! ```
//! use ledgertap::sample::{Token, entry, header_of, ledger, op, tx, units, usd};
//!
//! let line = entry::trustline("bob", &usd());
//! let payment = op::payment("bob", &usd(), units(5))
//!     .updates(line.clone(), line.balance(units(5)))
//!     .event(Token::asset(&usd()).mint("bob", units(5)));
//! let first = ledger(7).tx(tx("anchor").memo_text("welcome").op(payment)).build();
//! let second = ledger(8).after(&first).build();
//!
//! assert_eq!(header_of(&second).header.previous_ledger_hash, header_of(&first).hash);
//! ```
//!
//! The builders record what they are told and check no rule of the protocol, so they can also make
//! ledgers that no validator would. Text and lists longer than XDR allows are cut to the limit.
//! Hashes and contract ids are real; keys and signatures only have the right shape.

pub mod archive;
pub mod atom;
mod chain;
pub mod change;
mod encoding;
pub mod entry;
pub mod event;
mod lake;
mod ledger;
mod names;
pub mod op;
mod seal;
pub mod spec;
#[cfg(test)]
mod tests;
mod transaction;
pub mod val;

pub use archive::ArchiveWriter;
pub use chain::Chain;
pub use encoding::{digest, hash_of, list};
pub use event::Token;
pub use lake::LakeWriter;
pub use ledger::{LedgerBuilder, header_of, ledger};
pub use names::{
    Holder, Party, account, asset, asset_contract, asset_contract_on, balance_id, coffee, contract, contract_on, eur,
    muxed, muxed_contract, native, pool_id, signer_key, token_contract, units, usd, vault_contract,
};
pub use op::Op;
pub use seal::seal;
pub use transaction::{Tx, tx};

/// The network of everything built here, unless another passphrase is given.
pub const PASSPHRASE: &str = "ledgertap sample network";
