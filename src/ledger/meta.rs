//! A decoded ledger, and its place in the chain.

use anyhow::{Context, Result};
use stellar_xdr as xdr;

use super::Network;
use super::crew::Crew;
use super::lists::{Elements, lists_in};
use super::signed::Witness;
use super::survey::Survey;

/// A ledger's place in a chain.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Position {
    /// The ledger's number.
    pub sequence: u32,
    /// The hash of its header.
    #[serde(with = "const_hex::serde::no_prefix")]
    pub hash: [u8; 32],
    /// When it closed, in milliseconds since the Unix epoch.
    pub closed_at: i64,
}

/// A decoded value with its XDR.
#[derive(Debug)]
pub struct Raw<'a, T> {
    /// The value.
    pub value: T,
    /// The bytes that it was read from.
    pub xdr: &'a [u8],
}

/// What applying one transaction did.
#[derive(Debug)]
pub(super) struct Applied<'a> {
    /// Its place in apply order.
    pub index: usize,
    /// False if only its result or its changes are in scope.
    pub is_shown: bool,
    pub survey: Survey,
    pub result: Raw<'a, xdr::TransactionResultPair>,
    pub fee_changes: Raw<'a, xdr::LedgerEntryChanges>,
    pub meta: Raw<'a, xdr::TransactionMeta>,
    pub post_fee_changes: xdr::LedgerEntryChanges,
}

impl Applied<'_> {
    /// Up to protocol 12, the meta of a transaction that met an internal error lists changes that were rolled back.
    pub fn changes_stand(&self, protocol: u32) -> bool {
        protocol > 12 || !matches!(self.result.value.result.result, xdr::TransactionResultResult::TxInternalError)
    }

    /// The lists of changes in its meta that took effect, in the order in which they were made.
    pub fn change_lists(&self, protocol: u32) -> impl Iterator<Item = Elements<'_>> {
        lists_in(&self.meta.value).take(if self.changes_stand(protocol) { usize::MAX } else { 1 })
    }
}

/// A `LedgerCloseMeta` of any version, whose header, transactions and results match their hashes.
#[derive(Debug)]
pub struct Meta<'a> {
    /// The arm of the union: 0, 1 or 2.
    pub version: u32,
    /// The whole meta's XDR.
    pub xdr: &'a [u8],
    /// Its number, hash and close time.
    pub position: Position,
    /// The header with its hash.
    pub header: Raw<'a, xdr::LedgerHeaderHistoryEntry>,
    /// The envelopes, in set order.
    pub envelopes: Vec<Raw<'a, xdr::TransactionEnvelope>>,
    /// The fee for writing a kilobyte of Soroban state, if the meta has it.
    pub soroban_fee_write_1kb: Option<i64>,
    /// `totalByteSizeOfLiveSorobanState`, from version 1 on.
    pub state_bytes: Option<u64>,
    /// The keys that were evicted.
    pub evicted_keys: Vec<xdr::LedgerKey>,
    /// The threads that may share the work on it.
    pub(crate) crew: Crew,
    pub(super) applied: Vec<Applied<'a>>,
    pub(super) witness: Option<Witness<'a>>,
    pub(super) upgrades: xdr::VecM<xdr::UpgradeEntryMeta>,
}

impl Meta<'_> {
    /// The XDR of the `LedgerHeader` alone.
    pub fn header_xdr(&self) -> &[u8] {
        bare_header(self.header.xdr)
    }

    /// The hash of the ledger before.
    pub fn parent_hash(&self) -> [u8; 32] {
        self.header.value.header.previous_ledger_hash.0
    }

    /// The results, in apply order.
    pub fn results(&self) -> impl ExactSizeIterator<Item = &xdr::TransactionResult> {
        self.applied.iter().map(|applied| &applied.result.value.result)
    }

    /// The events of the successful Soroban operations whose events or changes are in scope, in apply order.
    pub(crate) fn call_events(&self) -> impl Iterator<Item = &xdr::ContractEvent> {
        use xdr::TransactionMeta::{V0, V1, V2, V3, V4};
        let calls = self.applied.iter().filter(|applied| is_successful_call(&applied.result.value.result));
        let lists = calls.filter_map(|applied| match &applied.meta.value {
            V0(_) | V1(_) | V2(_) => None,
            V3(meta) => Some(&meta.soroban_meta.as_ref()?.events),
            V4(meta) => Some(&meta.operations.first()?.events),
        });
        lists.flat_map(|events| events.iter())
    }

    /// Whether the ledger is of `network`, as a transaction's hash proves. One without transactions does not tell.
    pub(crate) fn is_of(&self, network: &Network) -> Option<bool> {
        self.witness.as_ref().map(|witness| witness.is_of(network))
    }

    /// The changes to entries that its transactions made, fees apart, in order.
    pub(crate) fn transaction_changes(&self) -> impl Iterator<Item = &xdr::LedgerEntryChange> {
        let protocol = self.applied_protocol();
        self.applied.iter().flat_map(move |applied| applied.change_lists(protocol)).flatten()
    }

    /// Whether the ledger ends with an upgrade of the protocol.
    pub(crate) fn upgrades_protocol(&self) -> bool {
        self.upgrades.iter().any(|meta| matches!(meta.upgrade, xdr::LedgerUpgrade::Version(_)))
    }

    /// The newest protocol that its transactions can have run under. An upgrade follows them, yet shows in the header.
    pub(crate) fn applied_protocol(&self) -> u32 {
        let in_header = self.header.value.header.ledger_version;
        if !self.upgrades_protocol() {
            return in_header;
        }
        // An upgrade can skip versions. The meta's own form was chosen before it, and so bounds where it came from.
        let last_with_this_form = match self.version {
            0 => 19,
            1 => 22,
            _ => u32::MAX,
        };
        in_header.saturating_sub(1).min(last_with_this_form)
    }
}

impl Position {
    pub(crate) fn of(entry: &xdr::LedgerHeaderHistoryEntry) -> Result<Self> {
        let closed_at = close_time_millis(&entry.header.scp_value).context("its close time is out of range")?;
        Ok(Self { sequence: entry.header.ledger_seq, hash: entry.hash.0, closed_at })
    }
}

/// Whether a result is that of a Soroban operation, which is alone in its transaction, that took effect.
pub(super) fn is_successful_call(result: &xdr::TransactionResult) -> bool {
    use xdr::OperationResultTr::{ExtendFootprintTtl, InvokeHostFunction, RestoreFootprint};
    use xdr::{InnerTransactionResultResult as Inner, TransactionResultResult as Outer};
    let results = match &result.result {
        Outer::TxSuccess(results) => results,
        Outer::TxFeeBumpInnerSuccess(pair) => match &pair.result.result {
            Inner::TxSuccess(results) => results,
            _ => return false,
        },
        _ => return false,
    };
    matches!(
        results.first(),
        Some(xdr::OperationResult::OpInner(InvokeHostFunction(_) | RestoreFootprint(_) | ExtendFootprintTtl(_)))
    )
}

/// A history entry is a hash, the header and an empty extension.
pub(super) fn bare_header(entry: &[u8]) -> &[u8] {
    &entry[32..entry.len() - 4]
}

fn close_time_millis(value: &xdr::StellarValue) -> Option<i64> {
    use xdr::StellarValueExt::{Basic, EmptyTxSet, EmptyTxSetMs, Signed, SignedMs};
    let millis = match &value.ext {
        Basic | Signed(_) | EmptyTxSet(_) => value.close_time.0.checked_mul(1000)?,
        SignedMs(signed) => signed.close_time_ms.0,
        EmptyTxSetMs(proposed) => proposed.close_time_ms.0,
    };
    millis.try_into().ok()
}
