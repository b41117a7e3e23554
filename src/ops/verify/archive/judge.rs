//! One key's records against the archive's entry.

use std::collections::BTreeSet;

use super::super::commits::is_older;
use super::super::earlier::other_values;
use super::super::record::Role;
use super::super::report::{Allowance, Change, Folded, Place, Problem, Report};
use super::super::survey::{Cleaner, Survey};
use super::super::tombstones::Forked;
use super::{Entry, Note, Plan, State, Written};
use crate::kafka::Topic;
use crate::tables::TableId;

/// The tables whose topics are old enough to have been compacted.
pub fn cleaned_tables(plan: &Plan, survey: &Survey) -> Vec<TableId> {
    let first_ledger = plan.part.checkpoint().start_ledger;
    let may_be_cleaned = |&table: &TableId| {
        let topic = survey.of(Topic::Table(table));
        topic.cleaner.is_some_and(|Cleaner { lag, .. }| {
            topic.oldest_timestamp.is_none_or(|oldest| is_older(oldest, lag))
                || (plan.part.committed().contains(&first_ledger) && survey.commits.may_be_older(first_ledger, lag))
        })
    };
    plan.tables.keys().copied().filter(may_be_cleaned).collect()
}

type Difference = (Problem, BTreeSet<String>);

/// All that is noted of one key.
struct Key<'k> {
    table: TableId,
    bytes: &'k [u8],
    written: Vec<Written>,
    entries: Vec<Entry>,
    has_later_tombstone: bool,
}

impl Key<'_> {
    fn entry_at(&self, checkpoint: u32) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.checkpoint == checkpoint)
    }
}

pub struct Judge<'j> {
    plan: &'j Plan<'j>,
    survey: &'j Survey,
    cleaned: Vec<TableId>,
    forked: Forked,
    /// Whether the watchlist changed during the comparison.
    has_new_list: bool,
    pub folded: Folded,
    report: &'j mut Report,
}

impl<'j> Judge<'j> {
    pub fn new(
        plan: &'j Plan,
        survey: &'j Survey,
        forked: Forked,
        has_new_list: bool,
        folded: Folded,
        report: &'j mut Report,
    ) -> Self {
        let cleaned = cleaned_tables(plan, survey);
        Self { plan, survey, cleaned, forked, has_new_list, folded, report }
    }

    pub fn key(&mut self, table: TableId, bytes: &[u8], notes: Vec<Note>) {
        let mut key = Key { table, bytes, written: Vec::new(), entries: Vec::new(), has_later_tombstone: false };
        for note in notes {
            match note {
                Note::Written(written) => key.written.push(written),
                Note::Entry(entry) => key.entries.push(entry),
                Note::LaterTombstone => key.has_later_tombstone = true,
            }
        }
        let wrong_snapshot = self
            .plan
            .snapshot
            .and_then(|checkpoint| Some((Place::Snapshot(checkpoint), self.snapshot(&key, checkpoint)?)));
        let wrong_fold = || Some((Place::Checkpoint(self.plan.checkpoint), self.fold(&key)?));
        if let Some((place, (problem, columns))) = wrong_snapshot.or_else(wrong_fold) {
            self.report.add(table.name(), place, problem, bytes).columns.extend(columns);
        }
    }

    /// Lists a difference apart if it is a choice of the earlier release that wrote the row, or that loaded the snapshot.
    fn unless_earlier(&mut self, table: TableId, row: Option<&Written>, difference: Difference) -> Option<Difference> {
        let ledger = row.map(|row| row.ledger).or(self.plan.snapshot);
        let earlier = ledger.and_then(|ledger| Some((ledger, self.plan.part.earlier_release(ledger)?)));
        let Some((ledger, release)) = earlier else { return Some(difference) };
        let allowances = match difference {
            (Problem::Differing, columns) => other_values(release, columns).map(|(allowance, _)| allowance).collect(),
            // Every other table has one row for each entry, in any release.
            (Problem::Missing, _) if row.is_none() && table.profile().shows_a_part => {
                vec![Allowance::earlier(release, Change::Added)]
            }
            _ => return Some(difference),
        };
        for allowance in allowances {
            self.report.allow(allowance, table.name(), ledger, 1);
        }
        None
    }

    /// What is wrong with the key's snapshot rows.
    fn snapshot(&mut self, key: &Key, checkpoint: u32) -> Option<Difference> {
        let rows = || key.written.iter().filter(|written| written.role == Role::Snapshot);
        if !self.may_be_of_different_loads(key.table, rows().map(|row| row.ledger)) {
            return Some((Problem::Repeated, BTreeSet::new()));
        }
        let entry = key.entry_at(checkpoint);
        // An earlier load's row is stamped before this checkpoint, or has its state.
        let Some(row) = rows().rfind(|row| row.ledger >= checkpoint) else {
            let end = self.plan.part.checkpoint().loaded().filter(|loaded| loaded.checkpoint == checkpoint)?.ledger;
            let was_passed_over =
                key.written.iter().any(|written| written.ledger <= end || written.role == Role::Retraction);
            let is_due = entry.is_some() && self.plan.is_complete_at(key.table, checkpoint);
            let is_missing = is_due && !was_passed_over && !self.cleaned.contains(&key.table);
            return self.unless_earlier(key.table, None, is_missing.then(|| (Problem::Missing, BTreeSet::new()))?);
        };
        if !row.is_marked {
            return Some((Problem::Differing, ["ledger_entry_change".to_owned()].into()));
        }
        let is_judged = matches!(row.state, State::Row(_));
        let difference = is_judged.then(|| self.difference(key, row, entry)).flatten();
        if let Some((_, equal)) = self.folded.snapshot.as_mut().filter(|_| is_judged && difference.is_none()) {
            *equal += 1;
        }
        self.unless_earlier(key.table, Some(row), difference?)
    }

    /// Whether each of the ledgers that rows are stamped with, in order, can lie in a load of its own.
    fn may_be_of_different_loads(&self, table: TableId, mut stamps: impl Iterator<Item = u32>) -> bool {
        let stored = self.plan.part.checkpoint();
        let commits = &self.survey.commits;
        let ended = commits.markers.iter().filter(|marker| marker.row_counts.contains_key(table.name()));
        let mut ends = ended.map(|marker| marker.ledger).chain(stored.jobs.load().map(|_| u32::MAX));
        let mut previous = None;
        stamps.all(|stamp| {
            let has_load = ends.any(|end| end >= stamp);
            // A marker can have expired, and a rewind can put a load's end before its rows.
            let may_have_load = |before| before != stamp && (commits.is_trimmed || !commits.undos.is_empty());
            previous.replace(stamp).is_none_or(may_have_load) || has_load
        })
    }

    /// What is wrong with the key's state at the checkpoint.
    fn fold(&mut self, key: &Key) -> Option<Difference> {
        let checkpoint = self.plan.checkpoint;
        if matches!(key.written.last(), Some(Written { state: State::Stale, .. })) && !self.has_new_list {
            return Some((Problem::Unexpected, BTreeSet::new()));
        }
        let entry = key.entry_at(checkpoint);
        let at = key.written.iter().rposition(|written| written.holds_from <= checkpoint);
        // A load passes over the keys that the stream has written by then.
        let loaded = self.plan.part.checkpoint().loaded();
        let next = key.written.get(at.map_or(0, |at| at + 1));
        let was_passed_over = next.zip(loaded).is_some_and(|(next, loaded)| next.ledger <= loaded.ledger);
        let is_complete = self.plan.is_complete_at(key.table, checkpoint) && !was_passed_over;
        let difference = match at.map(|at| &key.written[at]) {
            Some(Written { state: State::Unjudged | State::Stale, .. }) => return None,
            // The subject has left, and has joined again.
            Some(Written { role: Role::Unwatched, .. }) if !is_complete => return None,
            Some(written) => self.difference(key, written, entry),
            None => (entry.is_some() && is_complete).then(|| (Problem::Missing, BTreeSet::new())),
        };
        let may_have_unknown_tombstone = self.has_new_list || self.may_have_lost_forks_tombstone(key.table);
        let may_have_vanished = key.written.is_empty() && (key.has_later_tombstone || may_have_unknown_tombstone);
        if difference.is_some() && self.cleaned.contains(&key.table) && (next.is_some() || may_have_vanished) {
            self.folded.superseded += 1;
            return None;
        }
        self.folded.equal += u64::from(difference.is_none() && at.is_some() && entry.is_some());
        self.unless_earlier(key.table, at.map(|at| &key.written[at]), difference?)
    }

    /// Whether a ledger that the source no longer has can have left a tombstone, which can have expired since.
    fn may_have_lost_forks_tombstone(&self, table: TableId) -> bool {
        let checkpoint = self.plan.checkpoint;
        let cleaner = self.survey.of(Topic::Table(table)).cleaner;
        self.forked.may_have_ended_above(table, checkpoint)
            && cleaner.is_some_and(|cleaner| self.survey.commits.may_be_older(checkpoint, cleaner.tombstones))
    }

    fn difference(&self, key: &Key, written: &Written, entry: Option<&Entry>) -> Option<Difference> {
        match (&written.state, entry) {
            (State::Row(actual), Some(entry)) if !actual.equals(&entry.fingerprint) => {
                let is_silent = key.table.profile().silent_keys.iter().any(|silent| silent.as_bytes() == key.bytes);
                let is_exact = written.role == Role::Snapshot && self.is_of_only_load(entry.checkpoint);
                let was_repaired =
                    entry.is_archived && self.survey.repair.is_some_and(|repair| written.holds_from < repair);
                let columns = self.plan.tables[&key.table].differing(actual, &entry.fingerprint);
                (is_exact || !(is_silent || was_repaired)).then_some((Problem::Differing, columns))
            }
            // It may be the lifetime of another list's entry, which its row does not tell.
            (State::Row(_), None) if key.table.has_lifetimes() && self.plan.watchlist.is_some() => None,
            (State::Row(_), None) => Some((Problem::Unexpected, BTreeSet::new())),
            (State::Absent, Some(_)) => Some((Problem::Missing, BTreeSet::new())),
            _ => None,
        }
    }

    /// Whether every snapshot row comes from `checkpoint`.
    fn is_of_only_load(&self, checkpoint: u32) -> bool {
        let commits = &self.survey.commits;
        let loads = commits.markers.len() + usize::from(self.plan.part.checkpoint().jobs.load().is_some());
        self.plan.snapshot == Some(checkpoint) && loads == 1 && !commits.is_trimmed
    }
}
