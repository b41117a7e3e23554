//! Finds where a ledger's parts are, and checks them against its header, before any of them is decoded.

use anyhow::{Result, ensure};
use sha2::{Digest, Sha256};
use stellar_xdr as xdr;

use super::Network;
use super::meta::{Applied, Raw};
use super::signed::{Witness, transaction_hash};
use super::skip::{Flaw, Sieve, Skipped, Skipper, generated as over};

/// A `LedgerCloseMeta` as slices of well-formed XDR.
#[derive(Default)]
pub(super) struct Outline<'a> {
    pub whole: &'a [u8],
    /// What the header's hash of the transaction set covers, in pieces.
    set: [&'a [u8]; 2],
    pub envelopes: Vec<EnvelopeBytes<'a>>,
    pub applied: Vec<AppliedBytes<'a>>,
    pub upgrades: &'a [u8],
    /// The size of live state and the evicted keys, from version 1 on.
    pub state: Option<&'a [u8]>,
}

pub(super) struct EnvelopeBytes<'a> {
    pub whole: &'a [u8],
    /// All but the outermost signatures.
    signed: &'a [u8],
    pub is_caught: bool,
}

pub(super) struct AppliedBytes<'a> {
    pub result: &'a [u8],
    pub fee_changes: &'a [u8],
    pub meta: &'a [u8],
    /// If the meta is of version 4.
    pub lists: Option<MetaLists<'a>>,
    /// From version 2 on.
    pub post_fee_changes: Option<&'a [u8]>,
    pub is_caught: bool,
}

/// The parts of a `TransactionMetaV4`, each of which can be built without the others.
pub(super) struct MetaLists<'a> {
    pub changes_before: &'a [u8],
    pub operations: Vec<OperationLists<'a>>,
    pub changes_after: &'a [u8],
    pub soroban_meta: &'a [u8],
    pub events: &'a [u8],
    pub diagnostic_events: &'a [u8],
}

pub(super) struct OperationLists<'a> {
    pub changes: &'a [u8],
    pub events: &'a [u8],
}

impl EnvelopeBytes<'_> {
    pub fn transaction_hash(&self, network: &Network) -> [u8; 32] {
        transaction_hash(self.signed, network)
    }
}

impl<'a> Outline<'a> {
    /// `None` if the ledger has no transaction.
    pub fn witness(&self) -> Option<Witness<'a>> {
        let signed = self.envelopes.iter().map(|envelope| envelope.signed).min_by_key(|signed| signed.len())?;
        Some(Witness { signed, results: self.applied.iter().map(|applied| applied.result).collect() })
    }

    pub fn walk<'s>(s: &mut Skipper<'a, 's>, sieve: Option<&'s dyn Sieve>) -> Result<Self, Flaw> {
        let start = s.rest();
        let mut outline = Self::default();
        let version = s.int()?;
        match version {
            0 => {}
            1 | 2 => over::ledger_close_meta_ext(s)?,
            _ => return Err(Flaw::Unknown),
        }
        over::ledger_header_history_entry(s)?;
        let mut envelopes = |s: &mut Skipper<'a, 's>| {
            s.array::<Raw<xdr::TransactionEnvelope>>(u32::MAX, |s| {
                let from = s.rest();
                let (signed, is_caught) = s.sift(sieve, |s| s.span(unsigned_envelope))?;
                s.array::<xdr::DecoratedSignature>(20, over::decorated_signature)?;
                outline.envelopes.push(EnvelopeBytes { whole: s.since(from), signed, is_caught });
                Ok(())
            })
        };
        outline.set = match version {
            // The parent's hash and the envelopes, without their count.
            0 => [s.span(Skipper::key)?, &s.span(&mut envelopes)?[4..]],
            _ => [s.span(|s| generalized_set(s, &mut envelopes))?, &[]],
        };
        outline.applied.reserve(outline.envelopes.len());
        s.array::<Applied>(u32::MAX, |s| {
            let (applied, is_caught) = s.sift(sieve, |s| applied(s, version))?;
            outline.applied.push(AppliedBytes { is_caught, ..applied });
            Ok(())
        })?;
        outline.upgrades = s.span(|s| s.array::<xdr::UpgradeEntryMeta>(u32::MAX, over::upgrade_entry_meta))?;
        s.array::<xdr::ScpHistoryEntry>(u32::MAX, over::scp_history_entry)?;
        if version >= 1 {
            let evicted = |s: &mut Skipper| s.array::<xdr::LedgerKey>(u32::MAX, over::ledger_key);
            outline.state = Some(s.span(|s| s.skip(8).and_then(|()| evicted(s)))?);
        }
        if version == 1 {
            s.array::<xdr::LedgerEntry>(u32::MAX, over::ledger_entry)?;
        }
        outline.whole = s.since(start);
        Ok(outline)
    }

    /// Checks that the transactions and their results are those that `header` commits to.
    ///
    /// The set's own link to its parent is not compared with the header's: lakes that are made for tests by repeating
    /// real ledgers keep the old one, and the header's link is checked anyway.
    pub fn prove(&self, header: &xdr::LedgerHeader) -> Result<()> {
        use xdr::StellarValueExt::{Basic, EmptyTxSet, EmptyTxSetMs, Signed, SignedMs};
        let set_holds = match header.scp_value.ext {
            // The validators dropped the proposed set, and the header has zeros in place of a hash.
            EmptyTxSet(_) | EmptyTxSetMs(_) => self.envelopes.is_empty(),
            Basic | Signed(_) | SignedMs(_) => hash_of(self.set) == header.scp_value.tx_set_hash.0,
        };
        ensure!(set_holds, "its transactions do not match the hash in its header, so they were altered");
        let count = (self.applied.len() as u32).to_be_bytes();
        let results = std::iter::once(&count[..]).chain(self.applied.iter().map(|applied| applied.result));
        ensure!(
            hash_of(results) == header.tx_set_result_hash.0,
            "its transactions' results do not match the hash in its header, so they were altered"
        );
        let envelopes = self.envelopes.len();
        ensure!(envelopes == self.applied.len(), "it has {envelopes} transactions but {} results", self.applied.len());
        Ok(())
    }
}

fn hash_of<'p>(pieces: impl IntoIterator<Item = &'p [u8]>) -> [u8; 32] {
    pieces.into_iter().fold(Sha256::new(), Sha256::chain_update).finalize().into()
}

fn generalized_set<'a, 's>(
    s: &mut Skipper<'a, 's>,
    envelopes: &mut impl FnMut(&mut Skipper<'a, 's>) -> Skipped,
) -> Skipped {
    let expect = |s: &mut Skipper, arm| if s.int()? == arm { Ok(()) } else { Err(Flaw::Unknown) };
    let base_fee = |s: &mut Skipper| s.optional(|s| s.skip(8));
    expect(s, 1)?;
    s.key()?;
    s.array::<xdr::TransactionPhase>(u32::MAX, |s| match s.int()? {
        0 => s.array::<xdr::TxSetComponent>(u32::MAX, |s| {
            expect(s, xdr::TxSetComponentType::TxsetCompTxsMaybeDiscountedFee as i32)?;
            base_fee(s)?;
            envelopes(s)
        }),
        1 => {
            base_fee(s)?;
            s.array::<xdr::ParallelTxExecutionStage>(u32::MAX, |s| {
                s.array::<xdr::DependentTxCluster>(u32::MAX, &mut *envelopes)
            })
        }
        _ => Err(Flaw::Unknown),
    })
}

fn unsigned_envelope(s: &mut Skipper) -> Skipped {
    match xdr::EnvelopeType::try_from(s.int()?)? {
        xdr::EnvelopeType::TxV0 => over::transaction_v0(s),
        xdr::EnvelopeType::Tx => over::transaction(s),
        xdr::EnvelopeType::TxFeeBump => over::fee_bump_transaction(s),
        _ => Err(Flaw::Unknown),
    }
}

fn applied<'a>(s: &mut Skipper<'a, '_>, version: i32) -> Result<AppliedBytes<'a>, Flaw> {
    if version == 2 {
        over::extension_point(s)?;
    }
    let result = s.span(over::transaction_result_pair)?;
    let fee_changes = s.span(changes)?;
    let from = s.rest();
    let lists = match from.starts_with(&4i32.to_be_bytes()) {
        true => s.int().and_then(|_| meta_lists(s)).map(Some)?,
        false => over::transaction_meta(s).map(|()| None)?,
    };
    let meta = s.since(from);
    let post_fee_changes = (version == 2).then(|| s.span(changes)).transpose()?;
    Ok(AppliedBytes { result, fee_changes, meta, lists, post_fee_changes, is_caught: true })
}

fn meta_lists<'a>(s: &mut Skipper<'a, '_>) -> Result<MetaLists<'a>, Flaw> {
    over::extension_point(s)?;
    let changes_before = s.span(changes)?;
    let mut operations = Vec::new();
    s.array::<xdr::OperationMetaV2>(u32::MAX, |s| {
        over::extension_point(s)?;
        operations.push(OperationLists {
            changes: s.span(changes)?,
            events: s.span(|s| s.array::<xdr::ContractEvent>(u32::MAX, over::contract_event))?,
        });
        Ok(())
    })?;
    Ok(MetaLists {
        changes_before,
        operations,
        changes_after: s.span(changes)?,
        soroban_meta: s.span(|s| s.optional(over::soroban_transaction_meta_v2))?,
        events: s.span(|s| s.array::<xdr::TransactionEvent>(u32::MAX, over::transaction_event))?,
        diagnostic_events: s.span(|s| s.array::<xdr::DiagnosticEvent>(u32::MAX, over::diagnostic_event))?,
    })
}

pub(super) fn changes(s: &mut Skipper) -> Skipped {
    s.array::<xdr::LedgerEntryChange>(u32::MAX, over::ledger_entry_change)
}

/// Stops the build when stellar-xdr gains an arm in one of the unions that are walked here.
const _: fn(xdr::LedgerCloseMeta, xdr::GeneralizedTransactionSet, xdr::ExtensionPoint) = |meta, set, ext| {
    let xdr::ExtensionPoint::V0 = ext;
    let (xdr::LedgerCloseMeta::V0(_) | xdr::LedgerCloseMeta::V1(_) | xdr::LedgerCloseMeta::V2(_)) = meta;
    let xdr::GeneralizedTransactionSet::V1(_) = set;
};
const _: fn(xdr::TransactionPhase, xdr::TxSetComponent, xdr::TransactionEnvelope) = |phase, component, envelope| {
    use xdr::TransactionEnvelope::{Tx, TxFeeBump, TxV0};
    let (xdr::TransactionPhase::V0(_) | xdr::TransactionPhase::V1(_)) = phase;
    let xdr::TxSetComponent::TxsetCompTxsMaybeDiscountedFee(_) = component;
    let (TxV0(_) | Tx(_) | TxFeeBump(_)) = envelope;
};

#[cfg(test)]
mod tests {
    use stellar_xdr::{LedgerCloseMeta, ScVal};

    use crate::ledger::limits::MAX_DECODED_BYTES;
    use crate::ledger::{Batch, Needs, Scope, to_xdr};
    use crate::sample::{LakeWriter, LedgerBuilder, contract, ledger, native, op, seal, tx, val};

    const PROTOCOLS: [u32; 4] = [12, 19, 21, 23];

    fn two_payments(protocol: u32) -> LedgerBuilder {
        ledger(4).protocol(protocol).txs(["alice", "bob"].map(|from| tx(from).op(op::payment("carol", &native(), 77))))
    }

    /// Why the ledger is refused, even by a run that decodes none of it.
    fn refusal(batch: &[u8]) -> Option<String> {
        let [narrow, whole] = [Scope { needs: Needs::NOTHING, sieve: None }, Scope::WHOLE]
            .map(|scope| Batch::open(batch).unwrap().next_within(&scope).unwrap().err().map(|error| error.to_string()));
        assert_eq!(narrow, whole);
        whole
    }

    fn batch(meta: LedgerCloseMeta) -> Vec<u8> {
        LakeWriter::batch_xdr(&[meta])
    }

    #[test]
    fn no_byte_of_an_envelope_or_a_result_can_be_altered() {
        for protocol in PROTOCOLS {
            let good = batch(two_payments(protocol).build());
            let meta = Batch::open(&good).unwrap().next().unwrap().unwrap();
            let envelopes = meta.envelopes.iter().map(|envelope| (envelope.xdr, "its transactions do not match"));
            let results = meta.applied.iter().map(|applied| (applied.result.xdr, "results do not match"));
            for (part, cause) in envelopes.chain(results) {
                let start = part.as_ptr().addr() - good.as_ptr().addr();
                let altered = |at: usize| refusal(&[&good[..at], &[good[at] ^ 1], &good[at + 1..]].concat()).unwrap();
                let refusals: Vec<_> = (start..start + part.len()).map(altered).collect();
                assert!(refusals.iter().all(|refusal| refusal.contains(cause) || refusal.starts_with("its XDR")));
                assert!(refusals.iter().filter(|refusal| refusal.contains(cause)).count() >= 40);
            }
        }
    }

    /// `honest`'s header on `other`'s body.
    fn under_the_header_of(honest: &LedgerCloseMeta, mut other: LedgerCloseMeta) -> Vec<u8> {
        *match &mut other {
            LedgerCloseMeta::V0(meta) => &mut meta.ledger_header,
            LedgerCloseMeta::V1(meta) => &mut meta.ledger_header,
            LedgerCloseMeta::V2(meta) => &mut meta.ledger_header,
        } = crate::sample::header_of(honest).clone();
        batch(other)
    }

    #[test]
    fn transactions_can_be_neither_dropped_nor_reordered() {
        for protocol in PROTOCOLS {
            let honest = two_payments(protocol).build();
            for other in [ledger(4).protocol(protocol), two_payments(protocol).reversed_set()] {
                let refusal = refusal(&under_the_header_of(&honest, other.build()));
                assert!(refusal.unwrap().contains("its transactions do not match"));
            }
        }
    }

    #[test]
    fn a_dropped_set_has_no_hash_and_must_be_empty() {
        for protocol in [28, 30] {
            let dropped = ledger(4).protocol(protocol).dropped_set().build();
            let filled = under_the_header_of(&dropped, two_payments(protocol).build());

            assert_eq!(refusal(&batch(dropped)), None);
            assert!(refusal(&filled).unwrap().contains("its transactions do not match"));
        }
    }

    #[test]
    fn a_set_may_name_another_parent_than_its_header() {
        let LedgerCloseMeta::V0(mut meta) = two_payments(12).build() else { panic!() };
        meta.tx_set.previous_ledger_hash.0 = [7; 32];
        let mut meta = LedgerCloseMeta::V0(meta);
        seal(&mut meta);

        assert_eq!(refusal(&batch(meta)), None);
    }

    #[test]
    fn a_vast_list_of_tiny_values_is_refused_before_it_is_decoded() {
        let list = val::vec(vec![ScVal::Void; 3]);
        let good = batch(ledger(4).tx(tx("alice").op(op::invoke(contract("c"), "f", [list.clone()]))).build());
        let list = to_xdr(&list);
        let at = good.windows(list.len()).position(|bytes| bytes == list).unwrap();
        let count = MAX_DECODED_BYTES / size_of::<ScVal>() + 1;
        let voids = to_xdr(&ScVal::Void).repeat(count);
        let vast = [&good[..at + 8], &to_xdr(&(count as u32)), &voids, &good[at + list.len()..]].concat();

        assert_eq!(refusal(&vast).unwrap(), "the ledger would decode to more than the limit of 256 MiB");
    }
}
