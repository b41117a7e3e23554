//! The released binary, which `scripts/released` builds from git history.

use std::process::Command;
use std::sync::LazyLock;

use super::process::Ledgertap;
use super::scripts::{output_of, repository};

static BINARY: LazyLock<String> =
    LazyLock::new(|| output_of(Command::new(repository("scripts/released")).args(["0.1", "--debug"])));

impl Ledgertap {
    /// The same command line, for the released binary.
    pub fn released(self) -> Self {
        self.given_to(Command::new(BINARY.trim()))
    }
}
