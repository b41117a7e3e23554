//! How a pipeline keeps the declarations of `--decode`.
//!
//! They can have megabytes, and a checkpoint is written with every commit. So that has only their digests, and they are
//! stored once, beside it: as JSON that is cut into records which any broker takes. No pipeline's name has a dot, so
//! no key here is a checkpoint's.

use std::sync::Arc;

use anyhow::{Context, Result};
use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::checkpoint::Checkpoint;
use super::timeline::Timeline;
use crate::error::fault;
use crate::tables::{Catalog, Decoder};
use crate::version;

const VERSION: u32 = 1;
const PREFIX: &str = "declarations.";
const PART_BYTES: usize = 200_000;

#[derive(Serialize, Deserialize)]
struct Part {
    version: u32,
    #[serde(default)]
    parts: usize,
    #[serde(default)]
    text: String,
}

pub fn is_key(key: &str) -> bool {
    key.starts_with(PREFIX)
}

fn key(digest: &str, part: usize) -> String {
    format!("{PREFIX}{digest}.{part}")
}

/// The keys and values that hold the declarations of `decoder`.
pub fn records(decoder: &Decoder) -> Result<Vec<(String, Vec<u8>)>> {
    let whole = serde_json::to_string(decoder.declarations())?;
    let mut texts = Vec::new();
    let mut rest = whole.as_str();
    while !rest.is_empty() {
        let end = (0..=PART_BYTES.min(rest.len())).rfind(|&end| rest.is_char_boundary(end)).unwrap_or(rest.len());
        texts.push(&rest[..end]);
        rest = &rest[end..];
    }
    let record = |(index, text): (usize, &&str)| {
        let part = Part { version: VERSION, parts: texts.len(), text: (*text).to_owned() };
        Ok((key(decoder.digest(), index), serde_json::to_vec(&part)?))
    };
    texts.iter().enumerate().map(record).collect()
}

fn read(digest: &str, get: &impl Fn(&str) -> Result<Option<Bytes>>) -> Result<Arc<Decoder>> {
    let mut whole = String::new();
    for index in 0.. {
        let key = key(digest, index);
        let Some(record) = get(&key)? else {
            fault!(Mismatch, "the record {key}, with the pipeline's declared contracts, is gone"; "start a new pipeline");
        };
        let part: Part = serde_json::from_slice(&record).with_context(|| format!("the record {key} is damaged"))?;
        version::refuse_newer("the record of the declared contracts", part.version, VERSION)?;
        whole += &part.text;
        if index + 1 >= part.parts {
            break;
        }
    }
    Decoder::of(serde_json::from_str(&whole).context("the stored declarations are damaged")?)
}

impl Checkpoint {
    /// The declarations in force.
    pub fn decoder(&self) -> Option<&Arc<Decoder>> {
        self.decoders.get(self.declarations.as_ref()?)
    }

    /// With the declarations of its epochs, which `get` has by their records' keys.
    pub fn with_declarations(mut self, get: impl Fn(&str) -> Result<Option<Bytes>>) -> Result<Self> {
        for digest in self.epochs.up_to(u32::MAX).filter_map(|(_, epoch)| epoch.declarations.as_ref()) {
            self.decoders.insert(digest.clone(), Decoder::known(digest).map_or_else(|| read(digest, &get), Ok)?);
        }
        self.gather_catalog();
        Ok(self)
    }

    fn gather_catalog(&mut self) {
        let decoders = self.decoder().into_iter().chain(self.decoders.values());
        self.catalog = Catalog::joined(decoders.map(|decoder| decoder.catalog()));
    }
}

impl Timeline {
    /// Makes these the declarations of the epoch that [`set_tables`](Self::set_tables) begins next.
    pub fn declare(&mut self, decoder: &Arc<Decoder>) {
        let earlier = self.checkpoint.decoder().into_iter().flat_map(|earlier| earlier.code().copied());
        let earlier = super::Code::from_iter(earlier);
        if decoder.code().any(|hash| !earlier.contains(hash)) {
            self.begin_following();
        }
        let checkpoint = &mut self.checkpoint;
        checkpoint.declarations = Some(decoder.digest().to_owned());
        checkpoint.decoders.insert(decoder.digest().to_owned(), decoder.clone());
        checkpoint.gather_catalog();
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;
    use crate::contracts::{DeclaredEvent, Group};

    #[test]
    fn large_declarations_come_back_from_several_records_and_a_lost_or_newer_one_is_refused() {
        let event = DeclaredEvent { prefix: vec!["é".repeat(250_000)], ..DeclaredEvent::default() };
        let group = Group { events: [("long".to_owned(), event)].into(), ..Group::default() };
        let decoder = Decoder::of([("pool".to_owned(), group)].into()).unwrap();
        let mut stored = BTreeMap::from_iter(records(&decoder).unwrap());
        let read = |stored: &BTreeMap<String, Vec<u8>>| {
            read(decoder.digest(), &|key| Ok(stored.get(key).cloned().map(Into::into)))
        };

        assert_eq!(stored.len(), 3);
        assert_eq!(read(&stored).unwrap(), decoder);
        stored.pop_last();
        assert!(read(&stored).unwrap_err().to_string().contains("is gone"));
        stored.insert(key(decoder.digest(), 0), br#"{"version":2}"#.into());
        assert!(read(&stored).unwrap_err().to_string().contains("upgrade ledgertap"));
    }
}
