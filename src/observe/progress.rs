//! How far a run has come: a bar for a bounded run on a terminal, and otherwise a log line now and then.

use std::fmt::Write;
use std::io::IsTerminal;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressState, ProgressStyle};
use parking_lot::Mutex;

const LOG_EVERY: Duration = Duration::from_secs(10);
const DRAW_EVERY: Duration = Duration::from_millis(100);

static BAR: Mutex<Option<ProgressBar>> = Mutex::new(None);
/// The text beside a [`Task`]'s bar. Setting the bar's own message would wait for the terminal.
static CAPTION: Mutex<String> = Mutex::new(String::new());

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the templates in this file are valid")
}

/// The bar on the screen, until it is dropped. A thread of its own draws it, so that a terminal which is paused does
/// not pause the run.
struct Bar(ProgressBar);

impl Bar {
    fn show(length: u64, style: ProgressStyle) -> Self {
        let bar = ProgressBar::new(length).with_style(style);
        bar.enable_steady_tick(DRAW_EVERY);
        *BAR.lock() = Some(bar.clone());
        Self(bar)
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        self.0.finish_and_clear();
        *BAR.lock() = None;
    }
}

/// ", 2m 30s left", to end a line with, or nothing if that is not known.
pub fn left(seconds: Option<u64>) -> String {
    seconds.map_or_else(String::new, |seconds| {
        format!(", {} left", humantime::format_duration(Duration::from_secs(seconds)))
    })
}

/// Runs `print` with the bar off the screen.
pub fn suspend<T>(print: impl FnOnce() -> T) -> T {
    let bar = BAR.lock().clone();
    match bar {
        Some(bar) => bar.suspend(print),
        None => print(),
    }
}

pub struct Progress {
    first: u32,
    end: Option<u32>,
    bar: Option<Bar>,
    logged_at: Instant,
    ledgers_since: u32,
}

impl Progress {
    pub fn new(first: u32, end: Option<u32>) -> Self {
        let bar = end.filter(|&end| end >= first && std::io::stderr().is_terminal()).map(|end| {
            let style = style("{wide_bar} {human_pos}/{human_len} ledgers, {rate}/s, {eta} left");
            let rate = |state: &ProgressState, out: &mut dyn Write| {
                let _ = write!(out, "{:.0}", state.per_sec());
            };
            Bar::show(u64::from(end - first) + 1, style.with_key("rate", rate))
        });
        Self { first, end, bar, logged_at: Instant::now(), ledgers_since: 0 }
    }

    pub fn reached(&mut self, ledger: u32) {
        if let Some(Bar(bar)) = &self.bar {
            return bar.set_position(u64::from(ledger.saturating_sub(self.first)) + 1);
        }
        self.ledgers_since += 1;
        let elapsed = self.logged_at.elapsed();
        if elapsed >= LOG_EVERY {
            let rate = f64::from(self.ledgers_since) / elapsed.as_secs_f64();
            let left = left(self.end.map(|end| (f64::from(end.saturating_sub(ledger)) / rate) as u64));
            tracing::info!(ledger, "{rate:.1} ledgers a second{left}");
            self.logged_at = Instant::now();
            self.ledgers_since = 0;
        }
    }
}

/// Work of which the part that is done is known, such as a download or a snapshot.
pub struct Task {
    name: String,
    bar: Option<Bar>,
    /// When it first reported, and what part was done by then, perhaps by an earlier run.
    first: Option<(Instant, f64)>,
    done: f64,
    logged_at: Instant,
}

impl Task {
    const STEPS: u64 = 1_000;

    /// It gets a bar on a terminal that shows no other, and logs otherwise.
    pub fn new(name: impl Into<String>) -> Self {
        let is_free = BAR.lock().is_none();
        let bar = (is_free && std::io::stderr().is_terminal()).then(|| {
            let style = style("{wide_bar} {caption}").with_key("caption", |_: &ProgressState, out: &mut dyn Write| {
                let _ = out.write_str(&CAPTION.lock());
            });
            Bar::show(Self::STEPS, style)
        });
        Self { name: name.into(), bar, first: None, done: 0.0, logged_at: Instant::now() }
    }

    /// `done` is from 0 to 1.
    pub fn reached(&mut self, done: f64, detail: impl std::fmt::Display) {
        self.first.get_or_insert_with(|| (Instant::now(), done));
        self.done = done;
        if self.bar.is_none() && self.logged_at.elapsed() < LOG_EVERY {
            return;
        }
        let line = format!("{}: {:.0}%, {detail}{}", self.name, (done * 100.0).floor(), left(self.seconds_left()));
        match &self.bar {
            Some(Bar(bar)) => {
                *CAPTION.lock() = line;
                bar.set_position((done * Self::STEPS as f64) as u64);
            }
            None => {
                tracing::info!("{line}");
                self.logged_at = Instant::now();
            }
        }
    }

    /// At this run's pace so far.
    pub fn seconds_left(&self) -> Option<u64> {
        let (since, from) = self.first.filter(|&(_, from)| self.done > from)?;
        let seconds = since.elapsed().as_secs_f64() * (1.0 - self.done) / (self.done - from);
        Some(seconds.ceil() as u64)
    }
}
