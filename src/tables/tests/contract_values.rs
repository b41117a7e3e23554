use proptest::prelude::*;
use serde_json::json;
use stellar_xdr::*;

use super::*;
use crate::ledger::{MAX_DEPTH, STACK_BYTES};
use crate::sample::{
    balance_id, contract, digest, entry, event, muxed, muxed_contract, native, op, pool_id, tx, usd, val,
};
use crate::tables::scval::{Printed, parameter_type, write_json};

fn as_json(value: &ScVal) -> serde_json::Value {
    parse(JsonWriter::default().build(|json| write_json(json, value)).0.0)
}

fn instance(executable: ContractExecutable, storage: Option<ScVal>) -> ScVal {
    let storage = storage.map(|map| ScMap::try_from(map).unwrap());
    ScVal::ContractInstance(ScContractInstance { executable, storage })
}

/// Values of every type, each with the type and the text that `parameters_decoded` gives it.
fn examples() -> Vec<(ScVal, &'static str, String)> {
    let tag = || ScString("v2".try_into().unwrap());
    let external = ContractExecutableExternalRef { executable_owner: contract("c").to_address(), tag: tag() };
    let pairs = || val::record([("a", ScVal::U32(1)), ("b", val::vec([]))]);
    let most = u64::MAX;
    let fixed = [
        (ScVal::Bool(true), "B", "true"),
        (ScVal::Void, "", "(void)"),
        (ScVal::Error(ScError::Contract(7)), "Error", "ScErrorTypeSceContract(7)"),
        (
            ScError::WasmVm(ScErrorCode::InvalidInput).into(),
            "Error",
            "ScErrorTypeSceWasmVm(ScErrorCodeScecInvalidInput)",
        ),
        (ScVal::U32(u32::MAX), "U32", "4294967295"),
        (ScVal::I32(-1), "I32", "-1"),
        (ScVal::U64(most), "U64", "18446744073709551615"),
        (ScVal::I64(i64::MIN), "I64", "-9223372036854775808"),
        (ScVal::Timepoint(TimePoint(1_700_000_000)), "Timepoint", "2023-11-14 22:13:20 +0000 UTC"),
        (ScVal::Timepoint(TimePoint(253_402_300_800)), "Timepoint", "10000-01-01 00:00:00 +0000 UTC"),
        (ScVal::Timepoint(TimePoint(most)), "Timepoint", "1969-12-31 23:59:59 +0000 UTC"),
        (ScVal::Duration(Duration(60)), "Duration", "60"),
        (u128::MAX.into(), "U128", "340282366920938463463374607431768211455"),
        (i128::MIN.into(), "I128", "-170141183460469231731687303715884105728"),
        (
            ScVal::U256(UInt256Parts { hi_lo: 1, ..Default::default() }),
            "U256",
            "340282366920938463463374607431768211456",
        ),
        (ScVal::I256(Int256Parts { hi_hi: -1, hi_lo: most, lo_hi: most, lo_lo: most }), "I256", "-1"),
        (val::bytes([0, 255]), "Bytes", "00ff"),
        (val::string(b"\xc3\xa9 \"\\\xff"), "Str", "é \"\\\u{fffd}"),
        (val::symbol("swap"), "Sym", "swap"),
        (val::vec([ScVal::U32(1), val::vec([ScVal::Void])]), "Vec", "[1 [(void)]]"),
        (ScVal::Vec(None), "Vec", "nil"),
        (pairs(), "Map", "[{a 1} {b []}]"),
        (val::map([]), "Map", "[]"),
        (ScVal::Map(None), "Map", "nil"),
        (
            instance(ContractExecutable::StellarAsset, Some(pairs())),
            "Instance",
            "(StellarAssetContract): [{a 1} {b []}]",
        ),
        (ScVal::LedgerKeyContractInstance, "", "(LedgerKeyContractInstance)"),
        (ScVal::LedgerKeyNonce(ScNonceKey { nonce: -31 }), "NonceKey", "{-1F}"),
        (ScVal::ExecutableTag(tag()), "ExecutableTag", "v2"),
    ];
    let instances = [
        (instance(ContractExecutable::Wasm(digest("w")), Some(val::map([]))), xdr_hex(&digest("w"))),
        (
            instance(ContractExecutable::ExternalRef(external), None),
            format!("(ExternalRef {} v2)", address(contract("c"))),
        ),
    ];
    let addresses = [
        "alice".to_address(),
        muxed("alice", 1).to_address(),
        contract("c").to_address(),
        muxed_contract(&contract("c"), 9),
        pool_id(&native(), &usd()).to_address(),
        balance_id("b").to_address(),
    ];
    (fixed.into_iter().map(|(value, kind, text)| (value, kind, text.to_owned())))
        .chain(instances.map(|(value, text)| (value, "Instance", text)))
        .chain(addresses.map(|holder| (val::address(&holder), "Address", address(&holder))))
        .collect()
}

#[test]
fn every_type_of_value_is_printed_as_stellar_etl_prints_it() {
    let examples = examples();
    for (value, kind, text) in &examples {
        assert_eq!((parameter_type(value), &Printed(value).to_text()), (*kind, text));
    }
    for kind in ScValType::VARIANTS {
        assert!(examples.iter().any(|(value, ..)| value.discriminant() == kind), "no example of {kind}");
    }
}

#[test]
fn every_type_of_value_has_the_json_of_stellar_xdr() {
    let kinds = [ScError::WasmVm, ScError::Context, ScError::Storage, ScError::Object, ScError::Crypto];
    let kinds = kinds.into_iter().chain([ScError::Events, ScError::Budget, ScError::Value, ScError::Auth]);
    let errors = kinds.flat_map(|kind| ScErrorCode::VARIANTS.map(|code| ScVal::Error(kind(code))));
    let every_byte = val::string((0..=255).collect::<Vec<u8>>());
    for value in examples().into_iter().map(|(value, ..)| value).chain(errors).chain([every_byte]) {
        assert_eq!(as_json(&value), json!(value));
    }
}

fn any_value() -> impl Strategy<Value = ScVal> {
    let leaf = prop_oneof![
        prop::sample::select(examples()).prop_map(|(value, ..)| value),
        any::<i128>().prop_map(ScVal::from),
        any::<Vec<u8>>().prop_map(val::string),
        any::<(i64, [u64; 3])>().prop_map(|(hi_hi, [hi_lo, lo_hi, lo_lo])| ScVal::I256(Int256Parts {
            hi_hi,
            hi_lo,
            lo_hi,
            lo_lo
        })),
        any::<[u64; 4]>().prop_map(|[hi_hi, hi_lo, lo_hi, lo_lo]| ScVal::U256(UInt256Parts {
            hi_hi,
            hi_lo,
            lo_hi,
            lo_lo
        })),
    ];
    leaf.prop_recursive(4, 24, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(val::vec),
            prop::collection::vec((inner.clone(), inner), 0..4).prop_map(val::map),
        ]
    })
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_value_has_the_json_of_stellar_xdr(value in any_value()) {
        prop_assert_eq!(as_json(&value), json!(value));
    }
}

/// A ledger that has `value` as an argument, as an event's topic and data, and as a stored key and value.
fn holding(value: ScVal) -> LedgerCloseMeta {
    let emitted = event::contract(&contract("c"), [value.clone()], value.clone());
    let stored = entry::contract_data(&contract("c"), value.clone(), value.clone());
    let footprint = [stored.key()];
    let call = op::invoke(contract("c"), "f", [value]).event(emitted.clone()).creates(stored);
    with_tx(tx("alice").op(call).footprint([], footprint).diagnostics([emitted]))
}

fn decodes(meta: &LedgerCloseMeta) -> bool {
    Batch::open(&batch_of(meta)).unwrap().next().unwrap().is_ok()
}

#[test]
fn the_deepest_value_that_decodes_fits_the_stack_and_is_deeper_than_validators_allow() {
    type Wrap = fn(ScVal) -> ScVal;
    let wraps: [(Wrap, &str); 3] = [
        (|inner| val::vec([inner]), "{\"vec\""),
        (|inner| val::map([(ScVal::Void, inner)]), "{\"map\""),
        (
            |inner| instance(ContractExecutable::StellarAsset, Some(val::map([(ScVal::Void, inner)]))),
            "{\"contract_instance\"",
        ),
    ];
    let check = move || {
        for (wrap, opening) in wraps {
            let nested = |depth| (0..depth).fold(ScVal::Void, |inner, _| wrap(inner));
            // Each wrapping takes at least three of XDR's levels.
            let depths: Vec<_> = (1..MAX_DEPTH as usize / 3).collect();
            let deepest = depths.partition_point(|&depth| decodes(&holding(nested(depth))));
            assert!(deepest < depths.len(), "the limit was never met");
            let by_validators = Limits { depth: 1_000, len: usize::MAX };
            assert!(ScVal::from_xdr(to_xdr(&nested(deepest)), by_validators).is_err());

            let meta = holding(nested(deepest));
            let shown = TableId::BUILT_IN.iter().flat_map(|&table| files(&meta, table));
            // The argument in both twins, the topic and the data of three events, and the stored key and value.
            assert_eq!(shown.map(|row| row.to_string().matches(opening).count()).sum::<usize>(), deepest * (2 + 6 + 2));
        }
    };
    std::thread::Builder::new().stack_size(STACK_BYTES).spawn(check).unwrap().join().unwrap();
}
