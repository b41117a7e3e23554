//! Choosing tables by name and by group.

use super::{Release, TableId};
use crate::schema::Kind;

/// Tables as a flag names them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tables {
    pub named: Vec<TableId>,
    pub groups: Vec<Group>,
}

impl From<Vec<TableId>> for Tables {
    fn from(named: Vec<TableId>) -> Self {
        Self { named, groups: Vec::new() }
    }
}

impl Tables {
    /// Those of a flag that may be repeated.
    pub fn merged(lists: &[Self]) -> Self {
        Self {
            named: lists.iter().flat_map(|list| &list.named).copied().collect(),
            groups: lists.iter().flat_map(|list| &list.groups).copied().collect(),
        }
    }

    /// The named tables, and the groups' tables that are `offered`, in order.
    pub fn among(&self, offered: &[TableId]) -> Vec<TableId> {
        let grouped = self.groups.iter().flat_map(|group| group.tables()).filter(|table| offered.contains(table));
        Vec::from_iter(std::collections::BTreeSet::from_iter(grouped.chain(self.named.iter().copied())))
    }

    /// The tables of a flag that may be repeated.
    pub fn joined(lists: &[Self]) -> Vec<TableId> {
        Self::merged(lists).among(TableId::BUILT_IN)
    }

    /// The same, or `default` if the flag is not given.
    pub fn joined_or(lists: &[Self], default: &[TableId]) -> Vec<TableId> {
        if lists.is_empty() { default.to_vec() } else { Self::joined(lists) }
    }
}

/// A name for several built-in tables.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Group {
    All,
    History,
    Entries,
    /// The tables that stellar-etl lacks.
    Derived,
}

impl Group {
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "all" => Some(Self::All),
            "history" => Some(Self::History),
            "entries" => Some(Self::Entries),
            "derived" => Some(Self::Derived),
            _ => None,
        }
    }

    pub fn tables(self) -> impl Iterator<Item = TableId> {
        TableId::BUILT_IN.iter().copied().filter(move |table| match self {
            Self::All => true,
            Self::History => table.kind() == Kind::History,
            Self::Entries => table.kind() == Kind::Entry,
            Self::Derived => !table.profile().in_files,
        })
    }

    /// The tables that a command line could mean by the group under `release`. Up to 0.2, the tables of 0.2 were in
    /// `derived`, and in neither `history` nor `entries`.
    pub fn tables_in(self, release: Release) -> impl Iterator<Item = TableId> {
        self.tables().filter(move |table| {
            let since = table.profile().since;
            since <= release && (release > (0, 2) || self == Self::All || (self == Self::Derived) == (since == (0, 2)))
        })
    }
}
