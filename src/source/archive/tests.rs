use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::Path;

use sha2::{Digest, Sha256};
use stellar_xdr::{LedgerEntry, LedgerEntryType, LedgerHeader};
use tempfile::TempDir;

use super::*;
use crate::error::Cause;
use crate::format::{Encoder, Encoding, Records};
use crate::ledger::to_xdr;
use crate::objects::{Access, Location};
use crate::sample::archive::{Bucket, Buckets, framed};
use crate::sample::{
    ArchiveWriter, Chain, PASSPHRASE, asset_contract, contract, entry, eur, header_of, ledger, token_contract, usd, val,
};

fn open(roots: &[&Path], network: Option<&Network>) -> HistoryArchive {
    let roots = roots.iter().map(|root| Location::Folder(root.into())).collect();
    HistoryArchive::new(roots, network, &Access::default(), Path::new("unused"))
}

fn everything() -> Scan {
    Scan { types: LedgerEntryType::VARIANTS.to_vec(), archived: true, after: None }
}

fn chunks(archive: &HistoryArchive, header: &LedgerHeader, scan: &Scan) -> Result<Vec<Chunk>> {
    archive.entries(header, scan, &Shutdown::default())?.collect()
}

/// The live entries, and the archived ones.
fn joined(chunks: &[Chunk]) -> (Vec<LedgerEntry>, Vec<LedgerEntry>) {
    let live = chunks.iter().flat_map(|chunk| chunk.live.clone());
    (live.collect(), chunks.iter().flat_map(|chunk| chunk.archived.clone()).collect())
}

/// An archive with the one checkpoint 63.
struct Built {
    folder: TempDir,
    writer: ArchiveWriter,
    header: LedgerHeader,
}

impl Built {
    fn of(protocol: u32, buckets: impl FnOnce(&ArchiveWriter) -> Buckets) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let writer = ArchiveWriter::create(folder.path(), 64).unwrap();
        let buckets = buckets(&writer);
        let meta = ledger(63).protocol(protocol).header(|it| it.bucket_list_hash = buckets.hash(protocol)).build();
        writer.publish(&buckets, [header_of(&meta)].into_iter()).unwrap();
        Self { folder, writer, header: header_of(&meta).header.clone() }
    }

    fn of_one(bucket: &Bucket) -> Self {
        Self::of(30, |_| Buckets::of([bucket.clone()], []))
    }

    fn read(&self, scan: &Scan) -> Result<Vec<Chunk>> {
        chunks(&open(&[self.folder.path()], None), &self.header, scan)
    }

    #[track_caller]
    fn is_refused(&self, cause: Cause, words: &str) {
        let archive = open(&[self.folder.path()], None);
        let error = archive.entries(&self.header, &everything(), &Shutdown::default()).err().unwrap();
        assert!(format!("{error:#}").contains(words), "{error:#}");
        assert_eq!(Cause::of(&error), Some(cause));
    }
}

fn account(name: &str, balance: i64) -> LedgerEntry {
    entry::account(name).balance(balance).into()
}

fn note(name: &str, text: &str) -> LedgerEntry {
    entry::contract_data(&token_contract(), val::symbol(name), val::string(text)).into()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut file = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    file.write_all(bytes).unwrap();
    file.finish().unwrap()
}

#[test]
fn each_checkpoint_of_a_sample_archive_has_the_chains_entries() {
    let folder = tempfile::tempdir().unwrap();
    let mut writer = ArchiveWriter::create(folder.path(), 8).unwrap();
    let archive = open(&[folder.path()], Some(&Network::new(PASSPHRASE)));
    let mut chain = Chain::new(3);
    chain.keep_buckets(Buckets::default());
    let mut archived = 0;
    for sequence in 2..=135 {
        let meta = chain.next().unwrap();
        writer.append(&meta, &chain).unwrap();
        if sequence % 8 == 7 {
            assert_eq!(archive.newest(0..=u32::MAX, &Shutdown::default()).unwrap(), Some(sequence));
            assert_eq!(&archive.header(sequence, &Shutdown::default()).unwrap(), header_of(&meta));
            let (live, hot) = joined(&chunks(&archive, &header_of(&meta).header, &everything()).unwrap());
            assert!(live.iter().eq(chain.live_entries()), "at {sequence}");
            assert!(hot.iter().eq(chain.archived_entries()), "at {sequence}");
            archived += hot.len();
        }
    }
    assert!(archived > 0);
}

#[test]
fn a_keys_newest_record_decides_in_each_list() {
    let key = |name| note(name, "").to_key();
    let live = [
        Bucket::live(30, [note("changed", "new"), note("restored", "live")], [key("deleted"), key("evicted")]),
        Bucket::live(30, [], [key("restored"), key("restored_and_deleted")]),
        Bucket::live(30, ["changed", "deleted", "evicted", "z"].map(|name| note(name, "old")), []),
    ];
    let hot = [
        Bucket::hot(30, [note("evicted", "second")], [key("restored"), key("restored_and_deleted")]),
        Bucket::hot(30, ["evicted", "restored", "restored_and_deleted"].map(|name| note(name, "first")), []),
    ];
    let built = Built::of(30, |_| Buckets::of(live.clone(), hot.clone()));
    let expected = vec![note("changed", "new"), note("restored", "live"), note("z", "old")];

    assert_eq!(joined(&built.read(&everything()).unwrap()), (expected.clone(), vec![note("evicted", "second")]));
    assert_eq!(joined(&built.read(&Scan { archived: false, ..everything() }).unwrap()), (expected.clone(), vec![]));
    // No hash covers a hot archive before protocol 23.
    let old = Built::of(22, |_| Buckets::of(live, hot));
    assert_eq!(joined(&old.read(&everything()).unwrap()), (expected, vec![]));
}

#[test]
fn each_chunk_names_the_assets_of_its_balances_wherever_their_contracts_instances_are() {
    let [dollars, euros, impostor] = [asset_contract(&usd()), asset_contract(&eur()), contract("impostor")];
    let held = |token, holders: u32| {
        (0..holders).map(move |at| LedgerEntry::from(entry::asset_balance(token, contract(&format!("pool-{at}")), 1)))
    };
    let instance = |id, asset| LedgerEntry::from(entry::asset_instance(id, &asset));
    let instances = [instance(&dollars, usd()), instance(&impostor, usd())];
    let live =
        Bucket::live(30, held(&dollars, 6_000).chain(held(&euros, 2)).chain(held(&impostor, 1)).chain(instances), []);
    let built = Built::of(30, |_| Buckets::of([live], [Bucket::hot(30, [instance(&euros, eur())], [])]));
    let tokens = |chunks: &[Chunk]| {
        let (network, encoder) = (Network::new(PASSPHRASE), Encoder::new(Encoding::Json, vec![TableId::BALANCES]));
        let mut counts = BTreeMap::new();
        for chunk in chunks {
            let mut records = Records::default();
            encoder.encode_entries(&chunk.snapshot(&network, Position::default()), &mut records).unwrap();
            for record in records.tables().flat_map(|table| table.iter()) {
                let row: serde_json::Value = serde_json::from_slice(record.value.unwrap()).unwrap();
                *counts.entry(row["token"].as_str().map_or("none", |token| &token[..3]).to_owned()).or_insert(0) += 1;
            }
        }
        counts
    };

    let whole = built.read(&everything()).unwrap();
    let rest = built.read(&Scan { after: Some(whole[0].last_key.clone()), ..everything() }).unwrap();

    assert!(whole.len() > 2);
    assert_eq!(serde_json::json!(tokens(&whole)), serde_json::json!({ "EUR": 2, "USD": 6_000, "none": 1 }));
    assert_eq!(tokens(&rest), tokens(&whole[1..]));
}

#[test]
fn a_scan_goes_on_after_any_chunk_and_takes_only_its_types() {
    let built = Built::of(30, |writer| Buckets::on_base(&writer.write_base(12_000, 1, || Ok(())).unwrap()));
    let whole = built.read(&everything()).unwrap();
    let (entries, _) = joined(&whole);
    assert_eq!(entries.len(), 12_000);
    assert!(entries.iter().all(|entry| entry.last_modified_ledger_seq == 1));
    assert!(whole.len() > 2 && whole.is_sorted_by(|one, next| one.done < next.done));
    assert_eq!(whole.last().unwrap().done, 1.0);

    for (index, chunk) in whole.iter().enumerate() {
        let rest = built.read(&Scan { after: Some(chunk.last_key.clone()), ..everything() }).unwrap();
        assert!(joined(&rest) == joined(&whole[index + 1..]));
        assert_eq!(rest.first().map(|next| next.done), whole.get(index + 1).map(|next| next.done));
    }
    let types = vec![LedgerEntryType::Ttl, LedgerEntryType::Offer];
    let (some, _) = joined(&built.read(&Scan { types: types.clone(), ..everything() }).unwrap());
    assert!(some.iter().eq(entries.iter().filter(|entry| types.contains(&entry.data.discriminant()))));

    // A table can be dropped in the middle of a load, and its type with it.
    let (done, left) = whole.split_at(whole.len() / 2);
    let dropped = joined(done).0.last().unwrap().data.discriminant();
    let types = LedgerEntryType::VARIANTS.into_iter().filter(|&of| of != dropped).collect();
    let after = Some(done.last().unwrap().last_key.clone());
    let (rest, _) = joined(&built.read(&Scan { types, after, archived: true }).unwrap());
    assert!(dropped > LedgerEntryType::Account && !rest.is_empty());
    assert!(rest.iter().eq(joined(left).0.iter().filter(|entry| entry.data.discriminant() != dropped)));
}

#[test]
fn the_newest_checkpoint_is_found_past_gaps_and_a_stale_root_file() {
    let folder = tempfile::tempdir().unwrap();
    let writer = ArchiveWriter::create(folder.path(), 64).unwrap();
    let newest = |within| open(&[folder.path()], None).newest(within, &Shutdown::default()).unwrap();
    assert_eq!(newest(0..=u32::MAX), None);
    // The root file stays with the last.
    for checkpoint in [63, 703, 767, 639] {
        writer.publish(&Buckets::default(), [header_of(&ledger(checkpoint).build())].into_iter()).unwrap();
    }

    assert_eq!(newest(0..=u32::MAX), Some(767));
    assert_eq!(newest(0..=10_000), Some(767));
    assert_eq!(newest(0..=766), Some(703));
    assert_eq!(newest(0..=638), Some(63));
    assert_eq!(newest(64..=638), None);
    assert_eq!(newest(0..=62), None);
}

#[test]
fn a_bucket_that_was_written_wrongly_is_refused_before_any_entry() {
    let record = |entry| framed(&xdr::BucketEntry::Liveentry(entry));
    let refused =
        |bytes: &[&[u8]], words| Built::of_one(&Bucket::raw(bytes.concat())).is_refused(Cause::Damaged, words);
    let ann = record(account("ann", 1));
    let newer = Bucket::live(31, [], []).pieces().collect::<Vec<_>>().concat();

    // In the order of their XDR, where a length comes first.
    refused(&[&record(note("b", "")), &record(note("aa", ""))], "keys are out of order");
    refused(&[&ann, &ann], "keys are out of order");
    refused(&[&ann, &[0xff; 8]], "a record claims a length of 2147483647 bytes");
    refused(&[&ann[..ann.len() - 4]], "cut short");
    refused(&[&framed(&7u32)], "unknown kind 7");
    refused(&[&[0x80, 0, 0, 0]], "reaches past its end");
    refused(&[&ann, &newer], "not its first record");
    refused(&[&newer], "upgrade ledgertap");
}

#[test]
fn a_vast_list_of_tiny_values_is_refused_before_it_is_decoded() {
    let voids = |count| val::vec(vec![xdr::ScVal::Void; count]);
    let holding = |key, value| {
        let entry: LedgerEntry = entry::contract_data(&token_contract(), key, value).into();
        Built::of_one(&Bucket::live(30, [entry], []))
    };

    holding(voids(20_000), voids(0)).is_refused(Cause::Damaged, "key is longer than the limit of 64 KiB");
    holding(voids(0), voids(300_000)).is_refused(Cause::Damaged, "the limit is 1 MiB");
    assert_eq!(joined(&holding(voids(1_000), voids(50_000)).read(&everything()).unwrap()).0.len(), 1);
}

#[test]
fn a_file_that_is_not_its_bucket_is_refused_and_the_next_archive_is_used() {
    let bucket = Bucket::live(30, [account("ann", 1)], []);
    let good = Built::of_one(&bucket);
    let bad = Built::of_one(&bucket);
    let path = bad.writer.bucket_path(bucket.hash());
    let whole = fs::read(&path).unwrap();
    let richer = Bucket::live(30, [account("ann", 2)], []).pieces().collect::<Vec<_>>().concat();
    let padded = framed(&xdr::BucketEntry::Liveentry(note("a", &"a".repeat(4 << 20))));
    let both = open(&[bad.folder.path(), Path::new("nowhere"), good.folder.path()], None);

    for (file, words) in [
        (gzip(&richer), "does not match the hash"),
        (whole[..whole.len() - 12].to_vec(), "cut short"),
        (b"<html>Not found, sorry</html>".to_vec(), "cannot be read as gzip"),
        (gzip(&[0; 1 << 20]), "no record mark"),
        (gzip(&padded).repeat(1_000), "gzip bomb"),
    ] {
        fs::write(&path, file).unwrap();
        bad.is_refused(Cause::Damaged, words);
    }
    fs::write(&path, gzip(&richer)).unwrap();
    assert_eq!(joined(&chunks(&both, &good.header, &everything()).unwrap()).0, [account("ann", 1)]);
    fs::remove_file(&path).unwrap();
    bad.is_refused(Cause::Gone, "is missing");
}

#[test]
fn an_archive_of_another_chain_or_network_or_version_is_refused() {
    let mut built = Built::of_one(&Bucket::live(30, [account("ann", 1)], []));
    let archive = open(&[built.folder.path()], Some(&Network::testnet()));
    let error = archive.newest(0..=100, &Shutdown::default()).unwrap_err();
    assert!(error.to_string().contains("is of the network sample"), "{error}");

    built.header.bucket_list_hash.0[0] ^= 1;
    built.is_refused(Cause::Mismatch, "another chain");
    fs::write(built.writer.state_path(63), r#"{"version": 3}"#).unwrap();
    built.is_refused(Cause::Damaged, "upgrade ledgertap");
}

#[test]
#[ignore = "needs real archives, beside E2E_CORPUS"]
fn corpus_archives_have_the_entries_that_sdfs_reader_finds() {
    let archives = Path::new(&std::env::var("E2E_CORPUS").expect("E2E_CORPUS is not set")).join("../archives");
    let mut checkpoints = 0;
    for folder in fs::read_dir(archives).unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_dir()) {
        let index: serde_json::Value =
            serde_json::from_slice(&fs::read(folder.join("expected/index.json")).unwrap()).unwrap();
        let archive = open(&[&folder.join("archive")], None);
        for (checkpoint, expected) in index.as_object().unwrap() {
            let checkpoint = checkpoint.parse().unwrap();
            assert_eq!(archive.newest(0..=checkpoint + 63, &Shutdown::default()).unwrap(), Some(checkpoint));
            let header = archive.header(checkpoint, &Shutdown::default()).unwrap();
            assert_eq!(header.hash.to_string(), expected["ledger_hash"]);
            let (live, _) = joined(&chunks(&archive, &header.header, &everything()).unwrap());
            let line = |entry| base64_simd::STANDARD.encode_to_string(to_xdr(entry)) + "\n";
            let mut lines: Vec<_> = live.iter().map(line).collect();
            lines.sort();
            assert_eq!(lines.len(), expected["entries"]);
            assert_eq!(const_hex::encode(Sha256::digest(lines.concat())), expected["sha256"]);
            checkpoints += 1;
        }
    }
    assert!(checkpoints > 0);
}
