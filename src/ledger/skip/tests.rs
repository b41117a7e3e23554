//! The skipper must take exactly what stellar-xdr takes, and stop at the same byte. Of that, the builder must make the
//! same value.

use std::ops::Range;

use sha2::{Digest, Sha256};
use stellar_xdr::{self as xdr, Limited, Limits, ReadXdr};

use super::*;
use crate::ledger::build::{Builder, generated as build};
use crate::ledger::outline::Outline;
use crate::ledger::{Crew, Needs, meta_length, on_deep_stack, to_xdr};
use crate::sample::{Chain, val};
use crate::tables::tests::corpus::on_the_corpus;

type Step = fn(&mut Skipper) -> Skipped;

/// stellar-xdr's verdict, and where it stopped reading.
fn decode<T: ReadXdr>(bytes: &[u8]) -> (Result<T, Flaw>, usize) {
    let mut input = Limited::new(bytes, Limits { depth: MAX_DEPTH, len: bytes.len() });
    let verdict = T::read_xdr(&mut input).map_err(Flaw::from);
    (verdict, bytes.len() - input.inner.len())
}

#[track_caller]
fn assert_agree<T: ReadXdr>(bytes: &[u8], step: Step) -> bool {
    let (expected, end) = decode::<T>(bytes);
    let actual = Skipper::new(bytes).span(step).map(<[u8]>::len);
    match (expected.map(|_| end), actual) {
        // The skipper sees at once that an array cannot fit, where stellar-xdr reads on to the first bad element.
        (Err(_), Err(Flaw::Short)) => {}
        (expected, actual) => assert_eq!(actual, expected, "on {}", const_hex::encode(bytes)),
    }
    actual.is_ok()
}

/// Mostly the small numbers that arms and lengths are.
fn word(rng: &mut fastrand::Rng) -> [u8; 4] {
    let number = match rng.u8(..20) {
        0..7 => 0,
        7..11 => 1,
        11..14 => rng.i32(2..6),
        14..17 => rng.i32(0..28),
        17..19 => rng.i32(-20..0),
        _ => [32, 33, 65, 101, 256, i32::MAX][rng.usize(..6)],
    };
    number.to_be_bytes()
}

/// The XDR of a random `T`, found without any knowledge of its shape: each word that stellar-xdr stumbles over is
/// drawn again. `visit` gets every attempt.
pub(crate) fn grow<T: ReadXdr>(rng: &mut fastrand::Rng, mut visit: impl FnMut(&[u8])) -> Option<T> {
    let mut bytes: Vec<u8> = (0..1024).flat_map(|_| word(rng)).collect();
    for _ in 0..200 {
        visit(&bytes);
        match decode::<T>(&bytes) {
            (Ok(value), _) => return Some(value),
            (Err(_), end) if end + 64 > bytes.len() => return None,
            (Err(_), end) => bytes[end - 4..end].copy_from_slice(&word(rng)),
        }
    }
    None
}

/// Whether `sieve` catches anything in a transaction's bytes.
pub(crate) fn is_caught(sieve: &dyn Sieve, transaction: &crate::ledger::Transaction) -> bool {
    let parts: [(&[u8], Step); 4] = [
        (transaction.envelope_xdr, generated::transaction_envelope),
        (transaction.result.xdr, generated::transaction_result_pair),
        (transaction.fee_changes.xdr, crate::ledger::outline::changes),
        (transaction.meta.xdr, generated::transaction_meta),
    ];
    parts.into_iter().any(|(bytes, step)| Skipper::new(bytes).sift(Some(sieve), step).unwrap().1)
}

fn agree_on_random<T: ReadXdr + xdr::WriteXdr>(seeds: Range<u64>, step: Step, check: impl Fn(&[u8], &T)) {
    let mut grown = 0;
    for seed in seeds.clone() {
        let mut rng = fastrand::Rng::with_seed(seed);
        let Some(value) = grow::<T>(&mut rng, |bytes| _ = assert_agree::<T>(bytes, step)) else { continue };
        let bytes = to_xdr(&value);
        assert!(assert_agree::<T>(&bytes, step));
        check(&bytes, &value);
        assert_eq!(step(&mut Skipper::new(&bytes[..rng.usize(..bytes.len())])), Err(Flaw::Short));
        grown += 1;
    }
    assert!(grown > seeds.count() / 50, "only {grown} of {}", std::any::type_name::<T>());
}

fn build_random<T>(seeds: Range<u64>, step: Step, build: fn(&mut Builder) -> T)
where
    T: ReadXdr + xdr::WriteXdr + PartialEq + std::fmt::Debug,
{
    agree_on_random::<T>(seeds, step, |bytes, expected| assert_eq!(build(&mut Builder::new(bytes)), *expected));
}

/// Builds all that a table can read of a ledger, and compares it with stellar-xdr's reading of the same bytes.
fn assert_built_alike(bytes: &[u8]) {
    fn expected<T: ReadXdr>(bytes: &[u8]) -> T {
        decode(bytes).0.unwrap()
    }
    let outline = Outline::walk(&mut Skipper::new(bytes), None).unwrap();
    for envelope in Needs::EVERYTHING.envelopes(&outline, Crew::ALONE) {
        assert_eq!(envelope.value, expected(envelope.xdr));
    }
    for (applied, bytes) in Needs::EVERYTHING.applied(&outline, MAX_PROTOCOL, Crew::ALONE).iter().zip(&outline.applied)
    {
        assert_eq!(applied.result.value, expected(bytes.result));
        assert_eq!(applied.fee_changes.value, expected(bytes.fee_changes));
        assert_eq!(applied.meta.value, expected(bytes.meta));
        assert_eq!(applied.post_fee_changes, bytes.post_fee_changes.map(expected).unwrap_or_default());
    }
    let upgrades: xdr::VecM<_> = Builder::new(outline.upgrades).list(build::upgrade_entry_meta);
    assert_eq!(upgrades, expected(outline.upgrades));
}

fn outline(skipper: &mut Skipper) -> Skipped {
    Outline::walk(skipper, None).map(drop)
}

fn agree_on_all_random(seeds: Range<u64>) {
    let few = || seeds.start..seeds.start + (seeds.end - seeds.start) / 10;
    build_random(seeds.clone(), generated::sc_val, build::sc_val);
    build_random(seeds.clone(), generated::operation, build::operation);
    build_random(seeds.clone(), generated::operation_result_tr, build::operation_result_tr);
    build_random(seeds.clone(), generated::ledger_entry_change, build::ledger_entry_change);
    build_random(seeds.clone(), generated::config_setting_entry, build::config_setting_entry);
    build_random(few(), generated::soroban_authorization_entry, build::soroban_authorization_entry);
    build_random(few(), generated::transaction_envelope, build::transaction_envelope);
    build_random(few(), generated::transaction_result_pair, build::transaction_result_pair);
    build_random(few(), generated::transaction_meta, build::transaction_meta);
    agree_on_random::<xdr::ScpHistoryEntry>(few(), generated::scp_history_entry, |_, _| {});
    agree_on_random::<xdr::LedgerCloseMeta>(few(), generated::ledger_close_meta, |_, _| {});
    agree_on_random::<xdr::LedgerCloseMeta>(few(), outline, |bytes, _| assert_built_alike(bytes));
}

fn agree_on_mutated(seeds: Range<u64>) {
    let stories = crate::tables::tests::stories::ledgers();
    let ledgers: Vec<_> = stories.chain(Chain::new(4).transactions(3).take(20)).map(|meta| to_xdr(&meta)).collect();
    let mut taken = 0;
    for seed in seeds.clone() {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut bytes = ledgers[rng.usize(..ledgers.len())].clone();
        for _ in 0..rng.u8(1..4) {
            let at = rng.usize(..bytes.len() / 4) * 4;
            match rng.u8(..8) {
                0 => bytes[at + rng.usize(..4)] ^= 1 << rng.u8(..8),
                1 => drop(bytes.drain(at..at + 4)),
                2 => drop(bytes.splice(at..at, word(&mut rng))),
                _ => bytes[at..at + 4].copy_from_slice(&word(&mut rng)),
            }
        }
        if assert_agree::<xdr::LedgerCloseMeta>(&bytes, outline) {
            assert_built_alike(&bytes);
        }
        taken += usize::from(assert_agree::<xdr::LedgerCloseMeta>(&bytes, generated::ledger_close_meta));
    }
    let tried = seeds.count();
    assert!((tried / 10..tried * 9 / 10).contains(&taken), "{taken} of {tried} were taken");
}

#[test]
fn it_was_generated_from_the_definitions_that_stellar_xdr_has() {
    let mut hashes = xdr::XDR_FILES_SHA256.map(|(_, hash)| hash);
    hashes.sort_unstable();
    let current = const_hex::encode(Sha256::digest(hashes.concat()));
    assert_eq!(current, generated::DEFINITIONS, "run python3 scripts/generate_readers.py");
}

#[test]
fn it_agrees_with_stellar_xdr_on_random_values_and_on_what_is_nearly_one() {
    agree_on_all_random(0..1_000);
}

#[test]
fn it_agrees_with_stellar_xdr_on_mutated_ledgers() {
    agree_on_mutated(0..2_000);
}

#[test]
#[ignore = "takes minutes"]
fn opt_in_it_agrees_with_stellar_xdr_under_long_fuzzing() {
    agree_on_all_random(1_000..40_000);
    agree_on_mutated(2_000..200_000);
}

#[test]
fn a_ledger_has_no_length_until_its_last_byte_is_there() {
    let bytes = to_xdr(&Chain::new(1).transactions(2).nth(3).unwrap());

    assert!((0..bytes.len()).step_by(3).all(|end| meta_length(&bytes[..end]).unwrap().is_none()));
    assert_eq!(meta_length(&bytes).unwrap(), Some(bytes.len()));
    assert_eq!(meta_length(&bytes.repeat(2)).unwrap(), Some(bytes.len()));
    assert!(meta_length(&[0, 0, 0, 9]).is_err());
}

#[test]
fn it_refuses_nesting_where_stellar_xdr_does() {
    let check = || {
        let nested = |depth| to_xdr(&(0..depth).fold(xdr::ScVal::Void, |inner, _| val::map([(val::vec([]), inner)])));
        let depths = Vec::from_iter(700..900);
        let decoded = depths.partition_point(|&depth| decode::<xdr::ScVal>(&nested(depth)).0.is_ok());
        let skipped = depths.partition_point(|&depth| generated::sc_val(&mut Skipper::new(&nested(depth))).is_ok());
        assert!((decoded..=decoded + 2).contains(&skipped) && skipped < depths.len(), "{decoded} and {skipped}");
        let endless = [0, 0, 0, 3, 0, 0, 0, 1].repeat(1 << 20);
        assert_eq!(generated::claim_predicate(&mut Skipper::new(&endless)), Err(Flaw::Deep));
        Ok(())
    };
    on_deep_stack(check).unwrap();
}

#[test]
#[ignore = "needs a corpus: set E2E_CORPUS to a folder of lakes"]
fn corpus_ledgers_are_built_alike_and_are_far_below_the_limit_on_memory() {
    let check = |_: &crate::ledger::Network, meta: &xdr::LedgerCloseMeta| {
        let bytes = to_xdr(meta);
        assert_eq!(meta_length(&bytes).unwrap(), Some(bytes.len()));
        let mut skipper = Skipper::new(&bytes);
        outline(&mut skipper).unwrap();
        assert_built_alike(&bytes);
        assert!(skipper.decoded_bytes < MAX_DECODED_BYTES / 4, "{} bytes", skipper.decoded_bytes);
        1
    };
    assert!(on_the_corpus(&["load-", "pubnet-", "scenarios-", "recorded-", "galexie-testnet"], check) > 0);
}
