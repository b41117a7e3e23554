//! Types as people write them, which is as in a contract's Rust: `amounts: Vec<i128>`.

use std::fmt;

use anyhow::{Context, Result, bail, ensure};
use stellar_xdr as xdr;
use stellar_xdr::ScSpecTypeDef as TypeDef;

use super::spec::{Function, MAX_TYPE_DEPTH, Parameter, Spec};

const SCALARS: [(&str, TypeDef); 19] = [
    ("bool", TypeDef::Bool),
    ("u32", TypeDef::U32),
    ("i32", TypeDef::I32),
    ("u64", TypeDef::U64),
    ("i64", TypeDef::I64),
    ("u128", TypeDef::U128),
    ("i128", TypeDef::I128),
    ("U256", TypeDef::U256),
    ("I256", TypeDef::I256),
    ("Timepoint", TypeDef::Timepoint),
    ("Duration", TypeDef::Duration),
    ("Address", TypeDef::Address),
    ("MuxedAddress", TypeDef::MuxedAddress),
    ("Symbol", TypeDef::Symbol),
    ("String", TypeDef::String),
    ("Bytes", TypeDef::Bytes),
    ("Error", TypeDef::Error),
    ("Void", TypeDef::Void),
    ("Val", TypeDef::Val),
];
const COMPOUNDS: &str = "BytesN<32>, Option<T>, Vec<T>, Map<K, V>, Result<T, E>, (A, B)";

/// Reads `name: Type`. The type may name those of `spec`.
pub fn parameter(text: &str, spec: &Spec) -> Result<Parameter> {
    // A name can be any key of a map, and a type has no colon.
    let parts = text.rsplit_once(':').filter(|(name, ty)| !name.trim().is_empty() && !ty.trim().is_empty());
    let (name, ty) = parts.context("write a name, a colon and a type, such as \"amount: i128\"")?;
    ensure!(!name.contains(':'), "write one name and one type in each pair of quotes, such as \"amount: i128\"");
    Ok(Parameter { name: name.trim().to_owned(), ty: type_def(ty, spec)?, doc: String::new() })
}

pub fn type_def(text: &str, spec: &Spec) -> Result<TypeDef> {
    let mut parser = Parser { rest: text, spec };
    let ty = parser.type_def(1)?;
    ensure!(parser.rest.trim().is_empty(), "{:?} stands after the type", parser.rest.trim());
    Ok(ty)
}

struct Parser<'t> {
    rest: &'t str,
    spec: &'t Spec,
}

impl<'t> Parser<'t> {
    fn skip(&mut self, sign: char) -> bool {
        self.rest.trim_start().strip_prefix(sign).map(|rest| self.rest = rest).is_some()
    }

    fn word(&mut self) -> &'t str {
        let text = self.rest.trim_start();
        let (word, rest) = text.split_at(text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len()));
        self.rest = rest;
        word
    }

    /// Types with commas between them, up to `end`.
    fn list(&mut self, end: char, depth: usize) -> Result<Vec<TypeDef>> {
        let mut types = Vec::new();
        while !self.skip(end) {
            ensure!(!self.rest.trim().is_empty(), "a {end} is missing");
            types.push(self.type_def(depth + 1)?);
            let is_last = self.rest.trim_start().starts_with(end);
            ensure!(is_last || self.skip(','), "a comma or a {end} is missing");
        }
        Ok(types)
    }

    fn type_def(&mut self, depth: usize) -> Result<TypeDef> {
        ensure!(depth <= MAX_TYPE_DEPTH, "the type nests deeper than the limit of {MAX_TYPE_DEPTH}");
        if self.skip('(') {
            let types = self.list(')', depth)?;
            return if types.is_empty() {
                Ok(TypeDef::Void)
            } else {
                tuple(types).context("a tuple has up to 12 types")
            };
        }
        let name = self.word();
        ensure!(!name.is_empty(), "a type is missing, such as i128, Address or Vec<u32>");
        if !self.skip('<') {
            return self.named(name);
        }
        if name.eq_ignore_ascii_case("BytesN") {
            let n = self.word().parse().ok().filter(|_| self.skip('>'));
            return Ok(TypeDef::BytesN(xdr::ScSpecTypeBytesN { n: n.context("write its length, as in BytesN<32>")? }));
        }
        let mut types = self.list('>', depth)?.into_iter().map(Box::new);
        Ok(match (name.to_ascii_lowercase().as_str(), types.next(), types.next(), types.next()) {
            ("option", Some(inner), None, _) => option(*inner),
            ("vec", Some(inner), None, _) => vector(*inner),
            ("map", Some(key), Some(value), None) => map(*key, *value),
            ("result", Some(ok_type), Some(error_type), None) => {
                TypeDef::Result(Box::new(xdr::ScSpecTypeResult { ok_type, error_type }))
            }
            _ => bail!("{name}<…> is not one of {COMPOUNDS}"),
        })
    }

    /// The spec's own types come first, since many call one `Error`. Letter case counts only where it must.
    fn named(&self, name: &str) -> Result<TypeDef> {
        let own = || self.spec.types.keys();
        let udt = |name: &Vec<u8>| Some(TypeDef::Udt(xdr::ScSpecTypeUdt { name: name.try_into().ok()? }));
        let scalar = || SCALARS.into_iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, ty)| ty);
        let found = (own().find(|known| *known == name.as_bytes()).and_then(udt))
            .or_else(scalar)
            .or_else(|| own().find(|known| known.eq_ignore_ascii_case(name.as_bytes())).and_then(udt));
        found.with_context(|| {
            let own: Vec<_> = own().take(50).map(|name| name.escape_ascii().to_string()).collect();
            let own = if own.is_empty() { String::new() } else { format!(", and the spec's {}", own.join(", ")) };
            format!("there is no type {name}; there are {}, {COMPOUNDS}{own}", SCALARS.map(|(name, _)| name).join(", "))
        })
    }
}

pub fn option(inner: TypeDef) -> TypeDef {
    TypeDef::Option(Box::new(xdr::ScSpecTypeOption { value_type: Box::new(inner) }))
}

pub fn vector(item: TypeDef) -> TypeDef {
    TypeDef::Vec(Box::new(xdr::ScSpecTypeVec { element_type: Box::new(item) }))
}

pub fn map(key: TypeDef, value: TypeDef) -> TypeDef {
    TypeDef::Map(Box::new(xdr::ScSpecTypeMap { key_type: Box::new(key), value_type: Box::new(value) }))
}

/// Unless there are more types than a tuple can have.
pub fn tuple(types: Vec<TypeDef>) -> Option<TypeDef> {
    Some(TypeDef::Tuple(Box::new(xdr::ScSpecTypeTuple { value_types: types.try_into().ok()? })))
}

/// Shows a type as [`type_def`] reads it. Like all that is shown here, it has no character that a terminal acts on.
pub struct Written<'a>(pub &'a TypeDef);

impl fmt::Display for Written<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.0 {
            TypeDef::Option(option) => write!(f, "Option<{}>", Written(&option.value_type)),
            TypeDef::Vec(vec) => write!(f, "Vec<{}>", Written(&vec.element_type)),
            TypeDef::Map(map) => write!(f, "Map<{}, {}>", Written(&map.key_type), Written(&map.value_type)),
            TypeDef::Result(it) => write!(f, "Result<{}, {}>", Written(&it.ok_type), Written(&it.error_type)),
            TypeDef::Tuple(tuple) => write!(f, "({})", joined(tuple.value_types.iter().map(Written))),
            TypeDef::BytesN(bytes) => write!(f, "BytesN<{}>", bytes.n),
            TypeDef::Udt(named) => write!(f, "{}", named.name.escape_ascii()),
            scalar => f.write_str(SCALARS.iter().find(|(_, ty)| ty == scalar).map_or("Val", |(name, _)| name)),
        }
    }
}

impl fmt::Display for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {}", self.name.escape_debug(), Written(&self.ty))
    }
}

impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}({})", self.name.escape_debug(), joined(&self.inputs))?;
        if self.output == TypeDef::Void { Ok(()) } else { write!(f, " -> {}", Written(&self.output)) }
    }
}

/// With commas between them.
pub fn joined(items: impl IntoIterator<Item = impl fmt::Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
