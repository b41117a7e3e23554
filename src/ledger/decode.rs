//! Reads a `LedgerCloseMetaBatch` one ledger at a time.
//!
//! A ledger is first outlined and checked against its header. Then the parts that are in scope are built.
//! Each part that a table outputs whole keeps the bytes that it was read from, and is never encoded again.

use anyhow::{Result, anyhow, ensure};
use sha2::{Digest, Sha256};
use stellar_xdr as xdr;
use stellar_xdr::ReadXdr;

use super::build::{Builder, generated as build};
use super::codec::Whole;
use super::crew::Crew;
use super::limits::MAX_PROTOCOL;
use super::meta::{Meta, Position, Raw, bare_header};
use super::outline::Outline;
use super::scope::{Needs, Scope};
use super::skip::{Flaw, generated as over, within_a_ledger};

/// The ledgers of one file. Iteration ends at the first error.
///
/// Contract values nest deeply: read on a thread with [`STACK_BYTES`](super::STACK_BYTES) of stack.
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
        let mut input = Whole::limited(xdr);
        let mut number = || u32::read_xdr(&mut input).map_err(|_| anyhow!("it holds no ledgers"));
        let first = number()?;
        let last = number()?;
        let left = number()?;
        ensure!(
            last.checked_sub(first).and_then(|span| span.checked_add(1)) == Some(left),
            "it is not a batch of ledgers: it claims to hold {left}, from {first} to {last}"
        );
        Ok(Self { first, last, left, rest: &xdr[3 * size_of::<u32>()..] })
    }

    /// The next ledger, of which only what is in `scope` will be built.
    pub(crate) fn next_within(&mut self, scope: &Scope) -> Option<Result<Checked<'a>>> {
        if self.left == 0 {
            return None;
        }
        let ledger = self.read_next(scope);
        self.left = if ledger.is_ok() { self.left - 1 } else { 0 };
        Some(ledger)
    }

    fn read_next(&mut self, scope: &Scope) -> Result<Checked<'a>> {
        let expected = self.last - (self.left - 1);
        let ledger = Checked::read(self.rest, scope)?;
        let found = ledger.position.sequence;
        ensure!(found == expected, "it holds ledger {found} where ledger {expected} belongs");
        self.rest = &self.rest[ledger.outline.whole.len()..];
        ensure!(self.left > 1 || self.rest.is_empty(), "{} stray bytes follow its last ledger", self.rest.len());
        Ok(ledger)
    }
}

impl<'a> Iterator for Batch<'a> {
    type Item = Result<Meta<'a>>;

    fn next(&mut self) -> Option<Self::Item> {
        Some(self.next_within(&Scope::WHOLE)?.map(|ledger| ledger.build()))
    }
}

/// A ledger whose syntax and hashes hold, and whose values are yet to be built.
pub(crate) struct Checked<'a> {
    preamble: Preamble<'a>,
    position: Position,
    outline: Outline<'a>,
    needs: Needs,
}

impl<'a> Checked<'a> {
    fn read(bytes: &'a [u8], scope: &Scope) -> Result<Self> {
        // The header comes first, so that a ledger of a newer protocol is named as one.
        let preamble = Preamble::read(bytes)?;
        let header = &preamble.header;
        let protocol = header.value.header.ledger_version;
        ensure!(
            Sha256::digest(bare_header(header.xdr))[..] == header.value.hash.0,
            "its header does not match the hash that it carries, so it was altered"
        );
        ensure!(
            protocol <= MAX_PROTOCOL,
            "it is of protocol {protocol}, and this release reads up to protocol {MAX_PROTOCOL}: upgrade ledgertap"
        );
        let position = Position::of(&header.value)?;

        let sieve = scope.sieve.as_ref().map(|(sieve, _)| &**sieve);
        let mut outline = within_a_ledger(bytes, |skipper| Outline::walk(skipper, sieve))?;
        outline.prove(&header.value.header)?;
        scope.complete_catches(&mut outline);
        Ok(Self { preamble, position, outline, needs: scope.needs })
    }

    pub fn build(&self) -> Meta<'a> {
        self.build_with(Crew::ALONE)
    }

    /// Calls `visit` with the ledger. If that is large, `crew` builds it, and is there for its tables.
    pub fn visit<T>(&self, crew: Crew, visit: impl FnOnce(&Meta) -> T) -> T {
        let crew = crew.for_ledger(self.outline.whole.len());
        let _turn = crew.take_turn();
        #[cfg(feature = "program")]
        let pages = super::pages::Pages::for_ledger(self.outline.whole.len());
        #[cfg(feature = "program")]
        let meta = pages.fill(|| self.build_with(crew));
        #[cfg(not(feature = "program"))]
        let meta = self.build_with(crew);
        let outcome = visit(&meta);
        crew.free(meta.applied);
        outcome
    }

    fn build_with(&self, crew: Crew) -> Meta<'a> {
        let Self { preamble: Preamble { version, soroban_fee_write_1kb, header }, position, outline, needs } = self;
        let mut state = outline.state.map(Builder::new);
        Meta {
            version: *version,
            xdr: outline.whole,
            position: *position,
            header: Raw { value: header.value.clone(), xdr: header.xdr },
            envelopes: needs.envelopes(outline, crew),
            soroban_fee_write_1kb: *soroban_fee_write_1kb,
            state_bytes: state.as_mut().map(|b| b.hyper().cast_unsigned()),
            evicted_keys: state.map_or_else(Vec::new, |mut b| b.list::<_, { u32::MAX }>(build::ledger_key).into()),
            applied: needs.applied(outline, header.value.header.ledger_version, crew),
            crew,
            witness: outline.witness(),
            upgrades: Builder::new(outline.upgrades).list(build::upgrade_entry_meta),
        }
    }
}

/// What a meta has up to the end of its header.
struct Preamble<'a> {
    version: u32,
    soroban_fee_write_1kb: Option<i64>,
    header: Raw<'a, xdr::LedgerHeaderHistoryEntry>,
}

impl<'a> Preamble<'a> {
    fn read(bytes: &'a [u8]) -> Result<Self, Flaw> {
        let input = &mut Whole::limited(bytes);
        let version = u32::read_xdr(input)?;
        let ext = match version {
            0 => xdr::LedgerCloseMetaExt::V0,
            1 | 2 => ReadXdr::read_xdr(input)?,
            _ => return Err(Flaw::Unknown),
        };
        let soroban_fee_write_1kb = match ext {
            xdr::LedgerCloseMetaExt::V0 => None,
            xdr::LedgerCloseMetaExt::V1(ext) => Some(ext.soroban_fee_write1_kb),
        };
        let from = input.inner.0;
        let value = ReadXdr::read_xdr(input)?;
        let header = Raw { value, xdr: &from[..from.len() - input.inner.0.len()] };
        Ok(Self { version, soroban_fee_write_1kb, header })
    }
}

/// The length of the `LedgerCloseMeta` that `bytes` begin with; `None` if they end before it does.
///
/// The thread needs [`STACK_BYTES`](super::STACK_BYTES) of stack.
pub(crate) fn meta_length(bytes: &[u8]) -> Result<Option<usize>> {
    match within_a_ledger(bytes, |skipper| skipper.span(over::ledger_close_meta)) {
        Ok(meta) => Ok(Some(meta.len())),
        Err(Flaw::Short) => Ok(None),
        Err(flaw) => Err(flaw.into()),
    }
}
