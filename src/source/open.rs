//! From what the user named to a [`Source`].

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use reqwest::header::HeaderMap;

use super::failover::{self, Failover};
use super::lake::Lake;
use super::rpc::{self, Endpoint, Rpc};
use super::{Source, public};
use crate::error::{Cause, fault};
use crate::ledger::Network;
use crate::objects::http::Throttle;
use crate::objects::{Access, Health, Location, Objects, Options};

const EMPTY_POLL: Duration = Duration::from_millis(250);

/// Where a source is. It shows no secret.
#[derive(Clone, Debug)]
pub enum Address {
    Lake(Location),
    /// A default lake, which is read without the user's `AWS_` variables.
    Public(Location),
    /// The newest of the default lakes in this folder.
    PublicByDate(Location),
    Rpc(Endpoint),
}

impl Address {
    pub fn parse(text: &str) -> Result<Self> {
        match Endpoint::parse(text)? {
            Some(endpoint) => Ok(Self::Rpc(endpoint)),
            None => Location::parse(text).map(Self::Lake),
        }
    }

    /// Whether it is a folder, or a server on loopback.
    pub fn is_local(&self) -> bool {
        match self {
            Self::Lake(location) => location.is_local(),
            Self::Public(_) | Self::PublicByDate(_) => false,
            Self::Rpc(endpoint) => endpoint.is_local(),
        }
    }

    pub fn takes_headers(&self) -> bool {
        matches!(self, Self::Rpc(_) | Self::Lake(Location::Http { .. }))
    }
}

/// A web server goes by its host alone: until it is open, it may be an RPC server with a key in its path.
impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Lake(Location::Http { url, .. }) => f.write_str(&url.origin().ascii_serialization()),
            Self::Lake(location) | Self::Public(location) | Self::PublicByDate(location) => location.fmt(f),
            Self::Rpc(endpoint) => endpoint.fmt(f),
        }
    }
}

/// All that it takes to open one source.
#[derive(Clone, Debug)]
pub struct Origin {
    pub address: Address,
    pub headers: HeaderMap,
    pub access: Access,
    /// The most requests a second for an RPC server.
    pub rate: Option<f64>,
}

/// A source is of another network than it must be.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(super) struct WrongNetwork(String);

/// The network that a source must be of, and who says so.
#[derive(Clone, Debug)]
pub(super) struct Expected {
    pub network: Network,
    by: String,
}

impl Expected {
    pub fn like(source: &dyn Source) -> Self {
        Self { network: source.network().clone(), by: format!("{} is", source.name()) }
    }
}

impl Origin {
    /// The throttle that all requests to its server share.
    pub(super) fn throttle(&self) -> Arc<Throttle> {
        match &self.address {
            Address::Rpc(endpoint) => endpoint.throttle(self.rate, &self.access),
            Address::Lake(location) | Address::Public(location) | Address::PublicByDate(location) => {
                location.throttle(&self.access)
            }
        }
    }

    /// Fails with `NotYet` if it is an empty folder or server.
    pub(super) async fn open(&self, expected: Option<&Expected>, health: &Health) -> Result<Arc<dyn Source>> {
        let (source, kind): (Arc<dyn Source>, _) = match &self.address {
            Address::Rpc(endpoint) => (Arc::new(Rpc::open(endpoint, self, health).await?), "an RPC server"),
            Address::Lake(location) | Address::Public(location) | Address::PublicByDate(location) => {
                (Arc::new(self.open_lake(location, expected, health).await?), "a lake")
            }
        };
        if let Some(Expected { network, by }) = expected.filter(|expected| expected.network != *source.network()) {
            let found = source.network().name();
            bail!(WrongNetwork(format!("{} is {kind} of {found}, not of {} as {by}", source.name(), network.name())));
        }
        Ok(source)
    }

    async fn open_lake(&self, location: &Location, expected: Option<&Expected>, health: &Health) -> Result<Lake> {
        let options = Options {
            headers: self.headers.clone(),
            health: health.clone(),
            ignores_environment: !matches!(self.address, Address::Lake(_)),
            ..Default::default()
        };
        rpc::refuse_as_lake(location, self).await?;
        let mut objects = Objects::open_with(location.clone(), &self.access, &options)?;
        let dated_lakes = matches!(self.address, Address::PublicByDate(_)).then(|| objects.clone());
        if let Some(folder) = &dated_lakes {
            let newest = public::newest_dated(folder).await?;
            tracing::info!("testnet is read from {newest}, the newest public lake on AWS");
            objects = Objects::open_with(newest, &self.access, &options)?;
        }
        match Lake::find_in(&objects, expected.map(|expected| &expected.network)).await? {
            Some(lake) => {
                if let Some(folder) = dated_lakes {
                    lake.chosen_from(folder);
                }
                Ok(lake)
            }
            None => fault!(NotYet, "{} is not a lake: it is empty", objects.location(); "check --source"),
        }
    }
}

/// The source and its fallbacks.
#[derive(Clone, Debug)]
pub struct Origins {
    pub first: Origin,
    pub fallbacks: Vec<Origin>,
    /// The network that the flags name.
    pub network: Option<Network>,
}

impl Origins {
    fn expected(&self) -> Option<Expected> {
        self.network.clone().map(|network| Expected { network, by: "the flags say".to_owned() })
    }

    /// Opens them as one source. With `patience`, the time between warnings, an empty one is waited for,
    /// and one that is down fails at once: how long to wait for that is the caller's choice.
    pub async fn open(&self, patience: Option<Duration>) -> Result<Arc<dyn Source>> {
        let mut warned: Option<Instant> = None;
        loop {
            let outcome = self.open_once(patience.is_some()).await;
            let is_empty = outcome.as_ref().is_err_and(|error| Cause::of(error) == Some(Cause::NotYet));
            let Some(patience) = patience.filter(|_| is_empty) else { return outcome };
            if warned.is_none_or(|at| at.elapsed() >= patience) {
                warned = Some(Instant::now());
                match &self.first.address {
                    Address::Rpc(server) => tracing::warn!("{server} has no ledger yet; waiting for its first"),
                    lake => tracing::warn!("{lake} is empty; waiting for a lake to appear there"),
                }
            }
            tokio::time::sleep(EMPTY_POLL).await;
        }
    }

    async fn open_once(&self, is_awaited: bool) -> Result<Arc<dyn Source>> {
        if !self.fallbacks.is_empty() {
            return Ok(Arc::new(Failover::open(&self.first, &self.fallbacks, self.expected()).await?));
        }
        let source = self.first.open(self.expected().as_ref(), &Health { is_awaited, ..Health::default() }).await?;
        failover::show_in_use(0, &source.name(), true);
        Ok(source)
    }

    /// Opens each on its own. One of another network than the first that opens is an error.
    pub async fn open_each(&self) -> Vec<Result<Arc<dyn Source>>> {
        let mut expected = self.expected();
        let mut outcomes = Vec::new();
        for origin in std::iter::once(&self.first).chain(&self.fallbacks) {
            let outcome = origin.open(expected.as_ref(), &Health::default()).await;
            expected = expected.or_else(|| outcome.as_deref().ok().map(Expected::like));
            outcomes.push(outcome);
        }
        outcomes
    }
}
