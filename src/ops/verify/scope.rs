//! Which ledgers and tables are compared, and which pipeline wrote each under which terms.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use anyhow::{Result, bail};

use super::report::Overlap;
use crate::format::Encoding;
use crate::kafka::Topic;
use crate::schema::Kind;
use crate::state::{Checkpoint, Format, RELEASE, TableMark, Timeline};
use crate::tables::TableId;

/// One pipeline, or one shard, with the ledgers of it that are compared. Those may be none.
pub struct Part {
    pub name: String,
    pub timeline: Timeline,
    pub ledgers: RangeInclusive<u32>,
}

impl Part {
    pub fn checkpoint(&self) -> &Checkpoint {
        &self.timeline.checkpoint
    }

    pub fn committed(&self) -> RangeInclusive<u32> {
        committed(self.checkpoint())
    }

    /// The release that wrote `ledger`, unless it is this one. A first snapshot counts as the start ledger's.
    pub fn earlier_release(&self, ledger: u32) -> Option<&str> {
        let checkpoint = self.checkpoint();
        let epoch = checkpoint.epochs.at(ledger.max(checkpoint.start_ledger))?;
        Some(epoch.release.as_str()).filter(|release| *release != RELEASE)
    }
}

fn committed(checkpoint: &Checkpoint) -> RangeInclusive<u32> {
    checkpoint.start_ledger..=checkpoint.last_ledger()
}

/// What each pipeline has committed of the range. Ledgers that were asked for but that none has written are an error.
pub fn parts(
    pipelines: Vec<(String, Timeline)>,
    named: &str,
    first: Option<u32>,
    last: Option<u32>,
) -> Result<Vec<Part>> {
    let mut written: Vec<_> = pipelines.iter().map(|(_, timeline)| committed(&timeline.checkpoint)).collect();
    written.retain(|ledgers| !ledgers.is_empty());
    written.sort_by_key(|ledgers| *ledgers.start());
    let mut parts = Vec::new();
    for (name, timeline) in pipelines {
        let (start, end) = committed(&timeline.checkpoint).into_inner();
        // Shards answer together for a range with both ends, since one of them may never have started.
        let is_alone = name == named || first.is_none() || last.is_none();
        let (low, high) = timeline.checkpoint.shard.filter(|_| is_alone).unwrap_or((0, u32::MAX));
        let from = first.unwrap_or(start).max(low);
        let to = last.unwrap_or(end).min(high);
        let lacking =
            written.iter().fold(from, |next, run| if run.contains(&next) { run.end().saturating_add(1) } else { next });
        if lacking <= to {
            let runs: Vec<_> = written.iter().map(|run| format!("{} to {}", run.start(), run.end())).collect();
            let runs =
                if runs.is_empty() { "no ledger".to_owned() } else { format!("only ledgers {}", runs.join(", ")) };
            bail!("pipeline {named} has committed {runs}, so ledger {lacking} of the range is missing");
        }
        parts.push(Part { name, timeline, ledgers: from.max(start)..=to.min(end) });
    }
    Ok(parts)
}

/// The tables that any of `parts` writes, or has written.
pub fn tables(parts: &[Part]) -> Result<BTreeSet<TableId>> {
    let mut tables = BTreeSet::new();
    for checkpoint in parts.iter().map(Part::checkpoint) {
        for (_, epoch) in checkpoint.epochs.up_to(u32::MAX) {
            tables.extend(epoch.table_ids(&checkpoint.catalog)?);
        }
    }
    Ok(tables)
}

/// Ledgers that were all written by the same parts, under the same terms.
pub struct Run {
    pub ledgers: RangeInclusive<u32>,
    pub writers: Vec<Author>,
}

pub struct Author {
    /// Its index in [`Scope::parts`].
    pub part: usize,
    /// The compared tables that it wrote.
    pub tables: Vec<TableId>,
}

impl Run {
    /// The first part that wrote the ledgers to `topic`.
    pub fn writer_of(&self, topic: Topic) -> Option<usize> {
        let wrote = |writer: &&Author| !matches!(topic, Topic::Table(table) if !writer.tables.contains(&table));
        self.writers.iter().find(wrote).map(|writer| writer.part)
    }
}

pub struct Scope {
    pub parts: Vec<Part>,
    pub tables: Vec<TableId>,
    /// In order.
    pub runs: Vec<Run>,
    pub forgotten: Vec<RangeInclusive<u32>>,
}

impl Scope {
    pub fn new(parts: Vec<Part>, tables: Vec<TableId>) -> Result<Self> {
        let mut edges = BTreeSet::new();
        for part in parts.iter().filter(|part| !part.ledgers.is_empty()) {
            let firsts = part.timeline.runs_up_to(*part.ledgers.end()).into_iter().map(|run| *run.start());
            edges.extend(firsts.filter(|first| part.ledgers.contains(first)));
            edges.extend([*part.ledgers.start(), part.ledgers.end().saturating_add(1)]);
        }
        let mut runs = Vec::new();
        let mut forgotten: Vec<RangeInclusive<u32>> = Vec::new();
        for (&first, &next) in edges.iter().zip(edges.iter().skip(1)) {
            let mut writers = Vec::new();
            for (index, part) in parts.iter().enumerate().filter(|(_, part)| part.ledgers.contains(&first)) {
                if part.checkpoint().epochs.at(first).is_some_and(|epoch| epoch.forgotten) {
                    let joined = forgotten.pop_if(|before| before.end() + 1 >= first);
                    forgotten.push(joined.map_or(first, |before| *before.start())..=next - 1);
                    continue;
                }
                let mut written = part.checkpoint().tables_at(first)?;
                written.retain(|table| tables.contains(table));
                writers.push(Author { part: index, tables: written });
            }
            runs.extend((!writers.is_empty()).then(|| Run { ledgers: first..=next - 1, writers }));
        }
        Ok(Self { parts, tables, runs, forgotten })
    }

    /// `commits`, then the tables' topics.
    pub fn topics(&self) -> impl Iterator<Item = Topic> {
        std::iter::once(Topic::Commits).chain(self.tables.iter().copied().map(Topic::Table))
    }

    pub fn format(&self) -> Format {
        self.parts.first().map_or(Format::Avro, |part| part.checkpoint().format)
    }

    /// What gives the topics' values, without a registry's framing.
    pub fn encoding(&self) -> Encoding {
        if self.format() == Format::Json { Encoding::Json } else { Encoding::Avro(Default::default()) }
    }

    pub fn run_at(&self, ledger: u32) -> Option<&Run> {
        let run = self.runs.get(self.runs.partition_point(|run| *run.ledgers.end() < ledger))?;
        run.ledgers.contains(&ledger).then_some(run)
    }

    /// The part whose records of `ledger` in `topic` are compared, if any are.
    pub fn writer_of(&self, topic: Topic, ledger: u32) -> Option<&Part> {
        Some(&self.parts[self.run_at(ledger)?.writer_of(topic)?])
    }

    /// The release that wrote `ledger` to `topic`, unless it is this one.
    pub fn earlier_release(&self, topic: Topic, ledger: u32) -> Option<&str> {
        self.writer_of(topic, ledger)?.earlier_release(ledger)
    }

    /// The mark of the topic's table, if the writer of `ledger` has written that table ever since.
    pub fn mark_since(&self, topic: Topic, ledger: u32) -> Option<&TableMark> {
        let marks = &self.writer_of(topic, ledger)?.checkpoint().tables;
        marks.get(topic.suffix()).filter(|mark| mark.first_ledger <= ledger)
    }

    /// Where two parts have written the same ledgers to history tables.
    pub fn overlaps(&self) -> Vec<Overlap> {
        let mut overlaps: Vec<Overlap> = Vec::new();
        for run in &self.runs {
            for (at, one) in run.writers.iter().enumerate() {
                for other in &run.writers[at + 1..] {
                    let mut tables = one.tables.clone();
                    tables.retain(|table| table.kind() == Kind::History && other.tables.contains(table));
                    let pipelines = [one, other].map(|writer| self.parts[writer.part].name.clone());
                    let goes_on = |before: &&mut Overlap| {
                        (&before.pipelines, &before.tables, before.ledgers.end() + 1)
                            == (&pipelines, &tables, *run.ledgers.start())
                    };
                    if let Some(before) = overlaps.iter_mut().find(goes_on) {
                        before.ledgers = *before.ledgers.start()..=*run.ledgers.end();
                    } else if !tables.is_empty() {
                        overlaps.push(Overlap { pipelines, ledgers: run.ledgers.clone(), tables });
                    }
                }
            }
        }
        overlaps
    }
}
