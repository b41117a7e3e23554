//! Comparing a pipeline's topics with its source. It only reads, so it is safe beside a running stream.
//!
//! A range can have billions of rows, so the comparison has rounds, each for what the one before could not settle:
//!
//! 1. [`survey`] keeps a count and a sum of hashes for each topic and ledger. Equal bytes end here.
//! 2. [`detail`] compares the records of the ledgers whose sums differ, by value, and finds their allowances.
//! 3. [`compaction`] follows single keys through the compacted topics.
//!
//! [`replays`] compares the rows that were written later for subjects that joined a watchlist.
//! With a history archive, [`archive`] then compares the state that the compacted topics hold.

mod actual;
mod archive;
mod commits;
mod compaction;
mod detail;
mod earlier;
mod expected;
mod explain;
mod exporters;
mod ledger;
mod record;
mod replays;
mod report;
mod row;
mod scope;
mod spill;
mod survey;
mod sweeps;
mod tombstones;

use anyhow::{Result, ensure};

pub use self::report::{Allowance, Folded, Place, Report};
use self::scope::Scope;
use self::survey::Survey;
use crate::error::fault;
use crate::failpoint::failpoint;
use crate::kafka::Client;
use crate::ledger::on_deep_stack;
use crate::shutdown::Shutdown;
use crate::source::archive::Archive;
use crate::source::{Prefetch, Source};
use crate::state::{Coverage, Runs, Timeline};
use crate::tables::TableId;

/// Reads a pipeline and its shards as they stand, each with its name.
pub type Timelines<'a> = &'a (dyn Fn() -> Result<Vec<(String, Timeline)>> + Sync);

pub struct VerifyRequest<'a> {
    pub source: &'a dyn Source,
    pub archive: Option<&'a dyn Archive>,
    pub client: &'a Client,
    pub prefix: &'a str,
    pub pipeline: &'a str,
    pub timelines: Timelines<'a>,
    /// Of all the pipelines under the prefix.
    pub coverage: Vec<Coverage>,
    pub first_ledger: Option<u32>,
    pub last_ledger: Option<u32>,
    /// The tables to compare, as far as they were written. `None` for all.
    pub tables: Option<Vec<TableId>>,
    /// Those of them that must have been written.
    pub required: Vec<TableId>,
    pub threads: usize,
    pub prefetch: Prefetch,
    pub shutdown: &'a Shutdown,
}

/// Compares the topics of a pipeline and its shards with the source, and with the archive if there is one.
pub fn verify(request: &VerifyRequest) -> Result<Report> {
    let scope = scope_of(request)?;
    let unloaded = scope.parts.iter().filter(|part| part.checkpoint().jobs.has_snapshot());
    let mut report = Report {
        forgotten: scope.forgotten.clone(),
        gaps: request.coverage.iter().filter_map(|set| asked_of(request, set, &set.gaps)).collect(),
        other_lists: other_lists(request, &scope),
        unloaded: unloaded.map(|part| part.name.clone()).collect(),
        ..Report::default()
    };
    // A pipeline that has only loaded its snapshot has no ledger to compare, and still a state.
    let is_past_the_end = request.first_ledger.is_some()
        && scope.parts.iter().all(|part| part.ledgers.is_empty())
        && scope.parts.iter().any(|part| !part.committed().is_empty());
    let archive = request.archive.filter(|_| !is_past_the_end);
    on_deep_stack(|| {
        let (survey, suspects) = Survey::take(request, &scope, &mut report)?;
        failpoint("verify-surveyed")?;
        let doubts = detail::compare(request, &scope, &survey, suspects, &mut report)?;
        doubts.settle(request, &scope, &survey, &mut report)?;
        replays::compare(request, &scope, &mut report)?;
        let Some(archive) = archive else { return Ok(()) };
        archive::compare(request, archive, &scope, &survey, &mut report)?;
        archive.clear()
    })?;
    ensure!(
        !scope.runs.is_empty() || report.folded.is_some(),
        "pipeline {} has committed no ledger of this range{}",
        request.pipeline,
        if scope.forgotten.is_empty() { "" } else { " whose terms its checkpoint still has" }
    );
    Ok(report)
}

/// Those of `ledgers` and of the set's tables that the request is about, if any are.
fn asked_of(request: &VerifyRequest, set: &Coverage, ledgers: &Runs) -> Option<(Runs, Vec<String>)> {
    let is_wanted =
        |name: &&String| request.tables.as_ref().is_none_or(|wanted| wanted.iter().any(|table| table.name() == *name));
    let ledgers = ledgers.within(request.first_ledger.unwrap_or(0), request.last_ledger.unwrap_or(u32::MAX));
    let tables = Vec::from_iter(set.tables.iter().filter(is_wanted).cloned());
    (!ledgers.is_empty() && !tables.is_empty()).then_some((ledgers, tables))
}

fn other_lists(request: &VerifyRequest, scope: &Scope) -> Vec<(String, Runs, Vec<String>)> {
    let list_of = |name: &str| Some(scope.parts.iter().find(|part| part.name == name)?.checkpoint().list_digest());
    let mut found = Vec::new();
    for set in &request.coverage {
        for (name, ledgers) in &set.watched {
            if list_of(name).zip(list_of(request.pipeline)).is_some_and(|(theirs, ours)| theirs != ours) {
                found.extend(asked_of(request, set, ledgers).map(|(ledgers, tables)| (name.clone(), ledgers, tables)));
            }
        }
    }
    found
}

fn scope_of(request: &VerifyRequest) -> Result<Scope> {
    let named = request.pipeline;
    let pipelines = (request.timelines)()?;
    let passphrase = request.source.network().passphrase();
    if let Some((name, other)) = pipelines.iter().find(|(_, timeline)| timeline.checkpoint.network != passphrase) {
        let network = &other.checkpoint.network;
        fault!(Mismatch, "pipeline {name} is of the network {network:?}, and the source is not"; "mend --source");
    }
    let parts = scope::parts(pipelines, named, request.first_ledger, request.last_ledger)?;
    let mut tables = scope::tables(&parts)?;
    if let Some(table) = request.required.iter().find(|table| !tables.contains(table)) {
        fault!(Usage, "pipeline {named} does not write {table}");
    }
    tables.retain(|table| request.tables.as_ref().is_none_or(|wanted| wanted.contains(table)));
    Scope::new(parts, tables.into_iter().collect())
}
