//! `scripts/kafka`, for tests that break a cluster and so need their own.

use std::process::Command;

use tempfile::TempDir;

use super::e2e;
use super::scripts::{output_of, repository};
use super::server::own_port;

fn script() -> Command {
    Command::new(repository("scripts/kafka"))
}

/// Runs Kafka's `AclCommand` on the broker that `scripts/e2e` started.
pub fn acls(words: &str) {
    output_of(script().env("KAFKA_PORT", e2e("E2E_KAFKA_PORT")).arg("acls").args(words.split_whitespace()));
}

/// A cluster that is stopped when it is dropped.
pub struct Cluster {
    scratch: TempDir,
    port: u16,
    nodes: u16,
}

impl Cluster {
    /// Each node takes ten ports, from [`own_port`] of `offset` on.
    pub fn start(offset: u16, nodes: u16) -> Self {
        let cluster = Self { scratch: tempfile::tempdir().unwrap(), port: own_port(offset), nodes };
        cluster.run("start");
        cluster
    }

    pub fn brokers(&self) -> String {
        (0..self.nodes).map(|node| format!("127.0.0.1:{}", self.port + 10 * node)).collect::<Vec<_>>().join(",")
    }

    /// `start`, `kill`, `freeze` or `thaw`, with a node's number or for all.
    pub fn run(&self, words: &str) {
        output_of(&mut self.command(words));
    }

    fn command(&self, words: &str) -> Command {
        let mut command = script();
        command.env("KAFKA_DIR", self.scratch.path().join("kafka")).args(words.split_whitespace());
        command.env("KAFKA_PORT", self.port.to_string()).env("KAFKA_NODES", self.nodes.to_string());
        command
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        let _ = self.command("stop").output();
    }
}
