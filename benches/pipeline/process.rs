//! The real program as a child process, and what it used.

use std::path::Path;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::signal::{Signal, kill};
use nix::sys::time::TimeValLike;
use nix::unistd::Pid;

pub struct Usage {
    /// User and system time, of all its threads.
    pub cpu: Duration,
    pub wall: Duration,
    /// The most memory that was resident.
    pub peak_mib: u64,
    /// What was resident at even steps through the wait.
    resident_mib: Vec<u64>,
}

impl Usage {
    /// The most that was seen resident in each fifth of the run.
    pub fn by_fifth(&self) -> Vec<u64> {
        let fifths = self.resident_mib.chunks(self.resident_mib.len().div_ceil(5).max(1));
        fifths.filter_map(|fifth| fifth.iter().max().copied()).collect()
    }
}

/// A child that is killed when it is dropped.
pub struct Process {
    child: Child,
    started: Instant,
}

/// Starts a command with its default settings, but for `flags`.
pub fn start(command: &str, source: impl AsRef<Path>, range: Option<(u32, u32)>, flags: &[&str]) -> Result<Process> {
    let mut process = Command::new(env!("CARGO_BIN_EXE_ledgertap"));
    process
        .env_clear()
        .args([command, "--log-level", "error", "--log-format", "json", "--source"])
        .arg(source.as_ref())
        .args(flags);
    process.args(range.iter().flat_map(|(first, last)| [format!("-s{first}"), format!("-e{last}")]));
    Ok(Process { child: process.spawn()?, started: Instant::now() })
}

fn children_cpu() -> Result<Duration> {
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN)?;
    Ok(Duration::from_micros((usage.user_time() + usage.system_time()).num_microseconds().unsigned_abs()))
}

impl Process {
    fn memory_mib(&self, field: &str) -> Option<u64> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.child.id())).ok()?;
        Some(status.split_once(field)?.1.split_whitespace().next()?.parse::<u64>().ok()? >> 10)
    }

    pub fn stop(self) -> Result<Usage> {
        kill(Pid::from_raw(self.child.id().cast_signed()), Signal::SIGTERM)?;
        self.wait()
    }

    pub fn wait(mut self) -> Result<Usage> {
        let (before, mut peak_mib, mut resident_mib) = (children_cpu()?, 0, Vec::new());
        loop {
            peak_mib = self.memory_mib("VmHWM:").unwrap_or(peak_mib);
            resident_mib.extend(self.memory_mib("VmRSS:"));
            if let Some(status) = self.child.try_wait()? {
                ensure!(status.success(), "ledgertap ended with {status}");
                ensure!(peak_mib > 0, "ledgertap ended before its memory was read");
                return Ok(Usage {
                    cpu: children_cpu()? - before,
                    wall: self.started.elapsed(),
                    peak_mib,
                    resident_mib,
                });
            }
            std::thread::sleep(Duration::from_millis(10));
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
    }
}
