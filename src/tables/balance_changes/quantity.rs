use ethnum::I256;

use crate::schema::{Digits, Text, WideAmount};

/// An amount in a token's smallest unit, shown in decimal. A token can report any 128-bit amounts, so a sum or a
/// difference of them needs more bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Quantity(pub(super) I256);

impl Quantity {
    /// The amount, if it fits.
    pub fn to_i128(self) -> Option<i128> {
        self.0.try_into().ok()
    }

    /// The same of a classic asset.
    pub(super) fn units(self) -> Option<WideAmount> {
        WideAmount::checked(self.to_i128()?)
    }
}

impl Text for Quantity {
    const PLAIN: bool = true;

    fn write_text(&self, out: &mut Vec<u8>) {
        match i64::try_from(self.0) {
            Ok(amount) => Digits(amount).write_text(out),
            Err(_) => self.0.to_string().as_str().write_text(out),
        }
    }
}
