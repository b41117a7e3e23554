//! Stopping cleanly, and the runtime on which the program's threads do their networking.

use std::sync::LazyLock;
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::runtime::{Builder, Runtime};
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use crate::error::Fault;

pub(crate) static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    let threads = std::thread::available_parallelism().map_or(1, |cores| cores.get().div_ceil(4).min(4));
    let runtime = Builder::new_multi_thread().worker_threads(threads).thread_name("io").enable_all().build();
    runtime.expect("the system gives a starting process a few threads")
});

/// A request to stop, shared by everything that may wait.
#[derive(Clone, Debug, Default)]
pub struct Shutdown(CancellationToken);

impl Shutdown {
    /// A request that SIGINT, SIGTERM or SIGHUP makes. A second SIGINT or SIGTERM ends the process at once with
    /// `status`, which is as safe as a kill.
    pub fn on_signals(status: i32) -> Result<Self> {
        let _runtime = RUNTIME.enter();
        let mut interrupt = signal(SignalKind::interrupt()).context("cannot handle SIGINT")?;
        let mut terminate = signal(SignalKind::terminate()).context("cannot handle SIGTERM")?;
        let shutdown = Self::default();
        // It is not counted with the others: a closing terminal sends it twice, and systemd may send it with SIGTERM.
        if !is_ignored(SignalKind::hangup()) {
            let mut hangup = signal(SignalKind::hangup()).context("cannot handle SIGHUP")?;
            let handle = shutdown.clone();
            tokio::spawn(async move {
                hangup.recv().await;
                tracing::info!("stopping on SIGHUP");
                handle.request();
            });
        }
        let handle = shutdown.clone();
        tokio::spawn(async move {
            let mut next = async || tokio::select! { _ = interrupt.recv() => (), _ = terminate.recv() => () };
            next().await;
            // In this order, whoever reads the line knows that the request is made.
            handle.request();
            tracing::info!("stopping; a second signal exits at once");
            next().await;
            std::process::exit(status);
        });
        Ok(shutdown)
    }

    /// A request that this one makes too, but not the other way round.
    pub fn child(&self) -> Self {
        Self(self.0.child_token())
    }

    pub fn request(&self) {
        self.0.cancel();
    }

    pub fn is_requested(&self) -> bool {
        self.0.is_cancelled()
    }

    /// Fails with `Stopped` once the request is made.
    pub fn check(&self) -> Result<()> {
        if self.is_requested() { Err(Fault::stopped().into()) } else { Ok(()) }
    }

    /// Blocks this thread on `work`, or fails with `Stopped` as soon as the request is made.
    pub fn block_on<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        RUNTIME.block_on(self.0.run_until_cancelled(work)).unwrap_or_else(|| Err(Fault::stopped().into()))
    }

    pub fn sleep(&self, duration: Duration) -> Result<()> {
        self.block_on(async {
            tokio::time::sleep(duration).await;
            Ok(())
        })
    }
}

/// Whether the parent has this process ignore `signal`, as nohup does. A handler would undo that.
#[allow(unsafe_code, reason = "no safe call reads a signal's action without setting it")]
fn is_ignored(signal: SignalKind) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and without a new action the call only writes the present one there.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal.as_raw_value(), std::ptr::null(), &raw mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}
