//! Notices a declaration that misses its events by a slip in its prefix, and so would leave its table empty.

use std::hash::BuildHasher;
use std::sync::LazyLock;

use foldhash::HashSet;
use parking_lot::Mutex;
use stellar_xdr::ScVal;

use super::table::Typed;
use crate::contracts::{Event, names, text};
use crate::ledger::Strkey;

/// A contract that puts a name or an id among its leading topics has kinds of events without end.
const MOST_KINDS: usize = 10_000;
const MOST_WORDS: usize = 4;

/// The hashes of the kinds of events that were looked at.
static SEEN: LazyLock<Mutex<HashSet<u64>>> = LazyLock::new(Mutex::default);

/// Takes an event that has the prefix of none of its group's `declared` ones. Each kind is looked at once.
pub(super) fn note(declared: &[(Event, Typed)], contract: &[u8; 32], topics: &[ScVal]) {
    let Some((_, first)) = declared.first() else { return };
    let words = Vec::from_iter(topics.iter().take(MOST_WORDS).map_while(text));
    let mut seen = SEEN.lock();
    let kind = seen.hasher().hash_one((first.id.name(), &words));
    if seen.len() >= MOST_KINDS || !seen.insert(kind) {
        return;
    }
    drop(seen);
    let words = Vec::from_iter(words.into_iter().map(|word| String::from_utf8_lossy(word).into_owned()));
    for (event, table) in declared.iter().filter(|(event, _)| names::is_slip_for(&event.prefix, &words)) {
        tracing::warn!(
            "no table has the events of {} whose topics start with {words:?}. If {} is meant for them, correct its \
             prefix, which is {:?}",
            Strkey::Contract(contract),
            table.id,
            event.prefix
        );
    }
}
