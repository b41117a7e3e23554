//! The traits, implemented with just the items that they required.

use super::*;

struct Own;

impl Text for Own {
    const PLAIN: bool = true;

    fn write_text(&self, _: &mut Vec<u8>) {}
}

struct OwnValue;

impl Value for OwnValue {
    const TYPE: Type = Type::Bool;

    fn write(&self, _: &mut impl Writer) {}
}

impl Row for Own {
    fn fields() -> Vec<Column> {
        any()
    }

    fn write_fields(&self, _: &mut impl Writer) {}
}

impl Declared for Own {
    type Row<'a> = Own;

    const SCHEMA: Schema = Ledgers::SCHEMA;

    fn write_key(_: &Own, _: &mut Vec<u8>) {}
}

impl Table for Own {
    fn rows(_: &Ledger, _: &mut Out<Self>) -> Result<()> {
        any()
    }
}

impl Rows<Ledgers> for Own {
    fn row(&mut self, _: &LedgerRow<'_>, _: u32, _: bool) {}
}

impl Writer for Own {
    fn column<V: Value>(&mut self, _: &Column, _: &V) {}
    fn null(&mut self) {}
    fn present(&mut self) {}
    fn bool(&mut self, _: bool) {}
    fn long(&mut self, _: i64) {}
    fn unsigned(&mut self, _: u64) {}
    fn double(&mut self, _: f64) {}
    fn amount(&mut self, _: i128) {}
    fn time(&mut self, _: i64) {}
    fn text<T: Text + ?Sized>(&mut self, _: &T) {}
    fn bytes(&mut self, _: &[u8]) {}
    fn bytes_from(&mut self, _: impl FnOnce(&mut Vec<u8>)) {}
    fn json(&mut self, _: &[u8]) {}
    fn list<V: Value>(&mut self, _: impl ExactSizeIterator<Item = V>) {}
    fn counts(&mut self, _: &[(&str, u32)]) {}
    fn record(&mut self, _: &impl Row) {}
}

functions! {
    [] Text::to_text = (this: &Own) -> String;
    [] Value::is_null = (this: &OwnValue) -> bool;
    [] Rows::eviction = (this: &mut Own, key: &[u8]);
    [] Rows::begin_attempt = (this: &mut Own);
    [] Rows::end_attempt = (this: &mut Own, outcome: Result<()>) -> Result<()>;
}

const _: bool = OwnValue::NULLABLE;
