//! Ledgers from Stellar RPC's `getLedgers`.
//!
//! One address may stand for many nodes, which differ in their newest and their oldest ledger. So a single "no" proves
//! nothing, and the known tip is the highest that any node has named.

mod bounds;
mod client;
mod endpoint;
mod index;
mod page_size;
mod reader;
mod reply;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use futures::future::BoxFuture;
use parking_lot::Mutex;
use stellar_xdr as xdr;
use tokio::sync::mpsc;

use super::outlet::{BUFFER_BYTES, Outlet, Tip};
use super::undecoded::damaged;
use super::{Delivery, Indexed, Origin, Prefetch, Source, Undecoded};
use crate::error::fault;
use crate::ledger::Network;
use crate::objects::Health;
use client::Client;
pub use endpoint::{Endpoint, refuse_as_lake};
use page_size::PageSize;
use reply::{Bounds, NetworkReply, Refusal};

/// The most that the reply for a single ledger may have. That for several may have [`BUFFER_BYTES`].
const MAX_REPLY_BYTES: usize = 96 << 20;
/// How many answers in a row it takes to believe that a ledger is not there.
const OPINIONS: u32 = 4;
/// And how many if a node has said that it is.
const OPINIONS_AGAINST_THE_TIP: u32 = 20;
const BETWEEN_OPINIONS: Duration = Duration::from_millis(100);

#[derive(Clone)]
pub struct Rpc(Arc<Shared>);

struct Shared {
    client: Client,
    network: Network,
    tip: Tip,
    page: Mutex<PageSize>,
    oldest: Mutex<bounds::Kept>,
}

/// Why a node does not give a ledger.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Absence {
    /// The node ends at this ledger, or has none.
    After(Option<u32>),
    /// The node begins at this ledger.
    Before(u32),
    /// The lake behind the node lacks it.
    Hole,
}

impl Absence {
    fn outside(bounds: Bounds, ledger: u32) -> Self {
        if ledger < bounds.oldest { Self::Before(bounds.oldest) } else { Self::After(Some(bounds.latest)) }
    }
}

/// At least one ledger, or why there is none.
type Found = Result<Vec<Undecoded>, Absence>;

impl Rpc {
    /// Fails with `NotYet` if the server has no ledger, since it then does not name its network.
    pub(super) async fn open(endpoint: &Endpoint, origin: &Origin, health: &Health) -> Result<Self> {
        let client = Client::new(endpoint, origin, health)?;
        let network = match client.ask::<NetworkReply>("getNetwork").await? {
            Ok(reply) => Network::new(&reply.passphrase),
            Err(Refusal::Empty) => fault!(NotYet, "{endpoint} has no ledger yet"),
            Err(_) => bail!("{endpoint} does not answer getNetwork as Stellar RPC does"),
        };
        Ok(Self(Arc::new(Shared {
            client,
            network,
            tip: Tip::default(),
            page: Mutex::default(),
            oldest: Mutex::default(),
        })))
    }

    /// One node's answer for up to `count` ledgers from `start`, with the page made as small as the node needs.
    /// `None` if the first ledger alone takes more than `most_bytes`.
    async fn ask_within(&self, start: u32, mut count: u32, most_bytes: usize) -> Result<Option<Found>> {
        let mut unexplained = 0;
        loop {
            count = count.min(self.0.page.lock().get());
            let most_bytes = if count > 1 { most_bytes.min(BUFFER_BYTES) } else { most_bytes };
            let absence = match self.0.client.page(start, count, most_bytes).await? {
                Ok(page) => {
                    self.0.tip.saw(page.ledgers.last().map_or(0, |last| last.sequence).max(page.latest));
                    if !page.ledgers.is_empty() {
                        self.0.page.lock().served(page.ledgers.len(), page.ledgers.iter().map(Undecoded::size).sum());
                        return Ok(Some(Ok(page.ledgers)));
                    }
                    if start > page.latest { Absence::After(Some(page.latest)) } else { Absence::Hole }
                }
                Err(Refusal::Outside(bounds)) => {
                    self.0.tip.saw(bounds.latest);
                    Absence::outside(bounds, start)
                }
                Err(Refusal::Unexplained) => match self.bounds().await? {
                    None => Absence::After(None),
                    Some(bounds) if !(bounds.oldest..=bounds.latest).contains(&start) => {
                        Absence::outside(bounds, start)
                    }
                    // The bounds may be another node's.
                    Some(_) if unexplained < OPINIONS => {
                        unexplained += 1;
                        continue;
                    }
                    Some(_) => fault!(Down(Source), "{} fails with an internal error at ledger {start}", self.name()),
                },
                Err(Refusal::Empty) => Absence::After(None),
                Err(Refusal::Hole) if count == 1 => Absence::Hole,
                Err(Refusal::TooLarge) if count == 1 => return Ok(None),
                Err(refusal) if count > 1 => {
                    count = match refusal {
                        Refusal::Limit(limit) if (1..count).contains(&limit) => limit,
                        _ => count / 2,
                    };
                    tracing::debug!("{}: {refusal:?}; asking for {count} ledgers at a time", self.name());
                    if refusal != Refusal::Hole {
                        self.0.page.lock().lower_to(count);
                    }
                    continue;
                }
                Err(_) => fault!(Down(Source), "{} refuses even a page of one ledger, {start}", self.name()),
            };
            return Ok(Some(Err(absence)));
        }
    }

    async fn ask(&self, start: u32, count: u32) -> Result<Found> {
        if let Some(kept) = self.0.oldest.lock().get(start, count) {
            return Ok(Ok(kept));
        }
        self.ask_within(start, count, MAX_REPLY_BYTES).await?.ok_or_else(|| {
            let why = anyhow::anyhow!("the reply is larger than the limit of {} MiB", MAX_REPLY_BYTES >> 20);
            why.context(damaged(start, &self.name()))
        })
    }

    /// Like [`ask`](Self::ask), but believes an absence only after several answers: `beyond_tip` for one past the tip.
    async fn insist(&self, start: u32, count: u32, beyond_tip: u32) -> Result<Found> {
        let mut opinions = 0;
        loop {
            let found = self.ask(start, count).await?;
            opinions += 1;
            let needed = match found {
                Ok(_) => 1,
                Err(Absence::After(_)) if start <= self.known_tip() => OPINIONS_AGAINST_THE_TIP,
                Err(Absence::After(_)) => beyond_tip,
                Err(Absence::Before(_) | Absence::Hole) => OPINIONS,
            };
            if opinions >= needed {
                return Ok(found);
            }
            tokio::time::sleep(BETWEEN_OPINIONS).await;
        }
    }
}

impl Source for Rpc {
    fn name(&self) -> String {
        self.0.client.name.to_string()
    }

    fn network(&self) -> &Network {
        &self.0.network
    }

    fn locate(&self, _ledger: u32) -> String {
        self.name()
    }

    fn known_tip(&self) -> u32 {
        self.0.tip.get().unwrap_or(0)
    }

    fn oldest(&self, _hint: Option<u32>) -> BoxFuture<'_, Result<Option<u32>>> {
        Box::pin(self.find_oldest())
    }

    fn newest(&self, _hint: Option<u32>) -> BoxFuture<'_, Result<Option<u32>>> {
        Box::pin(self.find_newest())
    }

    fn knows_bounds(&self) -> BoxFuture<'_, Result<bool>> {
        Box::pin(async { Ok(true) })
    }

    fn fetch(&self, ledger: u32) -> BoxFuture<'_, Result<Option<Undecoded>>> {
        Box::pin(async move { Ok(self.insist(ledger, 1, 1).await?.unwrap_or_default().pop()) })
    }

    fn explain_missing(&self, ledger: u32) -> BoxFuture<'_, anyhow::Error> {
        Box::pin(async move {
            match self.ask(ledger, 1).await {
                Ok(found) => self.explain(ledger, found.err().unwrap_or(Absence::After(Some(ledger)))).await,
                Err(error) => error,
            }
        })
    }

    fn read(&self, first: u32, end: Option<u32>, prefetch: Prefetch) -> mpsc::Receiver<Result<Delivery>> {
        Outlet::spawn(prefetch.files, |outlet| reader::read(self.clone(), first, end, prefetch, outlet))
    }

    fn remedy(&self, _ledger: u32, error: anyhow::Error, _patience: Option<Duration>) -> BoxFuture<'_, Result<()>> {
        Box::pin(async { Err(error) })
    }

    fn find_transaction(&self, hash: [u8; 32]) -> BoxFuture<'_, Result<Option<Indexed>>> {
        Box::pin(self.look_up_transaction(hash))
    }

    fn entry<'a>(&'a self, key: &'a xdr::LedgerKey) -> BoxFuture<'a, Result<Option<xdr::LedgerEntryData>>> {
        Box::pin(self.look_up_entry(key))
    }
}
