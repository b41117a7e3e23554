//! Puts transactions into a ledger, with real transaction, set, result and header hashes.

use stellar_xdr::*;

use super::change::dated;
use super::encoding::{digest, hash_of, list, opaque, plain_set_hash, signature};
use super::transaction::{Applied, BASE_FEE, Context};
use super::{PASSPHRASE, Token, Tx, account, units};
use crate::ledger::to_xdr;

/// 2026-12-01T00:00:00.250Z. It has a fraction, so that losing the milliseconds shows.
pub(super) const FIRST_CLOSE_MS: u64 = 1_796_083_200_250;
pub(super) const PROTOCOL: u32 = 30;
pub(super) const CLOSE_INTERVAL_MS: u64 = 5_000;
pub(super) const TOTAL_COINS: i64 = units(100_000_000_000);
pub(super) const BASE_RESERVE: u32 = 5_000_000;

/// A ledger's header and hash, whatever the version of its meta.
pub fn header_of(meta: &LedgerCloseMeta) -> &LedgerHeaderHistoryEntry {
    match meta {
        LedgerCloseMeta::V0(meta) => &meta.ledger_header,
        LedgerCloseMeta::V1(meta) => &meta.ledger_header,
        LedgerCloseMeta::V2(meta) => &meta.ledger_header,
    }
}

#[derive(Clone, Copy, Debug)]
enum SetOrder {
    AsApplied,
    Reversed,
    ByHash,
}

/// A ledger that is not closed yet. See [`ledger`].
#[derive(Clone, Debug)]
pub struct LedgerBuilder {
    header: LedgerHeader,
    passphrase: String,
    close_ms: u64,
    meta_version: Option<u8>,
    /// The protocol that the transactions run under, if not the header's.
    upgraded_from: Option<u32>,
    transactions: Vec<Tx>,
    set_order: SetOrder,
    /// Stages, and clusters in each.
    parallel: Option<(usize, usize)>,
    set_dropped: bool,
    evicted: Vec<LedgerKey>,
    upgrades: Vec<(LedgerUpgrade, Vec<LedgerEntryChange>)>,
    soroban_state_bytes: u64,
}

/// An empty protocol 30 ledger of the sample network. Ledger 2 closes at 2026-12-01T00:00:00.250Z, and
/// each later one 5 s after the one before.
pub fn ledger(sequence: u32) -> LedgerBuilder {
    let header = LedgerHeader {
        ledger_version: PROTOCOL,
        ledger_seq: sequence,
        total_coins: TOTAL_COINS,
        base_fee: BASE_FEE,
        base_reserve: BASE_RESERVE,
        max_tx_set_size: 1_000,
        ..Default::default()
    };
    LedgerBuilder {
        header,
        passphrase: PASSPHRASE.to_owned(),
        close_ms: FIRST_CLOSE_MS + CLOSE_INTERVAL_MS * u64::from(sequence.saturating_sub(2)),
        meta_version: None,
        upgraded_from: None,
        transactions: Vec::new(),
        set_order: SetOrder::AsApplied,
        parallel: None,
        set_dropped: false,
        evicted: Vec::new(),
        upgrades: Vec::new(),
        soroban_state_bytes: 0,
    }
}

impl LedgerBuilder {
    pub fn parent(self, hash: Hash) -> Self {
        self.header(|header| header.previous_ledger_hash = hash)
    }

    /// Links to that ledger's hash.
    pub fn after(self, parent: &LedgerCloseMeta) -> Self {
        self.parent(header_of(parent).hash.clone())
    }

    /// Also picks the forms that this protocol writes: of the ledger's meta, the transactions' and the close time.
    pub fn protocol(self, version: u32) -> Self {
        self.header(|header| header.ledger_version = version)
    }

    /// Runs the transactions under the protocol set so far, and then upgrades to `version`, which the header shows.
    pub fn upgrade_protocol(self, version: u32) -> Self {
        let upgraded_from = Some(self.header.ledger_version);
        Self { upgraded_from, ..self }.protocol(version).upgrade(LedgerUpgrade::Version(version), [])
    }

    /// Sets the other fields of the header. `scp_value` and `tx_set_result_hash` are always computed.
    pub fn header(mut self, edit: impl FnOnce(&mut LedgerHeader)) -> Self {
        edit(&mut self.header);
        self
    }

    pub fn passphrase(self, passphrase: &str) -> Self {
        Self { passphrase: passphrase.to_owned(), ..self }
    }

    /// Before protocol 30 only the whole seconds are kept.
    pub fn closed_at(self, unix_millis: u64) -> Self {
        Self { close_ms: unix_millis, ..self }
    }

    /// The arm of `LedgerCloseMeta`, 0 to 2. Default: the one that the protocol writes.
    pub fn meta_version(self, version: u8) -> Self {
        Self { meta_version: Some(version), ..self }
    }

    /// Appends a transaction, in apply order.
    pub fn tx(self, tx: Tx) -> Self {
        self.txs([tx])
    }

    pub fn txs(mut self, txs: impl IntoIterator<Item = Tx>) -> Self {
        self.transactions.extend(txs);
        self
    }

    /// Lists each phase's envelopes in the reverse of apply order.
    pub fn reversed_set(self) -> Self {
        Self { set_order: SetOrder::Reversed, ..self }
    }

    /// Lists each phase's envelopes by the hash of their XDR, as validators do.
    pub fn sorted_set(self) -> Self {
        Self { set_order: SetOrder::ByHash, ..self }
    }

    /// Spreads the Soroban transactions over at most this many stages, and clusters in each. Default: one
    /// cluster from protocol 23, and before that a sequential phase.
    pub fn parallel(self, stages: usize, clusters: usize) -> Self {
        Self { parallel: Some((stages.max(1), clusters.max(1))), ..self }
    }

    /// Marks the header as one whose proposed transaction set was dropped, which protocol 28 allows.
    pub fn dropped_set(self) -> Self {
        Self { set_dropped: true, ..self }
    }

    /// Evicts contract data or code, and its TTL. Meta v0 has no place for evictions.
    pub fn evict(mut self, key: LedgerKey) -> Self {
        let ttl = LedgerKey::Ttl(LedgerKeyTtl { key_hash: hash_of(&key) });
        self.evicted.extend([key, ttl]);
        self
    }

    pub fn upgrade(mut self, upgrade: LedgerUpgrade, changes: impl IntoIterator<Item = LedgerEntryChange>) -> Self {
        self.upgrades.push((upgrade, changes.into_iter().collect()));
        self
    }

    /// `totalByteSizeOfLiveSorobanState`.
    pub fn soroban_state_bytes(self, bytes: u64) -> Self {
        Self { soroban_state_bytes: bytes, ..self }
    }

    pub fn build(mut self) -> LedgerCloseMeta {
        let sequence = self.header.ledger_seq;
        let protocol = self.upgraded_from.unwrap_or(self.header.ledger_version);
        let version = self.meta_version.unwrap_or(match protocol {
            ..20 => 0,
            20..23 => 1,
            23.. => 2,
        });
        let context = Context {
            network_id: digest(&self.passphrase),
            lumens: Token::asset_on(&self.passphrase, &Asset::Native),
            sequence,
            protocol,
            late_refunds: protocol >= 23 && version >= 2,
        };
        let mut envelopes = Vec::new();
        let mut processing = Vec::new();
        for (position, tx) in std::mem::take(&mut self.transactions).into_iter().enumerate() {
            let Applied { envelope, processing: applied, soroban } = tx.apply(&context, position);
            envelopes.push((envelope, soroban));
            processing.push(applied);
        }
        match self.set_order {
            SetOrder::AsApplied => {}
            SetOrder::Reversed => envelopes.reverse(),
            SetOrder::ByHash => envelopes.sort_by_cached_key(|(envelope, _)| hash_of(envelope)),
        }
        let results = list(processing.iter().map(|applied| applied.result.clone()));
        self.header.tx_set_result_hash = hash_of(&TransactionResultSet { results });
        let upgrades_processing = list(
            self.upgrades
                .iter()
                .cloned()
                .map(|(upgrade, changes)| UpgradeEntryMeta { upgrade, changes: dated(changes, sequence) }),
        );

        if version == 0 {
            let previous_ledger_hash = self.header.previous_ledger_hash.clone();
            let txs = list(envelopes.into_iter().map(|(envelope, _)| envelope));
            let tx_set = TransactionSet { previous_ledger_hash, txs };
            return LedgerCloseMeta::V0(LedgerCloseMetaV0 {
                ledger_header: self.sealed_header(plain_set_hash(&tx_set)),
                tx_set,
                tx_processing: list(processing.into_iter().map(without_late_refunds)),
                upgrades_processing,
                scp_info: VecM::default(),
            });
        }
        let tx_set = self.generalized_set(envelopes);
        let ledger_header = self.sealed_header(hash_of(&tx_set));
        let ext =
            LedgerCloseMetaExt::V1(LedgerCloseMetaExtV1 { ext: ExtensionPoint::V0, soroban_fee_write1_kb: 3_500 });
        if version == 1 {
            return LedgerCloseMeta::V1(LedgerCloseMetaV1 {
                ext,
                ledger_header,
                tx_set,
                tx_processing: list(processing.into_iter().map(without_late_refunds)),
                upgrades_processing,
                scp_info: VecM::default(),
                total_byte_size_of_live_soroban_state: self.soroban_state_bytes,
                evicted_keys: list(self.evicted),
                unused: VecM::default(),
            });
        }
        LedgerCloseMeta::V2(LedgerCloseMetaV2 {
            ext,
            ledger_header,
            tx_set,
            tx_processing: list(processing),
            upgrades_processing,
            scp_info: VecM::default(),
            total_byte_size_of_live_soroban_state: self.soroban_state_bytes,
            evicted_keys: list(self.evicted),
        })
    }

    /// `envelopes` are in set order, each marked if it is Soroban's.
    fn generalized_set(&self, envelopes: Vec<(TransactionEnvelope, bool)>) -> GeneralizedTransactionSet {
        let mut classic = Vec::new();
        let mut soroban = Vec::new();
        for (envelope, is_soroban) in envelopes {
            if is_soroban { soroban.push(envelope) } else { classic.push(envelope) }
        }
        let base_fee = Some(i64::from(self.header.base_fee));
        let sequential = |txs: Vec<TransactionEnvelope>| {
            let component = (!txs.is_empty()).then(|| TxSetComponentTxsMaybeDiscountedFee { base_fee, txs: list(txs) });
            TransactionPhase::V0(list(component.map(TxSetComponent::TxsetCompTxsMaybeDiscountedFee)))
        };
        let soroban = match self.parallel.or((self.header.ledger_version >= 23).then_some((1, 1))) {
            None => sequential(soroban),
            Some((stages, clusters)) => {
                let cluster = |txs: &[TransactionEnvelope]| DependentTxCluster(list(txs.iter().cloned()));
                let stage = |txs| ParallelTxExecutionStage(list(split(txs, clusters).map(cluster)));
                let execution_stages = list(split(&soroban, stages).map(stage));
                TransactionPhase::V1(ParallelTxsComponent { base_fee, execution_stages })
            }
        };
        GeneralizedTransactionSet::V1(TransactionSetV1 {
            previous_ledger_hash: self.header.previous_ledger_hash.clone(),
            phases: list([sequential(classic), soroban]),
        })
    }

    fn sealed_header(&self, tx_set_hash: Hash) -> LedgerHeaderHistoryEntry {
        let mut header = self.header.clone();
        header.scp_value = StellarValue {
            ext: self.value_extension(&tx_set_hash),
            tx_set_hash: if self.set_dropped { Hash([0; 32]) } else { tx_set_hash },
            close_time: TimePoint(self.close_ms / 1_000),
            upgrades: list(self.upgrades.iter().map(|(upgrade, _)| UpgradeType(opaque(to_xdr(upgrade))))),
        };
        LedgerHeaderHistoryEntry { hash: hash_of(&header), header, ext: LedgerHeaderHistoryEntryExt::V0 }
    }

    fn value_extension(&self, tx_set_hash: &Hash) -> StellarValueExt {
        let lc_value_signature =
            LedgerCloseValueSignature { node_id: NodeId(account("validator").0), signature: signature(tx_set_hash) };
        let close_time_ms = TimePointMs(self.close_ms);
        let tx_set_hash = tx_set_hash.clone();
        let previous_ledger_hash = self.header.previous_ledger_hash.clone();
        let previous_ledger_version = self.header.ledger_version;
        match (self.set_dropped, self.header.ledger_version) {
            (false, ..16) => StellarValueExt::Basic,
            (false, 16..30) => StellarValueExt::Signed(lc_value_signature),
            (false, 30..) => StellarValueExt::SignedMs(StellarValueSignedMsValue { close_time_ms, lc_value_signature }),
            (true, ..30) => StellarValueExt::EmptyTxSet(StellarValueProposedValue {
                tx_set_hash,
                previous_ledger_hash,
                previous_ledger_version,
                lc_value_signature,
            }),
            (true, 30..) => StellarValueExt::EmptyTxSetMs(StellarValueProposedMsValue {
                close_time_ms,
                tx_set_hash,
                previous_ledger_hash,
                previous_ledger_version,
                lc_value_signature,
            }),
        }
    }
}

/// At most `parts` runs of about equal length, none of them empty.
fn split<T>(items: &[T], parts: usize) -> std::slice::Chunks<'_, T> {
    items.chunks(items.len().div_ceil(parts).max(1))
}

fn without_late_refunds(applied: TransactionResultMetaV1) -> TransactionResultMeta {
    let TransactionResultMetaV1 { result, fee_processing, tx_apply_processing, .. } = applied;
    TransactionResultMeta { result, fee_processing, tx_apply_processing }
}
