//! `export_parquet`.

use anyhow::Result;
use clap::Args;

use super::run::{Export, RunArgs};
use crate::cli::decode::DecodeArgs;
use crate::cli::outputs::{CloudArgs, PARQUET_FOLDER};
use crate::cli::values::{self, Tables};
use crate::schema::Revision;
use crate::shutdown::Shutdown;
use crate::sink::files::Cut;
use crate::tables::{Group, TableId};

#[derive(Args)]
pub struct ParquetArgs {
    #[command(flatten)]
    run: RunArgs,
    #[command(flatten)]
    options: ParquetOptions,
    #[command(flatten)]
    cloud: CloudArgs,
    #[command(flatten)]
    decode: DecodeArgs,
}

#[derive(Args)]
#[command(next_help_heading = "Parquet")]
struct ParquetOptions {
    /// The folder, or a gs:// or s3:// URL. It gets a folder for each table
    #[arg(short, long, default_value = PARQUET_FOLDER, value_name = "DIR", allow_hyphen_values = true)]
    output: String,

    /// The tables, with commas between them; also all, history, entries or derived [default: all]
    #[arg(long, value_parser = values::tables, value_name = "LIST")]
    tables: Vec<Tables>,

    /// Ledgers in each file
    #[arg(short, long, default_value = "4096", value_parser = values::positive, value_name = "N")]
    batch_size: u32,

    /// Which columns to write [default: that of the files that are there, or else latest]
    #[arg(long, value_name = "N|latest")]
    schema_revision: Option<Revision>,

    /// Begin the tables of ledger entries with every live entry, from a history archive. It can stay on the command line
    #[arg(long)]
    snapshot: bool,
}

impl ParquetArgs {
    pub fn has_end(&self) -> bool {
        self.run.has_end()
    }

    pub fn run(&self, shutdown: &Shutdown) -> Result<()> {
        let options = &self.options;
        let tables = match options.tables.is_empty() {
            true => Tables { groups: vec![Group::All], named: Vec::new() },
            false => Tables::merged(&options.tables),
        };
        let export = Export {
            offered: TableId::BUILT_IN.to_vec(),
            revision: options.schema_revision,
            snapshot: options.snapshot,
            decoder: self.decode.read()?,
            ..Export::new("export_parquet", tables, Cut::Every(options.batch_size))
        };
        self.run.run(&export, &|access, staging| self.cloud.exact(&options.output, access, staging), shutdown).map(drop)
    }
}
