use std::collections::{BTreeMap, BTreeSet};

use stellar_xdr::*;

use super::Chain;
use crate::sample::event::asset_name;
use crate::sample::tests::assert_hashes_hold;
use crate::sample::{Holder, PASSPHRASE, account, header_of, token_contract, val};

fn v2(meta: &LedgerCloseMeta) -> &LedgerCloseMetaV2 {
    let LedgerCloseMeta::V2(meta) = meta else { panic!("not meta v2") };
    meta
}

fn v4(tx: &TransactionResultMetaV1) -> &TransactionMetaV4 {
    let TransactionMeta::V4(meta) = &tx.tx_apply_processing else { panic!("not meta v4") };
    meta
}

fn applied_changes(tx: &TransactionResultMetaV1) -> impl Iterator<Item = &LedgerEntryChanges> {
    let meta = v4(tx);
    let operations = meta.operations.iter().map(|op| &op.changes);
    [&meta.tx_changes_before].into_iter().chain(operations).chain([&meta.tx_changes_after])
}

/// A ledger's lists of changes, in the order in which they happened.
fn change_lists(meta: &LedgerCloseMetaV2) -> impl Iterator<Item = &LedgerEntryChanges> {
    let txs = || meta.tx_processing.iter();
    txs()
        .map(|tx| &tx.fee_processing)
        .chain(txs().flat_map(applied_changes))
        .chain(txs().map(|tx| &tx.post_tx_apply_fee_processing))
        .chain(meta.upgrades_processing.iter().map(|upgrade| &upgrade.changes))
}

/// The state as a reader of the meta alone knows it.
#[derive(Clone, Default)]
struct Replica {
    live: BTreeMap<LedgerKey, LedgerEntry>,
    evicted: BTreeMap<LedgerKey, LedgerEntry>,
}

impl Replica {
    fn follow(&mut self, meta: &LedgerCloseMeta) {
        let sequence = header_of(meta).header.ledger_seq;
        for changes in change_lists(v2(meta)) {
            let mut before = None;
            for change in changes.iter() {
                before = self.apply(change, before, sequence);
            }
        }
        for key in v2(meta).evicted_keys.iter() {
            let entry = self.live.remove(key).expect("an evicted entry was live");
            if let LedgerEntryData::Ttl(ttl) = &entry.data {
                assert!(ttl.live_until_ledger_seq < sequence);
            }
            self.evicted.insert(key.clone(), entry);
        }
    }

    /// Takes and returns the key whose before-image was the last change.
    fn apply(&mut self, change: &LedgerEntryChange, before: Option<LedgerKey>, sequence: u32) -> Option<LedgerKey> {
        match change {
            LedgerEntryChange::State(entry) => {
                let from_genesis = entry.last_modified_ledger_seq == 1
                    && match &entry.data {
                        LedgerEntryData::Account(root) => root.account_id == account("root"),
                        data => matches!(data, LedgerEntryData::ConfigSetting(_)),
                    };
                assert_eq!(self.live.get(&entry.to_key()), (!from_genesis).then_some(entry), "in ledger {sequence}");
                return Some(entry.to_key());
            }
            LedgerEntryChange::Restored(entry) => {
                let evicted = self.evicted.remove(&entry.to_key()).expect("a restored entry was evicted");
                assert!(evicted.data == entry.data || matches!(entry.data, LedgerEntryData::Ttl(_)));
                assert_eq!(self.live.insert(entry.to_key(), entry.clone()), None);
                return Some(entry.to_key());
            }
            LedgerEntryChange::Created(entry) => {
                assert_eq!(entry.last_modified_ledger_seq, sequence);
                assert_eq!(self.live.insert(entry.to_key(), entry.clone()), None);
            }
            LedgerEntryChange::Updated(entry) => {
                assert_eq!((before, entry.last_modified_ledger_seq), (Some(entry.to_key()), sequence));
                self.live.insert(entry.to_key(), entry.clone());
            }
            LedgerEntryChange::Removed(key) => {
                assert_eq!(before.as_ref(), Some(key));
                self.live.remove(key);
            }
        }
        None
    }

    fn assert_consistent(&self, header: &LedgerHeader) {
        let mut subentries: BTreeMap<&AccountId, u32> = BTreeMap::new();
        let mut lumens = header.fee_pool;
        for entry in self.live.values() {
            for (_, asset, amount) in holdings(entry) {
                assert!(amount >= 0, "{entry:?}");
                lumens += if asset == Asset::Native { amount } else { 0 };
            }
            let (owner, count) = match &entry.data {
                LedgerEntryData::Account(account) => (&account.account_id, account.signers.len() as u32),
                LedgerEntryData::Trustline(line) if matches!(line.asset, TrustLineAsset::PoolShare(_)) => {
                    (&line.account_id, 2)
                }
                LedgerEntryData::Trustline(line) => (&line.account_id, 1),
                LedgerEntryData::Offer(offer) => (&offer.seller_id, 1),
                LedgerEntryData::Data(data) => (&data.account_id, 1),
                _ => continue,
            };
            *subentries.entry(owner).or_default() += count;
        }
        assert_eq!(lumens, header.total_coins);
        for entry in self.live.values() {
            if let LedgerEntryData::Account(account) = &entry.data {
                assert_eq!(account.num_sub_entries, subentries[&account.account_id]);
            }
        }
    }
}

/// Who holds how much of what, by a classic entry.
fn holdings(entry: &LedgerEntry) -> Vec<(ScAddress, Asset, i64)> {
    match entry.data.clone() {
        LedgerEntryData::Account(account) => vec![(account.account_id.to_address(), Asset::Native, account.balance)],
        LedgerEntryData::Trustline(line) => {
            let asset = match line.asset {
                TrustLineAsset::CreditAlphanum4(asset) => Asset::CreditAlphanum4(asset),
                TrustLineAsset::CreditAlphanum12(asset) => Asset::CreditAlphanum12(asset),
                TrustLineAsset::Native | TrustLineAsset::PoolShare(_) => return Vec::new(),
            };
            vec![(line.account_id.to_address(), asset, line.balance)]
        }
        LedgerEntryData::ClaimableBalance(balance) => {
            vec![(balance.balance_id.to_address(), balance.asset, balance.amount)]
        }
        LedgerEntryData::LiquidityPool(pool) => {
            let LiquidityPoolEntryBody::LiquidityPoolConstantProduct(body) = pool.body;
            let id = pool.liquidity_pool_id.to_address();
            vec![(id.clone(), body.params.asset_a, body.reserve_a), (id, body.params.asset_b, body.reserve_b)]
        }
        _ => Vec::new(),
    }
}

fn assert_events_explain_balances(tx: &TransactionResultMetaV1) {
    let mut unexplained: BTreeMap<(ScVal, ScVal), i128> = BTreeMap::new();
    let lists = applied_changes(tx).chain([&tx.fee_processing, &tx.post_tx_apply_fee_processing]);
    for change in lists.flat_map(|changes| changes.iter()) {
        let (entry, sign) = match change {
            LedgerEntryChange::State(entry) => (entry, -1),
            LedgerEntryChange::Created(entry) | LedgerEntryChange::Updated(entry) => (entry, 1),
            LedgerEntryChange::Removed(_) | LedgerEntryChange::Restored(_) => continue,
        };
        for (holder, asset, amount) in holdings(entry) {
            *unexplained.entry((val::address(holder), asset_name(&asset))).or_default() += sign * i128::from(amount);
        }
    }
    let fees = v4(tx).events.iter().map(|event| &event.event);
    for event in fees.chain(v4(tx).operations.iter().flat_map(|op| op.events.iter())) {
        let ContractEventBody::V0(body) = &event.body;
        let lumens = asset_name(&Asset::Native);
        let (from, to, asset) = match (event_name(event).as_str(), &body.topics[1..]) {
            ("fee", [from]) => (Some(from), None, &lumens),
            ("transfer", [from, to, asset]) => (Some(from), Some(to), asset),
            ("mint", [to, asset]) => (None, Some(to), asset),
            ("burn" | "clawback", [from, asset]) => (Some(from), None, asset),
            _ => continue,
        };
        let amount = match &body.data {
            ScVal::Map(Some(fields)) => &fields[0].val,
            amount => amount,
        };
        let amount = i128::try_from(amount.clone()).unwrap();
        for (holder, amount) in [(from, amount), (to, -amount)] {
            if let Some(holder) = holder.filter(|holder| !matches!(holder, ScVal::Address(ScAddress::Contract(_)))) {
                *unexplained.entry((holder.clone(), asset.clone())).or_default() += amount;
            }
        }
    }
    unexplained.retain(|_, amount| *amount != 0);
    assert_eq!(unexplained, BTreeMap::new());
}

fn event_name(event: &ContractEvent) -> String {
    let ContractEventBody::V0(body) = &event.body;
    let ScVal::Symbol(name) = &body.topics[0] else { panic!("the first topic is no symbol") };
    name.to_utf8_string_lossy()
}

/// A few words for each kind of thing in a ledger.
fn features(meta: &LedgerCloseMetaV2) -> BTreeSet<String> {
    let mut found: BTreeSet<_> = meta.evicted_keys.iter().map(|key| format!("Evicted {}", key.name())).collect();
    for change in change_lists(meta).flat_map(|changes| changes.iter()) {
        let kind = match change {
            LedgerEntryChange::Created(entry)
            | LedgerEntryChange::Updated(entry)
            | LedgerEntryChange::Restored(entry) => entry.data.name(),
            LedgerEntryChange::Removed(key) => key.name(),
            LedgerEntryChange::State(_) => continue,
        };
        found.insert(format!("{} {kind}", change.name()));
    }
    for tx in meta.tx_processing.iter() {
        found.insert(tx.result.result.result.name().to_owned());
        found.extend(v4(tx).events.iter().map(|event| format!("fee {}", event.stage.name())));
        found.extend(v4(tx).diagnostic_events.iter().map(|event| format!("diagnostic {}", event_name(&event.event))));
        for event in v4(tx).operations.iter().flat_map(|op| op.events.iter()) {
            let ContractEventBody::V0(body) = &event.body;
            let emitter = if event.contract_id == Some(token_contract()) { "token" } else { "asset" };
            found.insert(format!("{emitter} {}", event_name(event)));
            if let Some(ScVal::Address(to)) = body.topics.get(2) {
                found.insert(format!("{emitter} to {}", to.name()));
            }
            if let ScVal::Map(Some(fields)) = &body.data {
                found.insert(format!("muxed {}", fields[1].val.name()));
            }
        }
    }
    found
}

#[test]
fn before_images_are_the_last_written_images_across_a_fork() {
    let mut chain = Chain::new(1);
    let mut replica = Replica::default();
    let follow = |chain: &mut Chain, replica: &mut Replica, ledgers| {
        for meta in chain.take(ledgers) {
            replica.follow(&meta);
            replica.assert_consistent(&header_of(&meta).header);
        }
    };
    follow(&mut chain, &mut replica, 150);
    follow(&mut chain.fork(2), &mut replica.clone(), 50);
    follow(&mut chain, &mut replica, 150);
}

#[test]
fn events_add_up_to_the_changes_in_balances() {
    for meta in Chain::new(2).take(150) {
        v2(&meta).tx_processing.iter().for_each(assert_events_explain_balances);
    }
}

#[test]
fn the_first_twelve_ledgers_hold_some_of_everything() {
    let wanted = "Created Account, Updated Account, Removed Account, Created Trustline, Updated Trustline, \
        Removed Trustline, Created Offer, Updated Offer, Removed Offer, Created Data, Removed Data, \
        Created ClaimableBalance, Removed ClaimableBalance, Created LiquidityPool, Updated LiquidityPool, \
        Created ContractCode, Created ContractData, Updated ContractData, Removed ContractData, \
        Evicted ContractData, Restored ContractData, Created Ttl, Updated Ttl, Removed Ttl, Evicted Ttl, \
        Restored Ttl, Updated ConfigSetting, TxSuccess, TxFailed, TxFeeBumpInnerSuccess, TxFeeBumpInnerFailed, \
        fee BeforeAllTxs, fee AfterAllTxs, diagnostic fn_call, diagnostic error, diagnostic core_metrics, \
        asset transfer, asset mint, asset burn, asset clawback, asset to Contract, asset to LiquidityPool, \
        asset to ClaimableBalance, token mint, token transfer, muxed String, muxed U64, muxed Bytes";
    for (seed, per_ledger) in (0..20).zip([8, 8, 8, 1].into_iter().cycle()) {
        let chain = Chain::new(seed).transactions(per_ledger);
        let found: BTreeSet<_> = chain.take(12).flat_map(|meta| features(v2(&meta))).collect();
        let missing: Vec<_> = wanted.split(", ").filter(|feature| !found.contains(*feature)).collect();
        assert!(missing.is_empty(), "seed {seed} lacks {missing:?}");
    }
}

#[test]
fn ledgers_link_and_their_hashes_hold_on_any_network() {
    for passphrase in [PASSPHRASE, "another network"] {
        let ledgers: Vec<_> = Chain::new(3).starting_at(1_000).passphrase(passphrase).take(20).collect();
        ledgers.iter().for_each(|meta| assert_hashes_hold(meta, passphrase));
        for (sequence, pair) in (1_001..).zip(ledgers.windows(2)) {
            let parent = header_of(&pair[0]);
            let child = &header_of(&pair[1]).header;
            assert_eq!((child.ledger_seq, &child.previous_ledger_hash), (sequence, &parent.hash));
            assert_eq!(child.scp_value.close_time.0, parent.header.scp_value.close_time.0 + 5);
        }
    }
}

#[test]
fn the_seed_decides_everything() {
    assert!(Chain::new(4).take(30).eq(Chain::new(4).take(30)));
    assert!(Chain::new(4).zip(Chain::new(5)).take(30).all(|(a, b)| header_of(&a).hash != header_of(&b).hash));
}

#[test]
fn the_ledgers_are_those_that_existing_sample_lakes_hold() {
    assert_eq!(
        header_of(&Chain::new(0).nth(199).unwrap()).hash.to_string(),
        "59aef1ef18376de51cb00f1a08cb97a048e3c0210860a1946d9cfd129611c5cf",
        "if the chain is meant to change, raise VERSION in src/cli/sample.rs"
    );
}

#[test]
fn close_times_do_not_shape_transactions() {
    let mut punctual = Chain::new(6);
    let mut late = Chain::new(6);
    for step in 0..30 {
        let close_ms = 2_000_000_000_000 + step * 400;
        late.close_next_at(close_ms);
        let a = punctual.next().unwrap();
        let b = late.next().unwrap();
        assert_eq!(header_of(&a).header.tx_set_result_hash, header_of(&b).header.tx_set_result_hash);
        let ext = &header_of(&b).header.scp_value.ext;
        assert!(matches!(ext, StellarValueExt::SignedMs(value) if value.close_time_ms.0 == close_ms));
    }
}

#[test]
fn a_fork_differs_at_once_even_when_empty_and_given_the_same_seed() {
    let mut chain = Chain::new(7).transactions(0);
    let tip = chain.nth(3).unwrap();
    let next = [chain.fork(7), chain.fork(7).fork(7), chain.fork(8), chain].map(|mut chain| chain.next().unwrap());

    assert!(next.iter().all(|meta| header_of(meta).header.previous_ledger_hash == header_of(&tip).hash));
    assert!(next.iter().all(|meta| features(v2(meta)).is_empty()));
    assert_eq!(next.iter().map(|meta| &header_of(meta).hash).collect::<BTreeSet<_>>().len(), 4);
}

#[test]
fn a_pubnet_sized_chain_reaches_its_size_and_stays_consistent() {
    let mut replica = Replica::default();
    let mut sizes = Vec::new();
    for meta in Chain::new(8).transactions(260).take(10) {
        replica.follow(&meta);
        replica.assert_consistent(&header_of(&meta).header);
        sizes.push(v2(&meta).tx_processing.len());
    }
    assert!(sizes[3..].iter().all(|size| (195..=325).contains(size)), "{sizes:?}");
}

#[test]
fn the_state_stops_growing_and_some_ledgers_are_empty() {
    let mut chain = Chain::new(9);
    let empty = chain.by_ref().take(200).filter(|meta| v2(meta).tx_processing.is_empty()).count();
    let settled = chain.world.store.size();
    chain.nth(600);

    assert!((1..30).contains(&empty), "{empty} empty ledgers");
    assert!(chain.world.store.size() < settled * 5 / 4, "from {settled} to {}", chain.world.store.size());
}

#[test]
fn the_ends_of_the_ranges_do_not_overflow() {
    let mut chain = Chain::new(u64::MAX).starting_at(u32::MAX - 12);
    chain.close_next_at(u64::MAX);
    assert_eq!(header_of(&chain.nth(20).unwrap()).header.ledger_seq, u32::MAX);
}
