//! The terms of each of a pipeline's ledgers, and how they change. The workers, undo and `verify` all ask here.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;

use super::checkpoint::{Checkpoint, TableMark, WatchMark};
use super::epochs::{Epoch, RELEASE};
use super::spans::{Past, Span, Spans};
use crate::format::{Encoder, Encoding};
use crate::ledger::{Network, Position};
use crate::schema::{Kind, Revision};
use crate::tables::{Decoder, TableId};
use crate::watch::{self, Subject, Watchlist};

/// A checkpoint with the spans of its watchlist.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Timeline {
    pub checkpoint: Checkpoint,
    pub spans: Spans,
}

/// All that decides which rows a ledger gives.
#[derive(Clone, Debug)]
pub struct Terms {
    pub tables: Vec<TableId>,
    pub revision: Revision,
    pub watchlist: Option<Arc<Watchlist>>,
    /// The declared contracts, with those that have been found by their code.
    pub decoder: Option<Arc<Decoder>>,
}

impl Terms {
    pub fn encoder(self, encoding: Encoding) -> Encoder {
        let Self { tables, revision, watchlist, decoder } = self;
        Encoder { revision, watchlist, decoder, ..Encoder::new(encoding, tables) }
    }
}

/// How many subjects a new list has brought and taken.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ListChange {
    pub joined: usize,
    pub left: usize,
    pub stayed: usize,
}

impl ListChange {
    pub fn has_other_subjects(self) -> bool {
        self.joined + self.left > 0
    }
}

impl Timeline {
    pub fn network(&self) -> Network {
        Network::new(&self.checkpoint.network)
    }

    /// The terms under which `ledger` was streamed, or will be.
    pub fn at(&self, ledger: u32) -> Result<Terms> {
        self.with_list(ledger, || self.list_of(|span| span.covers(ledger)))
    }

    /// The same with another `list`, or with the same one if the caller has it already: a long one is costly to build.
    pub fn with_list(&self, ledger: u32, list: impl FnOnce() -> Arc<Watchlist>) -> Result<Terms> {
        let epoch = self.checkpoint.epochs.at(ledger);
        Ok(Terms {
            tables: self.checkpoint.tables_at(ledger)?,
            revision: epoch.map_or(self.checkpoint.revision(), |epoch| epoch.revision),
            watchlist: epoch.filter(|epoch| epoch.watched).map(|_| list()),
            decoder: self.decoder_at(ledger),
        })
    }

    pub fn decoder_at(&self, ledger: u32) -> Option<Arc<Decoder>> {
        let decoder = self.checkpoint.decoders.get(self.checkpoint.epochs.at(ledger)?.declarations.as_ref()?)?;
        Some(decoder.with_found(self.spans.links.found_by(ledger)))
    }

    /// The subjects of the spans that `select` picks, as a list.
    pub fn list_of(&self, select: impl Fn(&Span) -> bool) -> Arc<Watchlist> {
        let subjects = self.spans.iter().filter(|span| select(span)).map(|span| span.subject.clone());
        Arc::new(Watchlist::new(&self.network(), subjects))
    }

    /// The first ledger that had a watchlist, if any had or will.
    pub fn first_watched(&self) -> Option<u32> {
        let mut epochs = self.checkpoint.epochs.up_to(u32::MAX);
        let of_epochs = epochs.find(|(_, epoch)| epoch.watched).map(|(ledgers, _)| *ledgers.start())?;
        // Epochs can be forgotten, and spans cannot.
        Some(self.spans.iter().map(|span| span.joined).fold(of_epochs, u32::min))
    }

    /// The ledgers up to `last`, in runs that each have one set of terms, and that replays have treated alike.
    pub fn runs_up_to(&self, last: u32) -> Vec<RangeInclusive<u32>> {
        let mut firsts =
            BTreeSet::from_iter(self.spans.iter().flat_map(|span| [span.first_ledger, span.joined, span.end()]));
        firsts.extend(self.checkpoint.epochs.up_to(last).map(|(ledgers, _)| *ledgers.start()));
        firsts
            .extend(self.checkpoint.tables.values().map(|mark| mark.first_ledger).chain(self.checkpoint.history_from));
        firsts.extend(
            self.checkpoint
                .jobs
                .pass()
                .into_iter()
                .flat_map(|pass| [pass.newcomers_from, pass.floor, pass.next_ledger]),
        );
        firsts.extend(self.spans.links.first_ledgers());
        firsts.retain(|first| (self.checkpoint.start_ledger..=last).contains(first));
        let lasts = firsts.iter().skip(1).map(|next| next - 1).chain([last]);
        firsts.iter().zip(lasts).map(|(&first, last)| first..=last).collect()
    }

    /// Puts these tables and this revision in force from the next ledger on, under this release.
    pub fn set_tables(&mut self, tables: &[TableId], revision: Revision) -> Result<()> {
        let checkpoint = &mut self.checkpoint;
        let next = checkpoint.next_ledger();
        for table in checkpoint.table_ids()?.into_iter().filter(|table| !tables.contains(table)) {
            checkpoint.tables.remove(table.name());
            if table.kind() == Kind::Entry {
                checkpoint.dropped.insert(table.name().to_owned(), if checkpoint.owes_sweep() { 0 } else { next });
            }
        }
        for &table in tables {
            let mark = TableMark { first_ledger: checkpoint.first_ledger_of(table, next), ..TableMark::default() };
            checkpoint.dropped.remove(table.name());
            checkpoint.tables.entry(table.name().to_owned()).or_insert(mark);
        }
        if let Some(load) = checkpoint.jobs.load_mut() {
            load.rows.retain(|name, _| checkpoint.tables.contains_key(name));
        }
        if let Some(pass) = checkpoint.jobs.pass_mut() {
            pass.rows.retain(|name, _| checkpoint.tables.contains_key(name));
        }
        let epoch = self.next_epoch(revision);
        if self.checkpoint.epochs.last().is_none_or(|last| !last.has_terms_of(&epoch)) {
            self.checkpoint.epochs.begin(epoch);
        }
        if self.checkpoint.watchlist.is_some() {
            self.set_spans(self.spans.iter().cloned().collect());
        }
        self.review_snapshot()
    }

    /// Watches exactly `list` from the next ledger on, and adds the jobs that this calls for. A subject that is new is
    /// owed the history of `lookback`, and one that returns all that it has missed; without one, nothing is replayed.
    pub fn watch(&mut self, list: &Watchlist, lookback: Option<Duration>) -> Result<ListChange> {
        let checkpoint = &self.checkpoint;
        let next = checkpoint.next_ledger();
        let earlier = checkpoint.watchlist.clone();
        let serial = earlier.as_ref().map_or(0, |mark| mark.serial + 1).max(next);
        let has_labels = checkpoint.format.is_kafka() && checkpoint.revision() >= Revision::THIRD;
        let label = |subject| list.label(subject).filter(|_| has_labels);
        let has_past = earlier.is_some() && !self.replayed_tables(checkpoint.last_ledger())?.is_empty();
        let lookback = lookback.filter(|_| has_past);
        let since = lookback.filter(|lookback| !lookback.is_zero()).zip(checkpoint.ledger);
        let since = since.map(|(lookback, last)| last.closed_at.saturating_sub(lookback.as_millis() as i64));

        let found = self.found_for(list);
        let mut change = ListChange::default();
        let mut spans = Vec::from_iter(self.spans.iter().cloned());
        for span in spans.iter_mut().filter(|span| span.is_open()) {
            if let Ok(at) = list.subjects().binary_search(&span.subject) {
                (span.label, span.is_found) = (label(&list.subjects()[at]), false);
                change.stayed += 1;
            } else if found.contains(&span.subject) {
                (span.label, span.is_found) = (None, true);
                change.stayed += 1;
            } else {
                span.last_ledger = Some(next - 1);
                change.left += 1;
            }
        }
        let mut is_replay_owed = false;
        let mut has_new_code = false;
        for subject in list.subjects().iter().chain(&found) {
            let is_owed = match self.spans.last_of(subject) {
                Some(span) if span.is_open() => continue,
                Some(span) => lookback.is_some() && span.end() < next,
                None => since.is_some(),
            };
            let past = if is_owed { Past::Owed } else { Past::Settled };
            has_new_code |= matches!(subject, Subject::Code(_));
            let (label, is_found, subject) = (label(subject), found.contains(subject), subject.clone());
            spans.push(Span {
                subject,
                first_ledger: next,
                joined: next,
                last_ledger: None,
                serial,
                past,
                label,
                is_found,
            });
            is_replay_owed |= is_owed;
            change.joined += 1;
        }

        if earlier.is_none() || change.has_other_subjects() {
            let checkpoint = &mut self.checkpoint;
            if checkpoint.ledger.is_some() && (earlier.is_none() || change.left > 0) {
                checkpoint.jobs.owe_sweep(next);
            }
            if is_replay_owed {
                checkpoint.jobs.owe_replay(since);
            }
            if earlier.is_none() {
                // What is complete for the whole network is so for these subjects.
                checkpoint.tables.values_mut().for_each(|mark| mark.complete_for = mark.complete_for.map(|_| serial));
                checkpoint.jobs.load_mut().into_iter().for_each(|load| load.complete_for = serial);
            }
            checkpoint.watchlist = Some(WatchMark { first_ledger: next, serial, ..earlier.unwrap_or_default() });
            checkpoint.dropped.values_mut().for_each(|first_missed| *first_missed = 0);
            self.checkpoint.epochs.begin(self.next_epoch(self.checkpoint.revision()));
        }
        if has_new_code {
            self.begin_following();
        }
        self.set_spans(spans);
        self.review_snapshot().map(|()| change)
    }

    /// Drops the epochs after `survivor`. The terms in force survive, as an epoch from the ledger after it.
    /// A load of a later checkpoint, which must have written nothing from that, is owed again.
    pub fn rewind(&mut self, survivor: Position) -> Result<()> {
        let next = survivor.sequence + 1;
        let checkpoint = &mut self.checkpoint;
        checkpoint.ledger = Some(survivor);
        checkpoint.jobs.rewind(next);
        checkpoint.start_hash.take_if(|_| next <= checkpoint.start_ledger);
        for table in checkpoint.table_ids()? {
            let first = checkpoint.first_ledger_of(table, next);
            checkpoint
                .tables
                .entry(table.name().to_owned())
                .and_modify(|mark| mark.first_ledger = first.min(mark.first_ledger));
        }
        checkpoint.dropped.values_mut().filter(|first_missed| **first_missed > next).for_each(|first| *first = 0);
        if let Some(mark) = &mut checkpoint.watchlist {
            mark.first_ledger = next.min(mark.first_ledger);
            let cut = |span: &Span| Span {
                first_ledger: span.first_ledger.min(next),
                joined: span.joined.min(next),
                last_ledger: span.last_ledger.map(|last| last.min(survivor.sequence)),
                ..span.clone()
            };
            self.set_spans(self.spans.iter().map(cut).collect());
        }
        self.unfollow_from(next);
        if self.checkpoint.epochs.last().is_some_and(|last| last.first_ledger > next || last.release != RELEASE) {
            self.checkpoint.epochs.begin(self.next_epoch(self.checkpoint.revision()));
        }
        self.withdraw_load_after(survivor.sequence)
    }

    /// The one way in which spans change, so that the checkpoint's mark always fits them.
    pub(super) fn set_spans(&mut self, spans: Vec<Span>) {
        let history_from = self.checkpoint.history_from.filter(|_| self.checkpoint.format.is_kafka());
        self.spans = self.spans.changed_to(spans, history_from.unwrap_or(0));
        if let Some(mark) = &mut self.checkpoint.watchlist {
            let listed = || self.spans.open().filter(|span| !span.is_found);
            mark.subjects = listed().count();
            mark.digest = self.spans.digest();
            mark.list_digest = watch::digest(listed().map(|span| &span.subject));
        }
    }

    fn next_epoch(&self, revision: Revision) -> Epoch {
        Epoch {
            first_ledger: self.checkpoint.next_ledger(),
            tables: self.checkpoint.tables.keys().cloned().collect(),
            watched: self.checkpoint.watchlist.is_some(),
            declarations: self.checkpoint.declarations.clone(),
            revision,
            release: RELEASE.to_owned(),
            forgotten: false,
        }
    }
}
