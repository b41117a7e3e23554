//! The version of the way in which a database holds its keys.
//!
//! | Layout | Release | Keys |
//! |---|---|---|
//! | 1 | 0.1 | Each is one of sled's. There is no version |
//! | 2 | 0.2 | Rows are in [blocks](super::blocks) |
//! | 3 | 0.3 | Each is one of sled's, or for an embedded store one of fjall's |

use anyhow::{Result, bail};

use crate::version::refuse_newer;

pub const KEY: &[u8] = b"\0v";
pub const LATEST: u8 = 3;

/// The layout of a database that has `stored` under [`KEY`].
pub fn read(stored: Option<&[u8]>) -> Result<u8> {
    match stored {
        None => Ok(1),
        Some(&[version]) if version > 1 => refuse_newer("the store", version.into(), LATEST.into()).map(|()| version),
        Some(_) => bail!("the store's version is damaged"),
    }
}
