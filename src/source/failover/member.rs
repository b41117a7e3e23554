//! One source of several. It opens when it is first needed, and an outage of it is remembered for a while.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use anyhow::Result;
use futures::future::BoxFuture;
use parking_lot::Mutex;
use tokio::sync::{OnceCell, mpsc};

use crate::error::{Cause, Fault, Service};
use crate::ledger::Network;
use crate::objects::Health;
use crate::source::open::Expected;
use crate::source::outlet::Outlet;
use crate::source::{Delivery, Origin, Prefetch, Source, Undecoded};

/// How long after an outage was seen calls fail at once, rather than each wait for its own timeout.
const OUTAGE: Duration = super::pause(Duration::from_secs(15));
/// Another source is better than a long wait, so a member makes one quick retry.
const RETRY: (u32, Duration) = (1, Duration::from_millis(250));

pub(super) struct Member {
    pub health: Health,
    origin: Origin,
    /// Shared by all members, and set before the failover is open.
    expected: Arc<OnceLock<Expected>>,
    source: OnceCell<Arc<dyn Source>>,
    outage: Mutex<Option<(Cause, String, Instant)>>,
}

impl Member {
    pub fn new(origin: &Origin, expected: Arc<OnceLock<Expected>>) -> Self {
        let mut origin = origin.clone();
        origin.access.retry_limit = origin.access.retry_limit.min(RETRY.0);
        origin.access.retry_wait = origin.access.retry_wait.min(RETRY.1);
        Self { health: Health::among_others(), origin, expected, source: OnceCell::new(), outage: None.into() }
    }

    #[cfg(test)]
    pub fn of(source: Arc<dyn Source>, expected: Arc<OnceLock<Expected>>) -> Self {
        let address = super::Address::Lake(super::Location::Folder(source.name().into()));
        let origin = Origin { address, headers: Default::default(), access: Default::default(), rate: None };
        Self { source: source.into(), ..Self::new(&origin, expected) }
    }

    /// The source itself, whatever is remembered of it.
    pub async fn open(&self) -> Result<&dyn Source> {
        let source = self.source.get_or_try_init(|| self.origin.open(self.expected.get(), &self.health)).await;
        source.map(|source| &**source).inspect_err(|error| self.note(error))
    }

    /// Remembers `error` if it is an outage.
    pub fn note(&self, error: &anyhow::Error) {
        if let Some(cause @ (Cause::Down(_) | Cause::Denied(_))) = Cause::of(error) {
            *self.outage.lock() = Some((cause, format!("{error:#}"), Instant::now()));
        }
    }

    pub fn forget_outage(&self) {
        *self.outage.lock() = None;
    }

    /// Fails if it was lately found to be down.
    pub fn check(&self) -> Result<()> {
        match &*self.outage.lock() {
            Some((cause, message, at)) if at.elapsed() < OUTAGE => Err(Fault::new(*cause, message).into()),
            _ => Ok(()),
        }
    }

    /// Asks whether it has `ledger`, even during an outage, which an answer ends.
    pub async fn probe(&self, ledger: u32) -> Result<bool> {
        let has = self.open().await?.has(ledger).await;
        has.inspect(|_| self.forget_outage()).inspect_err(|error| self.note(error))
    }

    fn call<'a, T: 'a>(
        &'a self,
        call: impl FnOnce(&'a dyn Source) -> BoxFuture<'a, Result<T>> + Send + 'a,
    ) -> BoxFuture<'a, Result<T>> {
        Box::pin(async move {
            self.check()?;
            call(self.open().await?).await.inspect_err(|error| self.note(error))
        })
    }
}

impl Source for Arc<Member> {
    fn name(&self) -> String {
        self.source.get().map_or_else(|| self.origin.address.to_string(), |source| source.name())
    }

    fn network(&self) -> &Network {
        &self.expected.get().expect("a failover opens only once its network is known").network
    }

    fn locate(&self, ledger: u32) -> String {
        self.source.get().map_or_else(|| self.name(), |source| source.locate(ledger))
    }

    fn known_tip(&self) -> u32 {
        self.source.get().map_or(0, |source| source.known_tip())
    }

    fn oldest(&self, hint: Option<u32>) -> BoxFuture<'_, Result<Option<u32>>> {
        self.call(move |source| source.oldest(hint))
    }

    fn newest(&self, hint: Option<u32>) -> BoxFuture<'_, Result<Option<u32>>> {
        self.call(move |source| source.newest(hint))
    }

    fn knows_bounds(&self) -> BoxFuture<'_, Result<bool>> {
        self.call(|source| source.knows_bounds())
    }

    fn fetch(&self, ledger: u32) -> BoxFuture<'_, Result<Option<Undecoded>>> {
        self.call(move |source| source.fetch(ledger))
    }

    fn has(&self, ledger: u32) -> BoxFuture<'_, Result<bool>> {
        self.call(move |source| source.has(ledger))
    }

    fn explain_missing(&self, ledger: u32) -> BoxFuture<'_, anyhow::Error> {
        Box::pin(async move {
            let explained = self.call(move |source| Box::pin(async move { Ok(source.explain_missing(ledger).await) }));
            explained.await.unwrap_or_else(|error| error)
        })
    }

    fn read(&self, first: u32, end: Option<u32>, prefetch: Prefetch) -> mpsc::Receiver<Result<Delivery>> {
        match self.source.get() {
            Some(source) => source.read(first, end, prefetch),
            None => {
                let error = Fault::new(Cause::Down(Service::Source), format!("{} is not open", self.name()));
                Outlet::spawn(1, |_| async { Err(error.into()) })
            }
        }
    }

    fn remedy(&self, ledger: u32, error: anyhow::Error, patience: Option<Duration>) -> BoxFuture<'_, Result<()>> {
        match self.source.get() {
            Some(source) => source.remedy(ledger, error, patience),
            None => Box::pin(async { Err(error) }),
        }
    }
}
