//! How the contracts that are found by their code enter a pipeline's terms, and leave them in an undo.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::Result;

use super::jobs::Job;
use super::links::{Code, Links};
use super::timeline::Timeline;
use crate::source::FIRST_LEDGER;
use crate::watch::{Subject, Watchlist};

impl Timeline {
    /// The Wasms that are watched or declared now.
    pub fn code(&self) -> Code {
        let mut code = self.watched_code(|span| span.is_open());
        code.extend(self.checkpoint.decoder().iter().flat_map(|decoder| decoder.code()));
        code
    }

    fn watched_code(&self, select: impl Fn(&super::Span) -> bool) -> Code {
        let hash = |span: &super::Span| if let Subject::Code(hash) = span.subject { Some(hash) } else { None };
        self.spans.iter().filter(|span| select(span)).filter_map(hash).collect()
    }

    /// Takes note that a Wasm is followed from the next ledger on. Some contracts may run it already.
    pub(super) fn begin_following(&mut self) {
        let checkpoint = &mut self.checkpoint;
        checkpoint.links = Some(self.spans.links.digest());
        if checkpoint.next_ledger() > FIRST_LEDGER && !checkpoint.jobs.has_census() {
            checkpoint.jobs.0.push(Job::Census);
        }
    }

    /// The contracts that are watched for a Wasm on `list`, and that are not on it themselves.
    pub(super) fn found_for(&self, list: &Watchlist) -> BTreeSet<Subject> {
        let found = self.spans.links.found_by(u32::MAX).filter(|(_, wasm)| list.lists(&Subject::Code(*wasm)));
        found.filter(|(id, _)| !list.has_contract(id)).map(|(id, _)| Subject::Contract(id)).collect()
    }

    /// Puts `links` in force, which have only grown. Returns the number of contracts that this adds.
    pub fn follow(&mut self, links: Links, lookback: Option<Duration>) -> Result<usize> {
        let added = links.found_by(u32::MAX).count() - self.spans.links.found_by(u32::MAX).count();
        self.set_links(links);
        if added > 0 && !self.watched_code(|span| span.is_open()).is_empty() {
            self.watch(&self.spans.listed(&self.network()), lookback)?;
            // The snapshot that a pipeline begins with is for them too.
            let checkpoint = &mut self.checkpoint;
            let first_load = checkpoint.jobs.load_mut().filter(|_| checkpoint.ledger.is_none());
            if let Some((load, mark)) = first_load.zip(checkpoint.watchlist.as_ref()) {
                load.complete_for = mark.serial;
                self.review_snapshot()?;
            }
        }
        Ok(added)
    }

    /// Forgets what the ledgers from `next` on have shown. They may not come again.
    pub(super) fn unfollow_from(&mut self, next: u32) {
        if self.checkpoint.links.is_none() {
            return;
        }
        self.set_links(self.spans.links.before(next));
        let code = self.watched_code(|_| true);
        let found = self.spans.links.found_by(next).filter(|(_, wasm)| code.contains(wasm));
        let found = BTreeSet::from_iter(found.map(|(id, _)| Subject::Contract(id)));
        let mut spans = Vec::from_iter(self.spans.iter().cloned());
        for span in spans.iter_mut().filter(|span| span.is_found && span.is_open() && !found.contains(&span.subject)) {
            span.last_ledger = Some(next - 1);
            self.checkpoint.jobs.owe_sweep(next);
        }
        self.set_spans(spans);
    }

    fn set_links(&mut self, links: Links) {
        self.checkpoint.links = Some(links.digest());
        self.spans.links = links;
    }
}
