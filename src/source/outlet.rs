//! What every reading needs: a channel that bounds the bytes in it, and tasks and gauges that end with the reading.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU32, Ordering};

use anyhow::Result;
use tokio::sync::mpsc;
use tokio_util::task::AbortOnDropHandle;

use super::{Delivery, Undecoded};
use crate::objects::Health;
use crate::observe::metrics::METRICS;
use crate::shutdown::RUNTIME;

/// The bytes that may wait for a worker, and as many again that may be on their way. A larger ledger waits alone.
pub const BUFFER_BYTES: usize = 16 << 20;

pub struct Outlet {
    sender: mpsc::Sender<Result<Delivery>>,
    /// The sizes of the last items that were sent, the newest first.
    sizes: VecDeque<usize>,
}

impl Outlet {
    /// Runs `reading` until it ends or the receiver is dropped. Its error or panic is the last item, since a channel
    /// that merely closes says that the range is complete.
    pub fn spawn<F>(items: usize, reading: impl FnOnce(Self) -> F) -> mpsc::Receiver<Result<Delivery>>
    where
        F: Future<Output = Result<()>> + Send + 'static,
    {
        let (sender, receiver) = mpsc::channel(items.clamp(1, 1 << 16));
        let reading = spawn_owned(reading(Self { sender: sender.clone(), sizes: VecDeque::new() }));
        RUNTIME.spawn(async move {
            tokio::select! {
                () = sender.closed() => {}
                outcome = reading => if let Err(error) = outcome.unwrap_or_else(|panic| Err(panic.into())) {
                    let _ = sender.send(Err(error)).await;
                }
            }
        });
        receiver
    }

    pub async fn deliver(&mut self, ledger: Undecoded, at_tip: bool) {
        self.send(ledger.size(), Delivery::Ledger { ledger, at_tip }).await;
    }

    pub async fn waiting(&mut self) {
        self.send(0, Delivery::Waiting).await;
    }

    /// Waits until so much has been taken that `size` more bytes fit.
    pub async fn make_room(&mut self, size: usize) {
        let slots = self.sender.max_capacity();
        let mut total = size;
        let fitting = self.sizes.iter().take(slots - 1).take_while(|&&waiting| {
            total += waiting;
            total <= BUFFER_BYTES
        });
        let kept = fitting.count();
        // A closed channel ends the reading through `spawn`.
        let _ = self.sender.reserve_many(slots - kept).await;
        self.sizes.truncate(slots - self.sender.capacity());
    }

    async fn send(&mut self, size: usize, delivery: Delivery) {
        self.make_room(size).await;
        self.sizes.push_front(size);
        let _ = self.sender.send(Ok(delivery)).await;
    }
}

/// Starts work that goes on while a reading waits for other things, and ends when its handle is dropped.
pub fn spawn_owned<T: Send + 'static>(work: impl Future<Output = T> + Send + 'static) -> AbortOnDropHandle<T> {
    AbortOnDropHandle::new(RUNTIME.spawn(work))
}

/// The newest ledger that has been seen in a source.
#[derive(Debug, Default)]
pub struct Tip(AtomicU32);

impl Tip {
    pub fn saw(&self, ledger: u32) {
        self.0.fetch_max(ledger, Ordering::Relaxed);
        METRICS.tip_ledger.inner().fetch_max(ledger.into(), Ordering::Relaxed);
    }

    pub fn get(&self) -> Option<u32> {
        Some(self.0.load(Ordering::Relaxed)).filter(|&tip| tip > 0)
    }
}

/// Shows a hole for as long as it is kept.
pub struct HoleGauge(Health);

impl HoleGauge {
    pub fn at(health: &Health, ledger: u32) -> Self {
        health.hole.set(ledger.into());
        Self(health.clone())
    }
}

impl Drop for HoleGauge {
    fn drop(&mut self) {
        self.0.hole.set(0);
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    #[test]
    fn ledgers_wait_within_the_budget_and_a_larger_one_alone() {
        let (sender, mut receiver) = mpsc::channel(10);
        let mut outlet = Outlet { sender, sizes: VecDeque::new() };
        let mut is_taken = |mebibytes: usize| {
            let ledger = Undecoded::packed(2, "test".into(), vec![0; mebibytes << 20].into());
            outlet.deliver(ledger, false).now_or_never().is_some()
        };

        assert_eq!([6, 6, 6].map(&mut is_taken), [true, true, false]);
        receiver.try_recv().unwrap().unwrap();
        assert_eq!([6, 40].map(&mut is_taken), [true, false]);
        while receiver.try_recv().is_ok() {}
        assert_eq!([40, 1].map(&mut is_taken), [true, false]);
    }

    #[test]
    fn a_reading_that_panics_ends_with_an_error_and_not_as_a_whole_range() {
        let mut deliveries = Outlet::spawn(1, |_| async { panic!("a bug") });

        let error = deliveries.blocking_recv().unwrap().unwrap_err();

        assert!(error.to_string().contains("a bug"), "{error}");
    }
}
