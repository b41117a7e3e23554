//! From a stranger's names to those of tables and columns. Stored topics rest on these rules, so they never change.

use foldhash::HashSet;

/// With `_event_` and the longest name of a group, a table's name then has the 63 bytes that Postgres keeps.
const TABLE_PART_CHARS: usize = 32;
pub const MAX_GROUP_CHARS: usize = 24;
/// Leaves room for a number within those 63 bytes.
const COLUMN_CHARS: usize = 56;

/// Names that differ from one another in more than their letter case.
#[derive(Default)]
pub struct Names(HashSet<String>);

impl Names {
    pub fn besides<'n>(taken: impl IntoIterator<Item = &'n str>) -> Self {
        Self(taken.into_iter().map(str::to_ascii_lowercase).collect())
    }

    /// Whether `name` was still free.
    pub fn take(&mut self, name: &str) -> bool {
        self.0.insert(name.to_ascii_lowercase())
    }

    /// Each of `wanted` as it is if it is free, and else with the first number that makes it so: `amount_2`.
    pub fn give(mut self, wanted: impl IntoIterator<Item = String>) -> Vec<String> {
        let wanted: Vec<_> = wanted.into_iter().map(|name| (self.take(&name), name)).collect();
        let mut last_numbers = foldhash::HashMap::<String, u32>::default();
        let mut numbered = |name: String| {
            let number = last_numbers.entry(name.to_ascii_lowercase()).or_insert(1);
            loop {
                *number += 1;
                let numbered = format!("{name}_{number}");
                if self.take(&numbered) {
                    return numbered;
                }
            }
        };
        wanted.into_iter().map(|(is_free, name)| if is_free { name } else { numbered(name) }).collect()
    }
}

/// A name that Avro takes for a field: ASCII letters, digits and underscores, and no digit first.
pub fn column(name: &str) -> String {
    let legal = name.chars().take(COLUMN_CHARS).map(|c| if c.is_ascii_alphanumeric() { c } else { '_' });
    let needs_start = name.chars().next().is_none_or(|first| first.is_ascii_digit());
    needs_start.then_some('_').into_iter().chain(legal).collect()
}

/// The end of a table's name: `SetAdmin` and `set admin` are `set_admin`.
pub fn table_part(name: &str) -> String {
    let letters: Vec<_> = name.chars().take(2 * TABLE_PART_CHARS).collect();
    let mut part = String::new();
    for (index, &letter) in letters.iter().enumerate() {
        let before = index.checked_sub(1).map(|before| letters[before]).filter(char::is_ascii_alphanumeric);
        let is_before_small = letters.get(index + 1).is_some_and(char::is_ascii_lowercase);
        if letter.is_ascii_uppercase() && before.is_some_and(|before| !before.is_ascii_uppercase() || is_before_small) {
            part.push('_');
        }
        part.push(if letter.is_ascii_alphanumeric() { letter.to_ascii_lowercase() } else { '_' });
    }
    part.truncate(TABLE_PART_CHARS);
    if part.is_empty() { "_".to_owned() } else { part }
}

/// Whether a declared `prefix` misses events that start with `words` by a letter or two, their case, or a word left out.
pub fn is_slip_for(prefix: &[String], words: &[String]) -> bool {
    let is_like = |one, other| strsim::normalized_damerau_levenshtein(&table_part(one), &table_part(other)) >= 0.75;
    !words.starts_with(prefix) && prefix.iter().all(|typed| words.iter().any(|word| is_like(typed, word)))
}

/// What the DDL adds to a table's name, for the relation with its rows that count.
pub const CURRENT: &str = "_current";

/// The [`table_part`] of each name, made to differ from the others and from their relations in the DDL.
pub fn table_parts<'n>(names: impl Iterator<Item = &'n str>) -> Vec<String> {
    let wanted = Vec::from_iter(names.map(table_part));
    Names(wanted.iter().map(|part| format!("{part}{CURRENT}")).collect()).give(wanted)
}

/// The name of a group of contracts, as its tables have it, if `typed` can be one.
pub fn group(typed: &str) -> Option<String> {
    let name = typed.trim().to_ascii_lowercase().replace('-', "_");
    let is_legal = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.len() <= MAX_GROUP_CHARS
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    is_legal.then_some(name)
}
