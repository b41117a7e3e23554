//! Any value of any spec, written as Avro and read back by apache-avro.

use apache_avro::reader::datum::GenericDatumReader;
use apache_avro::types::Value as Avro;
use fastrand::Rng;
use stellar_xdr::ScError;

use super::*;
use crate::schema::Text;
use crate::tables::PlainText;

/// Names that clash with ours, with SQL's and with each other.
const NAMES: [&str; 8] = ["a", "A", "b", "select", "position", "fields", "9 lives", "é`'"];

/// A type with values of it, and what a reader must get for each.
struct Case {
    written: String,
    values: [(ScVal, Value); VALUES],
    /// Whether its column is JSON, or its type an option.
    is_optional: bool,
}

const VALUES: usize = 4;

struct Maker {
    rng: Rng,
    spec: SpecBuilder,
    types: usize,
}

impl Maker {
    fn case(&mut self, written: impl Into<String>, mut value: impl FnMut(&mut Rng) -> (ScVal, Value)) -> Case {
        let values = std::array::from_fn(|_| value(&mut self.rng));
        Case { written: written.into(), values, is_optional: false }
    }

    fn define(&mut self, define: impl FnOnce(SpecBuilder, &str) -> SpecBuilder) -> String {
        self.types += 1;
        let name = format!("T{}", self.types);
        self.spec = define(std::mem::take(&mut self.spec), &name);
        name
    }

    fn scalar(&mut self) -> Case {
        fn both<T: Copy + Into<ScVal> + ToString>(number: T) -> (ScVal, Value) {
            (number.into(), number.to_string().into())
        }
        match self.rng.u8(..11) {
            0 => self.case("bool", |rng| both(rng.bool())),
            1 => self.case("u32", |rng| both(rng.u32(..))),
            2 => self.case("i32", |rng| both(rng.i32(..))),
            3 => self.case("u64", |rng| both(rng.u64(..) >> rng.u8(..64))),
            4 => self.case("i64", |rng| both(rng.i64(..) >> rng.u8(..64))),
            5 | 6 => {
                let wide = |rng: &mut Rng| match rng.i128(..) >> rng.choice([0, 0, 1, 60, 120]).unwrap() {
                    number if number.unsigned_abs() >= 10u128.pow(38) => (number.into(), Value::Null),
                    number => both(number),
                };
                self.case("i128", wide)
            }
            7 => self.case("Bytes", |rng| {
                let bytes = Vec::from_iter((0..rng.u8(..80)).map(|_| rng.u8(..)));
                (val::bytes(&bytes), const_hex::encode(bytes).into())
            }),
            8 => self.case("String", |rng| {
                let text = String::from_iter((0..rng.u8(..40)).map(|_| rng.char('\u{1}'..'\u{300}')));
                (val::string(&text), text.into())
            }),
            9 => {
                let name = self.define(|spec, name| spec.enumeration(name, &[("Low", 3), ("High", 9)]));
                self.case(name, |rng| {
                    rng.choice([(3u32, "Low"), (9, "High")]).map(|(n, it)| (n.into(), it.into())).unwrap()
                })
            }
            _ => {
                let name = self.define(|spec, name| spec.errors(name, &[("Oops", 4)]));
                self.case(name, |_| (ScVal::Error(ScError::Contract(4)), "Oops".into()))
            }
        }
    }

    fn any(&mut self, depth: usize) -> Case {
        let Some(deeper) = depth.checked_sub(1) else { return self.scalar() };
        match self.rng.u8(..7) {
            0 => {
                let inner = self.any(deeper);
                let value = |rng: &mut Rng| {
                    rng.choice(inner.values.clone()).filter(|_| rng.bool()).unwrap_or((ScVal::Void, Value::Null))
                };
                Case { is_optional: true, ..self.case(format!("Option<{}>", inner.written), value) }
            }
            1 => {
                let item = self.any(deeper);
                let list = self.case(format!("Vec<{}>", item.written), |rng| {
                    let (values, read): (Vec<_>, Vec<_>) = item.values[..rng.usize(..=VALUES)].iter().cloned().unzip();
                    (val::vec(values), if read.contains(&Value::Null) { Value::Null } else { read.into() })
                });
                if item.is_optional { as_json(list) } else { list }
            }
            2 => {
                let parts = Vec::from_iter((0..self.rng.u8(1..4)).map(|_| self.any(deeper)));
                let written = Vec::from_iter(parts.iter().map(|part| part.written.as_str())).join(", ");
                self.case(format!("({written},)"), |rng| {
                    let (values, read) = pick(&parts, rng);
                    (val::vec(values), read)
                })
            }
            3 => {
                let names = self.rng.choose_multiple(NAMES, 3);
                let parts = Vec::from_iter(names.iter().map(|_| self.any(deeper)));
                let fields =
                    Vec::from_iter(names.iter().zip(&parts).map(|(name, it)| format!("{name}: {}", it.written)));
                let name =
                    self.define(|spec, name| spec.structure(name, &Vec::from_iter(fields.iter().map(String::as_str))));
                self.case(name, |rng| {
                    let (values, read) = pick(&parts, rng);
                    (val::record(names.iter().copied().zip(values)), read)
                })
            }
            4 => {
                let [key, value] = [self.scalar(), self.any(deeper)];
                let map = |_: &mut Rng| (val::map([(key.values[0].0.clone(), value.values[0].0.clone())]), Value::Null);
                as_json(self.case(format!("Map<{}, {}>", key.written, value.written), map))
            }
            5 => {
                let held = self.any(deeper);
                let name = self.define(|spec, name| spec.union(name, &[("Held", &[&held.written]), ("Next", &[name])]));
                let inner = val::vec([val::symbol("Held"), held.values[0].0.clone()]);
                as_json(self.case(name, |_| (val::vec([val::symbol("Next"), inner.clone()]), Value::Null)))
            }
            _ => self.scalar(),
        }
    }
}

fn pick(parts: &[Case], rng: &mut Rng) -> (Vec<ScVal>, Value) {
    let (values, read): (Vec<_>, Vec<_>) = parts.iter().map(|part| part.values[rng.usize(..VALUES)].clone()).unzip();
    (values, read.into())
}

fn as_json(case: Case) -> Case {
    let values = case.values.map(|(value, _)| (value.clone(), PlainText(&value).to_text().into()));
    Case { values, is_optional: true, ..case }
}

/// Each scalar as text, and each record as an array.
fn read(value: &Avro) -> Value {
    match value {
        Avro::Null => Value::Null,
        Avro::Union(_, inner) => read(inner),
        Avro::Boolean(value) => value.to_string().into(),
        Avro::Int(number) => number.to_string().into(),
        Avro::Long(number) => number.to_string().into(),
        Avro::Decimal(decimal) => {
            let bytes = Vec::try_from(decimal).unwrap();
            let first = i128::from(bytes[0].cast_signed());
            bytes[1..].iter().fold(first, |number, &byte| number << 8 | i128::from(byte)).to_string().into()
        }
        Avro::Bytes(bytes) => const_hex::encode(bytes).into(),
        Avro::String(text) => text.as_str().into(),
        Avro::Array(items) => items.iter().map(read).collect(),
        Avro::Record(fields) => fields.iter().map(|(_, value)| read(value)).collect(),
        other => panic!("no parameter is {other:?}"),
    }
}

#[test]
fn any_value_of_any_spec_comes_back_equal_through_avro() {
    for seed in 0..400 {
        let mut maker = Maker { rng: Rng::with_seed(seed), spec: spec(), types: 0 };
        let cases = Vec::from_iter((0..3).map(|_| maker.any(3)));
        let names = maker.rng.choose_multiple(NAMES, cases.len());
        let written = Vec::from_iter(names.iter().zip(&cases).map(|(name, case)| format!("{name}: {}", case.written)));
        let spec = maker.spec.event("e", &[], &[], &Vec::from_iter(written.iter().map(String::as_str)), Format::Vec);
        let of_row = |row: usize| cases.iter().map(move |case| case.values[row].clone());
        let meta = emitting((0..VALUES).map(|row| (vec![], val::vec(of_row(row).map(|(value, _)| value)))));

        let decoder = decoder_of(&spec);
        let schema = avro_schema(decoder.tables()[0]);
        let reader = GenericDatumReader::builder(&schema).build().unwrap();
        let rows = encoded(&decoder, &meta, "pool_event_e", Encoding::Avro(Default::default()));
        assert_eq!(rows.len(), VALUES, "seed {seed}: {written:?}");
        for (row, (_, datum)) in rows.iter().enumerate() {
            let Avro::Record(columns) = reader.read_value(&mut datum.as_slice()).unwrap() else { panic!("no record") };
            let actual = Vec::from_iter(columns[8..11].iter().map(|(_, value)| read(value)));
            assert_eq!(actual, Vec::from_iter(of_row(row).map(|(_, read)| read)), "seed {seed}: {written:?}");
        }
    }
}
