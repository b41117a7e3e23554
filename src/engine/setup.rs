//! What an engine is made of.

use std::sync::Arc;
use std::time::Duration;

use super::request::Request;
use super::workers::Reader;
use crate::shutdown::Shutdown;
use crate::source::archive::Archive;
use crate::watch::Watchlist;

pub const DEFAULT_LEASE: Duration = Duration::from_secs(15);

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum OnFork {
    /// Exit with status 4, and change nothing
    Stop,
    /// Undo back to the common ancestor, and follow the new chain
    Undo,
}

/// What the engine's own pauses are multiplied by. Only a simulation has any but 1.
#[derive(Clone, Copy, Debug)]
pub struct Tempo(pub(super) f64);

impl Tempo {
    pub(super) fn of(self, pause: Duration) -> Duration {
        pause.mul_f64(self.0)
    }
}

/// Gives a watchlist whenever its file has changed. It never blocks.
pub type ListChanges = Box<dyn Fn() -> Option<Arc<Watchlist>> + Send + Sync>;

pub struct Engine {
    pub reader: Reader,
    pub request: Request,
    pub archive: Option<Arc<dyn Archive>>,
    pub list_changes: Option<ListChanges>,
    pub undo_depth: u32,
    pub on_fork: OnFork,
    /// The flags with which `rewind` finds this pipeline.
    pub rewind_flags: String,
    /// How long to try for the first claim. After that, no outage of the sink ends the run.
    pub startup_timeout: Duration,
    /// Whether to leave a living writer alone, and to wait again when fenced.
    pub standby: bool,
    pub lease: Duration,
    pub tempo: Tempo,
    pub shutdown: Shutdown,
}

impl Engine {
    /// A run without a journal, an archive or a standby.
    pub fn new(reader: Reader, request: Request, shutdown: Shutdown) -> Self {
        Self {
            reader,
            request,
            archive: None,
            list_changes: None,
            undo_depth: 0,
            on_fork: OnFork::Stop,
            rewind_flags: String::new(),
            startup_timeout: Duration::from_secs(30),
            standby: false,
            lease: DEFAULT_LEASE,
            tempo: Tempo(1.0),
            shutdown,
        }
    }

    pub(super) fn changed_list(&self) -> Option<Arc<Watchlist>> {
        self.list_changes.as_ref().and_then(|changed| changed())
    }
}
