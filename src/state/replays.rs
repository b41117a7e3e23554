//! Whose history each ledger has, and the steps of the replay that adds to it.
//!
//! The rows of a ledger in a history table are always exactly those that one list keeps: that of the subjects whose
//! spans reach the ledger, by the stream or by a replay. A replay adds the rows that a longer list keeps beyond those.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;

use super::jobs::Pass;
use super::spans::{Past, Span};
use super::timeline::Timeline;
use crate::schema::Kind;
use crate::tables::TableId;
use crate::watch::Watchlist;

/// The checkpoint names so many runs of ledgers that a replay could not have. Beyond that, the oldest two become one.
const MOST_GAPS: usize = 8;

impl Pass {
    /// The ledgers that it writes for `span`, which follows `earlier`.
    fn ledgers_for(&self, span: &Span, earlier: Option<&Span>) -> Range<u32> {
        let first = earlier.map_or(self.newcomers_from, Span::end).max(self.floor);
        if span.past == Past::Replaying { first..span.joined } else { 0..0 }
    }
}

impl Timeline {
    /// The tables to which a replay writes `ledger`: those of history that have had every ledger since.
    pub fn replayed_tables(&self, ledger: u32) -> Result<Vec<TableId>> {
        let mut tables = self.checkpoint.table_ids()?;
        tables.retain(|table| {
            table.kind() == Kind::History
                && table.has_owners()
                && self.checkpoint.tables[table.name()].first_ledger <= ledger
        });
        Ok(tables)
    }

    /// The first ledger that a replay can be for. Earlier ones are in no history table, or are there whole.
    pub fn first_replayable(&self) -> u32 {
        self.first_watched().unwrap_or(u32::MAX).max(self.checkpoint.first_history_ledger())
    }

    /// The subjects whose history `ledger` has by now.
    pub fn served_at(&self, ledger: u32) -> Arc<Watchlist> {
        let pass = self.checkpoint.jobs.pass().filter(|pass| ledger < pass.next_ledger);
        self.list_where(|span, earlier| {
            (span.first_ledger.min(span.joined)..span.end()).contains(&ledger)
                || pass.is_some_and(|pass| pass.ledgers_for(span, earlier).contains(&ledger))
        })
    }

    /// The subjects for which the replay that has begun writes `ledger`.
    pub fn replayed_at(&self, ledger: u32) -> Arc<Watchlist> {
        let pass = self.checkpoint.jobs.pass();
        self.list_where(|span, earlier| pass.is_some_and(|pass| pass.ledgers_for(span, earlier).contains(&ledger)))
    }

    fn list_where(&self, select: impl Fn(&Span, Option<&Span>) -> bool) -> Arc<Watchlist> {
        let selected = self.spans.with_earlier().filter(|&(span, earlier)| select(span, earlier));
        Arc::new(Watchlist::new(&self.network(), selected.map(|(span, _)| span.subject.clone())))
    }

    /// Begins the replay that is waiting, for every subject that is owed one. Returns their number.
    pub fn begin_replay(&mut self, newcomers_from: u32) -> usize {
        let mut spans = Vec::from_iter(self.spans.iter().cloned());
        let owed = spans.iter_mut().filter(|span| span.past == Past::Owed);
        let subjects = owed.map(|span| span.past = Past::Replaying).count();
        self.set_spans(spans);
        let floor = self.first_replayable();
        let mut pass = Pass { newcomers_from, floor, next_ledger: 0, last_ledger: 0, rows: BTreeMap::new() };
        let wanted = self.spans.with_earlier().map(|(span, earlier)| pass.ledgers_for(span, earlier));
        let all = wanted.filter(|ledgers| !ledgers.is_empty()).reduce(|a, b| a.start.min(b.start)..a.end.max(b.end));
        let all = all.unwrap_or(self.checkpoint.next_ledger()..self.checkpoint.next_ledger());
        pass.next_ledger = all.start;
        pass.last_ledger = all.end - 1;
        self.checkpoint.jobs.begin_replay(pass);
        subjects
    }

    /// Has the replay go on from `resume`, since the source lacks the ledgers before that. What it has written so far
    /// gets spans of its own, so that no span claims a ledger that is missing.
    pub fn skip_replay_to(&mut self, resume: u32) {
        self.settle_replayed(false);
        let checkpoint = &mut self.checkpoint;
        let Some((mark, pass)) = checkpoint.watchlist.as_mut().zip(checkpoint.jobs.pass_mut()) else { return };
        mark.missing.push((pass.next_ledger, resume - 1));
        mark.missing.sort_unstable();
        let mut surplus = mark.missing.len().saturating_sub(MOST_GAPS);
        mark.missing.dedup_by(|later, earlier| {
            let is_joined = std::mem::take(&mut surplus) > 0 || later.0 <= earlier.1 + 1;
            earlier.1 = if is_joined { earlier.1.max(later.1) } else { earlier.1 };
            is_joined
        });
        pass.floor = resume;
        pass.next_ledger = resume;
    }

    /// Moves the first ledger of each replayed span back, and ends the job.
    pub fn end_replay(&mut self) {
        self.settle_replayed(true);
        self.checkpoint.jobs.end_replay();
    }

    fn settle_replayed(&mut self, is_over: bool) {
        let Some(pass) = self.checkpoint.jobs.pass() else { return };
        let mut spans = Vec::new();
        for (span, earlier) in self.spans.with_earlier() {
            let Range { start: first_ledger, end } = pass.ledgers_for(span, earlier);
            let settled =
                Span { first_ledger: first_ledger.min(span.first_ledger), past: Past::Settled, ..span.clone() };
            if span.past == Past::Replaying && (is_over || end <= pass.next_ledger) {
                spans.push(settled);
                continue;
            }
            if span.past == Past::Replaying && first_ledger < pass.next_ledger {
                spans.push(Span { joined: pass.next_ledger, last_ledger: Some(pass.next_ledger - 1), ..settled });
            }
            spans.push(span.clone());
        }
        self.set_spans(spans);
    }
}
