//! An ordered map on sled, with atomic writes of any size.
//!
//! In layout 1, every key is one of sled's. In layout 2, only the keys from `x` on are. The others, the rows, are in
//! [blocks](super::block), since sled's memory grows with the number of its keys:
//!
//! | sled's key | Value |
//! |---|---|
//! | `\0v` | The layout's version, as one byte. Layout 1 has none |
//! | `\0w` | Nothing. It says that the staged changes are committed |
//! | `\0w<n, 4 bytes>` | A block of staged changes |
//! | `\x01<key>` | The block of the rows up to `key`, and above those of the block before |
//! | `\x02` | The block of the rows above all others |
//!
//! A batch holds every page that it touches in memory, so a large write goes in steps, each an atomic batch. What the
//! first step leaves is staged before it, and that step also sets `\0w`. After a crash, a store with that key applies
//! the staged changes again, which does no harm to those that were applied. A store without it has had no step.

use std::ops::{Bound, RangeBounds};
use std::path::Path;

use anyhow::{Result, bail};
use bytes::Bytes;

use super::block::{self, Packer};
use super::changes::Change;
use super::tree::Tree;
use crate::state::refuse_newer;

const VERSION: u8 = 2;
const VERSION_KEY: &[u8] = b"\0v";
const STAGED: &[u8] = b"\0w";
const BLOCK: &[u8] = b"\x01";
const LAST_BLOCK: &[u8] = b"\x02";
/// The first key that is not a row's.
const ROWS_END: &[u8] = b"x";

/// A write to one row compresses its whole block again, and sled's memory grows with the number of blocks.
const BLOCK_BYTES: usize = 16 << 10;
const STAGED_BLOCK_BYTES: usize = 128 << 10;
/// What one step may read and write, in bytes before compression.
const STEP_BYTES: usize = 4 << 20;
/// What a key counts towards a step for the rest of its page.
const PAGE_BYTES: usize = 4 << 10;

pub type Entry = (Bytes, Bytes);

#[derive(Debug)]
pub struct Store {
    tree: Tree,
    is_packed: bool,
}

/// One atomic batch of a write.
#[derive(Default)]
struct Step {
    writes: Vec<Change>,
    bytes: usize,
}

impl Step {
    fn has_room(&self) -> bool {
        self.bytes < STEP_BYTES
    }
}

impl Store {
    /// Opens or makes a store, and completes a write that a crash has cut short. A new store has layout 1.
    pub fn open(path: &Path) -> Result<Self> {
        let tree = Tree::open(path)?;
        let is_packed = match tree.get(VERSION_KEY)?.as_deref() {
            None => false,
            Some(&[version]) if version >= VERSION => {
                refuse_newer("the store", version.into(), VERSION.into()).map(|()| true)?
            }
            Some(_) => bail!("the store's version is damaged"),
        };
        let store = Self { tree, is_packed };
        if store.tree.get(STAGED)?.is_some() {
            for staged in store.staged() {
                store.write_in_steps(&block::unpack(&staged?.1)?)?;
            }
        }
        store.unstage()?;
        Ok(store)
    }

    pub fn is_packed(&self) -> bool {
        self.is_packed
    }

    pub fn has_rows(&self) -> Result<bool> {
        Ok(self.entries(Bound::Unbounded)?.first().is_some_and(|(key, _)| key < ROWS_END))
    }

    /// Gives layout 2 to a store that has no rows.
    pub fn start_packing(&mut self) -> Result<()> {
        self.tree.apply(&[(VERSION_KEY.into(), Some(vec![VERSION].into()))])?;
        self.is_packed = true;
        Ok(())
    }

    fn is_in_block(&self, key: &[u8]) -> bool {
        self.is_packed && key < ROWS_END
    }

    pub fn get(&self, key: &[u8]) -> Result<Option<Bytes>> {
        if !self.is_in_block(key) {
            return self.tree.get(key);
        }
        let (_, rows) = self.block(Bound::Included(&block_name(key)))?;
        let row = rows.iter().find(|(found, _)| found == key).and_then(|(_, row)| row.as_deref());
        // A copy, or a caller that keeps many rows would keep all their blocks.
        Ok(row.map(Bytes::copy_from_slice))
    }

    /// The next few entries from `from` on, in order. There are none only at the end.
    pub fn entries(&self, from: Bound<&[u8]>) -> Result<Vec<Entry>> {
        let key = match from {
            Bound::Included(key) | Bound::Excluded(key) => key,
            Bound::Unbounded => &[],
        };
        if !self.is_in_block(key) {
            return Ok(Vec::from_iter(self.tree.first(from)?));
        }
        let is_wanted = |(key, _): &Entry| RangeBounds::<[u8]>::contains(&(from, Bound::Unbounded), &key[..]);
        let (mut name, mut rows) = self.block(Bound::Included(&block_name(key)))?;
        loop {
            let entries: Vec<_> =
                rows.into_iter().filter_map(|(key, row)| Some((key, row?))).filter(is_wanted).collect();
            if !entries.is_empty() {
                return Ok(entries);
            }
            if name == LAST_BLOCK {
                return self.entries(Bound::Included(ROWS_END));
            }
            (name, rows) = self.block(Bound::Excluded(&name))?;
        }
    }

    /// The name and the rows of the first block from `from` on.
    fn block(&self, from: Bound<&[u8]>) -> Result<(Bytes, Vec<Change>)> {
        match self.tree.first(from)?.filter(|(name, _)| name <= LAST_BLOCK) {
            Some((name, stored)) => Ok((name, block::unpack(&stored)?)),
            None => Ok((LAST_BLOCK.into(), Vec::new())),
        }
    }

    /// Applies `changes`, which are in the order of their keys, durably, and atomically with regard to a crash. Nothing
    /// must read the store meanwhile, or after an error, until it is opened again.
    pub fn write(&self, changes: &[Change]) -> Result<()> {
        if !self.is_packed {
            return self.tree.apply(changes);
        }
        let rest = self.commit(changes)?;
        if rest.is_empty() {
            return Ok(());
        }
        self.write_in_steps(rest)?;
        self.unstage()
    }

    /// Makes `changes` durable, and returns those of them that are only staged so far.
    pub fn commit<'c>(&self, mut changes: &'c [Change]) -> Result<&'c [Change]> {
        let mut packer = Packer::new()?;
        let mut first = self.next_step(&mut changes, &mut packer)?;
        if !changes.is_empty() {
            self.stage(changes, &mut packer)?;
            first.writes.push((STAGED.into(), Some(Bytes::new())));
        }
        self.tree.apply(&first.writes)?;
        Ok(changes)
    }

    /// As [`Self::write`] on layout 2, but a crash may leave only the first of the changes.
    pub fn write_in_steps(&self, mut changes: &[Change]) -> Result<()> {
        let mut packer = Packer::new()?;
        while !changes.is_empty() {
            self.tree.apply(&self.next_step(&mut changes, &mut packer)?.writes)?;
        }
        Ok(())
    }

    /// Takes from the front of `changes` what fits a step.
    fn next_step(&self, changes: &mut &[Change], packer: &mut Packer) -> Result<Step> {
        let mut step = Step::default();
        while let Some(change) = changes.first().filter(|_| step.has_room()) {
            if self.is_in_block(&change.0) {
                self.rewrite_block(changes, &mut step, packer)?;
            } else {
                step.bytes += PAGE_BYTES + block::size(change) + self.tree.get(&change.0)?.map_or(0, |old| old.len());
                step.writes.extend(changes.split_off_first().cloned());
            }
        }
        Ok(step)
    }

    /// Takes the changes to the block of the first one. It leaves some of those only if the step is then full, so no
    /// step reads a block that it has changed.
    fn rewrite_block(&self, changes: &mut &[Change], step: &mut Step, packer: &mut Packer) -> Result<()> {
        let (mut name, mut old_rows) = self.block(Bound::Included(&block_name(&changes[0].0)))?;
        let mut rows = Vec::new();
        loop {
            let is_inside = |key: &[u8]| name.strip_prefix(BLOCK).map_or(key < ROWS_END, |last| key <= last);
            let mut old = old_rows.into_iter().peekable();
            while let Some(change) = changes.first().filter(|(key, _)| is_inside(key) && step.has_room()) {
                rows.extend(std::iter::from_fn(|| old.next_if(|(key, _)| *key < change.0)));
                old.next_if(|(key, _)| *key == change.0);
                rows.extend(changes.split_off_first().filter(|(_, row)| row.is_some()).cloned());
                step.bytes += block::size(change);
            }
            rows.extend(old);
            step.bytes += BLOCK_BYTES;
            let is_small = rows.iter().map(block::size).sum::<usize>() < BLOCK_BYTES / 4;
            if !is_small || name == LAST_BLOCK || !step.has_room() {
                break;
            }
            // Its rows join the next block, or removals would leave ever more blocks for as many rows.
            step.writes.push((name.clone(), None));
            (name, old_rows) = self.block(Bound::Excluded(&name))?;
        }
        let mut runs: Vec<_> = block::cut(&rows, BLOCK_BYTES).collect();
        let last = runs.pop();
        for run in runs {
            step.writes.push((block_name(&run[run.len() - 1].0), Some(packer.pack(run)?)));
        }
        step.writes.push((name, last.map(|run| packer.pack(run)).transpose()?));
        Ok(())
    }

    pub fn stage(&self, changes: &[Change], packer: &mut Packer) -> Result<()> {
        let mut numbers = 0_u32..;
        for step in block::cut(changes, STEP_BYTES) {
            let writes = block::cut(step, STAGED_BLOCK_BYTES)
                .zip(&mut numbers)
                .map(|(run, number)| Ok(([STAGED, &number.to_be_bytes()].concat().into(), Some(packer.pack(run)?))));
            self.tree.apply(&writes.collect::<Result<Vec<_>>>()?)?;
        }
        Ok(())
    }

    /// The staged blocks.
    fn staged(&self) -> impl Iterator<Item = Result<Entry>> {
        let entries = super::entries(Bound::Excluded(STAGED), |from| Ok(Vec::from_iter(self.tree.first(from)?)));
        super::while_under(STAGED, entries)
    }

    /// Removes what is staged. The mark goes first, for some of the staged changes alone are no write to complete.
    fn unstage(&self) -> Result<()> {
        let mut removals = Vec::from_iter(self.tree.get(STAGED)?.map(|_| (STAGED.into(), None)));
        loop {
            for staged in self.staged().take(STEP_BYTES / STAGED_BLOCK_BYTES) {
                removals.push((staged?.0, None));
            }
            if removals.is_empty() {
                return Ok(());
            }
            self.tree.apply(&std::mem::take(&mut removals))?;
        }
    }
}

fn block_name(last_key: &[u8]) -> Bytes {
    [BLOCK, last_key].concat().into()
}
