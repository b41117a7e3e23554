//! What a run asks of a pipeline.

use std::sync::Arc;

use anyhow::Result;

use crate::error::fault;
use crate::ledger::Network;
use crate::schema::{Kind, Revision};
use crate::state::{Checkpoint, Format};
use crate::tables::TableId;
use crate::watch::Watchlist;

#[derive(Clone, Debug)]
pub struct Request {
    /// The pipeline's name, with a shard's ending.
    pub name: String,
    pub network: Network,
    pub format: Format,
    pub tables: TableChoice,
    pub contracts: Vec<[u8; 32]>,
    pub range: super::Range,
    /// Without one, a pipeline keeps its own.
    pub revision: Option<Revision>,
    /// Without one, a pipeline keeps its own.
    pub watchlist: Option<Arc<Watchlist>>,
    pub snapshot: bool,
}

impl Request {
    /// For every row of `tables`, from the source's oldest ledger on.
    pub fn new(network: Network, format: Format, tables: Vec<TableId>) -> Self {
        Self {
            name: "default".to_owned(),
            network,
            format,
            tables: TableChoice { default: tables, ..TableChoice::default() },
            contracts: Vec::new(),
            range: super::Range::default(),
            revision: None,
            watchlist: None,
            snapshot: false,
        }
    }

    /// Under which a pipeline goes on exactly as it is.
    pub fn keeping(name: &str, checkpoint: &Checkpoint) -> Result<Self> {
        // Format 1 has no claim, and a shard or a stream of that time is not made to reach further than it has come.
        let end = checkpoint.claim.map_or(Some(checkpoint.last_ledger()), |claim| claim.last_ledger);
        Ok(Self {
            name: name.to_owned(),
            contracts: checkpoint.contract_ids()?,
            range: super::Range { end, shard: checkpoint.shard, ..super::Range::default() },
            ..Self::new(Network::new(&checkpoint.network), checkpoint.format, Vec::new())
        })
    }
}

/// The tables that a run asks for.
#[derive(Clone, Debug, Default)]
pub struct TableChoice {
    /// What a new pipeline takes if none are listed.
    pub default: Vec<TableId>,
    pub listed: Option<Vec<TableId>>,
    /// The only ways in which a pipeline's set may change.
    pub add: Vec<TableId>,
    pub drop: Vec<TableId>,
}

impl TableChoice {
    /// The tables of a pipeline that has `current` so far, which for a new one are none.
    pub fn wanted(&self, current: &[TableId]) -> Vec<TableId> {
        let base = self.listed.as_deref().unwrap_or(if current.is_empty() { &self.default } else { current });
        let is_wanted =
            |table: &TableId| (base.contains(table) || self.add.contains(table)) && !self.drop.contains(table);
        TableId::ALL.iter().copied().filter(is_wanted).collect()
    }

    /// Refuses tables that the embedded store or a shard cannot write, whatever is stored.
    pub fn check(&self, is_kv: bool, is_shard: bool) -> Result<()> {
        let asked = self.wanted(&[]);
        let history = TableId::list(asked.iter().filter(|table| table.schema().kind != Kind::Entry));
        let compacted = TableId::list(asked.iter().filter(|table| table.schema().kind.is_compacted()));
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
