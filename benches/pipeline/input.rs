//! The lakes and watchlists that the runs read.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use ledgertap::bench;
use ledgertap::lake::{Access, Lake};
use ledgertap::ledger::{Strkey, hash_xdr, to_xdr};
use ledgertap::sample::{Chain, LakeWriter, digest};
use ledgertap::tables::{CallEvents, Table};
use ledgertap::xdr::LedgerHeaderHistoryEntry;

/// Where each tiled lake begins. It is the start of a file, however many ledgers that holds.
const FIRST: u32 = 1 << 26;

/// The sample network opens with ledgers that are smaller than its usual ones.
const OPENING: usize = 8;

/// A few ledgers, to be repeated.
pub struct Input {
    folder: PathBuf,
    passphrase: String,
    tiles: Vec<Tile>,
    /// The accounts that are the source of a transaction, in the order of their keys.
    sources: Vec<[u8; 32]>,
    /// The contracts that emit events in calls, the busiest first.
    emitters: Vec<String>,
}

/// A ledger's XDR, cut at its header.
struct Tile {
    before: Vec<u8>,
    header: LedgerHeaderHistoryEntry,
    after: Vec<u8>,
}

/// A lake in a folder, and a range of it.
#[derive(Clone)]
pub struct Ledgers {
    pub root: PathBuf,
    pub first: u32,
    pub count: u32,
}

impl Ledgers {
    pub fn last(&self) -> u32 {
        self.first + self.count - 1
    }

    pub fn open(&self) -> Result<Lake> {
        Lake::open(&self.root.to_string_lossy(), &Access::default())
    }

    /// The file of a ledger within the lake, if it has one ledger a file.
    pub fn key(ledger: u32) -> String {
        let start = ledger - ledger % 64_000;
        format!("{:08X}--{start}-{}/{:08X}--{ledger}.xdr.zst", !start, start + 63_999, !ledger)
    }
}

impl Input {
    /// So many sample ledgers, with about so many transactions each.
    pub fn sample(transactions: usize, ledgers: usize, folder: PathBuf) -> Result<Self> {
        let root = folder.join("sample");
        if !root.exists() {
            LakeWriter::create(&root)?.append(Chain::new(0).transactions(transactions).skip(OPENING).take(ledgers))?;
        }
        Self::new(&root, folder)
    }

    pub fn new(root: &Path, folder: PathBuf) -> Result<Self> {
        let lake = Lake::open(&root.to_string_lossy(), &Access::default())?;
        let (first, last) = bench::range(&lake)?;
        let mut tiles = Vec::new();
        let mut sources = BTreeSet::new();
        let mut events = BTreeMap::<_, u32>::new();
        lake.for_each(first, last.min(first + 63), |ledger| {
            let meta = ledger.meta;
            let (before, rest) = meta.xdr.split_at(meta.header.xdr.as_ptr().addr() - meta.xdr.as_ptr().addr());
            let after = rest[meta.header.xdr.len()..].to_vec();
            tiles.push(Tile { before: before.to_vec(), header: meta.header.value.clone(), after });
            sources.extend(ledger.transactions()?.iter().map(|transaction| *transaction.envelope.source.key()));
            CallEvents::for_each(ledger, |row| {
                row.contract_id.iter().for_each(|id| *events.entry(id.to_string()).or_default() += 1);
            })
        })?;
        let mut emitters = Vec::from_iter(events.keys().cloned());
        emitters.sort_by_key(|id| std::cmp::Reverse(events[id]));
        let passphrase = lake.network().passphrase().to_owned();
        Ok(Self { folder, passphrase, tiles, sources: Vec::from_iter(sources), emitters })
    }

    /// Each of its ledgers once.
    pub fn once(&self) -> Result<Ledgers> {
        self.tiled(self.tiles.len() as u32, 1)
    }

    /// The input, repeated as one chain of `count` ledgers. Only numbers and hashes in the headers are rewritten.
    pub fn tiled(&self, count: u32, per_file: u32) -> Result<Ledgers> {
        let root = self.folder.join(format!("{count}-by-{per_file}"));
        let ledgers = Ledgers { root, first: FIRST, count };
        if ledgers.root.exists() {
            return Ok(ledgers);
        }
        let writer = LakeWriter::with_layout(&ledgers.root, &self.passphrase, per_file, 64_000 / per_file)?;
        let mut parent = digest("parent");
        for first in (FIRST..FIRST + count).step_by(per_file as usize) {
            let mut file = zstd::Encoder::new(Vec::new(), zstd::DEFAULT_COMPRESSION_LEVEL)?;
            file.write_all([first, first + per_file - 1, per_file].map(u32::to_be_bytes).as_flattened())?;
            for sequence in first..first + per_file {
                let tile = &self.tiles[(sequence - FIRST) as usize % self.tiles.len()];
                let mut entry = tile.header.clone();
                entry.header.ledger_seq = sequence;
                entry.header.previous_ledger_hash = parent;
                entry.hash = hash_xdr(&entry.header).into();
                [&tile.before, &to_xdr(&entry), &tile.after].iter().try_for_each(|part| file.write_all(part))?;
                parent = entry.hash;
            }
            writer.publish(&writer.path(first), &file.finish()?)?;
        }
        Ok(ledgers)
    }

    /// A list of accounts: `active` of the input's sources, evenly spread over their keys, and `idle` that do nothing.
    pub fn watchlist(&self, active: usize, idle: u32) -> Result<PathBuf> {
        let path = self.folder.join(format!("{active}-and-{idle}.txt"));
        let step = self.sources.len().checked_div(active).unwrap_or(1).max(1);
        let active = self.sources.iter().copied().step_by(step).take(active);
        let keys = active.chain((0..idle).map(|number| digest(number.to_be_bytes()).0));
        fs::create_dir_all(&self.folder)?;
        fs::write(&path, String::from_iter(keys.map(|key| format!("{}\n", Strkey::Account(&key)))))?;
        Ok(path)
    }

    /// Declarations of a hundred contracts: those of `examples/decode`, and as tokens the input's other emitters and then
    /// idle ones.
    pub fn declarations(&self) -> Result<PathBuf> {
        let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/decode");
        let read = |name| fs::read_to_string(examples.join(name));
        let mut text =
            ["aquarius.toml", "blend.toml", "soroswap.toml"].map(read).into_iter().collect::<Result<String, _>>()?;
        let declared = text.split('"').filter(|word| word.len() == 56 && word.starts_with('C')).count();
        let idle = (0_u32..).map(|number| Strkey::Contract(&digest(number.to_be_bytes()).0).to_string());
        let others = self.emitters.iter().filter(|id| !text.contains(*id)).cloned().chain(idle);
        let tokens = Vec::from_iter(others.take(100 - declared));
        text += &format!("[token]\naddresses = {tokens:?}\n");
        for (event, parties) in [
            ("transfer", r#""from: Address", "to: Address""#),
            ("mint", r#""to: Address""#),
            ("burn", r#""from: Address""#),
        ] {
            text += &format!("[token.events.{event}]\ntopics = [{parties}, \"asset: Option<String>\"]\n");
            text += "data = [\"amount: i128\"]\n";
        }
        let path = self.folder.join("decode.toml");
        fs::write(&path, text)?;
        Ok(path)
    }
}
