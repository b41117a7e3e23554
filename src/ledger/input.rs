//! A slice as input to stellar-xdr's own decoder, for XDR that nothing has checked yet.

use stellar_xdr::{Limited, Limits};

use super::MAX_DEPTH;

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
