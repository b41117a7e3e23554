//! Flags and wiring. Every command that writes rows runs the one [`Engine`](crate::engine::Engine).

mod archive;
mod check;
mod contract;
mod decode;
mod demo;
mod examples;
mod export;
mod export_snapshot;
mod fields;
#[cfg(test)]
mod generated;
mod help;
mod history;
mod kafka;
mod kv;
mod outputs;
mod range;
mod range_from_times;
mod rewind;
mod sample;
mod schema;
mod settings;
mod show;
mod source;
mod status;
mod stream;
mod tail;
mod toml_text;
mod values;
mod verify;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::{CommandFactory, Parser, Subcommand};
use tracing::level_filters::LevelFilter;

use crate::error::{Cause, stdout_error};
use crate::observe::log::{self, LogFormat};
use crate::shutdown::Shutdown;
use crate::tables::TableId;
use export::{EntryChangesArgs, ExportAllArgs, ParquetArgs, TableArgs};

const AFTER_HELP: &str = "\
Each flag under a heading of its own, such as --brokers, can also be set by a variable (LEDGERTAP_BROKERS) or in the \
--config file (brokers = \"…\"). A flag wins over a variable, and that over the file.

Exit status: 0 done, 1 failed, 2 usage, 3 fenced by a newer instance, 4 the checkpoint or the output does not fit \
this run. A signal ends a run without an end with 0; any other run that it stops early has failed.";

/// Streams Stellar's ledgers, from a data lake or RPC, into Kafka as stellar-etl's tables, exactly once
#[derive(Parser)]
#[command(name = "ledgertap", version, args_override_self = true, after_help = AFTER_HELP)]
#[command(mut_subcommands = examples::attach)]
struct Cli {
    #[command(subcommand)]
    command: Command,

    /// A TOML file of settings, whose keys are the long flags' names
    #[arg(long, global = true, value_name = "FILE", help_heading = "General")]
    config: Option<PathBuf>,

    /// How logs are written to standard error
    #[arg(long, global = true, default_value = "text", value_name = "FORMAT", help_heading = "General")]
    log_format: LogFormat,

    /// The least important logs to show: error, warn, info, debug or trace
    #[arg(long, global = true, default_value = "info", value_name = "LEVEL", help_heading = "General")]
    log_level: LevelFilter,
}

#[derive(Subcommand)]
#[command(rename_all = "snake_case")]
enum Command {
    /// Show the main job with nothing installed: a growing lake, an in-process broker, and the rows read back
    Demo(demo::DemoArgs),
    /// Follow a lake or RPC into Kafka, or into the embedded store
    Stream(stream::StreamArgs),
    /// Print a topic's committed rows as JSON
    Tail(tail::TailArgs),
    /// Print a ledger's rows, or find a transaction by its hash, straight from the source
    Show(show::ShowArgs),
    /// Print an account's or a contract's balance changes as a statement, straight from the source
    History(history::HistoryArgs),
    /// Save a contract's spec, and draft the file for --decode that gives it typed tables
    Contract(contract::ContractArgs),
    /// Show a pipeline's position and lag, also beside a running stream
    Status(status::StatusArgs),
    /// Try the sources, the brokers, the registry and the topics that a stream with these flags would use
    Check(stream::StreamArgs),
    /// Derive a range again from the source, and compare the topics with it
    Verify(stream::StreamArgs),
    /// Take back the ledgers after a given one
    Rewind(rewind::RewindArgs),
    /// Read the embedded store
    #[command(subcommand)]
    Kv(kv::KvCommand),
    /// Print the Avro schemas, DDL for Flink, ksqlDB, Postgres or DuckDB, a Connect sink, or the column reference
    Schema(schema::SchemaArgs),
    /// Write a made-up lake, all at once or growing
    Sample(sample::SampleArgs),
    /// Write Parquet for analysis, with the topics' columns and exact decimals
    ExportParquet(ParquetArgs),
    /// Write the files of all the exports in one pass
    ExportAll(ExportAllArgs),
    /// Write the files of the ledgers table
    ExportLedgers(TableArgs),
    /// Write the files of the transactions table
    ExportTransactions(TableArgs),
    /// Write the files of the ledger_transaction table
    ExportLedgerTransaction(TableArgs),
    /// Write the files of the operations table
    ExportOperations(TableArgs),
    /// Write the files of the effects table
    ExportEffects(TableArgs),
    /// Write the files of the trades table
    ExportTrades(TableArgs),
    /// Write the files of the assets table
    ExportAssets(TableArgs),
    /// Write the files of the contract_events table
    ExportContractEvents(TableArgs),
    /// Write the files of the diagnostic_events table
    ExportDiagnosticEvents(TableArgs),
    /// Write the files of the token_transfer table
    ExportTokenTransfer(TableArgs),
    /// Write the files of the ledger-entry tables
    ExportLedgerEntryChanges(EntryChangesArgs),
    /// Write every ledger entry at a history archive's checkpoint
    ExportSnapshot(export_snapshot::ExportSnapshotArgs),
    /// Find the ledgers that closed at two times
    GetLedgerRangeFromTimes(range_from_times::RangeFromTimesArgs),
    /// Print a shell's completion script
    #[command(alias = "completions")]
    Completion {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the versions of ledgertap and of what it decodes and produces with
    Version,
}

impl Command {
    /// Whether it has an end to reach, so that a script must not go on from it after a signal.
    fn has_end(&self) -> bool {
        match self {
            Self::Demo(_) => false,
            Self::Sample(args) => args.every.is_none() || args.ledgers.is_some(),
            Self::Tail(args) => !args.follow,
            Self::Stream(args) => args.range.asked().is_bounded(),
            Self::ExportParquet(args) => args.has_end(),
            Self::ExportAll(args) => args.has_end(),
            Self::ExportLedgerEntryChanges(args) => args.has_end(),
            Self::ExportLedgers(args)
            | Self::ExportTransactions(args)
            | Self::ExportLedgerTransaction(args)
            | Self::ExportOperations(args)
            | Self::ExportEffects(args)
            | Self::ExportTrades(args)
            | Self::ExportAssets(args)
            | Self::ExportContractEvents(args)
            | Self::ExportDiagnosticEvents(args)
            | Self::ExportTokenTransfer(args) => args.has_end(),
            _ => true,
        }
    }
}

/// Runs the command line of this process.
pub fn main() -> ExitCode {
    let _log = log::FlushOnDrop;
    let (cli, warnings) = match settings::parse::<Cli>(std::env::args_os().collect()) {
        Ok(parsed) => parsed,
        Err(settings::Refusal::Help(help)) => help.exit(),
        Err(settings::Refusal::Usage(message)) => {
            message.trim_end().lines().for_each(log::print);
            return ExitCode::from(2);
        }
    };
    log::init(cli.log_format, cli.log_level);
    warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
    let Err(error) = crate::ledger::on_deep_stack(|| run(cli.command, cli.log_format)) else {
        return ExitCode::SUCCESS;
    };
    let status = crate::error::exit_status(&error);
    match (status, cli.log_format) {
        (0, _) => {}
        (_, LogFormat::Text) => log::print(&format!("error: {error:#}")),
        (_, LogFormat::Json) => tracing::error!(status, "{error:#}"),
    }
    ExitCode::from(status)
}

fn run(command: Command, log_format: LogFormat) -> Result<()> {
    let has_end = command.has_end();
    let unfinished = match command {
        Command::Rewind(_) => "stopped before the rewind was known to be done: run it again",
        _ => "stopped early, before the work was done",
    };
    let shutdown = Shutdown::on_signals(has_end.into())?;
    match dispatch(command, log_format, &shutdown) {
        Err(error) if has_end && shutdown.is_requested() && Cause::of(&error) == Some(Cause::Stopped) => {
            bail!(unfinished)
        }
        outcome => outcome,
    }
}

fn dispatch(command: Command, log_format: LogFormat, shutdown: &Shutdown) -> Result<()> {
    let export = |args: TableArgs, table| args.run(table, log_format, shutdown);
    match command {
        Command::Demo(args) => args.run(shutdown),
        Command::Stream(args) => args.run(shutdown),
        Command::Tail(args) => args.run(shutdown),
        Command::Show(args) => args.run(shutdown),
        Command::History(args) => args.run(shutdown),
        Command::Contract(args) => args.run(shutdown),
        Command::Status(args) => args.run(shutdown),
        Command::Check(args) => check::run(&args, shutdown),
        Command::Verify(args) => verify::run(&args, shutdown),
        Command::Rewind(args) => args.run(shutdown),
        Command::Kv(command) => command.run(),
        Command::Schema(args) => args.run(shutdown),
        Command::Sample(args) => args.run(shutdown),
        Command::ExportParquet(args) => args.run(shutdown),
        Command::ExportAll(args) => args.run(log_format, shutdown),
        Command::ExportLedgers(args) => export(args, TableId::LEDGERS),
        Command::ExportTransactions(args) => export(args, TableId::TRANSACTIONS),
        Command::ExportLedgerTransaction(args) => export(args, TableId::LEDGER_TRANSACTION),
        Command::ExportOperations(args) => export(args, TableId::OPERATIONS),
        Command::ExportEffects(args) => export(args, TableId::EFFECTS),
        Command::ExportTrades(args) => export(args, TableId::TRADES),
        Command::ExportAssets(args) => export(args, TableId::ASSETS),
        Command::ExportContractEvents(args) => export(args, TableId::CONTRACT_EVENTS),
        Command::ExportDiagnosticEvents(args) => export(args, TableId::DIAGNOSTIC_EVENTS),
        Command::ExportTokenTransfer(args) => export(args, TableId::TOKEN_TRANSFER),
        Command::ExportLedgerEntryChanges(args) => args.run(log_format, shutdown),
        Command::ExportSnapshot(args) => args.run(shutdown),
        Command::GetLedgerRangeFromTimes(args) => args.run(shutdown),
        Command::Completion { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "ledgertap", &mut script);
            print_line(script.trim_ascii_end())
        }
        Command::Version => print_line(format!(
            "ledgertap {}\nstellar-xdr {}\nlibrdkafka {}",
            env!("CARGO_PKG_VERSION"),
            stellar_xdr::VERSION.pkg,
            rdkafka::util::get_rdkafka_version().1
        )),
    }
}

/// Writes a line of data to standard output. Unlike `println!`, it ends quietly when the pipe is closed.
fn print_line(line: impl AsRef<[u8]>) -> Result<()> {
    let mut out = std::io::stdout().lock();
    out.write_all(line.as_ref()).and_then(|()| out.write_all(b"\n")).map_err(stdout_error)
}

/// Writes a line of a command whose work and exit status count, whether or not anyone reads on.
fn report_line(line: impl AsRef<[u8]>) -> Result<()> {
    allow_stop(print_line(line))
}

/// Takes a request to stop for a good end.
fn allow_stop(outcome: Result<()>) -> Result<()> {
    outcome.or_else(|error| if Cause::of(&error) == Some(Cause::Stopped) { Ok(()) } else { Err(error) })
}
