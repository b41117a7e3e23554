//! The flag `--decode`.

mod file;
#[cfg(test)]
mod tests;

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use anyhow::Result;
use clap::Args;

use crate::error::fault;
use crate::tables::Decoder;
pub use file::{read, read_spec_file};

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Contracts")]
pub struct DecodeArgs {
    /// A TOML file that names contracts and gives them typed tables; `ledgertap contract` drafts one [default: what a pipeline has stored]
    #[arg(long, value_name = "FILE")]
    decode: Option<PathBuf>,

    /// The file is read once, since it may be a pipe.
    #[arg(skip)]
    decoder: OnceLock<Arc<Decoder>>,
}

impl DecodeArgs {
    pub fn read(&self) -> Result<Option<Arc<Decoder>>> {
        let Some(path) = &self.decode else { return Ok(None) };
        match self.decoder.get().cloned().map_or_else(|| read(path), Ok) {
            Ok(decoder) => Ok(Some(self.decoder.get_or_init(|| decoder).clone())),
            Err(error) => fault!(Usage, "--decode {}: {error:#}", path.display()),
        }
    }
}
