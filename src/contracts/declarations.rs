//! What a `--decode` file says, with its specs read in. Pipelines store this, so its serialised form is a stored format.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use stellar_xdr as xdr;

use super::names;
use super::{ASSET, Event, Function, Spec, syntax};

/// The groups of contracts, by the name that their tables start with.
pub type Declarations = BTreeMap<String, Group>;

/// Contracts that share an interface, and so their tables.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Group {
    pub addresses: BTreeSet<xdr::ContractId>,
    /// The hashes of the Wasms whose contracts belong to it too.
    pub code: BTreeSet<xdr::Hash>,
    pub spec: Option<SpecSource>,
    /// The functions that get a table.
    pub calls: BTreeSet<String>,
    pub events: BTreeMap<String, DeclaredEvent>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SpecSource {
    Asset,
    Section(#[serde(with = "const_hex::serde::no_prefix")] Vec<u8>),
}

/// An event that a user describes. Each parameter is `name: Type`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct DeclaredEvent {
    pub prefix: Vec<String>,
    pub topics: Vec<String>,
    pub data: Vec<String>,
}

/// A group's spec, and what of it gets a table, each with the end of that table's name.
#[derive(Debug)]
pub struct Interface {
    pub spec: Spec,
    pub events: Vec<(String, Event)>,
    pub calls: Vec<(String, Function)>,
}

impl SpecSource {
    pub fn read(&self) -> Result<Spec> {
        match self {
            Self::Asset => Ok(ASSET.clone()),
            Self::Section(section) => Spec::read(section),
        }
    }
}

impl Group {
    /// A declared event replaces the spec's event that would have the same table.
    pub fn interface(&self) -> Result<Interface> {
        let spec = self.spec.as_ref().map(SpecSource::read).transpose()?.unwrap_or_default();
        let mut events = BTreeMap::from_iter(with_table_parts(&spec.events, |event| &event.name));
        for (name, declared) in &self.events {
            let event = declared.parse(name, &spec).with_context(|| format!("the event {name:?}"))?;
            events.insert(names::table_part(name), event);
        }
        // All functions are named, so that a table keeps its name when another function gets one.
        let mut calls = with_table_parts(&spec.functions, |function| &function.name);
        let mut wanted = self.calls.clone();
        calls.retain(|(_, function)| wanted.remove(&function.name));
        Ok(Interface { spec, events: events.into_iter().collect(), calls })
    }
}

fn with_table_parts<T: Clone>(items: &[T], name: impl Fn(&T) -> &String) -> Vec<(String, T)> {
    let parts = names::table_parts(items.iter().map(|item| name(item).as_str()));
    parts.into_iter().zip(items.iter().cloned()).collect()
}

impl DeclaredEvent {
    pub fn parse(&self, name: &str, spec: &Spec) -> Result<Event> {
        let parameters =
            |texts: &[String]| texts.iter().map(|text| syntax::parameter(text, spec)).collect::<Result<_>>();
        Ok(Event {
            name: name.to_owned(),
            prefix: self.prefix.clone(),
            topics: parameters(&self.topics)?,
            data: parameters(&self.data)?,
            format: None,
            doc: String::new(),
        })
    }
}
