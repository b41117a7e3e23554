//! Which subjects a pipeline watched in which ledgers.

use std::sync::Arc;

use anyhow::{Context, Result};

use super::{Changes, Link, Links, State};
use crate::ledger::Network;
use crate::watch::{Subject, Watchlist};

const PREFIX: &str = "xw:";
const FOUND: &str = " found";

/// A run of ledgers in which a subject was watched.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span {
    pub subject: Subject,
    /// From here on, the history tables have its rows. A replay moves it back.
    pub first_ledger: u32,
    /// The first ledger that the stream itself wrote for it.
    pub joined: u32,
    /// `None` while it is watched. It is before `joined` in a span that only a replay has written.
    pub last_ledger: Option<u32>,
    /// Tells the change of the list that brought it from the others, which a ledger cannot: each has a higher one.
    pub serial: u32,
    pub past: Past,
    pub label: Option<Arc<str>>,
    /// Whether it is a contract that is not listed itself, and runs a Wasm that is.
    pub is_found: bool,
}

/// What is still to be done about the ledgers before a span.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Past {
    Settled,
    /// The next replay is for it.
    Owed,
    /// The replay that has begun is for it.
    Replaying,
}

impl Span {
    pub fn is_open(&self) -> bool {
        self.last_ledger.is_none()
    }

    /// The ledger after its last.
    pub fn end(&self) -> u32 {
        self.last_ledger.map_or(u32::MAX, |last| last + 1)
    }

    /// Whether the subject was on the list when `ledger` was streamed.
    pub fn covers(&self, ledger: u32) -> bool {
        (self.joined..self.end()).contains(&ledger)
    }

    /// What tells it from the pipeline's other spans.
    pub fn key(&self) -> String {
        format!("{}:{}", self.subject, self.first_ledger)
    }

    /// What is stored of it besides its key, its last ledger and its label. Most spans need nothing.
    pub fn note(&self) -> Option<String> {
        let past = match self.past {
            Past::Settled if self.joined == self.first_ledger && self.serial == self.joined && !self.is_found => {
                return None;
            }
            Past::Settled => "settled",
            Past::Owed => "owed",
            Past::Replaying => "replaying",
        };
        Some(format!("{} {} {past}{}", self.joined, self.serial, if self.is_found { FOUND } else { "" }))
    }

    /// From its [`key`](Self::key) and its [`note`](Self::note).
    pub fn parse(key: &str, last_ledger: Option<u32>, note: Option<&str>) -> Result<Self> {
        let is_found = note.is_some_and(|note| note.ends_with(FOUND));
        let note = note.map(|note| note.trim_end_matches(FOUND));
        let span = || {
            let (subject, first_ledger) = key.rsplit_once(':')?;
            let first_ledger = first_ledger.parse().ok()?;
            let (joined, serial, past) = match note.map(|note| Vec::from_iter(note.split(' '))).as_deref() {
                None => (first_ledger, first_ledger, "settled"),
                Some(&[joined, serial, past]) => (joined.parse().ok()?, serial.parse().ok()?, past),
                Some(_) => return None,
            };
            let pasts = [("settled", Past::Settled), ("owed", Past::Owed), ("replaying", Past::Replaying)];
            let (_, past) = pasts.into_iter().find(|(name, _)| *name == past)?;
            Some(Self {
                subject: subject.parse().ok()?,
                first_ledger,
                joined,
                last_ledger,
                serial,
                past,
                label: None,
                is_found,
            })
        };
        span().with_context(|| format!("{key:?} is no subject with a span of ledgers"))
    }

    /// The label is left out, since the first two revisions of the `watchlist` topic do not hold it.
    fn hash(&self) -> u64 {
        let note = self.note().unwrap_or_default();
        let text = format!("{}:{}:{}{note}", self.subject, self.first_ledger, self.last_ledger.unwrap_or(0));
        farmhash::fingerprint64(text.as_bytes())
    }
}

/// What a sink must store, so that its spans are the new ones.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SpanChange {
    Put(Span),
    Delete(Span),
    Link(Link),
    Unlink(Link),
}

/// All of a pipeline's spans, by subject and then by ledger. It is cheap to clone.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Spans {
    /// The sum of their hashes, so that a change costs only as much as it changes.
    sum: u64,
    all: Arc<Vec<Span>>,
    /// They are stored with the spans, and have a digest of their own.
    pub links: Links,
}

impl FromIterator<Span> for Spans {
    fn from_iter<I: IntoIterator<Item = Span>>(spans: I) -> Self {
        let mut spans = Vec::from_iter(spans);
        spans.sort();
        Self::default().replaced_by(spans)
    }
}

impl Spans {
    pub fn iter(&self) -> impl Iterator<Item = &Span> {
        self.all.iter()
    }

    pub fn open(&self) -> impl Iterator<Item = &Span> {
        self.iter().filter(|span| span.is_open())
    }

    /// The list as it was last given: without the contracts that were found by their code.
    pub fn listed(&self, network: &Network) -> Watchlist {
        let listed = || self.open().filter(|span| !span.is_found);
        let labels = listed().filter_map(|span| Some((span.subject.clone(), span.label.clone()?))).collect();
        Watchlist::new(network, listed().map(|span| span.subject.clone())).labelled(labels)
    }

    pub fn with_links(self, links: Links) -> Self {
        Self { links, ..self }
    }

    /// Each span, with the same subject's span before it.
    pub fn with_earlier(&self) -> impl Iterator<Item = (&Span, Option<&Span>)> {
        let earlier = std::iter::once(None).chain(self.iter().map(Some));
        self.iter().zip(earlier).map(|(span, earlier)| (span, earlier.filter(|other| other.subject == span.subject)))
    }

    /// The subject's latest span.
    pub fn last_of(&self, subject: &Subject) -> Option<&Span> {
        let up_to = self.all.partition_point(|span| span.subject <= *subject);
        self.all[..up_to].last().filter(|span| span.subject == *subject)
    }

    pub fn digest(&self) -> String {
        format!("{:016x}", self.sum)
    }

    /// `spans` in place of these, where the history tables begin at `history_from`. No span then claims a ledger before
    /// that, two that have come to begin together are one, and one that says nothing is gone.
    pub(super) fn changed_to(&self, mut spans: Vec<Span>, history_from: u32) -> Self {
        for span in spans.iter_mut().filter(|span| span.first_ledger >= span.joined) {
            span.first_ledger = span.joined.max(history_from).min(span.end());
        }
        spans.sort_by(|one, other| (&one.subject, one.joined).cmp(&(&other.subject, other.joined)));
        spans.dedup_by(|later, earlier| {
            let is_twin = later.subject == earlier.subject
                && (later.joined == earlier.joined
                    || (later.first_ledger, later.joined) == (earlier.first_ledger, earlier.end()));
            if is_twin {
                let Span { first_ledger, joined, past, .. } = *earlier;
                *earlier = Span { first_ledger, joined, past, ..later.clone() };
            }
            is_twin
        });
        spans.retain(|span| span.past != Past::Settled || span.first_ledger.min(span.joined) < span.end());
        self.replaced_by(spans)
    }

    fn replaced_by(&self, spans: Vec<Span>) -> Self {
        let gone = only_in(&self.all, &spans).fold(0, |sum: u64, span| sum.wrapping_add(span.hash()));
        let come = only_in(&spans, &self.all).fold(0, |sum: u64, span| sum.wrapping_add(span.hash()));
        Self { all: Arc::new(spans), sum: self.sum.wrapping_sub(gone).wrapping_add(come), links: self.links.clone() }
    }

    /// What makes these of `earlier`.
    pub fn changes_since(&self, earlier: &Self) -> Vec<SpanChange> {
        let of_links = self.links.changes_since(&earlier.links);
        if Arc::ptr_eq(&self.all, &earlier.all) {
            return of_links;
        }
        let has_key_of = |old: &Span| {
            self.all
                .binary_search_by(|new| (&new.subject, new.first_ledger).cmp(&(&old.subject, old.first_ledger)))
                .is_ok()
        };
        let deleted = only_in(&earlier.all, &self.all).filter(|old| !has_key_of(old)).cloned().map(SpanChange::Delete);
        // A reader that follows the topic never sees a watched subject without a span.
        only_in(&self.all, &earlier.all).cloned().map(SpanChange::Put).chain(deleted).chain(of_links).collect()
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
    /// The key of the record that it writes or deletes.
    pub fn key(&self) -> String {
        match self {
            Self::Put(span) | Self::Delete(span) => span.key(),
            Self::Link(link) | Self::Unlink(link) => link.key(),
        }
    }

    /// The record's last ledger and its note, unless it is deleted.
    pub fn value(&self) -> Option<(Option<u32>, Option<String>)> {
        match self {
            Self::Put(span) => Some((span.last_ledger, span.note())),
            Self::Link(link) => Some((link.last_ledger, link.note())),
            Self::Delete(_) | Self::Unlink(_) => None,
        }
    }

    pub fn add_to(&self, changes: &mut Changes) {
        let key = format!("{PREFIX}{}", self.key());
        let Some((last, note)) = self.value() else { return changes.remove(key) };
        let last = last.map_or_else(String::new, |last| last.to_string());
        changes.insert(key, last + &note.map_or_else(String::new, |note| format!(" {note}")));
    }
}

impl State {
    /// The spans of a pipeline that has no topic for them.
    pub fn spans(&self) -> Result<Spans> {
        let (mut spans, mut links) = (Vec::new(), Vec::new());
        let mut add = |key: &[u8], value: &[u8]| {
            let (key, value) = (str::from_utf8(&key[PREFIX.len()..])?, str::from_utf8(value)?);
            let (last, note) = value.split_once(' ').map_or((value, None), |(last, note)| (last, Some(note)));
            let last_ledger = (!last.is_empty()).then(|| last.parse()).transpose()?;
            match Link::is_key(key) {
                true => links.push(Link::parse(key, last_ledger, note)?),
                false => spans.push(Span::parse(key, last_ledger, note)?),
            }
            anyhow::Ok(())
        };
        let read =
            self.scan(PREFIX.as_bytes(), None).try_for_each(|entry| entry.and_then(|(key, last)| add(&key, &last)));
        read.with_context(|| format!("cannot read the watchlist in {}", self.folder().display()))?;
        Ok(Spans::from_iter(spans).with_links(Links::from_iter(links)))
    }
}
