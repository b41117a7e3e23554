//! One source of several. It opens when it is first needed, and an outage of it is remembered for a while.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use anyhow::Result;
use futures::future::BoxFuture;
use parking_lot::Mutex;
use stellar_xdr as xdr;
use tokio::sync::{OnceCell, mpsc};
use tokio::time::{sleep, timeout};

use super::GRACE;
use crate::error::{Cause, Fault, Service};
use crate::ledger::Network;
use crate::objects::Health;
use crate::objects::http::Busy;
use crate::source::open::Expected;
use crate::source::outlet::Outlet;
use crate::source::{Delivery, Indexed, Origin, Prefetch, Source, Undecoded};

/// How long after an outage was seen calls fail at once, rather than each wait for its own timeout.
const OUTAGE: Duration = super::pause(Duration::from_secs(15));
/// Another source is better than many tries.
const RETRIES: u32 = 1;
/// How long a fetch may take before the source is suspected of silence.
const USUAL_FETCH: Duration = Duration::from_secs(1);

pub(super) struct Member {
    pub health: Health,
    origin: Origin,
    /// Shared by all members. Unless the flags name a network, the first member that opens does.
    expected: Arc<OnceLock<Expected>>,
    /// Its fallbacks, in their order.
    later: Vec<Arc<Member>>,
    source: OnceCell<Arc<dyn Source>>,
    outage: Mutex<Option<(Cause, String, Instant)>>,
}

impl Member {
    /// A member for each of `origins`, in their order.
    pub fn all(origins: &[&Origin], expected: Option<Expected>) -> Vec<Arc<Self>> {
        let expected = Arc::new(expected.map_or_else(OnceLock::new, OnceLock::from));
        let mut members = Vec::new();
        for &origin in origins.iter().rev() {
            let mut origin = origin.clone();
            origin.access.retry_limit = origin.access.retry_limit.min(RETRIES);
            let member = Self {
                health: Health::among_others(),
                origin,
                expected: expected.clone(),
                later: members.clone(),
                source: OnceCell::new(),
                outage: None.into(),
            };
            members.insert(0, Arc::new(member));
        }
        members
    }

    /// Members that are open already.
    #[cfg(test)]
    pub fn of(sources: Vec<Arc<dyn Source>>) -> Vec<Arc<Self>> {
        let origin = tests::origin("unused");
        let members = Self::all(&vec![&origin; sources.len()], Some(Expected::like(&*sources[0])));
        for (member, source) in members.iter().zip(sources) {
            assert!(member.source.set(source).is_ok());
        }
        members
    }

    /// The source itself, whatever is remembered of it.
    pub async fn open(&self) -> Result<&dyn Source> {
        let source = self.source.get_or_try_init(|| self.origin.open(self.expected.get(), &self.health)).await;
        let source = &**source.inspect_err(|error| self.note(error))?;
        self.expected.get_or_init(|| Expected::like(source));
        Ok(source)
    }

    /// Gives up after `patience`, or after [`GRACE`] if a later source opens.
    pub async fn open_within(self: &Arc<Self>, patience: Duration) -> Result<()> {
        let is_overtaken = async {
            sleep(GRACE).await;
            for member in &self.later {
                if matches!(timeout(GRACE, member.open()).await, Ok(Ok(_))) {
                    return true;
                }
            }
            false
        };
        tokio::select! {
            biased;
            outcome = self.open() => outcome.map(|_| ()),
            () = sleep(patience) => Err(self.note_silence()),
            true = is_overtaken => Err(self.note_silence()),
        }
    }

    /// Whether it is silent while a later source has `ledger` or, at the tip, the one before. One that can say within
    /// [`GRACE`] whether it has the ledger is not silent: its download is only long.
    async fn is_overtaken_at(&self, ledger: u32) -> bool {
        sleep(USUAL_FETCH).await;
        if self.later.is_empty() || timeout(GRACE - USUAL_FETCH, self.probe(ledger)).await.is_ok() {
            return false;
        }
        for member in &self.later {
            let is_level =
                async { anyhow::Ok(member.has(ledger).await? || member.has(ledger.saturating_sub(1)).await?) };
            if matches!(timeout(GRACE, is_level).await, Ok(Ok(true))) {
                return true;
            }
        }
        false
    }

    fn note_silence(self: &Arc<Self>) -> anyhow::Error {
        let error = Fault::new(Cause::Down(Service::Source), format!("{} does not answer", self.name())).into();
        self.note(&error);
        error
    }

    /// Remembers `error` if it is an outage.
    pub fn note(&self, error: &anyhow::Error) {
        if let Some(cause @ (Cause::Down(_) | Cause::Denied(_))) = Cause::of(error) {
            *self.outage.lock() = Some((cause, format!("{error:#}"), Instant::now()));
        }
    }

    /// How things stand, if its server has been busy since `then`.
    pub fn busy_since(&self, then: tokio::time::Instant) -> Option<Busy> {
        self.origin.throttle().busy_since(then)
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
        Box::pin(async move {
            tokio::select! {
                biased;
                outcome = self.call(move |source| source.fetch(ledger)) => outcome,
                true = self.is_overtaken_at(ledger) => Err(self.note_silence()),
            }
        })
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

    fn check_not_replaced(&self) -> BoxFuture<'_, Result<()>> {
        self.call(|source| source.check_not_replaced())
    }

    fn find_transaction(&self, hash: [u8; 32]) -> BoxFuture<'_, Result<Option<Indexed>>> {
        self.call(move |source| source.find_transaction(hash))
    }

    fn entry<'a>(&'a self, key: &'a xdr::LedgerKey) -> BoxFuture<'a, Result<Option<xdr::LedgerEntryData>>> {
        self.call(move |source| source.entry(key))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sample::{Chain, LakeWriter};
    use crate::shutdown::RUNTIME;
    use crate::source::Address;
    use crate::source::failover::Failover;

    pub(super) fn origin(address: &str) -> Origin {
        let address = Address::parse(address).unwrap();
        Origin { address, headers: Default::default(), access: Default::default(), rate: None }
    }

    #[test]
    fn a_silent_first_source_is_not_waited_out_while_a_fallback_serves() {
        let lake = tempfile::tempdir().unwrap();
        LakeWriter::create(lake.path()).unwrap().append(Chain::new(1).take(1)).unwrap();
        let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let first = origin(&format!("http://{}/lake", silent.local_addr().unwrap()));
        let fallbacks = [origin(lake.path().to_str().unwrap())];
        let failover = RUNTIME.block_on(Failover::open(&first, &fallbacks, None)).unwrap();

        // A request that ran into its own timeout would fail with other words.
        let error = RUNTIME.block_on(failover.first().open_within(Duration::MAX)).unwrap_err();
        assert!(error.to_string().ends_with("does not answer"), "{error}");

        failover.first().forget_outage();
        let error = RUNTIME.block_on(failover.first().fetch(3)).unwrap_err();
        assert!(error.to_string().ends_with("does not answer"), "{error}");
    }
}
