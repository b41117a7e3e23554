//! Gets a checkpoint's buckets onto the disk and checks them. Those of an archive in a folder are read where they are.
//!
//! A file in the cache may be whole, a download's beginning, or damaged. Nothing records which: every process checks a
//! file before it uses it, and deletes one that cannot be completed.

use std::collections::HashMap;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use futures::future::join_all;
use indicatif::HumanBytes;
use parking_lot::Mutex;
use prometheus_client::metrics::gauge::Gauge;

use super::bucket::Bucket;
use super::list::{BucketHash, List};
use super::mirrors::{Mirrors, missing};
use super::records::damaged;
use crate::error::{Cause, fault, unless_missing};
use crate::ledger::STACK_BYTES;
use crate::objects::{Location, Objects};
use crate::observe::metrics::metric;
use crate::observe::progress::Task;
use crate::shutdown::Shutdown;

/// Buckets that are downloaded or checked at one time.
const THREADS: usize = 3;
/// What a download leaves free on its disk, for the state that is kept beside it.
const SPARE_BYTES: u64 = 64 << 20;
const UNFINISHED: &str = ".part";

metric!(TO_DOWNLOAD: Gauge = "archive_bytes", "Bytes of the buckets that a snapshot needs in its cache");
metric!(DOWNLOADED: Gauge = "archive_downloaded_bytes", "Bytes of those buckets that are in the cache");

type Wanted = (BucketHash, List);

pub struct Cache {
    folder: PathBuf,
    checked: Mutex<HashMap<Wanted, Arc<Bucket>>>,
}

/// A bucket that is not checked yet. Its numbers are bytes of its gzipped file.
struct Job {
    wanted: Wanted,
    /// 0 if no archive says.
    size: u64,
    /// The remote archive that said so.
    sized_by: Option<Location>,
    is_remote: bool,
    downloaded: AtomicU64,
    checked: AtomicU64,
}

impl Cache {
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), checked: Mutex::default() }
    }

    /// The `wanted` buckets, in their order. Cached ones that are not in `keep` are deleted to make room.
    pub fn buckets(
        &self,
        wanted: &[Wanted],
        keep: &[BucketHash],
        mirrors: &Mirrors,
        shutdown: &Shutdown,
    ) -> Result<Vec<(Arc<Bucket>, List)>> {
        let mut checked = self.checked.lock();
        checked.retain(|(hash, _), _| keep.contains(hash));
        let unchecked = wanted.iter().filter(|wanted| !checked.contains_key(wanted));
        let mut jobs =
            shutdown.block_on(async { Ok(join_all(unchecked.map(|&one| self.plan(one, mirrors))).await) })?;
        // A bucket that no archive seems to have fails soonest, and the largest takes longest.
        jobs.sort_by_key(|job| (job.size > 0, std::cmp::Reverse(job.size)));
        let lock = Mutex::new(None);
        if jobs.iter().any(|job| job.is_remote) {
            *lock.lock() = Some(self.lock(shutdown)?);
            self.remove(|name| !keep.iter().any(|hash| name.starts_with(&hash.file_name())))?;
            self.check_room(&jobs)?;
        }
        let fetch = |job: &Job, shutdown: &Shutdown| self.fetch(job, mirrors, &lock, shutdown);
        let (fetched, outcome) = run(&jobs, fetch, shutdown);
        checked.extend(fetched);
        outcome?;
        Ok(wanted.iter().map(|wanted| (checked[wanted].clone(), wanted.1)).collect())
    }

    /// Deletes the buckets, and the folder unless it holds something else. A cache that another process is filling stays.
    pub fn clear(&self) -> Result<()> {
        self.checked.lock().clear();
        let Ok(folder) = File::open(&self.folder) else { return Ok(()) };
        if !matches!(folder.try_lock(), Err(TryLockError::WouldBlock)) {
            self.remove(|_| true)?;
            let _ = fs::remove_dir(&self.folder);
        }
        Ok(())
    }

    async fn plan(&self, wanted: Wanted, mirrors: &Mirrors) -> Job {
        let (whole, part) = self.paths(wanted.0);
        let job = |size, is_remote, downloaded| Job {
            wanted,
            size,
            sized_by: None,
            is_remote,
            downloaded: AtomicU64::new(downloaded),
            checked: AtomicU64::new(0),
        };
        if let Ok(cached) = whole.metadata() {
            return job(cached.len(), true, cached.len());
        }
        for objects in mirrors.in_order() {
            match (objects.size_once(&wanted.0.key()).await, objects.location()) {
                (Ok(Some(size)), Location::Folder(_)) => return job(size, false, 0),
                (Ok(Some(size)), location) => {
                    let downloaded = part.metadata().map_or(0, |part| part.len().min(size));
                    return Job { sized_by: (size > 0).then(|| location.clone()), ..job(size, true, downloaded) };
                }
                _ => {}
            }
        }
        job(0, false, 0)
    }

    fn paths(&self, hash: BucketHash) -> (PathBuf, PathBuf) {
        (self.folder.join(hash.file_name()), self.folder.join(hash.file_name() + UNFINISHED))
    }

    /// Makes the folder, and keeps other processes out of it for as long as the result lives.
    fn lock(&self, shutdown: &Shutdown) -> Result<File> {
        let cannot = || format!("cannot use {} as the cache of buckets (--archive-cache)", self.folder.display());
        let mut has_warned = false;
        loop {
            let folder =
                fs::create_dir_all(&self.folder).and_then(|()| File::open(&self.folder)).with_context(cannot)?;
            // A file system without locks still serves one process.
            if !matches!(folder.try_lock(), Err(TryLockError::WouldBlock)) {
                return Ok(folder);
            }
            if !std::mem::replace(&mut has_warned, true) {
                tracing::info!("waiting for another process that is downloading to {}", self.folder.display());
            }
            shutdown.sleep(Duration::from_millis(200))?;
        }
    }

    /// Deletes the buckets whose file names are `chosen`.
    fn remove(&self, chosen: impl Fn(&str) -> bool) -> Result<()> {
        let cannot = || format!("cannot clear {}", self.folder.display());
        for entry in fs::read_dir(&self.folder).with_context(cannot)? {
            let entry = entry.with_context(cannot)?;
            let name = entry.file_name().to_string_lossy().into_owned();
            let hex =
                name.trim_end_matches(UNFINISHED).strip_prefix("bucket-").and_then(|it| it.strip_suffix(".xdr.gz"));
            if hex.is_some_and(|hex| hex.len() == 64) && chosen(&name) {
                fs::remove_file(entry.path()).with_context(cannot)?;
            }
        }
        Ok(())
    }

    fn free_bytes(&self) -> Result<u64> {
        let disk = rustix::fs::statvfs(&self.folder);
        let disk = disk.with_context(|| format!("cannot tell how full {} is", self.folder.display()))?;
        Ok(disk.f_bavail.saturating_mul(disk.f_frsize))
    }

    fn check_room(&self, jobs: &[Job]) -> Result<()> {
        let (total, downloaded) = remote_bytes(jobs);
        let needed = total.saturating_sub(downloaded);
        let folder = self.folder.display();
        let free = self.free_bytes()?;
        if needed > 0 && needed.saturating_add(SPARE_BYTES) > free {
            bail!(
                "the snapshot's buckets need {} more of disk in {folder}, with {} to spare, and only {} is free: make \
                 room, or name a folder on another disk with --archive-cache",
                HumanBytes(needed),
                HumanBytes(SPARE_BYTES),
                HumanBytes(free)
            );
        }
        if jobs.iter().any(|job| job.is_remote && job.size == 0) {
            tracing::warn!(
                "the archive does not say how large its buckets are; {} is free in {folder}",
                HumanBytes(free)
            );
            return Ok(());
        }
        tracing::info!(
            "the snapshot's buckets need {} of disk in {folder}, where {} is free; {} is left to download",
            HumanBytes(total),
            HumanBytes(free),
            HumanBytes(needed)
        );
        Ok(())
    }

    fn fetch(&self, job: &Job, mirrors: &Mirrors, lock: &Mutex<Option<File>>, shutdown: &Shutdown) -> Result<Bucket> {
        let key = job.wanted.0.key();
        let (whole, part) = self.paths(job.wanted.0);
        let check = |file, name| Bucket::check(file, name, job.wanted, |at| job.checked.store(at, Relaxed), shutdown);
        if let Ok(file) = File::open(&whole) {
            match check(file, whole.display().to_string()) {
                Err(error) if Cause::of(&error) == Some(Cause::Damaged) => {
                    tracing::warn!("{error:#}; fetching it again")
                }
                outcome => return outcome,
            }
            delete(&whole)?;
        }
        mirrors.first(shutdown, |objects| {
            if let Location::Folder(root) = objects.location() {
                let name = objects.describe(&key);
                let file = unless_missing(File::open(root.join(&key))).map_err(|error| damaged(&name, error))?;
                return check(file.ok_or_else(|| missing(objects, &key))?, name);
            }
            if let unlocked @ None = &mut *lock.lock() {
                *unlocked = Some(self.lock(shutdown)?);
            }
            loop {
                let (file, is_pieced) = download(job, objects, &part, || self.free_bytes(), shutdown)?;
                match check(file, objects.describe(&key)) {
                    Ok(bucket) => {
                        fs::rename(&part, &whole).with_context(|| format!("cannot write {}", whole.display()))?;
                        return Ok(bucket);
                    }
                    Err(error) if Cause::of(&error) == Some(Cause::Damaged) => {
                        delete(&part)?;
                        // Its beginning may have come from a mirror that compresses differently.
                        if !is_pieced {
                            return Err(error);
                        }
                    }
                    Err(error) => return Err(error),
                }
            }
        })
    }
}

/// Completes the file at `path`, going on at once after each break that left it longer. Also returns whether it had
/// been begun before.
fn download(
    job: &Job,
    objects: &Objects,
    path: &Path,
    free_bytes: impl Fn() -> Result<u64>,
    shutdown: &Shutdown,
) -> Result<(File, bool)> {
    let key = job.wanted.0.key();
    let cannot_write = || format!("cannot write {}", path.display());
    let file = File::options().read(true).write(true).create(true).truncate(false).open(path);
    let file = file.with_context(cannot_write)?;
    let length = || file.metadata().map(|file| file.len()).with_context(cannot_write);
    let is_pieced = length()? > 0;
    // The disk was checked for that much. Another archive may compress differently, so only the disk bounds its copy.
    let announced = (job.sized_by.as_ref() == Some(objects.location())).then_some(job.size);
    let progress = |length: u64| -> Result<()> {
        job.downloaded.store(length, Relaxed);
        match announced {
            Some(size) if length > size => {
                let why = format!("it is longer than the {} that its server announced", HumanBytes(size));
                Err(damaged(&objects.describe(&key), why))
            }
            None if free_bytes()? < SPARE_BYTES => fault!(
                Damaged,
                "{} needs more of disk than is free: after {}, less than {} is to spare",
                objects.describe(&key), HumanBytes(length), HumanBytes(SPARE_BYTES);
                "make room, or name a folder on another disk with --archive-cache"
            ),
            _ => Ok(()),
        }
    };
    loop {
        let before = length()?;
        match shutdown.block_on(objects.download(&key, &file, progress)) {
            Err(error) if Cause::of(&error) == Some(Cause::Damaged) => {
                delete(path)?;
                return Err(error);
            }
            Ok(true) => return Ok((file, is_pieced)),
            Ok(false) => return Err(missing(objects, &key)),
            Err(error) if matches!(Cause::of(&error), Some(Cause::Down(_))) && length()? > before => {
                tracing::warn!("{error:#}; resuming after {}", HumanBytes(length()?));
            }
            Err(error) => return Err(error),
        }
    }
}

fn delete(path: &Path) -> Result<()> {
    fs::remove_file(path).with_context(|| format!("cannot delete {}", path.display()))
}

/// How much there is to download in all, and how much of it is there.
fn remote_bytes(jobs: &[Job]) -> (u64, u64) {
    jobs.iter().filter(|job| job.is_remote).fold((0, 0), |(total, downloaded), job| {
        let here = job.downloaded.load(Relaxed);
        (total.saturating_add(job.size.max(here)), downloaded + here)
    })
}

/// Does the jobs on a few threads until one fails, and shows how far they are. Returns the buckets that are done.
fn run(
    jobs: &[Job],
    fetch: impl Fn(&Job, &Shutdown) -> Result<Bucket> + Sync,
    shutdown: &Shutdown,
) -> (HashMap<Wanted, Arc<Bucket>>, Result<()>) {
    let next = AtomicUsize::new(0);
    let stop = shutdown.child();
    let mut buckets = HashMap::new();
    let outcome = std::thread::scope(|scope| {
        let (sender, results) = std::sync::mpsc::channel();
        let start = || {
            for _ in 0..THREADS.min(jobs.len()) {
                let sender = sender.clone();
                let next = &next;
                let fetch = &fetch;
                let stop = &stop;
                let thread = std::thread::Builder::new().name("bucket".into()).stack_size(STACK_BYTES);
                thread.spawn_scoped(scope, move || {
                    while let Some(job) = jobs.get(next.fetch_add(1, Relaxed)).filter(|_| !stop.is_requested()) {
                        let _ = sender.send((job.wanted, fetch(job, stop)));
                    }
                })?;
            }
            anyhow::Ok(())
        };
        let mut outcome = start();
        drop(sender);
        let mut task = Task::new("fetching and checking buckets");
        while outcome.is_ok() {
            match results.recv_timeout(Duration::from_millis(200)) {
                Ok((wanted, bucket)) => outcome = bucket.map(|bucket| drop(buckets.insert(wanted, Arc::new(bucket)))),
                Err(std::sync::mpsc::RecvTimeoutError::Timeout) => {}
                Err(std::sync::mpsc::RecvTimeoutError::Disconnected) => break,
            }
            report(jobs, &mut task);
        }
        stop.request();
        outcome
    });
    (buckets, outcome.and_then(|()| shutdown.check()))
}

fn report(jobs: &[Job], task: &mut Task) {
    let (to_download, downloaded) = remote_bytes(jobs);
    TO_DOWNLOAD.set(to_download.cast_signed());
    DOWNLOADED.set(downloaded.cast_signed());
    let checked: u64 = jobs.iter().map(|job| job.checked.load(Relaxed)).sum();
    let to_check = jobs.iter().fold(0u64, |sum, job| sum.saturating_add(job.size)).max(checked);
    let done = (downloaded + checked) as f64 / to_download.saturating_add(to_check).max(1) as f64;
    let [downloaded, checked, size] = [downloaded, checked, to_check].map(HumanBytes);
    task.reached(done, format_args!("{downloaded} downloaded and {checked} checked of {size}"));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::objects::Access;

    #[test]
    fn a_download_of_no_announced_size_stops_before_the_disk_is_full() {
        let folder = tempfile::tempdir().unwrap();
        let hash = BucketHash([7; 32]);
        let published = folder.path().join(hash.key());
        fs::create_dir_all(published.parent().unwrap()).unwrap();
        fs::write(published, vec![0; 1 << 20]).unwrap();
        let objects = Objects::open(Location::Folder(folder.path().into()), &Access::default()).unwrap();
        let job = Job {
            wanted: (hash, List::Live),
            size: 0,
            sized_by: None,
            is_remote: true,
            downloaded: AtomicU64::new(0),
            checked: AtomicU64::new(0),
        };
        let part = folder.path().join("part");
        let download_with = |room: u64| {
            let free_bytes = || Ok(SPARE_BYTES + room - job.downloaded.load(Relaxed));
            download(&job, &objects, &part, free_bytes, &Shutdown::default())
        };

        let refusal = download_with(100 << 10).unwrap_err();
        assert!(refusal.to_string().contains("more of disk"), "{refusal}");
        assert!(job.downloaded.load(Relaxed) < 1 << 20 && !part.exists());
        assert_eq!(download_with(1 << 20).unwrap().0.metadata().unwrap().len(), 1 << 20);
    }
}
