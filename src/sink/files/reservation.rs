//! Keeps two runs from writing the same ledgers into one local folder at once. A bucket has no such lock.
//!
//! Each run holds a lock on a file that says what it is yet to write. The system frees it however the run ends. On a
//! file system without locks, every other run looks dead.

use std::fs::{self, File, TryLockError};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::names::{Ledgers, OWN_FOLDER, Series};
use super::store::{cannot_write, make_folder, names_in, remove_file};
use crate::error::fault;
use crate::state::random_id;

const ENDING: &str = ".lock";

/// What the names of this process's locks start with. Its JSON and its Parquet may share a folder.
static PROCESS: LazyLock<String> = LazyLock::new(random_id);

#[derive(Debug, Serialize, Deserialize)]
struct Work {
    series: Vec<Series>,
    ledgers: Ledgers,
}

#[derive(Debug)]
pub struct Reservation {
    folder: PathBuf,
    path: PathBuf,
    file: File,
    work: Work,
}

impl Reservation {
    pub fn new(root: &Path, series: Vec<Series>, ledgers: Ledgers) -> Result<Self> {
        let folder = root.join(OWN_FOLDER);
        make_folder(&folder)?;
        let _turn = take_turn(&folder);
        for other in living(&folder)?.iter().filter(|other| other.ledgers.overlaps(ledgers)) {
            if let Some(shared) = other.series.iter().find(|theirs| series.contains(theirs)) {
                fault!(
                    Mismatch, "another export is writing {} to {}/{shared}", other.ledgers, root.display();
                    "stop it or let it end, or write to another folder"
                );
            }
        }
        let path = folder.join(format!("{}-{}{ENDING}", *PROCESS, fastrand::u32(..)));
        let file = File::create(&path).with_context(|| cannot_write(&path))?;
        let _ = file.try_lock();
        let reservation = Self { folder, path, file, work: Work { series, ledgers } };
        reservation.store().map(|()| reservation)
    }

    /// Whether no other process is writing to the output. That holds for as long as the caller has its turn.
    pub fn is_alone(&self) -> Result<bool> {
        Ok(living(&self.folder)?.is_empty())
    }

    /// Frees the ledgers up to `last`.
    pub fn release_through(&mut self, last: u32) -> Result<()> {
        self.work.ledgers.first = last.saturating_add(1);
        let _turn = self.turn();
        self.store()
    }

    /// No other run reads or changes a lock or the label while this is held.
    pub fn turn(&self) -> Option<File> {
        take_turn(&self.folder)
    }

    /// The text never gets shorter, so it overwrites all of the last.
    fn store(&self) -> Result<()> {
        self.file.write_all_at(&serde_json::to_vec(&self.work)?, 0).with_context(|| cannot_write(&self.path))
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
        // It is empty only if the run was refused before the output had a label.
        let _ = fs::remove_dir(&self.folder);
    }
}

fn take_turn(folder: &Path) -> Option<File> {
    File::open(folder).ok().filter(|folder| folder.lock().is_ok())
}

/// What other processes are writing. The locks of the dead are deleted.
fn living(folder: &Path) -> Result<Vec<Work>> {
    let mut all = Vec::new();
    for name in names_in(folder)?.iter().filter(|name| name.ends_with(ENDING) && !name.starts_with(&*PROCESS)) {
        let path = folder.join(name);
        let Ok(file) = File::open(&path) else { continue };
        match file.try_lock_shared() {
            Err(TryLockError::WouldBlock) => all.extend(serde_json::from_reader(std::io::BufReader::new(file)).ok()),
            Ok(()) | Err(TryLockError::Error(_)) => remove_file(&path)?,
        }
    }
    Ok(all)
}
