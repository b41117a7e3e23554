//! What to make of a source that disagrees with what was committed. It only asks, and so is the same for any source.
//!
//! It is a fork only if the source's own ledgers link up, from the disagreement back to a ledger that both share.
//! Anything less is damage, and is never a reason to undo.

use anyhow::Result;

use crate::error::Cause;
use crate::ledger::Position;
use crate::source::FIRST_LEDGER;
use crate::state::Checkpoint;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Link {
    pub position: Position,
    pub parent: [u8; 32],
}

/// A source's chain.
pub trait Links {
    fn link(&self, ledger: u32) -> Result<Option<Link>>;

    fn newest(&self, hint: u32) -> Result<Option<u32>>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// As far as can be seen, the source is on our chain.
    Same,
    /// So it is, but it ends at this ledger, before ours.
    Behind(u32),
    /// This many of the journal's ledgers are not on the source's chain.
    Fork(usize),
    /// The chains part before the journal begins. They differ at this ledger.
    TooDeep(u32),
    /// The chains differ at this ledger, and the source lacks the one before, in which they might meet.
    Untraceable(u32),
    /// The source's ledger with this number does not follow its own ledger before.
    Broken(u32),
}

/// What the committed ledger and the one after it show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Settled(Verdict),
    /// The source's nearest ledger is not known to be on our chain. [`trace`] tells more, with the journal.
    Doubtful(Link),
}

/// `wants_next` says whether the run will read the ledger after `last`.
pub fn compare(source: &dyn Links, last: Position, start_ledger: u32, wants_next: bool) -> Result<Comparison> {
    // A next ledger that cannot be read is for the reading to report, in its turn.
    let next = readable(source, last.sequence.saturating_add(1))?;
    let own = match source.link(last.sequence) {
        Err(_) if next.is_some_and(|next| next.parent == last.hash) => None,
        outcome => outcome?,
    };
    let nearest = match (own, next) {
        (Some(own), Some(next))
            if next.parent != own.position.hash && (wants_next || own.position.hash != last.hash) =>
        {
            return Ok(Comparison::Settled(Verdict::Broken(next.position.sequence)));
        }
        (Some(link), _) | (None, Some(link)) => Some(link),
        (None, None) => match source.newest(start_ledger)? {
            Some(newest) if newest < last.sequence => readable(source, newest)?,
            _ => None,
        },
    };
    let doubtful = nearest.filter(|link| link.position.hash != last.hash && link.parent != last.hash);
    Ok(doubtful.map_or(Comparison::Settled(Verdict::Same), Comparison::Doubtful))
}

/// Follows the source's chain down from `top`. `ours` is the committed chain as far as it is known, newest first.
pub fn trace(source: &dyn Links, top: Link, ours: &[Position], checkpoint: &Checkpoint) -> Result<Verdict> {
    let last = ours[0];
    let depth_of =
        |sequence: u32| Some(last.sequence.checked_sub(sequence)? as usize).filter(|&depth| depth < ours.len());
    match depth_of(top.position.sequence) {
        Some(depth) if ours[depth].hash == top.position.hash => return Ok(Verdict::Behind(top.position.sequence)),
        None if top.position.sequence < last.sequence => return far_behind(source, top, last, checkpoint),
        _ => {}
    }
    let mut child = top;
    loop {
        let sequence = child.position.sequence;
        // A network that is reset keeps its genesis, so to share only that is no fork.
        if sequence <= FIRST_LEDGER {
            return Ok(Verdict::TooDeep(sequence));
        }
        let parent = source.link(sequence - 1)?;
        if parent.is_some_and(|parent| parent.position.hash != child.parent) {
            return Ok(Verdict::Broken(sequence));
        }
        match (depth_of(sequence - 1), parent) {
            (Some(depth), _) if ours[depth].hash == child.parent => return Ok(Verdict::Fork(depth)),
            (Some(_), Some(parent)) => child = parent,
            (Some(depth), None) if depth + 1 < ours.len() => return Ok(Verdict::Untraceable(sequence)),
            _ => return Ok(Verdict::TooDeep(sequence.min(last.sequence))),
        }
    }
}

/// For a source that ends before the journal begins. If a fork escapes this, its next ledger will not link.
fn far_behind(source: &dyn Links, top: Link, last: Position, checkpoint: &Checkpoint) -> Result<Verdict> {
    let is_reset = match (source.link(checkpoint.start_ledger)?, &checkpoint.start_hash) {
        (Some(start), Some(hash)) => const_hex::encode(start.position.hash) != *hash,
        // On one chain, a lower ledger never closes later.
        _ => top.position.closed_at > last.closed_at,
    };
    let newest = top.position.sequence;
    Ok(if is_reset { Verdict::TooDeep(checkpoint.start_ledger.min(newest)) } else { Verdict::Behind(newest) })
}

fn readable(source: &dyn Links, ledger: u32) -> Result<Option<Link>> {
    source.link(ledger).or_else(|error| if Cause::of(&error) == Some(Cause::Damaged) { Ok(None) } else { Err(error) })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::fault;
    use crate::state::Format;

    /// A letter for each ledger from 10 on: the chain that it is of. `_` is a hole, and `!` a damaged file.
    /// A capital is a ledger of that chain whose parent is of none.
    struct Drawn(&'static str);

    fn position(sequence: u32, chain: u8) -> Position {
        let mut hash = [chain; 32];
        hash[0] = sequence as u8;
        Position { sequence, hash, closed_at: sequence.into() }
    }

    impl Links for Drawn {
        fn link(&self, ledger: u32) -> Result<Option<Link>> {
            let letter = |ledger: u32| self.0.as_bytes().get(ledger.checked_sub(10)? as usize).copied();
            let chain = match letter(ledger) {
                None | Some(b'_') => return Ok(None),
                Some(b'!') => fault!(Damaged, "ledger {ledger}"),
                Some(chain) => chain,
            };
            let before = letter(ledger - 1).filter(u8::is_ascii_alphabetic).unwrap_or(chain).to_ascii_lowercase();
            let parent = position(ledger - 1, if chain.is_ascii_uppercase() { b'?' } else { before }).hash;
            Ok(Some(Link { position: position(ledger, chain.to_ascii_lowercase()), parent }))
        }

        fn newest(&self, _: u32) -> Result<Option<u32>> {
            Ok(Some(9 + self.0.len() as u32))
        }
    }

    /// We have committed chain `a` from 10 to 15, and can undo down to 12.
    fn judge(source: &'static str) -> Verdict {
        let ours: Vec<_> = (12..=15).rev().map(|ledger| position(ledger, b'a')).collect();
        let mut checkpoint = Checkpoint::new("", Format::Json, 10);
        checkpoint.advance(position(10, b'a'));
        match compare(&Drawn(source), ours[0], 10, true).unwrap() {
            Comparison::Settled(verdict) => verdict,
            Comparison::Doubtful(top) => trace(&Drawn(source), top, &ours, &checkpoint).unwrap(),
        }
    }

    #[test]
    fn a_source_on_our_chain_is_followed_or_waited_for() {
        for source in ["aaaaaa", "aaaaaaa", "______a", "aaaaa!a", "aaaaaa!", "________a"] {
            assert_eq!(judge(source), Verdict::Same, "{source}");
        }
        assert_eq!(judge("aaaa"), Verdict::Behind(13));
        assert_eq!(judge("a"), Verdict::Behind(10));
    }

    #[test]
    fn a_chain_that_links_back_to_the_journal_is_a_fork() {
        assert_eq!(judge("aaaaab"), Verdict::Fork(1));
        assert_eq!(judge("aaabbbb"), Verdict::Fork(3));
        assert_eq!(judge("aaab"), Verdict::Fork(3));
    }

    #[test]
    fn one_that_parts_earlier_or_out_of_sight_is_not_undone() {
        assert_eq!(judge("aabbbb"), Verdict::TooDeep(12));
        assert_eq!(judge("b"), Verdict::TooDeep(10));
        assert_eq!(judge("aaaa_b"), Verdict::Untraceable(15));
    }

    #[test]
    fn a_source_that_does_not_link_to_itself_is_damaged() {
        assert_eq!(judge("aaaaaaB"), Verdict::Broken(16));
        assert_eq!(judge("aaaaBb"), Verdict::Broken(14));
    }
}
