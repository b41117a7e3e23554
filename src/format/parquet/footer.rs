//! What the end of a Parquet file says about it.

use bytes::Bytes;
use parquet::file::metadata::{FooterTail, ParquetMetaData, ParquetMetaDataReader};

/// The key in the footer of a file whose rows are entries as they stood, and no changes.
pub const SNAPSHOT_KEY: &str = "ledgertap.snapshot";

/// A file ends with its footer's length and a magic word.
const ENDING_BYTES: usize = 8;

pub struct Footer(ParquetMetaData);

impl Footer {
    /// How many of a file's last bytes [`parse`](Self::parse) needs, by a few of them.
    pub fn length(tail: &[u8]) -> Option<u64> {
        let ending = FooterTail::try_new(tail.last_chunk::<ENDING_BYTES>()?).ok()?;
        Some((ending.metadata_length() + ENDING_BYTES) as u64)
    }

    pub fn parse(tail: &Bytes) -> Option<Self> {
        ParquetMetaDataReader::new().parse_and_finish(tail).ok().map(Self)
    }

    /// Whether the file was [marked](super::ParquetWriter::mark_as_snapshot) as a snapshot.
    pub fn is_snapshot(&self) -> bool {
        self.0.file_metadata().key_value_metadata().into_iter().flatten().any(|pair| pair.key == SNAPSHOT_KEY)
    }

    pub fn columns(&self) -> Vec<String> {
        self.0.file_metadata().schema().get_fields().iter().map(|field| field.name().to_owned()).collect()
    }
}
