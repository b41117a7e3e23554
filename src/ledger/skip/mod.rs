//! Steps over XDR without building its values, about ten times faster than decoding it.
//!
//! It checks all that stellar-xdr does: arms, lengths, padding and depth. It also adds up the memory that decoding
//! would take, so that a ledger which is too large is refused before any is spent on it.

#[rustfmt::skip]
pub(super) mod generated;
#[cfg(test)]
pub(crate) mod tests;

use stellar_xdr as xdr;

use super::limits::{MAX_DECODED_BYTES, MAX_DEPTH, MAX_LEDGER_BYTES, MAX_PROTOCOL};

/// What an allocation takes beyond the bytes that were asked for, roughly.
const ALLOCATION_BYTES: usize = 16;

/// Why XDR cannot be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Flaw {
    #[error("its XDR is cut short, or has a length that reaches past its end")]
    Short,
    #[error("its XDR has a length above what the protocol allows")]
    Long,
    #[error("its XDR nests deeper than the limit of {MAX_DEPTH} levels")]
    Deep,
    #[error("the ledger is larger than the limit of {} MiB", MAX_LEDGER_BYTES >> 20)]
    Large,
    #[error("the ledger would decode to more than the limit of {} MiB", MAX_DECODED_BYTES >> 20)]
    Heavy,
    #[error(
        "its XDR is unknown to this release: it is damaged, or of a protocol after {MAX_PROTOCOL}, \
         for which you must upgrade ledgertap"
    )]
    Unknown,
}

impl From<xdr::Error> for Flaw {
    fn from(error: xdr::Error) -> Self {
        match error {
            xdr::Error::LengthLimitExceeded | xdr::Error::Io(_) => Self::Short,
            xdr::Error::LengthExceedsMax => Self::Long,
            xdr::Error::DepthLimitExceeded => Self::Deep,
            _ => Self::Unknown,
        }
    }
}

pub(super) type Skipped = Result<(), Flaw>;

/// The parts of XDR that can name an account, a contract, a pool or an asset.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    /// Any 32 bytes that stand alone: a key, an id, a hash or a byte string.
    Key,
    /// A code of 4 or 12 bytes, and an issuer.
    Asset,
    /// Something that an asset, a pool or a contract follows from, without being named.
    Implied,
}

/// Picks transactions by their bytes.
pub(crate) trait Sieve: Send + Sync {
    fn catches(&self, part: Part, bytes: &[u8]) -> bool;
}

pub(super) struct Skipper<'a, 's> {
    rest: &'a [u8],
    depth: u32,
    decoded_bytes: usize,
    /// Taken when it catches something, since the rest then makes no difference.
    sieve: Option<&'s dyn Sieve>,
}

impl<'a, 's> Skipper<'a, 's> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes, depth: 0, decoded_bytes: 0, sieve: None }
    }

    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    /// The bytes that were stepped over since [`rest`](Self::rest) gave `from`.
    pub fn since(&self, from: &'a [u8]) -> &'a [u8] {
        &from[..from.len() - self.rest.len()]
    }

    /// The bytes that `step` goes over.
    pub fn span(&mut self, step: impl FnOnce(&mut Self) -> Skipped) -> Result<&'a [u8], Flaw> {
        let from = self.rest;
        step(self)?;
        Ok(self.since(from))
    }

    /// What `step` returns, and whether `sieve` caught any of its bytes. Without a sieve, all are caught.
    pub fn sift<T>(
        &mut self,
        sieve: Option<&'s dyn Sieve>,
        step: impl FnOnce(&mut Self) -> Result<T, Flaw>,
    ) -> Result<(T, bool), Flaw> {
        self.sieve = sieve;
        let value = step(self)?;
        Ok((value, self.sieve.take().is_none()))
    }

    #[inline(always)]
    pub fn int(&mut self) -> Result<i32, Flaw> {
        let (word, rest) = self.rest.split_first_chunk().ok_or(Flaw::Short)?;
        self.rest = rest;
        Ok(i32::from_be_bytes(*word))
    }

    #[inline(always)]
    pub fn skip(&mut self, bytes: usize) -> Skipped {
        self.take(bytes).map(drop)
    }

    #[inline(always)]
    pub fn key(&mut self) -> Skipped {
        let key = self.take(32)?;
        self.show(Part::Key, key);
        Ok(())
    }

    #[inline(always)]
    pub fn optional(&mut self, value: impl FnOnce(&mut Self) -> Skipped) -> Skipped {
        match self.int()? {
            0 => Ok(()),
            1 => value(self),
            _ => Err(Flaw::Unknown),
        }
    }

    /// An array whose elements decode to a `T`. None is shorter than four bytes.
    #[inline(always)]
    pub fn array<T>(&mut self, max: u32, mut element: impl FnMut(&mut Self) -> Skipped) -> Skipped {
        let count = self.length(max)?;
        if count == 0 {
            return Ok(());
        }
        if count > self.rest.len() / 4 {
            return Err(Flaw::Short);
        }
        self.allocate(count.saturating_mul(size_of::<T>()))?;
        (0..count).try_for_each(|_| element(self))
    }

    /// An optional `T` within a `T`.
    fn boxed<T>(&mut self, value: impl FnOnce(&mut Self) -> Skipped) -> Skipped {
        self.optional(|skipper| skipper.allocate(size_of::<T>()).and_then(|()| value(skipper)))
    }

    #[inline(always)]
    fn opaque(&mut self, max: u32) -> Skipped {
        let length = self.length(max)?;
        let bytes = self.take(length)?;
        if self.take(length.wrapping_neg() % 4)?.iter().any(|&byte| byte != 0) {
            return Err(Flaw::Unknown);
        }
        if length == 32 {
            self.show(Part::Key, bytes);
        }
        self.allocate(length)
    }

    /// A value of a recursive type, which stellar-xdr reads so many `levels` further down. Other types add a few levels
    /// in all, and are not counted.
    #[inline(always)]
    fn nested(&mut self, levels: u32, value: impl FnOnce(&mut Self) -> Skipped) -> Skipped {
        self.depth += levels;
        if self.depth > MAX_DEPTH {
            return Err(Flaw::Deep);
        }
        value(self)?;
        self.depth -= levels;
        Ok(())
    }

    #[inline(always)]
    fn shown(&mut self, part: Part, value: impl FnOnce(&mut Self) -> Skipped) -> Skipped {
        let bytes = self.span(value)?;
        self.show(part, bytes);
        Ok(())
    }

    #[inline(always)]
    fn show(&mut self, part: Part, bytes: &[u8]) {
        self.sieve.take_if(|sieve| sieve.catches(part, bytes));
    }

    #[inline(always)]
    fn take(&mut self, length: usize) -> Result<&'a [u8], Flaw> {
        self.rest.split_off(..length).ok_or(Flaw::Short)
    }

    #[inline(always)]
    fn length(&mut self, max: u32) -> Result<usize, Flaw> {
        let length = self.int()?.cast_unsigned();
        if length > max { Err(Flaw::Long) } else { Ok(length as usize) }
    }

    #[inline(always)]
    fn allocate(&mut self, bytes: usize) -> Skipped {
        self.decoded_bytes = self.decoded_bytes.saturating_add(bytes).saturating_add(ALLOCATION_BYTES);
        if self.decoded_bytes > MAX_DECODED_BYTES { Err(Flaw::Heavy) } else { Ok(()) }
    }
}

/// Runs `walk` over as much of `bytes` as one ledger may have.
pub(super) fn within_a_ledger<'a, 's, T>(
    bytes: &'a [u8],
    walk: impl FnOnce(&mut Skipper<'a, 's>) -> Result<T, Flaw>,
) -> Result<T, Flaw> {
    walk(&mut Skipper::new(&bytes[..bytes.len().min(MAX_LEDGER_BYTES)])).map_err(|flaw| match flaw {
        Flaw::Short if bytes.len() > MAX_LEDGER_BYTES => Flaw::Large,
        other => other,
    })
}
