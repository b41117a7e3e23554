//! Where one kind of file goes: from the look at what is there, to the names of finished files.

use std::collections::VecDeque;
use std::fs::File;
use std::ops::Deref;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use tempfile::TempPath;

use super::admission::{Admission, Admitted, Intent, columns_of};
use super::holdings::{Holdings, whole_state_through};
use super::label::{Columns, Label};
use super::names::{Ledgers, Naming, OWN_FOLDER, Part, Series};
use super::output::Output;
use super::reservation::Reservation;
use super::store::{Store, cannot_write, make_folder, names_in, own, remove_file, sync_folder};
use super::swap;
use crate::error::fault;
use crate::objects::{Allowed, Objects};
use crate::tables::TableId;

/// The owner of the unfinished files of every run that keeps no cursor.
const NO_CURSOR: &str = "run";

#[derive(Debug)]
pub struct Destination {
    store: Store,
    naming: Naming,
    /// The local folder in which files are made.
    workshop: PathBuf,
    /// What tells this run's unfinished files from those that another's cursor counts.
    owner: String,
    reservation: Option<Reservation>,
    /// The old files in the run's range that it has yet to replace, by their first ledger.
    outdated: VecDeque<Part>,
    /// Until the first files are named.
    admitted: Option<Admitted>,
}

/// A whole, synced file that is yet to get its name. Part of a stored format, under the checkpoint's version.
#[derive(Debug, Serialize, Deserialize)]
pub struct Pending {
    pub(super) hidden: PathBuf,
    name: String,
}

impl Pending {
    pub(super) fn part(&self) -> Option<Part> {
        Part::at(&self.name)
    }
}

/// A file that has no name yet. Dropping it deletes it, so that a failed run leaves no litter on a full disk.
#[derive(Debug)]
pub struct Hidden {
    path: TempPath,
    naming: Naming,
    table: TableId,
}

impl Hidden {
    /// Call it once the file is whole and synced.
    pub fn keep(self, ledgers: Ledgers) -> Result<Pending> {
        Ok(Pending { hidden: self.path.keep()?, name: self.naming.path(ledgers, self.table) })
    }
}

impl Deref for Hidden {
    type Target = Path;

    fn deref(&self) -> &Path {
        &self.path
    }
}

impl Destination {
    pub fn in_folder(folder: &Path, naming: Naming) -> Result<Self> {
        let root = absolute(folder)?;
        let workshop = if matches!(naming, Naming::Single(_)) { root.clone() } else { root.join(OWN_FOLDER) };
        Ok(Self::new(Store::Folder(root), naming, workshop))
    }

    /// Files are made in `workshop`, and deleted there once they are uploaded.
    pub fn in_bucket(objects: Objects, workshop: &Path, naming: Naming) -> Result<Self> {
        Ok(Self::new(Store::Bucket(objects), naming, absolute(workshop)?))
    }

    fn new(store: Store, naming: Naming, workshop: PathBuf) -> Self {
        let owner = NO_CURSOR.to_owned();
        Self { store, naming, workshop, owner, reservation: None, outdated: VecDeque::new(), admitted: None }
    }

    /// The output, spelt one way.
    pub fn place(&self) -> String {
        self.store.describe("")
    }

    pub(super) fn set_cursor(&mut self, id: &str) {
        self.owner = id.chars().filter(char::is_ascii_alphanumeric).take(8).collect();
    }

    fn series(&self, tables: &[TableId]) -> Vec<Series> {
        tables.iter().map(|&table| self.naming.series(table)).collect()
    }

    fn holdings(&self, tables: &[TableId]) -> Result<Option<Holdings>> {
        Holdings::of(&self.store, &self.series(tables))
    }

    /// Whether the output is there, as far as that shows: with its label, or else as a folder.
    pub(super) fn exists(&self, with_label: bool) -> Result<bool> {
        Ok(match &self.store {
            store if with_label => Label::read(store)? != Allowed::Yes(None),
            Store::Folder(root) => root.exists(),
            Store::Bucket(_) => true,
        })
    }

    /// Whether each of `tables` is known to have a file with `ledger`.
    pub(super) fn has_ledger(&self, ledger: u32, tables: &[TableId]) -> Result<bool> {
        let holdings = self.holdings(tables)?.unwrap_or_default();
        let has = |series| holdings.files(series).iter().any(|part| part.ledgers.covers(Ledgers::only(ledger)));
        Ok(self.series(tables).iter().all(has))
    }

    /// The names of the tables that have a folder of Parquet files in it: built-in ones, and those of its label.
    pub fn table_names(&self) -> Result<Vec<String>> {
        let mut all = self.series(TableId::BUILT_IN);
        if let Allowed::Yes(Some(label)) = Label::read(&self.store)? {
            all.extend(Vec::from_iter(label.files.into_keys().filter(|series| !all.contains(series))));
        }
        let holdings =
            Holdings::of(&self.store, &all)?.with_context(|| format!("{} may not be listed", self.place()))?;
        let filled = all.iter().filter(|series| !holdings.files(series).is_empty());
        Ok(filled.filter_map(|series| series.folder().strip_suffix('/')).map(str::to_owned).collect())
    }

    /// The columns of those of `tables` that have files.
    pub(super) fn columns(&self, tables: &[TableId]) -> Result<Vec<(TableId, Vec<String>)>> {
        let holdings = self.holdings(tables)?.unwrap_or_default();
        let label = if let Allowed::Yes(label) = Label::read(&self.store)? { label } else { None };
        let mut all = Vec::new();
        for (&table, series) in tables.iter().zip(self.series(tables)) {
            let known = label.as_ref().and_then(|label| label.files.get(&series));
            all.extend(columns_of(&self.store, &holdings, &series, known)?.map(|columns| (table, columns)));
        }
        Ok(all)
    }

    /// The last ledger before `before` up to which a snapshot of `table` is followed by every ledger's changes.
    pub(super) fn whole_state_through(&self, table: TableId, before: u32) -> Result<Option<u32>> {
        let holdings = self.holdings(&[table])?.unwrap_or_default();
        whole_state_through(&self.store, holdings.files(&self.naming.series(table)), before)
    }

    /// The ledgers of each file of `tables`.
    pub(super) fn ranges(&self, tables: &[TableId]) -> Result<Vec<Ledgers>> {
        Ok(self.holdings(tables)?.unwrap_or_default().all().map(|part| part.ledgers).collect())
    }

    pub(super) fn mend(&self) -> Result<()> {
        if matches!(self.naming, Naming::Single(_)) { Ok(()) } else { swap::finish_all(&self.store) }
    }

    /// Reserves `ledgers`, mends what other runs left half done, and notes the files that are to give way.
    pub(super) fn open(&mut self, ledgers: Ledgers, tables: &[TableId]) -> Result<Option<Holdings>> {
        self.reservation = None;
        if let Store::Folder(root) = &self.store {
            self.reservation = Some(Reservation::new(root, self.series(tables), ledgers)?);
        }
        self.mend()?;
        let holdings = self.holdings(tables)?;
        let old = holdings.iter().flat_map(Holdings::all).filter(|old| old.ledgers.overlaps(ledgers));
        self.outdated = old.cloned().collect();
        self.outdated.make_contiguous().sort_unstable();
        Ok(holdings)
    }

    /// Refuses a run that would lose or double anything, or mix its rows with others.
    pub(super) fn admit(&mut self, intent: Intent, columns: &dyn Fn(TableId) -> Columns) -> Result<()> {
        if let Naming::Single(name) = &self.naming {
            let is_in_the_way = |root: &PathBuf| root.join(name).symlink_metadata().is_ok_and(|found| !found.is_file());
            if matches!(&self.store, Store::Folder(root) if is_in_the_way(root)) {
                let path = self.store.describe(name);
                fault!(Usage, "{path} is in the way, and is not a plain file"; "remove it, or give -o - for standard output");
            }
            return Ok(());
        }
        let holdings = self.open(intent.ledgers, intent.tables)?.unwrap_or_else(|| {
            let place = self.place();
            tracing::warn!(
                "{place} may not be listed, so a file of an earlier run is replaced only if it has the same name"
            );
            Holdings::default()
        });
        let admission = Admission { store: &self.store, naming: &self.naming, holdings: &holdings, intent };
        self.admitted = Some(admission.check(columns)?);
        Ok(())
    }

    /// Makes the folders and the label for a run that was admitted, and deletes what its killed forerunners left.
    pub(super) fn begin(&mut self, intent: Intent) -> Result<()> {
        make_folder(&self.workshop)?;
        let Some(admitted) = &self.admitted else { return Ok(()) };
        self.store_label(&admitted.label, admitted.voids_label)?;
        if let Store::Folder(root) = &self.store {
            admitted.label.files.keys().try_for_each(|series| make_folder(&root.join(series.folder())))?;
        }
        // Runs without a cursor name their files alike, so none may begin between the look and the deletions.
        let _turn = self.reservation.as_ref().map(Reservation::turn);
        let is_alone = self.reservation.as_ref().map_or(Ok(false), Reservation::is_alone)?;
        let is_litter = |name: &&String| {
            let first = self.naming.first_of_unfinished(name, intent.tables, &self.owner);
            first.is_some_and(|first| is_alone || intent.ledgers.covers(Ledgers::only(first)))
        };
        for name in names_in(&self.workshop)?.iter().filter(is_litter) {
            remove_file(&self.workshop.join(name))?;
        }
        for name in self.store.list(&own(""))?.unwrap_or_default().iter().filter(is_litter) {
            self.store.try_remove(&own(name))?;
        }
        Ok(())
    }

    /// The contracts and Wasms that its files followed before `ledger`, for a run that was just admitted.
    pub(super) fn followed_before(&self, ledger: u32) -> impl Iterator<Item = ([u8; 32], [u8; 32])> {
        let all = self.admitted.iter().flat_map(|admitted| admitted.label.followed.iter());
        all.filter(move |&(.., first)| first < ledger).map(|(contract, wasm, _)| (contract, wasm))
    }

    /// Adds to the output's label, unless it is a single file, which has none.
    pub(super) fn add_to_label(&self, more: &Label) -> Result<()> {
        if matches!(self.naming, Naming::Single(_)) { Ok(()) } else { self.store_label(more, false) }
    }

    fn store_label(&self, label: &Label, is_void: bool) -> Result<()> {
        let _turn = self.reservation.as_ref().map(Reservation::turn);
        label.store(&self.store, is_void)
    }

    pub(super) fn create(&self, first: u32, table: TableId) -> Result<(Hidden, Output)> {
        let path = self.workshop.join(self.naming.unfinished(first, table, &self.owner));
        let is_read_again = matches!(self.store, Store::Bucket(_));
        let file = Output::new(File::create(&path).with_context(|| cannot_write(&path))?, is_read_again);
        Ok((Hidden { path: TempPath::try_from_path(path)?, naming: self.naming.clone(), table }, file))
    }

    /// Makes the entries of the hidden files in their folder durable.
    pub(super) fn sync(&self) -> Result<()> {
        sync_folder(&self.workshop)
    }

    /// Whether no old file has both `ledger` and the next, so that new files up to it can take the place of whole ones.
    pub(super) fn may_part_after(&self, ledger: u32) -> bool {
        self.outdated.iter().take_while(|old| old.ledgers.first <= ledger).all(|old| old.ledgers.last <= ledger)
    }

    /// Whether `file` was made for this destination. Releases up to 0.2 made theirs in the output's root.
    pub(super) fn is_home_of(&self, file: &Pending) -> bool {
        let folder = file.hidden.parent();
        let is_root = matches!(&self.store, Store::Folder(root) if folder == Some(root));
        (folder == Some(&self.workshop) || is_root) && self.naming.may_give(&file.name)
    }

    /// Deletes the files, of `ledgers`, whose series another run has meanwhile given all of those in longer files.
    pub(super) fn drop_overtaken(&self, files: &[Pending], ledgers: Ledgers) -> Result<()> {
        for (file, new) in
            files.iter().filter(|file| self.is_home_of(file)).filter_map(|file| Some((file, file.part()?)))
        {
            let old = || self.outdated.iter().filter(|old| old.series == new.series).map(|old| old.ledgers);
            let held: u64 = old().map(|old| old.shared_with(ledgers).count()).sum();
            if held == ledgers.count() && old().any(|old| !ledgers.covers(old)) {
                remove_file(&file.hidden)?;
            }
        }
        Ok(())
    }

    /// Names `files`, in place of the old files that have their ledgers.
    pub(super) fn publish(&mut self, files: &[&Pending]) -> Result<()> {
        // In a bucket, another run that began at the same moment may have overwritten the label.
        if let Some(admitted) = self.admitted.take() {
            self.store_label(&admitted.label, false)?;
        }
        let parts = Vec::from_iter(files.iter().filter_map(|file| file.part()));
        let last = parts.iter().map(|part| part.ledgers.last).max().unwrap_or(0);
        let reached = self.outdated.partition_point(|old| old.ledgers.first <= last);
        let old = Vec::from_iter(self.outdated.drain(..reached));
        let old = self.giving_way(old, &parts)?;
        let new = Vec::from_iter(files.iter().map(|file| (file.hidden.as_path(), file.name.as_str())));
        if old.is_empty() {
            new.iter().try_for_each(|(file, name)| self.store.put(file, name))?;
            self.store.sync(parts.iter().map(|part| part.series.folder()).chain([""]))?;
        } else {
            let others = if old.len() > 1 { format!(" and {} more", old.len() - 1) } else { String::new() };
            tracing::info!("new files take the place of {}{others}", self.store.describe(&old[0]));
            swap::run(&self.store, &new, old)?;
        }
        files.iter().try_for_each(|file| remove_file(&file.hidden))?;
        self.reservation.iter_mut().try_for_each(|reservation| reservation.release_through(last))
    }

    /// The paths of those `old` files that must be deleted for `new` ones.
    fn giving_way(&self, old: Vec<Part>, new: &[Part]) -> Result<Vec<String>> {
        let mut paths = Vec::new();
        for old in old.into_iter().filter(|old| !new.contains(old)) {
            let heirs = new.iter().filter(|new| new.series == old.series);
            match heirs.map(|new| new.ledgers.shared_with(old.ledgers).count()).sum::<u64>() {
                0 => {}
                shared if shared == old.ledgers.count() => paths.push(old.path),
                _ => fault!(
                    Mismatch, "{} has some of the ledgers that the last run left unnamed, and others too", self.store.describe(&old.path);
                    "delete it, or go on with another --state-dir"
                ),
            }
        }
        Ok(paths)
    }
}

/// Without `.` and a final slash.
fn absolute(folder: &Path) -> Result<PathBuf> {
    Ok(std::path::absolute(folder).with_context(|| cannot_write(folder))?.components().collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ledger::Network;
    use crate::schema::{Form, Revision};
    use crate::sink::files::{Content, Provenance};

    #[test]
    fn the_unfinished_file_of_a_shard_that_began_a_moment_later_is_litter_only_once_that_has_died() {
        let folder = tempfile::tempdir().unwrap();
        let mut output = Destination::in_folder(folder.path(), Naming::ByTable).unwrap();
        let intent = Intent {
            content: Content::Ledgers,
            ledgers: Ledgers { first: 2, last: 9 },
            batch_size: 8,
            tables: &[TableId::TRADES],
            provenance: &Provenance::new(&Network::pubnet(), None),
            is_resumed: false,
            decoder: None,
            brings_state: false,
        };
        output.admit(intent, &|table| Columns::of(table, Form::Stream, Revision::LATEST)).unwrap();
        let lock = output.workshop.join("other.lock");
        std::fs::write(&lock, r#"{"series":[],"ledgers":{"first":10,"last":17}}"#).unwrap();
        let lock = File::open(lock).unwrap();
        lock.lock().unwrap();
        let (theirs, _) = output.create(10, TableId::TRADES).unwrap();

        output.begin(intent).unwrap();
        assert!(theirs.exists());

        lock.unlock().unwrap();
        output.begin(intent).unwrap();
        assert!(!theirs.exists());
    }
}
