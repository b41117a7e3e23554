//! How a ledger's own types show as column values.

use std::sync::OnceLock;

use stellar_xdr as xdr;
use stellar_xdr::WriteXdr;

use crate::ledger::{Asset, Ledger, Memo, Operation, Strkey, Toid, write_xdr};
use crate::schema::{Base64, Digits, Hex, Lossy, Text, Time, Type, Value, Writer};

impl Ledger<'_> {
    /// The value of every `closed_at` column.
    pub fn closed_at(&self) -> Time {
        Time(self.position.closed_at)
    }
}

impl Operation<'_, '_> {
    /// The value of `type_string` in `operations`, and of every `operation_type` column.
    pub fn type_name(&self) -> &'static str {
        const TYPES: usize = xdr::OperationType::VARIANTS.len();
        static NAMES: [OnceLock<String>; TYPES] = [const { OnceLock::new() }; TYPES];
        NAMES[self.body.discriminant() as usize].get_or_init(|| SnakeName(self.body.name()).to_text())
    }
}

impl<'a> Asset<'a> {
    /// The value of every `asset_code` column.
    pub fn code_text(self) -> Option<Lossy<'a>> {
        self.code().map(Lossy)
    }
}

impl Text for Strkey<'_> {
    const PLAIN: bool = true;

    #[inline]
    fn write_text(&self, out: &mut Vec<u8>) {
        Strkey::write(*self, out);
    }

    #[inline]
    fn known_length(&self) -> Option<usize> {
        self.usual_length()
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

/// Text as it stands, a number in decimal, a hash in base64.
impl Text for Memo<'_> {
    const PLAIN: bool = false;

    fn write_text(&self, out: &mut Vec<u8>) {
        match *self {
            Self::Text(text) => Lossy(text).write_text(out),
            Self::Id(id) => Digits(id).write_text(out),
            Self::Hash(hash) => Base64(hash).write_text(out),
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

/// A name in `UpperCamelCase`, shown in `snake_case`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SnakeName(pub &'static str);

impl Text for SnakeName {
    const PLAIN: bool = true;

    fn write_text(&self, out: &mut Vec<u8>) {
        let start = out.len();
        out.resize(start + 2 * self.0.len(), b'_');
        let room = &mut out[start..];
        let mut length = 0;
        for letter in self.0.bytes() {
            length += usize::from(letter.is_ascii_uppercase() & (length > 0));
            room[length] = letter.to_ascii_lowercase();
            length += 1;
        }
        out.truncate(start + length);
    }
}

/// One of several things that belong to a transaction or an operation, shown as `<id>-<number>`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Numbered(pub Toid, pub u32);

impl Text for Numbered {
    const PLAIN: bool = true;

    fn write_text(&self, out: &mut Vec<u8>) {
        (Digits(self.0.0), "-", Digits(self.1)).write_text(out);
    }
}

/// A claimable balance's id, shown as its XDR in hex.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BalanceId<'a>(pub &'a xdr::ClaimableBalanceId);

impl Text for BalanceId<'_> {
    const PLAIN: bool = true;

    fn write_text(&self, out: &mut Vec<u8>) {
        let xdr::ClaimableBalanceId::ClaimableBalanceIdTypeV0(hash) = self.0;
        ("00000000", Hex(&hash.0)).write_text(out);
    }
}

/// Bytes from a ledger as printable ASCII, with SEP-51's backslash escapes. Unlike [`Lossy`], it loses nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Escaped<'a>(pub &'a [u8]);

impl Text for Escaped<'_> {
    const PLAIN: bool = false;

    fn write_text(&self, out: &mut Vec<u8>) {
        if self.0.iter().fold(true, |plain, &byte| plain & matches!(byte, b' '..=b'~') & (byte != b'\\')) {
            return out.extend_from_slice(self.0);
        }
        for &byte in self.0 {
            match byte {
                b'\\' => r"\\".write_text(out),
                b' '..=b'~' => out.push(byte),
                b'\0' => r"\0".write_text(out),
                b'\t' => r"\t".write_text(out),
                b'\n' => r"\n".write_text(out),
                b'\r' => r"\r".write_text(out),
                _ => (r"\x", Hex([byte])).write_text(out),
            }
        }
    }
}
