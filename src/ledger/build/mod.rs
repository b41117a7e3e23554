//! Builds stellar-xdr's values from XDR that the [`Skipper`](super::skip::Skipper) has stepped over, and so found well formed.
//!
//! stellar-xdr's own decoder checks everything again, and passes each value up through a `Result` at every level. Here
//! nothing can fail, so a value is written where it stays, and a list gets its full size at once. That takes a
//! seventh off the CPU time of a stream of a few tables.

#[rustfmt::skip]
pub(super) mod generated;

use stellar_xdr::VecM;

use super::Raw;

pub(super) struct Builder<'a> {
    rest: &'a [u8],
}

#[cold]
fn unchecked() -> ! {
    unreachable!("only XDR that was stepped over is built")
}

/// `items` must be those of a list that was stepped over.
#[inline(always)]
pub(super) fn list_of<T, const MAX: u32>(items: impl Iterator<Item = T>) -> VecM<T, MAX> {
    Vec::from_iter(items).try_into().unwrap_or_else(|_| unchecked())
}

impl<'a> Builder<'a> {
    /// `checked` must begin with values of the types that are asked for, and which were stepped over.
    pub fn new(checked: &'a [u8]) -> Self {
        Self { rest: checked }
    }

    /// The one value that `checked` holds.
    pub fn raw<T>(checked: &'a [u8], value: impl FnOnce(&mut Self) -> T) -> Raw<'a, T> {
        Raw { value: value(&mut Self::new(checked)), xdr: checked }
    }

    #[inline(always)]
    pub fn int(&mut self) -> i32 {
        i32::from_be_bytes(self.fixed())
    }

    #[inline(always)]
    pub fn hyper(&mut self) -> i64 {
        i64::from_be_bytes(self.fixed())
    }

    #[inline(always)]
    pub fn optional<T>(&mut self, value: impl FnOnce(&mut Self) -> T) -> Option<T> {
        (self.int() == 1).then(|| value(self))
    }

    #[inline(always)]
    pub fn list<T, const MAX: u32>(&mut self, mut item: impl FnMut(&mut Self) -> T) -> VecM<T, MAX> {
        list_of((0..self.int().cast_unsigned()).map(|_| item(self)))
    }

    #[inline(always)]
    fn fixed<const N: usize>(&mut self) -> [u8; N] {
        let Some((bytes, rest)) = self.rest.split_first_chunk() else { unchecked() };
        self.rest = rest;
        *bytes
    }

    #[inline(always)]
    fn opaque<T: TryFrom<Vec<u8>>>(&mut self) -> T {
        let length = self.int().cast_unsigned() as usize;
        let Some(padded) = self.rest.split_off(..length.next_multiple_of(4)) else { unchecked() };
        padded[..length].to_vec().try_into().unwrap_or_else(|_| unchecked())
    }
}
