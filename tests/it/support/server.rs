//! A server that one test has to itself, run by its script.

use std::process::Command;

use tempfile::TempDir;

use super::e2e;
use super::scripts::{output_of, repository};

/// A port in the range that `scripts/e2e` leaves to the tests' own servers.
pub fn own_port(offset: u16) -> u16 {
    e2e("E2E_BASE_PORT").parse::<u16>().unwrap() + offset
}

/// It is stopped when it is dropped.
pub struct OwnServer {
    script: &'static str,
    scratch: TempDir,
    pub port: u16,
}

impl OwnServer {
    /// Runs `scripts/<script> start <arguments>`, on the [`own_port`] of `offset`.
    pub fn start(script: &'static str, offset: u16, arguments: &[&str]) -> Self {
        let server = Self { script, scratch: tempfile::tempdir().unwrap(), port: own_port(offset) };
        server.run("start", arguments);
        server
    }

    /// What the script prints for `verb`.
    #[track_caller]
    pub fn run(&self, verb: &str, arguments: &[&str]) -> String {
        output_of(self.command(verb).args(arguments))
    }

    fn command(&self, verb: &str) -> Command {
        let variable = |suffix| format!("{}_{suffix}", self.script.to_uppercase());
        let mut command = Command::new(repository("scripts").join(self.script));
        command.env(variable("DIR"), self.scratch.path().join("server"));
        command.env(variable("PORT"), self.port.to_string()).arg(verb);
        command
    }
}

impl Drop for OwnServer {
    fn drop(&mut self) {
        let _ = self.command("stop").output();
    }
}
