//! A table's columns as a Parquet schema.

use std::sync::Arc;

use anyhow::{Result, bail};
use parquet::basic::{LogicalType, Repetition, TimeUnit, Type as Physical};
use parquet::schema::types::{Type as Node, TypePtr};

use crate::schema::{Column, Form, Missing, Type};

/// The digits of the largest `u64`.
pub const UNSIGNED_DIGITS: u8 = 20;
pub const WIDE_DIGITS: u8 = 38;

pub fn root(name: &str, columns: &[Column], form: Form) -> Result<TypePtr> {
    Ok(Arc::new(Node::group_type_builder(name).with_fields(fields(columns, form)?).build()?))
}

/// The names under which a column is written.
pub fn names(column: &Column, form: Form) -> impl Iterator<Item = &'static str> + use<> {
    [Some(column.name), column.twin.filter(|_| form == Form::Files)].into_iter().flatten()
}

/// In the files' form, a filler stays the value that it is in JSON.
pub fn is_optional(column: &Column, form: Form) -> bool {
    column.nullable && (form == Form::Stream || column.missing != Missing::Filler)
}

/// The fewest bytes whose two's complement holds any number of this many digits.
pub fn decimal_width(digits: u8) -> usize {
    (10u128.pow(digits.into()).ilog2() as usize + 2).div_ceil(8)
}

fn fields(columns: &[Column], form: Form) -> Result<Vec<TypePtr>> {
    let named = columns.iter().flat_map(|column| names(column, form).map(move |name| (name, column)));
    let field = |(name, column): (&str, &Column)| {
        node(name, column.ty, if is_optional(column, form) { Repetition::OPTIONAL } else { Repetition::REQUIRED }, form)
    };
    named.map(field).collect()
}

fn node(name: &str, ty: Type, repetition: Repetition, form: Form) -> Result<TypePtr> {
    let group = |name| Node::group_type_builder(name).with_repetition(repetition);
    let leaf = |physical, logical| {
        Node::primitive_type_builder(name, physical).with_repetition(repetition).with_logical_type(logical)
    };
    let decimal = |digits: u8, scale| {
        let typed = leaf(Physical::FIXED_LEN_BYTE_ARRAY, Some(LogicalType::decimal(scale, digits.into())));
        typed.with_length(decimal_width(digits) as i32).with_precision(digits.into()).with_scale(scale).build()
    };
    let built = match (ty, form) {
        (Type::Bool, _) => leaf(Physical::BOOLEAN, None).build(),
        (Type::Int, _) => leaf(Physical::INT32, None).build(),
        (Type::Long, _) => leaf(Physical::INT64, None).build(),
        (Type::Time, _) => leaf(Physical::INT64, Some(LogicalType::timestamp(true, TimeUnit::MILLIS))).build(),
        (Type::Unsigned, Form::Files) => leaf(Physical::INT64, Some(LogicalType::integer(64, false))).build(),
        (Type::Unsigned, Form::Stream) => decimal(UNSIGNED_DIGITS, 0),
        (Type::Wide, _) => decimal(WIDE_DIGITS, 0),
        (Type::Double, _) | (Type::Amount(_), Form::Files) => leaf(Physical::DOUBLE, None).build(),
        (Type::Amount(digits), Form::Stream) => decimal(digits, 7),
        (Type::Bytes, Form::Stream) => leaf(Physical::BYTE_ARRAY, None).build(),
        (Type::Text | Type::Bytes | Type::Json, _) => leaf(Physical::BYTE_ARRAY, Some(LogicalType::String)).build(),
        (Type::List(item), _) => {
            let element = node("element", *item, Repetition::REQUIRED, form)?;
            let list = group("list").with_repetition(Repetition::REPEATED).with_fields(vec![element]).build()?;
            group(name).with_logical_type(Some(LogicalType::List)).with_fields(vec![Arc::new(list)]).build()
        }
        (Type::Record(_, columns), _) => group(name).with_fields(fields(&columns.to_vec(), form)?).build(),
        (Type::Counts, _) => bail!("column {name} has no Parquet form"),
    };
    Ok(Arc::new(built?))
}
