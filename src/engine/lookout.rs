//! Notices a reset of the network under a run that waits at the tip.
//!
//! The ledger that such a run waits for never comes, or only in months, so no broken link would show the reset.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::chain::{self, Comparison, Verdict};
use super::fork::SourceLinks;
use super::pool::{Polled, Pool};
use super::setup::Engine;
use crate::error::{Cause, Fault};
use crate::shutdown::Shutdown;
use crate::source::Source;
use crate::state::Checkpoint;

/// The least and the most time without a ledger before each look. Between them, it is the time before a warning.
const QUIET: (Duration, Duration) = (Duration::from_secs(1), Duration::from_secs(20));

/// It looks on a thread of its own, so that a source which is slow to answer holds up no fallback and no job.
pub(super) struct Lookout<'e> {
    engine: &'e Engine,
    /// The ledger that is waited for, and since when, or since the last look.
    awaited: (u32, Instant),
    look: Option<Pool<bool>>,
}

impl<'e> Lookout<'e> {
    pub fn new(engine: &'e Engine) -> Self {
        Self { engine, awaited: (0, Instant::now()), look: None }
    }

    /// Whether the chains are worth comparing. It fails with `Mismatch` if the network goes on in another place.
    pub fn has_doubt(&mut self, checkpoint: &Checkpoint) -> Result<bool> {
        let next = checkpoint.next_ledger();
        if self.awaited.0 != next {
            (self.awaited, self.look) = ((next, Instant::now()), None);
        }
        let reader = &self.engine.reader;
        match self.look.as_ref().map(|look| look.poll(Duration::ZERO)) {
            Some(Polled::Ready(outcome)) => {
                (self.awaited.1, self.look) = (Instant::now(), None);
                match outcome {
                    Err(error) if Cause::of(&error) == Some(Cause::Mismatch) => {
                        let fault = Fault::new(Cause::Mismatch, format!("{error:#}. Nothing was taken back"));
                        return Err(fault.with_hint(checkpoint.format.start_anew()).into());
                    }
                    // An outage is for the reading to report.
                    outcome => return Ok(outcome.unwrap_or(false)),
                }
            }
            None if self.awaited.1.elapsed() >= reader.prefetch.idle_timeout.clamp(QUIET.0, QUIET.1) => {
                let (source, checkpoint) = (reader.source.clone(), checkpoint.clone());
                let look = move |stop: &_| is_elsewhere(source.authority().unwrap_or(&*source), &checkpoint, stop);
                self.look = Some(Pool::once(look)?);
            }
            _ => {}
        }
        Ok(false)
    }
}

/// Whether `source` is on another chain, and not merely behind.
fn is_elsewhere(source: &dyn Source, checkpoint: &Checkpoint, stop: &Shutdown) -> Result<bool> {
    stop.block_on(source.check_not_replaced())?;
    let Some(last) = checkpoint.ledger else { return Ok(false) };
    // Another chain that is as long shows with its next ledger.
    if stop.block_on(source.has(last.sequence))? {
        return Ok(false);
    }
    let links = SourceLinks(source, stop);
    Ok(match chain::compare(&links, last, checkpoint.start_ledger, true)? {
        Comparison::Settled(_) => false,
        Comparison::Doubtful(top) => !matches!(chain::trace(&links, top, &[last], checkpoint)?, Verdict::Behind(_)),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::{Reader, Request};
    use crate::objects::{Access, Location};
    use crate::sample::{Chain, LakeWriter};
    use crate::shutdown::RUNTIME;
    use crate::source::{Address, Origin, Origins};
    use crate::state::Format;

    #[test]
    fn a_later_dated_folder_is_a_reset_and_an_earlier_one_is_not() {
        let folder = tempfile::tempdir().unwrap();
        let begin = |day| LakeWriter::create(&folder.path().join(day)).unwrap().append(Chain::new(1).take(1)).unwrap();
        begin("2025-12-18");
        let address = Address::PublicByDate(Location::Folder(folder.path().into()));
        let first = Origin { address, headers: Default::default(), access: Access::default(), rate: None };
        let source = RUNTIME.block_on(Origins { first, fallbacks: Vec::new(), network: None }.open(None)).unwrap();
        let checkpoint = Checkpoint::new(source.network().passphrase(), Format::Kv, 3);
        let request = Request::new(source.network().clone(), Format::Kv, Vec::new());
        let mut engine = Engine::new(Reader::new(source), request, Shutdown::default());
        engine.reader.prefetch.idle_timeout = Duration::ZERO;
        let mut lookout = Lookout::new(&engine);
        let mut one_look = || loop {
            let was_looking = lookout.look.is_some();
            let has_doubt = lookout.has_doubt(&checkpoint)?;
            if was_looking && lookout.look.is_none() {
                return anyhow::Ok(has_doubt);
            }
            std::thread::sleep(Duration::from_millis(10));
        };

        begin("2025-08-14");
        assert!(!one_look().unwrap());
        begin("2026-06-17");
        let reset = one_look().unwrap_err();

        assert_eq!(crate::error::exit_status(&reset), 4);
        assert!(["was reset", "2026-06-17", "another --state-dir"].iter().all(|said| reset.to_string().contains(said)));
    }
}
