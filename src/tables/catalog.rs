//! Tables as values: those that are built in, and those that a run makes.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, LazyLock};

use anyhow::{Result, bail, ensure};

use super::entries::Snapshot;
use super::profile::{Owners, Profile};
use super::rows::{RowSink, Typed};
use super::{BuiltIn, Filter, Out};
use crate::error::fault;
use crate::ledger::Ledger;
use crate::schema::{Dynamic, Form, Kind, Schema};

/// One table. Two are equal if their names are. The built-in ones sort first, in their usual order.
#[derive(Clone, Copy)]
pub struct TableId(pub(super) &'static Definition);

pub(super) struct Definition {
    pub schema: Schema,
    pub profile: Profile,
    pub maker: Maker,
}

/// What turns a ledger into a table's rows.
pub(super) enum Maker {
    BuiltIn(BuiltIn),
    AtRunTime(&'static MakeRows),
}

type MakeRows = dyn Fn(&Ledger, &mut Out<Dynamic>) -> Result<()> + Send + Sync;

impl TableId {
    /// A table that is made at run time. `rows` must give the same rows whenever it gets the same ledger.
    ///
    /// It lives as long as the process, so make each table once.
    pub(crate) fn new(
        schema: Schema,
        profile: Profile,
        rows: impl Fn(&Ledger, &mut Out<Dynamic>) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        let maker = Maker::AtRunTime(Box::leak(Box::new(rows)));
        Self(Box::leak(Box::new(Definition { schema, profile: Profile { in_files: false, ..profile }, maker })))
    }

    /// What stands for a declared contract's table, if `name` can be one's, until [`Catalog::resolve`] finds it.
    pub(crate) fn stand_in(name: &str) -> Option<Self> {
        let is_legal = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        (is_legal && (name.contains("_event_") || name.contains("_call_"))).then(|| {
            let name: &str = name.to_owned().leak();
            let schema = Schema { name, ..*Self::CALL_EVENTS.schema() };
            Self::new(schema, Profile::HISTORY, move |_, _| bail!("no contract is declared with a table {name}"))
        })
    }

    /// Whether it is a declared contract's, and not built in.
    pub(crate) fn is_declared(self) -> bool {
        matches!(self.0.maker, Maker::AtRunTime(_))
    }

    /// The table's name in topics and file names.
    pub fn name(self) -> &'static str {
        self.0.schema.name
    }

    /// The table's declaration.
    pub fn schema(self) -> &'static Schema {
        &self.0.schema
    }

    pub(crate) fn profile(self) -> &'static Profile {
        &self.0.profile
    }

    /// What its rows stand for.
    pub fn kind(self) -> Kind {
        self.0.schema.kind
    }

    /// Whether the table exists in this form.
    pub fn is_in(self, form: Form) -> bool {
        form == Form::Stream || self.profile().in_files
    }

    /// Whether a snapshot of a history archive gives the table rows.
    pub fn has_snapshot(self) -> bool {
        self.profile().has_snapshot
    }

    /// Whether one of its rows can end without a change that shows it: by an eviction, or by leaving the watchlist.
    pub(crate) fn has_sparse_rows(self) -> bool {
        let Profile { ends_when_archived, owners, .. } = *self.profile();
        (ends_when_archived || matches!(owners, Owners::ChangingEntry(_))) && self.schema().has_column("deleted")
    }

    /// Whether a watchlist leaves out any of the table's rows.
    pub(crate) fn has_owners(self) -> bool {
        self.profile().owners != Owners::Nobody
    }

    /// Whether a watchlist keeps its rows by the entries whose lifetimes they are.
    pub(crate) fn has_lifetimes(self) -> bool {
        matches!(self.profile().owners, Owners::Lifetime(_))
    }

    /// The names of `tables`, with commas between them.
    pub(crate) fn list<'a>(tables: impl IntoIterator<Item = &'a Self>) -> String {
        tables.into_iter().map(|table| table.name()).collect::<Vec<_>>().join(",")
    }

    /// The built-in table with exactly this name.
    pub fn named(name: &str) -> Option<Self> {
        Self::BUILT_IN.iter().copied().find(|table| table.name() == name)
    }

    /// Hands `sink` the table's rows for `ledger`, as far as `filter` keeps them.
    pub(crate) fn extract(self, ledger: &Ledger, filter: &Filter, sink: &mut impl RowSink) -> Result<()> {
        let filter = filter.of(self);
        match self.0.maker {
            Maker::BuiltIn(table) => table.extract(ledger, filter, sink),
            Maker::AtRunTime(rows) => {
                let form = sink.form();
                rows(ledger, &mut Out::new(&mut Typed(sink), form, filter))
            }
        }
    }

    /// Hands `sink` the table's rows for a snapshot's entries, as far as `filter` keeps them.
    pub(crate) fn extract_snapshot(self, snapshot: &Snapshot, filter: &Filter, sink: &mut impl RowSink) -> Result<()> {
        match self.0.maker {
            Maker::BuiltIn(table) if self.has_snapshot() => table.extract_snapshot(snapshot, filter.of(self), sink),
            Maker::BuiltIn(_) | Maker::AtRunTime(_) => Ok(()),
        }
    }

    fn place(self) -> (u8, &'static str) {
        match self.0.maker {
            Maker::BuiltIn(table) => (table as u8, ""),
            Maker::AtRunTime(_) => (u8::MAX, self.name()),
        }
    }
}

impl PartialEq for TableId {
    fn eq(&self, other: &Self) -> bool {
        self.place() == other.place()
    }
}

impl Eq for TableId {}

impl Ord for TableId {
    fn cmp(&self, other: &Self) -> Ordering {
        self.place().cmp(&other.place())
    }
}

impl PartialOrd for TableId {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for TableId {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.place().hash(state);
    }
}

impl std::fmt::Display for TableId {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.pad(self.name())
    }
}

impl std::fmt::Debug for TableId {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.pad(self.name())
    }
}

/// The tables that a run knows, in their order. The default has the built-in ones. It is cheap to clone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Catalog(Arc<[TableId]>);

impl Default for Catalog {
    fn default() -> Self {
        static BUILT_IN: LazyLock<Catalog> = LazyLock::new(|| Catalog(TableId::BUILT_IN.into()));
        BUILT_IN.clone()
    }
}

impl Catalog {
    /// These tables and `more`, which must have names of their own.
    pub fn with(&self, more: impl IntoIterator<Item = TableId>) -> Result<Self> {
        let mut tables = self.0.to_vec();
        let mut names = foldhash::HashSet::from_iter(tables.iter().map(|table| table.name()));
        for table in more {
            ensure!(names.insert(table.name()), "two tables are called {table}");
            tables.push(table);
        }
        tables.sort();
        Ok(Self(tables.into()))
    }

    pub fn tables(&self) -> &[TableId] {
        &self.0
    }

    pub fn named(&self, name: &str) -> Option<TableId> {
        let declared = &self.0[TableId::BUILT_IN.len()..];
        let found = declared.binary_search_by_key(&name, |table| table.name()).map(|at| declared[at]);
        found.ok().or_else(|| TableId::named(name))
    }

    /// The table that a flag means by `table`, which may be a [stand-in](TableId::stand_in).
    pub fn resolve(&self, table: TableId) -> Result<TableId> {
        match (self.named(table.name()), &self.0[TableId::BUILT_IN.len()..]) {
            (Some(known), _) => Ok(known),
            (None, []) => fault!(Usage, "there is no table {table}"; "a contract's own tables come from --decode FILE"),
            (None, declared) => {
                fault!(Usage, "there is no table {table}; the declared ones are {}", TableId::list(declared))
            }
        }
    }

    /// The tables of all `catalogs`. Of two with one name, the earlier counts.
    pub fn joined<'c>(catalogs: impl IntoIterator<Item = &'c Self>) -> Self {
        let mut tables = TableId::BUILT_IN.to_vec();
        tables.extend(catalogs.into_iter().flat_map(Self::tables));
        tables.sort();
        tables.dedup();
        Self(tables.into())
    }
}
