//! One table of an event or of a function: its columns, and the row of one occurrence.

use anyhow::{Context, Result};
use stellar_xdr::{ScSpecTypeDef as TypeDef, ScVal};

use super::shape::{self, Shaper, Slot};
use crate::contracts::names::Names;
use crate::contracts::{Event, Function, Parameter, Spec};
use crate::ledger::{Ledger, Operation, Strkey};
use crate::observe::text::printable;
use crate::schema::{Column, Datum, DynamicRow, Fields, Form, Hex, JsonWriter, Kind, Revision, Schema, Text, Type};
use crate::tables::plain::write_plain;
use crate::tables::{Numbered, Profile, TableId};

/// What the DDL, ksqlDB and Postgres have as columns of their own.
const RESERVED: [&str; 14] = [
    "position",
    "record_key",
    "rowkey",
    "rowtime",
    "rowpartition",
    "rowoffset",
    "windowstart",
    "windowend",
    "tableoid",
    "ctid",
    "xmin",
    "xmax",
    "cmin",
    "cmax",
];

/// The columns of the generic table that every row starts with.
const HEAD: [&str; 6] =
    ["transaction_id", "transaction_hash", "operation_id", "contract_id", "ledger_sequence", "closed_at"];
/// The one that an event's row has next.
const EVENT: [&str; 1] = ["event_index"];
/// Those that a call's row has next.
const CALL: [&str; 9] = [
    "call_index",
    "depth",
    "caller",
    "error",
    "error_name",
    "call_successful",
    "successful",
    "rolled_back",
    "nested_calls_known",
];

const FIELDS: Column = Column::new(
    "fields",
    Type::Json,
    false,
    "Every parameter by its declared name, as exact plain JSON. One that is too large for its column has no value there.",
);

pub struct Typed {
    pub id: TableId,
    /// Of a call's result, and then of the parameters.
    slots: Vec<Slot>,
    keys: Keys,
    /// With those of nested records.
    pub column_count: usize,
}

/// A row that waits for its table's turn.
pub struct DecodedRow {
    key: String,
    values: Vec<Datum<'static>>,
}

/// The names of parameters as the keys of a JSON object.
pub struct Keys(Vec<String>);

impl Keys {
    pub fn of<'p>(parameters: impl Iterator<Item = &'p Parameter>) -> Self {
        let mut names: Vec<_> = parameters.map(|parameter| parameter.name.replace('\0', "\u{fffd}")).collect();
        if foldhash::HashSet::from_iter(&names).len() < names.len() {
            names = Names::default().give(names);
        }
        let escaped = |name: String| {
            let quoted = serde_json::Value::from(name).to_string();
            quoted[1..quoted.len() - 1].to_owned()
        };
        Self(names.into_iter().map(escaped).collect())
    }

    pub fn write<'v>(&self, json: &mut JsonWriter, values: impl Iterator<Item = &'v ScVal>) {
        json.object(|object| {
            for (key, value) in self.0.iter().zip(values) {
                object.field_with(key.as_str(), |json| write_plain(json, value));
            }
        });
    }
}

impl Typed {
    pub fn of_event(name: String, spec: &Spec, event: &Event) -> Result<Self> {
        let doc = format!("One row for each event {} that fits its declaration. {}", printable(&event.name), event.doc);
        let about = About { name, doc, generic: TableId::CALL_EVENTS, key_doc: "The event's key in `call_events`." };
        about.table(Shaper::new(spec), &EVENT, None, &Vec::from_iter(event.parameters()))
    }

    pub fn of_call(name: String, spec: &Spec, function: &Function) -> Result<Self> {
        let called = printable(&function.name);
        let doc = format!("One row for each call of {called} that fits its spec, failed ones too. {}", function.doc);
        let about =
            About { name, doc, generic: TableId::CONTRACT_CALLS, key_doc: "The call's key in `contract_calls`." };
        about.table(Shaper::new(spec), &CALL, Some(returned(function)), &Vec::from_iter(&function.inputs))
    }

    /// `more` are the values of the columns that only events or only calls have, and `result` what a call returned.
    pub fn row<'v>(
        &self,
        place: &Place,
        more: impl IntoIterator<Item = Datum<'static>>,
        result: Option<&'v ScVal>,
        parameters: impl Iterator<Item = &'v ScVal> + Clone,
    ) -> DecodedRow {
        let Place { ledger, operation, contract, number } = *place;
        let transaction = operation.transaction;
        let mut values = Vec::with_capacity(HEAD.len() + CALL.len() + self.slots.len() + 1);
        values.extend([
            Datum::Long(transaction.id.0),
            shape::owned(Hex(transaction.hash)),
            Datum::Long(operation.id.0),
            shape::owned(Strkey::Contract(contract)),
            Datum::Long(ledger.position.sequence.into()),
            Datum::Time(ledger.position.closed_at),
        ]);
        values.extend(more);
        values.extend(
            self.slots.iter().zip(result.into_iter().chain(parameters.clone())).map(|(slot, it)| slot.datum(it)),
        );
        values.push(shape::json(|json| self.keys.write(json, parameters)));
        DecodedRow { key: Numbered(transaction.id, number).to_text(), values }
    }

    /// Whether rows that were written for `other` can stand in one topic with this table's.
    pub fn has_columns_of(&self, other: &Self) -> bool {
        let [own, others] = [self, other].map(|table| table.id.schema().columns(Form::Stream, Revision::FIRST));
        are_same(&own, &others)
    }
}

/// Where an event or a call is.
#[derive(Clone, Copy)]
pub struct Place<'p, 'a> {
    pub ledger: &'p Ledger<'a>,
    pub operation: &'p Operation<'p, 'a>,
    pub contract: &'p [u8; 32],
    /// The end of its key in the generic table.
    pub number: u32,
}

/// What a function gives when it does not fail.
pub fn returned(function: &Function) -> &TypeDef {
    match &function.output {
        TypeDef::Result(result) => &result.ok_type,
        output => output,
    }
}

fn are_same(one: &[Column], other: &[Column]) -> bool {
    fn is_same(one: Type, other: Type) -> bool {
        match (one, other) {
            (Type::List(one), Type::List(other)) => is_same(*one, *other),
            (Type::Record(_, one), Type::Record(_, other)) => are_same(&one.to_vec(), &other.to_vec()),
            _ => std::mem::discriminant(&one) == std::mem::discriminant(&other),
        }
    }
    let is_alike = |(a, b): (&Column, &Column)| a.name == b.name && a.nullable == b.nullable && is_same(a.ty, b.ty);
    one.len() == other.len() && one.iter().zip(other).all(is_alike)
}

struct About {
    name: String,
    doc: String,
    /// The table that has the same rows without their types.
    generic: TableId,
    key_doc: &'static str,
}

impl About {
    fn table<'s>(
        self,
        mut shaper: Shaper<'s>,
        more: &[&str],
        result: Option<&'s TypeDef>,
        parameters: &[&'s Parameter],
    ) -> Result<Typed> {
        let name: &'static str = self.name.leak();
        let generic = self.generic.schema().columns(Form::Stream, Revision::LATEST);
        let shared = |name: &&str| {
            let column = generic.iter().find(|column| column.name == *name).expect("the generic table has the column");
            Column::new(
                column.name,
                column.ty,
                column.nullable && !["contract_id", "event_index"].contains(name),
                column.doc().leak(),
            )
        };
        let mut columns: Vec<_> = HEAD.iter().chain(more).map(shared).collect();
        let mut slots = Vec::new();
        let in_table = || format!("the table {name}");
        if let Some(ty) = result {
            const DOC: &str =
                "What it returned. No value if that is void or too large for the column, or if it failed.";
            let (column, slot) = shaper.optional("result", ty, DOC).with_context(in_table)?;
            columns.push(column);
            slots.push(slot);
        }
        let taken = Names::besides(columns.iter().map(|column| column.name).chain(RESERVED).chain([FIELDS.name]));
        let (own_columns, own_slots) = shaper.columns(parameters, taken).with_context(in_table)?;
        columns.extend(own_columns.into_iter().chain([FIELDS]));
        slots.extend(own_slots);

        let columns: &'static [Column] = columns.leak();
        let fields = Fields::Listed(columns);
        let schema =
            Schema { name, kind: Kind::History, record: name, doc: self.doc.leak(), key_doc: self.key_doc, fields };
        let profile = Profile { since: (0, 3), ..*self.generic.profile() };
        let id = TableId::new(schema, profile, move |ledger, out| {
            for DecodedRow { key, values } in out.filter.decoded_rows(ledger, name)? {
                out.push(&DynamicRow { key, columns, values });
            }
            Ok(())
        });
        Ok(Typed { id, slots, keys: Keys::of(parameters.iter().copied()), column_count: shaper.columns })
    }
}
