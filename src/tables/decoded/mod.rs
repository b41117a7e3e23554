//! The tables of declared contracts, with their own names and types.
//!
//! A ledger is read once for all of them, so what they cost does not grow with their number.

mod errors;
mod rows;
mod shape;
mod table;
#[cfg(test)]
pub(super) mod tests;
mod undeclared;

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use anyhow::{Context, Result, anyhow, ensure};
use foldhash::HashMap;
use parking_lot::Mutex;
use sha2::{Digest, Sha256};
use stellar_xdr as xdr;

use super::{Catalog, TableId};
use crate::contracts::{Declarations, Event, Function, Group, Interface, Spec, names};
use crate::ledger::Call;
use crate::schema::{Json, JsonWriter};
pub(super) use errors::error_name;
pub(super) use rows::DecodedRows;
pub(super) use table::DecodedRow;
use table::{Keys, Typed};

/// Each table is a topic.
pub const MAX_TABLES: usize = 2_000;

/// Declarations, ready to be applied to ledgers. Two are equal if their declarations are.
#[derive(Clone)]
pub(crate) struct Decoder {
    declarations: Arc<Declarations>,
    digest: String,
    groups: Arc<[Decoded]>,
    /// Places in `groups`. A contract can be in several, as when it has run several Wasms.
    by_address: HashMap<[u8; 32], Vec<usize>>,
    by_code: HashMap<[u8; 32], Vec<usize>>,
    has_call_tables: bool,
    catalog: Catalog,
}

/// One group of contracts.
struct Decoded {
    spec: Spec,
    events: Vec<(Event, Typed)>,
    /// Every function of the spec, by its name.
    functions: HashMap<Vec<u8>, Callable>,
}

struct Callable {
    function: Function,
    keys: Keys,
    table: Option<Typed>,
}

/// An error in one group, by its name.
#[derive(Debug, thiserror::Error)]
#[error("[{0}]")]
pub(crate) struct InGroup(pub String);

/// By their digests.
static MADE: LazyLock<Mutex<HashMap<String, Arc<Decoder>>>> = LazyLock::new(Mutex::default);

impl Decoder {
    /// Tables live as long as the process, so the same declarations always give the same decoder.
    pub fn of(declarations: Declarations) -> Result<Arc<Self>> {
        let digest = const_hex::encode(&Sha256::digest(serde_json::to_vec(&declarations)?)[..8]);
        let mut made = MADE.lock();
        if let Some(decoder) = made.get(&digest) {
            return Ok(decoder.clone());
        }
        let decoder = Arc::new(Self::new(declarations, digest.clone())?);
        made.insert(digest, decoder.clone());
        Ok(decoder)
    }

    /// The one with this [`digest`](Self::digest), if the process has made it.
    pub fn known(digest: &str) -> Option<Arc<Self>> {
        MADE.lock().get(digest).cloned()
    }

    fn new(declarations: Declarations, digest: String) -> Result<Self> {
        let mut budget = Budget::default();
        let mut groups = Vec::new();
        let mut by_address = HashMap::<_, Vec<_>>::default();
        let mut by_code = HashMap::<_, Vec<_>>::default();
        let mut catalog = Catalog::default();
        for (place, (name, group)) in declarations.iter().enumerate() {
            let decoded = Decoded::new(name, group, &mut budget).context(InGroup(name.clone()))?;
            catalog = catalog.with(decoded.tables().map(|table| table.id)).context(InGroup(name.clone()))?;
            for table in decoded.tables().map(|table| table.id) {
                let other = table.name().strip_suffix(names::CURRENT).and_then(|name| catalog.named(name));
                let clash = other.map(|other| {
                    anyhow!("SQL has {table} for the rows of {other}: rename the event, and give it a prefix")
                });
                clash.map_or(Ok(()), Err).context(InGroup(name.clone()))?;
            }
            group.addresses.iter().for_each(|id| by_address.entry(id.0.0).or_default().push(place));
            group.code.iter().for_each(|hash| by_code.entry(hash.0).or_default().push(place));
            groups.push(decoded);
        }
        let has_call_tables = declarations.values().any(|group| !group.calls.is_empty());
        let (declarations, groups) = (Arc::new(declarations), groups.into());
        Ok(Self { declarations, digest, groups, by_address, by_code, has_call_tables, catalog })
    }

    /// The hashes of the Wasms whose contracts it decodes, once it is told of them.
    pub fn code(&self) -> impl Iterator<Item = &[u8; 32]> {
        self.by_code.keys()
    }

    /// The same for more contracts: `found` has each with a Wasm that it has run.
    pub fn with_found(&self, found: impl IntoIterator<Item = ([u8; 32], [u8; 32])>) -> Arc<Self> {
        let mut decoder = self.clone();
        for (contract, places) in found.into_iter().filter_map(|(id, wasm)| Some((id, self.by_code.get(&wasm)?))) {
            let own = decoder.by_address.entry(contract).or_default();
            own.extend(places);
            own.sort_unstable();
            own.dedup();
        }
        Arc::new(decoder)
    }

    pub fn declarations(&self) -> &Declarations {
        &self.declarations
    }

    /// A short name for the declarations.
    pub fn digest(&self) -> &str {
        &self.digest
    }

    /// The built-in tables and its own.
    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    /// Its own tables, in order.
    pub fn tables(&self) -> &[TableId] {
        &self.catalog.tables()[TableId::BUILT_IN.len()..]
    }

    /// The tables that `earlier` has too, but with other columns.
    pub fn changed_since(&self, earlier: &Self) -> Vec<TableId> {
        if self == earlier {
            return Vec::new();
        }
        let old: HashMap<_, _> = earlier.groups.iter().flat_map(Decoded::tables).map(|old| (old.id, old)).collect();
        let tables = self.groups.iter().flat_map(Decoded::tables);
        let changed = tables.filter(|new| old.get(&new.id).is_some_and(|old| !new.has_columns_of(old)));
        Vec::from_iter(BTreeSet::from_iter(changed.map(|new| new.id)))
    }

    /// What the rows of `table` owe to the declarations, as sets of phrases. Declarations that lack one of the phrases
    /// give fewer rows or values. An output's label stores them, so their wording is a stored format.
    pub fn terms_of(&self, table: TableId) -> Vec<BTreeSet<String>> {
        let mut terms = Vec::new();
        for (group, decoded) in self.declarations.values().zip(self.groups.iter()) {
            if table == TableId::CONTRACT_CALLS && group.spec.is_some() {
                terms.push(decoded.spec.functions.iter().map(|it| format!("the function {:?}", it.name)).collect());
            } else if decoded.tables().all(|typed| typed.id != table) {
                continue;
            }
            let events = decoded.events.iter().filter(|(_, typed)| typed.id == table);
            terms.push(
                events.map(|(it, _)| format!("the topics {:?} and {} more", it.prefix, it.topics.len())).collect(),
            );
            let code = group.code.iter().map(|hash| format!("the code {hash}"));
            terms.push(group.addresses.iter().map(|id| format!("the address {id}")).chain(code).collect());
        }
        terms.retain(|set: &BTreeSet<String>| !set.is_empty());
        terms
    }

    fn groups_of(&self, contract: &[u8; 32]) -> impl Iterator<Item = &Decoded> {
        self.by_address.get(contract).into_iter().flatten().map(|&place| &self.groups[place])
    }

    /// A call's arguments as an object, if its contract is declared and they fit its spec.
    pub(super) fn named_arguments<'j>(&self, call: &Call, json: &'j mut JsonWriter) -> Option<Json<'j>> {
        let (keys, values) = self.groups_of(callee(call)?).find_map(|group| {
            let Callable { function, keys, .. } = group.functions.get(call.function)?;
            Some((keys, group.spec.arguments(function, call.arguments, call.depth > 0)?))
        })?;
        Some(json.build(|json| keys.write(json, values.iter())).0)
    }
}

/// `chosen`, as flags name them, and all the tables of `decoder`.
pub(crate) fn with_declared(chosen: &[TableId], decoder: Option<&Decoder>) -> Result<Vec<TableId>> {
    let catalog = Catalog::joined(decoder.map(Decoder::catalog));
    chosen.iter().try_for_each(|&table| catalog.resolve(table).map(drop))?;
    Ok(catalog.tables().iter().copied().filter(|table| table.is_declared() || chosen.contains(table)).collect())
}

fn callee<'c>(call: &'c Call) -> Option<&'c [u8; 32]> {
    if let xdr::ScAddress::Contract(id) = &call.contract { Some(&id.0.0) } else { None }
}

impl PartialEq for Decoder {
    fn eq(&self, other: &Self) -> bool {
        self.digest == other.digest
    }
}

impl Eq for Decoder {}

impl std::fmt::Debug for Decoder {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "Decoder({})", self.digest)
    }
}

/// What all groups have used of the limits.
#[derive(Default)]
struct Budget {
    tables: usize,
    columns: usize,
}

impl Budget {
    fn spend(&mut self, table: Typed) -> Result<Typed> {
        self.tables += 1;
        self.columns += table.column_count;
        ensure!(self.tables <= MAX_TABLES, "there are more tables than the limit of {MAX_TABLES}");
        let most = shape::MAX_COLUMNS;
        ensure!(self.columns <= most, "the tables have more columns and fields than the limit of {most}");
        Ok(table)
    }
}

impl Decoded {
    fn new(name: &str, group: &Group, budget: &mut Budget) -> Result<Self> {
        let Interface { spec, events, calls } = group.interface()?;
        let event = |(part, event): (String, Event)| {
            let table = budget.spend(Typed::of_event(format!("{name}_event_{part}"), &spec, &event)?)?;
            Ok((event, table))
        };
        let events = events.into_iter().map(event).collect::<Result<_>>()?;
        let callable = |function: &Function, table| {
            let keys = Keys::of(function.inputs.iter());
            (function.name.clone().into_bytes(), Callable { function: function.clone(), keys, table })
        };
        // Of two functions with one name, the first counts.
        let mut functions: HashMap<_, _> = spec.functions.iter().rev().map(|it| callable(it, None)).collect();
        for (part, function) in calls {
            let table = budget.spend(Typed::of_call(format!("{name}_call_{part}"), &spec, &function)?)?;
            functions.extend([callable(&function, Some(table))]);
        }
        Ok(Self { spec, events, functions })
    }

    fn tables(&self) -> impl Iterator<Item = &Typed> {
        let of_calls = self.functions.values().filter_map(|callable| callable.table.as_ref());
        self.events.iter().map(|(_, table)| table).chain(of_calls)
    }
}
