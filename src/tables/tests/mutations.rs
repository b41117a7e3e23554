//! Whatever a lake's file holds, it gives rows or an error, and never a panic.

use std::panic::{AssertUnwindSafe, catch_unwind};

use anyhow::Result;
use sha2::{Digest, Sha256};
use stellar_xdr::{LedgerCloseMeta, Limits, ReadXdr};

use crate::format::parquet::ParquetWriter;
use crate::format::{Encoder, Encoding, Records};
use crate::ledger::{Batch, Ledger, Network, to_xdr};
use crate::sample::{Chain, LakeWriter, PASSPHRASE, seal};
use crate::schema::{Form, Revision};
use crate::tables::TableId;

/// Discriminants, lengths, and the edges of the integers.
const WORDS: [u32; 10] = [0, 1, 2, 3, 4, 14, i32::MAX as u32, 1 << 31, u32::MAX - 1, u32::MAX];

/// Overwrites a few words. Most such changes leave XDR that decodes, with values that no validator would write.
fn mutate(xdr: &mut [u8], random: &mut fastrand::Rng) {
    for _ in 0..random.u8(1..4) {
        let at = random.usize(..xdr.len() / 4 - 1) * 4;
        match random.u8(..4) {
            0 => xdr[at + random.usize(..4)] ^= 1 << random.u8(..8),
            1 => xdr[at..at + 8].copy_from_slice(&[0, -1, i64::MIN, i64::MAX][random.usize(..4)].to_be_bytes()),
            _ => xdr[at..at + 4].copy_from_slice(&WORDS[random.usize(..WORDS.len())].to_be_bytes()),
        }
    }
}

fn offset(of: &[u8], within: &[u8]) -> usize {
    of.as_ptr().addr() - within.as_ptr().addr()
}

/// Where the header is, which follows its hash.
fn header_range(xdr: &[u8]) -> std::ops::Range<usize> {
    let meta = Batch::open(xdr).unwrap().next().unwrap().unwrap();
    let start = offset(meta.header_xdr(), xdr);
    start..start + meta.header_xdr().len()
}

/// Gives a changed ledger the hashes that fit it, so that the tables get to see it.
fn sealed(xdr: &[u8], original: &[u8]) -> Option<Vec<u8>> {
    let decode = |xdr: &[u8]| LedgerCloseMeta::from_xdr(&xdr[12..], Limits { depth: 500, len: xdr.len() }).ok();
    let mut meta = decode(xdr)?;
    let original = decode(original)?;
    seal(&mut meta);
    let hashes = |meta: &LedgerCloseMeta| -> Option<Vec<[u8; 32]>> {
        let batch = LakeWriter::batch_xdr(std::slice::from_ref(meta));
        let meta = Batch::open(&batch).ok()?.next()?.ok()?;
        meta.envelopes.iter().map(|envelope| envelope.value.hash(Sha256::digest(PASSPHRASE).into()).ok()).collect()
    };
    let mut xdr = [&xdr[..12], &to_xdr(&meta)].concat();
    for (old, new) in hashes(&original)?.into_iter().zip(hashes(&meta)?).filter(|(old, new)| old != new) {
        if let Some(at) = xdr.windows(32).position(|bytes| bytes == old) {
            xdr[at..at + 32].copy_from_slice(&new);
        }
    }
    meta = decode(&xdr)?;
    seal(&mut meta);
    Some([&xdr[..12], &to_xdr(&meta)].concat())
}

/// Runs every table in every encoding, also in reverse as for an undo. Lenience keeps one error from hiding the rest.
fn convert(xdr: &[u8], with_parquet: bool) -> Result<()> {
    let network = Network::new(PASSPHRASE);
    let mut records = Records::default();
    let encoder = |encoding, form| {
        let tables = TableId::BUILT_IN.iter().copied().filter(|table| table.is_in(form)).collect();
        Encoder { lenient: true, ..Encoder::new(encoding, tables) }
    };
    for meta in Batch::open(xdr)? {
        let meta = meta?;
        let ledger = Ledger::new(&meta, &network);
        let files = encoder(Encoding::JsonLines(Default::default()), Form::Files);
        let stream =
            Encoder { revision: Revision::LATEST, ..encoder(Encoding::Avro(Default::default()), Form::Stream) };
        for (form, encoder) in [(Form::Files, Encoder { with_cells: with_parquet, ..files }), (Form::Stream, stream)] {
            encoder.encode(&ledger, &mut records)?;
            for table in records.tables().filter(|_| with_parquet) {
                let mut file = ParquetWriter::new(table.table.schema(), form, encoder.revision, std::io::sink())?;
                match form {
                    Form::Files => table.cells().try_for_each(|row| file.write(row))?,
                    Form::Stream => table.iter().filter_map(|row| row.value).try_for_each(|row| file.write(row))?,
                }
            }
        }
        encoder(Encoding::Json, Form::Stream).encode(&ledger.reversed(meta.position), &mut records)?;
    }
    Ok(())
}

fn assert_no_panic(seeds: std::ops::Range<u64>) {
    let stories = super::stories::ledgers();
    let chain = Chain::new(4).transactions(3).take(20);
    let metas = stories.chain(chain);
    let files: Vec<_> = metas.map(|meta| LakeWriter::batch_xdr(&[meta])).collect();
    let headers: Vec<_> = files.iter().map(|xdr| header_range(xdr)).collect();
    let mut converted = 0;
    let mut panicked = Vec::new();
    for seed in seeds.clone() {
        let mut random = fastrand::Rng::with_seed(seed);
        let file = random.usize(..files.len());
        let mut xdr = files[file].clone();
        let header = &headers[file];
        mutate(if random.u8(..8) == 0 { &mut xdr[header.clone()] } else { &mut xdr }, &mut random);
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            if random.u8(..8) > 0 {
                xdr = sealed(&xdr, &files[file]).unwrap_or(std::mem::take(&mut xdr));
            }
            convert(&xdr, seed % 4 == 0)
        }));
        match outcome {
            Ok(outcome) => converted += u64::from(outcome.is_ok()),
            Err(_) => panicked.push(seed),
        }
    }
    assert!(panicked.is_empty(), "these seeds panic: {panicked:?}");
    let tried = seeds.end - seeds.start;
    assert!((tried / 10..tried * 9 / 10).contains(&converted), "{converted} of {tried} reached the tables");
}

#[test]
fn mutated_ledgers_never_cause_a_panic() {
    assert_no_panic(0..1_500);
}

#[test]
#[ignore = "takes minutes"]
fn opt_in_many_more_mutated_ledgers_never_cause_a_panic() {
    assert_no_panic(1_500..40_000);
}
