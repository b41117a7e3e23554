//! The released binaries, which `scripts/released` builds from git history.

use std::process::Command;

use super::process::Ledgertap;
use super::scripts::{output_of, repository};

pub const RELEASES: [&str; 2] = ["0.1", "0.2"];

impl Ledgertap {
    /// The same command line, for the binary of one of the [`RELEASES`].
    pub fn released(self, release: &str) -> Self {
        let binary = output_of(Command::new(repository("scripts/released")).args([release, "--debug"]));
        self.given_to(Command::new(binary.trim()))
    }
}
