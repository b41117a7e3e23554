//! The values that columns hold, and the interface through which a format takes them.

use super::{Column, Row, Text, Type};

/// Something that a column can hold.
pub trait Value {
    /// The column's type.
    const TYPE: Type;
    /// Whether the column can be without a value.
    const NULLABLE: bool = false;

    /// Whether this is no value.
    fn is_null(&self) -> bool {
        false
    }

    /// Hands the value to a format.
    fn write(&self, out: &mut impl Writer);
}

/// A format, as values see it. Each method appends one value of the like-named [`Type`].
#[expect(missing_docs, reason = "the trait's comment covers the scalar methods")]
pub trait Writer {
    /// Appends one field of a record, unless the writer's form lacks the column.
    fn column<V: Value>(&mut self, column: &Column, value: &V);

    fn null(&mut self);
    /// Announces that a nullable column has a value, which follows.
    fn present(&mut self);
    fn bool(&mut self, value: bool);
    fn long(&mut self, value: i64);
    fn unsigned(&mut self, value: u64);
    fn wide(&mut self, value: i128);
    fn double(&mut self, value: f64);
    fn amount(&mut self, stroops: i128);
    fn time(&mut self, unix_millis: i64);
    fn text<T: Text + ?Sized>(&mut self, value: &T);
    fn bytes(&mut self, value: &[u8]);
    /// Like [`bytes`](Self::bytes), for bytes that `append` has yet to make.
    fn bytes_from(&mut self, append: impl FnOnce(&mut Vec<u8>));
    fn json(&mut self, text: &[u8]);
    fn list<V: Value>(&mut self, items: impl ExactSizeIterator<Item = V>);
    fn counts(&mut self, counts: &[(&str, u32)]);
    fn record(&mut self, row: &impl Row);
}

/// An amount of a classic asset, held in stroops and shown in units.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Amount(pub i64);

/// Like [`Amount`], for contracts' 128-bit amounts. In Avro it must be below 10^38: see [`WideAmount::checked`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WideAmount(pub i128);

impl WideAmount {
    /// The amount, if it fits 38 digits, which is where Flink's decimals end.
    pub fn checked(stroops: i128) -> Option<Self> {
        (stroops.unsigned_abs() < 10u128.pow(38)).then_some(Self(stroops))
    }
}

/// An instant, in milliseconds since the Unix epoch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Time(pub i64);

/// Bytes as they stand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bytes<'a>(pub &'a [u8]);

/// One JSON value, as the text that a [`JsonWriter`](super::JsonWriter) made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Json<'a>(pub &'a [u8]);

/// A count for each of some names, which need no escaping.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Counts<'a>(pub &'a [(&'a str, u32)]);

/// A list that shows each item of a slice as a `V`, without collecting them.
pub struct List<'a, T, V>(pub &'a [T], pub fn(&'a T) -> V);

impl<'a, T, V> List<'a, T, V> {
    /// The items.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = V> + use<'a, T, V> {
        self.0.iter().map(self.1)
    }

    /// The list, unless it is empty.
    pub fn non_empty(self) -> Option<Self> {
        (!self.0.is_empty()).then_some(self)
    }
}

impl<T, V: Value> Value for List<'_, T, V> {
    const TYPE: Type = Type::List(&V::TYPE);

    fn write(&self, out: &mut impl Writer) {
        out.list(self.iter());
    }
}

/// A list of byte strings that lie one after another in `whole`.
#[derive(Clone, Copy, Debug)]
pub struct Pieces<'a> {
    pub(crate) whole: &'a [u8],
    /// Where each begins, and where the last ends.
    pub(crate) bounds: &'a [usize],
}

impl<'a> Pieces<'a> {
    /// The items.
    pub fn iter(self) -> impl ExactSizeIterator<Item = Bytes<'a>> {
        self.bounds.windows(2).map(move |bounds| Bytes(&self.whole[bounds[0]..bounds[1]]))
    }
}

impl Value for Pieces<'_> {
    const TYPE: Type = Type::List(&Type::Bytes);

    fn write(&self, out: &mut impl Writer) {
        out.list(self.iter());
    }
}

impl<V: Value> Value for Option<V> {
    const TYPE: Type = V::TYPE;
    const NULLABLE: bool = true;

    fn is_null(&self) -> bool {
        self.is_none()
    }

    #[inline]
    fn write(&self, out: &mut impl Writer) {
        match self {
            Some(value) => {
                out.present();
                value.write(out);
            }
            None => out.null(),
        }
    }
}

impl<T: Text> Value for T {
    const TYPE: Type = Type::Text;

    #[inline]
    fn write(&self, out: &mut impl Writer) {
        out.text(self);
    }
}

macro_rules! scalars {
    ($($value:ty: $ty:expr, |$this:ident, $out:ident| $write:expr;)+) => {$(
        impl Value for $value {
            const TYPE: Type = $ty;

            #[inline]
            fn write(&self, $out: &mut impl Writer) {
                let $this = *self;
                $write;
            }
        }
    )+};
}

scalars! {
    bool: Type::Bool, |value, out| out.bool(value);
    i32: Type::Int, |value, out| out.long(value.into());
    u32: Type::Long, |value, out| out.long(value.into());
    i64: Type::Long, |value, out| out.long(value);
    u64: Type::Unsigned, |value, out| out.unsigned(value);
    f64: Type::Double, |value, out| out.double(value);
    Amount: Type::Amount(19), |value, out| out.amount(value.0.into());
    WideAmount: Type::Amount(38), |value, out| out.amount(value.0);
    Time: Type::Time, |value, out| out.time(value.0);
    Bytes<'_>: Type::Bytes, |value, out| out.bytes(value.0);
    Counts<'_>: Type::Counts, |value, out| out.counts(value.0);
    Json<'_>: Type::Json, |value, out| out.json(value.0);
}
