//! The writers on any value of every type.

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::{option, sample};

use super::*;
use crate::format::Encoding;
use crate::format::avro::Datum;
use crate::schema::{Amount, Bytes, Counts, Declared, List, Lossy, Time, WideAmount, table};
use crate::tables::tests::seeded;

table! {
    /// Numbers of each type.
    pub table Numbers("numbers", Progress);

    /// Nothing.
    key = |_row| "";

    pub struct NumberRow<'a> {
        /// Any.
        int: i32,
        /// Any.
        longs: List<'a, i64, i64>,
        /// Any.
        unsigned: u64,
        /// Any that is finite.
        double: f64,
        /// Any.
        amount: Amount,
        /// Any of 38 digits.
        wide: WideAmount,
        /// Any that RFC 3339 can write.
        time: Time,
        /// Any.
        counts: Counts<'a>,
        /// Any.
        flag: Option<bool>,
    }
}

table! {
    /// Text and bytes.
    pub table Texts("texts", Progress);

    /// Nothing.
    key = |_row| "";

    pub struct TextRow<'a> {
        /// Any.
        text: &'a str,
        /// Any bytes.
        lossy: Lossy<'a>,
        /// The same bytes.
        bytes: Bytes<'a>,
    }
}

/// The values that apache-avro reads, once it is known that the JSON and our own reader have the same.
fn read_back<T: Declared>(row: &T::Row<'_>) -> Vec<Avro> {
    let datum = Encoding::Avro(BTreeMap::new()).encode_one::<T>(row, Revision::FIRST);
    let json = Encoding::Json.encode_one::<T>(row, Revision::FIRST);
    let schema = parsed_schema(&T::SCHEMA);
    let columns = T::SCHEMA.columns(Form::Stream, Revision::FIRST);
    let fields = decode(&GenericDatumReader::builder(&schema).build().unwrap(), &datum);
    assert!(record_agrees(&fields, &serde_json::from_slice(&json).unwrap(), &columns), "{}", json.escape_ascii());
    assert_eq!(Datum(&datum).into_json(&columns).unwrap(), json);
    fields.iter().map(|(_, value)| without_union(value).clone()).collect()
}

/// Integers from `min` to `max`, most of them where an encoding changes its width.
fn integer(min: i128, max: i128) -> impl Strategy<Value = i128> {
    let near = |base: i128, powers| {
        (0..powers, -1..=1i128, sample::select(&[1, -1][..]))
            .prop_map(move |(power, off, sign)| sign * base.pow(power) + off)
    };
    prop_oneof![near(2, 127u32), near(10, 39), sample::select(vec![min, max]), min..=max]
        .prop_map(move |n| n.clamp(min, max))
}

fn long() -> impl Strategy<Value = i64> {
    integer(i64::MIN.into(), i64::MAX.into()).prop_map(|n| n as i64)
}

/// Lengths around those at which the length itself takes another byte.
fn length() -> impl Strategy<Value = usize> {
    prop_oneof![8 => 0..70usize, 2 => 8190..8195usize]
}

fn decimal(unscaled: impl Into<i128>) -> Avro {
    Avro::Decimal(apache_avro::Decimal::new(unscaled.into().to_be_bytes()).unwrap())
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn numbers_read_back_exactly(
        (int, unsigned) in (integer(i32::MIN.into(), i32::MAX.into()), integer(0, u64::MAX.into())),
        (longs, amount, wide) in (vec(long(), 0..70), long(), integer(1 - 10i128.pow(38), 10i128.pow(38) - 1)),
        double in any::<f64>().prop_filter("finite", |double| double.is_finite()),
        time in integer(-62_167_219_200_000, 253_402_300_799_999),
        counts in btree_map("[a-z_]{1,8}", any::<u32>(), 0..4),
        flag in option::of(any::<bool>()),
    ) {
        let pairs: Vec<_> = counts.iter().map(|(name, count)| (name.as_str(), *count)).collect();
        let row = NumberRow {
            int: int as i32,
            longs: List(&longs, |long| *long),
            unsigned: unsigned as u64,
            double,
            amount: Amount(amount),
            wide: WideAmount(wide),
            time: Time(time as i64),
            counts: Counts(&pairs),
            flag,
        };
        let expected = [
            Avro::Int(row.int),
            Avro::Array(longs.iter().copied().map(Avro::Long).collect()),
            decimal(unsigned),
            Avro::Double(double),
            decimal(amount),
            decimal(wide),
            Avro::TimestampMillis(row.time.0),
            Avro::Map(counts.iter().map(|(name, &count)| (name.clone(), Avro::Long(count.into()))).collect()),
            flag.map_or(Avro::Null, Avro::Boolean),
        ];
        prop_assert_eq!(read_back::<Numbers>(&row), expected);
    }

    #[test]
    fn any_text_and_any_bytes_read_back(
        pattern in prop_oneof![vec(any::<char>(), 1..70).prop_map(String::from_iter), "[a-z\"\\\\]{1,70}"],
        noise in vec(any::<u8>(), 1..70),
        (characters, length) in (length(), length()),
    ) {
        let text: String = pattern.chars().cycle().take(characters).collect();
        let bytes: Vec<u8> = noise.into_iter().cycle().take(length).collect();

        let values = read_back::<Texts>(&TextRow { text: &text, lossy: Lossy(&bytes), bytes: Bytes(&bytes) });

        // The standard library puts one mark for a run of bad bytes where we put one for each.
        let Avro::String(lossy) = &values[1] else { panic!("{:?} is no string", values[1]) };
        prop_assert_eq!(lossy.replace('\u{fffd}', ""), String::from_utf8_lossy(&bytes).replace(['\u{fffd}', '\0'], ""));
        prop_assert_eq!([&values[0], &values[2]], [&Avro::String(text.replace('\0', "\u{fffd}")), &Avro::Bytes(bytes)]);
    }
}

#[test]
fn text_whose_length_takes_four_bytes_reads_back() {
    let text = "\"é\n".repeat(1 << 18);

    let values = read_back::<Texts>(&TextRow { text: &text, lossy: Lossy(b"after"), bytes: Bytes(b"") });

    assert!(values == [Avro::String(text), Avro::String("after".to_owned()), Avro::Bytes(Vec::new())]);
}
