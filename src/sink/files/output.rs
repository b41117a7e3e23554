//! A file that is written once, and does not stay in the page cache.
//!
//! An export writes megabytes for each ledger and never reads them. Left alone, they would push everything else out of
//! the cache, cost the kernel fresh memory for every page, and reach the disk only while the batch's sync waits.

use std::fs::File;
use std::io::{self, Write};

/// How much is written between two releases.
const RELEASE_BYTES: usize = 4 << 20;

pub struct Output {
    file: File,
    /// The bytes since the last release; `None` for a file that is about to be read again.
    unreleased: Option<usize>,
}

impl Output {
    pub fn new(file: File, is_read_again: bool) -> Self {
        Self { file, unreleased: (!is_read_again).then_some(0) }
    }

    /// Makes the file durable, and closes it.
    pub fn finish(self) -> io::Result<()> {
        self.file.sync_all()?;
        if self.unreleased.is_some() {
            release(&self.file);
        }
        Ok(())
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.file.write(bytes)?;
        if let Some(unreleased) = &mut self.unreleased {
            *unreleased += written;
            if *unreleased >= RELEASE_BYTES {
                *unreleased = 0;
                release(&self.file);
            }
        }
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

/// Starts writing what is not yet on the disk, and frees the pages that are. It is only advice: a write that fails is
/// reported by the sync.
fn release(#[cfg_attr(not(target_os = "linux"), expect(unused))] file: &File) {
    #[cfg(target_os = "linux")]
    let _ = rustix::fs::fadvise(file, 0, None, rustix::fs::Advice::DontNeed);
}
