//! Contract values. Booleans and the other integers convert with `ScVal::from`.

use stellar_xdr::{ScBytes, ScMap, ScMapEntry, ScString, ScSymbol, ScVal, ScVec};

use super::Holder;
use super::encoding::{list, opaque, text};

pub fn symbol(name: impl AsRef<[u8]>) -> ScVal {
    ScVal::Symbol(ScSymbol(text(name)))
}

pub fn string(content: impl AsRef<[u8]>) -> ScVal {
    ScVal::String(ScString(text(content)))
}

pub fn bytes(content: impl AsRef<[u8]>) -> ScVal {
    ScVal::Bytes(ScBytes(opaque(content)))
}

/// An `SCV_I128`, the type of every token amount.
pub fn amount(amount: impl Into<i128>) -> ScVal {
    ScVal::from(amount.into())
}

pub fn address(holder: impl Holder) -> ScVal {
    ScVal::Address(holder.to_address())
}

pub fn vec(items: impl IntoIterator<Item = ScVal>) -> ScVal {
    ScVal::Vec(Some(ScVec(list(items))))
}

/// A map in the order given.
pub fn map(pairs: impl IntoIterator<Item = (ScVal, ScVal)>) -> ScVal {
    ScVal::Map(Some(sc_map(pairs)))
}

/// A map with symbols for keys, which is how contracts store a struct.
pub fn record<'a>(fields: impl IntoIterator<Item = (&'a str, ScVal)>) -> ScVal {
    map(fields.into_iter().map(|(name, value)| (symbol(name), value)))
}

/// A void inside `depth` vectors.
pub fn nested(depth: usize) -> ScVal {
    (0..depth).fold(ScVal::Void, |inner, _| vec([inner]))
}

/// The key under which a token keeps a holder's balance.
pub fn balance_key(holder: impl Holder) -> ScVal {
    vec([symbol("Balance"), address(holder)])
}

pub(super) fn sc_map(pairs: impl IntoIterator<Item = (ScVal, ScVal)>) -> ScMap {
    ScMap(list(pairs.into_iter().map(|(key, val)| ScMapEntry { key, val })))
}
