//! Which file a ledger is in.

use std::fmt;

use crate::source::FIRST_LEDGER;

/// What file names end with: since Galexie 23, and before.
pub const EXTENSIONS: [&str; 2] = [".xdr.zst", ".xdr.zstd"];

/// The ledgers from `first` to `last`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FileRange {
    pub first: u32,
    pub last: u32,
}

impl FileRange {
    fn aligned(ledger: u32, size: u64) -> Self {
        let first = u64::from(ledger) / size * size;
        Self { first: first as u32, last: (first + size - 1).try_into().unwrap_or(u32::MAX) }
    }

    /// The hex part makes the newest name sort first.
    fn name(self) -> String {
        let Self { first, last } = self;
        let end = if first == last { String::new() } else { format!("-{last}") };
        format!("{:08X}--{first}{end}", u32::MAX - first)
    }

    /// The range that a partition's folder is named for.
    pub fn of_folder(name: &str) -> Option<Self> {
        let numbers = name.split_once("--")?.1;
        let (first, last) = numbers.split_once('-').unwrap_or((numbers, numbers));
        let range = Self { first: first.parse().ok()?, last: last.parse().ok()? };
        (range.first <= range.last && range.name() == name).then_some(range)
    }

    /// The range that a file is named for.
    pub fn of_file(name: &str) -> Option<Self> {
        EXTENSIONS.iter().find_map(|extension| name.strip_suffix(extension)).and_then(Self::of_folder)
    }

    pub fn len(self) -> u64 {
        u64::from(self.last - self.first) + 1
    }
}

impl fmt::Display for FileRange {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self { first, last } if first == last => write!(f, "ledger {first}"),
            Self { first, last } => write!(f, "ledgers {first} to {last}"),
        }
    }
}

/// How a lake groups ledgers into files, and files into folders. Both numbers are at least 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    pub ledgers_per_batch: u32,
    pub batches_per_partition: u32,
}

impl Default for Layout {
    fn default() -> Self {
        Self { ledgers_per_batch: 1, batches_per_partition: 64_000 }
    }
}

impl Layout {
    /// The ledgers that share a file with `ledger`.
    pub fn batch(self, ledger: u32) -> FileRange {
        FileRange::aligned(ledger, self.ledgers_per_batch.into())
    }

    /// The keys, less their extension, that the file of `ledger` may have.
    ///
    /// Galexie names the first batch from 0, and the SEP from the first ledger that there is.
    pub fn stems(self, ledger: u32) -> impl Iterator<Item = String> {
        let batch = self.batch(ledger);
        let folder = match u64::from(self.batches_per_partition) {
            1 => String::new(),
            batches => FileRange::aligned(ledger, batches * u64::from(self.ledgers_per_batch)).name() + "/",
        };
        let from_two = (batch.first < FIRST_LEDGER && batch.last >= FIRST_LEDGER)
            .then_some(FileRange { first: FIRST_LEDGER, ..batch });
        [batch].into_iter().chain(from_two).map(move |range| format!("{folder}{}", range.name()))
    }

    /// The key that Galexie gives the file of `ledger`.
    pub fn key(self, ledger: u32) -> String {
        self.stems(ledger).take(1).chain([EXTENSIONS[0].to_owned()]).collect()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn keys_are_those_of_the_sep() {
        assert_eq!(Layout::default().key(51_920_540), "FCE801FF--51904000-51967999/FCE7C163--51920540.xdr.zst");
        assert_eq!(
            Layout { ledgers_per_batch: 2, batches_per_partition: 8 }.key(19),
            "FFFFFFEF--16-31/FFFFFFED--18-19.xdr.zst"
        );
        let flat = Layout { ledgers_per_batch: 16, batches_per_partition: 1 };
        assert_eq!(flat.stems(5).collect::<Vec<_>>(), ["FFFFFFFF--0-15", "FFFFFFFD--2-15"]);
    }

    #[test]
    fn stray_names_are_not_ledgers() {
        for name in
            ["README.md", "FFFFFFFD--2.xdr.zst.tmp", "FFFFFFFD--3.xdr.zst", "FFFFFFFD--2-1.xdr.zst", "--.xdr.zst"]
        {
            assert_eq!(FileRange::of_file(name), None, "{name}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_key_names_ranges_that_hold_its_ledger_and_newer_keys_sort_first(
            ledger: u32, later: u32, ledgers_per_batch in 1..5_000u32, batches_per_partition in 1..u32::MAX,
        ) {
            let layout = Layout { ledgers_per_batch, batches_per_partition };
            let key = layout.key(ledger);
            let (folder, file) = key.rsplit_once('/').map_or((None, key.as_str()), |(folder, file)| (Some(folder), file));
            let batch = FileRange::of_file(file).unwrap();
            prop_assert!(batch.first <= ledger && ledger <= batch.last && batch.first.is_multiple_of(ledgers_per_batch));
            if let Some(folder) = folder {
                let partition = FileRange::of_folder(folder).unwrap();
                prop_assert!(partition.first <= batch.first && batch.last <= partition.last);
            }
            prop_assert!(layout.key(ledger.saturating_add(later)) <= key);
        }
    }
}
