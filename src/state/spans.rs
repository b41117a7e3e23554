//! Which subjects a pipeline watched in which ledgers.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::{Changes, State};
use crate::watch::Subject;

const PREFIX: &str = "xw:";

/// A run of ledgers in which a subject was watched.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span {
    pub subject: Subject,
    pub first_ledger: u32,
    /// `None` while it is watched.
    pub last_ledger: Option<u32>,
}

impl Span {
    pub fn is_open(&self) -> bool {
        self.last_ledger.is_none()
    }

    pub fn covers(&self, ledger: u32) -> bool {
        self.first_ledger <= ledger && self.last_ledger.is_none_or(|last| ledger <= last)
    }

    /// What tells it from the pipeline's other spans.
    pub fn key(&self) -> String {
        format!("{}:{}", self.subject, self.first_ledger)
    }

    /// From its [`key`](Self::key).
    pub fn parse(key: &str, last_ledger: Option<u32>) -> Result<Self> {
        let parts = key.rsplit_once(':');
        let parts = parts.and_then(|(subject, first)| Some((subject.parse().ok()?, first.parse().ok()?)));
        let (subject, first_ledger) = parts.with_context(|| format!("{key:?} is no subject with a ledger"))?;
        Ok(Self { subject, first_ledger, last_ledger })
    }

    /// It as it was up to `last`, if it had begun.
    fn closed_at(&self, last: u32) -> Option<Self> {
        let last_ledger = Some(self.last_ledger.map_or(last, |own| own.min(last)));
        (self.first_ledger <= last).then(|| Self { last_ledger, ..self.clone() })
    }

    fn hash(&self) -> u64 {
        let text = format!("{}:{}:{}", self.subject, self.first_ledger, self.last_ledger.unwrap_or(0));
        farmhash::fingerprint64(text.as_bytes())
    }
}

/// What a sink must store, so that its spans are the new ones.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SpanChange {
    Put(Span),
    Delete(Span),
}

/// All of a pipeline's spans, in order. It is cheap to clone.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Spans {
    all: Arc<Vec<Span>>,
    /// The sum of their hashes, so that a change costs only as much as it changes.
    sum: u64,
}

impl FromIterator<Span> for Spans {
    fn from_iter<I: IntoIterator<Item = Span>>(spans: I) -> Self {
        Self::default().replaced_by(spans.into_iter().collect())
    }
}

impl Spans {
    pub fn iter(&self) -> impl Iterator<Item = &Span> {
        self.all.iter()
    }

    pub fn open(&self) -> impl Iterator<Item = &Span> {
        self.iter().filter(|span| span.is_open())
    }

    pub fn digest(&self) -> String {
        format!("{:016x}", self.sum)
    }

    /// The ledgers whose subjects may differ from those of the ledger before.
    pub fn boundaries(&self) -> BTreeSet<u32> {
        let edges = |span: &Span| [Some(span.first_ledger), span.last_ledger.map(|last| last.saturating_add(1))];
        let mut boundaries = BTreeSet::new();
        boundaries.extend(self.iter().flat_map(edges).flatten());
        boundaries
    }

    /// With exactly `subjects`, which are sorted, watched from ledger `next` on.
    pub(super) fn watching(&self, subjects: &[Subject], next: u32) -> Self {
        let watched: Vec<_> = self.open().map(|span| &span.subject).collect();
        let kept =
            self.iter().filter_map(|span| match span.is_open() && subjects.binary_search(&span.subject).is_err() {
                true => span.closed_at(next.saturating_sub(1)),
                false => Some(span.clone()),
            });
        let joined = subjects.iter().filter(|subject| watched.binary_search(subject).is_err());
        let joined = joined.map(|subject| Span { subject: subject.clone(), first_ledger: next, last_ledger: None });
        self.replaced_by(kept.chain(joined).collect())
    }

    /// Without the ledgers after `survivor`. The subjects in force stay so.
    pub(super) fn rewound(&self, survivor: u32) -> Self {
        let moved = |span: &Span| match span.is_open() {
            true => Some(Span { first_ledger: span.first_ledger.min(survivor + 1), ..span.clone() }),
            false => span.closed_at(survivor),
        };
        self.replaced_by(self.iter().filter_map(moved).collect())
    }

    fn replaced_by(&self, mut spans: Vec<Span>) -> Self {
        spans.sort();
        let gone = only_in(&self.all, &spans).fold(0, |sum: u64, span| sum.wrapping_add(span.hash()));
        let come = only_in(&spans, &self.all).fold(0, |sum: u64, span| sum.wrapping_add(span.hash()));
        Self { all: Arc::new(spans), sum: self.sum.wrapping_sub(gone).wrapping_add(come) }
    }

    /// What makes these of `earlier`.
    pub fn changes_since(&self, earlier: &Self) -> Vec<SpanChange> {
        if Arc::ptr_eq(&self.all, &earlier.all) {
            return Vec::new();
        }
        let has_key_of = |old: &Span| {
            self.all
                .binary_search_by(|new| (&new.subject, new.first_ledger).cmp(&(&old.subject, old.first_ledger)))
                .is_ok()
        };
        let deleted = only_in(&earlier.all, &self.all).filter(|old| !has_key_of(old)).cloned().map(SpanChange::Delete);
        deleted.chain(only_in(&self.all, &earlier.all).cloned().map(SpanChange::Put)).collect()
    }
}

/// Both are sorted.
fn only_in<'a>(these: &'a [Span], those: &'a [Span]) -> impl Iterator<Item = &'a Span> {
    let mut those = those.iter().peekable();
    these.iter().filter(move |span| {
        while those.next_if(|other| other < span).is_some() {}
        those.peek() != Some(span)
    })
}

impl SpanChange {
    pub fn add_to(&self, changes: &mut Changes) {
        match self {
            Self::Put(span) => {
                let last = span.last_ledger.map_or_else(String::new, |last| last.to_string());
                changes.insert(format!("{PREFIX}{}", span.key()), last);
            }
            Self::Delete(span) => changes.remove(format!("{PREFIX}{}", span.key())),
        }
    }
}

impl State {
    /// The spans of a pipeline that has no topic for them.
    pub fn spans(&self) -> Result<Spans> {
        let parse = |key: &[u8], last: &[u8]| {
            let last_ledger = (!last.is_empty()).then(|| anyhow::Ok(str::from_utf8(last)?.parse()?)).transpose()?;
            Span::parse(str::from_utf8(&key[PREFIX.len()..])?, last_ledger)
        };
        let spans = self.scan(PREFIX.as_bytes(), None).map(|entry| entry.and_then(|(key, last)| parse(&key, &last)));
        spans
            .collect::<Result<_>>()
            .with_context(|| format!("cannot read the watchlist in {}", self.folder().display()))
    }
}
