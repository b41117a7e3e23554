//! The one history of a prefix: which ledgers its pipelines have written or claimed, and which none has.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use serde::{Serialize, Serializer};

use super::checkpoint::Checkpoint;
use crate::schema::Kind;
use crate::tables::TableId;

impl Checkpoint {
    /// Where its history tables begin. Its entry tables may begin earlier, at a snapshot.
    pub fn first_history_ledger(&self) -> u32 {
        self.history_from.unwrap_or(self.start_ledger)
    }

    /// The ledgers from [`first_history_ledger`](Self::first_history_ledger) on that it has committed, in runs with
    /// their tables.
    pub fn written(&self) -> impl Iterator<Item = (RangeInclusive<u32>, &BTreeSet<String>)> {
        let runs = self.epochs.up_to(self.last_ledger());
        runs.map(|(ledgers, epoch)| (self.first_history_ledger().max(*ledgers.start())..=*ledgers.end(), &epoch.tables))
            .filter(|(ledgers, _)| !ledgers.is_empty())
    }

    /// Those that it has reserved for its tables, and has yet to write.
    pub fn claimed(&self) -> Option<RangeInclusive<u32>> {
        let ledgers = self.next_ledger().max(self.first_history_ledger())..=self.claim?.last_ledger.unwrap_or(u32::MAX);
        (!ledgers.is_empty()).then_some(ledgers)
    }

    /// Whether it has written a ledger to a history table that `other` has written to the same.
    pub fn repeats(&self, other: &Self) -> bool {
        self.written().any(|(ours, tables)| {
            other.written().any(|(theirs, their_tables)| {
                ours.start().max(theirs.start()) <= ours.end().min(theirs.end())
                    && tables.intersection(their_tables).any(|name| self.is_history(name))
            })
        })
    }

    /// The ledgers of which it has written to a history table only what its watchlist kept.
    pub fn watched(&self, table: &str) -> Runs {
        let mut runs = Runs::default();
        for (ledgers, _) in self.written().filter(|(_, tables)| tables.contains(table)) {
            if self.is_narrowed(table, *ledgers.start()) {
                runs.add(ledgers);
            }
        }
        runs
    }

    /// Whether a watchlist chooses the rows of `ledger` in `table`, and that is a history table.
    pub fn is_narrowed(&self, table: &str, ledger: u32) -> bool {
        self.epochs.at(ledger).is_some_and(|epoch| epoch.watched)
            && self.is_history(table)
            && self.catalog.named(table).is_none_or(TableId::has_owners)
    }

    /// Equal for two pipelines that have the same subjects now, or that both have no watchlist.
    pub fn list_digest(&self) -> Option<&str> {
        self.watchlist.as_ref().map(|mark| mark.list_digest.as_str())
    }

    /// A table that this release does not know is a contract's.
    fn is_history(&self, table: &str) -> bool {
        self.catalog.named(table).is_none_or(|table| table.kind() == Kind::History)
    }
}

/// Ascending runs of ledgers that do not touch. One without an end reaches to `u32::MAX`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Runs(Vec<(u32, u32)>);

impl Runs {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add(&mut self, ledgers: RangeInclusive<u32>) {
        self.0.push(ledgers.into_inner());
        self.0.sort_unstable();
        self.0.dedup_by(|later, earlier| {
            let touches = later.0 <= earlier.1.saturating_add(1);
            if touches {
                earlier.1 = earlier.1.max(later.1);
            }
            touches
        });
    }

    /// The ledgers that it lacks between its own first and last, or those of `range`.
    fn holes(&self, range: &Self) -> Self {
        let (mut next, mut holes) = (None, Self::default());
        let first = self.0.iter().chain(&range.0).map(|run| run.0).min();
        for &(from, to) in &self.0 {
            holes.0.extend(next.or(first).filter(|&next| next < from).map(|next| (next, from - 1)));
            next = Some(to.saturating_add(1));
        }
        holes.0.extend(next.zip(range.0.last().map(|run| run.1)).filter(|(next, last)| next <= last));
        holes
    }

    /// Its ledgers that `other` lacks.
    fn without(&self, other: &Self) -> Self {
        if other.is_empty() {
            return self.clone();
        }
        let lacking = other.holes(self);
        Self(self.0.iter().flat_map(|&(first, last)| lacking.within(first, last).0).collect())
    }

    /// Its ledgers from `first` to `last`.
    pub fn within(&self, first: u32, last: u32) -> Self {
        let cut = self.0.iter().map(|&(from, to)| (from.max(first), to.min(last)));
        Self(cut.filter(|(from, to)| from <= to).collect())
    }

    /// Its runs that end just before `first`, or begin just after `last`.
    pub fn next_to(&self, first: u32, last: u32) -> Self {
        Self(self.0.iter().copied().filter(|&(from, to)| to.saturating_add(1) == first || from - 1 == last).collect())
    }
}

impl From<RangeInclusive<u32>> for Runs {
    fn from(ledgers: RangeInclusive<u32>) -> Self {
        Self(vec![ledgers.into_inner()])
    }
}

impl std::fmt::Display for Runs {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let run = |&(first, last): &(u32, u32)| match last {
            u32::MAX => format!("from {first} on"),
            _ if first == last => first.to_string(),
            _ => format!("{first} to {last}"),
        };
        let noun = if matches!(self.0[..], [(first, last)] if first == last) { "ledger" } else { "ledgers" };
        write!(f, "{noun} {}", Vec::from_iter(self.0.iter().map(run)).join(", "))
    }
}

/// Pairs of a first and a last ledger, which is null for a run without an end.
impl Serialize for Runs {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_seq(self.0.iter().map(|&(first, last)| (first, (last < u32::MAX).then_some(last))))
    }
}

/// What all pipelines together have of some history tables.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Coverage {
    pub tables: Vec<String>,
    /// Written for the whole network.
    pub covered: Runs,
    /// Written only for a watchlist, by the pipeline whose list it was.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub watched: BTreeMap<String, Runs>,
    /// Reserved, and not written yet.
    pub claimed: Runs,
    /// Neither, though earlier and later ones are, or though they belong to a range of which other shards have begun.
    pub missing: Runs,
    /// Missing, or not written between what one pipeline has written and what another has. The time for which a
    /// pipeline had dropped a table is not among them.
    #[serde(skip)]
    pub gaps: Runs,
}

impl Coverage {
    /// One for each set of tables that have the same ledgers.
    pub fn of(pipelines: &[(&str, &Checkpoint)]) -> Vec<Self> {
        let mut tables = BTreeMap::new();
        for (_, pipeline) in pipelines {
            let names = pipeline.written().flat_map(|(_, tables)| tables).chain(pipeline.tables.keys());
            for name in names.filter(|name| pipeline.is_history(name)) {
                tables.entry(name).or_insert_with(|| Self::of_table(name, pipelines));
            }
        }
        let mut sets: Vec<Self> = Vec::new();
        for (name, coverage) in tables {
            match sets.iter_mut().find(|set| **set == Self { tables: set.tables.clone(), ..coverage.clone() }) {
                Some(set) => set.tables.push(name.clone()),
                None => sets.push(Self { tables: vec![name.clone()], ..coverage }),
            }
        }
        sets
    }

    fn of_table(table: &str, pipelines: &[(&str, &Checkpoint)]) -> Self {
        let mut coverage = Self::default();
        let [mut taken, mut spanned, mut reserved, mut sharded] = <[Runs; 4]>::default();
        for (_, pipeline) in pipelines {
            let mut first = None;
            for (ledgers, _) in pipeline.written().filter(|(_, tables)| tables.contains(table)) {
                spanned.add(*first.get_or_insert(*ledgers.start())..=*ledgers.end());
                taken.add(ledgers.clone());
                if !pipeline.is_narrowed(table, *ledgers.start()) {
                    coverage.covered.add(ledgers);
                }
            }
            if pipeline.tables.contains_key(table) {
                pipeline.all_shards.into_iter().for_each(|(first, last)| sharded.add(first..=last));
                if let Some(ledgers) = pipeline.claimed() {
                    reserved.add(first.unwrap_or(*ledgers.start())..=*ledgers.end());
                    taken.add(ledgers.clone());
                    coverage.claimed.add(ledgers);
                }
            }
        }
        for &(name, pipeline) in pipelines {
            let ledgers = pipeline.watched(table).without(&coverage.covered);
            coverage.watched.extend((!ledgers.is_empty()).then(|| (name.to_owned(), ledgers)));
        }
        spanned.0.iter().for_each(|&(first, last)| reserved.add(first..=last));
        let mut gaps = spanned.holes(&Runs::default());
        reserved.holes(&sharded).0.into_iter().for_each(|(first, last)| gaps.add(first..=last));
        Self { missing: taken.holes(&sharded), gaps, ..coverage }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn ledgers(runs: &Runs) -> BTreeSet<u32> {
        runs.0.iter().flat_map(|&(first, last)| first..=last).collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn holes_are_what_no_run_has(parts in prop::collection::vec((2..60u32, 0..9u32), 1..6), from in 2..70u32) {
            let mut runs = Runs::default();
            parts.iter().for_each(|&(first, more)| runs.add(first..=first + more));
            let all = BTreeSet::from_iter(parts.iter().flat_map(|&(first, more)| first..=first + more));

            let hull = from.min(*all.first().unwrap())..=(from + 5).max(*all.last().unwrap());
            prop_assert!(runs.0.windows(2).all(|pair| pair[0].1 + 1 < pair[1].0));
            prop_assert_eq!(&ledgers(&runs), &all);
            prop_assert_eq!(ledgers(&runs.holes(&(from..=from + 5).into())), &BTreeSet::from_iter(hull) - &all);
            let other = Runs::from(from..=from + 5);
            prop_assert_eq!(ledgers(&runs.without(&other)), &all - &ledgers(&other));
            prop_assert_eq!(ledgers(&other.without(&runs)), &ledgers(&other) - &all);
        }
    }
}
