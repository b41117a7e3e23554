//! A start up to its claim: where a new pipeline begins, and whether the source can serve the plan.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

use super::census::FIRST_CHECKPOINT;
use super::chain::Links;
use super::claim::admitted;
use super::claimant::Claimant;
use super::fork::SourceLinks;
use super::plan::{self, Beginning, FirstSnapshot, Outlook, Plan};
use super::range::StartLedger;
use super::setup::Engine;
use crate::error::{Cause, fault};
use crate::observe::counted;
use crate::schema::Kind;
use crate::sink::{Sink, Stored};
use crate::state::{Checkpoint, Format};
use crate::tables::TableId;

const POLL: Duration = Duration::from_millis(250);
/// A healthy writer on another chain moves on for ever, so a refusal is doubted only so often.
const SECOND_LOOKS: usize = 3;

impl Engine {
    /// What a run would do, or why it would refuse. It changes nothing, and `check` is no more than this.
    pub fn preview(&self, sink: &mut dyn Sink) -> Result<Plan> {
        self.tried_plan(sink, &Claimant::new(self.request.clone(), self.lease))
    }

    /// A plan that the source can serve. A running writer may have mended a fork since the plan was made, so the
    /// refusal of a plan that is no longer current does not count.
    pub(super) fn tried_plan(&self, sink: &mut dyn Sink, claimant: &Claimant) -> Result<Plan> {
        let mut plan = self.plan(sink, claimant)?;
        for _ in 0..SECOND_LOOKS {
            match self.try_source(sink, &mut plan) {
                Err(refusal) if Cause::of(&refusal) == Some(Cause::Mismatch) => {
                    let refused = std::mem::replace(&mut plan, self.plan(sink, claimant)?);
                    if refused.timeline.checkpoint.ledger == plan.timeline.checkpoint.ledger {
                        return Err(refusal);
                    }
                }
                outcome => return outcome.map(|()| plan),
            }
        }
        self.try_source(sink, &mut plan).map(|()| plan)
    }

    pub(super) fn plan(&self, sink: &mut dyn Sink, claimant: &Claimant) -> Result<Plan> {
        let stored = claimant.inspect(sink, false)?;
        let plan = plan::plan_asking(&stored, &claimant.request, |outlook| self.origin(outlook, &stored))?;
        let mut plan = admitted(plan, sink, &stored)?;
        let checkpoint = &plan.timeline.checkpoint;
        if checkpoint.jobs.has_snapshot() && self.archive.is_none() {
            let way = "give --archive";
            if checkpoint.awaits_snapshot() {
                fault!(Mismatch, "the snapshot that the pipeline begins with is unfinished"; "{way}");
            }
            plan.warnings.push(format!("the tables lack entries that only a snapshot can bring: {way}"));
        }
        if plan.timeline.checkpoint.jobs.has_census() && self.archive.is_none() {
            // A stream can make up for it later, and a file cannot.
            if self.request.format == Format::Files {
                let next = plan.timeline.checkpoint.next_ledger();
                fault!(
                    Mismatch, "only an archive tells which contracts run a followed Wasm before ledger {next}, and their rows would be missing";
                    "give --archive, or the contracts' addresses in place of the hash"
                );
            }
            plan.warnings.push(
                "a contract that already runs a followed Wasm is found only once a ledger writes its instance, and has \
                 no rows until then: give --archive to find them all first"
                    .to_owned(),
            );
        }
        Ok(plan)
    }

    /// Fails if the run would stop before its first ledger, so that it does not fence a healthy one first.
    fn try_source(&self, sink: &mut dyn Sink, plan: &mut Plan) -> Result<()> {
        let checkpoint = &plan.timeline.checkpoint;
        let next = checkpoint.next_ledger();
        let forked = self.doubt(checkpoint, &self.shutdown).and_then(|doubt| match doubt {
            Some(doubt) => self.forked(doubt, checkpoint, sink.journal(checkpoint.ledger)?, &self.shutdown),
            None => Ok(Vec::new()),
        });
        let outcome = forked.and_then(|forked| {
            let Some(oldest) = forked.last() else { return self.try_next_ledger(checkpoint) };
            let name = self.reader.source.name();
            let ancestor = oldest.parent.sequence;
            plan.warnings.push(format!(
                "{name} has forked after ledger {ancestor}: {} must be undone",
                counted(forked.len(), "ledger")
            ));
            Ok(None)
        });
        match outcome {
            Ok(hole) => plan.obstacle = hole,
            // A run without an end waits for a newest file that may only be half-written.
            Err(error) if Cause::of(&error) == Some(Cause::Damaged) && self.may_wait_at(next)? => {
                plan.obstacle = Some(format!("{error:#}"));
            }
            Err(error) if matches!(Cause::of(&error), Some(Cause::Mismatch | Cause::Stopped) | None) => {
                return Err(error);
            }
            Err(error) => self.shutdown.block_on(self.reader.source.remedy(next, error, None))?,
        }
        Ok(())
    }

    /// Whether the run would wait at `next`, because the source keeps nothing newer apart from it.
    fn may_wait_at(&self, next: u32) -> Result<bool> {
        let source = &self.reader.source;
        let is_last = |newest| newest <= next || source.locate(newest) == source.locate(next);
        Ok(self.request.range.end.is_none() && self.shutdown.block_on(source.newest(Some(next)))?.is_none_or(is_last))
    }

    /// Describes the hole that the run would have to wait at, if any.
    fn try_next_ledger(&self, checkpoint: &Checkpoint) -> Result<Option<String>> {
        let source = &*self.reader.source;
        let next = checkpoint.next_ledger();
        let end = self.request.range.end;
        if end.is_some_and(|end| end < next) || SourceLinks(source, &self.shutdown).link(next)?.is_some() {
            return Ok(None);
        }
        let missing = self.shutdown.block_on(async { Ok(source.explain_missing(next).await) })?;
        match Cause::of(&missing) {
            Some(Cause::NotYet) if end.is_none() => Ok((next < source.known_tip()).then(|| {
                format!("the stream would wait at a hole: {missing:#}; give a later --start-ledger, or a fuller lake")
            })),
            _ => Err(missing),
        }
    }

    fn origin(&self, outlook: Outlook, stored: &Stored) -> Result<Beginning> {
        let first_ledger = self.first_ledger(outlook)?;
        let snapshot = match outlook.has_use_for_snapshot {
            true if self.request.snapshot => self.first_snapshot(first_ledger)?,
            true if self.request.snapshot_by_default => self.default_snapshot(first_ledger, stored)?,
            _ => FirstSnapshot::None,
        };
        Ok(Beginning { first_ledger, snapshot })
    }

    /// A snapshot that nobody asked for keeps no live stream from starting.
    fn default_snapshot(&self, first: u32, stored: &Stored) -> Result<FirstSnapshot> {
        let is_live = self.request.range.end.is_none();
        // Tables that are taken over from another pipeline must not go back to an earlier state.
        if !stored.occupied.is_empty() {
            return Ok(if is_live { FirstSnapshot::Later } else { FirstSnapshot::None });
        }
        self.first_snapshot(first).or_else(|error| match Cause::of(&error) {
            Some(Cause::Stopped) => Err(error),
            cause if is_live && cause != Some(Cause::Mismatch) => {
                tracing::warn!("the snapshot will come from a later checkpoint: {error:#}");
                Ok(FirstSnapshot::Later)
            }
            _ => Err(error.context("cannot begin with a snapshot (--snapshot=false goes without one)")),
        })
    }

    /// The newest checkpoint before `first`, if the source has the ledgers after it.
    fn first_snapshot(&self, first: u32) -> Result<FirstSnapshot> {
        let archive = self.archive.as_ref().context("--snapshot needs an --archive")?;
        let source = &self.reader.source;
        let newest = archive.newest(0..=first - 1, &self.shutdown)?;
        let lack = match newest {
            Some(at) if at + 1 == first || self.shutdown.block_on(source.has(at + 1))? => {
                return Ok(FirstSnapshot::At(at));
            }
            Some(at) => {
                format!("{} lacks ledger {}, which follows the archive's checkpoint {at}", source.name(), at + 1)
            }
            None => format!("the archive has no checkpoint before ledger {first}"),
        };
        let end = self.request.range.end;
        let is_coming = end.is_none() && (first <= FIRST_CHECKPOINT || !self.request.snapshot);
        if !is_coming && archive.newest(first..=end.unwrap_or(u32::MAX), &self.shutdown)?.is_none() {
            let lack = format!("{lack}, and no later checkpoint is in the range");
            ensure!(!self.request.snapshot, "{lack}: check --archive, or give another --start-ledger");
            tracing::warn!("{lack}, so there is no snapshot");
            return Ok(FirstSnapshot::None);
        }
        tracing::info!("{lack}, so the entries will come from a later checkpoint, in the background");
        Ok(FirstSnapshot::Later)
    }

    /// Without a start, it is the ledger after the other pipelines'. What an earlier run has chosen stands unless this
    /// one asks for another; `latest` does so only if the source lacks that ledger, so that a restart skips none.
    fn first_ledger(&self, Outlook { chosen, after_others, .. }: Outlook) -> Result<u32> {
        let range = &self.request.range;
        range.check_not_cut_off(&*self.reader.source)?;
        let is_open = range.start.is_none() && range.default_start == StartLedger::Latest;
        let first = match (chosen.max(after_others.filter(|_| is_open)), range.start) {
            (Some(chosen), None) => return Ok(chosen),
            (Some(chosen), Some(StartLedger::Latest)) if self.shutdown.block_on(self.reader.source.has(chosen))? => {
                return Ok(chosen);
            }
            (_, start) => self.shutdown.block_on(self.find(start.unwrap_or(range.default_start)))?,
        };
        match range.end {
            Some(end) if end < first => {
                fault!(Usage, "--end-ledger {end} is before the start, ledger {first}"; "give --start-ledger")
            }
            _ => Ok(first),
        }
    }

    /// In a source that is still empty, this is its first ledger, once there is one.
    async fn find(&self, start: StartLedger) -> Result<u32> {
        let source = &self.reader.source;
        let end = self.request.range.end;
        let found = match start {
            StartLedger::Number(number) => Some(number),
            StartLedger::Earliest => source.oldest(end).await?,
            StartLedger::Latest => source.newest(end).await?,
        };
        match found {
            Some(first) => return Ok(first),
            None if end.is_some() || !source.knows_bounds().await? => {
                bail!("no ledger was found in {}: check --source, or give --start-ledger a number", source.name())
            }
            None => tracing::info!("{} has no ledger yet; waiting for its first", source.name()),
        }
        let mut warned = Instant::now();
        loop {
            tokio::time::sleep(self.tempo.of(POLL)).await;
            if let Some(first) = source.oldest(None).await? {
                return Ok(first);
            }
            if warned.elapsed() >= self.reader.prefetch.idle_timeout {
                warned = Instant::now();
                tracing::warn!("{} still has no ledger", source.name());
            }
        }
    }

    /// Logs what the run is about to do.
    pub(super) fn announce(&self, checkpoint: &Checkpoint) -> Result<()> {
        let next = checkpoint.next_ledger();
        let source = format!("{} ({})", self.reader.source.name(), self.request.network.name());
        let range = &self.request.range;
        let end = range.end.map_or_else(|| "without end".to_owned(), |end| format!("up to ledger {end}"));
        if checkpoint.ledger.is_none() {
            tracing::info!("reading {source} from ledger {next}, {end}");
        } else {
            let flag = if range.starts_by_time { "--start-time" } else { "--start-ledger" };
            let overruled = range.start.map_or_else(String::new, |_| format!("; the checkpoint wins over {flag}"));
            tracing::info!("resuming {source} from the checkpoint at ledger {next}, {end}{overruled}");
        }
        let has_history = checkpoint.table_ids()?.iter().any(|table| table.kind() == Kind::History);
        if let Some(first) = checkpoint.history_from.filter(|&first| has_history && next < first) {
            tracing::info!("the history tables begin at ledger {first}");
        }
        if checkpoint.format != Format::Files {
            let revision = checkpoint.revision();
            tracing::info!(
                "the rows have schema revision {revision}: see ledgertap schema avro --schema-revision {revision}"
            );
        }
        if checkpoint.format != Format::Files && checkpoint.snapshot.is_none() && checkpoint.holds_changes_only() {
            tracing::info!("the entry tables hold changes only; --snapshot would add the entries that do not change");
        }
        let mut lacking = self.request.tables.for_new_pipeline();
        lacking.retain(|table| {
            !checkpoint.tables.contains_key(table.name()) && !checkpoint.dropped.contains_key(table.name())
        });
        if !lacking.is_empty() && checkpoint.format != Format::Files {
            tracing::info!(
                "the pipeline keeps its tables; --add-tables {} would add the others",
                TableId::list(&lacking)
            );
        }
        if let Some(list) = &checkpoint.watchlist {
            let stored = if self.request.watchlist.is_none() { " of the stored list" } else { "" };
            let mut whole = checkpoint.table_ids()?;
            whole.retain(|table| !table.has_owners());
            let whole = match whole.is_empty() {
                true => String::new(),
                false => format!("; {} keep everything, since their rows have no owner", TableId::list(&whole)),
            };
            tracing::info!("watching {}{stored}{whole}", counted(list.subjects, "subject"));
        }
        Ok(())
    }
}
