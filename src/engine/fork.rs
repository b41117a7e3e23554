//! Asks the source about its chain, and turns the verdict into ledgers to undo, or into the reason to stop.

use std::time::Duration;

use anyhow::Result;

use super::chain::{self, Comparison, Link, Links, Verdict};
use super::setup::{Engine, OnFork};
use super::undo;
use crate::error::{Cause, fault};
use crate::shutdown::Shutdown;
use crate::source::{self, Source};
use crate::state::Checkpoint;
use crate::state::journal::Bundle;

/// A lake that is being rewritten is inconsistent for a moment. These are the pauses before each further look.
const SECOND_LOOKS: [Duration; 2] = [Duration::from_millis(500), Duration::from_millis(1500)];

pub(super) struct SourceLinks<'a>(pub &'a dyn Source, pub &'a Shutdown);

impl Links for SourceLinks<'_> {
    fn link(&self, ledger: u32) -> Result<Option<Link>> {
        self.1.block_on(source::inspect(self.0, ledger, |meta| Link {
            position: meta.position,
            parent: meta.parent_hash(),
        }))
    }

    fn newest(&self, hint: u32) -> Result<Option<u32>> {
        self.1.block_on(self.0.newest(Some(hint)))
    }
}

/// Where a source that is in doubt was last seen. Only then is the journal worth reading.
pub(super) struct Doubt(Comparison);

impl Engine {
    fn authority(&self) -> &dyn Source {
        let source = &*self.reader.source;
        source.authority().unwrap_or(source)
    }

    /// A first look at the source's chain. `None` if it continues the checkpoint.
    pub(super) fn doubt(&self, checkpoint: &Checkpoint, stop: &Shutdown) -> Result<Option<Doubt>> {
        let Some(last) = checkpoint.ledger else { return Ok(None) };
        let wants_next = self.request.range.end.is_none_or(|end| end > last.sequence);
        let links = SourceLinks(self.authority(), stop);
        let comparison = self.allow_for_fallbacks(chain::compare(&links, last, checkpoint.start_ledger, wants_next))?;
        Ok(comparison.filter(|found| *found != Comparison::Settled(Verdict::Same)).map(Doubt))
    }

    /// While fallbacks can serve, a first source that cannot be asked has shown no fork.
    fn allow_for_fallbacks<T>(&self, outcome: Result<T>) -> Result<Option<T>> {
        match outcome {
            Err(error) if self.reader.source.authority().is_some() && Cause::of(&error) != Some(Cause::Stopped) => {
                tracing::debug!("{error:#}");
                Ok(None)
            }
            outcome => outcome.map(Some),
        }
    }

    /// Those of the `journal`'s bundles that are to be undone.
    pub(super) fn forked(
        &self,
        doubt: Doubt,
        checkpoint: &Checkpoint,
        mut journal: Vec<Bundle>,
        stop: &Shutdown,
    ) -> Result<Vec<Bundle>> {
        let ours: Vec<_> = checkpoint.ledger.into_iter().chain(journal.iter().map(|bundle| bundle.parent)).collect();
        let judge = |doubt| match doubt {
            None => Ok(Verdict::Same),
            Some(Doubt(Comparison::Settled(verdict))) => Ok(verdict),
            Some(Doubt(Comparison::Doubtful(top))) => {
                let verdict = chain::trace(&SourceLinks(self.authority(), stop), top, &ours, checkpoint);
                self.allow_for_fallbacks(verdict).map(|verdict| verdict.unwrap_or(Verdict::Same))
            }
        };
        let mut verdict = judge(Some(doubt))?;
        // A run with an end waits for nothing, but the chain may have turned in the middle of its first look.
        let pauses = if self.request.range.end.is_none() { &SECOND_LOOKS[..] } else { &[Duration::ZERO] };
        for &pause in pauses {
            if matches!(verdict, Verdict::Broken(_) | Verdict::Untraceable(_)) {
                stop.sleep(self.tempo.of(pause))?;
                verdict = judge(self.doubt(checkpoint, stop)?)?;
            }
        }
        journal.truncate(self.depth_to_undo(verdict, checkpoint, journal.len())?);
        Ok(journal)
    }

    fn depth_to_undo(&self, verdict: Verdict, checkpoint: &Checkpoint, undoable: usize) -> Result<usize> {
        let source = self.authority();
        let name = source.name();
        let committed = checkpoint.last_ledger();
        let anew = checkpoint.format.start_anew();
        match verdict {
            Verdict::Same => Ok(0),
            Verdict::Behind(newest) => {
                tracing::warn!("{name} is behind the checkpoint: it ends at ledger {newest}");
                Ok(0)
            }
            Verdict::Broken(ledger) => fault!(
                Damaged,
                "ledger {ledger} in {} does not link to ledger {} in {}: its previous hash is another. One of the two is \
                 damaged, or of another chain", source.locate(ledger), ledger - 1, source.locate(ledger - 1);
                "mend the lake"
            ),
            Verdict::TooDeep(ledger) => {
                let cause = match undoable {
                    0 => "The network was reset or has forked, and no ledger can be undone".to_owned(),
                    depth => format!(
                        "The network was reset, or forked further back than the {depth} ledgers that can be undone"
                    ),
                };
                fault!(
                    Mismatch,
                    "{name} is on another chain: it differs at ledger {ledger} from what was committed up to \
                     {committed}. {cause}. Nothing was taken back";
                    "use a source on the old chain, or {anew}"
                )
            }
            Verdict::Untraceable(ledger) => fault!(
                Mismatch,
                "{name} is on another chain at ledger {ledger} than what was committed up to {committed}, and without \
                 {} there is no telling where they part. Nothing was changed", source.locate(ledger - 1);
                "fill that hole, use a source on the old chain, or {anew}"
            ),
            Verdict::Fork(depth) => {
                let ancestor = committed - depth as u32;
                undo::check_floor(checkpoint, ancestor)?;
                if self.on_fork == OnFork::Stop {
                    fault!(
                        Mismatch,
                        "{name} has forked: after ledger {ancestor} it differs from what was committed up to \
                         {committed}. Nothing was changed";
                        "to take those ledgers back, start with --on-fork undo, or run: ledgertap rewind --to {ancestor}{}",
                        self.rewind_flags
                    );
                }
                Ok(depth)
            }
        }
    }
}
