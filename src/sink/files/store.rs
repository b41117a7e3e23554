//! The few things that an export does to the files of its output, alike in a folder and in a bucket.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use bytes::Bytes;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::names::{OWN_FOLDER, Part};
use crate::error::unless_missing;
use crate::objects::{Allowed, Objects};
use crate::shutdown::RUNTIME;
use crate::version;

/// The most that a record in [`OWN_FOLDER`] may hold.
const RECORD_BYTES: u64 = 64 << 20;
/// Of every such record.
const VERSION: u32 = 1;

/// Where whole files end up. Paths are from its root, with slashes.
#[derive(Debug)]
pub enum Store {
    Folder(PathBuf),
    Bucket(Objects),
}

#[derive(Serialize)]
struct Versioned<T> {
    version: u32,
    #[serde(flatten)]
    record: T,
}

/// The path of `name` in [`OWN_FOLDER`].
pub fn own(name: &str) -> String {
    format!("{OWN_FOLDER}/{name}")
}

impl Store {
    /// A path in full, for messages.
    pub fn describe(&self, path: &str) -> String {
        let full = match self {
            Self::Folder(root) => root.join(path).display().to_string(),
            Self::Bucket(objects) => objects.describe(path),
        };
        full.trim_end_matches('/').to_owned()
    }

    /// The names of the files in `folder`, which is empty or ends with a slash. `None` if it may not be listed.
    pub fn list(&self, folder: &str) -> Result<Option<Vec<String>>> {
        match self {
            Self::Folder(root) => names_in(&root.join(folder)).map(Some),
            Self::Bucket(objects) => ask("list the output", async {
                if objects.lacks_bucket().await {
                    return Ok(Some(Vec::new()));
                }
                Ok(objects.list_all(folder).await?.map(|all| all.files))
            }),
        }
    }

    /// The files in `folder` that are named for their ledgers.
    pub fn parts_in(&self, folder: &str) -> Result<Option<Vec<Part>>> {
        let parts = |names: Vec<String>| names.iter().filter_map(|name| Part::at(&format!("{folder}{name}"))).collect();
        Ok(self.list(folder)?.map(parts))
    }

    /// Up to `count` bytes from the end of a file, if it is there.
    pub fn tail(&self, path: &str, count: u64) -> Result<Allowed<Option<Bytes>>> {
        match self {
            Self::Folder(root) => {
                let read = File::open(root.join(path)).and_then(|mut file| {
                    let mut bytes = Vec::new();
                    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(count)))?;
                    file.read_to_end(&mut bytes).map(|_| bytes.into())
                });
                unless_missing(read).map(Allowed::Yes).with_context(|| format!("cannot read {}", self.describe(path)))
            }
            Self::Bucket(objects) => {
                ask("read the output", objects.get_part(path, |length| length.saturating_sub(count)..length))
            }
        }
    }

    pub fn has(&self, path: &str) -> Result<bool> {
        Ok(matches!(self.tail(path, 0)?, Allowed::Yes(Some(_))))
    }

    /// The record called `name` in [`OWN_FOLDER`], if it is there.
    pub fn read<T: DeserializeOwned>(&self, name: &str) -> Result<Allowed<Option<T>>> {
        let bytes = match self.tail(&own(name), RECORD_BYTES)? {
            Allowed::Yes(Some(bytes)) => bytes,
            Allowed::Yes(None) => return Ok(Allowed::Yes(None)),
            Allowed::No => return Ok(Allowed::No),
        };
        let path = self.describe(&own(name));
        let damaged = || format!("{path} is damaged: delete it, or write to another folder");
        version::refuse_newer(&path, version::of_json(&bytes).with_context(damaged)?, VERSION)?;
        Ok(Allowed::Yes(Some(serde_json::from_slice(&bytes).with_context(damaged)?)))
    }

    /// Stores a record in [`OWN_FOLDER`], whole and durably.
    pub fn write(&self, name: &str, record: &impl Serialize) -> Result<Allowed<()>> {
        let bytes = encode(record)?;
        ensure!(
            bytes.len() as u64 <= RECORD_BYTES,
            "{} would pass its limit of {} MiB: write to another folder",
            self.describe(&own(name)),
            RECORD_BYTES >> 20
        );
        match self {
            Self::Folder(root) => {
                let path = root.join(own(name));
                let draft = path.with_extension("draft");
                let written = File::create(&draft).and_then(|mut file| {
                    file.write_all(&bytes)?;
                    file.sync_all()?;
                    fs::rename(&draft, &path)
                });
                written.with_context(|| cannot_write(&path))?;
                sync_folder(&root.join(OWN_FOLDER)).map(Allowed::Yes)
            }
            Self::Bucket(objects) => ask("upload", objects.put(&own(name), bytes)),
        }
    }

    /// Tries to store a record in a bucket that does not tell whether it has one. It never overwrites that.
    pub fn offer(&self, name: &str, record: &impl Serialize) -> Result<()> {
        let Self::Bucket(objects) = self else { return Ok(()) };
        ask("upload", objects.put_if_absent(&own(name), encode(record)?)).map(drop)
    }

    /// Makes the local `file` the one at `path`, in one step. A bucket gets a copy.
    pub fn put(&self, file: &Path, path: &str) -> Result<()> {
        match self {
            Self::Folder(root) => match fs::rename(file, root.join(path)) {
                // A run that has just started may have finished this run's swap.
                Err(error) if error.kind() == ErrorKind::NotFound && root.join(path).exists() => Ok(()),
                renamed => renamed.with_context(|| cannot_write(&root.join(path))),
            },
            Self::Bucket(objects) => ask("upload", objects.upload(file, path)),
        }
    }

    /// Like [`put`](Self::put), for a file of the store itself. It does nothing if there is none at `from`.
    pub fn put_stored(&self, from: &str, path: &str) -> Result<()> {
        match self {
            Self::Folder(root) if root.join(from).exists() => self.put(&root.join(from), path),
            Self::Folder(_) => Ok(()),
            // A copy within S3 is limited to 5 GB.
            Self::Bucket(objects) => {
                let copy = tempfile::NamedTempFile::new().context("cannot make a temporary file")?;
                let is_there = ask("read the output", objects.download(from, copy.as_file(), |_| Ok(())))?;
                if is_there { self.put(copy.path(), path) } else { Ok(()) }
            }
        }
    }

    /// A file that is not there counts as removed.
    pub fn try_remove(&self, path: &str) -> Result<Allowed<()>> {
        match self {
            Self::Folder(root) => remove_file(&root.join(path)).map(Allowed::Yes),
            Self::Bucket(objects) => ask("delete", objects.delete(path)),
        }
    }

    pub fn remove(&self, path: &str) -> Result<()> {
        match self.try_remove(path)? {
            Allowed::Yes(()) => Ok(()),
            Allowed::No => bail!("cannot delete {}: access is denied", self.describe(path)),
        }
    }

    /// Makes the names in these folders durable.
    pub fn sync<'a>(&self, folders: impl IntoIterator<Item = &'a str>) -> Result<()> {
        let Self::Folder(root) = self else { return Ok(()) };
        std::collections::BTreeSet::from_iter(folders).iter().try_for_each(|folder| sync_folder(&root.join(folder)))
    }
}

/// The error loses its cause, so that the engine does not take it for the source's and try again.
fn ask<T>(what: &str, request: impl Future<Output = Result<T>>) -> Result<T> {
    RUNTIME.block_on(request).map_err(|error| anyhow!("cannot {what}: {error:#}"))
}

fn encode(record: &impl Serialize) -> Result<Bytes> {
    Ok(serde_json::to_vec(&Versioned { version: VERSION, record })?.into())
}

/// A folder that is not there has none.
pub fn names_in(folder: &Path) -> Result<Vec<String>> {
    let names = fs::read_dir(folder).and_then(|entries| {
        entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect::<io::Result<Vec<_>>>()
    });
    Ok(unless_missing(names).with_context(|| format!("cannot list {}", folder.display()))?.unwrap_or_default())
}

pub fn remove_file(path: &Path) -> Result<()> {
    unless_missing(fs::remove_file(path)).map(drop).with_context(|| format!("cannot delete {}", path.display()))
}

pub fn make_folder(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).with_context(|| format!("cannot make the folder {}", folder.display()))
}

pub fn sync_folder(folder: &Path) -> Result<()> {
    File::open(folder).and_then(|folder| folder.sync_all()).with_context(|| cannot_write(folder))
}

pub fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}
