//! A pipeline's state folder, for a run that holds it and for a look that must not lock a run out.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail};

use super::{Checkpoint, IfDamaged, State};

#[derive(Clone, Debug)]
pub enum Local {
    Open(Arc<State>),
    Closed(PathBuf),
}

impl Local {
    pub fn open(folder: &Path, if_damaged: IfDamaged) -> Result<Self> {
        Ok(Self::Open(Arc::new(State::open(folder, if_damaged)?)))
    }

    pub fn folder(&self) -> &Path {
        match self {
            Self::Open(state) => state.folder(),
            Self::Closed(folder) => folder,
        }
    }

    pub fn checkpoint(&self) -> Result<Option<Checkpoint>> {
        match self {
            Self::Open(state) => state.checkpoint(),
            Self::Closed(folder) => State::peek(folder),
        }
    }

    /// What `read` finds in the database. A closed one is opened for that long, unless it was never written.
    pub fn read<T: Default>(&self, read: impl FnOnce(&State) -> Result<T>) -> Result<T> {
        match self {
            Self::Open(state) => read(state),
            Self::Closed(folder) if State::peek(folder)?.is_none() => Ok(T::default()),
            Self::Closed(folder) => read(&State::open(folder, IfDamaged::Fail)?),
        }
    }

    /// The database, to write in.
    pub fn held(&self) -> Result<Arc<State>> {
        match self {
            Self::Open(state) => Ok(state.clone()),
            Self::Closed(folder) => bail!("the state in {} is only being looked at", folder.display()),
        }
    }
}
