//! ledgertap follows a Stellar ledger data lake, turns each ledger into the tables that users of stellar-etl know, and
//! commits them to Kafka exactly once.
//!
//! As a library it reads typed rows from a lake:
//!
//! ```no_run
//! use ledgertap::lake::{Access, Lake};
//! use ledgertap::tables::{Accounts, Table};
//!
//! let lake = Lake::open("/data/lake", &Access::default())?;
//! lake.for_each(1_000, 1_063, |ledger| {
//!     Accounts::for_each(ledger, |row| println!("{} has {} stroops", row.account_id, row.balance.0))
//! })?;
//! # anyhow::Ok(())
//! ```
//!
//! [`lake`], [`ledger`], [`tables`] and [`schema`] are the library. With `default-features = false` it builds alone,
//! without librdkafka and the databases. The other modules serve the `ledgertap` program, its tests and its benchmark, and may
//! change in any release; docs/architecture.md says what each is for.

#![warn(missing_docs, unsafe_code, clippy::undocumented_unsafe_blocks)]
#![cfg_attr(
    not(feature = "program"),
    allow(dead_code, unused_imports, reason = "the program uses more of each module")
)]

/// Reading a SEP-54 data lake.
pub mod lake {
    pub use crate::objects::Access;
    pub use crate::source::lake::Lake;
}
pub mod ledger;
pub mod schema;
pub mod tables;

#[cfg(feature = "program")]
#[doc(hidden)]
pub mod bench;
#[cfg(feature = "program")]
#[doc(hidden)]
pub mod cli;
#[doc(hidden)]
pub mod sample;

mod contracts;
#[cfg(feature = "program")]
mod engine;
mod error;
#[cfg(feature = "program")]
mod failpoint;
mod format;
#[cfg(feature = "program")]
mod kafka;
mod objects;
mod observe;
#[cfg(feature = "program")]
mod ops;
mod retry;
mod shutdown;
#[cfg(feature = "program")]
mod sink;
mod source;
#[cfg(feature = "program")]
mod state;
mod version;
mod watch;

pub use stellar_xdr as xdr;
