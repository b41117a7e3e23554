//! Several sources as one: the first that can serve a ledger does.
//!
//! A reading turns to another source when one fails, has a hole or falls behind ([`reader`]). A copy that only turns
//! out bad in a worker comes back through `remedy`, and the next reading avoids it. The first source is the
//! authority: a fallback's ledger that does not link is a bad copy, and never a fork.

mod copies;
mod logbook;
mod member;
mod reader;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow};
use futures::future::{BoxFuture, join_all};
use parking_lot::Mutex;
use reqwest::header::HeaderMap;
use stellar_xdr as xdr;
use tokio::sync::mpsc;
use tokio::time::timeout;

use super::open::{Expected, WrongNetwork};
use super::outlet::Outlet;
use super::{Address, Delivery, Indexed, Inflater, Origin, Prefetch, Source, Undecoded};
use crate::error::{Cause, Fault};
use crate::ledger::{Network, on_deep_stack};
use crate::objects::{Access, Health, Location, client_options, http};
use logbook::Logbook;
pub use logbook::show_in_use;
use member::Member;

/// How long a source may lack a ledger that a later one has.
const LAG: Duration = pause(Duration::from_secs(15));
/// How long a source may take to open, or to say whether it has a ledger.
const ANSWER: Duration = Duration::from_secs(15);
/// How long a source is waited for when another has already answered.
const GRACE: Duration = Duration::from_secs(5);
/// The time between two looks at a source that does not serve.
const LOOK: Duration = pause(Duration::from_secs(2));

/// A wait, which the simulation's thousands of schedules need shorter. Timeouts keep their length there.
const fn pause(length: Duration) -> Duration {
    if cfg!(test) { Duration::from_micros(length.as_micros() as u64 / 500) } else { length }
}

#[derive(Clone)]
pub struct Failover(Arc<Shared>);

struct Shared {
    members: Vec<Arc<Member>>,
    /// Its retries are for rounds in which every source fails.
    access: Access,
    /// That of all of them together.
    health: Health,
    logbook: Mutex<Logbook>,
}

/// Every source has failed, so there is nothing to remedy.
#[derive(Debug, thiserror::Error)]
#[error("no source can serve")]
struct Exhausted;

impl Failover {
    /// Opens once any source does. The others are opened when they are needed.
    pub(super) async fn open(first: &Origin, fallbacks: &[Origin], expected: Option<Expected>) -> Result<Self> {
        let origins = Vec::from_iter(std::iter::once(first).chain(fallbacks));
        if origins.iter().any(|origin| !matches!(origin.address, Address::Lake(Location::Folder(_)))) {
            // Making the shared client is slow, and must not count against the first server that needs it.
            http::prepare(&client_options(HeaderMap::new()))?;
        }
        let members = Member::all(&origins, expected);
        let open = async |member: &Arc<Member>, patience: Duration| match member.open_within(patience).await {
            Err(error) if error.is::<WrongNetwork>() || Cause::of(&error) == Some(Cause::Usage) => Err(error),
            outcome => Ok(outcome.err()),
        };
        let mut failures = Vec::new();
        for member in &members {
            let Some(failure) = open(member, ANSWER).await? else { break };
            failures.push(failure);
        }
        let Some(later) = members.get(failures.len() + 1..) else { return Err(exhausted(failures)) };
        for outcome in join_all(later.iter().map(|member| open(member, GRACE))).await {
            failures.extend(outcome?);
        }
        failures.iter().for_each(|error| tracing::warn!("{error:#}; going on without that source for now"));
        let shared =
            Shared { members, access: first.access.clone(), health: Health::default(), logbook: Mutex::default() };
        let failover = Self(Arc::new(shared));
        failover.0.logbook.lock().show(&failover.names());
        Ok(failover)
    }

    fn first(&self) -> &Arc<Member> {
        &self.0.members[0]
    }

    fn names(&self) -> Vec<String> {
        self.0.members.iter().map(Source::name).collect()
    }

    /// The answers of those that give one; an error if none does. After the first answer, the rest get `grace`.
    async fn ask_all<'a, T>(
        &'a self,
        grace: Duration,
        ask: impl Fn(&'a Arc<Member>) -> BoxFuture<'a, Result<Option<T>>>,
    ) -> Result<Vec<T>> {
        let mut answers = Vec::new();
        let mut failures = Vec::new();
        for member in &self.0.members {
            match timeout(if answers.is_empty() { Duration::MAX } else { grace }, ask(member)).await {
                Ok(Ok(answer)) => answers.extend(answer),
                Ok(Err(error)) => failures.push(error),
                Err(_) => {}
            }
        }
        if failures.len() == self.0.members.len() { Err(self.give_up(failures)) } else { Ok(answers) }
    }

    /// With no source to turn to, each gets a real try the next time.
    fn give_up(&self, failures: Vec<anyhow::Error>) -> anyhow::Error {
        self.0.members.iter().for_each(|member| member.forget_outage());
        let error = exhausted(failures);
        if is_outage(&error) {
            self.0.health.up.set(0);
        }
        error
    }

    async fn first_sound_copy(&self, ledger: u32) -> Result<Option<Undecoded>> {
        let mut failures = Vec::new();
        for member in &self.0.members {
            let sound =
                |copy: Undecoded| on_deep_stack(|| copy.decode(&mut Inflater::new()?, |_| Ok(()))).map(|()| copy);
            match member.fetch(ledger).await.and_then(|copy| copy.map(sound).transpose()) {
                Ok(Some(copy)) => return Ok(Some(copy)),
                Ok(None) => {}
                Err(error) => failures.push(error),
            }
        }
        let is_damaged = failures.iter().any(|error| Cause::of(error) == Some(Cause::Damaged));
        if is_damaged || failures.len() == self.0.members.len() { Err(self.give_up(failures)) } else { Ok(None) }
    }
}

fn is_outage(error: &anyhow::Error) -> bool {
    matches!(Cause::of(error), Some(Cause::Down(_) | Cause::Denied(_)))
}

fn joined<'a>(failures: impl IntoIterator<Item = &'a anyhow::Error>) -> String {
    failures.into_iter().map(|error| format!("{error:#}")).collect::<Vec<_>>().join("; and ")
}

/// One error for the failures of all sources. Its cause is the one that leaves the most hope.
fn exhausted(failures: Vec<anyhow::Error>) -> anyhow::Error {
    let text = joined(&failures);
    let causes = failures.iter().filter_map(Cause::of);
    let hope = |cause: &Cause| match cause {
        Cause::Down(_) => 0,
        Cause::Denied(_) => 1,
        _ => 2,
    };
    let error = causes.min_by_key(hope).map_or_else(|| anyhow!("{text}"), |cause| Fault::new(cause, &text).into());
    error.context(Exhausted)
}

impl Source for Failover {
    fn name(&self) -> String {
        self.names().join(", else ")
    }

    fn network(&self) -> &Network {
        self.first().network()
    }

    fn locate(&self, ledger: u32) -> String {
        let rank = self.0.logbook.lock().server_of(ledger);
        self.0.members[rank.unwrap_or(0)].locate(ledger)
    }

    fn known_tip(&self) -> u32 {
        self.0.members.iter().map(Source::known_tip).max().unwrap_or(0)
    }

    fn oldest(&self, hint: Option<u32>) -> BoxFuture<'_, Result<Option<u32>>> {
        Box::pin(async move { Ok(self.ask_all(Duration::MAX, |member| member.oldest(hint)).await?.into_iter().min()) })
    }

    fn newest(&self, hint: Option<u32>) -> BoxFuture<'_, Result<Option<u32>>> {
        Box::pin(async move { Ok(self.ask_all(GRACE, |member| member.newest(hint)).await?.into_iter().max()) })
    }

    fn knows_bounds(&self) -> BoxFuture<'_, Result<bool>> {
        Box::pin(async {
            let answers = self.ask_all(GRACE, |member| Box::pin(async { member.knows_bounds().await.map(Some) }));
            Ok(answers.await?.contains(&true))
        })
    }

    fn fetch(&self, ledger: u32) -> BoxFuture<'_, Result<Option<Undecoded>>> {
        Box::pin(self.first_sound_copy(ledger))
    }

    fn explain_missing(&self, ledger: u32) -> BoxFuture<'_, anyhow::Error> {
        Box::pin(async move {
            let mut reasons = join_all(self.0.members.iter().map(|member| member.explain_missing(ledger))).await;
            // One source that can be waited for is enough.
            match reasons.iter().position(|reason| Cause::of(reason) == Some(Cause::NotYet)) {
                Some(rank) => reasons.remove(rank).context(Exhausted),
                None => exhausted(reasons),
            }
        })
    }

    fn read(&self, first: u32, end: Option<u32>, prefetch: Prefetch) -> mpsc::Receiver<Result<Delivery>> {
        // The member's own reading is what fetches ahead.
        Outlet::spawn(1, |outlet| reader::read(self.clone(), first, end, prefetch, outlet))
    }

    fn remedy(&self, ledger: u32, error: anyhow::Error, patience: Option<Duration>) -> BoxFuture<'_, Result<()>> {
        Box::pin(self.avoid_bad_copy(ledger, error, patience))
    }

    fn authority(&self) -> Option<&dyn Source> {
        Some(self.first())
    }

    fn find_transaction(&self, hash: [u8; 32]) -> BoxFuture<'_, Result<Option<Indexed>>> {
        let knowledge = |answer: &Indexed| match answer {
            Indexed::In(_) => u32::MAX,
            Indexed::NotIn(known) => known.end().saturating_sub(*known.start()),
        };
        Box::pin(async move {
            Ok(self.ask_all(GRACE, |member| member.find_transaction(hash)).await?.into_iter().max_by_key(knowledge))
        })
    }

    fn entry<'a>(&'a self, key: &'a xdr::LedgerKey) -> BoxFuture<'a, Result<Option<xdr::LedgerEntryData>>> {
        Box::pin(async move { Ok(self.ask_all(GRACE, |member| member.entry(key)).await?.into_iter().next()) })
    }
}

/// A failover over sources that are open already.
#[cfg(test)]
pub fn failover_of(sources: Vec<Arc<dyn Source>>) -> Arc<dyn Source> {
    let members = Member::of(sources);
    let access = Access { retry_wait: pause(Access::default().retry_wait), ..Default::default() };
    Arc::new(Failover(Arc::new(Shared { members, access, health: Health::among_others(), logbook: Mutex::default() })))
}
