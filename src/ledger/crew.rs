//! Several threads on one large ledger.

use std::panic::resume_unwind;
use std::thread::Builder;

use parking_lot::{Mutex, MutexGuard};

use super::limits::STACK_BYTES;

/// A smaller ledger is done in a few milliseconds, and is best left in the cache of one core.
const LARGE_BYTES: usize = 4 << 20;
/// The transactions that a thread takes at a time.
const CHUNK: usize = 128;

/// The threads that share the work on a ledger, the calling one among them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Crew(pub usize);

impl Crew {
    pub const ALONE: Self = Self(1);

    /// Those of them that a ledger with so many bytes of XDR is worth.
    pub fn for_ledger(self, bytes: usize) -> Self {
        if bytes < LARGE_BYTES { Self::ALONE } else { self }
    }

    /// Waits until no other crew is at work. Each has all the cores, so two would only double the memory.
    pub fn take_turn(self) -> Option<MutexGuard<'static, ()>> {
        static TURN: Mutex<()> = Mutex::new(());
        (self.0 > 1).then(|| TURN.lock())
    }

    /// Calls `work` with each of `items`, which are begun in their order.
    pub fn for_each<I: Send>(self, items: Vec<I>, work: impl Fn(I) + Sync) {
        let items = Mutex::new(items.into_iter());
        self.run(&|| std::iter::from_fn(|| items.lock().next()).for_each(&work));
    }

    /// What `make` gives for each item and its index, in order.
    pub fn filter_map<I: Sync, T: Send>(self, items: &[I], make: impl Fn(usize, &I) -> Option<T> + Sync) -> Vec<T> {
        let length = if self.0 > 1 { CHUNK } else { items.len().max(1) };
        let mut made = Vec::from_iter(items.chunks(length).map(|chunk| Vec::with_capacity(chunk.len())));
        let chunks = (0..).step_by(length).zip(items.chunks(length)).zip(&mut made);
        self.for_each(chunks.collect(), |((first, chunk), made)| {
            made.extend((first..).zip(chunk).filter_map(|(index, item)| make(index, item)));
        });
        let joined = made.into_iter().reduce(|mut all, more| {
            all.reserve(items.len() - all.len());
            all.extend(more);
            all
        });
        joined.unwrap_or_default()
    }

    /// Frees `items`, which takes a good part of the time that building them did.
    pub fn free<T: Send>(self, mut items: Vec<T>) {
        if self.0 > 1 {
            let chunks =
                std::iter::from_fn(|| (!items.is_empty()).then(|| items.split_off(items.len().saturating_sub(CHUNK))));
            self.for_each(chunks.collect(), drop);
        }
    }

    /// A thread that cannot be started leaves its part to the others.
    fn run(self, work: &(dyn Fn() + Sync)) {
        if self.0 <= 1 {
            return work();
        }
        std::thread::scope(|scope| {
            let start =
                |_| Builder::new().name("crew".to_owned()).stack_size(STACK_BYTES).spawn_scoped(scope, work).ok();
            let others = Vec::from_iter((1..self.0).filter_map(start));
            work();
            others.into_iter().for_each(|thread| thread.join().unwrap_or_else(|panic| resume_unwind(panic)));
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_crew_gives_what_one_thread_does_in_its_order() {
        let items = Vec::from_iter(1_000..1_000 + 5 * CHUNK + 3);
        let expected = Vec::from_iter(items.iter().copied().enumerate().filter(|(_, item)| item % 3 != 0));
        for threads in [1, 2, 9] {
            let make = |index, &item: &usize| (item % 3 != 0).then_some((index, item));
            assert_eq!(Crew(threads).filter_map(&items, make), expected);
            assert_eq!(Crew(threads).filter_map(&[], make), []);
        }
    }
}
