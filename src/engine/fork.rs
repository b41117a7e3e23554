//! What to make of a source that disagrees with what was committed.
//!
//! It is a fork only if the source's own ledgers link up, from the disagreement back to a ledger that both share.
//! Anything less is a damaged file, and is never a reason to undo.

use std::time::Duration;

use anyhow::{Result, bail};

use super::{OnFork, Pipeline};
use crate::error::{Cause, fault};
use crate::ledger::Position;
use crate::source::lake::{Damage, FIRST_LEDGER};
use crate::state::Checkpoint;
use crate::state::journal::{Bundle, Journal};

/// A lake that is being rewritten is inconsistent for a moment. These are the pauses before each further look.
const SECOND_LOOKS: [Duration; 2] = [Duration::from_millis(500), Duration::from_millis(1500)];

#[derive(Clone, Copy)]
struct Link {
    position: Position,
    parent: [u8; 32],
}

enum Verdict {
    /// As far as can be seen, the source is on our chain.
    Same,
    /// This many of the journal's ledgers are not on the source's chain.
    Fork(usize),
    /// The chains part before the journal begins. They differ at this ledger.
    TooDeep(u32),
    /// The chains differ at this ledger, and the source lacks the one before, in which they might meet.
    Untraceable(u32),
    /// The source's ledger with this number does not follow its own ledger before.
    Broken(u32),
}

impl Pipeline {
    /// Compares the source with the checkpoint, and returns the bundles to undo. Nothing may be uncommitted.
    pub(super) fn forked_ledgers(&self, checkpoint: &Checkpoint, journal: Journal) -> Result<Vec<Bundle>> {
        let Some(last) = checkpoint.ledger else { return Ok(Vec::new()) };
        let mut pauses = SECOND_LOOKS.into_iter().filter(|_| self.end.is_none());
        let (verdict, mut journal) = loop {
            match (self.judge(checkpoint, journal, last)?, pauses.next()) {
                ((Verdict::Broken(_) | Verdict::Untraceable(_), _), Some(pause)) => self.shutdown.sleep(pause)?,
                (judged, _) => break judged,
            }
        };
        let (source, committed) = (self.lake.location(), last.sequence);
        match verdict {
            Verdict::Same => Ok(Vec::new()),
            Verdict::Broken(ledger) => bail!(
                "ledger {ledger} in {} does not link to ledger {} in {}: its previous hash is another. One of the two \
                 files is damaged, or of another chain; mend the lake",
                self.lake.file_name(ledger),
                ledger - 1,
                self.lake.file_name(ledger - 1)
            ),
            Verdict::TooDeep(ledger) => {
                let cause = match journal.len() {
                    0 => "The network was reset or has forked, and no ledger can be undone".to_owned(),
                    depth => format!(
                        "The network was reset, or forked further back than the {depth} ledgers that can be undone"
                    ),
                };
                fault!(
                    Mismatch,
                    "{source} is on another chain: it differs at ledger {ledger} from what was committed up to \
                     {committed}. {cause}. Nothing was taken back: use a source on the old chain, or {}",
                    checkpoint.format.start_anew()
                )
            }
            Verdict::Untraceable(ledger) => fault!(
                Mismatch,
                "{source} is on another chain at ledger {ledger} than what was committed up to {committed}, and \
                 without {} there is no telling where they part. Nothing was changed: fill that hole, use a source \
                 on the old chain, or {}",
                self.lake.file_name(ledger - 1),
                checkpoint.format.start_anew()
            ),
            Verdict::Fork(depth) => {
                journal.truncate(depth);
                let ancestor = committed - depth as u32;
                if self.on_fork == OnFork::Stop {
                    fault!(
                        Mismatch,
                        "{source} has forked: after ledger {ancestor} it differs from what was committed up to \
                         {committed}. Nothing was changed. To take those ledgers back, start with --on-fork undo, or \
                         run: ledgertap rewind --to {ancestor}{}",
                        self.rewind_flags
                    );
                }
                Ok(journal)
            }
        }
    }

    /// Fails if the run would stop for a source on another chain. The source's other faults are for the run to meet.
    pub(super) fn vet(&self, checkpoint: &Checkpoint, journal: Journal) -> Result<()> {
        match self.forked_ledgers(checkpoint, journal) {
            Err(error) if matches!(Cause::of(&error), Some(Cause::Mismatch | Cause::Stopped)) => Err(error),
            _ => Ok(()),
        }
    }

    fn link(&self, ledger: u32) -> Result<Option<Link>> {
        self.shutdown
            .block_on(self.lake.inspect(ledger, |meta| Link { position: meta.position, parent: meta.parent_hash() }))
    }

    fn judge(&self, checkpoint: &Checkpoint, journal: Journal, last: Position) -> Result<(Verdict, Vec<Bundle>)> {
        let wants_next = self.end.is_none_or(|end| end > last.sequence);
        // A next file that cannot be read is for the reader to report, in its turn.
        let next = self.readable_link(last.sequence.saturating_add(1))?;
        let own = match self.link(last.sequence) {
            Err(_) if next.is_some_and(|next| next.parent == last.hash) => None,
            outcome => outcome?,
        };
        let top = match (own, next) {
            (Some(own), Some(next))
                if next.parent != own.position.hash && (wants_next || own.position.hash != last.hash) =>
            {
                return Ok((Verdict::Broken(next.position.sequence), Vec::new()));
            }
            (Some(link), _) | (None, Some(link)) => Some(link),
            (None, None) => match self.shutdown.block_on(self.lake.newest(Some(checkpoint.start_ledger)))? {
                Some(newest) if newest < last.sequence => self.readable_link(newest)?,
                _ => None,
            },
        };
        let Some(top) = top.filter(|top| top.position.hash != last.hash && top.parent != last.hash) else {
            return Ok((Verdict::Same, Vec::new()));
        };
        let journal = journal()?;
        let ours: Vec<_> = std::iter::once(last).chain(journal.iter().map(|bundle| bundle.parent)).collect();
        Ok((self.walk_back(top, &ours, checkpoint)?, journal))
    }

    fn readable_link(&self, ledger: u32) -> Result<Option<Link>> {
        self.link(ledger).or_else(|error| if error.is::<Damage>() { Ok(None) } else { Err(error) })
    }

    /// Follows the source's chain down from `top`. `ours` is the committed chain as far as it is known, newest first.
    fn walk_back(&self, top: Link, ours: &[Position], checkpoint: &Checkpoint) -> Result<Verdict> {
        let depth_of =
            |sequence: u32| Some(ours[0].sequence.checked_sub(sequence)? as usize).filter(|&depth| depth < ours.len());
        match depth_of(top.position.sequence) {
            Some(depth) if ours[depth].hash == top.position.hash => return Ok(self.behind(top)),
            None if top.position.sequence < ours[0].sequence => return self.judge_far_behind(top, ours[0], checkpoint),
            _ => {}
        }
        let mut child = top;
        loop {
            let sequence = child.position.sequence;
            // A network that is reset keeps its genesis, so to share only that is no fork.
            if sequence <= FIRST_LEDGER {
                return Ok(Verdict::TooDeep(sequence));
            }
            let parent = self.link(sequence - 1)?;
            if parent.is_some_and(|parent| parent.position.hash != child.parent) {
                return Ok(Verdict::Broken(sequence));
            }
            match (depth_of(sequence - 1), parent) {
                (Some(depth), _) if ours[depth].hash == child.parent => return Ok(Verdict::Fork(depth)),
                (Some(_), Some(parent)) => child = parent,
                (Some(depth), None) if depth + 1 < ours.len() => return Ok(Verdict::Untraceable(sequence)),
                _ => return Ok(Verdict::TooDeep(sequence.min(ours[0].sequence))),
            }
        }
    }

    /// For a source that ends before the journal begins. If a fork escapes this, its next ledger will not link.
    fn judge_far_behind(&self, top: Link, last: Position, checkpoint: &Checkpoint) -> Result<Verdict> {
        let is_reset = match (self.link(checkpoint.start_ledger)?, &checkpoint.start_hash) {
            (Some(start), Some(hash)) => const_hex::encode(start.position.hash) != *hash,
            // On one chain, a lower ledger never closes later.
            _ => top.position.closed_at > last.closed_at,
        };
        Ok(if is_reset {
            Verdict::TooDeep(checkpoint.start_ledger.min(top.position.sequence))
        } else {
            self.behind(top)
        })
    }

    fn behind(&self, top: Link) -> Verdict {
        tracing::warn!(
            "{} is behind the checkpoint: it ends at ledger {}",
            self.lake.location(),
            top.position.sequence
        );
        Verdict::Same
    }
}
