//! What a run asks of a pipeline.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;

use super::range::Range;
use crate::error::fault;
use crate::ledger::Network;
use crate::schema::{Kind, Revision};
use crate::state::{Checkpoint, Format};
use crate::tables::{Decoder, Group, Release, TableId, Tables, with_declared};
use crate::watch::Watchlist;

#[derive(Clone, Debug)]
pub struct Request {
    /// The pipeline's name, with a shard's ending.
    pub name: String,
    pub network: Network,
    pub format: Format,
    pub tables: TableChoice,
    /// Without one, a pipeline keeps its own.
    pub decoder: Option<Arc<Decoder>>,
    pub range: Range,
    /// Without one, a pipeline keeps its own.
    pub revision: Option<Revision>,
    /// Without one, a pipeline keeps its own.
    pub watchlist: Option<Arc<Watchlist>>,
    /// The history that a subject gets when it joins. Without one, nothing is replayed, not even for one that returns.
    pub lookback: Option<Duration>,
    /// Whether the pipeline must have a snapshot. A new one's first ledger waits for it.
    pub snapshot: bool,
    /// Whether a new pipeline takes one all the same, beside its stream, if its tables and its range allow.
    pub snapshot_by_default: bool,
    /// Whether it may write ledgers that a pipeline of another name has written or claimed.
    pub rewrite: bool,
}

impl Request {
    /// For every row of `tables`, from the source's oldest ledger on.
    pub fn new(network: Network, format: Format, tables: Vec<TableId>) -> Self {
        Self {
            name: "default".to_owned(),
            network,
            format,
            tables: TableChoice { offered: tables, ..TableChoice::default() },
            decoder: None,
            range: Range::default(),
            revision: None,
            watchlist: None,
            lookback: None,
            snapshot: false,
            snapshot_by_default: false,
            rewrite: false,
        }
    }

    /// Under which a pipeline goes on exactly as it is.
    pub fn keeping(name: &str, checkpoint: &Checkpoint) -> Self {
        // Format 1 has no claim, and a shard or a stream of that time is not made to reach further than it has come.
        let end = checkpoint.claim.map_or(Some(checkpoint.last_ledger()), |claim| claim.last_ledger);
        Self {
            name: name.to_owned(),
            range: Range { end, shard: checkpoint.shard, ..Range::default() },
            ..Self::new(Network::new(&checkpoint.network), checkpoint.format, Vec::new())
        }
    }
}

/// The tables that a run asks for.
#[derive(Clone, Debug, Default)]
pub struct TableChoice {
    /// What a new pipeline takes if none are listed, and what a group chooses among.
    pub offered: Vec<TableId>,
    pub listed: Option<Tables>,
    /// The only ways in which a pipeline's set may change.
    pub add: Tables,
    pub drop: Tables,
}

/// The tables that a choice adds to a pipeline and drops from it, and all that it then has.
pub struct Chosen {
    pub added: Vec<TableId>,
    pub dropped: Vec<TableId>,
    pub tables: Vec<TableId>,
}

impl TableChoice {
    pub fn for_new_pipeline(&self) -> Vec<TableId> {
        let listed = self.listed.as_ref().map_or_else(|| self.offered.clone(), |listed| listed.among(&self.offered));
        Self::changed(listed, self.add.among(&self.offered), self.drop.among(&self.offered)).tables
    }

    /// The same with the tables of `decoder`, which a choice can only drop.
    pub fn with_declared(&self, decoder: Option<&Decoder>) -> Result<Vec<TableId>> {
        let mut tables = with_declared(&self.for_new_pipeline(), decoder)?;
        tables.retain(|table| !self.drop.named.contains(table));
        Ok(tables)
    }

    /// The choice as far as it is of built-in tables.
    pub fn of_built_in(&self) -> Self {
        let mut choice = self.clone();
        for tables in choice.listed.iter_mut().chain([&mut choice.add, &mut choice.drop]) {
            tables.named.retain(|table| !table.is_declared());
        }
        choice
    }

    /// For a pipeline that has `current`, which were chosen under `release`. Groups have grown since, and the same
    /// command line must still mean the same: so a group only changes the pipeline if it would have done so then.
    pub fn for_running_pipeline(&self, current: &[TableId], release: Release) -> Chosen {
        let active = |tables: &Tables, changes: &dyn Fn(&TableId) -> bool| {
            let is_active =
                |group: &Group| group.tables_in(release).any(|table| self.offered.contains(&table) && changes(&table));
            let groups = tables.groups.iter().copied().filter(is_active).collect();
            Tables { groups, named: tables.named.clone() }.among(&self.offered)
        };
        let mut kept = self.listed.as_ref().map_or_else(|| current.to_vec(), |listed| listed.among(current));
        kept.extend(self.add.among(current));
        let added = active(&self.add, &|table| !current.contains(table));
        Self::changed(kept, added, active(&self.drop, &|table| current.contains(table)))
    }

    fn changed(base: Vec<TableId>, added: Vec<TableId>, dropped: Vec<TableId>) -> Chosen {
        let tables = BTreeSet::from_iter(base.iter().chain(&added).copied().filter(|table| !dropped.contains(table)));
        Chosen { added, dropped, tables: Vec::from_iter(tables) }
    }

    /// Refuses tables that the embedded store or a shard cannot write, whatever is stored.
    pub fn check(&self, is_kv: bool, is_shard: bool) -> Result<()> {
        let asked = self.for_new_pipeline();
        let history = TableId::list(asked.iter().filter(|table| table.kind() != Kind::Entry));
        let compacted = TableId::list(asked.iter().filter(|table| table.kind().is_compacted()));
        if is_kv && !history.is_empty() {
            fault!(Usage, "--sink kv keeps only ledger entries, and so not {history}");
        }
        if is_shard && !compacted.is_empty() {
            fault!(
                Usage,
                "--shard cannot write the compacted tables {compacted}, whose order matters";
                "shard with --tables history, and divide the others among processes by --tables and --pipeline"
            );
        }
        Ok(())
    }
}
