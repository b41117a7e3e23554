//! A small simulated network.
//!
//! Each ledger is planned (`opening`, then `traffic`) and then applied to a real store of entries
//! (`world`), in stellar-core's order: all fees, all transactions, all refunds, upgrades, evictions. The
//! changes in the meta are read off the store, so the images cannot disagree with each other.

mod accounts;
mod contracts;
mod host;
mod market;
mod opening;
mod plan;
mod pool;
mod specs;
mod store;
#[cfg(test)]
mod tests;
mod traffic;
mod world;

use stellar_xdr::{AccountId, Hash, LedgerCloseMeta, LedgerEntry};

use self::plan::Plan;
use self::world::World;
use super::archive::{Buckets, Record};
use super::encoding::digest;
use super::ledger::{CLOSE_INTERVAL_MS, FIRST_CLOSE_MS, PROTOCOL};
use super::{header_of, ledger};
use crate::source::archive::list::List;

/// The ledgers of a made-up network at protocol 30, without end. The same seed gives the same bytes.
///
/// The first ledger creates the cast, whose keys come from [`account`](super::account):
///
/// | Name | Part |
/// |---|---|
/// | `root` | Holds all lumens at the start. No ledger creates it |
/// | `anchor`, `cafe` | Issue [`usd`](super::usd) and [`eur`](super::eur); [`coffee`](super::coffee) |
/// | `deployer` | Creates [`token_contract`](super::token_contract) and [`vault_contract`](super::vault_contract) |
/// | `relayer` | Pays the fee bumps |
/// | `maker` | Founds the XLM/EUR pool, and the XLM/USD and EUR/USD books |
/// | `alice`, `bob`, `carol`, `dave`, `user-4`, `user-5`… | Everything else |
///
/// The first ten ledgers follow a script that gives every table rows. Random traffic joins it and then
/// takes over, with an empty ledger now and then.
#[derive(Clone)]
pub struct Chain {
    world: World,
    per_ledger: usize,
    parent: Hash,
    /// Differs between forks and goes into every header, so that even their empty ledgers differ.
    lineage: Hash,
    /// How much of the opening has been played.
    scene: usize,
    /// The accounts that random traffic comes from and goes to.
    users: Vec<AccountId>,
    buckets: Option<Buckets>,
}

impl Chain {
    pub const MAX_TRANSACTIONS: usize = 10_000;

    /// A chain that starts at ledger 2, with about 8 transactions a ledger.
    pub fn new(seed: u64) -> Self {
        Self {
            world: World::new(seed, FIRST_CLOSE_MS),
            per_ledger: 8,
            parent: digest("genesis"),
            lineage: digest(seed.to_be_bytes()),
            scene: 0,
            users: Vec::new(),
            buckets: None,
        }
    }

    /// The number of the next ledger.
    pub fn starting_at(mut self, sequence: u32) -> Self {
        self.world.store.sequence = sequence;
        self
    }

    /// The average number of transactions, up to 10,000. 0 gives empty ledgers; 260 stands in for pubnet.
    ///
    /// With any other number than 0 the script is played whole, at up to six transactions a ledger. An account
    /// sends one transaction a ledger, so a large number is reached only after a few ledgers of creating accounts.
    pub fn transactions(self, per_ledger: usize) -> Self {
        Self { per_ledger: per_ledger.min(Self::MAX_TRANSACTIONS), ..self }
    }

    /// Set it before the first ledger: contract ids depend on it.
    pub fn passphrase(mut self, passphrase: &str) -> Self {
        self.world.passphrase = passphrase.to_owned();
        self
    }

    /// Keeps bucket lists from the next ledger on, so that an [`ArchiveWriter`](super::ArchiveWriter) can publish it and
    /// its headers have their hash. Otherwise that hash is made up. `base` has entries that no ledger touches.
    pub fn keep_buckets(&mut self, mut base: Buckets) {
        let store = &self.world.store;
        let all = |list| store.entries(list).iter().map(|(key, entry)| (key.clone(), Some(entry.clone()))).collect();
        base.add(store.sequence - 1, PROTOCOL, all(List::Live), all(List::HotArchive));
        self.buckets = Some(base);
    }

    /// The bucket lists after the last ledger that it has yielded, if it keeps them.
    pub fn buckets(&self) -> Option<&Buckets> {
        self.buckets.as_ref()
    }

    /// Every live entry after the last ledger that it has yielded, in key order.
    pub fn live_entries(&self) -> impl Iterator<Item = &LedgerEntry> {
        self.world.store.entries(List::Live).values()
    }

    /// Every entry that is evicted and can be restored, likewise.
    pub fn archived_entries(&self) -> impl Iterator<Item = &LedgerEntry> {
        self.world.store.entries(List::HotArchive).values()
    }

    /// The close time of the next ledger. Later ones follow at 5 s. It has no bearing on what they hold.
    pub fn close_next_at(&mut self, unix_millis: u64) {
        self.world.close_ms = unix_millis;
    }

    /// The same past with another future. Its next ledger has another hash than this chain's, whatever the seed.
    pub fn fork(&self, seed: u64) -> Self {
        let mut fork = self.clone();
        fork.lineage = digest([&self.lineage.0[..], &seed.to_be_bytes()].concat());
        fork.world.rng.seed(fork.lineage.0.iter().fold(0, |seed, &byte| seed << 8 | u64::from(byte)));
        fork
    }

    /// The next ledger's transactions, in apply order.
    fn plan(&mut self) -> Vec<Plan> {
        if self.per_ledger == 0 {
            return Vec::new();
        }
        let scene = self.scene;
        self.scene = scene.saturating_add(1);
        let mut plans = opening::scene(scene);
        if scene == 0 {
            self.users = opening::first_users();
        } else {
            let room = traffic::size(&mut self.world.rng, self.per_ledger, scene).saturating_sub(plans.len());
            plans.extend(traffic::plans(&mut self.world, &mut self.users, room, self.per_ledger, scene));
        }
        self.world.rng.shuffle(&mut plans);
        plans.sort_by_key(|plan| plan.soroban);
        plans
    }

    fn close(&mut self) -> LedgerCloseMeta {
        let plans = self.plan();
        let world = &mut self.world;
        let sequence = world.store.sequence;
        let proposal = world.proposal.take();

        let mut builder = ledger(sequence).txs(plan::apply_all(world, plans));
        if let Some(proposal) = proposal {
            let (upgrade, changes) = world.upgrade(proposal);
            builder = builder.upgrade(upgrade, changes);
        }
        let evicted = world.store.evict();
        let written = [List::Live, List::HotArchive].map(|list| (list, world.store.take_written(list)));
        if let Some(buckets) = &mut self.buckets {
            let [live, hot]: [Vec<Record>; 2] = written.map(|(list, keys)| {
                let entries = world.store.entries(list);
                keys.into_iter().map(|key| (key.clone(), entries.get(&key).cloned())).collect()
            });
            buckets.add(sequence, PROTOCOL, live, hot);
        }
        let meta = evicted
            .into_iter()
            .fold(builder, |builder, key| builder.evict(key))
            .passphrase(&world.passphrase)
            .parent(self.parent.clone())
            .closed_at(world.close_ms)
            .sorted_set()
            .soroban_state_bytes(world.store.soroban_bytes())
            .header(|header| {
                let lineage = digest([self.lineage.0, self.parent.0].concat());
                match &self.buckets {
                    Some(buckets) => {
                        header.bucket_list_hash = buckets.hash(PROTOCOL);
                        header.skip_list[0] = lineage;
                    }
                    None => header.bucket_list_hash = lineage,
                }
                header.fee_pool = world.fee_pool;
                header.id_pool = world.last_offer_id.unsigned_abs();
                header.max_tx_set_size = header.max_tx_set_size.max(self.per_ledger as u32 * 200);
            })
            .build();

        self.parent = header_of(&meta).hash.clone();
        world.store.sequence = sequence.saturating_add(1);
        world.close_ms = world.close_ms.saturating_add(CLOSE_INTERVAL_MS);
        meta
    }
}

impl Iterator for Chain {
    type Item = LedgerCloseMeta;

    fn next(&mut self) -> Option<LedgerCloseMeta> {
        Some(self.close())
    }
}
