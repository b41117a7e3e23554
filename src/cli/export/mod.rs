//! The `export_*` commands. All but `export_parquet` have stellar-etl's flags.

mod cursor;
mod entry_changes;
mod opening;
mod parquet;
mod run;

use std::io::IsTerminal;

use anyhow::Result;
use clap::Args;
use serde_json::json;

use super::outputs::{OutputArgs, Staging};
use super::values::{self, Tables};
use crate::error::fault;
use crate::format::Tally;
use crate::objects::Access;
use crate::observe::log::{self, LogFormat};
use crate::schema::{Form, Kind};
use crate::shutdown::Shutdown;
use crate::sink::files::{Cut, Outputs};
use crate::tables::{Group, TableId};
pub use entry_changes::EntryChangesArgs;
pub use parquet::ParquetArgs;
use run::{Export, RunArgs};

fn file_tables() -> impl Iterator<Item = TableId> {
    TableId::BUILT_IN.iter().copied().filter(|table| table.is_in(Form::Files))
}

#[derive(Args)]
struct ExportArgs {
    #[command(flatten)]
    run: RunArgs,
    #[command(flatten)]
    outputs: OutputArgs,

    /// Ledgers in each file
    #[arg(short, long, default_value = "64", value_parser = values::positive, value_name = "N", help_heading = "Export")]
    batch_size: u32,

    /// Refused: ledgertap reads only lakes
    #[arg(long, hide = true, help_heading = "Export")]
    captive_core: bool,

    /// stellar-etl ignores stray words, and scripts rely on it: `--export-accounts true`.
    #[arg(hide = true, help_heading = None)]
    stray: Vec<String>,
}

impl ExportArgs {
    fn in_batches(
        &self,
        command: &str,
        default_folder: &str,
        tables: Vec<TableId>,
        log_format: LogFormat,
        shutdown: &Shutdown,
    ) -> Result<()> {
        if let Some(output) = self.outputs.file_like() {
            tracing::warn!(
                "{output} looks like a file's name, but is taken as a folder, with a file for each batch. The export of \
                 one table writes one file with --single-file, as stellar-etl did up to 2.8.19"
            );
        }
        let export = Export::new(command, tables.into(), Cut::Every(self.batch_size));
        self.run(&export, |access, staging| self.outputs.etl(default_folder, access, staging), log_format, shutdown)
    }

    fn run(
        &self,
        export: &Export,
        outputs: impl Fn(&Access, &Staging) -> Result<Outputs>,
        log_format: LogFormat,
        shutdown: &Shutdown,
    ) -> Result<()> {
        if self.captive_core {
            fault!(
                Usage,
                "--captive-core is not supported: ledgertap reads a data lake. Leave it out to read the public one, or have \
                 Galexie export your stellar-core's ledgers and give its bucket or folder as --source"
            );
        }
        if self.stray.iter().any(|word| !word.eq_ignore_ascii_case("true")) {
            tracing::warn!("stray words are ignored, as in stellar-etl. To turn a switch off, write --name=false");
        }
        self.outputs.check()?;
        let tally = self.run.run(export, &outputs, shutdown)?.tally;
        if tally.failed > 0 {
            tracing::warn!(
                "{} units of input were skipped (--strict-export=false); each is logged above",
                tally.failed
            );
        }
        if export.tables.named.iter().any(|table| table.kind() != Kind::Entry) {
            print_stats(tally, log_format);
        }
        Ok(())
    }
}

/// The last line of an export. Scripts parse it, so off a terminal it keeps the form of stellar-etl's logger.
fn print_stats(Tally { attempted, failed }: Tally, format: LogFormat) {
    let stats = json!({"attempted_transforms": attempted, "failed_transforms": failed, "successful_transforms": attempted - failed});
    if format == LogFormat::Json || std::io::stderr().is_terminal() {
        return tracing::info!("{stats}");
    }
    let now = humantime::format_rfc3339_millis(std::time::SystemTime::now());
    log::print(&format!("time=\"{now}\" level=info msg={:?} pid={}\n", stats.to_string(), std::process::id()));
}

#[derive(Args)]
pub struct TableArgs {
    #[command(flatten)]
    export: ExportArgs,

    /// Take --output and --parquet-output as the names of one file each, as stellar-etl did up to 2.8.19. Their defaults are then exported_TABLE.txt and exported_TABLE.parquet
    #[arg(long, help_heading = "One file")]
    single_file: bool,

    /// With --single-file, the most rows to write; a negative number means all
    // Not a setting: a variable that is meant for another command must not cut an export short.
    #[arg(short, long, allow_negative_numbers = true, value_name = "N", help_heading = None)]
    limit: Option<i64>,
}

impl TableArgs {
    pub fn has_end(&self) -> bool {
        self.export.run.has_end()
    }

    pub fn run(&self, table: TableId, log_format: LogFormat, shutdown: &Shutdown) -> Result<()> {
        let command = format!("export_{table}");
        let stem = format!("exported_{table}");
        let limit = self.limit.and_then(|limit| u64::try_from(limit).ok());
        match (self.single_file, limit) {
            (true, _) => {
                let export = Export::new(&command, vec![table].into(), Cut::Never { limit });
                let outputs = &self.export.outputs;
                self.export.run(
                    &export,
                    |access, staging| outputs.single_file(&stem, access, staging),
                    log_format,
                    shutdown,
                )
            }
            (false, Some(_)) => {
                fault!(Usage, "--limit caps the rows of one file"; "add --single-file, or set LEDGERTAP_SINGLE_FILE=true")
            }
            (false, None) => self.export.in_batches(&command, &format!("{stem}/"), vec![table], log_format, shutdown),
        }
    }
}

#[derive(Args)]
pub struct ExportAllArgs {
    #[command(flatten)]
    export: ExportArgs,

    /// The tables, with commas between them; also history or entries [default: all]
    #[arg(long, value_parser = values::tables, value_name = "LIST", help_heading = "Tables")]
    tables: Vec<Tables>,
}

impl ExportAllArgs {
    pub fn has_end(&self) -> bool {
        self.export.run.has_end()
    }

    pub fn run(&self, log_format: LogFormat, shutdown: &Shutdown) -> Result<()> {
        const ELSEWHERE: &str = "export_parquet writes every table";
        // A group's name stands for those of its tables that files have.
        if let Some(table) = self.tables.iter().flat_map(|list| &list.named).find(|table| !table.is_in(Form::Files)) {
            fault!(Usage, "{table} has no files in stellar-etl's form"; "{ELSEWHERE}");
        }
        let asked = Tables::joined(&self.tables);
        let tables: Vec<_> = file_tables().filter(|table| asked.is_empty() || asked.contains(table)).collect();
        if tables.is_empty() {
            fault!(Usage, "none of {} has files in stellar-etl's form", TableId::list(&asked); "{ELSEWHERE}");
        }
        if self.tables.iter().any(|list| list.groups.contains(&Group::Derived)) {
            tracing::warn!(
                "not written, since stellar-etl has no such files: {}; {ELSEWHERE}",
                TableId::list(&Vec::from_iter(Group::Derived.tables()))
            );
        }
        self.export.in_batches("export_all", "exported_all/", tables, log_format, shutdown)
    }
}
