//! The `export_*` commands, with stellar-etl's flags.

use std::io::IsTerminal;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::Args;
use serde_json::json;

use super::ledgers::RangeArgs;
use super::source::SourceArgs;
use super::values::{self, Tables};
use crate::engine::{Engine, Request, StartLedger, Summary, TableChoice};
use crate::error::{Cause, Fault, fault};
use crate::format::{ExtraFields, Tally};
use crate::objects::{self, Access, Location};
use crate::observe::log::{self, LogFormat};
use crate::schema::{Form, Kind};
use crate::shutdown::Shutdown;
use crate::sink::files::{Destination, FileOptions, FileSink, Upload};
use crate::source::lake::FIRST_LEDGER;
use crate::state::{Format, IfDamaged, Local};
use crate::tables::TableId;
use crate::watch::{self, Watchlist};

/// What one export command writes.
pub struct Job {
    command: String,
    default_folder: String,
    tables: Vec<TableId>,
}

impl Job {
    pub fn of_table(table: TableId) -> Self {
        Self { command: format!("export_{table}"), default_folder: format!("exported_{table}/"), tables: vec![table] }
    }
}

fn file_tables() -> impl Iterator<Item = TableId> {
    TableId::ALL.iter().copied().filter(|table| table.is_in(Form::Files))
}

#[derive(Args)]
pub struct ExportArgs {
    #[command(flatten)]
    source: SourceArgs,
    #[command(flatten)]
    range: RangeArgs,
    #[command(flatten)]
    options: ExportOptions,
    /// stellar-etl ignores stray words, and scripts rely on it: `--export-accounts true`.
    #[arg(hide = true, help_heading = None)]
    stray: Vec<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Export")]
struct ExportOptions {
    /// The folder for JSON files, a gs:// or s3:// URL, or - for standard output [default: exported_TABLE/, exported_all/, or changes_output/ for entries]
    #[arg(short, long, value_name = "DIR", allow_hyphen_values = true)]
    output: Option<String>,

    /// Ledgers in each file
    #[arg(short, long, default_value = "64", value_parser = values::positive, value_name = "N")]
    batch_size: u32,

    /// Write Parquet files as well
    #[arg(long)]
    write_parquet: bool,

    /// The folder or URL for Parquet files; it does not follow --output [default: the folder that --output has by default]
    #[arg(long, value_name = "DIR")]
    parquet_output: Option<String>,

    /// Stop at input that cannot be converted. With =false, skip it and report it
    #[arg(long, default_value = "true")]
    strict_export: bool,

    /// Text fields to add to every JSON row; may be repeated
    #[arg(short = 'u', long, value_name = "KEY=VALUE,…")]
    extra_fields: Vec<String>,

    /// Keep only this contract's rows in contract_events, diagnostic_events, contract_data and token_transfer; may be repeated. --watch does more
    #[arg(long, value_parser = values::contract, value_delimiter = ',', value_name = "C…")]
    contract: Vec<[u8; 32]>,

    /// A file of accounts, assets, contracts and pools: keep only their transactions and entries
    #[arg(long, value_name = "FILE")]
    watch: Option<PathBuf>,

    /// How long an export without an end waits at its start for a source that is down
    #[arg(long, default_value = "30s", value_parser = values::duration, value_name = "TIME")]
    startup_timeout: Duration,

    /// Keep a cursor in this folder, and resume from it
    #[arg(long, value_name = "DIR")]
    state_dir: Option<PathBuf>,

    /// Upload each finished file under its local path, and delete it here: gcp or aws
    #[arg(long, value_name = "NAME")]
    cloud_provider: Option<String>,

    /// The bucket for --cloud-provider
    #[arg(long, default_value = "stellar-etl-cli", value_name = "BUCKET")]
    cloud_storage_bucket: String,

    /// A Google service account's file, for uploads
    #[arg(long, value_name = "FILE")]
    cloud_credentials: Option<String>,

    /// Refused: ledgertap reads only lakes
    #[arg(long, hide = true)]
    captive_core: bool,
}

impl ExportArgs {
    pub fn run(&self, job: &Job, log_format: LogFormat, shutdown: &Shutdown) -> Result<()> {
        let options = &self.options;
        if options.captive_core {
            fault!(
                Usage,
                "--captive-core is not supported: ledgertap reads a data lake. Leave it out to read the public one, or have \
                 Galexie export your stellar-core's ledgers and give its bucket or folder as --source"
            );
        }
        if self.stray.iter().any(|word| !word.eq_ignore_ascii_case("true")) {
            tracing::warn!("stray words are ignored, as in stellar-etl. To turn a switch off, write --name=false");
        }
        if options.write_parquet && options.parquet_output.as_deref() == Some("-") {
            fault!(Usage, "Parquet cannot go to standard output: give --parquet-output a folder or a URL");
        }
        let asked = self.range.asked();
        asked.check()?;
        let subjects = options.watch.as_deref().map(watch::read).transpose()?;
        let extra_fields = extra_fields(&options.extra_fields)?;
        let source = self.source.open_for(&asked, options.startup_timeout, shutdown)?;

        let state = options.state_dir.as_ref().map(|folder| folder.join(asked.name_for(&job.command)));
        let local = state.as_ref().map(|folder| Local::open(folder, IfDamaged::Fail)).transpose()?;
        let mut scratch = None;
        let mut destination = |given: &Option<String>, extension| {
            let staging = || match &state {
                Some(folder) => Ok(folder.join("uploads")),
                None => Ok(scratch
                    .get_or_insert(tempfile::tempdir().context("cannot make a temporary folder")?)
                    .path()
                    .to_owned()),
            };
            self.destination(
                given.as_deref().filter(|text| !text.is_empty()).unwrap_or(&job.default_folder),
                extension,
                staging,
            )
        };
        let json = (options.output.as_deref() != Some("-")).then(|| destination(&options.output, "txt")).transpose()?;
        let parquet = options.write_parquet.then(|| destination(&options.parquet_output, "parquet")).transpose()?;

        let mut summary = Summary::default();
        if let Some(range) = asked.resolve(&*source, StartLedger::Number(FIRST_LEDGER), options.batch_size, shutdown)? {
            let network = source.network();
            let request = Request {
                tables: TableChoice { listed: Some(job.tables.clone()), ..TableChoice::default() },
                contracts: options.contract.clone(),
                range,
                watchlist: subjects.map(|subjects| Arc::new(Watchlist::new(network, subjects))),
                ..Request::new(network.clone(), Format::Files, Vec::new())
            };
            let files = FileOptions {
                json,
                parquet,
                batch_size: options.batch_size,
                extra_fields,
                lenient: !options.strict_export,
            };
            let engine = Engine::new(self.source.reader(source.clone()), request, shutdown.clone());
            let outcome;
            (summary, outcome) =
                Engine { startup_timeout: options.startup_timeout, ..engine }.run(&mut FileSink::new(files, local));
            // The status is 0 after a signal, so the log must say that the range is not whole.
            if let Some((next, end)) = summary.next_ledger.or(range.start_number()).zip(range.end)
                && shutdown.is_requested()
                && next <= end
            {
                tracing::warn!("stopped early: ledgers {next} to {end} are not exported");
            }
            // A signal that came during a wait is as clean an end as any, and gets the last line too.
            match outcome {
                Err(error) if shutdown.is_requested() && Cause::of(&error) == Some(Cause::Stopped) => {}
                outcome => outcome?,
            }
        }
        if summary.tally.failed > 0 {
            tracing::warn!(
                "{} units of input were skipped (--strict-export=false); each is logged above",
                summary.tally.failed
            );
        }
        if job.tables.iter().any(|table| table.schema().kind != Kind::Entry) {
            print_stats(summary.tally, log_format);
        }
        Ok(())
    }

    fn destination(
        &self,
        text: &str,
        extension: &'static str,
        staging: impl FnOnce() -> Result<PathBuf>,
    ) -> Result<Destination> {
        let (folder, bucket, prefix) =
            match (Location::parse(text)?, self.options.cloud_provider.as_deref().unwrap_or_default()) {
                (Location::Http { .. }, _) => {
                    fault!(Usage, "files cannot be written over HTTP: give a folder, gs:// or s3://")
                }
                (Location::Folder(folder), "") => return Destination::new(&folder, extension, None),
                (Location::Folder(folder), provider) => {
                    let scheme = match provider {
                        "gcp" => "gs",
                        "aws" => "s3",
                        other => fault!(Usage, "--cloud-provider is gcp or aws, not {other}"),
                    };
                    let prefix = object_prefix(&folder);
                    (folder, Location::parse(&format!("{scheme}://{}", self.options.cloud_storage_bucket))?, prefix)
                }
                (bucket, _) => (staging()?, bucket, String::new()),
            };
        let credentials = self.options.cloud_credentials.as_deref().filter(|file| !file.is_empty());
        // `--anonymous` is about the lake. It holds for uploads only if there is nothing to sign them with.
        let keys: &[_] = match bucket {
            Location::S3 { .. } => &[
                "AWS_ACCESS_KEY_ID",
                "AWS_WEB_IDENTITY_TOKEN_FILE",
                "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
                "AWS_CONTAINER_CREDENTIALS_FULL_URI",
            ],
            _ => &[
                "GOOGLE_APPLICATION_CREDENTIALS",
                "GOOGLE_SERVICE_ACCOUNT",
                "GOOGLE_SERVICE_ACCOUNT_KEY",
                "GOOGLE_BEARER_TOKEN",
            ],
        };
        let can_sign = credentials.is_some() || keys.iter().any(|name| std::env::var_os(name).is_some());
        let access = self.source.access();
        let access =
            Access { anonymous: access.anonymous && !can_sign, requester_pays: false, billing_project: None, ..access };
        Destination::new(
            &folder,
            extension,
            Some(Upload { store: objects::Objects::open_for_uploads(bucket, &access, credentials)?, prefix }),
        )
    }
}

fn object_prefix(folder: &Path) -> String {
    let names = folder.components().filter(|part| matches!(part, Component::Normal(_)));
    names.map(|name| format!("{}/", name.as_os_str().to_string_lossy())).collect()
}

/// An argument with one `=` is one pair, commas and all. One with more is a CSV record of pairs.
fn extra_fields(arguments: &[String]) -> Result<ExtraFields> {
    let mut pairs = Vec::new();
    for argument in arguments {
        if argument.matches('=').count() <= 1 {
            pairs.push(argument.trim_matches('"').to_owned());
            continue;
        }
        for record in csv::ReaderBuilder::new().has_headers(false).from_reader(argument.as_bytes()).records() {
            pairs.extend(
                record.map_err(|error| Fault::usage(format!("--extra-fields: {error}")))?.iter().map(str::to_owned),
            );
        }
    }
    Ok(values::pairs("--extra-fields", &pairs)?.into_iter().collect())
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
pub struct ExportAllArgs {
    #[command(flatten)]
    pub export: ExportArgs,

    /// The tables, with commas between them; also history or entries [default: all]
    #[arg(long, value_parser = values::tables, value_name = "LIST", help_heading = "Export")]
    tables: Vec<Tables>,
}

impl ExportAllArgs {
    pub fn job(&self) -> Result<Job> {
        // A group's name stands for those of its tables that files have.
        if let Some(table) = self.tables.iter().flat_map(|list| &list.named).find(|table| !table.is_in(Form::Files)) {
            fault!(Usage, "{table} has no files: it exists only in Kafka and the embedded store");
        }
        let asked = Tables::joined(&self.tables);
        let tables = file_tables().filter(|table| asked.is_empty() || asked.contains(table)).collect();
        Ok(Job { command: "export_all".to_owned(), default_folder: "exported_all/".to_owned(), tables })
    }
}

#[derive(Args)]
pub struct EntryChangesArgs {
    #[command(flatten)]
    pub export: ExportArgs,
    #[command(flatten)]
    only: EntryTables,
}

#[derive(Args)]
#[command(next_help_heading = "Tables (all, if none is chosen)")]
struct EntryTables {
    /// Write accounts and signers
    #[arg(short = 'a', long)]
    export_accounts: bool,
    /// Write trustlines
    #[arg(short = 't', long)]
    export_trustlines: bool,
    /// Write offers
    #[arg(short = 'f', long)]
    export_offers: bool,
    /// Write liquidity_pools
    #[arg(short = 'p', long)]
    export_pools: bool,
    /// Write claimable_balances
    #[arg(short = 'l', long)]
    export_balances: bool,
    /// Write contract_code
    #[arg(long)]
    export_contract_code: bool,
    /// Write contract_data
    #[arg(long)]
    export_contract_data: bool,
    /// Write config_settings
    #[arg(long)]
    export_config_settings: bool,
    /// Write ttl
    #[arg(long)]
    export_ttl: bool,
    /// Write restored_key
    #[arg(long)]
    export_restored_keys: bool,
    /// Unused, as in stellar-etl
    #[arg(short = 'x', long, hide = true)]
    core_executable: Option<String>,
    /// Unused, as in stellar-etl
    #[arg(short = 'c', long, hide = true)]
    core_config: Option<String>,
}

impl EntryChangesArgs {
    pub fn job(&self) -> Job {
        let only = &self.only;
        let switches = [
            (only.export_accounts, TableId::Accounts),
            (only.export_accounts, TableId::Signers),
            (only.export_trustlines, TableId::Trustlines),
            (only.export_offers, TableId::Offers),
            (only.export_pools, TableId::LiquidityPools),
            (only.export_balances, TableId::ClaimableBalances),
            (only.export_contract_code, TableId::ContractCode),
            (only.export_contract_data, TableId::ContractData),
            (only.export_config_settings, TableId::ConfigSettings),
            (only.export_ttl, TableId::Ttl),
            (only.export_restored_keys, TableId::RestoredKey),
        ];
        let mut tables: Vec<_> = switches.into_iter().filter_map(|(is_on, table)| is_on.then_some(table)).collect();
        if tables.is_empty() {
            tables = file_tables().filter(|table| table.schema().kind == Kind::Entry).collect();
        }
        Job { command: "export_ledger_entry_changes".to_owned(), default_folder: "changes_output/".to_owned(), tables }
    }
}
