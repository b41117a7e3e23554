//! Millions of entries that no ledger touches, in the public network's proportions, made in constant memory.
//!
//! Each kind's ids are drawn in ascending order, so nothing is sorted. Unlike on a real network, a TTL's hash names no
//! entry, and the accounts' lumens are not part of a header's total.

use std::fs::{self, File};
use std::io::{BufWriter, Write};

use anyhow::{Context, Result};
use fastrand::Rng;
use flate2::Compression;
use flate2::write::GzEncoder;
use sha2::{Digest, Sha256};
use stellar_xdr::*;

use super::list::{BASE_SLOTS, framed, metadata};
use super::{ArchiveWriter, BucketHash};
use crate::ledger::account_id;
use crate::sample::ledger::PROTOCOL;
use crate::sample::{asset, asset_contract, entry, native, signer_key};
use crate::source::archive::list::List;

/// Of a thousand entries. TTLs are the rest.
const SHARES: [(Kind, u64); 6] = [
    (Kind::Account, 150),
    (Kind::Trustline, 430),
    (Kind::Offer, 15),
    (Kind::Data, 5),
    (Kind::ClaimableBalance, 70),
    (Kind::ContractBalance, 165),
];
/// Of a hundred entries, how many are in each bucket or a newer one.
const NEWER: [u8; BASE_SLOTS] = [2, 6, 13, 25, 45, 100];
const ASSETS: usize = 200;
/// The fewest entries of one asset's contract: its balances, and then its instance.
const LEAST_PER_CONTRACT: u64 = 8;

#[derive(Clone, Copy)]
enum Kind {
    Account,
    Trustline,
    Offer,
    Data,
    ClaimableBalance,
    ContractBalance,
    Ttl,
}

struct Output {
    file: BufWriter<GzEncoder<File>>,
    hasher: Sha256,
}

impl Output {
    fn write(&mut self, record: &[u8]) -> std::io::Result<()> {
        self.hasher.update(record);
        self.file.write_all(record)
    }
}

struct Generator {
    rng: Rng,
    assets: Vec<Asset>,
    /// The assets by their contracts, in ascending order.
    contracts: Vec<(ContractId, Asset)>,
    outputs: Vec<Output>,
}

impl ArchiveWriter {
    /// Writes buckets with exactly `entries` live entries, for [`Buckets::on_base`](super::Buckets::on_base). Older
    /// versions and tombstones add about a third as many records. An error from `check` stops the work.
    pub fn write_base(&self, entries: u64, seed: u64, check: impl Fn() -> Result<()>) -> Result<Vec<BucketHash>> {
        let cannot_write = || format!("cannot write buckets in {}", self.root.display());
        let hidden = |slot| self.root.join(format!(".upload-{slot}"));
        let create = |slot| {
            let file =
                BufWriter::with_capacity(1 << 16, GzEncoder::new(File::create(hidden(slot))?, Compression::new(2)));
            let mut output = Output { file, hasher: Sha256::new() };
            output.write(&metadata(List::Live, PROTOCOL)).map(|()| output)
        };
        let outputs = (0..BASE_SLOTS).map(create).collect::<Result<_, _>>().with_context(cannot_write)?;
        let assets: Vec<_> = (0..ASSETS).map(|at| asset(format!("TOKEN{at}"), &*format!("issuer-{at}"))).collect();
        let mut contracts: Vec<_> = assets.iter().map(|asset| (asset_contract(asset), asset.clone())).collect();
        contracts.sort();
        let mut generator = Generator { rng: Rng::with_seed(seed), assets, contracts, outputs };

        let counts = SHARES.map(|(kind, share)| (kind, entries * share / 1_000));
        let rest = entries - counts.iter().map(|(_, count)| count).sum::<u64>();
        for (kind, count) in counts.into_iter().chain([(Kind::Ttl, rest)]) {
            for index in 0..count {
                if index % 4_096 == 0 {
                    check()?;
                }
                generator.add(kind, index, count).with_context(cannot_write)?;
            }
        }

        let finish = |(slot, Output { file, hasher })| {
            file.into_inner()?.finish()?;
            let hash = BucketHash(hasher.finalize().into());
            let path = self.bucket_path(hash);
            fs::create_dir_all(path.parent().unwrap_or(&self.root))?;
            fs::rename(hidden(slot), path).map(|()| hash)
        };
        generator.outputs.into_iter().enumerate().map(finish).collect::<Result<_, _>>().with_context(cannot_write)
    }
}

impl Generator {
    /// Writes the live entry number `index` of `count`, perhaps with an older version, and perhaps a deleted one.
    fn add(&mut self, kind: Kind, index: u64, count: u64) -> std::io::Result<()> {
        let percentile = self.rng.u8(..100);
        let slot = NEWER.iter().position(|&newer| percentile < newer).unwrap_or_default();
        let entry = self.entry(kind, 2 * index, 2 * count);
        // No balance sorts between a contract's instance and the next contract.
        let has_room_after =
            !matches!(&entry.data, LedgerEntryData::ContractData(data) if data.key == ScVal::LedgerKeyContractInstance);
        let older = (slot + 1 < BASE_SLOTS).then(|| self.rng.usize(slot + 1..BASE_SLOTS));
        match older.filter(|_| self.rng.bool()) {
            Some(older) => {
                self.outputs[slot].write(&framed(&BucketEntry::Liveentry(entry.clone())))?;
                let before = LedgerEntry { last_modified_ledger_seq: 0, ..entry };
                self.outputs[older].write(&framed(&BucketEntry::Initentry(before)))?;
            }
            None => self.outputs[slot].write(&framed(&BucketEntry::Initentry(entry)))?,
        }
        if let Some(older) = older.filter(|_| self.rng.u8(..8) == 0 && has_room_after) {
            let deleted = self.entry(kind, 2 * index + 1, 2 * count);
            self.outputs[slot].write(&framed(&BucketEntry::Deadentry(deleted.to_key())))?;
            self.outputs[older].write(&framed(&BucketEntry::Initentry(deleted)))?;
        }
        Ok(())
    }

    /// Its key is above those of lower `index`es.
    fn entry(&mut self, kind: Kind, index: u64, count: u64) -> LedgerEntry {
        let step = u64::MAX / count;
        let mut id = self.random_id();
        id[..8].copy_from_slice(&(index * step + self.rng.u64(..step)).to_be_bytes());
        let owner = account_id(&id);
        // A few assets have most holders.
        let popular = self.rng.usize(1..=ASSETS);
        let asset = self.assets[self.rng.usize(..popular)].clone();
        let digits = self.rng.u32(4..14);
        let amount = self.rng.i64(1..10i64.pow(digits));
        let entry: LedgerEntry = match kind {
            Kind::Account => {
                let account = entry::account(&owner).balance(10_000_000 + amount).sequence(self.rng.i64(0..1 << 58));
                match self.rng.u8(..10) {
                    0 => account
                        .signer(signer_key(account_id(&self.random_id())), 1)
                        .home_domain("wallet.example")
                        .into(),
                    1..5 => account.sequence_moved(1, 1_796_083_195).into(),
                    _ => account.into(),
                }
            }
            Kind::Trustline => entry::trustline(&owner, &asset).balance(amount).into(),
            Kind::Offer => {
                let price = (self.rng.i32(1..100_000), 10_000);
                entry::offer(&owner, (1 << 40) + index as i64, &asset, &native(), amount, price).into()
            }
            Kind::Data => entry::data(&owner, "config.memo_required", self.random_id()).into(),
            Kind::ClaimableBalance => {
                let parties = [self.random_id(), self.random_id()].each_ref().map(account_id);
                let claimants = parties.iter().map(|party| entry::claimant(party, ClaimPredicate::Unconditional));
                let id = ClaimableBalanceId::ClaimableBalanceIdTypeV0(Hash(id));
                entry::claimable_balance(&id, &asset, amount, claimants).sponsor(&parties[0]).into()
            }
            Kind::ContractBalance => {
                let (index, count) = (index / 2, count / 2);
                let per_contract = count.div_ceil(ASSETS as u64).max(LEAST_PER_CONTRACT);
                let (contract, asset) = &self.contracts[(index / per_contract) as usize];
                match (index + 1).is_multiple_of(per_contract) || index + 1 == count {
                    true => entry::asset_instance(contract, asset).into(),
                    false => entry::asset_balance(contract, ContractId(Hash(id)), amount).into(),
                }
            }
            Kind::Ttl => {
                let ttl = TtlEntry { key_hash: Hash(id), live_until_ledger_seq: self.rng.u32(1 << 30..1 << 31) };
                LedgerEntry { data: LedgerEntryData::Ttl(ttl), ..LedgerEntry::default() }
            }
        };
        LedgerEntry { last_modified_ledger_seq: 1, ..entry }
    }

    fn random_id(&mut self) -> [u8; 32] {
        let mut id = [0; 32];
        self.rng.fill(&mut id);
        id
    }
}
