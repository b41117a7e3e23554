//! JSON, written straight into a buffer: whole rows, and the nested values that some columns hold.

use super::{AmountText, Base64, Civil, Column, Digits, Form, Json, Missing, Row, Text, Type, Value, Writer};

/// A buffer of JSON text.
///
/// For a nested value, keep one writer for many rows and call [`build`](Self::build) for each.
#[derive(Debug)]
pub struct JsonWriter {
    /// The text so far.
    pub out: Vec<u8>,
    form: Form,
    replaces_nul: bool,
    scratch: Vec<u8>,
    /// The last time that was written, with its text. Nearly all of a ledger's are its close time.
    last_time: (Option<i64>, Vec<u8>),
}

impl Default for JsonWriter {
    fn default() -> Self {
        Self::new(Form::Files, Vec::new())
    }
}

impl JsonWriter {
    /// A writer that appends to `out`.
    pub fn new(form: Form, out: Vec<u8>) -> Self {
        Self { out, form, replaces_nul: form == Form::Stream, scratch: Vec::new(), last_time: (None, Vec::new()) }
    }

    /// A writer of the stream's form that leaves text as it is, for showing what was stored.
    pub(crate) fn verbatim() -> Self {
        Self { replaces_nul: false, ..Self::new(Form::Stream, Vec::new()) }
    }

    /// Replaces the text with the one value that `write` appends, and returns what that returned beside it.
    pub fn build<R>(&mut self, write: impl FnOnce(&mut Self) -> R) -> (Json<'_>, R) {
        self.out.clear();
        let result = write(self);
        (Json(&self.out), result)
    }

    /// Appends a value.
    #[inline]
    pub fn value(&mut self, value: impl Value) {
        value.write(self);
    }

    /// Appends an object with the fields that `fill` gives it.
    #[inline]
    pub fn object<R>(&mut self, fill: impl FnOnce(&mut JsonObject) -> R) -> R {
        self.out.push(b'{');
        let result = fill(&mut JsonObject(self));
        self.close(b'}');
        result
    }

    /// Appends an array with the items that `fill` gives it.
    #[inline]
    pub fn array<R>(&mut self, fill: impl FnOnce(&mut JsonList) -> R) -> R {
        self.out.push(b'[');
        let result = fill(&mut JsonList(self));
        self.close(b']');
        result
    }

    /// Every member is followed by a comma, and the last one's becomes the bracket.
    #[inline]
    fn close(&mut self, bracket: u8) {
        match self.out.last_mut() {
            Some(last) if *last == b',' => *last = bracket,
            _ => self.out.push(bracket),
        }
    }

    #[inline]
    fn raw(&mut self, text: &[u8]) {
        self.out.extend_from_slice(text);
    }

    #[inline]
    fn key(&mut self, key: impl Text) {
        self.out.push(b'"');
        key.write_text(&mut self.out);
        self.out.extend_from_slice(b"\":");
    }

    fn repeat_as(&mut self, twin: &str, value_start: usize) {
        let value = value_start..self.out.len();
        self.key(twin);
        self.out.extend_from_within(value);
    }

    #[cold]
    fn escape_from(&mut self, start: usize) {
        if self.replaces_nul {
            super::replace_nuls(&mut self.out, start);
        }
        self.scratch.clear();
        self.scratch.extend(self.out.drain(start..));
        for &byte in &self.scratch {
            match byte {
                b'"' | b'\\' => self.out.extend_from_slice(&[b'\\', byte]),
                b'\n' => self.out.extend_from_slice(b"\\n"),
                ..b' ' => ("\\u00", super::Hex([byte])).write_text(&mut self.out),
                _ => self.out.push(byte),
            }
        }
    }
}

/// An object that is being written. Keys are the program's own, and are not escaped.
pub struct JsonObject<'w>(&'w mut JsonWriter);

impl JsonObject<'_> {
    /// Adds a field. `None` is `null`.
    #[inline]
    pub fn field(&mut self, key: impl Text, value: impl Value) {
        self.field_with(key, |json| json.value(value));
    }

    /// Adds a field if it has a value.
    #[inline]
    pub fn optional(&mut self, key: impl Text, value: Option<impl Value>) {
        if let Some(value) = value {
            self.field(key, value);
        }
    }

    /// Adds a field of text. `None` is `""`.
    #[inline]
    pub fn field_or_empty(&mut self, key: impl Text, text: Option<impl Text>) {
        match text {
            Some(text) => self.field(key, text),
            None => self.field(key, ""),
        }
    }

    /// Adds a field that is an object with the fields that `fill` gives it.
    #[inline]
    pub fn object(&mut self, key: impl Text, fill: impl FnOnce(&mut JsonObject)) {
        self.field_with(key, |json| json.object(fill));
    }

    /// Adds a field that is an array with the items that `fill` gives it.
    #[inline]
    pub fn array(&mut self, key: impl Text, fill: impl FnOnce(&mut JsonList)) {
        self.field_with(key, |json| json.array(fill));
    }

    /// Adds a field with the one value that `write` appends.
    #[inline]
    pub fn field_with<R>(&mut self, key: impl Text, write: impl FnOnce(&mut JsonWriter) -> R) -> R {
        self.0.key(key);
        JsonList(self.0).item_with(write)
    }
}

/// An array that is being written.
pub struct JsonList<'w>(&'w mut JsonWriter);

impl JsonList<'_> {
    /// Adds an item.
    #[inline]
    pub fn item(&mut self, value: impl Value) {
        self.item_with(|json| json.value(value));
    }

    /// Adds an object with the fields that `fill` gives it.
    #[inline]
    pub fn object(&mut self, fill: impl FnOnce(&mut JsonObject)) {
        self.item_with(|json| json.object(fill));
    }

    /// Adds the one value that `write` appends.
    #[inline]
    pub fn item_with<R>(&mut self, write: impl FnOnce(&mut JsonWriter) -> R) -> R {
        let result = write(self.0);
        self.0.out.push(b',');
        result
    }
}

impl Writer for JsonWriter {
    #[inline]
    fn column<V: Value>(&mut self, column: &Column, value: &V) {
        let files = self.form == Form::Files;
        let missing = if files && value.is_null() { column.missing } else { Missing::Null };
        if !column.is_in(self.form) || missing == Missing::Absent {
            return;
        }
        self.key(column.name);
        let start = self.out.len();
        match (missing, V::TYPE) {
            (Missing::Filler, Type::Text | Type::Bytes) => self.raw(b"\"\""),
            (Missing::Filler, Type::List(_) | Type::Json) => self.raw(b"[]"),
            (Missing::Filler, _) => self.raw(b"0"),
            _ => value.write(self),
        }
        self.out.push(b',');
        if let (true, Some(twin)) = (files, column.twin) {
            self.repeat_as(twin, start);
        }
    }

    fn null(&mut self) {
        self.raw(b"null");
    }

    fn present(&mut self) {}

    fn bool(&mut self, value: bool) {
        self.raw(if value { b"true" } else { b"false" });
    }

    fn long(&mut self, value: i64) {
        Digits(value).write_text(&mut self.out);
    }

    fn unsigned(&mut self, value: u64) {
        Digits(value).write_text(&mut self.out);
    }

    fn wide(&mut self, value: i128) {
        Digits(value).write_text(&mut self.out);
    }

    fn double(&mut self, value: f64) {
        if value.is_finite() { self.raw(zmij::Buffer::new().format_finite(value).as_bytes()) } else { self.null() }
    }

    /// The exact digits: they read back as the nearest float, and lose nothing.
    fn amount(&mut self, stroops: i128) {
        AmountText(stroops).write_text(&mut self.out);
        while self.out.pop_if(|last| *last == b'0').is_some() {}
        self.out.pop_if(|last| *last == b'.');
    }

    fn time(&mut self, unix_millis: i64) {
        let (known, text) = &mut self.last_time;
        if known.replace(unix_millis) != Some(unix_millis) {
            text.clear();
            ("\"", Civil::from_unix(unix_millis.div_euclid(1000))).write_text(text);
            if self.form == Form::Stream {
                let millis = unix_millis.rem_euclid(1000);
                text.push(b'.');
                text.extend([millis / 100, millis / 10 % 10, millis % 10].map(|digit| b'0' + digit as u8));
            }
            text.extend_from_slice(b"Z\"");
        }
        self.out.extend_from_slice(text);
    }

    #[inline]
    fn text<T: Text + ?Sized>(&mut self, value: &T) {
        self.out.push(b'"');
        let start = self.out.len();
        value.write_text(&mut self.out);
        let special = |found, &byte: &u8| found | (byte < b' ') | (byte == b'"') | (byte == b'\\');
        if !T::PLAIN && self.out[start..].iter().fold(false, special) {
            self.escape_from(start);
        }
        self.out.push(b'"');
    }

    fn bytes(&mut self, value: &[u8]) {
        self.text(&Base64(value));
    }

    fn bytes_from(&mut self, append: impl FnOnce(&mut Vec<u8>)) {
        let mut bytes = std::mem::take(&mut self.scratch);
        bytes.clear();
        append(&mut bytes);
        self.bytes(&bytes);
        self.scratch = bytes;
    }

    #[inline]
    fn json(&mut self, text: &[u8]) {
        if self.replaces_nul { super::replace_escaped_nuls(text, &mut self.out) } else { self.raw(text) }
    }

    fn list<V: Value>(&mut self, items: impl ExactSizeIterator<Item = V>) {
        self.array(|list| items.for_each(|item| list.item(item)));
    }

    fn counts(&mut self, counts: &[(&str, u32)]) {
        self.object(|object| counts.iter().for_each(|&(name, count)| object.field(name, count)));
    }

    fn record(&mut self, row: &impl Row) {
        self.object(|object| row.write_fields(object.0));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::schema::Time;

    #[test]
    fn each_time_has_its_own_text_whatever_came_before() {
        let mut json = JsonWriter::new(Form::Stream, Vec::new());
        json.array(|list| [0, 0, 1, 61_000, 0].into_iter().for_each(|millis| list.item(Time(millis))));

        let texts: Vec<String> = serde_json::from_slice(&json.out).unwrap();
        let expected = ["00:00.000", "00:00.000", "00:00.001", "01:01.000", "00:00.000"];
        assert_eq!(texts, expected.map(|rest| format!("1970-01-01T00:{rest}Z")));
    }
}
