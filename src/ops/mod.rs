//! What operators do to a pipeline. Each returns a typed report, which `cli` prints.

pub mod check;
pub mod contract;
pub mod export_snapshot;
pub mod find;
pub mod held;
pub mod history;
pub mod rewind;
pub mod show;
pub mod status;
pub mod tail;
pub mod verify;
