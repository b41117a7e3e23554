//! Every stored format has a version, which is read before anything else of it.

use anyhow::Result;
use serde::Deserialize;

use crate::error::fault;

/// The `version` of a JSON object, whatever else it holds.
pub fn of_json(json: &[u8]) -> serde_json::Result<u32> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    serde_json::from_slice(json).map(|Versioned { version }| version)
}

/// Fails if `what` is stored in a version of its format that is above the `known` one.
pub fn refuse_newer(what: &str, version: u32, known: u32) -> Result<()> {
    if version > known {
        fault!(Mismatch, "{what} has format version {version}, and this release reads up to {known}"; "upgrade ledgertap");
    }
    Ok(())
}
