//! Reads a `LedgerCloseMetaBatch` one ledger at a time.
//!
//! A ledger is first outlined and checked against its header. Then stellar-xdr decodes the parts that are in scope.
//! Each part that a table outputs whole keeps the bytes that it was read from, and is never encoded again.

use anyhow::{Context, Result, anyhow, ensure};
use sha2::{Digest, Sha256};
use stellar_xdr as xdr;

use super::Position;
use super::outline::Outline;
use super::scope::{Reader, Scope};
use super::skip::{Flaw, within_a_ledger};

/// The newest protocol whose ledgers this release understands.
pub const MAX_PROTOCOL: u32 = 30;
/// How deep XDR may nest. Validators stop at 1,000 levels, and the meta wraps what they accept in a few more.
pub const MAX_DEPTH: u32 = 4_000;
/// The stack that a thread needs to decode, show and drop a value of [`MAX_DEPTH`].
pub const STACK_BYTES: usize = 64 << 20;
/// The most XDR that one ledger may have.
pub const MAX_LEDGER_BYTES: usize = 256 << 20;
/// The most memory that one ledger may take once it is decoded. Small values take many times their XDR.
pub const MAX_DECODED_BYTES: usize = 256 << 20;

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
    /// Of all its operations. Several tables read those, so it is found out once, while they are in the cache.
    pub are_changes_in_place: bool,
    pub result: Raw<'a, xdr::TransactionResultPair>,
    pub fee_changes: Raw<'a, xdr::LedgerEntryChanges>,
    pub meta: Raw<'a, xdr::TransactionMeta>,
    pub post_fee_changes: xdr::LedgerEntryChanges,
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
    pub(super) applied: Vec<Applied<'a>>,
    pub(super) upgrades: Vec<xdr::UpgradeEntryMeta>,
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
}

impl Position {
    /// That of a header which comes without its meta.
    pub(crate) fn of(entry: &xdr::LedgerHeaderHistoryEntry) -> Result<Self> {
        let closed_at = close_time_millis(&entry.header.scp_value).context("a header's close time is out of range")?;
        Ok(Self { sequence: entry.header.ledger_seq, hash: entry.hash.0, closed_at })
    }
}

/// A history entry is a hash, the header and an empty extension.
fn bare_header(entry: &[u8]) -> &[u8] {
    &entry[32..entry.len() - 4]
}

/// The ledgers of one file. Iteration ends at the first error.
///
/// Contract values nest deeply: read on a thread with [`STACK_BYTES`] of stack.
#[derive(Debug)]
pub struct Batch<'a> {
    /// The first ledger that the batch says it holds.
    pub first: u32,
    /// The last one.
    pub last: u32,
    left: u32,
    rest: &'a [u8],
}

impl<'a> Batch<'a> {
    /// Opens the XDR of a `LedgerCloseMetaBatch`.
    pub fn open(xdr: &'a [u8]) -> Result<Self> {
        let mut input = Reader::new(xdr);
        let mut number = || input.read::<u32>().map_err(|_| anyhow!("it holds no ledgers"));
        let first = number()?;
        let last = number()?;
        let left = number()?;
        ensure!(
            last.checked_sub(first).and_then(|span| span.checked_add(1)) == Some(left),
            "it is not a batch of ledgers: it claims to hold {left}, from {first} to {last}"
        );
        Ok(Self { first, last, left, rest: &xdr[3 * size_of::<u32>()..] })
    }

    /// The next ledger, of which only what is in `scope` is decoded.
    pub(crate) fn next_within(&mut self, scope: &Scope) -> Option<Result<Meta<'a>>> {
        if self.left == 0 {
            return None;
        }
        let meta = self.read_next(scope);
        self.left = if meta.is_ok() { self.left - 1 } else { 0 };
        Some(meta)
    }

    fn read_next(&mut self, scope: &Scope) -> Result<Meta<'a>> {
        let expected = self.last - (self.left - 1);
        let meta = read_meta(self.rest, scope)?;
        let found = meta.position.sequence;
        ensure!(found == expected, "it holds ledger {found} where ledger {expected} belongs");
        self.rest = &self.rest[meta.xdr.len()..];
        ensure!(self.left > 1 || self.rest.is_empty(), "{} stray bytes follow its last ledger", self.rest.len());
        Ok(meta)
    }
}

impl<'a> Iterator for Batch<'a> {
    type Item = Result<Meta<'a>>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_within(&Scope::WHOLE)
    }
}

fn read_meta<'a>(bytes: &'a [u8], scope: &Scope) -> Result<Meta<'a>> {
    // The header comes first, so that a ledger of a newer protocol is named as one.
    let (version, soroban_fee_write_1kb, header) = preamble(&mut Reader::new(bytes))?;
    let fields = &header.value.header;
    ensure!(
        Sha256::digest(bare_header(header.xdr))[..] == header.value.hash.0,
        "its header does not match the hash that it carries, so it was altered"
    );
    ensure!(
        fields.ledger_version <= MAX_PROTOCOL,
        "it is of protocol {}, and this release reads up to protocol {MAX_PROTOCOL}: upgrade ledgertap",
        fields.ledger_version
    );
    let closed_at = close_time_millis(&fields.scp_value).context("its close time is out of range")?;
    let position = Position { sequence: fields.ledger_seq, hash: header.value.hash.0, closed_at };

    let sieve = scope.sieve.as_ref().map(|(sieve, _)| &**sieve);
    let outline = within_a_ledger(bytes, |skipper| Outline::walk(skipper, sieve))?;
    outline.prove(fields)?;

    let xdr = outline.whole;
    let upgrades = Reader::new(outline.upgrades).read::<xdr::VecM<_>>()?.into();
    let (state_bytes, evicted_keys) = match outline.state.map(Reader::new) {
        Some(mut input) => (Some(input.read()?), input.read::<xdr::VecM<_>>()?.into()),
        None => (None, Vec::new()),
    };
    let (envelopes, applied) = scope.decode(outline, fields.ledger_version)?;
    Ok(Meta {
        version,
        xdr,
        position,
        header,
        envelopes,
        soroban_fee_write_1kb,
        state_bytes,
        evicted_keys,
        applied,
        upgrades,
    })
}

/// The meta's version, the fee for writing a kilobyte, and the header.
fn preamble<'a>(input: &mut Reader<'a>) -> Result<(u32, Option<i64>, Raw<'a, xdr::LedgerHeaderHistoryEntry>), Flaw> {
    let version = input.read()?;
    let ext = match version {
        0 => xdr::LedgerCloseMetaExt::V0,
        1 | 2 => input.read()?,
        _ => return Err(Flaw::Unknown),
    };
    let fee = match ext {
        xdr::LedgerCloseMetaExt::V0 => None,
        xdr::LedgerCloseMetaExt::V1(ext) => Some(ext.soroban_fee_write1_kb),
    };
    Ok((version, fee, input.raw()?))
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
