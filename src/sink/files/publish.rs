//! Giving finished files their names, in a folder or in a bucket.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::ops::{Deref, RangeInclusive};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use serde::{Deserialize, Serialize};
use tempfile::TempPath;

use super::output::Output;
use crate::error::fault;
use crate::format::parquet::is_snapshot;
use crate::objects;
use crate::shutdown::RUNTIME;
use crate::tables::TableId;

/// A bucket that takes the finished files, which are then deleted here.
#[derive(Debug)]
pub struct Upload {
    pub store: objects::Objects,
    /// What each object's name starts with.
    pub prefix: String,
}

/// What a run's files hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    /// What some ledgers did.
    Ledgers,
    /// The entries as they stood after one.
    Snapshot,
}

/// How the files in one folder are named.
#[derive(Clone, Debug)]
pub enum Naming {
    /// `<first>-<last>-<table>`, with this extension.
    Ranges(&'static str),
    /// `<table>/<first>-<last>-<table>.parquet`. A table's folder holds only whole files, and no ledger twice.
    ByTable,
    /// There is one file, with this name.
    Single(String),
}

impl Naming {
    /// A whole file's path in the folder.
    fn name(&self, (first, last): (u32, u32), table: TableId) -> String {
        match self {
            Self::Ranges(extension) => format!("{first}-{last}-{table}.{extension}"),
            Self::ByTable => format!("{table}/{first}-{last}-{table}.parquet"),
            Self::Single(name) => name.clone(),
        }
    }

    /// What every name ends with.
    fn ending(&self) -> &str {
        match self {
            Self::Ranges(extension) => extension,
            Self::ByTable => "parquet",
            Self::Single(name) => name,
        }
    }
}

/// Where one kind of file goes.
#[derive(Debug)]
pub struct Destination {
    folder: PathBuf,
    naming: Naming,
    upload: Option<Upload>,
    /// The files that this run's take the place of, by their first ledger.
    outdated: BTreeSet<(u32, String)>,
}

/// A whole, synced file that is yet to get its name. Part of a stored format, under the checkpoint's version.
#[derive(Debug, Serialize, Deserialize)]
pub struct Pending {
    hidden: PathBuf,
    name: String,
}

impl Pending {
    pub fn first_ledger(&self) -> Option<u32> {
        parse_name(&self.name).map(|(first, ..)| first)
    }
}

/// A file that is being written. Dropping it deletes it, so that a failed run leaves no litter on a full disk.
#[derive(Debug)]
pub struct Hidden {
    path: TempPath,
    naming: Naming,
}

impl Hidden {
    /// Call it once the file is whole and synced.
    pub fn keep(self, range: (u32, u32), table: TableId) -> Result<Pending> {
        Ok(Pending { hidden: self.path.keep()?, name: self.naming.name(range, table) })
    }
}

impl Deref for Hidden {
    type Target = Path;

    fn deref(&self) -> &Path {
        &self.path
    }
}

impl Destination {
    /// Files are written in `folder`, and stay there unless there is an `upload`.
    pub fn new(folder: &Path, naming: Naming, upload: Option<Upload>) -> Result<Self> {
        let folder = std::path::absolute(folder).with_context(|| cannot_write(folder))?;
        Ok(Self { folder, naming, upload, outdated: BTreeSet::new() })
    }

    /// Makes the folders for a run over `range`, and refuses what stands in its way.
    pub(super) fn prepare(&mut self, content: Content, range: &RangeInclusive<u32>, tables: &[TableId]) -> Result<()> {
        make_folder(&self.folder)?;
        match &self.naming {
            _ if self.upload.is_some() => {}
            Naming::Ranges(_) => {}
            Naming::ByTable => tables.iter().try_for_each(|table| self.prepare_table(content, *table, range))?,
            Naming::Single(name) => {
                let path = self.folder.join(name);
                if path.symlink_metadata().is_ok_and(|found| !found.is_file()) {
                    fault!(Usage, "{} is in the way, and is not a plain file", path.display(); "remove it, or give -o - for standard output");
                }
            }
        }
        Ok(())
    }

    /// Readers take a table's folder whole, so an earlier run's file must either give way or lie outside `range`.
    fn prepare_table(&mut self, content: Content, table: TableId, range: &RangeInclusive<u32>) -> Result<()> {
        let folder = self.folder.join(table.name());
        make_folder(&folder)?;
        for (first, last, name) in files_in(&folder)? {
            if range.contains(&first) && range.contains(&last) {
                check_content(&folder.join(&name), content, last)?;
                self.outdated.insert((first, format!("{table}/{name}")));
            } else if first.max(*range.start()) <= last.min(*range.end()) {
                fault!(
                    Mismatch,
                    "{} has some of this run's ledgers, and others too, so they would stand twice", folder.join(name).display();
                    "take all of its ledgers into the range or none, or write to another folder"
                );
            }
        }
        Ok(())
    }

    /// Notes the files that a cursor at `next` does not count. A power cut can leave some, by losing its write.
    pub(super) fn outdate_from(&mut self, next: u32) -> Result<()> {
        let uncounted = files_in(&self.folder)?.into_iter().filter(|(first, ..)| *first >= next);
        self.outdated.extend(uncounted.map(|(first, _, name)| (first, name)));
        Ok(())
    }

    pub(super) fn create(&self, first: u32, table: TableId) -> Result<(Hidden, Output)> {
        let path = self.folder.join(format!(".{first}.{table}.{}.partial", self.naming.ending()));
        let file = Output::new(File::create(&path).with_context(|| cannot_write(&path))?, self.upload.is_some());
        Ok((Hidden { path: TempPath::try_from_path(path)?, naming: self.naming.clone() }, file))
    }

    pub(super) fn sync(&self) -> Result<()> {
        sync_folder(&self.folder)
    }

    fn publish(&self, Pending { hidden, name }: &Pending) -> Result<()> {
        if let Some(Upload { store, prefix }) = &self.upload {
            // Whatever the cause, a failed write fails the run.
            RUNTIME
                .block_on(store.upload(hidden, &format!("{prefix}{name}")))
                .map_err(|error| anyhow!("cannot upload: {error:#}"))?;
            return fs::remove_file(hidden).with_context(|| cannot_write(hidden));
        }
        if let Some((first, last, kind)) = parse_name(name) {
            let within = self.outdated.range((first, String::new())..).take_while(|(from, _)| *from <= last);
            for (_, old) in within.filter(|(_, old)| old != name && parse_name(old).is_some_and(|old| old.2 == kind)) {
                let path = self.folder.join(old);
                if path.exists() {
                    tracing::warn!("{name} takes the place of {old}");
                    fs::remove_file(&path).with_context(|| cannot_write(&path))?;
                }
            }
        }
        let path = self.folder.join(name);
        fs::rename(hidden, &path).with_context(|| cannot_write(&path))?;
        path.parent().filter(|parent| *parent != self.folder).map_or(Ok(()), sync_folder)
    }
}

/// A snapshot and a ledger's changes do not have each other's rows, so neither may take the other's place.
fn check_content(path: &Path, content: Content, last: u32) -> Result<()> {
    let file = File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
    let path = path.display();
    match (content, is_snapshot(&file)) {
        (Content::Ledgers, false) | (Content::Snapshot, true) => Ok(()),
        (Content::Ledgers, true) => fault!(
            Mismatch, "{path} is a snapshot, which this run's files would take the place of";
            "start at ledger {}, or write to another folder", last.saturating_add(1)
        ),
        (Content::Snapshot, false) => fault!(
            Mismatch, "{path} has that ledger's changes, which the snapshot would take the place of";
            "delete it, or write to another folder"
        ),
    }
}

fn make_folder(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).with_context(|| format!("cannot make the folder {}", folder.display()))
}

fn sync_folder(folder: &Path) -> Result<()> {
    File::open(folder).and_then(|folder| folder.sync_all()).with_context(|| cannot_write(folder))
}

/// The first ledger, the last and the name of each file in `folder` that is named for a range.
fn files_in(folder: &Path) -> Result<Vec<(u32, u32, String)>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).with_context(|| cannot_write(folder))? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        files.extend(parse_name(&name).map(|(first, last, _)| (first, last, name.clone())));
    }
    Ok(files)
}

/// The range in a file's name, and the rest of it.
fn parse_name(name: &str) -> Option<(u32, u32, &str)> {
    let mut parts = name.rsplit('/').next()?.splitn(3, '-');
    Some((parts.next()?.parse().ok()?, parts.next()?.parse().ok()?, parts.next()?))
}

/// Names each file that has no name yet.
pub fn publish(pending: &[Pending], destinations: &[&Destination]) -> Result<()> {
    for file in pending.iter().filter(|file| file.hidden.exists()) {
        let is_home =
            |to: &&&Destination| file.hidden.parent() == Some(&to.folder) && file.name.ends_with(to.naming.ending());
        let Some(destination) = destinations.iter().find(is_home) else {
            fault!(
                Mismatch,
                "the last run left {} unnamed: run once more with the same outputs",
                file.hidden.display()
            );
        };
        destination.publish(file)?;
    }
    destinations.iter().try_for_each(|destination| destination.sync())
}

pub fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}
