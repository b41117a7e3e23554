//! Work on several threads, with the results in order.

use std::collections::VecDeque;
use std::sync::mpsc;

use anyhow::{Context, Result};
use parking_lot::Mutex;

use crate::ledger::STACK_BYTES;

/// Calls `visit` with what `work` makes of each job, up to the first error. Each thread has a scratch value of its own.
pub fn in_order<J: Send, S: Send, T: Send>(
    threads: usize,
    jobs: impl Iterator<Item = Result<J>>,
    scratch: impl Fn() -> Result<S>,
    work: impl Fn(&mut S, J) -> Result<T> + Sync,
    mut visit: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    let (queue, queued) = mpsc::channel::<(Result<J>, mpsc::Sender<Result<T>>)>();
    let queued = &Mutex::new(queued);
    let work = &work;
    std::thread::scope(move |scope| {
        for _ in 0..threads.max(1) {
            let mut scratch = scratch()?;
            let worker = move || {
                for (job, answer) in std::iter::from_fn(|| queued.lock().recv().ok()) {
                    // Nobody waits for it after an error.
                    let _ = answer.send(job.and_then(|job| work(&mut scratch, job)));
                }
            };
            let thread = std::thread::Builder::new().name("worker".to_owned()).stack_size(STACK_BYTES);
            thread.spawn_scoped(scope, worker).context("cannot start a worker thread")?;
        }
        let mut jobs = jobs.fuse();
        let mut answers = VecDeque::new();
        loop {
            for job in jobs.by_ref().take(2 * threads.max(1) - answers.len()) {
                let (answer, answered) = mpsc::channel();
                answers.push_back(answered);
                queue.send((job, answer)).ok().context("the workers have ended")?;
            }
            let Some(answered) = answers.pop_front() else { return Ok(()) };
            visit(answered.recv().context("a bug stopped a worker; please report it")??)?;
        }
    })
}
