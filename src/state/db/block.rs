//! Many keys and values in one of sled's values.
//!
//! A block is one zstd frame. It holds, for each key in order, the key and then the value, each after its length in
//! four big-endian bytes. The length `0xffffffff` stands for a removal, which only staged changes have.

use anyhow::{Context, Result};
use bytes::{Buf, Bytes};

use super::changes::Change;

const REMOVED: u32 = u32::MAX;

/// The bytes that a change takes in a block, before compression.
pub fn size((key, value): &Change) -> usize {
    8 + key.len() + value.as_ref().map_or(0, Bytes::len)
}

/// Cuts `changes` into runs of about the same size, of which none is much above `limit` unless a single change is.
pub fn cut(mut changes: &[Change], limit: usize) -> impl Iterator<Item = &[Change]> {
    let total: usize = changes.iter().map(size).sum();
    let even = total.div_ceil(total.div_ceil(limit).max(1));
    std::iter::from_fn(move || {
        let mut bytes = 0;
        let has_room = |change: &&Change| {
            let has_room = bytes < even;
            bytes += size(change);
            has_room
        };
        let count = changes.iter().take_while(has_room).count();
        changes.split_off(..count).filter(|run| !run.is_empty())
    })
}

pub struct Packer {
    compressor: zstd::bulk::Compressor<'static>,
    plain: Vec<u8>,
}

impl Packer {
    pub fn new() -> Result<Self> {
        Ok(Self { compressor: zstd::bulk::Compressor::new(1)?, plain: Vec::new() })
    }

    pub fn pack(&mut self, changes: &[Change]) -> Result<Bytes> {
        self.plain.clear();
        for part in changes.iter().flat_map(|(key, value)| [Some(key), value.as_ref()]) {
            let length = part.map_or(Ok(REMOVED), |part| u32::try_from(part.len()))?;
            self.plain.extend(length.to_be_bytes());
            self.plain.extend_from_slice(part.map_or(&[], |part| part));
        }
        Ok(self.compressor.compress(&self.plain)?.into_boxed_slice().into())
    }
}

pub fn unpack(block: &[u8]) -> Result<Vec<Change>> {
    read(block).context("a block of rows is damaged")
}

fn read(block: &[u8]) -> Option<Vec<Change>> {
    fn part(plain: &mut Bytes) -> Option<Option<Bytes>> {
        match plain.try_get_u32().ok()? {
            REMOVED => Some(None),
            length => (length as usize <= plain.len()).then(|| Some(plain.split_to(length as usize))),
        }
    }
    let length = u32::try_from(zstd::zstd_safe::get_frame_content_size(block).ok()??).ok()?;
    let mut plain = Bytes::from(zstd::bulk::decompress(block, length as usize).ok()?);
    let mut changes = Vec::new();
    while !plain.is_empty() {
        changes.push((part(&mut plain)??, part(&mut plain)?));
    }
    Some(changes)
}
