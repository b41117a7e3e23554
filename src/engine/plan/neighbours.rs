//! What the other pipelines under a prefix leave to this one.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use anyhow::Result;
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::engine::range::Shard;
use crate::error::{Cause, fault};
use crate::schema::{Kind, Revision};
use crate::sink::Neighbour;
use crate::state::{Checkpoint, Coverage, Runs};
use crate::tables::TableId;

pub struct Neighbours(Vec<Footprint>);

/// What one other pipeline has written or reserved.
#[derive(Default)]
struct Footprint {
    name: String,
    /// Whether it is our pipeline or one of its shards.
    is_family: bool,
    checkpoint: Option<Checkpoint>,
    /// Why the record is only partly understood, if so.
    doubt: Option<String>,
    /// The tables that it holds now.
    tables: BTreeSet<String>,
    covers: Vec<(RangeInclusive<u32>, BTreeSet<String>)>,
}

/// The fields that every format of the checkpoint documents.
#[derive(Deserialize)]
struct Outline {
    tables: BTreeMap<String, IgnoredAny>,
    #[serde(default)]
    start_ledger: u32,
    #[serde(default)]
    shard: Option<(u32, u32)>,
}

impl Footprint {
    fn read(neighbour: &Neighbour, own_name: &str) -> Self {
        let is_family = Shard::family(&neighbour.name) == Shard::family(own_name);
        let footprint = Self { name: neighbour.name.clone(), is_family, ..Self::default() };
        match Checkpoint::from_bytes(&neighbour.record) {
            Ok(checkpoint) => footprint.of_checkpoint(checkpoint, neighbour.is_earlier),
            Err(error) => footprint.of_unknown(&neighbour.record, &error),
        }
    }

    fn of_checkpoint(mut self, checkpoint: Checkpoint, is_earlier: bool) -> Self {
        self.tables = checkpoint.tables.keys().cloned().collect();
        self.covers.extend(checkpoint.written().map(|(ledgers, tables)| (ledgers, tables.clone())));
        self.covers.extend(checkpoint.claimed().map(|ledgers| (ledgers, self.tables.clone())));
        // Of two bids, the later yields, so a later one is no obstacle.
        if let Some(bid) = checkpoint.bid.as_ref().filter(|_| is_earlier) {
            let first = bid.first_ledger.max(checkpoint.first_history_ledger());
            self.tables.extend(bid.tables.clone());
            self.covers.push((first..=bid.last_ledger.unwrap_or(u32::MAX), bid.tables.clone()));
        }
        Self { checkpoint: Some(checkpoint), ..self }
    }

    /// A record that cannot be read is taken to cover whatever it does not rule out. Only a newer release's, or one
    /// under a name of our own family, is taken for a pipeline's at all.
    fn of_unknown(mut self, record: &[u8], error: &anyhow::Error) -> Self {
        let is_newer = Cause::of(error) == Some(Cause::Mismatch);
        let every_table = || TableId::BUILT_IN.iter().map(|table| table.name().to_owned()).collect();
        let (ledgers, tables) = match serde_json::from_slice::<Outline>(record) {
            Ok(Outline { tables, start_ledger, shard }) => {
                (start_ledger..=shard.map_or(u32::MAX, |(_, last)| last), tables.into_keys().collect())
            }
            Err(_) if is_newer || self.is_family => (0..=u32::MAX, every_table()),
            Err(_) => (0..=u32::MAX, BTreeSet::new()),
        };
        self.covers.push((ledgers, tables.clone()));
        Self { tables, doubt: Some(format!("{error:#}")), ..self }
    }

    fn caveat(&self) -> String {
        self.doubt.as_ref().map_or_else(String::new, |doubt| format!(", for all that its record tells ({doubt})"))
    }

    fn is_in_use(&self) -> bool {
        !self.tables.is_empty() || self.covers.iter().any(|(_, tables)| !tables.is_empty())
    }

    /// The ledgers and history tables that it shares with the rest of `planned`'s claim.
    fn overlap(&self, planned: &Checkpoint, history: &[TableId]) -> Option<(RangeInclusive<u32>, String)> {
        let (first, last) = planned.claimed()?.into_inner();
        let mut found: Option<RangeInclusive<u32>> = None;
        let mut tables = BTreeSet::new();
        for (ledgers, theirs) in &self.covers {
            let shared: Vec<_> = history.iter().filter(|table| theirs.contains(table.name())).collect();
            let both = first.max(*ledgers.start())..=last.min(*ledgers.end());
            if !shared.is_empty() && !both.is_empty() {
                tables.extend(shared);
                let so_far = found.unwrap_or(both.clone());
                found = Some(*so_far.start().min(both.start())..=*so_far.end().max(both.end()));
            }
        }
        Some((found?, TableId::list(tables)))
    }
}

impl Neighbours {
    pub fn read(neighbours: &[Neighbour], own_name: &str, warnings: &mut Vec<String>) -> Self {
        let footprints: Vec<_> = neighbours.iter().map(|neighbour| Footprint::read(neighbour, own_name)).collect();
        for Footprint { name, doubt, .. } in &footprints {
            let warning = |doubt| format!("the record {name:?} in the checkpoint topic is not understood: {doubt}");
            warnings.extend(doubt.as_ref().map(warning));
        }
        Self(footprints)
    }

    fn in_use(&self) -> impl Iterator<Item = (&str, &Checkpoint)> {
        let in_use = self.0.iter().filter(|other| other.is_in_use());
        in_use.filter_map(|other| Some((other.name.as_str(), other.checkpoint.as_ref()?)))
    }

    /// The newest revision that any of them writes.
    pub fn revision(&self) -> Option<Revision> {
        self.in_use().filter(|(_, theirs)| !theirs.tables.is_empty()).map(|(_, theirs)| theirs.revision()).max()
    }

    /// The last ledger that any of them has written or claimed of the history tables among `tables`. A shard speaks for
    /// those that have yet to start.
    pub fn reach(&self, tables: &[TableId]) -> Option<u32> {
        let is_shared = |theirs: &BTreeSet<String>| {
            tables.iter().any(|table| table.kind() == Kind::History && theirs.contains(table.name()))
        };
        let reach = |other: &Footprint| {
            let own = other.covers.iter().filter(|(_, theirs)| is_shared(theirs)).map(|(ledgers, _)| *ledgers.end());
            let of_all_shards = other.checkpoint.as_ref().and_then(|theirs| theirs.all_shards);
            Some(own.max()?.max(of_all_shards.map_or(0, |(_, last)| last)))
        };
        self.0.iter().filter_map(reach).max()
    }

    /// Warnings of the ledgers that nobody has, between `planned` and the others. Shards start in any order.
    pub fn gaps_beside(&self, planned: &Checkpoint) -> Vec<String> {
        let all = Vec::from_iter(self.in_use().chain([("", planned)]));
        let last = planned.claim.and_then(|claim| claim.last_ledger).unwrap_or(u32::MAX);
        let warning = |Coverage { tables, missing, .. }| {
            let missing = missing.next_to(planned.first_history_ledger(), last);
            (!missing.is_empty() && planned.shard.is_none()).then(|| {
                format!(
                    "no pipeline has written or claimed {missing} of {}, so the topics have a gap: fill it with a run \
                     of another --pipeline",
                    tables.join(",")
                )
            })
        };
        Coverage::of(&all).into_iter().filter_map(warning).collect()
    }

    /// Warnings for a new pipeline, of the ledgers before it that others have only for a watchlist that is not its own.
    pub fn other_lists_before(&self, planned: &Checkpoint) -> Vec<String> {
        let warning = |(name, theirs): (&str, &Checkpoint)| {
            let (mut ledgers, mut tables) = (Runs::default(), BTreeSet::new());
            let claimed = theirs.claimed().zip(theirs.epochs.last().map(|epoch| &epoch.tables));
            for (run, their_tables) in theirs.written().chain(claimed) {
                let run = *run.start()..=planned.first_history_ledger().saturating_sub(1).min(*run.end());
                for table in their_tables.iter().filter(|table| planned.tables.contains_key(*table)) {
                    if !run.is_empty() && theirs.is_narrowed(table, *run.start()) {
                        ledgers.add(run.clone());
                        tables.insert(table.as_str());
                    }
                }
            }
            (!ledgers.is_empty()).then(|| {
                format!(
                    "pipeline {name} covers {ledgers} of {} only for its watchlist, so whatever else this pipeline \
                     keeps has no rows there: for a whole history, stream from that start under another --topic-prefix",
                    Vec::from_iter(tables).join(",")
                )
            })
        };
        let differs = |(_, theirs): &(&str, &Checkpoint)| theirs.list_digest() != planned.list_digest();
        self.in_use().filter(|_| planned.ledger.is_none()).filter(differs).filter_map(warning).collect()
    }

    /// Whether any of them holds `table`.
    pub fn write(&self, table: TableId) -> bool {
        self.0.iter().any(|other| other.tables.contains(table.name()))
    }

    /// Refuses a claim on what another has. What the pipeline has written is not judged again. What it
    /// `has_claimed` before can only have been overlapped on purpose, or by a bid that has lost and was never withdrawn.
    pub fn check(
        &self,
        planned: &Checkpoint,
        stored: Option<&Checkpoint>,
        has_claimed: bool,
        rewrite: bool,
        warnings: &mut Vec<String>,
    ) -> Result<()> {
        let may_rewrite = rewrite || has_claimed;
        if planned.ledger.is_none() {
            self.check_prefix(planned)?;
        }
        let tables = planned.table_ids()?;
        let is_held = |table: &TableId| stored.is_some_and(|stored| stored.is_writing(*table));
        let history: Vec<_> = tables.iter().copied().filter(|table| table.kind() == Kind::History).collect();
        for other in &self.0 {
            let name = &other.name;
            let caveat = other.caveat();
            // With two writers, a compacted topic could keep an entry's older state.
            let shared = tables.iter().filter(|table| table.kind().is_compacted() && !is_held(table));
            let shared = TableId::list(shared.filter(|table| other.tables.contains(table.name())));
            if !shared.is_empty() {
                fault!(
                    Mismatch,
                    "pipeline {name} already writes {shared} under this prefix{caveat}, and a compacted topic has one writer";
                    "leave them out with --tables, use another --topic-prefix, or release them by running {name} with \
                     --drop-tables"
                );
            }
            let has_lost = has_claimed && other.checkpoint.as_ref().is_some_and(|theirs| theirs.bid.is_some());
            let Some((ledgers, shared)) = other.overlap(planned, &history).filter(|_| !has_lost) else { continue };
            let overlap = format!("pipeline {name} covers {} of {shared}{caveat}", Runs::from(ledgers));
            let their_list = other.checkpoint.as_ref().and_then(Checkpoint::list_digest);
            let has_other_list = their_list.zip(planned.list_digest()).is_some_and(|(theirs, ours)| theirs != ours);
            if has_other_list && !other.is_family && !may_rewrite {
                fault!(
                    Mismatch,
                    "{overlap} for another watchlist, so the transactions that involve both lists would stand twice";
                    "use another --topic-prefix, or add these subjects to the list of {name}, with a --lookback that \
                     reaches far enough. To have those transactions twice, give --rewrite"
                );
            }
            if other.is_family || !may_rewrite {
                let (same_shards, new_name) = if other.is_family {
                    (", or the same shards as before", " and another --pipeline")
                } else {
                    ("", "")
                };
                fault!(
                    Mismatch,
                    "{overlap}, so this run would write their rows twice";
                    "choose a range apart from it{same_shards}. To write them again on purpose, give --rewrite{new_name}"
                );
            }
            warnings.push(format!("{overlap} too, so their rows will be in the topics twice"));
        }
        Ok(())
    }

    /// Pipelines under one prefix share `commits` at least.
    fn check_prefix(&self, planned: &Checkpoint) -> Result<()> {
        for (name, theirs) in self.in_use() {
            if theirs.network != planned.network {
                fault!(
                    Mismatch,
                    "pipeline {name} writes the network {:?} under this prefix, and the source is of {:?}", theirs.network, planned.network;
                    "mend --source, or use another --topic-prefix"
                );
            }
            if theirs.format != planned.format {
                fault!(
                    Mismatch,
                    "pipeline {name} writes {} under this prefix, and this run would write {}", theirs.format.describe(), planned.format.describe();
                    "use the same format, or another --topic-prefix"
                );
            }
        }
        Ok(())
    }

    /// Refuses to take up an entry table whose rows have missed changes. `own` is the checkpoint without the table.
    pub fn check_gap(
        &self,
        table: TableId,
        own: &Checkpoint,
        list_changes: bool,
        warnings: &mut Vec<String>,
    ) -> Result<()> {
        let next = own.next_ledger();
        let theirs = self.0.iter().filter_map(|other| other.checkpoint.as_ref()?.dropped.get(table.name()).copied());
        let ours = own.dropped.get(table.name()).map(|&first| if list_changes { 0 } else { first });
        let missed = match theirs.chain(ours).max() {
            Some(first) if next <= first => return Ok(()),
            Some(first @ 1..) => format!("ledgers {first} to {}", next - 1),
            None if own.ledger.is_none() => {
                let doubt =
                    format!("the topic of {table} has rows already: those of entries that changed since stay stale");
                warnings.extend(self.in_use().next().map(|_| doubt));
                return Ok(());
            }
            _ => "the time since it was last written".to_owned(),
        };
        fault!(
            Mismatch,
            "the topic of {table} lacks the changes of {missed}, so it would show old entries as if they were current";
            "delete that topic first, and add --snapshot to fill it again"
        )
    }
}
