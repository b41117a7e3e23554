//! Logs the events of declared contracts that no table takes, since a wrong name or prefix leaves a table empty.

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
/// How many kinds are logged although no prefix is close to theirs.
const MOST_LOGGED: usize = 100;
const MOST_WORDS: usize = 4;
const WORD_CHARS: usize = 64;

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
    let is_among_first = seen.len() <= MOST_LOGGED;
    drop(seen);
    let cut = |word| String::from_iter(String::from_utf8_lossy(word).chars().take(WORD_CHARS));
    let words = Vec::from_iter(words.into_iter().map(cut));
    let untaken =
        format!("no table has the events of {} whose topics start with {words:?}", Strkey::Contract(contract));
    match declared.iter().find(|(event, _)| names::is_slip_for(&event.prefix, &words)) {
        Some((event, table)) => {
            tracing::warn!(
                "{untaken}. If {} is meant for them, correct its prefix, which is {:?}",
                table.id,
                event.prefix
            )
        }
        None if is_among_first => tracing::info!("{untaken}. To decode them, declare an event with that prefix"),
        None => {}
    }
}
