//! How a ledger's own types show as column values.

use stellar_xdr::WriteXdr;

use crate::ledger::{Asset, Ledger, Strkey, Toid, write_xdr};
use crate::schema::{Lossy, Text, Time, Type, Value, Writer};

impl Ledger<'_> {
    /// The value of every `closed_at` column.
    pub fn closed_at(&self) -> Time {
        Time(self.position.closed_at)
    }
}

impl Text for Strkey<'_> {
    const PLAIN: bool = true;

    #[inline]
    fn write_text(&self, out: &mut Vec<u8>) {
        Strkey::write(*self, out);
    }
}

/// The canonical form: `native`, or `CODE:ISSUER`.
impl Text for Asset<'_> {
    const PLAIN: bool = false;

    fn write_text(&self, out: &mut Vec<u8>) {
        match self.code().zip(self.issuer()) {
            Some((code, issuer)) => (Lossy(code), ":", issuer).write_text(out),
            None => "native".write_text(out),
        }
    }
}

impl Value for Toid {
    const TYPE: Type = Type::Long;

    fn write(&self, out: &mut impl Writer) {
        out.long(self.0);
    }
}

/// A value that is shown as its XDR.
#[derive(Debug)]
pub struct Xdr<'a, T>(pub &'a T);

impl<T: WriteXdr> Value for Xdr<'_, T> {
    const TYPE: Type = Type::Bytes;

    fn write(&self, out: &mut impl Writer) {
        out.bytes_from(|bytes| write_xdr(self.0, bytes));
    }
}

/// An XDR enum's member as stellar-etl spells it: the type's name with any prefix that stellar-xdr strips from its
/// members, then the variant's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EnumName(pub &'static str, pub &'static str);

impl Text for EnumName {
    const PLAIN: bool = true;

    fn write_text(&self, out: &mut Vec<u8>) {
        (self.0, self.1).write_text(out);
    }
}
