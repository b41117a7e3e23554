//! `export_parquet --snapshot`: the files that give the tables of entries their whole state at a range's start.
//!
//! They are the entries at the archive's last checkpoint before the range, and the changes from there to its start. The
//! output itself shows which of them it has, so a run that was stopped goes on with the rest.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, bail};

use super::cursor::Cursor;
use super::run::Run;
use crate::cli::archive::ArchiveArgs;
use crate::cli::export_snapshot::with_cache;
use crate::engine::{Range, StartLedger, TableChoice};
use crate::error::fault;
use crate::ops::export_snapshot;
use crate::sink::files::{Content, Cut, Intent, Ledgers};
use crate::source::FIRST_LEDGER;
use crate::source::archive::{Archive, HistoryArchive, may_be_checkpoint};
use crate::tables::TableId;

/// The most ledgers from one checkpoint to the next.
const CHECKPOINT_LEDGERS: u32 = 64;

/// Writes what the output lacks of them. Returns what is left of `range`, if anything is.
pub fn write(
    run: &Run,
    archive: &ArchiveArgs,
    tables: &[TableId],
    range: Range,
    batch_size: u32,
    cursor: Option<&Cursor>,
) -> Result<Option<Range>> {
    if !tables.iter().any(|table| table.has_snapshot()) {
        fault!(Usage, "--snapshot fills the tables of ledger entries, and none is among {}", TableId::list(tables));
    }
    let opening = Opening { run, tables, end: range.end.unwrap_or(u32::MAX), batch_size };
    let begun = cursor.and_then(Cursor::begun);
    let first = match begun {
        Some(begun) => begun.start_ledger,
        None => opening.first_ledger(&range, cursor.and_then(Cursor::start))?,
    };
    // The files of a running export may have been taken away to be loaded, and must not come a second time.
    let is_settled = begun.is_some() && !run.outputs()?.have_ledger(first, tables)?;
    let start = if is_settled || opening.lacking(first)?.is_empty() {
        first
    } else {
        let may_move = begun.is_none() && matches!(range.start, None | Some(StartLedger::Earliest));
        let fill = |cache: &Path| {
            let history = archive.history(Some(run.source.network()), &run.source_args().access(), cache)?;
            opening.fill(&history, first, may_move, begun.map(|begun| begun.next_ledger()))
        };
        let state_dir = cursor.map(|cursor| cursor.folder().to_owned());
        with_cache(state_dir, &format!("export_parquet-buckets-{first}"), fill)?
    };
    Ok(match begun {
        // A range that starts at the snapshot's own ledger has a cursor that starts at the next.
        Some(_) if range.start_number() == Some(first - 1) => Some(Range { start: None, ..range }),
        Some(_) => Some(range),
        None => (start <= opening.end).then_some(Range { start: Some(StartLedger::Number(start)), ..range }),
    })
}

struct Opening<'a> {
    run: &'a Run<'a>,
    tables: &'a [TableId],
    end: u32,
    batch_size: u32,
}

impl Opening<'_> {
    fn first_ledger(&self, range: &Range, chosen: Option<u32>) -> Result<u32> {
        let Run { source, shutdown, .. } = self.run;
        range.check_not_cut_off(&**source)?;
        let found = match (range.start, chosen) {
            (Some(StartLedger::Number(first)), _) | (Some(StartLedger::Latest), Some(first)) => Some(first),
            (None, _) if range.default_start != StartLedger::Number(FIRST_LEDGER) => {
                return self.first_ledger(
                    &Range { start: Some(chosen.map_or(range.default_start, StartLedger::Number)), ..*range },
                    None,
                );
            }
            (Some(StartLedger::Latest), None) => shutdown.block_on(source.newest(range.end))?,
            (Some(StartLedger::Earliest) | None, _) => shutdown.block_on(source.oldest(range.end))?,
        };
        match found.with_context(|| format!("no ledger was found in {}: check --source", source.name()))? {
            first if self.end < first => {
                fault!(Usage, "--end-ledger {} is before the start, ledger {first}", self.end; "give --start-ledger")
            }
            first => Ok(first),
        }
    }

    /// The tables whose whole state does not reach to the ledger before `start`, each with how far it does reach.
    fn lacking(&self, start: u32) -> Result<Vec<(TableId, Option<u32>)>> {
        let outputs = self.run.outputs()?;
        let mut lacking = Vec::new();
        for &table in self.tables.iter().filter(|table| table.has_snapshot()) {
            let through = outputs.whole_state_through(table, start)?;
            lacking.extend((through < Some(start - 1)).then_some((table, through)));
        }
        Ok(lacking)
    }

    /// Returns the ledger from which all tables go on together. `next` is that of a cursor that has begun at `first`.
    fn fill(&self, archive: &HistoryArchive, first: u32, may_move: bool, next: Option<u32>) -> Result<u32> {
        let checkpoint = self.choose(archive, first, may_move, next.is_some())?;
        let start = first.max(checkpoint + 1);
        let mut changes = BTreeMap::<_, Vec<_>>::new();
        let mut unfilled = Vec::new();
        for (table, through) in self.lacking(start)? {
            unfilled.extend((through < Some(checkpoint)).then_some(table));
            changes.entry(through.unwrap_or(0).max(checkpoint) + 1).or_default().push(table);
        }
        if checkpoint >= first {
            changes.insert(first, self.tables.iter().copied().filter(|table| !table.has_snapshot()).collect());
        }
        changes.retain(|&from, tables| from < start && !tables.is_empty());

        self.check_room(archive, checkpoint, &unfilled)?;
        self.try_out(self.tables, Ledgers { first: next.unwrap_or(start), last: self.end }, next.is_some())?;
        for (&from, tables) in &changes {
            self.try_out(tables, Ledgers { first: from, last: start - 1 }, false)?;
        }
        if !unfilled.is_empty() {
            self.write_snapshot(archive, checkpoint, unfilled)?;
        }
        for (from, tables) in changes {
            let decoder = self.run.decoder.clone().filter(|_| !tables.iter().any(|table| table.has_snapshot()));
            let tables = TableChoice { listed: Some(tables.into()), ..TableChoice::default() };
            self.run.write(tables, decoder, Range::between(from, start - 1), Cut::Every(self.batch_size), None)?;
        }
        Ok(start)
    }

    /// The last checkpoint before `first` that the source can go on from; or else `first`, or if it `may_move` the next.
    fn choose(&self, archive: &HistoryArchive, first: u32, may_move: bool, has_begun: bool) -> Result<u32> {
        let Run { source, shutdown, .. } = self.run;
        let lack = match archive.newest(0..=first - 1, shutdown)? {
            Some(at) if at + 1 == first || shutdown.block_on(source.has(at + 1))? => return Ok(at),
            Some(at) => {
                format!("{} lacks ledger {}, which follows the archive's checkpoint {at}", source.name(), at + 1)
            }
            None => format!("the archive has no checkpoint before ledger {first}"),
        };
        let last = self.end.min(first.saturating_add(CHECKPOINT_LEDGERS - 1));
        for at in (first..=last).filter(|&at| may_be_checkpoint(at) && !has_begun) {
            match archive.newest(at..=at, shutdown)? {
                None => {}
                Some(_) if at == first => return Ok(at),
                Some(_) if may_move => {
                    tracing::info!("{lack}, so the tables of entries begin at checkpoint {at}");
                    return Ok(at);
                }
                Some(_) => bail!("the snapshot is not loaded: {lack}; give --start-ledger {at}, the next checkpoint"),
            }
        }
        bail!("the snapshot is not loaded: {lack}; check --archive, or give a later --start-ledger")
    }

    /// Refuses a snapshot whose ledger is among those of a file of `tables`, and names a start whose snapshot is not.
    fn check_room(&self, archive: &HistoryArchive, checkpoint: u32, tables: &[TableId]) -> Result<()> {
        let files = self.run.outputs()?.ranges(tables)?;
        let around = |at| files.iter().find(|file| file.count() > 1 && file.covers(Ledgers::only(at)));
        let Some(file) = around(checkpoint) else { return Ok(()) };
        let way = if self.choose(archive, file.first, false, true).is_ok_and(|at| around(at).is_none()) {
            format!("give --start-ledger {}, which writes that file again", file.first)
        } else {
            let last = files.iter().fold(file.last, |last, file| last.max(file.last));
            let is_there = |&at: &u32| archive.newest(at..=at, self.run.shutdown).is_ok_and(|found| found.is_some());
            match (last + 1..=last + CHECKPOINT_LEDGERS).filter(|&at| may_be_checkpoint(at)).find(is_there) {
                Some(at) => {
                    format!("give --start-ledger {}, which follows the first checkpoint after the files", at + 1)
                }
                None => format!("start after the first checkpoint past ledger {last}, once the archive has it"),
            }
        };
        fault!(
            Mismatch, "the snapshot would be of checkpoint {checkpoint}, which is inside the output's file of {file}";
            "{way}, or write to another folder"
        );
    }

    /// A refusal must come before the first file, and not after the snapshot.
    fn try_out(&self, tables: &[TableId], ledgers: Ledgers, is_resumed: bool) -> Result<()> {
        let (content, batch_size, provenance) = (Content::Ledgers, self.batch_size, &self.run.provenance());
        let (decoder, brings_state) = (self.run.decoder.as_deref(), true);
        self.run.outputs()?.admit(Intent {
            content,
            ledgers,
            batch_size,
            tables,
            provenance,
            is_resumed,
            decoder,
            brings_state,
        })
    }

    fn write_snapshot(&self, archive: &HistoryArchive, checkpoint: u32, tables: Vec<TableId>) -> Result<()> {
        let Run { source, shutdown, .. } = self.run;
        let network = Some(source.network().clone());
        let chosen = export_snapshot::choose(archive, Some(&**source), network, Some(checkpoint), &tables, shutdown)?;
        let mut outputs = self.run.outputs()?;
        let mut encoder = outputs.encoder(tables);
        encoder.watchlist.clone_from(&self.run.watchlist);
        export_snapshot::export(archive, chosen, encoder, &mut outputs, self.run.source_args().threads(), shutdown)
    }
}
