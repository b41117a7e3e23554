//! Giving finished files their names, in a folder or in a bucket.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::ops::Deref;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use serde::{Deserialize, Serialize};
use tempfile::TempPath;

use super::output::Output;
use crate::error::fault;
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

/// Where one kind of file goes.
#[derive(Debug)]
pub struct Destination {
    folder: PathBuf,
    extension: &'static str,
    upload: Option<Upload>,
    /// Files that the cursor does not count, by their first ledger. A power cut can leave some, by losing its write.
    uncounted: BTreeSet<(u32, String)>,
}

/// A whole, synced file that is yet to get its name. Part of a stored format, under the checkpoint's version.
#[derive(Debug, Serialize, Deserialize)]
pub struct Pending {
    hidden: PathBuf,
    name: String,
}

/// A file that is being written. Dropping it deletes it, so that a failed run leaves no litter on a full disk.
#[derive(Debug)]
pub struct Hidden {
    path: TempPath,
    extension: &'static str,
}

impl Hidden {
    /// Call it once the file is whole and synced.
    pub fn keep(self, (first, last): (u32, u32), table: TableId) -> Result<Pending> {
        Ok(Pending { hidden: self.path.keep()?, name: format!("{first}-{last}-{table}.{}", self.extension) })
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
    pub fn new(folder: &Path, extension: &'static str, upload: Option<Upload>) -> Result<Self> {
        let folder = std::path::absolute(folder).with_context(|| cannot_write(folder))?;
        Ok(Self { folder, extension, upload, uncounted: BTreeSet::new() })
    }

    pub(super) fn prepare(&self) -> Result<()> {
        fs::create_dir_all(&self.folder).with_context(|| format!("cannot make the folder {}", self.folder.display()))
    }

    pub(super) fn note_files_from(&mut self, next: u32) -> Result<()> {
        for entry in fs::read_dir(&self.folder).with_context(|| cannot_write(&self.folder))? {
            let name = entry?.file_name().to_string_lossy().into_owned();
            if let Some((first, _, _)) = parse_name(&name).filter(|&(first, _, _)| first >= next) {
                self.uncounted.insert((first, name));
            }
        }
        Ok(())
    }

    pub(super) fn create(&self, first: u32, table: TableId) -> Result<(Hidden, Output)> {
        let path = self.folder.join(format!(".{first}.{table}.{}.partial", self.extension));
        let file = Output::new(File::create(&path).with_context(|| cannot_write(&path))?, self.upload.is_some());
        Ok((Hidden { path: TempPath::try_from_path(path)?, extension: self.extension }, file))
    }

    pub(super) fn sync(&self) -> Result<()> {
        File::open(&self.folder).and_then(|folder| folder.sync_all()).with_context(|| cannot_write(&self.folder))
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
            let within = self.uncounted.range((first, String::new())..).take_while(|(from, _)| *from <= last);
            for (_, old) in within.filter(|(_, old)| old != name && parse_name(old).is_some_and(|old| old.2 == kind)) {
                let path = self.folder.join(old);
                if path.exists() {
                    tracing::warn!("{name} takes the place of {old}, which the cursor did not count");
                    fs::remove_file(&path).with_context(|| cannot_write(&path))?;
                }
            }
        }
        fs::rename(hidden, self.folder.join(name)).with_context(|| cannot_write(&self.folder.join(name)))
    }
}

/// The range in a file's name, and the rest of it.
fn parse_name(name: &str) -> Option<(u32, u32, &str)> {
    let mut parts = name.splitn(3, '-');
    Some((parts.next()?.parse().ok()?, parts.next()?.parse().ok()?, parts.next()?))
}

/// Names each file that has no name yet.
pub fn publish(pending: &[Pending], destinations: &[&Destination]) -> Result<()> {
    for file in pending.iter().filter(|file| file.hidden.exists()) {
        let is_home =
            |to: &&&Destination| file.hidden.parent() == Some(&to.folder) && file.name.ends_with(to.extension);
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
