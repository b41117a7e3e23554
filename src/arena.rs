//! Memory for a decoded ledger: one block for each thread, filled from its start and given back all at once.
//!
//! A ledger is tens of thousands of small lists. In the block they lie in the order in which tables read them, and none
//! has to be visited again to be freed. stellar-xdr's types can only use the global allocator, so the block is part of
//! that. In a program with another allocator, [`lend`] builds and drops its value as usual.

#![expect(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout};
use std::cell::Cell;
use std::mem::{self, MaybeUninit};
use std::ptr;

/// Several times what a busy ledger takes. Pages that are never written cost nothing.
const BLOCK_BYTES: usize = 16 << 20;

thread_local! {
    static BLOCK: Cell<Option<Box<[MaybeUninit<u8>]>>> = const { Cell::new(None) };
    /// It needs no destructor, so the allocator can use it all through a thread's life.
    static ARENA: Cell<Arena> = const { Cell::new(Arena::NONE) };
}

#[derive(Clone, Copy)]
struct Arena {
    start: *mut u8,
    size: usize,
    used: usize,
    /// Whether allocations are taken from it. The first that does not fit ends that.
    is_open: bool,
}

impl Arena {
    const NONE: Self = Self { start: ptr::null_mut(), size: 0, used: 0, is_open: false };

    #[inline]
    fn take(layout: Layout) -> Option<*mut u8> {
        let arena = ARENA.get();
        // What a panic allocates outlives the block.
        if !arena.is_open || std::thread::panicking() {
            return None;
        }
        let padding = (arena.start.addr() + arena.used).wrapping_neg() & (layout.align() - 1);
        let end = arena.used + padding + layout.size();
        let fits = end <= arena.size;
        ARENA.set(if fits { Self { used: end, ..arena } } else { Self { is_open: false, ..arena } });
        fits.then(|| arena.start.wrapping_add(arena.used + padding))
    }

    #[inline]
    fn holds(pointer: *mut u8) -> bool {
        let arena = ARENA.get();
        pointer.addr().wrapping_sub(arena.start.addr()) < arena.size
    }
}

/// The program's global allocator: the arena while [`lend`] builds a value, and `A` for all else.
pub struct Allocator<A>(pub A);

// SAFETY: the arena gives each byte out once, aligned as asked, until `lend` has seen the end of all that it gave.
// Whatever it does not hold came from `A`, and goes back there.
unsafe impl<A: GlobalAlloc> GlobalAlloc for Allocator<A> {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are the ones that `A` asks for.
        Arena::take(layout).unwrap_or_else(|| unsafe { self.0.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above, and what the arena gave has this size.
        unsafe {
            let zeroed = Arena::take(layout).inspect(|pointer| pointer.write_bytes(0, layout.size()));
            zeroed.unwrap_or_else(|| self.0.alloc_zeroed(layout))
        }
    }

    #[inline]
    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        if !Arena::holds(pointer) {
            // SAFETY: it came from `A`.
            unsafe { self.0.dealloc(pointer, layout) }
        }
    }

    #[inline]
    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller vouches for the new layout, and a new allocation does not overlap the old one.
        unsafe {
            if !Arena::holds(pointer) {
                return self.0.realloc(pointer, layout, size);
            }
            let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(pointer, layout.size().min(size));
            }
            moved
        }
    }
}

/// Puts back the arena that the thread had before, also after a panic.
struct Restore(Arena);

impl Drop for Restore {
    fn drop(&mut self) {
        ARENA.set(self.0);
    }
}

/// Calls `visit` with the value that `build` makes in the arena. If all of it fitted, it is never dropped.
///
/// # Safety
///
/// All that `build` allocates must be freed by it or owned by the value, and nothing may be moved out of the value through
/// a shared reference.
pub(crate) unsafe fn lend<V, T>(build: impl FnOnce() -> V, visit: impl FnOnce(&V) -> T) -> T {
    let mut block = BLOCK.take().unwrap_or_else(|| Box::new_uninit_slice(BLOCK_BYTES));
    let outcome = {
        let open = Arena { start: block.as_mut_ptr().cast(), size: block.len(), used: 0, is_open: true };
        let _restore = Restore(ARENA.replace(open));
        let value = build();
        let filled = ARENA.get();
        ARENA.set(Arena { is_open: false, ..filled });
        let outcome = visit(&value);
        if filled.is_open && filled.used > 0 {
            mem::forget(value);
        }
        outcome
    };
    BLOCK.set(Some(block));
    outcome
}

#[cfg(test)]
mod tests {
    use std::alloc::System;
    use std::panic::catch_unwind;

    use super::*;

    /// So every test of this crate decodes as the program does.
    #[global_allocator]
    static ALLOCATOR: Allocator<System> = Allocator(System);

    struct Counted<'c>(Vec<Vec<u8>>, &'c Cell<u32>);

    impl Drop for Counted<'_> {
        fn drop(&mut self) {
            self.1.set(self.1.get() + 1);
        }
    }

    fn is_held<T>(list: &[T]) -> bool {
        Arena::holds(list.as_ptr().cast_mut().cast())
    }

    /// Which of the lists of these sizes lay in the arena, and how often their owner was dropped.
    fn lent(sizes: &[usize]) -> (Vec<bool>, u32) {
        let drops = Cell::new(0);
        let build = || Counted(sizes.iter().map(|&size| vec![7; size]).collect(), &drops);
        // SAFETY: the value owns all the lists.
        let held = unsafe { lend(build, |value| value.0.iter().map(|list| is_held(list)).collect()) };
        (held, drops.get())
    }

    #[test]
    fn a_value_is_dropped_only_if_some_of_it_lies_outside_the_arena() {
        assert_eq!(lent(&[1, 100]), (vec![true, true], 0));
        assert_eq!(lent(&[1, BLOCK_BYTES, 1]), (vec![true, false, false], 1));
        assert_eq!(lent(&[]), (vec![], 1));
    }

    #[test]
    fn a_used_block_gives_memory_that_is_aligned_zeroed_and_can_grow() {
        lent(&[1 << 16]);
        let build = || {
            let odd = Box::new(1u8);
            let mut grown = vec![1u128];
            grown.extend(2..100);
            (odd, grown, vec![0u8; 999])
        };
        let visit = |(_, grown, zeros): &(Box<u8>, Vec<u128>, Vec<u8>)| {
            assert!(is_held(grown) && grown.as_ptr().is_aligned() && grown.iter().copied().eq(1..100));
            assert!(is_held(zeros) && zeros.iter().all(|&byte| byte == 0));
        };
        // SAFETY: the value owns all the lists.
        unsafe { lend(build, visit) }
    }

    #[test]
    fn what_a_visitor_makes_outlives_the_arena_and_it_may_use_another() {
        let visit = |outer: &Vec<u8>| {
            lent(&[1 << 16]);
            assert!(is_held(outer));
            outer.clone()
        };
        // SAFETY: the value is the one list.
        let copy = unsafe { lend(|| vec![1; 100], visit) };
        lent(&[1 << 16]);

        assert_eq!(copy, [1; 100]);
    }

    #[test]
    fn a_panic_while_building_keeps_its_message() {
        let build = || -> () { panic!("{:?}", vec![1, 2]) };
        // SAFETY: the list is freed by the panic.
        let panic = catch_unwind(|| unsafe { lend(build, |()| ()) }).unwrap_err();
        lent(&[1 << 16]);

        assert_eq!(panic.downcast_ref::<String>().unwrap(), "[1, 2]");
    }
}
