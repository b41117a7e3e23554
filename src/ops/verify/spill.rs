//! Notes on more keys than memory holds, gathered by key through a temporary file.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::marker::PhantomData;

use anyhow::{Context, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::record::hash;
use crate::shutdown::Shutdown;
use crate::tables::TableId;

/// The notes of one bucket are in memory together.
const BUCKETS: usize = 1_024;
const BUFFER_BYTES: usize = 16 << 10;

#[derive(Clone, Default)]
struct Bucket {
    /// The offset and the length of each of its parts in the file.
    written: Vec<(u64, usize)>,
    buffer: Vec<u8>,
}

pub struct Spill<T> {
    buckets: Vec<Bucket>,
    file: Option<File>,
    /// A note names its table by its place here.
    tables: Vec<TableId>,
    notes: PhantomData<T>,
}

impl<T: Serialize + DeserializeOwned> Spill<T> {
    pub fn new() -> Self {
        Self { buckets: vec![Bucket::default(); BUCKETS], file: None, tables: Vec::new(), notes: PhantomData }
    }

    pub fn push(&mut self, table: TableId, key: &[u8], note: &T) -> Result<()> {
        let place = self.tables.iter().position(|&known| known == table).unwrap_or_else(|| {
            self.tables.push(table);
            self.tables.len() - 1
        });
        let bucket = &mut self.buckets[hash(key) as usize % BUCKETS];
        postcard::to_io(&(place, key, note), &mut bucket.buffer)?;
        if bucket.buffer.len() < BUFFER_BYTES {
            return Ok(());
        }
        let mut write = || {
            let file = match &mut self.file {
                Some(file) => file,
                none => none.insert(tempfile::tempfile()?),
            };
            bucket.written.push((file.stream_position()?, bucket.buffer.len()));
            file.write_all(&std::mem::take(&mut bucket.buffer))
        };
        write().with_context(|| format!("cannot write a temporary file in {} (TMPDIR)", std::env::temp_dir().display()))
    }

    /// Calls `visit` once for each key, with its notes in the order in which they came.
    pub fn for_each_key(mut self, shutdown: &Shutdown, mut visit: impl FnMut(TableId, &[u8], Vec<T>)) -> Result<()> {
        for bucket in self.buckets {
            shutdown.check()?;
            let mut bytes = Vec::new();
            if let Some(file) = &mut self.file {
                for (offset, length) in bucket.written {
                    let read = file.seek(SeekFrom::Start(offset));
                    let read = read.and_then(|_| file.take(length as u64).read_to_end(&mut bytes));
                    read.context("cannot read a temporary file")?;
                }
            }
            bytes.extend(bucket.buffer);
            let mut notes: Vec<(usize, &[u8], T)> = Vec::new();
            let mut rest = &bytes[..];
            while !rest.is_empty() {
                let (note, after) = postcard::take_from_bytes(rest)?;
                notes.push(note);
                rest = after;
            }
            notes.sort_by(|one, other| (one.0, one.1).cmp(&(other.0, other.1)));
            let mut notes = notes.into_iter().peekable();
            while let Some((table, key, first)) = notes.next() {
                let others = std::iter::from_fn(|| notes.next_if(|next| (next.0, next.1) == (table, key)));
                let all = std::iter::once(first).chain(others.map(|(.., note)| note)).collect();
                visit(self.tables[table], key, all);
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_key_gets_its_notes_in_order_from_the_file_and_from_memory() {
        let mut spill = Spill::new();
        for round in 0..50_u32 {
            for (table, key) in [(TableId::ACCOUNTS, "a"), (TableId::OFFERS, "a"), (TableId::OFFERS, "b")] {
                spill.push(table, key.as_bytes(), &(round, "x".repeat(1_000))).unwrap();
            }
        }
        assert!(spill.file.is_some());

        let mut keys = Vec::new();
        let visit = |table: TableId, key: &[u8], notes: Vec<(u32, String)>| {
            assert!(notes.iter().map(|(round, _)| *round).eq(0..50));
            keys.push(format!("{table}/{}", key.escape_ascii()));
        };
        spill.for_each_key(&Shutdown::default(), visit).unwrap();

        keys.sort();
        assert_eq!(keys, ["accounts/a", "offers/a", "offers/b"]);
    }
}
