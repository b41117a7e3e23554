//! Reading a SEP-54 data lake: its manifest, its object keys, and its files in order, without end.

mod bounds;
mod layout;
mod manifest;
mod network;
mod reader;
mod rhythm;
mod source;
mod split;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use parking_lot::Mutex;

use super::outlet::Tip;
use super::{Delivery, Inflater, Prefetch, Source, Undecoded};
use crate::ledger::{Ledger, Network, on_deep_stack};
use crate::objects::{Access, Location, Objects};
use crate::shutdown::RUNTIME;
use layout::EXTENSIONS;
pub(crate) use layout::{FileRange, Layout};
pub(crate) use manifest::Manifest;
pub(crate) use rhythm::NETWORK_PACE;
use rhythm::Rhythm;

/// A lake of ledgers.
#[derive(Clone, Debug)]
pub struct Lake(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    objects: Objects,
    layout: Layout,
    network: Network,
    /// Whether the last file that was found had the older extension, and whether both have been seen.
    older_names: AtomicBool,
    mixed_names: AtomicBool,
    tip: Tip,
    rhythm: Mutex<Rhythm>,
    /// The folder of dated lakes, if this one was chosen as its newest.
    chosen_from: OnceLock<Objects>,
}

/// A file of ledgers, still compressed.
#[derive(Clone, Debug)]
pub(crate) struct File {
    pub name: String,
    pub bytes: Bytes,
    /// The ledgers that its name promises.
    pub range: FileRange,
}

impl Lake {
    /// Opens the lake at `root`: a folder, or a `file://`, `s3://`, `gs://`, `http://` or `https://` URL.
    ///
    /// The network is the manifest's, or else the one that a transaction's hash proves. This blocks: do not call it from async code.
    pub fn open(root: &str, access: &Access) -> Result<Self> {
        let objects = Objects::open(Location::parse(root)?, access)?;
        RUNTIME.block_on(Self::find_in(&objects, None))?.with_context(|| format!("{} is empty", objects.location()))
    }

    /// Calls `visit` with each ledger from `first` to `last`, on a thread with the stack that deep contract values need.
    pub fn for_each(&self, first: u32, last: u32, mut visit: impl FnMut(&Ledger) -> Result<()> + Send) -> Result<()> {
        let mut deliveries = self.read(first, Some(last), Prefetch::default());
        on_deep_stack(|| {
            let mut inflater = Inflater::new()?;
            let mut parent = None;
            while let Some(delivery) = deliveries.blocking_recv() {
                let Delivery::Ledger { ledger, .. } = delivery? else { continue };
                ledger.decode(&mut inflater, |meta| {
                    let is_linked = parent.replace(meta.position.hash).is_none_or(|hash| hash == meta.parent_hash());
                    let Undecoded { sequence, origin, .. } = &ledger;
                    ensure!(is_linked, "ledger {sequence} in {origin} does not follow the one before it");
                    let ledger = Ledger::new(meta, self.network());
                    ledger.check_network().with_context(|| format!("ledger {sequence} in {origin}"))?;
                    visit(&ledger)
                })?;
            }
            Ok(())
        })
    }

    /// The network that the lake's ledgers belong to.
    pub fn network(&self) -> &Network {
        &self.0.network
    }

    /// The lake in `objects`; `None` if that is a folder with nothing in it yet. `assumed` is its network unless
    /// it names one.
    pub(crate) async fn find_in(objects: &Objects, assumed: Option<&Network>) -> Result<Option<Self>> {
        let Some(manifest) = Manifest::find(objects).await? else { return Ok(None) };
        let network = match manifest.network.or(assumed.cloned()) {
            Some(network) => network,
            None => Self::new(objects, manifest.layout, Network::pubnet()).find_network().await?,
        };
        Ok(Some(Self::new(objects, manifest.layout, network)))
    }

    fn new(objects: &Objects, layout: Layout, network: Network) -> Self {
        Self(Arc::new(Shared {
            objects: objects.clone(),
            layout,
            network,
            older_names: AtomicBool::new(false),
            mixed_names: AtomicBool::new(false),
            tip: Tip::default(),
            rhythm: Rhythm::new(layout.ledgers_per_batch, matches!(objects.location(), Location::Folder(_))).into(),
            chosen_from: OnceLock::new(),
        }))
    }

    /// Takes note that it is the newest of the dated lakes in `folder`.
    pub(super) fn chosen_from(&self, folder: Objects) {
        self.0.chosen_from.get_or_init(|| folder);
    }

    /// The keys that the file of `ledger` may have, the likeliest first.
    fn keys(&self, ledger: u32, every_extension: bool) -> Vec<String> {
        let usual = usize::from(self.0.older_names.load(Ordering::Relaxed));
        let count = if every_extension || self.0.mixed_names.load(Ordering::Relaxed) { 2 } else { 1 };
        let extensions = [EXTENSIONS[usual], EXTENSIONS[1 - usual]].into_iter().take(count);
        extensions.flat_map(|extension| self.0.layout.stems(ledger).map(move |stem| stem + extension)).collect()
    }

    /// The file that holds `ledger`, if it is there.
    pub(crate) async fn file(&self, ledger: u32) -> Result<Option<File>> {
        self.file_among(self.keys(ledger, true), ledger, &|_| true).await
    }

    /// The first of `keys` that is there. `fits` is as for [`Objects::get_if`].
    async fn file_among(
        &self,
        keys: Vec<String>,
        ledger: u32,
        fits: &(dyn Fn(usize) -> bool + Sync),
    ) -> Result<Option<File>> {
        for key in keys {
            let bytes =
                self.0.objects.get_if(&key, fits).await.with_context(|| format!("cannot fetch ledger {ledger}"))?;
            let Some(bytes) = bytes else { continue };
            let older = key.ends_with(EXTENSIONS[1]);
            if self.0.older_names.swap(older, Ordering::Relaxed) && !older {
                self.0.mixed_names.store(true, Ordering::Relaxed);
            }
            let range = self.0.layout.batch(ledger);
            self.0.tip.saw(range.last);
            return Ok(Some(File { name: self.0.objects.describe(&key), bytes, range }));
        }
        Ok(None)
    }
}
