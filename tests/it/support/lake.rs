use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use ledgertap::sample::archive::Buckets;
use ledgertap::sample::{ArchiveWriter, Chain, LakeWriter, PASSPHRASE};
use tempfile::TempDir;

use super::http::Server;
use super::process::{Ledgertap, Running, ledgertap};

/// A sample lake, in a folder that also has room for a test's other files.
pub struct TestLake {
    scratch: TempDir,
    pub writer: LakeWriter,
    pub archive: Option<ArchiveWriter>,
    first: u32,
    /// The chain as it was before each ledger, and after the last.
    history: Vec<Chain>,
}

impl TestLake {
    /// A lake with the ledgers from 2 to `last`, one a file.
    pub fn up_to(last: u32) -> Self {
        Self::laid_out((1, 64_000), 2, last)
    }

    /// A lake with so many ledgers a file and files a folder. A file is written when its last ledger is.
    pub fn laid_out((per_file, per_folder): (u32, u32), first: u32, last: u32) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let writer = LakeWriter::with_layout(&scratch.path().join("lake"), PASSPHRASE, per_file, per_folder).unwrap();
        let mut lake = Self { scratch, writer, archive: None, first, history: vec![Chain::new(1).starting_at(first)] };
        lake.grow_to(last);
        lake
    }

    /// Like [`up_to`](Self::up_to), with a history archive in the folder `archive` that has checkpoints 7, 15 and so on.
    pub fn with_archive(last: u32) -> Self {
        Self::with_extra_entries(0, last)
    }

    /// The same, and the archive has so many more entries, which no ledger touches.
    pub fn with_extra_entries(entries: u64, last: u32) -> Self {
        let mut lake = Self::up_to(1);
        let archive = ArchiveWriter::create(&lake.path("archive"), 8).unwrap();
        let base = archive.write_base(entries, 1, || Ok(())).unwrap();
        lake.history[0].keep_buckets(Buckets::on_base(&base));
        lake.archive = Some(archive);
        lake.grow_to(last);
        lake
    }

    /// The chain as it was after `ledger`, which knows the entries of that time.
    pub fn after(&self, ledger: u32) -> &Chain {
        &self.history[(ledger + 1 - self.first) as usize]
    }

    pub fn root(&self) -> PathBuf {
        self.path("lake")
    }

    /// A path beside the lake.
    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.scratch.path().join(name)
    }

    pub fn last(&self) -> u32 {
        self.first + self.history.len() as u32 - 2
    }

    pub fn grow_to(&mut self, last: u32) {
        while self.last() < last {
            let mut chain = self.history.last().unwrap().clone();
            let meta = chain.next().unwrap();
            self.archive.iter_mut().for_each(|archive| archive.append(&meta, &chain).unwrap());
            self.writer.append([meta]).unwrap();
            self.history.push(chain);
        }
    }

    /// Deletes the ledgers after `ancestor`, newest first. Those that grow next are of another chain.
    pub fn fork_after(&mut self, ancestor: u32, seed: u64) {
        let mut files: Vec<_> = (ancestor + 1..=self.last()).rev().map(|ledger| self.writer.path(ledger)).collect();
        files.dedup();
        files.iter().for_each(|file| fs::remove_file(file).unwrap());
        let checkpoints =
            self.archive.iter().flat_map(|archive| (ancestor + 1..=self.last()).map(|at| archive.state_path(at)));
        checkpoints.filter(|file| file.exists()).for_each(|file| fs::remove_file(file).unwrap());
        self.history.truncate((ancestor + 2 - self.first) as usize);
        let fork = self.history.pop().unwrap().fork(seed);
        self.history.push(fork);
    }

    /// Deletes the file of `ledger`, and returns what it held.
    pub fn take(&self, ledger: u32) -> Vec<u8> {
        let bytes = fs::read(self.writer.path(ledger)).unwrap();
        fs::remove_file(self.writer.path(ledger)).unwrap();
        bytes
    }

    /// Makes `bytes` the file of `ledger`, in one step.
    pub fn put(&self, ledger: u32, bytes: &[u8]) {
        self.writer.publish(&self.writer.path(ledger), bytes).unwrap();
    }

    /// A command that reads this lake, and whose relative paths are beside it.
    pub fn command(&self, words: &str) -> Ledgertap {
        self.beside(words).flag("--source", self.root())
    }

    /// Like [`command`](Self::command), for one that takes no `--source` or is given another.
    pub fn beside(&self, words: &str) -> Ledgertap {
        ledgertap(words).in_folder(&self.scratch)
    }

    /// Like [`command`](Self::command), from a `server` of the lake's folder.
    pub fn over_http(&self, server: &Server, words: &str) -> Ledgertap {
        self.beside(words).flag("--source", format!("http://{}/lake", server.address))
    }

    /// The text files in a folder beside the lake by name, hidden ones too.
    pub fn files(&self, folder: &str) -> BTreeMap<String, String> {
        let read = |name: String| (name.clone(), fs::read_to_string(self.path(folder).join(name)).unwrap());
        self.names(folder).into_iter().map(read).collect()
    }

    /// The names in a folder beside the lake, sorted, without an export's own folder. One that is not there has none.
    pub fn names(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).into_iter().flatten();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.retain(|name| name != ".ledgertap");
        names.sort();
        names
    }
}

/// The ledgers that the output of `export_ledgers` has.
pub fn sequences(rows: &str) -> Vec<u32> {
    super::json_lines(rows).iter().map(|row| row["sequence"].as_u64().unwrap().try_into().unwrap()).collect()
}

/// Waits until `export_ledgers -o -` has written `ledger`.
#[track_caller]
pub fn wait_for_row(export: &mut Running, ledger: u32) {
    export.until(&format!("ledger {ledger}"), |export| sequences(&export.output()).contains(&ledger).then_some(()));
}

/// The files under `root` at any depth, by their paths from there.
pub fn files_under(root: &Path) -> Vec<PathBuf> {
    let files_of = |entry: fs::DirEntry| {
        let name = PathBuf::from(entry.file_name());
        if entry.path().is_dir() {
            files_under(&entry.path()).iter().map(|file| name.join(file)).collect()
        } else {
            vec![name]
        }
    };
    fs::read_dir(root).unwrap().map(Result::unwrap).flat_map(files_of).collect()
}

/// Whether a file of a lake has ledgers.
pub fn has_ledgers(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension == "zst" || extension == "zstd")
}

/// Writes the lake at `from` to `to`, with what `change` makes of each file of ledgers.
pub fn copy_lake(from: &Path, to: &Path, change: impl Fn(Vec<u8>) -> Vec<u8>) {
    for file in files_under(from) {
        let bytes = fs::read(from.join(&file)).unwrap();
        let copy = to.join(&file);
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        fs::write(copy, if has_ledgers(&file) { change(bytes) } else { bytes }).unwrap();
    }
}

/// The corpus's sixteen ledgers of the public network, which appear one by one in the folder `lake`.
pub struct GrowingPubnet(TempDir);

impl GrowingPubnet {
    pub const FIRST: u32 = 63_092_982;
    const PARTITION: &str = "FC3E15FF--63040000-63103999";

    pub fn new() -> Self {
        let pubnet = Self(tempfile::tempdir().unwrap());
        fs::create_dir_all(pubnet.folder().join("lake").join(Self::PARTITION)).unwrap();
        pubnet.link(".config.json");
        pubnet.grow_to(Self::FIRST);
        pubnet
    }

    pub fn folder(&self) -> &Path {
        self.0.path()
    }

    pub fn grow_to(&self, last: u32) {
        for ledger in Self::FIRST..=last {
            self.link(&format!("{}/{:08X}--{ledger}.xdr.zst", Self::PARTITION, u32::MAX - ledger));
        }
    }

    fn link(&self, name: &str) {
        let link = self.folder().join("lake").join(name);
        if !link.exists() {
            std::os::unix::fs::symlink(super::corpus("pubnet-63092982/lake").join(name), link).unwrap();
        }
    }
}
