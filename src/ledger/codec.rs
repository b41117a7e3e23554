//! Single values to and from XDR, through stellar-xdr.

use sha2::{Digest, Sha256};
use stellar_xdr::{Limited, Limits, WriteXdr};

use super::limits::MAX_DEPTH;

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

/// Appends a value's XDR.
pub fn write_xdr(value: &impl WriteXdr, out: &mut Vec<u8>) {
    value.write_xdr(&mut Limited::new(out, Limits::none())).expect("nothing limits a write to memory");
}

/// A value's XDR.
pub fn to_xdr(value: &impl WriteXdr) -> Vec<u8> {
    let mut out = Vec::with_capacity(128);
    write_xdr(value, &mut out);
    out
}

/// The SHA-256 of a value's XDR.
pub fn hash_xdr(value: &impl WriteXdr) -> [u8; 32] {
    Sha256::digest(to_xdr(value)).into()
}
