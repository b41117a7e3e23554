//! From a spec's types to those of columns, and from contract values to what those columns hold.

use std::borrow::Cow;

use anyhow::{Result, ensure};
use stellar_xdr as xdr;
use stellar_xdr::{ScSpecTypeDef as TypeDef, ScVal};

use crate::contracts::names::{self, Names};
use crate::contracts::syntax::Written;
use crate::contracts::{Definition, Parameter, Spec, VOID, field, text};
use crate::ledger::Strkey;
use crate::schema::{Column, Datum, Fields, JsonWriter, Lossy, Text, Type};
use crate::tables::plain::write_plain;

/// With those of its nested records.
pub const MAX_TABLE_COLUMNS: usize = 1_000;
/// Of all declared tables together.
pub const MAX_COLUMNS: usize = 100_000;
/// Of records and lists within one another.
pub const MAX_NESTING: usize = 16;
/// SQL's timestamps end with the year 9999.
const LAST_SECOND: u64 = 253_402_300_799;

/// How the values of one type become those of a column.
pub enum Shape {
    /// The value's own kind says what it becomes.
    Scalar,
    Json,
    /// An enum, or an error, by its number.
    Name(Vec<(u32, String)>),
    /// A union whose cases hold nothing.
    Case,
    List(Box<Shape>),
    Struct(Vec<(String, Slot)>),
    Tuple(Vec<Slot>),
}

/// A column, or a field of a record.
pub struct Slot(Shape);

/// A type, as a column has it.
struct Mapped {
    ty: Type,
    shape: Shape,
    /// Whether it has void among its values.
    is_optional: bool,
    /// Whether some values do not fit the column, and so are null there.
    can_overflow: bool,
}

impl Mapped {
    fn new(ty: Type, shape: Shape) -> Self {
        Self { ty, shape, is_optional: false, can_overflow: false }
    }

    fn json() -> Self {
        Self { is_optional: true, ..Self::new(Type::Json, Shape::Json) }
    }
}

/// Makes the columns of one table.
pub struct Shaper<'s> {
    spec: &'s Spec,
    /// Avro wants each record to have a name of its own, and Flink names one by joining its path with underscores.
    records: Names,
    recursive: foldhash::HashMap<&'s [u8], bool>,
    pub columns: usize,
}

impl<'s> Shaper<'s> {
    pub fn new(spec: &'s Spec) -> Self {
        Self { spec, records: Names::default(), recursive: Default::default(), columns: 0 }
    }

    /// A column for each of `parameters`, with a name that is not `taken`.
    pub fn columns(&mut self, parameters: &[&'s Parameter], taken: Names) -> Result<(Vec<Column>, Vec<Slot>)> {
        let members = parameters.iter().map(|it| (it.name.clone(), &it.ty, it.doc.as_str()));
        self.fields(members.collect(), taken, "Row", 0)
    }

    /// A column that can always be null.
    pub fn optional(&mut self, name: &'static str, ty: &'s TypeDef, doc: &'static str) -> Result<(Column, Slot)> {
        let mapped = self.map(ty, &format!("Row_{name}"), 0)?;
        Ok((Column::new(name, mapped.ty, true, doc), Slot(mapped.shape)))
    }

    fn fields(
        &mut self,
        members: Vec<(String, &'s TypeDef, &str)>,
        taken: Names,
        path: &str,
        depth: usize,
    ) -> Result<(Vec<Column>, Vec<Slot>)> {
        self.columns += members.len();
        ensure!(
            self.columns <= MAX_TABLE_COLUMNS,
            "it has more columns and fields than the limit of {MAX_TABLE_COLUMNS}"
        );
        let names = taken.give(members.iter().map(|(name, ..)| names::column(name)));
        let field = |(name, (_, ty, doc)): (String, (String, &'s TypeDef, &str))| {
            let mapped = self.map(ty, &format!("{path}_{name}"), depth)?;
            let nullable = mapped.is_optional || mapped.can_overflow;
            let doc = format!("`{}`. {doc}", Written(ty));
            Ok((Column::new(name.leak(), mapped.ty, nullable, doc.leak()), Slot(mapped.shape)))
        };
        names.into_iter().zip(members).map(field).collect()
    }

    fn map(&mut self, ty: &'s TypeDef, path: &str, depth: usize) -> Result<Mapped> {
        ensure!(depth <= MAX_NESTING, "its records and lists nest deeper than the limit of {MAX_NESTING}");
        let scalar = |ty| Mapped::new(ty, Shape::Scalar);
        Ok(match ty {
            TypeDef::Bool => scalar(Type::Bool),
            TypeDef::I32 => scalar(Type::Int),
            TypeDef::U32 | TypeDef::I64 => scalar(Type::Long),
            TypeDef::U64 | TypeDef::Duration => scalar(Type::Unsigned),
            TypeDef::U128 | TypeDef::I128 => Mapped { can_overflow: true, ..scalar(Type::Wide) },
            TypeDef::Timepoint => Mapped { can_overflow: true, ..scalar(Type::Time) },
            TypeDef::Bytes | TypeDef::BytesN(_) => scalar(Type::Bytes),
            TypeDef::String | TypeDef::Symbol | TypeDef::Address | TypeDef::MuxedAddress => scalar(Type::Text),
            TypeDef::Option(option) => Mapped { is_optional: true, ..self.map(&option.value_type, path, depth)? },
            TypeDef::Vec(vec) => match self.map(&vec.element_type, path, depth + 1)? {
                // A list has no place for a null.
                item if item.is_optional => Mapped::json(),
                item => Mapped {
                    ty: Type::List(Box::leak(Box::new(item.ty))),
                    shape: Shape::List(Box::new(item.shape)),
                    ..item
                },
            },
            TypeDef::Tuple(tuple) => self.tuple(&tuple.value_types, path, depth)?,
            TypeDef::Udt(named) => self.named(&named.name, path, depth)?,
            TypeDef::U256 | TypeDef::I256 | TypeDef::Map(_) | TypeDef::Result(_) => Mapped::json(),
            TypeDef::Val | TypeDef::Void | TypeDef::Error => Mapped::json(),
        })
    }

    fn named(&mut self, name: &'s [u8], path: &str, depth: usize) -> Result<Mapped> {
        let spec = self.spec;
        if *self.recursive.entry(name).or_insert_with(|| spec.is_recursive(name)) {
            return Ok(Mapped::json());
        }
        Ok(match spec.definition(name) {
            Some(Definition::Struct(fields)) => {
                let members = fields.iter().map(|it| (it.name.clone(), &it.ty, it.doc.as_str())).collect();
                let keys = fields.iter().map(|field| field.name.clone());
                self.record(members, path, depth, |slots| Shape::Struct(keys.zip(slots).collect()))?
            }
            Some(Definition::Tuple(types)) => self.tuple(types, path, depth)?,
            Some(Definition::Enum(cases) | Definition::Errors(cases)) => {
                // Each copy of the names counts, like the fields of a record.
                self.columns += cases.len() / 100;
                Mapped::new(Type::Text, Shape::Name(cases.clone()))
            }
            Some(Definition::Union(cases)) if cases.iter().all(|(_, types)| types.is_empty()) => {
                Mapped::new(Type::Text, Shape::Case)
            }
            Some(Definition::Union(_)) | None => Mapped::json(),
        })
    }

    fn tuple(&mut self, types: &'s [TypeDef], path: &str, depth: usize) -> Result<Mapped> {
        let members = types.iter().enumerate().map(|(index, ty)| (index.to_string(), ty, "")).collect();
        self.record(members, path, depth, Shape::Tuple)
    }

    fn record(
        &mut self,
        members: Vec<(String, &'s TypeDef, &str)>,
        path: &str,
        depth: usize,
        shape: impl FnOnce(Vec<Slot>) -> Shape,
    ) -> Result<Mapped> {
        if members.is_empty() || !self.records.take(path) {
            return Ok(Mapped::json());
        }
        let (columns, slots) = self.fields(members, Names::default(), path, depth + 1)?;
        Ok(Mapped::new(Type::Record(path.to_owned().leak(), Fields::Listed(columns.leak())), shape(slots)))
    }
}

impl Slot {
    /// For a value that fits the type that the slot was made from.
    pub fn datum(&self, value: &ScVal) -> Datum<'static> {
        match value {
            ScVal::Void => Datum::Null,
            _ => self.0.datum(value).unwrap_or(Datum::Null),
        }
    }
}

impl Shape {
    /// `None` if the value is too large.
    fn datum(&self, value: &ScVal) -> Option<Datum<'static>> {
        Some(match (self, value) {
            (Self::Scalar, _) => scalar(value)?,
            (Self::Json, _) => json(|json| write_plain(json, value)),
            (Self::Name(cases), ScVal::U32(number) | ScVal::Error(xdr::ScError::Contract(number))) => {
                Datum::Text(cases.iter().find(|(case, _)| case == number)?.1.clone().into())
            }
            (Self::Case, ScVal::Vec(Some(items))) => owned(Lossy(text(items.first()?)?)),
            (Self::List(item), ScVal::Vec(Some(items))) => {
                Datum::List(items.iter().map(|value| item.datum(value)).collect::<Option<_>>()?)
            }
            (Self::Struct(fields), ScVal::Map(Some(map))) => {
                Datum::Record(fields.iter().map(|(key, slot)| slot.datum(field(map, key).unwrap_or(VOID))).collect())
            }
            (Self::Tuple(slots), ScVal::Vec(Some(items))) => {
                Datum::Record(slots.iter().zip(items.iter()).map(|(slot, value)| slot.datum(value)).collect())
            }
            _ => return None,
        })
    }
}

fn scalar(value: &ScVal) -> Option<Datum<'static>> {
    let wide = |number: i128| (number.unsigned_abs() < 10u128.pow(38)).then_some(Datum::Wide(number));
    Some(match value {
        ScVal::Bool(value) => Datum::Bool(*value),
        ScVal::U32(number) => Datum::Long((*number).into()),
        ScVal::I32(number) => Datum::Long((*number).into()),
        ScVal::I64(number) => Datum::Long(*number),
        ScVal::U64(number) | ScVal::Duration(xdr::Duration(number)) => Datum::Unsigned(*number),
        ScVal::Timepoint(time) if time.0 <= LAST_SECOND => Datum::Time(time.0.cast_signed() * 1000),
        ScVal::U128(parts) => wide(u128::from(parts).try_into().ok()?)?,
        ScVal::I128(parts) => wide(parts.into())?,
        ScVal::Bytes(bytes) => Datum::Bytes(bytes.to_vec().into()),
        ScVal::Address(address) => owned(Strkey::from(address)),
        _ => owned(Lossy(text(value)?)),
    })
}

pub fn owned(text: impl Text) -> Datum<'static> {
    Datum::Text(text.to_text().into())
}

pub fn json(write: impl FnOnce(&mut JsonWriter)) -> Datum<'static> {
    let mut json = JsonWriter::default();
    json.out.reserve(256);
    write(&mut json);
    if json.out == b"null" { Datum::Null } else { Datum::Json(Cow::Owned(json.out)) }
}
