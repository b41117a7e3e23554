//! Standard error behind a queue, so that a reader who stops reading holds up neither the commits nor the exit.
//!
//! tracing-appender's queue does not fit: at the exit it gives a slow reader one second in all, and it reports a stalled
//! one on standard output, where the rows may be.

use std::collections::VecDeque;
use std::io::Write;
use std::sync::Once;
use std::time::Duration;

use parking_lot::{Condvar, Mutex, MutexGuard};
use prometheus_client::metrics::counter::Counter;

use super::metrics::metric;
use super::progress;

/// Beyond this the oldest lines are dropped, since the newest say why a run ended.
const MAX_QUEUED_BYTES: usize = 4 << 20;
/// How long [`flush`] waits for a reader that takes nothing.
const PATIENCE: Duration = Duration::from_secs(3);

metric!(DROPPED: Counter = "log_dropped_lines", "Log lines that standard error did not take");

static QUEUE: Mutex<Queue> = Mutex::new(Queue::EMPTY);
static LINE_QUEUED: Condvar = Condvar::new();
static LINE_WRITTEN: Condvar = Condvar::new();

struct Queue {
    lines: VecDeque<String>,
    bytes: usize,
    /// Dropped lines of which the log has not told yet.
    unreported: u64,
    is_writing: bool,
}

impl Queue {
    const EMPTY: Self = Self { lines: VecDeque::new(), bytes: 0, unreported: 0, is_writing: false };

    fn push(&mut self, line: String) {
        self.bytes += line.len();
        self.lines.push_back(line);
        while self.bytes > MAX_QUEUED_BYTES && self.lines.len() > 1 {
            self.pop();
            self.unreported += 1;
            DROPPED.inc();
        }
    }

    fn pop(&mut self) -> Option<String> {
        self.lines.pop_front().inspect(|line| self.bytes -= line.len())
    }
}

/// Queues `line`, which has its line end. It never waits for the reader.
pub fn write(line: String) {
    static WRITER: Once = Once::new();
    WRITER.call_once(|| {
        let writer = std::thread::Builder::new().name("log".to_owned()).spawn(write_for_ever);
        writer.expect("the system gives a starting process a few threads");
    });
    QUEUE.lock().push(line);
    LINE_QUEUED.notify_one();
}

/// Waits until all that is queued is written, for as long as the reader goes on reading.
pub fn flush() {
    let mut queue = QUEUE.lock();
    while queue.is_writing || !queue.lines.is_empty() {
        if LINE_WRITTEN.wait_for(&mut queue, PATIENCE).timed_out() {
            return;
        }
    }
}

fn write_for_ever() {
    let mut queue = QUEUE.lock();
    loop {
        let Some(line) = queue.pop() else {
            LINE_QUEUED.wait(&mut queue);
            continue;
        };
        // Only once the reader has caught up, or the report would push out another line.
        let dropped = if queue.lines.is_empty() { std::mem::take(&mut queue.unreported) } else { 0 };
        queue.is_writing = true;
        MutexGuard::unlocked(&mut queue, || {
            if progress::suspend(|| std::io::stderr().write_all(line.as_bytes())).is_err() {
                DROPPED.inc();
            }
            if dropped > 0 {
                tracing::warn!("{dropped} lines of this log were dropped while nothing read standard error");
            }
        });
        queue.is_writing = false;
        LINE_WRITTEN.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_queue_drops_its_oldest_lines_and_counts_them() {
        let mut queue = Queue::EMPTY;
        let counted = DROPPED.get();

        "abcdef".chars().for_each(|letter| queue.push(letter.to_string().repeat(MAX_QUEUED_BYTES / 4)));

        assert_eq!((queue.unreported, DROPPED.get() - counted), (2, 2));
        assert_eq!(String::from_iter(std::iter::from_fn(|| queue.pop()?.pop())), "cdef");
        assert_eq!(queue.bytes, 0);
    }
}
