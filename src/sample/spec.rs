//! Contract specs, and Wasm modules that carry one. A parameter is written as `--decode` takes it: `amount: i128`.

use stellar_xdr::*;

use super::encoding::{list, text};
use crate::contracts::{Spec, syntax, wasm};
use crate::ledger::to_xdr;

#[derive(Default)]
pub struct SpecBuilder {
    pub entries: Vec<ScSpecEntry>,
    /// Has the names of the types that parameters may use.
    known: Spec,
}

pub fn spec() -> SpecBuilder {
    SpecBuilder::default()
}

impl SpecBuilder {
    /// Lets parameters use a type that is defined later, or never.
    pub fn naming(mut self, name: &str) -> Self {
        self.known.types.entry(name.into()).or_default();
        self
    }

    fn with(mut self, entry: impl FnOnce(&Self) -> ScSpecEntry) -> Self {
        self.entries.push(entry(&self));
        self
    }

    fn type_of(&self, written: &str) -> ScSpecTypeDef {
        syntax::type_def(written, &self.known).unwrap_or_else(|error| panic!("{written}: {error}"))
    }

    fn parameters<T>(&self, written: &[&str], make: impl Fn(StringM<30>, ScSpecTypeDef) -> T) -> Vec<T> {
        let parts = written.iter().map(|it| it.rsplit_once(": ").unwrap_or_else(|| panic!("{it} has no type")));
        parts.map(|(name, ty)| make(text(name), self.type_of(ty))).collect()
    }

    pub fn function(self, name: &str, inputs: &[&str], output: &str) -> Self {
        self.with(|spec| {
            let input = |name, type_| ScSpecFunctionInputV0 { name, type_, ..Default::default() };
            ScSpecEntry::FunctionV0(ScSpecFunctionV0 {
                name: ScSymbol(text(name)),
                inputs: list(spec.parameters(inputs, input)),
                outputs: list(Some(spec.type_of(output)).filter(|ty| *ty != ScSpecTypeDef::Void)),
                ..Default::default()
            })
        })
    }

    pub fn event(
        self,
        name: &str,
        prefix: &[&str],
        topics: &[&str],
        data: &[&str],
        format: ScSpecEventDataFormat,
    ) -> Self {
        self.with(|spec| {
            let placed = |written, location| {
                spec.parameters(written, |name, type_| ScSpecEventParamV0 {
                    name,
                    type_,
                    location,
                    ..Default::default()
                })
            };
            let topics = placed(topics, ScSpecEventParamLocationV0::TopicList);
            ScSpecEntry::EventV0(ScSpecEventV0 {
                name: text(name),
                prefix_topics: list(prefix.iter().map(|topic| ScSymbol(text(topic)))),
                params: list(topics.into_iter().chain(placed(data, ScSpecEventParamLocationV0::Data))),
                data_format: format,
                ..Default::default()
            })
        })
    }

    pub fn structure(self, name: &str, fields: &[&str]) -> Self {
        self.naming(name).with(|spec| {
            let fields =
                spec.parameters(fields, |name, type_| ScSpecUdtStructFieldV0 { name, type_, ..Default::default() });
            ScSpecEntry::UdtStructV0(ScSpecUdtStructV0 { name: text(name), fields: list(fields), ..Default::default() })
        })
    }

    pub fn union(self, name: &str, cases: &[(&str, &[&str])]) -> Self {
        self.naming(name).with(|spec| {
            let case = |&(name, types): &(&str, &[&str])| match types {
                [] => ScSpecUdtUnionCaseV0::VoidV0(ScSpecUdtUnionCaseVoidV0 { name: text(name), ..Default::default() }),
                _ => ScSpecUdtUnionCaseV0::TupleV0(ScSpecUdtUnionCaseTupleV0 {
                    name: text(name),
                    type_: list(types.iter().map(|ty| spec.type_of(ty))),
                    ..Default::default()
                }),
            };
            let cases = list(cases.iter().map(case));
            ScSpecEntry::UdtUnionV0(ScSpecUdtUnionV0 { name: text(name), cases, ..Default::default() })
        })
    }

    pub fn enumeration(self, name: &str, cases: &[(&str, u32)]) -> Self {
        let case = |&(name, value): &(&str, u32)| ScSpecUdtEnumCaseV0 { name: text(name), value, ..Default::default() };
        let definition =
            ScSpecUdtEnumV0 { name: text(name), cases: list(cases.iter().map(case)), ..Default::default() };
        self.naming(name).with(|_| ScSpecEntry::UdtEnumV0(definition))
    }

    pub fn errors(self, name: &str, cases: &[(&str, u32)]) -> Self {
        let case =
            |&(name, value): &(&str, u32)| ScSpecUdtErrorEnumCaseV0 { name: text(name), value, ..Default::default() };
        let cases = list(cases.iter().map(case));
        let definition = ScSpecUdtErrorEnumV0 { name: text(name), cases, ..Default::default() };
        self.naming(name).with(|_| ScSpecEntry::UdtErrorEnumV0(definition))
    }

    /// Comments on the function or the event that was added last, and on each of its parameters.
    pub fn doc(mut self, comment: &str) -> Self {
        match self.entries.last_mut() {
            Some(ScSpecEntry::FunctionV0(function)) => {
                function.doc = text(comment);
                function.inputs.iter_mut().for_each(|input| input.doc = text(comment));
            }
            Some(ScSpecEntry::EventV0(event)) => {
                event.doc = text(comment);
                event.params.iter_mut().for_each(|parameter| parameter.doc = text(comment));
            }
            _ => panic!("the last entry is neither a function nor an event"),
        }
        self
    }

    /// The content of the section `contractspecv0`.
    pub fn section(&self) -> Vec<u8> {
        self.entries.iter().flat_map(to_xdr).collect()
    }

    /// A module with the spec and no code.
    pub fn wasm(&self) -> Vec<u8> {
        wasm::with_spec(&self.section())
    }
}
