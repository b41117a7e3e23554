//! `export_snapshot`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;

use super::archive::ArchiveArgs;
use super::outputs::{OutputArgs, Staging};
use super::source::SourceArgs;
use super::values::{self, Tables};
use crate::error::fault;
use crate::ledger::Network;
use crate::ops::export_snapshot;
use crate::schema::Form;
use crate::shutdown::Shutdown;
use crate::tables::{Group, TableId};
use crate::watch::Inputs;

const DEFAULT_FOLDER: &str = "exported_snapshot/";

#[derive(Args)]
pub struct ExportSnapshotArgs {
    #[command(flatten)]
    archive: ArchiveArgs,
    #[command(flatten)]
    options: SnapshotOptions,
    #[command(flatten)]
    outputs: OutputArgs,
    #[command(flatten)]
    source: SourceArgs,
}

#[derive(Args)]
#[command(next_help_heading = "Snapshot")]
struct SnapshotOptions {
    /// The ledger whose entries to write: one of the archive's checkpoints, or latest
    #[arg(long, default_value = "latest", value_parser = checkpoint, value_name = "LEDGER")]
    checkpoint: Checkpoint,

    /// The tables, with commas between them; also entries or derived [default: entries]
    #[arg(long, value_parser = values::tables, value_name = "LIST")]
    tables: Vec<Tables>,

    /// An account, asset, contract, pool or Wasm hash, or a file of them; may be repeated. Keep only their entries
    #[arg(long, value_name = "SUBJECT|FILE")]
    watch: Vec<PathBuf>,

    /// Write the form of export_parquet, with the topics' columns, in place of stellar-etl's files
    #[arg(long)]
    exact_parquet: bool,

    /// The folder in which the buckets are kept while they are needed [default: ledgertap-state]
    #[arg(long, value_name = "DIR")]
    state_dir: Option<PathBuf>,
}

/// `None` is the newest.
#[derive(Clone, Copy)]
struct Checkpoint(Option<u32>);

fn checkpoint(text: &str) -> Result<Checkpoint, &'static str> {
    match text.trim().eq_ignore_ascii_case("latest") {
        true => Ok(Checkpoint(None)),
        false => {
            values::number(text).map(|ledger| Checkpoint(Some(ledger))).or(Err("expected a ledger's number, or latest"))
        }
    }
}

impl SnapshotOptions {
    /// A group's name stands for those of its tables that can be written.
    fn tables(&self) -> Result<Vec<TableId>> {
        let fits = |table: &TableId| self.exact_parquet || table.is_in(Form::Files);
        for table in self.tables.iter().flat_map(|list| &list.named) {
            if !table.has_snapshot() {
                fault!(Usage, "{table} has no snapshot: it records what happened, and an archive has only the state");
            }
            if !fits(table) {
                fault!(Usage, "{table} is not among stellar-etl's files"; "add --exact-parquet");
            }
        }
        let mut tables = Tables::joined_or(&self.tables, TableId::BUILT_IN);
        tables.retain(|table| table.has_snapshot());
        let (tables, left_out): (Vec<_>, Vec<_>) = tables.into_iter().partition(fits);
        if tables.is_empty() {
            fault!(Usage, "none of these tables has a snapshot in this form"; "choose entries, or derived with --exact-parquet");
        }
        if self.tables.iter().any(|list| list.groups.contains(&Group::Derived)) && !left_out.is_empty() {
            tracing::warn!(
                "not written without --exact-parquet, since stellar-etl has no such files: {}",
                TableId::list(&left_out)
            );
        }
        Ok(tables)
    }
}

/// Gives `work` the folder `name` in the state folder, for an archive's buckets. It leaves no new, empty state folder.
pub fn with_cache<T>(state_dir: Option<PathBuf>, name: &str, work: impl FnOnce(&Path) -> Result<T>) -> Result<T> {
    let state_dir = state_dir.or_else(super::settings::default_state_dir);
    let state_dir = state_dir.unwrap_or_else(|| super::stream::STATE_DIR.into());
    let was_there = state_dir.exists();
    let outcome = work(&state_dir.join(name));
    if !was_there {
        let _ = std::fs::remove_dir(state_dir);
    }
    outcome
}

impl ExportSnapshotArgs {
    pub fn run(&self, shutdown: &Shutdown) -> Result<()> {
        with_cache(self.options.state_dir.clone(), "export_snapshot-buckets", |cache| self.export(cache, shutdown))
    }

    fn export(&self, cache: &Path, shutdown: &Shutdown) -> Result<()> {
        let options = &self.options;
        let tables = options.tables()?;
        let watched = Inputs::read(&options.watch, shutdown)?;
        let access = self.source.access();
        let staging = Staging::new(None);
        let mut outputs = match options.exact_parquet {
            true => self.outputs.exact(DEFAULT_FOLDER, &access, &staging)?,
            false => self.outputs.check().and_then(|()| self.outputs.etl(DEFAULT_FOLDER, &access, &staging))?,
        };
        let source = self.source.is_given().then(|| self.source.open_source(false, shutdown)).transpose()?;
        let network = source.as_ref().map(|source| source.network().clone()).or(self.source.named_network());
        let network = network.or_else(|| (!self.archive.is_given()).then(Network::pubnet));
        let archive = self.archive.history(network.as_ref(), &access, cache)?;
        let chosen =
            export_snapshot::choose(&archive, source.as_deref(), network, options.checkpoint.0, &tables, shutdown)?;
        outputs.take_revision_of_files(&tables)?;
        let mut encoder = outputs.encoder(tables);
        encoder.watchlist = watched.map(|inputs| inputs.list(&chosen.network));
        export_snapshot::export(&archive, chosen, encoder, &mut outputs, self.source.threads(), shutdown)
    }
}
