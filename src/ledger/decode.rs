//! Reads a `LedgerCloseMetaBatch` one ledger at a time.
//!
//! The outer layers are walked here, so that each part that a table outputs whole keeps the bytes that it was read
//! from and is never encoded again. Everything inside them is left to stellar-xdr.

use anyhow::{Context, Result, anyhow, ensure};
use sha2::{Digest, Sha256};
use stellar_xdr as xdr;
use stellar_xdr::{Limited, Limits, ReadXdr};

use super::Position;

/// The newest protocol whose ledgers this release understands.
pub const MAX_PROTOCOL: u32 = 30;
/// How deep XDR may nest. Validators stop at 1,000 levels, and the meta wraps what they accept in a few more.
pub const MAX_DEPTH: u32 = 4_000;
/// The stack that a thread needs to decode, show and drop a value of [`MAX_DEPTH`].
pub const STACK_BYTES: usize = 64 << 20;
/// The most XDR that one ledger may have.
pub const MAX_LEDGER_BYTES: usize = 256 << 20;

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
    pub result: Raw<'a, xdr::TransactionResultPair>,
    pub fee_changes: Raw<'a, xdr::LedgerEntryChanges>,
    pub meta: Raw<'a, xdr::TransactionMeta>,
    pub post_fee_changes: xdr::LedgerEntryChanges,
}

/// A `LedgerCloseMeta` of any version, whose header matches its hash.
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
        let (first, last, left) = (number()?, number()?, number()?);
        ensure!(
            last.checked_sub(first).and_then(|span| span.checked_add(1)) == Some(left),
            "it is not a batch of ledgers: it claims to hold {left}, from {first} to {last}"
        );
        Ok(Self { first, last, left, rest: input.rest() })
    }

    /// The XDR of a batch that holds only `meta`.
    pub(crate) fn of_one(meta: &Meta) -> Vec<u8> {
        let sequence = meta.position.sequence.to_be_bytes();
        [&sequence, &sequence, &1u32.to_be_bytes(), meta.xdr].concat()
    }

    fn read_next(&mut self) -> Result<Meta<'a>> {
        let expected = self.last - (self.left - 1);
        let meta = read_meta(self.rest)?;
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
        if self.left == 0 {
            return None;
        }
        let meta = self.read_next();
        self.left = if meta.is_ok() { self.left - 1 } else { 0 };
        Some(meta)
    }
}

fn read_meta(bytes: &[u8]) -> Result<Meta<'_>> {
    let mut input = Reader::new(bytes);
    let explain = |error| explain(error, bytes.len());
    let (version, soroban_fee_write_1kb, header) = input.preamble().map_err(explain)?;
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
    let mut meta = Meta {
        version,
        xdr: bytes,
        position: Position { sequence: fields.ledger_seq, hash: header.value.hash.0, closed_at },
        header,
        envelopes: Vec::new(),
        soroban_fee_write_1kb,
        state_bytes: None,
        evicted_keys: Vec::new(),
        applied: Vec::new(),
        upgrades: Vec::new(),
    };
    input.body(&mut meta).map_err(explain)?;
    meta.xdr = &bytes[..bytes.len() - input.rest().len()];
    let (envelopes, results) = (meta.envelopes.len(), meta.applied.len());
    ensure!(envelopes == results, "it has {envelopes} transactions but {results} results");
    Ok(meta)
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

fn explain(error: xdr::Error, available: usize) -> anyhow::Error {
    match error {
        xdr::Error::DepthLimitExceeded => anyhow!("its XDR nests deeper than the limit of {MAX_DEPTH} levels"),
        xdr::Error::LengthLimitExceeded if available > MAX_LEDGER_BYTES => {
            anyhow!("the ledger is larger than the limit of {} MiB", MAX_LEDGER_BYTES >> 20)
        }
        xdr::Error::LengthLimitExceeded | xdr::Error::Io(_) => {
            anyhow!("its XDR is cut short, or has a length that reaches past its end")
        }
        xdr::Error::LengthExceedsMax => anyhow!("its XDR has a length above what the protocol allows"),
        other => anyhow!(
            "its XDR is unknown to this release ({other}): it is damaged, or of a protocol after {MAX_PROTOCOL}, \
             for which you must upgrade ledgertap"
        ),
    }
}

type Decoded<T> = Result<T, xdr::Error>;

/// Input that fills a buffer whole or not at all.
///
/// stellar-xdr reads each number through `read`. A slice's may copy fewer bytes than asked, which takes a loop and a call
/// to `memcpy`. This one compiles to a load, which takes a quarter off decoding.
struct Whole<'a>(&'a [u8]);

impl std::io::Read for Whole<'_> {
    #[inline(always)]
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let Some((bytes, rest)) = self.0.split_at_checked(buffer.len()) else { return Ok(0) };
        buffer.copy_from_slice(bytes);
        self.0 = rest;
        Ok(buffer.len())
    }
}

struct Reader<'a>(Limited<Whole<'a>>);

impl<'a> Reader<'a> {
    fn new(bytes: &'a [u8]) -> Self {
        Self(Limited::new(Whole(bytes), Limits { depth: MAX_DEPTH, len: bytes.len().min(MAX_LEDGER_BYTES) }))
    }

    fn rest(&self) -> &'a [u8] {
        self.0.inner.0
    }

    fn read<T: ReadXdr>(&mut self) -> Decoded<T> {
        T::read_xdr(&mut self.0)
    }

    fn raw<T: ReadXdr>(&mut self) -> Decoded<Raw<'a, T>> {
        let from = self.rest();
        let value = self.read()?;
        Ok(Raw { value, xdr: &from[..from.len() - self.rest().len()] })
    }

    /// Reads an array, of which `item` reads each element. No element is shorter than four bytes.
    fn each(&mut self, mut item: impl FnMut(&mut Self) -> Decoded<()>) -> Decoded<()> {
        let count = self.read::<u32>()? as usize;
        if count > self.rest().len() / 4 {
            return Err(xdr::Error::Io(std::io::ErrorKind::UnexpectedEof.into()));
        }
        (0..count).try_for_each(|_| item(self))
    }

    fn arm(&mut self, known: std::ops::RangeInclusive<u32>) -> Decoded<u32> {
        Some(self.read()?).filter(|arm| known.contains(arm)).ok_or(xdr::Error::Invalid)
    }

    fn preamble(&mut self) -> Decoded<(u32, Option<i64>, Raw<'a, xdr::LedgerHeaderHistoryEntry>)> {
        let version = self.arm(0..=2)?;
        let fee = match if version == 0 { xdr::LedgerCloseMetaExt::V0 } else { self.read()? } {
            xdr::LedgerCloseMetaExt::V0 => None,
            xdr::LedgerCloseMetaExt::V1(ext) => Some(ext.soroban_fee_write1_kb),
        };
        Ok((version, fee, self.raw()?))
    }

    fn body(&mut self, meta: &mut Meta<'a>) -> Decoded<()> {
        let version = meta.version;
        self.transaction_set(version, &mut meta.envelopes)?;
        meta.applied.reserve(meta.envelopes.len());
        self.each(|input| input.applied(version).map(|applied| meta.applied.push(applied)))?;
        meta.upgrades = self.read::<xdr::VecM<_>>()?.into();
        self.read::<xdr::VecM<xdr::ScpHistoryEntry>>()?;
        if version >= 1 {
            meta.state_bytes = Some(self.read()?);
            meta.evicted_keys = self.read::<xdr::VecM<_>>()?.into();
        }
        if version == 1 {
            self.read::<xdr::VecM<xdr::LedgerEntry>>()?;
        }
        Ok(())
    }

    fn transaction_set(&mut self, version: u32, out: &mut Vec<Raw<'a, xdr::TransactionEnvelope>>) -> Decoded<()> {
        let mut envelopes = |input: &mut Self| input.each(|input| input.raw().map(|envelope| out.push(envelope)));
        if version == 0 {
            self.read::<xdr::Hash>()?;
            return envelopes(self);
        }
        self.arm(1..=1)?;
        self.read::<xdr::Hash>()?;
        self.each(|phase| match phase.arm(0..=1)? {
            0 => phase.each(|component| {
                let xdr::TxSetComponentType::TxsetCompTxsMaybeDiscountedFee = component.read()?;
                component.read::<Option<i64>>()?;
                envelopes(component)
            }),
            _ => {
                phase.read::<Option<i64>>()?;
                phase.each(|stage| stage.each(&mut envelopes))
            }
        })
    }

    fn applied(&mut self, version: u32) -> Decoded<Applied<'a>> {
        if version == 2 {
            let xdr::ExtensionPoint::V0 = self.read()?;
        }
        Ok(Applied {
            result: self.raw()?,
            fee_changes: self.raw()?,
            meta: self.raw()?,
            post_fee_changes: if version == 2 { self.read()? } else { xdr::LedgerEntryChanges::default() },
        })
    }
}

/// Stops the build when stellar-xdr gains an arm that [`Reader`] would have to walk.
const _: fn(xdr::LedgerCloseMeta, xdr::GeneralizedTransactionSet, xdr::TransactionPhase) = |meta, set, phase| {
    let (xdr::LedgerCloseMeta::V0(_) | xdr::LedgerCloseMeta::V1(_) | xdr::LedgerCloseMeta::V2(_)) = meta;
    let xdr::GeneralizedTransactionSet::V1(_) = set;
    let (xdr::TransactionPhase::V0(_) | xdr::TransactionPhase::V1(_)) = phase;
};
