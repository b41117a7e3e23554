//! Logs, on standard error.

use std::cell::Cell;
use std::io::{self, IsTerminal, Write};
use std::sync::Once;

use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use super::{progress, secrets};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum LogFormat {
    Text,
    Json,
}

/// Sends this crate's events up to `level` to standard error. Libraries are heard only at `trace`: what they report
/// reaches the log through our own errors.
pub fn init(format: LogFormat, level: LevelFilter) {
    let libraries = if level == LevelFilter::TRACE { LevelFilter::DEBUG } else { LevelFilter::OFF };
    let filter = Targets::new().with_target(env!("CARGO_CRATE_NAME"), level).with_default(libraries);
    let layer = tracing_subscriber::fmt::layer().with_target(false).with_writer(|| Stderr);
    let layer = match format {
        LogFormat::Text => {
            layer.with_ansi(io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none()).boxed()
        }
        LogFormat::Json => layer.json().flatten_event(true).boxed(),
    };
    // The filter is global: a per-layer one drops the event that follows a library's `log_enabled!`.
    // This fails only if a program that embeds the commands has its own subscriber, which then gets the events.
    let _ = tracing_subscriber::registry().with(layer).with(filter).try_init();
}

/// Writes one or more whole lines to standard error, scrubbed, and above the progress bar.
pub fn print(text: &str) {
    // A log that cannot be written is no reason to stop the data.
    let _ = progress::suspend(|| io::stderr().write_all(secrets::scrub(text).as_bytes()));
}

struct Stderr;

impl Write for Stderr {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        print(&String::from_utf8_lossy(event));
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Runs `work`, which catches its own panics, without their message and backtrace on standard error.
pub fn without_panic_message<T>(work: impl FnOnce() -> T) -> T {
    thread_local!(static QUIET: Cell<bool> = const { Cell::new(false) });
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            if !QUIET.get() {
                usual(panic);
            }
        }));
    });
    QUIET.set(true);
    let result = work();
    QUIET.set(false);
    result
}
