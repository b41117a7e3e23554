//! What all exports share: a source, a range, filters and a cursor, and the run itself.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use clap::Args;

use super::cursor::{Cursor, Wanted};
use super::opening;
use crate::cli::archive::ArchiveArgs;
use crate::cli::export_snapshot::with_cache;
use crate::cli::outputs::Staging;
use crate::cli::range::RangeArgs;
use crate::cli::source::SourceArgs;
use crate::cli::values;
use crate::engine::{Engine, Range, Request, StartLedger, Summary, TableChoice};
use crate::error::{Cause, fault};
use crate::objects::Access;
use crate::schema::Revision;
use crate::shutdown::Shutdown;
use crate::sink::files::{Cut, FileSink, Outputs, Provenance};
use crate::source::archive::Archive;
use crate::source::{FIRST_LEDGER, Source};
use crate::state::{Format, Local};
use crate::tables::{Decoder, TableId, Tables, with_declared};
use crate::watch::{Inputs, Watchlist};

/// What one export command writes.
pub struct Export {
    /// The command's name, which is also its cursor's.
    pub command: String,
    /// What a group of tables chooses among.
    pub offered: Vec<TableId>,
    /// What it was asked for.
    pub tables: Tables,
    pub cut: Cut,
    /// Without one, a cursor keeps its own, and a new export takes that of its outputs.
    pub revision: Option<Revision>,
    /// Whether the files begin with every live entry.
    pub snapshot: bool,
    /// Without one, a cursor keeps its own.
    pub decoder: Option<Arc<Decoder>>,
}

impl Export {
    pub fn new(command: &str, tables: Tables, cut: Cut) -> Self {
        Self {
            command: command.to_owned(),
            offered: Vec::new(),
            tables,
            cut,
            revision: None,
            snapshot: false,
            decoder: None,
        }
    }
}

/// Makes a command's outputs from its flags. That touches none of them.
type MakeOutputs<'a> = &'a dyn Fn(&Access, &Staging) -> Result<Outputs>;

#[derive(Args)]
pub struct RunArgs {
    #[command(flatten)]
    source: SourceArgs,
    #[command(flatten)]
    range: RangeArgs,
    #[command(flatten)]
    archive: ArchiveArgs,
    #[command(flatten)]
    options: RunOptions,
}

#[derive(Args)]
#[command(next_help_heading = "Export's filters and cursor")]
struct RunOptions {
    /// An account, asset, contract, pool or Wasm hash, or a file of them; may be repeated. Keep only their transactions and entries
    #[arg(long, value_name = "SUBJECT|FILE")]
    watch: Vec<PathBuf>,

    /// Keep a cursor in this folder, and resume from it [default: ledgertap-state for an export without an end, and else none]
    #[arg(long, value_name = "DIR")]
    state_dir: Option<PathBuf>,

    /// How long an export without an end waits at its start for a source that is down
    #[arg(long, default_value = "30s", value_parser = values::duration, value_name = "TIME")]
    startup_timeout: Duration,
}

impl RunArgs {
    pub fn has_end(&self) -> bool {
        self.range.asked().is_bounded()
    }

    pub fn run(&self, export: &Export, make_outputs: MakeOutputs, shutdown: &Shutdown) -> Result<Summary> {
        let options = &self.options;
        let asked = self.range.asked();
        asked.check()?;
        let unit = match export.cut {
            Cut::Every(ledgers) => ledgers,
            Cut::Never { .. } if asked.is_bounded() => 1,
            Cut::Never { .. } => fault!(Usage, "--single-file needs an end"; "give --end-ledger or --end-time"),
        };
        if export.snapshot && asked.shard.is_some() {
            fault!(Usage, "--snapshot is for one process"; "give it to an export of the ledgers before the shards' range");
        }
        let access = self.source.access();
        let places = match export.cut {
            Cut::Every(_) => make_outputs(&access, &Staging::new(Some(".".as_ref())))?.places(),
            Cut::Never { .. } => Vec::new(),
        };
        let watched = Inputs::read(&options.watch, shutdown)?;
        let source = self.source.open_for(&asked, options.startup_timeout, shutdown)?;
        let Some(mut range) = asked.resolve(&*source, StartLedger::Number(FIRST_LEDGER), unit, shutdown)? else {
            return Ok(Summary::default());
        };
        let network = source.network();
        let name = asked.name_for(&export.command);
        let wanted = Wanted { name: &name, export, range: &range, network, places: &places, watch: &options.watch };
        let mut cursor = Cursor::find(options.state_dir.as_deref(), &wanted)?;
        let staging = Staging::new(cursor.as_ref().map(Cursor::folder));
        let mut outputs = make_outputs(&access, &staging)?;
        outputs.mend()?;
        cursor = cursor.map(|cursor| cursor.fitted_to(&outputs, &range)).transpose()?;

        let begun = cursor.as_ref().and_then(Cursor::begun);
        let decoder = export.decoder.as_ref().or(begun.and_then(|begun| begun.decoder()));
        let asked_for = || with_declared(&export.tables.among(&export.offered), decoder.map(Arc::as_ref));
        let tables = begun.map_or_else(asked_for, |begun| begun.table_ids())?;
        match export.revision.or(begun.map(|begun| begun.revision())) {
            Some(revision) => outputs.set_revision(revision),
            None => outputs.take_revision_of_files(&tables)?,
        }
        let watchlist = match (watched, &cursor) {
            (Some(inputs), _) => Some(inputs.list(network)),
            (None, cursor) => cursor.as_ref().map(|cursor| cursor.watchlist(network)).transpose()?.flatten(),
        };
        let follows_code = watchlist.iter().any(|list| list.code().next().is_some())
            || decoder.is_some_and(|decoder| decoder.code().next().is_some());
        let has_census = follows_code && (export.snapshot || self.archive.is_at_hand(network, &self.source)?);
        let (revision, decoder) = (outputs.revision(), decoder.cloned());
        let write = |census| {
            let source = source.clone();
            let run = Run { args: self, source, watchlist, decoder, census, revision, make_outputs, staging, shutdown };
            let has_entries = tables.iter().any(|table| table.has_snapshot());
            if export.snapshot && (has_entries || !follows_code) {
                let Some(rest) = opening::write(&run, &self.archive, &tables, range, unit, cursor.as_ref())? else {
                    return Ok(Summary::default());
                };
                range = rest;
            }
            let choice = TableChoice {
                offered: export.offered.clone(),
                listed: Some(export.tables.clone()),
                ..Default::default()
            };
            let summary =
                run.write(choice, run.decoder.clone(), range, export.cut, cursor.as_ref().map(Cursor::local))?;
            cursor.iter().for_each(|cursor| cursor.warn_if_past(range.end));
            Ok(summary)
        };
        if !has_census {
            return write(None);
        }
        with_cache(cursor.as_ref().map(|cursor| cursor.folder().to_owned()), "export-contracts", |cache| {
            let archive = self.archive.open(network, &access, cache)?;
            let summary = write(Some(archive.clone()))?;
            archive.clear().map(|()| summary)
        })
    }
}

/// An export whose source and terms are settled.
pub struct Run<'a> {
    args: &'a RunArgs,
    pub source: Arc<dyn Source>,
    pub watchlist: Option<Arc<Watchlist>>,
    pub decoder: Option<Arc<Decoder>>,
    /// The archive that tells which contracts run a followed Wasm.
    census: Option<Arc<dyn Archive>>,
    revision: Revision,
    make_outputs: MakeOutputs<'a>,
    staging: Staging,
    pub shutdown: &'a Shutdown,
}

impl Run<'_> {
    pub fn source_args(&self) -> &SourceArgs {
        &self.args.source
    }

    pub fn provenance(&self) -> Provenance {
        Provenance::new(self.source.network(), self.watchlist.as_deref())
    }

    pub fn outputs(&self) -> Result<Outputs> {
        let mut outputs = (self.make_outputs)(&self.args.source.access(), &self.staging)?;
        outputs.set_revision(self.revision);
        Ok(outputs)
    }

    /// Writes the files of `range`, for `tables` and those of `decoder`. It fails if the range has an end,
    /// and a stop keeps it from getting there.
    pub fn write(
        &self,
        tables: TableChoice,
        decoder: Option<Arc<Decoder>>,
        range: Range,
        cut: Cut,
        cursor: Option<Local>,
    ) -> Result<Summary> {
        let request = Request {
            tables,
            range,
            revision: Some(self.revision),
            watchlist: self.watchlist.clone(),
            decoder,
            ..Request::new(self.source.network().clone(), Format::Files, Vec::new())
        };
        let stop = self.shutdown.child();
        let outputs = self.outputs()?;
        let has_files = !outputs.places().is_empty();
        let mut sink = FileSink::new(outputs, self.provenance(), cut, range.end, cursor, stop.clone())?;
        let engine = Engine::new(self.args.source.reader(self.source.clone()), request, stop.clone());
        let engine =
            Engine { archive: self.census.clone(), startup_timeout: self.args.options.startup_timeout, ..engine };
        let (summary, outcome) = engine.run(&mut sink);
        let is_stopped = outcome.as_ref().is_err_and(|error| Cause::of(error) == Some(Cause::Stopped));
        // A signal that came during a wait is like any other. A closed pipe is a good end if the pipe was all there is.
        let is_cut_off = self.shutdown.is_requested() || (is_stopped && !stop.is_requested());
        if !(is_stopped && (stop.is_requested() || has_files)) {
            outcome?;
        }
        let first = sink.first_unwritten().or(range.start_number());
        match (range.end.filter(|_| is_cut_off), first) {
            (Some(end), Some(first)) if first <= end => {
                bail!("stopped early: ledgers {first} to {end} are not exported")
            }
            (Some(_), None) => bail!("stopped early: the range is not exported"),
            _ => Ok(summary),
        }
    }
}
