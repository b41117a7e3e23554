//! A contract's spec (SEP-48), read from XDR that anyone may have written.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Cursor;

use anyhow::{Context, Result, bail, ensure};
use stellar_xdr as xdr;
use stellar_xdr::{ReadXdr, ScSpecEntry as Entry, ScSpecTypeDef as TypeDef, ScSpecUdtUnionCaseV0 as UnionCase};

use super::wasm;
use crate::ledger::write_xdr;
use crate::observe::text::printable;

/// The network's own limit for a whole Wasm is a fraction of this.
pub const MAX_SPEC_BYTES: usize = 1 << 20;
/// Functions, types and events together.
pub const MAX_SPEC_ENTRIES: usize = 2_000;
/// How deep one type may nest in writing, as `Vec<Option<u32>>` does three deep.
pub const MAX_TYPE_DEPTH: usize = 32;
/// The XDR reader takes several steps for each level of a type.
const MAX_XDR_DEPTH: u32 = 8 * MAX_TYPE_DEPTH as u32;
/// A comment is cut after this many characters.
const DOC_CHARS: usize = 400;

/// A parameter of a function or an event, or a field of a struct.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parameter {
    pub name: String,
    pub ty: TypeDef,
    pub doc: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Function {
    pub name: String,
    pub inputs: Vec<Parameter>,
    pub output: TypeDef,
    pub doc: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    /// It is never emitted.
    pub name: String,
    /// The leading topics, each a symbol or a string.
    pub prefix: Vec<String>,
    pub topics: Vec<Parameter>,
    pub data: Vec<Parameter>,
    /// How `data` is laid out. An event that a user declared has none, and takes each.
    pub format: Option<xdr::ScSpecEventDataFormat>,
    pub doc: String,
}

/// A type that a spec defines.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Definition {
    /// A map by the fields' names.
    Struct(Vec<Parameter>),
    /// A vector, which is what a struct with the fields `0`, `1`… is.
    Tuple(Vec<TypeDef>),
    Union(Vec<(String, Vec<TypeDef>)>),
    Enum(Vec<(u32, String)>),
    Errors(Vec<(u32, String)>),
}

#[derive(Clone, Debug, Default)]
pub struct Spec {
    pub functions: Vec<Function>,
    pub events: Vec<Event>,
    /// A name can have several, when two libraries use it.
    pub types: BTreeMap<Vec<u8>, Vec<Definition>>,
}

impl Spec {
    /// The XDR of the spec in a file that is a Wasm module, or its spec section alone.
    pub fn section_of(file: Vec<u8>) -> Result<Vec<u8>> {
        match wasm::is_wasm(&file) {
            true => wasm::spec_section(&file)?.context("the Wasm module has no spec (no section contractspecv0)"),
            false => Ok(file),
        }
    }

    pub fn read(section: &[u8]) -> Result<Self> {
        let mut spec = Self::default();
        entries(section)?.into_iter().for_each(|entry| spec.add(entry));
        ensure!(spec.every_type().all(|ty| depth(ty) <= MAX_TYPE_DEPTH), too_deep());
        Ok(spec)
    }

    /// `section` without the comments that no table shows, which are most of a spec. The functions in `calls` keep theirs.
    pub fn stripped(section: &[u8], calls: &BTreeSet<String>) -> Result<Vec<u8>> {
        let mut out = Vec::new();
        for mut entry in entries(section)? {
            match &mut entry {
                Entry::FunctionV0(it) if !calls.contains(&text(&it.name)) => {
                    it.doc = Default::default();
                    it.inputs.iter_mut().for_each(|input| input.doc = Default::default());
                }
                Entry::UdtStructV0(it) => it.doc = Default::default(),
                Entry::UdtUnionV0(it) => it.doc = Default::default(),
                Entry::UdtEnumV0(it) => it.doc = Default::default(),
                Entry::UdtErrorEnumV0(it) => {
                    it.doc = Default::default();
                    it.cases.iter_mut().for_each(|case| case.doc = Default::default());
                }
                Entry::FunctionV0(_) | Entry::EventV0(_) => {}
            }
            write_xdr(&entry, &mut out);
        }
        Ok(out)
    }

    fn add(&mut self, entry: Entry) {
        let (name, definition) = match entry {
            Entry::FunctionV0(function) => return self.functions.push(function.into()),
            Entry::EventV0(event) => return self.add_event(event.into()),
            Entry::UdtStructV0(it) => {
                let fields = it.fields.into_vec().into_iter().map(|it| parameter(&it.name, it.type_, &it.doc));
                (it.name, structure(fields.collect()))
            }
            Entry::UdtUnionV0(it) => {
                let cases = it.cases.into_vec().into_iter().map(|case| match case {
                    UnionCase::VoidV0(case) => (text(&case.name), Vec::new()),
                    UnionCase::TupleV0(case) => (text(&case.name), case.type_.into_vec()),
                });
                (it.name, Definition::Union(cases.collect()))
            }
            Entry::UdtEnumV0(it) => {
                (it.name, Definition::Enum(it.cases.iter().map(|case| (case.value, text(&case.name))).collect()))
            }
            Entry::UdtErrorEnumV0(it) => {
                (it.name, Definition::Errors(it.cases.iter().map(|case| (case.value, text(&case.name))).collect()))
            }
        };
        let definitions = self.types.entry(name.into_vec()).or_default();
        if !definitions.contains(&definition) {
            definitions.push(definition);
        }
    }

    fn add_event(&mut self, event: Event) {
        if !self.events.contains(&event) {
            self.events.push(event);
        }
    }

    /// The type of this name, unless the spec has none or several. Such a name stands for any value.
    pub fn definition(&self, name: &[u8]) -> Option<&Definition> {
        match self.types.get(name)?.as_slice() {
            [only] => Some(only),
            _ => None,
        }
    }

    pub fn function(&self, name: &[u8]) -> Option<&Function> {
        self.functions.iter().find(|function| function.name.as_bytes() == name)
    }

    /// Every code that a contract error can have, with its name.
    pub fn errors(&self) -> impl Iterator<Item = &(u32, String)> {
        self.types.values().flatten().flat_map(Definition::errors)
    }

    /// What `function` means by failing with `code`. If its own type of error does not say, and the spec has several
    /// names for the code, they are all given.
    pub fn error_name(&self, function: &[u8], code: u32) -> Option<String> {
        let own = match self.function(function).map(|function| &function.output) {
            Some(TypeDef::Result(result)) => match &*result.error_type {
                TypeDef::Udt(named) => self.definition(&named.name).map_or(&[][..], Definition::errors),
                _ => &[],
            },
            _ => &[],
        };
        let has_code = |error: &&(u32, String)| error.0 == code;
        if let Some((_, name)) = own.iter().find(has_code) {
            return Some(name.clone());
        }
        let mut names: Vec<_> = self.errors().filter(has_code).map(|(_, name)| name.as_str()).collect();
        names.sort_unstable();
        names.dedup();
        (!names.is_empty()).then(|| names.join(" or "))
    }

    /// Whether a value of the type `name` can hold another of it.
    pub fn is_recursive(&self, name: &[u8]) -> bool {
        let mut seen = foldhash::HashSet::default();
        let mut open = Vec::from_iter(self.definition(name).into_iter().flat_map(Definition::members));
        while let Some(ty) = open.pop() {
            match ty {
                TypeDef::Udt(named) if named.name.as_slice() == name => return true,
                TypeDef::Udt(named) if seen.insert(named.name.as_slice()) => {
                    open.extend(self.definition(&named.name).into_iter().flat_map(Definition::members));
                }
                _ => open.extend(arguments(ty)),
            }
        }
        false
    }

    fn every_type(&self) -> impl Iterator<Item = &TypeDef> {
        let inputs = self.functions.iter().flat_map(|function| &function.inputs);
        let parameters = inputs.chain(self.events.iter().flat_map(Event::parameters));
        (parameters.map(|parameter| &parameter.ty))
            .chain(self.functions.iter().map(|function| &function.output))
            .chain(self.types.values().flatten().flat_map(Definition::members))
    }
}

impl Definition {
    fn members(&self) -> Vec<&TypeDef> {
        match self {
            Self::Struct(fields) => fields.iter().map(|field| &field.ty).collect(),
            Self::Tuple(types) => types.iter().collect(),
            Self::Union(cases) => cases.iter().flat_map(|(_, types)| types).collect(),
            Self::Enum(_) | Self::Errors(_) => Vec::new(),
        }
    }

    fn errors(&self) -> &[(u32, String)] {
        if let Self::Errors(cases) = self { cases } else { &[] }
    }
}

impl Event {
    /// Those in its topics, and then those in its data.
    pub fn parameters(&self) -> impl Iterator<Item = &Parameter> + Clone {
        self.topics.iter().chain(&self.data)
    }
}

impl From<xdr::ScSpecFunctionV0> for Function {
    fn from(function: xdr::ScSpecFunctionV0) -> Self {
        let inputs = function.inputs.into_vec().into_iter().map(|it| parameter(&it.name, it.type_, &it.doc));
        Self {
            name: text(&function.name),
            inputs: inputs.collect(),
            output: function.outputs.into_vec().pop().unwrap_or(TypeDef::Void),
            doc: comment(&function.doc),
        }
    }
}

impl From<xdr::ScSpecEventV0> for Event {
    fn from(event: xdr::ScSpecEventV0) -> Self {
        let placed = |location| {
            let parameters = event.params.iter().filter(|it| it.location == location);
            parameters.map(|it| parameter(&it.name, it.type_.clone(), &it.doc)).collect()
        };
        Self {
            name: text(&event.name),
            prefix: event.prefix_topics.iter().map(|topic| text(topic)).collect(),
            topics: placed(xdr::ScSpecEventParamLocationV0::TopicList),
            data: placed(xdr::ScSpecEventParamLocationV0::Data),
            format: Some(event.data_format),
            doc: comment(&event.doc),
        }
    }
}

/// The entries that stand back to back in `section`.
fn entries(section: &[u8]) -> Result<Vec<Entry>> {
    let size = section.len();
    ensure!(size <= MAX_SPEC_BYTES, "the spec has {size} bytes, and the limit is {MAX_SPEC_BYTES}");
    let mut reader = xdr::Limited::new(Cursor::new(section), xdr::Limits { depth: MAX_XDR_DEPTH, len: size });
    let mut entries = Vec::new();
    while reader.inner.position() < size as u64 {
        let at = reader.inner.position();
        ensure!(entries.len() < MAX_SPEC_ENTRIES, "the spec has more entries than the limit of {MAX_SPEC_ENTRIES}");
        entries.push(match Entry::read_xdr(&mut reader) {
            Ok(entry) => entry,
            Err(xdr::Error::DepthLimitExceeded) => bail!(too_deep()),
            Err(_) if at == 0 => bail!("it is neither a Wasm module nor the XDR of a spec"),
            Err(_) => bail!("the spec is damaged or cut short, in the entry at byte {at}"),
        });
    }
    Ok(entries)
}

fn too_deep() -> String {
    format!("a type of the spec nests deeper than the limit of {MAX_TYPE_DEPTH}")
}

/// The SDK sorts fields as text, so `10` may stand before `2`.
fn structure(mut fields: Vec<Parameter>) -> Definition {
    let mut numbers: Vec<_> = fields.iter().map(|field| field.name.parse::<usize>().ok()).collect();
    numbers.sort_unstable();
    if fields.is_empty() || !numbers.into_iter().eq((0..fields.len()).map(Some)) {
        return Definition::Struct(fields);
    }
    fields.sort_by_key(|field| field.name.parse::<usize>().ok());
    Definition::Tuple(fields.into_iter().map(|field| field.ty).collect())
}

fn parameter(name: &[u8], ty: TypeDef, doc: &[u8]) -> Parameter {
    Parameter { name: text(name), ty, doc: comment(doc) }
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// A comment's first paragraph, as one line that a terminal only shows.
fn comment(bytes: &[u8]) -> String {
    let whole = text(bytes);
    let words = whole.trim().split("\n\n").next().unwrap_or_default().split_whitespace();
    printable(&words.collect::<Vec<_>>().join(" ")).chars().take(DOC_CHARS).collect()
}

/// The types that stand within this one.
fn arguments(ty: &TypeDef) -> Vec<&TypeDef> {
    match ty {
        TypeDef::Option(option) => vec![&option.value_type],
        TypeDef::Vec(vec) => vec![&vec.element_type],
        TypeDef::Result(result) => vec![&result.ok_type, &result.error_type],
        TypeDef::Map(map) => vec![&map.key_type, &map.value_type],
        TypeDef::Tuple(tuple) => tuple.value_types.iter().collect(),
        _ => Vec::new(),
    }
}

fn depth(ty: &TypeDef) -> usize {
    1 + arguments(ty).into_iter().map(depth).max().unwrap_or(0)
}
