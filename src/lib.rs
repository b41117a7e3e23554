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
//! ```text
//! lake ──▶ ledger ──▶ tables ──▶ format ──▶ sink
//! bytes    one view   typed      Avro,      Kafka, files, kv
//!          of all     rows       JSON,
//!          XDR forms             Parquet
//!          └────── on all cores, in order ──────┘
//! ```
//!
//! [`lake`], [`ledger`], [`tables`] and [`schema`] are the library. The other modules serve the `ledgertap` program, its
//! tests and its benchmark, and may change in any release:
//!
//! | Module | Job |
//! |---|---|
//! | `format` | Rows as Avro, JSON and Parquet; declarations as schemas, DDL and Markdown |
//! | `store` | sled: the checkpoint and the undo journal |
//! | `sink` | Kafka, files and the embedded store, behind one contract |
//! | `pipeline` | Fetch, transform, put in order, check the chain, commit, undo |
//! | `audit` | `verify`: the topics compared with the lake |
//! | `observe` | Logs, progress, metrics and probes |
//! | `sample` | Valid ledgers built in code |
//! | `bench` | The parts of the benchmark that need the insides |
//! | `cli` | Flags and wiring |

#![warn(missing_docs, unsafe_code, clippy::undocumented_unsafe_blocks)]

/// Reading a SEP-54 data lake.
pub mod lake {
    pub use crate::objects::Access;
    pub use crate::source::lake::Lake;
}
pub mod ledger;
pub mod schema;
pub mod tables;

#[doc(hidden)]
pub mod bench;
#[doc(hidden)]
pub mod cli;
#[doc(hidden)]
pub mod sample;

mod engine;
mod error;
mod failpoint;
mod format;
mod kafka;
mod objects;
mod observe;
mod ops;
mod retry;
mod shutdown;
mod sink;
mod source;
mod state;
mod watch;

pub use stellar_xdr as xdr;
