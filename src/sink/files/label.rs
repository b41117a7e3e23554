//! What an output says about its files: their network, filter, columns, declarations and contracts.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::followed::Followed;
use super::names::{Ledgers, Series};
use super::store::Store;
use crate::ledger::Network;
use crate::objects::Allowed;
use crate::observe::counted;
use crate::schema::{Column, Form, Revision, Type};
use crate::tables::TableId;
use crate::watch::Watchlist;

const NAME: &str = "label.json";

/// Whose rows a run writes.
#[derive(Clone, Debug)]
pub struct Provenance {
    pub(super) network: Network,
    pub(super) watchlist: Option<ListDigest>,
    pub(super) watches_code: bool,
}

impl Provenance {
    pub fn new(network: &Network, watchlist: Option<&Watchlist>) -> Self {
        let watches_code = watchlist.is_some_and(|list| list.code().next().is_some());
        Self { network: network.clone(), watchlist: watchlist.map(ListDigest::of), watches_code }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ListDigest {
    subjects: usize,
    sha256: String,
}

impl ListDigest {
    fn of(list: &Watchlist) -> Self {
        let mut lines = Vec::from_iter(list.subjects().iter().map(|subject| format!("{subject}\n")));
        lines.sort_unstable();
        Self { subjects: lines.len(), sha256: const_hex::encode(Sha256::digest(lines.concat())) }
    }
}

/// A stored format.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Label {
    /// The network's passphrase.
    network: String,
    pub files: BTreeMap<Series, SeriesLabel>,
    /// Sets of what `--decode` declared, by their digests. Many tables share one.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    terms: BTreeMap<String, BTreeSet<String>>,
    #[serde(default, skip_serializing_if = "Followed::is_empty")]
    pub followed: Followed,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SeriesLabel {
    pub columns: Vec<String>,
    /// A digest of each column's type. A contract's table can keep its names and change those.
    #[serde(default)]
    pub types: BTreeMap<String, String>,
    pub watchlist: Option<ListDigest>,
    /// Files within these ledgers may have rows that the watchlist leaves out. They are older than it, or than the label.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub inherited: Option<Ledgers>,
    /// Which of the label's sets of terms its rows were decoded by.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub terms: Vec<String>,
}

impl Label {
    /// One that has no series yet.
    pub fn new(network: &Network, followed: Followed) -> Self {
        Self { network: network.passphrase().to_owned(), files: BTreeMap::new(), terms: BTreeMap::new(), followed }
    }

    /// Takes in a set of terms, and returns its digest.
    pub fn note_terms(&mut self, set: BTreeSet<String>) -> String {
        let lines = String::from_iter(set.iter().flat_map(|term| [term.as_str(), "\n"]));
        let digest = const_hex::encode(&Sha256::digest(lines)[..8]);
        self.terms.insert(digest.clone(), set);
        digest
    }

    /// What the rows of `series` were decoded by.
    pub fn terms_of(&self, series: &Series) -> impl Iterator<Item = &String> {
        let digests = self.files.get(series).into_iter().flat_map(|files| &files.terms);
        digests.filter_map(|digest| self.terms.get(digest)).flatten()
    }

    pub fn read(store: &Store) -> Result<Allowed<Option<Self>>> {
        store.read(NAME)
    }

    /// Adds this label's series and contracts to the output's label, or takes the place of one that `is_void`.
    pub fn store(&self, store: &Store, is_void: bool) -> Result<()> {
        let stored = match Self::read(store)? {
            Allowed::Yes(stored) => stored,
            Allowed::No => return store.offer(NAME, self),
        };
        let mut merged = stored.clone().filter(|_| !is_void).unwrap_or_else(|| self.clone());
        merged.files.extend(self.files.clone());
        merged.followed.merge(&self.followed);
        merged.terms.extend(self.terms.clone());
        merged.terms.retain(|digest, _| merged.files.values().any(|files| files.terms.contains(digest)));
        if stored.as_ref() != Some(&merged) && store.write(NAME, &merged)? == Allowed::No {
            tracing::warn!("{} takes no label, so it cannot refuse another network or filter", store.describe(""));
        }
        Ok(())
    }

    /// How the rows of `run` differ from all that the output has, if they do. `may_change_list` is for a run that goes
    /// on from its cursor.
    pub fn misfit(&self, run: &Provenance, series: &[Series], may_change_list: bool) -> Option<String> {
        if self.network != run.network.passphrase() {
            let theirs = Network::new(&self.network).name();
            return Some(format!("has files of the network {theirs}, and the source is of {}", run.network.name()));
        }
        let fits = |files: &&SeriesLabel| match (&files.watchlist, &run.watchlist) {
            (Some(_), Some(_)) if may_change_list => true,
            (theirs, ours) => theirs == ours,
        };
        let other = series.iter().filter_map(|series| self.files.get(series)).find(|files| !fits(files));
        let other = other.or(self.files.values().next().filter(|_| !self.files.values().any(|files| fits(&files))))?;
        let describe = |list: &ListDigest| format!("a watchlist of {}", counted(list.subjects, "subject"));
        Some(match (&other.watchlist, &run.watchlist) {
            (None, _) => "has files with every row, and this run has --watch".to_owned(),
            (Some(list), None) => format!("has files for {}, and this run has no --watch", describe(list)),
            (Some(list), Some(_)) => format!("has files for {}, and this run has another", describe(list)),
        })
    }
}

/// What a run writes of a table, as for a [`SeriesLabel`].
pub struct Columns {
    pub names: Vec<String>,
    pub types: BTreeMap<String, String>,
}

impl Columns {
    pub fn of(table: TableId, form: Form, revision: Revision) -> Self {
        let columns = table.schema().columns(form, revision);
        let digest = |column: &Column| const_hex::encode(&Sha256::digest(spelt(column.ty))[..4]);
        let names = Vec::from_iter(columns.iter().map(|column| column.name.to_owned()));
        Self { types: names.iter().cloned().zip(columns.iter().map(digest)).collect(), names }
    }
}

/// Part of the stored format, as are the names of `Type`'s variants with it.
fn spelt(ty: Type) -> String {
    match ty {
        Type::List(item) => format!("[{}]", spelt(*item)),
        Type::Record(_, fields) => {
            format!("{:?}", Vec::from_iter(fields.to_vec().iter().map(|field| (field.name, spelt(field.ty)))))
        }
        leaf => format!("{leaf:?}"),
    }
}

/// How the columns that a run writes differ from those of the files, if they do.
pub fn column_misfit(theirs: &[String], ours: &[String]) -> Option<String> {
    let only_in = |these: &[String], those: &[String]| {
        Vec::from_iter(these.iter().filter(|name| !those.contains(name)).map(String::as_str)).join(", ")
    };
    match (only_in(theirs, ours), only_in(ours, theirs)) {
        (lost, _) if !lost.is_empty() => Some(format!("have columns that this run does not write: {lost}")),
        (_, added) if !added.is_empty() => Some(format!("lack columns that this run writes: {added}")),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::schema::Fields;

    #[test]
    fn types_are_spelt_as_stored_labels_have_them() {
        const FIELDS: &[Column] =
            &[Column::new("a", Type::Amount(19), true, ""), Column::new("b", Type::List(&Type::Text), false, "")];
        assert_eq!(spelt(Type::Record("R", Fields::Listed(FIELDS))), r#"[("a", "Amount(19)"), ("b", "[Text]")]"#);
        let leaves =
            [Type::Bool, Type::Int, Type::Long, Type::Unsigned, Type::Double, Type::Time, Type::Bytes, Type::Json];
        assert_eq!(leaves.map(spelt).join(" "), "Bool Int Long Unsigned Double Time Bytes Json");
    }
}
