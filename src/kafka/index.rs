//! Lets a start skip most of a long `checkpoint` topic, whose newest segment is never compacted.
//!
//! Now and then a checkpoint carries a header that says where each pipeline's last record was. A reader that finds one
//! near the topic's end needs only those records, and all that came after. The header is a hint: a reader that finds none,
//! or one that the topic does not bear out, as in a mirror with other offsets, reads everything.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub const INDEX_HEADER: &str = "ledgertap.index";

/// A header that does not parse as this is ignored, so a new layout needs only other field names.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Index {
    /// Every committed record before this offset is accounted for.
    pub end: i64,
    /// By pipeline.
    pub last: BTreeMap<String, Entry>,
}

/// A record's offset, and the fingerprint of its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry(pub i64, u64);

impl Entry {
    pub fn of(offset: i64, value: &[u8]) -> Self {
        Self(offset, farmhash::fingerprint64(value))
    }
}
