//! A network that grows and forks, with an archive, and sources that mirror it badly.

use std::collections::{BTreeSet, HashMap};
use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use bytes::Bytes;
use futures::FutureExt;
use futures::future::BoxFuture;
use parking_lot::Mutex;
use stellar_xdr::{self as xdr, ReadXdr};
use tokio::sync::mpsc;

use super::{LAST, network};
use crate::error::{Cause, Fault, fault};
use crate::ledger::{Network, to_xdr};
use crate::sample::{Chain, LakeWriter, header_of};
use crate::shutdown::{RUNTIME, Shutdown};
use crate::source::archive::{Archive, Chunk, Chunks, Scan};
use crate::source::{Delivery, FIRST_LEDGER, Prefetch, Source, Undecoded};
use crate::tables::DeployedAssets;

const CHECKPOINT_EVERY: u32 = 4;
const MOST_FORKS: usize = 2;

/// A ledger, and the chain as it has left it.
pub struct Node {
    pub ledger: Undecoded,
    pub header: xdr::LedgerHeaderHistoryEntry,
    pub chain: Chain,
}

type Built = HashMap<(Vec<u32>, u32), Arc<Node>>;
static BUILT: LazyLock<Mutex<Built>> = LazyLock::new(Mutex::default);

/// The ledger with this hash, on whichever chain.
pub fn built(hash: [u8; 32]) -> Option<Arc<Node>> {
    BUILT.lock().values().find(|node| node.header.hash.0 == hash).cloned()
}

/// The ledger that follows each of the `forks` up to `sequence`. Schedules share them, since building them is slow.
fn node(forks: &[u32], sequence: u32) -> Arc<Node> {
    let forks = &forks[..forks.partition_point(|&ancestor| ancestor < sequence)];
    if let Some(node) = BUILT.lock().get(&(forks.to_vec(), sequence)) {
        return node.clone();
    }
    let mut chain =
        if sequence == FIRST_LEDGER { Chain::new(1).transactions(4) } else { node(forks, sequence - 1).chain.clone() };
    for _ in forks.iter().filter(|&&ancestor| ancestor + 1 == sequence) {
        chain = chain.fork(1);
    }
    let meta = chain.next().unwrap();
    let header = header_of(&meta).clone();
    let packed = Bytes::from(zstd::bulk::compress(&LakeWriter::batch_xdr(&[meta]), 1).unwrap());
    let node = Arc::new(Node { ledger: Undecoded::packed(sequence, "memory".into(), packed), header, chain });
    BUILT.lock().entry((forks.to_vec(), sequence)).or_insert(node).clone()
}

struct Present {
    /// The common ancestor of each fork that the present chain has taken, ascending.
    forks: Vec<u32>,
    tip: u32,
    /// The archive has its checkpoints up to here, and no fork reaches below it.
    published: u32,
    serves_entries: bool,
}

pub struct World(Mutex<Present>);

impl World {
    pub fn new(tip: u32) -> Arc<Self> {
        Arc::new(Self(Mutex::new(Present {
            forks: Vec::new(),
            tip,
            published: CHECKPOINT_EVERY,
            serves_entries: true,
        })))
    }

    pub fn tip(&self) -> u32 {
        self.0.lock().tip
    }

    /// Takes the archive's buckets down, or brings them back.
    pub fn serve_entries(&self, serves: bool) {
        self.0.lock().serves_entries = serves;
    }

    pub fn has_forked(&self) -> bool {
        !self.0.lock().forks.is_empty()
    }

    pub fn node(&self, ledger: u32) -> Option<Arc<Node>> {
        let now = self.0.lock();
        let forks = (FIRST_LEDGER..=now.tip).contains(&ledger).then(|| now.forks.clone())?;
        drop(now);
        Some(node(&forks, ledger))
    }

    pub fn grow(&self, ledgers: u32, publish: bool) {
        let mut now = self.0.lock();
        if publish {
            now.published = now.tip / CHECKPOINT_EVERY * CHECKPOINT_EVERY;
        }
        now.tip = LAST.min(now.tip + ledgers);
    }

    /// Ends the chain with one more ledger than any schedule has seen, and publishes it all.
    pub fn finish(&self) {
        let mut now = self.0.lock();
        now.tip = (LAST + 1).next_multiple_of(CHECKPOINT_EVERY);
        now.published = now.tip;
    }

    /// Puts `length` other ledgers after `ancestor`, and returns whether it could: published ledgers never change.
    pub fn fork_after(&self, ancestor: u32, length: u32) -> bool {
        let mut now = self.0.lock();
        let may = (now.published..now.tip).contains(&ancestor) && now.forks.len() < MOST_FORKS;
        if may {
            let again = now.forks.iter().filter(|&&earlier| earlier >= ancestor).count();
            now.forks.retain(|&earlier| earlier < ancestor);
            now.forks.extend(std::iter::repeat_n(ancestor, again + 1));
            now.tip = LAST.min(ancestor + length);
        }
        may
    }
}

impl Archive for World {
    fn newest(&self, within: RangeInclusive<u32>, _: &Shutdown) -> Result<Option<u32>> {
        let newest = self.0.lock().published.min(*within.end()) / CHECKPOINT_EVERY * CHECKPOINT_EVERY;
        Ok(Some(newest).filter(|newest| *newest > 0 && within.contains(newest)))
    }

    fn header(&self, checkpoint: u32, _: &Shutdown) -> Result<xdr::LedgerHeaderHistoryEntry> {
        Ok(self.node(checkpoint).context("no such checkpoint")?.header.clone())
    }

    fn entries(&self, header: &xdr::LedgerHeader, scan: &Scan, _: &Shutdown) -> Result<Chunks> {
        if !self.0.lock().serves_entries {
            fault!(Down(Source), "the archive is down on cue");
        }
        let chain = &self.node(header.ledger_seq).context("no such checkpoint")?.chain;
        let deployed = Arc::new(DeployedAssets::from_iter(chain.live_entries().chain(chain.archived_entries())));
        let archived = chain.archived_entries().filter(|_| scan.archived).map(|entry| (entry, true));
        let mut entries: Vec<_> = chain.live_entries().map(|entry| (entry, false)).chain(archived).collect();
        entries.retain(|(entry, _)| scan.types.contains(&entry.data.discriminant()));
        entries.sort_by_key(|(entry, _)| entry.to_key());
        let name = |entry: &xdr::LedgerEntry| const_hex::encode(to_xdr(&entry.to_key()));
        if let Some(after) = &scan.after {
            // By order, since that key may be of a table that was dropped since.
            let after = xdr::LedgerKey::from_xdr(const_hex::decode(after)?, xdr::Limits::none())?;
            entries.retain(|(entry, _)| entry.to_key() > after);
        }
        let chunk = |run: &[(&xdr::LedgerEntry, bool)]| {
            let those = |wanted| {
                run.iter().filter(|(_, archived)| *archived == wanted).map(|(entry, _)| (*entry).clone()).collect()
            };
            let last_key = name(run[run.len() - 1].0);
            Ok(Chunk {
                live: those(false),
                archived: those(true),
                last_key,
                done: 0.5,
                deployed: deployed.clone(),
                ..Chunk::default()
            })
        };
        Ok(Box::new(entries.chunks(6).map(chunk).collect::<Vec<_>>().into_iter()))
    }

    fn clear(&self) -> Result<()> {
        Ok(())
    }
}

#[derive(Clone)]
pub struct Mirror {
    world: Arc<World>,
    network: Network,
    holes: Arc<Mutex<BTreeSet<u32>>>,
    oldest: Arc<AtomicU32>,
    is_down: Arc<AtomicBool>,
    /// Rises with each ledger that a reading asks for.
    asked: Arc<AtomicU32>,
}

impl Mirror {
    pub fn new(world: &Arc<World>) -> Arc<Self> {
        Arc::new(Self {
            world: world.clone(),
            network: network(),
            holes: Arc::default(),
            oldest: Arc::new(FIRST_LEDGER.into()),
            is_down: Arc::default(),
            asked: Arc::default(),
        })
    }

    pub fn make_hole(&self, ledger: u32) {
        self.holes.lock().insert(ledger);
    }

    pub fn prune_to(&self, oldest: u32) {
        self.oldest.store(oldest, Ordering::Relaxed);
    }

    fn is_pruned(&self, ledger: u32) -> bool {
        ledger < self.oldest.load(Ordering::Relaxed)
    }

    pub fn go_down(&self) {
        self.is_down.store(true, Ordering::Relaxed);
    }

    pub fn mend(&self) {
        self.is_down.store(false, Ordering::Relaxed);
        self.holes.lock().clear();
    }

    pub fn has_hole(&self) -> bool {
        !self.holes.lock().is_empty()
    }

    /// Returns once a reading has asked a few times more, so that the schedule's moves fall among the engine's.
    pub fn await_progress(&self, is_over: impl Fn() -> bool) {
        let goal = self.asked.load(Ordering::Relaxed) + 6;
        let started = Instant::now();
        while self.asked.load(Ordering::Relaxed) < goal && !is_over() && started.elapsed() < Duration::from_millis(50) {
            std::thread::sleep(Duration::from_micros(500));
        }
    }

    fn answer<'a, T: Send + 'a>(&self, answer: T) -> BoxFuture<'a, Result<T>> {
        let is_down = self.is_down.load(Ordering::Relaxed);
        async move { if is_down { fault!(Down(Source), "the source is down on cue") } else { Ok(answer) } }.boxed()
    }

    async fn deliver(self, first: u32, end: Option<u32>, out: &mpsc::Sender<Result<Delivery>>) -> Result<()> {
        for sequence in first..=end.unwrap_or(u32::MAX) {
            let mut at_tip = false;
            let ledger = loop {
                self.asked.fetch_add(1, Ordering::Relaxed);
                match self.fetch(sequence).await? {
                    Some(ledger) => break ledger,
                    None if end.is_some() => return Err(self.explain_missing(sequence).await),
                    None if !std::mem::replace(&mut at_tip, true) => out.send(Ok(Delivery::Waiting)).await?,
                    None if out.is_closed() => return Ok(()),
                    None => tokio::time::sleep(Duration::from_millis(1)).await,
                }
            };
            out.send(Ok(Delivery::Ledger { ledger, at_tip })).await?;
        }
        Ok(())
    }
}

impl Source for Mirror {
    fn name(&self) -> String {
        "the mirror".to_owned()
    }

    fn network(&self) -> &Network {
        &self.network
    }

    fn locate(&self, ledger: u32) -> String {
        format!("place {ledger}")
    }

    fn known_tip(&self) -> u32 {
        self.world.tip()
    }

    fn oldest(&self, _: Option<u32>) -> BoxFuture<'_, Result<Option<u32>>> {
        self.answer(Some(self.oldest.load(Ordering::Relaxed)))
    }

    fn newest(&self, _: Option<u32>) -> BoxFuture<'_, Result<Option<u32>>> {
        self.answer(Some(self.world.tip()))
    }

    fn knows_bounds(&self) -> BoxFuture<'_, Result<bool>> {
        self.answer(true)
    }

    fn fetch(&self, ledger: u32) -> BoxFuture<'_, Result<Option<Undecoded>>> {
        let node = self.world.node(ledger).filter(|_| !self.holes.lock().contains(&ledger) && !self.is_pruned(ledger));
        self.answer(node.map(|node| node.ledger.clone()))
    }

    fn explain_missing(&self, ledger: u32) -> BoxFuture<'_, anyhow::Error> {
        let cause = if self.is_pruned(ledger) { Cause::Gone } else { Cause::NotYet };
        async move { Fault::new(cause, format!("ledger {ledger} is missing")).into() }.boxed()
    }

    fn read(&self, first: u32, end: Option<u32>, _: Prefetch) -> mpsc::Receiver<Result<Delivery>> {
        let (sender, receiver) = mpsc::channel(2);
        let mirror = self.clone();
        RUNTIME.spawn(async move {
            if let Err(error) = mirror.deliver(first, end, &sender).await {
                let _ = sender.send(Err(error)).await;
            }
        });
        receiver
    }

    fn remedy(&self, _: u32, error: anyhow::Error, _: Option<Duration>) -> BoxFuture<'_, Result<()>> {
        async move { Err(error) }.boxed()
    }
}
