//! Whether values are what a spec says. Nothing on the network enforces that.
//!
//! A check recurses as deep as its value nests, and never goes back to try another type.

use std::borrow::Cow;

use stellar_xdr as xdr;
use stellar_xdr::{ScSpecEventDataFormat as Format, ScSpecTypeDef as TypeDef, ScVal};

use super::spec::{Definition, Event, Function, Parameter, Spec};

/// What stands for a parameter that was left out.
pub const VOID: &ScVal = &ScVal::Void;

/// An event that fits a declaration.
pub struct Match<'v> {
    /// One for each of the declaration's parameters.
    pub values: Vec<&'v ScVal>,
    pub closeness: Closeness,
}

/// Of the declarations that an event fits, the closest describe it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Closeness {
    prefix: usize,
    /// How many parameters have a value.
    named: usize,
    /// Whether none was left out.
    is_whole: bool,
}

impl Spec {
    pub fn fits(&self, ty: &TypeDef, value: &ScVal) -> bool {
        match (ty, value) {
            (TypeDef::Val, _) | (TypeDef::Option(_) | TypeDef::Void, ScVal::Void) => true,
            (TypeDef::Option(option), _) => self.fits(&option.value_type, value),
            (TypeDef::Result(_) | TypeDef::Error, ScVal::Error(_)) => true,
            (TypeDef::Result(result), _) => self.fits(&result.ok_type, value),
            (TypeDef::BytesN(bytes), ScVal::Bytes(value)) => value.len() == bytes.n as usize,
            (TypeDef::Vec(vec), ScVal::Vec(Some(items))) => items.iter().all(|item| self.fits(&vec.element_type, item)),
            (TypeDef::Tuple(tuple), ScVal::Void) => tuple.value_types.is_empty(),
            (TypeDef::Tuple(tuple), ScVal::Vec(Some(items))) => self.all_fit(tuple.value_types.iter(), items),
            (TypeDef::Map(map), ScVal::Map(Some(entries))) => entries
                .iter()
                .all(|entry| self.fits(&map.key_type, &entry.key) && self.fits(&map.value_type, &entry.val)),
            (TypeDef::Udt(named), _) => self.definition(&named.name).is_none_or(|it| self.fits_definition(it, value)),
            (TypeDef::MuxedAddress, ScVal::Address(_)) => true,
            _ => scalar_type(value).as_ref() == Some(ty),
        }
    }

    fn fits_definition(&self, definition: &Definition, value: &ScVal) -> bool {
        match (definition, value) {
            // A struct may lack optional fields, and have others.
            (Definition::Struct(fields), ScVal::Map(Some(map))) => {
                fields.iter().all(|it| self.fits(&it.ty, field(map, &it.name).unwrap_or(VOID)))
            }
            (Definition::Tuple(types), ScVal::Vec(Some(items))) => self.all_fit(types.iter(), items),
            (Definition::Union(cases), ScVal::Vec(Some(items))) => {
                let Some((ScVal::Symbol(name), values)) = items.split_first() else { return false };
                let case = cases.iter().find(|(case, _)| case.as_bytes() == name.as_slice());
                case.is_some_and(|(_, types)| self.all_fit(types.iter(), values))
            }
            (Definition::Enum(cases), ScVal::U32(number))
            | (Definition::Errors(cases), ScVal::Error(xdr::ScError::Contract(number))) => {
                cases.iter().any(|(case, _)| case == number)
            }
            _ => false,
        }
    }

    fn all_fit<'t>(&self, types: impl ExactSizeIterator<Item = &'t TypeDef>, values: &[ScVal]) -> bool {
        types.len() == values.len() && types.zip(values).all(|(ty, value)| self.fits(ty, value))
    }

    /// One value for each input of `function`, if those that were `reported` fit them.
    ///
    /// Of a nested call, the host reports a lone void as no argument, and a lone vector of two or more as its items.
    pub fn arguments<'v>(
        &self,
        function: &Function,
        reported: &'v [ScVal],
        is_nested: bool,
    ) -> Option<Cow<'v, [ScVal]>> {
        let values = match (function.inputs.len(), reported.len()) {
            (1, 0) if is_nested => Cow::Borrowed(std::slice::from_ref(VOID)),
            (1, 2..) if is_nested => Cow::Owned(vec![ScVal::Vec(Some(reported.to_vec().try_into().ok()?))]),
            _ => Cow::Borrowed(reported),
        };
        self.all_fit(function.inputs.iter().map(|input| &input.ty), &values).then_some(values)
    }

    /// The values of an emitted event, if it fits the declaration `event`.
    pub fn event_match<'v>(&self, event: &Event, emitted: &'v xdr::ContractEventV0) -> Option<Match<'v>> {
        let topics = event.after_prefix(&emitted.topics)?;
        let mut placed =
            event.place_in_order(&event.topics, topics).filter(|placed| self.placed_fit(&event.topics, placed))?;
        let formats = match &event.format {
            Some(format) => std::slice::from_ref(format),
            None if event.data.len() > 1 => &[Format::Map, Format::Vec, Format::SingleValue],
            None => &[Format::SingleValue, Format::Vec, Format::Map],
        };
        let mut layouts = formats.iter().filter_map(|&format| event.place_data(format, &emitted.data));
        placed.extend(layouts.find(|placed| self.placed_fit(&event.data, placed))?);
        let named = placed.iter().flatten().count();
        let closeness = Closeness { prefix: event.prefix.len(), named, is_whole: named == placed.len() };
        Some(Match { values: placed.into_iter().map(|value| value.unwrap_or(VOID)).collect(), closeness })
    }

    fn placed_fit(&self, parameters: &[Parameter], placed: &Placed) -> bool {
        parameters.iter().zip(placed).all(|(parameter, value)| self.fits(&parameter.ty, value.unwrap_or(VOID)))
    }
}

/// For each of some parameters, its value, unless it was left out.
type Placed<'v> = Vec<Option<&'v ScVal>>;

impl Event {
    /// The rest of `topics`, if they start with the prefix.
    pub fn after_prefix<'v>(&self, topics: &'v [ScVal]) -> Option<&'v [ScVal]> {
        let (leading, rest) = topics.split_at_checked(self.prefix.len())?;
        leading.iter().zip(&self.prefix).all(|(topic, word)| text(topic) == Some(word.as_bytes())).then_some(rest)
    }

    /// An event that a user declared may come without its optional values.
    fn place_in_order<'v>(&self, parameters: &[Parameter], values: &'v [ScVal]) -> Option<Placed<'v>> {
        if values.len() == parameters.len() {
            return Some(values.iter().map(Some).collect());
        }
        let required = parameters.iter().filter(|parameter| !is_optional(parameter)).count();
        let mut given = values.iter();
        let place = |parameter| if is_optional(parameter) { None } else { given.next() };
        (self.format.is_none() && values.len() == required).then(|| parameters.iter().map(place).collect())
    }

    fn place_data<'v>(&self, format: Format, data: &'v ScVal) -> Option<Placed<'v>> {
        match (format, data, self.data.as_slice()) {
            (Format::SingleValue, ScVal::Void, []) => Some(Vec::new()),
            (Format::SingleValue, _, [_, others @ ..]) if others.iter().all(is_optional) => {
                Some([Some(data)].into_iter().chain(others.iter().map(|_| None)).collect())
            }
            (Format::Vec, ScVal::Vec(Some(items)), all) => self.place_in_order(all, items),
            (Format::Map, ScVal::Map(Some(map)), all) => {
                let placed: Placed = all.iter().map(|parameter| field(map, &parameter.name)).collect();
                // A map that has none of the names is something else, even if they are all optional.
                (map.is_empty() || placed.iter().any(Option::is_some)).then_some(placed)
            }
            _ => None,
        }
    }
}

fn is_optional(parameter: &Parameter) -> bool {
    matches!(parameter.ty, TypeDef::Option(_))
}

/// The value under a symbol or a string.
pub fn field<'v>(map: &'v [xdr::ScMapEntry], name: &str) -> Option<&'v ScVal> {
    map.iter().find(|entry| text(&entry.key) == Some(name.as_bytes())).map(|entry| &entry.val)
}

/// A value's bytes, if it is a symbol or a string.
pub fn text(value: &ScVal) -> Option<&[u8]> {
    match value {
        ScVal::Symbol(symbol) => Some(symbol),
        ScVal::String(string) => Some(string),
        _ => None,
    }
}

/// The type of a value that holds no others, if a spec has a name for it.
pub(super) fn scalar_type(value: &ScVal) -> Option<TypeDef> {
    Some(match value {
        ScVal::Bool(_) => TypeDef::Bool,
        ScVal::Void => TypeDef::Void,
        ScVal::Error(_) => TypeDef::Error,
        ScVal::U32(_) => TypeDef::U32,
        ScVal::I32(_) => TypeDef::I32,
        ScVal::U64(_) => TypeDef::U64,
        ScVal::I64(_) => TypeDef::I64,
        ScVal::Timepoint(_) => TypeDef::Timepoint,
        ScVal::Duration(_) => TypeDef::Duration,
        ScVal::U128(_) => TypeDef::U128,
        ScVal::I128(_) => TypeDef::I128,
        ScVal::U256(_) => TypeDef::U256,
        ScVal::I256(_) => TypeDef::I256,
        ScVal::Bytes(_) => TypeDef::Bytes,
        ScVal::String(_) => TypeDef::String,
        ScVal::Symbol(_) => TypeDef::Symbol,
        ScVal::Address(_) => TypeDef::Address,
        ScVal::Vec(_)
        | ScVal::Map(_)
        | ScVal::ContractInstance(_)
        | ScVal::LedgerKeyContractInstance
        | ScVal::LedgerKeyNonce(_)
        | ScVal::ExecutableTag(_) => return None,
    })
}
