//! `kv get` and `kv scan`.

use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use clap::{Args, Subcommand};

use super::stream::StateArgs;
use super::{print_line, values};
use crate::sink::kv::read;
use crate::state::{IfDamaged, Locked, State};
use crate::tables::TableId;

#[derive(Subcommand)]
pub enum KvCommand {
    /// Print an entry's latest row
    Get {
        #[command(flatten)]
        table: TableArgs,
        /// The entry's key, as docs/tables.md gives it
        #[arg(help_heading = None)]
        key: String,
    },
    /// Print the latest rows of a table, in the order of their keys
    Scan {
        /// Only keys that start with this
        #[arg(long, default_value = "", hide_default_value = true, value_name = "TEXT")]
        prefix: String,
        /// Stop after this many rows
        #[arg(short = 'n', long, value_name = "N")]
        limit: Option<usize>,
        #[command(flatten)]
        table: TableArgs,
    },
}

#[derive(Args)]
pub struct TableArgs {
    /// A table of ledger entries
    #[arg(value_parser = values::table)]
    table: TableId,

    #[command(flatten)]
    state: StateArgs,

    /// The pipeline whose store to read
    #[arg(long, default_value = "default", value_parser = values::pipeline_name, value_name = "NAME", help_heading = "State")]
    pipeline: String,
}

pub fn no_store(folder: &Path) -> String {
    format!("there is no store in {}: check --state-dir and --pipeline", folder.display())
}

/// Opens an embedded store that a stream has made.
pub fn open_existing(folder: &Path) -> Result<State> {
    ensure!(folder.is_dir(), no_store(folder));
    State::open(folder, IfDamaged::Fail)
}

impl KvCommand {
    pub fn run(self) -> Result<()> {
        let (Self::Get { table: args, .. } | Self::Scan { table: args, .. }) = &self;
        let table = args.table.name();
        let folder = args.state.kv_folder(&args.pipeline);
        let store = open_existing(&folder).map_err(|error| match error.is::<Locked>() {
            true => anyhow!(
                "the store in {} is locked by a running stream: start that with --listen, and read /kv/{table}",
                folder.display()
            ),
            false => error,
        })?;
        match &self {
            Self::Get { key, .. } => match read::get_row(&store, table, key)? {
                Some(row) => print_line(row),
                None => Err(anyhow!(read::no_entry(&store, table, key)?)),
            },
            Self::Scan { prefix, limit, .. } => {
                read::scan(&store, table, prefix, None, limit.unwrap_or(usize::MAX), |_, row| print_line(row))
            }
        }
    }
}
