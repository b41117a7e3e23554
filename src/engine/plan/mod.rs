//! What is stored and what a run asks for give a plan, or a refusal. Nothing here reads or writes anything.

mod declared;
mod neighbours;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use anyhow::Result;

use super::request::{Chosen, Request};
use crate::error::fault;
use crate::ledger::Strkey;
use crate::schema::Revision;
use crate::sink::Stored;
use crate::state::{Bid, Checkpoint, ClaimedRange, Format, ListChange, SpanChange, Spans, Timeline};
use crate::tables::{Decoder, TableId};
use neighbours::Neighbours;

/// The first revision whose `commits` can mark the end of a snapshot.
const SNAPSHOT_REVISION: Revision = Revision::SECOND;

/// Where a pipeline that has written nothing begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Beginning {
    pub first_ledger: u32,
    pub snapshot: FirstSnapshot,
}

/// Where a new pipeline's entries come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FirstSnapshot {
    /// Nowhere: it holds changes only.
    None,
    /// A checkpoint of the archive before its first ledger. The entry tables begin there.
    At(u32),
    /// A checkpoint that it has yet to pass.
    Later,
}

#[derive(Clone, Debug)]
pub struct Plan {
    /// As the claim will commit it.
    pub timeline: Timeline,
    pub span_changes: Vec<SpanChange>,
    /// The declarations in force, if they are not stored yet.
    pub declarations: Option<Arc<Decoder>>,
    /// What to store before that, if the claim takes anything that another pipeline could be taking too.
    pub bid: Option<Checkpoint>,
    pub origin: Option<Beginning>,
    pub list_change: ListChange,
    pub warnings: Vec<String>,
    /// Why the run would get no further than waiting, until somebody mends the source.
    pub obstacle: Option<String>,
}

/// What bears on the [`Beginning`] of a pipeline that has written nothing.
#[derive(Clone, Copy, Debug)]
pub struct Outlook {
    /// The first ledger that an earlier run chose.
    pub chosen: Option<u32>,
    /// The ledger after all that the other pipelines have written or claimed of its history tables.
    pub after_others: Option<u32>,
    pub has_use_for_snapshot: bool,
}

fn is_new(stored: &Stored) -> bool {
    stored.checkpoint.as_ref().is_none_or(|checkpoint| checkpoint.ledger.is_none())
}

/// For a pipeline that has written something, or whose `origin` an earlier plan has found.
pub fn plan(stored: &Stored, request: &Request, origin: Option<Beginning>) -> Result<Plan> {
    plan_asking(stored, request, |_| match origin {
        Some(origin) => Ok(origin),
        None => fault!(Down(Kafka), "the pipeline's checkpoint changed while it was starting"),
    })
}

/// `find_origin` is asked only if the pipeline has written nothing.
pub fn plan_asking(
    stored: &Stored,
    request: &Request,
    find_origin: impl FnOnce(Outlook) -> Result<Beginning>,
) -> Result<Plan> {
    let mut warnings = Vec::new();
    let neighbours = Neighbours::read(&stored.neighbours, &request.name, &mut warnings);
    let current = stored.checkpoint.as_ref().map_or(Ok(Vec::new()), Checkpoint::table_ids)?;
    let mut timeline = match &stored.checkpoint {
        Some(checkpoint) if !is_new(stored) => {
            check_fit(checkpoint, request)?;
            Timeline { checkpoint: checkpoint.clone(), spans: stored.spans.clone() }
        }
        unused => Timeline { checkpoint: fresh(unused.as_ref(), request), spans: Spans::default() },
    };
    let (decoder, declared) = declared::choose(stored, request)?;
    let tables = choose_tables(&timeline.checkpoint, &current, declared, request)?;
    let revision = choose_revision(stored, request, &neighbours, &mut warnings)?;
    let has_entries = tables.iter().any(|table| table.has_snapshot());
    let outlook = || {
        let earlier = stored.checkpoint.as_ref().filter(|old| old.network == request.network.passphrase());
        let next = neighbours.reach(&request.tables.for_new_pipeline()).and_then(|last| last.checked_add(1));
        Outlook {
            chosen: earlier.map(Checkpoint::first_history_ledger),
            after_others: next.filter(|&next| !request.rewrite && request.range.end.is_none_or(|end| next <= end)),
            has_use_for_snapshot: has_entries && revision >= SNAPSHOT_REVISION,
        }
    };
    let origin = is_new(stored).then(|| find_origin(outlook())).transpose()?;
    if let Some(Beginning { first_ledger, snapshot }) = origin {
        let start_ledger = if let FirstSnapshot::At(at) = snapshot { at + 1 } else { first_ledger };
        timeline.checkpoint.start_ledger = start_ledger;
        timeline.checkpoint.history_from = (start_ledger < first_ledger).then_some(first_ledger);
    }
    let before = timeline.checkpoint.clone();
    decoder.iter().for_each(|decoder| timeline.declare(decoder));
    timeline.set_tables(&tables, revision)?;

    // Without the flag a pipeline keeps its list, even one that it has never used.
    let is_unused = is_new(stored) && stored.checkpoint.as_ref().is_some_and(|old| old.watchlist.is_some());
    let kept = is_unused.then(|| stored.spans.listed(&request.network));
    let list = request.watchlist.as_deref().or(kept.as_ref());
    let list_change = list.map(|list| timeline.watch(list, request.lookback)).transpose()?.unwrap_or_default();
    let follows_code = !timeline.code().is_empty();
    if follows_code && request.range.shard.is_some() {
        fault!(
            Usage,
            "a shard cannot follow contracts by their code: it does not see those that earlier ledgers have brought";
            "list their addresses in place of the Wasm's hash, or leave out --shard"
        );
    }
    // Without a table to fill, the archive still tells which contracts run the code.
    if request.snapshot && !has_entries && !follows_code {
        fault!(Usage, "--snapshot fills the tables of ledger entries, and none is among {}", TableId::list(&tables));
    }
    let first_snapshot = origin.map_or(FirstSnapshot::None, |origin| origin.snapshot);
    if (request.snapshot && has_entries) || first_snapshot != FirstSnapshot::None {
        timeline.want_snapshot()?;
    }
    if let FirstSnapshot::At(at) = first_snapshot {
        timeline.begin_snapshot(at, request.snapshot)?;
    }
    timeline.checkpoint.claim = Some(ClaimedRange { last_ledger: request.range.end });
    timeline.checkpoint.bid = None;

    let checkpoint = &timeline.checkpoint;
    let gained: Vec<_> = tables.iter().copied().filter(|table| !before.tables.contains_key(table.name())).collect();
    let is_held = holds(stored.checkpoint.as_ref(), checkpoint);
    neighbours.check(checkpoint, stored.checkpoint.as_ref(), is_held, request.rewrite, &mut warnings)?;
    warnings.extend(neighbours.gaps_beside(checkpoint));
    warnings.extend(neighbours.other_lists_before(checkpoint));
    warnings.extend(without_entries(checkpoint, &tables, request, &neighbours));
    for &table in gained.iter().filter(|table| stored.occupied.contains(table)) {
        neighbours.check_gap(table, &before, list_change.has_other_subjects(), &mut warnings)?;
    }
    let bid = (checkpoint.format.is_kafka() && !is_held).then(|| {
        let tables = checkpoint.tables.keys().cloned().collect();
        let mut bidding = before;
        bidding.bid = Some(Bid { tables, first_ledger: checkpoint.next_ledger(), last_ledger: request.range.end });
        // The stored spans stay until the claim, so the mark that they are checked by must stay too.
        bidding.watchlist = stored.checkpoint.as_ref().and_then(|old| old.watchlist.clone());
        bidding.links = stored.checkpoint.as_ref().and_then(|old| old.links.clone());
        bidding
    });
    Ok(Plan {
        span_changes: timeline.spans.changes_since(&stored.spans),
        declarations: decoder.filter(|it| stored.checkpoint.as_ref().is_none_or(|old| old.decoder() != Some(it))),
        timeline,
        bid,
        origin,
        list_change,
        warnings,
        obstacle: None,
    })
}

/// The warning for a run that would have entry tables, had it not come upon a pipeline without any, such as a backfill.
fn without_entries(
    checkpoint: &Checkpoint,
    tables: &[TableId],
    request: &Request,
    neighbours: &Neighbours,
) -> Option<String> {
    let is_expected = |table: TableId| {
        table.has_snapshot() && !checkpoint.dropped.contains_key(table.name()) && !neighbours.write(table)
    };
    let is_surprising = checkpoint.format.is_kafka()
        && request.tables.listed.is_none()
        && !tables.iter().any(|table| table.has_snapshot())
        && request.tables.for_new_pipeline().into_iter().any(is_expected);
    is_surprising.then(|| {
        format!(
            "this run goes on with pipeline {} and its tables, so it has no entry tables and takes no snapshot: \
             --add-tables entries --snapshot adds them. A backfill and a live stream each need their own --pipeline",
            request.name
        )
    })
}

/// Its start is yet to be set. Nothing was written under an earlier run's terms, so a mistake in them can still be mended.
fn fresh(unused: Option<&Checkpoint>, request: &Request) -> Checkpoint {
    let mut checkpoint = Checkpoint::new(request.network.passphrase(), request.format, 0);
    if let Some(unused) = unused {
        checkpoint.id.clone_from(&unused.id);
        checkpoint.counter = unused.counter;
    }
    checkpoint.shard = request.range.shard;
    checkpoint.all_shards = request.range.all_shards;
    checkpoint
}

/// Whether the stored claim already reserves all that the planned one does.
fn holds(stored: Option<&Checkpoint>, planned: &Checkpoint) -> bool {
    let reach = |checkpoint: &Checkpoint| checkpoint.claim.map(|claim| claim.last_ledger.unwrap_or(u32::MAX));
    stored.is_some_and(|stored| {
        (&stored.network, stored.format) == (&planned.network, planned.format)
            && stored.next_ledger() <= planned.next_ledger()
            && reach(stored) >= reach(planned)
            && planned.tables.keys().all(|name| stored.tables.contains_key(name))
    })
}

fn check_fit(stored: &Checkpoint, request: &Request) -> Result<()> {
    let anew = stored.format.start_anew();
    if stored.network != request.network.passphrase() {
        let theirs = request.network.passphrase();
        fault!(
            Mismatch,
            "the pipeline is of the network {:?}, but the source is of {theirs:?}", stored.network;
            "mend --source, or {anew}"
        );
    }
    if stored.format != request.format {
        fault!(
            Mismatch,
            "the pipeline writes {}, and this run would write {}", stored.format.describe(), request.format.describe();
            "use the same format, or {anew}"
        );
    }
    if stored.has_contract_filter() && request.watchlist.is_none() {
        let flags = Vec::from_iter(stored.contract_ids()?.iter().map(|id| format!("--watch {}", Strkey::Contract(id))));
        fault!(
            Mismatch,
            "the pipeline was filtered by --contract, which --watch has replaced";
            "to go on with those contracts' transactions and entries, give {}", flags.join(" ")
        );
    }
    if let Some((first, last)) = stored.shard.filter(|_| stored.shard != request.range.shard) {
        fault!(
            Mismatch,
            "this shard has ledgers {first} to {last}, and this run gives it others";
            "use the same range, or {anew}"
        );
    }
    let first = stored.start_ledger;
    let next = stored.next_ledger();
    let start = |asked: u32| match request.range.starts_by_time {
        true => format!("--start-time, at ledger {asked},"),
        false => format!("--start-ledger {asked}"),
    };
    // Another prefix would split the history.
    let apart = |ledgers: String| match stored.format.is_kafka() {
        true => format!("write history tables {ledgers} with another --pipeline"),
        false => anew.to_owned(),
    };
    match request.range.start_number() {
        Some(asked) if asked < first => fault!(
            Mismatch,
            "{} is before ledger {first}, where the pipeline began", start(asked);
            "leave it out to go on from {next}, or {}", apart(format!("up to ledger {}", stored.first_history_ledger() - 1))
        ),
        Some(asked) if asked > next.max(stored.history_from.unwrap_or(0)) => fault!(
            Mismatch,
            "{} would skip ledgers, since the pipeline's next is {next}", start(asked);
            "leave it out to go on from there, or {}", apart(format!("from ledger {asked} on"))
        ),
        _ => Ok(()),
    }
}

/// The built-in tables that the run writes, and then `declared`.
fn choose_tables(
    checkpoint: &Checkpoint,
    current: &[TableId],
    declared: Vec<TableId>,
    request: &Request,
) -> Result<Vec<TableId>> {
    let choice = &request.tables.of_built_in();
    let has_none = current.is_empty();
    let current = &current[..current.partition_point(|table| !table.is_declared())];
    let Chosen { added, dropped, tables: wanted } = match checkpoint.ledger {
        None if has_none || choice.listed.is_some() => {
            Chosen { added: Vec::new(), dropped: Vec::new(), tables: choice.for_new_pipeline() }
        }
        _ => choice.for_running_pipeline(current, checkpoint.epochs.tables_chosen_in()),
    };
    if wanted.is_empty() && declared.is_empty() {
        fault!(Usage, "no table is left to write");
    }
    let added = TableId::list(wanted.iter().filter(|table| !current.contains(table) && !added.contains(table)));
    let dropped = TableId::list(current.iter().filter(|table| !wanted.contains(table) && !dropped.contains(table)));
    let changes =
        [("--add-tables", added), ("--drop-tables", dropped)].into_iter().filter(|(_, names)| !names.is_empty());
    let flags: Vec<_> = changes.map(|(flag, names)| format!("{flag} {names}")).collect();
    if checkpoint.ledger.is_none() || flags.is_empty() {
        return Ok([wanted, declared].concat());
    }
    let way = match checkpoint.format {
        Format::Files => format!("export those, or {}", checkpoint.format.start_anew()),
        _ => format!(
            "leave out --tables to keep those, or change them from ledger {} on with {}",
            checkpoint.next_ledger(),
            flags.join(" ")
        ),
    };
    fault!(Mismatch, "the pipeline's tables are {}, and this run asks for others", TableId::list(current); "{way}")
}

fn choose_revision(
    stored: &Stored,
    request: &Request,
    neighbours: &Neighbours,
    warnings: &mut Vec<String>,
) -> Result<Revision> {
    let own = stored.checkpoint.as_ref().filter(|own| !own.tables.is_empty()).map(Checkpoint::revision);
    let theirs = neighbours.revision();
    let inherited = if is_new(stored) { theirs.or(own.filter(|_| !request.snapshot)) } else { own };
    let revision = request.revision.or(inherited).unwrap_or(Revision::LATEST);
    if let Some(own) = own.filter(|&own| revision < own && !is_new(stored)) {
        fault!(
            Mismatch,
            "the pipeline writes schema revision {own}, and a revision cannot be lowered to {revision}";
            "leave out --schema-revision, or {}", request.format.start_anew()
        );
    }
    if request.snapshot && revision < SNAPSHOT_REVISION {
        let need = format!("--snapshot needs schema revision {SNAPSHOT_REVISION}");
        if request.revision.is_some() {
            fault!(Usage, "{need}"; "give --schema-revision latest");
        }
        fault!(
            Mismatch,
            "{need}, and the rows that are there have revision {revision}";
            "once their readers are ready for it, raise it with --schema-revision latest"
        );
    }
    if let Some(theirs) = theirs.filter(|&theirs| theirs != revision) {
        warnings.push(format!(
            "this pipeline writes schema revision {revision}, and another under the same prefix writes {theirs}: \
             readers of the topics that they share must take both"
        ));
    }
    Ok(revision)
}
