//! Decodes the parts of a ledger's transactions that a run reads, and steps over the rest.

use std::sync::Arc;

use stellar_xdr as xdr;
use stellar_xdr::{Limited, Limits, ReadXdr};

use super::change::is_in_place;
use super::decode::{Applied, Raw};
use super::outline::{AppliedBytes, Outline};
use super::skip::{Flaw, Sieve, Skipped, Skipper, generated as over};
use super::transaction::operation_changes;
use super::{MAX_DEPTH, Network, event_name};

/// What is read of a ledger, besides its header, upgrades and evictions. The rest looks empty once it is decoded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Needs {
    /// Every envelope and result, whatever the sieve says.
    pub set: bool,
    /// Every change to an entry, whatever the sieve says.
    pub all_changes: bool,
    /// The transactions, with their envelopes, results and events. Their changes come too if the meta lacks the
    /// events of classic operations, since those are then worked out from them.
    pub transactions: bool,
    /// The transactions' changes to entries.
    pub changes: bool,
    /// The transactions' diagnostic events.
    pub diagnostics: bool,
}

impl Needs {
    pub const NOTHING: Self =
        Self { set: false, all_changes: false, transactions: false, changes: false, diagnostics: false };
    pub const WHOLE_TRANSACTIONS: Self = Self { transactions: true, changes: true, diagnostics: true, ..Self::NOTHING };
    pub const EVERYTHING: Self = Self { set: true, all_changes: true, ..Self::WHOLE_TRANSACTIONS };

    pub fn and(self, other: Self) -> Self {
        Self {
            set: self.set || other.set,
            all_changes: self.all_changes || other.all_changes,
            transactions: self.transactions || other.transactions,
            changes: self.changes || other.changes,
            diagnostics: self.diagnostics || other.diagnostics,
        }
    }
}

/// How much of each ledger to decode. Its hashes and its syntax are checked whole in any case.
#[derive(Clone)]
pub(crate) struct Scope {
    pub needs: Needs,
    /// If there is one, only the transactions that it catches are decoded. The network pairs their two halves.
    pub sieve: Option<(Arc<dyn Sieve>, Network)>,
}

type Decoded<T> = Result<T, Flaw>;
type Envelopes<'a> = Vec<Raw<'a, xdr::TransactionEnvelope>>;

impl Scope {
    pub const WHOLE: Self = Self { needs: Needs::EVERYTHING, sieve: None };

    pub(super) fn decode<'a>(
        &self,
        mut outline: Outline<'a>,
        protocol: u32,
    ) -> Decoded<(Envelopes<'a>, Vec<Applied<'a>>)> {
        let needs = self.needs;
        if let Some((_, network)) = self.sieve.as_ref().filter(|_| needs.transactions) {
            catch_other_halves(&mut outline, network);
        }
        let mut envelopes = Vec::with_capacity(outline.envelopes.len());
        for bytes in outline.envelopes.iter().filter(|bytes| needs.set || needs.transactions && bytes.is_caught) {
            envelopes.push(Reader::new(bytes.whole).raw()?);
        }
        let mut applied = Vec::with_capacity(outline.applied.len());
        for (index, bytes) in outline.applied.iter().enumerate() {
            let is_shown = needs.transactions && bytes.is_caught;
            let parts = Parts {
                // Until protocol 8, an operation could make lumens that no event of its own shows.
                changes: needs.all_changes || bytes.is_caught && needs.changes || is_shown && protocol <= 8,
                events: is_shown,
                diagnostics: is_shown && needs.diagnostics,
            };
            if needs.set || parts.changes || parts.events {
                applied.push(parts.decode(bytes, index)?);
            }
        }
        Ok((envelopes, applied))
    }
}

/// A transaction's envelope and its outcome lie apart, and the sieve may have caught only one of them.
fn catch_other_halves(outline: &mut Outline, network: &Network) {
    let hashes: Vec<_> = outline.envelopes.iter().map(|envelope| envelope.transaction_hash(network)).collect();
    let mut caught = foldhash::HashMap::<&[u8], bool>::with_capacity_and_hasher(hashes.len(), Default::default());
    for (hash, envelope) in hashes.iter().zip(&outline.envelopes) {
        *caught.entry(hash).or_default() |= envelope.is_caught;
    }
    for applied in &mut outline.applied {
        // A result without an envelope stays, so that pairing the transactions reports it.
        applied.is_caught = caught.get_mut(&applied.result[..32]).is_none_or(|is_caught| {
            *is_caught |= applied.is_caught;
            *is_caught
        });
    }
    for (hash, envelope) in hashes.iter().zip(&mut outline.envelopes) {
        envelope.is_caught = caught[hash.as_slice()];
    }
}

/// What to decode of one transaction's meta.
#[derive(Clone, Copy)]
struct Parts {
    changes: bool,
    events: bool,
    diagnostics: bool,
}

impl Parts {
    fn decode<'a>(self, bytes: &AppliedBytes<'a>, index: usize) -> Decoded<Applied<'a>> {
        let is_read = self.changes || self.events;
        let meta = if is_read { self.meta(bytes.meta)? } else { xdr::TransactionMeta::V0(xdr::VecM::default()) };
        // A fee's event is the sign that classic operations have theirs too.
        let is_fee = |staged: &xdr::TransactionEvent| event_name(&staged.event) == Some(b"fee");
        let is_unified = matches!(&meta, xdr::TransactionMeta::V4(meta) if meta.events.iter().any(is_fee));
        if self.events && !self.changes && !is_unified && matches!(meta, xdr::TransactionMeta::V4(_)) {
            return Self { changes: true, ..self }.decode(bytes, index);
        }
        let changes = |xdr: Option<&[u8]>| match xdr.filter(|_| self.changes || self.events && !is_unified) {
            Some(xdr) => Reader::new(xdr).changes_if(true),
            None => Ok(xdr::LedgerEntryChanges::default()),
        };
        Ok(Applied {
            index,
            is_shown: self.events,
            are_changes_in_place: (0..).map_while(|index| operation_changes(&meta, index)).all(is_in_place),
            result: Reader::new(bytes.result).raw()?,
            fee_changes: Raw { value: changes(Some(bytes.fee_changes))?, xdr: bytes.fee_changes },
            meta: Raw { value: meta, xdr: bytes.meta },
            post_fee_changes: changes(bytes.post_fee_changes)?,
        })
    }

    /// Older metas are decoded whole: they have few events, and so need their changes.
    fn meta(self, bytes: &[u8]) -> Decoded<xdr::TransactionMeta> {
        let mut input = Reader::new(bytes);
        if input.read::<u32>()? != 4 {
            return Reader::new(bytes).read();
        }
        let ext = input.read()?;
        let tx_changes_before = input.changes_if(self.changes)?;
        let count = input.read::<u32>()?;
        let mut operations = Vec::with_capacity(count as usize);
        for _ in 0..count {
            operations.push(xdr::OperationMetaV2 {
                ext: input.read()?,
                changes: input.changes_if(self.changes)?,
                events: input.list_if(self.events, over::contract_event)?,
            });
        }
        Ok(xdr::TransactionMeta::V4(xdr::TransactionMetaV4 {
            ext,
            tx_changes_before,
            operations: operations.try_into()?,
            tx_changes_after: input.changes_if(self.changes)?,
            soroban_meta: if self.events { input.read()? } else { None },
            events: if self.events { input.list()? } else { xdr::VecM::default() },
            diagnostic_events: if self.diagnostics { input.list()? } else { xdr::VecM::default() },
        }))
    }
}

/// Input that fills a buffer whole or not at all.
///
/// stellar-xdr reads each number through `read`. A slice's may copy fewer bytes than asked, which takes a loop and a call
/// to `memcpy`. This one compiles to a load, which takes a quarter off decoding.
pub(crate) struct Whole<'a>(pub &'a [u8]);

impl<'a> Whole<'a> {
    /// For stellar-xdr's decoder, with our limit on depth.
    pub fn limited(bytes: &'a [u8]) -> Limited<Self> {
        Limited::new(Self(bytes), Limits { depth: MAX_DEPTH, len: bytes.len() })
    }
}

impl std::io::Read for Whole<'_> {
    #[inline(always)]
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let Some((bytes, rest)) = self.0.split_at_checked(buffer.len()) else { return Ok(0) };
        buffer.copy_from_slice(bytes);
        self.0 = rest;
        Ok(buffer.len())
    }
}

/// stellar-xdr's decoder over a slice.
pub(super) struct Reader<'a>(Limited<Whole<'a>>);

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(Whole::limited(bytes))
    }

    pub fn read<T: ReadXdr>(&mut self) -> Decoded<T> {
        Ok(T::read_xdr(&mut self.0)?)
    }

    pub fn raw<T: ReadXdr>(&mut self) -> Decoded<Raw<'a, T>> {
        let from = self.0.inner.0;
        let value = self.read()?;
        Ok(Raw { value, xdr: &from[..from.len() - self.0.inner.0.len()] })
    }

    /// A list whose length the outline has checked, in just the memory that it needs. stellar-xdr would grow it.
    fn list<T: ReadXdr>(&mut self) -> Decoded<xdr::VecM<T>> {
        let count = self.read::<u32>()?;
        let mut items = Vec::with_capacity(count as usize);
        for _ in 0..count {
            items.push(T::read_xdr(&mut self.0)?);
        }
        Ok(items.try_into()?)
    }

    /// Reads a list if it `is_wanted`. If not, it steps `over` each item and gives an empty one.
    fn list_if<T: ReadXdr>(&mut self, is_wanted: bool, over: fn(&mut Skipper) -> Skipped) -> Decoded<xdr::VecM<T>> {
        if is_wanted {
            return self.list();
        }
        let mut skipper = Skipper::new(self.0.inner.0);
        skipper.array::<T>(u32::MAX, over)?;
        self.0.inner.0 = skipper.rest();
        Ok(xdr::VecM::default())
    }

    fn changes_if(&mut self, is_wanted: bool) -> Decoded<xdr::LedgerEntryChanges> {
        self.list_if(is_wanted, over::ledger_entry_change).map(xdr::LedgerEntryChanges)
    }
}
