//! Memory of its own for one ledger's values.
//!
//! A thread's usual pages never become empty, so ledger after ledger shuffles their free lists, and each small value
//! then costs a miss of the cache. A new heap gives out addresses in order, and its pages are free again with the ledger.
//!
//! It owns nothing: each value is freed as ever, and one that outlives the heap is handed to the usual one.

#![expect(unsafe_code, reason = "mimalloc has no safe call that chooses a thread's heap")]

use mimalloc::{Heap, sys};

/// A smaller ledger gains less than a heap costs.
const LEAST_BYTES: usize = 64 << 10;

/// It is cheapest to drop after the values that were made in it.
pub(super) struct Pages(Option<Heap>);

/// Gives the thread back the heap that it had.
struct Restore(*mut sys::mi_theap_t);

impl Drop for Restore {
    fn drop(&mut self) {
        // SAFETY: that heap was this thread's when `fill` began, and so lives until after `fill` has ended.
        unsafe { sys::mi_theap_set_default(self.0) };
    }
}

impl Pages {
    /// For a ledger with so many bytes of XDR.
    pub fn for_ledger(bytes: usize) -> Self {
        Self((bytes >= LEAST_BYTES).then(Heap::try_new).flatten())
    }

    /// Runs `build`, whose allocations on this thread come from these pages.
    pub fn fill<T>(&self, build: impl FnOnce() -> T) -> T {
        // SAFETY: the heap is borrowed for as long as it is the thread's, which ends here even after a panic.
        let choose = |heap: &Heap| Restore(unsafe { sys::mi_theap_set_default(sys::mi_heap_get_theap(heap.as_ptr())) });
        let _restore = self.0.as_ref().map(choose);
        build()
    }
}

#[cfg(test)]
mod tests {
    use std::alloc::{GlobalAlloc, Layout};

    use mimalloc::MiMalloc;

    use super::*;

    #[test]
    fn only_what_fill_makes_lies_in_the_pages_and_that_may_outlive_them() {
        let (pages, layout) = (Pages::for_ledger(LEAST_BYTES), Layout::new::<u64>());
        // SAFETY: the layout has a size.
        let allocate = || unsafe { MiMalloc.alloc(layout) };
        let within = pages.fill(allocate);
        let panic = std::panic::catch_unwind(|| pages.fill(|| std::panic::resume_unwind(Box::new(()))));
        let after = allocate();
        assert!(panic.is_err());
        assert_eq!([within, after].map(|block| pages.0.as_ref().unwrap().contains(block)), [true, false]);

        let kept = pages.fill(|| vec![7_u8; 100]);
        drop(pages);
        let later = Pages::for_ledger(LEAST_BYTES).fill(|| vec![vec![9_u8; 100]; 1_000]);
        assert!(kept == [7; 100] && later.len() == 1_000);
    }
}
