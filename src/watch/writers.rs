//! Tells whether a file that was written to is still open, which its size and times cannot: a writer may pause.

#[cfg(target_os = "linux")]
pub use linux::Writers;

/// Other systems do not report that a file was closed.
#[cfg(not(target_os = "linux"))]
#[derive(Default)]
pub struct Writers(());

#[cfg(not(target_os = "linux"))]
impl Writers {
    pub fn are_busy_with(&mut self, _path: &std::path::Path) -> bool {
        false
    }
}

#[cfg(target_os = "linux")]
mod linux {
    use std::ffi::OsString;
    use std::mem::MaybeUninit;
    use std::os::fd::OwnedFd;
    use std::os::unix::ffi::OsStrExt;
    use std::path::{Path, PathBuf};

    use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};

    #[derive(Default)]
    pub struct Writers(Option<Watch>);

    /// A watch on the file's folder, so that it outlasts the file's removal.
    struct Watch {
        target: PathBuf,
        name: OsString,
        events: OwnedFd,
        is_open: bool,
    }

    impl Writers {
        /// Whether the file was open for writing at the first call, or has been written to since, and is not closed.
        pub fn are_busy_with(&mut self, path: &Path) -> bool {
            if let Ok(target) = path.canonicalize()
                && self.0.as_ref().is_none_or(|watch| watch.target != target)
            {
                self.0 = Watch::start(target);
            }
            let is_open = self.0.as_mut().and_then(Watch::is_open);
            if is_open.is_none() {
                self.0 = None;
            }
            is_open.unwrap_or(false)
        }
    }

    /// Whether one of the processes that we may look at has the file open for writing.
    fn has_writer(file: &Path) -> bool {
        let entries = |folder: PathBuf| folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        let mut descriptors = entries("/proc".into()).flat_map(|process| entries(process.join("fd")));
        // A descriptor's link has the permissions with which it was opened.
        let writes = |link: &Path| link.symlink_metadata().is_ok_and(|link| !link.permissions().readonly());
        file.is_file() && descriptors.any(|link| link.read_link().is_ok_and(|to| to == file) && writes(&link))
    }

    impl Watch {
        fn start(target: PathBuf) -> Option<Self> {
            let events = inotify::init(CreateFlags::NONBLOCK | CreateFlags::CLOEXEC).ok()?;
            let writes = WatchFlags::MODIFY | WatchFlags::CLOSE_WRITE | WatchFlags::EXCL_UNLINK;
            inotify::add_watch(&events, target.parent()?, writes | WatchFlags::MOVED_TO | WatchFlags::DELETE).ok()?;
            Some(Self { name: target.file_name()?.to_owned(), is_open: has_writer(&target), target, events })
        }

        /// `None` once the folder is gone or events were lost.
        fn is_open(&mut self) -> Option<bool> {
            let mut buffer = [MaybeUninit::uninit(); 4096];
            let mut reader = inotify::Reader::new(&self.events, &mut buffer);
            while let Ok(event) = reader.next() {
                if event.events().intersects(ReadFlags::IGNORED | ReadFlags::QUEUE_OVERFLOW) {
                    return None;
                }
                if event.file_name().is_some_and(|name| name.to_bytes() == self.name.as_bytes()) {
                    self.is_open = event.events().contains(ReadFlags::MODIFY);
                }
            }
            Some(self.is_open)
        }
    }
}
