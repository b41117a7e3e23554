//! Remembers what takes a hash to work out. A ledger names the same few assets thousands of times, and so does the next.

use std::cell::RefCell;
use std::hash::Hash;

/// Several times the assets of a busy ledger. With so many, all are forgotten.
const MOST: usize = 3_000;

/// The last results of a pure function, for one thread.
pub(super) struct Recent<K, V>(RefCell<foldhash::HashMap<K, V>>);

impl<K, V> Default for Recent<K, V> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<K: Hash + Eq, V> Recent<K, V> {
    #[inline]
    pub fn find<T>(&self, key: &K, read: impl FnOnce(&V) -> Option<T>) -> Option<T> {
        self.0.borrow().get(key).and_then(read)
    }

    pub fn keep(&self, key: K, value: V) {
        let mut known = self.0.borrow_mut();
        if known.len() == MOST {
            known.clear();
        }
        known.insert(key, value);
    }

    #[inline]
    pub fn get_or(&self, key: K, work_out: impl FnOnce() -> V) -> V
    where
        V: Copy,
    {
        self.find(&key, |value| Some(*value)).unwrap_or_else(|| {
            let value = work_out();
            self.keep(key, value);
            value
        })
    }
}
