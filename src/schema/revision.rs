use std::fmt;
use std::str::FromStr;

/// A set of columns for all tables. Each revision has those of the one before, and more after them.
///
/// A pipeline keeps its revision across upgrades, since a reader without a registry cannot follow a change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
#[serde(into = "u32", try_from = "u32")]
pub struct Revision(pub(super) u32);

impl Revision {
    /// The columns that each table began with.
    pub const FIRST: Self = Self(1);
    /// The one that can mark the end of a snapshot.
    pub const SECOND: Self = Self(2);
    /// The one that has a watched subject's label.
    pub const THIRD: Self = Self(3);
    /// The newest that this release can write.
    pub const LATEST: Self = Self(3);

    /// The revision's number, from 1.
    pub const fn number(self) -> u32 {
        self.0
    }

    /// Every revision from the first to this one.
    pub fn and_older(self) -> impl Iterator<Item = Self> {
        (Self::FIRST.0..=self.0).map(Self)
    }
}

/// A revision that this release does not have.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected a schema revision from 1 to {}, or latest", Revision::LATEST)]
#[non_exhaustive]
pub struct UnknownRevision;

impl TryFrom<u32> for Revision {
    type Error = UnknownRevision;

    fn try_from(number: u32) -> Result<Self, UnknownRevision> {
        Self::LATEST.and_older().find(|known| known.0 == number).ok_or(UnknownRevision)
    }
}

impl From<Revision> for u32 {
    fn from(revision: Revision) -> Self {
        revision.0
    }
}

/// Reads a number, or `latest`.
impl FromStr for Revision {
    type Err = UnknownRevision;

    fn from_str(text: &str) -> Result<Self, UnknownRevision> {
        match text.trim() {
            text if text.eq_ignore_ascii_case("latest") => Ok(Self::LATEST),
            text => text.parse::<u32>().map_err(|_| UnknownRevision)?.try_into(),
        }
    }
}

impl fmt::Display for Revision {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_known_revisions_are_read() {
        assert_eq!(" Latest".parse(), Ok(Revision::LATEST));
        assert_eq!("1".parse(), Ok(Revision::FIRST));
        assert_eq!(serde_json::to_string(&Revision::FIRST).unwrap(), "1");
        for unknown in ["0", &(Revision::LATEST.0 + 1).to_string(), "-1", "first", ""] {
            assert_eq!(unknown.parse::<Revision>(), Err(UnknownRevision));
            assert!(serde_json::from_str::<Revision>(unknown).is_err());
        }
    }
}
