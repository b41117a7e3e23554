//! The parts of the benchmark that need the crate's insides. `benches/pipeline` runs them.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Result};
use stellar_xdr::LedgerEntryType;

use crate::format::{Encoder, Encoding, Records};
use crate::ledger::{Batch, Ledger, Scope, on_deep_stack};
use crate::shutdown::RUNTIME;
use crate::source::Inflater;
use crate::source::lake::{File, Lake};
use crate::tables::TableId;

/// The CPU time that the calling thread has used.
pub type Clock = fn() -> Duration;

/// The tables that a release had, as `--tables` takes them.
pub fn tables_of_release(release: (u32, u32)) -> String {
    let tables = TableId::BUILT_IN.iter().filter(|table| table.profile().since <= release);
    Vec::from_iter(tables.map(|table| table.name())).join(",")
}

fn avro_encoder(tables: &[TableId]) -> Encoder {
    Encoder::new(Encoding::Avro(BTreeMap::new()), tables.to_vec())
}

/// The oldest and the newest ledger.
pub fn range(lake: &Lake) -> Result<(u32, u32)> {
    RUNTIME.block_on(crate::source::bounds(lake))
}

/// The first files of a lake, in memory.
pub struct Files {
    lake: Lake,
    files: Vec<File>,
    pub ledgers: u32,
}

impl Files {
    pub fn load(lake: &Lake, first: u32, last: u32) -> Result<Self> {
        let mut files = Vec::<File>::new();
        let mut next = first;
        while next <= last {
            files.push(RUNTIME.block_on(lake.file(next))?.with_context(|| format!("ledger {next} is missing"))?);
            next = files[files.len() - 1].range.last + 1;
        }
        Ok(Self { lake: lake.clone(), files, ledgers: next - first })
    }

    /// What a worker does to turn the files into Avro, in one pass and with all its stages together.
    pub fn to_avro(&self, clock: Clock) -> Result<Duration> {
        let encoder = avro_encoder(TableId::BUILT_IN);
        let mut records = Records::default();
        let mut inflater = Inflater::new()?;
        on_deep_stack(|| {
            let started = clock();
            for file in &self.files {
                let mut batch = Batch::open(inflater.inflate(&file.bytes)?)?;
                while let Some(checked) = batch.next_within(&Scope::WHOLE) {
                    encoder.encode(&Ledger::new(&checked?.build(), self.lake.network()), &mut records)?;
                }
            }
            Ok((clock() - started) / self.ledgers)
        })
    }

    /// The same work by stage and table: each one's name, with its time, records and bytes for an average ledger.
    pub fn stages(&self, clock: Clock) -> Result<Vec<(&'static str, Duration, f64, f64)>> {
        let encoders = Vec::from_iter(TableId::BUILT_IN.chunks(1).map(avro_encoder));
        let mut totals = Vec::<(&str, Duration, usize, usize)>::new();
        let mut records = Records::default();
        let mut inflater = Inflater::new()?;
        on_deep_stack(|| {
            let mut mark = clock();
            let mut lap = |name, count, bytes| {
                let elapsed = clock() - mark;
                match totals.iter_mut().find(|total| total.0 == name) {
                    Some(total) => *total = (name, total.1 + elapsed, total.2 + count, total.3 + bytes),
                    None => totals.push((name, elapsed, count, bytes)),
                }
                mark = clock();
            };
            for file in &self.files {
                let xdr = inflater.inflate(&file.bytes)?;
                lap("inflate", 0, xdr.len());
                let mut batch = Batch::open(xdr)?;
                while let Some(checked) = batch.next_within(&Scope::WHOLE) {
                    lap("step over XDR, check hashes", 0, 0);
                    let meta = checked?.build();
                    lap("build the values", 0, 0);
                    let ledger = Ledger::new(&meta, self.lake.network());
                    lap("hash and pair transactions", ledger.transactions()?.len(), 0);
                    ledger.entry_changes(LedgerEntryType::Account)?;
                    lap("compact entry changes", 0, 0);
                    for encoder in &encoders {
                        encoder.encode(&ledger, &mut records)?;
                        let count = records.tables().map(|table| table.iter().len()).sum();
                        lap(encoder.tables[0].name(), count, records.size());
                    }
                    drop(ledger);
                    drop(meta);
                    lap("free the values", 0, 0);
                }
            }
            let each = |total: usize| total as f64 / f64::from(self.ledgers);
            Ok(totals
                .into_iter()
                .map(|(name, time, count, bytes)| (name, time / self.ledgers, each(count), each(bytes)))
                .collect())
        })
    }
}
