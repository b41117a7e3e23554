//! How far a run has come: a bar for a bounded run on a terminal, and otherwise a log line now and then.

use std::io::IsTerminal;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressState, ProgressStyle};

const LOG_EVERY: Duration = Duration::from_secs(10);

static BAR: Mutex<Option<ProgressBar>> = Mutex::new(None);

fn set_bar(bar: Option<ProgressBar>) {
    *BAR.lock().unwrap_or_else(PoisonError::into_inner) = bar;
}

/// Runs `print` with the bar off the screen.
pub fn suspend<T>(print: impl FnOnce() -> T) -> T {
    let bar = BAR.lock().unwrap_or_else(PoisonError::into_inner).clone();
    match bar {
        Some(bar) => bar.suspend(print),
        None => print(),
    }
}

pub struct Progress {
    first: u32,
    end: Option<u32>,
    bar: Option<ProgressBar>,
    logged_at: Instant,
    ledgers_since: u32,
}

impl Progress {
    pub fn new(first: u32, end: Option<u32>) -> Self {
        let bar = end.filter(|&end| end >= first && std::io::stderr().is_terminal()).map(|end| {
            let style =
                ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} ledgers, {rate}/s, {eta} left")
                    .unwrap_or_else(|_| ProgressStyle::default_bar())
                    .with_key("rate", |state: &ProgressState, out: &mut dyn std::fmt::Write| {
                        let _ = write!(out, "{:.0}", state.per_sec());
                    });
            ProgressBar::new(u64::from(end - first) + 1).with_style(style)
        });
        set_bar(bar.clone());
        Self { first, end, bar, logged_at: Instant::now(), ledgers_since: 0 }
    }

    pub fn reached(&mut self, ledger: u32) {
        if let Some(bar) = &self.bar {
            return bar.set_position(u64::from(ledger.saturating_sub(self.first)) + 1);
        }
        self.ledgers_since += 1;
        let elapsed = self.logged_at.elapsed();
        if elapsed >= LOG_EVERY {
            let rate = f64::from(self.ledgers_since) / elapsed.as_secs_f64();
            let left = self.end.map_or_else(String::new, |end| {
                let seconds = f64::from(end.saturating_sub(ledger)) / rate;
                format!(", {} left", humantime::format_duration(Duration::from_secs(seconds as u64)))
            });
            tracing::info!(ledger, "{rate:.1} ledgers a second{left}");
            (self.logged_at, self.ledgers_since) = (Instant::now(), 0);
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some(bar) = &self.bar {
            bar.finish_and_clear();
            set_bar(None);
        }
    }
}
