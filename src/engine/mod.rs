//! The one loop that every command runs: plan, claim, read, check the chain, write, commit.
//!
//! The calling thread drives the sink. Whatever interrupts it is met in one of two ways. After trouble with the source,
//! be it an outage, a fork or a half-written file, it drops the workers and reads again from the checkpoint. After
//! trouble with the sink it drops the session, and claims the pipeline again to learn where that stands.
//!
//! No file here needs one that needs it. From the bottom: `pool` and `workers` read; `plan` decides; `writer` alone moves
//! the checkpoint; `jobs` write between ledgers; `follow` is one session, and `run` one session after another.

pub mod census;
mod chain;
mod claim;
mod claimant;
mod follow;
mod fork;
mod jobs;
mod key_hash;
mod lookout;
mod pace;
mod plan;
pub mod pool;
mod range;
mod request;
mod run;
mod setup;
#[cfg(test)]
mod simulation;
mod standby;
mod start;
mod undo;
mod workers;
mod writer;

pub use claimant::{Claimant, Summary};
pub use plan::Plan;
pub use range::{AskedRange, AskedTime, EndLedger, Range, Shard, StartLedger};
pub use request::{Request, TableChoice};
pub use setup::{DEFAULT_LEASE, Engine, OnFork};
pub use undo::{Retractor, check_floor};
pub use workers::Reader;
