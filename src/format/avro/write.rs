use crate::schema::{Column, Form, Row, Text, Value, Writer, replace_escaped_nuls, replace_nuls};

/// A buffer of Avro datums.
#[derive(Debug)]
pub struct AvroWriter {
    pub out: Vec<u8>,
    form: Form,
}

impl AvroWriter {
    /// A writer that appends to `out`.
    pub fn new(form: Form, out: Vec<u8>) -> Self {
        Self { out, form }
    }

    /// Writes what `append` makes behind its length. One byte is kept for that, and most values need no more.
    #[inline]
    fn sized(&mut self, append: impl FnOnce(&mut Vec<u8>)) {
        let at = self.out.len();
        self.out.push(0);
        append(&mut self.out);
        match self.out.len() - at - 1 {
            length @ ..64 => self.out[at] = (length << 1) as u8,
            length => self.widen(at, length),
        }
    }

    fn widen(&mut self, at: usize, length: usize) {
        let end = self.out.len();
        self.long(length as i64);
        let width = self.out.len() - end;
        let mut prefix = [0; 10];
        prefix.iter_mut().zip(&self.out[end..]).for_each(|(to, from)| *to = *from);
        self.out.copy_within(at + 1..end, at + width);
        self.out[at..at + width].iter_mut().zip(prefix).for_each(|(to, from)| *to = from);
        self.out.pop();
    }

    /// Seven bits a byte, and the top bit set in all but the last.
    fn varint(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.out.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.out.push(number as u8);
    }

    /// The shortest two's complement that holds `value`.
    fn decimal(&mut self, value: i128) {
        let sign_bits = if value < 0 { value.leading_ones() } else { value.leading_zeros() };
        let width = 16 - (sign_bits as usize - 1) / 8;
        self.out.push((width << 1) as u8);
        self.out.extend_from_slice(&value.to_be_bytes()[16 - width..]);
    }

    /// An array or a map is one block of `count` items, unless it is empty, and then a zero.
    fn block(&mut self, count: usize, items: impl FnOnce(&mut Self)) {
        if count > 0 {
            self.long(count as i64);
            items(self);
        }
        self.out.push(0);
    }
}

impl Writer for AvroWriter {
    #[inline]
    fn column<V: Value>(&mut self, column: &Column, value: &V) {
        if column.is_in(self.form) {
            value.write(self);
        }
    }

    #[inline]
    fn null(&mut self) {
        self.out.push(0);
    }

    #[inline]
    fn present(&mut self) {
        self.out.push(2);
    }

    #[inline]
    fn bool(&mut self, value: bool) {
        self.out.push(value.into());
    }

    #[inline]
    fn long(&mut self, value: i64) {
        match ((value << 1) ^ (value >> 63)).cast_unsigned() {
            zigzag @ ..0x80 => self.out.push(zigzag as u8),
            zigzag => self.varint(zigzag),
        }
    }

    fn unsigned(&mut self, value: u64) {
        self.decimal(value.into());
    }

    fn wide(&mut self, value: i128) {
        self.decimal(value);
    }

    fn double(&mut self, value: f64) {
        self.out.extend_from_slice(&value.to_le_bytes());
    }

    fn amount(&mut self, stroops: i128) {
        self.decimal(stroops);
    }

    fn time(&mut self, unix_millis: i64) {
        self.long(unix_millis);
    }

    #[inline]
    fn text<T: Text + ?Sized>(&mut self, value: &T) {
        if let Some(length) = value.known_length().filter(|_| T::PLAIN) {
            self.long(length as i64);
            return value.write_text(&mut self.out);
        }
        let replaces_nul = !T::PLAIN && self.form == Form::Stream;
        self.sized(|out| {
            let start = out.len();
            value.write_text(out);
            if replaces_nul {
                replace_nuls(out, start);
            }
        });
    }

    fn bytes(&mut self, value: &[u8]) {
        self.long(value.len() as i64);
        self.out.extend_from_slice(value);
    }

    fn bytes_from(&mut self, append: impl FnOnce(&mut Vec<u8>)) {
        self.sized(append);
    }

    fn json(&mut self, text: &[u8]) {
        if self.form == Form::Stream && memchr::memchr(b'\\', text).is_some() {
            self.sized(|out| replace_escaped_nuls(text, out));
        } else {
            self.bytes(text);
        }
    }

    fn list<V: Value>(&mut self, items: impl ExactSizeIterator<Item = V>) {
        self.block(items.len(), |avro| items.for_each(|item| item.write(avro)));
    }

    fn counts(&mut self, counts: &[(&str, u32)]) {
        self.block(counts.len(), |avro| {
            for (name, count) in counts {
                avro.text(name);
                count.write(avro);
            }
        });
    }

    fn record(&mut self, row: &impl Row) {
        row.write_fields(self);
    }
}
