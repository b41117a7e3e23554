//! What both sides of the comparison consist of.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::hash::{BuildHasher, Hash};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::format::RecordKind;
use crate::tables::TableId;

/// The same on every thread.
pub fn hash(value: impl Hash) -> u64 {
    foldhash::quality::FixedState::default().hash_one(value)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Role {
    Row,
    Removal,
    Eviction,
    /// A tombstone for an entry that a watchlist excludes: since its ledger changed the entry, or by a sweep.
    Unwatched,
    /// Takes back what its ledger wrote under its key.
    Retraction,
    /// A snapshot's row, or its end marker.
    Snapshot,
    /// A replay's row, or its end marker.
    Replay,
}

impl From<RecordKind> for Role {
    fn from(kind: RecordKind) -> Self {
        match kind {
            RecordKind::Row => Self::Row,
            RecordKind::Removal => Self::Removal,
            RecordKind::Eviction => Self::Eviction,
            RecordKind::Unwatched => Self::Unwatched,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Record<'a> {
    pub key: Cow<'a, [u8]>,
    pub role: Role,
    /// Without a registry's framing. In `commits`, it is a [`Commit`].
    pub value: Option<Cow<'a, [u8]>>,
}

impl Record<'_> {
    pub fn hash(&self) -> u64 {
        hash((&self.key, self.role, &self.value))
    }

    /// About the memory that it takes when it is owned.
    pub fn size(&self) -> usize {
        160 + self.key.len() + self.value.as_ref().map_or(0, |value| value.len())
    }

    pub fn to_owned(&self) -> Record<'static> {
        let value = self.value.as_ref().map(|value| value.to_vec().into());
        Record { key: self.key.to_vec().into(), role: self.role, value }
    }
}

/// An actual record.
pub struct ActualRecord {
    pub record: Record<'static>,
    pub offset: i64,
}

/// What is compared of a `commits` record.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Commit {
    pub pipeline: String,
    pub ledger_hash: String,
    pub closed_at: serde_json::Value,
    pub row_counts: BTreeMap<String, u32>,
    pub undone: bool,
}

impl Commit {
    /// With the counts of `tables` alone. A checkpoint of format 1 does not say which others its ledgers had.
    pub fn of_tables(json: &[u8], tables: &[TableId]) -> Result<Self> {
        let mut commit: Self = serde_json::from_slice(json)?;
        commit.row_counts.retain(|name, _| tables.iter().any(|table| table.name() == name));
        Ok(commit)
    }

    pub fn to_value(&self) -> Result<Option<Cow<'static, [u8]>>> {
        Ok(Some(serde_json::to_vec(self)?.into()))
    }
}
