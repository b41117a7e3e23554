//! Text that is formatted straight into a buffer.

use chrono::Datelike;

/// Something that can be written as UTF-8. A tuple is its parts, one after another.
pub trait Text {
    /// Whether the text is sure to need no escaping in JSON.
    const PLAIN: bool;

    /// Appends the text.
    fn write_text(&self, out: &mut Vec<u8>);

    /// The text's length in bytes, if that is known without writing it.
    #[inline]
    fn known_length(&self) -> Option<usize> {
        None
    }

    /// The text as a `String`.
    fn to_text(&self) -> String {
        let mut out = Vec::new();
        self.write_text(&mut out);
        String::from_utf8_lossy(&out).into_owned()
    }
}

impl Text for str {
    const PLAIN: bool = false;

    #[inline]
    fn write_text(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(self.as_bytes());
    }
}

impl<T: Text + ?Sized> Text for &T {
    const PLAIN: bool = T::PLAIN;

    #[inline]
    fn write_text(&self, out: &mut Vec<u8>) {
        (**self).write_text(out);
    }

    #[inline]
    fn known_length(&self) -> Option<usize> {
        (**self).known_length()
    }
}

macro_rules! tuples {
    ($(($($part:ident $index:tt),+))+) => {$(
        impl<$($part: Text),+> Text for ($($part,)+) {
            const PLAIN: bool = $($part::PLAIN)&&+;

            fn write_text(&self, out: &mut Vec<u8>) {
                $(self.$index.write_text(out);)+
            }
        }
    )+};
}

tuples! { (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3) (A 0, B 1, C 2, D 3, E 4) }

/// Bytes from a ledger that are meant as text. Each byte that is not part of valid UTF-8 becomes one U+FFFD.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lossy<'a>(pub &'a [u8]);

impl Text for Lossy<'_> {
    const PLAIN: bool = false;

    fn write_text(&self, out: &mut Vec<u8>) {
        if self.0.is_ascii() {
            return out.extend_from_slice(self.0);
        }
        for chunk in self.0.utf8_chunks() {
            out.extend_from_slice(chunk.valid().as_bytes());
            for _ in chunk.invalid() {
                out.extend_from_slice("\u{fffd}".as_bytes());
            }
        }
    }
}

/// An integer in decimal, as text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Digits<N>(pub N);

impl<N: itoa::Integer> Text for Digits<N> {
    const PLAIN: bool = true;

    #[inline]
    fn write_text(&self, out: &mut Vec<u8>) {
        itoa::Buffer::new().format(self.0).write_text(out);
    }
}

/// Bytes in lower-case hexadecimal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hex<B>(pub B);

impl<B: AsRef<[u8]>> Text for Hex<B> {
    const PLAIN: bool = true;

    fn write_text(&self, out: &mut Vec<u8>) {
        let bytes = self.0.as_ref();
        let start = out.len();
        out.resize(start + bytes.len() * 2, 0);
        const_hex::encode_to_slice(bytes, &mut out[start..]).expect("the room is two digits a byte");
    }

    #[inline]
    fn known_length(&self) -> Option<usize> {
        Some(self.0.as_ref().len() * 2)
    }
}

/// Bytes in padded base64, as text in every format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Base64<B>(pub B);

impl<B: AsRef<[u8]>> Text for Base64<B> {
    const PLAIN: bool = true;

    fn write_text(&self, out: &mut Vec<u8>) {
        base64_simd::STANDARD.encode_append(self.0.as_ref(), out);
    }
}

/// Stroops as units with exactly seven decimals, as text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AmountText(pub i128);

impl Text for AmountText {
    const PLAIN: bool = true;

    fn write_text(&self, out: &mut Vec<u8>) {
        if self.0 < 0 {
            out.push(b'-');
        }
        let mut buffer = itoa::Buffer::new();
        let digits = match u64::try_from(self.0.unsigned_abs()) {
            Ok(narrow) => buffer.format(narrow),
            Err(_) => buffer.format(self.0.unsigned_abs()),
        };
        let (whole, fraction) = digits.split_at(digits.len().saturating_sub(7));
        (if whole.is_empty() { "0" } else { whole }, &".0000000"[..8 - fraction.len()], fraction).write_text(out);
    }
}

/// A second in the proleptic Gregorian calendar. Ledgers hold times far outside the range of date libraries.
///
/// As text it is `2020-07-28T00:10:40`, with a `+` before a year above 9999.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Civil {
    /// The year, which may be negative.
    pub year: i64,
    /// Month, day, hour, minute and second.
    pub rest: [u8; 5],
}

impl Civil {
    /// The UTC date and time of a count of seconds since the Unix epoch.
    pub fn from_unix(seconds: i64) -> Self {
        let days = seconds.div_euclid(86_400);
        let second = seconds.rem_euclid(86_400);
        // The calendar repeats every 400 years, so chrono only has to know one such cycle.
        const CYCLE_DAYS: i64 = 146_097;
        let date = chrono::NaiveDate::from_epoch_days(days.rem_euclid(CYCLE_DAYS) as i32).unwrap_or_default();
        let rest = [date.month().into(), date.day().into(), second / 3600, second / 60 % 60, second % 60];
        Self { year: i64::from(date.year()) + days.div_euclid(CYCLE_DAYS) * 400, rest: rest.map(|part| part as u8) }
    }

    /// Appends the date and the time with `separator` between them, and no `+`.
    pub fn write_with(&self, separator: u8, out: &mut Vec<u8>) {
        let mut buffer = itoa::Buffer::new();
        let year = buffer.format(self.year.unsigned_abs());
        (if self.year < 0 { "-" } else { "" }, &"0000"[year.len().min(4)..], year).write_text(out);
        for (mark, part) in [b'-', b'-', separator, b':', b':'].into_iter().zip(self.rest) {
            out.extend_from_slice(&[mark, b'0' + part / 10, b'0' + part % 10]);
        }
    }
}

impl Text for Civil {
    const PLAIN: bool = true;

    fn write_text(&self, out: &mut Vec<u8>) {
        if self.year > 9999 {
            out.push(b'+');
        }
        self.write_with(b'T', out);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_bad_byte_is_replaced_on_its_own() {
        assert_eq!(Lossy(b"a\xe2\x82b\0\xc3\xa9").to_text(), "a\u{fffd}\u{fffd}b\0é");
    }

    #[test]
    fn amounts_keep_seven_decimals() {
        assert_eq!(AmountText(0).to_text(), "0.0000000");
        assert_eq!(AmountText(-1).to_text(), "-0.0000001");
        assert_eq!(AmountText(15_000_000).to_text(), "1.5000000");
        assert_eq!(AmountText(i128::MIN).to_text(), "-17014118346046923173168730371588.4105728");
    }

    #[test]
    fn dates_cover_every_i64() {
        assert_eq!(Civil::from_unix(1_595_895_040).to_text(), "2020-07-28T00:10:40");
        assert_eq!(Civil::from_unix(-1).to_text(), "1969-12-31T23:59:59");
        assert_eq!(Civil::from_unix(253_402_300_800).to_text(), "+10000-01-01T00:00:00");
        assert_eq!(Civil::from_unix(i64::MAX).to_text(), "+292277026596-12-04T15:30:07");
        assert_eq!(Civil::from_unix(i64::MIN).to_text(), "-292277022657-01-27T08:29:52");
    }
}
