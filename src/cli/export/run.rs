//! What all exports share: a source, a range, filters and a cursor, and the run itself.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail};
use clap::Args;

use crate::cli::outputs::Staging;
use crate::cli::range::RangeArgs;
use crate::cli::source::SourceArgs;
use crate::cli::{settings, values};
use crate::engine::{Engine, Range, Request, StartLedger, Summary, TableChoice};
use crate::error::{Cause, fault};
use crate::objects::Access;
use crate::schema::Revision;
use crate::shutdown::Shutdown;
use crate::sink::files::{Cut, FileSink, Outputs};
use crate::source::FIRST_LEDGER;
use crate::state::{Checkpoint, Format, IfDamaged, Local};
use crate::tables::{TableId, Tables};
use crate::watch::Inputs;

/// What one export command writes.
pub struct Job {
    /// The command's name, which is also its cursor's.
    pub command: String,
    /// What the command can write.
    pub offered: Vec<TableId>,
    /// What it was asked for.
    pub tables: Tables,
    pub cut: Cut,
    /// Without one, a cursor keeps its own, and a new export takes that of its outputs.
    pub revision: Option<Revision>,
}

#[derive(Args)]
pub struct RunArgs {
    #[command(flatten)]
    source: SourceArgs,
    #[command(flatten)]
    range: RangeArgs,
    #[command(flatten)]
    options: RunOptions,
}

#[derive(Args)]
#[command(next_help_heading = "Export's filters and cursor")]
struct RunOptions {
    /// An account, asset, contract or pool, or a file of them; may be repeated. Keep only their transactions and entries
    #[arg(long, value_name = "SUBJECT|FILE")]
    watch: Vec<PathBuf>,

    /// Keep a cursor in this folder, and resume from it
    #[arg(long, value_name = "DIR")]
    state_dir: Option<PathBuf>,

    /// How long an export without an end waits at its start for a source that is down
    #[arg(long, default_value = "30s", value_parser = values::duration, value_name = "TIME")]
    startup_timeout: Duration,
}

impl RunArgs {
    pub fn run(
        &self,
        job: &Job,
        outputs: impl FnOnce(&Access, &Staging) -> Result<Outputs>,
        shutdown: &Shutdown,
    ) -> Result<Summary> {
        let options = &self.options;
        let asked = self.range.asked();
        asked.check()?;
        let unit = match job.cut {
            Cut::Every(ledgers) => ledgers,
            Cut::Never { .. } if asked.is_bounded() => 1,
            Cut::Never { .. } => fault!(Usage, "--single-file needs an end"; "give --end-ledger or --end-time"),
        };
        let watched = Inputs::read(&options.watch, shutdown)?;
        let source = self.source.open_for(&asked, options.startup_timeout, shutdown)?;
        let Some(range) = asked.resolve(&*source, StartLedger::Number(FIRST_LEDGER), unit, shutdown)? else {
            return Ok(Summary::default());
        };

        let state = self.state_folder(job, &asked.name_for(&job.command), &range)?;
        let local = state.as_ref().map(|folder| Local::open(folder, IfDamaged::Fail)).transpose()?;
        let cursor = local.as_ref().map(Local::checkpoint).transpose()?.flatten().and_then(|cursor| cursor.ledger);
        let staging = Staging::new(state.as_deref());
        let outputs = outputs(&self.source.access(), &staging)?;
        let network = source.network();
        let request = Request {
            tables: TableChoice {
                offered: job.offered.clone(),
                listed: Some(job.tables.clone()),
                ..TableChoice::default()
            },
            range,
            revision: job.revision.or(cursor.is_none().then(|| outputs.revision())),
            watchlist: watched.map(|inputs| inputs.list(network)),
            ..Request::new(network.clone(), Format::Files, Vec::new())
        };
        let stop = shutdown.child();
        let engine = Engine::new(self.source.reader(source.clone()), request, stop.clone());
        let mut sink = FileSink::new(outputs, job.cut, range.end, local, stop.clone());
        let (summary, outcome) = Engine { startup_timeout: options.startup_timeout, ..engine }.run(&mut sink);
        match outcome {
            // A signal that came during a wait is as clean an end as any.
            Err(error) if stop.is_requested() && Cause::of(&error) == Some(Cause::Stopped) => {}
            outcome => outcome?,
        }

        let next = summary.next_ledger.or(range.start_number()).unwrap_or(FIRST_LEDGER);
        match (range.end.filter(|&end| shutdown.is_requested() && next <= end), job.cut) {
            // The status is 0 after a signal, so the log must say that the range is not whole.
            (Some(end), Cut::Every(_)) => tracing::warn!("stopped early: ledgers {next} to {end} are not exported"),
            // Its name would not tell that it is only a part.
            (Some(_), Cut::Never { .. }) => bail!("stopped before ledger {next}, so the file was not written"),
            (None, _) => {}
        }
        if let Some((folder, cursor)) =
            state.zip(cursor).filter(|(_, at)| range.end.is_some_and(|end| end <= at.sequence))
        {
            tracing::warn!(
                "nothing to export: the cursor in {} is at ledger {} already. To write the range again, leave out --state-dir",
                folder.display(),
                cursor.sequence
            );
        }
        Ok(summary)
    }

    /// Where the cursor called `name` is, if this run keeps one.
    fn state_folder(&self, job: &Job, name: &str, range: &Range) -> Result<Option<PathBuf>> {
        let given = self.options.state_dir.as_ref().map(|folder| folder.join(name));
        if matches!(job.cut, Cut::Never { .. }) {
            if given.is_some() {
                tracing::warn!("--single-file keeps no cursor, so --state-dir is not used");
            }
            return Ok(None);
        }
        let Some(default) = settings::default_state_dir().filter(|_| given.is_none()) else { return Ok(given) };
        let folder = default.join(name);
        let is_used = match range.end {
            Some(end) => {
                Local::Closed(folder.clone()).checkpoint()?.is_some_and(|cursor| is_midway(&cursor, range, end))
            }
            None => true,
        };
        Ok(is_used.then_some(folder))
    }
}

/// Whether `cursor` has written the beginning of `range`, and not yet its `end`.
fn is_midway(cursor: &Checkpoint, range: &Range, end: u32) -> bool {
    let first = cursor.tables.values().map(|mark| mark.first_ledger).min().unwrap_or(u32::MAX);
    let next = cursor.next_ledger();
    let has_begun = match range.start.unwrap_or(range.default_start) {
        StartLedger::Number(start) => (first..next).contains(&start),
        StartLedger::Earliest | StartLedger::Latest => first < next,
    };
    has_begun && next <= end
}
