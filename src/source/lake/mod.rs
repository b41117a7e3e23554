//! Reading a SEP-54 data lake: its manifest, its object keys, and its files in order, without end.

mod bounds;
mod layout;
mod manifest;
mod reader;
mod source;
mod split;

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};

use anyhow::{Context, Result, ensure};
use bytes::Bytes;

use super::Prefetch;
pub(crate) use super::inflate::{Inflater, Unfinished};
use crate::ledger::{Batch, Ledger, Meta, Network, on_deep_stack};
use crate::objects::{Access, Location, Objects};
use crate::observe::metrics::METRICS;
use crate::shutdown::RUNTIME;
use layout::EXTENSIONS;
pub(crate) use layout::{FIRST_LEDGER, Layout, Span};
pub(crate) use manifest::Manifest;
pub(crate) use reader::Fetched;

/// A lake of ledgers.
#[derive(Clone, Debug)]
pub struct Lake(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    store: Objects,
    layout: Layout,
    network: Network,
    /// Whether the last file that was found had the older extension, and whether both have been seen.
    older_names: AtomicBool,
    mixed_names: AtomicBool,
    /// The newest ledger that is known to be there; 0 before any is.
    tip: AtomicU32,
}

/// A file of ledgers, still compressed.
#[derive(Clone, Debug)]
pub(crate) struct File {
    pub name: String,
    pub bytes: Bytes,
    /// The ledgers that its name promises.
    pub span: Span,
}

/// What is wrong with a ledger's file.
#[derive(Debug, thiserror::Error)]
#[error("cannot read ledger {ledger} from {file}")]
pub(crate) struct Damage {
    pub ledger: u32,
    pub file: String,
}

impl File {
    /// Calls `visit` with each of the file's ledgers from `first` to `last`, until it breaks.
    ///
    /// An error of the file's own has a [`Damage`] in its chain. The thread needs [`STACK_BYTES`] of stack.
    pub fn read(
        &self,
        inflater: &mut Inflater,
        (first, last): (u32, u32),
        mut visit: impl FnMut(&Meta) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let (first, last) = (first.max(self.span.first), last.min(self.span.last));
        let damage = |ledger: u32| Damage { ledger: ledger.max(first), file: self.name.clone() };
        let mut batch = inflater.inflate(&self.bytes).and_then(Batch::open).with_context(|| damage(first))?;
        let held = Span { first: batch.first, last: batch.last };
        let lacks = |ledger| anyhow::anyhow!("it holds {held} instead").context(damage(ledger));
        if held.first < self.span.first || held.first > first || held.last > self.span.last {
            return Err(lacks(first));
        }
        for sequence in held.first..=last {
            let meta = batch.next().ok_or_else(|| lacks(sequence))?.with_context(|| damage(sequence))?;
            if sequence >= first && visit(&meta)?.is_break() {
                break;
            }
        }
        Ok(())
    }
}

impl Lake {
    /// Opens the lake at `root`: a folder, or a `file://`, `s3://`, `gs://`, `http://` or `https://` URL.
    ///
    /// The network is the manifest's, and pubnet if there is none. This blocks: do not call it from async code.
    pub fn open(root: &str, access: &Access) -> Result<Self> {
        let store = Objects::open(Location::parse(root)?, access)?;
        RUNTIME.block_on(Self::in_store(&store, None))?.with_context(|| format!("{} is empty", store.location()))
    }

    /// Calls `visit` with each ledger from `first` to `last`, on a thread with the stack that deep contract values need.
    pub fn for_each(&self, first: u32, last: u32, mut visit: impl FnMut(&Ledger) -> Result<()> + Send) -> Result<()> {
        let mut files = self.prefetch(first, Some(last), Prefetch::default());
        on_deep_stack(|| {
            let (mut inflater, mut parent) = (Inflater::new()?, None);
            while let Some(fetched) = files.blocking_recv() {
                let Fetched::File { file, .. } = fetched? else { continue };
                file.read(&mut inflater, (first, last), |meta| {
                    let linked = parent.replace(meta.position.hash).is_none_or(|hash| hash == meta.parent_hash());
                    ensure!(
                        linked,
                        "ledger {} in {} does not follow the one before it",
                        meta.position.sequence,
                        file.name
                    );
                    visit(&Ledger::new(meta, self.network())).map(ControlFlow::Continue)
                })?;
            }
            Ok(())
        })
    }

    /// The network that the lake's ledgers belong to.
    pub fn network(&self) -> &Network {
        &self.0.network
    }

    /// The lake in `store`; `None` if that is a folder with nothing in it yet. `assumed` is its network unless
    /// it names one.
    pub(crate) async fn in_store(store: &Objects, assumed: Option<&Network>) -> Result<Option<Self>> {
        let Some(manifest) = Manifest::find(store).await? else { return Ok(None) };
        if manifest.network.is_none() && assumed.is_none() {
            tracing::warn!(
                "{} names no network{}; taking it for pubnet. If it is another, give --testnet, --futurenet or \
                 --network-passphrase",
                store.location(),
                store.forbidden_hint()
            );
        }
        let network = manifest.network.or(assumed.cloned()).unwrap_or_else(Network::pubnet);
        let (older_names, mixed_names, tip) = Default::default();
        let (store, layout) = (store.clone(), manifest.layout);
        Ok(Some(Self(Arc::new(Shared { store, layout, network, older_names, mixed_names, tip }))))
    }

    pub(crate) fn location(&self) -> &Location {
        self.0.store.location()
    }

    /// The newest ledger that has been seen in the lake.
    pub(crate) fn known_tip(&self) -> u32 {
        self.0.tip.load(Ordering::Relaxed)
    }

    fn saw(&self, ledger: u32) {
        self.0.tip.fetch_max(ledger, Ordering::Relaxed);
        METRICS.tip_ledger.inner().fetch_max(ledger.into(), Ordering::Relaxed);
    }

    /// Where the file that holds `ledger` should be.
    pub(crate) fn file_name(&self, ledger: u32) -> String {
        self.0.store.describe(&self.keys(ledger, false)[0])
    }

    /// The keys that the file of `ledger` may have, the likeliest first.
    fn keys(&self, ledger: u32, every_extension: bool) -> Vec<String> {
        let usual = usize::from(self.0.older_names.load(Ordering::Relaxed));
        let count = if every_extension || self.0.mixed_names.load(Ordering::Relaxed) { 2 } else { 1 };
        let extensions = [EXTENSIONS[usual], EXTENSIONS[1 - usual]].into_iter().take(count);
        extensions.flat_map(|extension| self.0.layout.stems(ledger).map(move |stem| stem + extension)).collect()
    }

    /// The file that holds `ledger`, if it is there.
    pub(crate) async fn fetch(&self, ledger: u32) -> Result<Option<File>> {
        self.fetch_by(self.keys(ledger, true), ledger).await
    }

    async fn fetch_by(&self, keys: Vec<String>, ledger: u32) -> Result<Option<File>> {
        for key in keys {
            let bytes = self.0.store.get(&key).await.with_context(|| format!("cannot fetch ledger {ledger}"))?;
            let Some(bytes) = bytes else { continue };
            let older = key.ends_with(EXTENSIONS[1]);
            if self.0.older_names.swap(older, Ordering::Relaxed) && !older {
                self.0.mixed_names.store(true, Ordering::Relaxed);
            }
            let span = self.0.layout.batch(ledger);
            self.saw(span.last);
            return Ok(Some(File { name: self.0.store.describe(&key), bytes, span }));
        }
        Ok(None)
    }

    /// What `extract` makes of one ledger, if the lake has it.
    pub(crate) async fn inspect<T: Send>(&self, ledger: u32, extract: impl Fn(&Meta) -> T + Sync) -> Result<Option<T>> {
        let Some(file) = self.fetch(ledger).await? else { return Ok(None) };
        let mut found = None;
        let outcome = on_deep_stack(|| {
            file.read(&mut Inflater::new()?, (ledger, ledger), |meta| {
                found = Some(extract(meta));
                Ok(ControlFlow::Break(()))
            })
        });
        match outcome {
            Err(_) if ledger < file.first_held() => Ok(None),
            outcome => outcome.map(|()| found),
        }
    }
}
