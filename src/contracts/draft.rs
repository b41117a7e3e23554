//! Declarations for events that a spec lacks, drafted from examples of them.

use std::collections::BTreeMap;

use stellar_xdr as xdr;
use stellar_xdr::{ScSpecTypeDef as TypeDef, ScVal};

use super::fit::scalar_type;
use super::names::{self, Names};
use super::syntax::{self, Written};
use super::{DeclaredEvent, Definition, Spec, field, text};

/// Deeper than this, a value is drafted as `Val`.
const DEPTH: usize = 6;
/// A longer vector is a list, and no row of parameters.
const MOST_POSITIONS: usize = 12;
/// A contract that puts a name or an id among its leading topics has shapes without end.
pub const MOST_SHAPES: usize = 100;
/// As in a spec.
const MOST_PREFIX_TOPICS: usize = 2;

/// Stands for the type of an empty vector, until a longer one tells more. No other value is drafted as this.
const EMPTY_LIST: TypeDef = TypeDef::BytesN(xdr::ScSpecTypeBytesN { n: 0 });

/// The events that were seen, by their shape.
pub struct Drafts<'s> {
    spec: &'s Spec,
    shapes: BTreeMap<Shape, Seen>,
    /// How many came after there were [`MOST_SHAPES`].
    pub left_out: usize,
}

/// What all the events of one declaration share.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Shape {
    prefix: Vec<String>,
    topics: usize,
    data: Data,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Data {
    /// Nothing, one bare value or a vector: this many values without names.
    Unnamed(usize),
    Named(Vec<String>),
}

struct Seen {
    /// Of the topics and then the data.
    types: Vec<TypeDef>,
    count: usize,
    example: xdr::ContractEventV0,
}

pub struct Draft {
    pub name: String,
    pub event: DeclaredEvent,
    pub count: usize,
    pub example: xdr::ContractEventV0,
}

impl<'s> Drafts<'s> {
    pub fn new(spec: &'s Spec) -> Self {
        Self { spec, shapes: BTreeMap::new(), left_out: 0 }
    }

    pub fn see(&mut self, event: &xdr::ContractEventV0) {
        if self.spec.events.iter().any(|declared| self.spec.event_match(declared, event).is_some()) {
            return;
        }
        let prefix: Vec<_> = event.topics.iter().take(MOST_PREFIX_TOPICS).map_while(word).collect();
        let topics = &event.topics[prefix.len()..];
        let (data, values) = split(&event.data);
        let shape = Shape { prefix, topics: topics.len(), data };
        if self.shapes.len() >= MOST_SHAPES && !self.shapes.contains_key(&shape) {
            self.left_out += 1;
            return;
        }
        let types: Vec<_> = topics.iter().chain(values).map(|value| type_of(self.spec, value, DEPTH)).collect();
        let new = || Seen { types: types.clone(), count: 0, example: event.clone() };
        let seen = self.shapes.entry(shape).or_insert_with(new);
        seen.count += 1;
        for (known, ty) in seen.types.iter_mut().zip(types) {
            *known = common(known.clone(), ty);
        }
    }

    /// A declaration for each shape. Every event that was seen fits its own.
    pub fn finish(self) -> Vec<Draft> {
        let of_spec = names::table_parts(self.spec.events.iter().map(|event| event.name.as_str()));
        let name = |shape: &Shape| match shape.prefix.as_slice() {
            [] => "unnamed".to_owned(),
            words => names::table_part(&words.join("_")),
        };
        let names = Names::besides(of_spec.iter().map(String::as_str)).give(self.shapes.keys().map(name));
        let draft = |(name, (shape, seen)): (String, (Shape, Seen))| {
            let numbered = |stem: &str, from: usize, count: usize| {
                Vec::from_iter((from..from + count).map(|number| format!("{stem}_{number}")))
            };
            let mut types = seen.types.into_iter().map(settled);
            let mut declare = |names: Vec<String>| {
                names.into_iter().zip(&mut types).map(|(name, ty)| format!("{name}: {}", Written(&ty))).collect()
            };
            let topics = declare(numbered("topic", shape.prefix.len(), shape.topics));
            let data = declare(match shape.data {
                Data::Unnamed(1) => vec!["value".to_owned()],
                Data::Unnamed(count) => numbered("value", 0, count),
                Data::Named(names) => names,
            });
            let event = DeclaredEvent { prefix: shape.prefix, topics, data };
            Draft { name, event, count: seen.count, example: seen.example }
        };
        names.into_iter().zip(self.shapes).map(draft).collect()
    }
}

fn word(value: &ScVal) -> Option<String> {
    String::from_utf8(text(value)?.to_vec()).ok()
}

/// An event's data as parameters.
fn split(data: &ScVal) -> (Data, Vec<&ScVal>) {
    let is_name = |name: &String| !name.is_empty() && !name.contains(':') && name.trim() == name;
    match data {
        ScVal::Void => return (Data::Unnamed(0), Vec::new()),
        ScVal::Vec(Some(items)) if (2..=MOST_POSITIONS).contains(&items.len()) => {
            return (Data::Unnamed(items.len()), items.iter().collect());
        }
        ScVal::Map(Some(map)) if map.len() > 1 => {
            let names: Option<Vec<_>> = map.iter().map(|entry| word(&entry.key).filter(is_name)).collect();
            if let Some(names) = names.filter(|names| names.is_sorted_by(|a, b| a < b)) {
                return (Data::Named(names), map.iter().map(|entry| &entry.val).collect());
            }
        }
        _ => {}
    }
    (Data::Unnamed(1), vec![data])
}

/// The narrowest type that `value` has.
fn type_of(spec: &Spec, value: &ScVal, depth: usize) -> TypeDef {
    let Some(deeper) = depth.checked_sub(1) else { return TypeDef::Val };
    let of_all = |values: &mut dyn Iterator<Item = &ScVal>| {
        values.map(|value| type_of(spec, value, deeper)).reduce(common).unwrap_or(TypeDef::Val)
    };
    match value {
        ScVal::Vec(Some(items)) if items.is_empty() => EMPTY_LIST,
        ScVal::Vec(Some(items)) => own_type(spec, value).unwrap_or_else(|| match of_all(&mut items.iter()) {
            TypeDef::Val if items.len() <= MOST_POSITIONS => {
                syntax::tuple(items.iter().map(|item| type_of(spec, item, deeper)).collect()).unwrap_or(TypeDef::Val)
            }
            item => syntax::vector(item),
        }),
        ScVal::Map(Some(map)) => own_type(spec, value).unwrap_or_else(|| {
            syntax::map(
                of_all(&mut map.iter().map(|entry| &entry.key)),
                of_all(&mut map.iter().map(|entry| &entry.val)),
            )
        }),
        // A spec may have a type of its own by this name.
        ScVal::Error(_) => TypeDef::Val,
        _ => scalar_type(value).unwrap_or(TypeDef::Val),
    }
}

/// The spec's struct with exactly the fields of `value`, or its union with that case.
fn own_type(spec: &Spec, value: &ScVal) -> Option<TypeDef> {
    let is_plain = |name: &&Vec<u8>| names::column(&String::from_utf8_lossy(name)).as_bytes() == name.as_slice();
    let is_candidate = |name: &&Vec<u8>| match (spec.definition(name), value) {
        (Some(Definition::Struct(fields)), ScVal::Map(Some(map))) => {
            fields.len() == map.len() && fields.iter().all(|it| field(map, &it.name).is_some())
        }
        (Some(Definition::Union(_)), _) => true,
        _ => false,
    };
    let candidates = spec.types.keys().filter(is_candidate).filter(is_plain);
    let mut types =
        candidates.filter_map(|name| Some(TypeDef::Udt(xdr::ScSpecTypeUdt { name: name.try_into().ok()? })));
    types.find(|ty| spec.fits(ty, value))
}

/// A type that has the values of both.
fn common(one: TypeDef, other: TypeDef) -> TypeDef {
    match (one, other) {
        (one, other) if one == other => one,
        (TypeDef::Val, _) | (_, TypeDef::Val) => TypeDef::Val,
        (TypeDef::Void, other) | (other, TypeDef::Void) => optional(other),
        (TypeDef::Option(one), other) | (other, TypeDef::Option(one)) => optional(common(*one.value_type, other)),
        (empty, list @ TypeDef::Vec(_)) | (list @ TypeDef::Vec(_), empty) if empty == EMPTY_LIST => list,
        _ => TypeDef::Val,
    }
}

fn optional(ty: TypeDef) -> TypeDef {
    if matches!(ty, TypeDef::Option(_) | TypeDef::Val) { ty } else { syntax::option(ty) }
}

/// Of a void and of an empty vector, the examples have not told what else they can be.
fn settled(ty: TypeDef) -> TypeDef {
    match ty {
        TypeDef::Void => TypeDef::Val,
        ty if ty == EMPTY_LIST => syntax::vector(TypeDef::Val),
        TypeDef::Option(option) => syntax::option(settled(*option.value_type)),
        TypeDef::Vec(vec) => syntax::vector(settled(*vec.element_type)),
        TypeDef::Map(map) => syntax::map(settled(*map.key_type), settled(*map.value_type)),
        TypeDef::Tuple(tuple) => {
            syntax::tuple(tuple.value_types.into_vec().into_iter().map(settled).collect()).unwrap_or(TypeDef::Val)
        }
        other => other,
    }
}
