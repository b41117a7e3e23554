//! The program, tested from outside, in one binary.
//!
//! A test that needs a real server is ignored with that reason, and `scripts/e2e` runs it. One whose name has `opt_in`
//! is too slow or too large even for that.

mod stream;
mod support;
