//! A server that one test has to itself, run by its script.

use std::process::Command;

use tempfile::TempDir;

use super::broker::own_port;
use super::scripts::repository;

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
        let output = self.command(verb).args(arguments).output().unwrap();
        assert!(output.status.success(), "{} {verb}: {}", self.script, String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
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
