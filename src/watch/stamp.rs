//! Tells one version of a file from the next.

use std::fs::Metadata;
use std::path::Path;
use std::time::SystemTime;

/// What differs between two versions of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    length: u64,
    pub modified: Option<SystemTime>,
    /// Its device, its inode and when that changed. A copy can keep the length and the time of the original.
    identity: (u64, u64, i64, i64),
}

impl Stamp {
    pub fn of(path: &Path) -> Option<Self> {
        let metadata = path.metadata().ok().filter(Metadata::is_file)?;
        #[cfg(unix)]
        let identity = {
            use std::os::unix::fs::MetadataExt;
            (metadata.dev(), metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
        };
        #[cfg(not(unix))]
        let identity = Default::default();
        Some(Self { length: metadata.len(), modified: metadata.modified().ok(), identity })
    }
}
