//! Puts the output of several workers back in order, within a budget of bytes.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// Jobs are numbered from 0, and each yields any number of items.
pub struct Reorder<T> {
    state: Mutex<State<T>>,
    filled: Condvar,
    drained: Condvar,
    budget: usize,
}

struct State<T> {
    /// The job whose items are due.
    head: u64,
    jobs: BTreeMap<u64, Job<T>>,
    bytes: usize,
    closed: bool,
}

struct Job<T> {
    items: VecDeque<(T, usize)>,
    done: bool,
}

impl<T> Default for Job<T> {
    fn default() -> Self {
        Self { items: VecDeque::new(), done: false }
    }
}

impl<T> State<T> {
    fn take_due(&mut self) -> Option<T> {
        while let Some(job) = self.jobs.get_mut(&self.head) {
            if let Some((item, bytes)) = job.items.pop_front() {
                self.bytes -= bytes;
                return Some(item);
            }
            if !job.done {
                break;
            }
            self.jobs.remove(&self.head);
            self.head += 1;
        }
        None
    }
}

impl<T> Reorder<T> {
    pub fn new(budget: usize) -> Self {
        let state = Mutex::new(State { head: 0, jobs: BTreeMap::new(), bytes: 0, closed: false });
        Self { state, filled: Condvar::new(), drained: Condvar::new(), budget }
    }

    fn lock(&self) -> MutexGuard<'_, State<T>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits until `job` may make another item. Returns false if nobody wants it.
    ///
    /// The job that is due may always have one item waiting, or later jobs could starve it of the budget for ever.
    pub fn wait_for_room(&self, job: u64) -> bool {
        let must_wait = |state: &mut State<T>| {
            let is_awaited = state.head == job && state.jobs.get(&job).is_none_or(|job| job.items.is_empty());
            !state.closed && state.bytes >= self.budget && !is_awaited
        };
        !self.drained.wait_while(self.lock(), must_wait).unwrap_or_else(PoisonError::into_inner).closed
    }

    pub fn push(&self, job: u64, item: T, bytes: usize) {
        let mut state = self.lock();
        state.bytes += bytes;
        state.jobs.entry(job).or_default().items.push_back((item, bytes));
        self.filled.notify_one();
    }

    pub fn finish(&self, job: u64) {
        self.lock().jobs.entry(job).or_default().done = true;
        self.filled.notify_one();
    }

    /// The next item in order, unless none comes within `timeout`.
    pub fn pop(&self, timeout: Duration) -> Option<T> {
        let mut item = None;
        drop(self.filled.wait_timeout_while(self.lock(), timeout, |state| {
            let head = state.head;
            item = state.take_due();
            if item.is_some() || state.head != head {
                self.drained.notify_all();
            }
            item.is_none()
        }));
        item
    }

    pub fn close(&self) {
        self.lock().closed = true;
        self.drained.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU64, Ordering};

    use super::*;

    #[test]
    fn items_come_in_order_though_every_one_is_over_the_budget() {
        let (reorder, next_job) = (Reorder::new(1), AtomicU64::new(0));
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| {
                    while let job @ ..50 = next_job.fetch_add(1, Ordering::Relaxed) {
                        for item in 0..job % 4 {
                            assert!(reorder.wait_for_room(job));
                            reorder.push(job, (job, item), 10);
                            assert!(reorder.lock().bytes <= 5 * 10);
                        }
                        reorder.finish(job);
                    }
                });
            }
            for expected in (0..50).flat_map(|job| (0..job % 4).map(move |item| (job, item))) {
                assert_eq!(reorder.pop(Duration::from_secs(60)), Some(expected));
            }
        });
    }
}
