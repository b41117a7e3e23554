//! What the tests share: the program as a process, lakes, and a consumer's view of Kafka.

mod admin;
pub mod broker;
pub mod http;
pub mod kafka;
pub mod lake;
pub mod process;
pub mod proxy;
pub mod registry;
pub mod released;
pub mod rpc;
pub mod scripts;
pub mod server;
pub mod throttle;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// Far above what anything takes on a busy machine: a test that reaches it has hung.
pub const DEADLINE: Duration = Duration::from_secs(120);

/// Waits until `look` finds something.
#[track_caller]
pub fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(started.elapsed() < DEADLINE, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// A variable that `scripts/e2e` sets.
pub fn e2e(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set: run this test with scripts/e2e"))
}

/// A path in the folder of real ledgers.
pub fn corpus(path: &str) -> PathBuf {
    Path::new(&e2e("E2E_CORPUS")).join(path)
}

/// A certificate or a key that `scripts/kafka` has made.
pub fn tls_file(name: &str) -> String {
    format!("{}/{name}", e2e("E2E_TLS_DIR"))
}

/// Each line of `text` as JSON.
pub fn json_lines(text: &str) -> Vec<serde_json::Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap_or_else(|error| panic!("{error}: {line}"))).collect()
}
