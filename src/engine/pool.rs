//! Threads that work on a series of jobs side by side, and give the results in order, within a budget of bytes.

use std::collections::BTreeMap;
use std::iter::Fuse;
use std::ops::RangeFrom;
use std::sync::Arc;
use std::thread::{Builder, JoinHandle};
use std::time::Duration;

use anyhow::{Context, Result};
use parking_lot::{Condvar, Mutex};

use crate::error::guarded;
use crate::ledger::STACK_BYTES;
use crate::shutdown::Shutdown;

/// How soon a request to stop is noticed.
pub(super) const TICK: Duration = Duration::from_millis(50);
const NO_THREAD: &str = "cannot start a worker thread";

/// More would only wait for the sink, which is one thread.
pub fn default_threads() -> usize {
    std::thread::available_parallelism().map_or(1, |cores| cores.get().min(4))
}

/// What a pool has for its caller.
pub enum Polled<T> {
    /// The next result. The caller is done with the pool after an error.
    Ready(Result<T>),
    Pending,
    End,
}

/// Dropping it requests its `stop`, and waits for its threads.
pub struct Pool<T> {
    results: Arc<Results<T>>,
    stop: Shutdown,
    threads: Vec<JoinHandle<()>>,
}

struct Results<T> {
    waiting: Mutex<Waiting<T>>,
    filled: Condvar,
    drained: Condvar,
    budget: usize,
}

struct Waiting<T> {
    /// The number of the job whose result is due.
    due: u64,
    /// `None` stands after the last.
    done: BTreeMap<u64, (Option<Result<T>>, usize)>,
    bytes: usize,
    is_closed: bool,
}

/// The jobs that no worker has taken yet, and their numbers.
type Jobs<I> = Mutex<(Fuse<I>, RangeFrom<u64>)>;

impl<T: Send + 'static> Pool<T> {
    /// Each of `workers` gets a thread with the stack for the deepest XDR, and gives a result with its size.
    /// `jobs` is advanced on those threads, and must not block once `stop` is requested.
    pub fn start<J, W>(
        jobs: impl Iterator<Item = Result<J>> + Send + 'static,
        workers: impl IntoIterator<Item = W>,
        budget: usize,
        stop: Shutdown,
    ) -> Result<Self>
    where
        W: FnMut(J) -> Result<(T, usize)> + Send + 'static,
    {
        let jobs = Arc::new(Mutex::new((jobs.fuse(), 0..)));
        let mut pool = Self::without_threads(budget, stop);
        for work in workers {
            let results = pool.results.clone();
            let jobs = jobs.clone();
            pool.threads.push(worker_thread().spawn(move || results.fill(&jobs, work)).context(NO_THREAD)?);
        }
        Ok(pool)
    }

    /// One piece of work on a thread of its own, which gets a request to stop that dropping the pool makes.
    pub fn once(work: impl FnOnce(&Shutdown) -> Result<T> + Send + 'static) -> Result<Self> {
        let stop = Shutdown::default();
        let jobs = std::iter::once(Ok((work, stop.clone())));
        Self::start(jobs, [run_once], 0, stop)
    }
}

/// A [`Pool`] whose workers may borrow. It lasts while `consume` reads the results, and `stop` interrupts that too.
pub fn scoped<J, T: Send, W, R>(
    jobs: impl Iterator<Item = Result<J>> + Send,
    workers: impl IntoIterator<Item = W>,
    budget: usize,
    stop: &Shutdown,
    consume: impl FnOnce(&mut dyn Iterator<Item = Result<T>>) -> Result<R>,
) -> Result<R>
where
    W: FnMut(J) -> Result<(T, usize)> + Send,
{
    let jobs = &Mutex::new((jobs.fuse(), 0..));
    std::thread::scope(|scope| {
        let pool = Pool::without_threads(budget, stop.clone());
        for work in workers {
            let results = pool.results.clone();
            worker_thread().spawn_scoped(scope, move || results.fill(jobs, work)).context(NO_THREAD)?;
        }
        consume(&mut std::iter::from_fn(|| pool.wait().transpose()))
    })
}

fn worker_thread() -> Builder {
    Builder::new().name("worker".to_owned()).stack_size(STACK_BYTES)
}

fn run_once<T>((work, stop): (impl FnOnce(&Shutdown) -> Result<T>, Shutdown)) -> Result<(T, usize)> {
    Ok((work(&stop)?, 0))
}

impl<T> Pool<T> {
    fn without_threads(budget: usize, stop: Shutdown) -> Self {
        let waiting = Mutex::new(Waiting { due: 0, done: BTreeMap::new(), bytes: 0, is_closed: false });
        let results = Arc::new(Results { waiting, filled: Condvar::new(), drained: Condvar::new(), budget });
        Self { results, stop, threads: Vec::new() }
    }

    /// The next result, or `None` after the last.
    fn wait(&self) -> Result<Option<T>> {
        loop {
            self.stop.check()?;
            match self.poll(TICK) {
                Polled::Ready(outcome) => return outcome.map(Some),
                Polled::Pending => {}
                Polled::End => return Ok(None),
            }
        }
    }

    /// The request to stop, which dropping the pool then no longer makes. It is for a result that goes on using it.
    pub fn take_stop(&mut self) -> Shutdown {
        std::mem::take(&mut self.stop)
    }

    /// Waits for the next result, for up to `timeout`.
    pub fn poll(&self, timeout: Duration) -> Polled<T> {
        let results = &self.results;
        let mut waiting = results.waiting.lock();
        results.filled.wait_while_for(&mut waiting, |waiting| !waiting.done.contains_key(&waiting.due), timeout);
        let due = waiting.due;
        match waiting.done.remove(&due) {
            None => Polled::Pending,
            Some((None, _)) => {
                waiting.done.insert(due, (None, 0));
                Polled::End
            }
            Some((Some(outcome), bytes)) => {
                waiting.due += 1;
                waiting.bytes -= bytes;
                results.drained.notify_all();
                Polled::Ready(outcome)
            }
        }
    }
}

impl<T> Results<T> {
    /// One worker's life.
    fn fill<J>(&self, jobs: &Jobs<impl Iterator<Item = Result<J>>>, mut work: impl FnMut(J) -> Result<(T, usize)>) {
        loop {
            let (number, job) = {
                let (jobs, numbers) = &mut *jobs.lock();
                (numbers.next().unwrap_or(u64::MAX), guarded(|| jobs.next().transpose()))
            };
            if !self.wait_for_room(number) {
                return;
            }
            let outcome = job.transpose().map(|job| guarded(|| work(job?)));
            let is_last = !matches!(outcome, Some(Ok(_)));
            self.push(number, outcome);
            if is_last {
                return;
            }
        }
    }

    /// Returns false if nobody wants the job's result. The job that is due never waits, or later ones could starve it.
    fn wait_for_room(&self, job: u64) -> bool {
        let mut waiting = self.waiting.lock();
        self.drained.wait_while(&mut waiting, |waiting| {
            !waiting.is_closed && waiting.bytes >= self.budget && waiting.due != job
        });
        !waiting.is_closed
    }

    fn push(&self, job: u64, outcome: Option<Result<(T, usize)>>) {
        let bytes = outcome.as_ref().and_then(|outcome| outcome.as_ref().ok()).map_or(0, |(_, bytes)| *bytes);
        let mut waiting = self.waiting.lock();
        waiting.bytes += bytes;
        waiting.done.insert(job, (outcome.map(|outcome| outcome.map(|(result, _)| result)), bytes));
        self.filled.notify_one();
    }
}

impl<T> Drop for Pool<T> {
    fn drop(&mut self) {
        self.stop.request();
        self.results.waiting.lock().is_closed = true;
        self.results.drained.notify_all();
        for thread in self.threads.drain(..) {
            // A worker reports its own panic as a result.
            let _ = thread.join();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_come_in_order_though_every_one_is_over_the_budget() {
        let pool = Pool::start((0..50).map(Ok), [|job: u32| Ok((job, 10)); 4], 1, Shutdown::default()).unwrap();
        for expected in 0..50 {
            assert!(matches!(pool.poll(Duration::from_secs(60)), Polled::Ready(Ok(job)) if job == expected));
            assert!(pool.results.waiting.lock().bytes <= 5 * 10);
        }
        assert!(matches!(pool.poll(Duration::from_secs(60)), Polled::End));
    }

    #[test]
    fn a_scoped_pool_ends_when_its_reader_leaves_though_the_jobs_have_not() {
        let stop = Shutdown::default();
        let stalled = std::iter::repeat_with(|| stop.sleep(Duration::from_secs(3_600)).map(|()| 0));
        let words = ["a", "b", "c"].map(str::to_owned);
        let look_up = |job: usize| Ok((words[job].as_str(), 1));

        let read = scoped((0..3).map(Ok).chain(stalled), [look_up; 2], 1, &stop, |results| {
            results.take(3).collect::<Result<String>>()
        });

        assert_eq!(read.unwrap(), "abc");
    }
}
