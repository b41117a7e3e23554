//! The real program as a child process, and what it used.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::signal::{Signal, kill};
use nix::sys::time::TimeValLike;
use nix::unistd::Pid;

use crate::input::Ledgers;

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
    pub fn cpu_seconds(&self) -> f64 {
        self.cpu.as_secs_f64()
    }

    pub fn seconds(&self) -> f64 {
        self.wall.as_secs_f64()
    }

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

/// A build of ledgertap.
pub struct Binary {
    pub name: &'static str,
    path: PathBuf,
}

impl Binary {
    pub fn current() -> Self {
        Self { name: "current", path: env!("CARGO_BIN_EXE_ledgertap").into() }
    }

    pub fn released(path: Option<PathBuf>, is_debug: bool) -> Result<Self> {
        let build = || released_path(if is_debug { &["--debug"] } else { &[] });
        Ok(Self { name: "released", path: path.map_or_else(build, Ok)? })
    }

    /// A command with its default settings, but for the flags in `words`.
    pub fn command(&self, words: &str) -> Run {
        let mut command = Command::new(&self.path);
        command.env_clear().env("LEDGERTAP_LOG_LEVEL", "error").stdout(Stdio::null());
        Run(command).words(words).words("--log-format json")
    }
}

/// One of the project's scripts.
pub fn script(name: &str) -> Command {
    Command::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("scripts").join(name))
}

/// What `scripts/released` prints for the last release.
pub fn released_path(options: &[&str]) -> Result<PathBuf> {
    let output = script("released").args(options).stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "cannot build the released binary: give one with --released");
    Ok(String::from_utf8(output.stdout)?.trim().into())
}

/// A command that has yet to start.
pub struct Run(Command);

impl Run {
    pub fn words(mut self, words: &str) -> Self {
        self.0.args(words.split_whitespace());
        self
    }

    pub fn flag(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.0.arg(name).arg(value);
        self
    }

    pub fn over(self, ledgers: &Ledgers) -> Self {
        self.flag("--source", &ledgers.root).words(&format!("-s {} -e {}", ledgers.first, ledgers.last()))
    }

    /// Has it write its usual log to a new file.
    pub fn logging_to(mut self, path: &Path) -> Result<Self> {
        self.0.stderr(std::fs::File::create(path)?);
        Ok(self.words("--log-level info"))
    }

    pub fn start(mut self) -> Result<Process> {
        Ok(Process { child: self.0.spawn()?, started: Instant::now() })
    }

    pub fn run(self) -> Result<Usage> {
        let words = format!("{:?}", self.0);
        self.start()?.wait().context(words)
    }
}

pub fn children_cpu() -> Result<Duration> {
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN)?;
    Ok(Duration::from_micros((usage.user_time() + usage.system_time()).num_microseconds().unsigned_abs()))
}

impl Process {
    fn memory_mib(&self, field: &str) -> Option<u64> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.child.id())).ok()?;
        Some(status.split_once(field)?.1.split_whitespace().next()?.parse::<u64>().ok()? >> 10)
    }

    /// The most memory that has been resident so far.
    pub fn peak_mib(&self) -> Result<u64> {
        self.memory_mib("VmHWM:").context("ledgertap has ended")
    }

    pub fn stop(self) -> Result<Usage> {
        let peak_mib = self.peak_mib()?;
        kill(Pid::from_raw(self.child.id().cast_signed()), Signal::SIGTERM)?;
        self.wait_with_peak(peak_mib)
    }

    pub fn wait(self) -> Result<Usage> {
        self.wait_with_peak(0)
    }

    fn wait_with_peak(mut self, mut peak_mib: u64) -> Result<Usage> {
        let before = children_cpu()?;
        let mut resident_mib = Vec::new();
        loop {
            peak_mib = self.peak_mib().unwrap_or(peak_mib);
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
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
